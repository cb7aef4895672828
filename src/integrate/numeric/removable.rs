//! Products whose factors are singular where the whole is smooth, written as one function.
//!
//! Factor by factor their derivatives cancel to nothing beside the singular place, and have no value at it.

use crate::algebra::Algebra;
use crate::expr::{Comparison, Expr, Func, Name, Node, rational};
use crate::real::Field;

/// Larger parts are not searched, so that a huge density takes no more than linear time.
const MAX_SIZE: usize = 2000;
/// The work allowed for telling whether two exponents are equal.
const MAX_WORK: i64 = 2000;
/// Stands for an odd function, while it is seen whether two branches are one.
const ODD_PART: &str = "#odd";

/// `density` with each such product rewritten.
pub(super) fn without_removable_singularities(density: &Expr, variables: &[Name]) -> Expr {
    let is_concerned = |function| matches!(function, Func::BesselK | Func::BetaInc | Func::GammaP);
    if !density.calls(is_concerned) {
        return density.clone();
    }

    density.transform(|part| match part.node() {
        _ if part.size() > MAX_SIZE => None,
        Node::Product(factors) => {
            joined_at_sign(factors).or_else(|| with_reduced_bessel(factors, variables))
        }
        Node::Call(Func::If(comparison), sides) => joined_at_choice(*comparison, sides),
        _ => None,
    })
}

/// A product with a factor sign(w), if it is one analytic function on both sides of w = 0.
fn joined_at_sign(factors: &[Expr]) -> Option<Expr> {
    factors.iter().enumerate().find_map(|(place, factor)| {
        let Node::Call(Func::Sign, switch) = factor.node() else {
            return None;
        };
        let mut others = factors.to_vec();
        others.remove(place);

        let above = Expr::product(others);
        joined(&switch[0], &above, &-&above)
    })
}

/// Likewise a choice by the sign of w.
fn joined_at_choice(comparison: Comparison, sides: &[Expr]) -> Option<Expr> {
    let [left, right, yes, no] = sides else {
        return None;
    };
    match comparison {
        Comparison::Greater | Comparison::AtLeast => joined(&(left - right), yes, no),
        Comparison::Less | Comparison::AtMost => joined(&(left - right), no, yes),
        Comparison::Equal => None,
    }
}

/// The function that is `above` where `switch` is positive and `below` where it is negative, if they are the same
/// once a call in them is written as ± an odd function of the switch.
fn joined(switch: &Expr, above: &Expr, below: &Expr) -> Option<Expr> {
    let parts = above.subexpressions();
    let found = parts.iter().find_map(|part| Folded::of(part, switch))?;

    let unfolded = |branch: &Expr, magnitude: Expr| {
        let call = if found.is_complement {
            1 - magnitude
        } else {
            magnitude
        };
        branch.transform(|part| (*part == found.call).then(|| call.clone()))
    };
    let odd = Expr::symbol(ODD_PART);
    let above = unfolded(above, odd.clone());
    if !are_equal(&above, &unfolded(below, -odd)) {
        return None;
    }

    // With the constants of 2F − 1 gathered, a tail of F does not cancel.
    let constant = above.replace(ODD_PART, &(-1).into());
    Some(if above.is_linear_in(ODD_PART) {
        constant + above.derivative_or_undefined(ODD_PART) * 2 * found.distribution
    } else {
        above.replace(ODD_PART, &(found.distribution * 2 - 1))
    })
}

fn are_equal(left: &Expr, right: &Expr) -> bool {
    left == right || Algebra::new(MAX_WORK).import(&(left - right)).is_zero()
}

/// A call that is |2F − 1|, where F is a symmetric distribution function of the switch.
struct Folded {
    call: Expr,
    /// Whether it is 1 less that.
    is_complement: bool,
    distribution: Expr,
}

impl Folded {
    /// P(1/2, s²) is erf |s|, and I_(s²)(1/2, b) is |2 I_((1+s)/2)(b, b) − 1|.
    fn of(call: &Expr, switch: &Expr) -> Option<Self> {
        let Node::Call(function, arguments) = call.node() else {
            return None;
        };
        let is_half = |shape: &Expr| shape.as_number() == Some(&rational(1, 2));
        let symmetric_beta = |shape: &Expr, square: &Expr| {
            let place = (1 + signed_root(square, switch)?) / 2;
            Some(Expr::call(
                Func::BetaInc,
                [shape.clone(), shape.clone(), place],
            ))
        };

        let (distribution, is_complement) = match (function, &arguments[..]) {
            (Func::GammaP, [a, x]) if is_half(a) => {
                ((-signed_root(x, switch)?).apply(Func::Erfc) / 2, false)
            }
            (Func::BetaInc, [a, b, x]) if is_half(a) => (symmetric_beta(b, x)?, false),
            (Func::BetaInc, [a, b, x]) if is_half(b) => (symmetric_beta(a, &complement(x)?)?, true),
            _ => return None,
        };
        Some(Self {
            call: call.clone(),
            is_complement,
            distribution,
        })
    }
}

/// w √h, if `square` is w² h, where w is `switch`.
fn signed_root(square: &Expr, switch: &Expr) -> Option<Expr> {
    let mut rest = square.factors().to_vec();
    let place = rest.iter().position(|factor| *factor == switch.pow(2))?;
    rest.remove(place);
    Some(switch * Expr::product(rest).sqrt())
}

/// 1 − `fraction` as v/(u + v), if it is u/(u + v) and v is one term.
fn complement(fraction: &Expr) -> Option<Expr> {
    fraction.factors().iter().find_map(|factor| {
        let total = factor.pow(-1);
        let Node::Sum(terms) = total.node() else {
            return None;
        };
        let mut candidates = terms.iter().map(|term| term * factor);
        candidates.find(|candidate| are_equal(candidate, &(1 - fraction)))
    })
}

/// A product that holds |w|^ν K_ν(k |w|), as (k/2)^−ν times (x/2)^ν K_ν(x), which is finite at 0.
fn with_reduced_bessel(factors: &[Expr], variables: &[Name]) -> Option<Expr> {
    factors.iter().enumerate().find_map(|(place, factor)| {
        let Node::Call(Func::BesselK, arguments) = factor.node() else {
            return None;
        };
        let [order, x] = &arguments[..] else {
            return None;
        };
        let (rate, distance) = split_constant(x, variables);
        if !is_distance(&distance) {
            return None;
        }

        let mut others = Vec::new();
        let mut exponents = Vec::new();
        for other in factors[..place].iter().chain(&factors[place + 1..]) {
            let (base, exponent) = match other.node() {
                Node::Power([base, exponent]) => (base, exponent.clone()),
                _ => (other, 1.into()),
            };
            match split_constant(base, variables) {
                (constant, varying) if varying == distance => {
                    others.push(constant.pow(&exponent));
                    exponents.push(exponent);
                }
                _ => others.push(other.clone()),
            }
        }

        let exponent = Expr::sum(exponents);
        if !are_equal(&exponent, order) && !are_equal(&exponent, &-order) {
            return None;
        }
        others.push((rate / 2).pow(-&exponent));
        others.push(Expr::call(Func::LogReducedBesselK, [exponent, 0.into(), x.clone()]).exp());
        Some(Expr::product(others))
    })
}

/// The factors of `product` that are free of `variables`, and the rest.
fn split_constant(product: &Expr, variables: &[Name]) -> (Expr, Expr) {
    let factors = product.factors().iter().cloned();
    let (varying, constant): (Vec<Expr>, Vec<Expr>) =
        factors.partition(|factor| factor.mentions_any(variables));
    (Expr::product(constant), Expr::product(varying))
}

/// Whether it is |w|, or the root of a square.
fn is_distance(expr: &Expr) -> bool {
    match expr.node() {
        Node::Call(Func::Abs, _) => true,
        Node::Power([base, exponent]) => {
            let is_square =
                matches!(base.node(), Node::Power([_, two]) if two.as_integer() == Some(2));
            is_square && exponent.as_number() == Some(&rational(1, 2))
        }
        _ => false,
    }
}
