// Every example in lockstep, on short streams.
import "_checks.rhai" as check;

let examples = check::examples(2000);
for name in examples.keys() {
    run(`../examples/${name}.flow`, examples[name]);
}
