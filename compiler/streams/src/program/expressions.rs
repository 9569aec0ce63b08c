//! Expressions and functions, as the controller evaluates them.

use std::mem;

use flow_lang::{Block, Expr, ExprKind, FunctionId, Part, Scalar, Span, Type, VarId};

use super::arithmetic::{Operand, word_type};
use super::{Frame, Generator, Result};
use crate::code::{Arithmetic, Routine, Word};
use crate::runtime::bytes;

/// A taller expression goes into a variable, which keeps the controller's stack shallow.
const MAX_HEIGHT: usize = 4;

#[derive(Clone)]
pub struct CompiledFunction {
    routine: Routine,
    /// Byte addresses.
    parameters: Vec<Word>,
    result: Word,
}

/// Whether evaluating this could change a variable that an earlier operand has named.
pub fn may_assign(expr: &Expr) -> bool {
    Part::Expr(expr).has_statements()
}

/// How a fault's cause names its detail with this number, which holds the value of `expr`.
pub fn detail(number: usize, expr: &Expr) -> String {
    format!("{{{number}{}}}", if expr.ty.leaf().is_some_and(Scalar::is_signed) { "" } else { "u" })
}

impl<'a> Generator<'a> {
    /// The address of new room for a value, on a whole word.
    pub(super) fn temporary(&mut self, ty: &Type) -> Word {
        self.b.reserve(ty.size()).address()
    }

    pub(super) fn address_of(&mut self, var: VarId) -> Word {
        let size = self.frame.vars[var].ty.size();
        self.frame.addresses.entry(var).or_insert_with(|| self.b.reserve(size).address()).clone()
    }

    /// A `bool` or an integer. One of 64 bits is held within 32, which is too large for any index or count.
    pub(super) fn scalar(&mut self, expr: &'a Expr) -> Result<Word> {
        let address = match self.evaluate(expr)? {
            Operand::Word(word) => return Ok(word),
            Operand::At(address) => self.b.reuse(address),
        };
        let [low, high] = [0, 4].map(|offset| Word::holding(&address + offset));
        let (extension, limit) = match expr.ty.leaf().is_some_and(Scalar::is_signed) {
            true => ((&low).less(0).negated(), (&high).less(0) + i32::MAX as u32),
            false => (0.into(), u32::MAX.into()),
        };
        Ok(self.b.choose(high.equals(extension), low, limit))
    }

    pub(super) fn kept_scalar(&mut self, expr: &'a Expr) -> Result<Word> {
        let word = self.scalar(expr)?;
        Ok(self.b.keep(word))
    }

    /// With `keep`, later assignments do not change the result.
    pub(super) fn evaluate_keeping(&mut self, expr: &'a Expr, keep: bool) -> Result<Operand> {
        let operand = self.evaluate(expr)?;
        Ok(if keep && expr.as_constant().is_none() { operand.keep(&mut self.b, &expr.ty) } else { operand })
    }

    fn operands(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Result<Vec<Operand>> {
        let exprs: Vec<_> = exprs.into_iter().collect();
        let last_to_assign =
            exprs.iter().skip(1).rposition(|expr| may_assign(expr)).map_or(0, |index| index + 1);
        exprs
            .iter()
            .enumerate()
            .map(|(index, expr)| self.evaluate_keeping(expr, index < last_to_assign))
            .collect()
    }

    fn pair(&mut self, left: &'a Expr, right: &'a Expr) -> Result<[(Operand, &'a Type); 2]> {
        Ok([(self.evaluate_keeping(left, may_assign(right))?, &left.ty), (self.evaluate(right)?, &right.ty)])
    }

    /// The result may name variables, so it is good only until one is assigned.
    pub(super) fn evaluate(&mut self, expr: &'a Expr) -> Result<Operand> {
        Ok(match self.evaluate_kind(expr)? {
            Operand::Word(word) if word.height() > MAX_HEIGHT => Operand::Word(self.b.keep(word)),
            Operand::At(address) if address.height() > MAX_HEIGHT => Operand::At(self.b.keep(address)),
            operand => operand,
        })
    }

    fn evaluate_kind(&mut self, expr: &'a Expr) -> Result<Operand> {
        let Expr { kind, ty, .. } = expr;
        let address = match kind {
            ExprKind::Const(value) => match word_type(ty).zip(value.bits()) {
                Some((scalar, bits)) => return Ok(Operand::Word(bytes::wrap(scalar, (bits as u32).into()))),
                None => self.b.constant(&value.bytes),
            },
            ExprKind::Var(var) => self.address_of(*var),
            ExprKind::Field(record, field) => {
                let address = self.evaluate(record)?.address(&mut self.b);
                Self::field(address, &record.ty, *field).0
            }
            ExprKind::Index(array, index) => {
                let address = self.evaluate_keeping(array, may_assign(index))?.address(&mut self.b);
                self.element(address, &array.ty, index)?.0
            }
            ExprKind::Array(parts) | ExprKind::Record(parts) => self.aggregate(ty, parts)?,
            ExprKind::Repeat(element) => self.repeat(ty, element)?,
            ExprKind::Transpose(matrix) => self.transpose(ty, matrix)?,
            ExprKind::Unary(op, operand) => {
                let operand = self.evaluate(operand)?;
                return Ok(self.unary(*op, operand, ty));
            }
            ExprKind::Binary(op, left, right) => {
                let operands = self.pair(left, right)?;
                return Ok(self.binary(*op, operands, ty));
            }
            ExprKind::Cast(operand) => {
                let value = self.evaluate(operand)?;
                return Ok(self.cast((value, &operand.ty), ty));
            }
            ExprKind::Dot(left, right) => {
                let operands = self.pair(left, right)?;
                return Ok(self.dot(operands, ty));
            }
            ExprKind::If(condition, then, otherwise) => {
                let result = self.temporary(ty);
                self.branch(
                    condition,
                    |this| this.block(then, &result),
                    |this| this.block(otherwise, &result),
                )?;
                result
            }
            ExprKind::Block(block) => {
                let result = self.temporary(ty);
                self.block(block, &result)?;
                result
            }
            ExprKind::Call(function, arguments) => return self.call_function(*function, arguments, ty),
            ExprKind::Len(view) => {
                return Ok(Operand::Word(self.select(view)?.length));
            }
            ExprKind::Address(view) => {
                let selection = self.select(view)?;
                return Ok(Operand::Word(self.access(&selection)?.address));
            }
            ExprKind::Checked(index, length) => {
                let length = self.kept_scalar(length)?;
                return self.checked_index(index, &length, "a stream").map(Operand::Word);
            }
            ExprKind::Load(view, index) => self.load_record(view, index)?,
        };
        Ok(Operand::read(&mut self.b, address, ty))
    }

    fn block(&mut self, block: &'a Block, result: &Word) -> Result<()> {
        self.scope(|this| {
            this.open_statements(&block.stmts)?;
            let Some(value) = &block.value else { return Ok(()) };
            this.at(value.span, |this| {
                this.evaluate(value)?.write_variable(&mut this.b, result.clone(), &value.ty);
                Ok(())
            })
        })
    }

    pub(super) fn field(address: Word, record: &Type, field: usize) -> (Word, &Type) {
        let field = &record.as_record().expect("only records have fields").fields[field];
        (address + field.offset as u32, &field.ty)
    }

    pub(super) fn element(
        &mut self,
        address: Word,
        array: &'a Type,
        index: &'a Expr,
    ) -> Result<(Word, &'a Type)> {
        let (element, length) = array.as_array().expect("only arrays have elements");
        let address = if may_assign(index) { self.b.keep(address) } else { self.b.reuse(address) };
        let index = self.checked_index(index, &(length as u32).into(), "an array")?;
        Ok((address + index * element.size() as u32, element))
    }

    pub(super) fn checked_index(&mut self, index: &'a Expr, length: &Word, whole: &str) -> Result<Word> {
        let value = self.kept_scalar(index)?;
        let cause = format!("index {} is out of range for {whole} of length {{1}}", detail(0, index));
        self.fault_if((&value).below(length) ^ 1, index.span, &cause, [&value, length]);
        Ok(value)
    }

    pub(super) fn fault_if(&mut self, wrong: Word, span: Span, cause: &str, details: [&Word; 2]) {
        self.job.fault_if(&mut self.b, wrong, span, cause, details);
    }

    fn aggregate(&mut self, ty: &Type, parts: &'a [Expr]) -> Result<Word> {
        let result = self.temporary(ty);
        for (index, part) in parts.iter().enumerate() {
            let offset = ty.as_record().map_or(index * part.ty.size(), |record| record.fields[index].offset);
            self.evaluate(part)?.write(&mut self.b, &result + offset as u32, &part.ty);
        }
        Ok(result)
    }

    fn repeat(&mut self, ty: &Type, element: &'a Expr) -> Result<Word> {
        let (value, result, size) = (self.evaluate(element)?, self.temporary(ty), element.ty.size() as u32);
        match (value, word_type(&element.ty)) {
            (Operand::Word(value), Some(scalar)) => {
                let word = self.b.reuse(bytes::replicate(scalar, value));
                self.b.repeat(ty.size().div_ceil(4) as u32, |b, index| {
                    b.set_holding(&result + index * 4, word)
                });
            }
            (value, _) => self.b.repeat(ty.size() as u32 / size, |b, index| {
                value.write(b, &result + index * size, &element.ty)
            }),
        }
        Ok(result)
    }

    fn transpose(&mut self, ty: &Type, matrix: &'a Expr) -> Result<Word> {
        let (row, rows) = ty.as_array().expect("a matrix has rows");
        let (element, columns) = row.as_array().expect("a matrix has columns");
        let (rows, columns, size) = (rows as u32, columns as u32, element.size() as u32);
        let (from, result) = (self.evaluate(matrix)?.address(&mut self.b), self.temporary(ty));
        self.b.repeat(rows, |b, row| {
            b.repeat(columns, |b, column| {
                let (to, from) =
                    (&result + (row * columns + column) * size, from + (column * rows + row) * size);
                bytes::copy(b, to, from, element);
            });
        });
        Ok(result)
    }

    fn call_function(&mut self, id: FunctionId, arguments: &'a [Expr], ty: &Type) -> Result<Operand> {
        let (values, function) = (self.operands(arguments)?, self.function(id)?);
        for ((value, argument), parameter) in values.into_iter().zip(arguments).zip(function.parameters) {
            value.write_variable(&mut self.b, parameter, &argument.ty);
        }
        self.b.call(function.routine);
        Ok(Operand::read(&mut self.b, function.result, ty).keep(&mut self.b, ty))
    }

    fn function(&mut self, id: FunctionId) -> Result<CompiledFunction> {
        if !self.functions.contains_key(&id) {
            let function = &self.program.functions[id];
            let (outer, result) = (self.b.begin_routine(), self.temporary(&function.result));
            let frame = Frame::new(&mut self.b, &function.vars, Some(result.clone()));
            let caller = mem::replace(&mut self.frame, frame);
            let parameters = function.params.iter().map(|&param| self.address_of(param)).collect();
            self.block(&function.body, &result)?;
            self.b.place(mem::replace(&mut self.frame, caller).end);
            let routine = self.b.end_routine(outer);
            self.functions.insert(id, CompiledFunction { routine, parameters, result });
        }
        Ok(self.functions[&id].clone())
    }
}
