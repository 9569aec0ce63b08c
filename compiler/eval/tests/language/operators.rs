//! Every integer operator and every cast, as scalars and as arrays, against Rust's own.

/// Runs `expr` on all pairs of `values`, one by one and four at a time. Both must give `expected`.
fn compare(from: &str, to: &str, expr: &str, values: &[Vec<u8>], expected: &[u8]) {
    let pairs = || values.iter().flat_map(|a| values.iter().map(move |b| (a, b)));
    let a: Vec<u8> = pairs().flat_map(|pair| pair.0.clone()).collect();
    let b: Vec<u8> = pairs().flat_map(|pair| pair.1.clone()).collect();
    for (from, to) in [(from.to_owned(), to.to_owned()), (format!("[{from}; 4]"), format!("[{to}; 4]"))] {
        let source = format!(
            "kernel k(in a: {from}, in b: {from}, out y: {to}) {{ y = {}; }}
             program main(in a: [{from}], in b: [{from}], out y: [{to}]) {{ k(a, b, y); }}",
            expr.replace("TO", &to)
        );
        let outputs = flow_eval::run(&flow_front::check_text(&source).unwrap(), &[&a, &b], 1 << 20).unwrap();
        assert_eq!(outputs[0], expected, "{source}");
    }
}

macro_rules! against_rust {
    ($from:ident -> $to:ident, $values:expr, $text:expr, |$a:ident, $b:ident| $rust:expr) => {{
        let expected = $values.into_iter().flat_map(|$a| $values.map(|$b| ($rust as $to).to_le_bytes()));
        let values = $values.map(|value| value.to_le_bytes().to_vec());
        compare(stringify!($from), stringify!($to), $text, &values, &expected.flatten().collect::<Vec<_>>());
    }};
}

macro_rules! casts {
    ($from:ident, $values:expr, $($to:ident)*) => {
        $(against_rust!($from -> $to, $values, "a as TO", |a, _b| a);)*
    };
}

macro_rules! integers {
    ($($t:ident)*) => {$(
        #[test]
        fn $t() {
            let v = [0, 1, 7, 65, !0, !6, $t::MIN, $t::MAX, $t::MAX / 2 + 1, 0x1234_5678_9abc_def1_u64 as $t];
            against_rust!($t -> $t, v, "a + b", |a, b| a.wrapping_add(b));
            against_rust!($t -> $t, v, "a - b", |a, b| a.wrapping_sub(b));
            against_rust!($t -> $t, v, "a * b", |a, b| a.wrapping_mul(b));
            against_rust!($t -> $t, v, "a / b", |a, b| if b == 0 { !0 } else { a.wrapping_div(b) });
            against_rust!($t -> $t, v, "a % b", |a, b| if b == 0 { a } else { a.wrapping_rem(b) });
            against_rust!($t -> $t, v, "a << b", |a, b| a.wrapping_shl(b as u32));
            against_rust!($t -> $t, v, "a >> b", |a, b| a.wrapping_shr(b as u32));
            against_rust!($t -> $t, v, "a >> 67u8", |a, _b| a.wrapping_shr(67));
            against_rust!($t -> $t, v, "a & 85 | !b ^ a", |a, b| a & 85 | !b ^ a);
            against_rust!($t -> $t, v, "min(a, b)", |a, b| a.min(b));
            against_rust!($t -> $t, v, "max(a, b)", |a, b| a.max(b));
            against_rust!($t -> $t, v, "abs(a)", |a, _b| a.abs_diff(0));
            against_rust!($t -> $t, v, "saturating_add(a, b)", |a, b| a.saturating_add(b));
            against_rust!($t -> $t, v, "saturating_sub(a, b)", |a, b| a.saturating_sub(b));
            against_rust!($t -> u8, v, "(a < b) as TO + 2 * (a <= b) as TO", |a, b| u8::from(a < b) + 2 * u8::from(a <= b));
            against_rust!($t -> u8, v, "(a > b) as TO + 2 * (a >= b) as TO", |a, b| u8::from(a > b) + 2 * u8::from(a >= b));
            against_rust!($t -> u8, v, "(a == b) as TO + 2 * (a != b) as TO", |a, b| 2 - u8::from(a == b));
            casts!($t, v, i8 u8 i16 u16 i32 u32 i64 u64 f32 f64);
        }
    )*};
}

integers!(i8 u8 i16 u16 i32 u32 i64 u64);

macro_rules! floats {
    ($($t:ident)*) => {$(
        #[test]
        fn $t() {
            let odd_nan = -$t::from_bits($t::NAN.to_bits() | 5);
            let v = [0.0, -0.0, 0.1, -1.5, 300.7, -3e9, 1e19, $t::MAX, $t::from_bits(3), $t::INFINITY, -$t::INFINITY, odd_nan];
            let one_nan = |x: $t| if x.is_nan() { $t::NAN } else { x };
            against_rust!($t -> $t, v, "a + b", |a, b| one_nan(a + b));
            against_rust!($t -> $t, v, "a - b", |a, b| one_nan(a - b));
            against_rust!($t -> $t, v, "a * b + a", |a, b| one_nan(a * b + a));
            against_rust!($t -> $t, v, "a / b", |a, b| one_nan(a / b));
            against_rust!($t -> $t, v, "a % b", |a, b| one_nan(a % b));
            against_rust!($t -> $t, v, "sqrt(a)", |a, _b| one_nan(std::hint::black_box(a.sqrt())));
            against_rust!($t -> $t, v, "-a", |a, _b| -a);
            against_rust!($t -> $t, v, "abs(a)", |a, _b| a.abs());
            let numbers = |a, b| [a, b].into_iter().filter(|x: &$t| !x.is_nan());
            against_rust!($t -> $t, v, "min(a, b)", |a, b| numbers(a, b).min_by($t::total_cmp).unwrap_or($t::NAN));
            against_rust!($t -> $t, v, "max(a, b)", |a, b| numbers(a, b).max_by($t::total_cmp).unwrap_or($t::NAN));
            against_rust!($t -> u8, v, "(a <= b) as TO + 2 * (a != b) as TO", |a, b| u8::from(a <= b) + 2 * u8::from(a != b));
            casts!($t, v, i8 u8 i16 u16 i32 u32 i64 u64);
            casts!($t, v.map(one_nan), f32 f64);
        }
    )*};
}

floats!(f32 f64);
