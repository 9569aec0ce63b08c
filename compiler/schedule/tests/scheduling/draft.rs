//! Writes kernels' graphs by hand.

use flow_ir::{Argument, Carried, Kernel, Loop, LoopId, Node, Operand, Operation, Trips, Uniform, Value};
use flow_lang::{FileId, Span};
use flow_machine::Op;

const SPAN: Span = Span { file: FileId::from_raw_unchecked(0), start: 0, end: 0 };

#[derive(Default)]
pub struct Draft {
    body: Vec<Node>,
    values: usize,
    loops: usize,
}

pub fn constant(word: u32) -> Operand {
    Operand::constant(word)
}

pub fn uniform(argument: usize, steps: &[(LoopId, i32)], offset: u32) -> Operand {
    Operand::Uniform(Uniform { argument: Some(Argument::new(argument)), steps: steps.to_vec(), offset })
}

impl Draft {
    fn value(&mut self) -> Value {
        self.values += 1;
        Value::new(self.values - 1)
    }

    pub fn issue(&mut self, op: Op, operands: Vec<Operand>, extent: u32) -> Vec<Operand> {
        let results: Vec<_> = (0..op.results()).map(|_| self.value()).collect();
        self.body.push(Node::Operation(Operation {
            op,
            operands,
            results: results.clone(),
            extent,
            span: SPAN,
        }));
        results.into_iter().map(Operand::Value).collect()
    }

    pub fn op(&mut self, op: Op, operands: &[&Operand]) -> Operand {
        self.issue(op, operands.iter().copied().cloned().collect(), 0).remove(0)
    }

    /// An SRF operation with no index.
    pub fn access(&mut self, op: Op, base: Operand, data: &[Operand]) -> Vec<Operand> {
        self.issue(op, [&[base, constant(0)], data].concat(), op.access_bytes().unwrap())
    }

    pub fn load(&mut self, base: Operand) -> Operand {
        self.access(Op::Ld, base, &[]).remove(0)
    }

    pub fn store(&mut self, base: Operand, data: &Operand) {
        self.access(Op::St, base, std::slice::from_ref(data));
    }

    /// `body` takes the carried values, and gives the loop's trips and their next values.
    pub fn repeat(
        &mut self,
        initials: &[Operand],
        body: impl FnOnce(&mut Draft, LoopId, &[Operand]) -> (Trips, Vec<Operand>),
    ) -> Vec<Operand> {
        let id = LoopId::new(self.loops);
        self.loops += 1;
        let values: Vec<_> = initials.iter().map(|_| self.value()).collect();
        let outside = std::mem::take(&mut self.body);
        let (trips, nexts) = body(self, id, &values.iter().copied().map(Operand::Value).collect::<Vec<_>>());
        let links = values.into_iter().zip(initials.iter().cloned()).zip(nexts);
        let carried: Vec<_> = links
            .map(|((value, initial), next)| Carried { value, initial, next, result: self.value() })
            .collect();
        let results = carried.iter().map(|carried| Operand::Value(carried.result)).collect();
        let body = std::mem::replace(&mut self.body, outside);
        self.body.push(Node::Loop(Loop { id, trips, carried, body, span: SPAN }));
        results
    }

    /// A loop that carries nothing.
    pub fn each(&mut self, trips: Trips, body: impl FnOnce(&mut Draft, LoopId)) {
        self.repeat(&[], |draft, id, _| {
            body(draft, id);
            (trips, Vec::new())
        });
    }

    pub fn kernel(arguments: usize, write: impl FnOnce(&mut Draft)) -> Kernel {
        let mut draft = Draft::default();
        write(&mut draft);
        Kernel { name: "draft".into(), span: SPAN, arguments, values: draft.values, body: draft.body }
    }
}
