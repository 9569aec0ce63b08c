// Curves as SVG.

const COLOURS = ["#0072b2", "#009e73", "#d55e00", "#000"];
// A longer curve is drawn by the least and greatest of each stretch.
const MOST_POINTS = 1000;

fn rounded(number, digits) {
    round(number * 10.0 ** digits) / 10.0 ** digits
}

fn label(number) {
    if number == round(number) && abs(number) < 1e15 { number.to_int() } else { rounded(number, 4) }
}

// The least round number of which five steps, from a multiple of it, cover the range.
fn round_step(low, high) {
    let unit = 10.0 ** floor(log(max(high - low, 1e-3) / 5.0));
    for factor in [1.0, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0, 10.0] {
        if (floor(low / unit / factor) + 5.0) * unit * factor >= high {
            return unit * factor;
        }
    }
    20.0 * unit
}

// Pairs of a place from 0 to 1 and a value.
fn points(curve) {
    let last = max(curve.len - 1, 1).to_float();
    let stretch = (curve.len + global::MOST_POINTS - 1) / global::MOST_POINTS;
    let found = [];
    for first in range(0, curve.len, max(stretch, 1)) {
        let values = curve.extract(first, stretch);
        values.sort();
        found.push([first / last, values[0]]);
        if stretch > 1 {
            found.push([first / last, values[-1]]);
        }
    }
    found
}

// Each curve is a name and its values, which lie evenly from 0 to `x_end`.
fn draw(curves, x_label, x_end, y_label) {
    let low = 0.0;
    let high = 0.0;
    for index in 0..curves.len {
        curves[index][1] = points(curves[index][1]);
        for point in curves[index][1] {
            low = min(low, point[1]);
            high = max(high, point[1]);
        }
    }
    let step = round_step(low, high);
    let low = floor(low / step) * step;
    let span = 5.0 * step;
    let svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 780 420" font-family="sans-serif" font-size="13">
<rect width="780" height="420" fill="white"/>
<text x="380" y="408" text-anchor="middle">${x_label}</text>
<text transform="translate(18 195) rotate(-90)" text-anchor="middle">${y_label}</text>
`;
    for tick in 0..=5 {
        let x = 120 + 104 * tick;
        let y = 370 - 70 * tick;
        svg += `<path d="M120 ${y}H640M${x} 20V370" stroke="#ddd" fill="none"/>
<text x="112" y="${y + 4}" text-anchor="end">${label(low + step * tick)}</text>
<text x="${x}" y="388" text-anchor="middle">${label(x_end * tick / 5.0)}</text>
`;
    }
    for (curve, index) in curves {
        let colour = global::COLOURS[index % 4];
        let path = "";
        for point in curve[1] {
            path += `${rounded(120.0 + 520.0 * point[0], 1)},${rounded(370.0 - 350.0 * (point[1] - low) / span, 1)} `;
        }
        svg += `<polyline points="${path}" fill="none" stroke="${colour}" stroke-width="1.5"/>
<text x="656" y="${34 + 22 * index}" fill="${colour}">${curve[0]}</text>
`;
    }
    svg + "</svg>\n"
}
