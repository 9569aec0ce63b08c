//! Float arithmetic in software. It is written in flow, and is either inlined or called as routines.

mod routines;

use std::sync::LazyLock;

use flow_lang::{FunctionId, Program};

pub use self::routines::{Routine, Routines, link};

pub static LIBRARY: LazyLock<Program> = LazyLock::new(|| {
    flow_front::check_text(include_str!("float.flow")).expect("the float library is well-formed")
});

/// The name has the function's type arguments: `add<u32>`.
pub fn function(name: &str) -> FunctionId {
    LIBRARY
        .functions
        .position(|function| function.name == name)
        .unwrap_or_else(|| panic!("the library has `{name}`"))
}
