//! The hyperbolic functions and their inverses.

use super::func::Func;
use super::record::FunctionName::Typed;
use super::record::Need::{NonNegative, NonZero, Positive};
use super::record::Partial::Is;
use super::record::{
    Behaviour, Code, Composite, Latex, Logarithm, Parity, Partial, Primitive, Record, Requirement,
    Trend, Zeros,
};
use super::trigonometric::one_minus_square;
use crate::expr::tree::Expr;
use crate::real::Real;
use crate::special::elementary;

/// The hyperbolic sine.
pub(super) struct Sinh;

impl Primitive<1> for Sinh {
    const RECORD: Record = Record {
        name: Typed("sinh"),
        behaviour: Behaviour {
            inverse: Some(Func::Asinh),
            ..Behaviour::ODD_INCREASING
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\sinh"),
        code: Code::Standard,
    };

    fn domain(_: &[Expr; 1]) -> Vec<Requirement> {
        Vec::new()
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        elementary::sinh(x)
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        [Is(x.apply(Func::Cosh))]
    }
}

/// The hyperbolic cosine.
pub(super) struct Cosh;

impl Primitive<1> for Cosh {
    const RECORD: Record = Record {
        name: Typed("cosh"),
        behaviour: Behaviour {
            range: 1.0..=f64::INFINITY,
            parity: Parity::Even,
            zeros: Zeros::Nowhere,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfExponentials(|x| (x.exp() + (-x).exp()) / 2),
        latex: Latex::Symbol(r"\cosh"),
        code: Code::Standard,
    };

    fn domain(_: &[Expr; 1]) -> Vec<Requirement> {
        Vec::new()
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        elementary::cosh(x)
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        [Is(x.apply(Func::Sinh))]
    }
}

/// The hyperbolic tangent.
pub(super) struct Tanh;

impl Primitive<1> for Tanh {
    const RECORD: Record = Record {
        name: Typed("tanh"),
        behaviour: Behaviour {
            range: -1.0..=1.0,
            inverse: Some(Func::Atanh),
            ..Behaviour::ODD_INCREASING
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\tanh"),
        code: Code::Standard,
    };

    fn domain(_: &[Expr; 1]) -> Vec<Requirement> {
        Vec::new()
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        elementary::tanh(x)
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        [Is(Expr::from(1) - x.apply(Func::Tanh).pow(2))]
    }
}

/// The hyperbolic cotangent.
pub(super) struct Coth;

impl Composite<1> for Coth {
    const RECORD: Record = Record {
        name: Typed("coth"),
        behaviour: Behaviour {
            parity: Parity::Odd,
            zeros: Zeros::Nowhere,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\coth"),
        code: Code::Definition,
    };

    fn domain([x]: &[Expr; 1]) -> Vec<Requirement> {
        vec![NonZero.of(x)]
    }

    fn definition([x]: &[Expr; 1]) -> Expr {
        x.tanh().pow(-1)
    }
}

/// The hyperbolic secant.
pub(super) struct Sech;

impl Composite<1> for Sech {
    const RECORD: Record = Record {
        name: Typed("sech"),
        behaviour: Behaviour {
            range: 0.0..=1.0,
            parity: Parity::Even,
            zeros: Zeros::Nowhere,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfDefinition,
        latex: Latex::Upright,
        code: Code::Definition,
    };

    fn domain(_: &[Expr; 1]) -> Vec<Requirement> {
        Vec::new()
    }

    fn definition([x]: &[Expr; 1]) -> Expr {
        x.cosh().pow(-1)
    }
}

/// The hyperbolic cosecant.
pub(super) struct Csch;

impl Composite<1> for Csch {
    const RECORD: Record = Record {
        name: Typed("csch"),
        behaviour: Behaviour {
            parity: Parity::Odd,
            zeros: Zeros::Nowhere,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Upright,
        code: Code::Definition,
    };

    fn domain([x]: &[Expr; 1]) -> Vec<Requirement> {
        vec![NonZero.of(x)]
    }

    fn definition([x]: &[Expr; 1]) -> Expr {
        x.sinh().pow(-1)
    }
}

/// The inverse hyperbolic sine.
pub(super) struct Asinh;

impl Primitive<1> for Asinh {
    const RECORD: Record = Record {
        name: Typed("asinh"),
        behaviour: Behaviour {
            inverse: Some(Func::Sinh),
            ..Behaviour::ODD_INCREASING
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\mathrm{arsinh}"),
        code: Code::Standard,
    };

    fn domain(_: &[Expr; 1]) -> Vec<Requirement> {
        Vec::new()
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        elementary::asinh(x)
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        [Is((x.pow(2) + 1).pow(Expr::fraction(-1, 2)))]
    }
}

/// The inverse hyperbolic cosine.
pub(super) struct Acosh;

impl Primitive<1> for Acosh {
    const RECORD: Record = Record {
        name: Typed("acosh"),
        behaviour: Behaviour {
            range: 0.0..=f64::INFINITY,
            trend: Trend::Increasing,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\mathrm{arcosh}"),
        code: Code::Standard,
    };

    fn domain([x]: &[Expr; 1]) -> Vec<Requirement> {
        vec![NonNegative.of(x - 1)]
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        elementary::acosh(x)
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        [Is((-one_minus_square(x)).pow(Expr::fraction(-1, 2)))]
    }
}

/// The inverse hyperbolic tangent.
pub(super) struct Atanh;

impl Primitive<1> for Atanh {
    const RECORD: Record = Record {
        name: Typed("atanh"),
        behaviour: Behaviour {
            inverse: Some(Func::Tanh),
            ..Behaviour::ODD_INCREASING
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\mathrm{artanh}"),
        code: Code::Standard,
    };

    fn domain([x]: &[Expr; 1]) -> Vec<Requirement> {
        vec![Positive.of(Expr::from(1) - x.pow(2))]
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        elementary::atanh(x)
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        [Is(one_minus_square(x).pow(-1))]
    }
}
