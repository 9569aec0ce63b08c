//! An MPEG-2 video encoder, with I and P pictures at a fixed quantiser
//! --in video=F.y4m (4:2:0; default: a bundled clip) or --in rgb=F.png|F.rgb (raw: with --set width and --set height)
//! --set quantiser=4 (1 to 31)   --set group=12 (pictures from one I to the next)   --set fps=25 (default: the video's)
//! --out bitstream=F.m2v   --out recon=F.y4m

import "video_quality.rhai" as quality;

// The standard's frame rates, by their codes from 1.
const RATES = [[24000, 1001], [24, 1], [25, 1], [30000, 1001], [30, 1], [50, 1], [60000, 1001], [60, 1]];

let quantiser = setting("quantiser", 4);
let group = setting("group", 12);
let fps = setting("fps", 0.0);
let given = #{ width: setting("width", 0), height: setting("height", 0) };
let video = input("video");
let rgb = input("rgb");
let bitstream = output("bitstream");
let recon = output("recon");

if quantiser !in 1..=31 || group !in 1..=1024 || !(fps >= 0.0) {
    refuse("quantiser must be from 1 to 31, group from 1 to 1,024, and fps positive");
}
if video != () && rgb != () {
    refuse("give `--in video` or `--in rgb`, not both");
}
let source = rgb ?? video ?? file("bunny_qcif.y4m");
let is_raw = rgb != () && !`${rgb}`.to_lower().ends_with(".png");
if is_raw != (given.width != 0 || given.height != 0) {
    refuse("raw RGB needs --set width and --set height, and other files have their own size");
}
let shape = if is_raw { given } else { source.describe() };
let size = #{ width: shape.width, height: shape.height };
if size.width !in 1..=1920 || size.height !in 1..=1152 {
    refuse(`${source} is ${size.width}x${size.height}, but MPEG-2's levels go from 1x1 to 1920x1152`);
}

if fps == 0.0 {
    fps = if "frame_rate" in shape { 1.0 * shape.frame_rate[0] / shape.frame_rate[1] } else { 25.0 };
}
let misses = RATES.map(|rate| abs(1.0 * rate[0] / rate[1] - fps));
let rate = misses.index_of(misses.reduce(|least, miss| min(least, miss), misses[0]));
if misses[rate] > 0.01 {
    print(`MPEG-2 has no rate of ${fps} frames a second: the stream says ${RATES[rate][0]}/${RATES[rate][1]}`);
}

let arguments = size + #{ quantiser: quantiser, group: group };
let coded = if rgb == () {
    run("mpeg2_encode.flow", arguments + source.planes(), #{ entry: "from_planes", patience: 10 }).outputs
} else {
    if is_raw {
        let bytes = rgb.read("u8").len;
        if bytes == 0 || bytes % (3 * size.width * size.height) != 0 {
            refuse(`${rgb} has ${bytes} bytes, which are not whole frames of ${size.width}x${size.height} RGB`);
        }
    }
    run("mpeg2_encode.flow", arguments + #{ rgb: rgb }, #{ entry: "from_rgb", patience: 10 }).outputs
};

let host = #{ engine: "host", patience: 10 };
let sequence = [size.width, size.height, rate + 1, quantiser, group];
let symbols = #{ sequence: sequence, motion: coded.motion, coded: coded.coded, runs: coded.runs };
let bytes = run("mpeg2_bitstream.flow", symbols, host).outputs.bytes;

let planes = compile("mpeg2_picture.flow", size, host + #{ entry: "planes" });
let original = planes.run(#{ blocks: coded.source.flatten() }).outputs;
let decoded = planes.run(#{ blocks: coded.recon.flatten() }).outputs;
let figures = quality::measure(original.y, decoded.y, size.width, size.height);
print(`${decoded.y.len / size.width / size.height} frames in ${bytes.len} bytes; luma ${quality::summary(figures)}`);

bitstream.write(bytes);
recon.write(decoded, size + #{ frame_rate: RATES[rate] });
