//! Compiles a flow program to a configuration image: the one entrance to the compiler's stages.

mod assembly;
mod kernels;
mod listing;
mod threads;

pub use flow_ir::LoopReport;
use flow_ir::Schedule;
use flow_lang::{Diagnostic, Diagnostics, Program, Span};
use flow_machine::{Image, Machine};
use flow_prepare::Target;
pub use flow_streams::host::*;
pub use flow_streams::{Level, PlannedChain};
use flow_streams::{Site, StreamProgram};

#[derive(Clone, Debug)]
pub struct Compiled {
    /// As the front end gave it, with its sources.
    pub program: Program,
    pub image: Image,
    /// The image as the processor fetches it.
    pub bytes: Vec<u8>,
    /// As stored in the image.
    pub manifest: Manifest,
    /// The prepared program's, in the order of the manifest's.
    pub kernels: Vec<CompiledKernel>,
    pub chains: Vec<PlannedChain>,
    /// The source of each word of [`Image::controller`], if it has one.
    pub controller_spans: Vec<Option<Span>>,
    /// How many words of [`Image::controller`] are instructions. Data follows them.
    pub controller_instructions: usize,
    /// The source of each of the manifest's sites.
    pub site_spans: Vec<Span>,
}

#[derive(Clone, Debug)]
pub struct CompiledKernel {
    pub name: String,
    /// The image's section that holds its microcode.
    pub section: usize,
    pub graph: flow_ir::Kernel,
    pub schedule: Schedule,
    /// The innermost loop in which it spends most of its time.
    pub main_loop: Option<LoopReport>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The program is wrong, or does not fit the machine.
    #[error(transparent)]
    Program(#[from] Diagnostics),
    /// The compiler caught itself in a mistake.
    #[error("internal compiler error: {0}")]
    Internal(String),
}

/// Compiles a program that the front end has checked.
pub fn compile(program: Program, machine: &Machine, level: Level) -> Result<Compiled, Error> {
    let (lanes, bank_bytes, shares_windows) =
        (machine.lanes, machine.bank_bytes as usize, level == Level::Overlapped);
    let prepared = threads::with_deep_stack(|| {
        flow_prepare::prepare(&program, Target { lanes, bank_bytes, shares_windows })
    });
    let mut kernels = kernels::compile_all(&prepared, machine)?;
    assembly::substitute(&program, &mut kernels, machine)
        .map_err(|error| Diagnostics { sources: program.sources.clone(), errors: vec![error] })?;
    let StreamProgram { controller, sections, entries, chains } =
        threads::with_deep_stack(|| flow_streams::compile(&prepared, &kernels, machine, level)).map_err(
            |error| match error {
                flow_streams::Error::Refused(error) => {
                    Diagnostics { sources: program.sources.clone(), errors: vec![error] }.into()
                }
                flow_streams::Error::Internal(cause) => Error::Internal(cause),
            },
        )?;
    let sites: Vec<_> = controller.sites.into_iter().chain(kernels::sites(&kernels)).collect();
    let kernels: Vec<_> = kernels.into_iter().enumerate().map(CompiledKernel::new).collect();
    let manifest = manifest(&program, &kernels, &entries, &sites);
    let image = Image { controller: controller.words, sections, manifest: manifest.to_json() };
    let bytes = image.to_bytes(machine).map_err(|error| Error::Internal(format!("the image: {error}")))?;
    let controller_instructions = controller.spans.len();
    let mut controller_spans = controller.spans;
    controller_spans.resize(image.controller.len(), None);
    let site_spans = sites.iter().map(|site| site.span).collect();
    Ok(Compiled {
        program,
        image,
        bytes,
        manifest,
        kernels,
        chains,
        controller_spans,
        controller_instructions,
        site_spans,
    })
}

fn manifest(program: &Program, kernels: &[CompiledKernel], entries: &[u32], sites: &[Site]) -> Manifest {
    let kernels = kernels.iter().zip(entries).map(|(kernel, &entry)| KernelEntry {
        name: kernel.name.clone(),
        section: kernel.section,
        entry,
        main_loop: kernel
            .main_loop
            .as_ref()
            .map(|report| MainLoop { ii: report.ii, ii_bound: report.ii_bound }),
    });
    let sites = sites.iter().map(|site| SiteEntry {
        code: site.code,
        location: program.sources.locate(site.span).to_string(),
        cause: site.cause.clone(),
    });
    Manifest { interface: program.main.interface(), kernels: kernels.collect(), sites: sites.collect() }
}

impl CompiledKernel {
    /// Whether the compiler made it, to serve a call or a statement.
    pub fn is_helper(&self) -> bool {
        self.name.contains(flow_lang::Kernel::HELPER_MARK)
    }

    fn new((section, kernel): (usize, flow_lower::CompiledKernel)) -> CompiledKernel {
        let main_loop = kernel.schedule.loops.get(kernel.main_loop).cloned();
        let flow_lower::CompiledKernel { graph, schedule, .. } = kernel;
        CompiledKernel { name: graph.name.clone(), section, graph, schedule, main_loop }
    }
}

impl Compiled {
    /// A run's fault as an error that points into the source.
    pub fn diagnose(&self, fault: &RunFault) -> Diagnostic {
        let error = Diagnostic::error("fault", &fault.cause);
        match self.manifest.sites.iter().position(|site| site.code == fault.code) {
            Some(site) => error.label(self.site_spans[site], ""),
            None => error,
        }
    }
}
