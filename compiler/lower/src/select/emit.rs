//! Collects operations. A pure one is folded, shared with its twin, or hoisted as far as its operands allow.

use flow_ir::{Call, Carried, Loop, LoopId, Node, Operand, Operation, Trips, Uniform, Value};
use flow_lang::Span;
use flow_machine::{MAX_OPERANDS, Machine, Op, UnitKind};
use oxc_index::IndexVec;
use rustc_hash::FxHashMap;

pub(super) struct Emitter<'a> {
    pub machine: &'a Machine,
    /// The source of the operations being added.
    pub span: Span,
    /// The open loops, outermost first.
    pub loops: Vec<LoopId>,
    /// The kernel's body, then that of each open loop.
    bodies: Vec<Vec<Node>>,
    /// The body that defines each value.
    depths: IndexVec<Value, usize>,
    known: FxHashMap<(Op, Vec<Operand>), Operand>,
}

impl<'a> Emitter<'a> {
    pub fn new(machine: &'a Machine, span: Span) -> Self {
        Emitter {
            machine,
            span,
            loops: vec![],
            bodies: vec![vec![]],
            depths: IndexVec::new(),
            known: FxHashMap::default(),
        }
    }

    /// The kernel's body, and the number of values.
    pub fn finish(mut self) -> (Vec<Node>, usize) {
        (self.bodies.swap_remove(0), self.depths.len())
    }

    pub fn pure<const N: usize>(&mut self, op: Op, mut operands: [Operand; N]) -> Operand {
        let is_uniform = |operand: &Operand| matches!(operand, Operand::Uniform(_));
        if op.commutes()
            && operands[0] > operands[1]
            && (op.kind() == UnitKind::Alu || is_uniform(&operands[0]))
        {
            operands.swap(0, 1);
        }
        if let Some(simpler) = self.fold(op, &operands).or_else(|| self.imitate(op, &operands)) {
            return simpler;
        }
        let key = (op, operands.to_vec());
        self.known.get(&key).cloned().unwrap_or_else(|| {
            let result = Operand::Value(self.place(op, key.1.clone(), 0, 0)[0]);
            self.known.insert(key, result.clone());
            result
        })
    }

    pub fn with_constant(&mut self, op: Op, a: Operand, constant: u32) -> Operand {
        self.pure(op, [a, Operand::constant(constant)])
    }

    fn fold(&mut self, op: Op, operands: &[Operand]) -> Option<Operand> {
        let constants: [_; MAX_OPERANDS] =
            std::array::from_fn(|index| operands.get(index).map_or(Some(0), Operand::as_constant));
        if constants.iter().all(Option::is_some) {
            return op.apply(constants.map(|constant| constant.unwrap_or(0))).map(Operand::constant);
        }
        let first = operands[0].clone();
        match (op, &constants[..3]) {
            (Op::Add | Op::Or | Op::Add16 | Op::Add8, [Some(0), ..]) => Some(operands[1].clone()),
            (Op::Add | Op::Sub | Op::Or | Op::Shl | Op::Shr | Op::Add16 | Op::Add8, [_, Some(0), _]) => {
                Some(first)
            }
            (Op::And, [_, Some(u32::MAX), _]) => Some(first),
            (Op::Mac, [_, _, Some(0)]) => Some(self.pure(Op::Mul, [first, operands[1].clone()])),
            (Op::Mul, &[_, Some(factor), _]) if factor.is_power_of_two() => {
                Some(self.with_constant(Op::Shl, first, factor.ilog2()))
            }
            _ => None,
        }
    }

    pub fn call(&mut self, call: Call) {
        self.bodies[self.loops.len()].push(Node::Call(call));
    }

    /// A store or a trap.
    pub fn effect(&mut self, op: Op, operands: Vec<Operand>, extent: u32) {
        self.place(op, operands, extent, self.loops.len());
    }

    /// Adds an operation at the end of the body at `depth`, or of a deeper one if an operand needs that.
    pub fn place(&mut self, op: Op, operands: Vec<Operand>, extent: u32, depth: usize) -> Vec<Value> {
        let depth = operands.iter().map(|operand| self.depth_of(operand)).fold(depth, usize::max);
        let results: Vec<_> = (0..op.results()).map(|_| self.depths.push(depth)).collect();
        let operation = Operation { op, operands, results: results.clone(), extent, span: self.span };
        self.bodies[depth].push(Node::Operation(operation));
        results
    }

    fn depth_of(&self, operand: &Operand) -> usize {
        match operand {
            Operand::Value(value) => self.depths[*value],
            Operand::Uniform(Uniform { steps, .. }) => self
                .loops
                .iter()
                .rposition(|open| steps.iter().any(|(id, _)| id == open))
                .map_or(0, |at| at + 1),
        }
    }

    /// The operand as a value of the innermost body.
    pub fn local(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Value(value) if self.depths[value] == self.loops.len() => value,
            _ => self.place(Op::Mov, vec![operand], 0, self.loops.len())[0],
        }
    }

    /// Gives the values that it carries.
    pub fn open_loop(&mut self, id: LoopId, carried: usize) -> Vec<Value> {
        self.loops.push(id);
        self.bodies.push(vec![]);
        (0..carried).map(|_| self.depths.push(self.loops.len())).collect()
    }

    /// Takes each carried value with its initial and next operands, and gives their results.
    pub fn close_loop(
        &mut self,
        trips: Trips,
        carried: impl Iterator<Item = (Value, Operand, Operand)>,
    ) -> Vec<Value> {
        let (id, body) = self.loops.pop().zip(self.bodies.pop()).expect("an open loop");
        let depth = self.loops.len();
        let carried: Vec<_> = carried
            .map(|(value, initial, next)| Carried { value, initial, next, result: self.depths.push(depth) })
            .collect();
        let results = carried.iter().map(|carried| carried.result).collect();
        self.bodies[depth].push(Node::Loop(Loop { id, trips, carried, body, span: self.span }));
        results
    }
}
