//! Lambert's W, DLMF §4.13.

use super::func::Func;
use super::record::FunctionName::Typed;
use super::record::Need::NonNegative;
use super::record::Partial::Is;
use super::record::{
    Behaviour, Code, Latex, Logarithm, Partial, Primitive, Record, Requirement, Spellings, Trend,
    Zeros,
};
use crate::expr::tree::Expr;
use crate::real::Real;
use crate::special::lambert::lambert_w;

/// The solution of w exp(w) = x that is above −1.
pub(super) struct LambertW;

impl Primitive<1> for LambertW {
    const RECORD: Record = Record {
        name: Typed("lambertw"),
        behaviour: Behaviour {
            range: -1.0..=f64::INFINITY,
            trend: Trend::Increasing,
            zeros: Zeros::OnlyAtZero,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol("W"),
        code: Code::Special(&Spellings::helper("lambertw")),
    };

    fn domain([x]: &[Expr; 1]) -> Vec<Requirement> {
        vec![NonNegative.of(x + Expr::from(-1).exp())]
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        lambert_w(x)
    }

    /// Unlike W/(x (1 + W)), this has a value at 0.
    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        let w = x.apply(Func::LambertW);
        [Is((-&w).exp() / (w + 1))]
    }
}
