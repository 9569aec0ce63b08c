// Takes a video through the encoder's programs.

// Those of the highest level, 6.2.
const MOST_SAMPLES = 35651584;
const LONGEST_SIDE = 16888;
// Frames are coded together, to fill the lanes, up to about this many luma samples.
const BATCH_SAMPLES = 1 << 21;

// Refuses what HEVC cannot hold. Gives the video's shape, with its planes as `source`.
fn open(video) {
    let source = video.planes();
    let shape = video.describe();
    let size = `${video}: the size is ${shape.width}x${shape.height}`;
    if shape.width % 2 == 1 || shape.height % 2 == 1 {
        refuse(`${size}, but both sides of 4:2:0 HEVC must be even`);
    }
    if shape.width * shape.height > global::MOST_SAMPLES || max(shape.width, shape.height) > global::LONGEST_SIDE {
        refuse(`${size}, which is beyond every level of HEVC`);
    }
    shape + #{ source: source }
}

// The processor's programs, which serve any size and QP.
fn programs(options) {
    let steps = #{};
    for entry in ["luma", "chroma", "filter"] {
        steps[entry] = compile("hevc_intra.flow", #{}, options + #{ entry: entry, patience: 16 });
    }
    steps
}

// Gives the `bitstream`, and the planes that it decodes to as `recon`.
fn encode(steps, clip, qp) {
    let format = #{ width: clip.width, height: clip.height, qp: qp };
    let area = clip.width * clip.height;
    let bitstream = on_host("headers", format + #{ rate: clip.frame_rate }).stream;
    let recon = #{ y: clip.source.y.slice(0..0), cb: stream("u8", []), cr: stream("u8", []) };

    let batch = max(global::BATCH_SAMPLES / area, 1);
    for first in range(0, clip.frames, batch) {
        let full = first * area..min(first + batch, clip.frames) * area;
        let half = full.start / 4..full.end / 4;
        let luma = steps.luma.run(format + #{ samples: clip.source.y.slice(full) }).outputs.units;
        let both = clip.source.cb.slice(half) + clip.source.cr.slice(half);
        let chroma = steps.chroma.run(format + #{ samples: both, luma_units: luma }).outputs.units;
        let units = format + #{ luma_units: luma, chroma_units: chroma };

        let finished = on_host("main", units + steps.filter.run(units).outputs);
        bitstream += finished.stream;
        for plane in recon.keys() {
            recon[plane] += finished[plane];
        }
    }
    #{ bitstream: bitstream, recon: recon }
}

fn on_host(entry, arguments) {
    run("hevc_intra_host.flow", arguments, #{ engine: "host", entry: entry, patience: 16 }).outputs
}
