//! An HEVC encoder: Main profile, every frame intra
//! --set qp=0..51   --set simulate=false (the same results, from the evaluator alone)
//! --in video=F.y4m (default: a small bundled clip)
//! --out bitstream=F.hevc   --out recon=F.y4m   --out figures=F.json

import "intra_encoder.rhai" as encoder;
import "video_quality.rhai" as quality;

let qp = setting("qp", 27);
let simulate = setting("simulate", true);
// Derived from Big Buck Bunny, (c) 2008 Blender Foundation, www.bigbuckbunny.org, licensed under CC BY 3.0.
let video = input("video") ?? file("bunny_64x32.y4m");
let bitstream = output("bitstream");
let recon = output("recon");
let figures = output("figures");

if qp !in 0..=51 {
    refuse(`qp is ${qp}, but must be 0 to 51`);
}
let clip = encoder::open(video);
let programs = encoder::programs(if simulate { #{} } else { #{ engine: "evaluator" } });
let coded = encoder::encode(programs, clip, qp);

let measured = quality::measure(clip.source.y, coded.recon.y, clip.width, clip.height);
print(`QP ${qp}: ${coded.bitstream.len} bytes; luma ${quality::summary(measured)}`);
bitstream.write(coded.bitstream);
recon.write(coded.recon);
figures.write((measured + #{ bytes: coded.bitstream.len, frames: clip.frames, qp: qp }).to_json() + "\n");
