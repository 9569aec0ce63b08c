//! A random controller program. Its code takes the lower half of the controller's memory; transfers use the
//! next quarter, and the code's own words the last.

use fastrand::Rng;
use flow_machine::controller::{
    BROADCAST, INDEXED, Instruction, Opcode, Queue, RELAY_END, SLOTS, STACK_WORDS, Transfer, banks,
    issue_word, kernel_call,
};
use flow_machine::host::{FIRST_SITE, Fault};
use flow_machine::image::{Contents, HEADER_WORDS, Header, Section};
use flow_machine::microcode::Layout;
use flow_machine::{Image, Machine};

use super::kernels::{self, Flavour};
use super::memory::Pages;
use super::transfers::{self, Transfers, Window, record_addresses};
use super::words::{any_size, corner_word, one_in, pick};

const ALL_SLOTS: u32 = (1 << SLOTS) - 1;
/// No round of transfers or call of a kernel takes more code.
const STEP_WORDS: usize = 400;

pub struct Program {
    pub image: Image,
    pub memory: Pages,
    /// The codes with which it may end early. Otherwise it ends with 0, once every transfer has.
    pub faults: Vec<u32>,
}

struct Builder<'a> {
    machine: &'a Machine,
    rng: &'a mut Rng,
    code: Vec<u32>,
    sections: Vec<Section>,
    transfers: Transfers<'a>,
    faults: Vec<u32>,
    /// Whether it may halt or meet a bus error while operations are under way.
    is_rough: bool,
}

pub fn random(machine: &Machine, rng: &mut Rng, memory: Pages, flavour: Flavour) -> Program {
    let (is_rough, transfers) = (one_in(rng, 3), Transfers::new(machine, memory));
    let mut builder = Builder {
        machine,
        rng,
        code: Vec::new(),
        sections: Vec::new(),
        transfers,
        faults: Vec::new(),
        is_rough,
    };
    // The code of the last halt lies under everything else, where any slip of the stack spoils it.
    builder.push(0);
    builder.fill_banks();
    builder.arithmetic();
    builder.rounds_of_transfers();
    builder.kernel(flavour);
    builder.wait(ALL_SLOTS);
    builder.emit([Opcode::Halt.bare()]);
    let Builder { code, sections, transfers, faults, .. } = builder;
    Program {
        image: Image { controller: code, sections, manifest: String::new() },
        memory: transfers.memory,
        faults,
    }
}

impl Builder<'_> {
    fn emit(&mut self, instructions: impl IntoIterator<Item = Instruction>) {
        self.code.extend(instructions.into_iter().map(Instruction::encode));
    }

    fn push(&mut self, word: u32) {
        self.emit(Instruction::constant(word));
    }

    fn here(&self) -> i32 {
        (HEADER_WORDS + self.code.len()) as i32
    }

    fn has_room(&self, steps: usize) -> bool {
        self.here() as usize + steps * STEP_WORDS < self.machine.controller_bytes as usize / 8
    }

    fn wait(&mut self, slots: u32) {
        self.push(slots);
        self.emit([Opcode::Wait.bare()]);
    }

    /// Gives the new operation's slot as a mask.
    fn issue(&mut self, queue: Queue, waits_for: u32) -> u32 {
        let (slot, needlessly) =
            (self.rng.u32(..SLOTS as u32), u32::from(one_in(self.rng, 4)) << self.rng.usize(..SLOTS));
        self.push(issue_word(slot, waits_for | needlessly));
        self.emit([Opcode::Issue.with(queue as i32)]);
        1 << slot
    }

    fn send(&mut self, queue: Queue, words: &[u32]) {
        let [first, rest @ ..] = words else { return };
        self.push(*first);
        if self.rng.bool() && !rest.contains(&RELAY_END) {
            self.emit([Opcode::Relay.with(queue as i32)]);
            self.code.extend(rest.iter().chain([&RELAY_END]));
        } else {
            self.emit([Opcode::Send.with(queue as i32)]);
            self.send(queue, rest);
        }
    }

    fn transfer(&mut self, queue: Queue, waits_for: u32, transfer: Transfer) -> u32 {
        let slot = self.issue(queue, waits_for);
        let mut words = transfer.into_words().to_vec();
        if transfer.banks & INDEXED != 0 {
            words = Transfer { record_stride: 0, row_stride: 0, ..transfer }.into_words().into();
            words.extend(record_addresses(&transfer).skip(1));
        }
        self.send(queue, &words);
        slot
    }

    fn random_transfer(&mut self, queue: Queue, waits_for: u32, window: &Window) -> u32 {
        let transfer = self.transfers.random(self.rng, queue, window);
        self.transfer(queue, waits_for, transfer)
    }

    /// Half of the bytes that transfers may use in each lane, or in the controller.
    fn window(&self, is_controllers: bool, half: u32) -> Window {
        let Machine { lanes, bank_bytes, controller_bytes, .. } = *self.machine;
        let (banks, start, size) = match is_controllers {
            true => (lanes..lanes + 1, controller_bytes / 2, controller_bytes / 8),
            false => (0..lanes, 0, bank_bytes / 2),
        };
        Window { banks, bytes: start + half * size..start + (half + 1) * size }
    }

    /// Writes all that later steps may read, with other words in each lane where kernels read most.
    fn fill_banks(&mut self) {
        let Machine { lanes, bank_bytes, .. } = *self.machine;
        let own = self.window(true, 0).bytes.start..self.window(true, 1).bytes.end;
        let fills =
            [(BROADCAST, 0..bank_bytes), (banks(0, lanes), 0..kernels::OWN_BYTES), (banks(lanes, 1), own)];
        for (banks, bytes) in fills {
            let transfer = self.transfers.sequential(self.rng, Queue::Load, banks, bytes);
            self.transfer(Queue::Load, 0, transfer);
        }
    }

    /// In each round, loads write one half of the banks while stores read the other.
    fn rounds_of_transfers(&mut self) {
        let mut before = ALL_SLOTS;
        for round in 0..self.rng.u32(..8) {
            if !self.has_room(2) {
                break;
            }
            let mut issued = 0;
            for _ in 0..self.rng.u32(2..=5) {
                let (queue, half) =
                    pick(self.rng, &[(Queue::Load, round % 2), (Queue::Store, 1 - round % 2)]);
                let is_controllers = one_in(self.rng, 8);
                issued |= self.random_transfer(queue, before, &self.window(is_controllers, half));
                self.perhaps_break_off(queue, before, &self.window(false, half));
            }
            // The controller may wait in place of the operations.
            before |= issued;
            if one_in(self.rng, 4) {
                self.wait(std::mem::take(&mut before));
            }
        }
    }

    /// Halts, or goes to memory that is not there.
    fn perhaps_break_off(&mut self, queue: Queue, waits_for: u32, window: &Window) {
        if !self.is_rough || !one_in(self.rng, 5) {
            return;
        }
        if one_in(self.rng, 3) {
            let stray = transfers::random(self.rng, window, false);
            let (address, segment_stride, record_stride, row_stride) =
                (self.transfers.memory.nowhere(), 3, 5, 7);
            self.transfer(
                queue,
                waits_for,
                Transfer { address, segment_stride, record_stride, row_stride, ..stray },
            );
            self.faults.extend([Fault::ReadError, Fault::WriteError].map(|fault| fault as u32));
        } else {
            let code = self.fault_code();
            self.push(code);
            // A halt in the very cycles in which an idle engine starts.
            if self.rng.bool() {
                self.wait(ALL_SLOTS);
                let start = window.bytes.start;
                let short = self.transfers.sequential(
                    self.rng,
                    queue,
                    banks(window.banks.start, 1),
                    start..start + 4,
                );
                self.transfer(queue, 0, short);
            }
            self.emit([Opcode::Halt.bare()]);
        }
    }

    fn fault_code(&mut self) -> u32 {
        *self.faults.push_mut(self.rng.u32(FIRST_SITE..1 << 16))
    }

    /// Every result is stored, so the lockstep sees it.
    fn arithmetic(&mut self) {
        use Opcode::*;
        let words = self.machine.controller_bytes as i32 / 4;
        let [cell, other, routine] =
            [0, 1, 2].map(|which| words - 1 - which - 4 * self.rng.i32(0..words / 16));
        let depth = self.rng.usize(..=STACK_WORDS - 5);
        for _ in 0..depth {
            let word = corner_word(self.rng);
            self.push(word);
        }
        for opcode in [Add, Sub, Mul, Divu, Remu, And, Or, Xor, Shl, Shr, Sra, Eq, Lt, Ltu] {
            let [a, b] = [(); 2].map(|()| corner_word(self.rng));
            let nearly_a = a ^ 1 << self.rng.u32(..32);
            for word in [a, pick(self.rng, &[a, nearly_a, b, b, b])] {
                self.push(word);
            }
            self.emit([opcode.bare(), Push.with(cell), Put.bare(), Dup.bare()]);
            self.emit([
                JumpZero.with(self.here() + 3),
                Load.with(cell),
                Store.with(other),
                Store.with(other),
            ]);
        }
        // A routine far up in memory, which returns at once.
        self.push(Return.bare().encode());
        self.emit([Store.with(routine), Call.with(routine), Jump.with(self.here() + 4), Halt.bare()]);
        self.emit([
            Push.with(cell),
            Fetch.bare(),
            Host.with(1),
            Xor.bare(),
            Dup.bare(),
            Drop.bare(),
            Store.with(cell),
        ]);
        self.emit(std::iter::repeat_n(Store.with(cell), depth));
    }

    /// Loads a kernel somewhere in the store and calls it, while transfers use the controller's memory.
    fn kernel(&mut self, flavour: Flavour) {
        let machine = self.machine;
        let arguments = any_size(self.rng, machine.scalars) - 1;
        let site = self.fault_code();
        let kernel = kernels::random(machine, self.rng, flavour, arguments, site);
        let length = kernel.len() as u32;
        self.sections.push(Section { name: "random".into(), contents: Contents::Microcode(kernel) });

        let entry = self.rng.u32(..=machine.microcode_words - length);
        let columns = banks(machine.microcode_bank(), Layout::of(machine).columns);
        let load = Transfer::sequential(0, length * machine.bus_bytes, entry * machine.bus_bytes, columns);
        self.wait(ALL_SLOTS);
        self.issue(Queue::Load, 0);
        self.emit([Opcode::Host.with(0), Opcode::Load.with(Header::Sections as i32), Opcode::Add.bare()]);
        self.emit([Opcode::Send.with(Queue::Load as i32)]);
        self.send(Queue::Load, &load.into_words()[1..]);
        for call in 0..3 {
            let lanes = if call == 0 { machine.lanes } else { any_size(self.rng, machine.lanes) };
            let mut words = vec![kernel_call(entry, arguments, lanes)];
            words.extend((0..arguments).map(|_| corner_word(self.rng)));
            self.issue(Queue::Kernel, ALL_SLOTS);
            self.send(Queue::Kernel, &words);
            if !self.has_room(1) {
                break;
            }
        }
        for (queue, half) in [(Queue::Load, 0), (Queue::Store, 1)] {
            self.random_transfer(queue, 0, &self.window(true, half));
            self.perhaps_break_off(queue, 0, &self.window(true, half));
        }
    }
}
