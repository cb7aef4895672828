//! Every enclosure must hold the values at points of its region.

use std::cmp::Ordering;
use std::f64::consts::PI;

use super::disc::{Disc, bernstein_ratio};
use super::sign::{SignOver, sign_over};
use super::tail::Tail;
use super::traits::Enclosure;
use crate::expr::{Expr, Func};
use crate::numeric::Random;
use crate::real::{Ball, Interval, Real};
use crate::tape::program::Tape;

const FUNCTIONS: &[&str] = &[
    "log(u)",
    "exp(u)",
    "log1p(u)",
    "expm1(u)",
    "abs(u)",
    "sign(u)",
    "sin(u)",
    "cos(u)",
    "tan(u)",
    "sinh(u)",
    "cosh(u)",
    "tanh(u)",
    "asin(u)",
    "acos(u)",
    "atan(u)",
    "asinh(u)",
    "acosh(u)",
    "atanh(u)",
    "gamma(u)",
    "lgamma(u)",
    "digamma(u)",
    "polygamma(2, u)",
    "erf(u)",
    "erfc(u)",
    "besseli(0, u)",
    "besseli(5/2, u)",
    "besselk(0, u)",
    "besselk(1/4, u)",
    "besselk(3, u)",
    "zeta(u)",
    "gamma_p(5/2, u)",
    "beta_inc(3/2, 4, u)",
    "besselk[1](1/4, u)",
    "besselk[1,1](-7/2, u)",
    "besselk[1,1,1](u, 3/4)",
    "besseli[1](-3/4, u)",
    "besseli[1,1,1](5/2, u)",
    "besseli[1,1](u, 3)",
    "gamma_p[1](1/20, u)",
    "gamma_p[1,1,1](5/2, u)",
    "gamma_p[1,1](u, 2)",
    "gamma_q[1,1](1/3, u)",
    "beta_inc[1,2](3/2, 4, u)",
    "beta_inc[2,2,2](1/2, 1/10, u)",
    "sech(u)",
    "lambertw(u)",
    "gamma_q(5/2, u)",
    "gamma_q(1/3, u)",
    "gamma_q(u, 3)",
    "expint(1, u)",
    "expint(-3/2, u)",
    "expint(5/2, u)",
    "expint(u, 3)",
    "expint[1,1](1, u)",
    "zeta(5/2, u)",
    "zeta(-1/2, u)",
    "zeta(u, 3/2)",
    "zeta[1](3/2, u)",
    "polylog(5/2, u)",
    "polylog(1, 1 - u)",
    "polylog(-1/2, 1 - u)",
    "polylog[1](1/2, u)",
    "hyp1f1(3/2, 4, u)",
    "hyp1f1(7/2, 4/3, u)",
    "hyp1f1(-3/2, 1, u)",
    "hyp1f1(-3, 1/2, u)",
    "hyp1f1(1/2, -3/2, u)",
    "hyp1f1(u, u + 2, -3)",
    "hyp1f1[1,2](7/2, 4/3, u)",
    "hyp2f1(1/2, 1/2, 1, 1 - u)",
    "hyp2f1(7/3, 3, 3/2, u)",
    "hyp2f1(-3/2, 2, 4/3, 1 - u)",
    "hyp2f1(u, 2, u + 3, 1/2)",
    "hyp2f1[1,3](1/2, 2, 7/2, 1 - u)",
    "u^2.3",
    "sqrt(u)",
    "1/(1 + u^2)",
    "max(u, 0) - min(u, 1)",
    "u - log(1 + exp(u))",
    "u^3 - 7*u^2 + u",
];
const ARGUMENTS: [&str; 8] = [
    "t",
    "exp(t)",
    "-exp(t)",
    "exp(-t)/3",
    "2 + exp(-t)",
    "exp(2*t) - 5*exp(t)",
    "t*exp(t)/7",
    "log(1 + t^2)",
];

fn tapes() -> Vec<(String, Tape)> {
    let argument = Expr::symbol("u");
    let in_order = |function: Func, count: usize| {
        let call = (0..count).fold(function, |lower, _| lower.raised(0));
        Expr::call(call, [Expr::fraction(4, 3), argument.clone()])
    };
    let reduced = |times: usize, count: Expr, x: Expr| {
        let call = (0..times).fold(Func::LogReducedBesselK, |lower, _| lower.raised(0));
        Expr::call(call, [Expr::fraction(4, 3), count, x])
    };
    let internal = [
        argument.apply(Func::LogErfc),
        argument.apply(Func::ScaledErfc),
        argument.apply(Func::LgammaRest),
        Expr::call(Func::PolygammaRest, [0.into(), argument.clone()]),
        Expr::call(Func::ScaledBesselI, [1.into(), argument.clone()]),
        Expr::call(Func::ScaledBesselK, [1.into(), argument.clone()]),
        Expr::call(Func::LogBesselI, [1.into(), argument.clone()]),
        in_order(Func::LogBesselI, 1),
        in_order(Func::LogBesselI, 3),
        in_order(Func::LogBesselK, 2),
        reduced(0, 0.into(), argument.clone()),
        reduced(1, 0.into(), argument.clone()),
        reduced(0, &argument * 9 + 60, 5.into()),
        reduced(1, &argument * 9 + 60, 5.into()),
        reduced(3, &argument * 9 + 60, 5.into()),
        Expr::call(Func::LogRising, [argument.clone(), Expr::fraction(7, 3)]),
    ];
    let functions = FUNCTIONS
        .iter()
        .map(|text| text.parse::<Expr>().unwrap())
        .chain(internal);
    let composed = functions
        .flat_map(|function| ARGUMENTS.map(|inner| function.replace("u", &inner.parse().unwrap())));
    composed
        .map(|expr| (expr.to_string(), Tape::compile(&[expr], &["t".into()])))
        .collect()
}

fn value(tape: &Tape, t: f64) -> Ball {
    tape.eval(&[Ball::exact(t)])[0]
}

#[track_caller]
fn assert_holds(range: Interval, tape: &Tape, t: f64, case: &str) {
    let value = Interval::of(&value(tape, t));
    let overlaps = value.low() <= range.high() && range.low() <= value.high();
    assert!(overlaps, "{case}: {value:?} at {t} is outside {range:?}");
}

fn random_stretch(random: &mut Random) -> (f64, f64) {
    (random.between(-5.0, 5.0), random.between(-4.0, 1.5).exp())
}

#[test]
fn intervals_and_discs_hold_the_values() {
    let mut random = Random::new(1);
    let mut known = 0;
    for (name, tape) in tapes() {
        for _ in 0..6 {
            let (centre, radius) = random_stretch(&mut random);
            let interval = tape.enclose(&[Interval::around(centre, radius)])[0];
            let disc = tape.enclose(&[Disc::line(centre, radius)])[0];
            known += usize::from(disc.is_known());
            for share in [-0.999, random.between(-1.0, 1.0), 0.999] {
                let case = format!("{name} within {radius} of {centre}");
                assert_holds(interval, &tape, centre + share * radius, &case);
                assert_holds(disc.range(), &tape, centre + share * radius, &case);
            }
        }
    }
    assert!(known > 1000, "only {known} discs were bounded");
}

/// Off the real axis, a bound shows in how fast the Chebyshev coefficients on a shorter stretch must fall.
#[test]
fn a_disc_bounds_the_chebyshev_coefficients() {
    const NODES: usize = 12;
    const DEGREE: usize = 7;
    let mut random = Random::new(2);
    for (name, tape) in tapes() {
        let (centre, radius) = random_stretch(&mut random);
        let log2_bound = tape.enclose(&[Disc::line(centre, radius)])[0].log2_bound();
        if log2_bound.abs() < 900.0 {
            let term = |node: usize| {
                let angle = PI * (node as f64 + 0.5) / NODES as f64;
                value(&tape, centre + radius / 2.0 * angle.cos()).mid()
                    * (DEGREE as f64 * angle).cos()
            };
            let coefficient = (0..NODES).map(term).sum::<f64>() * 2.0 / NODES as f64;
            let allowed = 2.001 * log2_bound.exp2() * bernstein_ratio(2.0).powi(-(DEGREE as i32));
            assert!(
                coefficient.is_nan() || coefficient.abs() <= allowed,
                "{name} within {radius} of {centre}"
            );
        }
    }
}

fn assert_tail_holds<const N: usize>(name: &str, tape: &Tape, start: f64, end: f64) {
    let variable = Tail::<N>::variable(start, end);
    let tail = tape.enclose(&[variable])[0];
    let case = format!("{name} from {start} to {end}, in {N} terms");
    // The bound on a function with an exponential taken out of it is also put to the test.
    for distance in [0.0, 0.3, 2.0, 6.0]
        .into_iter()
        .filter(|distance| *distance <= (end - start).abs())
    {
        let t = start + distance * (end - start).signum();
        assert_holds(tail.real_part(), tape, t, &case);
        for rate in [-2.0, 1.0] {
            let bound = (tail * (variable * Tail::number(rate)).exp()).log2_bound();
            let value = value(tape, t);
            let size = Interval::of(&value).mignitude().log2() + rate * t / 2f64.ln();
            assert!(
                size == f64::NEG_INFINITY || size <= bound + 1e-9 * (1.0 + size.abs()),
                "{case}"
            );
        }
    }
}

#[test]
fn tails_hold_the_values() {
    let mut random = Random::new(3);
    for (name, tape) in tapes() {
        for length in [f64::INFINITY, f64::NEG_INFINITY, 2.5, -0.4] {
            let start = random.between(-5.0, 5.0);
            assert_tail_holds::<2>(&name, &tape, start, start + length);
            assert_tail_holds::<5>(&name, &tape, start, start + length);
        }
    }
}

fn tail_of(text: &str, start: f64) -> (Tail<5>, f64) {
    let variable = Tail::variable(start, f64::INFINITY);
    let tail = Tape::compile(&[text.parse().unwrap()], &["t".into()]).enclose(&[variable])[0];
    (tail, tail.log2_integral(variable).exp2())
}

#[test]
fn a_tail_bounds_its_integral_or_proves_it_infinite() {
    for (text, integral) in [
        ("exp(-2*t)", (-8f64).exp() / 2.0),
        ("1/t^2", 0.25),
        ("t*exp(-t)", 5.0 * (-4f64).exp()),
    ] {
        let (tail, bound) = tail_of(text, 4.0);
        assert!(
            integral <= bound * (1.0 + 1e-12) && bound < 4.0 * integral,
            "{text}: {bound}"
        );
        assert!(!tail.has_infinite_integral());
    }
    for text in [
        "1/t",
        "1e-30*exp(t)/(1 + exp(t))",
        "exp(exp(3*t) - 20*exp(2*t))",
    ] {
        assert!(tail_of(text, 4.0).0.has_infinite_integral(), "{text}");
    }
    assert!(tail_of("exp(exp(t)*t - lgamma(exp(t) + 1) - 2*exp(t))", 4.0).1 < 1e-15);
}

#[test]
fn a_disc_sees_a_faint_narrow_bump() {
    let tape = Tape::compile(
        &["1 + 1e-12*exp(-(1000*(t - 0.3))^2)".parse().unwrap()],
        &["t".into()],
    );
    assert!(tape.enclose(&[Disc::line(0.0, 1.0)])[0].log2_bound() > 1000.0);
    assert!(tape.enclose(&[Disc::line(0.0, 0.1)])[0].log2_bound() < 0.01);
}

#[test]
fn signs_are_proved_or_refuted() {
    let sign = |text: &str| {
        let tape = Tape::compile(&[text.parse().unwrap()], &["t".into()]);
        sign_over(&tape, 0, Ordering::Greater, &[Interval::ENTIRE], 500)
    };
    assert_eq!(sign("t^2 + 1.1 + sin(t)"), SignOver::Proved);
    assert!(
        matches!(sign("(t - 77)^2 - 1e-6"), SignOver::Refuted(point) if (point[0] - 77.0).abs() < 1e-3)
    );
    assert!(matches!(sign("(t^2 - 60)^2"), SignOver::Undecided(_)));
}
