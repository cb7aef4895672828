//! The rule against integrals and sums whose values are known.

use super::*;
use crate::real::{Ball, Real};

/// The value of `binder` by the first effort that gives one, where its only symbol is `a`.
fn value(binder: &str, a: f64) -> Option<Ball> {
    let groups = Group::of(&[binder.parse().unwrap()], |_| true).unwrap();
    let by = |effort: Effort| Rule::new(&groups[0], effort).values(&[Ball::exact(a)], u32::MAX);
    Effort::ALL.into_iter().find_map(by).map(|values| values[0])
}

/// Each binder, at each `a`, must come within its own error of the `truth`, and that error must be small.
fn assert_values(cases: &[(&str, &str, &[f64])]) {
    for (binder, truth, shapes) in cases {
        for &a in *shapes {
            let truth = truth.parse::<Expr>().unwrap().eval(&[("a", a)]).unwrap();
            let found = value(binder, a).unwrap_or_else(|| panic!("no value of {binder} at {a}"));

            let allowed = found.radius() + 1e-14 * truth.abs();
            assert!(
                (found.mid() - truth).abs() <= allowed && found.radius() <= 2e-10 * truth.abs(),
                "{binder} at {a} is {found:?}, not {truth}"
            );
        }
    }
}

#[test]
fn singular_ends_and_heavy_tails_keep_their_digits() {
    assert_values(&[
        (
            "integral(z in (0, inf), a*(1 - exp(-z))^(a - 1)*exp(-z))",
            "1",
            &[1e-3, 0.5, 1e3],
        ),
        (
            "integral(z in (0, 1), z^(a - 1)*(1 - z)^(a - 1)*log(1 - z)/beta(a, a))",
            "digamma(a) - digamma(2*a)",
            &[1e-3, 2.0, 1e3],
        ),
        (
            "integral(z in (-1, 1), (1 - z^2)^(a - 1))",
            "beta(1/2, a)",
            &[0.5, 3.0],
        ),
        (
            "integral(z in (-inf, inf), (1 + z^2)^(-(a + 1)/2))",
            "beta(1/2, a/2)",
            &[1e-3, 1.0, 1e6],
        ),
        ("integral(z in (-inf, a), exp(z))", "exp(a)", &[-3.0]),
        ("integral(z in (a, 0), sin(z))", "cos(a) - 1", &[2.0]),
    ]);
}

#[test]
fn far_and_narrow_peaks_are_found() {
    assert_values(&[
        (
            "integral(z in (-inf, inf), z*exp(-(z - a)^2/2))",
            "a*sqrt(2*pi)",
            &[30.0, -1e4],
        ),
        // Beside a broad component, on which the first grids already agree.
        (
            "integral(z in (0, inf), exp(-z) + exp(-(a*(z - 5))^2))",
            "1 + sqrt(pi)/a",
            &[100.0],
        ),
        (
            "integral(z in (0, inf), exp(-z)*(1 + exp(z - (z - a)^2)))",
            "1 + sqrt(pi)",
            &[300.0],
        ),
    ]);
}

#[test]
fn sums_turn_into_integrals_where_their_terms_are_many() {
    assert_values(&[
        (
            "sum(k in 0..inf, k*gamma(k + a)/(gamma(a)*factorial(k))*(1/100)^a*(99/100)^k)",
            "99*a",
            &[1e-3, 1.0, 1e3],
        ),
        ("sum(k in 1..inf, k^(-a))", "zeta(a)", &[1.25, 40.0]),
        (
            "sum(k in 0..a, k*binomial(a, k)*beta(k + 1/2, a - k + 1/4)/beta(1/2, 1/4))",
            "2*a/3",
            &[1.0, 7.0, 100.0, 1e6],
        ),
        (
            "sum(k in -inf..inf, 1/(k^2 + a^2))",
            "pi/(a*tanh(pi*a))",
            &[0.1, 1e3],
        ),
        (
            "sum(k in 0..inf, (-1)^k*a^k/factorial(k))",
            "exp(-a)",
            &[2.0],
        ),
        // Its peak is narrower than the distance between its terms.
        ("sum(k in 0..inf, exp(-50*(k - a)^2))", "1", &[300.0]),
    ]);
}

#[test]
fn what_diverges_or_is_not_smooth_gets_no_value() {
    for (binder, a) in [
        ("integral(z in (0, 1), z^a)", -1.0),
        ("integral(z in (0, inf), 1/(a + z))", 1.0),
        ("integral(z in (0, 1), sign(z - a))", 0.3),
        ("integral(z in (0, 1), log(z - a))", 0.3),
        ("sum(k in 1..inf, k^a)", -1.0),
        ("sum(k in 0..a, k)", 2.5),
    ] {
        assert!(value(binder, a).is_none(), "{binder}");
    }
}

#[test]
fn nested_binders_are_refused() {
    let nested = "sum(k in 0..inf, integral(z in (0, 1), (a*z)^k))";
    assert!(Group::of(&[nested.parse().unwrap()], |_| true).is_err());
}
