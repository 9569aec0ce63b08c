//! The listing of a compiled program.

use flow_compiler::Level;
use flow_machine::{Machine, PRESETS};

const PROGRAM: &str = "kernel square(in x: i32, out y: i32) {
    y = x * x; // `odd` \"text\" \r } halt
}
program main(in x: [i32], out y: [i32]) {
    square(x, y);
}";

#[test]
fn a_listing_gives_sources_and_rates_and_assembles_to_the_image() {
    for machine in PRESETS.map(|(name, _)| Machine::load(name).unwrap()) {
        let program = flow_front::check_text(PROGRAM).unwrap();
        let compiled = flow_compiler::compile(program, &machine, Level::Overlapped).unwrap();
        let listing = flow_asm::listing(&compiled, &machine);
        let has_line =
            |code: &str, note: &str| listing.lines().any(|line| line.contains(code) && line.contains(note));
        assert!(
            has_line(": mul r", ":2: y = x * x;") && has_line("    // ", ":5: square(x, y);"),
            "{listing}"
        );
        let main = compiled.kernels[0].main_loop.as_ref().unwrap();
        assert!(has_line(&format!("// ii {}, bound {} ", main.ii, main.ii_bound), &main.limit), "{listing}");
        let image = flow_asm::assemble("listing", &listing, &machine).unwrap();
        assert!(image.to_bytes(&machine).unwrap() == compiled.bytes, "{listing}");
    }
}
