//! What drops a processor into someone else's system: register map, C driver, FuseSoC core and LiteX wrapper.

use flow_machine::Machine;
use flow_machine::host::{self, Fault, HeaderWord, Register, StreamWord};
use flow_machine::image::{self, Header};
use itertools::Itertools;

use crate::{File, TOP};

const WRITTEN: [(&str, &str); 3] = [
    ("driver/flow_driver.h", include_str!("../soc/flow_driver.h")),
    ("driver/flow_driver.c", include_str!("../soc/flow_driver.c")),
    ("flow_litex.py", include_str!("../soc/flow_litex.py")),
];

/// `sources` is the processor's Verilog.
pub fn files(machine: &Machine, sources: &[File]) -> Vec<File> {
    let generated = [
        ("registers.md", register_map(machine)),
        ("driver/flow_registers.h", header(machine)),
        ("flow.core", core(sources)),
    ];
    WRITTEN.map(File::new).into_iter().chain(generated.map(File::new)).collect()
}

fn register_map(machine: &Machine) -> String {
    let row = |&register: &Register| {
        format!("| `{:#04x}` | `{}` | {} |\n", register as u32, register.name(), register.meaning())
    };
    format!(
        "# The registers of {TOP}\n\n\
         Each has 32 bits on AXI4-Lite; a write takes the whole word. The machine's hash is `{:#010x}`, and its \
         memory bus has {} bits.\n\n| Address | Name | Meaning |\n|---|---|---|\n{}\n\
         | Fault | Cause |\n|---|---|\n{}| From {} | The program's own: the header that `flow build` writes lists them |\n",
        machine.hash(),
        8 * machine.bus_bytes,
        Register::ALL.iter().map(row).join(""),
        Fault::ALL.map(|fault| format!("| {} | {} |\n", fault as u32, fault.cause())).join(""),
        host::FIRST_SITE,
    )
}

fn header(machine: &Machine) -> String {
    let define = |name: &str, value: u32| {
        format!("#define {:<32} {value:#x}u\n", format!("FLOW_{}", name.to_uppercase()))
    };
    let group = |comment: &str, values: &[(&str, u32)]| {
        format!("\n/* {comment} */\n{}", values.iter().map(|&(name, value)| define(name, value)).join(""))
    };
    let register = |&register: &Register| {
        format!(
            "/* {}. */\n{}",
            register.meaning(),
            define(&format!("reg_{}", register.name()), register as u32)
        )
    };
    let groups = [
        group(
            "What the first three registers read.",
            &[("magic", image::MAGIC), ("version", image::VERSION), ("machine_hash", machine.hash())],
        ),
        group(
            "The bits of control and status.",
            &[
                ("start", host::START),
                ("acknowledge", host::ACKNOWLEDGE),
                ("busy", host::BUSY),
                ("done", host::DONE),
            ],
        ),
        group(
            "The words of an image's header.",
            &[
                ("image_magic", Header::Magic as u32),
                ("image_version", Header::Version as u32),
                ("image_hash", Header::MachineHash as u32),
                ("image_checksum", Header::Checksum as u32),
                ("image_bytes", Header::ImageBytes as u32),
            ],
        ),
        group(
            "The first words of a job block, and those of each stream in it.",
            &[
                ("job_first_detail", HeaderWord::FirstDetail as u32),
                ("job_second_detail", HeaderWord::SecondDetail as u32),
                ("job_arena_address", HeaderWord::ArenaAddress as u32),
                ("job_arena_bytes", HeaderWord::ArenaBytes as u32),
                ("stream_address", StreamWord::Address as u32),
                ("stream_length", StreamWord::Length as u32),
                ("stream_capacity", StreamWord::Capacity as u32),
            ],
        ),
    ];
    format!(
        "/* The registers of a flow processor, as byte offsets, and the layouts that a host must know. */\n\
         #ifndef FLOW_REGISTERS_H\n#define FLOW_REGISTERS_H\n\n{}{}\n\
         /* The processor's own faults, each as X(code, cause). */\n#define FLOW_FAULTS(X){}\n\n#endif\n",
        Register::ALL.iter().map(register).join(""),
        groups.concat(),
        Fault::ALL.map(|fault| format!(" \\\n    X({}, \"{}\")", fault as u32, fault.cause())).concat(),
    )
}

fn core(sources: &[File]) -> String {
    let files = sources.iter().map(|file| format!("      - {}\n", file.path)).join("");
    format!(
        "CAPI=2:\nname: ::flow:{}\ndescription: A stream processor with an AXI4 master and an AXI4-Lite slave\n\n\
         filesets:\n  rtl:\n    file_type: verilogSource\n    files:\n{files}\n\
         targets:\n  default:\n    filesets: [rtl]\n  lint:\n    filesets: [rtl]\n    toplevel: {TOP}\n    \
         flow: lint\n    flow_options:\n      tool: verilator\n      verilator_options: [-Wall]\n",
        env!("CARGO_PKG_VERSION")
    )
}
