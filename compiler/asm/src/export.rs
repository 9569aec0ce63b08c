//! An image in the forms that testbenches, firmware and size tools take.

use flow_machine::image::Contents;
use flow_machine::microcode::{EncodingError, Layout};
use flow_machine::{Image, Machine};
use itertools::Itertools;

/// An image's bytes for Verilog's `$readmemh`: a 32-bit word a line.
pub fn readmemh(image: &[u8]) -> String {
    words(image).map(|word| format!("{word:08x}\n")).collect()
}

/// An image's bytes as a C array of words, called `flow_image_` and then `name` with `_` for any odd character.
pub fn c_array(name: &str, image: &[u8]) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let words = words(image).map(|word| format!("0x{word:08x},")).collect_vec();
    let rows = words.chunks(8).map(|row| row.join(" ")).join("\n    ");
    format!(
        "/* A flow configuration image, for a little-endian host. */\n#include <stdint.h>\n\n\
         const uint32_t flow_image_{name}[{}] = {{\n    {rows}\n}};\n",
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
