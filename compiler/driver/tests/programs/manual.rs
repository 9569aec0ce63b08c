//! Every program in the manual compiles, and runs as it evaluates.

use std::io;

use flow_compiler::Level;
use flow_front::{Loader, Source};
use flow_lang::{Mode, Scalar};
use itertools::Itertools;

use crate::support::{Subject, machine};

struct Library;

impl Loader for Library {
    fn load(&self, _from: &str, name: &str) -> io::Result<Source> {
        let path = format!("{}/../../apps/std/{name}", env!("CARGO_MANIFEST_DIR"));
        Ok(Source { name: name.into(), text: std::fs::read_to_string(path)? })
    }
}

/// Streams have 48 records of numbers from 1 to 9, and values are 4.
fn check(page: &str) {
    let mut random = fastrand::Rng::with_seed(0);
    let programs =
        page.split("```flow\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect_vec();
    assert!(!programs.is_empty());
    for text in programs {
        let program = flow_front::check("page", text, &Library, "main", &[])
            .unwrap_or_else(|errors| panic!("{errors}"));
        let parameters = program.main.interface().parameters.into_iter().filter(|it| it.mode != Mode::Out);
        let inputs = parameters.map(|parameter| {
            let (size, count) = (parameter.ty.size(), if parameter.stream { 48 } else { 1 });
            let mut bytes = vec![0; size * count];
            for (record, (offset, scalar)) in (0..count).cartesian_product(parameter.ty.scalars()) {
                let number = if parameter.stream { random.u8(1..10) } else { 4 };
                let bits = match scalar {
                    Scalar::Bool => u64::from(number % 2),
                    Scalar::F32 => f32::from(number).to_bits().into(),
                    Scalar::F64 => f64::from(number).to_bits(),
                    _ => number.into(),
                };
                bytes[record * size + offset..][..scalar.size()]
                    .copy_from_slice(&bits.to_le_bytes()[..scalar.size()]);
            }
            bytes
        });
        let inputs = inputs.collect_vec();
        Subject::of(program, &machine("default", ""), Level::Overlapped)
            .check(&inputs.iter().map(Vec::as_slice).collect_vec());
    }
}

#[test]
fn the_tutorial() {
    check(include_str!("../../../../docs/tutorial.md"));
}

#[test]
fn the_language_reference() {
    check(include_str!("../../../../docs/language.md"));
}

#[test]
fn the_page_for_users_of_brook() {
    check(include_str!("../../../../docs/from-brook.md"));
}

#[test]
fn the_readme() {
    check(include_str!("../../../../README.md"));
}
