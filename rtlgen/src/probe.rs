//! Connects [`flow_machine::probe`] to the Verilog: which signal inside `flow_top` fills each part of a frame.
//!
//! The testbench reaches in by hierarchical names, so the synthesizable Verilog has no probe of its own.

use flow_machine::microcode::Layout;
use flow_machine::probe::{Bit, ENABLE_BIT, PinIn, Probe, Stimulus, Word};
use flow_machine::{Machine, PortId, UnitKind};
use itertools::Itertools;

use crate::File;
use crate::verilog::identifier;

/// A compared signal, and its place in a frame.
#[derive(Clone, Debug)]
pub struct Signal {
    /// Dotted, as in `lane3.alu0_a.data`.
    pub name: String,
    pub word: usize,
    pub bit: u32,
    pub width: u32,
    pub part: Part,
    /// In Verilog, inside the bench: its value, and when that counts. It is zero at other times.
    pub expression: String,
    pub condition: String,
}

/// How far in the probe reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// The outputs of `flow_top`, which are all that a netlist has by name.
    Pins,
    Inside,
}

/// What a signal belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Other,
    Sequencer,
    Register { lane: usize, port: PortId },
    Memory { lane: usize, kind: UnitKind },
}

/// Signals that are zero in a frame unless a condition holds.
struct Group {
    condition: String,
    signals: Vec<Signal>,
}

#[derive(Default)]
struct Groups(Vec<Group>);

/// Adds signals to a group.
struct Adder<'a> {
    signals: &'a mut Vec<Signal>,
    condition: &'a str,
    scope: &'a str,
    part: Part,
}

impl Groups {
    fn when<'a>(&'a mut self, condition: impl Into<String>, scope: &'a str, part: Part) -> Adder<'a> {
        let group = self.0.push_mut(Group { condition: condition.into(), signals: Vec::new() });
        Adder { signals: &mut group.signals, condition: &group.condition, scope, part }
    }
}

impl Adder<'_> {
    fn at(
        &mut self,
        name: &str,
        (word, bit): (usize, u32),
        width: u32,
        expression: impl Into<String>,
    ) -> &mut Self {
        let name = format!("{}.{name}", self.scope);
        let (expression, condition) = (expression.into(), self.condition.into());
        self.signals.push(Signal { name, word, bit, width, part: self.part, expression, condition });
        self
    }

    fn bits(&mut self, name: &str, bit: Bit, width: u32, expression: &str) -> &mut Self {
        self.at(name, (Word::Bits as usize, bit as u32), width, expression)
    }

    fn word(&mut self, name: &str, word: Word, width: u32, expression: &str) -> &mut Self {
        self.at(name, (word as usize, 0), width, expression)
    }

    /// A pin of `flow_top`, in a scope that is its name's prefix.
    fn pin(&mut self, name: &str, place: (usize, u32), width: u32) -> &mut Self {
        self.at(name, place, width, format!("dut.{}_{name}", self.scope))
    }

    fn pin_bits(&mut self, pins: &[(&str, Bit, u32)]) {
        for &(name, bit, width) in pins {
            self.pin(name, (Word::Bits as usize, bit as u32), width);
        }
    }
}

fn groups(machine: &Machine, reach: Reach) -> Vec<Group> {
    let (probe, mut groups) = (Probe::of(machine), Groups::default());
    if reach == Reach::Inside {
        (0..machine.lanes as usize).for_each(|lane| lane_groups(&mut groups, machine, &probe, lane));
        control_groups(&mut groups, machine, &probe);
    }
    bus_groups(&mut groups, machine, &probe);
    groups.0
}

fn bus_groups(groups: &mut Groups, machine: &Machine, probe: &Probe) {
    groups.when("1'b1", "host", Part::Other).bits("irq", Bit::Interrupt, 1, "dut.irq");
    groups.when("1'b1", "s_axil", Part::Other).pin_bits(&[
        ("awready", Bit::HostAddressReady, 1),
        ("wready", Bit::HostDataReady, 1),
        ("bvalid", Bit::HostAnswerValid, 1),
        ("bresp", Bit::HostAnswer, 2),
        ("arready", Bit::HostReadReady, 1),
        ("rvalid", Bit::HostReadValid, 1),
        ("rresp", Bit::HostReadAnswer, 2),
    ]);
    groups.when("dut.s_axil_rvalid", "s_axil", Part::Other).pin(
        "rdata",
        (Word::HostReadData as usize, 0),
        32,
    );
    groups.when("1'b1", "m_axi", Part::Other).pin_bits(&[
        ("arvalid", Bit::ReadAddressValid, 1),
        ("rready", Bit::ReadReady, 1),
        ("awvalid", Bit::WriteAddressValid, 1),
        ("wvalid", Bit::WriteValid, 1),
        ("bready", Bit::AnswerReady, 1),
    ]);
    for (channel, address, burst) in
        [("ar", Word::ReadAddress, Word::ReadBurst), ("aw", Word::WriteAddress, Word::WriteBurst)]
    {
        let mut group = groups.when(format!("dut.m_axi_{channel}valid"), "m_axi", Part::Other);
        group.pin(&format!("{channel}addr"), (address as usize, 0), 32);
        let mut bit = 0;
        for (name, width) in [("len", 8), ("size", 3), ("burst", 2), ("cache", 4), ("prot", 3), ("id", 1)] {
            group.pin(&format!("{channel}{name}"), (burst as usize, bit), width);
            bit += width;
        }
    }
    groups
        .when("dut.m_axi_wvalid", "m_axi", Part::Other)
        .pin("wstrb", (probe.write_beat, 0), machine.bus_bytes)
        .pin("wdata", (probe.write_beat + probe.strobe_words, 0), 8 * machine.bus_bytes)
        .pin_bits(&[("wlast", Bit::WriteLast, 1)]);
}

fn control_groups(groups: &mut Groups, machine: &Machine, probe: &Probe) {
    let (pc_bits, scalar_bits) = (machine.microcode_words.ilog2(), machine.scalars.ilog2());
    groups
        .when("dut.microcontroller.issue", "sequencer", Part::Sequencer)
        .bits("issue", Bit::KernelIssue, 1, "dut.microcontroller.issue")
        .word("pc", Word::KernelPc, pc_bits, "dut.microcontroller.sequencer.issue_pc_q")
        .word("stages", Word::Stages, 32, "dut.microcontroller.stages");
    groups
        .when("dut.run && dut.microcontroller.scalar_write", "sequencer", Part::Sequencer)
        .bits("scalar_write", Bit::ScalarWrite, 1, "dut.microcontroller.scalar_write")
        .word("scalar_address", Word::ScalarAddress, scalar_bits, "dut.microcontroller.scalar_address")
        .word("scalar_data", Word::ScalarData, 32, "dut.microcontroller.scalar_data");
    groups.when("dut.run", "sequencer", Part::Sequencer).bits(
        "busy",
        Bit::KernelBusy,
        1,
        "dut.microcontroller.busy_o",
    );
    groups
        .when("dut.run", "controller", Part::Other)
        .word("pc", Word::ControllerPc, 21, "dut.controller.pc_q")
        .word("busy_slots", Word::BusySlots, 16, "dut.busy_slots")
        .bits("queue_push", Bit::QueuePush, 3, "dut.queue_push")
        .bits("write", Bit::ControllerWrite, 1, "dut.controller.write");
    groups.when("dut.run && dut.controller.write", "controller", Part::Other).word(
        "write_address",
        Word::ControllerAddress,
        21,
        "dut.controller.address",
    );
    groups.when("dut.run && (dut.controller.write || dut.queue_push != 0)", "controller", Part::Other).word(
        "data",
        Word::ControllerData,
        32,
        "dut.controller.write ? dut.controller_write_data[31:0] : dut.controller_top",
    );
    groups
        .when("dut.load_banks != 0", "load", Part::Other)
        .at(
            "banks",
            (probe.load_banks, 0),
            machine.microcode_bank() + Layout::of(machine).columns,
            "dut.load_banks",
        )
        .word("row", Word::LoadRow, crate::tables::row_bits(machine), "dut.load_row")
        .at("strobes", (probe.load_beat, 0), machine.bus_bytes, "dut.load_strobes")
        .at("data", (probe.load_beat + probe.strobe_words, 0), 8 * machine.bus_bytes, "dut.load_data");
    groups.when("1'b1", "host", Part::Other).bits("run", Bit::Run, 1, "dut.run").bits(
        "stop",
        Bit::Stop,
        1,
        "dut.stop",
    );
}

fn lane_groups(groups: &mut Groups, machine: &Machine, probe: &Probe, lane: usize) {
    let mut write = |name: &str,
                     part,
                     [control, data]: [usize; 2],
                     address_bits,
                     [enable, address, value]: [String; 3]| {
        let cluster = format!("dut.lane[{lane}].cluster");
        groups
            .when(format!("{cluster}.{enable}"), &format!("lane{lane}.{name}"), part)
            .at("write", (control + lane, ENABLE_BIT), 1, format!("{cluster}.{enable}"))
            .at("address", (control + lane, 0), address_bits, format!("{cluster}.{address}"))
            .at("data", (data + lane, 0), 32, format!("{cluster}.{value}"));
    };
    for (id, port) in machine.ports.iter_enumerated() {
        let (name, address_bits) = (identifier(&port.name), machine.files[port.file].registers.ilog2());
        let wires = ["enable", "address", "data"].map(|wire| format!("{name}_{wire}"));
        write(&name, Part::Register { lane, port: id }, probe.register_write(id), address_bits, wires);
    }
    if let Some(unit) = machine.unit_of(UnitKind::Scratchpad) {
        let wires =
            ["write_q", "address", "data_q"].map(|wire| format!("{}_unit.{wire}", machine.units[unit].name));
        let part = Part::Memory { lane, kind: UnitKind::Scratchpad };
        write("scratchpad", part, probe.scratchpad_write(), machine.scratchpad_words.ilog2(), wires);
    }
    let (at, bank) = (probe.srf_write(lane), format!("dut.lane[{lane}]"));
    groups
        .when(
            format!("{bank}.strobes != 0"),
            &format!("lane{lane}.bank"),
            Part::Memory { lane, kind: UnitKind::Srf },
        )
        .at("strobes", (at + 3, 0), machine.bus_bytes, format!("{bank}.strobes"))
        .at("row", (at, 0), (machine.bank_bytes / machine.bus_bytes).ilog2(), format!("{bank}.row"))
        .at("data", (at + 1, 0), (8 * machine.bus_bytes).min(64), format!("{bank}.write_data"));
}

/// Every compared signal, those nearest to the source program first.
pub fn signals(machine: &Machine, reach: Reach) -> Vec<Signal> {
    groups(machine, reach).into_iter().flat_map(|group| group.signals).collect()
}

/// The two files that the testbench includes: the sizes and places of what it drives, and the probe.
pub fn includes(machine: &Machine, reach: Reach) -> [File; 2] {
    let probe = Probe::of(machine);
    let places = [
        ("BUS_BITS", 8 * machine.bus_bytes as usize),
        ("STIMULUS_WORDS", probe.stimulus_words),
        ("FRAME_WORDS", probe.frame_words),
        ("RUNNING", PinIn::Running as usize),
        ("HOST_WRITES", PinIn::HostWrites as usize),
        ("HOST_READS", PinIn::HostReads as usize),
        ("READ_ADDRESS_READY", PinIn::ReadAddressReady as usize),
        ("READ_VALID", PinIn::ReadValid as usize),
        ("READ_LAST", PinIn::ReadLast as usize),
        ("READ_ERROR", PinIn::ReadError as usize),
        ("WRITE_ADDRESS_READY", PinIn::WriteAddressReady as usize),
        ("WRITE_READY", PinIn::WriteReady as usize),
        ("ANSWER_VALID", PinIn::AnswerValid as usize),
        ("ANSWER_ERROR", PinIn::AnswerError as usize),
        ("HOST_ADDRESS", 32 * Stimulus::HostAddress as usize),
        ("HOST_DATA", 32 * Stimulus::HostData as usize),
        ("READ_DATA", 32 * Stimulus::ReadData as usize),
    ];
    let places = places.iter().map(|(name, value)| format!("`define FLOW_{name} {value}\n")).collect();
    let record = |group: &Group| {
        format!(
            "if (({}) !== 1'b0) begin\n{}end\n",
            group.condition,
            group.signals.iter().map(record).join("")
        )
    };
    let probes = groups(machine, reach).iter().map(record).collect();
    [
        File { path: "flow_places.vh".into(), text: places },
        File { path: "flow_probe.vh".into(), text: probes },
    ]
}

fn record(Signal { word, bit, width, expression, .. }: &Signal) -> String {
    let part = |index: u32| {
        let bits = (width - 32 * index).min(32);
        let select = if *width > 32 { format!("[{}+:{bits}]", 32 * index) } else { String::new() };
        format!("  `FLOW_FRAME({}, {bit}, {bits}) = {expression}{select};\n", word + index as usize)
    };
    (0..width.div_ceil(32)).map(part).collect()
}
