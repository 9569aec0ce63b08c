//! The type checker. It starts at the entry program and checks each item when it is first named, once for
//! each set of size arguments; then it checks what is left of the root file.

mod assign;
mod block;
mod builtin;
mod call;
mod constant;
mod entry;
mod errors;
mod expr;
mod generic;
mod inline;
mod instance;
mod kernel_call;
mod literal;
mod operator;
mod parts;
mod reduce;
mod scope;
mod stmt;
mod types;
mod view;

use flow_lang::{Diagnostic, Function, FunctionId, Kernel, KernelId, SourceMap, Span, Type};
use oxc_index::IndexVec;
use rustc_hash::FxHashMap;

pub use self::entry::{program, setting};
use self::{
    instance::{Instance, Key},
    scope::{Body, Items},
};

/// An error has been reported. Whatever depends on the failed part fails in silence.
#[derive(Clone, Copy)]
struct Failed;
type Checked<T> = Result<T, Failed>;

struct Checker<'a> {
    sources: &'a SourceMap,
    items: Items<'a>,
    /// The item being checked.
    body: Body<'a>,
    /// The instances being checked, outermost first, each with the place that named it.
    active: Vec<(Key<'a>, Span)>,
    instances: FxHashMap<Key<'a>, Checked<Instance>>,
    /// Counts instances and inlined programs.
    instantiated: usize,
    functions: IndexVec<FunctionId, Function>,
    /// How many levels of expressions and calls lie under each function.
    heights: IndexVec<FunctionId, usize>,
    kernels: IndexVec<KernelId, Kernel>,
    /// What is left for evaluating constants.
    steps: u64,
    /// A setting has no items, but may name the records within its type.
    setting_records: Vec<Type>,
    errors: Vec<Diagnostic>,
}

impl<'a> Checker<'a> {
    fn new(sources: &'a SourceMap, items: Items<'a>) -> Self {
        Checker {
            sources,
            items,
            body: Body::default(),
            active: vec![],
            instances: FxHashMap::default(),
            instantiated: 0,
            functions: IndexVec::new(),
            heights: IndexVec::new(),
            kernels: IndexVec::new(),
            steps: constant::MAX_STEPS,
            setting_records: vec![],
            errors: vec![],
        }
    }
}

/// Collects every result, so that each reports its errors, and fails if any did.
fn all<T>(results: impl IntoIterator<Item = Checked<T>>) -> Checked<Vec<T>> {
    let results: Vec<_> = results.into_iter().collect();
    results.into_iter().collect()
}
