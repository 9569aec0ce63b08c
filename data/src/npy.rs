//! NumPy arrays: the last axes make a record. Plain and structured types, either byte order, either axis order.

use flow_lang::{Scalar, Type};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use crate::samples::{self, Layout};
use crate::{Problem, Stream};

const MAGIC: &[u8] = b"\x93NUMPY";
/// Bounds the work of the header's parser. NumPy refuses longer headers too.
const MAX_HEADER: usize = 10_000;
const MAX_NESTING: usize = 12;

pub fn decode(contents: &[u8], ty: &Type) -> Result<Vec<u8>, Problem> {
    check_header_size(contents)?;
    let mut data = contents;
    let header = NpyHeader::from_reader(&mut data).map_err(|cause| format!("bad header: {cause}"))?;
    let shape: Vec<usize> = header.shape().iter().map(|&axis| axis as usize).collect();
    let size = header.dtype().num_bytes().filter(|size| (1..=Type::MAX_SIZE).contains(size));
    let size = size.ok_or_else(|| unsupported(&header.dtype()))?;
    if shape.iter().try_fold(size, |bytes, &axis| bytes.checked_mul(axis)) != Some(data.len()) {
        return Err(
            format!("the shape is {shape:?}, which its {} bytes of data do not match", data.len()).into()
        );
    }
    let mut item = Item { layout: Layout { scalars: Vec::new(), size: 0 }, big_endian: Vec::new() };
    item.add(&header.dtype())?;
    match header.dtype() {
        DType::Plain(plain) if plain.type_char() == TypeChar::Complex => {
            check_shape(&[&shape[..], &[2]].concat(), 1, ty)?
        }
        _ => check_shape(&shape, item.layout.scalars.len(), ty)?,
    }

    let mut data =
        if header.order() == Order::Fortran { in_c_order(data, &shape, size) } else { data.to_vec() };
    for bytes in data.chunks_mut(size) {
        item.big_endian.iter().for_each(|scalar| bytes[scalar.clone()].reverse());
    }
    Ok(samples::pack(ty, item.layout.numbers(&data))?)
}

fn check_header_size(contents: &[u8]) -> Result<(), Problem> {
    let length = match contents.strip_prefix(MAGIC) {
        Some(&[1, _, a, b, ..]) => u32::from_le_bytes([a, b, 0, 0]),
        Some(&[_, _, a, b, c, d, ..]) => u32::from_le_bytes([a, b, c, d]),
        _ => return Err("not an npy file".into()),
    } as usize;
    let depths = contents.iter().skip(10).take(length).scan(0usize, |depth, byte| {
        *depth = (*depth + usize::from(b"([{".contains(byte))).saturating_sub(b")]}".contains(byte).into());
        Some(*depth)
    });
    if length > MAX_HEADER || depths.max() > Some(MAX_NESTING) {
        return Err(format!("the header is over {MAX_HEADER} bytes long or {MAX_NESTING} levels deep").into());
    }
    Ok(())
}

/// A flat array is cut into records; any other must end in axes that make up one.
fn check_shape(shape: &[usize], scalars_an_item: usize, ty: &Type) -> Result<(), Problem> {
    let wanted = ty.scalars().len();
    let held = |axis: usize| shape[axis..].iter().fold(scalars_an_item, |n, &axis| n.saturating_mul(axis));
    if (shape.len() == 1 && scalars_an_item == 1) || (0..=shape.len()).any(|axis| held(axis) == wanted) {
        return Ok(());
    }
    Err(format!("the shape {shape:?} does not end in records of {wanted} value(s), which a `{ty}` holds")
        .into())
}

/// An element of the array.
struct Item {
    layout: Layout,
    big_endian: Vec<std::ops::Range<usize>>,
}

impl Item {
    fn add(&mut self, dtype: &DType) -> Result<(), Problem> {
        match dtype {
            DType::Array(len, _) if *len > Type::MAX_SIZE as u64 => Err(unsupported(dtype)),
            DType::Array(len, element) => (0..*len).try_for_each(|_| self.add(element)),
            DType::Record(fields) => fields.iter().try_for_each(|field| self.add(&field.dtype)),
            // A real part, and an imaginary one.
            DType::Plain(plain) if plain.type_char() == TypeChar::Complex => {
                let part = format!("{}f{}", plain.endianness().to_str(), plain.size_field() / 2);
                self.add(&DType::Array(2, DType::Plain(part.parse()?).into()))
            }
            DType::Plain(plain) => {
                let start = self.layout.size;
                self.layout.size += plain.size_field() as usize;
                if plain.type_char() != TypeChar::RawData {
                    let scalar = Scalar::ALL.into_iter().find(|&s| code(s) == plain.to_string()[1..]);
                    self.layout.scalars.push((start, scalar.ok_or_else(|| unsupported(dtype))?));
                }
                if plain.endianness() == Endianness::Big {
                    self.big_endian.push(start..self.layout.size);
                }
                Ok(())
            }
        }
    }
}

fn unsupported(dtype: &DType) -> Problem {
    format!("the dtype {} is not made of bools, integers, float32 or float64", dtype.descr()).into()
}

fn in_c_order(data: &[u8], shape: &[usize], size: usize) -> Vec<u8> {
    let source = |index: usize| {
        let axes = shape.iter().rev();
        axes.fold((0, index), |(source, rest), axis| (source * axis + rest % axis, rest / axis)).0
    };
    (0..data.len() / size).flat_map(|index| &data[source(index) * size..][..size]).copied().collect()
}

/// NumPy's name for a scalar, less the byte order.
fn code(scalar: Scalar) -> String {
    format!("{}{}", &scalar.name()[..1], scalar.size())
}

pub fn encode(stream: &Stream) -> Result<Vec<u8>, Problem> {
    let (descr, axes) = describe(&stream.ty);
    let header =
        format!("{{'descr': {descr}, 'fortran_order': False, 'shape': ({},{axes})}}", stream.records());
    let width = (header.len() + 11).next_multiple_of(64) - 11;
    let length = u16::try_from(width + 1).map_err(|_| "the record has too many fields for an npy header")?;
    Ok([MAGIC, &[1, 0], &length.to_le_bytes(), format!("{header:width$}\n").as_bytes(), &stream.bytes]
        .concat())
}

/// A type as a dtype, and the axes of the arrays around it.
fn describe(ty: &Type) -> (String, String) {
    match ty {
        Type::Scalar(scalar) => (format!("'<{}'", code(*scalar)), String::new()),
        Type::Array(element, len) => {
            let (descr, axes) = describe(element);
            (descr, format!("{len},{axes}"))
        }
        Type::Record(record) => {
            let ends = record.fields.iter().skip(1).map(|field| field.offset).chain([record.size]);
            let fields = record.fields.iter().zip(ends).map(|(field, end)| {
                let (descr, axes) = describe(&field.ty);
                let shape = if axes.is_empty() { axes } else { format!(", ({axes})") };
                let padding = end - field.offset - field.ty.size();
                let padding = if padding == 0 { String::new() } else { format!("('', '|V{padding}'),") };
                format!("('{}', {descr}{shape}),{padding}", field.name)
            });
            (format!("[{}]", fields.collect::<String>()), String::new())
        }
    }
}
