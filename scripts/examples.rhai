// Every example in lockstep, on short streams.
import "_checks.rhai" as check;

let examples = check::examples(2000);
for name in examples.keys() {
    run(`../examples/${name}.flow`, examples[name]);
}

// The longest kernel in the smallest store: it fits only with the short forms of division and square root.
run("../examples/gravity.flow", examples.gravity, #{ machine: "tiny" });
