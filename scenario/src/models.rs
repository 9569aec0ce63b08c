//! The RTL models that a command uses.

use std::collections::hash_map::{Entry, HashMap};
use std::path::Path;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use flow_cosim::{Design, Model, Tool};
use flow_machine::Machine;
use flow_rtlgen::File;
use flow_rtlgen::recipe::Recipe;
use flow_synth::{Builder, Progress};
use flow_tools::Deadline;

use crate::{Error, Options, Result, Rtl, progress};

/// By machine hash and simulator.
#[derive(Default)]
pub struct Models(HashMap<(u32, Option<Rtl>), Rc<Model>>);

impl Models {
    pub fn get(&mut self, machine: &Machine, options: &Options) -> Result<Option<Rc<Model>>> {
        let rtl = options.simulator();
        let tool = match rtl {
            Some(Rtl::None) => return Ok(None),
            Some(Rtl::Verilator | Rtl::Netlist) => Tool::Verilator,
            Some(Rtl::Icarus) => Tool::Icarus,
            None => Tool::first_found()?,
        };
        let place = match self.0.entry((machine.hash(), rtl)) {
            Entry::Occupied(known) => return Ok(Some(known.get().clone())),
            Entry::Vacant(place) => place,
        };
        let files = verilog(machine, options.rtl_dir.as_deref())?;
        let (design, what) = match rtl {
            Some(Rtl::Netlist) => (Design::netlist(machine, netlist(&files)?), "netlist"),
            _ => (Design::processor(machine, files), "RTL"),
        };
        let model = build_model(&design, tool, &format!("the {what} of {}", machine.name))?;
        Ok(Some(place.insert(Rc::new(model)).clone()))
    }
}

/// A machine's Verilog: as generated, or as it is in a folder.
pub fn verilog(machine: &Machine, folder: Option<&Path>) -> Result<Vec<File>> {
    match folder {
        Some(folder) => flow_rtlgen::edited::read(machine, folder).map_err(Error::bad_input),
        None => Ok(flow_rtlgen::processor(machine)),
    }
}

pub fn build_model(design: &Design, tool: Tool, what: &str) -> Result<Model> {
    let is_building = AtomicBool::new(false);
    let doing = || match is_building.load(Relaxed) {
        true => format!("building {what} with {}, once for all programs", tool.name()),
        false => format!("looking for a model of {what}"),
    };
    Ok(progress::showing(doing, || Model::build(design, tool, || is_building.store(true, Relaxed)))?)
}

fn netlist(files: &[File]) -> Result<String> {
    let (recipe, steps) = (Recipe::out_of_context(flow_rtlgen::TOP), Progress::default());
    let builder = Builder { recipe: &recipe, deadline: Deadline::never(), progress: &steps };
    Ok(progress::showing(|| steps.describe(), || builder.synthesize(files)?.verilog())?)
}
