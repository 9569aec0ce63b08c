use std::path::PathBuf;

use clap::{Args, Subcommand, value_parser};
use flow_board::{Connection, Noisy, SimulatedBoard, Terminal, self_test};
use flow_cosim::{Design, Tool};
use flow_data::Outputs;
use flow_machine::Machine;
use flow_rtlgen::board::LEAST_CYCLES_A_BIT;
use flow_scenario::{Error, Kind, Result, SerialPort, build_model, counted, load_machine, showing, verilog};

use crate::options::{BoardSettings, USUAL_BAUD};
use crate::terminal::{BAD, GOOD, PLAIN};

/// Identify or test a board over its serial link, or simulate one
#[derive(Subcommand)]
#[command(after_help = "\
Examples:
  flow board identify --port /dev/ttyUSB0
  flow board test --port /dev/ttyUSB0
  flow board serve --machine tiny")]
pub enum Board {
    /// Print a board's machine, memory and clock
    Identify(Line),
    Test(Test),
    Serve(Serve),
}

#[derive(Args)]
pub struct Line {
    /// The board's serial port
    #[arg(long, value_name = "DEVICE")]
    port: String,
    /// The rate that the board was built for
    #[arg(long, value_name = "N", default_value_t = USUAL_BAUD, value_parser = value_parser!(u32).range(1..))]
    baud: u32,
}

/// Test the link, the registers, the memory, the SRF and each unit, in turn
#[derive(Args)]
pub struct Test {
    #[command(flatten)]
    line: Line,
    /// The board's machine file [default: the preset that has its hash]
    #[arg(long, value_name = "M")]
    machine: Option<String>,
    /// Seeds the patterns
    #[arg(long, value_name = "N", default_value = "1")]
    seed: u64,
}

/// Run a board's Verilog under Verilator, behind a pseudo-terminal
#[derive(Args)]
#[command(after_help = "\
It prints the device to give to --port, and runs until it is stopped. Enter presses the board's reset button.
Unless --baud is given, the link runs at a quarter of the clock, which is the fastest to simulate.")]
pub struct Serve {
    /// A preset (see `flow list`) or a .toml file
    #[arg(long, value_name = "M", default_value = "default")]
    machine: String,
    /// A preset or a .toml file
    #[arg(long, value_name = "B", default_value = "ulx3s")]
    board: String,
    #[command(flatten)]
    settings: BoardSettings,
    /// Take the processor's Verilog from here, as `flow rtl` wrote it and you then edited it
    #[arg(long, value_name = "DIR")]
    rtl_dir: Option<PathBuf>,
    /// How many of the line's bytes are lost, changed or doubled
    #[arg(long, value_name = "PERCENT", default_value = "0", value_parser = percentage)]
    noise: f64,
    /// Seeds the noise and the state at power-up
    #[arg(long, value_name = "N", default_value = "1")]
    seed: u64,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number| (0.0..=100.0).contains(number)).ok_or("expected a number from 0 to 100")
}

impl Board {
    pub fn execute(self) -> Result<()> {
        match self {
            Board::Identify(line) => line.identify().map(drop),
            Board::Test(command) => command.execute(),
            Board::Serve(command) => command.execute(),
        }
    }
}

impl Line {
    fn identify(self) -> Result<Connection> {
        let board = SerialPort { device: self.port.clone(), baud: self.baud }.connect()?;
        let identity = board.identity;
        let name = identity.preset().map_or("not a preset".into(), |machine| machine.name);
        say!("a flow processor answers on {}", self.port);
        say!("  machine  {name}, with the hash {:08x}", identity.hash);
        say!(
            "  memory   {} KB\n  clock    {} MHz",
            identity.memory_bytes / 1024,
            f64::from(identity.hz) / 1e6
        );
        Ok(board)
    }
}

impl Test {
    fn execute(self) -> Result<()> {
        let given = self.machine.as_deref().map(Machine::load).transpose()?;
        let mut board = self.line.identify()?;
        let unknown = || Error::bad_input("the board's machine is no preset: give its file with --machine");
        let machine = given.or_else(|| board.identity.preset()).ok_or_else(unknown)?;
        board.require(&machine)?;
        say!("");
        let steps: Vec<_> = self_test::steps(&machine).collect();
        for step in &steps {
            let name = step.name(&machine);
            match showing(|| format!("testing: {name}"), || step.run(&mut board, &machine, self.seed)) {
                Ok(checked) => say!("{GOOD}ok{PLAIN}    {name:<12} {checked}"),
                Err(error) => {
                    say!("{BAD}FAIL{PLAIN}  {name}");
                    return Err(error.into());
                }
            }
        }
        say!("\n{GOOD}pass{PLAIN}: {}", counted(steps.len() as u64, "step"));
        Ok(())
    }
}

impl Serve {
    fn execute(self) -> Result<()> {
        let mut outputs = Outputs::default();
        let machine = load_machine(&self.machine, &mut outputs)?;
        let mut board = self.settings.load(&self.board, &mut outputs)?;
        board.baud = self.settings.baud.unwrap_or(board.pll.hz() / LEAST_CYCLES_A_BIT);
        let design = Design::board(&machine, &board, verilog(&machine, self.rtl_dir.as_deref())?);
        let model = build_model(&design, Tool::Verilator, &format!("{} on {}", machine.name, board.name))?;
        let simulated =
            Noisy::new(SimulatedBoard::new(&model, &board, self.seed)?, self.noise / 100.0, self.seed);

        let broken = |error| Error::new(Kind::Tool, format!("the simulated board has stopped: {error}"));
        let terminal = Terminal::open().map_err(broken)?;
        say!("{}", terminal.path());
        eprintln!(
            "serving {} on a simulated {}; try: flow board test --port {}",
            machine.name,
            board.name,
            terminal.path()
        );
        let (press, presses) = std::sync::mpsc::channel();
        // A background job that read its terminal would be stopped.
        if crate::terminal::may_read_input() {
            std::thread::spawn(move || {
                std::io::stdin().lines().map_while(Result::ok).try_for_each(|_| press.send(()))
            });
        }
        let Err(error) = terminal.serve(simulated, &presses);
        Err(broken(error))
    }
}
