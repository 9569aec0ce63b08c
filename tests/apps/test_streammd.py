from xml.etree import ElementTree

import numpy as np
import pytest

CHARGE = np.array([-0.82, 0.41, 0.41])


def potential(sites):
    """The intermolecular and spring energies of SPC water, for positions that may be complex."""
    first, second = np.triu_indices(len(sites), 1)
    distance = np.sqrt(((sites[first, :, None] - sites[second, None, :]) ** 2).sum(axis=-1))
    sixth = (0.316557 / distance[:, 0, 0]) ** 6
    between = (138.935458 * np.outer(CHARGE, CHARGE) / distance).sum() + (4 * 0.650194 * (sixth**2 - sixth)).sum()
    lengths = np.sqrt(((sites[:, [0, 0, 1]] - sites[:, [1, 2, 2]]) ** 2).sum(axis=-1))
    return np.array([between, (0.5 * 345_000 * (lengths - [0.1, 0.1, 0.1633]) ** 2).sum()])


def forces(sites):
    """The potential's gradient by complex steps, so no formula for a force is shared with the program."""
    nudges = 1e-30j * np.eye(sites.size).reshape(-1, *sites.shape)
    return np.array([-potential(sites + nudge).sum().imag / 1e-30 for nudge in nudges]).reshape(sites.shape)


@pytest.fixture
def simulate(flow, tmp_path):
    def run(options, **settings):
        outputs = ["energies=e.npy", "force=f.npy", "plot=p.svg", "trajectory=t.xyz"]
        given = [f"--set={name}={value}" for name, value in settings.items()]
        flow("run", "streammd", *options.split(), *given, *(f"--out={output}" for output in outputs))
        return np.load(tmp_path / "e.npy"), np.load(tmp_path / "f.npy")

    return run


@pytest.mark.parametrize("precision, machine, tolerance", [("f64", "default", 1e-11), ("f32", "imagine", 1e-4)])
def test_forces_and_energies_match(simulate, tmp_path, precision, machine, tolerance):
    random = np.random.default_rng(1)
    molecule = np.array([[0, 0, 0], [0.1, 0, 0], [-0.033, 0.094, 0]])
    places = 0.3 * np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1]])
    start = (places[:, None] + molecule + random.normal(0, 0.01, (5, 3, 3))).astype(np.float32)
    np.save(tmp_path / "start.npy", start)
    energies, force = simulate(f"--machine {machine} --in start=start.npy", steps=0, precision=precision)
    wanted = forces(start.astype(float))
    assert np.abs(force - wanted).max() < tolerance * np.abs(wanted).max()
    assert energies[0] == pytest.approx([*potential(start.astype(float)), 0], rel=10 * tolerance)


def test_halving_the_step_quarters_the_energy_error(simulate, tmp_path):
    def error(steps, femtoseconds):
        energies, _ = simulate("--machine imagine --rtl none", molecules=4, steps=steps, femtoseconds=femtoseconds)
        return energies.sum(axis=1).std()

    assert error(50, 0.5) / error(100, 0.25) == pytest.approx(4, rel=0.05)
    curves = ElementTree.parse(tmp_path / "p.svg").findall("{*}polyline")
    assert [len(curve.get("points").split()) for curve in curves] == [101] * 4
    lines = (tmp_path / "t.xyz").read_text().splitlines()
    assert len(lines) == 101 * 14 and lines[14:16] == ["12", "0.25 fs"]
