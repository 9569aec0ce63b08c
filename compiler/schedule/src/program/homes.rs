//! Gives each value that crosses blocks a home: a scratchpad word or, on a machine with none, a register.
//!
//! A block stores a value only if another fetches it. Pipelined loops mostly do without: their inputs and
//! results are handed over in the registers that they choose.

use flow_ir::{Operand, Value};
use flow_machine::FileId;
use itertools::Itertools;
use oxc_index::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{BlockId, End, Program};
use crate::ScheduleError;
use crate::fabric::Fabric;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Home {
    Word(u32),
    Register(FileId, u16),
}

pub struct Homes {
    homes: FxHashMap<Value, Home>,
    read: FxHashSet<Value>,
    /// The scratchpad words that homes take, from word 0.
    pub words: u32,
    /// The registers left to the blocks, from register 0.
    pub registers: IndexVec<FileId, u32>,
}

/// Values that share a home, and the first and last block in which they need it.
struct Tenancy {
    values: Vec<Value>,
    first: BlockId,
    last: BlockId,
}

/// With fewer, a file could not pass values on.
const WORKING_REGISTERS: u32 = 2;

impl Homes {
    pub fn assign(program: &Program, fabric: &Fabric) -> Result<Homes, ScheduleError> {
        let operands = program.blocks.iter().flat_map(|block| block.operands());
        let mut homes = Homes {
            homes: FxHashMap::default(),
            read: operands.filter_map(|operand| value_of(&operand)).collect(),
            words: 0,
            registers: fabric.machine.files.iter().map(|file| file.registers).collect(),
        };
        let mut taken: Vec<(Home, BlockId)> = Vec::new();
        for tenancy in tenancies(program, fabric.pad.is_none()) {
            let home = match taken.iter().position(|&(_, until)| until < tenancy.first) {
                Some(vacant) => taken.swap_remove(vacant).0,
                None => homes.another(fabric)?,
            };
            taken.push((home, tenancy.last));
            homes.homes.extend(tenancy.values.iter().map(|&value| (value, home)));
        }
        Ok(homes)
    }

    fn another(&mut self, fabric: &Fabric) -> Result<Home, ScheduleError> {
        if fabric.pad.is_some() {
            self.words += 1;
            return Ok(Home::Word(self.words - 1));
        }
        let roomiest = fabric.hubs().into_iter().max_by_key(|&file| self.registers[file]);
        let file = roomiest.unwrap_or(FileId::new(0));
        if roomiest.is_none() || self.registers[file] <= WORKING_REGISTERS {
            return Err(ScheduleError::registers(fabric.machine, file));
        }
        self.registers[file] -= 1;
        Ok(Home::Register(file, self.registers[file] as u16))
    }

    pub fn of(&self, value: Value) -> Option<Home> {
        self.homes.get(&value).copied()
    }

    pub fn is_read(&self, value: Value) -> bool {
        self.read.contains(&value)
    }
}

fn value_of(operand: &Operand) -> Option<Value> {
    match *operand {
        Operand::Value(value) => Some(value),
        Operand::Uniform(_) => None,
    }
}

/// In the order of their first blocks. With `handed_over`, pipelinable loops are sure to fetch nothing.
fn tenancies(program: &Program, handed_over: bool) -> Vec<Tenancy> {
    let self_contained = |block| program.pipelinable(block).filter(|_| handed_over);
    let mut tenancies: Vec<Tenancy> = Vec::new();
    let mut place_of = FxHashMap::default();
    for (id, block) in program.blocks.iter_enumerated() {
        let alone = |value, block| Tenancy { values: vec![value], first: block, last: block };
        let mut defined =
            block.operations.iter().flat_map(|op| &op.results).map(|&value| alone(value, id)).collect_vec();
        if let Some(repeated) = self_contained(id) {
            defined = repeated.carried.iter().map(|carried| alone(carried.result, id + 1)).collect();
        } else if let End::Enter(entered) = block.end
            && self_contained(id + 1).is_none()
        {
            let last = *program.body(entered.id).end();
            let shared = entered.carried.iter().map(|carried| vec![carried.value, carried.result]);
            defined.extend(shared.map(|values| Tenancy { values, first: id, last }));
        }
        for tenancy in defined {
            place_of.extend(tenancy.values.iter().map(|&value| (value, tenancies.len())));
            tenancies.push(tenancy);
        }
        let reader = if self_contained(id).is_some() { id - 1 } else { id };
        for place in block.operands().iter().filter_map(|operand| place_of.get(&value_of(operand)?)) {
            let tenancy = &mut tenancies[*place];
            // A loop that does not define the value reads it again in each iteration.
            let mut around = program.blocks[reader].within.iter().map(|around| program.body(around.id));
            let outermost = around.find(|body| !body.contains(&tenancy.first));
            tenancy.last = tenancy.last.max(outermost.map_or(reader, |body| *body.end()));
        }
    }
    tenancies.retain(|tenancy| tenancy.first < tenancy.last);
    tenancies
}
