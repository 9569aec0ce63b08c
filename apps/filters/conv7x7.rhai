//! A 7x7 convolution of a picture, or of a video's luma
//! --in image=F.png|F.y4m (default: a bundled clip)   --out result=F.png|F.y4m
//! --set filter=sharpen|blur|edges   or --in taps=F.csv (7 rows of 7 integers) with --set shift=N (divides by 2^N)

let filter = setting("filter", "sharpen");
let shift = setting("shift", 6);
let taps = input("taps");
let image = input("image");
let result = output("result");

// A disc whose taps add up to 64, and how much of it and of the sample itself each filter takes.
const DISC = [
    0, 0, 1, 1, 1, 0, 0,
    0, 1, 2, 2, 2, 1, 0,
    1, 2, 3, 3, 3, 2, 1,
    1, 2, 3, 0, 3, 2, 1,
    1, 2, 3, 3, 3, 2, 1,
    0, 1, 2, 2, 2, 1, 0,
    0, 0, 1, 1, 1, 0, 0,
];
let mix = #{ sharpen: [-1, 128], blur: [1, 0], edges: [-4, 256] };
if filter !in mix {
    refuse(`filter is ${filter}, and must be sharpen, blur or edges`);
}
if shift !in 0..=30 {
    refuse(`shift is ${shift}, and must be from 0 to 30`);
}
let chosen = DISC.map(|tap| tap * mix[filter][0]);
chosen[24] = mix[filter][1];

let clip = file("bunny_qcif.y4m");
let shape = (image ?? clip).describe();
if shape.bits > 8 {
    refuse(`${image} has ${shape.bits} bits a sample, and conv7x7 takes 8`);
}
let arguments = #{
    width: shape.width,
    height: shape.height,
    taps: if taps == () { chosen } else { taps },
    shift: shift,
    limits: [0, 255],
    image: image ?? clip.read("u8").slice(0..shape.width * shape.height),
};
let report = if "chroma" in shape || shape.channels == 1 {
    run("conv7x7.flow", arguments)
} else {
    run("conv7x7.flow", arguments + #{ CHANNELS: shape.channels }, #{ entry: "in_colour" })
};
result.write(report.outputs.result);
