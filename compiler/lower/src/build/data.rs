//! Values of any type. An array operation is only noted, and is done element by element where its result is
//! wanted, so that chains of them need no temporaries and large ones can be loops.

use std::rc::Rc;

use flow_lang::{BinaryOp, Scalar, Span, Type, UnaryOp, Value};

use super::{Address, Builder};
use crate::Word;
use crate::graph::{Area, Field, Graph, Id, Node, ObjectId, Range};

#[derive(Clone, Debug)]
pub struct Data {
    pub ty: Type,
    pub form: Form,
}

/// Data is *settled* if it is made of `Word` and `Parts` alone.
#[derive(Clone, Debug)]
pub enum Form {
    /// A scalar of up to 32 bits.
    Word(Id),
    /// An array's elements, a record's fields, or a 64-bit scalar's words.
    Parts(Rc<Vec<Data>>),
    Memory(Address),
    Repeat(Rc<Data>),
    Transposed(Rc<Data>),
    /// This element of each row.
    Column(Rc<Data>, Id),
    Map(Operation, Rc<Vec<Data>>, Span),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Unary(UnaryOp),
    Binary(BinaryOp),
    Cast,
    /// The first operand if the condition holds, else the second.
    Select(Id),
}

/// The offset and type of each part of a type; none for a scalar that fits a word.
pub(super) fn layout(ty: &Type) -> impl Iterator<Item = (usize, Type)> {
    let count = match ty {
        Type::Scalar(scalar) => scalar.size() / 8 * 2,
        Type::Array(_, len) => *len,
        Type::Record(record) => record.fields.len(),
    };
    (0..count).map(|index| place_of(ty, index))
}

fn place_of(ty: &Type, index: usize) -> (usize, Type) {
    match ty {
        Type::Scalar(_) => (4 * index, Scalar::U32.into()),
        Type::Array(element, _) => (index * element.size(), (**element).clone()),
        Type::Record(record) => (record.fields[index].offset, record.fields[index].ty.clone()),
    }
}

/// How many words a settled value of this type takes.
pub(super) fn word_count(ty: &Type) -> usize {
    match ty {
        Type::Scalar(scalar) => scalar.size().div_ceil(4),
        Type::Array(element, len) => word_count(element) * len,
        Type::Record(record) => record.fields.iter().map(|field| word_count(&field.ty)).sum(),
    }
}

fn as_cell(ty: &Type) -> Option<Scalar> {
    ty.as_scalar().filter(|scalar| scalar.size() <= 4)
}

impl Data {
    pub fn new(ty: &Type, form: Form) -> Data {
        Data { ty: ty.clone(), form }
    }

    pub fn parts(ty: &Type, parts: impl IntoIterator<Item = Data>) -> Data {
        Data::new(ty, Form::Parts(Rc::new(parts.into_iter().collect())))
    }

    pub fn zero(ty: &Type) -> Data {
        match ty {
            Type::Array(element, _) => Data::new(ty, Form::Repeat(Rc::new(Data::zero(element)))),
            _ if as_cell(ty).is_some() => Data::new(ty, Form::Word(Graph::ZERO)),
            _ => Data::parts(ty, layout(ty).map(|(_, ty)| Data::zero(&ty))),
        }
    }

    /// Settled data with `word(offset, type)` for each word, in order.
    pub fn from_fn(ty: &Type, at: usize, word: &mut impl FnMut(usize, Scalar) -> Id) -> Data {
        match as_cell(ty) {
            Some(scalar) => Data::new(ty, Form::Word(word(at, scalar))),
            None => Data::parts(ty, layout(ty).map(|(offset, ty)| Data::from_fn(&ty, at + offset, word))),
        }
    }

    pub fn from_words(ty: &Type, words: &mut impl Iterator<Item = Id>) -> Data {
        Data::from_fn(ty, 0, &mut |_, _| words.next().expect("a word for each scalar"))
    }

    /// The words of settled data, each with the range of its type.
    pub fn words(&self) -> Vec<(Id, Range)> {
        match self.form {
            Form::Word(word) => vec![(word, Range::of_type(self.scalar()))],
            _ => self.sources().iter().flat_map(Data::words).collect(),
        }
    }

    /// The value of a settled scalar of up to 32 bits.
    pub fn word(&self) -> Id {
        let Form::Word(word) = self.form else { unreachable!("a `{}` is not a settled word", self.ty) };
        word
    }

    pub fn scalar(&self) -> Scalar {
        self.ty.as_scalar().expect("a scalar")
    }

    fn sources(&self) -> &[Data] {
        match &self.form {
            Form::Word(_) | Form::Memory(_) => &[],
            Form::Parts(sources) | Form::Map(_, sources, _) => sources,
            Form::Repeat(source) | Form::Transposed(source) | Form::Column(source, _) => {
                std::slice::from_ref(source)
            }
        }
    }

    /// Whether storing to one of the objects could change it.
    pub fn reads(&self, objects: &[ObjectId]) -> bool {
        match self.form {
            Form::Memory(address) => objects.contains(&address.object),
            _ => !objects.is_empty() && self.sources().iter().any(|source| source.reads(objects)),
        }
    }

    /// Whether its arrays can be indexed at run time.
    pub fn is_indexable(&self) -> bool {
        !matches!((&self.ty, &self.form), (Type::Array(..), Form::Parts(_)))
            && self.sources().iter().all(Data::is_indexable)
    }

    /// Roughly the operations that fetching one scalar takes.
    pub fn cost(&self) -> usize {
        let sources = self.sources().iter().map(Data::cost);
        match self.form {
            Form::Map(Operation::Binary(BinaryOp::Div | BinaryOp::Rem), ..) => 16 + sources.sum::<usize>(),
            Form::Map(
                Operation::Binary(_) | Operation::Unary(UnaryOp::Sqrt) | Operation::Cast,
                ref operands,
                _,
            ) if [&self.ty, &operands[0].ty].iter().any(|ty| ty.leaf().is_some_and(Scalar::is_float)) => {
                16 + sources.sum::<usize>()
            }
            Form::Map(..) | Form::Transposed(_) => 1 + sources.sum::<usize>(),
            _ => sources.max().unwrap_or(0),
        }
    }
}

impl Builder<'_> {
    /// A table, unless it is a scalar or all alike. Only loads at run-time offsets will bring it to the SRF.
    pub fn constant(&mut self, value: &Value) -> Data {
        if let Some((element, _)) = value.ty.as_array()
            && value.bytes[element.size()..] == value.bytes[..value.bytes.len() - element.size()]
        {
            return Data::new(&value.ty, Form::Repeat(Rc::new(self.constant(&value.part(0, element)))));
        }
        match value.bits() {
            Some(bits) => {
                self.unpack(&value.ty, |graph, index| graph.constant((bits >> (32 * index)) as u32))
            }
            None => Data::new(
                &value.ty,
                Form::Memory(self.object(Area::Table(value.bytes.clone()), value.bytes.len())),
            ),
        }
    }

    /// A plain parameter that is passed as words.
    pub fn argument(&mut self, ty: &Type, param: usize) -> Data {
        self.unpack(ty, |graph, word| graph.add_node(Node::Argument(Word::Plain { param, word })))
    }

    fn unpack(&mut self, ty: &Type, word: impl Fn(&mut Graph, usize) -> Id) -> Data {
        Data::from_fn(ty, 0, &mut |at, scalar| {
            let word = word(&mut self.graph, at / 4);
            let field = Field {
                word,
                offset: at as u32 % 4,
                bytes: scalar.size() as u32,
                signed: scalar.is_signed(),
            };
            let value = self.graph.field(field);
            self.validated(value, scalar)
        })
    }

    pub fn map(&mut self, ty: &Type, operation: Operation, operands: Vec<Data>) -> Data {
        let called = self.call_routine(operation, &operands, ty);
        called.unwrap_or_else(|| Data::new(ty, Form::Map(operation, Rc::new(operands), self.graph.source())))
    }

    /// An element or field. The index is in range, and is constant unless the data is an indexable array.
    pub fn part(&mut self, data: &Data, index: Id) -> Data {
        let number = self.graph.as_constant(index).map(|number| number as usize);
        let (offset, ty) = place_of(&data.ty, number.unwrap_or(0));
        let form = match &data.form {
            Form::Word(_) => unreachable!("a word has no parts"),
            Form::Parts(parts) => return parts[number.expect("a constant index")].clone(),
            Form::Repeat(element) => return (**element).clone(),
            Form::Column(rows, column) => {
                let row = self.part(rows, index);
                return self.part(&row, *column);
            }
            Form::Transposed(rows) => Form::Column(rows.clone(), index),
            Form::Memory(address) if number.is_some() => {
                Form::Memory(self.advance(*address, Graph::ONE, offset))
            }
            Form::Memory(address) => Form::Memory(self.advance(*address, index, ty.size())),
            Form::Map(operation, operands, span) => {
                let parts = operands.iter().map(|operand| self.part(operand, index));
                Form::Map(*operation, Rc::new(parts.collect()), *span)
            }
        };
        Data { ty, form }
    }

    pub fn nth(&mut self, data: &Data, number: usize) -> Data {
        let index = self.graph.constant(number as u32);
        self.part(data, index)
    }

    pub(super) fn advance(&mut self, address: Address, count: Id, stride: usize) -> Address {
        Address { offset: self.graph.add_multiple(address.offset, count, stride as i32), ..address }
    }

    /// Does all the loads and operations that the data stands for.
    pub fn settle(&mut self, data: &Data) -> Data {
        let settled = self.compute(data);
        if let (&Form::Memory(address), Some(Scalar::F32 | Scalar::F64)) = (&data.form, data.ty.as_scalar())
            && self.is_frozen(address.object)
        {
            self.origins.insert(settled.words(), (address, self.depth()));
        }
        settled
    }

    fn compute(&mut self, data: &Data) -> Data {
        match (&data.form, as_cell(&data.ty)) {
            (Form::Word(_), _) => data.clone(),
            (Form::Memory(address), Some(scalar)) => {
                Data::new(&data.ty, Form::Word(self.load_cell(*address, scalar)))
            }
            (Form::Map(operation, operands, span), _) if data.ty.as_scalar().is_some() => {
                let operands: Vec<_> = operands.iter().map(|operand| self.settle(operand)).collect();
                let outer = std::mem::replace(&mut self.graph.span, *span);
                let result = self.apply(*operation, &operands, data.scalar());
                self.graph.span = outer;
                result
            }
            _ => {
                let parts = layout(&data.ty).enumerate().map(|(number, _)| {
                    let part = self.nth(data, number);
                    self.settle(&part)
                });
                Data::parts(&data.ty, parts)
            }
        }
    }

    /// Chooses between two versions of a variable, which differ only where they are settled.
    pub fn select(&mut self, condition: Id, then: &Data, otherwise: &Data) -> Data {
        match (&then.form, &otherwise.form) {
            (&Form::Word(a), &Form::Word(b)) => {
                Data::new(&then.ty, Form::Word(self.graph.select(condition, a, b)))
            }
            (Form::Parts(a), Form::Parts(b)) if !Rc::ptr_eq(a, b) => {
                Data::parts(&then.ty, a.iter().zip(b.iter()).map(|(a, b)| self.select(condition, a, b)))
            }
            _ => then.clone(),
        }
    }
}
