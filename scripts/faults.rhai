// Each kind of fault ends the run, in the same cycle on both sides.

for machine in ["tiny", "default"] {
    let compiled = |entry| compile("programs/faults.flow", #{}, #{ entry: entry, machine: machine, stalls: 10 });

    let look_up = compiled.call("in_kernel");
    let indices = random(500, 0, 3);
    assert_eq(look_up.run(#{ indices: indices }).outputs.values, indices.map(|index| 10 * index + 10));
    for at in [0, 251, 499] {
        let wrong = indices;
        wrong[at] = 4;
        look_up.run(#{ indices: wrong }, #{ fault: "index 4 is out of range" });
    }
    compiled.call("in_gather").run(#{ table: [1, 2, 3], indices: [0, 2, -1] }, #{ fault: "out of range" });

    let add = compiled.call("in_controller");
    add.run(#{ a: [1, 2, 3], b: [1, 2] }, #{ fault: "unequal length" });

    // The processor's own faults take a spoiled image or job block.
    let pair = #{ a: random(300, -99, 99), b: random(300, -99, 99) };
    let sim = add.start(pair, #{ fault: "no image" });
    sim.poke(sim.image_address, 0);
    sim.finish();

    let sim = add.start(pair, #{ fault: "another machine" });
    let header = sim.peek(sim.image_address, "u32", 4).to_array();
    sim.poke(sim.image_address + 4 * header.index_of(machine(machine).hash), 0);
    sim.finish();

    for spoiled in [["b", "a read with an error"], ["sums", "a write with an error"]] {
        let sim = add.start(pair, #{ fault: spoiled[1] });
        let block = sim.peek(sim.job_address, "u32", 13).to_array();
        sim.poke(sim.job_address + 4 * block.index_of(sim.address(spoiled[0])), 0);
        sim.finish();
    }
}
