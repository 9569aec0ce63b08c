// Imagine's rows for the 8x8 DCT and for MPEG-2 encoding, on `imagine`. Prints their figures for docs/gallery.md.

const OPTIONS = #{ machine: "imagine", engine: "reference", patience: 10 };
const BLOCKS = 2160;
const FRAMES = 12;

let report = run("mpeg2_dct.flow", #{ samples: random(64 * BLOCKS, -255, 255) }, OPTIONS + #{ entry: "forward" });
print(`dct, a block, kernel only: ${report.kernel_cycles * 100 / BLOCKS / 100.0} cycles`);
assert(report.kernel_cycles <= 13.9 * BLOCKS);

// Coloured dashes that move 5 pixels left and 3 up in each frame. The kernels do the same work on any scene.
let size = #{ width: 320, height: 288 };
let scene = [];
for colour in random(size.width * (size.height + 4 * FRAMES) / 8, 0, 0xffffff) {
    for pixel in 0..8 {
        scene += [colour >> 16, (colour >> 8) & 255, colour & 255];
    }
}
let scene = stream("u8", scene).chunks(3);
let rgb = scene.slice(0..0);
for frame in 0..FRAMES {
    let first = frame * (3 * size.width + 5);
    rgb += scene.slice(first..first + size.width * size.height);
}

let arguments = size + #{ quantiser: 4, group: FRAMES, rgb: rgb };
let report = run("mpeg2_encode.flow", arguments, OPTIONS + #{ entry: "from_rgb" });
let busy = 1000 * report.kernel_cycles / report.cycles / 10.0;
print(`mpeg2_encode, a frame: ${report.cycles / FRAMES} cycles, ${busy}% in kernels`);
assert(report.cycles <= 1390000 * FRAMES);
assert(report.kernel_cycles >= 0.9 * report.cycles);
