//! Software-pipelines the steps of a strip, and finds the least that each must wait for.

use flow_machine::controller::Queue;

use super::{Plan, Step};

/// No step can clash with one that is more rounds back and with none since.
const REACH: usize = 3;

pub fn add_waits(plan: &mut Plan) {
    // Issuing a strip's stores after the next strip's kernels keeps a full store queue from holding those up.
    let late = plan.second_set.is_some() && plan.steps.iter().any(|step| step.queue == Queue::Kernel);
    plan.steps.iter_mut().for_each(|step| step.late = late && step.queue == Queue::Store);
    for number in 0..plan.steps.len() {
        let others = Queue::ALL.into_iter().filter(|&queue| queue != plan.steps[number].queue);
        plan.steps[number].waits = others.filter_map(|queue| latest_clash(plan, number, queue)).collect();
    }
}

/// A queue keeps its order, so waiting for its latest step that shares bytes with this one is enough.
fn latest_clash(plan: &Plan, number: usize, queue: Queue) -> Option<(usize, usize)> {
    let step = &plan.steps[number];
    let earlier = (0..=REACH).flat_map(|rounds| {
        (0..if rounds == 0 { number } else { plan.steps.len() }).rev().map(move |other| (other, rounds))
    });
    earlier.filter(|&(other, _)| plan.steps[other].queue == queue).find(|&(other, rounds)| {
        let other = &plan.steps[other];
        let strip = |step: &Step, rounds| REACH + 1 - rounds - usize::from(step.late);
        let meet = |ours: &[usize], theirs: &[usize]| {
            itertools::iproduct!(ours, theirs).any(|(&ours, &theirs)| {
                let (ours, theirs) =
                    (plan.place(ours, strip(step, 0)), plan.place(theirs, strip(other, rounds)));
                ours.start < theirs.end && theirs.start < ours.end
            })
        };
        meet(&step.writes, &other.reads)
            || meet(&step.writes, &other.writes)
            || meet(&step.reads, &other.writes)
    })
}
