// Checks that the regression scenarios share. `options` are those of `run`.

// One of x265's pairs, such as "idct" of size 8.
fn golden(kind, size, options) {
    let pair = `golden/${kind}${size}`;
    let shape = #{ size: size, dst: kind.ends_with("dst") };
    let given = file(`${pair}.in.i16`);
    let found = if kind.starts_with("i") {
        run("hevc_idct.flow", shape + #{ coeffs: given }, options).outputs.residual
    } else {
        run("hevc_dct.flow", shape + #{ residual: given }, options).outputs.coeffs
    };
    assert_eq(found, file(`${pair}.out.i16`));
}

// Forward and inverse at each size, with the sine transform at size 4.
fn all_golden(sizes, options) {
    for size in sizes {
        for kind in if size == 4 { ["dct", "idct", "dst", "idst"] } else { ["dct", "idct"] } {
            golden(kind, size, options);
        }
    }
}

fn brighten(pixels, options) {
    let image = random(4 * pixels, 0, 255, pixels);
    let wanted = image.map(|value, at| if at % 4 == 3 { value } else { min((value * 333 + 128) >> 8, 255) });
    let result = run("../examples/brighten.flow", #{ gain: 333, image: image }, options);
    assert_eq(result.outputs.result, wanted);
}

// The Hadamard transform of 16 values is the two-dimensional one of a 4x4 block.
fn satd(blocks, options) {
    let a = random(16 * blocks, 0, 255, blocks);
    let b = random(16 * blocks, 0, 255, blocks + 1);
    let wanted = [];
    for block in 0..blocks {
        let d = [];
        for at in 16 * block..16 * block + 16 {
            d.push(a[at] - b[at]);
        }
        for bit in [1, 2, 4, 8] {
            for low in 0..16 {
                if (low & bit) == 0 {
                    let high = d[low + bit];
                    d[low + bit] = d[low] - high;
                    d[low] += high;
                }
            }
        }
        wanted.push(d.reduce(|sum, value| sum + abs(value), 0) >> 1);
    }
    assert_eq(run("../examples/satd.flow", #{ a: a, b: b }, options).outputs.cost, wanted);
}

// Arguments for the programs in `examples`, with about `count` records.
fn examples(count) {
    let bytes = |seed| random(16 * count, 0, 255, seed);
    let whole = |least, most| random(count, least, most, 3);
    #{
        brighten: #{ gain: 333, image: random(4 * count, 0, 255, 1) },
        decimate: #{ x: random(8 * count, -32768, 32767, 1) },
        gcd: #{ x: random(count / 20, 0, 0xffffffff, 1) },
        gravity: #{ bodies: random(4 * sqrt(count / 100.0).to_int(), 1, 99, 1) },
        histogram: #{ pixels: random(4 * count, 0, 255, 1) },
        outliers: #{ x: random(4 * count, 0, 65535, 1) },
        relax: #{ tolerance: 1000, x: whole.call(-10000, 10000) },
        satd: #{ a: bytes.call(1), b: bytes.call(2) },
        saxpy: #{ a: 1.5, x: whole.call(-9999, 9999), y: whole.call(0, 999) },
    }
}
