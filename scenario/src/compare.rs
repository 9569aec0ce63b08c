//! Finds where two streams of one type first differ.

use flow_data::Number;
use flow_lang::{Interface, Mode, Parameter, Type};

use crate::summary::counted;

/// A stream's bytes, and whose they are.
pub type Side<'a> = (&'a str, &'a [u8]);

/// The first differing record with both values, and how many differ. Every bit counts.
pub fn difference(ty: &Type, (left_name, left): Side, (right_name, right): Side) -> Option<String> {
    if left == right {
        return None;
    }
    let size = ty.size();
    let pairs = left.chunks(size).zip(right.chunks(size)).enumerate();
    let mut differing = pairs.filter(|(_, (left, right))| left != right);
    let lengths = || {
        let (left, right) = (counted((left.len() / size) as u64, "record"), right.len() / size);
        format!("{left_name} has {left} but {right_name} has {right}")
    };
    let Some((record, (a, b))) = differing.next() else { return Some(lengths()) };
    let (part, [a, b]) = differing_part(ty, a, b);
    let extent = match left.len() == right.len() {
        true => format!("{} of {} differ", differing.count() + 1, left.len() / size),
        false => lengths(),
    };
    Some(format!("record {record}{part}: {left_name} has {a} but {right_name} has {b} ({extent})"))
}

/// The path to the first scalar that differs, and both its values.
fn differing_part(mut ty: &Type, a: &[u8], b: &[u8]) -> (String, [String; 2]) {
    let at = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let (mut path, mut start) = (String::new(), 0);
    let scalar = loop {
        match ty {
            Type::Scalar(scalar) => break *scalar,
            Type::Array(element, _) => {
                let index = (at - start) / element.size();
                path += &format!("[{index}]");
                (ty, start) = (element, start + index * element.size());
            }
            Type::Record(record) => {
                let field = record
                    .fields
                    .iter()
                    .rfind(|field| start + field.offset <= at)
                    .unwrap_or(&record.fields[0]);
                path += &format!(".{}", field.name);
                (ty, start) = (&field.ty, start + field.offset);
            }
        }
    };
    let path = if path.is_empty() { path } else { format!(", at {path}") };
    match [a, b].map(|record| Number::load(scalar, &record[start..]).to_string()) {
        // NaNs and padding differ only in their bits.
        [x, y] if x == y => {
            (path, [a, b].map(|record| format!("{x}, with {:#04x} in byte {at}", record[at])))
        }
        values => (path, values),
    }
}

/// How the first `out` parameter differs between two runs of a program, each with its name.
pub fn first_difference(
    interface: &Interface,
    a: (&str, &[Vec<u8>]),
    b: (&str, &[Vec<u8>]),
) -> Option<String> {
    let parameters = interface.parameters.iter().filter(|found| found.mode == Mode::Out);
    parameters.zip(a.1.iter().zip(b.1)).find_map(|(Parameter { name, ty, .. }, (first, second))| {
        difference(ty, (a.0, first), (b.0, second)).map(|how| format!("`{name}`: {how}"))
    })
}
