//! Expressions that grow at most like log ε, as most log densities do at the end of a support.

use std::cmp::Ordering;

use super::leading::{Approach, Leading};
use crate::expr::{Choice, Expr, Func, Node};

/// The expression is log(ε^`power` (−log ε)^`logs`) + `constant`, up to a part that tends to zero.
pub(crate) struct Logarithmic {
    pub power: Expr,
    pub logs: Expr,
    pub constant: Expr,
}

impl Approach<'_> {
    /// `None` if `expr` grows faster, or is not known not to. `log` writes the logarithm of a positive coefficient.
    pub(crate) fn logarithmic(
        &self,
        expr: &Expr,
        log: &dyn Fn(&Expr) -> Expr,
    ) -> Option<Logarithmic> {
        if let Some(constant) = self.bounded_limit(expr) {
            return Some(Logarithmic {
                power: 0.into(),
                logs: 0.into(),
                constant,
            });
        }

        match expr.node() {
            _ if let Some(choice) = Choice::of(expr) => self.logarithmic(self.branch(choice)?, log),
            Node::Sum(terms) => {
                let parts: Vec<Logarithmic> = terms
                    .iter()
                    .map(|term| self.logarithmic(term, log))
                    .collect::<Option<_>>()?;
                Some(Logarithmic {
                    power: Expr::sum(parts.iter().map(|part| part.power.clone())),
                    logs: Expr::sum(parts.iter().map(|part| part.logs.clone())),
                    constant: Expr::sum(parts.into_iter().map(|part| part.constant)),
                })
            }
            Node::Product(factors) => {
                let mut others = factors.clone();
                let unbounded = others.remove(
                    factors
                        .iter()
                        .position(|own| self.bounded_limit(own).is_none())?,
                );
                let weight = self.prompt_limit(&Expr::product(others))?;
                let part = self.logarithmic(&unbounded, log)?;
                Some(Logarithmic {
                    power: &weight * part.power,
                    logs: &weight * part.logs,
                    constant: weight * part.constant,
                })
            }
            Node::Call(Func::Log, arguments) => {
                // Where a coefficient vanishes, a higher power leads.
                let term = self
                    .leading(&arguments[0])
                    .filter(|term| self.site.strict_sign(&term.coefficient).is_some());
                let term = term.or_else(|| self.lowest_power(arguments[0].terms()))?;
                Some(Logarithmic {
                    power: term.power,
                    logs: term.logs,
                    constant: log(&term.coefficient),
                })
            }
            _ => None,
        }
    }

    /// The leading term of a sum of positive `terms`, whichever of them have the lowest power.
    fn lowest_power(&self, terms: &[Expr]) -> Option<Leading> {
        let is_positive_power = |term: &Leading| {
            self.site.vanishes(&term.logs)
                && self.site.sign(&term.coefficient) == Some(Ordering::Greater)
        };
        let terms: Vec<Leading> = terms
            .iter()
            .map(|term| self.leading(term).filter(is_positive_power))
            .collect::<Option<_>>()?;

        let powers = terms.iter().map(|term| term.power.clone());
        let power = powers.reduce(|least, next| Expr::call(Func::Min, [least, next]))?;
        let share = |term: &Leading| term.power.at_most(&power).if_else(&term.coefficient, 0);
        Some(Leading {
            coefficient: Expr::sum(terms.iter().map(share)),
            power,
            logs: 0.into(),
        })
    }

    /// The branch that is taken for small ε, if it is the same at every point.
    pub(crate) fn branch<'e>(&self, choice: Choice<'e>) -> Option<&'e Expr> {
        let gap = self.leading(&choice.gap())?;
        Some(choice.taken(self.site.strict_sign(&gap.coefficient)?))
    }

    /// The limit of `expr`, if it is finite at every point.
    fn bounded_limit(&self, expr: &Expr) -> Option<Expr> {
        let limit = self.finite_limit(expr)?;
        (!limit.contains(&|part| *part == Expr::undefined())).then_some(limit)
    }

    /// The limit of `expr`, if it is reached like a power of ε, which no logarithm can make up for.
    fn prompt_limit(&self, expr: &Expr) -> Option<Expr> {
        let is_prompt = !expr.mentions(&self.epsilon)
            || self.site.sign(&self.change(expr)?.power) == Some(Ordering::Greater);
        is_prompt.then(|| self.bounded_limit(expr))?
    }
}
