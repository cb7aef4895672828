//! The hypergeometric functions of Kummer and of Gauss. Sections cited are of the DLMF.

use super::func::Func;
use super::record::FunctionName::Typed;
use super::record::Need::{NonNegative, OffPoles};
use super::record::Partial::{Is, Unnamed};
use super::record::{
    Behaviour, Code, Expandable, Latex, Logarithm, Partial, Primitive, Record, Requirement,
    Spellings, Split,
};
use crate::expr::tree::Expr;
use crate::real::Real;
use crate::special::hypergeometric::{hyp1f1, hyp2f1};
use crate::special::taylor::Taylor;

/// This far past its lower parameter, ₁F₁ is written with its exponential growth apart.
const FAR_OUT: i64 = 20;

/// ₁F₁(a; b; x), §13.2.
pub(super) struct Hyp1f1;

impl Primitive<3> for Hyp1f1 {
    const RECORD: Record = Record {
        name: Typed("hyp1f1"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::Split(by_kummer),
        latex: Latex::Hypergeometric,
        code: Code::Special(&Spellings::helper("hyp1f1")),
    };

    fn domain([_, b, _]: &[Expr; 3]) -> Vec<Requirement> {
        vec![OffPoles.of(b)]
    }

    fn value<R: Real>([a, b, x]: [&R; 3]) -> R {
        hyp1f1(a, b, x)
    }

    fn derivatives([a, b, x]: &[Expr; 3]) -> [Partial; 3] {
        let next = Expr::call(Func::Hyp1f1, [a + 1, b + 1, x.clone()]);
        [Unnamed, Unnamed, Is(a / b * next)]
    }
}

impl Expandable<3> for Hyp1f1 {
    fn expansion<R: Real>([a, b, x]: &[Taylor<R>; 3]) -> Taylor<R> {
        hyp1f1(a, b, x)
    }
}

/// ₁F₁(a; b; x) = exp(x) ₁F₁(b − a; b; −x), 13.2.39, whose last factor is like a power of x far out. A polynomial does
/// not grow, and an argument with a minus sign is seldom large.
fn by_kummer(arguments: &[Expr]) -> Option<Split> {
    let [a, b, x] = arguments else { return None };
    if x.looks_negative() || a.looks_negative() {
        return None;
    }
    Some(Split {
        wherever_positive: Some(x - b - FAR_OUT),
        factor: Expr::call(Func::Hyp1f1, [b - a, b.clone(), -x]),
        log_scale: x.clone(),
    })
}

/// ₂F₁(a, b; c; x), §15.2.
pub(super) struct Hyp2f1;

impl Primitive<4> for Hyp2f1 {
    const RECORD: Record = Record {
        name: Typed("hyp2f1"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::OfValue,
        latex: Latex::Hypergeometric,
        code: Code::Special(&Spellings::helper("hyp2f1")),
    };

    /// Past 1 only a polynomial is real.
    fn domain([a, b, c, x]: &[Expr; 4]) -> Vec<Requirement> {
        let ends_series = |upper: &Expr| upper.as_integer().is_some_and(|whole| whole <= 0);
        if ends_series(a) || ends_series(b) {
            vec![OffPoles.of(c)]
        } else {
            vec![OffPoles.of(c), NonNegative.of(1 - x)]
        }
    }

    fn value<R: Real>([a, b, c, x]: [&R; 4]) -> R {
        hyp2f1(a, b, c, x)
    }

    fn derivatives([a, b, c, x]: &[Expr; 4]) -> [Partial; 4] {
        let next = Expr::call(Func::Hyp2f1, [a + 1, b + 1, c + 1, x.clone()]);
        [Unnamed, Unnamed, Unnamed, Is(a * b / c * next)]
    }
}

impl Expandable<4> for Hyp2f1 {
    fn expansion<R: Real>([a, b, c, x]: &[Taylor<R>; 4]) -> Taylor<R> {
        hyp2f1(a, b, c, x)
    }
}
