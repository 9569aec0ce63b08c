// One program gives the same bits on every machine, at lengths around its lanes and strips.
import "../_checks.rhai" as check;

let machines = ["tiny", "default", "imagine", "imagine-central"];
machines += [1, 2, 16].map(|lanes| file(`lanes_${lanes}.toml`));
for machine in machines {
    for length in [0, 1, 7, 64, 1001, 9001] {
        check::brighten(length, #{ machine: machine });
        check::satd(length, #{ machine: machine });
    }
}
