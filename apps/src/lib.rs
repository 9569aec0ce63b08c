//! The bundled applications, with the modules and data they use. They are ordinary files: a copy runs the same.

macro_rules! embed {
    ($($folder:literal / $name:literal),* $(,)?) => {
        &[$(($name, include_bytes!(concat!("../", $folder, "/", $name)))),*]
    };
}

const FILES: &[(&str, &[u8])] = embed![
    "clips" / "bunny_qcif.y4m",
    "hevc" / "hevc.flow",
    "hevc" / "hevc_blocks.rhai",
    "hevc" / "hevc_dct.flow",
    "hevc" / "hevc_dct.rhai",
    "hevc" / "hevc_idct.flow",
    "hevc" / "hevc_idct.rhai",
    "std" / "std.flow",
    "streammd" / "streammd.flow",
    "streammd" / "streammd.rhai",
    "streammd" / "streammd_files.rhai",
];

/// The contents of the bundled file of this name.
pub fn file(name: &str) -> Option<&'static [u8]> {
    FILES.iter().find(|(known, _)| *known == name).map(|(_, contents)| *contents)
}

/// A scenario that opens with `//!` lines, which describe it.
pub struct Application {
    pub name: &'static str,
    /// What it does, then the options it takes.
    pub description: Vec<&'static str>,
}

pub fn applications() -> impl Iterator<Item = Application> {
    FILES.iter().filter_map(|(file, contents)| {
        let name = file.strip_suffix(".rhai")?;
        let lines = str::from_utf8(contents).ok()?.lines();
        let description: Vec<_> = lines.map_while(|line| line.strip_prefix("//! ")).collect();
        (!description.is_empty()).then_some(Application { name, description })
    })
}
