//! Checks a plan by playing some strips through it. It trusts nothing of how the plan was made.

use flow_machine::Machine;
use flow_machine::controller::Queue;

use super::{Life, Plan};

/// Enough for every buffer to be used three times.
const STRIPS: usize = 6;

/// A step on one strip.
struct Operation {
    step: usize,
    round: usize,
    strip: usize,
    /// For each queue, the operations before this number are sure to have ended when this one starts.
    ended: [usize; 3],
}

impl Plan {
    /// Every buffer lies in the bank, every step reads what its own strip wrote there, and no two operations that
    /// may run together touch one row unless both only read.
    pub(crate) fn check(&self, machine: &Machine) -> Result<(), String> {
        if self.bytes() > machine.bank_bytes {
            return Err(format!("it takes {} bytes", self.bytes()));
        }
        let operations = self.play();
        let rows = |buffer, strip| {
            let bytes = self.place(buffer, strip);
            bytes.start / machine.bus_bytes..bytes.end.div_ceil(machine.bus_bytes)
        };
        for (number, now) in operations.iter().enumerate() {
            let step = &self.steps[now.step];
            let touched = step
                .reads
                .iter()
                .map(|&buffer| (buffer, false))
                .chain(step.writes.iter().map(|&buffer| (buffer, true)));
            for (buffer, writes) in touched {
                let (ours, name) = (rows(buffer, now.strip), &self.buffers[buffer].name);
                let meeting = |buffers: &[usize], strip| {
                    buffers.iter().copied().find(|&other| {
                        rows(other, strip).start < ours.end && ours.start < rows(other, strip).end
                    })
                };
                let mut writer = None;
                for (earlier, then) in operations[..number].iter().enumerate() {
                    let other = &self.steps[then.step];
                    let written = meeting(&other.writes, then.strip);
                    let clashes = written.is_some() || writes && meeting(&other.reads, then.strip).is_some();
                    if clashes && other.queue != step.queue && earlier >= now.ended[other.queue as usize] {
                        return Err(format!(
                            "a {} and a {} may use `{name}` at once",
                            other.queue.name(),
                            step.queue.name()
                        ));
                    }
                    writer = written.map(|written| (written, then.strip)).or(writer);
                }
                let is_own = match self.buffers[buffer].life {
                    Life::Whole => writer.is_none_or(|(written, _)| written == buffer),
                    _ => writer == Some((buffer, now.strip)),
                };
                if !writes && !is_own {
                    return Err(format!("a {} finds other data in `{name}`", step.queue.name()));
                }
            }
        }
        Ok(())
    }

    /// The operations in the order of their issue.
    fn play(&self) -> Vec<Operation> {
        let mut operations: Vec<Operation> = vec![];
        for (round, (number, step)) in itertools::iproduct!(0..=STRIPS, self.steps.iter().enumerate()) {
            let Some(strip) = round.checked_sub(step.late.into()).filter(|&strip| strip < STRIPS) else {
                continue;
            };
            let queue_of = |operation: &Operation| self.steps[operation.step].queue;
            let mut ended = operations
                .iter()
                .rfind(|before| queue_of(before) == step.queue)
                .map_or([0; 3], |before| before.ended);
            for &(awaited, rounds) in &step.waits {
                let Some(place) =
                    operations.iter().position(|it| it.step == awaited && it.round + rounds == round)
                else {
                    continue;
                };
                for queue in Queue::ALL {
                    let own = if queue == queue_of(&operations[place]) { place + 1 } else { 0 };
                    ended[queue as usize] =
                        ended[queue as usize].max(own).max(operations[place].ended[queue as usize]);
                }
            }
            operations.push(Operation { step: number, round, strip, ended });
        }
        operations
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Need, Step};
    use super::*;

    /// Two kernels, of which the first has a table.
    fn checked(change: impl FnOnce(&mut Plan)) -> Result<(), String> {
        let lives = [
            ("x", Life::Transferred),
            ("t", Life::Kernels(0..2)),
            ("y", Life::Transferred),
            ("table", Life::Whole),
        ];
        let steps = vec![
            Step::new(Queue::Load, vec![], vec![0]),
            Step::new(Queue::Kernel, vec![0, 3], vec![1]),
            Step::new(Queue::Kernel, vec![1], vec![2]),
            Step::new(Queue::Store, vec![2], vec![]),
        ];
        let machine = Machine::load("default").unwrap();
        let mut plan =
            Plan::new(&machine, &lives.map(|(name, life)| Need::fixed(name, 64, life)), steps, true).unwrap();
        change(&mut plan);
        plan.check(&machine)
    }

    #[test]
    fn every_wait_is_needed_and_none_can_be_longer_ago() {
        assert_eq!(checked(|plan| assert_eq!(plan.steps[0].waits, [(1, 2)])), Ok(()));
        for step in 0..4 {
            assert!(checked(|plan| plan.steps[step].waits.clear()).unwrap_err().contains("at once"));
            assert!(checked(|plan| plan.steps[step].waits[0].1 += 1).unwrap_err().contains("at once"));
        }
    }

    #[test]
    fn misplaced_buffers_are_found() {
        let lost = checked(|plan| plan.buffers[3].address = plan.buffers[1].address);
        assert_eq!(lost.unwrap_err(), "a kernel finds other data in `table`");
        assert!(checked(|plan| plan.second_set = None).is_err());
        assert!(checked(|plan| plan.buffers[0].bytes += 1).is_err());
        assert!(checked(|plan| plan.second_set = Some(1 << 14)).unwrap_err().contains("bytes"));
    }
}
