//! What a build is doing, for another thread to show.

use std::path::PathBuf;
use std::sync::Mutex;

/// The step under way, and nextpnr's log if it is that one's.
#[derive(Default)]
pub struct Progress(Mutex<Option<(&'static str, Option<PathBuf>)>>);

impl Progress {
    pub(crate) fn begin(&self, step: &'static str, log: Option<PathBuf>) {
        *self.0.lock().expect("nothing panics with the lock") = Some((step, log));
    }

    pub fn describe(&self) -> String {
        let Some((step, log)) = self.0.lock().expect("nothing panics with the lock").clone() else {
            return "looking in the cache".into();
        };
        let log = log.and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default();
        log.lines().rev().find_map(stage).unwrap_or_else(|| step.into())
    }
}

fn stage(line: &str) -> Option<String> {
    let after = |word: &str| line.split_once(word)?.1.split([' ', ',', ':']).next();
    let routing = || {
        Some(format!("routing: pass {}, {} wires still wanted twice", after("iter=")?, after("overused=")?))
    };
    let refining = || Some(format!("refining the placement: pass {}", after("iteration #")?));
    let placing = || Some(format!("placing: {} of the logic still overlaps", after("COMB=")?));
    routing()
        .or_else(refining)
        .or_else(placing)
        .or_else(|| line.contains("Running router").then(|| "routing".into()))
}
