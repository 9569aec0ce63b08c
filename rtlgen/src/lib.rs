//! Generates a machine's Verilog: the hand-written modules with their tables filled in, and the three modules
//! whose shape depends on the machine.

mod boot_rom;
mod cluster;
mod control_word;
mod microcontroller;
pub mod probe;
mod tables;
mod verilog;

use flow_machine::Machine;
use itertools::Itertools;

use self::control_word::ControlWord;

/// The list of the synthesizable files, a relative path a line.
pub const FILE_LIST: &str = "files.f";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub path: String,
    pub text: String,
}

/// A complete set of Verilog-2005 with the top `flow_top`, and its [`FILE_LIST`].
pub fn files(machine: &Machine) -> Vec<File> {
    let control = ControlWord::of(machine);
    let generated = [
        ("control/flow_boot_rom.v", boot_rom::module(machine)),
        ("control/flow_microcontroller.v", microcontroller::module(machine, &control)),
        ("cluster/flow_cluster.v", cluster::module(machine, &control)),
    ];
    let written = flow_hdl::MODULES.iter().map(|&(path, text)| (path, tables::fill(text, machine, &control)));
    let mut files =
        written.chain(generated).map(|(path, text)| File { path: path.into(), text }).collect_vec();
    files = instantiated(files);
    let list = files.iter().map(|file| format!("{}\n", file.path)).collect();
    files.push(File { path: FILE_LIST.into(), text: list });
    files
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
