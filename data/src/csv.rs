//! One record a row, one scalar a column, under an optional header.

use std::collections::HashMap;
use std::fmt::Write;

use csv::{ReaderBuilder, StringRecord, Trim};
use flow_lang::{Scalar, Type};

use crate::{Number, Problem, Stream, samples};

pub fn decode(contents: &[u8], ty: &Type) -> Result<Vec<u8>, Problem> {
    let text = str::from_utf8(contents).map_err(|_| "not UTF-8 text: save it as `CSV UTF-8`")?;
    let last_row = text.trim_end().lines().rfind(|line| !is_comment(line)).unwrap_or_default();
    let delimiter = b";\t".iter().copied().find(|&byte| last_row.contains(char::from(byte))).unwrap_or(b',');
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).trim(Trim::All).delimiter(delimiter);

    let scalars = ty.scalars();
    let mut columns: Vec<usize> = (0..scalars.len()).collect();
    let mut width = None;
    // Words that do not suit as a header are a title if a header follows, and otherwise this error.
    let mut title = None;
    let mut bytes = Vec::new();
    for row in builder.from_reader(contents).into_records() {
        let row = row?;
        let cells = (0..row.len()).rev().find(|&cell| !row[cell].is_empty()).map_or(0, |last| last + 1);
        let place = || format!("line {}", line_of(&row, contents));
        if cells == 0 || is_comment(&row[0]) {
            continue;
        }
        if width.is_none() && row.iter().filter(|cell| !cell.is_empty()).all(is_name) {
            match columns_by_name(&row, cells, ty) {
                Ok(found) => (columns, width, title) = (found, Some(cells), None),
                Err(problem) => title = Some(format!("{}: {problem}", place())),
            }
            continue;
        } else if title.is_some() {
            break;
        }
        let needed = *width.get_or_insert(scalars.len());
        if cells > needed || row.len() < needed {
            return Err(
                format!("{} has {cells} value(s), where {needed} make a row of `{ty}`", place()).into()
            );
        }
        let start = bytes.len();
        bytes.resize(start + ty.size(), 0);
        for (&column, &(offset, scalar)) in columns.iter().zip(&scalars) {
            number(&row[column], scalar, delimiter)
                .and_then(|number| samples::store(number, scalar, &mut bytes[start + offset..]))
                .map_err(|problem| format!("{}, column {}: {problem}", place(), column + 1))?;
        }
    }
    title.map_or(Ok(bytes), |problem| Err(problem.into()))
}

/// The space tells it from a spreadsheet's `#N/A`.
fn is_comment(text: &str) -> bool {
    text == "#" || text.starts_with("# ")
}

/// Where semicolons part the cells, a point may part the thousands.
fn number(cell: &str, scalar: Scalar, delimiter: u8) -> Result<Number, String> {
    if delimiter == b';' && scalar.is_integer() && cell.ends_with(".000") {
        return Err(format!("the point in `{cell}` may mark thousands or decimals: write it without one"));
    }
    Number::parse(cell, scalar)
}

/// The reader places a row where the one before it ended, so skip the blank lines between them.
fn line_of(row: &StringRecord, contents: &[u8]) -> usize {
    let start = row.position().map_or(0, |position| position.byte() as usize);
    let start = contents.len() - contents[start..].trim_ascii_start().len();
    1 + contents[..start].iter().filter(|&&byte| byte == b'\n').count()
}

fn is_name(cell: &str) -> bool {
    cell.starts_with(|c: char| c.is_alphabetic() || c == '_') && Number::parse(cell, Scalar::F64).is_err()
}

/// The column of each scalar: by name if the header has all the record's names, else in order.
fn columns_by_name(header: &StringRecord, cells: usize, ty: &Type) -> Result<Vec<usize>, String> {
    let names = names(ty, "");
    let by_name: HashMap<_, _> = header.iter().map(str::to_lowercase).zip(0..).collect();
    let found: Vec<_> = names.iter().map(|name| by_name.get(&name.to_lowercase()).copied()).collect();
    let in_place =
        found.iter().enumerate().all(|(index, column)| column.is_none_or(|column| column == index));
    if in_place && cells == names.len() {
        return Ok((0..cells).collect());
    }
    let missing = |name| {
        format!("the header has {cells} column(s), none named `{name}`, and `{ty}` holds {}", names.len())
    };
    found.iter().zip(&names).map(|(column, name)| column.ok_or_else(|| missing(name))).collect()
}

/// A name for each scalar of a `ty` called `prefix`.
fn names(ty: &Type, prefix: &str) -> Vec<String> {
    let whole = if prefix.is_empty() { "value" } else { prefix };
    match ty {
        Type::Scalar(_) => vec![whole.into()],
        Type::Array(element, len) => {
            (0..*len).flat_map(|at| names(element, &format!("{whole}[{at}]"))).collect()
        }
        Type::Record(record) => {
            let path = |name| format!("{prefix}.{name}").trim_start_matches('.').to_owned();
            record.fields.iter().flat_map(|field| names(&field.ty, &path(&field.name))).collect()
        }
    }
}

/// Records with fields get a header.
pub fn encode(stream: &Stream) -> Vec<u8> {
    let names = names(&stream.ty, "");
    let mut text = if stream.ty.leaf().is_none() { names.join(",") + "\n" } else { String::new() };
    for (number, column) in stream.numbers().zip((1..=names.len()).cycle()) {
        let end = if column == names.len() { '\n' } else { ',' };
        write!(text, "{number}{end}").expect("a string grows");
    }
    text.into_bytes()
}
