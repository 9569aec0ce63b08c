//! The language's operators on settled scalars.

use flow_lang::{BinaryOp, Scalar, Type, UnaryOp};
use flow_machine::Op;

use super::{Builder, Data, Form, Operation};
use crate::graph::{Graph, Id};

impl Builder<'_> {
    pub(super) fn apply(&mut self, operation: Operation, operands: &[Data], result: Scalar) -> Data {
        match operation {
            Operation::Select(condition) => self.select(condition, &operands[0], &operands[1]),
            _ if result.is_float() || operands[0].scalar().is_float() => {
                self.float(operation, operands, result)
            }
            Operation::Unary(op) => self.unary(op, &operands[0]),
            Operation::Binary(op) => self.binary(op, &operands[0], &operands[1]),
            Operation::Cast => self.cast(&operands[0], result),
        }
    }

    fn unary(&mut self, op: UnaryOp, a: &Data) -> Data {
        match op {
            UnaryOp::Neg => self.binary(BinaryOp::Sub, &Data::zero(&a.ty), a),
            UnaryOp::Not => {
                let ones = if a.ty == Type::BOOL { Graph::ONE } else { self.graph.constant(u32::MAX) };
                let ones = self.cast(&Data::new(&Type::I32, Form::Word(ones)), a.scalar());
                self.binary(BinaryOp::Xor, a, &ones)
            }
            UnaryOp::Abs if a.scalar().is_signed() => {
                let negated = self.unary(UnaryOp::Neg, a);
                self.binary(BinaryOp::Max, a, &negated)
            }
            UnaryOp::Abs => a.clone(),
            UnaryOp::Sqrt | UnaryOp::Reinterpret => unreachable!("{op:?} is for floats"),
        }
    }

    pub fn cast(&mut self, a: &Data, to: Scalar) -> Data {
        let [low, high] = match a.form {
            Form::Word(low) if to.size() == 8 && a.scalar().is_signed() => {
                [low, self.graph.binary_constant(Op::Sra, low, 31)]
            }
            Form::Word(low) => [low, Graph::ZERO],
            _ => a.pair(),
        };
        Data::from_words(&to.into(), &mut [self.wrap(low, to), high].into_iter())
    }

    fn wrap(&mut self, word: Id, scalar: Scalar) -> Id {
        self.graph.extend(word, scalar.size().min(4) as u32, scalar.is_signed())
    }

    pub fn binary(&mut self, op: BinaryOp, a: &Data, b: &Data) -> Data {
        let scalar = a.scalar();
        if op.is_comparison() {
            Data::new(&Type::BOOL, Form::Word(self.compare(op, a, b)))
        } else if scalar.size() == 8 {
            self.wide_binary(op, a, b)
        } else {
            let word = self.word_binary(op, a.word(), b.words()[0].0, scalar);
            Data::new(&a.ty, Form::Word(self.wrap(word, scalar)))
        }
    }

    pub fn compare(&mut self, op: BinaryOp, a: &Data, b: &Data) -> Id {
        let contrary = match op {
            BinaryOp::Eq | BinaryOp::Lt => return self.order(op, a, b),
            BinaryOp::Gt => return self.order(BinaryOp::Lt, b, a),
            BinaryOp::Ne => self.order(BinaryOp::Eq, a, b),
            BinaryOp::Ge => self.order(BinaryOp::Lt, a, b),
            _ => self.order(BinaryOp::Lt, b, a),
        };
        self.graph.not(contrary)
    }

    /// `==` or `<`, word by word from the lowest.
    fn order(&mut self, op: BinaryOp, a: &Data, b: &Data) -> Id {
        let (signed, a, b) = (a.scalar().is_signed(), a.words(), b.words());
        let mut result = None;
        for (number, (&(left, _), &(right, _))) in a.iter().zip(&b).enumerate() {
            let less = if signed && number + 1 == a.len() { Op::Lt } else { Op::Ltu };
            let here = self.graph.binary(if op == BinaryOp::Eq { Op::Eq } else { less }, left, right);
            result = Some(result.map_or(here, |below| {
                let equal = self.graph.binary(Op::Eq, left, right);
                self.graph.select(equal, below, if op == BinaryOp::Eq { Graph::ZERO } else { here })
            }));
        }
        result.expect("a word")
    }

    /// The result before it is wrapped to the type.
    fn word_binary(&mut self, op: BinaryOp, a: Id, b: Id, scalar: Scalar) -> Id {
        let by_sign = |signed, unsigned| if scalar.is_signed() { signed } else { unsigned };
        let b = match op.is_shift() && scalar.size() < 4 {
            true => self.graph.binary_constant(Op::And, b, scalar.bits() - 1),
            false => b,
        };
        let op = match op {
            BinaryOp::Add => return self.graph.add(a, b),
            BinaryOp::Sub => return self.graph.sub(a, b),
            BinaryOp::Div => return self.divide(a, b, scalar.is_signed())[0],
            BinaryOp::Rem => return self.divide(a, b, scalar.is_signed())[1],
            BinaryOp::SaturatingAdd => return self.saturating(a, b, 1, scalar),
            BinaryOp::SaturatingSub => return self.saturating(a, b, -1, scalar),
            BinaryOp::Mul => Op::Mul,
            BinaryOp::And => Op::And,
            BinaryOp::Or => Op::Or,
            BinaryOp::Xor => Op::Xor,
            BinaryOp::Shl => Op::Shl,
            BinaryOp::Shr => by_sign(Op::Sra, Op::Shr),
            BinaryOp::Min => by_sign(Op::Min, Op::Minu),
            BinaryOp::Max => by_sign(Op::Max, Op::Maxu),
            _ => unreachable!("{op:?} is a comparison"),
        };
        self.graph.binary(op, a, b)
    }

    /// `a + sign * b`, held within the type.
    fn saturating(&mut self, a: Id, b: Id, sign: i32, scalar: Scalar) -> Id {
        let graph = &mut self.graph;
        if scalar.size() < 4 {
            let (least, greatest) = scalar.bounds();
            let exact = graph.add_multiple(a, b, sign);
            let raised = graph.binary_constant(Op::Max, exact, least as u32);
            return graph.binary_constant(Op::Min, raised, greatest as u32);
        }
        // A word has no room for the exact result, so `b` is cut to what `a` can take.
        let cut = if scalar.is_signed() {
            let pivot = sign.min(0) as u32;
            let [below, above] = [Op::Min, Op::Max].map(|op| graph.binary_constant(op, a, pivot));
            let [mut least, mut greatest] = [(below, i32::MIN), (above, i32::MAX)].map(|(used, limit)| {
                let limit = graph.constant(limit as u32);
                let room = graph.sub(limit, used);
                graph.scale(room, sign)
            });
            if sign < 0 {
                (least, greatest) = (greatest, least);
            }
            let raised = graph.binary(Op::Max, b, least);
            graph.binary(Op::Min, raised, greatest)
        } else {
            let room = if sign > 0 { graph.binary_constant(Op::Xor, a, u32::MAX) } else { a };
            graph.binary(Op::Minu, b, room)
        };
        graph.add_multiple(a, cut, sign)
    }
}
