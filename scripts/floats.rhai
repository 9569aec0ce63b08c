// Float units and software floats against the host, on a sample. `full/floats.rhai` has ten million cases.

let double = #{ T: "f64", B: "u64", FRACTION: 52 };
run("programs/floats.flow", #{ seed: 1, count: 20000 }, #{ machine: "imagine" });
for type in [#{}, double] {
    run("programs/floats.flow", type + #{ seed: 2, count: 20000 }, #{ rtl: "none" });
    run("programs/floats.flow", type + #{ seed: 3, count: 4000 }, #{ entry: "others", rtl: "none" });
}

for machine in ["imagine", "default"] {
    let result = run("programs/floats.flow", #{ a: 0x41000001, b: 0xbf800004 }, #{ entry: "example", machine: machine });
    assert_eq(result.outputs.sum, 0x40e00001);
}
