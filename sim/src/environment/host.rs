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

pub struct Host {
    /// Last first.
    steps: Vec<Step>,
}

impl Host {
    pub fn new([image, job]: [u32; 2]) -> Host {
        use Register::*;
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
        Host { steps }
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
    pub fn tick(&mut self, registers: &Registers) {
        self.steps.pop_if(|step| match step {
            Step::AwaitInterrupt => registers.interrupt(),
            Step::Access(Access::Write(..)) => registers.write_ready,
            Step::Access(Access::Read(_)) => registers.read_data.is_none(),
            Step::Reset | Step::Rest => true,
        });
    }
}
