"""Other people's tools against flow: bus models and SoC builders in `soc`, numpy in `apps`."""

import os
import subprocess
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[1]
FLOW = os.environ.get("FLOW", PROJECT / "target/debug/flow")


@pytest.fixture
def flow(tmp_path):
    """Runs the command in the test's folder."""
    return lambda *arguments: subprocess.run([FLOW, *arguments], cwd=tmp_path, check=True)


@pytest.fixture
def written(tmp_path, flow):
    """Fills the test's folder with a machine's Verilog (`rtl`), a program's image (`build`) and x265's 8x8 pair."""

    def write(machine, *programs):
        builds = [["build", PROJECT / program, "-o", "build"] for program in programs]
        for command in [["rtl", "-o", "rtl"], *builds]:
            flow(*command, "--machine", machine)
        (tmp_path / "golden").symlink_to(PROJECT / "scripts/golden")
        return [tmp_path / "rtl" / path for path in (tmp_path / "rtl/files.f").read_text().split()]

    return write
