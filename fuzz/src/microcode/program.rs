//! Builds a controller program, and works out byte by byte what its transfers leave in memory.

use fastrand::Rng;
use flow_machine::controller::{
    BROADCAST, INDEXED, Instruction, Opcode, Queue, RELAY_END, SLOTS, Transfer, banks, issue_word,
    kernel_call,
};
use flow_machine::image::{Contents, HEADER_WORDS, Header, Section};
use flow_machine::microcode::{self, Layout};
use flow_machine::{Image, Machine};

use super::kernels::{ARGUMENTS, WINDOW_BYTES};

pub const DATA_ADDRESS: u32 = 0x4000_0000;
pub const DATA_BYTES: u32 = 1 << 16;
/// Loads use the lower half of the data and stores the upper, so that they may overlap in time.
const HALF: u32 = DATA_BYTES / 2;

pub struct Program<'a> {
    machine: &'a Machine,
    code: Vec<Instruction>,
    /// Words that take the place of instructions.
    data: Vec<(usize, u32)>,
    sections: Vec<Section>,
    issued: u32,
    memory: Vec<u8>,
    banks: Vec<Vec<u8>>,
}

impl<'a> Program<'a> {
    pub fn new(machine: &'a Machine, memory: Vec<u8>) -> Self {
        let banks = vec![vec![0; machine.bank_bytes as usize]; machine.lanes as usize];
        Program {
            machine,
            code: Vec::new(),
            data: Vec::new(),
            sections: Vec::new(),
            issued: 0,
            memory,
            banks,
        }
    }

    pub fn finish(mut self) -> (Image, Vec<u8>) {
        self.code.extend([
            Opcode::Push.with(0xffff),
            Opcode::Wait.bare(),
            Opcode::Push.with(0),
            Opcode::Halt.bare(),
        ]);
        let mut controller: Vec<_> = self.code.iter().map(|instruction| instruction.encode()).collect();
        for (index, word) in self.data {
            controller[index] = word;
        }
        (Image { controller, sections: self.sections, manifest: String::new() }, self.memory)
    }

    /// Gives the new operation's slot as a mask.
    fn issue(
        &mut self,
        queue: Queue,
        waits_for: u32,
        words: impl IntoIterator<Item = Vec<Instruction>>,
    ) -> u32 {
        let slot = self.issued % SLOTS as u32;
        self.issued += 1;
        self.code.extend(Instruction::constant(issue_word(slot, waits_for)));
        self.code.push(Opcode::Issue.with(queue as i32));
        for word in words {
            self.code.extend(word);
            self.code.push(Opcode::Send.with(queue as i32));
        }
        1 << slot
    }

    fn transfer(&mut self, queue: Queue, waits_for: u32, transfer: Transfer) -> u32 {
        let (mut record_address, mut row_left) =
            (transfer.address - DATA_ADDRESS, transfer.first_row_records);
        let (indexed, plain) = (transfer.banks & INDEXED != 0, transfer.banks & !INDEXED);
        let mut addresses = Vec::new();
        for bank in 0..plain & 0xff {
            let mut offset = transfer.bank_address as usize;
            for _ in 0..transfer.records {
                addresses.push(DATA_ADDRESS + record_address);
                for segment in 0..transfer.segments {
                    let bytes = transfer.segment_bytes as usize;
                    let memory = &mut self.memory
                        [(record_address + segment * transfer.segment_stride) as usize..][..bytes];
                    for (lane, contents) in (0..).zip(&mut self.banks) {
                        if plain == BROADCAST || lane == (plain >> 8) + bank {
                            match queue {
                                Queue::Load => contents[offset..][..bytes].copy_from_slice(memory),
                                _ => memory.copy_from_slice(&contents[offset..][..bytes]),
                            }
                        }
                    }
                    offset += bytes;
                }
                row_left -= 1;
                record_address += if row_left == 0 { transfer.row_stride } else { transfer.record_stride };
                row_left = if row_left == 0 { transfer.row_records } else { row_left };
            }
        }
        if !indexed {
            return self.issue(queue, waits_for, transfer.into_words().map(Instruction::constant));
        }
        let [words @ .., last] = Transfer { record_stride: 0, row_stride: 0, ..transfer }.into_words();
        let slot = self.issue(queue, waits_for, words.map(Instruction::constant));
        self.code.extend([Opcode::Push.with(last as i32), Opcode::Relay.with(queue as i32)]);
        for &word in addresses[1..].iter().chain(&[RELAY_END]) {
            self.data.push((self.code.len(), word));
            self.code.push(Opcode::Halt.bare());
        }
        slot
    }

    /// Writes the first two windows of every bank, which are all that later steps read.
    pub fn fill_banks(&mut self, rng: &mut Rng) {
        let address = DATA_ADDRESS + rng.u32(..4096);
        self.transfer(
            Queue::Load,
            0,
            Transfer::sequential(address, 2 * WINDOW_BYTES, 0, banks(0, self.machine.lanes)),
        );
    }

    /// Each load fills one window while a store empties the other.
    pub fn random_transfers(&mut self, rng: &mut Rng) {
        let mut before = 0xffff;
        for round in 0..8 {
            let load = self.random_transfer(rng, 0, round % 2);
            let load = if round == 5 { Transfer { banks: BROADCAST, ..load } } else { load };
            let store = self.random_transfer(rng, HALF, 1 - round % 2);
            before = self.transfer(Queue::Load, before, load) | self.transfer(Queue::Store, before, store);
        }
    }

    fn random_transfer(&self, rng: &mut Rng, base: u32, window: u32) -> Transfer {
        let (segments, records) = if rng.bool() { (1, 1) } else { (rng.u32(1..5), rng.u32(1..6)) };
        let most = WINDOW_BYTES / (segments * records);
        let segment_bytes = if rng.bool() { rng.u32(1..=most) } else { rng.u32(1..=most.min(20)) };
        let (first, stride) = (rng.u32(..self.machine.lanes), HALF / 2 / (records * self.machine.lanes));
        Transfer {
            address: DATA_ADDRESS + base + rng.u32(..HALF / 4),
            segment_bytes,
            segments,
            segment_stride: rng.u32(..300),
            record_stride: rng.u32(..stride),
            first_row_records: rng.u32(1..4),
            row_records: rng.u32(1..4),
            row_stride: rng.u32(..stride),
            records,
            bank_address: window * WINDOW_BYTES
                + rng.u32(..=WINDOW_BYTES - segment_bytes * segments * records),
            banks: banks(first, rng.u32(1..=self.machine.lanes - first))
                | if rng.u8(..3) == 0 { INDEXED } else { 0 },
        }
    }

    /// Every result is stored, so the lockstep sees it.
    pub fn random_arithmetic(&mut self, rng: &mut Rng) {
        use Opcode::*;
        let cell = self.machine.controller_bytes as i32 / 4 - 1 - rng.i32(0..16);
        for opcode in [Add, Sub, Mul, Divu, Remu, And, Or, Xor, Shl, Shr, Sra, Eq, Lt, Ltu] {
            self.code.extend(
                [0, 1].into_iter().flat_map(|_| Instruction::constant(super::kernels::corner_word(rng))),
            );
            self.code.extend([opcode.bare(), Push.with(cell), Put.bare(), Dup.bare()]);
            let skip = (HEADER_WORDS + self.code.len()) as i32 + 3;
            self.code.extend([JumpZero.with(skip), Load.with(cell), Store.with(cell - 1), Drop.bare()]);
        }
        let here = (HEADER_WORDS + self.code.len()) as i32;
        self.code.extend([
            Call.with(here + 2),
            Jump.with(here + 8),
            Push.with(cell),
            Fetch.bare(),
            Host.with(1),
        ]);
        self.code.extend([Xor.bare(), Store.with(cell), Return.bare()]);
    }

    /// Loads a kernel somewhere in the store, and calls it on all lanes and on some.
    pub fn call_twice(&mut self, rng: &mut Rng, kernel: Vec<microcode::Instruction>) {
        let (machine, length) = (self.machine, kernel.len() as u32);
        let entry = rng.u32(..=machine.microcode_words - length);
        let columns = banks(machine.microcode_bank(), Layout::of(machine).columns);
        let load = Transfer::sequential(0, length * machine.bus_bytes, entry * machine.bus_bytes, columns);
        let mut words = load.into_words().map(Instruction::constant);
        words[0] = vec![Opcode::Host.with(0), Opcode::Load.with(Header::Sections as i32), Opcode::Add.bare()];
        self.issue(Queue::Load, 0, words);
        self.sections.push(Section { name: "random".into(), contents: Contents::Microcode(kernel) });
        for lanes in [machine.lanes, rng.u32(1..=machine.lanes)] {
            let mut words = vec![kernel_call(entry, ARGUMENTS, lanes), rng.u32(..7), rng.u32(..WINDOW_BYTES)];
            words.resize_with(1 + ARGUMENTS as usize, || rng.u32(..));
            self.issue(Queue::Kernel, 0xffff, words.into_iter().map(Instruction::constant));
        }
    }

    /// A transfer between the controller's first words and an address with no memory.
    pub fn reach_nowhere(&mut self, queue: Queue) {
        let bank = if queue == Queue::Load { 0 } else { self.machine.controller_bank() };
        let transfer = Transfer::sequential(0x9000_0000, 64, 0, banks(bank, 1));
        self.issue(queue, 0, transfer.into_words().map(Instruction::constant));
    }
}
