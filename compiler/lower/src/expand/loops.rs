//! Loops: unrolled within the budget, else counted by the sequencer, else run until the last lane is done.

use flow_lang::{BinaryOp, Expr, Scalar, Span, Stmt, VarId};

use super::control::{Exit, Path};
use super::survey::Survey;
use super::{Expanded, Expander, Name, Stop};
use crate::build::{Data, Form};
use crate::graph::{Graph, Id, Range, Trips};

/// The most words of one variable that a loop carries in registers.
pub(super) const MOST_CARRIED: usize = 32;
/// The most iterations that a rolled loop does at a time, which lets narrow elements share words.
const MOST_TOGETHER: u32 = 8;
/// A longer loop that lanes can leave stops when they all have, rather than running to its end.
const MOST_IDLE_TRIPS: u32 = 64;

/// The library's loops are unrolled if they are this short, or if this part of the budget has a unit for each trip.
const LIBRARY_TRIPS: u32 = 8;
const LIBRARY_SHARE: usize = 64;

/// Where a loop began to be unrolled.
struct Attempt {
    body: *const Stmt,
    work: usize,
    loops: usize,
}

impl Expander<'_, '_> {
    pub(super) fn for_loop(
        &mut self,
        counter: VarId,
        bounds: [&Expr; 2],
        body: &[Stmt],
        hint: Option<u32>,
        span: Span,
    ) -> Expanded {
        let (start, end) = (self.expr(bounds[0])?, self.expr(bounds[1])?);
        self.builder.graph.span = span;
        let iterate = |this: &mut Self, number: Id| {
            let value = this.count_from(&start, number);
            this.iteration(Some((counter, value)), body)
        };
        let unrolled = |this: &mut Self, first: Id, count: u32| {
            (0..count).try_for_each(|offset| {
                let number = this.builder.graph.add_constant(first, offset as i32);
                iterate(this, number)
            })
        };
        let Some(trips) = self.trips(&start, &end) else {
            return self.open_ended_for(counter, start, &end, body);
        };
        // The most frugal style is the last hope of a fit.
        let hint = hint.filter(|_| self.builder.budget > 0);
        let together = match self.plan.rolled.get(&body.as_ptr()) {
            _ if self.is_library() => {
                (trips > LIBRARY_TRIPS.max((self.builder.budget / LIBRARY_SHARE) as u32)).then_some(1)
            }
            planned => hint.map_or(planned.copied(), |count| Some(count).filter(|&count| count < trips)),
        };
        let Some(together) = together.filter(|_| trips > 1) else {
            let (attempt, may_give_up) =
                (self.attempt(body), trips > 1 && hint.is_none() && !self.is_library());
            return self.catching(Exit::Break, |this| {
                for done in 0..trips {
                    if !this.is_reached() {
                        break;
                    }
                    let number = this.builder.graph.constant(done);
                    iterate(this, number)?;
                    if may_give_up {
                        this.check(&attempt, done + 1, trips)?;
                    }
                }
                Ok(())
            });
        };
        let survey = Survey::of(body, None);
        let can_leave = survey.breaks || survey.returns;
        if can_leave && trips > MOST_IDLE_TRIPS {
            return self.open_ended_for(counter, start, &end, body);
        }
        let together = if can_leave || trips < 2 * together { 1 } else { together };
        self.rolled(&survey, Some(trips / together), Graph::ONE, |this, number| {
            let first = this.builder.graph.scale(number, together as i32);
            unrolled(this, first, together).map(|()| Graph::ONE)
        })?;
        let rest = self.builder.graph.constant(trips - trips % together);
        unrolled(self, rest, trips % together)
    }

    /// The number of iterations, if it is the same for all data.
    fn trips(&mut self, start: &Data, end: &Data) -> Option<u32> {
        let graph = &mut self.builder.graph;
        let (signed, start, end) = (start.scalar().is_signed(), start.words(), end.words());
        let ends = [start[0].0, end[0].0].map(|end| graph.range(end));
        let readable =
            Range { low: if signed && start.len() == 1 { -(1 << 30) } else { 0 }, high: (1 << 30) - 1 };
        let difference = graph.sub(end[0].0, start[0].0);
        let difference = graph.as_constant(difference)? as i32;
        (start[1..] == end[1..] && ends.iter().all(|end| end.within(readable)))
            .then_some(difference.max(0) as u32)
    }

    /// A counter's value in this iteration of a loop whose [trips](Self::trips) are known.
    fn count_from(&mut self, start: &Data, number: Id) -> Data {
        let mut words = start.words().into_iter().map(|(word, _)| word);
        let low = self.builder.graph.add(words.next().expect("a word"), number);
        Data::from_words(&start.ty, &mut [low].into_iter().chain(words))
    }

    fn open_ended_for(&mut self, counter: VarId, start: Data, end: &Data, body: &[Stmt]) -> Expanded {
        let mut survey = Survey::of(body, None);
        survey.assigned.insert(counter);
        let name = Name::Var(counter);
        let one = self.builder.cast(&Data::new(&Scalar::U8.into(), Form::Word(Graph::ONE)), start.scalar());
        let entered = self.builder.compare(BinaryOp::Lt, &start, end);
        self.scoped(|this| {
            this.frame.path.bindings.push((name, start));
            this.rolled(&survey, None, entered, |this, _| {
                let (value, span) = (this.lookup(name).clone(), this.builder.graph.span);
                let next = this.builder.binary(BinaryOp::Add, &value, &one);
                let goes_on = this.builder.compare(BinaryOp::Lt, &next, end);
                *this.lookup(name) = next;
                this.iteration(Some((counter, value)), body)?;
                this.builder.graph.span = span;
                Ok(goes_on)
            })
        })
    }

    pub(super) fn while_loop(&mut self, condition: &Expr, body: &[Stmt], span: Span) -> Expanded {
        if self.plan.rolled.contains_key(&body.as_ptr()) {
            let entered = self.expr(condition)?.word();
            self.builder.graph.span = span;
            return self.rolled(&Survey::of(body, [condition]), None, entered, |this, _| {
                this.iteration(None, body)?;
                Ok(this.expr(condition)?.word())
            });
        }
        let attempt = self.attempt(body);
        self.catching(Exit::Break, |this| {
            while this.is_reached() {
                match this.expr(condition)?.word() {
                    Graph::ZERO => break,
                    Graph::ONE => this.iteration(None, body)?,
                    _ => return this.roll(body.as_ptr(), 1),
                }
                this.check(&attempt, 1, 1)?;
            }
            Ok(())
        })
    }

    fn iteration(&mut self, counter: Option<(VarId, Data)>, body: &[Stmt]) -> Expanded {
        self.builder.graph.work += 1;
        self.catching(Exit::Continue, |this| {
            this.frame.path.bindings.extend(counter.map(|(var, value)| (Name::Var(var), value)));
            this.statements(body)
        })
    }

    fn attempt(&self, body: &[Stmt]) -> Attempt {
        Attempt { body: body.as_ptr(), work: self.builder.graph.work, loops: self.builder.loops }
    }

    /// Gives up unrolling a loop that has outgrown the budget, or that holds a rolled one.
    fn check(&mut self, attempt: &Attempt, done: u32, trips: u32) -> Expanded {
        let (work, budget) = (self.builder.graph.work - attempt.work, self.builder.budget);
        if self.builder.loops > attempt.loops {
            self.roll(attempt.body, 1)
        } else if work > budget {
            let affordable = (budget / 2 * done as usize / work) as u32;
            self.roll(attempt.body, 1 << affordable.min(trips / 4).clamp(1, MOST_TOGETHER).ilog2())
        } else {
            Ok(())
        }
    }

    fn roll(&mut self, body: *const Stmt, together: u32) -> Expanded {
        self.plan.rolled.insert(body, together);
        Err(Stop::Replan)
    }

    /// A loop that the lanes for which `entered` holds take part in. `iterate` gets the iteration's number if
    /// there are `trips`, and says whether a lane goes on. A lane that is done keeps its variables as they are.
    fn rolled(
        &mut self,
        survey: &Survey,
        trips: Option<u32>,
        entered: Id,
        iterate: impl FnOnce(&mut Self, Id) -> Expanded<Id>,
    ) -> Expanded {
        let (active, guard, earlier) = (self.frame.path.active, self.guard(), self.frame.exits.len());
        let (mut carried, mut written) = (vec![], vec![]);
        for (place, (name, data)) in self.frame.path.bindings.iter().enumerate() {
            match data.form {
                _ if !survey.changes(*name) => {}
                Form::Memory(address) => written.push(address.object),
                _ if data.words().len() > MOST_CARRIED => return self.move_to_memory(*name),
                _ => carried.push(place),
            }
        }
        let flags = [self.builder.graph.and(guard, entered), Graph::ZERO];
        if flags[0] == Graph::ZERO {
            return Ok(());
        }
        let open = self.builder.open_loop(&written, &self.state(flags, &carried));
        let number = trips.map_or(Graph::ZERO, |trips| self.builder.counter(&open, trips));
        let [running, returned] = self.restore(&open.values, &carried);
        let mut idle = Path { active: Graph::ZERO, bindings: self.frame.path.bindings.clone() };
        if trips.is_none() || survey.breaks || survey.returns {
            (self.frame.path.active, idle.active) = (running, self.builder.graph.not(running));
        }

        let (mut goes_on, repeats) = (Graph::ZERO, self.repeats);
        self.repeats = repeats.zip(trips).and_then(|(outer, inner)| outer.checked_mul(inner));
        self.catching(Exit::Break, |this| {
            let condition = iterate(this, number)?;
            goes_on = this.builder.graph.and(this.frame.path.active, condition);
            Ok(())
        })?;
        self.repeats = repeats;
        let mut returned = returned;
        for (_, path) in self.frame.exits.split_off(earlier).into_iter().rev() {
            returned = self.builder.graph.or(returned, path.active);
            self.join(path.active, path);
        }
        self.join(idle.active, idle);

        let next: Vec<_> =
            self.state([goes_on, returned], &carried).into_iter().map(|(word, _)| word).collect();
        let results = self.builder.close_loop(open, trips.map_or(Trips::While(goes_on), Trips::Fixed), &next);
        let [_, returned] = self.restore(&results, &carried);
        self.frame.path.active = active;
        if survey.returns {
            self.leave(Exit::Return, returned);
        }
        Ok(())
    }

    /// What a loop carries: whether a lane is running, whether it has returned, and the bindings at these places.
    fn state(&self, flags: [Id; 2], places: &[usize]) -> Vec<(Id, Range)> {
        let words = places.iter().flat_map(|&place| self.frame.path.bindings[place].1.words());
        flags.into_iter().map(|flag| (flag, Range::BOOL)).chain(words).collect()
    }

    fn restore(&mut self, state: &[Id], places: &[usize]) -> [Id; 2] {
        let mut words = state[2..].iter().copied();
        for &place in places {
            let data = &mut self.frame.path.bindings[place].1;
            *data = Data::from_words(&data.ty, &mut words);
        }
        [state[0], state[1]]
    }
}
