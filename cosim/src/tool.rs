//! The outside simulators: finding them, and building a model with each.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use flow_testbenches::{BENCH, File, ICARUS_TOP, VERILATOR_HOOKS, VERILATOR_LANES, VERILATOR_SHIM};
use itertools::Itertools;

use crate::Error;

/// The lines of a failing tool's output that an error shows.
const LOG_LINES: usize = 25;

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
    fn programs(self) -> &'static [&'static str] {
        match self {
            Tool::Verilator => &["verilator", "make", "g++"],
            Tool::Icarus => &["iverilog", "vvp"],
        }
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
        let found = |tool: &Tool| tool.programs().iter().all(|program| tool.find(program).is_ok());
        Tool::ALL.into_iter().find(found).ok_or_else(|| {
            let remedies = Tool::ALL.map(Tool::remedy).join(",\nor ");
            Error::Tool(format!(
                "no Verilog simulator was found: {remedies},\nor pass `--rtl none` to run the reference alone"
            ))
        })
    }

    pub(crate) fn find(self, program: &str) -> Result<PathBuf, Error> {
        which::which(program)
            .map_err(|_| Error::Tool(format!("`{program}` is not on the PATH: {}", self.remedy())))
    }

    /// The first line that it prints of its version.
    pub fn version(self) -> Result<String, Error> {
        self.programs().iter().try_for_each(|program| self.find(program).map(drop))?;
        let flag = if self == Tool::Verilator { "--version" } else { "-V" };
        let printed =
            self.call(Command::new(self.find(self.programs()[0])?).arg(flag), "print its version")?;
        let line = printed.lines().next().unwrap_or_default();
        Ok(line.trim_end_matches(" ()").to_owned())
    }

    pub(crate) fn harness(self) -> Vec<File> {
        match self {
            Tool::Verilator => vec![BENCH, VERILATOR_SHIM, VERILATOR_HOOKS, VERILATOR_LANES],
            Tool::Icarus => vec![BENCH, ICARUS_TOP],
        }
    }

    /// What a build leaves in its folder.
    pub(crate) fn product(self) -> &'static str {
        match self {
            Tool::Verilator => "model.so",
            Tool::Icarus => "model.vvp",
        }
    }

    /// The arguments that build it, but for the processor's own files.
    pub(crate) fn arguments(self) -> Vec<&'static str> {
        let groups: &[&[&str]] = match self {
            Tool::Verilator => &[
                &["--cc", "--exe", "--build", "-j", "0", "--Mdir", ".", "-o", self.product()],
                &["-O3", "--x-assign", "unique", "--x-initial", "unique", "--no-timing"],
                // Look-up tables would differ by name from lane to lane.
                &["-fno-table", VERILATOR_LANES.0],
                &["-Wno-fatal", "-Wno-lint", "-Wno-style", "-MAKEFLAGS", "OPT_FAST=-O1 OPT_GLOBAL=-O0"],
                &["-CFLAGS", "-fPIC -fvisibility=hidden -include flow_hooks.h", "-LDFLAGS", "-shared"],
                &["--top-module", "flow_bench", BENCH.0, VERILATOR_SHIM.0],
            ],
            Tool::Icarus => &[&["-g2005", "-s", "flow_icarus", "-o", self.product(), BENCH.0, ICARUS_TOP.0]],
        };
        groups.concat()
    }

    pub(crate) fn build(self, folder: &Path, files: &[String]) -> Result<(), Error> {
        let mut command = Command::new(self.find(self.programs()[0])?);
        self.call(command.current_dir(folder).args(self.arguments()).args(files), "build the Verilog")?;
        if folder.join(self.product()).is_file() {
            return Ok(());
        }
        Err(Error::Tool(format!("{} built no model, and gave no error: {}", self.name(), self.remedy())))
    }

    fn call(self, command: &mut Command, purpose: &str) -> Result<String, Error> {
        let failed = |cause: String| Error::Tool(format!("{} could not {purpose}: {cause}", self.name()));
        let output = command
            .stdin(Stdio::null())
            .output()
            .map_err(|error| failed(format!("{error}; {}", self.remedy())))?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        let log = String::from_utf8_lossy(&output.stderr);
        let log = log.lines().take(LOG_LINES).map(|line| format!("  {line}\n")).join("");
        Err(failed(format!("{}\n{log}If the Verilog is not at fault, {}.", output.status, self.remedy())))
    }
}
