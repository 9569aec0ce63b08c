//! Microinstructions, each in braces, with a line for each part that is not idle.

use std::collections::BTreeSet;

use flow_machine::microcode::{Control, Instruction, Issue, Operand, Scalar, ScalarOp, Stage, Write};
use flow_machine::{Input, Machine, Op, PortId, Unit, UnitKind};
use itertools::Itertools;

use super::{Notes, Text, number};

pub fn print(text: &mut Text, code: &[Instruction], machine: &Machine, section: usize, notes: &impl Notes) {
    let target =
        |at: usize, offset: i32| at.checked_add_signed(offset as isize).filter(|&to| to < code.len());
    let labels: BTreeSet<_> =
        (0..code.len()).filter_map(|at| target(at, offset(code[at].control)?)).collect();
    for (at, instruction) in code.iter().enumerate() {
        notes.loops(section, at).iter().for_each(|note| text.commented("", note));
        if labels.contains(&at) {
            text.line(&format!("L{at}:"));
        }
        let mut parts = Vec::new();
        for (id, issue) in instruction.issues.iter_enumerated() {
            let source = || notes.issue(section, at, id).unwrap_or_default();
            parts.extend(issue.as_ref().map(|issue| (spell_issue(&machine.units[id], issue), source())));
        }
        let writes = instruction.writes.iter_enumerated();
        let writes = writes.filter_map(|(port, write)| Some(spell_write(machine, port, (*write)?)));
        let destination = |offset| target(at, offset).map_or(format!("{offset:+}"), |to| format!("L{to}"));
        let sequencer = [
            instruction.scalar.map(spell_scalar_op),
            instruction.advance.then(|| "advance".to_owned()),
            spell_control(instruction.control, destination),
        ];
        parts.extend(writes.chain(sequencer.into_iter().flatten()).map(|part| (part, String::new())));
        braced(text, at, &parts);
    }
}

/// The first line's comment starts with the instruction's number.
fn braced(text: &mut Text, at: usize, parts: &[(String, String)]) {
    if parts.is_empty() {
        text.commented("    { }", &at.to_string());
    }
    for (place, (part, source)) in parts.iter().enumerate() {
        let (open, number) = if place == 0 { ('{', at.to_string()) } else { (' ', String::new()) };
        let close = if place + 1 == parts.len() { " }" } else { "" };
        text.commented(&format!("    {open} {part}{close}"), &format!("{number}  {source}"));
    }
}

fn offset(control: Control) -> Option<i32> {
    match control {
        Control::Jump(offset)
        | Control::IfPositive(_, offset)
        | Control::IfAny(offset)
        | Control::Call(offset) => Some(offset),
        Control::Next | Control::Start(_) | Control::Return(_) | Control::Halt => None,
    }
}

fn spell_control(control: Control, destination: impl Fn(i32) -> String) -> Option<String> {
    Some(match control {
        Control::Next => return None,
        Control::Jump(offset) => format!("jump {}", destination(offset)),
        Control::IfPositive(scalar, offset) => format!("if_positive s{}, {}", scalar.0, destination(offset)),
        Control::IfAny(offset) => format!("if_any {}", destination(offset)),
        Control::Start(scalar) => format!("start s{}", scalar.0),
        Control::Call(offset) => format!("call {}", destination(offset)),
        Control::Return(scalar) => format!("return s{}", scalar.0),
        Control::Halt => "halt".to_owned(),
    })
}

fn spell_scalar_op(ScalarOp { to, from, literal }: ScalarOp) -> String {
    format!("s{} = {}", to.0, spell_sum(from, (literal as i32).into()))
}

fn spell_sum(scalar: Scalar, literal: i64) -> String {
    match (scalar, literal) {
        (Scalar::ZERO, _) => number(literal),
        (_, 0) => format!("s{}", scalar.0),
        (_, ..0) => format!("s{} - {}", scalar.0, number(-literal)),
        _ => format!("s{} + {}", scalar.0, number(literal)),
    }
}

fn spell_issue(unit: &Unit, issue: &Issue) -> String {
    let operands = issue.operands.iter().zip(&unit.inputs);
    let operands = operands.map(|(&operand, input)| spell_operand(issue.op, input, operand)).join(", ");
    format!("{}: {} {operands}{}", unit.name, issue.op, spell_stage(issue.stage))
}

fn spell_operand(op: Op, input: &Input, operand: Operand) -> String {
    let (scalar, literal) = match operand {
        Operand::Register(register) => return format!("r{register}"),
        Operand::Immediate { scalar, literal } => (scalar, literal),
    };
    let unused = 32 - input.bits;
    let (unsigned, signed) = (literal << unused >> unused, (literal << unused) as i32 >> unused);
    let is_pattern = match op {
        Op::Perm | Op::And | Op::Or | Op::Xor => true,
        Op::Mul | Op::Mac | Op::Mov => false,
        _ => op.kind() == UnitKind::Multiplier || (op.is_pure() && op.name().ends_with(['6', '8'])),
    };
    match scalar {
        Scalar::ZERO if is_pattern && unsigned > 0 => format!("0x{unsigned:00$x}", input.bits as usize / 4),
        Scalar::ZERO if input.bits < 32 => number(unsigned.into()),
        _ => spell_sum(scalar, signed.into()),
    }
}

/// The bus is named only where there is a choice.
fn spell_write(machine: &Machine, port: PortId, write: Write) -> String {
    let choice = crate::parse::buses_between(machine, write.result, port).len() > 1;
    let via = if choice { format!(" via {}", machine.buses[write.bus].name) } else { String::new() };
    let (port, result) = (&machine.ports[port].name, &machine.results[write.result].name);
    format!("{port}[{}] <- {result}{via}{}", write.register, spell_stage(write.stage))
}

fn spell_stage(stage: Stage) -> String {
    stage.map(|stage| format!(" @{stage}")).unwrap_or_default()
}
