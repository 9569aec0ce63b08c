//! A host that does not leave the processor alone.

use std::ops::ControlFlow;

use fastrand::Rng;
use flow_cosim::{Error, Lockstep};
use flow_machine::host::{ACKNOWLEDGE, BUSY, Register, START};

use super::words::{any_size, pick};

/// Nothing that it does changes how a run ends, since an image gives the same results each time.
pub fn meddle(lockstep: &mut Lockstep, rng: &mut Rng, addresses: [u32; 2]) -> Result<(), Error> {
    let go_on = |_| ControlFlow::Continue(());
    match rng.u8(..8) {
        0 => {
            lockstep.step(any_size(rng, 10_000).into(), go_on)?;
            lockstep.reset();
        }
        1 => {
            lockstep.step(u64::MAX, go_on)?;
            lockstep.access(Register::InterruptEnable, Some(rng.u32(..)))?;
            lockstep.access(Register::Control, Some(pick(rng, &[START, START | ACKNOWLEDGE])))?;
            while lockstep.access(Register::Status, None)? & BUSY != 0 {
                lockstep.access(pick(rng, Register::ALL), None)?;
            }
        }
        2..5 => {
            lockstep.step(any_size(rng, 10_000).into(), go_on)?;
            write_everywhere(lockstep, rng, addresses)?;
        }
        _ => {}
    }
    Ok(())
}

/// The run may end in the midst of this, so it puts back what the next one needs.
fn write_everywhere(lockstep: &mut Lockstep, rng: &mut Rng, [image, job]: [u32; 2]) -> Result<(), Error> {
    lockstep.await_host()?;
    if lockstep.is_over() {
        return Ok(());
    }
    for &register in Register::ALL {
        lockstep.access(register, Some(rng.u32(..)))?;
        lockstep.access(register, None)?;
    }
    for (register, value) in
        [(Register::ImageAddress, image), (Register::JobAddress, job), (Register::InterruptEnable, 1)]
    {
        lockstep.access(register, Some(value))?;
    }
    if lockstep.access(Register::Status, None)? == 0 {
        lockstep.access(Register::Control, Some(START))?;
    }
    Ok(())
}
