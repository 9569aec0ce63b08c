//! `flow diff` beside `wavediff`, on pairs of large dumps. Both must be on the PATH: `scripts/bench diff` sees to it.

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::Path;
use std::process::Command;

use flow_waves::{Signal, Writer};

/// A gigabyte of these would take wavediff five minutes.
const GATES_BYTES: u64 = 100_000_000;
/// The 8x8 blocks whose transform makes dumps of 1 GB.
const BLOCKS: usize = 25_500;

fn main() -> io::Result<()> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let folder = folder.path();
    println!("{:<10}{:>9}  {:<10}{:>8}{:>8}{:>8}", "dumps", "MB each", "tool", "wall s", "CPU s", "MB");
    for (name, write) in [("lockstep", lockstep as fn(&Path) -> _), ("gates", gates)] {
        write(folder)?;
        let megabytes = fs::metadata(folder.join("rtl.vcd"))?.len() / 1_000_000;
        let [ours, theirs] = [&["flow", "diff"][..], &["wavediff"]].map(|tool| {
            let [wall, cpu, memory] = measure(folder, tool);
            println!("{name:<10}{megabytes:>9}  {:<10}{wall:>8.2}{cpu:>8.2}{memory:>8.1}", tool.join(" "));
            [wall, cpu]
        });
        println!("{:>31}{:>7.1}x{:>7.1}x", "", theirs[0] / ours[0], theirs[1] / ours[1]);
    }
    Ok(())
}

/// A real run's traces, which are mostly wide vectors.
fn lockstep(folder: &Path) -> io::Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let residual: Vec<u8> = (0..64 * BLOCKS).flat_map(|_| rng.i16(-255..=255).to_le_bytes()).collect();
    fs::write(folder.join("residual.i16"), residual)?;
    let arguments = ["run", "hevc_dct", "--in", "residual=residual.i16", "--vcd", "."];
    let output = Command::new("flow").args(arguments).current_dir(folder).output()?;
    assert!(output.status.success(), "{output:?}");
    Ok(())
}

/// The most changes that the size can hold: 20,000 wires and a few bytes, of which an eighth of the bits flip a cycle.
fn gates(folder: &Path) -> io::Result<()> {
    const WORDS: usize = 700;
    let signals = (0..WORDS).flat_map(|word| {
        let width = if word < 625 { 1 } else { 8 };
        (0..32).step_by(width as usize).map(move |bit| Signal {
            path: format!("u{word}.n{bit}"),
            word,
            bit,
            width,
        })
    });
    let path = folder.join("reference.vcd");
    let mut writer = Writer::new(BufWriter::new(File::create(&path)?), "top", &signals.collect::<Vec<_>>())?;
    let (mut rng, mut frame, mut cycle) = (fastrand::Rng::with_seed(1), [0; WORDS], 0);
    while fs::metadata(&path)?.len() < GATES_BYTES {
        frame.iter_mut().for_each(|word| *word ^= rng.u32(..) & rng.u32(..) & rng.u32(..));
        writer.frame(cycle, &frame, None)?;
        cycle += 1;
    }
    writer.finish()?;
    fs::copy(path, folder.join("rtl.vcd")).map(drop)
}

/// Seconds on the wall and of CPU, and megabytes at the peak. The tool must find the dumps equal.
fn measure(folder: &Path, tool: &[&str]) -> [f64; 3] {
    let mut time = Command::new("time");
    time.args(["-f", "%e %U %S %M"]).args(tool).args(["reference.vcd", "rtl.vcd"]).current_dir(folder);
    let output = time.output().expect("GNU time is installed");
    assert!(output.status.success(), "{output:?}");
    let printed = String::from_utf8_lossy(&output.stderr);
    let figures = printed.lines().last().unwrap_or_default().split(' ').flat_map(str::parse::<f64>);
    let [wall, user, system, kilobytes] = figures.collect::<Vec<_>>()[..] else { panic!("{printed}") };
    [wall, user + system, kilobytes * 1.024 / 1000.0]
}
