// The arguments of `render.flow`, made on the host.

private fn prepare(entry, arguments) {
    run("render_scene.flow", arguments, #{ entry: entry, engine: "host", patience: 100 }).outputs
}

// A knot of `10 * detail * detail` triangles.
fn knot(detail) {
    #{ vertices: prepare("knot", #{ detail: detail }).vertices }
}

fn mesh(file) {
    import "render_obj.rhai" as obj;
    let assembled = prepare("assemble", obj::read(file));
    if assembled.radius == 0.0 {
        refuse(`${file}: all of its faces' corners are at one point`);
    }
    #{ vertices: assembled.vertices }
}

// From a picture, or generated if `file` is `()`.
fn texture(file) {
    let size = [256, 256];
    if file != () {
        let shape = file.describe();
        size = [shape.width, shape.height];
        if "chroma" in shape || shape.bits > 8 || max(size[0], size[1]) > 2048 {
            refuse(`${file}: a texture must be a PNG of at most 2048x2048, with up to 8 bits a channel`);
        }
    }
    let texels = file ?? prepare("glazed_tiles", #{ side: size[0] }).texels;
    #{ texture_size: size, texture: prepare("quads", #{ size: size, texels: texels }).texture }
}

// `view` has `width`, `height`, `turn`, `tilt` and `zoom`.
fn camera(view) {
    let turn = view.turn.to_radians();
    let tilt = view.tilt.to_radians();
    let rotation = [
        [cos(turn), 0.0, sin(turn)],
        [sin(turn) * sin(tilt), cos(tilt), -cos(turn) * sin(tilt)],
        [-sin(turn) * cos(tilt), sin(tilt), cos(turn) * cos(tilt)],
    ];
    let for_normals = rotation.map(|row| row.map(|entry| to_int(round(16384.0 * entry))));
    let radius = view.zoom * min(view.width, view.height) / 2.0;
    let camera = `Camera { rotation: ${rotation}, for_normals: ${for_normals}, radius: ${radius} }`;
    #{ size: [view.width, view.height], camera: camera }
}

fn crop(tiled, view) {
    prepare("crop", #{ size: [view.width, view.height], tiled: tiled }).picture
}
