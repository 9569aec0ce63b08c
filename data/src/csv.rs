//! One record a row, one scalar a column, under an optional header.

use std::fmt::Write;

use csv::{ReaderBuilder, StringRecord, Trim};
use flow_lang::{Scalar, Type};

use crate::{Number, Problem, Stream, samples};

pub fn decode(contents: &[u8], ty: &Type) -> Result<Vec<u8>, Problem> {
    let text = str::from_utf8(contents).map_err(|_| "not UTF-8 text: save it as `CSV UTF-8`")?;
    let delimiter = [b';', b'\t'].into_iter().find(|byte| contents.contains(byte)).unwrap_or(b',');
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).trim(Trim::All).delimiter(delimiter).comment(Some(b'#'));
    let rows = builder.from_reader(text.as_bytes()).into_records();

    let scalars = ty.scalars();
    let mut order: Option<Vec<usize>> = None;
    let mut bytes = Vec::new();
    for row in rows {
        let row = row?;
        let cells = (0..row.len()).rev().find(|&cell| !row[cell].is_empty()).map_or(0, |last| last + 1);
        let place = || format!("line {}", line_of(&row, contents));
        if cells == 0 {
            continue;
        }
        if cells != scalars.len() {
            return Err(
                format!("{} has {cells} value(s), but a `{ty}` holds {}", place(), scalars.len()).into()
            );
        }
        if order.is_none() && row.iter().take(cells).all(is_name) {
            order = Some(columns_by_name(&row, ty).map_err(|problem| format!("{}: {problem}", place()))?);
            continue;
        }
        let start = bytes.len();
        bytes.resize(start + ty.size(), 0);
        for (&column, &(offset, scalar)) in
            order.get_or_insert_with(|| (0..cells).collect()).iter().zip(&scalars)
        {
            Number::parse(&row[column], scalar)
                .and_then(|number| samples::store(number, scalar, &mut bytes[start + offset..]))
                .map_err(|problem| format!("{}, column {}: {problem}", place(), column + 1))?;
        }
    }
    Ok(bytes)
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

/// The column of each scalar: by name if the header uses the record's names, else in order.
fn columns_by_name(header: &StringRecord, ty: &Type) -> Result<Vec<usize>, String> {
    let names = names(ty, "");
    let by_name: std::collections::HashMap<_, _> = header.iter().map(str::to_lowercase).zip(0..).collect();
    let found: Vec<Option<usize>> =
        names.iter().map(|name| by_name.get(&name.to_lowercase()).copied()).collect();
    if found.iter().enumerate().all(|(index, column)| column.is_none_or(|column| column == index)) {
        return Ok((0..names.len()).collect());
    }
    found
        .iter()
        .zip(&names)
        .map(|(column, name)| column.ok_or(format!("no column is named `{name}`")))
        .collect()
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
