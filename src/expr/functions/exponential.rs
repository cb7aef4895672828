//! Exponentials, logarithms and powers.

use super::func::Func;
use super::record::FunctionName::{Internal, Typed};
use super::record::Need::{NonNegative, NonZero, Positive};
use super::record::Partial::Is;
use super::record::{
    Behaviour, Code, Latex, Logarithm, Parity, Partial, Primitive, Record, Requirement, Trend,
    Zeros,
};
use crate::expr::tree::Expr;
use crate::real::Real;

/// The natural logarithm.
pub(super) struct Log;

impl Primitive<1> for Log {
    const RECORD: Record = Record {
        name: Typed("log"),
        behaviour: Behaviour {
            trend: Trend::Increasing,
            inverse: Some(Func::Exp),
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\log"),
        code: Code::Standard,
    };

    fn domain([x]: &[Expr; 1]) -> Vec<Requirement> {
        vec![Positive.of(x)]
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        x.ln()
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        [Is(x.pow(-1))]
    }
}

/// The exponential.
pub(super) struct Exp;

impl Primitive<1> for Exp {
    const RECORD: Record = Record {
        name: Typed("exp"),
        behaviour: Behaviour {
            range: 0.0..=f64::INFINITY,
            trend: Trend::Increasing,
            zeros: Zeros::Nowhere,
            inverse: Some(Func::Log),
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::Argument,
        latex: Latex::Exponential,
        code: Code::Standard,
    };

    fn domain(_: &[Expr; 1]) -> Vec<Requirement> {
        Vec::new()
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        x.exp()
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        [Is(x.exp())]
    }
}

/// log(1 + x), which keeps its digits for small x.
pub(super) struct Log1p;

impl Primitive<1> for Log1p {
    const RECORD: Record = Record {
        name: Typed("log1p"),
        behaviour: Behaviour {
            trend: Trend::Increasing,
            zeros: Zeros::OnlyAtZero,
            inverse: Some(Func::Expm1),
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Upright,
        code: Code::Standard,
    };

    fn domain([x]: &[Expr; 1]) -> Vec<Requirement> {
        vec![Positive.of(x + 1)]
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        x.ln_1p()
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        [Is((x + 1).pow(-1))]
    }
}

/// exp(x) − 1, which keeps its digits for small x.
pub(super) struct Expm1;

impl Primitive<1> for Expm1 {
    const RECORD: Record = Record {
        name: Typed("expm1"),
        behaviour: Behaviour {
            range: -1.0..=f64::INFINITY,
            trend: Trend::Increasing,
            zeros: Zeros::OnlyAtZero,
            inverse: Some(Func::Log1p),
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Upright,
        code: Code::Standard,
    };

    fn domain(_: &[Expr; 1]) -> Vec<Requirement> {
        Vec::new()
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        x.exp_m1()
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        [Is(x.exp())]
    }
}

/// log |x|.
pub(super) struct LogAbs;

impl Primitive<1> for LogAbs {
    const RECORD: Record = Record {
        name: Internal("log_abs"),
        behaviour: Behaviour {
            parity: Parity::Even,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Upright,
        code: Code::Rewritten(|arguments| arguments[0].apply(Func::Abs).log()),
    };

    fn domain([x]: &[Expr; 1]) -> Vec<Requirement> {
        vec![NonZero.of(x)]
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        x.abs().ln()
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        [Is(x.pow(-1))]
    }
}

/// The square root, as a step of a tape. In a tree it is a power.
pub(super) struct Sqrt;

impl Primitive<1> for Sqrt {
    const RECORD: Record = Record {
        name: Internal("sqrt"),
        behaviour: Behaviour {
            range: 0.0..=f64::INFINITY,
            trend: Trend::Increasing,
            zeros: Zeros::OnlyAtZero,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Upright,
        code: Code::Standard,
    };

    fn domain([x]: &[Expr; 1]) -> Vec<Requirement> {
        vec![NonNegative.of(x)]
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        x.sqrt()
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        [Is(x.pow(Expr::fraction(-1, 2)) / 2)]
    }
}

/// A real power, as a step of a tape. The exponent comes first, as an order does.
pub(super) struct Power;

impl Primitive<2> for Power {
    const RECORD: Record = Record {
        name: Internal("power"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::OfValue,
        latex: Latex::Upright,
        code: Code::Unavailable,
    };

    fn domain([exponent, base]: &[Expr; 2]) -> Vec<Requirement> {
        power_domain(base, exponent).into_iter().collect()
    }

    fn value<R: Real>([exponent, base]: [&R; 2]) -> R {
        base.power(exponent)
    }

    fn derivatives([exponent, base]: &[Expr; 2]) -> [Partial; 2] {
        [
            Is(base.pow(exponent) * base.log()),
            Is(exponent * base.pow(exponent - 1)),
        ]
    }
}

/// What `base` must satisfy, for `base`^`exponent` to have a value.
pub(in crate::expr) fn power_domain(base: &Expr, exponent: &Expr) -> Option<Requirement> {
    let need = match exponent.as_number() {
        Some(power) if power.is_int() && exponent.looks_negative() => NonZero,
        Some(power) if power.is_int() => return None,
        Some(_) if !exponent.looks_negative() => NonNegative,
        _ => Positive,
    };
    Some(need.of(base))
}
