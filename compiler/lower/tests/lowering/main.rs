//! Lowered kernels against the evaluator, and the operations chosen for them.

mod harness;
mod interpreter;

use flow_ir::Node;
use flow_lang::{Diagnostic, Program};
use flow_lower::{CompiledKernel, Routines, Word, compile_kernel};
use flow_machine::Machine;
use itertools::Itertools;

use crate::harness::{FULL_BUDGET, KERNEL, MACHINES, check, check_on, lowered, program, run};

const MEDIA: &str = include_str!("kernels/media.flow");
const CONTROL: &str = include_str!("kernels/control.flow");

fn kernels(source: &str) -> impl Iterator<Item = Program> {
    let names = source.lines().filter_map(|line| line.strip_prefix("kernel ")?.split('(').next());
    names.map(|name| program(source, name))
}

fn compiled(program: &Program, machine: &Machine) -> Result<CompiledKernel, Diagnostic> {
    compile_kernel(program, &program.kernels[KERNEL], machine, 0, &Routines::default())
}

/// The HEVC transform `kernel`, on blocks of `input`.
fn transform(kernel: &str, input: &str, size: usize, dst: bool) -> Program {
    let library = str::from_utf8(flow_apps::file("hevc.flow").unwrap()).unwrap();
    let main = format!(
        "program main(in x: [[[{input}; {size}]; {size}]], out y: [[[i16; {size}]; {size}]]) {{
            {kernel}::<{size}, {dst}>(x, y);
        }}"
    );
    flow_front::check_text(&format!("{library}{main}")).unwrap()
}

/// The operations of each record, as in `2 add, 4x(1 ld)`.
fn census(program: &Program, machine: &Machine) -> String {
    fn describe(body: &[Node]) -> String {
        let ops = body
            .iter()
            .filter_map(|node| if let Node::Operation(it) = node { Some(it.op.name()) } else { None });
        let loops = body.iter().filter_map(|node| match node {
            Node::Loop(flow_ir::Loop { trips: flow_ir::Trips::Fixed(trips), body, .. }) => {
                Some(format!("{trips}x({})", describe(body)))
            }
            Node::Loop(inner) => Some(format!("while({})", describe(&inner.body))),
            Node::Operation(_) | Node::Call(_) => None,
        });
        ops.sorted().dedup_with_count().map(|(count, op)| format!("{count} {op}")).chain(loops).join(", ")
    }
    let graph = lowered(program, machine, FULL_BUDGET).graph;
    let Some(Node::Loop(records)) = graph.body.last() else { panic!("no loop over the records") };
    describe(&records.body)
}

#[test]
fn written_kernels_agree_with_the_evaluator() {
    for program in kernels(MEDIA).chain(kernels(CONTROL)) {
        assert!(check(&program, 1) > 0, "`{}` always faults", program.kernels[KERNEL].name);
    }
}

#[test]
fn transforms_agree_with_the_evaluator() {
    for (kernel, input) in [("dct", "i16"), ("dct_of_luma", "u8"), ("idct", "i16")] {
        assert_eq!(check(&transform(kernel, input, 4, true), 2), 4);
        let targets = [(&MACHINES[0], FULL_BUDGET), (&MACHINES[1], FULL_BUDGET), (&MACHINES[2], 1024)];
        for size in [8, 16, 32] {
            assert_eq!(check_on(&transform(kernel, input, size, false), targets, 2), 4);
        }
    }
}

#[test]
fn transforms_take_no_more_than_they_must() {
    let cases = [
        ("dct", "i16", 8, "256 dot4a, 16 ld64, 64 perm, 16 st64"),
        ("dct_of_luma", "u8", 8, "256 dot4a, 8 ld64, 96 perm, 16 st64"),
        ("idct", "i16", 8, "256 dot4a, 16 ld64, 32 packs16, 64 perm, 64 sra, 16 st64"),
        ("dct", "i16", 16, "8x(128 dot4a, 8 ld64, 16 perm, 16 st), 8x(128 dot4a, 8 ld64, 16 perm, 16 st)"),
    ];
    for (kernel, input, size, expected) in cases {
        assert_eq!(census(&transform(kernel, input, size, false), &MACHINES[0]), expected);
    }
}

#[test]
fn narrow_values_are_packed_and_operations_fused() {
    let cases = [
        ("add_halves", "4 add16, 4 ld64, 2 st64"),
        ("saturate", "2 adds16, 2 addus8, 3 ld64, 2 st64, 2 subus8"),
        ("sad", "4 dot4a, 4 ld64, 4 or, 8 perm, 1 st, 8 subus8"),
        ("brighten", "1 ld, 3 mac, 3 min, 6 perm, 3 sra, 1 st"),
        ("gamma", "1 ld, 3 ld8, 6 perm, 1 st"),
        ("butterflies", "32 add, 8 ld64, 8 st64, 32 sub"),
    ];
    for (name, expected) in cases {
        assert_eq!(census(&program(MEDIA, name), &MACHINES[0]), expected, "{name}");
    }
}

#[test]
fn a_fault_names_its_index() {
    let (program, machine) = (program(CONTROL, "unguarded_index"), &MACHINES[0]);
    let lowered = lowered(&program, machine, FULL_BUDGET);
    for (index, place, len) in [(4i16, "i + 1", 5), (-1, "i", 4)] {
        let code =
            run(&program, &lowered, machine, &[index.to_le_bytes().repeat(6), vec![0; 120]]).unwrap_err();
        let fault = lowered.faults[(code - harness::FIRST_FAULT) as usize];
        assert_eq!(program.sources.snippet(fault.span), place);
        assert_eq!(fault.cause, flow_lower::Cause::IndexOutOfRange { len });
    }
}

#[test]
fn a_small_store_gets_less_unrolling() {
    let program = transform("dct", "i16", 8, false);
    let machine = Machine::parse("small", "base = \"tiny\"\nmicrocode_words = 64").unwrap();
    let kernel = compiled(&program, &machine).unwrap();
    assert!(kernel.schedule.microcode.len() <= 64);
    assert!(kernel.convention.arguments.iter().contains(&Word::Tables));
    assert_eq!(kernel.convention.workspace_bytes, 128);
}

#[test]
fn the_main_loop_is_where_most_time_goes() {
    let source = "kernel k(in x: [i32; 2], out y: i32) {
        for i in 0..3000 { y = y * 3 + x[0]; }
        for j in 0..90000 { y = y * 5 + x[1]; }
        for i in 0..3000 { y = y * 7 + x[0]; }
    }";
    let program = program(source, "k");
    let kernel = compiled(&program, &MACHINES[2]).unwrap();
    assert!(program.sources.snippet(kernel.main_loop().span).starts_with("for j"));
}

#[test]
fn refusals_name_the_place_and_the_cause() {
    let doubling = (1..30).map(|n| format!("fn f{n}(x: i32) -> i32 {{ f{0}(f{0}(x)) }}", n - 1)).join("\n");
    let huge = format!(
        "fn f0(x: i32) -> i32 {{ x * x + 1 }}\n{doubling}\nkernel k(in x: i32, out y: i32) {{ y = f29(x); }}"
    );
    let no_bytes = Machine::parse("words", "base = \"tiny\"\nunits.srf.ops = [\"ld\", \"st\"]").unwrap();
    let cases = [
        ("kernel k(in x: i32, out y: u8) { y = 1; }", "no unit of the machine has `st8`", "y"),
        ("kernel k(in x: [u32; 9000], out y: u32) { y = x[0]; }", "takes 36000 bytes", "k"),
        (&huge, "more than 131072 operations", "x"),
    ];
    for (source, cause, place) in cases {
        let program = program(source, "k");
        let error = compiled(&program, &no_bytes).unwrap_err();
        assert!(error.message.contains(cause), "{}", error.message);
        assert!(program.sources.snippet(error.labels[0].span).contains(place), "{error:?}");
    }
}
