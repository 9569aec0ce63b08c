//! A lane's SRF bank, as the last store that may have touched each byte.

use std::collections::BTreeMap;
use std::ops::Range;

use flow_ir::Argument;
use flow_machine::Op;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::terms::{Shape, Sum, Term, Terms};

/// How far the graph says that each `(op, base, index)` reaches.
pub type Extents = FxHashMap<(Op, Term, Term), u32>;

pub struct Bank {
    bytes: u32,
    /// Bytes are counted from an argument, and those of different arguments are apart. Each entry holds until
    /// the next of its argument.
    last_stores: BTreeMap<(Option<Argument>, u32), Option<Term>>,
}

impl Bank {
    pub fn new(bytes: u32) -> Bank {
        Bank { bytes, last_stores: BTreeMap::new() }
    }

    /// Moves a constant index into the base, so that an address has one form.
    pub fn fold_address(&self, terms: &mut Terms, operands: &mut [Term]) {
        if let (Some(base), Some(index)) = (terms.as_sum(operands[0]), terms.as_constant(operands[1])) {
            operands[0] = terms.sum(Sum { offset: base.plus(index).offset % self.bytes, ..base });
            operands[1] = terms.sum(Sum::constant(0));
        }
    }

    /// Performs an access within `extent` bytes of its base, and names it.
    pub fn access(&mut self, terms: &mut Terms, op: Op, operands: Vec<Term>, extent: u32) -> Term {
        let Sum { argument, offset } = terms.as_sum(operands[0]).expect("a base is uniform");
        let exact = op.access_bytes().filter(|_| terms.as_constant(operands[1]).is_some());
        let end = offset + exact.unwrap_or(extent.clamp(1, self.bytes));
        let parts = [offset..end.min(self.bytes), 0..end.saturating_sub(self.bytes)];
        let parts = parts.into_iter().filter(|part| !part.is_empty());
        let after = parts.clone().flat_map(|part| self.stores_in(argument, part)).dedup().collect();
        let term = terms.intern(Shape::Operation { op, operands, after });
        if op.has_effect() {
            parts.for_each(|part| self.cover(argument, part, term));
        }
        term
    }

    /// Names a call after its routine, its count of records, and the base and extent of each stream. It stores to
    /// the last.
    pub fn call(
        &mut self,
        terms: &mut Terms,
        routine: usize,
        records: Term,
        streams: &[(Term, u32)],
    ) -> Term {
        let anywhere = terms.sum(Sum { argument: Some(Argument::RECORDS), offset: 0 });
        let (&(output, extent), inputs) = streams.split_last().expect("a routine has a result");
        let mut operands = vec![output, anywhere, terms.sum(Sum::constant(routine as u32)), records];
        operands.extend(
            inputs.iter().map(|&(base, extent)| self.access(terms, Op::Ld, vec![base, anywhere], extent)),
        );
        self.access(terms, Op::St, operands, extent)
    }

    fn store_at(&self, argument: Option<Argument>, byte: u32) -> Option<Term> {
        *self.last_stores.range((argument, 0)..=(argument, byte)).next_back()?.1
    }

    fn stores_in(&self, argument: Option<Argument>, bytes: Range<u32>) -> impl Iterator<Item = Term> {
        let later = self.last_stores.range((argument, bytes.start + 1)..(argument, bytes.end));
        self.store_at(argument, bytes.start).into_iter().chain(later.filter_map(|(_, &store)| store))
    }

    fn cover(&mut self, argument: Option<Argument>, bytes: Range<u32>, store: Term) {
        let (start, end) = ((argument, bytes.start), (argument, bytes.end));
        self.last_stores.insert(end, self.store_at(argument, bytes.end));
        self.last_stores.extract_if(start..end, |_, _| true).for_each(drop);
        self.last_stores.insert(start, Some(store));
    }
}
