// The start of the water simulation, and its results as text.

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

fn rounded(number, digits) {
    round(number * 10.0 ** digits) / 10.0 ** digits
}

// Frames of atoms in angstroms.
fn xyz(trajectory, molecules, femtoseconds) {
    let text = "";
    for index in 0..trajectory.len {
        if index % molecules == 0 {
            text += `${3 * molecules}` + "\n" + `${rounded(index / molecules * femtoseconds, 6)} fs` + "\n";
        }
        for (at, site) in trajectory[index] {
            let element = if site == 0 { "O" } else { "H" };
            text += `${element} ${rounded(10.0 * at[0], 4)} ${rounded(10.0 * at[1], 4)} ${rounded(10.0 * at[2], 4)}` + "\n";
        }
    }
    text
}

// The three energies and their total against time, as SVG.
fn plot(energies, femtoseconds) {
    let curves = [[], [], [], []];
    let low = 0.0;
    let high = 0.0;
    for step in 0..energies.len {
        let parts = energies[step];
        for (energy, curve) in parts + [parts[0] + parts[1] + parts[2]] {
            curves[curve].push(energy);
            low = min(low, energy);
            high = max(high, energy);
        }
    }
    let last = max(energies.len - 1, 1);
    let span = if high > low { high - low } else { 1.0 };
    let svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 420" font-family="sans-serif" font-size="13">
<rect width="760" height="420" fill="white"/>
<text x="340" y="408" text-anchor="middle">time (fs)</text>
<text transform="translate(18 195) rotate(-90)" text-anchor="middle">energy (kJ/mol)</text>
`;
    for tick in 0..=5 {
        let x = 80 + 104 * tick;
        let y = 370 - 70 * tick;
        svg += `<path d="M80 ${y}H600M${x} 20V370" stroke="#ddd" fill="none"/>
<text x="72" y="${y + 4}" text-anchor="end">${rounded(low + span * tick / 5, 2)}</text>
<text x="${x}" y="388" text-anchor="middle">${rounded(femtoseconds * last * tick / 5, 2)}</text>
`;
    }
    let styles = [["intermolecular", "#0072b2"], ["springs", "#009e73"], ["kinetic", "#d55e00"], ["total", "#000"]];
    for (style, curve) in styles {
        let points = "";
        for (energy, step) in curves[curve] {
            points += `${rounded(80.0 + 520.0 * step / last, 1)},${rounded(370.0 - 350.0 * (energy - low) / span, 1)} `;
        }
        svg += `<polyline points="${points}" fill="none" stroke="${style[1]}" stroke-width="2"/>
<text x="620" y="${34 + 22 * curve}" fill="${style[1]}">${style[0]}</text>
`;
    }
    svg + "</svg>\n"
}
