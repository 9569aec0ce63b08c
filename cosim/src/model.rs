//! A design built for a simulator, once.

use std::path::PathBuf;

use flow_rtlgen::File;
use flow_rtlgen::probe::Reach;
use flow_tools::cache::{self, Inputs};
use itertools::Itertools;

use crate::device::{Device, Icarus, Shape, Verilator};
use crate::{Design, Error, Tool, recording};

/// Serves every program on its machine.
pub struct Model {
    pub tool: Tool,
    /// As the tool prints it.
    pub version: String,
    pub reach: Reach,
    path: PathBuf,
    shape: Shape,
    machine: Option<u32>,
}

impl Model {
    /// `on_build` is called unless the cache has the model.
    pub fn build(design: &Design, tool: Tool, on_build: impl FnOnce()) -> Result<Model, Error> {
        let version = tool.version()?;
        let sources = design.sources.iter().map(|file| file.path.as_str());
        let arguments = tool.arguments(design.has_coverage).into_iter().chain(sources).collect_vec();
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
            tool.build(folder, &arguments)?;
            // On a full disk, Icarus cuts its product short and reports no error.
            let product = folder.join(tool.product());
            if tool == Tool::Icarus && product.exists() {
                Icarus::try_out(&product, design.shape)
                    .map_err(|error| flow_tools::Error(error.to_string()))?;
            }
            Ok(())
        })?;
        Ok(Model {
            tool,
            version,
            reach: design.reach,
            path: folder.join(tool.product()),
            shape: design.shape,
            machine: design.machine,
        })
    }

    pub fn stimulus_words(&self) -> usize {
        self.shape.stimulus_words
    }

    /// The design fresh from power-up, whose state is drawn from the seed or, under Icarus, unknown.
    pub fn open(&self, seed: u64) -> Result<Box<dyn Device>, Error> {
        let device: Box<dyn Device> = match self.tool {
            Tool::Verilator => Box::new(Verilator::open(&self.path, self.shape, seed)?),
            Tool::Icarus => Box::new(Icarus::open(&self.path, self.shape)?),
        };
        Ok(recording::tapped(device, self.machine, self.shape, seed))
    }
}
