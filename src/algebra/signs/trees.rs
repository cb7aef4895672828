//! The sign of a tree from the signs of its parts. The normal form multiplies out what makes sinh(a)² + exp(b)
//! plainly positive, and is costly for the exponential of a long sum, so it is asked only what the parts leave open.

use std::cmp::Ordering;

use super::polynomial::Extent;
use crate::algebra::decompose::is_odd;
use crate::algebra::exact::Algebra;
use crate::expr::functions::Trend;
use crate::expr::{Expr, Func, Name, Node};

/// The work of the normal form on one part.
const WORK_PER_PART: i64 = 20_000;
/// To import this many nodes costs one operation, even if their values are remembered.
const NODES_PER_OPERATION: usize = 8;
/// Shared parts are visited each time that they occur, so nothing is claimed of a tree that unfolds to more nodes.
const MAX_SIZE: usize = 200_000;
/// On the edges of the assumptions, nothing is claimed of a tree that unfolds to more nodes than this.
const MAX_SIZE_ON_EDGES: usize = 200;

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

    /// Whether it may be on either side of zero.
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

    fn min(self, other: Self) -> Self {
        self.negated().max(other.negated()).negated()
    }

    fn magnitude(self) -> Self {
        Self {
            zero: self.zero,
            ..Self::POSITIVE
        }
    }
}

/// u − v, if `terms` are f(u) and −f(v) for an increasing f. The two differences then have one sign.
fn difference_of_arguments(terms: &[Expr]) -> Option<Expr> {
    let [first, second] = terms else { return None };
    let [positive, negative] = if first.looks_negative() {
        [second, first]
    } else {
        [first, second]
    };
    let subtracted = -negative;

    match (positive.node(), subtracted.node()) {
        (Node::Call(function, upper), Node::Call(other, lower)) => {
            let (u, shapes) = upper.split_last()?;
            let (v, other_shapes) = lower.split_last()?;
            let is_increasing = function.record().behaviour.trend == Trend::Increasing;
            (is_increasing && function == other && shapes == other_shapes).then(|| u - v)
        }
        // 1 is exp(0).
        (Node::Call(Func::Exp, u), _) if subtracted.is_one() => Some(u[0].clone()),
        (_, Node::Call(Func::Exp, v)) if positive.is_one() => Some(-&v[0]),
        _ => None,
    }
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

    /// As [`Algebra::is_nowhere_zero`], and also where an assumption holds only as an equality, as p ≥ 0 does at 0.
    pub(crate) fn is_nowhere_zero_up_to_edges(&self, expr: &Expr) -> bool {
        let is_on_edge = |name: &Name| self.is_in_an_edge(self.symbol(name));
        if !expr.symbols().iter().any(is_on_edge) {
            return self.is_nowhere_zero(expr);
        }

        // The normal form takes every assumption for strict, so only the tree's own shape counts here.
        let is_clear = |part: &Expr| self.is_nowhere_zero_up_to_edges(part);
        match expr.node() {
            _ if expr.size() > MAX_SIZE_ON_EDGES => false,
            Node::Sum(terms) => {
                let sign = self.weak_sign(&terms[0]);
                let is_alike = |term: &Expr| self.weak_sign(term) == sign;
                sign.is_some() && terms.iter().all(is_alike) && terms.iter().any(is_clear)
            }
            Node::Product(factors) => factors.iter().all(is_clear),
            Node::Power([base, _]) => is_clear(base),
            Node::Call(function, _) => matches!(function, Func::Exp | Func::Cosh),
            _ => false,
        }
    }

    /// From its parts, and then from the normal form if they leave the question open.
    fn signs(&self, expr: &Expr, extent: Extent) -> Signs {
        if expr.size() > MAX_SIZE {
            return Signs::ANY;
        }

        let mut signs = self.signs_of_parts(expr, extent);
        let is_zero_in_doubt = signs.zero && extent == Extent::Everywhere;
        let is_settled = !signs.is_mixed() && !is_zero_in_doubt;
        if is_settled || !self.spend(expr.size() / NODES_PER_OPERATION) {
            return signs;
        }

        self.within(WORK_PER_PART, || {
            let value = self.import(expr);
            if let Some(sign) = value.sign() {
                signs.negative = sign.is_lt();
                signs.positive = sign.is_gt();
            }
            if is_zero_in_doubt && value.is_nowhere_zero() {
                signs.zero = false;
            }
        });
        signs
    }

    /// By the rules of signs for the outermost operation, from the signs of its operands.
    fn signs_of_parts(&self, expr: &Expr, extent: Extent) -> Signs {
        let of = |part: &Expr| self.signs(part, extent);
        match expr.node() {
            Node::Number(number) => Signs::only(number.rational().cmp(&0.into())),
            Node::Symbol(_) | Node::Constant(_) | Node::Binder(..) => Signs::ANY,
            Node::Sum(terms) => self.signs_of_sum(terms, extent),
            Node::Product(factors) => factors.iter().map(of).fold(Signs::POSITIVE, Signs::times),
            Node::Power([base, exponent]) => {
                let base = of(base);
                match exponent.as_number() {
                    Some(power) if is_odd(power) => base,
                    Some(_) => base.magnitude(),
                    // The exponent may be an odd number.
                    None => base.or(base.magnitude()),
                }
            }
            Node::Call(function, parts) => match function {
                Func::Exp
                | Func::Erfc
                | Func::NormalCdf
                | Func::Cosh
                | Func::Sech
                | Func::GammaQ
                | Func::Expint => Signs::POSITIVE,
                Func::Abs if extent == Extent::AlmostEverywhere => Signs::ANY.magnitude(),
                Func::Abs => of(&parts[0]).magnitude(),
                Func::Max => of(&parts[0]).max(of(&parts[1])),
                Func::Min => of(&parts[0]).min(of(&parts[1])),
                Func::If(_) => of(&parts[2]).or(of(&parts[3])),
                // This claims nothing, and leaves the function to the normal form.
                _ => Signs::ANY,
            },
        }
    }

    fn signs_of_sum(&self, terms: &[Expr], extent: Extent) -> Signs {
        if let Some(difference) = difference_of_arguments(terms) {
            return self.signs(&difference, extent);
        }

        let mut sum = Signs::ZERO;
        for term in terms {
            sum = sum.plus(self.signs(term, extent));
            if sum.is_mixed() {
                return Signs::ANY;
            }
        }
        sum
    }
}
