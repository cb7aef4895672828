use std::cell::Cell;
use std::cmp::Ordering;

use proptest::test_runner::TestRunner;

use super::form::Unknown;
use super::{Algebra, Exact};
use crate::budget::Budget;
use crate::error::{ErrorKind, Result};
use crate::expr::Expr;
use crate::real::{Ball, Field, Real};
use crate::tape::Tape;
use crate::testing::expressions::{expression, seeded};

const NAMES: &[&str] = &["a", "b", "p"];
const POINTS: [[f64; 3]; 2] = [[0.71, -1.37, 0.29], [2.43, 0.57, 0.83]];
const CASES: u32 = 1500;

/// An algebra in which a > 0 and 0 < p < 1, and b is free.
fn algebra() -> Algebra {
    let algebra = Algebra::new(200_000);
    for fact in ["a", "p", "1 - p"] {
        algebra.assume(read(&algebra, fact));
    }
    algebra
}

fn read<'a>(algebra: &'a Algebra, text: &str) -> Exact<'a> {
    algebra.import(&text.parse().unwrap())
}

fn value_at(expr: &Expr, point: [f64; 3]) -> Ball {
    let names: Vec<_> = NAMES.iter().map(|name| (*name).into()).collect();
    Tape::compile(std::slice::from_ref(expr), &names).eval(&point.map(Ball::exact))[0]
}

/// Whether the two were compared to six digits at some point. It panics if they differ at one.
fn were_compared(expected: &Expr, found: &Expr) -> bool {
    let mut were_compared = false;
    for point in POINTS {
        let value = value_at(expected, point);
        let gap = value - value_at(found, point);
        let differ = gap.sign().is_some_and(Ordering::is_ne);
        assert!(!differ, "{expected} is not {found} at {point:?}");

        were_compared |= gap.is_valid() && gap.radius() < 1e-6 * value.mid().abs().max(1.0);
    }
    were_compared
}

/// Runs `test` on random trees that are defined at both points, and counts how often it says that it compared anything.
/// Without the count, an algebra that answered "unknown" to everything would pass.
fn count_compared(test: impl Fn(&Expr, Exact<'_>) -> bool) -> u32 {
    let count = Cell::new(0);
    let run = |text: String| {
        if let Ok(expr) = text.parse::<Expr>()
            && POINTS
                .iter()
                .all(|point| value_at(&expr, *point).is_valid())
        {
            let has_compared = test(&expr, algebra().import(&expr));
            count.set(count.get() + u32::from(has_compared));
        }
        Ok(())
    };

    TestRunner::new(seeded(CASES))
        .run(&expression(NAMES, 4), run)
        .unwrap();
    count.get()
}

#[test]
fn the_normal_form_keeps_values() {
    let count = count_compared(|expr, exact| {
        let trees = [exact.to_expr(), exact.to_plain_expr()];
        trees
            .iter()
            .all(|tree| tree.as_ref().is_some_and(|tree| were_compared(expr, tree)))
    });
    assert!(count >= CASES * 2 / 3, "only {count} were compared");
}

#[test]
fn exact_derivatives_match_those_of_the_tree() {
    let count = count_compared(|expr, exact| {
        let Some(slope) = exact.derivative(exact.algebra.symbol("a")).to_expr() else {
            return false;
        };
        were_compared(&expr.derivative_or_undefined("a"), &slope) && !slope.is_zero()
    });
    assert!(count >= CASES / 5, "only {count} were compared");
}

#[test]
fn proved_signs_match_the_numbers() {
    let count = count_compared(|expr, exact| {
        let Some(proved) = exact.sign() else {
            return false;
        };
        let found = POINTS.map(|point| value_at(expr, point).sign());
        assert!(found.iter().flatten().all(|sign| *sign == proved), "{expr}");
        !exact.is_constant() && found.iter().any(Option::is_some)
    });
    assert!(count >= CASES / 10, "only {count} were compared");
}

#[test]
fn relations_between_functions_cancel() {
    let cases = [
        ("sin(b)^2 + cos(b)^2", "1"),
        ("sin(2*b) - 2*sin(b)*cos(b)", "0"),
        ("sqrt(a)^2*sqrt(b^2)/abs(b)", "a"),
        ("gamma(a + 2)/gamma(a)", "a*(a + 1)"),
        ("gamma(a)*gamma(a + 1/2)*4^a/gamma(2*a)", "2*sqrt(pi)"),
        ("digamma(a + 1) - digamma(a)", "1/a"),
        ("trigamma(1/2)", "pi^2/2"),
        ("(a^3 - p^3)/(a - p) - a*p", "a^2 + p^2"),
        ("exp(b*log(a))/a^(b - 1)", "a"),
        ("besseli(0, a) - besseli(2, a)", "2*besseli(1, a)/a"),
        ("1/p + 1/(1 - p)", "1/(p*(1 - p))"),
        ("sqrt(b^2)", "b*sign(b)"),
    ];
    for (text, expected) in cases {
        let written = read(&algebra(), text).to_expr().unwrap();
        assert_eq!(written.to_string(), expected, "{text}");
    }
}

#[test]
fn derivatives_in_an_order_keep_their_values_through_the_recurrences() {
    for text in [
        "besselk[1,1](b, a) + besselk[1,1](b - 2, a) - besselk[1](-b - 3, a)",
        "besseli[1,1,1](p - 1, a) + besseli[1](p + 2, a) + besseli[1,1](-2, a)",
        "besselk[1](1, a) + besselk[1,1,1](2, a) + besselk[1,1](5/2, a) + besselk[1](-3/2, a)",
        "gamma_p[1,1](a + 2, p) + gamma_p[1](3, a)",
    ] {
        let algebra = algebra();
        let reduced = read(&algebra, text).to_expr().unwrap();
        assert!(were_compared(&text.parse().unwrap(), &reduced), "{text}");
    }

    let relation =
        "besselk[1](b + 1, a) - besselk[1](b - 1, a) - 2*(b*besselk[1](b, a) + besselk(b, a))/a";
    assert!(read(&algebra(), relation).is_zero());
}

#[test]
fn the_first_order_that_is_met_stays_an_atom() {
    for text in ["besselk(b - 1/2, a)", "besseli(b + 3, a)"] {
        assert!(read(&algebra(), text).as_atom().is_some(), "{text}");
    }
}

#[test]
fn an_unknown_value_keeps_its_reason() {
    let cases = [
        ("1/(a - a)", Unknown::Undefined),
        ("exp(b + sin(zeta(1)))^2", Unknown::Undefined),
        ("if(b > 0, 1, 1/(a - a))", Unknown::Inexpressible),
        ("1 + abs((-a)^b)", Unknown::Inexpressible),
        ("log(1 + (a + b + p)^200)", Unknown::BeyondLimits),
        ("sqrt(a^100000)", Unknown::BeyondLimits),
    ];
    for (text, reason) in cases {
        assert_eq!(read(&algebra(), text).why_unknown(), Some(reason), "{text}");
    }
}

#[test]
fn a_share_of_the_work_that_runs_out_leaves_the_rest() {
    let algebra = algebra();
    let long_sum = || read(&algebra, "1 + (a + b + p)^12");
    assert!(!algebra.within(100, long_sum).is_known());
    assert!(!algebra.has_reached_limit());
    assert!(long_sum().is_known());
}

#[test]
fn a_callers_budget_stops_the_algebra_and_scales_its_limit() {
    let text = "1 + (a + b + p)^40";
    let algebra = algebra();
    let stopped = Budget::new().steps(1000).run(|| -> Result<()> {
        assert_eq!(
            read(&algebra, text).why_unknown(),
            Some(Unknown::BeyondLimits)
        );
        Ok(())
    });
    assert_eq!(stopped.unwrap_err().kind(), ErrorKind::Limit);
    assert!(algebra.work_done() < 5000);

    // Nothing of the failure was kept.
    assert!(algebra.afresh(200_000, || read(&algebra, text)).is_known());

    let is_enough = || Result::Ok(read(&Algebra::new(1000), text).is_known());
    assert_eq!(is_enough(), Ok(false));
    assert_eq!(Budget::new().effort(200.0).run(is_enough), Ok(true));
}
