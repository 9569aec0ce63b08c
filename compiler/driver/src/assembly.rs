//! Kernels that a user has scheduled by hand.

use flow_ir::Schedule;
use flow_lang::{Diagnostic, Program, Span};
use flow_lower::CompiledKernel;
use flow_machine::Machine;
use flow_machine::image::{Contents, Section};

/// Puts the microcode of the program's assembly files in the place of the compiler's, once the checker has passed it.
pub fn substitute(
    program: &Program,
    kernels: &mut [CompiledKernel],
    machine: &Machine,
) -> Result<(), Diagnostic> {
    for &(file, used) in &program.assembly {
        let sections = flow_asm::assemble_part(&program.sources, file, machine)?.map(|image| image.sections);
        for Section { name, contents } in sections.unwrap_or_default() {
            let Contents::Microcode(microcode) = contents else { continue };
            let refusal = |span: Span, cause: String| {
                let message = format!("the microcode `{name}` of {} {cause}", program.sources.name(file));
                Diagnostic::error("assembly", message).label(span, "")
            };
            if kernels.iter().all(|kernel| kernel.graph.name != name) {
                return Err(refusal(used, "has the name of no kernel that the program calls".into()));
            }
            for kernel in kernels.iter_mut().filter(|kernel| kernel.graph.name == name) {
                if !kernel.routines.is_empty() {
                    return Err(refusal(
                        kernel.graph.span,
                        "cannot be checked: the kernel calls float routines".into(),
                    ));
                }
                flow_verify::check(&kernel.graph, &microcode, machine).map_err(|fault| {
                    refusal(kernel.graph.span, "does not do what the kernel says".into())
                        .note(fault.to_string())
                })?;
                let spans = microcode
                    .iter()
                    .map(|it| it.issues.iter().map(|it| it.as_ref().map(|_| kernel.graph.span)).collect());
                kernel.schedule =
                    Schedule { spans: spans.collect(), microcode: microcode.clone(), loops: vec![] };
                kernel.graph.name += " (assembly)";
            }
        }
    }
    Ok(())
}
