//! Draws a lit, textured mesh with a depth buffer
//! --in mesh=F.obj (default: a knot, of --set detail=8)   --in texture=F.png   --out picture=F.png
//! --set width=160   --set height=160   --set turn=20   --set tilt=15 (degrees)   --set zoom=1
//! --set cull=true (leave out faces that are turned away; the default for the knot)

import "render_scene.rhai" as scene;

let view = #{
    width: setting("width", 160),
    height: setting("height", 160),
    turn: setting("turn", 20.0),
    tilt: setting("tilt", 15.0),
    zoom: setting("zoom", 1.0),
};
let detail = setting("detail", 8);
let mesh = input("mesh");
let texture = input("texture");
let cull = setting("cull", mesh == ());
let picture = output("picture");

if view.width !in 1..=4096 || view.height !in 1..=4096 || detail !in 3..=300 {
    refuse("width and height must be from 1 to 4,096, and detail from 3 to 300");
}
// A larger mesh would overflow the rasteriser's 32 bits.
if !(view.zoom > 0.0 && view.zoom * min(view.width, view.height) <= 2560.0) {
    refuse("zoom must be positive, and zoom times the picture's shorter side at most 2,560");
}
if !(abs(view.turn) <= 360.0 && abs(view.tilt) <= 360.0) {
    refuse("turn and tilt must be from -360 to 360");
}

let model = if mesh == () { scene::knot(detail) } else { scene::mesh(mesh) };
let arguments = model + scene::texture(texture) + scene::camera(view) + #{ cull: cull };
let result = run("render.flow", arguments, #{ patience: 100 }).outputs;

print(`${result.drawn} of ${model.vertices.len / 3} triangles drawn`);
picture.write(scene::crop(result.picture, view), #{ width: view.width, height: view.height });
