// A reset at any moment leaves nothing behind: the next run gives the same results in the same cycles.

let moments = ["host.run", "m_axi.rvalid", "sequencer.issue", "m_axi.wvalid", "m_axi.bvalid", "host.stop", "host.irq"];
for machine in ["tiny", "default"] {
    let arguments = #{ gain: 333, image: random(4 * 300, 0, 255) };
    let program = compile("../examples/brighten.flow", arguments, #{ machine: machine, stalls: 20 });
    let undisturbed = program.run();
    for signal in moments {
        let sim = program.start();
        for later in [0, 1, 2, 9] {
            sim.step_until(signal, 1);
            sim.step(later);
            sim.reset();
        }
        assert_eq(sim.finish().cycles, undisturbed.cycles);
    }

    let sim = program.start();
    for cycles in random(20, 1, undisturbed.cycles) {
        sim.step(cycles);
        sim.reset();
    }
    assert_eq(sim.finish().cycles, undisturbed.cycles);
}

// Under Icarus, a word that was only half written would be unknown.
let sim = start("../examples/brighten.flow", #{ gain: 9, image: random(4 * 20, 0, 255) }, #{ machine: "tiny", engine: "icarus" });
sim.step_until("sequencer.issue", 1);
sim.step(10);
sim.reset();
sim.finish();
