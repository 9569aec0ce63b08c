"""Puts the flow processor of this folder into a LiteX SoC: `add_flow(soc)`."""

import re
from pathlib import Path

from litex.gen import LiteXModule
from litex.soc.integration.soc import SoC, SoCRegion
from litex.soc.interconnect import axi
from migen import ClockSignal, If, Instance, ResetSignal, Signal

FOLDER = Path(__file__).resolve().parent
REGISTER_BYTES = 0x100

# Each channel's signals that go with it, besides `valid`.
BURST = ["id", "addr", "len", "size", "burst", "cache", "prot"]
MEMORY = {
    "aw": BURST,
    "w": ["data", "strb", "last"],
    "b": ["id", "resp"],
    "ar": BURST,
    "r": ["id", "data", "resp", "last"],
}
REGISTERS = {"aw": ["addr"], "w": ["data", "strb"], "b": ["resp"], "ar": ["addr"], "r": ["data", "resp"]}


def bus_bits() -> int:
    return 8 * int(re.findall(r"parameter BUS_BYTES +=\s*(\d+)", (FOLDER / "flow_top.v").read_text())[0])


def connect(prefix: str, bus: object, channels: dict[str, list[str]], is_master: bool) -> dict[str, Signal]:
    """The ports of `flow_top` for one bus, as `Instance` takes them."""
    ports = {}
    for name, fields in channels.items():
        sends = (name in ("aw", "w", "ar")) == is_master
        for field in [*fields, "valid", "ready"]:
            direction = "o" if sends == (field != "ready") else "i"
            ports[f"{direction}_{prefix}_{name}{field}"] = getattr(getattr(bus, name), field)
    return ports


class Flow(LiteXModule):
    """`registers` is its AXI4-Lite slave, and `memory` its AXI4 master. It runs on the clock `sys`."""

    def __init__(self, platform: object) -> None:
        self.registers = axi.AXILiteInterface(data_width=32, address_width=32)
        self.memory = axi.AXIInterface(data_width=bus_bits(), address_width=32, id_width=1)
        self.irq = Signal()
        ports = connect("s_axil", self.registers, REGISTERS, False) | connect("m_axi", self.memory, MEMORY, True)
        for channel in ("aw", "ar"):
            ports[f"i_s_axil_{channel}addr"] = ports[f"i_s_axil_{channel}addr"][:8]
            ports[f"i_s_axil_{channel}prot"] = Signal(3)
        # The processor needs a longer reset than LiteX promises.
        age = Signal(6)
        self.sync += If(~age[5], age.eq(age + 1))
        running = age[5] & ~ResetSignal()
        self.specials += Instance("flow_top", i_aclk=ClockSignal(), i_aresetn=running, o_irq=self.irq, **ports)
        for path in (FOLDER / "files.f").read_text().split():
            platform.add_source(str(FOLDER / path))  # type: ignore[attr-defined]


def add_flow(soc: SoC, name: str = "flow", origin: int | None = None) -> Flow:
    """Call it after `add_sdram`: the processor then has a DRAM port of its own. Otherwise it shares the SoC's bus."""
    flow = Flow(soc.platform)
    soc.add_module(name=name, module=flow)
    soc.bus.add_slave(name, flow.registers, SoCRegion(origin=origin, size=REGISTER_BYTES, cached=False))
    if hasattr(soc, "sdram"):
        from litedram.frontend.axi import LiteDRAMAXI2Native

        port = soc.sdram.crossbar.get_port(data_width=bus_bits())
        soc.submodules += LiteDRAMAXI2Native(flow.memory, port, base_address=soc.bus.regions["main_ram"].origin)
    else:
        soc.bus.add_master(name, flow.memory)
    if soc.irq.enabled:
        soc.irq.add(name, use_loc_if_exists=True)
        soc.comb += soc.cpu.interrupt[soc.irq.locs[name]].eq(flow.irq)
    return flow
