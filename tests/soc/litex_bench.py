"""Runs the transform in the SoC of litex_soc.py."""

import logging

import cocotb
from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiLiteBus, AxiLiteMaster
from host import FLOW, Program, execute, golden, power_up

REGISTERS, IMAGE, JOB, SOURCE, TARGET = 0x90000000, 0x40000000, 0x4000C000, 0x4000D000, 0x4000E002
BLOCKS = 5


@cocotb.test(timeout_time=5, timeout_unit="ms")
async def transforms(dut):
    logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.WARNING)
    dut.host_awvalid.value = dut.host_wvalid.value = dut.host_arvalid.value = 0
    await power_up(dut.clk, dut.rst, asserted=1)
    await ClockCycles(dut.clk, 40)
    bus = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "host"), dut.clk)
    assert await bus.read_dword(REGISTERS + FLOW["REG_HASH"]) == FLOW["MACHINE_HASH"]

    program, (residual, coeffs) = Program("hevc_dct"), golden(BLOCKS)
    job = program.job(residual=(SOURCE, BLOCKS, BLOCKS), coeffs=(TARGET, 0, BLOCKS))
    for address, data in {
        IMAGE: program.image,
        JOB: job,
        SOURCE: residual,
        TARGET - 2: b"?" * (len(coeffs) + 4),
    }.items():
        await bus.write(address, data)
    assert await execute(bus, REGISTERS, IMAGE, JOB) == 0
    assert (await bus.read(TARGET - 2, len(coeffs) + 4)).data == b"??" + coeffs + b"??"
