//! The limit of a log density or a score, as one argument tends to a place such as an end of its support.

use std::cmp::Ordering;

use super::series::respelt;
use crate::algebra::Algebra;
use crate::definition::{Approach, Limit, Signs};
use crate::expr::{Choice, Condition, Constant, Expr, Name, Node};
use crate::simplify::accuracy::expanded_log;

/// The distance from the end.
const EPSILON: &str = "#epsilon";
/// No limit is sought of a log density with more nodes, written out, or more levels. Each level asks for the limits
/// of those below it a few times.
const MAX_SIZE: usize = 2000;
const MAX_DEPTH: usize = 30;
/// The algebra's work on a short form of a power.
const SHORTENING_WORK: i64 = 20_000;

/// Which end of a support is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Lower,
    Upper,
}

/// The limit of `log_density` as `variable` tends to `end` from inside the support. `None` if it is not known.
///
/// It may branch on the parameters, and a branch may be ±∞.
pub(super) fn at_end(
    log_density: &Expr,
    variable: &Name,
    end: &Expr,
    side: Side,
    algebra: &Algebra,
) -> Option<Expr> {
    let inside = beside(log_density, variable, end, side)?;
    limit(&approach(algebra), algebra, &inside)
}

/// The limit of any `formula` from the `side` of `place` that a support with that end would have. It is undefined in
/// a branch where it is not finite.
pub(super) fn finite_limit(
    formula: &Expr,
    variable: &Name,
    place: &Expr,
    side: Side,
    algebra: &Algebra,
) -> Option<Expr> {
    approach(algebra).finite_limit(&beside(formula, variable, place, side)?)
}

fn approach(algebra: &Algebra) -> Approach<'_> {
    Approach {
        site: algebra,
        epsilon: EPSILON.into(),
    }
}

/// `formula` at a distance ε from `end`. `None` if it is too long.
fn beside(formula: &Expr, variable: &Name, end: &Expr, side: Side) -> Option<Expr> {
    if formula.size() > MAX_SIZE || formula.depth() > MAX_DEPTH {
        return None;
    }

    let inside = match side {
        Side::Lower => end + Expr::symbol(EPSILON),
        Side::Upper => end - Expr::symbol(EPSILON),
    };
    let plain = formula.transform(|part| match part.node() {
        Node::Call(function, arguments) if part.mentions(variable) => respelt(*function, arguments),
        _ => None,
    });
    Some(plain.replace(variable, &inside))
}

fn limit(approach: &Approach<'_>, algebra: &Algebra, expr: &Expr) -> Option<Expr> {
    let infinity = Expr::constant(Constant::Infinity);
    if *expr == Expr::from(0).log() {
        return Some(-infinity);
    }
    if !expr.mentions(EPSILON) {
        return Some(expr.clone());
    }

    if let Some(choice) = Choice::of(expr) {
        if choice.gap().mentions(EPSILON) {
            return limit(approach, algebra, approach.branch(choice)?);
        }
        let yes = limit(approach, algebra, choice.yes)?;
        let no = limit(approach, algebra, choice.no)?;
        return Some(choice.condition().if_else(yes, no));
    }

    if let Some(found) = approach.logarithmic(expr, &|own| expanded_log(algebra, own)) {
        let at_power_zero = infinite_unless_zero(algebra, &-found.logs, found.constant);
        return Some(infinite_unless_zero(algebra, &found.power, at_power_zero));
    }

    match approach.limit(expr)? {
        Limit::Infinite(coefficient) => Some(infinity * algebra.strict_sign(&coefficient)? as i32),
        Limit::Finite(_) => None,
    }
}

/// −∞ where `weight` is positive, +∞ where it is negative, and `otherwise` where it is zero.
fn infinite_unless_zero(algebra: &Algebra, weight: &Expr, otherwise: Expr) -> Expr {
    let infinity = Expr::constant(Constant::Infinity);
    let reduced = algebra
        .afresh(SHORTENING_WORK, || algebra.import(weight))
        .to_expr();
    let weight = reduced
        .filter(|own| own.length() < weight.length())
        .unwrap_or_else(|| weight.clone());

    match algebra.sign(&weight) {
        Some(Ordering::Greater) => -infinity,
        Some(Ordering::Less) => infinity,
        Some(Ordering::Equal) => otherwise,
        None => {
            // Term by term, so that a constant can move to the other side.
            let negated = Expr::sum(weight.terms().iter().map(|term| -term));
            let unless_positive = Condition::positive(&negated).if_else(&infinity, otherwise);
            Condition::positive(&weight).if_else(-infinity, unless_positive)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The limit of the logarithm of `density` in x, where each of `positive` is.
    fn limit_of(density: &str, positive: &str, end: &str, side: Side) -> Option<Expr> {
        let algebra = Algebra::new(1_000_000);
        for text in positive.split(',') {
            algebra.assume(algebra.import(&text.parse().unwrap()));
        }
        let log_density = expanded_log(&algebra, &density.parse().unwrap());
        at_end(
            &log_density,
            &"x".into(),
            &end.parse().unwrap(),
            side,
            &algebra,
        )
    }

    fn at(density: &str, positive: &str, end: &str, side: Side) -> String {
        let limit = limit_of(density, positive, end, side);
        limit.map_or_else(|| "unknown".into(), |limit| limit.to_string())
    }

    fn at_zero(density: &str) -> String {
        at(density, "x,a,b,s", "0", Side::Lower)
    }

    /// The value of that limit where a and b have these values, and s is 2.
    fn value_at_zero(density: &str, a: f64, b: f64) -> f64 {
        let limit = limit_of(density, "x,a,b,s", "0", Side::Lower).unwrap();
        let limit = limit.replace_all([("a", a), ("b", b), ("s", 2.0)]);
        let mut taken = &limit;
        while let Some(choice) = Choice::of(taken) {
            taken = choice.taken(choice.gap().eval(&[]).unwrap().total_cmp(&0.0));
        }
        match taken.to_string().as_str() {
            "inf" => f64::INFINITY,
            "-inf" => f64::NEG_INFINITY,
            _ => taken.eval(&[]).unwrap(),
        }
    }

    #[test]
    fn a_power_at_the_end_branches_on_its_exponent() {
        assert_eq!(
            at_zero("b^a*x^(a - 1)*exp(-b*x)/gamma(a)"),
            "if(a > 1, -inf, if(a < 1, inf, a*log(b) - lgamma(a)))"
        );
        assert_eq!(
            at("(1 - x^a)^(b - 1)", "x,1 - x,a,b", "1", Side::Upper),
            "if(b > 1, -inf, if(b < 1, inf, (b - 1)*log(a)))"
        );
    }

    #[test]
    fn a_plain_value_and_a_vanishing_density_need_no_branch() {
        assert_eq!(at_zero("b*exp(-b*x)"), "log(b)");
        assert_eq!(
            at("x^(-a - 1)", "x,a,s,x - s", "s", Side::Lower),
            "(-a - 1)*log(s)"
        );
        assert_eq!(at_zero("exp(-(log(x) - m)^2/(2*s^2))/x"), "-inf");
        assert_eq!(
            at_zero("x^(-a - 1)*exp(-x^(-a))*(1 - exp(-x^(-a)))^(b - 1)"),
            "-inf"
        );
    }

    #[test]
    fn powers_are_found_past_cancellation_and_in_mixtures() {
        let exponentiated = "x^(b - 1)*(1 - exp(-(x/s)^b))^(a - 1)";
        assert_eq!(value_at_zero(exponentiated, 1.0, 2.0), f64::NEG_INFINITY);
        assert_eq!(value_at_zero(exponentiated, 0.25, 2.0), f64::INFINITY);
        assert!((value_at_zero(exponentiated, 0.5, 2.0) - 2_f64.ln()).abs() < 1e-14);

        let mixture = "3*x^(a - 1) + 4*x^(b - 1)";
        assert_eq!(value_at_zero(mixture, 2.0, 0.5), f64::INFINITY);
        assert!((value_at_zero(mixture, 1.0, 2.0) - 3_f64.ln()).abs() < 1e-14);
        assert!((value_at_zero(mixture, 1.0, 1.0) - 7_f64.ln()).abs() < 1e-14);
    }

    #[test]
    fn a_logarithm_decides_where_the_power_is_zero() {
        let density = "x^(a - 1)*(-log(x))^(b - 1)";
        assert_eq!(value_at_zero(density, 2.0, 3.0), f64::NEG_INFINITY);
        assert_eq!(value_at_zero(density, 1.0, 3.0), f64::INFINITY);
        assert_eq!(value_at_zero(density, 1.0, 1.0), 0.0);
    }

    #[test]
    fn what_has_no_limit_is_unknown() {
        assert_eq!(at_zero("2 + sin(1/x)"), "unknown");
        assert_eq!(at_zero("exp(-x^c)"), "unknown");
    }
}
