//! The signals that a file declares.

const MAX_SCOPE_DEPTH: usize = 256;

/// A declared name. Several may share one slot.
#[derive(Clone)]
pub struct Variable {
    /// Scopes and name, joined by dots, without the indices.
    pub path: String,
    pub indices: Option<Indices>,
    pub width: usize,
    pub slot: usize,
}

/// The `[7:0]` or `[3]` after a name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Indices {
    pub left: i64,
    pub right: i64,
}

impl Indices {
    /// Splits a name from its last brackets, if they count `width` bits; others choose an element of an array.
    fn split(name: &str, width: usize) -> Option<(&str, Indices)> {
        let (name, inside) = name.strip_suffix(']')?.rsplit_once('[')?;
        let (left, right) = inside.split_once(':').unwrap_or((inside, inside));
        let [left, right] = [left.parse::<i32>().ok()?, right.parse().ok()?].map(i64::from);
        (left.abs_diff(right) + 1 == width as u64).then_some((name, Indices { left, right }))
    }

    pub fn low(self) -> i64 {
        self.left.min(self.right)
    }

    pub fn high(self) -> i64 {
        self.left.max(self.right)
    }

    /// The name of these bits of a vector.
    pub fn after(self, path: &str) -> String {
        let Indices { left, right } = self;
        if left == right { format!("{path}[{left}]") } else { format!("{path}[{left}:{right}]") }
    }
}

impl Variable {
    /// As declared, or else from its width down.
    pub fn bits(&self) -> Indices {
        self.indices.unwrap_or(Indices { left: self.width as i64 - 1, right: 0 })
    }

    /// The path, with the indices unless they are those of a plain vector.
    pub fn name(&self) -> String {
        match self.indices {
            Some(indices) if indices.right != 0 || indices.left == 0 => indices.after(&self.path),
            _ => self.path.clone(),
        }
    }
}

#[derive(Default)]
pub struct Header {
    pub variables: Vec<Variable>,
    /// For each slot.
    pub is_event: Vec<bool>,
    scopes: Vec<String>,
}

impl Header {
    pub fn enter(&mut self, scope: String) -> Result<(), String> {
        if self.scopes.len() == MAX_SCOPE_DEPTH {
            return Err(format!("scopes nest more than {MAX_SCOPE_DEPTH} deep"));
        }
        self.scopes.push(scope);
        Ok(())
    }

    pub fn leave(&mut self) {
        self.scopes.pop();
    }

    /// Slots are numbered in the order of their first declarations.
    pub fn declare(&mut self, name: &str, width: u32, slot: usize, is_event: bool) -> Result<(), String> {
        if slot == self.is_event.len() {
            self.is_event.push(is_event);
        } else if slot > self.is_event.len() {
            return Err(format!("`{name}` is another name for a signal that is not declared"));
        }
        let (name, width) = (name.replace(' ', ""), width as usize);
        let (name, indices) =
            Indices::split(&name, width).map_or((&*name, None), |(name, i)| (name, Some(i)));
        let parts = self.scopes.iter().map(String::as_str).filter(|scope| !scope.is_empty()).chain([name]);
        // Only some tools keep the backslash of an escaped identifier.
        let path = parts.map(|part| part.trim_start_matches('\\')).collect::<Vec<_>>().join(".");
        self.variables.push(Variable { path, indices, width, slot });
        Ok(())
    }
}
