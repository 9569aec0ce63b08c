//! A memory whose pages come into being where transfers touch it, so that addresses and strides can be anything.

use std::collections::BTreeMap;

use fastrand::Rng;
use flow_machine::controller::Queue;
use flow_sim::{Memory, Region};

const PAGE: u32 = 4096;

struct Page {
    /// Only this queue touches it, so loads and stores may overlap in time.
    owner: Queue,
    before: Vec<u8>,
    after: Vec<u8>,
}

pub struct Pages {
    pages: BTreeMap<u32, Page>,
    /// The addresses that no transfer may touch.
    reserved: std::ops::Range<u32>,
    word: fn(&mut Rng) -> u32,
}

impl Pages {
    /// `word` draws the contents.
    pub fn new(reserved: std::ops::Range<u32>, word: fn(&mut Rng) -> u32) -> Pages {
        Pages { pages: BTreeMap::new(), reserved, word }
    }

    /// Makes the pages under segments of `bytes` at these addresses, unless the queue may not have one of them.
    pub fn claim(&mut self, rng: &mut Rng, owner: Queue, addresses: &[u32], bytes: u32) -> bool {
        let mut numbers = Vec::new();
        for &address in addresses {
            let Some(last) = address.checked_add(bytes - 1) else { return false };
            numbers.extend(address / PAGE..=last / PAGE);
        }
        let is_taken = |number: &u32| {
            self.reserved.contains(&(number * PAGE))
                || self.pages.get(number).is_some_and(|page| page.owner != owner)
        };
        if numbers.iter().any(is_taken) {
            return false;
        }
        for number in numbers {
            self.pages.entry(number).or_insert_with(|| {
                let before: Vec<u8> = (0..PAGE / 4).flat_map(|_| (self.word)(rng).to_le_bytes()).collect();
                Page { owner, after: before.clone(), before }
            });
        }
        true
    }

    /// An address with no memory near it.
    pub fn nowhere(&self) -> u32 {
        self.reserved.end - 64 * PAGE
    }

    /// A claimed byte, as the transfers so far have left it.
    pub fn byte(&mut self, address: u32) -> &mut u8 {
        &mut self.pages.get_mut(&(address / PAGE)).expect("it was claimed").after[(address % PAGE) as usize]
    }

    pub fn regions(&self) -> impl Iterator<Item = Region> {
        self.pages.iter().map(|(number, page)| Region {
            address: number * PAGE,
            bytes: page.before.clone(),
            capacity: 0,
        })
    }

    /// The first address at which a run has left something else than the transfers should.
    pub fn first_wrong(&self, memory: &Memory) -> Option<u32> {
        self.pages.iter().find_map(|(number, page)| {
            let found = memory.read(number * PAGE, PAGE as usize).expect("each page is a region");
            Some(
                number * PAGE
                    + found.iter().zip(&page.after).position(|(found, wanted)| found != wanted)? as u32,
            )
        })
    }
}
