//! Turns expressions into code.

use std::rc::Rc;

use flow_lang::{BinaryOp, Block, Expr, ExprKind, FunctionId, Scalar, Type, UnaryOp, Value};
use index_vec::IndexVec;

use crate::{
    arithmetic::{self, specialise},
    arrays,
    builder::{Builder, Home, after, get, read},
    state::{Action, Address, Index, Operand, Stop, Word, code, sequence},
};

pub struct FunctionCode {
    params: Vec<Home>,
    result: Home,
    body: Action,
    cost: u64,
}

/// The type checker lets operators see only scalars and arrays of them.
pub fn leaf(ty: &Type) -> Scalar {
    ty.leaf().expect("an operand made of scalars")
}

impl Builder<'_> {
    pub fn word(&mut self, expr: &Expr) -> Word {
        self.operand(expr).word()
    }

    pub fn operand(&mut self, expr: &Expr) -> Operand {
        self.cost += 1;
        let ty = &expr.ty;
        match &expr.kind {
            ExprKind::Const(value) => self.constant(value),
            ExprKind::Var(var) => get(self.frame[*var], ty),
            ExprKind::Field(record, field) => {
                let mut address = self.operand(record).address();
                address.offset += record.ty.as_record().expect("a record").fields[*field].offset;
                read(address, ty)
            }
            ExprKind::Index(array, index) => {
                let (elements, position) = self.pair(array, index);
                let mut address = elements.address();
                select(&mut address, &array.ty, position.word(), index);
                read(address, ty)
            }
            ExprKind::Array(elements) => self.assemble(
                ty,
                elements.iter().enumerate().map(|(index, part)| (index * part.ty.size(), part)),
            ),
            ExprKind::Record(fields) => {
                let layout = &ty.as_record().expect("a record").fields;
                self.assemble(ty, layout.iter().map(|field| field.offset).zip(fields))
            }
            ExprKind::Repeat(element) => self.repeat(ty, element),
            ExprKind::Unary(op, a) => self.unary(*op, a),
            ExprKind::Binary(op, a, b) => {
                let (x, y) = self.pair(a, b);
                self.binary(*op, (x, &a.ty), (y, &b.ty))
            }
            ExprKind::Cast(a) => {
                let value = self.operand(a);
                self.cast(value, &a.ty, ty)
            }
            ExprKind::Dot(a, b) => self.dot(a, b),
            ExprKind::Transpose(a) => {
                let (row, rows) = a.ty.as_array().expect("an array");
                let size = row.as_array().expect("an array of arrays").0.size();
                let value = self.operand(a).address();
                self.map(value, &a.ty, ty, move |result, a| arrays::transpose(result, a, rows, size))
            }
            ExprKind::If(condition, then, otherwise) => {
                let (condition, home) = (self.word(condition), self.home(ty));
                let (then, otherwise) = (self.block(then, home), self.block(otherwise, home));
                after(crate::stmt::branch(condition, then, otherwise), get(home, ty))
            }
            ExprKind::Block(block) => {
                let home = self.home(ty);
                after(self.block(block, home), get(home, ty))
            }
            ExprKind::Call(function, args) => self.call(*function, args, ty),
            ExprKind::Len(view) => self.len(view),
            ExprKind::Load(view, index) => self.load(view, index),
        }
    }

    /// Two operands, of which the first keeps its value whatever the second assigns to.
    fn pair(&mut self, first: &Expr, second: &Expr) -> (Operand, Operand) {
        let a = self.operand(first);
        let statements = self.statements;
        let b = self.operand(second);
        (if self.statements == statements { a } else { self.snapshot(&first.ty, a) }, b)
    }

    /// Runs a block and leaves its value in `home`.
    fn block(&mut self, block: &Block, home: Home) -> Action {
        let mut actions: Vec<_> = block.stmts.iter().map(|stmt| self.statement(stmt)).collect();
        if let Some(expr) = &block.value {
            let value = self.operand(expr);
            actions.push(self.set(home, &expr.ty, value));
        }
        sequence(actions)
    }

    /// A value made of parts at the given offsets. Its padding is never written, and so stays zero.
    fn assemble<'e>(&mut self, ty: &Type, parts: impl Iterator<Item = (usize, &'e Expr)>) -> Operand {
        let at = self.allocate(ty.size());
        let writes = parts.map(|(offset, part)| {
            let value = self.operand(part);
            self.set(Home::Memory(at + offset), &part.ty, value)
        });
        after(sequence(writes.collect()), get(Home::Memory(at), ty))
    }

    fn repeat(&mut self, ty: &Type, mut element: &Expr) -> Operand {
        while let ExprKind::Repeat(inner) = &element.kind {
            element = inner;
        }
        let (size, total) = (element.ty.size(), ty.size());
        if let Some(value) = element.as_constant() {
            return self.constant(&Value::new(ty.clone(), &value.bytes.repeat(total / size)));
        }
        let (value, at) = (self.operand(element), self.allocate(total));
        let first = self.set(Home::Memory(at), &element.ty, value);
        Operand::Address(Address::computed(at, move |state| {
            first(state)?;
            arrays::repeat(state.bytes(at, total), size);
            Ok(())
        }))
    }

    fn map(
        &mut self,
        a: Address,
        from: &Type,
        to: &Type,
        map: impl Fn(&mut [u8], &[u8]) + 'static,
    ) -> Operand {
        let (size, result_size) = (from.size(), to.size());
        let at = self.allocate(result_size);
        Operand::Address(Address::computed(at, move |state| {
            let a = a.get(state)?;
            let (below, result) = state.memory.split_at_mut(at);
            map(&mut result[..result_size], &below[a..a + size]);
            Ok(())
        }))
    }

    fn unary(&mut self, op: UnaryOp, a: &Expr) -> Operand {
        let scalar = leaf(&a.ty);
        match self.operand(a) {
            Operand::Address(array) => self.map(array, &a.ty, &a.ty, arrays::unary(op, scalar)),
            Operand::Word(a) => Operand::Word(specialise!(T: Scalar = scalar => {
                Word::computed(move |state| Ok(arithmetic::unary(op, T, a.get(state)?)))
            })),
        }
    }

    fn cast(&mut self, value: Operand, from: &Type, to: &Type) -> Operand {
        let (source, target) = (leaf(from), leaf(to));
        // Widening an integer leaves its word as it is, unless it loses its sign.
        let widens = source.size() < target.size() && (target.is_signed() || !source.is_signed());
        match value {
            _ if source == target => value,
            Operand::Address(array) => self.map(array, from, to, arrays::cast(source, target)),
            Operand::Word(a) if source.is_float() || target.is_float() => {
                Operand::Word(Word::computed(move |state| {
                    Ok(arithmetic::cast(source, target, a.get(state)?))
                }))
            }
            Operand::Word(_) if widens => value,
            Operand::Word(a) => Operand::Word(specialise!(T: Scalar = target => {
                Word::computed(move |state| Ok(arithmetic::wrap(T, a.get(state)?)))
            })),
        }
    }

    pub fn binary(
        &mut self,
        op: BinaryOp,
        (a, ty): (Operand, &Type),
        (b, b_ty): (Operand, &Type),
    ) -> Operand {
        let scalar = leaf(ty);
        let a = match a {
            Operand::Word(a) => return Operand::Word(scalar_binary(op, scalar, a, b.word())),
            Operand::Address(a) => a,
        };
        // Shift counts take the left operand's type, which keeps the bits that matter.
        let b = self.cast(b, b_ty, ty).address();
        let size = ty.size();
        let result_size = if op.is_comparison() { size / scalar.size() } else { size };
        let (zip, at) = (arrays::binary(op, scalar), self.allocate(result_size));
        Operand::Address(Address::computed(at, move |state| {
            let (a, b) = (a.get(state)?, b.get(state)?);
            let (below, result) = state.memory.split_at_mut(at);
            zip(&mut result[..result_size], &below[a..a + size], &below[b..b + size]);
            Ok(())
        }))
    }

    fn dot(&mut self, a: &Expr, b: &Expr) -> Operand {
        let (dot, a_size, b_size) = (arrays::dot(leaf(&a.ty), leaf(&b.ty)), a.ty.size(), b.ty.size());
        self.cost += a_size as u64 / 8;
        let (a, b) = self.pair(a, b);
        let (a, b) = (a.address(), b.address());
        Operand::Word(Word::computed(move |state| {
            let (a, b) = (a.get(state)?, b.get(state)?);
            Ok(dot(&state.memory[a..a + a_size], &state.memory[b..b + b_size]))
        }))
    }

    fn call(&mut self, id: FunctionId, args: &[Expr], ty: &Type) -> Operand {
        let (callee, span) = (self.function(id), self.functions[id].span);
        let values: Vec<_> = args.iter().map(|arg| (self.operand(arg), self.calls)).collect();
        let (mut actions, mut delayed) = (vec![], vec![]);
        for ((arg, (mut value, calls)), &param) in args.iter().zip(values).zip(&callee.params) {
            // A later argument may call this same function, so the parameter is not safe yet.
            let must_wait = calls != self.calls;
            if must_wait {
                let waiting = self.home(&arg.ty);
                actions.push(self.set(waiting, &arg.ty, value));
                value = get(waiting, &arg.ty);
            }
            if must_wait { &mut delayed } else { &mut actions }.push(self.set(param, &arg.ty, value));
        }
        actions.append(&mut delayed);
        self.calls += 1;
        let result = get(callee.result, ty);
        let call = code(move |state| {
            actions.iter().try_for_each(|action| action(state))?;
            state.spend(callee.cost, span)?;
            match (callee.body)(state) {
                Err(Stop::Return) => Ok(()),
                outcome => outcome,
            }
        });
        self.snapshot(ty, after(call, result))
    }

    fn function(&mut self, id: FunctionId) -> Rc<FunctionCode> {
        if let Some(built) = self.function_code.get(&id) {
            return built.clone();
        }
        let function = &self.functions[id];
        let frame: IndexVec<_, _> = function.vars.iter().map(|var| self.home(&var.ty)).collect();
        let params = function.params.iter().map(|&param| frame[param]).collect();
        let result = self.home(&function.result);
        let (body, cost) =
            self.routine(&function.vars, frame, Some(result), |this| this.block(&function.body, result));
        self.function_code.entry(id).or_insert(Rc::new(FunctionCode { params, result, body, cost })).clone()
    }
}

/// Narrows the address of an array to one element, and gives that element's type.
pub fn select<'t>(address: &mut Address, array: &'t Type, position: Word, index: &Expr) -> &'t Type {
    let (element, len) = array.as_array().expect("an array");
    let stride = element.size();
    match position {
        Word::Const(word) if word < len as u64 => address.offset += word as usize * stride,
        value => address.indices.push(Index { value, ty: leaf(&index.ty), len, stride, span: index.span }),
    }
    element
}

fn scalar_binary(op: BinaryOp, ty: Scalar, a: Word, b: Word) -> Word {
    specialise!(T: Scalar = ty => specialise!(OP: BinaryOp = op => {
        Word::computed(move |state| Ok(arithmetic::binary(OP, T, a.get(state)?, b.get(state)?)))
    }))
}
