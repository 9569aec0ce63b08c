//! Many faults in one design. A number in spare bits of the stimulus switches one on, or none if it is zero.

use std::cmp::Reverse;

use flow_machine::probe::Stimulus;
use flow_rtlgen::{File, TOP};
use itertools::Itertools;

use crate::Fault;

/// The number's place in the word of pins.
const FIRST_BIT: u32 = 16;
const NUMBER: &str = "flow_bench.dut.fault_number";

/// The faults are numbered from 1.
pub fn plant(files: &[File], faults: &[Fault]) -> Vec<File> {
    let plant_in = |file: &File| {
        let own = (1..).zip(faults).filter(|(_, fault)| fault.file == file.path);
        // The original stays in place, between what is inserted before and after it.
        let mut insertions = Vec::new();
        for (number, Fault { site, replacement, .. }) in own {
            let [before, after] = match replacement {
                Some(faulty) => [format!("({NUMBER} == {number} ? ({faulty}) : ("), "))".into()],
                None => [format!("begin if ({NUMBER} != {number}) "), " end".into()],
            };
            insertions.extend([(site.start, before), (site.end, after)]);
        }
        if file.path == format!("{TOP}.v") {
            // As a register, it leaves the logic independent of the bench's inputs, which simulates faster.
            let pins = 32 * Stimulus::Pins as u32 + FIRST_BIT;
            let register = format!(
                "reg [15:0] fault_number = 0;\nalways @(posedge aclk) fault_number <= flow_bench.stimulus_i[{pins}+:16];\n"
            );
            insertions.extend(file.text.rfind("endmodule").map(|end| (end, register)));
        }
        let mut planted = file.clone();
        for (place, text) in insertions.into_iter().sorted_by_key(|&(place, _)| Reverse(place)) {
            planted.text.insert_str(place, &text);
        }
        planted
    };
    files.iter().map(plant_in).collect()
}

pub fn switch_on(number: u16, stimulus: &mut [u32]) {
    stimulus[Stimulus::Pins as usize] |= u32::from(number) << FIRST_BIT;
}
