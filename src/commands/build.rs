use std::path::PathBuf;

use clap::Args;
use flow_compiler::Compiled;
use flow_data::Outputs;
use flow_machine::Machine;
use flow_scenario::{Error, Result};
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
            ("lst", flow_asm::listing(&compiled, &machine).into()),
            ("json", format!("{:#}\n", report(&compiled, &machine)).into()),
        ];
        let files = files.map(|(extension, contents)| (format!("{name}.{extension}"), contents));
        let written = write_folder(outputs, &self.output, files)?;

        say!("{source} on {}: an image of {} bytes", machine.name, compiled.bytes.len());
        for kernel in &compiled.kernels {
            if let Some(main) = &kernel.main_loop {
                say!("  kernel {}: ii {}, ii_bound {} ({})", kernel.name, main.ii, main.ii_bound, main.limit);
            }
        }
        for path in written {
            say!("wrote {}", path.display());
        }
        Ok(())
    }
}

fn report(compiled: &Compiled, machine: &Machine) -> serde_json::Value {
    let parameters = compiled.manifest.interface.parameters.iter().map(|parameter| {
        json!({ "name": parameter.name, "mode": parameter.mode, "stream": parameter.stream, "type": parameter.ty.to_string() })
    });
    let kernels = compiled.kernels.iter().map(|kernel| {
        let main = kernel.main_loop.as_ref();
        json!({
            "name": kernel.name,
            "instructions": kernel.schedule.microcode.len(),
            "ii": main.map(|main| main.ii),
            "ii_bound": main.map(|main| main.ii_bound),
            "limit": main.map(|main| &main.limit),
            "stages": main.map(|main| main.stages),
            "copies": main.map(|main| main.copies),
            "spills": main.map(|main| main.spills),
        })
    });
    json!({
        "machine": machine.name,
        "machine_hash": format!("{:08x}", machine.hash()),
        "image_bytes": compiled.bytes.len(),
        "controller_words": compiled.image.controller.len(),
        "parameters": parameters.collect::<Vec<_>>(),
        "kernels": kernels.collect::<Vec<_>>(),
    })
}
