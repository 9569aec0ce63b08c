//! The stream controller: a stack machine that issues loads, kernels and stores through a scoreboard.
//!
//! Code and data share one memory, addressed in words. An instruction is a word: the opcode in its low byte, a
//! signed 24-bit immediate above. Most take 3 cycles; `load`, `fetch` and `mul` 4; shifts 4 plus their count;
//! divisions 36; `relay` 4 plus 2 for each word.
//!
//! `issue` claims a scoreboard slot, waiting until that slot's last operation has finished, and records the slots
//! whose *present* operations must finish before the new one starts. Its words follow by `send`. Each [`Queue`]
//! starts and finishes its operations in order; a load or store may start before the one ahead has finished.
//! A load has finished when its last byte is in its bank, a store when memory has answered.
//!
//! A bank's row that is being written from one side must not be touched from the other.

use crate::host::{Fault, JobRegister};
use crate::{Machine, image};

pub const STACK_WORDS: usize = 16;
pub const SLOTS: usize = 16;
/// The words that each queue holds. `issue` takes one.
pub const QUEUE_WORDS: usize = 32;
/// The address of the boot ROM.
pub const BOOT_ADDRESS: u32 = 1 << 20;
/// The width of a transfer's counts.
pub const COUNT_BITS: u32 = 24;
/// Ends the words of a `relay`.
pub const RELAY_END: u32 = u32::MAX;

macro_rules! opcodes {
    ($($opcode:ident $name:literal $has_immediate:literal $meaning:literal;)*) => {
        /// In each meaning, the stack before and after has its top on the right.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Opcode { $(#[doc = $meaning] $opcode,)* }

        impl Opcode {
            pub const ALL: &[Opcode] = &[$(Opcode::$opcode,)*];

            pub const fn name(self) -> &'static str {
                match self { $(Opcode::$opcode => $name,)* }
            }

            pub const fn has_immediate(self) -> bool {
                match self { $(Opcode::$opcode => $has_immediate,)* }
            }

            pub const fn meaning(self) -> &'static str {
                match self { $(Opcode::$opcode => $meaning,)* }
            }
        }
    };
}

opcodes! {
    Halt "halt" false "code -- : ends the run once transfers and the kernel under way end; a code other than 0 is a fault; operations not yet started are dropped";
    Push "push" true "-- immediate";
    Extend "extend" true "a -- a * 256 + the immediate's low byte";
    Host "host" true "-- the image's address for immediate 0, the job's for 1";
    Load "load" true "-- the word at the immediate";
    Store "store" true "value -- : writes it at the immediate";
    Fetch "fetch" false "address -- the word there";
    Put "put" false "value address -- value : writes it there";
    Dup "dup" false "a -- a a";
    Drop "drop" false "a --";
    Add "add" false "a b -- a + b";
    Sub "sub" false "a b -- a - b";
    Mul "mul" false "a b -- a * b";
    Divu "divu" false "a b -- a / b, unsigned; all ones if b is 0";
    Remu "remu" false "a b -- a % b, unsigned; a if b is 0";
    And "and" false "a b -- their bitwise and";
    Or "or" false "a b -- their bitwise or";
    Xor "xor" false "a b -- their exclusive or";
    Shl "shl" false "a b -- a shifted left by the low 5 bits of b";
    Shr "shr" false "a b -- a shifted right, filling with zeros";
    Sra "sra" false "a b -- a shifted right, filling with its sign";
    Eq "eq" false "a b -- 1 if a = b, else 0";
    Lt "lt" false "a b -- 1 if a < b, signed";
    Ltu "ltu" false "a b -- 1 if a < b, unsigned";
    Jump "jump" true "-- : goes to the immediate";
    JumpZero "jumpz" true "a -- : goes to the immediate if a is 0";
    Call "call" true "-- the next address : goes to the immediate";
    Return "return" false "address -- : goes there";
    Issue "issue" true "word -- : begins an operation on the immediate's queue; the word is its slot plus 256 times the mask of slots that it waits for";
    Send "send" true "word -- : appends it to the immediate's queue";
    Wait "wait" false "mask -- : waits until those slots are free";
    Relay "relay" true "word -- : sends it, then the words behind this instruction up to one that is all ones, and goes on from there";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub opcode: Opcode,
    pub immediate: i32,
}

impl Opcode {
    pub const fn with(self, immediate: i32) -> Instruction {
        Instruction { opcode: self, immediate }
    }

    pub const fn bare(self) -> Instruction {
        self.with(0)
    }

    /// Whether its immediate is a [`Queue`].
    pub const fn names_a_queue(self) -> bool {
        matches!(self, Opcode::Issue | Opcode::Send | Opcode::Relay)
    }
}

impl Instruction {
    pub const IMMEDIATES: std::ops::Range<i32> = -(1 << 23)..1 << 23;

    pub const fn encode(self) -> u32 {
        (self.immediate as u32) << 8 | self.opcode as u32
    }

    /// `None` for a word that is no instruction.
    #[inline]
    pub fn decode(word: u32) -> Option<Instruction> {
        let instruction = Opcode::ALL.get(word as usize & 0xff)?.with(word as i32 >> 8);
        let allowed = match instruction.opcode {
            opcode if opcode.names_a_queue() => 0..Queue::ALL.len() as i32,
            Opcode::Host => 0..2,
            opcode if opcode.has_immediate() => Instruction::IMMEDIATES,
            _ => 0..1,
        };
        allowed.contains(&instruction.immediate).then_some(instruction)
    }

    /// The one or two instructions that push any word.
    pub fn constant(value: u32) -> Vec<Instruction> {
        match value as i32 {
            small if Instruction::IMMEDIATES.contains(&small) => vec![Opcode::Push.with(small)],
            large => vec![Opcode::Push.with(large >> 8), Opcode::Extend.with(large & 0xff)],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Queue {
    /// Takes a [`Transfer`] from memory to banks.
    Load,
    /// Takes [`kernel_call`]'s word, then the arguments.
    Kernel,
    /// Takes a [`Transfer`] from banks to memory.
    Store,
}

impl Queue {
    pub const ALL: [Queue; 3] = [Queue::Load, Queue::Kernel, Queue::Store];

    pub const fn name(self) -> &'static str {
        match self {
            Queue::Load => "load",
            Queue::Kernel => "kernel",
            Queue::Store => "store",
        }
    }
}

/// The word that `issue` takes.
pub const fn issue_word(slot: u32, waits_for: u32) -> u32 {
    slot | waits_for << 8
}

/// The first word of a kernel call, which runs on lanes `0..lanes`. The arguments follow, for scalars 1 and up;
/// by convention the first is the number of records in each lane.
pub const fn kernel_call(entry: u32, arguments: u32, lanes: u32) -> u32 {
    entry | arguments << 16 | lanes << 24
}

/// Moves records between memory, where each is some evenly spaced segments, and banks, where each bank gets the
/// next `records` of them packed from `bank_address` on. No address or size needs any alignment, but every
/// segment costs at least one bus beat. Counts are at least 1 and below `1 << COUNT_BITS`; strides wrap.
///
/// `T` is a word, or whatever a compiler has in its place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Transfer<T = u32> {
    pub address: T,
    pub segment_bytes: T,
    /// In each record.
    pub segments: T,
    pub segment_stride: T,
    /// From the start of a record to the start of the next in its row.
    pub record_stride: T,
    /// The records that the first row still has.
    pub first_row_records: T,
    pub row_records: T,
    /// From the start of a row's last record to the start of the next row's first.
    pub row_stride: T,
    /// For each bank.
    pub records: T,
    /// In bytes. The microcode store is written in whole rows only, and never read.
    pub bank_address: T,
    /// From [`banks`] or [`BROADCAST`], and perhaps [`INDEXED`].
    pub banks: T,
}

pub const TRANSFER_WORDS: usize = 11;

/// `count` banks from number `first` on: lanes, [`Machine::controller_bank`], or from [`Machine::microcode_bank`].
pub const fn banks(first: u32, count: u32) -> u32 {
    count | first << 8
}

/// A load that writes one bank's worth of records to every lane.
pub const BROADCAST: u32 = banks(0, 1) | 1 << 16;

/// Each record but the first takes its address from the queue, in place of the record and row strides.
pub const INDEXED: u32 = 1 << 17;

impl<T: From<u32> + Clone> Transfer<T> {
    /// Deals memory from `address` on to the banks, `bytes` to each.
    pub fn sequential(address: T, bytes: T, bank_address: T, banks: T) -> Self {
        Transfer {
            address,
            segment_bytes: bytes.clone(),
            segments: 1.into(),
            segment_stride: 0.into(),
            record_stride: 0.into(),
            first_row_records: 1.into(),
            row_records: 1.into(),
            row_stride: bytes,
            records: 1.into(),
            bank_address,
            banks,
        }
    }
}

macro_rules! transfer_words {
    ($($field:ident),*) => {
        impl Transfer {
            pub const WORD_NAMES: [&str; TRANSFER_WORDS] = [$(stringify!($field)),*];
        }

        impl<T> Transfer<T> {
            /// The words in the order in which they are sent.
            pub fn into_words(self) -> [T; TRANSFER_WORDS] {
                [$(self.$field),*]
            }

            pub fn from_words([$($field),*]: [T; TRANSFER_WORDS]) -> Self {
                Transfer { $($field),* }
            }
        }
    };
}

transfer_words!(
    address,
    segment_bytes,
    segments,
    segment_stride,
    record_stride,
    first_row_records,
    row_records,
    row_stride,
    records,
    bank_address,
    banks
);

/// The ROM that runs at each start. It loads the image's header to address 0, checks it, loads the image's code
/// behind it, and jumps there with an empty stack and every slot free.
pub fn boot_program(machine: &Machine) -> Vec<Instruction> {
    use Opcode::*;
    let load_image = |code: &mut Vec<Instruction>, bytes: Instruction| {
        code.extend([Push.with(0), Issue.with(Queue::Load as i32)]);
        let bank = banks(machine.controller_bank(), 1);
        let words = Transfer::sequential(0, 0, 0, bank).into_words().map(|word| Push.with(word as i32));
        let transfer = Transfer {
            address: Host.with(JobRegister::Image as i32),
            segment_bytes: bytes,
            ..Transfer::from_words(words)
        };
        code.extend(transfer.into_words().into_iter().flat_map(|word| [word, Send.with(Queue::Load as i32)]));
        code.extend([Push.with(1), Wait.bare()]);
    };
    let mut code = Vec::new();
    load_image(&mut code, Push.with(4 * image::HEADER_WORDS as i32));
    for (word, expected, fault) in [
        (image::Header::Magic, image::MAGIC, Fault::NotAnImage),
        (image::Header::Version, image::VERSION, Fault::NotAnImage),
        (image::Header::MachineHash, machine.hash(), Fault::WrongMachine),
    ] {
        code.push(Load.with(word as i32));
        code.extend(Instruction::constant(expected));
        let matched = BOOT_ADDRESS as i32 + code.len() as i32 + 4;
        code.extend([Xor.bare(), JumpZero.with(matched), Push.with(fault as i32), Halt.bare()]);
    }
    load_image(&mut code, Load.with(image::Header::ControllerBytes as i32));
    code.push(Jump.with(image::HEADER_WORDS as i32));
    code
}
