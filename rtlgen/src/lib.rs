//! Generates a machine's Verilog: the hand-written modules with their tables filled in, and the three modules
//! whose shape depends on the machine. Around it go a [`board`], the files for someone else's [`soc`], and the
//! [`recipe`] for a bitstream.

pub mod board;
mod boot_rom;
mod cluster;
mod control_word;
pub mod edited;
mod microcontroller;
pub mod probe;
pub mod recipe;
pub mod soc;
mod tables;
mod verilog;

use flow_machine::Machine;
use itertools::Itertools;

use self::control_word::ControlWord;

/// The processor's top module.
pub const TOP: &str = "flow_top";
/// The list of the processor's files, a relative path a line.
pub const FILE_LIST: &str = "files.f";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub path: String,
    pub text: String,
}

impl File {
    pub fn new((path, text): (&str, impl Into<String>)) -> File {
        File { path: path.into(), text: text.into() }
    }

    /// A file that names the `files`.
    pub fn listing(path: &str, files: &[File]) -> File {
        File::new((path, files.iter().map(|file| format!("{}\n", file.path)).join("")))
    }

    pub fn parts(&self) -> (&str, &str) {
        (&self.path, &self.text)
    }
}

/// A complete set of Verilog-2005 with the top [`TOP`].
pub fn processor(machine: &Machine) -> Vec<File> {
    let control = ControlWord::of(machine);
    let generated = [
        ("control/flow_boot_rom.v", boot_rom::module(machine)),
        ("control/flow_microcontroller.v", microcontroller::module(machine, &control)),
        ("cluster/flow_cluster.v", cluster::module(machine, &control)),
    ];
    instantiated(written(machine).chain(generated.map(File::new)).collect())
}

/// The hand-written modules.
fn written(machine: &Machine) -> impl Iterator<Item = File> {
    let control = ControlWord::of(machine);
    flow_hdl::MODULES
        .iter()
        .map(move |&(path, text)| File::new((path, tables::fill(text, machine, &control))))
}

/// Leaves out the modules that this machine has no use for, which tools would take for further tops.
fn instantiated(mut unused: Vec<File>) -> Vec<File> {
    let mut used = unused.extract_if(.., |file| file.path == "flow_top.v").collect_vec();
    let instance = |file: &File| {
        format!("  {} ", file.path.rsplit('/').next().unwrap_or_default().trim_end_matches(".v"))
    };
    while let Some(next) =
        unused.iter().position(|file| used.iter().any(|user| user.text.contains(&instance(file))))
    {
        used.push(unused.remove(next));
    }
    used.sort_by(|a, b| a.path.cmp(&b.path));
    used
}
