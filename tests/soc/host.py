"""What a host must know, read from the C headers that flow writes. Benches run in the folder that `written` filled."""

import re
import struct
from pathlib import Path

from cocotb.clock import Clock
from cocotb.triggers import ClockCycles

BLOCK_BYTES = 128


def defines(path):
    return {name: int(value, 0) for name, value in re.findall(r"#define FLOW_(\w+) +(\w+)u", Path(path).read_text())}


FLOW = defines("rtl/driver/flow_registers.h")


def golden(blocks):
    return [Path(f"golden/dct8.{side}.i16").read_bytes()[: blocks * BLOCK_BYTES] for side in ("in", "out")]


class Program:
    def __init__(self, name):
        self.name, self.places = name, defines(f"build/{name}.h")
        self.image = Path(f"build/{name}.img").read_bytes()

    def job(self, **streams):
        """A job block with no arena. Each stream is its address, length and capacity."""
        words = [0] * self.places[f"{self.name}_JOB_WORDS"]
        for stream, values in streams.items():
            for field, value in zip(["ADDRESS", "LENGTH", "CAPACITY"], values, strict=True):
                words[self.places[f"{self.name}_AT_{stream}"] + FLOW[f"STREAM_{field}"]] = value
        return struct.pack(f"<{len(words)}I", *words)


async def power_up(clock, reset, asserted):
    reset.value = asserted
    Clock(clock, 10, "ns").start(start_high=False)
    await ClockCycles(clock, 16)
    reset.value = 1 - asserted


async def execute(bus, registers, image_address, job_address):
    """Runs a job over an AXI4-Lite master, and gives its fault code."""
    for name, value in [("IMAGE_ADDRESS", image_address), ("JOB_ADDRESS", job_address), ("CONTROL", FLOW["START"])]:
        await bus.write_dword(registers + FLOW[f"REG_{name}"], value)
    while (status := await bus.read_dword(registers + FLOW["REG_STATUS"])) == FLOW["BUSY"]:
        pass
    assert status == FLOW["DONE"]
    return await bus.read_dword(registers + FLOW["REG_FAULT"])
