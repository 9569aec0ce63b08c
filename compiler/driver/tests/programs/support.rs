use flow_compiler::{Compiled, Level, Room, RunFault, compile};
use flow_lang::Program;
use flow_machine::Machine;
use flow_sim::{Memory, Outcome, Region, Simulator, Timing};

const MAX_CYCLES: u64 = 100_000_000;

pub struct Subject {
    pub machine: Machine,
    pub compiled: Compiled,
}

pub fn machine(preset: &str, changes: &str) -> Machine {
    Machine::parse(preset, &format!("base = '{preset}'\n{changes}")).unwrap()
}

/// Machines whose banks are so small that short streams take many strips.
pub fn small_machines() -> [Machine; 3] {
    [
        machine("tiny", "lanes = 1\nsrf_lane_kb = 1"),
        machine("default", "lanes = 3\nsrf_lane_kb = 1"),
        machine("imagine", "lanes = 16\nsrf_lane_kb = 1\nbus_bits = 512"),
    ]
}

pub fn int(value: i32) -> [u8; 4] {
    value.to_le_bytes()
}

pub fn noise(bytes: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(bytes as u64);
    (0..bytes).map(|_| random.u8(..)).collect()
}

impl Subject {
    pub fn new(source: &str, machine: &Machine, level: Level) -> Subject {
        Subject::of(flow_front::check_text(source).unwrap(), machine, level)
    }

    pub fn of(program: Program, machine: &Machine, level: Level) -> Subject {
        Subject { compiled: compile(program, machine, level).unwrap(), machine: machine.clone() }
    }

    fn simulate(
        &self,
        inputs: &[&[u8]],
        room: Room,
        timing: Timing,
    ) -> (Result<Vec<Vec<u8>>, RunFault>, Outcome) {
        let Compiled { manifest, bytes, .. } = &self.compiled;
        let job = manifest.job(bytes, inputs, room).unwrap();
        let regions = job.regions.iter().cloned();
        let regions =
            regions.map(|part| Region { address: part.address, bytes: part.bytes, capacity: part.capacity });
        let memory = Memory::new(regions, timing);
        let mut simulator = Simulator::new(&self.machine, memory, job.image_address, job.job_address);
        let outcome =
            simulator.run(MAX_CYCLES).unwrap_or_else(|error| panic!("{}: {error}", self.case(inputs)));
        let outcome =
            outcome.unwrap_or_else(|| panic!("{} hangs:\n{}", self.case(inputs), simulator.waits()));
        let read = |address, length| simulator.memory().read(address, length).ok_or(());
        (manifest.results(&job, outcome.fault, read).unwrap(), outcome)
    }

    fn case(&self, inputs: &[&[u8]]) -> String {
        let inputs = inputs.iter().map(|input| match input.len() {
            ..=4 => format!("{input:?}"),
            bytes => format!("{bytes} bytes"),
        });
        let program = &self.compiled.program;
        let source = program.sources.text(program.main.span.file);
        format!("{source}\non {} lanes with {}", self.machine.lanes, inputs.collect::<Vec<_>>().join(", "))
    }

    pub fn run(&self, inputs: &[&[u8]], room: Room) -> Result<Vec<Vec<u8>>, RunFault> {
        self.simulate(inputs, room, Timing::default()).0
    }

    /// Compares a run with the evaluator, and gives its counts.
    pub fn check_with(&self, inputs: &[&[u8]], timing: Timing) -> Outcome {
        let expected = flow_eval::run(&self.compiled.program, inputs, u64::MAX).unwrap();
        let (outputs, outcome) = self.simulate(inputs, Room::default(), timing);
        let outputs = outputs.unwrap_or_else(|fault| panic!("{}: {fault}", self.case(inputs)));
        assert_eq!(outputs.len(), expected.len());
        for (output, (found, expected)) in outputs.iter().zip(&expected).enumerate() {
            let first = found.iter().zip(expected).position(|(found, expected)| found != expected);
            assert!(found == expected, "{}: output {output} differs at byte {first:?}", self.case(inputs));
        }
        outcome
    }

    /// With a prompt memory, and with a slow and erratic one.
    pub fn check(&self, inputs: &[&[u8]]) {
        let seed = inputs.iter().map(|input| input.len() as u64).sum();
        self.check_with(inputs, Timing { latency: 2, ..Timing::default() });
        self.check_with(inputs, Timing { latency: 400, stalls: 0.4, seed });
    }
}

/// Integers below `limit`.
pub fn numbers(count: usize, limit: i32) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(count as u64 + limit as u64);
    (0..count).flat_map(|_| int(random.i32(0..limit))).collect()
}

/// Checks `main`, whose inputs are `k` and a stream `x` of integers below 1000, on each of the small machines.
pub fn check_everywhere(items: &str, outputs: &str, body: &str) {
    let source = format!("{items}\nprogram main(k: i32, in x: [i32], {outputs}) {{ {body} }}");
    let levels = [Level::Overlapped, Level::Overlapped, Level::Naive];
    let usual = (machine("imagine", ""), Level::Overlapped);
    for (machine, level) in small_machines().into_iter().zip(levels).chain([usual]) {
        let subject = Subject::new(&source, &machine, level);
        for (k, length) in [(1, 0), (2, 1), (3, 2), (5, 48), (2, 131), (7, 1201)] {
            subject.check(&[&int(k), &numbers(length, 1000)]);
        }
    }
}
