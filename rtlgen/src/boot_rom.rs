//! The controller's boot ROM.

use flow_machine::Machine;
use flow_machine::controller::boot_program;

use crate::verilog::Module;

pub fn module(machine: &Machine) -> String {
    let comment = "What the stream controller runs first: it loads the image's header, checks it, and loads the image's code.";
    let mut module = Module::new(
        "flow_boot_rom",
        comment,
        &[("input  wire", 7, "address_i"), ("output reg", 32, "word_o")],
    );
    module.line("always @*");
    module.line(r#"  (* rom_style = "logic" *)"#);
    module.line("  case (address_i)");
    for (address, instruction) in boot_program(machine).into_iter().enumerate() {
        let immediate = if instruction.opcode.has_immediate() {
            format!(" {}", instruction.immediate)
        } else {
            String::new()
        };
        let (label, name) = (format!("7'd{address}:"), instruction.opcode.name());
        module
            .line(format!("    {label:<8} word_o = 32'h{:08x};  // {name}{immediate}", instruction.encode()));
    }
    module.line("    default: word_o = 32'h00000000;");
    module.line("  endcase");
    module.finish()
}
