//! The logarithm of a positive formula, taken apart into functions that can be typed.

use rustc_hash::FxHashMap;

use crate::algebra::Algebra;
use crate::expr::{Constant, Expr, Func, Node};
use crate::simplify::logspace::with_switch_outermost;

/// The algebra's work on the sign of one factor. A sign that takes more is left unknown.
const SIGN_WORK: i64 = 20_000;
/// A larger factor is not asked for its sign, so that the work stays linear in a tower of shared parts.
const MAX_SIGNED_SIZE: usize = 2000;

/// The logarithm of an expression that is never negative, taken apart as far as signs allow. That of 0 is −∞.
pub(crate) fn expanded_log(algebra: &Algebra, positive: &Expr) -> Expr {
    let mut expander = Expander {
        algebra,
        known: FxHashMap::default(),
    };
    expander.log(positive)
}

struct Expander<'a> {
    algebra: &'a Algebra,
    known: FxHashMap<Expr, Expr>,
}

impl Expander<'_> {
    fn log(&mut self, expr: &Expr) -> Expr {
        if let Some(known) = self.known.get(expr) {
            return known.clone();
        }

        let log = match expr.node() {
            Node::Number(_) if expr.is_zero() => -Expr::constant(Constant::Infinity),
            Node::Sum(terms) if let Some(choice) = with_switch_outermost(terms) => {
                self.log(&choice)
            }
            Node::Product(factors) => self.log_of_product(factors),
            Node::Power([base, exponent]) if is_of_gammas(expr) || self.has_own_logarithm(expr) => {
                exponent * self.log(base)
            }
            Node::Call(function, arguments) => self
                .log_of_call(*function, arguments)
                .unwrap_or_else(|| expr.log()),
            _ => expr.log(),
        };
        self.known.insert(expr.clone(), log.clone());
        log
    }

    fn log_of_product(&mut self, factors: &[Expr]) -> Expr {
        let (mut separate, others): (Vec<Expr>, Vec<Expr>) =
            (factors.iter().cloned()).partition(|factor| self.has_own_logarithm(factor));
        let (gammas, others): (Vec<Expr>, Vec<Expr>) = others.into_iter().partition(is_of_gammas);

        // What is left is not negative, since the whole is not. But `lgamma` drops a sign, which the rest may share.
        let rest = match others.as_slice() {
            [] => 0.into(),
            _ if !gammas.is_empty() => Expr::product(others).apply(Func::Abs).log(),
            [only] => self.log(only),
            _ => Expr::product(others).log(),
        };
        separate.extend(gammas);
        Expr::sum(separate.iter().map(|factor| self.log(factor))) + rest
    }

    fn log_of_call(&mut self, function: Func, arguments: &[Expr]) -> Option<Expr> {
        match (function, arguments) {
            (Func::Exp, [x]) => Some(x.clone()),
            (Func::Gamma, [x]) => Some(x.apply(Func::Lgamma)),
            (Func::If(comparison), [left, right, yes, no]) => {
                let yes = self.log(yes);
                let no = self.log(no);
                Some(Expr::branch(left, comparison, right, yes, no))
            }
            (Func::Max, [zero, other] | [other, zero]) if zero.is_zero() => {
                Some(self.log(&other.greater_than(0).if_else(other, 0)))
            }
            (Func::Beta | Func::Factorial | Func::Binomial, _) => {
                Some(self.log(&function.definition(arguments)?))
            }
            _ => None,
        }
    }

    /// Whether `factor` is positive or cut off at zero, or a power of what is. A power that is not whole has no negative base.
    fn has_own_logarithm(&self, factor: &Expr) -> bool {
        let base = match factor.node() {
            Node::Power([_, exponent]) if exponent.as_integer().is_none() => return true,
            Node::Power([base, _]) => base,
            _ => factor,
        };

        let algebra = self.algebra;
        match base.node() {
            Node::Call(
                Func::Exp | Func::Cosh | Func::Erfc | Func::NormalCdf | Func::BesselK,
                _,
            ) => true,
            Node::Call(Func::Max, sides) if sides.iter().any(Expr::is_zero) => true,
            _ if base.size() > MAX_SIGNED_SIZE => false,
            _ => algebra.afresh(SIGN_WORK, || algebra.import(base).is_positive()),
        }
    }
}

/// Whether `factor` is a power of Γ or of a ratio of them, the logarithm of whose magnitude needs no sign.
fn is_of_gammas(factor: &Expr) -> bool {
    let base = match factor.node() {
        Node::Power([base, _]) => base,
        _ => factor,
    };
    matches!(
        base.node(),
        Node::Call(Func::Gamma | Func::Beta | Func::Factorial, _)
    )
}
