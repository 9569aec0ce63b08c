//! The job block: the words through which host and controller pass a run's arguments and results.
//!
//! It holds the [`HeaderWord`]s, the [`StreamWord`]s of each stream, the `out` values, and then the plain
//! values from the smallest to the largest. Values are padded to whole words. The controller writes all but
//! the plain values back.

use flow_lang::{Interface, Mode, Parameter};
use flow_machine::host::{HeaderWord, StreamWord};

/// Where the parameters lie in a job block. Offsets and sizes count words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlockLayout {
    /// For each parameter of the interface.
    pub offsets: Vec<u32>,
    /// The size of the part that is written back.
    pub result_words: u32,
    pub words: u32,
}

impl BlockLayout {
    pub fn of(interface: &Interface) -> BlockLayout {
        let words = |parameter: &Parameter| match parameter.stream {
            true => StreamWord::Capacity as u32 + 1,
            false => parameter.ty.size().div_ceil(4) as u32,
        };
        let mut order: Vec<_> = interface.parameters.iter().enumerate().collect();
        order.sort_by_key(|(_, parameter)| {
            (parameter.mode == Mode::Plain, !parameter.stream, words(parameter))
        });
        let header = HeaderWord::ArenaBytes as u32 + 1;
        let mut layout = BlockLayout { offsets: vec![0; order.len()], result_words: header, words: header };
        for (index, parameter) in order {
            layout.offsets[index] = layout.words;
            layout.words += words(parameter);
            if parameter.mode != Mode::Plain {
                layout.result_words = layout.words;
            }
        }
        layout
    }
}
