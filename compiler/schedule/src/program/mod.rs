//! A kernel as a row of blocks without control flow, and what the blocks share: homes and scalar registers.

mod homes;
mod scalars;

use std::ops::RangeInclusive;

use flow_ir::{Call, Kernel, Loop, LoopId, Node, Operand, Operation, Trips};
use oxc_index::{IndexVec, define_index_type};
use rustc_hash::FxHashMap;

pub use self::homes::{Home, Homes};
pub use self::scalars::Scalars;

define_index_type! { pub struct BlockId = u32; }

pub struct Block<'k> {
    pub operations: Vec<&'k Operation>,
    pub end: End<'k>,
    /// The loops that it lies in, outermost first.
    pub within: Vec<&'k Loop>,
}

#[derive(Clone, Copy)]
pub enum End<'k> {
    /// The next block begins this loop's body.
    Enter(&'k Loop),
    /// The block ends this loop's body.
    Repeat(&'k Loop),
    Call(&'k Call),
    Halt,
}

impl Block<'_> {
    /// Everything that its operations and its end read.
    pub fn operands(&self) -> Vec<Operand> {
        let mut operands: Vec<_> =
            self.operations.iter().flat_map(|op| op.operands.iter().cloned()).collect();
        match self.end {
            End::Enter(entered) => {
                operands.extend(entered.carried.iter().map(|carried| carried.initial.clone()))
            }
            End::Repeat(repeated) => {
                operands.extend(repeated.carried.iter().map(|carried| carried.next.clone()));
                if let Trips::While(condition) = repeated.trips {
                    operands.push(Operand::Value(condition));
                }
            }
            End::Call(call) => operands.extend(call.bases().cloned().map(Operand::Uniform)),
            End::Halt => {}
        }
        operands
    }
}

pub struct Program<'k> {
    pub kernel: &'k Kernel,
    /// In the order of the code. A block, even if empty, comes before and after each loop.
    pub blocks: IndexVec<BlockId, Block<'k>>,
    bodies: FxHashMap<LoopId, RangeInclusive<BlockId>>,
}

impl<'k> Program<'k> {
    pub fn new(kernel: &'k Kernel) -> Program<'k> {
        let mut program = Program { kernel, blocks: IndexVec::new(), bodies: FxHashMap::default() };
        program.add_body(&kernel.body, &[], End::Halt);
        program
    }

    fn add_body(&mut self, body: &'k [Node], within: &[&'k Loop], end: End<'k>) {
        let mut operations = Vec::new();
        for node in body {
            match node {
                Node::Operation(operation) => operations.push(operation),
                Node::Call(call) => {
                    let operations = std::mem::take(&mut operations);
                    self.blocks.push(Block { operations, end: End::Call(call), within: within.to_vec() });
                }
                Node::Loop(inner) => {
                    let operations = std::mem::take(&mut operations);
                    let before = self.blocks.push(Block {
                        operations,
                        end: End::Enter(inner),
                        within: within.to_vec(),
                    });
                    self.add_body(&inner.body, &[within, &[inner]].concat(), End::Repeat(inner));
                    self.bodies.insert(inner.id, before + 1..=self.blocks.last_idx());
                }
            }
        }
        self.blocks.push(Block { operations, end, within: within.to_vec() });
    }

    pub fn body(&self, id: LoopId) -> RangeInclusive<BlockId> {
        self.bodies[&id].clone()
    }

    /// The loop whose whole body is this block.
    pub fn innermost(&self, block: BlockId) -> Option<&'k Loop> {
        match self.blocks[block].end {
            End::Repeat(repeated) if *self.body(repeated.id).start() == block => Some(repeated),
            _ => None,
        }
    }

    /// The same, if the sequencer counts its iterations.
    pub fn pipelinable(&self, block: BlockId) -> Option<&'k Loop> {
        self.innermost(block).filter(|innermost| !matches!(innermost.trips, Trips::While(_)))
    }
}
