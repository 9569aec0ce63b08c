//! Yosys's JSON netlist: as much of it as flow reads, and the rest untouched.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

/// Modules nest no deeper.
const MAX_DEPTH: usize = 64;

#[derive(Deserialize, Serialize)]
pub struct Netlist {
    pub(crate) modules: BTreeMap<String, Module>,
    #[serde(skip)]
    pub(crate) top: String,
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Module {
    attributes: BTreeMap<String, Value>,
    /// For nextpnr.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: BTreeMap<String, String>,
    ports: Box<RawValue>,
    pub cells: BTreeMap<String, Cell>,
    netnames: Box<RawValue>,
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Cell {
    #[serde(rename = "type")]
    pub kind: String,
    pub attributes: BTreeMap<String, Value>,
    parameters: Box<RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    port_directions: Option<Box<RawValue>>,
    connections: Box<RawValue>,
}

impl Netlist {
    pub fn parse(text: &str) -> Result<Netlist, String> {
        let mut netlist: Netlist = serde_json::from_str(text).map_err(|error| error.to_string())?;
        let top = netlist.modules.iter().find(|(_, module)| module.attributes.contains_key("top"));
        netlist.top = top.ok_or("it has no top module")?.0.clone();
        if netlist.nests_within(&netlist.top, MAX_DEPTH) {
            Ok(netlist)
        } else {
            Err(format!("its modules nest more than {MAX_DEPTH} deep"))
        }
    }

    fn nests_within(&self, module: &str, depth: usize) -> bool {
        self.instances(module).all(|(_, kind)| depth > 0 && self.nests_within(kind, depth - 1))
    }

    /// The name and the kind of each cell of a module that is itself a module of the design.
    pub(crate) fn instances(&self, module: &str) -> impl Iterator<Item = (&String, &String)> {
        let is_own =
            |inner: &Module| !["blackbox", "whitebox"].iter().any(|&key| inner.attributes.contains_key(key));
        let cells = self.modules[module].cells.iter().map(|(name, cell)| (name, &cell.kind));
        cells.filter(move |(_, kind)| self.modules.get(*kind).is_some_and(is_own))
    }
}

/// The name in the Verilog, of a module that Yosys may have derived for some parameters.
pub fn source_name(module: &str) -> &str {
    if module.starts_with("$paramod") { module.split('\\').nth(1).unwrap_or(module) } else { module }
}
