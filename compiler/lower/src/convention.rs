//! What the caller of a kernel must provide, and what it may be told in return.

use std::collections::BTreeMap;
use std::fmt;

use flow_ir::Argument;
use flow_lang::Span;
use oxc_index::IndexVec;

/// How to call a kernel.
///
/// Every SRF address is in bytes, is the same in all lanes, and is a multiple of 8. No two of the areas may
/// overlap, unless the kernel only reads both. The kernel writes every byte of each `out` record, and reads no
/// byte outside the areas.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Convention {
    /// The first is [`Word::Records`]. A parameter that the kernel ignores may have none.
    pub arguments: IndexVec<Argument, Word>,
    /// What every lane must hold at [`Word::Tables`]: a multiple of 8 bytes, or none.
    pub tables: Vec<u8>,
    /// The size of [`Word::Workspace`]: a multiple of 8, or 0.
    pub workspace_bytes: u32,
    /// For each `push` parameter, the most that one record pushes, if that is known and small.
    pub most_pushes: BTreeMap<usize, Option<u32>>,
}

/// What one argument is. Parameters are numbered as in [`flow_lang::Kernel::params`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Word {
    /// The number of records in each lane, at least 1.
    Records,
    /// The address of the lane's records of an `in` or `out` parameter, in C layout and as its feed says.
    Stream {
        param: usize,
    },
    /// Bytes `4 * word..4 * word + 4` of a plain parameter, lowest first. Bytes past its end may be anything.
    Plain {
        param: usize,
        word: usize,
    },
    /// `u32::MAX` divided by such a word, or by its magnitude if it is `signed`. Anything if the word is 0.
    Reciprocal {
        param: usize,
        word: usize,
        signed: bool,
    },
    /// The address of a copy of a plain parameter, in every lane.
    PlainCopy {
        param: usize,
    },
    /// The address of the lane's value of a `carry` parameter.
    State {
        param: usize,
    },
    /// The address of room for pushed records. The first is a place to throw them away, and the rest follow.
    Pushed {
        param: usize,
    },
    /// The address of the word that gets the number of records pushed, less those skipped.
    PushCount {
        param: usize,
    },
    /// If there is no bound on pushes: how many of them to throw away first, and how many to keep after those.
    Skip {
        param: usize,
    },
    Room {
        param: usize,
    },
    /// The number of the first lane's first record.
    First,
    /// The address of a word with the lane's number.
    Lane,
    /// The address of a copy of [`Convention::tables`], in every lane.
    Tables,
    /// The address of room for the kernel's own use. It need hold nothing, and keeps nothing.
    Workspace,
}

/// A place where a running kernel can fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FaultSite {
    pub span: Span,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    IndexOutOfRange { len: usize },
    StreamIndexOutOfRange,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Cause::IndexOutOfRange { len } => write!(f, "index out of range for an array of length {len}"),
            Cause::StreamIndexOutOfRange => f.write_str("index out of range for a stream"),
        }
    }
}
