//! Gives libFuzzer's inputs to the parser that `FLOW_PARSER` names. Each must answer without a panic, and an image
//! that it accepts must survive being written as text.

#![no_main]

use std::io;
use std::sync::LazyLock;

use flow_front::{Loader, Source};
use flow_machine::image::Header;
use flow_machine::{Image, Machine};

static MACHINE: LazyLock<Machine> = LazyLock::new(|| Machine::load("tiny").expect("a preset"));
static PARSER: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("FLOW_PARSER").as_deref() {
    Ok("source") => source,
    Ok("assembly") => assembly,
    Ok("image") => image,
    _ => panic!("FLOW_PARSER must be source, assembly or image"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| PARSER(bytes));

struct NoFiles;

impl Loader for NoFiles {
    fn load(&self, _: &str, _: &str) -> io::Result<Source> {
        Err(io::ErrorKind::NotFound.into())
    }
}

fn source(bytes: &[u8]) {
    if let Err(errors) =
        flow_front::check("main.flow", &String::from_utf8_lossy(bytes), &NoFiles, "main", &[])
    {
        assert!(!errors.render(false).is_empty());
    }
}

fn assembly(bytes: &[u8]) {
    match flow_asm::assemble("main.s", &String::from_utf8_lossy(bytes), &MACHINE) {
        Ok(image) => round_trip(&image),
        Err(errors) => assert!(!errors.render(false).is_empty()),
    }
}

/// Tries the bytes as they are, and with a checksum that lets them past the first check.
fn image(bytes: &[u8]) {
    let (mut mended, checksum) =
        (bytes.to_vec(), 4 * Header::Checksum as usize..4 * Header::Checksum as usize + 4);
    if mended.len() >= checksum.end {
        mended[checksum.clone()].fill(0);
        let sum = crc32fast::hash(&mended);
        mended[checksum].copy_from_slice(&sum.to_le_bytes());
    }
    [bytes, &mended]
        .into_iter()
        .flat_map(|bytes| Image::from_bytes(&MACHINE, bytes))
        .for_each(|image| round_trip(&image));
}

fn round_trip(image: &Image) {
    let again = flow_asm::assemble("again.s", &flow_asm::disassemble(image, &MACHINE), &MACHINE);
    let again = again.unwrap_or_else(|errors| panic!("{errors}"));
    assert!(
        again.to_bytes(&MACHINE).expect("what assembles encodes")
            == image.to_bytes(&MACHINE).expect("it was read")
    );
}
