//! Sources, diagnostics, types and the typed tree of the flow language: what the front end
//! produces, and what the evaluator and the compiler each consume.

mod build;
mod diagnostic;
mod interface;
mod source;
mod tree;
mod types;
mod value;
mod view;
mod walk;

pub use build::Operand;
pub use diagnostic::{Diagnostic, Diagnostics, Label};
pub use interface::{Interface, Parameter};
pub use source::{FileId, Location, SourceMap, Span};
pub use tree::*;
pub use types::{Field, Record, Scalar, Type};
pub use value::Value;
pub use view::{Axis, View, ViewKind};
pub use walk::{Part, PartMut};
