//! Turns expressions into code.

use flow_lang::{BinaryOp, Block, Expr, ExprKind, Scalar, Type, UnaryOp, Value};

use crate::{
    arithmetic::{self, specialise},
    arrays,
    builder::{Builder, Home, after, get, read},
    state::{Action, Address, Index, Operand, Word, sequence},
    stmt::branch,
};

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
            ExprKind::Unary(UnaryOp::Reinterpret, a) => self.operand(a),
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
                after(branch(condition, then, otherwise), get(home, ty))
            }
            ExprKind::Block(block) => {
                let home = self.home(ty);
                after(self.block(block, home), get(home, ty))
            }
            ExprKind::Call(function, args) => self.call(*function, args, ty),
            ExprKind::Len(view) => self.len(view),
            ExprKind::Load(view, index) => self.load(view, index),
            ExprKind::Address(_) | ExprKind::Checked(..) => unreachable!("{}", crate::UNPREPARED),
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
    pub fn block(&mut self, block: &Block, home: Home) -> Action {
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
        let (left, right, a_size, b_size) = (leaf(&a.ty), leaf(&b.ty), a.ty.size(), b.ty.size());
        self.cost += a_size as u64 / 8;
        let (a, b) = self.pair(a, b);
        let (a, b) = (a.address(), b.address());
        macro_rules! dot {
            ($sum:expr, $left:expr, $right:expr) => {
                Word::computed(move |state| {
                    let (a, b) = (a.get(state)?, b.get(state)?);
                    let (a, b) = (&state.memory[a..a + a_size], &state.memory[b..b + b_size]);
                    Ok(arrays::dot($sum, ($left, a), ($right, b)))
                })
            };
        }
        Operand::Word(if left.size() < 4 {
            specialise!(A: Scalar[I8 U8 I16 U16] = left => {
                specialise!(B: Scalar[I8 U8 I16 U16] = right => dot!(Scalar::I32, A, B))
            })
        } else {
            specialise!(T: Scalar[I32 U32 I64 U64 F32 F64] = left => dot!(T, T, T))
        })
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
    if let (Word::Const(a), Word::Const(b)) = (&a, &b) {
        return Word::Const(arithmetic::binary(op, ty, *a, *b));
    }
    specialise!(T: Scalar = ty => specialise!(OP: BinaryOp = op => {
        Word::computed(move |state| Ok(arithmetic::binary(OP, T, a.get(state)?, b.get(state)?)))
    }))
}
