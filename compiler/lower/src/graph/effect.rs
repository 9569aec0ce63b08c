//! What must happen in order: stores, traps and loops.

use std::sync::Arc;

use flow_ir::LoopId;
use flow_lang::Span;
use oxc_index::{IndexVec, define_index_type};

use super::{Graph, Id};
use crate::FaultSite;
use crate::soft::Routine;

define_index_type! { pub struct ObjectId = u32; }

/// A whole kernel.
pub struct Body {
    pub graph: Graph,
    pub objects: IndexVec<ObjectId, Object>,
    /// The loop over the records.
    pub records: Loop,
    pub faults: Vec<FaultSite>,
    pub routines: Vec<Routine>,
    /// Whether routines could make it smaller.
    pub has_inlined_floats: bool,
}

/// One value in the SRF.
#[derive(Clone, Debug)]
pub struct Object {
    pub area: Area,
    pub size: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Area {
    /// The current record of a stream parameter, whose records start `pitch` bytes apart.
    Record {
        param: usize,
        pitch: u32,
    },
    Plain {
        param: usize,
    },
    State {
        param: usize,
    },
    Pushed {
        param: usize,
    },
    PushCount {
        param: usize,
    },
    Lane,
    Table(Arc<[u8]>),
    Local(ObjectId),
}

impl Object {
    /// What its address is known to be a multiple of.
    pub fn alignment(&self) -> u32 {
        if let Area::Record { pitch, .. } = self.area { 1 << pitch.trailing_zeros().min(3) } else { 8 }
    }
}

/// Aligned, and within the object for every value of the offset's range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub object: ObjectId,
    pub offset: Id,
    pub bytes: u32,
}

/// The low bytes of a value.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub value: Id,
    pub bytes: u32,
}

pub enum Effect {
    /// The cells lie side by side and fill the access.
    Store {
        access: Access,
        cells: Vec<Cell>,
        span: Span,
    },
    /// A value from memory that is about to change: if it is used at all, it must be loaded by now.
    Keep(Id),
    /// `site` counts in [`Body::faults`].
    Trap {
        condition: Id,
        site: usize,
    },
    /// Like [`flow_ir::Call`]. The last stream is written.
    Call {
        routine: usize,
        records: u32,
        streams: Vec<Access>,
        span: Span,
    },
    Loop(Loop),
}

/// Like [`flow_ir::Loop`].
pub struct Loop {
    pub id: LoopId,
    pub trips: Trips,
    pub carried: Vec<Carried>,
    pub body: Vec<Effect>,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum Trips {
    Records,
    Fixed(u32),
    While(Id),
}

pub struct Carried {
    pub value: Id,
    pub initial: Id,
    pub next: Id,
    pub result: Id,
}
