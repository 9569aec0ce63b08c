//! Which scenarios to run.

use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use flow_scenario::{Error, OUT_DIR, Result, counted};
use itertools::Itertools;

const LEFT_OUT: [&str; 3] = ["full", "target", OUT_DIR];

pub struct Selection<'a> {
    pub paths: &'a [PathBuf],
    /// A scenario's path must hold one of these, if there are any, and none of `skips`.
    pub filters: &'a [String],
    pub skips: &'a [String],
    pub shard: Option<Shard>,
    /// What scenarios have saved there is not searched.
    pub out_dir: &'a Path,
}

/// One of several parts of a regression, counted from 1.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let numbers =
            text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let shard = numbers.map(|(index, count)| Shard { index, count });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("expected I/N, with I from 1 to N")
    }
}

impl Selection<'_> {
    /// Never none, and each file once.
    pub fn scenarios(&self) -> Result<Vec<PathBuf>> {
        let mut found = Vec::new();
        for path in self.paths {
            let before = found.len();
            self.search(path, &mut found)?;
            if found.len() == before {
                return Err(Error::bad_input(format!("there is no .rhai scenario in {}", path.display())));
            }
        }
        let all = counted(found.len() as u64, "scenario");
        let unique =
            found.into_iter().unique_by(|path| fs::canonicalize(path).unwrap_or_else(|_| path.clone()));
        let chosen = unique.filter(|path| self.takes(&path.to_string_lossy())).sorted().collect_vec();
        if chosen.is_empty() {
            return Err(Error::bad_input(format!("--filter and --skip leave none of the {all}")));
        }
        let Some(Shard { index, count }) = self.shard else { return Ok(chosen) };
        if index > chosen.len() {
            let all = counted(chosen.len() as u64, "scenario");
            return Err(Error::bad_input(format!(
                "shard {index}/{count} of {all} is empty: use fewer shards"
            )));
        }
        Ok(chosen.into_iter().skip(index - 1).step_by(count).collect())
    }

    fn takes(&self, path: &str) -> bool {
        let holds_any = |texts: &[String]| texts.iter().any(|text| path.contains(text));
        (self.filters.is_empty() || holds_any(self.filters)) && !holds_any(self.skips)
    }

    /// Links to folders are not followed, as they may loop.
    fn search(&self, path: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
        let failed = |cause| Error::bad_input(format!("cannot search {}: {cause}", path.display()));
        let is_scenario = |path: &Path| path.extension().is_some_and(|extension| extension == "rhai");
        if !fs::metadata(path).map_err(failed)?.is_dir() {
            found.extend(is_scenario(path).then(|| path.strip_prefix(".").unwrap_or(path).into()));
            return Ok(());
        }
        let entries: Vec<_> = fs::read_dir(path).and_then(Iterator::collect).map_err(failed)?;
        for entry in entries.into_iter().sorted_by_key(fs::DirEntry::file_name) {
            let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
            let is_wanted = match entry.file_type().map_err(failed)?.is_dir() {
                true => {
                    !LEFT_OUT.contains(&&*name)
                        && path.canonicalize().ok() != self.out_dir.canonicalize().ok()
                }
                false => is_scenario(&path) && !path.is_dir(),
            };
            if is_wanted && !name.starts_with(['_', '.']) {
                self.search(&path, found)?;
            }
        }
        Ok(())
    }
}
