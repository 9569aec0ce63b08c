// Four rows of Imagine's table, on `imagine`. Prints their figures for docs/gallery.md.

const OPTIONS = #{ machine: "imagine", engine: "reference", patience: 30 };

fn show(name, cycles, report) {
    print(`${name}: ${cycles} cycles, ${100 * report.kernel_cycles / report.cycles}% of the run in kernels`);
    cycles
}

let picture = #{ width: 320, height: 240 };

let filter = #{ taps: random(49, -100, 100), shift: 8, limits: [-32768, 32767], image: random(320 * 240, -32768, 32767) };
let report = run("conv7x7.flow", picture + filter, OPTIONS);
assert(show("conv7x7, a row, kernel only", report.kernel_cycles / 240, report) <= 600);

let report = run("fft.flow", #{ signal: random(64 * 2048, -1.0, 1.0) }, OPTIONS);
assert(show("fft, each of 64", report.cycles / 64, report) <= 2960);

let report = run("qr.flow", #{ a: random(2 * 192 * 96, -1.0, 1.0) }, OPTIONS);
show("qr", report.cycles, report);

let scene = run("stereo_scene.flow", picture + #{ disparities: 30 }, #{ engine: "host" }).outputs;
let report = run("stereo_depth.flow", picture + #{ left: scene.left, right: scene.right }, OPTIONS);
assert(show("stereo_depth", report.cycles, report) <= 2020000);
assert(report.kernel_cycles >= 0.9 * report.cycles);
let score = run("stereo_scene.flow", #{ found: report.outputs.disparity, truth: scene.truth }, #{ engine: "host", entry: "score" });
print(`stereo_depth: ${100.0 * score.outputs.within_a_pixel / scene.truth.len}% within a pixel`);
assert(score.outputs.within_a_pixel >= 0.9 * scene.truth.len);
