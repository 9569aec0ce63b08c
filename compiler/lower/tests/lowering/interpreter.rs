//! Runs a graph on a few lanes, and panics if it breaks a rule of the graph or of the calling convention.

use flow_ir::{Kernel, Loop, LoopId, Node, Operand, Operation, Trips, Value};
use flow_machine::{Machine, Op};
use rustc_hash::FxHashMap;

pub const LANES: usize = 3;
type Words = [u32; LANES];

/// One lane's bank.
#[derive(Clone, Default)]
pub struct Bank {
    /// `None` until written.
    pub bytes: Vec<Option<u8>>,
}

pub struct Interpreter<'a> {
    pub machine: &'a Machine,
    pub banks: [Bank; LANES],
    pub arguments: Vec<u32>,
    /// For each argument that is an address: the size of its area, and whether it may be written.
    pub areas: FxHashMap<usize, (u32, bool)>,
    values: Vec<Option<Words>>,
    iterations: FxHashMap<LoopId, u32>,
}

/// The code of a trap that was taken.
type Outcome = Result<(), u32>;

impl<'a> Interpreter<'a> {
    pub fn new(machine: &'a Machine) -> Self {
        let (banks, areas, iterations) = Default::default();
        Interpreter { machine, banks, arguments: vec![], areas, values: vec![], iterations }
    }

    pub fn run(&mut self, kernel: &Kernel) -> Outcome {
        assert_eq!(kernel.arguments, self.arguments.len());
        self.values = vec![None; kernel.values];
        self.body(&kernel.body)
    }

    fn body(&mut self, body: &[Node]) -> Outcome {
        body.iter().try_for_each(|node| match node {
            Node::Operation(operation) => self.operation(operation),
            Node::Loop(inner) => self.repeat(inner),
            Node::Call(_) => panic!("floats are inlined here"),
        })
    }

    fn read(&self, operand: &Operand) -> Words {
        match operand {
            Operand::Value(value) => {
                self.values[value.index()].unwrap_or_else(|| panic!("{operand} is out of scope"))
            }
            Operand::Uniform(uniform) => {
                assert!(uniform.steps.is_sorted() && uniform.steps.iter().all(|&(_, step)| step != 0));
                let steps =
                    uniform.steps.iter().map(|(id, step)| self.iterations[id].wrapping_mul(*step as u32));
                let argument = uniform.argument.map(|argument| self.arguments[argument.index()]);
                [steps.chain(argument).fold(uniform.offset, u32::wrapping_add); LANES]
            }
        }
    }

    fn define(&mut self, value: Value, words: Words) {
        assert!(self.values[value.index()].replace(words).is_none(), "{value:?} is defined twice");
    }

    fn repeat(&mut self, inner: &Loop) -> Outcome {
        let mut state: Vec<_> = inner.carried.iter().map(|carried| self.read(&carried.initial)).collect();
        for iteration in 0.. {
            assert!(iteration < 100_000, "the loop does not end");
            if !matches!(inner.trips, Trips::While(_)) {
                self.iterations.insert(inner.id, iteration);
            }
            inner.carried.iter().zip(&state).for_each(|(carried, &words)| self.define(carried.value, words));
            self.body(&inner.body)?;
            state = inner.carried.iter().map(|carried| self.read(&carried.next)).collect();
            let again = match inner.trips {
                Trips::Records => iteration + 1 < self.arguments[0],
                Trips::Fixed(trips) => iteration + 1 < trips,
                Trips::While(condition) => {
                    self.read(&Operand::Value(condition)).iter().any(|word| word & 1 == 1)
                }
            };
            self.leave_scope(inner);
            if !again {
                break;
            }
        }
        inner.carried.iter().zip(state).for_each(|(carried, words)| self.define(carried.result, words));
        Ok(())
    }

    fn leave_scope(&mut self, inner: &Loop) {
        self.iterations.remove(&inner.id);
        let mut forget = |value: Value| self.values[value.index()] = None;
        inner.carried.iter().for_each(|carried| forget(carried.value));
        for node in &inner.body {
            match node {
                Node::Operation(operation) => operation.results.iter().copied().for_each(&mut forget),
                Node::Loop(nested) => nested.carried.iter().for_each(|carried| forget(carried.result)),
                Node::Call(_) => {}
            }
        }
    }

    fn operation(&mut self, operation: &Operation) -> Outcome {
        let op = operation.op;
        assert!(self.machine.has(op), "`{}` lacks `{op}`", self.machine.name);
        assert_eq!((operation.operands.len(), operation.results.len()), (op.operands(), op.results()));
        let operands: [Words; 5] =
            std::array::from_fn(|i| operation.operands.get(i).map_or([0; LANES], |it| self.read(it)));
        let mut results = [[0; LANES]; 2];
        for lane in 0..LANES {
            let words = operands.map(|words| words[lane]);
            [results[0][lane], results[1][lane]] = match op {
                Op::Trap if words[0] & 1 == 1 => return Err(words[1]),
                Op::Trap => [0; 2],
                _ => op.apply(words).map_or_else(|| self.access(operation, lane, words), |word| [word, 0]),
            };
        }
        operation.results.iter().zip(results).for_each(|(&value, words)| self.define(value, words));
        Ok(())
    }

    fn access(
        &mut self,
        operation: &Operation,
        lane: usize,
        [base, index, low, high, _]: [u32; 5],
    ) -> [u32; 2] {
        let (op, size) = (operation.op, operation.op.access_bytes().expect("an SRF operation"));
        let Operand::Uniform(uniform) = &operation.operands[0] else { panic!("a base that varies") };
        let argument = uniform.argument.expect("an area").index();
        let (start, (length, writable)) = (self.arguments[argument], self.areas[&argument]);
        assert!(start <= base && base + operation.extent <= start + length, "`{op}` may leave its area");
        assert!(index <= operation.extent - size, "`{op}` leaves its extent");
        assert!((base + index) % size == 0, "`{op}` is not aligned");
        let bytes = &mut self.banks[lane].bytes[(base + index) as usize..][..size as usize];
        if op.has_effect() {
            assert!(writable, "`{op}` writes to an input");
            let new = (u64::from(high) << 32 | u64::from(low)).to_le_bytes();
            bytes.iter_mut().zip(new).for_each(|(byte, new)| *byte = Some(new));
        }
        let loaded =
            bytes.iter().rev().fold(0, |word, byte| word << 8 | u64::from(byte.expect("a written byte")));
        match op {
            Op::Ld8s => [loaded as i8 as u32, 0],
            Op::Ld16s => [loaded as i16 as u32, 0],
            _ => [loaded as u32, (loaded >> 32) as u32],
        }
    }
}
