"""`render` against a plain floating-point renderer."""

import subprocess

import numpy as np
import pytest

BACKGROUND = [24, 28, 36]
QUICK = "--machine imagine --rtl none"


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def filtered(texture, uv):
    height, width, _ = texture.shape
    x, y = uv[:, 0] * width - 0.5, -uv[:, 1] * height - 0.5
    colour = 0
    for row in np.floor(y), np.floor(y) + 1:
        for column in np.floor(x), np.floor(x) + 1:
            weight = (1 - abs(y - row)) * (1 - abs(x - column))
            colour += weight[:, None] * texture[row.astype(int) % height, column.astype(int) % width]
    return colour


def lit(colour, normal):
    key, fill = np.array([-0.48, 0.6, 0.64]), np.array([0.8, 0, 0.6])
    diffuse, filling, glint = (np.maximum(unit(normal) @ light, 0) for light in [key, fill, unit(key + [0, 0, 1])])
    return np.minimum(colour * (0.15 + 0.8 * diffuse + 0.25 * filling)[:, None] + 120 * glint[:, None] ** 32, 255)


def reference(positions, uvs, normals, texture, width, height, turn=20, tilt=15, zoom=1, cull=False):
    """Draws one triangle after another. The first three arguments have a row of three corners for each."""
    points = positions.reshape(-1, 3)
    positions = positions - (points.min(axis=0) + points.max(axis=0)) / 2
    positions = positions / np.linalg.norm(positions, axis=-1).max()
    (sin_a, sin_b), (cos_a, cos_b) = np.sin(np.radians([turn, tilt])), np.cos(np.radians([turn, tilt]))
    about_x = np.array([[1, 0, 0], [0, cos_b, -sin_b], [0, sin_b, cos_b]])
    rotation = about_x @ np.array([[cos_a, 0, sin_a], [0, 1, 0], [-sin_a, 0, cos_a]])
    positions, normals = positions @ rotation.T, unit(normals) @ rotation.T
    distances = 3 - positions[..., 2]
    focal = zoom * min(width, height) / 2 / np.tan(np.arcsin(1 / 3))
    screen = np.round(16 * focal * positions[..., :2] / distances[..., None] * [1, -1]) / 16 + [width / 2, height / 2]

    picture, depth = np.full((height, width, 3), BACKGROUND, float), np.full((height, width), np.inf)
    for corners, distance, uv, normal in zip(screen, distances, uvs, normals, strict=True):
        matrix = np.column_stack([corners, np.ones(3)])
        facing = -np.linalg.det(matrix)
        if abs(facing) < 1e-6 or (cull and facing < 0):
            continue
        low = np.clip(corners.min(axis=0), 0, [width, height]).astype(int)
        high = np.clip(corners.max(axis=0) + 1, 0, [width, height]).astype(int)
        y, x = np.mgrid[low[1] : high[1], low[0] : high[0]].reshape(2, -1)
        # The nudge gives a pixel on an edge to the triangle at its right, or else below it.
        shares = np.column_stack([x + 0.5 + 1e-6, y + 0.5 + 1e-10, np.ones(len(x))]) @ np.linalg.inv(matrix) / distance
        shown = (shares > 0).all(axis=1) & (shares.sum(axis=1) > 1 / depth[y, x])
        x, y, shares = x[shown], y[shown], shares[shown]
        depth[y, x] = 1 / shares.sum(axis=1)
        shares *= depth[y, x, None]
        picture[y, x] = lit(filtered(texture, shares @ uv), np.sign(facing) * shares @ normal)
    return picture


def torus(rings, sides):
    """Positions, texture coordinates and normals on a grid, and quadrilaterals that index them."""
    u, v = (np.mgrid[: rings + 1, : sides + 1].reshape(2, -1).T / [rings, sides]).T
    outward = np.column_stack([np.cos(2 * np.pi * u), np.sin(2 * np.pi * u), 0 * u])
    normals = outward * np.cos(2 * np.pi * v)[:, None] + np.outer(np.sin(2 * np.pi * v), [0, 0, 1])
    first = np.add.outer(np.arange(rings) * (sides + 1), np.arange(sides)).ravel()
    quads = np.add.outer(first, [0, sides + 1, sides + 2, 1])
    return 10 * outward + 6 * normals + [100, -3, 7], np.column_stack([3 * u - 1, v]), normals, quads


def obj(positions, uvs, normals, faces):
    kinds = {"v": positions, "vt": uvs, "vn": normals}
    lines = [" ".join([kind, *map(str, row)]) for kind, rows in kinds.items() for row in rows]
    return "\n".join(lines + ["f " + " ".join(f"{i}/{i}/{i}" for i in face + 1) for face in faces])


def ffmpeg(folder, arguments, given=None):
    return subprocess.check_output(["ffmpeg", "-v", "error", *arguments.split()], input=given, cwd=folder)


@pytest.fixture
def texture(tmp_path):
    texels = np.random.default_rng(1).integers(0, 256, (12, 20, 3), np.uint8)
    ffmpeg(tmp_path, "-f rawvideo -pix_fmt rgb24 -s 20x12 -i - texture.png", texels.tobytes())
    return texels


@pytest.fixture
def render(flow, tmp_path, texture):
    def run(text, options=QUICK, **settings):
        (tmp_path / "mesh.obj").write_bytes(text.encode())
        files = ["--in", "mesh=mesh.obj", "--in", "texture=texture.png", "--out", "picture=picture.png"]
        given = [f"--set={name}={str(value).lower()}" for name, value in settings.items()]
        flow("run", "render", *options.split(), *files, *given)
        pixels = ffmpeg(tmp_path, "-i picture.png -f rawvideo -pix_fmt rgb24 -")
        return np.frombuffer(pixels, np.uint8).reshape(settings["height"], settings["width"], 3)

    return run


def assert_alike(found, wanted):
    """Where a vertex snaps the other way, a few pixels may differ by any amount."""
    assert 0.1 < (wanted != BACKGROUND).any(axis=2).mean()
    errors = abs(found - wanted).max(axis=2)
    assert errors.mean() < 0.7 and (errors > 3).mean() < 0.001


@pytest.mark.parametrize(
    "options, grid, view",
    [
        (QUICK, (40, 20), {"width": 75, "height": 61, "turn": -55, "tilt": 20}),
        pytest.param("--machine default", (12, 8), {"width": 64, "height": 64, "zoom": 1.5}, marks=pytest.mark.long),
        pytest.param("--machine imagine", (24, 12), {"width": 96, "height": 64, "cull": True}, marks=pytest.mark.long),
        pytest.param(QUICK, (250, 50), {"width": 720, "height": 720, "turn": 40, "cull": True}, marks=pytest.mark.long),
    ],
)
def test_a_torus_matches(render, texture, options, grid, view):
    *attributes, quads = torus(*grid)
    triangles = quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    found = render(obj(*attributes, quads), options, **view)
    assert_alike(found, reference(*(values[triangles] for values in attributes), texture, **view))


@pytest.mark.long
def test_triangles_that_pierce_each_other_and_the_frame_match(render, texture):
    random = np.random.default_rng(2)
    positions, uvs = random.uniform(-1, 1, (120, 3)), random.uniform(-1, 1, (120, 2))
    normals = random.normal([0, 0, 1], 0.25, (120, 3))
    faces, view = np.arange(120).reshape(-1, 3), {"width": 200, "height": 120, "zoom": 20}
    found = render(obj(positions, uvs, normals, faces), **view)
    assert_alike(found, reference(positions[faces], uvs[faces], normals[faces], texture, **view))


AS_SAVED = """\ufeff# A concave hexagon, a triangle with normals and one with texture coordinates
mtllib missing.mtl
o Thing one

v 2 1 0 0.5 0.5 0.5
v\t1  1 0 1.0
v 1 2. 0  # a comment
v 0 +2 -0
v 0 0 0
v 2e0 .0 0
usemtl (null)
s off
f 1 2 3 \\
  4 5 6
l 1 2
v 2 2 1
vn 0 3 4
f -1//-1 3//1 1//1
vt 0.5
vt 1 1 0
vt 0 1
f 4/1 -1/2 8/-1
v 1 3 1
""".replace("\n", "\r\n")


def test_a_file_as_people_save_them_is_read(render, texture):
    points = np.array([[2, 1, 0], [1, 1, 0], [1, 2, 0], [0, 2, 0], [0, 0, 0], [2, 0, 0], [2, 2, 1], [1, 3, 1]], float)
    positions = points[[[1, 2, 3], [1, 3, 4], [1, 4, 5], [1, 5, 0], [6, 2, 0], [3, 6, 7]]]
    normals = np.cross(positions[:, 1:2] - positions[:, :1], positions[:, 2:] - positions[:, :1]).repeat(3, axis=1)
    normals[4] = [0, 3, 4]
    centred = positions - [1, 1.5, 0.5]
    uvs = centred[..., :2] / np.linalg.norm(centred, axis=-1).max()
    uvs[5] = [[0.5, 0], [1, 1], [0, 1]]
    view = {"width": 64, "height": 64, "turn": 10, "tilt": -10}
    assert_alike(render(AS_SAVED, **view), reference(positions, uvs, normals, texture, **view))


@pytest.mark.long
def test_a_mesh_that_faces_away_leaves_the_background(render):
    assert (render("v 0 0 0\nv 0 1 0\nv 1 0 0\nf 1 2 3", width=9, height=5, cull=True) == BACKGROUND).all()


TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "mesh.obj has no faces"),
        ("solid cube\nfacet normal 0 0 1\n", "mesh.obj has no faces"),
        ("# two\r\nv 1 2\r\n", "mesh.obj:2: v has 2 numbers, and needs 3"),
        ("v 1,5 0 0", 'mesh.obj:1: "1,5" is not a number'),
        ("v 0 0 0\nvn nan 0 0", 'mesh.obj:2: "nan" is not a number'),
        (TRIANGLE + "f 1 2", "mesh.obj:4: the face has 2 corners"),
        (TRIANGLE + "f 1 2 4", "mesh.obj:4: there is no vertex 4 among 3"),
        (TRIANGLE + "f 0 1 2", "mesh.obj:4: there is no vertex 0"),
        (TRIANGLE + "f -4 1 2\nv 1 1 1", "mesh.obj:4: there is no vertex -4 among 3"),
        (TRIANGLE + "f 1//1 2//1 3//1", "mesh.obj:4: there is no normal 1 among 0"),
        (TRIANGLE + "f 1 2 x", 'mesh.obj:4: "x" is not an index'),
        (TRIANGLE + "f 1 2 3/1/1/1", 'mesh.obj:4: "3/1/1/1" is not a corner'),
        (TRIANGLE + "f 1 1 1", "at one point"),
        pytest.param(TRIANGLE + ("f" + " 1" * 1000 + "\n") * 301, "mesh.obj:304: the faces have over", id="vast"),
    ],
)
def test_an_unusable_mesh_is_refused(flow, tmp_path, capfd, text, cause):
    (tmp_path / "mesh.obj").write_bytes(text.encode())
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        flow("run", "render", "--in", "mesh=mesh.obj", "--out", "picture=picture.png")
    assert refusal.value.returncode == 2 and cause in capfd.readouterr().err
    assert not (tmp_path / "picture.png").exists()
