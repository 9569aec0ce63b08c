//! Molecular dynamics of flexible water, over all pairs of molecules
//! --set molecules=8   --set steps=100   --set femtoseconds=0.25   --set precision=f64|f32
//! --in start=F.npy (9 numbers a molecule, in nm)   --out plot=F.svg   --out trajectory=F.xyz
//! --out energies=F.csv   --out force=F.npy

import "streammd_files.rhai" as files;

let molecules = setting("molecules", 8);
let steps = setting("steps", 100);
let femtoseconds = setting("femtoseconds", 0.25);
let precision = setting("precision", "f64");
let start = input("start");
let plot = output("plot");
let trajectory = output("trajectory");
let energies = output("energies");
let force = output("force");

if precision !in ["f32", "f64"] {
    refuse(`precision is ${precision}, and must be f32 or f64`);
}
if molecules < 1 || molecules > 10000 || steps < 0 || steps > 100000 || !(femtoseconds > 0.0) {
    refuse("molecules must be from 1 to 10,000, steps from 0 to 100,000, and femtoseconds positive");
}

let arguments = #{ T: precision, steps: steps, dt: `${femtoseconds} / 1000.0`, start: start ?? files::lattice(molecules) };
let results = run("streammd.flow", arguments).outputs;

plot.write(files::energy_plot(results.energies, femtoseconds));
trajectory.write(files::xyz(results.trajectory, results.force.len, femtoseconds));
energies.write(results.energies);
force.write(results.force);
