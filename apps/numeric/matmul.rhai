//! The product of two `f32` matrices
//! --in a=F.npy|F.csv   --in b=F.npy|F.csv (default: waves)   --set inner=32 (a's columns and b's rows)
//! --out c=F.npy|F.csv   --out picture=F.png

fn waves(rows, columns) {
    let numbers = [];
    for at in 0..rows * columns {
        numbers.push(cos((at / columns) * (at % columns + 0.5) * PI() / 40.0));
    }
    numbers
}

let inner = setting("inner", 32);
let files = [input("a"), input("b")];
let c = output("c");
let picture = output("picture");

if inner !in 1..=100000 {
    refuse(`inner is ${inner}, and must be from 1 to 100,000`);
}
let a = files[0]?.read("f32") ?? waves(48, inner);
let b = files[1]?.read("f32") ?? waves(inner, 48);
for (numbers, which) in [a, b] {
    if numbers.len == 0 || numbers.len % inner != 0 {
        refuse(`${files[which]} has ${numbers.len} numbers, which are not whole ${["rows", "columns"][which]} of ${inner}: give --set inner`);
    }
}
// A lane holds some columns of `b`, and twice as many rows of `a`.
let side = [4, 2, 1].find(|side| side == 1 || 13 * inner * side <= machine().srf_lane_bytes);
let product = run("matmul.flow", #{ INNER: inner, SIDE: side, a: a, b: b }).outputs.c;

let shape = #{ width: b.len / inner, height: a.len / inner };
c.write(product.chunks(shape.width));
picture.write(run("shades.flow", shape + #{ matrix: product }, #{ engine: "host" }).outputs.picture);
