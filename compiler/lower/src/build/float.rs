//! Floats: on the machine's units where it has them, else through the library, inlined or as calls of routines.

use flow_lang::{BinaryOp, Scalar, Type, UnaryOp, Value};
use flow_machine::Op;
use itertools::Itertools;

use super::{Address, Builder, Data, Form, Operation};
use crate::expand::inline_library;
use crate::graph::{Access, Area, Effect, Graph, Id, Node};
use crate::soft::Routine;

const SIGN: u32 = 1 << 31;
/// Roughly the operations that a call of a routine stands for, in the measure of unrolling.
const CALL_WORK: usize = 16;

/// The unsigned type of the same size, or of a word.
fn bits_of(scalar: Scalar) -> Scalar {
    if scalar.size() == 8 { Scalar::U64 } else { Scalar::U32 }
}

impl Data {
    /// The words of a settled scalar, as another.
    pub(super) fn retyped(&self, scalar: Scalar) -> Data {
        Data::from_words(&scalar.into(), &mut self.words().into_iter().map(|(word, _)| word))
    }
}

impl Builder<'_> {
    /// An operation on settled scalars, of which the operands or the result are floats.
    pub(super) fn float(&mut self, operation: Operation, operands: &[Data], result: Scalar) -> Data {
        use {BinaryOp::*, Operation::*};
        let (a, b, from) = (&operands[0], &operands[operands.len() - 1], operands[0].scalar());
        if let Some(op) = self.unit_for(operation, from) {
            return Data::new(&a.ty, Form::Word(self.graph.binary(op, a.word(), b.word())));
        }
        match operation {
            Unary(UnaryOp::Reinterpret) => return a.retyped(result),
            Unary(UnaryOp::Neg) => return self.with_sign(Op::Xor, a, SIGN),
            Unary(UnaryOp::Abs) => return self.with_sign(Op::And, a, !SIGN),
            Binary(op @ (Add | Sub)) if self.is_negative_zero(a) => {
                let b = if op == Sub { self.with_sign(Op::Xor, b, SIGN) } else { b.clone() };
                return self.inline("quiet", &[b], result);
            }
            Cast if from.size() < 4 => return self.float(Cast, &[a.retyped(Scalar::I32)], result),
            Cast if result.size() < 4 => {
                let (word, (least, greatest)) =
                    (self.float(Cast, operands, Scalar::I32).word(), result.bounds());
                let raised = self.graph.binary_constant(Op::Max, word, least as u32);
                return Data::new(
                    &result.into(),
                    Form::Word(self.graph.binary_constant(Op::Min, raised, greatest as u32)),
                );
            }
            Cast if from == result => return a.clone(),
            _ => {}
        }
        if let Some(called) = self.call_routine(operation, operands, &result.into()) {
            return self.settle(&called);
        }
        self.has_inlined_floats = true;
        let swapped = [b.clone(), a.clone()];
        match operation {
            Binary(Add) => self.inline("add", operands, result),
            Binary(Sub) => {
                let negated = self.with_sign(Op::Xor, b, SIGN);
                self.inline("add", &[a.clone(), negated], result)
            }
            Binary(Mul) => self.inline("multiply", operands, result),
            Binary(Div) => self.inline_by_budget("divide", operands, result),
            Binary(Rem) => self.inline("remainder", operands, result),
            Binary(Min) => self.inline("least", operands, result),
            Binary(Max) => self.inline("greatest", operands, result),
            Binary(Eq) => self.inline("equal", operands, result),
            Binary(Ne) => {
                let equal = self.inline("equal", operands, result).word();
                Data::new(&Type::BOOL, Form::Word(self.graph.not(equal)))
            }
            Binary(Lt) => self.inline("less", operands, result),
            Binary(Gt) => self.inline("less", &swapped, result),
            Binary(Le) => self.inline("at_most", operands, result),
            Binary(Ge) => self.inline("at_most", &swapped, result),
            Unary(UnaryOp::Sqrt) => self.inline_by_budget("square_root", operands, result),
            Cast => {
                let (types, signed) = (
                    format!("{}, {}", bits_of(from), bits_of(result)),
                    from.is_signed() || result.is_signed(),
                );
                let name = match (from.is_float(), result.is_float()) {
                    (true, true) => format!("convert<{types}>"),
                    (true, false) => format!("to_integer<{types}, {signed}>"),
                    (false, _) => format!("from_integer<{types}, {signed}>"),
                };
                inline_library(self, &name, vec![a.retyped(bits_of(from))]).retyped(result)
            }
            _ => unreachable!("floats have no {operation:?}"),
        }
    }

    fn unit_for(&self, operation: Operation, operands: Scalar) -> Option<Op> {
        let op = match operation {
            Operation::Binary(BinaryOp::Add) => Op::Fadd,
            Operation::Binary(BinaryOp::Sub) => Op::Fsub,
            Operation::Binary(BinaryOp::Mul) => Op::Fmul,
            Operation::Binary(BinaryOp::Div) => Op::Fdiv,
            Operation::Unary(UnaryOp::Sqrt) => Op::Fsqrt,
            _ => return None,
        };
        (operands == Scalar::F32 && self.machine.has(op)).then_some(op)
    }

    fn inline(&mut self, name: &str, operands: &[Data], result: Scalar) -> Data {
        self.inline_with(name, "", operands, result)
    }

    /// The most frugal style takes the function's short, slow form.
    fn inline_by_budget(&mut self, name: &str, operands: &[Data], result: Scalar) -> Data {
        self.inline_with(name, &format!(", {}", self.budget == 0), operands, result)
    }

    fn inline_with(&mut self, name: &str, more_sizes: &str, operands: &[Data], result: Scalar) -> Data {
        let bits = bits_of(operands[0].scalar());
        let operands = operands.iter().map(|operand| operand.retyped(bits)).collect();
        inline_library(self, &format!("{name}<{bits}{more_sizes}>"), operands).retyped(result)
    }

    /// Applies a mask to the word that holds the sign.
    fn with_sign(&mut self, op: Op, a: &Data, mask: u32) -> Data {
        let mut words = a.words().into_iter().map(|(word, _)| word).collect_vec();
        let top = words.last_mut().expect("a word");
        *top = self.graph.binary_constant(op, *top, mask);
        Data::from_words(&a.ty, &mut words.into_iter())
    }

    /// The bits of a settled scalar, if they are known.
    pub(super) fn known_bits(&self, a: &Data) -> Option<u64> {
        a.words()
            .into_iter()
            .rev()
            .try_fold(0, |bits, (word, _)| Some(bits << 32 | u64::from(self.graph.as_constant(word)?)))
    }

    /// Whether all of it is the -0.0 that every sum starts from.
    fn is_negative_zero(&self, a: &Data) -> bool {
        match (&a.form, a.ty.as_scalar()) {
            (Form::Word(_) | Form::Parts(_), Some(scalar)) => {
                self.known_bits(a) == Some(1 << (scalar.bits() - 1))
            }
            (Form::Parts(parts), None) => parts.iter().all(|part| self.is_negative_zero(part)),
            (Form::Repeat(part), _) => self.is_negative_zero(part),
            _ => false,
        }
    }

    /// If routines are in use and one does this: calls it for every scalar of the operands at once.
    pub(super) fn call_routine(
        &mut self,
        operation: Operation,
        operands: &[Data],
        ty: &Type,
    ) -> Option<Data> {
        use {BinaryOp::*, Operation::*};
        let (from, result) = (operands[0].ty.leaf()?, ty.leaf()?);
        let is_long = match operation {
            Binary(Add | Sub) => !self.is_negative_zero(&operands[0]),
            Binary(Mul | Div | Rem) | Unary(UnaryOp::Sqrt) => true,
            Cast => from != result && from.size().min(result.size()) >= 4,
            _ => false,
        };
        if !is_long || !(from.is_float() || result.is_float()) || self.unit_for(operation, from).is_some() {
            return None;
        }
        // One routine serves for sums and differences, which saves more room than the negation takes.
        if self.routines.is_some() && operation == Binary(Sub) {
            let negated = self.map(ty, Unary(UnaryOp::Neg), vec![operands[1].clone()]);
            return self.call_routine(Binary(Add), &[operands[0].clone(), negated], ty);
        }
        let is_frugal = self.budget == 0 && matches!(operation, Binary(Div) | Unary(UnaryOp::Sqrt));
        let (routines, wanted) =
            (self.routines.as_mut()?, Routine { operation, operands: from, result, is_frugal });
        let routine = routines.iter().position(|&known| known == wanted).unwrap_or_else(|| {
            routines.push(wanted);
            routines.len() - 1
        });
        let span = self.graph.source();
        let mut streams = operands.iter().map(|operand| self.in_memory(operand)).collect_vec();
        let address = self.local(ty.size());
        self.freeze(address.object);
        streams.iter().for_each(|stream| self.flush(stream.object));
        streams.push(Access { object: address.object, offset: Graph::ZERO, bytes: ty.size() as u32 });
        self.push(Effect::Call { routine, records: (ty.size() / result.size()) as u32, streams, span });
        self.graph.work += CALL_WORK;
        Some(Data::new(ty, Form::Memory(address)))
    }

    /// Where a routine can read the data: where it lies or came from, or else in a copy.
    fn in_memory(&mut self, data: &Data) -> Access {
        let (is_scalar, bytes) = (data.ty.as_scalar().is_some(), data.ty.size() as u32);
        let data =
            if is_scalar && !matches!(data.form, Form::Memory(_)) { self.settle(data) } else { data.clone() };
        let known = match data.form {
            Form::Memory(address) => Some(address),
            _ if !is_scalar => None,
            _ => match self.known_bits(&data) {
                Some(bits) => Some(
                    self.object(Area::Table(Value::from_bits(data.scalar(), bits).bytes), bytes as usize),
                ),
                None => self.origins.get(&data.words()).map(|&(address, _)| address),
            },
        };
        let Address { object, offset } =
            known.filter(|address| self.is_uniform(address.offset)).unwrap_or_else(|| {
                let address = self.local(bytes as usize);
                self.store(address, &data);
                address
            });
        Access { object, offset, bytes }
    }

    /// Whether the sequencer can work it out.
    fn is_uniform(&self, offset: Id) -> bool {
        self.graph
            .flattened(offset)
            .terms
            .iter()
            .all(|&(term, _)| matches!(self.graph.node(term), Node::Counter(_)))
    }

    pub(super) fn float_dot(&mut self, a: &Data, b: &Data, result: Scalar) -> Data {
        let products = self.map(&a.ty, Operation::Binary(BinaryOp::Mul), vec![a.clone(), b.clone()]);
        let (count, together) = self.together(&a.ty, products.cost());
        let (products, ty) =
            (if count >= 2 * together { self.indexable(&products) } else { products }, result.into());
        let sign = self.graph.constant(SIGN);
        let start = if result == Scalar::F32 { [sign, Graph::ZERO] } else { [Graph::ZERO, sign] };
        let sum = self.repeat((count, together), &[], start, |builder, index, sum| {
            let product = builder.part(&products, index);
            let operands = [Data::from_pair(&ty, sum), builder.settle(&product)];
            let words = builder.float(Operation::Binary(BinaryOp::Add), &operands, result).words();
            [words[0].0, words.get(1).map_or(Graph::ZERO, |&(high, _)| high)]
        });
        Data::from_pair(&ty, sum)
    }
}
