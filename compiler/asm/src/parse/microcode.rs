//! A `microcode` section: labels, and instructions whose parts stand between braces.

use flow_lang::Span;
use flow_machine::microcode::*;
use flow_machine::{BusId, Input, Machine, Op, PortId, ResultId, UnitId};
use itertools::Itertools;

use super::section_ends;
use super::tokens::{Kind, Labels, Result, Token, Tokens, WORD, error};

/// One line of an instruction.
enum Part {
    Issue(UnitId, Issue),
    Write(PortId, Write),
    Scalar(ScalarOp),
    Advance,
    Control(Control),
}

struct Parser<'a, 'b> {
    tokens: &'b mut Tokens<'a>,
    machine: &'b Machine,
    layout: &'b Layout,
    code: Vec<Instruction>,
    /// The jumps that wait for a label's place.
    pending: Vec<(usize, Token<'a>)>,
}

pub fn parse(tokens: &mut Tokens, machine: &Machine, layout: &Layout) -> Result<Vec<Instruction>> {
    let mut parser = Parser { tokens, machine, layout, code: Vec::new(), pending: Vec::new() };
    let mut labels = Labels::default();
    loop {
        labels.define(parser.tokens, parser.code.len())?;
        if section_ends(parser.tokens) {
            break;
        }
        parser.instruction()?;
        parser.tokens.skip_breaks();
    }
    for (at, label) in std::mem::take(&mut parser.pending) {
        let offset = labels.address(label)? as i32 - at as i32;
        if let Control::Jump(to) | Control::IfPositive(_, to) | Control::IfAny(to) | Control::Call(to) =
            &mut parser.code[at].control
        {
            *to = offset;
        }
        parser.encodes(&parser.code[at], label.span)?;
    }
    Ok(parser.code)
}

/// The buses that can take a result to a port.
pub fn buses_between(machine: &Machine, result: ResultId, port: PortId) -> Vec<BusId> {
    let routes = machine.routes(result, machine.ports[port].file);
    routes.filter(|route| route.1 == port).map(|route| route.0).collect()
}

impl Parser<'_, '_> {
    fn instruction(&mut self) -> Result<()> {
        if !self.tokens.accept("{") {
            return Err(self.tokens.expected("`{`").help("each microinstruction stands between braces"));
        }
        if self.code.len() == self.machine.microcode_words as usize {
            let cause =
                format!("the microcode store is full: it has room for {} instructions", self.code.len());
            return Err(
                error("too-large", self.tokens.last, cause).help("raise the machine's `microcode_words`")
            );
        }
        let mut parts = Vec::new();
        self.tokens.skip_breaks();
        while !self.tokens.accept("}") {
            let start = self.tokens.next.span;
            parts.push((self.part()?, start.to(self.tokens.last)));
            if self.tokens.next.kind != Kind::Break && self.tokens.next.text != "}" {
                return Err(self.tokens.expected("`}`, `;` or the end of the line"));
            }
            self.tokens.skip_breaks();
        }
        // Encoding after every part is slower, and needed only to find the one at fault.
        let instruction = self.combine(&parts, false).or_else(|_| self.combine(&parts, true))?;
        self.code.push(instruction);
        Ok(())
    }

    fn combine(&self, parts: &[(Part, Span)], encode_each: bool) -> Result<Instruction> {
        let mut instruction = Instruction::nop(self.machine);
        for (place, (part, span)) in parts.iter().enumerate() {
            let (taken, name) = match part {
                Part::Issue(unit, issue) => (
                    instruction.issues[*unit].replace(issue.clone()).is_some(),
                    &*self.machine.units[*unit].name,
                ),
                Part::Write(port, write) => {
                    (instruction.writes[*port].replace(*write).is_some(), &*self.machine.ports[*port].name)
                }
                Part::Scalar(op) => (instruction.scalar.replace(*op).is_some(), "the scalar adder"),
                Part::Advance => (std::mem::replace(&mut instruction.advance, true), "`advance`"),
                Part::Control(control) => {
                    (std::mem::replace(&mut instruction.control, *control) != Control::Next, "control")
                }
            };
            if taken {
                return Err(error("duplicate", *span, format!("this instruction already uses {name}")));
            }
            if encode_each || place + 1 == parts.len() {
                self.encodes(&instruction, *span)?;
            }
        }
        Ok(instruction)
    }

    fn encodes(&self, instruction: &Instruction, span: Span) -> Result<()> {
        let bits = self.layout.encode(self.machine, instruction);
        bits.map(drop).map_err(|cause| error("no-encoding", span, cause.to_string()))
    }

    fn part(&mut self) -> Result<Part> {
        if self.tokens.next.kind != Kind::Name {
            return Err(self.tokens.expected("a part of an instruction, or `}`"));
        }
        match self.tokens.second.text {
            ":" => self.issue(),
            "[" => self.write(),
            "=" => {
                let to = self.scalar()?;
                self.tokens.expect("=")?;
                let (from, literal) = self.sum(32)?;
                Ok(Part::Scalar(ScalarOp { to, from, literal }))
            }
            _ => self.control(),
        }
    }

    fn control(&mut self) -> Result<Part> {
        let name = self.tokens.next.text;
        let known = Control::NAMES[1..].iter().copied().chain(["advance"]);
        self.tokens.one_of("sequencer instruction", known).map_err(|error| match Op::named(name) {
            Some(op) => error.note(format!("an operation follows its unit, as in `UNIT: {op} ...`")),
            None => error,
        })?;
        Ok(Part::Control(match name {
            "advance" => return Ok(Part::Advance),
            "jump" => Control::Jump(self.destination()?),
            "if_positive" => {
                let scalar = self.scalar()?;
                self.tokens.expect(",")?;
                Control::IfPositive(scalar, self.destination()?)
            }
            "if_any" => Control::IfAny(self.destination()?),
            "start" => Control::Start(self.scalar()?),
            "call" => Control::Call(self.destination()?),
            "return" => Control::Return(self.scalar()?),
            _ => Control::Halt,
        }))
    }

    /// A label, or a signed distance.
    fn destination(&mut self) -> Result<i32> {
        if self.tokens.next.kind == Kind::Name {
            self.pending.push((self.code.len(), self.tokens.take()));
            return Ok(0);
        }
        if !matches!(self.tokens.next.text, "+" | "-") {
            return Err(self.tokens.expected("a label, or a distance with its sign"));
        }
        let furthest = i64::from(self.machine.microcode_words - 1);
        Ok(self.tokens.number("a distance", -furthest..=furthest)? as i32)
    }

    fn issue(&mut self) -> Result<Part> {
        let units = &self.machine.units;
        let id = UnitId::new(self.tokens.one_of("unit", units.iter().map(|unit| &*unit.name))?);
        let unit = &units[id];
        self.tokens.expect(":")?;
        if let Some(op) = Op::named(self.tokens.next.text).filter(|op| !unit.ops.contains(op)) {
            let others = self.machine.units_for(op).map(|other| &units[other].name).join(", ");
            let others = if others.is_empty() { "no unit of this machine" } else { &others };
            let error = error("no-encoding", self.tokens.next.span, format!("{} has no `{op}`", unit.name));
            return Err(error.help(format!("it is on {others}")));
        }
        let op = unit.ops[self.tokens.one_of("operation", unit.ops.iter().map(|op| op.name()))?];
        let inputs = &unit.inputs[..op.operands()];
        let usage = || format!("`{op}` takes {}", inputs.iter().map(|input| input.name).join(", "));
        let mut operands = Vec::new();
        for input in inputs {
            if !operands.is_empty() {
                self.tokens.expect(",").map_err(|error| error.note(usage()))?;
            }
            operands.push(self.operand(input)?);
        }
        if self.tokens.next.text == "," {
            return Err(error("syntax", self.tokens.second.span, "too many operands").note(usage()));
        }
        Ok(Part::Issue(id, Issue { op, operands, stage: self.stage()? }))
    }

    fn operand(&mut self, input: &Input) -> Result<Operand> {
        if self.tokens.next.text.starts_with('r') {
            let Some(file) = input.file else {
                let cause = format!("input `{}` has no register file", input.name);
                return Err(error("no-encoding", self.tokens.next.span, cause));
            };
            return Ok(Operand::Register(
                self.numbered('r', "register", self.machine.files[file].registers)? as u16,
            ));
        }
        let (scalar, literal) = self.sum(input.bits)?;
        Ok(Operand::Immediate { scalar, literal })
    }

    /// A scalar, a literal of so many bits, or both.
    fn sum(&mut self, bits: u32) -> Result<(Scalar, u32)> {
        let named = self.tokens.next.kind == Kind::Name;
        let scalar = if named { self.scalar()? } else { Scalar::ZERO };
        if named && !matches!(self.tokens.next.text, "+" | "-") {
            return Ok((scalar, 0));
        }
        let unused = 32 - bits;
        let literal = self.tokens.number("a literal", WORD.start() >> unused..=WORD.end() >> unused)?;
        Ok((scalar, literal as u32 & u32::MAX >> unused))
    }

    fn scalar(&mut self) -> Result<Scalar> {
        Ok(Scalar(self.numbered('s', "scalar", self.machine.scalars)? as u8))
    }

    fn numbered(&mut self, letter: char, what: &str, count: u32) -> Result<u32> {
        let number = self.tokens.next.text.strip_prefix(letter).and_then(|digits| digits.parse().ok());
        let number = number.filter(|&number| number < count);
        let number = number.ok_or_else(|| {
            self.tokens.expected(&format!("a {what} from {letter}0 to {letter}{}", count - 1))
        })?;
        self.tokens.take();
        Ok(number)
    }

    fn write(&mut self) -> Result<Part> {
        let Machine { ports, files, results, .. } = self.machine;
        let port = PortId::new(self.tokens.one_of("write port", ports.iter().map(|port| &*port.name))?);
        self.tokens.expect("[")?;
        let last = files[ports[port].file].registers - 1;
        let register = self.tokens.number("the register's number", 0..=last.into())? as u16;
        self.tokens.expect("]")?;
        self.tokens.expect("<-")?;
        let result = ResultId::new(self.tokens.one_of("result", results.iter().map(|result| &*result.name))?);
        let bus = self.bus(result, port)?;
        Ok(Part::Write(port, Write { result, bus, register, stage: self.stage()? }))
    }

    fn bus(&mut self, result: ResultId, port: PortId) -> Result<BusId> {
        let Machine { ports, buses, results, .. } = self.machine;
        if self.tokens.accept("via") {
            return self.tokens.one_of("bus", buses.iter().map(|bus| &*bus.name)).map(BusId::new);
        }
        let path = format!("from {} to {}", results[result].name, ports[port].name);
        match &buses_between(self.machine, result, port)[..] {
            [only] => Ok(*only),
            [] => Err(error("no-encoding", self.tokens.last, format!("no bus leads {path}"))),
            several => {
                let choices = several.iter().map(|&bus| format!("`via {}`", buses[bus].name)).join(" or ");
                Err(error("no-encoding", self.tokens.last, format!("several buses lead {path}"))
                    .help(format!("add {choices}")))
            }
        }
    }

    fn stage(&mut self) -> Result<Stage> {
        let stage = self.tokens.accept("@").then(|| self.tokens.number("a stage", 0..=MAX_STAGES as i64 - 1));
        Ok(stage.transpose()?.map(|stage| stage as u8))
    }
}
