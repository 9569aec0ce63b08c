//! The QR decomposition of a complex `f32` matrix
//! --in a=F.npy (complex, row by row; default: a random one)   --set rows=48   --set columns=24
//! --out q=F.npy   --out r=F.npy   --out picture=F.png (of R)

let rows = setting("rows", 48);
let columns = setting("columns", 24);
let a = input("a");
let q = output("q");
let r = output("r");
let picture = output("picture");

if columns < 1 || rows < columns || rows > 100000 {
    refuse(`a matrix of ${rows} rows and ${columns} columns needs a column, and at least as many rows as columns`);
}
let numbers = if a == () { random(2 * rows * columns, -1.0, 1.0) } else { a.read("f32") };
if numbers.len != 2 * rows * columns {
    refuse(`${a} has ${numbers.len / 2} complex numbers, not ${rows} rows of ${columns}: give --set rows and --set columns`);
}
// A lane holds a panel twice while it factors it.
let panel = [4, 3, 2, 1].find(|panel| panel == 1 || (columns % panel == 0 && 20 * rows * panel <= machine().srf_lane_bytes));
let results = run("qr.flow", #{ ROWS: rows, PANEL: panel, a: numbers }).outputs;

q.write(results.q);
r.write(results.r);
picture.write(run("shades.flow", #{ N: 2, width: columns, height: columns, matrix: results.r }, #{ engine: "host" }).outputs.picture);
