// The start of the water simulation, and its results as text.

import "line_plot.rhai" as plot;

// Molecules on a cubic lattice at the density of water, each turned another way. Coordinates are multiples of 2^-20,
// so both precisions start alike.
fn lattice(molecules) {
    let side = 1;
    while side ** 3 < molecules {
        side += 1;
    }
    let numbers = [];
    for molecule in 0..molecules {
        let place = [molecule % side, molecule / side % side, molecule / side / side];
        let turn = 2.4 * molecule;
        let tilt = 1.1 * molecule;
        for site in [[0.0, 0.0], [0.1, turn], [0.1, turn + 1.9106]] {
            let arm = [cos(site[1]), sin(site[1]) * cos(tilt), sin(site[1]) * sin(tilt)];
            for axis in 0..3 {
                numbers.push(round((0.31 * place[axis] + site[0] * arm[axis]) * 1048576.0) / 1048576.0);
            }
        }
    }
    numbers
}

// Frames of atoms in angstroms.
fn xyz(trajectory, molecules, femtoseconds) {
    let text = "";
    for index in 0..trajectory.len {
        if index % molecules == 0 {
            text += `${3 * molecules}` + "\n" + `${plot::rounded(index / molecules * femtoseconds, 6)} fs` + "\n";
        }
        for (at, site) in trajectory[index] {
            let element = if site == 0 { "O" } else { "H" };
            text += `${element} ${plot::rounded(10.0 * at[0], 4)} ${plot::rounded(10.0 * at[1], 4)} ${plot::rounded(10.0 * at[2], 4)}` + "\n";
        }
    }
    text
}

// The three energies and their total against time, as SVG.
fn energy_plot(energies, femtoseconds) {
    let curves = [["intermolecular", []], ["springs", []], ["kinetic", []], ["total", []]];
    for step in 0..energies.len {
        let parts = energies[step];
        for (energy, curve) in parts + [parts[0] + parts[1] + parts[2]] {
            curves[curve][1].push(energy);
        }
    }
    plot::draw(curves, "time (fs)", femtoseconds * max(energies.len - 1, 1), "energy (kJ/mol)")
}
