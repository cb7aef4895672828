//! Hurwitz's zeta function and the polylogarithm, the two named cases of Lerch's transcendent. Sections cited are of
//! the DLMF.

use super::func::Func;
use super::record::FunctionName::Typed;
use super::record::Need::{NonNegative, NonZero, Positive};
use super::record::Partial::{Is, Unnamed};
use super::record::{
    Behaviour, Code, Expandable, Latex, Logarithm, Partial, Primitive, Record, Requirement,
    Spellings,
};
use crate::expr::tree::Expr;
use crate::real::{Rational, Real};
use crate::special::gamma::even_bernoulli;
use crate::special::lerch::{hurwitz_zeta, polylog};
use crate::special::taylor::Taylor;

/// The highest degree of a polynomial that is written out. It is past the order of any derivative.
const MAX_DEGREE: i64 = 20;

/// ζ(s, a), §25.11.
pub(super) struct HurwitzZeta;

impl HurwitzZeta {
    /// ζ(1 − n, a) = −Bₙ(a)/n, 25.11.14, if the first argument is such a number. The formula for the derivative in a
    /// would come to 0 times a pole there.
    pub(super) fn as_polynomial(arguments: &[Expr]) -> Option<Expr> {
        let [s, a] = arguments else { return None };
        let degree = 1i64.checked_sub(s.as_integer()?)?;
        if !(1..=MAX_DEGREE).contains(&degree) {
            return None;
        }

        let mut terms = vec![-a.pow(degree) / degree, a.pow(degree - 1) / 2];
        let mut weight = Rational::from(-1) / Rational::from(degree);
        for (k, bernoulli) in (1..).zip(even_bernoulli(degree as usize / 2)) {
            let power = degree - 2 * k;
            weight *=
                Rational::from((power + 2) * (power + 1)) / Rational::from(2 * k * (2 * k - 1));
            terms.push(Expr::number(&weight * bernoulli) * a.pow(power));
        }
        Some(Expr::sum(terms))
    }
}

impl Primitive<2> for HurwitzZeta {
    const RECORD: Record = Record {
        name: Typed("zeta"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\zeta"),
        code: Code::Special(&Spellings::helper("hurwitz_zeta")),
    };

    fn domain(arguments @ [s, a]: &[Expr; 2]) -> Vec<Requirement> {
        match Self::as_polynomial(arguments) {
            Some(_) => Vec::new(),
            None => vec![NonZero.of(s - 1), Positive.of(a)],
        }
    }

    fn value<R: Real>([s, a]: [&R; 2]) -> R {
        hurwitz_zeta(s, a)
    }

    fn derivatives([s, a]: &[Expr; 2]) -> [Partial; 2] {
        let slope = if s.is_zero() {
            Expr::from(-1)
        } else {
            -s * Expr::call(Func::HurwitzZeta, [s + 1, a.clone()])
        };
        [Unnamed, Is(slope)]
    }
}

impl Expandable<2> for HurwitzZeta {
    fn expansion<R: Real>([s, a]: &[Taylor<R>; 2]) -> Taylor<R> {
        hurwitz_zeta(s, a)
    }
}

/// Liₛ(x), §25.12.
pub(super) struct Polylog;

impl Primitive<2> for Polylog {
    const RECORD: Record = Record {
        name: Typed("polylog"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::OfValue,
        latex: Latex::Subscripted(r"\mathrm{Li}"),
        code: Code::Special(&Spellings::helper("polylog")),
    };

    fn domain([_, x]: &[Expr; 2]) -> Vec<Requirement> {
        vec![NonNegative.of(1 - x)]
    }

    fn value<R: Real>([s, x]: [&R; 2]) -> R {
        polylog(s, x)
    }

    fn derivatives([s, x]: &[Expr; 2]) -> [Partial; 2] {
        let lower = Expr::call(Func::Polylog, [s - 1, x.clone()]);
        [Unnamed, Is(lower / x)]
    }
}

impl Expandable<2> for Polylog {
    fn expansion<R: Real>([s, x]: &[Taylor<R>; 2]) -> Taylor<R> {
        polylog(s, x)
    }
}
