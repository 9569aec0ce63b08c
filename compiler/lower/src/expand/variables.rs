//! Where variables live, and assignment to them.

use std::rc::Rc;

use flow_lang::{BinaryOp, Expr, Place, Span, Step, Type};

use super::{Expanded, Expander, Name, Stop};
use crate::build::{Data, Form, Operation};
use crate::graph::{Graph, Id};

/// A variable whose scalars [cost](Data::cost) more than this is computed once, rather than at each use.
const MOST_DEFERRED_COST: usize = 3;

impl Expander<'_, '_> {
    pub(super) fn lookup(&mut self, name: Name) -> &mut Data {
        let mut bindings = self.frame.path.bindings.iter_mut();
        &mut bindings.rfind(|(bound, _)| *bound == name).expect("a variable in scope").1
    }

    pub(super) fn wants_memory(&self, name: Name, ty: &Type) -> bool {
        !self.is_library() && !self.builder.is_small(ty)
            || self.plan.in_memory.contains(&(self.frame.function, name))
    }

    pub(super) fn move_to_memory(&mut self, name: Name) -> Expanded {
        self.plan.in_memory.insert((self.frame.function, name));
        Err(Stop::Replan)
    }

    pub(super) fn bind(&mut self, name: Name, value: Data) {
        let assigned = self.frame.survey.changes(name);
        let can_wait = !assigned && value.cost() <= MOST_DEFERRED_COST && !value.reads(&self.frame.objects);
        let data = match (can_wait, self.wants_memory(name, &value.ty)) {
            (true, true) => self.builder.indexable(&value),
            (true, false) => value,
            (false, true) => self.builder.spill(&value),
            (false, false) => self.builder.settle(&value),
        };
        if let (true, Form::Memory(address)) = (assigned, &data.form) {
            self.frame.objects.push(address.object);
        }
        self.frame.path.bindings.push((name, data));
    }

    pub(super) fn assignment(
        &mut self,
        place: &Place,
        op: Option<BinaryOp>,
        value: &Expr,
        span: Span,
    ) -> Expanded {
        let name = Name::Var(place.var);
        let indices = place
            .path
            .iter()
            .filter_map(|step| if let Step::Index(index) = step { Some(index) } else { None });
        let value = self.operand(value, indices)?;
        let mut ty = self.lookup(name).ty.clone();
        let mut path = vec![];
        for step in &place.path {
            let part = match (step, &ty) {
                (&Step::Field(number), Type::Record(record)) => {
                    path.push(self.builder.graph.constant(number as u32));
                    record.fields[number].ty.clone()
                }
                (Step::Index(index), Type::Array(element, len)) => {
                    path.push(self.index(index, *len)?);
                    (**element).clone()
                }
                _ => unreachable!("a step into a `{ty}`"),
            };
            ty = part;
        }
        self.builder.graph.span = span;
        self.assign(name, &path, op, value)
    }

    /// `path` has the number of a part at each level.
    pub(super) fn assign(
        &mut self,
        name: Name,
        path: &[Id],
        op: Option<BinaryOp>,
        mut value: Data,
    ) -> Expanded {
        if !self.is_reached() {
            return Ok(());
        }
        let whole = self.lookup(name).clone();
        let numbers: Option<Vec<u32>> =
            path.iter().map(|&index| self.builder.graph.as_constant(index)).collect();
        match whole.form {
            Form::Memory(address) if value.reads(&[address.object]) => value = self.builder.snapshot(&value),
            Form::Memory(_) => {}
            _ if numbers.is_none() => return self.move_to_memory(name),
            _ => {}
        }
        let old = path.iter().fold(whole, |data, &index| self.builder.part(&data, index));
        if let Some(op) = op {
            value = self.builder.map(&old.ty, Operation::Binary(op), vec![old.clone(), value]);
        }
        if let Form::Memory(address) = old.form {
            let active = self.frame.path.active;
            if active != Graph::ONE {
                value = self.builder.map(&old.ty, Operation::Select(active), vec![value, old.clone()]);
            }
            self.builder.store(address, &value);
        } else {
            let value = self.builder.settle(&value);
            let part =
                numbers.into_iter().flatten().fold(self.lookup(name), |data, number| match &mut data.form {
                    Form::Parts(parts) => &mut Rc::make_mut(parts)[number as usize],
                    _ => unreachable!("a variable in registers is settled"),
                });
            *part = value;
        }
        Ok(())
    }
}
