//! The integrals of terms that need exponential integrals, polylogarithms or hypergeometric functions.
//!
//! Each leaves out the term's coefficient. One with a pole has been [rewritten](super::rewriting), so that the pole is
//! simple and the shapes are at their bases.

use super::outer::Outer;
use super::range::Range;
use super::term::{End, Singularity, Term};
use crate::algebra::Exact;
use crate::expr::Func;
use crate::real::Field;

/// The symbol for a shape that is differentiated in.
const SHAPE: &str = "#shape";

/// The derivative of order `logs` of `function`, at `shape`. Under an integral or a sum, each derivative of tˢ in s
/// brings one logarithm of t.
pub(crate) fn with_logs<'a>(
    shape: Exact<'a>,
    logs: i32,
    function: impl Fn(Exact<'a>) -> Exact<'a>,
) -> Exact<'a> {
    if logs == 0 {
        return function(shape);
    }

    // The recurrences leave a positive argument where it is. The result is analytic, so it holds for other shapes too.
    let symbol = shape.algebra.symbol(SHAPE);
    shape.algebra.assume(symbol);

    let derivative = (0..logs).fold(function(symbol), |value, _| value.derivative(symbol));
    derivative.at(symbol, shape)
}

pub(super) fn beta_function<'a>(a: Exact<'a>, b: Exact<'a>) -> Exact<'a> {
    a.gamma() * b.gamma() / (a + b).gamma()
}

/// ∫₀¹ u^(a−1) (1 − u)^(b−1) exp(−r u) du = B(a, b) ₁F₁(a; a + b; −r), DLMF 13.4.1.
pub(super) fn kummer<'a>(term: &Term<'a>) -> Exact<'a> {
    let a = term.at_zero.shape;
    let b = term.at_one.shape;
    beta_function(a, b)
        * a.algebra
            .call(Func::Hyp1f1, &[a, a + b, -term.decay.linear])
}

/// ∫₀¹ u^(a−1) (1 − u)^(b−1) (1 − z u)ᵖ du = B(a, b) ₂F₁(−p, a; a + b; z), DLMF 15.6.1.
pub(super) fn euler<'a>(term: &Term<'a>, outer: Outer<'a>) -> Exact<'a> {
    let algebra = outer.power.algebra;
    let a = term.at_zero.shape;
    let b = term.at_one.shape;
    let p = outer.power;
    let z = -outer.slope / outer.constant;

    // With b = 1 it is a beta integral that stops at z.
    let is_incomplete_beta = b.is_one() && [a, p + 1, z].into_iter().all(Exact::is_positive);
    let integral = if is_incomplete_beta {
        beta_function(a, p + 1) * algebra.call(Func::BetaInc, &[a, p + 1, z]) / z.pow(a)
    } else {
        beta_function(a, b) * algebra.call(Func::Hyp2f1, &[-p, a, a + b, z])
    };
    outer.constant.pow(p) * integral
}

/// ∫₀^∞ u^(a−1) exp(−r u)/(u + c) du = Γ(a) r^(1−a) exp(r c) E_a(r c), by DLMF 8.6.4 and 8.19.1.
pub(super) fn gamma_with_pole<'a>(term: &Term<'a>, pole: Outer<'a>) -> Exact<'a> {
    let r = term.decay.linear;
    let x = r * pole.constant / pole.slope;
    let of_shape = |a: Exact<'a>| a.gamma() * r.pow(-a + 1) * r.algebra.call(Func::Expint, &[a, x]);
    with_logs(term.at_zero.shape, term.at_zero.logs, of_shape) * x.exp() / pole.slope
}

/// ∫₀^∞ exp(−r (u + c²/u))/(√u (u + c)) du = π exp(2 r c) erfc(2 √(r c))/√c.
///
/// The substitution u = c exp(2 asinh y) makes it a Gaussian over 1 + y², which is DLMF 7.7.1.
pub(super) fn bessel_with_pole<'a>(term: &Term<'a>, pole: Outer<'a>) -> Exact<'a> {
    let algebra = pole.slope.algebra;
    let c = pole.constant / pole.slope;
    let x = term.decay.linear * c;
    let tail = algebra.call(Func::Erfc, &[x.sqrt() * 2]);
    algebra.pi() * (x * 2).exp() * tail / (c.sqrt() * pole.slope)
}

/// ∫₀¹ logᵐ(t)/(c + s t) dt = (−1)^(m+1) m! Li_(m+1)(−s/c)/s, where t is the distance from `end`.
pub(super) fn polylogarithm<'a>(term: &Term<'a>, pole: Outer<'a>, end: End) -> Exact<'a> {
    let algebra = pole.slope.algebra;
    let m = term.at(end).logs;
    let s = pole.slope_from(end);

    let signed_factorial = algebra.product((1..=m).map(|k| algebra.number(-k)));
    let arguments = [algebra.number(m + 1), -s / pole.value_at(end)];
    -signed_factorial * algebra.call(Func::Polylog, &arguments) / s
}

/// ∫₀¹ u^(a−1)/(1 + u) du = ψ(a) − ψ(a/2) − log 2, by DLMF 5.7.7 and 5.5.8, and its derivatives in a.
pub(super) fn alternating<'a>(term: &Term<'a>, pole: Outer<'a>) -> Exact<'a> {
    let Singularity { shape, logs } = term.at_zero;
    let constant = shape.algebra.number(2).log() * i32::from(logs == 0);
    (shape.polygamma(logs) - (shape / 2).polygamma(logs) / (1 << logs) - constant) / pole.constant
}

/// ∫ uᵐ Fᵖ logᵏ(F) exp(−r u − q u²) du, in the variable t = F. There it is a sum of differences of [`Tail`]s.
pub(super) fn shifted<'a>(term: &Term<'a>, outer: Outer<'a>, range: Range) -> Option<Exact<'a>> {
    let algebra = outer.slope.algebra;
    let degree = i32::try_from(term.degree()?).ok()?;
    let root = -outer.constant / outer.slope;
    let decay = term.decay;

    let tail = if !decay.square.is_zero() {
        Tail::Gaussian(decay.square / outer.slope.powi(2))
    } else if !decay.linear.is_zero() {
        Tail::Exponential(decay.linear / outer.slope)
    } else {
        Tail::Power
    };

    // By the binomial theorem, for u = (t − F(0))/F′.
    let mut ways = algebra.number(1);
    let mut integrals = Vec::new();
    for k in 0..=degree {
        let factor = Singularity {
            shape: outer.power + k + 1,
            logs: outer.logs,
        };
        let mut integral = tail.beyond(outer.constant, factor);
        if range == Range::Unit {
            integral = integral - tail.beyond(outer.value_at(End::One), factor);
        }
        integrals.push(ways * (-outer.constant).powi(degree - k) * integral);
        ways = ways * (degree - k) / (k + 1);
    }

    let at_root = (-(decay.linear + decay.square * root) * root).exp();
    Some(algebra.sum(integrals) * at_root / outer.slope.powi(degree + 1))
}

/// The factor by which an integrand in t decays.
#[derive(Clone, Copy)]
enum Tail<'a> {
    /// There is none. The integral to infinity is continued analytically, and only differences of it have a meaning.
    Power,
    /// exp(−r t), with this r > 0.
    Exponential(Exact<'a>),
    /// exp(−q t²), with this q > 0.
    Gaussian(Exact<'a>),
}

impl<'a> Tail<'a> {
    /// Its integral times `factor`, from t = `start` to infinity.
    fn beyond(self, start: Exact<'a>, factor: Singularity<'a>) -> Exact<'a> {
        let Singularity { shape, logs } = factor;
        match self {
            Self::Power if shape.is_zero() => -start.log().powi(logs + 1) / (logs + 1),
            Self::Power => with_logs(shape, logs, |s| -start.pow(s) / s),
            // DLMF 8.19.3.
            Self::Exponential(rate) => with_logs(shape, logs, |s| {
                start.pow(s) * s.algebra.call(Func::Expint, &[-s + 1, rate * start])
            }),
            Self::Gaussian(rate) => {
                let in_square = Singularity {
                    shape: shape / 2,
                    logs,
                };
                Self::Exponential(rate).beyond(start.powi(2), in_square) / (2 << logs)
            }
        }
    }
}
