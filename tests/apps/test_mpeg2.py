"""`mpeg2_encode` against ffmpeg's decoder and encoder, and its transforms against numpy."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

PROJECT = Path(__file__).resolve().parents[2]
CLIP = PROJECT / "apps/clips/bunny_qcif.y4m"
FORMS = PROJECT / "data/tests/y4m"
QUICK = "--machine imagine --rtl none"

BASIS = np.cos(np.outer(np.arange(8), np.arange(8) + 0.5) * np.pi / 8) / 2
BASIS[0] /= np.sqrt(2)
ZIGZAG = sorted(np.ndindex(8, 8), key=lambda at: (sum(at), at[0] if sum(at) % 2 else at[1]))


def ffmpeg(*arguments):
    """Any complaint fails the test."""
    strict = ["ffmpeg", "-v", "warning", "-y", "-xerror", "-err_detect", "explode", "-threads", "1"]
    done = subprocess.run([*strict, *arguments], check=False, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def frames(path, width, height):
    """Each row is a frame's three planes."""
    samples = np.frombuffer(ffmpeg("-i", path, "-f", "rawvideo", "-"), np.uint8)
    return samples.reshape(-1, width * height + 2 * -(-width // 2) * -(-height // 2)).astype(int)


def psnr(a, b):
    return 10 * np.log10(255**2 / ((a - b) ** 2).mean())


def assert_decodes_to(decoded, recon):
    """The standard leaves the inverse transform's last bit open, and its effect adds up over a group."""
    assert decoded.shape == recon.shape
    assert abs(decoded - recon).max() <= 4 and abs(decoded - recon).mean() < 0.12


@pytest.fixture
def encode(flow, tmp_path):
    """Gives the stream's size and ffmpeg's frames, which must be the encoder's reconstruction."""

    def run(width, height, *given, options=QUICK):
        flow("run", "mpeg2_encode", *options.split(), *given, "--out=bitstream=own.m2v", "--out=recon=recon.y4m")
        decoded = frames(tmp_path / "own.m2v", width, height)
        assert_decodes_to(decoded, frames(tmp_path / "recon.y4m", width, height))
        return (tmp_path / "own.m2v").stat().st_size, decoded

    return run


def roaming(path, count):
    """The clip's first frame as a camera that pans, turns and zooms would see it."""
    still = f"trim=end_frame=1,scale=704:576,loop={count}:1,setpts=N/25/TB"
    camera = "rotate=0.01*n,crop=352:288:40+11*n:200-7*n,scale=176:144"
    ffmpeg("-i", CLIP, "-vf", f"{still},{camera}", "-frames:v", str(count), "-r", "25", path)
    return path


@pytest.mark.parametrize(
    "moving, quantiser, group",
    [
        (False, 4, 12),
        *(pytest.param(*case, marks=pytest.mark.long) for case in [(False, 8, 1), (True, 2, 12), (True, 20, 12)]),
    ],
)
def test_quality_is_within_a_decibel_of_ffmpegs_at_the_same_size(encode, tmp_path, moving, quantiser, group):
    clip = roaming(tmp_path / "roaming.y4m", 14) if moving else CLIP
    source = frames(clip, 176, 144)
    size, decoded = encode(176, 144, f"--in=video={clip}", f"--set=quantiser={quantiser}", f"--set=group={group}")
    rival, sizes, theirs = tmp_path / "rival.m2v", [], []
    for scale in 31, 24, 18, 13, 9, 6, 4, 3, 2, 1:
        ffmpeg("-i", clip, *f"-c:v mpeg2video -g {group} -bf 0 -qmin 1 -q:v {scale}".split(), rival)
        sizes.append(rival.stat().st_size)
        theirs.append(frames(rival, 176, 144))
    assert sizes[0] <= size <= sizes[-1]
    for planes in np.s_[:, : 176 * 144], np.s_[:]:
        wanted = np.interp(np.log(size), np.log(sizes), [psnr(it[planes], source[planes]) for it in theirs])
        print(f"{size} bytes: {psnr(decoded[planes], source[planes]):.2f} dB against {wanted:.2f}")
        assert psnr(decoded[planes], source[planes]) > wanted - 1


@pytest.mark.parametrize(
    "options", [QUICK, *(pytest.param(f"--machine {name}", marks=pytest.mark.long) for name in ["default", "imagine"])]
)
def test_rgb_is_converted_and_followed_for_16_pixels(encode, tmp_path, options):
    scene = np.random.default_rng(1).integers(0, 256, (60, 60, 3), np.uint8).repeat(2, axis=0).repeat(2, axis=1)
    video = np.array([scene[y : y + 80, x : x + 80] for x, y in [(16, 16), (32, 0), (16, 16), (0, 32), (16, 16)]])
    video.tofile(tmp_path / "in.rgb")
    given = ["--in=rgb=in.rgb", "--set=width=80", "--set=height=80", "--set=quantiser=2"]
    _, decoded = encode(80, 80, *given, options=options)
    luma = video @ [0.299, 0.587, 0.114]
    chroma = [128 + 112 / 255 * (video[:, ::2, ::2, k] - luma[:, ::2, ::2]) / s for k, s in [(2, 0.886), (0, 0.701)]]
    wanted = np.hstack([plane.reshape(5, -1) for plane in [16 + 219 / 255 * luma, *chroma]])
    assert psnr(decoded, wanted) > 42 and abs((decoded - wanted).mean()) < 0.1
    # Of a predicted picture's 25 macroblocks, 9 are new.
    pictures = [len(part) for part in (tmp_path / "own.m2v").read_bytes().split(b"\0\0\1\0")[1:]]
    assert len(pictures) == 5 and max(pictures[1:]) < 0.42 * pictures[0]


@pytest.mark.long
@pytest.mark.parametrize("quantiser", [1, 31])
def test_the_harshest_pictures_decode(encode, tmp_path, quantiser):
    random = np.random.default_rng(1)
    coarse = [random.integers(0, 2, (48 // side, 48 // side, 3)).repeat(side, 0).repeat(side, 1) for side in [1, 4, 8]]
    video = np.array([np.zeros((48, 48, 3)), np.ones((48, 48, 3)), *coarse, *(1 - it for it in coarse)]) * 255
    planes = [np.hstack([it[..., 0].ravel(), it[::2, ::2, 1].ravel(), it[::2, ::2, 2].ravel()]) for it in video]
    marked = [b"FRAME\n" + frame.astype(np.uint8).tobytes() for frame in planes]
    (tmp_path / "harsh.y4m").write_bytes(b"".join([b"YUV4MPEG2 W48 H48\n", *marked]))
    _, decoded = encode(48, 48, "--in=video=harsh.y4m", f"--set=quantiser={quantiser}", "--set=group=3")
    assert psnr(decoded, np.array(planes)) > (45 if quantiser == 1 else 19)


REFUSED = {
    "mono": "mono",
    "c422": "422",
    "c444": "444",
    "bad_10bit": "bit depth",
    "bad_truncated": "frame 2 is truncated",
    "bad_zero_frames": "no frames",
    "bad_absurd_size": "2000000000x2000000000",
    "bad_zero_width": "invalid width",
    "bad_no_height": "missing the height",
    "bad_frame_marker": "frame 2 has no `FRAME` line",
    "bad_raw_yuv": "not a y4m file",
}


@pytest.mark.long
@pytest.mark.parametrize("form", sorted({path.stem for path in FORMS.glob("*.y4m")} - set(REFUSED)))
def test_every_form_of_y4m_is_encoded(encode, tmp_path, form):
    size = [int(side) for side in re.findall(r"_(\d+)x(\d+)", form + "_32x16")[0]]
    _, decoded = encode(*size, f"--in=video={FORMS / form}.y4m", "--set=quantiser=1")
    assert psnr(decoded, frames(FORMS / f"{form}.y4m", *size)) > 45
    assert (tmp_path / "own.m2v").read_bytes()[7] & 15 == (4 if form == "ntsc_rate" else 3)


@pytest.mark.parametrize(
    "given, cause",
    [
        *((f"--in=video={FORMS / form}.y4m", cause) for form, cause in REFUSED.items()),
        ("--set=quantiser=32", "from 1 to 31"),
        ("--in=rgb=short.rgb", "needs --set width"),
        ("--in=rgb=short.rgb,--set=width=4,--set=height=4", "not whole frames of 4x4"),
        ("--in=rgb=short.rgb,--set=width=4000,--set=height=4", "4000x4"),
    ],
    ids=lambda text: Path(text).stem,
)
def test_unusable_input_is_refused(flow, tmp_path, capfd, given, cause):
    (tmp_path / "short.rgb").write_bytes(bytes(51))
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        flow("run", "mpeg2_encode", *given.split(","), "--out=bitstream=own.m2v")
    assert refusal.value.returncode == 2 and cause in capfd.readouterr().err
    assert not (tmp_path / "own.m2v").exists()


def test_the_transforms_are_accurate(flow, tmp_path):
    """The inverse is held to the limits of IEEE 1180, on numpy's random blocks."""

    def transform(entry, given, wanted, blocks):
        np.save(tmp_path / "in.npy", blocks.astype(np.int16))
        files = [f"--in={given}=in.npy", f"--out={wanted}=out.npy"]
        flow("run", PROJECT / "apps/mpeg2/mpeg2_dct.flow", *QUICK.split(), "--entry", entry, *files)
        return np.load(tmp_path / "out.npy").reshape(blocks.shape)

    random = np.random.default_rng(1)
    samples = np.array([random.integers(-size, size + 1, (10000, 8, 8)) for size in [5, 255, 300]])
    coeffs = np.round(BASIS @ samples @ BASIS.T)
    exact = np.round(BASIS.T @ coeffs @ BASIS)
    errors = np.clip(transform("inverse", "coeffs", "samples", coeffs), -256, 255) - np.clip(exact, -256, 255)
    assert abs(errors).max() <= 1
    assert (errors**2).mean(axis=1).max() <= 0.06 and (errors**2).mean(axis=(1, 2, 3)).max() <= 0.02
    assert abs(errors.mean(axis=1)).max() <= 0.015 and abs(errors.mean(axis=(1, 2, 3))).max() <= 0.0015

    extremes = 255 * np.sign(np.einsum("ay,bx->abyx", BASIS, BASIS)).reshape(-1, 8, 8)
    samples = np.concatenate([samples[1, :1000], extremes, -extremes])
    assert abs(transform("forward", "samples", "coeffs", samples) / 8 - BASIS @ samples @ BASIS.T).max() < 1


def test_ffmpeg_reads_every_code(flow, tmp_path):
    """The host's part alone, on made-up vectors and levels, against the standard's arithmetic."""
    random, across, down, quantiser = np.random.default_rng(1), 44, 44, 2
    count = across * down
    # A picture of flat blocks, and then one predicted from it.
    means = np.clip(128 + random.integers(-128, 128, (count, 6)) // 2 ** random.integers(0, 8, (count, 6)), 0, 255)
    vectors = random.integers(-16, 17, (down, across, 2)) * 2 // random.integers(1, 3, (down, across, 2))
    vectors[[0, -1]] = vectors[:, [0, -1]] = 0
    levels = np.zeros((down, across, 6, 64), int)
    for block in np.ndindex(down, across, 6):
        zeros = int(random.integers(0, 2 ** random.integers(0, 7)))
        levels[block][zeros] = random.choice([-1, 1]) * random.integers(1, 3 + 44 // (1 + zeros))
    levels *= random.integers(0, 2, (down, across, 6, 1))
    for row in range(36):
        vectors[row, 1 : 1 + row] = levels[row, 1 : 1 + row] = 0
        levels[row, 1 + row, 0] = np.arange(64) == 0

    runs = [(0, mean, -1, 0) for mean in means.ravel()]
    runs += [(*it.nonzero()[0], *it[it != 0], -1, 0) for it in levels.reshape(-1, 64)]
    np.concatenate(runs).astype("<i2").tofile(tmp_path / "runs")
    motion = np.vstack([np.tile([0, 0, 1], (count, 1)), np.pad(vectors.reshape(-1, 2), [(0, 0), (0, 1)])])
    motion.astype(np.int8).tofile(tmp_path / "motion")
    np.append(np.ones(6 * count, bool), levels.any(axis=-1)).tofile(tmp_path / "coded")
    (tmp_path / "spell.rhai").write_text(f"""
        let given = #{{ motion: input("motion"), coded: input("coded"), runs: input("runs") }};
        given.sequence = [{16 * across}, {16 * down}, 3, {quantiser}, 12];
        let bytes = output("bytes");
        bytes.write(run("mpeg2_bitstream.flow", given, #{{ engine: "host" }}).outputs.bytes);""")
    flow("run", "spell.rhai", *(f"--in={name}={name}" for name in ["motion", "coded", "runs"]), "--out=bytes=all.m2v")

    def planes(blocks):
        luma = blocks[:, :, :4].reshape(down, across, 2, 2, 8, 8).transpose(0, 2, 4, 1, 3, 5)
        return [luma.reshape(16 * down, -1), *(blocks[:, :, k].swapaxes(1, 2).reshape(8 * down, -1) for k in [4, 5])]

    def moved(plane, side):
        own = np.trunc(vectors * side / 16).astype(int).repeat(side, axis=0).repeat(side, axis=1)
        y, x = 2 * np.indices(plane.shape) + [own[..., 1], own[..., 0]]
        return (sum(plane[(y + i) // 2, (x + j) // 2] for i in [0, 1] for j in [0, 1]) + 2) // 4

    coeffs = np.zeros((down, across, 6, 8, 8))
    coeffs[..., *np.transpose(ZIGZAG)] = (2 * levels + np.sign(levels)) * quantiser
    first = planes(means.reshape(down, across, 6, 1, 1) + np.zeros((8, 8), int))
    residuals = planes(BASIS.T @ coeffs @ BASIS)
    second = [np.clip(moved(*it[:2]) + it[2], 0, 255) for it in zip(first, [16, 8, 8], residuals, strict=True)]
    wanted = np.array([np.hstack([plane.ravel() for plane in picture]) for picture in [first, second]])
    assert abs(frames(tmp_path / "all.m2v", 16 * across, 16 * down) - wanted).max() < 0.9
