//! An image that does one stream operation after another.

use flow_machine::controller::{Instruction, Opcode, Queue, Transfer, banks, kernel_call};
use flow_machine::image::{Contents, Header, Section};
use flow_machine::{Image, Machine, microcode};

use crate::{Error, Result};

#[derive(Default)]
pub struct Script {
    code: Vec<Instruction>,
    sections: Vec<Section>,
}

/// Code that pushes a word.
#[derive(Clone)]
struct Word(Vec<Instruction>);

impl From<u32> for Word {
    fn from(value: u32) -> Word {
        Word(Instruction::constant(value))
    }
}

impl Script {
    /// Moves `bytes` for each of the banks.
    pub fn transfer(&mut self, queue: Queue, address: u32, bytes: u32, bank_address: u32, banks: u32) {
        self.operate(
            queue,
            Transfer::<Word>::sequential(address.into(), bytes.into(), bank_address.into(), banks.into())
                .into_words(),
        );
    }

    /// There may be one kernel, and the image must lie at address 0.
    pub fn load_kernel(&mut self, machine: &Machine, code: Vec<microcode::Instruction>) {
        let (address, bytes) =
            (Word(vec![Opcode::Load.with(Header::Sections as i32)]), code.len() as u32 * machine.bus_bytes);
        let columns = banks(machine.microcode_bank(), microcode::Layout::of(machine).columns);
        self.operate(
            Queue::Load,
            Transfer::sequential(address, bytes.into(), 0.into(), columns.into()).into_words(),
        );
        self.sections.push(Section { name: "self-test".into(), contents: Contents::Microcode(code) });
    }

    pub fn call(&mut self, machine: &Machine, argument: u32) {
        self.operate(Queue::Kernel, [kernel_call(0, 1, machine.lanes).into(), argument.into()]);
    }

    fn operate(&mut self, queue: Queue, words: impl IntoIterator<Item = Word>) {
        self.code.extend([Opcode::Push.with(0), Opcode::Issue.with(queue as i32)]);
        self.code.extend(
            words.into_iter().flat_map(|word| word.0.into_iter().chain([Opcode::Send.with(queue as i32)])),
        );
        self.code.extend([Opcode::Push.with(1), Opcode::Wait.bare()]);
    }

    pub fn image(self, machine: &Machine) -> Result<Vec<u8>> {
        let code = self.code.into_iter().chain([Opcode::Push.with(0), Opcode::Halt.bare()]);
        let image = Image {
            controller: code.map(Instruction::encode).collect(),
            sections: self.sections,
            manifest: String::new(),
        };
        image
            .to_bytes(machine)
            .map_err(|error| Error::Input(format!("the machine cannot run this test: {error}")))
    }
}
