//! Functions with a kink or a jump. Their derivatives hold away from it.

use super::func::{Comparison, Func};
use super::record::FunctionName::Typed;
use super::record::Need::NonZero;
use super::record::Partial::Is;
use super::record::Spelling::Call;
use super::record::{
    Behaviour, Code, Composite, Latex, Logarithm, Parity, Partial, Primitive, Record, Requirement,
    Spellings, Zeros,
};
use crate::expr::tree::Expr;
use crate::real::Real;

/// The absolute value.
pub(super) struct Abs;

impl Primitive<1> for Abs {
    const RECORD: Record = Record {
        name: Typed("abs"),
        behaviour: Behaviour {
            range: 0.0..=f64::INFINITY,
            parity: Parity::Even,
            zeros: Zeros::OnlyAtZero,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Bars,
        code: Code::Standard,
    };

    fn domain(_: &[Expr; 1]) -> Vec<Requirement> {
        Vec::new()
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        x.abs()
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        // The sign, but undefined at the kink.
        [Is(x.apply(Func::Sign).pow(-1))]
    }
}

/// −1, 0 or 1.
pub(super) struct Sign;

impl Primitive<1> for Sign {
    const RECORD: Record = Record {
        name: Typed("sign"),
        behaviour: Behaviour {
            range: -1.0..=1.0,
            parity: Parity::Odd,
            zeros: Zeros::OnlyAtZero,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\mathrm{sgn}"),
        code: Code::Special(&Spellings {
            python: Call("np.sign"),
            jax: Call("np.sign"),
            torch: Call("torch.sign"),
            r: Call("sign"),
            ..Spellings::helper("sign")
        }),
    };

    fn domain([x]: &[Expr; 1]) -> Vec<Requirement> {
        // In a derivative it stands for the slope of an absolute value, which has none at zero.
        vec![NonZero.of(x)]
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        match x.sign() {
            Some(sign) => R::exact((sign as i8).into()),
            // The ball holds zero, so the sign is 0 ± 1. `widened` takes log₂ of the error.
            None if x.is_valid() => R::exact(0.0).widened(0.0),
            None => R::invalid(),
        }
    }

    fn derivatives(_: &[Expr; 1]) -> [Partial; 1] {
        [Is(0.into())]
    }
}

/// The lesser of two values.
pub(super) struct Min;

impl Composite<2> for Min {
    const RECORD: Record = Record {
        name: Typed("min"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\min"),
        code: Code::Definition,
    };

    fn domain(_: &[Expr; 2]) -> Vec<Requirement> {
        Vec::new()
    }

    fn definition([a, b]: &[Expr; 2]) -> Expr {
        Expr::branch(a, Comparison::Less, b, a.clone(), b.clone())
    }
}

/// The greater of two values.
pub(super) struct Max;

impl Composite<2> for Max {
    const RECORD: Record = Record {
        name: Typed("max"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\max"),
        code: Code::Definition,
    };

    fn domain(_: &[Expr; 2]) -> Vec<Requirement> {
        Vec::new()
    }

    fn definition([a, b]: &[Expr; 2]) -> Expr {
        Expr::branch(a, Comparison::Greater, b, a.clone(), b.clone())
    }
}

/// `if(left < right, yes, no)`, with any comparison.
///
/// It is part of the grammar: only the branch that is taken needs a value, so every evaluator has its own rule for it.
pub(super) struct If;

impl If {
    pub(super) const ARITY: usize = 4;

    pub(super) const RECORD: Record = Record {
        name: Typed("if"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::OfValue,
        latex: Latex::Choice,
        code: Code::Choice,
    };

    pub(super) fn derivatives(
        comparison: Comparison,
        [left, right, ..]: &[Expr; Self::ARITY],
    ) -> [Partial; Self::ARITY] {
        let choice =
            |yes: i32, no: i32| Expr::branch(left, comparison, right, yes.into(), no.into());
        [
            Is(0.into()),
            Is(0.into()),
            Is(choice(1, 0)),
            Is(choice(0, 1)),
        ]
    }
}
