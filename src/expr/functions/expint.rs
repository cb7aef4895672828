//! The upper incomplete gamma function and the exponential integral. Sections cited are of the DLMF.

use super::func::Func;
use super::record::FunctionName::{Internal, Typed};
use super::record::Need::{NonNegative, Positive};
use super::record::Partial::{Is, Unnamed};
use super::record::{
    Behaviour, Code, Expandable, Latex, Logarithm, Partial, Primitive, Record, Requirement,
    Spellings, Split, Trend, Zeros,
};
use crate::expr::tree::Expr;
use crate::real::Real;
use crate::special::expint;
use crate::special::taylor::Taylor;

/// This far past its shape, Q(a, x) is written with its exponential decay apart. Before that it is far from underflow.
const FAR_TAIL: i64 = 20;

const POSITIVE_AND_FALLING: Behaviour = Behaviour {
    range: 0.0..=f64::INFINITY,
    trend: Trend::Decreasing,
    zeros: Zeros::Nowhere,
    ..Behaviour::UNKNOWN
};

/// Q(a, x) = 1 − P(a, x), which keeps its digits for large x, §8.2.
pub(super) struct GammaQ;

impl Primitive<2> for GammaQ {
    const RECORD: Record = Record {
        name: Typed("gamma_q"),
        behaviour: Behaviour {
            range: 0.0..=1.0,
            ..POSITIVE_AND_FALLING
        },
        logarithm: Logarithm::Split(|arguments| {
            let (a, x) = (&arguments[0], &arguments[1]);
            Some(Split {
                wherever_positive: Some(x - a - FAR_TAIL),
                factor: Expr::call(Func::ScaledExpint, [1 - a, x.clone()]),
                log_scale: a * x.log() - x - a.lgamma(),
            })
        }),
        latex: Latex::Symbol("Q"),
        code: Code::Special(&Spellings::helper("gamma_q")),
    };

    fn domain([a, x]: &[Expr; 2]) -> Vec<Requirement> {
        vec![Positive.of(a), NonNegative.of(x)]
    }

    fn value<R: Real>([a, x]: [&R; 2]) -> R {
        expint::gamma_q(a, x)
    }

    fn derivatives(arguments: &[Expr; 2]) -> [Partial; 2] {
        [Unnamed, Is(-Func::GammaP.derivative(arguments))]
    }
}

impl Expandable<2> for GammaQ {
    fn expansion<R: Real>([a, x]: &[Taylor<R>; 2]) -> Taylor<R> {
        expint::gamma_q(a, x)
    }
}

/// Eₙ(x), of any real order, §8.19.
pub(super) struct Expint;

impl Primitive<2> for Expint {
    const RECORD: Record = Record {
        name: Typed("expint"),
        behaviour: POSITIVE_AND_FALLING,
        logarithm: Logarithm::Split(|arguments| {
            Some(Split {
                wherever_positive: None,
                factor: Expr::call(Func::ScaledExpint, arguments),
                log_scale: -&arguments[1],
            })
        }),
        latex: Latex::Subscripted("E"),
        code: Code::Rewritten(|arguments| {
            Expr::call(Func::ScaledExpint, arguments) * (-&arguments[1]).exp()
        }),
    };

    /// Above the order 1 it has a value at 0 too.
    fn domain([order, x]: &[Expr; 2]) -> Vec<Requirement> {
        let excess = order - 1;
        if excess.as_number().is_some() && !excess.is_zero() && !excess.looks_negative() {
            vec![NonNegative.of(x)]
        } else {
            vec![Positive.of(x)]
        }
    }

    fn value<R: Real>([order, x]: [&R; 2]) -> R {
        expint::expint(order, x)
    }

    fn derivatives([order, x]: &[Expr; 2]) -> [Partial; 2] {
        let lower = Expr::call(Func::Expint, [order - 1, x.clone()]);
        [Unnamed, Is(-lower)]
    }
}

impl Expandable<2> for Expint {
    fn expansion<R: Real>([order, x]: &[Taylor<R>; 2]) -> Taylor<R> {
        expint::expint(order, x)
    }
}

/// Eₙ(x) exp(x), which falls only like 1/x.
pub(super) struct ScaledExpint;

impl Primitive<2> for ScaledExpint {
    const RECORD: Record = Record {
        name: Internal("scaled_expint"),
        behaviour: POSITIVE_AND_FALLING,
        logarithm: Logarithm::OfValue,
        latex: Latex::Upright,
        code: Code::Special(&Spellings::helper("scaled_expint")),
    };

    fn domain(arguments: &[Expr; 2]) -> Vec<Requirement> {
        Expint::domain(arguments)
    }

    fn value<R: Real>([order, x]: [&R; 2]) -> R {
        expint::scaled_expint(order, x)
    }

    fn derivatives([order, x]: &[Expr; 2]) -> [Partial; 2] {
        let of_order = |order: Expr| Expr::call(Func::ScaledExpint, [order, x.clone()]);
        [Unnamed, Is(of_order(order.clone()) - of_order(order - 1))]
    }
}

impl Expandable<2> for ScaledExpint {
    fn expansion<R: Real>([order, x]: &[Taylor<R>; 2]) -> Taylor<R> {
        expint::scaled_expint(order, x)
    }
}
