//! The circular functions and their inverses.

use super::func::Func;
use super::record::FunctionName::Typed;
use super::record::Need::{NonNegative, NonZero};
use super::record::Partial::Is;
use super::record::{
    Behaviour, Code, Composite, Latex, Logarithm, Parity, Partial, Primitive, Record, Requirement,
    Trend, Zeros,
};
use crate::expr::tree::Expr;
use crate::real::Real;
use crate::special::elementary;

/// π/2, rounded up, since it is a bound.
const RIGHT_ANGLE: f64 = std::f64::consts::FRAC_PI_2.next_up();

/// The sine.
pub(super) struct Sin;

impl Primitive<1> for Sin {
    const RECORD: Record = Record {
        name: Typed("sin"),
        behaviour: Behaviour {
            range: -1.0..=1.0,
            parity: Parity::Odd,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\sin"),
        code: Code::Standard,
    };

    fn domain(_: &[Expr; 1]) -> Vec<Requirement> {
        Vec::new()
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        x.sin()
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        [Is(x.apply(Func::Cos))]
    }
}

/// The cosine.
pub(super) struct Cos;

impl Primitive<1> for Cos {
    const RECORD: Record = Record {
        name: Typed("cos"),
        behaviour: Behaviour {
            range: -1.0..=1.0,
            parity: Parity::Even,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\cos"),
        code: Code::Standard,
    };

    fn domain(_: &[Expr; 1]) -> Vec<Requirement> {
        Vec::new()
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        x.cos()
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        [Is(-x.apply(Func::Sin))]
    }
}

/// The tangent.
pub(super) struct Tan;

impl Composite<1> for Tan {
    const RECORD: Record = Record {
        name: Typed("tan"),
        behaviour: Behaviour {
            parity: Parity::Odd,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\tan"),
        code: Code::Standard,
    };

    fn domain([x]: &[Expr; 1]) -> Vec<Requirement> {
        vec![NonZero.of(x.apply(Func::Cos))]
    }

    fn definition([x]: &[Expr; 1]) -> Expr {
        x.apply(Func::Sin) / x.apply(Func::Cos)
    }
}

/// The cotangent.
pub(super) struct Cot;

impl Composite<1> for Cot {
    const RECORD: Record = Record {
        name: Typed("cot"),
        behaviour: Behaviour {
            parity: Parity::Odd,

            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\cot"),
        code: Code::Definition,
    };

    fn domain([x]: &[Expr; 1]) -> Vec<Requirement> {
        vec![NonZero.of(x.sin())]
    }

    fn definition([x]: &[Expr; 1]) -> Expr {
        x.cos() / x.sin()
    }
}

/// The secant.
pub(super) struct Sec;

impl Composite<1> for Sec {
    const RECORD: Record = Record {
        name: Typed("sec"),
        behaviour: Behaviour {
            parity: Parity::Even,
            zeros: Zeros::Nowhere,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\sec"),
        code: Code::Definition,
    };

    fn domain([x]: &[Expr; 1]) -> Vec<Requirement> {
        vec![NonZero.of(x.cos())]
    }

    fn definition([x]: &[Expr; 1]) -> Expr {
        x.cos().pow(-1)
    }
}

/// The cosecant.
pub(super) struct Csc;

impl Composite<1> for Csc {
    const RECORD: Record = Record {
        name: Typed("csc"),
        behaviour: Behaviour {
            parity: Parity::Odd,
            zeros: Zeros::Nowhere,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\csc"),
        code: Code::Definition,
    };

    fn domain([x]: &[Expr; 1]) -> Vec<Requirement> {
        vec![NonZero.of(x.sin())]
    }

    fn definition([x]: &[Expr; 1]) -> Expr {
        x.sin().pow(-1)
    }
}

/// The inverse sine.
pub(super) struct Asin;

impl Primitive<1> for Asin {
    const RECORD: Record = Record {
        name: Typed("asin"),
        behaviour: Behaviour {
            range: -RIGHT_ANGLE..=RIGHT_ANGLE,
            ..Behaviour::ODD_INCREASING
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\arcsin"),
        code: Code::Standard,
    };

    fn domain([x]: &[Expr; 1]) -> Vec<Requirement> {
        vec![NonNegative.of(Expr::from(1) - x.pow(2))]
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        elementary::asin(x)
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        [Is(one_minus_square(x).pow(Expr::fraction(-1, 2)))]
    }
}

/// The inverse cosine.
pub(super) struct Acos;

impl Primitive<1> for Acos {
    const RECORD: Record = Record {
        name: Typed("acos"),
        behaviour: Behaviour {
            range: 0.0..=2.0 * RIGHT_ANGLE,
            trend: Trend::Decreasing,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\arccos"),
        code: Code::Standard,
    };

    fn domain([x]: &[Expr; 1]) -> Vec<Requirement> {
        vec![NonNegative.of(Expr::from(1) - x.pow(2))]
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        elementary::acos(x)
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        [Is(-one_minus_square(x).pow(Expr::fraction(-1, 2)))]
    }
}

/// The inverse tangent.
pub(super) struct Atan;

impl Primitive<1> for Atan {
    const RECORD: Record = Record {
        name: Typed("atan"),
        behaviour: Behaviour {
            range: -RIGHT_ANGLE..=RIGHT_ANGLE,
            ..Behaviour::ODD_INCREASING
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\arctan"),
        code: Code::Standard,
    };

    fn domain(_: &[Expr; 1]) -> Vec<Requirement> {
        Vec::new()
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        x.atan()
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        [Is((x.pow(2) + 1).pow(-1))]
    }
}

/// 1 − x², in the form that keeps its digits near ±1.
pub(super) fn one_minus_square(x: &Expr) -> Expr {
    (Expr::from(1) - x) * (x + 1)
}
