//! Graphs that strain a machine, and the errors for those that do not fit.

use flow_ir::{Kernel, Trips};
use flow_machine::Op;
use flow_schedule::ScheduleError;
use itertools::Itertools;

use crate::draft::{Draft, constant, uniform};
use crate::{checked, machine, preset, transforms};

/// Loads words, sums them, and stores each plus the sum in its place: all of them are live at once.
fn crowd(words: u32) -> Kernel {
    Draft::kernel(2, |draft| {
        draft.each(Trips::Records, |draft, record| {
            let place = |word| uniform(1, &[(record, 4 * words as i32)], 4 * word);
            let loaded: Vec<_> = (0..words).map(|word| draft.load(place(word))).collect();
            let mut sums = loaded.clone();
            while sums.len() > 1 {
                sums = sums
                    .chunks(2)
                    .map(|two| draft.op(Op::Add, &[&two[0], two.get(1).unwrap_or(&constant(1))]))
                    .collect();
            }
            for (word, value) in (0..).zip(&loaded) {
                let result = draft.op(Op::Xor, &[value, &sums[0]]);
                draft.store(place(word), &result);
            }
        });
    })
}

#[test]
fn hundreds_of_live_values_spill() {
    let schedule = checked(&crowd(250), &preset("tiny")).unwrap();
    assert!(schedule.loops[0].spills > 250);
}

#[test]
fn without_a_scratchpad_words_are_loaded_again() {
    let report = &checked(&crowd(100), &machine("base = 'tiny'\nunits.pad.count = 0")).unwrap().loops[0];
    assert!(report.spills == 0 && report.copies > 0);
}

#[test]
fn files_of_four_registers_are_enough() {
    let cramped = machine(
        "base = 'imagine'\nmicrocode_words = 4096\n[units]\nalu.registers = 4\nmul.registers = 4\nsrf.registers = 4\npad.registers = 4",
    );
    checked(&transforms::whole(&cramped, 8, true), &cramped).unwrap();
}

#[test]
fn what_ran_out_is_named() {
    let refusal = |kernel: &Kernel, text: &str| {
        checked(kernel, &machine(&format!("base = 'tiny'\n{text}"))).unwrap_err()
    };
    let scratchpad = refusal(&crowd(100), "scratchpad_words = 16");
    assert!(
        matches!(scratchpad, ScheduleError::Scratchpad { needed: 17..=100, available: 16 }),
        "{scratchpad}"
    );
    let block = transforms::whole(&preset("tiny"), 8, false);
    let registers = refusal(&block, "[units]\npad.count = 0\nalu.registers = 4\nmul.registers = 4");
    assert!(matches!(registers, ScheduleError::Registers { available: 4, .. }), "{registers}");
    let microcode = refusal(&crowd(40), "microcode_words = 64");
    assert!(matches!(microcode, ScheduleError::Microcode { needed: 80.., available: 64 }), "{microcode}");

    let strides = Draft::kernel(2, |draft| {
        draft.each(Trips::Records, |draft, record| {
            (1..=6).for_each(|step| _ = draft.load(uniform(1, &[(record, 4 * step)], 0)))
        });
    });
    assert_eq!(refusal(&strides, "scalars = 8"), ScheduleError::Scalars { needed: 10, available: 8 });

    let sum = |op| Draft::kernel(2, |draft| _ = draft.op(op, &[&constant(1), &uniform(1, &[], 0)]));
    assert_eq!(refusal(&sum(Op::Add8), "").to_string(), "no unit of the machine has `add8`");
    assert_eq!(
        refusal(&sum(Op::Sub), "units.alu.scalars = []").to_string(),
        "the machine has no way to bring an argument or a loop's index to input `b` of `sub`"
    );
}

#[test]
fn the_same_graph_gives_the_same_code() {
    let machine = preset("default");
    let kernel = transforms::whole(&machine, 4, true);
    let [first, second] = [(); 2].map(|()| flow_schedule::schedule(&kernel, &machine).unwrap().microcode);
    assert_eq!(first, second);
}

#[test]
fn the_shortest_loops_run_any_number_of_times() {
    let machine = preset("imagine");
    for (trips, steps) in (1..=7).cartesian_product(0..6) {
        let kernel = Draft::kernel(2, |draft| {
            let last = draft.repeat(&[constant(0)], |draft, index, _| {
                let first = uniform(1, &[(index, 3)], 0);
                (
                    Trips::Fixed(trips),
                    vec![(0..steps).fold(first, |value, _| draft.op(Op::Sub, &[&constant(0), &value]))],
                )
            });
            draft.store(uniform(1, &[], 0), &last[0]);
        });
        checked(&kernel, &machine).unwrap();
    }
}
