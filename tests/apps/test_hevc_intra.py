import json
import os
import subprocess

import numpy as np
import pytest
from conftest import FLOW, PROJECT
from numpy.lib.stride_tricks import sliding_window_view

BUNNY = PROJECT / "apps/clips/bunny_qcif.y4m"
FORMS = PROJECT / "data/tests/y4m"
KINDS = {"bitstream": "hevc", "recon": "y4m", "figures": "json"}
QUICK = "--set=simulate=false"
# Noise over every value, which gives the largest levels and clips the most samples.
HARSH = "geq=lum='255*gt(random(0),0.5)':cb='255*random(1)':cr='255*gt(X,4)'"


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True).stdout


def refusal(option):
    ended = subprocess.run([FLOW, "run", "hevc_intra", option], check=False, capture_output=True, text=True)
    assert ended.returncode == 2
    return ended.stderr


def samples(video):
    """A stream's or a y4m file's planes, as ffmpeg reads them."""
    return output_of("ffmpeg", "-v", "error", "-xerror", "-i", video, "-fps_mode", "passthrough", "-f", "rawvideo", "-")


def luma(video, width, height):
    frames = np.frombuffer(samples(video), np.uint8).reshape(-1, height * 3 // 2, width)
    return frames[:, :height].astype(float)


def assert_decodes(bitstream):
    """Both decoders give exactly the reconstruction that lies beside the stream."""
    recon, second = samples(bitstream.with_suffix(".y4m")), bitstream.with_suffix(".yuv")
    output_of("libde265-dec265", "-q", "-o", second, bitstream)
    assert recon and samples(bitstream) == recon, f"ffmpeg differs on {bitstream.name}"
    assert second.read_bytes() == recon, f"libde265 differs on {bitstream.name}"


@pytest.fixture
def clip(tmp_path):
    """Makes a video with ffmpeg's filters, from the bunny or from one of its generators."""

    def make(filters, frames=1, generator=None, name="clip.y4m"):
        source = ["-f", "lavfi", "-i", generator] if generator else ["-i", BUNNY]
        shape = ["-vf", filters, "-frames:v", str(frames), "-pix_fmt", "yuv420p"]
        output_of("ffmpeg", "-v", "error", *source, *shape, tmp_path / name)
        return tmp_path / name

    return make


@pytest.fixture
def encode(tmp_path):
    """Writes `out.hevc` and `out.y4m`, checks that they agree, and gives the figures with the run's status."""

    def run(*options):
        outputs = [f"--out={name}={tmp_path}/out.{kind}" for name, kind in KINDS.items()]
        report = json.loads(output_of(FLOW, "run", "hevc_intra", "--json", *options, *outputs))
        assert_decodes(tmp_path / "out.hevc")
        return json.loads((tmp_path / "out.json").read_text()) | {"status": report["status"]}

    return run


@pytest.fixture
def sweep(tmp_path, flow):
    """Encodes each video at each QP in one command, which compiles once. Gives the checked streams."""

    def run(videos, qps, engine):
        (tmp_path / "sweep.rhai").write_text(f"""
            import "intra_encoder.rhai" as encoder;
            let programs = encoder::programs(#{{ engine: "{engine}" }});
            for (video, number) in {json.dumps([str(video) for video in videos])} {{
                for qp in {list(qps)} {{
                    let coded = encoder::encode(programs, encoder::open(file(video)), qp);
                    save(`${{number}}_${{qp}}.hevc`, coded.bitstream);
                    save(`${{number}}_${{qp}}.y4m`, coded.recon);
                }}
            }}""")
        flow("run", "sweep.rhai")
        streams = [tmp_path / f"flow-out/sweep/{number}_{qp}.hevc" for number in range(len(videos)) for qp in qps]
        for stream in streams:
            assert_decodes(stream)
        return streams

    return run


def test_passes_in_lockstep(encode, clip):
    assert encode(f"--in=video={clip('crop=30:22', frames=2)}")["status"] == "pass"


def test_odd_shapes_decode_at_the_extreme_qps(sweep, clip):
    videos = [clip("scale=70:66", name="a.y4m"), clip("crop=2:2", name="b.y4m"), clip(f"crop=10:34,{HARSH}", frames=2)]
    sweep(videos, [0, 30, 51], "evaluator")


def test_figures_match_numpy(encode, tmp_path):
    video = FORMS / "size_36x20.y4m"
    figures = encode(QUICK, f"--in=video={video}", "--set=qp=35")
    a, b = luma(video, 36, 20), luma(tmp_path / "out.y4m", 36, 20)

    def edges(frames):
        near = sliding_window_view(np.pad(frames, [(0, 0), (1, 1), (1, 1)], "edge"), (3, 3), (1, 2))
        sobel = np.outer([1, 2, 1], [-1, 0, 1])
        return sum((np.tensordot(near, taps) ** 2).sum() for taps in (sobel, sobel.T))

    def means(frames):
        return sliding_window_view(frames, (8, 8), (1, 2))[:, ::4, ::4].mean(axis=(3, 4))

    x, y = means(a), means(b)
    brightness = (2 * x * y + 2.55**2) / (x * x + y * y + 2.55**2)
    structure = (2 * (means(a * b) - x * y) + 7.65**2) / (means(a * a + b * b) - x * x - y * y + 7.65**2)
    wanted = {
        "bytes": (tmp_path / "out.hevc").stat().st_size,
        "psnr": np.mean(10 * np.log10(255**2 / ((a - b) ** 2).mean(axis=(1, 2)))),
        "ssim": (brightness * structure).mean(),
        "mse": ((a - b) ** 2).mean(),
        "mae": abs(a - b).mean(),
        "blur": edges(b) / edges(a),
    }
    assert {name: figures[name] for name in wanted} == pytest.approx(wanted, rel=1e-9)
    assert 30 < figures["psnr"] < 45


def test_the_stream_states_profile_size_and_rate(encode, tmp_path):
    encode(QUICK, f"--in=video={FORMS / 'ntsc_rate.y4m'}")
    entries = "stream=profile,width,height,level,r_frame_rate"
    probed = output_of("ffprobe", "-v", "error", "-show_entries", entries, "-of", "csv=p=0", tmp_path / "out.hevc")
    assert probed.split() == [b"Main,32,16,30,30000/1001"]
    assert b" F30000:1001 " in (tmp_path / "out.y4m").read_bytes()[:60]


@pytest.mark.long
def test_forms_of_y4m_give_the_plain_pictures(sweep):
    forms = """plain ffmpeg_420jpeg ffmpeg_420mpeg2 ffmpeg_420paldv c420 no_c_tag range_limited range_full
        tags_reordered unknown_x_tag ntsc_rate interlaced_top interlace_unknown frame_parameters marker_in_pixels"""
    plain, *same, marked = sweep([FORMS / f"{form}.y4m" for form in forms.split()], [10], "evaluator")
    assert [stream.name for stream in same if samples(stream) != samples(plain)] == []
    assert abs(luma(marked, 32, 16) - luma(FORMS / "marker_in_pixels.y4m", 32, 16)).max() <= 4


@pytest.mark.parametrize(
    "form, cause",
    [
        ("mono", "`Cmono`"),
        ("c422", "`C422`"),
        ("c444", "`C444`"),
        ("odd_35x17", "35x17"),
        ("bad_10bit", "bit depth"),
        ("bad_truncated", "frame 2 is truncated"),
        ("bad_zero_frames", "no frames"),
        ("bad_absurd_size", "2000000000x2000000000"),
        ("bad_zero_width", "invalid width"),
        ("bad_no_height", "missing the height"),
        ("bad_frame_marker", "frame 2 has no `FRAME` line"),
        ("bad_raw_yuv", "not a y4m file"),
    ],
)
def test_bad_video_is_refused(form, cause):
    message = refusal(f"--in=video={FORMS / form}.y4m")
    assert f"{form}.y4m" in message and cause in message


@pytest.mark.parametrize("qp", [-1, 52])
def test_a_bad_qp_is_refused(qp):
    assert "must be 0 to 51" in refusal(f"--set=qp={qp}")


@pytest.mark.long
@pytest.mark.parametrize("machine", ["default", "imagine"])
def test_the_bundled_clip_passes_in_lockstep(encode, machine):
    assert encode(f"--machine={machine}")["status"] == "pass"


@pytest.mark.long
def test_every_qp_decodes(sweep, clip):
    sweep([clip("scale=66:38", frames=2), clip(f"crop=26:30,{HARSH}", name="harsh.y4m")], range(52), "reference")


def slice_bytes(stream):
    units = [unit.rstrip(b"\0") for unit in stream.read_bytes().split(b"\0\0\1")[1:]]
    return sum(len(unit) for unit in units if unit[0] >> 1 < 32)


def bd_rate(anchor, test):
    """Bjontegaard's delta rate in percent, between two curves of (PSNR, bytes)."""
    psnrs = np.linspace(max(min(anchor), min(test))[0], min(max(anchor), max(test))[0], 1000)
    curves = [np.transpose(curve) for curve in (anchor, test)]
    before, after = (np.polyval(np.polyfit(psnr, np.log(size), 3), psnrs).mean() for psnr, size in curves)
    return 100 * np.expm1(after - before)


@pytest.mark.long
@pytest.mark.parametrize(
    "generator, filters, frames, saving",
    [
        (None, "null", 3, 12),
        ("mandelbrot=176x144", "null", 1, 12),
        ("testsrc2=176x144", "null", 1, 12),
        # Without fine detail, small blocks gain little: x265's own medium preset saves 6% here.
        (None, "crop=88:72:40:20,scale=176:144", 1, 5),
    ],
    ids=["bunny", "mandelbrot", "testsrc2", "enlarged"],
)
def test_rate_is_below_x265_ultrafast(sweep, clip, tmp_path, generator, filters, frames, saving):
    video, qps = clip(filters, frames, generator), [22, 27, 32, 37]
    source = luma(video, 176, 144)

    def point(stream):
        errors = ((luma(stream, 176, 144) - source) ** 2).mean(axis=(1, 2))
        return np.mean(10 * np.log10(255**2 / errors)), slice_bytes(stream)

    def x265(qp):
        options = f"--preset ultrafast --tune psnr --keyint 1 --ipratio 1 --no-wpp --no-info --qp {qp}"
        output_of("x265", "--input", video, *options.split(), "--output", tmp_path / "x265.hevc")
        return point(tmp_path / "x265.hevc")

    change = bd_rate([x265(qp) for qp in qps], [point(stream) for stream in sweep([video], qps, "evaluator")])
    print(f"BD-rate: {change:+.1f}%")
    assert change <= -saving


@pytest.mark.long
def test_a_1080p_frame_takes_under_a_gigabyte(clip, tmp_path):
    video = clip("scale=1920:1080,noise=alls=8")
    files = [f"--in=video={video}", "--out=bitstream=out.hevc", "--out=recon=out.y4m"]
    with subprocess.Popen([FLOW, "run", "hevc_intra", "--rtl=none", *files], cwd=tmp_path) as encoder:
        _, status, usage = os.wait4(encoder.pid, 0)
    assert status == 0 and usage.ru_maxrss * 1024 < 1e9
    assert_decodes(tmp_path / "out.hevc")
