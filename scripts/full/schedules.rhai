// The stream schedule of every example on long streams, against `-O0`. Prints the table of docs/performance.md.
import "../_checks.rhai" as check;

const BUS_BYTES = 16;
let examples = check::examples(400000);
let least_bytes = #{ decimate: 400000 * 8 * 3, satd: 400000 * 36 };
for name in examples.keys() {
    let runs = [1, 0].map(|level| run(`../../examples/${name}.flow`, examples[name], #{ optimise: level, rtl: "none" }));
    let fast = runs[0];
    let bound = max(fast.kernels.reduce(|sum, kernel| sum + kernel.cycles, 0), fast.memory_bytes / BUS_BYTES);
    let ratio = round(100.0 * fast.cycles / bound) / 100.0;
    print(`| ${name} | ${fast.cycles} | ${runs[1].cycles} | ${fast.memory_bytes} | ${runs[1].memory_bytes} | ${ratio} |`);
    assert(ratio <= 1.1, `${name} waits for more than its kernels or its transfers`);
    if name in least_bytes {
        assert(fast.memory_bytes <= 1.05 * least_bytes[name], `${name} moves more than its inputs and outputs`);
    }
}
