"""cocotbext-axi's bus models round `flow_top`. Its RAM asserts the protocol, and that no burst crosses 4 KB."""

import itertools
import logging
import os
import random

import cocotb
from cocotbext.axi import AxiBus, AxiLiteBus, AxiLiteMaster, AxiRam
from host import BLOCK_BYTES, FLOW, Program, execute, golden, power_up

MEMORY_BYTES = 0x40000
# Both lie across a 4 KB line.
IMAGE, JOB = 0x0FC0, 0x10FF8
SOURCE, TARGET = 0x20000, 0x30000


class System:
    async def start(self, dut, program):
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.WARNING)
        # The models sample from the first edge, so they come once the reset has made the outputs known.
        for name in ["s_axil_awvalid", "s_axil_wvalid", "s_axil_arvalid", "m_axi_bvalid", "m_axi_rvalid"]:
            getattr(dut, name).value = 0
        await power_up(dut.aclk, dut.aresetn, asserted=0)
        self.host = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.aclk)
        self.ram = AxiRam(AxiBus.from_prefix(dut, "m_axi"), dut.aclk, size=MEMORY_BYTES)
        for seed, channel in enumerate([*channels(self.host), *channels(self.ram)]):
            channel.set_pause_generator(stalls(random.Random(seed)))
        self.program, self.random = Program(program), random.Random(1)
        return self

    async def check(self, streams, inputs, outputs):
        """Memory is noise but for the job, and nothing but the outputs and the job block may change."""
        job = self.program.job(**streams)
        self.ram.write(0, self.random.randbytes(MEMORY_BYTES))
        for address, data in {IMAGE: self.program.image, JOB: job, **inputs}.items():
            self.ram.write(address, data)
        wanted = bytearray(self.ram.read(0, MEMORY_BYTES))
        ended = {name: (address, capacity, capacity) for name, (address, _, capacity) in streams.items()}
        for address, data in {JOB: self.program.job(**ended), **outputs}.items():
            wanted[address : address + len(data)] = data

        assert await execute(self.host, 0, IMAGE, JOB) == 0
        found = self.ram.read(0, MEMORY_BYTES)
        wrong = [hex(address) for address in range(MEMORY_BYTES) if found[address] != wanted[address]]
        assert not wrong, streams


def channels(model):
    write, read = model.write_if, model.read_if
    return [write.aw_channel, write.w_channel, write.b_channel, read.ar_channel, read.r_channel]


def stalls(rng):
    """Runs of stalls and of progress, mostly short."""
    for is_stalled in itertools.cycle([False, True]):
        yield from [is_stalled] * int(rng.expovariate(0.5 if is_stalled else 0.2))


@cocotb.test(timeout_time=2, timeout_unit="ms")
async def transforms(dut):
    system = await System().start(dut, "hevc_dct")
    assert await system.host.read_dword(FLOW["REG_HASH"]) == FLOW["MACHINE_HASH"]
    residual, coeffs = golden(int(os.environ["BLOCKS"]))
    blocks, source, target = len(residual) // BLOCK_BYTES, SOURCE - 70, TARGET - 38
    streams = {"residual": (source, blocks, blocks), "coeffs": (target, 0, blocks)}
    await system.check(streams, {source: residual}, {target: coeffs})


@cocotb.test(timeout_time=50, timeout_unit="ms")
async def sweeps(dut):
    system = await System().start(dut, "copy")
    backs, lengths = [0, 1, 3, 4, 15, 16, 17, 255, 1025], [0, 1, 2, 5, 16, 31, 257, 1100, 4200]
    cases = list(itertools.product(backs, lengths))
    for back, length in system.random.sample(cases, int(os.environ["CASES"])):
        data, source, target = system.random.randbytes(length), SOURCE - back, TARGET - system.random.choice(backs)
        streams = {"x": (source, length, length), "y": (target, 0, length)}
        await system.check(streams, {source: data}, {target: bytes(255 - byte for byte in data)})
