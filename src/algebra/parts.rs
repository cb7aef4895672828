//! The sign of a tree from the signs of its parts. The normal form multiplies out what makes sinh(a)² + exp(b)
//! plainly positive, and is costly for the exponential of a long sum, so it is asked only what the parts leave open.

use std::cmp::Ordering;

use super::form::Algebra;
use super::sign::Extent;
use crate::expr::{Expr, Func, Node};

/// The work of the normal form on one part.
const BUDGET: i64 = 20_000;

/// The signs that a value may take.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Signs {
    negative: bool,
    zero: bool,
    positive: bool,
}

impl Signs {
    const ANY: Self = Self {
        negative: true,
        zero: true,
        positive: true,
    };
    const POSITIVE: Self = Self::only(Ordering::Greater);
    const ZERO: Self = Self::only(Ordering::Equal);

    const fn only(sign: Ordering) -> Self {
        Self {
            negative: sign.is_lt(),
            zero: sign.is_eq(),
            positive: sign.is_gt(),
        }
    }

    fn is_mixed(self) -> bool {
        self.negative && self.positive
    }

    fn or(self, other: Self) -> Self {
        Self {
            negative: self.negative || other.negative,
            zero: self.zero || other.zero,
            positive: self.positive || other.positive,
        }
    }

    fn plus(self, other: Self) -> Self {
        let either = self.or(other);
        Self {
            zero: either.is_mixed() || (self.zero && other.zero),
            ..either
        }
    }

    fn times(self, other: Self) -> Self {
        Self {
            negative: (self.negative && other.positive) || (self.positive && other.negative),
            zero: self.zero || other.zero,
            positive: (self.positive && other.positive) || (self.negative && other.negative),
        }
    }

    fn negated(self) -> Self {
        self.times(Self::only(Ordering::Less))
    }

    fn max(self, other: Self) -> Self {
        let may_both_be_at_most_zero =
            (self.zero || self.negative) && (other.zero || other.negative);
        Self {
            negative: self.negative && other.negative,
            zero: may_both_be_at_most_zero && (self.zero || other.zero),
            positive: self.positive || other.positive,
        }
    }

    fn magnitude(self) -> Self {
        Self {
            zero: self.zero,
            ..Self::POSITIVE
        }
    }
}

/// u − v, if `terms` are f(u) and −f(v) for an increasing f.
fn difference_of_arguments(terms: &[Expr]) -> Option<Expr> {
    use Func::{Asin, Asinh, Atan, Atanh, BetaInc, Erf, Exp, GammaP, Log, NormalCdf, Sinh, Tanh};

    let [first, second] = terms else { return None };
    let (added, taken) = if first.looks_negative() {
        (second, -first)
    } else {
        (first, -second)
    };
    let (function, upper, other, lower) = match (added.node(), taken.node()) {
        (Node::Call(function, upper), Node::Call(other, lower)) => (function, upper, other, lower),
        (Node::Call(Exp, u), _) if taken.is_one() => return Some(u[0].clone()),
        (_, Node::Call(Exp, v)) if added.is_one() => return Some(-&v[0]),
        _ => return None,
    };
    let (u, shapes) = upper.split_last()?;
    let (v, other_shapes) = lower.split_last()?;

    let is_increasing = matches!(
        function,
        Asin | Asinh | Atan | Atanh | BetaInc | Erf | Exp | GammaP | Log | NormalCdf | Sinh | Tanh
    );
    (is_increasing && function == other && shapes == other_shapes).then(|| u - v)
}

impl Algebra {
    /// The sign that `expr` has wherever it is defined and not zero.
    pub(crate) fn weak_sign(&self, expr: &Expr) -> Option<Ordering> {
        let signs = self.signs(expr, Extent::AlmostEverywhere);
        (!signs.is_mixed()).then(|| signs.positive.cmp(&signs.negative))
    }

    pub(crate) fn is_non_negative(&self, expr: &Expr) -> bool {
        !self.signs(expr, Extent::AlmostEverywhere).negative
    }

    pub(crate) fn is_nowhere_zero(&self, expr: &Expr) -> bool {
        !self.signs(expr, Extent::Everywhere).zero
    }

    fn signs(&self, expr: &Expr, extent: Extent) -> Signs {
        let mut signs = self.signs_of_parts(expr, extent);
        let doubts_zero = signs.zero && extent == Extent::Everywhere;
        if !(signs.is_mixed() || doubts_zero) || !self.spend(expr.size() / 8) {
            return signs;
        }

        self.within(BUDGET, || {
            let value = self.import(expr);
            if let Some(sign) = value.sign() {
                signs = Signs {
                    zero: signs.zero,
                    ..Signs::only(sign)
                };
            }
            signs.zero &= !(doubts_zero && value.is_nowhere_zero());
        });
        signs
    }

    fn signs_of_parts(&self, expr: &Expr, extent: Extent) -> Signs {
        let of = |part: &Expr| self.signs(part, extent);
        match expr.node() {
            Node::Number(value) => Signs::only(value.cmp(&0.into())),
            Node::Sum(terms) if let Some(difference) = difference_of_arguments(terms) => {
                of(&difference)
            }
            Node::Sum(terms) => {
                let add = |sum: Signs, term: &Expr| {
                    Some(sum.plus(of(term))).filter(|sum| !sum.is_mixed())
                };
                terms
                    .iter()
                    .try_fold(Signs::ZERO, add)
                    .unwrap_or(Signs::ANY)
            }
            Node::Product(factors) => factors.iter().map(of).fold(Signs::POSITIVE, Signs::times),
            Node::Power([base, exponent]) => {
                let base = of(base);
                match exponent.as_number() {
                    Some(power) if power.is_int() && power.numerator() % 2i8 != 0 => base,
                    Some(_) => base.magnitude(),
                    // The exponent may be an odd number.
                    None => base.or(base.magnitude()),
                }
            }
            Node::Call(Func::Exp | Func::Erfc | Func::NormalCdf | Func::Cosh, _) => Signs::POSITIVE,
            Node::Call(Func::Abs, _) if extent == Extent::AlmostEverywhere => {
                Signs::ANY.magnitude()
            }
            Node::Call(Func::Abs, x) => of(&x[0]).magnitude(),
            Node::Call(Func::Max, parts) => of(&parts[0]).max(of(&parts[1])),
            Node::Call(Func::Min, parts) => of(&parts[0])
                .negated()
                .max(of(&parts[1]).negated())
                .negated(),
            Node::Call(Func::If(_), parts) => of(&parts[2]).or(of(&parts[3])),
            _ => Signs::ANY,
        }
    }
}
