// Imagine's row for polygon rendering, on `imagine`. Prints its figures for docs/gallery.md.

import "render_scene.rhai" as scene;

let view = #{ width: 720, height: 720, turn: 20.0, tilt: 15.0, zoom: 0.92 };
let arguments = scene::knot(50) + scene::texture(()) + scene::camera(view) + #{ cull: true };
assert_eq(arguments.vertices.len, 3 * 25000);
let report = run("render.flow", arguments, #{ machine: "imagine", engine: "reference", patience: 10 });

let picture = report.outputs.picture;
let background = picture[0];
let covered = 0;
for i in 0..picture.len {
    if picture[i] != background {
        covered += 1;
    }
}
print(`render: ${report.outputs.drawn} triangles drawn, on ${1000 * covered / picture.len / 10.0}% of the picture`);
print(`render: ${report.cycles} cycles, ${1000 * report.kernel_cycles / report.cycles / 10.0}% in kernels`);
assert(2 * covered >= picture.len);
assert(report.cycles <= 11200000);
