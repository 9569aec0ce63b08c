use std::path::{Path, PathBuf};

use clap::Args;
use flow_data::Outputs;
use flow_machine::image::{Header, ImageError, header_word};
use flow_machine::{Image, Machine};
use flow_scenario::{Error, Result, load_machine};

use super::list::presets;

/// Assemble a listing or disassembly to a configuration image
#[derive(Args)]
#[command(after_help = "Example:\n  flow asm build/hevc_dct.lst -o edited.img")]
pub struct Asm {
    /// The assembly text
    file: PathBuf,
    /// The image to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// A preset or a .toml file [default: the preset that the text names]
    #[arg(long, value_name = "M")]
    machine: Option<String>,
}

/// Print a configuration image as text that assembles to the same bytes
#[derive(Args)]
#[command(after_help = "Example:\n  flow disasm build/hevc_dct.img -o hevc_dct.s")]
pub struct Disasm {
    /// The image
    file: PathBuf,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// A preset or a .toml file [default: the preset that the image was built for]
    #[arg(long, value_name = "M")]
    machine: Option<String>,
}

impl Asm {
    pub fn execute(self) -> Result<()> {
        let mut outputs = Outputs::default();
        let text = flow_data::text(&self.file, outputs.read(&self.file)?)?;
        let named = flow_asm::named_machine(&text);
        let machine = choose(self.machine, |preset| named.as_ref() == Some(&preset.name), &mut outputs)?;
        let image = flow_asm::assemble(&self.file.to_string_lossy(), &text, &machine)?;
        outputs.add(&self.output, image.to_bytes(&machine).map_err(|cause| bad_file(&self.file, cause))?)?;
        outputs.commit()?;
        Ok(())
    }
}

impl Disasm {
    pub fn execute(self) -> Result<()> {
        let mut outputs = Outputs::default();
        let bytes = outputs.read(&self.file)?;
        let hash = header_word(&bytes, Header::MachineHash);
        let machine = choose(self.machine, |preset| hash == Some(preset.hash()), &mut outputs)?;
        let image = Image::from_bytes(&machine, &bytes).map_err(|cause| bad_file(&self.file, cause))?;
        let text = flow_asm::disassemble(&image, &machine);
        match self.output {
            Some(path) => outputs.add(&path, text)?,
            None => say!("{}", text.trim_end()),
        }
        outputs.commit()?;
        Ok(())
    }
}

/// The machine given, else the preset that fits. Failing both, `default`, for which the file is then refused.
fn choose(given: Option<String>, fits: impl Fn(&Machine) -> bool, outputs: &mut Outputs) -> Result<Machine> {
    let name = given.or_else(|| presets().find(|preset| fits(preset)).map(|preset| preset.name));
    load_machine(name.as_deref().unwrap_or("default"), outputs)
}

fn bad_file(file: &Path, cause: ImageError) -> Error {
    let error = Error::bad_input(format!("{}: {cause}", file.display()));
    match cause {
        ImageError::WrongMachine { .. } => error.note("name its machine with --machine"),
        _ => error,
    }
}
