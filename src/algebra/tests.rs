use proptest::prelude::*;

use super::form::Algebra;
use crate::expr::Expr;
use crate::expressions::{expression, seeded};
use crate::real::{Ball, Real};
use crate::tape::Tape;

/// An algebra in which a > 0 and 0 < p < 1, and b is free.
fn algebra() -> Algebra {
    let algebra = Algebra::new(200_000);
    ["a", "p", "1 - p"]
        .iter()
        .for_each(|text| algebra.assume(algebra.import(&text.parse().unwrap())));
    algebra
}

fn values(exprs: &[Expr]) -> impl Iterator<Item = Vec<Ball>> {
    let tape = Tape::compile(exprs, &["a", "b", "p"].map(Into::into));
    [[0.71, -1.37, 0.29], [2.43, 0.57, 0.83]]
        .into_iter()
        .map(move |point| tape.eval(&point.map(Ball::exact)))
}

fn agree(typed: &Expr, other: &Expr) -> bool {
    values(&[typed.clone(), other.clone()])
        .all(|pair| (pair[0] - pair[1]).sign().is_none_or(|sign| sign.is_eq()))
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn simplification_keeps_values(text in expression(&["a", "b", "p"], 4)) {
        let (Ok(expr), algebra) = (text.parse::<Expr>(), algebra()) else { return Ok(()) };
        let simplified = algebra.simplify(&expr);
        prop_assert!(agree(&expr, &simplified) && simplified.length() <= expr.length(), "{simplified}");
        if let Some(normal) = algebra.import(&expr).to_formula() {
            prop_assert!(agree(&expr, &normal), "{normal}");
        }
    }

    #[test]
    fn exact_derivatives_and_signs_match_the_numbers(text in expression(&["a", "b", "p"], 4)) {
        let (Ok(expr), algebra) = (text.parse::<Expr>(), algebra()) else { return Ok(()) };
        let (exact, is_defined) = (algebra.import(&expr), values(std::slice::from_ref(&expr)).all(|value| value[0].is_valid()));
        if let Some(slope) = exact.derivative(algebra.symbol("a")).to_expr().filter(|_| is_defined) {
            prop_assert!(agree(&expr.derivative_or_undefined("a"), &slope), "{slope}");
        }
        prop_assert!(values(&[expr]).all(|value| value[0].sign().zip(exact.sign()).is_none_or(|(found, proved)| found == proved)));
    }
}

#[test]
fn relations_between_functions_cancel() {
    let cases = [
        ("sin(b)^2 + cos(b)^2", "1"),
        ("sin(2*b) - 2*sin(b)*cos(b)", "0"),
        ("sqrt(a)^2*sqrt(b^2)/abs(b)", "a"),
        ("gamma(a + 2)/gamma(a)", "a*(a + 1)"),
        ("digamma(a + 1) - digamma(a)", "1/a"),
        ("trigamma(1/2)", "pi^2/2"),
        ("(a^3 - p^3)/(a - p) - a*p", "a^2 + p^2"),
        ("exp(b*log(a))/a^(b - 1)", "a"),
        ("besseli(0, a) - besseli(2, a)", "2*besseli(1, a)/a"),
        ("1/p + 1/(1 - p)", "1/(p*(1 - p))"),
        ("sqrt(b^2)", "abs(b)"),
    ];
    for (text, expected) in cases {
        assert_eq!(
            algebra()
                .import(&text.parse().unwrap())
                .to_formula()
                .unwrap()
                .to_string(),
            expected,
            "{text}"
        );
    }
}
