//! Wide numbers are run as exported Rust, and compared with [`Big`].

use std::fmt::Write;
use std::fs;
use std::process::Command;

use super::{Step, Term, can_write, program};
use crate::export::code::{Language, source};
use crate::export::routine::{Arithmetic, Form, Routine, Rows};
use crate::expr::{Constant, Expr, Func, Name};
use crate::geometry::Tensor;
use crate::numeric::Random;
use crate::real::{Big, Real};
use crate::tape::Tape;

const REFERENCE_BITS: usize = 448;
/// A true value is passed as a sum of this many doubles, which hold more digits than a wide number.
const TRUTH_PARTS: usize = 6;
const POINTS: usize = 6;

/// The range of an argument. One that is positive is sampled by its logarithm.
type Range = (f64, f64);

const BOX: Range = (1e-6, 1e6);
const MODERATE: Range = (1e-3, 100.0);
const SIGNED: Range = (-12.0, 12.0);
const UNIT: Range = (-1.0, 1.0);
const TINY: Range = (1e-40, 1e-3);

/// A formula in x, y and z, the ranges of those that it uses, and the relative error that it may have.
struct Case {
    formula: Expr,
    ranges: Vec<Range>,
    error: f64,
}

fn parsed(text: &str) -> Expr {
    text.parse().unwrap()
}

fn typed_cases() -> Vec<Case> {
    let mut cases = Vec::new();
    let mut add = |texts: &str, ranges: &[Range], error: f64| {
        cases.extend(texts.split("; ").map(|text| Case {
            formula: parsed(text),
            ranges: ranges.to_vec(),
            error,
        }));
    };

    add(
        "x*y/z + 5*x^7/(3*y^2); sqrt(x) + y^(-3/2)",
        &[BOX; 3],
        1e-65,
    );
    add("pi*x + euler_gamma; zeta(3)*x; x*3^200/7^40", &[BOX], 1e-64);
    add("log(x); atan(x); asinh(-x); acosh(1 + x)", &[BOX], 1e-63);
    add("lgamma(x); digamma(x); polygamma(3, x)", &[BOX], 1e-62);
    add(
        "expm1(x); log1p(-x); sin(x); sinh(x); erf(x)",
        &[TINY],
        1e-64,
    );
    add("exp(x); sin(x); cos(x); tan(x); erfc(x)", &[SIGNED], 1e-61);
    add(
        "cosh(x); tanh(x); gamma(x); polygamma(2, x)",
        &[SIGNED],
        1e-61,
    );
    add("asin(x); acos(x); atanh(x); abs(x)*sign(x)", &[UNIT], 1e-63);
    add("x^y; beta(x, y); gamma_p(x, y)", &[MODERATE; 2], 1e-60);
    add("besseli(x, y); besselk(x, y)", &[MODERATE; 2], 1e-60);
    add("besseli(2, x)/besseli(1, x)", &[BOX], 1e-58);
    add("gamma(2*x + 1)/gamma(x + 1)^2/4^x", &[BOX], 1e-56);
    add("zeta(1 + x); min(x, y)", &[MODERATE; 2], 1e-62);
    add(
        "besselk[1](x, y); gamma_p[1,1](x, y)",
        &[(1.0, 9.0); 2],
        1e-24,
    );
    add("1 - gamma_p(x, y)", &[(0.1, 9.0), (1.0, 150.0)], 1e-26);
    add(
        "beta_inc(x, y, z)",
        &[MODERATE, MODERATE, (0.3, 0.99)],
        1e-26,
    );
    add(
        "sech(x); coth(x); lambertw(x); expint(1, x)",
        &[MODERATE],
        1e-48,
    );
    add("lambertw(x)", &[(-0.367, 0.0)], 1e-58);
    add("expint(x, y); zeta(x/3, y)", &[SIGNED, MODERATE], 1e-26);
    add(
        "polylog(x/3, y); polylog(2, 30*y - 30)",
        &[SIGNED, UNIT],
        1e-40,
    );
    add("hyp1f1(x, y, 40*z)", &[SIGNED; 3], 1e-40);
    add(
        "hyp2f1(x, 3/2, y, 1 - z)",
        &[SIGNED, SIGNED, (1e-4, 1e4)],
        1e-40,
    );
    add("hyp2f1(1/2, 3/2, 3, 1 - x)", &[BOX], 1e-20);
    cases
}

/// Each function that cannot be typed. Its arguments before the last are 2.
fn internal_cases() -> Vec<Case> {
    let case = |function: Func| {
        let arguments = [Expr::from(2), Expr::from(2), Expr::symbol("x")];
        Case {
            formula: Expr::call(function, &arguments[3 - function.arity()..]),
            ranges: vec![(1.5, 30.0)],
            error: if function == Func::ScaledExpint {
                1e-48
            } else {
                1e-58
            },
        }
    };
    let internal = Func::all().into_iter().filter(|own| own.is_internal());
    let cases = internal.map(case).filter(|own| can_write(&own.formula));
    cases.collect()
}

fn routine(name: &str, arguments: &[Name], entry: Expr, scale: Expr) -> Routine {
    let scalar = |value: Expr| Tensor {
        dimension: 1,
        order: 0,
        entries: vec![value],
    };
    let form = Form {
        quadratures: Vec::new(),
        label: "extended",
        purpose: "A test.".into(),
        entries: scalar(entry),
        arithmetic: Arithmetic::Extended {
            scales: scalar(scale),
        },
    };
    Routine {
        name: name.into(),
        summary: "A test.".into(),
        arguments: arguments.to_vec(),
        rows: None,
        conditions: Vec::new(),
        support: Vec::new(),
        forms: vec![form],
    }
}

/// The call of a routine, as Rust.
fn call(name: &str, arguments: &[f64]) -> String {
    let arguments: Vec<String> = arguments.iter().map(|own| format!("{own:?}")).collect();
    format!("exported::{name}({})", arguments.join(", "))
}

/// Compiles `routines`, and gives the value of each of `calls`.
fn run(routines: &[Routine], calls: &[String]) -> Vec<f64> {
    let mut main = String::from("mod exported;\nfn main() {\n");
    for call in calls {
        writeln!(main, "println!(\"{{:?}}\", {call});").unwrap();
    }

    let folder = tempfile::tempdir().unwrap();
    let exported = source(Language::Rust, &[], routines);
    fs::write(folder.path().join("exported.rs"), exported).unwrap();
    fs::write(folder.path().join("main.rs"), main + "}").unwrap();

    let output = |command: &mut Command| {
        let done = command.current_dir(folder.path()).output().unwrap();
        assert!(
            done.status.success(),
            "{}",
            String::from_utf8_lossy(&done.stderr)
        );
        String::from_utf8(done.stdout).unwrap()
    };
    output(Command::new("rustc").args(["--edition=2021", "main.rs"]));
    let printed = output(&mut Command::new(folder.path().join("main")));
    printed.lines().map(|line| line.parse().unwrap()).collect()
}

fn draw((low, high): Range, random: &mut Random) -> f64 {
    if low > 0.0 {
        random.between(low.ln(), high.ln()).exp()
    } else {
        random.between(low, high)
    }
}

/// The output of `tape` as a sum of doubles, each much smaller than the last.
fn truth(tape: &Tape, point: [f64; 3]) -> [f64; TRUTH_PARTS] {
    Big::with_bits(REFERENCE_BITS, || {
        let mut rest = tape.eval(&point.map(Big::exact)).swap_remove(0);
        assert!(rest.log2_radius() < rest.log2_size() - 230.0, "{point:?}");

        std::array::from_fn(|_| {
            let part = rest.mid();
            rest = rest.clone() - &Big::exact(part);
            part
        })
    })
}

#[test]
fn each_ball_holds_the_truth_and_is_narrow() {
    /// Adding and taking away this multiple of each argument leaves it with an error of about 10⁻⁴⁰.
    const BLUR: f64 = 1e30;

    let names = ["x", "y", "z"].map(Name::from);
    let parts = (0..TRUTH_PARTS).map(|index| Name::from(format!("c{index}")));
    let parts: Vec<Name> = parts.collect();
    let arguments = [&names[..], &["blur".into(), "unit".into()], &parts].concat();

    let mut random = Random::new(1);
    let mut routines = Vec::new();
    let mut calls = Vec::new();
    let mut descriptions = Vec::new();

    for (index, case) in typed_cases()
        .into_iter()
        .chain(internal_cases())
        .enumerate()
    {
        let blurred = case.formula.substitute(|name| {
            let noise = Expr::symbol(name) * parsed("blur/7");
            Some((Expr::symbol(name) + &noise).apply(Func::Grouped) - noise)
        });
        let gap =
            blurred.apply(Func::Grouped) - Expr::sum(parts.iter().map(|name| Expr::symbol(name)));
        // With a unit it gives the gap, if the ball is narrow. With none it gives the gap's sign, if the ball shows it.
        let unit = Expr::symbol("unit");
        let entry = unit.greater_than(0).if_else(&gap, gap.apply(Func::Sign));
        let name = format!("case{index}");
        routines.push(routine(&name, &arguments, entry, unit));

        let tape = Tape::compile(std::slice::from_ref(&case.formula), &names);
        for _ in 0..POINTS {
            let range = |place: usize| case.ranges.get(place).copied().unwrap_or(UNIT);
            let point = std::array::from_fn(|place| draw(range(place), &mut random));
            let truth = truth(&tape, point);
            if truth[0].abs() < 1e-200 {
                continue;
            }

            let unit = truth[0].abs() * case.error * 1e9;
            for settings in [[0.0, unit], [0.0, 0.0], [BLUR, 0.0]] {
                calls.push(call(&name, &[&point[..], &settings, &truth].concat()));
            }
            descriptions.push(format!("{} at {point:?}", case.formula));
        }
    }

    let results = run(&routines, &calls);
    assert!(descriptions.len() > 250);
    assert_eq!(results.len(), 3 * descriptions.len());
    for (results, description) in results.chunks(3).zip(descriptions) {
        assert!(results[0].is_finite(), "too wide: {description}");
        for sign in &results[1..] {
            assert!(sign.abs() != 1.0, "misses the truth: {description}");
        }
    }
}

#[test]
fn results_are_exact_or_refused_at_the_edges() {
    const NAN: f64 = f64::NAN;
    // Each has a formula, its scale, x, and the result.
    let typed = [
        ("x*x - x^2 + 0/x + sqrt(x^2)/x - 1", "0", 0.1, 0.0),
        ("log(x) + lgamma(x) + sin(x - 1)", "0", 1.0, 0.0),
        ("x^x + x^(x + 1/3)", "0", 0.0, 1.0),
        ("if(x == 0, 1, sin(x)/x)", "0", 0.0, 1.0),
        ("sin(x)/x", "1", 0.0, NAN),
        ("log(x)", "1", -1.0, NAN),
        ("gamma(x)", "1", -3.0, NAN),
        ("exp(x)/exp(x/2)^2", "0", 1e15, 1.0),
        ("exp(x)", "1", 710.0, NAN),
        ("exp(x)", "0", -1e300, 0.0),
        ("exp(x)", "0", -745.0, 5e-324),
        ("exp(x)", "1", -1e300, 0.0),
        ("exp(log(x)) - x", "0", 3.0, NAN),
        ("exp(log(x)) - x", "1", 3.0, 0.0),
        ("exp(log(x)) - x", "log(-x)", 3.0, NAN),
        ("max(exp(log(x)), x)", "0", 3.0, 3.0),
        ("if(exp(log(x)) > x, 1, 2)", "0", 3.0, NAN),
        ("log(1 - normal_cdf(x))/x^2", "0", 1e8 - 1.0, -0.5),
    ];
    let mut cases = typed
        .map(|(entry, scale, x, result)| (parsed(entry), scale, x, result))
        .to_vec();
    let x = Expr::symbol("x");
    let log = x
        .greater_than(0)
        .if_else(x.log(), -Expr::constant(Constant::Infinity));
    cases.push((log + 1, "1", 0.0, f64::NEG_INFINITY));

    let mut routines = Vec::new();
    let mut calls = Vec::new();
    for (index, (entry, scale, x, _)) in cases.iter().enumerate() {
        let name = format!("case{index}");
        routines.push(routine(&name, &["x".into()], entry.clone(), parsed(scale)));
        calls.push(call(&name, &[*x]));
    }

    // The variance of 1, 2 and 6 about a huge offset needs one loop for the mean, and another after it.
    let value = parsed("x + column");
    let mean = value.apply(Func::Integral) / Expr::from(1).apply(Func::Integral);
    let squares = (value - mean).pow(2).apply(Func::Integral);
    routines.push(Routine {
        rows: Some(Rows::Stored {
            names: vec!["column".into()],
            columns: vec![vec![1.0, 2.0, 6.0]],
        }),
        ..routine("squares", &["x".into()], squares.clone(), 0.into())
    });
    calls.push(call("squares", &[1e40]));
    cases.push((squares, "0", 1e40, 14.0));

    let results = run(&routines, &calls);
    assert_eq!(results.len(), cases.len());
    for (result, (entry, scale, x, expected)) in results.into_iter().zip(cases) {
        let is_close = result == expected || (result / expected - 1.0).abs() < 1e-14;
        let is_right = is_close || (result.is_nan() && expected.is_nan());
        assert!(is_right, "{entry} with scale {scale} is {result} at {x}");
    }
}

#[test]
fn only_markers_and_high_orders_cannot_be_written() {
    let is_refused = |function: &Func| {
        let mut arguments = vec![Expr::from(2); function.arity() - 1];
        arguments.push(Expr::symbol("x"));
        !can_write(&Expr::call(*function, arguments))
    };
    let refused: Vec<Func> = Func::all().into_iter().filter(is_refused).collect();
    assert_eq!(refused, [Func::Frozen, Func::Estimate, Func::Vanishing]);

    let fifth = Expr::call(Func::ZetaDerivative, [5.into(), Expr::symbol("x")]);
    assert!(!can_write(&fifth.exp()));
}

#[test]
fn a_deep_shared_formula_gives_linear_code() {
    const LEVELS: usize = 5000;

    let tower = (0..LEVELS).fold(Expr::symbol("x"), |inner, _| inner.exp() + inner.log());
    let steps = program(&[tower], &[0.into()], &[]).steps;
    assert_eq!(steps.len(), LEVELS);
}

#[test]
fn a_loop_computes_only_what_changes_by_row() {
    fn calls(term: &Term, function: &str) -> bool {
        matches!(term, Term::Call(name, arguments)
            if *name == function || arguments.iter().any(|own| calls(own, function)))
    }

    let sum = parsed("lgamma(a)*exp(column)").apply(Func::Integral);
    let steps = program(&[sum], &[0.into()], &["column".into()]).steps;
    let Some(Step::OverRows(body)) = steps.last() else {
        panic!("the last step is the loop");
    };

    let is_in_loop = |function: &str| {
        let is_called =
            |step: &Step| matches!(step, Step::Assign { value, .. } if calls(value, function));
        body.iter().any(is_called)
    };
    assert!(is_in_loop("wide_exp"));
    assert!(!is_in_loop("wide_lgamma"));
}
