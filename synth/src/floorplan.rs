//! Gives every multiplier and block RAM its site, so that each lane has a patch of the chip.
//!
//! On a full chip nextpnr scatters these blocks when it legalises them. That nearly doubles the wiring, and the design
//! then does not route. With them fixed, the logic settles round them.

use itertools::{Itertools, iproduct};

use crate::chip::{Chip, Site};
use crate::netlist::Netlist;

/// The columns from one of a lane's blocks to the next. Sites are 2.25 apart, and the gaps make room for wires.
const PITCH: f64 = 3.0;
/// A lane's middle lies this far below its multipliers, towards its block RAMs.
const BELOW_MULTIPLIERS: f64 = 9.0;
/// How much more a lane's or the controller's blocks want their places than the large memories do.
const EAGER: f64 = 16.0;
/// nextpnr does well by itself on a chip whose blocks are used less than this.
const CROWDED: f64 = 0.4;
/// The router's alternate weights keep the clock, but never raise the price of a shared wire, so a crowded chip takes
/// hours. These do, and have no options on the command line.
const ROUTER_SETTINGS: [(&str, &str); 4] = [
    ("router2/currCongWeightMult", "3.0"),
    ("router2/histCongWeight", "1.0"),
    ("router2/bbMargin/x", "6"),
    ("router2/bbMargin/y", "6"),
];

struct Block {
    /// From the top, with dots between.
    path: String,
    module: String,
    cell: String,
}

/// Where a block would like to be.
#[derive(Clone, Copy, Default)]
struct Wish {
    x: f64,
    y: f64,
    weight: f64,
}

/// The netlist as JSON, with the attribute `BEL` on its blocks, and settings for the router.
pub fn plan(mut netlist: Netlist, chip: &Chip) -> String {
    let (area, capacity) = (netlist.area(), chip.capacity());
    let shares = [(area.dsp, capacity.dsp), (area.bram, capacity.bram)]
        .map(|(used, all)| f64::from(used) / f64::from(all));
    if (CROWDED..=1.0).contains(&shares[0].max(shares[1])) {
        let mut blocks = Vec::new();
        let top = netlist.top.clone();
        find_blocks(&mut netlist, &top, "", &mut blocks);
        blocks.sort_by_cached_key(|block| in_natural_order(&block.path));
        let lanes = blocks.iter().filter_map(Block::lane).max().map_or(0, |last| last + 1);
        let patches = patches(chip, lanes);
        for (kind, sites) in [("MULT18X18D", chip.multipliers()), ("DP16KD", chip.rams())] {
            let own = blocks
                .iter()
                .filter(|block| netlist.modules[&block.module].cells[&block.cell].kind == kind)
                .collect_vec();
            for (block, site) in own.iter().zip(assign(wishes(&own, &patches, chip), sites)) {
                let cell = netlist
                    .modules
                    .get_mut(&block.module)
                    .and_then(|module| module.cells.get_mut(&block.cell));
                cell.expect("it was found there").attributes.insert("BEL".into(), site.name.into());
            }
        }
    }
    let top = netlist.modules.get_mut(&netlist.top).expect("parsing found it");
    top.settings.extend(ROUTER_SETTINGS.map(|(name, value)| (name.into(), value.into())));
    serde_json::to_string(&netlist).expect("a netlist is plain data")
}

/// Each instance that holds blocks gets a module of its own on the way, so that its blocks can have their own sites.
fn find_blocks(netlist: &mut Netlist, module: &str, path: &str, blocks: &mut Vec<Block>) {
    let own = netlist.modules[module].cells.iter().filter(|(_, cell)| is_block(&cell.kind));
    blocks.extend(own.map(|(cell, _)| Block {
        path: format!("{path}{cell}"),
        module: module.into(),
        cell: cell.clone(),
    }));
    let inner = netlist.instances(module).filter(|(_, kind)| holds_blocks(netlist, kind));
    for (cell, kind) in inner.map(|(cell, kind)| (cell.clone(), kind.clone())).collect_vec() {
        let copy = format!("{kind}@{path}{cell}");
        netlist.modules.insert(copy.clone(), netlist.modules[&kind].clone());
        let instance = netlist.modules.get_mut(module).and_then(|module| module.cells.get_mut(&cell));
        instance.expect("it was found there").kind.clone_from(&copy);
        find_blocks(netlist, &copy, &format!("{path}{cell}."), blocks);
    }
}

fn is_block(kind: &str) -> bool {
    matches!(kind, "MULT18X18D" | "DP16KD")
}

fn holds_blocks(netlist: &Netlist, module: &str) -> bool {
    netlist.modules[module].cells.values().any(|cell| is_block(&cell.kind))
        || netlist.instances(module).any(|(_, kind)| holds_blocks(netlist, kind))
}

/// Sorts `rows.9` before `rows.10`.
fn in_natural_order(path: &str) -> Vec<(usize, String)> {
    let runs = path.chars().chunk_by(char::is_ascii_digit);
    runs.into_iter()
        .map(|(is_number, run)| (is_number, String::from_iter(run)))
        .map(|(is_number, run)| (if is_number { run.len() } else { 0 }, run))
        .collect()
}

impl Block {
    fn lane(&self) -> Option<usize> {
        self.path.split_once("lane[")?.1.split_once(']')?.0.parse().ok().filter(|&lane: &usize| lane < 1024)
    }
}

/// The middle of each lane's patch, and last that of the control logic, which is the most central.
fn patches(chip: &Chip, lanes: usize) -> Vec<(f64, f64)> {
    let columns = (lanes + 1).div_ceil(chip.multiplier_rows.len());
    let width = f64::from(chip.width) / columns as f64;
    let grid = iproduct!(chip.multiplier_rows, 0..columns);
    let mut patches = grid
        .map(|(&row, column)| ((column as f64 + 0.5) * width, f64::from(row) + BELOW_MULTIPLIERS))
        .collect_vec();
    let off_centre = |(x, y): &(f64, f64)| {
        (x - f64::from(chip.width) / 2.0).hypot(y - f64::from(chip.height) / 2.0) as u32
    };
    let control = patches.remove(patches.iter().position_min_by_key(off_centre).expect("there is a patch"));
    patches.truncate(lanes);
    // Banks merge in threes by number, the controller's last: so down each column, and the controller's column last.
    patches.sort_by_key(|&(x, y)| (x == control.0, x as u32, y as u32));
    patches.push(control);
    patches
}

fn wishes(blocks: &[&Block], patches: &[(f64, f64)], chip: &Chip) -> Vec<Wish> {
    let control = patches[patches.len() - 1];
    let wish = |(index, block): (usize, &&Block)| match block.lane() {
        Some(lane) => {
            let count =
                |blocks: &[&Block]| blocks.iter().filter(|other| other.lane() == Some(lane)).count() as f64;
            let (x, y) = patches[lane];
            Wish { x: x + (count(&blocks[..index]) - count(blocks) / 2.0) * PITCH, y, weight: EAGER }
        }
        // The large memories go to the bottom rows, which have wires to spare.
        None if block.path.starts_with("system.memory.") || block.path.contains("microcontroller.") => {
            Wish { x: control.0, y: chip.height.into(), weight: 1.0 }
        }
        None => Wish { x: control.0, y: control.1, weight: EAGER },
    };
    blocks.iter().enumerate().map(wish).collect()
}

/// A site for each wish, in order, and then the rest. It swaps sites until no swap lessens the squared distances.
fn assign(mut wishes: Vec<Wish>, mut sites: Vec<Site>) -> Vec<Site> {
    wishes.resize(sites.len(), Wish::default());
    let cost = |wish: Wish, site: &Site| {
        wish.weight * ((wish.x - f64::from(site.x)).powi(2) + (wish.y - f64::from(site.y)).powi(2))
    };
    let mut has_improved = true;
    while std::mem::take(&mut has_improved) {
        for (a, b) in (0..sites.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let pair = |first: usize, second: usize| {
                cost(wishes[a], &sites[first]) + cost(wishes[b], &sites[second])
            };
            if pair(b, a) < pair(a, b) - 1e-6 {
                sites.swap(a, b);
                has_improved = true;
            }
        }
    }
    sites
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn module(cells: impl IntoIterator<Item = (String, &'static str)>, attributes: Value) -> Value {
        let cell = |kind| json!({ "type": kind, "attributes": {}, "parameters": {}, "connections": {} });
        let cells: Value = cells.into_iter().map(|(name, kind)| (name, cell(kind))).collect();
        json!({ "attributes": attributes, "ports": {}, "netnames": {}, "cells": cells })
    }

    #[test]
    fn each_lane_gets_neighbouring_multipliers_of_its_own() {
        let top =
            module((0..8).map(|lane| (format!("lane[{lane}].cluster"), "cluster")), json!({ "top": "1" }));
        let cluster = module((0..12).map(|number| (format!("product{number}"), "MULT18X18D")), json!({}));
        let netlist =
            Netlist::parse(&json!({ "modules": { "top": top, "cluster": cluster } }).to_string()).unwrap();
        let planned = Netlist::parse(&plan(netlist, Chip::of("85k").unwrap())).unwrap();

        let mut taken = Vec::new();
        for (_, lane) in planned.instances("top") {
            let names =
                planned.modules[lane].cells.values().map(|cell| cell.attributes["BEL"].as_str().unwrap());
            let sites: Vec<Vec<u32>> = names
                .map(|name| name.split('/').take(2).map(|part| part[1..].parse().unwrap()).collect())
                .collect();
            let (left, right) = sites.iter().map(|site| site[0]).minmax().into_option().unwrap();
            assert!(right - left < 40 && sites.iter().map(|site| site[1]).all_equal(), "{sites:?}");
            taken.extend(sites);
        }
        assert_eq!(taken.iter().unique().count(), 96);
    }
}
