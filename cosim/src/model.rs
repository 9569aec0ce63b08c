//! A design built for a simulator, once.

use std::path::PathBuf;

use flow_rtlgen::File;
use flow_rtlgen::probe::Reach;
use flow_tools::cache::{self, Inputs};
use itertools::Itertools;

use crate::device::{Device, Icarus, Shape, Verilator};
use crate::{Design, Error, Tool};

/// Serves every program on its machine.
pub struct Model {
    pub tool: Tool,
    /// As the tool prints it.
    pub version: String,
    pub reach: Reach,
    path: PathBuf,
    shape: Shape,
}

impl Model {
    /// `on_build` is called unless the cache has the model.
    pub fn build(design: &Design, tool: Tool, on_build: impl FnOnce()) -> Result<Model, Error> {
        let version = tool.version()?;
        let sources = design.sources.iter().map(|file| file.path.as_str());
        let arguments = tool.arguments().into_iter().chain(sources).collect_vec();
        let inputs = Inputs {
            kind: "model",
            files: design
                .sources
                .iter()
                .chain(&design.includes)
                .map(File::parts)
                .chain(tool.harness())
                .collect(),
            settings: [&[&version, std::env::consts::ARCH][..], &arguments].concat(),
        };
        let folder = cache::entry(&inputs, &[tool.product()], |folder| {
            on_build();
            tool.build(folder, &arguments)
        })?;
        Ok(Model {
            tool,
            version,
            reach: design.reach,
            path: folder.join(tool.product()),
            shape: design.shape,
        })
    }

    /// The design fresh from power-up, whose state is drawn from the seed or, under Icarus, unknown.
    pub fn open(&self, seed: u64) -> Result<Box<dyn Device>, Error> {
        Ok(match self.tool {
            Tool::Verilator => Box::new(Verilator::open(&self.path, self.shape, seed)?),
            Tool::Icarus => Box::new(Icarus::open(&self.path, self.shape)?),
        })
    }
}
