//! A host that takes the processor through one run, and reads every register.

use flow_machine::host::{ACKNOWLEDGE, RESET_CYCLES, Register, START};

use crate::registers::{Access, Registers};

#[derive(Clone, Copy)]
enum Step {
    Reset,
    Access(Access),
    AwaitInterrupt,
    /// A cycle in which the last answer shows.
    Rest,
}

/// What the processor drives towards the host in a cycle.
#[derive(Clone, Copy)]
pub struct Replies {
    pub interrupt: bool,
    pub write_ready: bool,
    pub read_data: Option<u32>,
}

impl Replies {
    #[inline]
    pub fn of(registers: &Registers) -> Replies {
        let Registers { write_ready, read_data, .. } = *registers;
        Replies { interrupt: registers.interrupt(), write_ready, read_data }
    }
}

pub struct Host {
    /// The image's and the job's.
    addresses: [u32; 2],
    /// Last first.
    steps: Vec<Step>,
    /// The register of the latest read, and what each one has answered, by its word address.
    asked: Register,
    answers: [u32; Register::ALL.len()],
}

impl Host {
    pub fn new(addresses: [u32; 2]) -> Host {
        let mut host = Host { addresses, steps: Vec::new(), asked: Register::Identity, answers: [0; _] };
        host.begin();
        host
    }

    /// Starts from the reset.
    pub fn begin(&mut self) {
        use Register::*;
        let [image, job] = self.addresses;
        let read = |register| Step::Access(Access::Read(register));
        let write = |register, value| Step::Access(Access::Write(register, value));
        let mut steps = vec![Step::Reset; RESET_CYCLES];
        steps.extend([Identity, Version, MachineHash, Status].map(read));
        steps.extend([write(ImageAddress, image), write(JobAddress, job), write(InterruptEnable, 1)]);
        steps.extend([ImageAddress, JobAddress, InterruptEnable].map(read));
        steps.extend([write(Control, START), read(Status), Step::AwaitInterrupt]);
        steps.extend([Status, Fault, Cycles, KernelCycles, BeatsRead, BeatsWritten].map(read));
        steps.extend([write(Control, ACKNOWLEDGE), read(Status), Step::Rest]);
        steps.reverse();
        self.steps = steps;
    }

    /// Makes one more access, ahead of the rest.
    pub fn insert(&mut self, access: Access) {
        self.steps.extend([Step::Rest, Step::Access(access)]);
    }

    pub fn last_read(&self, register: Register) -> u32 {
        self.answers[register as usize / 4]
    }

    pub fn awaits_interrupt(&self) -> bool {
        matches!(self.steps.last(), Some(Step::AwaitInterrupt))
    }

    pub fn is_free(&self) -> bool {
        self.is_done() || self.awaits_interrupt()
    }

    pub fn is_done(&self) -> bool {
        self.steps.is_empty()
    }

    pub fn resets(&self) -> bool {
        matches!(self.steps.last(), Some(Step::Reset))
    }

    pub fn access(&self) -> Option<Access> {
        match self.steps.last() {
            Some(&Step::Access(access)) => Some(access),
            _ => None,
        }
    }

    #[inline]
    pub fn tick(&mut self, replies: Replies) {
        if let Some(data) = replies.read_data {
            self.answers[self.asked as usize / 4] = data;
        }
        let ended = self.steps.pop_if(|step| match step {
            Step::AwaitInterrupt => replies.interrupt,
            Step::Access(Access::Write(..)) => replies.write_ready,
            Step::Access(Access::Read(_)) => replies.read_data.is_none(),
            Step::Reset | Step::Rest => true,
        });
        if let Some(Step::Access(Access::Read(register))) = ended {
            self.asked = register;
        }
    }
}
