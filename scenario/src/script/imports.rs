//! `import`: from a file under the scenario's folder or the working one, or from the bundled files.

use std::cell::Cell;
use std::fs;
use std::rc::Rc;

use rhai::{Engine, EvalAltResult, Module, ModuleResolver, Position, Scope};

use super::{Fallible, Shared, State, compile};
use crate::{Error, Place, Result};

const MAX_DEPTH: usize = 16;

pub struct Imports {
    shared: Shared,
    depth: Cell<usize>,
}

impl Imports {
    pub fn new(shared: &Shared) -> Imports {
        Imports { shared: shared.clone(), depth: Cell::new(0) }
    }

    fn find(&self, state: &mut State, source: Option<&str>, name: &str) -> Result<Place> {
        state.enter(source, None);
        let place = state.caller().sibling(&format!("{}.rhai", name.trim_end_matches(".rhai")));
        if let (Place::Disk(_), Ok(path)) = (&place, fs::canonicalize(place.path())) {
            let folders = [state.script().sibling(".").path(), ".".as_ref()].map(fs::canonicalize);
            if !folders.iter().flatten().any(|folder| path.starts_with(folder)) {
                return Err(Error::bad_input(format!(
                    "`{name}` is outside the scenario's folder and the working one"
                )));
            }
        }
        if self.depth.get() == MAX_DEPTH {
            return Err(Error::bad_input(format!("imports nest over {MAX_DEPTH} deep: is there a cycle?")));
        }
        state.files.push((place.to_string(), place.clone()));
        Ok(place)
    }

    fn load(&self, engine: &Engine, place: &Place) -> Fallible<Module> {
        let ast = compile(engine, &self.shared, place)?;
        self.depth.update(|depth| depth + 1);
        let module = Module::eval_ast_as_new(Scope::new(), &ast, engine);
        self.depth.update(|depth| depth - 1);
        module
    }
}

impl ModuleResolver for Imports {
    fn resolve(
        &self,
        engine: &Engine,
        source: Option<&str>,
        name: &str,
        at: Position,
    ) -> Fallible<Rc<Module>> {
        let within = |module: String, error| EvalAltResult::ErrorInModule(module, error, at);
        let place = self.shared.attempt(|state| self.find(state, source, name));
        let place = place.map_err(|error| within(name.into(), error))?;
        Ok(Rc::new(self.load(engine, &place).map_err(|error| within(place.to_string(), error))?))
    }
}
