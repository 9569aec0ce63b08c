//! The image's sections, and how the running program finds them.

use std::rc::Rc;

use flow_lang::Program;
use flow_lower::CompiledKernel;
use flow_machine::Machine;
use flow_machine::controller::{Queue, banks};
use flow_machine::host::JobRegister;
use flow_machine::image::{Contents, Header, Section, section_offsets};
use flow_machine::microcode::Layout;

use crate::code::{Builder, Word};
use crate::runtime::scoreboard::move_apart;

pub struct Sections {
    sections: Vec<Section>,
    layout: Layout,
}

impl Sections {
    /// A kernel's number is that of its section.
    pub fn new(machine: &Machine, program: &Program, kernels: &[CompiledKernel]) -> Sections {
        let sections = program.kernels.iter().zip(kernels).map(|(source, kernel)| Section {
            name: source.name.clone(),
            contents: Contents::Microcode(kernel.schedule.microcode.clone()),
        });
        Sections { sections: sections.collect(), layout: Layout::of(machine) }
    }

    fn address(&self, section: usize) -> Word {
        let first = Word::Fetch(Rc::new((Header::Sections as u32).into()));
        Word::Host(JobRegister::Image) + first + section_offsets(&self.sections, &self.layout)[section]
    }

    /// The address in memory of some constant bytes.
    pub fn data(&mut self, name: &str, bytes: &[u8]) -> Word {
        let contents = Contents::Data(bytes.to_vec());
        let section =
            self.sections.iter().position(|section| section.contents == contents).unwrap_or_else(|| {
                self.sections.push(Section { name: format!("{name}.{}", self.sections.len()), contents });
                self.sections.len() - 1
            });
        self.address(section)
    }

    pub fn load_microcode(&self, b: &mut Builder, kernel: usize, entry: u32) {
        let Layout { columns, column_bytes, .. } = self.layout;
        let bytes = self.sections[kernel].size(&self.layout) as u32 / columns;
        let banks = banks(b.machine.microcode_bank(), columns);
        move_apart(b, Queue::Load, self.address(kernel), [bytes, entry * column_bytes, banks]);
    }

    /// The address of the last section, which `finish` fills.
    pub fn begin_overlays(&mut self) -> Word {
        self.sections.push(Section { name: "overlays".into(), contents: Contents::Data(vec![]) });
        self.address(self.sections.len() - 1)
    }

    pub fn finish(mut self, overlays: &[u32]) -> Vec<Section> {
        if let Some(last) = self.sections.last_mut().filter(|_| !overlays.is_empty()) {
            last.contents = Contents::Data(overlays.iter().flat_map(|word| word.to_le_bytes()).collect());
        }
        self.sections
    }
}
