//! What the scheduler asks of a machine, worked out once: the ways to issue an operation, and to move a value.

use std::rc::Rc;

use flow_ir::Uniform;
use flow_machine::{BusId, FileId, Immediate, Machine, Op, PortId, ResultId, UnitId};
use itertools::Itertools;
use oxc_index::IndexVec;

/// One way to issue an operation. Inputs that no operand feeds read zero.
#[derive(Clone, Debug, PartialEq)]
pub struct Form {
    /// `None` for a node that only wants its operand to be in a file.
    pub issue: Option<(UnitId, Op)>,
    /// One for each operand.
    pub feeds: Vec<Feed>,
}

pub type Forms = Rc<[Form]>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Feed {
    pub input: usize,
    /// `None` for an immediate.
    pub file: Option<FileId>,
}

impl Form {
    pub fn waiting_in(file: FileId) -> Form {
        Form { issue: None, feeds: vec![Feed { input: 0, file: Some(file) }] }
    }

    pub fn unit(&self) -> Option<UnitId> {
        self.issue.map(|(unit, _)| unit)
    }

    pub fn files(&self) -> impl Iterator<Item = FileId> + Clone + '_ {
        self.feeds.iter().filter_map(|feed| feed.file)
    }
}

/// The least kind of immediate that can stand for an operand, or `None` if it differs between lanes.
pub type Sort = Option<Immediate>;

pub fn sort_of(uniform: &Uniform) -> Immediate {
    match uniform {
        Uniform { argument: None, steps, offset: 0 } if steps.is_empty() => Immediate::None,
        Uniform { argument: None, steps, .. } if steps.is_empty() => Immediate::Literal,
        _ => Immediate::Scalar,
    }
}

pub type Route = (BusId, PortId);

/// Operations that pass an input through when their others are zero.
const IDENTITIES: [(Op, usize); 7] =
    [(Op::Mov, 0), (Op::Add, 0), (Op::Add, 1), (Op::Or, 0), (Op::Or, 1), (Op::Xor, 0), (Op::Xor, 1)];

pub struct Fabric<'m> {
    pub machine: &'m Machine,
    /// The ways to copy a value from a file.
    pub movers: Forms,
    /// The ways to store a value in the scratchpad and to load it back, if the machine has both.
    pub pad: Option<(Forms, Forms)>,
    /// Buses with few drivers come first.
    routes: IndexVec<ResultId, IndexVec<FileId, Vec<Route>>>,
    hops: IndexVec<ResultId, IndexVec<FileId, u32>>,
}

impl<'m> Fabric<'m> {
    pub fn new(machine: &'m Machine) -> Fabric<'m> {
        let routes = machine.results.indices().map(|result| {
            let to = |file| {
                machine.routes(result, file).sorted_by_key(|&(bus, _)| machine.buses[bus].drivers.len())
            };
            machine.files.indices().map(|file| to(file).collect()).collect()
        });
        let mut fabric = Fabric {
            machine,
            movers: Rc::new([]),
            pad: None,
            routes: routes.collect(),
            hops: IndexVec::new(),
        };
        fabric.movers = fabric.moves(None);
        fabric.pad = Some((fabric.pad_stores(None), fabric.forms_from(Op::PadLd, 2, &[])))
            .filter(|(stores, loads)| !stores.is_empty() && !loads.is_empty());
        fabric.hops = machine.results.indices().map(|result| fabric.hops_from(result)).collect();
        fabric
    }

    pub fn routes(&self, result: ResultId, file: FileId) -> &[Route] {
        &self.routes[result][file]
    }

    /// The fewest copies that bring a result to a file.
    pub fn hops(&self, result: ResultId, file: FileId) -> u32 {
        self.hops[result][file]
    }

    /// Where a form's result number `index` leaves its unit.
    pub fn result(&self, form: &Form, index: usize) -> ResultId {
        self.machine.units[form.unit().expect("only units have results")].results[index]
    }

    pub fn latency(&self, form: &Form) -> i32 {
        form.unit().map_or(0, |unit| self.machine.units[unit].latency as i32)
    }

    /// The files from which a value can go on to any other.
    pub fn hubs(&self) -> Vec<FileId> {
        let movs = self.movers.iter().filter(|form| matches!(form.issue, Some((_, Op::Mov))));
        movs.flat_map(Form::files).unique().collect()
    }

    pub fn forms(&self, op: Op, operands: &[Sort]) -> Forms {
        if op == Op::Mov { self.moves(operands[0]) } else { self.forms_from(op, 0, operands) }
    }

    pub fn pad_stores(&self, data: Sort) -> Forms {
        self.forms_from(Op::PadSt, 2, &[data])
    }

    /// The ways to get an operand onto a bus: from immediates if any will do, else from files.
    pub fn moves(&self, operand: Sort) -> Forms {
        let inputs = self.machine.units.iter_enumerated().flat_map(|(id, unit)| {
            let identities = IDENTITIES.iter().filter(|(op, _)| unit.ops.contains(op));
            identities
                .unique_by(|(_, input)| input)
                .map(move |&(op, input)| (id, op, input, &unit.inputs[input]))
        });
        let forms = inputs.filter_map(|(unit, op, input, port)| {
            let file = match operand {
                Some(sort) if sort <= port.immediate => None,
                Some(_) => return None,
                None => Some(port.file?),
            };
            Some(Form { issue: Some((unit, op)), feeds: vec![Feed { input, file }] })
        });
        forms.unique_by(|form| (form.unit(), form.feeds[0].file)).collect()
    }

    /// Whether an input can be given such an operand, at once or through its file.
    pub fn feed(&self, unit: UnitId, input: usize, operand: Sort) -> Option<Feed> {
        let port = &self.machine.units[unit].inputs[input];
        let file = match operand {
            Some(sort) if sort <= port.immediate => None,
            Some(_) if self.moves(operand).is_empty() => return None,
            _ => Some(port.file?),
        };
        Some(Feed { input, file })
    }

    /// On each unit, the arrangements of the operands that read the fewest registers.
    fn forms_from(&self, op: Op, first_input: usize, operands: &[Sort]) -> Forms {
        let on_unit = |unit| {
            let forms = arrangements(op).iter().filter_map(|inputs| {
                let feeds = operands
                    .iter()
                    .zip(inputs)
                    .map(|(&sort, input)| self.feed(unit, first_input + input, sort));
                Some(Form { issue: Some((unit, op)), feeds: feeds.collect::<Option<_>>()? })
            });
            let distinct = forms.unique_by(|form| form.feeds.iter().map(|feed| feed.file).collect_vec());
            distinct.min_set_by_key(|form| form.files().count())
        };
        self.machine.units_for(op).flat_map(on_unit).collect()
    }

    fn hops_from(&self, result: ResultId) -> IndexVec<FileId, u32> {
        let mut hops: IndexVec<FileId, _> = self.machine.files.iter().map(|_| None).collect();
        let mut holders = vec![result];
        for copies in 0..=self.movers.len() as u32 {
            for (file, hops) in hops.iter_mut_enumerated() {
                if holders.iter().any(|&holder| !self.routes(holder, file).is_empty()) {
                    hops.get_or_insert(copies);
                }
            }
            let fed = self.movers.iter().filter(|mover| mover.files().all(|file| hops[file].is_some()));
            holders = fed.map(|mover| self.result(mover, 0)).collect();
        }
        hops.into_iter()
            .map(|hops| hops.expect("in a valid machine every result reaches every file"))
            .collect()
    }
}

/// The inputs that an operation's operands may take without changing its result.
fn arrangements(op: Op) -> &'static [[usize; 5]] {
    const ALL: [[usize; 5]; 8] = [
        [0, 1, 2, 3, 4],
        [1, 0, 2, 3, 4],
        [0, 1, 2, 4, 3],
        [1, 0, 2, 4, 3],
        [3, 4, 2, 0, 1],
        [4, 3, 2, 0, 1],
        [3, 4, 2, 1, 0],
        [4, 3, 2, 1, 0],
    ];
    match op {
        Op::Dot4a => &ALL,
        _ if op.commutes() => &ALL[..2],
        _ => &ALL[..1],
    }
}
