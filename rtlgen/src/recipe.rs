//! The commands that take Verilog to a bitstream. `flow synth` runs them, and a board's build script holds them.

use itertools::Itertools;

use crate::File;
use crate::board::{self, Board, Device, Ecp5};

pub const SCRIPT: &str = "synth.ys";
pub const NETLIST: &str = "netlist.json";
/// The netlist with its multipliers and block RAMs given their places.
pub const PLANNED: &str = "planned.json";
pub const REPORT: &str = "report.json";
pub const CONFIGURATION: &str = "flow_board.config";
pub const BITSTREAM: &str = "flow_board.bit";

/// The clock to reach where no board sets one.
const USUAL_MHZ: f64 = 75.0;

/// Synthesized apart: a lane is then done once for all, and each part's area is known.
pub const PARTS: [&str; 7] = [
    "flow_top",
    "flow_cluster",
    "flow_bank",
    "flow_microcontroller",
    "flow_load_engine",
    "flow_store_engine",
    "flow_ram",
];

/// What is built: a processor on a board, or one module out of context.
#[derive(Clone, Debug)]
pub struct Recipe {
    pub device: Device,
    pub top: String,
    pub mhz: f64,
    /// Pins and clock, if there is a board.
    pub constraints: Option<File>,
    /// For the placer.
    pub seed: u32,
}

impl Recipe {
    pub fn for_board(board: &Board) -> Recipe {
        let (device, constraints) = (board.device.clone(), Some(board.constraints()));
        Recipe { device, top: board::TOP.into(), mhz: board.pll.mhz, constraints, seed: 1 }
    }

    pub fn out_of_context(top: &str) -> Recipe {
        Recipe { device: Device::yardstick(), top: top.into(), mhz: USUAL_MHZ, constraints: None, seed: 1 }
    }

    /// The script for Yosys, which writes [`NETLIST`].
    pub fn script(&self, sources: &[File]) -> File {
        let top = &self.top;
        let synthesize = match self.device {
            Device::Ecp5(_) => "synth_ecp5 -nowidelut",
            Device::Xilinx7(_) => "synth_xilinx -flatten",
        };
        let reads = sources.iter().map(|file| format!("read_verilog \"{}\"\n", file.path)).join("");
        let parts = PARTS.iter().map(|part| format!("*{part}*")).join(" ");
        let text = format!(
            "{reads}{synthesize} -top {top} -run begin:begin\nhierarchy -top {top}\n\
             setattr -mod -set keep_hierarchy 1 {parts}\n{synthesize} -top {top}\nwrite_json {NETLIST}\n"
        );
        File { path: SCRIPT.into(), text }
    }

    /// The arguments of nextpnr. A full chip routes in reasonable time only with this placer and router.
    pub fn placement(&self, Ecp5 { size, package, speed }: &Ecp5) -> Vec<String> {
        let context = match &self.constraints {
            Some(file) => format!("--lpf {} --textcfg {CONFIGURATION}", file.path),
            None => "--out-of-context".into(),
        };
        let arguments = format!(
            "--{size} --package {package} --speed {speed} --json {PLANNED} {context} --freq {} --seed {} \
             --placer static --router router2 --router2-alt-weights --tmg-ripup --report {REPORT}",
            self.mhz, self.seed
        );
        arguments.split(' ').map(String::from).collect()
    }

    /// The arguments of ecppack.
    pub fn packing(&self) -> [&'static str; 3] {
        ["--compress", CONFIGURATION, BITSTREAM]
    }

    /// Builds [`BITSTREAM`].
    pub fn build_script(&self, sources: &[File]) -> File {
        let (path, text) = match &self.device {
            Device::Ecp5(device) => ("build.sh", self.shell_script(device)),
            Device::Xilinx7(part) => ("build.tcl", self.vivado_script(part, sources)),
        };
        File { path: path.into(), text }
    }

    fn shell_script(&self, device: &Ecp5) -> String {
        let (size, mhz) = (&device.size, self.mhz);
        let placement = self.placement(device).join(" ").replace(" --placer", " \\\n  --placer");
        format!(
            "#!/bin/sh\n# Builds {BITSTREAM}, and fails if timing is missed. Run it with `sh build.sh`.\n\
             set -eu\ncd \"$(dirname \"$0\")\"\n\n\
             tool() {{ command -v \"$1\" || echo \"yowasp-$1\"; }}\n\n\
             \"$(tool yosys)\" -q -l yosys.log -s {SCRIPT}\n\
             \"${{FLOW:-flow}}\" floorplan {NETLIST} --size {size} -o {PLANNED}\n\
             \"$(tool nextpnr-ecp5)\" {placement} --timing-allow-fail --log nextpnr.log\n\
             # The constraints have a margin, so compare with the real clock here.\n\
             awk '/Max frequency/ {{ mhz = $7 }} END {{ exit !(mhz >= {mhz}) }}' nextpnr.log ||\n  \
             {{ echo \"timing is missed: see nextpnr.log\" >&2; exit 1; }}\n\
             \"$(tool ecppack)\" {}\n",
            self.packing().join(" ")
        )
    }

    fn vivado_script(&self, part: &str, sources: &[File]) -> String {
        let reads = sources.iter().map(|file| format!("read_verilog {{{}}}\n", file.path));
        let reads =
            reads.chain(self.constraints.iter().map(|file| format!("read_xdc {}\n", file.path))).join("");
        format!(
            "# Builds {BITSTREAM}, and fails if timing is missed. Run it with `vivado -mode batch -source build.tcl`.\n\
             cd [file dirname [file normalize [info script]]]\n\n{reads}\n\
             synth_design -top {} -part {part} -verilog_define SYNTHESIS\n\
             opt_design\nplace_design\nphys_opt_design\nroute_design\n\
             report_utilization -hierarchical -file utilization.txt\nreport_timing_summary -file timing.txt\n\
             if {{[get_property SLACK [get_timing_paths]] < 0}} {{\n  error \"timing is missed: see timing.txt\"\n}}\n\
             write_bitstream -force {BITSTREAM}\n",
            self.top
        )
    }
}
