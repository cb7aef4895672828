//! The zeta function and its derivatives. Sections cited are of the DLMF.

use super::func::Func;
use super::gamma::{of_next_order, of_whole_order};
use super::record::FunctionName::{Primed, Typed};
use super::record::Need::NonZero;
use super::record::Spelling::Pattern;
use super::record::{
    Behaviour, Code, Composite, Latex, Logarithm, Partial, Primitive, Record, Requirement,
    Spellings,
};
use crate::expr::tree::Expr;
use crate::real::Real;
use crate::special::zeta;

/// Riemann's ζ(s), §25.2.
pub(super) struct Zeta;

impl Composite<1> for Zeta {
    const RECORD: Record = Record {
        name: Typed("zeta"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\zeta"),
        code: Code::Definition,
    };

    fn domain([s]: &[Expr; 1]) -> Vec<Requirement> {
        vec![NonZero.of(s - 1)]
    }

    fn definition([s]: &[Expr; 1]) -> Expr {
        Expr::call(Func::ZetaDerivative, [0.into(), s.clone()])
    }
}

/// ζ⁽ⁿ⁾(s).
pub(super) struct ZetaDerivative;

impl Primitive<2> for ZetaDerivative {
    const RECORD: Record = Record {
        name: Primed {
            name: "zeta_derivative",
            of: "zeta",
        },
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::OfValue,
        latex: Latex::Primed(r"\zeta"),
        code: Code::ByOrder {
            zero: &Spellings {
                python: Pattern("special.zeta({1})"),
                ..Spellings::helper("zeta")
            },
            one: &Spellings::helper("zeta_derivative"),
            other: &Spellings::helper("zeta_derivative"),
        },
    };

    fn domain([_, s]: &[Expr; 2]) -> Vec<Requirement> {
        vec![NonZero.of(s - 1)]
    }

    fn value<R: Real>([order, s]: [&R; 2]) -> R {
        of_whole_order(order, |order| zeta::zeta(order, s))
    }

    fn derivatives([order, s]: &[Expr; 2]) -> [Partial; 2] {
        of_next_order(Func::ZetaDerivative, order, s)
    }
}
