//! The ECP5's dies, from Project Trellis's database.

use itertools::iproduct;

use crate::Area;

/// Its multipliers and block RAMs lie in rows, four to a group of nine columns.
pub struct Chip {
    pub(crate) width: u32,
    pub(crate) height: u32,
    luts: u32,
    /// The first column of each group.
    groups: &'static [u32],
    pub(crate) multiplier_rows: &'static [u32],
    ram_rows: &'static [u32],
}

pub(crate) struct Site {
    pub x: u32,
    pub y: u32,
    /// As nextpnr calls it.
    pub name: String,
}

const SMALL: Chip = Chip {
    width: 72,
    height: 50,
    luts: 24_288,
    groups: &[4, 13, 22, 33, 42, 51, 60],
    multiplier_rows: &[13],
    ram_rows: &[25, 37],
};
const MEDIUM: Chip = Chip {
    width: 90,
    height: 71,
    luts: 43_848,
    groups: &[4, 13, 22, 31, 42, 51, 60, 69, 78],
    multiplier_rows: &[22, 46],
    ram_rows: &[10, 34, 58],
};
const LARGE: Chip = Chip {
    width: 126,
    height: 95,
    luts: 83_640,
    groups: &[4, 13, 22, 31, 40, 49, 58, 69, 78, 87, 96, 105, 114],
    multiplier_rows: &[10, 34, 58],
    ram_rows: &[22, 46, 70, 82],
};

impl Chip {
    /// By nextpnr's name for its size, such as `85k` or `um-45k`.
    pub fn of(size: &str) -> Option<&'static Chip> {
        match size.rsplit('-').next()? {
            "12k" | "25k" => Some(&SMALL),
            "45k" => Some(&MEDIUM),
            "85k" => Some(&LARGE),
            _ => None,
        }
    }

    pub fn capacity(&self) -> Area {
        let [dsp, bram] = [self.multipliers(), self.rams()].map(|sites| sites.len() as u32);
        Area { lut4: self.luts, ff: self.luts, dsp, bram }
    }

    pub(crate) fn multipliers(&self) -> Vec<Site> {
        self.sites(self.multiplier_rows, "MULT18_", [(0, 0), (1, 1), (4, 4), (5, 5)])
    }

    pub(crate) fn rams(&self) -> Vec<Site> {
        self.sites(self.ram_rows, "EBR", [(0, 0), (2, 1), (4, 2), (6, 3)])
    }

    /// `members` has the column within a group, and the number in the name.
    fn sites(&self, rows: &[u32], kind: &str, members: [(u32, u32); 4]) -> Vec<Site> {
        let site = |(&y, group, (column, number))| {
            let x = group + column;
            Site { x, y, name: format!("X{x}/Y{y}/{kind}{number}") }
        };
        iproduct!(rows, self.groups, members).map(site).collect()
    }
}
