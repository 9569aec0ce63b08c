//! Between a file's run of numbers and a stream's records.

use flow_lang::{Scalar, Type};

use crate::{MAX_BYTES, Number, Problem, Stream};

/// Where the scalars lie in an item of `size` bytes.
pub struct Layout {
    pub scalars: Vec<(usize, Scalar)>,
    pub size: usize,
}

impl Layout {
    pub fn of(ty: &Type) -> Layout {
        Layout { scalars: ty.scalars(), size: ty.size() }
    }

    pub fn numbers(self, bytes: &[u8]) -> impl Iterator<Item = Number> {
        let count = self.scalars.len();
        (0..bytes.len() / self.size * count).map(move |index| {
            let (offset, scalar) = self.scalars[index % count];
            Number::load(scalar, &bytes[index / count * self.size + offset..])
        })
    }
}

/// Puts the number in the first bytes of `bytes`, as a little-endian `scalar`.
pub fn store(number: Number, scalar: Scalar, bytes: &mut [u8]) -> Result<(), String> {
    bytes[..scalar.size()].copy_from_slice(&number.bits_as(scalar)?.to_le_bytes()[..scalar.size()]);
    Ok(())
}

/// Lays the numbers out as whole records of type `ty`, with zero padding.
pub fn pack(ty: &Type, numbers: impl Iterator<Item = Number>) -> Result<Vec<u8>, String> {
    let Layout { scalars, size } = Layout::of(ty);
    let mut bytes = Vec::new();
    let mut count = 0;
    for (number, (index, &(offset, scalar))) in numbers.zip(scalars.iter().enumerate().cycle()) {
        if index == 0 {
            if bytes.len() >= MAX_BYTES {
                return Err(format!(
                    "as `{ty}` records it takes more than the limit of {} MB",
                    MAX_BYTES >> 20
                ));
            }
            bytes.resize(bytes.len() + size, 0);
        }
        let start = bytes.len() - size;
        store(number, scalar, &mut bytes[start + offset..])
            .map_err(|problem| format!("record {}: {problem}", start / size))?;
        count += 1;
    }
    if count % scalars.len() != 0 {
        return Err(format!("{count} values are not whole `{ty}` records of {} values each", scalars.len()));
    }
    Ok(bytes)
}

/// Records as they lie in memory. Padding is cleared and each `bool` checked.
pub fn raw(contents: &[u8], ty: &Type) -> Result<Vec<u8>, Problem> {
    let layout = Layout::of(ty);
    let (length, size) = (contents.len(), layout.size);
    if length % size != 0 {
        let over = length % size;
        return Err(format!(
            "{length} bytes are not whole `{ty}` records of {size} bytes: {over} are left over"
        )
        .into());
    }
    let free_bytes = layout.scalars.iter().filter(|(_, s)| *s != Scalar::Bool).map(|(_, s)| s.size());
    if free_bytes.sum::<usize>() == size {
        return Ok(contents.to_vec());
    }
    Ok(pack(ty, layout.numbers(contents))?)
}

/// A picture's or sound's record is one pixel or instant: it must hold as many values as there are channels.
pub fn expect_channels(ty: &Type, channels: usize, item: &str) -> Result<(), Problem> {
    match ty.scalars().len() {
        held if held == channels => Ok(()),
        held => Err(format!(
            "a record is one {item}, which has {channels} channel(s) here, but a `{ty}` holds {held} value(s)"
        )
        .into()),
    }
}

/// The stream's numbers, each as a little-endian `scalar`.
pub fn flatten(stream: &Stream, scalar: Scalar) -> Result<Vec<u8>, Problem> {
    let record = Type::array(scalar.into(), stream.ty.scalars().len());
    Ok(pack(&record, stream.numbers())?)
}
