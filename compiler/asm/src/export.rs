//! An image in the forms that testbenches, firmware and size tools take.

use flow_lang::Mode;
use flow_machine::image::Contents;
use flow_machine::microcode::{EncodingError, Layout};
use flow_machine::{Image, Machine};
use flow_streams::host::{BlockLayout, Manifest};
use itertools::Itertools;

/// An image's bytes for Verilog's `$readmemh`: a 32-bit word a line.
pub fn readmemh(image: &[u8]) -> String {
    words(image).map(|word| format!("{word:08x}\n")).collect()
}

/// For the C driver: the image as an array of words, the places of its parameters in a job block, and its faults.
/// The names have `name` in them, with `_` for any odd character.
pub fn c_header(name: &str, image: &[u8], manifest: &Manifest) -> String {
    let identifier = |name: &str| name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let comment = |text: String| {
        format!("/* {} */\n", text.replace("/*", "/ * ").replace("*/", "* /").replace(char::is_control, " "))
    };
    let (name, layout) = (identifier(name), BlockLayout::of(&manifest.interface));
    let parameters = manifest.interface.parameters.iter().zip(layout.offsets).map(|(parameter, offset)| {
        let (own, ty) = (identifier(&parameter.name), &parameter.ty);
        let mode = match (parameter.mode, parameter.stream) {
            (Mode::Out, true) => "out stream",
            (Mode::Out, false) => "out value",
            (_, true) => "in stream",
            (_, false) => "value",
        };
        let title = comment(format!("{own}: {mode} of {ty}"));
        format!(
            "{title}#define FLOW_{name}_AT_{own} {offset}u\n#define FLOW_{name}_SIZE_{own} {}u\n",
            ty.size()
        )
    });
    let sites = manifest
        .sites
        .iter()
        .map(|site| comment(format!("Fault {}: {}: {}", site.code, site.location, site.cause)));
    let words = words(image).map(|word| format!("0x{word:08x},")).collect_vec();
    let rows = words.chunks(8).map(|row| row.join(" ")).join("\n    ");
    format!(
        "/* A flow configuration image, for a little-endian host. */\n#include <stdint.h>\n\n\
         #define FLOW_{name}_JOB_WORDS {}u\n{}\n{}\nconst uint32_t flow_image_{name}[{}] = {{\n    {rows}\n}};\n",
        layout.words,
        parameters.format(""),
        sites.format(""),
        words.len()
    )
}

/// The controller's words, then each section's microinstructions in order: no header, padding or directory.
pub fn binary(image: &Image, machine: &Machine) -> Result<Vec<u8>, EncodingError> {
    let layout = Layout::of(machine);
    let mut bytes = image.controller.iter().flat_map(|word| word.to_le_bytes()).collect_vec();
    for section in &image.sections {
        if let Contents::Microcode(code) = &section.contents {
            for instruction in code {
                bytes.extend(layout.encode(machine, instruction)?);
            }
        }
    }
    Ok(bytes)
}

/// The whole little-endian words of `bytes`. An image has no others.
pub(crate) fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes)
}
