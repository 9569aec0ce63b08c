// Ten million cases of each operation against the host: the float units in lockstep, and software `f64` on the
// reference simulator, where it takes over a billion cycles.

for seed in 0..10 {
    let cases = #{ seed: seed, count: 1000000 };
    run("../programs/floats.flow", cases, #{ machine: "imagine" });
    run("../programs/floats.flow", cases + #{ T: "f64", B: "u64", FRACTION: 52 }, #{ rtl: "none" });
}
