"""The small applications and the library, against numpy."""

import struct
import wave
import zlib

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

RANDOM = np.random.default_rng(1)
EPSILON = np.finfo(np.float32).eps


def save_png(path, pixels):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    height, width = pixels.shape[:2]
    header = struct.pack(">IIBBBBB", width, height, 8, 2 if pixels.ndim == 3 else 0, 0, 0, 0)
    rows = b"".join(b"\0" + row.astype(np.uint8).tobytes() for row in pixels)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)


def complex_noise(*shape):
    return (RANDOM.normal(size=shape) + 1j * RANDOM.normal(size=shape)).astype(np.complex64)


@pytest.fixture
def run(flow, tmp_path):
    """Gives the named outputs of an application. Arrays go in as files."""

    def call(name, outputs, *options, **given):
        for key, value in given.items():
            if isinstance(value, np.ndarray):
                np.save(tmp_path / f"{key}.npy", value)
        arguments = [
            f"--in={key}={key}.npy" if isinstance(value, np.ndarray) else f"--set={key}={value}"
            for key, value in given.items()
        ]
        flow("run", name, *options, *arguments, *(f"--out={output}={output}.npy" for output in outputs.split()))
        return [np.load(tmp_path / f"{output}.npy") for output in outputs.split()]

    return call


@pytest.mark.parametrize("shape", [(45, 19), (9, 24, 3)])
def test_conv7x7(run, tmp_path, shape):
    image, taps = RANDOM.integers(0, 256, shape), RANDOM.integers(-20, 30, (7, 7))
    save_png(tmp_path / "image.png", image)
    (found,) = run("conv7x7", "result", "--in=image=image.png", taps=taps, shift=8)
    padded = np.pad(image, [(3, 3), (3, 3), (0, 0)][: len(shape)], mode="edge")
    sums = (sliding_window_view(padded, (7, 7), axis=(0, 1)) * taps[::-1, ::-1]).sum(axis=(-2, -1))
    assert np.array_equal(found.reshape(shape), np.clip((sums + 128) >> 8, 0, 255))


def test_fir(run, tmp_path):
    sound, taps = RANDOM.integers(-30000, 30000, (1001, 2)), RANDOM.integers(-5000, 9000, 13)
    with wave.open(str(tmp_path / "sound.wav"), "wb") as file:
        file.setparams((2, 2, 8000, 0, "NONE", ""))
        file.writeframes(sound.astype("<i2").tobytes())
    (found,) = run("fir", "filtered", "--in=sound=sound.wav", taps=taps)
    sums = np.stack([np.convolve(channel, taps)[:1001] for channel in sound.T], axis=1)
    assert np.array_equal(found, np.clip((sums + 16384) >> 15, -32768, 32767))


@pytest.mark.parametrize("size, machine", [(1024, "imagine"), (128, "default"), (4, "imagine")])
def test_fft(run, size, machine):
    signal = complex_noise(3, size)
    (found,) = run("fft", "spectrum", f"--machine={machine}", signal=signal, size=size)
    exact = np.fft.fft(signal.astype(complex))
    assert np.linalg.norm((found @ [1, 1j]).reshape(3, size) - exact) < 2 * EPSILON * np.linalg.norm(exact)


@pytest.mark.parametrize(
    "rows, columns, options",
    [(40, 12, ""), (9, 7, ""), (192, 96, "--machine=imagine --rtl=none")],
)
def test_qr(run, rows, columns, options):
    a = complex_noise(rows, columns)
    outputs = run("qr", "q r", *options.split(), a=a, rows=rows, columns=columns)
    q, r = np.linalg.qr(a.astype(complex))
    signs = np.sign(np.diag(r).real)
    for found, exact in zip(outputs, [q * signs, signs[:, None] * r], strict=True):
        assert np.linalg.norm((found @ [1, 1j]).reshape(exact.shape) - exact) < 8 * EPSILON * np.linalg.norm(exact)


def test_matmul(run):
    a, b = (RANDOM.normal(size=shape).astype(np.float32) for shape in [(13, 10), (10, 7)])
    (found,) = run("matmul", "c", a=a, b=b, inner=10)
    assert np.allclose(found, a.astype(float) @ b, rtol=0, atol=1e-5)


def test_sort(run):
    keys = RANDOM.integers(-30000, 30000, 700)
    assert np.array_equal(run("sort", "sorted", keys=keys, type="i16")[0], np.sort(keys))


def test_stereo_depth(run, tmp_path):
    right = RANDOM.integers(0, 256, (50, 150))
    rows, columns = np.indices(right.shape)
    truth = np.where(abs(columns - 90) < 30, 11, 2 + rows // 16)
    left = right[rows, np.maximum(columns - truth, 0)]
    for name, picture in [("left", left), ("right", right)]:
        save_png(tmp_path / f"{name}.png", picture)
    options = ["--in=left=left.png", "--in=right=right.png"]
    found = run("stereo_depth", "disparity", *options, disparities=13)[0].reshape(truth.shape)

    near, far = np.pad(left, 3, mode="edge"), np.pad(right, [(3, 3), (15, 3)], mode="edge")
    costs = [sliding_window_view(abs(near - far[:, 12 - d :][:, :156]), (7, 7)).sum(axis=(2, 3)) for d in range(13)]
    assert np.array_equal(found, np.argmin(costs, axis=0))
    assert np.mean(abs(found - truth) <= 1) >= 0.9


def test_the_matrix_library(run, tmp_path):
    (tmp_path / "library.flow").write_text("""
        use matrix;
        kernel invert(in a: [[f32; 4]; 4], out b: [[f32; 4]; 4]) { b = inverse(a); }
        kernel compare(in x: [[[u8; 8]; 8]; 2], out y: [i32; 5]) {
            let corner = split::<4, 4>(x[0])[1][0];
            let same = [are_equal(x[0], x[1]), any(x[0][0] > 250)] as [i32; 2];
            y = [block_sad(x[0], x[1]), satd(x[0], x[1]), satd(corner, block::<4, 4>(x[1], 1, 2)), same[0], same[1]];
        }
        program main(in a: [[[f32; 4]; 4]], in x: [[[[u8; 8]; 8]; 2]], out b: [[[f32; 4]; 4]], out y: [[i32; 5]]) {
            invert(a, b);
            compare(x, y);
        }""")
    a = (np.eye(4)[[2, 0, 3, 1]] * 5 + RANDOM.normal(size=(20, 4, 4))).astype(np.float32)
    x = RANDOM.integers(0, 256, (30, 2, 8, 8))
    x[0, 1] = x[0, 0]
    b, y = run("library.flow", "b y", "--machine=imagine", a=a, x=x)

    def satd(difference):
        order = np.arange(difference.shape[-1])
        hadamard = (-1) ** np.bitwise_count(order[:, None] & order).astype(int)
        return abs(hadamard @ difference @ hadamard).sum(axis=(1, 2))

    first, second = x[:, 0], x[:, 1]
    sums = [abs(first - second).sum(axis=(1, 2)), satd(first - second), satd(first[:, 4:, :4] - second[:, 1:5, 2:6])]
    flags = [(first == second).all(axis=(1, 2)), (first[:, 0] > 250).any(axis=1)]
    assert np.allclose(b, np.linalg.inv(a), rtol=0, atol=1e-5)
    assert np.array_equal(y, np.stack(sums + flags, axis=1))


@pytest.mark.parametrize(
    "name, output",
    [
        ("conv7x7", "result=a.png"),
        ("fft", "plot=a.svg"),
        ("fir", "plot=a.svg"),
        ("matmul", "picture=a.png"),
        ("qr", "picture=a.png"),
        ("sort", "plot=a.svg"),
        ("stereo_depth", "picture=a.png"),
    ],
)
def test_each_draws_something_with_no_input(flow, tmp_path, name, output):
    flow("run", name, "--machine=imagine", "--rtl=none", f"--out={output}")
    (picture,) = tmp_path.glob("a.*")
    assert picture.stat().st_size > 300
