//! The integral of one term.
//!
//! Logarithms are not differentiated out of the commonest rows. A gamma or beta integrand is a multiple of a density, and under that density
//! the cumulants of log u and log(1 − u) are polygamma functions, from which their moments follow.

use super::range::Range;
use super::row::Row;
use super::special::{self, beta_function, with_logs};
use super::term::Term;
use crate::algebra::{Algebra, Exact};
use crate::expr::Func;
use crate::integrate::exact::axis::Axis;
use crate::integrate::exact::conditions::Conditions;
use crate::integrate::exact::gaussian::TruncatedGaussian;
use crate::real::Field;

/// The integral of a [rewritten](super::rewriting) `term` over `range`, continued analytically in its shapes. The
/// caller sees to convergence at 0 and 1, and what the exponential needs is added to `conditions`.
pub(super) fn integral<'a>(
    term: &Term<'a>,
    range: Range,
    conditions: &Conditions<'a>,
) -> Option<Exact<'a>> {
    let row = Row::of(term, range)?;
    if range == Range::HalfLine && term.decay.square.is_zero() {
        conditions.require(term.decay.linear)?;
    }
    if term.is_flat_at_zero() {
        conditions.require(term.decay.reciprocal)?;
    }

    let outer = term.outer.first().copied();
    let integral = match row {
        Row::Gaussian => return by_parts(term, term.degree()?, range, conditions),
        Row::Beta => beta(term),
        Row::Gamma => gamma(term),
        Row::IncompleteGamma => incomplete_gamma(term),
        Row::Bessel => bessel(term),
        Row::Kummer => special::kummer(term),
        Row::Euler => special::euler(term, outer?),
        Row::Shifted => special::shifted(term, outer?, range)?,
        Row::GammaWithPole => special::gamma_with_pole(term, outer?),
        Row::BesselWithPole => special::bessel_with_pole(term, outer?),
        Row::Polylogarithm(end) => special::polylogarithm(term, outer?, end),
        Row::Alternating => special::alternating(term, outer?),
        // Rewriting leaves none of these.
        Row::Logarithm | Row::PartialFractions => return None,
    };
    Some(term.coefficient * integral)
}

/// ∫ uᵐ exp(−r u − q u²) du, where m is `degree`.
fn by_parts<'a>(
    term: &Term<'a>,
    degree: usize,
    range: Range,
    conditions: &Conditions<'a>,
) -> Option<Exact<'a>> {
    let algebra = term.coefficient.algebra;
    let mut monomial = vec![algebra.number(0); degree];
    monomial.push(term.coefficient);

    let Axis { lower, upper, .. } = range.axis(algebra);
    let exponential = TruncatedGaussian {
        linear: -term.decay.linear,
        square: -term.decay.square,
        lower,
        upper,
    };
    exponential.integral(&monomial, conditions)
}

/// ∫₀¹ u^(a−1) (1 − u)^(b−1) logᵐ(u) logⁿ(1 − u) du.
fn beta<'a>(term: &Term<'a>) -> Exact<'a> {
    let algebra = term.coefficient.algebra;
    let a = term.at_zero.shape;
    let b = term.at_one.shape;

    // The derivatives of log Γ(a) + log Γ(b) − log Γ(a + b).
    let cumulant = |m: i32, n: i32| {
        let unmixed = match (m, n) {
            (_, 0) => a.polygamma(m - 1),
            (0, _) => b.polygamma(n - 1),
            _ => algebra.number(0),
        };
        unmixed - (a + b).polygamma(m + n - 1)
    };
    beta_function(a, b) * moment(algebra, term.at_zero.logs, term.at_one.logs, &cumulant)
}

/// ∫₀^∞ u^(a−1) exp(−r u) logᵐ(u) du.
fn gamma<'a>(term: &Term<'a>) -> Exact<'a> {
    let algebra = term.coefficient.algebra;
    let a = term.at_zero.shape;
    let rate = term.decay.linear;

    // The derivatives of log Γ(a) − a log r.
    let cumulant = |m: i32, _: i32| match m {
        1 => a.polygamma(0) - rate.log(),
        _ => a.polygamma(m - 1),
    };
    a.gamma() * rate.pow(-a) * moment(algebra, term.at_zero.logs, 0, &cumulant)
}

/// ∫₀¹ u^(a−1) exp(−r u) logᵐ(u) du.
fn incomplete_gamma<'a>(term: &Term<'a>) -> Exact<'a> {
    let rate = term.decay.linear;
    with_logs(term.at_zero.shape, term.at_zero.logs, |a| {
        a.gamma() * rate.pow(-a) * a.algebra.call(Func::GammaP, &[a, rate])
    })
}

/// ∫₀^∞ u^(a−1) exp(−r u − s/u) logᵐ(u) du.
fn bessel<'a>(term: &Term<'a>) -> Exact<'a> {
    let r = term.decay.linear;
    let s = term.decay.reciprocal;
    with_logs(term.at_zero.shape, term.at_zero.logs, |a| {
        (s / r).pow(a / 2) * a.algebra.call(Func::BesselK, &[a, (r * s).sqrt() * 2]) * 2
    })
}

/// E\[Xᵐ Yⁿ\], from the joint cumulants of X and Y.
///
/// The generating functions obey M = exp K. So ∂M = M ∂K, and Leibniz's rule gives the remaining derivatives.
fn moment<'a>(
    algebra: &'a Algebra,
    m: i32,
    n: i32,
    cumulant: &dyn Fn(i32, i32) -> Exact<'a>,
) -> Exact<'a> {
    // The first derivative is in X if it can be.
    let (first_x, first_y) = match (m, n) {
        (0, 0) => return algebra.number(1),
        (0, _) => (0, 1),
        _ => (1, 0),
    };
    // The calls grow exponentially with m + n, and would go on after the arithmetic has stopped.
    if !algebra.spend(0) {
        return algebra.unknown();
    }

    let rest_x = m - first_x;
    let rest_y = n - first_y;
    let mut terms = Vec::new();
    for i in 0..=rest_x {
        for j in 0..=rest_y {
            let ways = binomial(rest_x, i) * binomial(rest_y, j);
            let of_cumulant = cumulant(first_x + i, first_y + j);
            terms.push(of_cumulant * moment(algebra, rest_x - i, rest_y - j, cumulant) * ways);
        }
    }
    algebra.sum(terms)
}

fn binomial(n: i32, k: i32) -> i32 {
    (0..k).fold(1, |product, i| product * (n - i) / (i + 1))
}
