//! Each claim, checked against raised precision: its slopes by differences, and its error by running exported Rust.

use std::cmp::Ordering;
use std::fmt::Write;
use std::process::Command;
use std::{fs, slice};

use super::*;
use crate::export::code::{Language, source};
use crate::export::routine::{Arithmetic, Form, Routine};
use crate::expr::Name;
use crate::expr::functions::Code;
use crate::geometry::Tensor;
use crate::numeric::Random;
use crate::real::{Ball, Big, Real};
use crate::tape::Tape;

const POINTS: usize = 24;
const BITS: usize = 192;
/// The relative step of a difference.
const STEP: f64 = 1.0 / (1u64 << 60) as f64;
/// A slope that is attained may seem to be exceeded by this factor, since the bound is computed in doubles.
const SLACK: f64 = 1.001;

/// How an argument is chosen.
#[derive(Clone, Copy)]
enum Argument {
    /// It is this number in the code.
    Literal(f64),
    Between(f64, f64),
    /// Its common logarithm is between these.
    Decades(f64, f64),
    /// It is a whole number between these.
    Whole(f64, f64),
    /// It is within a few square roots of the first argument.
    NearFirst,
    /// It is about the first argument's share of the first two.
    NearShare,
}

use Argument::*;

impl Argument {
    fn draw(self, earlier: &[f64], random: &mut Random) -> f64 {
        match self {
            Literal(value) => value,
            Between(low, high) => random.between(low, high),
            Decades(low, high) => 10f64.powf(random.between(low, high)),
            Whole(low, high) => random.between(low, high).round(),
            NearFirst => (earlier[0] + random.between(-5.0, 5.0) * earlier[0].sqrt()).abs(),
            NearShare => {
                let spread = (earlier[0].recip() + earlier[1].recip()).sqrt().min(1.0);
                let odds = earlier[0] / earlier[1] * (random.between(-4.0, 4.0) * spread).exp();
                odds / (1.0 + odds)
            }
        }
    }
}

/// A call, and the points at which to try it.
struct Case {
    function: Func,
    arguments: Vec<Expr>,
    names: Vec<Name>,
    points: Vec<Vec<f64>>,
}

impl Case {
    fn new(function: Func, choices: &[Argument], random: &mut Random) -> Self {
        let names: Vec<Name> = (0..choices.len())
            .map(|index| format!("a{index}").into())
            .collect();
        let argument = |(choice, name): (&Argument, &Name)| match choice {
            Literal(value) => Expr::of_double(*value),
            _ => Expr::symbol(name),
        };
        let point = |_| {
            let mut point = Vec::new();
            for choice in choices {
                point.push(choice.draw(&point, random));
            }
            point
        };
        Self {
            function,
            arguments: choices.iter().zip(&names).map(argument).collect(),
            points: (0..POINTS).map(point).collect(),
            names,
        }
    }

    fn call(&self) -> Expr {
        Expr::call(self.function, &self.arguments[..])
    }

    /// The value in raised precision, with the argument at `moved` a relative [`STEP`] further from 0.
    fn exact(&self, point: &[f64], moved: Option<usize>) -> Big {
        let mut inputs: Vec<Big> = point.iter().map(|own| Big::exact(*own)).collect();
        if let Some(index) = moved {
            inputs[index] = inputs[index].clone() + point[index] * STEP;
        }
        self.function.value(&inputs.iter().collect::<Vec<_>>())
    }

    /// The claims that hold at `point`: one that knows no sign, and one that knows them all.
    fn claims_at(&self, point: &[f64], value: f64) -> Vec<Claim> {
        let names = [&self.names[..], &["value".into()]].concat();
        let inputs: Vec<Ball> = point
            .iter()
            .chain([&value])
            .map(|own| Ball::exact(*own))
            .collect();
        let at = |expr: &Expr| Tape::compile(slice::from_ref(expr), &names).eval(&inputs)[0].mid();
        let holds = |test: &Condition| {
            let order = at(&test.left).partial_cmp(&at(&test.right));
            order.is_some_and(|order| test.comparison.holds(order))
        };

        let mut claims = Vec::new();
        for knows_signs in [false, true] {
            let is_positive = |expr: &Expr| knows_signs && at(expr) > 0.0;
            let claim = accuracy(
                self.function,
                &self.arguments,
                &Expr::symbol("value"),
                &is_positive,
            )
            .unwrap();
            if !claim.valid.iter().all(holds) {
                continue;
            }
            let magnitude = claim.magnitude.as_ref().map_or(value.abs(), at);
            let slope = |(slope, argument): (&Slope, &f64)| match slope {
                Slope::Relative(bound) => (bound * value / argument).abs(),
                Slope::Absolute(bound) => at(bound),
                Slope::ExactOnly => f64::INFINITY,
            };
            assert!(
                !claim.is_positive || value >= 0.0,
                "{} at {point:?}",
                self.call()
            );
            claims.push(Claim {
                error: claim.roundings * magnitude * f64::EPSILON / 2.0 + 1e-305,
                slopes: claim.slopes.iter().zip(point).map(slope).collect(),
            });
        }
        claims
    }
}

/// An [`Accuracy`] at one point. A bound that is NaN claims nothing.
struct Claim {
    error: f64,
    slopes: Vec<f64>,
}

fn cases() -> Vec<Case> {
    use Func::*;

    let wide = Decades(-7.0, 7.0);
    let near = Between(0.0, 4.0);
    let left = Between(-19.0, 0.0);
    let shape = Decades(-6.0, 3.0);
    let middle = Between(10.0, 40.0);

    let mut all: Vec<(Func, Vec<Argument>)> = Vec::new();
    for x in [wide, near, Decades(-25.0, 25.0)] {
        all.extend([Lgamma, LgammaRest].map(|function| (function, vec![x])));
        for order in [0.0, 1.0, 2.0, 7.0].map(Literal) {
            all.extend([Polygamma, PolygammaRest].map(|function| (function, vec![order, x])));
        }
        all.push((LogRising, vec![x, wide]));
    }
    all.push((LogRising, vec![Between(1.0, 8.0), Between(-2.0, 2.0)]));
    all.push((Lgamma, vec![left]));
    all.extend([0.0, 1.0, 2.0, 3.0].map(|order| (Polygamma, vec![Literal(order), left])));
    all.extend([near, left, Between(-170.0, 170.0)].map(|x| (Gamma, vec![x])));

    for order in [0.0, 1.0, 3.0].map(Literal) {
        all.extend(
            [Between(-4.0, 4.0), Decades(0.0, 1.7)].map(|s| (ZetaDerivative, vec![order, s])),
        );
    }
    all.push((ZetaDerivative, vec![Literal(0.0), left]));

    for x in [Between(-2.0, 2.0), Between(-25.0, 25.0), wide] {
        all.extend([Erf, Erfc, ScaledErfc, LogErfc].map(|function| (function, vec![x])));
    }
    all.extend([near, NearFirst].map(|x| (GammaP, vec![shape, x])));
    all.push((GammaP, vec![Decades(-1.0, 4.0), NearFirst]));
    all.push((BetaInc, vec![shape, shape, Between(0.0, 1.0)]));
    all.push((
        BetaInc,
        vec![Decades(-2.0, 2.0), Decades(-2.0, 2.0), NearShare],
    ));

    for function in [
        BesselI,
        ScaledBesselI,
        LogBesselI,
        BesselK,
        ScaledBesselK,
        LogBesselK,
    ] {
        all.push((function, vec![Literal(0.0), Decades(-12.0, 3.0)]));
        all.push((function, vec![Literal(1.0), Between(0.0, 30.0)]));
        all.push((function, vec![Literal(2.5), Decades(-3.0, 4.0)]));
        all.push((function, vec![Between(-1.0, 1.0), Decades(-12.0, 2.0)]));
        all.push((function, vec![Decades(0.0, 2.0), Decades(0.0, 2.5)]));
    }
    all.push((
        ScaledBesselI,
        vec![Between(-12.0, -1.0), Decades(-1.0, 2.0)],
    ));
    all.push((
        ScaledBesselI,
        vec![Whole(-30.0, 30.0), Between(-40.0, 40.0)],
    ));
    all.push((ScaledBesselI, vec![Literal(0.0), middle]));

    let in_shapes = |function: Func, positions: &[usize]| {
        let positions = positions.iter();
        positions.fold(function, |lower, position| lower.raised(*position))
    };
    for positions in [&[0][..], &[0; 2], &[0; 4]] {
        for function in [BesselI, ScaledBesselK].map(|own| in_shapes(own, positions)) {
            all.push((function, vec![Between(-1.0, 2.0), Decades(-11.0, 2.0)]));
            all.push((function, vec![Decades(0.0, 1.7), Decades(0.0, 2.7)]));
        }
        all.push((
            in_shapes(GammaP, positions),
            vec![shape, Decades(-3.0, 2.0)],
        ));
    }
    all.push((in_shapes(BesselK, &[0; 3]), vec![Between(-9.0, 0.0), near]));
    all.push((
        in_shapes(GammaQ, &[0; 3]),
        vec![Decades(0.0, 4.0), NearFirst],
    ));
    for positions in [&[0][..], &[0, 1], &[0, 1, 1], &[0, 0, 1], &[1; 3]] {
        let shape = Decades(-2.0, 1.7);
        for x in [Between(0.0, 1.0), NearShare] {
            all.push((in_shapes(BetaInc, positions), vec![shape, shape, x]));
        }
    }
    all.extend([near, NearFirst, Decades(-30.0, 2.0)].map(|x| (GammaQ, vec![shape, x])));
    for order in [Literal(1.0), Between(-9.0, 9.0), Decades(0.0, 3.0)] {
        all.push((Expint, vec![order, Decades(-9.0, 2.5)]));
        all.push((ScaledExpint, vec![order, near]));
    }
    all.push((ScaledExpint, vec![Between(-90.0, 0.0), Decades(1.0, 6.0)]));
    all.push((HurwitzZeta, vec![Between(1.0, 3.0), wide]));
    all.push((HurwitzZeta, vec![Decades(0.0, 2.0), Decades(-1.0, 2.0)]));
    all.push((Polylog, vec![Between(-3.5, 6.0), Between(0.0, 1.0)]));
    all.push((Polylog, vec![Literal(2.0), Between(0.999, 1.0)]));
    all.push((Polylog, vec![Decades(-3.0, 1.0), Between(-1.0, 0.0)]));
    let parameter = Decades(-2.0, 1.0);
    all.push((Hyp1f1, vec![parameter, parameter, Decades(-3.0, 2.5)]));
    all.push((Hyp1f1, vec![parameter, middle, Between(-300.0, 0.0)]));
    all.push((
        Hyp2f1,
        vec![parameter, parameter, parameter, Between(0.0, 0.99)],
    ));
    all.push((Hyp2f1, vec![parameter, near, Between(4.0, 9.0), left]));
    all.extend([Decades(-200.0, 300.0), near, Between(-0.36, 0.0)].map(|x| (LambertW, vec![x])));

    for positions in [&[0][..], &[0; 3]] {
        let of = |function: Func| in_shapes(function, positions);
        all.push((of(Expint), vec![Literal(1.0), Decades(-9.0, 2.5)]));
        all.push((of(ScaledExpint), vec![Between(-6.0, 30.0), near]));
        all.push((of(HurwitzZeta), vec![Decades(0.0, 1.3), Decades(-3.0, 3.0)]));
        all.push((of(Polylog), vec![Between(-3.5, 6.0), Between(0.0, 1.0)]));
    }
    for positions in [&[0][..], &[0, 1, 1]] {
        all.push((
            in_shapes(Hyp1f1, positions),
            vec![near, Between(4.0, 9.0), Between(-30.0, 30.0)],
        ));
    }
    for positions in [&[1, 2][..], &[0, 2, 2]] {
        all.push((
            in_shapes(Hyp2f1, positions),
            vec![near, near, Between(4.0, 9.0), Between(-2.0, 0.7)],
        ));
    }

    let mut random = Random::new(1);
    all.iter()
        .map(|(function, choices)| Case::new(*function, choices, &mut random))
        .collect()
}

/// Whether `exact` is a double, and is known to far more digits than one has.
fn is_known(exact: &Big) -> bool {
    exact.is_valid() && exact.mid().is_finite() && exact.log2_radius() < exact.log2_size() - 80.0
}

#[test]
fn every_function_with_a_claim_has_code_and_a_case() {
    let cases = cases();
    for function in Func::all() {
        let arguments = vec![Expr::from(2); function.arity()];
        if accuracy(function, &arguments, &Expr::symbol("value"), &|_| false).is_some() {
            assert!(
                !matches!(function.record().code, Code::Unavailable),
                "{function:?}"
            );
            assert!(
                cases.iter().any(|case| case.function == function),
                "{function:?}"
            );
        }
    }
}

#[test]
fn no_derivative_exceeds_its_slope() {
    let mut faults = Vec::new();
    for case in cases() {
        let mut compared = 0;
        for point in &case.points[..POINTS / 3] {
            let exact = Big::with_bits(BITS, || case.exact(point, None));
            let claims = case.claims_at(point, exact.mid());
            if !is_known(&exact) || exact.mid().abs() < UNDERFLOW {
                continue;
            }

            for index in
                (0..point.len()).filter(|index| case.arguments[*index].as_symbol().is_some())
            {
                let rise = Big::with_bits(BITS, || case.exact(point, Some(index)) - &exact);
                let least = (rise.mid().abs() - rise.radius()) / (point[index] * STEP).abs();
                for claim in &claims {
                    let bound = claim.slopes[index];
                    match least.partial_cmp(&(SLACK * bound)) {
                        Some(Ordering::Greater) => faults.push(format!(
                            "{} in argument {index} at {point:?}: {least:e} > {bound:e}",
                            case.call()
                        )),
                        Some(_) => compared += 1,
                        None => {}
                    }
                }
            }
        }
        assert!(compared >= 2, "{} had too few values", case.call());
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// A function that returns the case's call, and checks nothing.
fn routine(name: String, case: &Case) -> Routine {
    Routine {
        name,
        summary: String::new(),
        arguments: case.names.clone(),
        rows: None,
        conditions: Vec::new(),
        support: Vec::new(),
        forms: vec![Form {
            quadratures: Vec::new(),
            label: "direct",
            purpose: String::new(),
            entries: Tensor {
                dimension: 1,
                order: 0,
                entries: vec![case.call()],
            },
            arithmetic: Arithmetic::Double { checks: Vec::new() },
        }],
    }
}

/// The value at each point of each case, from exported Rust, which has no special function of its own.
fn run_exported(cases: &[Case]) -> Vec<f64> {
    let name = |index: usize| format!("case_{index}");
    let routines: Vec<Routine> = cases
        .iter()
        .enumerate()
        .map(|(index, case)| routine(name(index), case))
        .collect();

    let mut program = source(Language::Rust, &[], &routines) + "\nfn main() {\n";
    for (index, case) in cases.iter().enumerate() {
        let arguments: Vec<String> = (0..case.names.len())
            .map(|place| format!("point[{place}]"))
            .collect();
        let call = format!("{}({})", name(index), arguments.join(", "));
        writeln!(
            program,
            "for point in {:?} {{ println!(\"{{:e}}\", {call}); }}",
            case.points
        )
        .unwrap();
    }
    program += "}\n";

    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("cases.rs"), program).unwrap();
    let compiled = Command::new("rustc")
        .args(["--edition=2021", "cases.rs"])
        .current_dir(folder)
        .output()
        .unwrap();
    assert!(
        compiled.status.success(),
        "{}",
        String::from_utf8_lossy(&compiled.stderr)
    );

    let ran = Command::new(folder.join("cases")).output().unwrap();
    let printed = String::from_utf8(ran.stdout).unwrap();
    printed.lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn exported_code_is_as_accurate_as_claimed() {
    let cases = cases();
    let values = run_exported(&cases);
    assert_eq!(values.len(), cases.len() * POINTS);

    let mut faults = Vec::new();
    for (case, values) in cases.iter().zip(values.chunks(POINTS)) {
        let mut compared = 0;
        for (point, &found) in case.points.iter().zip(values) {
            let exact = Big::with_bits(BITS, || case.exact(point, None));
            if !is_known(&exact) {
                continue;
            }
            let error = Big::with_bits(BITS, || (exact.clone() - found).mid().abs());
            for claim in case.claims_at(point, exact.mid()) {
                if !found.is_finite() || error > claim.error {
                    faults.push(format!(
                        "{} at {point:?}: {found:e} for {:e}",
                        case.call(),
                        exact.mid()
                    ));
                }
                compared += usize::from(claim.error.is_finite());
            }
        }
        assert!(compared >= POINTS / 2, "{} had too few values", case.call());
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
