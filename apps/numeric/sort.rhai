//! Sorts integers
//! --in keys=F.npy|F.csv (default: random ones)   --set type=i32|u8|i64|...   --out sorted=F.npy|F.csv   --out plot=F.svg

import "line_plot.rhai" as plot;

let type = setting("type", "i32");
let keys = input("keys");
let sorted = output("sorted");
let picture = output("plot");

if type !in ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64"] {
    refuse(`type is ${type}, and must be an integer type, such as i32 or u8`);
}
let keys = keys?.read(type) ?? stream(type, random(4000, 0, 127));
let result = run("sort.flow", #{ T: type, keys: keys }).outputs.sorted;

sorted.write(result);
let step = max(keys.len / 300, 1);
let curves = [["given", keys], ["sorted", result]].map(|curve| {
    let values = [];
    for at in range(0, keys.len, step) {
        values.push(parse_float(`${curve[1][at]}`));
    }
    [curve[0], values]
});
picture.write(plot::draw(curves, "place", keys.len, "key"));
