//! The inverse transform of HEVC
//! --set size=4|8|16|32   --set dst=true (4x4 only)
//! --in coeffs=F.i16 (default: those of a bundled clip)   --out residual=F.i16

import "hevc_blocks.rhai" as blocks;

let shape = blocks::shape();
let coeffs = input("coeffs");
let residual = output("residual");

let result = if coeffs == () {
    run("hevc_idct.flow", shape + #{ luma: file("bunny_qcif.y4m") }, #{ entry: "round_trip" })
} else {
    run("hevc_idct.flow", shape + #{ coeffs: coeffs })
};

residual.write(result.outputs.residual);
