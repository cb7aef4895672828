//! Random expressions, as text. The integration tests use this file too.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// The same cases on every run. `PROPTEST_CASES` asks for more.
pub fn seeded(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..ProptestConfig::default()
    }
}

pub fn expression(names: &'static [&'static str], depth: u32) -> BoxedStrategy<String> {
    const FUNCTIONS: [&str; 21] = [
        "log", "exp", "sqrt", "log1p", "expm1", "abs", "sign", "sin", "cos", "tan", "sinh", "cosh",
        "tanh", "atan", "asinh", "gamma", "lgamma", "digamma", "trigamma", "erf", "erfc",
    ];
    let leaf =
        prop_oneof![3 => select(names), 2 => select(&["1", "2", "3", "0.5", "-1", "pi", "0"][..])]
            .prop_map(String::from);
    let grow = |inner: BoxedStrategy<String>| {
        prop_oneof![
            6 => (inner.clone(), select(&["+", "-", "*", "/"][..]), inner.clone()).prop_map(|(a, operator, b)| format!("({a} {operator} {b})")),
            2 => (inner.clone(), select(&["2", "-1", "3", "(1/2)", "(-3/2)"][..])).prop_map(|(base, power)| format!("({base})^{power}")),
            1 => (inner.clone(), inner.clone()).prop_map(|(base, power)| format!("({base})^({power})")),
            4 => (select(&FUNCTIONS[..]), inner.clone()).prop_map(|(function, x)| format!("{function}({x})")),
            1 => (inner.clone(), inner.clone(), inner).prop_map(|(test, yes, no)| format!("if({test} < 1, {yes}, {no})")),
        ]
    };
    leaf.prop_recursive(depth, 16, 2, grow).boxed()
}
