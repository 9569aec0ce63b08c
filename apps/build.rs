//! Lists the files of every application's folder, for `lib.rs` to embed.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut files = Vec::new();
    for folder in fs::read_dir(env::current_dir()?)? {
        let folder = folder?.path();
        if folder.is_dir() && !folder.ends_with("src") && !folder.ends_with("target") {
            files.extend(
                fs::read_dir(folder)?
                    .map(|file| file.map(|file| file.path()))
                    .collect::<io::Result<Vec<_>>>()?,
            );
        }
    }
    files.retain(|path| path.is_file() && !path.ends_with("README.md"));
    files.sort_by_key(|path| path.file_name().map(ToOwned::to_owned));
    let mut list = String::new();
    for path in files {
        _ = writeln!(list, "({:?}, include_bytes!({path:?})),", path.file_name().unwrap_or_default());
    }
    println!("cargo::rerun-if-changed=.");
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("files.rs"), format!("&[{list}]"))
}
