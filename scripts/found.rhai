// What `flow fuzz` has found that only the RTL shows.

let results = run("programs/found.flow", #{ x: [2, 0, 3] }, #{ entry: "short_state" }).outputs;
assert_eq(results.y, [0, 1, 0, 1, 2]);
assert_eq(results.most, 3);
