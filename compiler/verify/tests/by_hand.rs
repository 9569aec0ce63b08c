//! Right microcode passes, and each planted fault is named.

mod graphs;

use flow_ir::{Kernel, Trips, Value};
use flow_machine::Machine;
use flow_machine::Op::*;
use flow_machine::image::Contents;
use graphs::*;

const MACHINE: &str = "
    lanes = 2
    bus_bits = 64
    srf_lane_kb = 4
    scratchpad_words = 16
    microcode_words = 64
    controller_kb = 2
    scalars = 8
    units.alu = { kind = 'alu', scalars = ['b'] }
    units.mul = { kind = 'multiplier', immediates = ['b', 'd'] }
    units.srf = { kind = 'srf' }
    units.pad = { kind = 'scratchpad' }
    units.flag = { kind = 'flag' }";

struct Case {
    machine: String,
    kernel: Kernel,
    code: String,
}

impl Case {
    /// In `code`, each `.` that stands alone is an idle instruction.
    fn new(kernel: Kernel, code: &str) -> Case {
        Case { machine: MACHINE.into(), kernel, code: code.into() }.gives("", "", "right")
    }

    /// Checks the verdict on the code with one piece replaced.
    #[track_caller]
    fn gives(self, from: &str, to: &str, expected: &str) -> Case {
        assert!(self.code.contains(from), "{from}");
        let machine = Machine::parse("m", &self.machine).unwrap();
        let code = self.code.replacen(from, to, 1).replace(" .", " {}");
        let image =
            flow_asm::assemble("k", &format!("machine `m`; microcode `k`\n{code}"), &machine).unwrap();
        let Contents::Microcode(code) = &image.sections[0].contents else { unreachable!() };
        let verdict = flow_verify::check(&self.kernel, code, &machine);
        let verdict = verdict.map_or_else(|fault| fault.to_string(), |()| "right".into());
        assert!(verdict.starts_with(expected), "`{from}` as `{to}` gives: {verdict}");
        self
    }
}

fn double(id: usize, trips: Trips, steps: &[(usize, i32)]) -> flow_ir::Node {
    let body = vec![
        op(0, Ld, &[at(1, steps, 0), c(0)]),
        op(1, Shl, &[v(0), c(1)]),
        op(2, St, &[at(2, steps, 0), c(0), v(1)]),
    ];
    repeat(id, trips, &[], body)
}

const DOUBLE: &str = "
    { start s1 }
    loop: { srf: ld s2, 0; s2 = s2 + 4 }
    { alu: shl r0, 1 }
    { s3 = s3 + 4 }
    { srf.lo[0] <- alu @1; s1 = s1 - 1; if_positive s1, loop }
    { srf: st s3 - 8, 0, r0 @1 }
    { alu.a[0] <- srf.lo @0; advance }";

#[test]
fn a_pipelined_loop() {
    Case::new(kernel(vec![double(0, Trips::Records, &[(0, 4)])]), &format!("{DOUBLE} {{ halt }}"))
        .gives(
            "shl r0, 1",
            "shl r0, 2",
            "instruction 2, alu: `shl v0[0], 2` is not in the graph (records: 1, cycle: 11)",
        )
        .gives(
            "shl r0",
            "shl r1",
            "instruction 2, alu: it reads alu.a[1] before any write, for a word that instruction 4",
        )
        .gives("alu @1", "alu", "instruction 2, alu: it reads alu.a[0] before any write")
        .gives(
            "srf.lo @0",
            "srf.lo",
            "instruction 1, srf: `ld a1+4, 0` has an address that is not in the graph",
        )
        .gives("srf.lo @0", "srf.hi @0", "instruction 6, alu.a: it writes from srf.hi, which has no result")
        .gives("s2 + 4", "s2 + 8", "instruction 1, srf: `ld a1+8, 0` has an address that is not in the graph")
        .gives("r0 @1", "r0 @2", "instruction 7: it halts without `st a2+0, 0, v1[0]`")
        .gives("ld s2", "ld s5", "instruction 1, srf: it reads s5, which holds no number")
        .gives("s3 = s3", "s3 = s7", "instruction 3: s7 is read, but holds no number")
        .gives("s1 - 1", "s1", "instruction 3: it does not halt")
        .gives("start s1", "", "instruction 4, srf.lo: a stage is named before any `start`")
        .gives("start s1", "start s2", "instruction 0: s2 steers control, but holds a1+0")
        .gives("s1, loop", "s1, -9", "instruction 4: it jumps to -5, outside the code")
        .gives("advance", "advance; halt", "instruction 6: a delay slot of a taken jump")
        .gives("halt", "", "instruction 8: control runs past the end");
}

#[test]
fn long_loops_are_cut_short_and_still_checked() {
    let after = op(3, St, &[at(2, &[], 4_000_000u32.wrapping_mul(3000)), c(0), c(0)]);
    let inner = double(1, Trips::Fixed(1_000_000), &[(0, 4_000_000), (1, 4)]);
    let code = format!(
        "{{ s4 = 2999 }} outer: {{ s1 = 1000000 }} {DOUBLE}
        {{ s4 = s4 - 1; if_positive s4, outer }} {{ s2 = s2 - 4 }} {{ s3 = s3 - 4 }} {{ srf: st s3, 0, 0; halt }}"
    );
    Case::new(kernel(vec![repeat(0, Trips::Fixed(3000), &[], vec![inner]), after]), &code)
        .gives("2999", "3000", "instruction 9: the graph has no loop of 3001 trips")
        .gives("1000000", "999999", "instruction 6: the graph has no loop of 999999 trips")
        .gives("s1 - 1", "s1 - 2", "instruction 0: even cut short")
        .gives("s1 - 1", "s1", "instruction 6: it does not halt")
        .gives("s2 - 4", "s2", "instruction 7, srf: `st a2+2304, 0, v1[1]` is not in the graph")
        .gives("shl", "shr", "instruction 4, alu: `shr v0[0], 1` is not in the graph");
}

#[test]
fn a_while_loop() {
    let body = vec![op(2, Shr, &[v(0), c(1)])];
    let halve = repeat(0, Trips::While(Value::new(2)), &[(0, at(1, &[], 0), v(2))], body);
    let graph = kernel(vec![halve, op(3, St, &[at(2, &[], 0), c(0), v(1)]), op(3, Trap, &[v(1), c(16)])]);
    let code = "
        { alu: add 0, s2 } . { alu.a[0] <- alu }
        loop: { alu: shr r0, 1 } . { alu.a[0] <- alu; flag.a[0] <- alu; srf.lo[0] <- alu }
        { flag: test r0 } . . . { if_any loop } . .
        { srf: st s3, 0, r0; flag: trap r0, 16; halt }";
    Case::new(graph, code)
        .gives(". . . {", ". . {", "instruction 9: `if_any` comes before any `test` has ended")
        .gives("test r0", "test 0", "instruction 10: `if_any` sees a test of 0, but the condition is v2[0]")
        .gives(
            "if_any loop",
            "if_any -4",
            "instruction 10: `if_any` sees a test of v2[0], but the condition is v2[1]",
        )
        .gives("if_any loop", "", "instruction 13: it halts without a branch on v2[0]")
        .gives("{ alu.a[0] <- alu; flag", "{ flag", "instruction 10: `if_any` sees a test of v2[0]")
        .gives("} . .\n", "} . . { if_any +1 } . .", "instruction 13: `if_any` comes when the graph has no")
        .gives("r0, 16", "r0, 17", "instruction 13, flag: `trap v2[0], 17` is not in the graph")
        .gives("flag: trap r0, 16", "", "instruction 13: it halts without `trap v2[0], 16`");
}

#[test]
fn accesses_keep_their_order_only_where_they_may_overlap() {
    let graph = kernel(vec![
        op(0, Ld, &[at(1, &[], 0), c(0)]),
        op(1, St8, &[at(2, &[], 63), c(0), c(0)]),
        op(1, St, &[at(2, &[], 64), c(0), c(0)]),
        op(1, Ld, &[at(2, &[], 0), v(0)]),
        op(2, St, &[at(2, &[], 0), c(0), c(0)]),
        op(2, St16, &[at(2, &[], 2), c(0), c(0)]),
        op(2, St, &[at(1, &[], 0), c(0), v(1)]),
    ]);
    let accesses = ["st8 s3 + 63, 0, 0", "st s3 + 64, 0, 0", "ld s3, r0", "st s3, 0, 0", "st16 s3 + 2, 0, 0"];
    let code = |order: [usize; 5]| {
        let load = order.iter().position(|&access| access == 2).unwrap();
        let issues = order.map(|access| format!("{{ srf: {} }}", accesses[access])).join(" ");
        format!("{issues}{} {{ srf.lo[0] <- srf.lo }}", " .".repeat(load))
    };
    let right = code([0, 1, 2, 3, 4]);
    let start = "{ srf: ld s2, 0 } . . . . { srf.index[0] <- srf.lo }";
    Case::new(graph, &format!("{start} {right} {{ srf: st s2, 0, r0; halt }}"))
        .gives(&right, &code([0, 2, 3, 4, 1]), "right")
        .gives(
            &right,
            &code([1, 2, 0, 3, 4]),
            "instruction 7, srf: `ld a2+0, v0[0]` is out of order with a store",
        )
        .gives(
            &right,
            &code([0, 1, 3, 2, 4]),
            "instruction 9, srf: `ld a2+0, v0[0]` is out of order with a store",
        )
        .gives(
            &right,
            &code([0, 1, 2, 4, 3]),
            "instruction 9, srf: `st16 a2+2, 0, 0` is out of order with a store",
        );
}

#[test]
fn terms_see_through_copies_spills_calls_and_swaps() {
    let graph = kernel(vec![
        op(0, Ld64, &[at(1, &[], 0), c(0)]),
        op(2, Dot4a, &[c(5), v(0), c(0), v(1), c(7)]),
        op(3, St, &[at(2, &[], 0), c(8), v(2)]),
    ]);
    let code = "
        { srf: ld64 s2, 0 } . . . . { pad.data[0] <- srf.lo; alu.a[0] <- srf.hi }
        { pad: padst 3, 0, r0; alu: mov r0; s7 = 0; call fill } . { mul.a[0] <- alu }
        { mul: dot4a r0, 7, 0, r0, 5 } . . . { srf.lo[0] <- mul } { srf: st s3 + 8, 0, r0; halt }
        fill: { pad: padld 3, 0 } { return s7 } . { mul.c[0] <- pad }";
    Case::new(graph, code)
        .gives("7, 0, r0, 5", "5, 0, r0, 7", "instruction 9, mul: `dot4a")
        .gives("padld 3", "padld 4", "instruction 15, pad: it reads scratchpad word 4 before any write")
        .gives("return s7", "return s1", "instruction 16: s1 holds no return address")
        .gives(
            "mul } { srf",
            "mul; srf",
            "instruction 13, srf: it reads srf.lo[0] in the cycle of a write to it",
        );
}

#[test]
fn two_ports_may_not_write_one_register() {
    let code = "{ mul: mov 0 } . { alu: mov 0 } . { central0[0] <- alu; central1[1] <- mul; halt }";
    Case { machine: format!("central_registers = 8\n{MACHINE}"), kernel: kernel(vec![]), code: code.into() }
        .gives("", "", "right")
        .gives("central1[1]", "central1[0]", "instruction 4, central1: two ports write r0 at once");
}

#[test]
fn even_an_unused_load_waits_for_its_store() {
    let graph = kernel(vec![op(0, St, &[at(1, &[], 0), c(0), c(0)]), op(0, Ld, &[at(1, &[], 0), c(0)])]);
    let (store, load) = ("{ srf: st s2, 0, 0 }", "{ srf: ld s2, 0 } . . . . { alu.a[0] <- srf.lo }");
    let (right, early) = (format!("{store} {load}"), format!("{load} {store}"));
    Case::new(graph, &format!("{right} {{ halt }}")).gives(
        &right,
        &early,
        "instruction 0, srf: `ld a1+0, 0` is out of order",
    );
}
