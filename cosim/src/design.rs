//! What a simulator is given: some Verilog, and the bench that drives it.

use flow_machine::Machine;
use flow_machine::probe::Probe;
use flow_rtlgen::File;
use flow_rtlgen::board::Board;
use flow_rtlgen::probe::{Reach, includes};
use flow_testbenches::{BENCH, BOARD_BENCH, ECP5_CELLS};

use crate::device::Shape;

/// Where a design's own files lie in a build folder, apart from the harness.
const FOLDER: &str = "rtl";

pub struct Design {
    /// The bench, whose module is `flow_bench`, and then the design.
    pub(crate) sources: Vec<File>,
    pub(crate) includes: Vec<File>,
    pub(crate) shape: Shape,
    pub(crate) reach: Reach,
    /// The hash of its machine, if it is a processor with the whole probe.
    pub(crate) machine: Option<u32>,
    pub(crate) has_coverage: bool,
}

impl Design {
    /// `files` are as generated, or as a user edited them.
    pub fn processor(machine: &Machine, files: Vec<File>) -> Design {
        Design::probed(machine, files, Reach::Inside)
    }

    /// `netlist` is Verilog of ECP5 cells.
    pub fn netlist(machine: &Machine, netlist: String) -> Design {
        Design::probed(machine, vec![File::new(("netlist.v", netlist)), File::new(ECP5_CELLS)], Reach::Pins)
    }

    /// `files` are the processor's.
    pub fn board(machine: &Machine, board: &Board, files: Vec<File>) -> Design {
        let pins = board.pins.all().map(|pin| format!("`define FLOW_HAS_{}\n", pin.port)).collect::<String>();
        Design {
            sources: under(BOARD_BENCH, [files, board.verilog(machine)].concat()),
            includes: vec![File::new(("flow_pins.vh", pins))],
            shape: Shape { stimulus_words: 1, frame_words: 1 },
            reach: Reach::Pins,
            machine: None,
            has_coverage: false,
        }
    }

    /// Has Verilator count lines, branches and toggles.
    pub fn with_coverage(self) -> Design {
        Design { has_coverage: true, ..self }
    }

    /// The path that one of its files was given with, from the path that a simulator knows.
    pub fn own_path(simulated: &str) -> Option<&str> {
        simulated.strip_prefix(FOLDER)?.strip_prefix('/')
    }

    fn probed(machine: &Machine, files: Vec<File>, reach: Reach) -> Design {
        let Probe { stimulus_words, frame_words, .. } = Probe::of(machine);
        let shape = Shape { stimulus_words, frame_words };
        let (sources, includes) = (under(BENCH, files), includes(machine, reach).into());
        let machine = (reach == Reach::Inside).then(|| machine.hash());
        Design { sources, includes, shape, reach, machine, has_coverage: false }
    }
}

fn under(bench: flow_testbenches::File, files: Vec<File>) -> Vec<File> {
    let files = files.into_iter().map(|file| File { path: format!("{FOLDER}/{}", file.path), ..file });
    [File::new(bench)].into_iter().chain(files).collect()
}
