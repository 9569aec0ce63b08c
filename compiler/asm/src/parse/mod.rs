//! Text to an image. What it gives always encodes; it stops at the first error.

mod controller;
mod microcode;
mod tokens;

use flow_lang::FileId;
use flow_machine::image::{Contents, Section};
use flow_machine::microcode::Layout;
use flow_machine::{Image, Machine};

pub use self::controller::HOST_REGISTERS;
pub use self::microcode::buses_between;
use self::tokens::{Kind, Result, Tokens, WORD, error};

pub const WRONG_MACHINE: &str = "wrong-machine";
const SECTIONS: [&str; 4] = ["controller", "microcode", "data", "manifest"];
/// For all sections together.
const MAX_BYTES: usize = 256 << 20;

pub fn machine_name(file: FileId, text: &str) -> Option<String> {
    machine_line(&mut Tokens::new(file, text)).ok()
}

pub fn image(file: FileId, text: &str, machine: &Machine) -> Result<Image> {
    let tokens = &mut Tokens::new(file, text);
    check_machine(tokens, machine)?;
    let (layout, mut image, mut room) = (Layout::of(machine), Image::default(), MAX_BYTES);
    let mut has_controller = false;
    while tokens.next.kind != Kind::End {
        match SECTIONS[tokens.one_of("kind of section", SECTIONS)?] {
            "controller" if has_controller => {
                return Err(error("duplicate", tokens.last, "an image has only one `controller` section"));
            }
            "controller" => {
                tokens.end_of_line()?;
                (image.controller, has_controller) = (controller::parse(tokens, machine)?, true);
            }
            "manifest" => {
                tokens.skip_breaks();
                while !section_ends(tokens) {
                    image.manifest += &tokens.string("the manifest's text")?;
                    tokens.skip_breaks();
                }
            }
            kind => {
                let name = tokens.string("the section's name")?;
                tokens.end_of_line()?;
                let contents = match kind {
                    "microcode" => Contents::Microcode(microcode::parse(tokens, machine, &layout)?),
                    _ => Contents::Data(data(tokens, room)?),
                };
                let section = Section { name, contents };
                room = room.saturating_sub(section.size(&layout));
                image.sections.push(section);
            }
        }
    }
    Ok(image)
}

fn machine_line(tokens: &mut Tokens) -> Result<String> {
    tokens.skip_breaks();
    tokens.expect("machine").map_err(|error| error.help("assembly starts as in `machine \"default\"`"))?;
    tokens.string("the machine's name")
}

/// The hash decides, or with none the name.
fn check_machine(tokens: &mut Tokens, machine: &Machine) -> Result<()> {
    let name = machine_line(tokens)?;
    let (ours, hash) = (machine.name.escape_debug(), machine.hash());
    let cause = if tokens.accept("hash") {
        let stated = tokens.number("the hash", 0..=u32::MAX.into())?;
        (stated != i64::from(hash))
            .then(|| format!("this is for a machine with hash 0x{stated:08x}, but `{ours}` has 0x{hash:08x}"))
    } else {
        (name != machine.name)
            .then(|| format!("this is for the machine `{}`, not `{ours}`", name.escape_debug()))
    };
    match cause {
        None => tokens.end_of_line(),
        Some(cause) => Err(error(WRONG_MACHINE, tokens.last, cause)
            .help("choose the machine with `--machine`, or change this line")),
    }
}

fn section_ends(tokens: &Tokens) -> bool {
    tokens.next.kind == Kind::End || (SECTIONS.contains(&tokens.next.text) && tokens.second.text != ":")
}

fn data(tokens: &mut Tokens, room: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while !section_ends(tokens) {
        let directives = ["byte", "word", "zeros"];
        let directive = directives[tokens.one_of("directive", directives)?];
        if directive == "zeros" {
            let words =
                tokens.number("the count of words", 0..=room.saturating_sub(bytes.len()) as i64 / 4)?;
            bytes.resize(bytes.len() + 4 * words as usize, 0);
        } else {
            let (what, range, size) =
                if directive == "byte" { ("a byte", -128..=255, 1) } else { ("a word", WORD, 4) };
            loop {
                bytes.extend(&tokens.number(what, range.clone())?.to_le_bytes()[..size]);
                if !tokens.accept(",") {
                    break;
                }
            }
        }
        tokens.end_of_line()?;
    }
    Ok(bytes)
}
