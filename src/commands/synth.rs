use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use flow_data::Outputs;
use flow_rtlgen::board::Device;
use flow_rtlgen::recipe::{BITSTREAM, Recipe};
use flow_scenario::{Error, Result, counted, load_machine, showing};
use flow_synth::{Area, Builder, Chip, CriticalPath, Part, Progress};
use flow_tools::Deadline;
use serde::Serialize;

use super::write_folder;
use crate::options::{BoardSettings, positive};
use crate::terminal::{BOLD, GOOD, PLAIN, WARNING};

/// Synthesize, place and route a machine, and report its area and clock
#[derive(Args)]
#[command(after_help = "\
With no board, the processor alone goes on an ECP5-85F of speed grade 6, and must reach 75 MHz or --mhz.
Results are cached. Placing and routing a full chip takes about 15 minutes.

Examples:
  flow synth --area-only
  flow synth --board ulx3s -o build
  flow synth --machine tiny --board ulx3s-25f --json")]
pub struct Synth {
    /// A preset (see `flow list`) or a .toml file
    #[arg(long, value_name = "M", default_value = "default")]
    machine: String,
    /// Build a bitstream for a board: a preset or a .toml file
    #[arg(long, value_name = "B")]
    board: Option<String>,
    #[command(flatten)]
    settings: BoardSettings,
    /// Take the processor's Verilog from here, as `flow rtl` wrote it and you then edited it
    #[arg(long, value_name = "DIR")]
    rtl_dir: Option<PathBuf>,
    /// Build one module alone, such as flow_cluster
    #[arg(long, value_name = "MODULE", default_value = flow_rtlgen::TOP, conflicts_with = "board")]
    top: String,
    /// Stop after Yosys
    #[arg(long)]
    area_only: bool,
    /// Seeds the placer
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u32).range(1..1 << 31))]
    seed: u32,
    /// Give up after this long
    #[arg(long, value_name = "MINUTES", default_value = "120", value_parser = positive)]
    time_limit: f64,
    /// Write the bitstream and the tools' logs to this folder [default: leave them in the cache]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Print one JSON object on standard output, and nothing else there
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Report {
    /// `pass`, `area-only` or `fail`.
    status: &'static str,
    error: Option<String>,
    machine: String,
    board: Option<String>,
    device: String,
    top: String,
    #[serde(flatten)]
    area: Option<Area>,
    capacity: Option<Area>,
    modules: Vec<Part>,
    mhz: Option<f64>,
    target_mhz: f64,
    critical_path: Option<CriticalPath>,
    bitstream: Option<PathBuf>,
    logs: Vec<PathBuf>,
    tools: Vec<String>,
    seconds: f64,
}

impl Synth {
    pub fn execute(self) -> Result<()> {
        let (start, mut report) = (Instant::now(), Report::default());
        let ended = self.build(&mut report);
        report.seconds = start.elapsed().as_secs_f64();
        report.error = ended.as_ref().err().map(Error::plain);
        report.status = match (&ended, report.mhz) {
            (Err(_), _) => "fail",
            (Ok(()), None) => "area-only",
            (Ok(()), Some(_)) => "pass",
        };
        if self.json {
            say!("{}", serde_json::to_string_pretty(&report).map_err(Error::bad_input)?);
        } else {
            report.print()?;
        }
        ended
    }

    fn build(&self, report: &mut Report) -> Result<()> {
        let mut outputs = Outputs::default();
        let machine = load_machine(&self.machine, &mut outputs)?;
        let board = self.settings.load_any(self.board.as_deref(), &mut outputs)?;
        let mut sources = flow_scenario::verilog(&machine, self.rtl_dir.as_deref())?;
        let is_module =
            |file: &flow_rtlgen::File| Path::new(&file.path).file_stem() == Some(self.top.as_ref());
        if !sources.iter().any(is_module) || self.top.contains(' ') {
            return Err(Error::bad_input(format!("the processor has no module `{}`", self.top)));
        }
        sources.extend(board.iter().flat_map(|board| board.verilog(&machine)));
        let alone = Recipe::out_of_context(&self.top);
        let alone = Recipe { mhz: self.settings.mhz.unwrap_or(alone.mhz), ..alone };
        let recipe = Recipe { seed: self.seed, ..board.as_ref().map_or(alone, Recipe::for_board) };
        (report.machine, report.board) = (machine.name, board.map(|board| board.name));
        (report.device, report.top, report.target_mhz) =
            (recipe.device.to_string(), recipe.top.clone(), recipe.mhz);
        if let Some(folder) = &self.output {
            super::make_folder(folder)?;
            outputs.check(&folder.join(BITSTREAM))?;
        }

        let (progress, deadline) =
            (Progress::default(), Deadline::after(Duration::from_secs_f64(60.0 * self.time_limit)));
        let builder = Builder { recipe: &recipe, deadline, progress: &progress };
        showing(|| progress.describe(), || self.run_tools(&builder, &sources, report))?;
        let Some(folder) = &self.output else { return Ok(()) };
        let copy =
            |path: &PathBuf| Ok((path.file_name().unwrap_or_default().to_owned(), outputs.read(path)?));
        let copies = report.logs.iter().chain(&report.bitstream).map(copy).collect::<Result<Vec<_>>>()?;
        report.logs = write_folder(outputs, folder, copies)?;
        report.bitstream = report.bitstream.take().and_then(|_| report.logs.pop());
        Ok(())
    }

    fn run_tools(&self, builder: &Builder, sources: &[flow_rtlgen::File], report: &mut Report) -> Result<()> {
        let placing = match &builder.recipe.device {
            Device::Ecp5(device) => Chip::of(&device.size).map(|chip| (device, chip)),
            Device::Xilinx7(_) => None,
        };
        if placing.is_some() && !self.area_only {
            flow_synth::NEXTPNR.find()?;
        }
        let synthesized = builder.synthesize(sources)?;
        let netlist = synthesized.netlist()?;
        (report.area, report.modules) = (Some(netlist.area()), netlist.parts());
        report.logs.push(synthesized.log());
        report.tools.push(synthesized.version);

        let Some((device, chip)) = placing else { return Ok(()) };
        report.capacity = Some(chip.capacity());
        let mut figures = netlist.area().figures().into_iter().zip(chip.capacity().figures());
        if let Some(((used, what), (all, _))) = figures.find(|(used, all)| used.0 > all.0) {
            return Err(Error::failed(format!(
                "the design does not fit: it needs {used} {what}, and the chip has {all}"
            )));
        }
        if self.area_only {
            return Ok(());
        }
        let placed = builder.place(netlist, device, chip)?;
        let (mhz, target) = (placed.timing.mhz, builder.recipe.mhz);
        (report.mhz, report.critical_path) = (Some(mhz), Some(placed.timing.critical_path));
        report.logs.push(placed.log);
        report.tools.push(placed.version);
        if mhz < target {
            let error = Error::failed(format!(
                "timing is missed: the design reaches {mhz} MHz, and needs {target} MHz"
            ));
            return Err(error.note("lower --mhz, or try another --seed"));
        }
        report.bitstream = placed.bitstream;
        Ok(())
    }
}

impl Report {
    fn print(&self) -> Result<()> {
        let Some(area) = self.area else { return Ok(()) };
        say!(
            "{BOLD}{}{PLAIN} on {} ({})\n",
            self.machine,
            self.board.as_ref().unwrap_or(&self.top),
            self.device
        );
        let row = |name: &str, cells: [String; 4]| {
            format!("  {name:<28}{}", cells.map(|cell| format!("{cell:>8}")).concat())
        };
        let numbers = |area: Area| area.figures().map(|(number, _)| number.to_string());
        say!("{}", row("module", ["lut4", "ff", "dsp", "bram"].map(String::from)));
        for Part { module, instances, area } in &self.modules {
            let times = if *instances > 1 { format!(" x {instances}") } else { String::new() };
            say!("{}", row(&format!("{module}{times}"), numbers(*area)));
        }
        say!("{BOLD}{}{PLAIN}", row("total", numbers(area)));
        if let Some(capacity) = self.capacity {
            say!("{}", row("the chip has", numbers(capacity)));
        }
        say!("");
        if let (Some(mhz), Some(path)) = (self.mhz, &self.critical_path) {
            say!("  clock          {mhz} MHz, of {} MHz needed", self.target_mhz);
            say!("  critical path  {} to {}", path.from, path.to);
            let nets = counted(path.steps.len() as u64, "net");
            say!("{:17}{} ns of logic, and {} ns of routing in {nets}", "", path.logic_ns, path.routing_ns);
        }
        self.logs
            .iter()
            .try_for_each(|log| crate::terminal::print(format_args!("  log            {}", log.display())))?;
        if let Some(bitstream) = &self.bitstream {
            say!("  bitstream      {}", bitstream.display());
        }
        match self.status {
            "pass" => say!("\n{GOOD}pass{PLAIN}: timing is met"),
            "area-only" => {
                say!("\n{WARNING}area-only{PLAIN}: the design was not placed, so its clock is unknown")
            }
            _ => {}
        }
        Ok(())
    }
}
