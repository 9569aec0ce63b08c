import subprocess
import sys
from pathlib import Path

import pytest
from cocotb_tools.runner import get_results, get_runner

HERE = Path(__file__).resolve().parent
DCT = "apps/hevc/hevc_dct.flow"
LONG = pytest.mark.long


def simulate(folder, sources, top, bench, case, **settings):
    runner = get_runner("icarus")
    runner.build(sources=sources, hdl_toplevel=top, build_dir=folder, timescale=("1ns", "1ps"))
    # A store drives the bytes that it does not strobe with whatever its bank holds.
    environment = {"COCOTB_RESOLVE_X": "random"} | {name: str(value) for name, value in settings.items()}
    assert get_results(runner.test(bench, top, testcase=case, extra_env=environment)) == (1, 0)


@pytest.mark.parametrize("machine, blocks", [("tiny", 9), pytest.param("default", 300, marks=LONG)])
def test_other_bus_models_run_the_transform(written, tmp_path, machine, blocks):
    simulate(tmp_path, written(machine, DCT), "flow_top", "axi_bench", "transforms", BLOCKS=blocks)


@pytest.mark.parametrize(
    "machine, cases", [("tiny", 6), pytest.param("tiny", 81, marks=LONG), pytest.param("default", 81, marks=LONG)]
)
def test_buffers_start_and_end_anywhere(written, tmp_path, machine, cases):
    simulate(tmp_path, written(machine, "tests/soc/copy.flow"), "flow_top", "axi_bench", "sweeps", CASES=cases)


@pytest.mark.parametrize(
    "machine, memory",
    [("tiny", "dram"), *(pytest.param(*case, marks=LONG) for case in [("tiny", "sram"), ("imagine", "dram")])],
)
def test_it_runs_in_a_litex_soc(written, tmp_path, machine, memory):
    sources = written(machine, DCT)
    subprocess.run([sys.executable, HERE / "litex_soc.py", memory], cwd=tmp_path, check=True)
    # Under Icarus, LiteX's combinational blocks wake each other for ever. Yosys turns them into assignments.
    script = "read_verilog litex.v; proc -norom; opt; write_verilog -noattr soc.v"
    subprocess.run(["yosys", "-q", "-p", script], cwd=tmp_path, check=True)
    simulate(tmp_path, [tmp_path / "soc.v", *sources], "soc", "litex_bench", "transforms")


@pytest.mark.parametrize("machine", ["tiny", pytest.param("default", marks=LONG)])
def test_the_c_driver_runs_the_transform_after_each_mishap(written, tmp_path, machine):
    sources = written(machine, DCT)
    strict = "-std=c99 -pedantic -Wall -Wextra -Werror -c rtl/driver/flow_driver.c"
    subprocess.run(["gcc", *strict.split()], cwd=tmp_path, check=True)
    build = "--cc --exe --build -j 0 --x-assign unique --x-initial unique --top-module flow_top -MAKEFLAGS OPT_FAST=-O0"
    own = ["-CFLAGS", "-I../rtl/driver -I../build", HERE / "driver_bench.cpp", tmp_path / "flow_driver.o"]
    subprocess.run(["verilator", *build.split(), *own, *sources], cwd=tmp_path, check=True)
    residual, coeffs = ((tmp_path / f"golden/dct8.{side}.i16").read_bytes() for side in ("in", "out"))
    assert subprocess.check_output(tmp_path / "obj_dir/Vflow_top", input=residual) == coeffs


def test_fusesoc_lints_the_core(written, tmp_path):
    written("default")
    subprocess.run(["fusesoc", "--cores-root", "rtl", "run", "--target", "lint", "flow"], cwd=tmp_path, check=True)
