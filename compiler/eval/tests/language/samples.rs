//! The sample programs, on inputs small enough to work by hand.

use crate::run;

macro_rules! samples {
    ($($name:ident: $inputs:expr => $outputs:expr;)*) => {
        pub const SOURCES: &[&str] = &[$(include_str!(concat!("../../../../examples/", stringify!($name), ".flow"))),*];
        $(#[test]
        fn $name() {
            assert_eq!(run(include_str!(concat!("../../../../examples/", stringify!($name), ".flow")), &$inputs), $outputs);
        })*
    };
}

samples! {
    brighten: ["384", "1:[Pixel { r: 1, g: 100, b: 200, a: 7 }]"] => "[Pixel { r: 2, g: 150, b: 255, a: 7 }]";
    decimate: ["11:[0, 0, 0, 0, 0, 0, 0, -32768, 0, 0, 0]"] => "[412, -4631]";
    gcd: ["7:[12, 18, 0, 5, 4000000000, 2500000000, 9]"] => "[6, 5, 500000000]";
    gravity: ["2:[Body { position: [0.0; 3], mass: 2.0 }, Body { position: [0.0; 3], mass: 3.0 }]"]
        => "[[0.0, 0.0, 0.0], [0.0, 0.0, 0.0]] -60.0";
    histogram: ["4:[1, 255, 1, 1]"] => format!("[0, 3, {}1]", "0, ".repeat(253));
    outliers: ["5:[1, 9, 4, 65535, 20000]"] => "[65535, 20000] 17109";
    relax: ["1", "4:[0, 16, 0, 0]"] => "[0, 2, 2, 0] 4";
    satd: ["1:[[[3, 1, 1, 1], [1; 4], [1; 4], [1; 4]]]", "1:[[[2; 4]; 4]]"] => "[22]";
    saxpy: ["2", "2:[1.5, 1e38]", "2:[0.25, 2e38]"] => "[3.25, inf]";
}
