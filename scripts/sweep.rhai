// Small machines of other shapes give the same results. Icarus has their models ready in a moment.
import "_checks.rhai" as check;

for machine in sweep(#{ base: "tiny", lanes: [1, 4], bus_bits: [32, 128] }) {
    check::brighten(21, #{ machine: machine, engine: "icarus", memory_latency: 3, stalls: 10 });
}
