// Results do not depend on how slow or erratic the memory is.
import "_checks.rhai" as check;

let memories = [
    #{ memory_latency: 1 },
    #{ memory_latency: 400 },
    #{ stalls: 20, seed: 2 },
    #{ stalls: 80, seed: 3, memory_latency: 7 },
];
for machine in ["tiny", "default"] {
    for memory in memories {
        let options = memory + #{ machine: machine };
        check::golden("dct", 8, options);
        check::brighten(5003, options);
        check::satd(301, options);
    }
}
