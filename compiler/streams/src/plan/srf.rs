//! Divides a lane's bank for one call: first what stays for the whole call, then one or two sets of buffers.

use flow_machine::Machine;

use crate::Level;

/// In one lane. It keeps a strip within a transfer's counts on any machine.
pub const MAX_STRIP_RECORDS: u32 = 1 << 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SrfLayout {
    /// The address of each area that stays.
    pub areas: Vec<u32>,
    /// The address of each stream's buffer in the first set.
    pub buffers: Vec<u32>,
    /// How many records a buffer holds.
    pub records: u32,
    /// How far the second set is from the first, if there is room and use for one.
    pub second_set: Option<u32>,
}

impl SrfLayout {
    /// Takes the sizes of the areas and of each stream's records. Fails with the bytes that a bank would need.
    pub fn new(machine: &Machine, level: Level, areas: &[u32], streams: &[u32]) -> Result<SrfLayout, u64> {
        // Transfers and the kernel must never meet in a row, and kernels read up to 8 bytes at once.
        let alignment = machine.bus_bytes.max(8);
        let place = |sizes: &[u32], records: u32, start: u64| {
            let mut end = start;
            let addresses = sizes.iter().map(|&size| {
                let address = end as u32;
                end += (u64::from(size) * u64::from(records)).next_multiple_of(alignment.into());
                address
            });
            (addresses.collect::<Vec<_>>(), end)
        };
        let (areas, start) = place(areas, 1, 0);
        let end = |records, sets: u64| start + sets * place(streams, records, 0).1;
        let fits = |records, sets| end(records, sets) <= machine.bank_bytes.into();
        if !fits(1, 1) {
            return Err(end(1, 1));
        }
        let sets = if level == Level::Overlapped && fits(1, 2) { 2 } else { 1 };
        let bits = (0..=MAX_STRIP_RECORDS.ilog2()).rev().map(|bit| 1 << bit);
        let most =
            bits.fold(0, |records, bit| if fits(records | bit, sets) { records | bit } else { records });
        // Long runs of small records end on whole beats of the bus.
        let whole = if most >= 8 * alignment { most - most % alignment } else { most };
        let records = whole.min(MAX_STRIP_RECORDS);
        let (buffers, end) = place(streams, records, start);
        Ok(SrfLayout { areas, buffers, records, second_set: (sets == 2).then_some((end - start) as u32) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layout(areas: &[u32], streams: &[u32]) -> Result<SrfLayout, u64> {
        let machine = Machine::parse("test", "base = 'default'\nbus_bits = 128\nsrf_lane_kb = 16").unwrap();
        SrfLayout::new(&machine, Level::Overlapped, areas, streams)
    }

    #[test]
    fn two_sets_fill_what_the_areas_leave() {
        let expected =
            SrfLayout { areas: vec![0, 32], buffers: vec![48, 4016], records: 31, second_set: Some(7936) };
        assert_eq!(layout(&[24, 1], &[128, 128]), Ok(expected));
    }

    #[test]
    fn large_records_get_one_set_and_larger_ones_none() {
        let expected = SrfLayout { areas: vec![], buffers: vec![0, 8192], records: 1, second_set: None };
        assert_eq!(layout(&[], &[8192, 1]), Ok(expected));
        assert_eq!(layout(&[8], &[8192, 8192]), Err(16400));
    }
}
