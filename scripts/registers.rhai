// The host's registers during and after a run.

let tiny = machine("tiny");
let sim = start("../examples/brighten.flow", #{ gain: 333, image: random(4 * 500, 0, 255) }, #{ machine: tiny });
assert_eq([sim.peek("hash"), sim.peek("status")], [tiny.hash, 1]);

// While it is busy, the processor takes no new address and no second start.
sim.step_until("sequencer.issue", 1);
let before = sim.peek("cycles");
sim.poke("image_address", 0xffffffc0);
sim.poke("job_address", 0xffffffc0);
sim.poke("control", 1);
assert_eq([sim.peek("image_address"), sim.peek("job_address")], [sim.image_address, sim.job_address]);
assert(sim.peek("cycles") > before, "the run started again");

// The interrupt follows `done` only while it is enabled.
sim.poke("interrupt_enable", 0);
sim.step_until("host.run", 0);
sim.step(3);
assert_eq([sim.peek("status"), sim.peek("host.irq")], [2, 0]);
sim.poke("interrupt_enable", 1);
assert_eq(sim.peek("host.irq"), 1);

let counters = ["cycles", "kernel_cycles", "beats_read", "beats_written"].map(|name| sim.peek(name));
let result = sim.finish();
let beat = tiny.bus_bits / 8;
assert_eq(counters, [result.cycles, result.kernel_cycles, result.bytes_read / beat, result.bytes_written / beat]);
assert(result.bytes_written >= 4 * 500);
