//! Where a sequence of records lies in memory, in the terms of a [`Transfer`].

use flow_machine::controller::{COUNT_BITS, Transfer};

use crate::code::{Builder, Word};

/// More records than any strip has, so a longer row may pass for this long.
const LONG_ROW: u32 = (1 << COUNT_BITS) - 1;

#[derive(Clone, Debug)]
pub struct Access {
    pub address: Word,
    /// From one record to the next in its row.
    pub stride: Word,
    pub segment_bytes: Word,
    /// `None` if each record is in one piece.
    pub segments: Option<Segments>,
    /// `None` if all records are in one row.
    pub rows: Option<Rows>,
}

#[derive(Clone, Debug)]
pub struct Segments {
    pub count: Word,
    pub stride: Word,
}

#[derive(Clone, Debug)]
pub struct Rows {
    /// The records from the address on that come before the first.
    pub skipped: Word,
    pub records: Word,
    /// From the start of a row to the start of the next.
    pub pitch: Word,
}

impl Access {
    pub fn strided(address: impl Into<Word>, bytes: impl Into<Word>, stride: impl Into<Word>) -> Access {
        let (address, segment_bytes, stride) = (address.into(), bytes.into(), stride.into());
        Access { address, stride, segment_bytes, segments: None, rows: None }
    }

    /// Records side by side.
    pub fn dense(address: impl Into<Word>, bytes: impl Into<Word>) -> Access {
        let bytes = bytes.into();
        Access::strided(address, &bytes, &bytes)
    }

    pub fn in_rows(self, records: impl Into<Word>, pitch: impl Into<Word>) -> Access {
        Access {
            rows: Some(Rows { skipped: 0.into(), records: records.into(), pitch: pitch.into() }),
            ..self
        }
    }

    pub fn is_dense(&self) -> bool {
        self.segments.is_none() && self.rows.is_none() && self.stride == self.segment_bytes
    }

    /// The number of a record's segments, and their stride.
    pub fn segment_words(&self) -> (Word, Word) {
        self.segments.clone().map_or((1.into(), 0.into()), |segments| (segments.count, segments.stride))
    }

    pub fn record_bytes(&self) -> Word {
        &self.segment_bytes * self.segment_words().0
    }

    /// From a record's first byte to the end of its last segment.
    pub fn record_extent(&self) -> Word {
        let (count, stride) = self.segment_words();
        (count - 1) * stride + &self.segment_bytes
    }

    /// Leaves out the first records.
    pub fn skip(mut self, b: &mut Builder, records: &Word) -> Access {
        match &mut self.rows {
            Some(rows) => rows.skipped = b.reuse(&rows.skipped + records),
            None => self.address = b.reuse(&self.address + records * &self.stride),
        }
        self
    }

    /// Some bytes of the first record that lie in one segment.
    pub fn within_segment(self, b: &mut Builder, offset: Word, bytes: u32) -> Access {
        let (address, _) = self.locate(b, 0.into());
        let Some(segments) = self.segments else { return Access::dense(address + offset, bytes) };
        let segment = address + &offset / &self.segment_bytes * segments.stride;
        Access::dense(segment + offset % self.segment_bytes, bytes)
    }

    /// The same through globals, so that one routine serves all accesses of this shape.
    pub fn pass(&self, b: &mut Builder, name: &str) -> Access {
        let mut pass = |part: &str, word: &Word| b.pass(&format!("{name} {part}"), word);
        let segment_bytes = pass("bytes", &self.segment_bytes);
        Access {
            address: pass("address", &self.address),
            stride: if self.is_dense() { segment_bytes.clone() } else { pass("stride", &self.stride) },
            segment_bytes,
            segments: self.segments.as_ref().map(|segments| Segments {
                count: pass("segments", &segments.count),
                stride: pass("segment stride", &segments.stride),
            }),
            rows: self.rows.as_ref().map(|rows| Rows {
                skipped: pass("skipped", &rows.skipped),
                records: pass("row records", &rows.records),
                pitch: pass("pitch", &rows.pitch),
            }),
        }
    }

    /// A record's address, and its place in its row.
    pub fn locate(&self, b: &mut Builder, index: Word) -> (Word, Word) {
        let Some(rows) = &self.rows else { return (&self.address + &index * &self.stride, index) };
        let index = b.reuse(index + &rows.skipped);
        let row = b.reuse(&index / &rows.records);
        let column = b.reuse(index - &row * &rows.records);
        (&self.address + row * &rows.pitch + &column * &self.stride, column)
    }

    /// Deals the records from number `first` on to banks, `records` to each.
    pub fn transfer(
        &self,
        b: &mut Builder,
        [first, records, bank_address, banks]: [Word; 4],
    ) -> Transfer<Word> {
        let (address, column) = self.locate(b, first);
        if self.is_dense() {
            return Transfer::sequential(address, records * &self.segment_bytes, bank_address, banks);
        }
        let (segments, segment_stride) = self.segment_words();
        let in_one_row = Transfer {
            segments,
            segment_stride,
            row_stride: self.stride.clone(),
            records,
            ..Transfer::sequential(address, self.segment_bytes.clone(), bank_address, banks)
        };
        let Some(rows) = &self.rows else { return in_one_row };
        Transfer {
            record_stride: self.stride.clone(),
            first_row_records: b.least(&rows.records - column, LONG_ROW),
            row_records: b.least(&rows.records, LONG_ROW),
            row_stride: &rows.pitch - (&rows.records - 1) * &self.stride,
            ..in_one_row
        }
    }
}
