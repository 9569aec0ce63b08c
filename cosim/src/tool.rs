//! The outside simulators: finding them, and building a model with each.

use std::path::Path;

use flow_testbenches::{File, ICARUS_TOP, VERILATOR_HOOKS, VERILATOR_LANES, VERILATOR_SHIM};
use flow_tools::{Deadline, Program};

use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Verilator,
    Icarus,
}

impl Tool {
    pub const ALL: [Tool; 2] = [Tool::Verilator, Tool::Icarus];

    pub fn name(self) -> &'static str {
        match self {
            Tool::Verilator => "Verilator",
            Tool::Icarus => "Icarus",
        }
    }

    /// The programs that it needs, the one that builds first.
    pub(crate) fn programs(self) -> Vec<Program> {
        let names: &[&[&str]] = match self {
            Tool::Verilator => &[&["verilator"], &["make"], &["g++"]],
            Tool::Icarus => &[&["iverilog"], &["vvp"]],
        };
        names.iter().map(|&names| Program { title: self.name(), names, remedy: self.remedy() }).collect()
    }

    pub fn remedy(self) -> &'static str {
        match self {
            Tool::Verilator => {
                "install Verilator 5, make and g++ (on Debian: `apt-get install verilator make g++`)"
            }
            Tool::Icarus => "install Icarus Verilog 11 or later (on Debian: `apt-get install iverilog`)",
        }
    }

    pub fn first_found() -> Result<Tool, Error> {
        let found = |tool: &Tool| tool.programs().iter().all(|program| program.find().is_ok());
        Tool::ALL.into_iter().find(found).ok_or_else(|| {
            let remedies = Tool::ALL.map(Tool::remedy).join(",\nor ");
            Error::Tool(format!(
                "no Verilog simulator was found: {remedies},\nor pass `--rtl none` to run the reference alone"
            ))
        })
    }

    /// The first line that it prints of its version.
    pub fn version(self) -> Result<String, Error> {
        self.programs().iter().try_for_each(|program| program.find().map(drop))?;
        Ok(self.programs()[0].version(if self == Tool::Verilator { "--version" } else { "-V" })?)
    }

    pub(crate) fn harness(self) -> Vec<File> {
        match self {
            Tool::Verilator => vec![VERILATOR_SHIM, VERILATOR_HOOKS, VERILATOR_LANES],
            Tool::Icarus => vec![ICARUS_TOP],
        }
    }

    /// What a build leaves in its folder.
    pub(crate) fn product(self) -> &'static str {
        match self {
            Tool::Verilator => "model.so",
            Tool::Icarus => "model.vvp",
        }
    }

    /// The arguments that build it, but for the design's files.
    pub(crate) fn arguments(self, has_coverage: bool) -> Vec<&'static str> {
        let groups: &[&[&str]] = match self {
            Tool::Verilator => &[
                &["--cc", "--exe", "--build", "-j", "0", "--Mdir", ".", "-o", self.product()],
                &["-O3", "--x-assign", "unique", "--x-initial", "unique", "--no-timing"],
                // Look-up tables would differ by name from lane to lane.
                &["-fno-table", VERILATOR_LANES.0],
                &["-Wno-fatal", "-Wno-lint", "-Wno-style"],
                // The hooks go to Verilator's own files only: a large model's must start with its precompiled header.
                &["-MAKEFLAGS", "OPT_FAST=-O1 OPT_GLOBAL='-O0 -include flow_hooks.h'"],
                &["-CFLAGS", "-fPIC -fvisibility=hidden", "-LDFLAGS", "-shared"],
                if has_coverage { &["--coverage-line", "--coverage-toggle"] } else { &[] },
                &["--top-module", "flow_bench", VERILATOR_SHIM.0],
            ],
            Tool::Icarus => &[&["-g2005", "-s", "flow_icarus", "-o", self.product(), ICARUS_TOP.0]],
        };
        groups.concat()
    }

    pub(crate) fn build(self, folder: &Path, arguments: &[&str]) -> Result<(), flow_tools::Error> {
        self.programs()[0].run(folder, arguments, "build the Verilog", Deadline::never())
    }
}
