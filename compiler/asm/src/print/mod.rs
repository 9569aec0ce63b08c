//! An image to text.

mod controller;
mod microcode;

use flow_machine::image::Contents;
use flow_machine::{Image, Machine};
use itertools::Itertools;

use crate::Notes;

const COMMENT_COLUMN: usize = 60;
const ROW_WORDS: usize = 8;
const MANIFEST_ROW: usize = 96;

pub fn image(image: &Image, machine: &Machine, notes: &impl Notes) -> String {
    let mut text = Text::default();
    text.line(&format!("machine {} hash 0x{:08x}", quoted(&machine.name), machine.hash()));
    text.line("\ncontroller");
    controller::print(&mut text, &image.controller, notes);
    for (number, section) in image.sections.iter().enumerate() {
        match &section.contents {
            Contents::Microcode(code) => {
                text.line(&format!("\nmicrocode {}", quoted(&section.name)));
                microcode::print(&mut text, code, machine, number, notes);
            }
            Contents::Data(bytes) => {
                text.line(&format!("\ndata {}", quoted(&section.name)));
                text.words(&crate::export::words(bytes).collect_vec());
                if let rest @ [_, ..] = bytes.as_chunks::<4>().1 {
                    text.line(&format!("    byte {}", rest.iter().join(", ")));
                }
            }
        }
    }
    text.line("\nmanifest");
    for row in &image.manifest.chars().chunks(MANIFEST_ROW) {
        text.line(&format!("    {}", quoted(&row.collect::<String>())));
    }
    text.0
}

#[derive(Default)]
struct Text(String);

impl Text {
    fn line(&mut self, line: &str) {
        self.0.extend([line, "\n"]);
    }

    /// A comment may hold anything: it stays on its line.
    fn commented(&mut self, code: &str, comment: &str) {
        let comment = comment.replace(char::is_control, " ");
        match (code, comment.trim()) {
            (_, "") => self.line(code),
            ("", comment) => self.line(&format!("    // {comment}")),
            (_, comment) => self.line(&format!("{code:COMMENT_COLUMN$} // {comment}")),
        }
    }

    fn words(&mut self, mut words: &[u32]) {
        while !words.is_empty() {
            let zeros = words.iter().take_while(|&&word| word == 0).count();
            if zeros >= ROW_WORDS || zeros == words.len() {
                self.line(&format!("    zeros {zeros}"));
                words = &words[zeros..];
            } else {
                let (row, rest) = words.split_at(words.len().min(ROW_WORDS));
                self.line(&format!("    word {}", row.iter().map(|word| format!("0x{word:08x}")).join(", ")));
                words = rest;
            }
        }
    }
}

/// As in JSON, or between backquotes where that spares escapes.
fn quoted(text: &str) -> String {
    if text.contains(['"', '\\']) && !text.contains(|c: char| c == '`' || c.is_control()) {
        format!("`{text}`")
    } else {
        serde_json::Value::from(text).to_string()
    }
}

/// Decimal if small, else hexadecimal.
fn number(value: i64) -> String {
    let sign = if value < 0 { "-" } else { "" };
    if value.abs() <= 4096 { value.to_string() } else { format!("{sign}{:#x}", value.abs()) }
}
