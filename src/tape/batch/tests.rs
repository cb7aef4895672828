use super::*;
use crate::expr::{Expr, Name};
use crate::real::{Big, Real};

/// The values of a formula in x and y, with `None` in each flagged lane.
fn run(formula: &str, x: &[f64], y: &[f64], stores: Stores) -> Vec<Option<f64>> {
    let signature = Signature {
        computed: Default::default(),
        fixed: &[],
        signs: &[KnownSign::Unknown; 2],
        columns: Columns::Exact,
        stored: 1,
    };
    let batch = Batch::compile(&tape(formula), &signature);
    let mut workspace = batch.workspace(x.len(), stores);

    let mut values = vec![f64::NAN; x.len()];
    batch.fill_uniform(&workspace, &mut [&mut values]);
    let flagged = batch.run(&mut workspace, &[x, y], &mut [&mut values], 0..x.len());
    (0..x.len())
        .map(|row| (!flagged.contains(&row)).then_some(values[row]))
        .collect()
}

fn tape(formula: &str) -> Tape {
    let expr: Expr = formula.parse().unwrap();
    Tape::compile(&[expr], &[Name::from("x"), Name::from("y")])
}

#[test]
fn a_lane_is_right_or_flagged() {
    let sizes = [
        -1e200,
        -30.0,
        -1.0,
        -1e-9,
        0.0,
        1e-200,
        1e-9,
        0.3,
        1.0,
        1.0 + 1e-9,
        7.0,
        1e9,
    ];
    let x: Vec<f64> = sizes.iter().flat_map(|x| sizes.map(|_| *x)).collect();
    let y = sizes.repeat(sizes.len());
    let formulas = [
        "exp(x/1000) - 1 - y",
        "log(1 + x*y)",
        "sqrt(x^2 + 1) - abs(x)",
        "x^3/y^2",
        "x*trigamma(x) - 1 + polygamma(2, x)*y",
        "atan(x/3) - atan(y/3)",
        "if(x/3 < y/3, sign(x), y/7)",
    ];

    for formula in formulas {
        let tape = tape(formula);
        let values = run(formula, &x, &y, Stores::Cached);
        assert!(
            values.iter().flatten().count() > 20,
            "{formula} is hardly ever answered"
        );

        for (row, value) in values.into_iter().enumerate() {
            let Some(value) = value else { continue };
            let exact = Big::with_bits(2000, || {
                tape.eval(&[Big::exact(x[row]), Big::exact(y[row])])[0].mid()
            });
            assert!(
                (value - exact).abs() <= 1e-9 * exact.abs(),
                "{formula} at {}, {} is {exact}, not {value}",
                x[row],
                y[row]
            );
        }
    }
}

#[test]
fn cancellation_overflow_and_undefined_values_are_flagged() {
    let answered = |formula: &str, x: [f64; 2]| {
        let values = run(formula, &x, &[1.0; 2], Stores::Cached);
        [values[0].is_some(), values[1].is_some()]
    };
    assert_eq!(answered("exp(x) - y", [1.0, 1e-12]), [true, false]);
    assert_eq!(answered("x^4*y", [1e10, 1e100]), [true, false]);
    assert_eq!(answered("log(x)", [2.0, -2.0]), [true, false]);
    assert_eq!(answered("y/x", [2.0, 0.0]), [true, false]);
}

#[test]
fn streamed_stores_write_the_same_values() {
    let x: Vec<f64> = (1..=37).map(f64::from).collect();
    for formula in ["x/(y + 1)", "3/4"] {
        let cached = run(formula, &x, &x, Stores::Cached);
        assert!(cached.iter().all(|value| value.is_some_and(f64::is_finite)));
        assert_eq!(run(formula, &x, &x, Stores::Streamed), cached);
    }
}

#[test]
fn a_long_chain_needs_few_registers() {
    let chain = (0..40).fold("x".to_string(), |inner, _| format!("sqrt({inner}*y)"));
    let signature = Signature {
        computed: Default::default(),
        fixed: &[],
        signs: &[KnownSign::Positive; 2],
        columns: Columns::Exact,
        stored: 1,
    };
    let program = Batch::compile(&tape(&chain), &signature).program;
    assert!(program.instructions.len() >= 80);
    assert!(program.register_count <= 8, "{}", program.register_count);
}
