//! The forward transform of HEVC, on a video or on residual blocks
//! --set size=4|8|16|32   --set dst=true (4x4 only)
//! --in video=F.y4m (default: a bundled clip) or --in residual=F.i16   --out coeffs=F.i16

import "hevc_blocks.rhai" as blocks;

let shape = blocks::shape();
let video = input("video");
let residual = input("residual");
let coeffs = output("coeffs");

if video != () && residual != () {
    refuse("give `--in video` or `--in residual`, not both");
}

let result = if residual == () {
    run("hevc_dct.flow", shape + #{ luma: video ?? file("bunny_qcif.y4m") }, #{ entry: "from_video" })
} else {
    let samples = residual.read("i16");
    samples.require_range(-255, 255);
    run("hevc_dct.flow", shape + #{ residual: samples })
};

coeffs.write(result.outputs.coeffs);
