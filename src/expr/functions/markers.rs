//! Calls that say how their argument is to be treated, and are no functions of calculus.
//!
//! The derivatives of [`Frozen`], [`Estimate`] and [`Vanishing`] differ on purpose from those of their values.

use super::record::FunctionName::{Internal, Typed};
use super::record::Partial::{Is, Unavailable};
use super::record::{
    Behaviour, Code, Composite, Latex, Logarithm, Partial, Primitive, Record, Requirement,
};
use crate::expr::tree::Expr;
use crate::real::Real;

/// The integral over the support, in a divergence between densities. The integrators take it out before anything is
/// evaluated or differentiated.
pub(super) struct Integral;

impl Primitive<1> for Integral {
    const RECORD: Record = Record {
        name: Typed("integral"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::OfValue,
        latex: Latex::Integral,
        code: Code::Unavailable,
    };

    fn domain(_: &[Expr; 1]) -> Vec<Requirement> {
        Vec::new()
    }

    fn value<R: Real>(_: [&R; 1]) -> R {
        R::invalid()
    }

    fn derivatives(_: &[Expr; 1]) -> [Partial; 1] {
        [Unavailable("integrand")]
    }
}

/// Its argument as one term, which a sum or a product around it does not flatten. That fixes the order of roundings.
pub(super) struct Grouped;

impl Composite<1> for Grouped {
    const RECORD: Record = Record {
        name: Internal("grouped"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::OfValue,
        latex: Latex::Upright,
        code: Code::Definition,
    };

    fn domain(_: &[Expr; 1]) -> Vec<Requirement> {
        Vec::new()
    }

    fn definition([x]: &[Expr; 1]) -> Expr {
        x.clone()
    }
}

/// Has its argument's value and error bound, but the derivative 0.
pub(super) struct Frozen;

impl Primitive<1> for Frozen {
    const RECORD: Record = Record {
        name: Internal("frozen"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::OfValue,
        latex: Latex::Upright,
        code: Code::Unavailable,
    };

    fn domain(_: &[Expr; 1]) -> Vec<Requirement> {
        Vec::new()
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        x.clone()
    }

    fn derivatives(_: &[Expr; 1]) -> [Partial; 1] {
        [Is(0.into())]
    }
}

/// Its argument's midpoint, as an exact constant. It is for choices between equal forms, which cannot change a result.
pub(super) struct Estimate;

impl Primitive<1> for Estimate {
    const RECORD: Record = Record {
        name: Internal("estimate"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::OfValue,
        latex: Latex::Upright,
        code: Code::Unavailable,
    };

    fn domain(_: &[Expr; 1]) -> Vec<Requirement> {
        Vec::new()
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        x.centre()
    }

    fn derivatives(_: &[Expr; 1]) -> [Partial; 1] {
        [Is(0.into())]
    }
}

/// Has the exact value 0, but its argument's derivatives. It wraps what is known to be zero at the point.
pub(super) struct Vanishing;

impl Primitive<1> for Vanishing {
    const RECORD: Record = Record {
        name: Internal("vanishing"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::OfValue,
        latex: Latex::Upright,
        code: Code::Unavailable,
    };

    fn domain(_: &[Expr; 1]) -> Vec<Requirement> {
        Vec::new()
    }

    fn value<R: Real>(_: [&R; 1]) -> R {
        R::exact(0.0)
    }

    fn derivatives(_: &[Expr; 1]) -> [Partial; 1] {
        [Is(1.into())]
    }
}
