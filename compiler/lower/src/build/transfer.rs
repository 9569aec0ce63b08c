//! Whole values to memory, and dot products: spelled out when small, as loops when not.

use std::rc::Rc;

use flow_lang::{BinaryOp, Scalar, Type};
use flow_machine::Op;

use super::data::{layout, word_count};
use super::{Address, Builder, Data, Form};
use crate::graph::{Cell, Graph, Id, Linear};

/// The most scalars in a value that is kept in registers.
const MOST_SETTLED: usize = 256;
/// The most scalars that one iteration of a loop over an array handles.
const MOST_TOGETHER: usize = 32;

impl Builder<'_> {
    /// Whether values of this type may be settled.
    pub fn is_small(&self, ty: &Type) -> bool {
        word_count(ty) <= (self.budget / 8).clamp(2, MOST_SETTLED)
    }

    /// How many of an array's elements to handle side by side, if a scalar takes this many operations.
    pub(super) fn together(&self, array: &Type, cost: usize) -> (u32, u32) {
        let (element, len) = array.as_array().expect("an array");
        let affordable = self.budget / (2 + cost);
        if self.is_small(array) && word_count(array) <= affordable {
            return (len as u32, len as u32);
        }
        let count = (affordable / 4).min(MOST_TOGETHER) / word_count(element);
        (len as u32, 1 << count.max(1).ilog2())
    }

    /// A copy that later stores leave alone.
    pub fn snapshot(&mut self, data: &Data) -> Data {
        if self.is_small(&data.ty) { self.settle(data) } else { self.spill(data) }
    }

    /// A copy in the workspace.
    pub fn spill(&mut self, data: &Data) -> Data {
        let address = self.local(data.ty.size());
        self.store(address, data);
        Data::new(&data.ty, Form::Memory(address))
    }

    /// Moves to memory just those arrays that cannot be indexed at run time.
    pub fn indexable(&mut self, data: &Data) -> Data {
        let mut all =
            |sources: &[Data]| Rc::new(sources.iter().map(|source| self.indexable(source)).collect());
        let form = match &data.form {
            _ if data.is_indexable() => return data.clone(),
            Form::Map(operation, operands, span) => Form::Map(*operation, all(operands), *span),
            Form::Repeat(element) => Form::Repeat(Rc::new(self.indexable(element))),
            Form::Transposed(rows) => Form::Transposed(Rc::new(self.indexable(rows))),
            Form::Column(rows, column) => Form::Column(Rc::new(self.indexable(rows)), *column),
            _ => return self.spill(data),
        };
        Data::new(&data.ty, form)
    }

    /// Writes padding too. Each scalar is read just before its place is written, and in order.
    pub fn store(&mut self, to: Address, data: &Data) {
        if let Some(scalar) = data.ty.as_scalar() {
            let bytes = scalar.size().min(4);
            for (number, (value, _)) in self.settle(data).words().into_iter().enumerate() {
                let address = self.advance(to, Graph::ONE, number * bytes);
                self.store_cell(address, Cell { value, bytes: bytes as u32 });
            }
        } else if let (Type::Array(element, _), false) = (&data.ty, matches!(data.form, Form::Parts(_))) {
            let (count, together) = self.together(&data.ty, data.cost());
            let data = if count >= 2 * together { self.indexable(data) } else { data.clone() };
            self.repeat((count, together), &[to.object], [], |builder, index, []| {
                let (address, part) =
                    (builder.advance(to, index, element.size()), builder.part(&data, index));
                builder.store(address, &part);
                []
            });
        } else {
            let mut end = 0;
            for (number, (offset, ty)) in layout(&data.ty).enumerate() {
                self.pad(to, end..offset);
                let (address, part) = (self.advance(to, Graph::ONE, offset), self.nth(data, number));
                self.store(address, &part);
                end = offset + ty.size();
            }
            self.pad(to, end..data.ty.size());
        }
    }

    fn pad(&mut self, record: Address, offsets: std::ops::Range<usize>) {
        for offset in offsets {
            let address = self.advance(record, Graph::ONE, offset);
            self.store_cell(address, Cell { value: Graph::ZERO, bytes: 1 });
        }
    }

    pub fn dot(&mut self, a: &Data, b: &Data, result: Scalar) -> Data {
        if result.is_float() {
            return self.float_dot(a, b, result);
        }
        let (count, together) = self.together(&a.ty, a.cost() + b.cost());
        let factors =
            [a, b].map(|data| if count >= 2 * together { self.indexable(data) } else { data.clone() });
        let elements = |builder: &mut Self, index: Id| {
            factors.each_ref().map(|data| {
                let element = builder.part(data, index);
                builder.settle(&element)
            })
        };
        let ty = result.into();
        if result.size() == 8 {
            let sum = self.repeat((count, together), &[], [Graph::ZERO; 2], |builder, index, sum| {
                let [a, b] = elements(builder, index);
                let product = builder.binary(BinaryOp::Mul, &a, &b);
                builder.binary(BinaryOp::Add, &Data::from_pair(&ty, sum), &product).pair()
            });
            return Data::from_pair(&ty, sum);
        }
        let add_products = |builder: &mut Self, sum: Id, first: Id, count: u32| {
            let products = (0..count).map(|offset| {
                let index = builder.graph.add_constant(first, offset as i32);
                let [a, b] = elements(builder, index).map(|element| element.word());
                match [a, b].map(|factor| builder.graph.as_constant(factor)) {
                    [Some(factor), _] => (b, factor as i32),
                    [_, Some(factor)] => (a, factor as i32),
                    _ => (builder.graph.binary(Op::Mul, a, b), 1),
                }
            });
            let terms = products.chain([(sum, 1)]).collect();
            builder.graph.sum(&Linear { constant: 0, terms })
        };
        let [sum] = self.repeat((count / together, 1), &[], [Graph::ZERO], |builder, run, [sum]| {
            let first = builder.graph.scale(run, together as i32);
            [add_products(builder, sum, first, together)]
        });
        let rest = self.graph.constant(count - count % together);
        Data::new(&ty, Form::Word(add_products(self, sum, rest, count % together)))
    }
}
