use std::path::PathBuf;

use clap::Args;
use flow_compiler::{Compiled, LoopReport, PlannedChain};
use flow_data::Outputs;
use flow_machine::Machine;
use flow_scenario::{Error, Result};
use itertools::Itertools;
use serde_json::json;

use super::write_folder;
use crate::options::{Compiling, by_name, pair};

/// Compile a program to a configuration image, with a listing and a report
#[derive(Args)]
#[command(after_help = "\
Writes NAME.img (the image), NAME.hex and NAME.h (the same for $readmemh and for C), NAME.bin (the bare code),
NAME.lst (the listing) and NAME.json (the report).

Examples:
  flow build brighten.flow -o build
  flow build hevc_dct --set size=16 --machine imagine -o build")]
pub struct Build {
    /// A .flow program, or a bundled application's name
    file: PathBuf,
    /// The folder to write to
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Give a compile-time parameter its value
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = pair::<String>)]
    settings: Vec<(String, String)>,
    #[command(flatten)]
    compiling: Compiling,
}

impl Build {
    pub fn execute(self) -> Result<()> {
        let mut outputs = Outputs::default();
        let source = flow_scenario::find(&self.file, "flow")?;
        let machine = flow_scenario::load_machine(&self.compiling.machine, &mut outputs)?;
        let settings: Vec<_> = by_name("--set", self.settings)?.into_iter().collect();
        let program = flow_scenario::check(&source, &self.compiling.entry, &settings, &mut outputs)?;
        let interface = program.main.interface();
        if let Some((name, _)) = settings.iter().find(|(name, _)| interface.parameter(name).is_some()) {
            return Err(Error::bad_input(format!(
                "`{name}` is given to each run, and is no part of the image"
            )));
        }
        let compiled = flow_scenario::compile(program, &machine, self.compiling.level())?;

        let name = source.path().file_stem().unwrap_or_default().to_string_lossy();
        let files = [
            ("img", compiled.bytes.clone()),
            ("hex", flow_asm::readmemh(&compiled.bytes).into()),
            ("h", flow_asm::c_header(&name, &compiled.bytes, &compiled.manifest).into()),
            ("bin", flow_asm::binary(&compiled.image, &machine).map_err(Error::failed)?),
            ("lst", compiled.listing(&machine).into()),
            ("json", format!("{:#}\n", report(&compiled, &machine)).into()),
        ];
        let files = files.map(|(extension, contents)| (format!("{name}.{extension}"), contents));
        let written = write_folder(outputs, &self.output, files)?;

        say!("{source} on {}: an image of {} bytes", machine.name, compiled.bytes.len());
        explain(&compiled, &machine)?;
        for path in written {
            say!("wrote {}", path.display());
        }
        Ok(())
    }
}

fn explain(compiled: &Compiled, machine: &Machine) -> Result<()> {
    let locate = |span| compiled.program.sources.locate(span);
    for kernel in &compiled.kernels {
        let (size, store) = (kernel.schedule.microcode.len(), machine.microcode_words);
        say!("  kernel {}: {size} of {store} microcode words", kernel.name);
        for LoopReport { span, ii, ii_bound, limit, .. } in &kernel.schedule.loops {
            say!("    loop at {}: ii {ii}, ii_bound {ii_bound} ({limit})", locate(*span));
        }
    }
    for PlannedChain { span, kernels, plan } in &compiled.chains {
        let names = kernels.iter().map(|kernel| &compiled.kernels[kernel.index()].name).join(" > ");
        say!("  chain at {}: {names}", locate(*span));
        let (records, bytes, bank) = (plan.records, plan.bytes(), machine.bank_bytes);
        say!("    strips of {records} records a lane, in {bytes} of its {bank} bytes of SRF");
        for (number, buffer) in plan.buffers.iter().enumerate() {
            let twice = if plan.alternates(number) { ", twice" } else { "" };
            say!("    {:>6}..{:<6} {}{twice}", buffer.address, buffer.address + buffer.bytes, buffer.name);
        }
    }
    Ok(())
}

fn report(compiled: &Compiled, machine: &Machine) -> serde_json::Value {
    let parameters = compiled.manifest.interface.parameters.iter().map(|parameter| {
        json!({ "name": parameter.name, "mode": parameter.mode, "stream": parameter.stream, "type": parameter.ty.to_string() })
    });
    let locate = |span| compiled.program.sources.locate(span).to_string();
    let chains = compiled.chains.iter().map(|PlannedChain { span, kernels, plan }| {
        let buffers = plan.buffers.iter().enumerate().map(|(number, buffer)| {
            json!({ "name": buffer.name, "address": buffer.address, "bytes": buffer.bytes, "twice": plan.alternates(number) })
        });
        json!({
            "source": locate(*span),
            "kernels": kernels.iter().map(|kernel| &compiled.kernels[kernel.index()].name).collect_vec(),
            "strip_records": plan.records,
            "srf_bytes": plan.bytes(),
            "buffers": buffers.collect_vec(),
        })
    });
    let kernels = compiled.kernels.iter().map(|kernel| {
        let main = kernel.main_loop.as_ref();
        let loops = kernel.schedule.loops.iter().map(|LoopReport { span, ii, ii_bound, limit, .. }| {
            json!({ "source": locate(*span), "ii": ii, "ii_bound": ii_bound, "limit": limit })
        });
        json!({
            "name": kernel.name,
            "instructions": kernel.schedule.microcode.len(),
            "ii": main.map(|main| main.ii),
            "ii_bound": main.map(|main| main.ii_bound),
            "limit": main.map(|main| &main.limit),
            "stages": main.map(|main| main.stages),
            "copies": main.map(|main| main.copies),
            "spills": main.map(|main| main.spills),
            "loops": loops.collect_vec(),
        })
    });
    json!({
        "machine": machine.name,
        "machine_hash": format!("{:08x}", machine.hash()),
        "image_bytes": compiled.bytes.len(),
        "controller_words": compiled.image.controller.len(),
        "parameters": parameters.collect::<Vec<_>>(),
        "kernels": kernels.collect::<Vec<_>>(),
        "chains": chains.collect_vec(),
    })
}
