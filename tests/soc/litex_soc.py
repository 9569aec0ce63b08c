"""Writes `litex.v`: a LiteX SoC with the processor of ./rtl, whose bus a bench drives in place of a CPU."""

import sys

from litedram.modules import MT48LC16M16
from litedram.phy.model import SDRAMPHYModel
from litex.build.generic_platform import Pins
from litex.build.io import CRG
from litex.build.sim import SimPlatform
from litex.soc.integration.soc_core import SoCCore
from litex.soc.interconnect.axi import AXILiteInterface

sys.path.insert(0, "rtl")
from flow_litex import add_flow

HZ = 50_000_000
has_dram = sys.argv[1] == "dram"


class SmallDram(MT48LC16M16):
    nrows = 2048
    ncols = 64


host = AXILiteInterface(data_width=32, address_width=32)
platform = SimPlatform("soc", [("clk", 0, Pins(1)), ("rst", 0, Pins(1)), *host.get_ios("host")])
ram_bytes = 0 if has_dram else 0x10000
soc = SoCCore(platform, HZ, cpu_type=None, with_uart=False, with_timer=False, integrated_main_ram_size=ram_bytes)
soc.crg = CRG(platform.request("clk"), platform.request("rst"))
soc.comb += host.connect_to_pads(platform.request("host"), mode="slave")
soc.bus.add_master("host", host)
if has_dram:
    module = SmallDram(HZ, "1:1")
    soc.phy = SDRAMPHYModel(module, data_width=32, clk_freq=HZ)
    soc.add_sdram("sdram", soc.phy, module, l2_cache_size=0)
add_flow(soc, origin=0x90000000)
soc.finalize()
platform.get_verilog(soc, name="soc").write("litex.v")
