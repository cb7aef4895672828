//! Limits from one side, by leading terms c·εᵃ·(−log ε)ᵐ. The power may depend on a variable, as that of pᵏ does.

use std::cmp::Ordering;

use super::series::Locus;
use crate::definition::site::Site;
use crate::expr::{Comparison, Expr, Func, Name, Node};

pub(crate) enum Limit {
    /// It is undefined at any values of the variables at which there is no finite limit.
    Finite(Expr),
    /// Infinite with the sign of this expression, provided that is not zero.
    Infinite(Expr),
}

/// The expression divided by ε^`power` (−log ε)^`logs` tends to `coefficient`, which may be zero.
#[derive(Clone)]
struct Leading {
    coefficient: Expr,
    power: Expr,
    logs: Expr,
}

impl Leading {
    fn finite(limit: Expr) -> Self {
        Self {
            coefficient: limit,
            power: 0.into(),
            logs: 0.into(),
        }
    }

    fn times(self, other: Self) -> Self {
        Self {
            coefficient: self.coefficient * other.coefficient,
            power: self.power + other.power,
            logs: self.logs + other.logs,
        }
    }
}

/// The symbol `epsilon` falls to zero.
pub(crate) struct Approach<'a> {
    pub site: &'a Site<'a>,
    pub epsilon: Name,
}

impl Approach<'_> {
    pub(crate) fn limit(&self, expr: &Expr) -> Option<Limit> {
        let Leading {
            coefficient,
            power,
            logs,
        } = self.leading(expr)?;
        let growth_of_logs = self.site.sign(&logs);
        Some(match (self.site.sign(&power), growth_of_logs) {
            (Some(Ordering::Greater), _) | (Some(Ordering::Equal), Some(Ordering::Less)) => {
                Limit::Finite(0.into())
            }
            (Some(Ordering::Equal), Some(Ordering::Equal)) => Limit::Finite(coefficient),
            (Some(Ordering::Equal), None) => return None,
            (Some(_), _) => Limit::Infinite(coefficient),
            (None, _) => {
                let undefined = Expr::from(0).pow(-1);
                let level = if growth_of_logs == Some(Ordering::Equal) {
                    coefficient
                } else {
                    undefined.clone()
                };
                let otherwise = Expr::branch(&power, Comparison::Less, &0.into(), undefined, level);
                Limit::Finite(Expr::branch(
                    &power,
                    Comparison::Greater,
                    &0.into(),
                    0.into(),
                    otherwise,
                ))
            }
        })
    }

    pub(crate) fn finite_limit(&self, expr: &Expr) -> Option<Expr> {
        match self.limit(expr)? {
            Limit::Finite(limit) => Some(limit),
            Limit::Infinite(_) => None,
        }
    }

    /// Where terms cancel, or no rule applies, a Laurent series may tell more.
    fn leading(&self, expr: &Expr) -> Option<Leading> {
        if !expr.mentions(&self.epsilon) {
            return Some(Leading::finite(expr.clone()));
        }

        let found = match expr.node() {
            Node::Sum(terms) => self.sum(terms),
            Node::Product(factors) => self.product(factors),
            Node::Power([base, exponent]) => self.power(base, exponent),
            Node::Call(function, arguments) => self.call(*function, arguments),
            _ => Some(Leading {
                power: 1.into(),
                ..Leading::finite(1.into())
            }),
        };
        match found {
            Some(leading) if !self.site.vanishes(&leading.coefficient) => Some(leading),
            Some(leading) => self.by_series(expr).or(Some(Leading {
                coefficient: 0.into(),
                ..leading
            })),
            None => self.by_series(expr),
        }
    }

    fn by_series(&self, expr: &Expr) -> Option<Leading> {
        let locus = Locus {
            symbol: self.epsilon.clone(),
            place: 0.into(),
        };
        let (order, coefficient) = locus.first_term(self.site, expr).ok()?;
        let coefficient = if self.site.vanishes(&coefficient) {
            0.into()
        } else {
            coefficient
        };
        Some(Leading {
            power: order.into(),
            ..Leading::finite(coefficient)
        })
    }

    /// Whether the order of `first` is the greater in size.
    fn compare(&self, first: &Leading, second: &Leading) -> Option<Ordering> {
        match self.site.sign(&(&second.power - &first.power))? {
            Ordering::Equal => self.site.sign(&(&first.logs - &second.logs)),
            order => Some(order),
        }
    }

    fn sum(&self, terms: &[Expr]) -> Option<Leading> {
        let mut total = self.leading(&terms[0])?;
        for term in &terms[1..] {
            let own = self.leading(term)?;
            match self.compare(&own, &total) {
                Some(Ordering::Greater) => total = own,
                Some(Ordering::Equal) => total.coefficient = &total.coefficient + own.coefficient,
                Some(Ordering::Less) => {}
                None => {
                    return self
                        .finite_limits(terms)
                        .map(|limits| Leading::finite(Expr::sum(limits)));
                }
            }
        }
        Some(total)
    }

    fn finite_limits(&self, exprs: &[Expr]) -> Option<Vec<Expr>> {
        exprs.iter().map(|expr| self.finite_limit(expr)).collect()
    }

    fn product(&self, factors: &[Expr]) -> Option<Leading> {
        factors
            .iter()
            .try_fold(Leading::finite(1.into()), |product, factor| {
                Some(product.times(self.leading(factor)?))
            })
    }

    fn power(&self, base: &Expr, exponent: &Expr) -> Option<Leading> {
        let Leading {
            coefficient,
            power,
            logs,
        } = self.leading(base)?;
        let limit = self.finite_limit(exponent)?;

        // ε^δ tends to 1 only if δ falls faster than 1/log ε, as it does in a Taylor series.
        let is_steady = !exponent.mentions(&self.epsilon) || self.by_series(exponent).is_some();
        if !is_steady {
            return None;
        }

        let coefficient = if coefficient.is_zero() {
            self.site.sign(&limit)?.is_gt().then_some(coefficient)?
        } else {
            coefficient.pow(&limit)
        };
        Some(Leading {
            coefficient,
            power: power * &limit,
            logs: logs * limit,
        })
    }

    fn call(&self, function: Func, arguments: &[Expr]) -> Option<Leading> {
        if let Some(definition) = function.definition(arguments) {
            return self.leading(&definition);
        }

        let argument = &arguments[0];
        let tends_to_zero = || {
            self.finite_limit(argument)
                .is_some_and(|limit| limit.is_zero())
        };
        match function {
            Func::If(comparison) => self.choice(comparison, arguments),
            Func::Log => self.logarithm(argument),
            Func::Log1p => self.logarithm(&(argument + 1)),
            Func::Exp => self.exponential(argument),
            Func::Gamma if tends_to_zero() => self.leading(&argument.pow(-1)),
            Func::Lgamma if tends_to_zero() => self.leading(&-argument.log()),
            Func::Abs => self.leading(argument).map(|own| Leading {
                coefficient: own.coefficient.apply(function),
                ..own
            }),
            Func::Sign if tends_to_zero() => None,
            _ => {
                let value = Expr::call(function, self.finite_limits(arguments)?);
                self.site.has_value(&value).then(|| Leading::finite(value))
            }
        }
    }

    fn choice(&self, comparison: Comparison, parts: &[Expr]) -> Option<Leading> {
        let test = self.leading(&(&parts[0] - &parts[1]))?;
        if let Some(sign) = self.site.sign(&test.coefficient) {
            return sign
                .is_ne()
                .then(|| self.leading(&parts[if comparison.holds(sign) { 2 } else { 3 }]))?;
        }

        let [yes, no] = [self.finite_limit(&parts[2])?, self.finite_limit(&parts[3])?];
        Some(Leading::finite(Expr::branch(
            &test.coefficient,
            comparison,
            &0.into(),
            yes,
            no,
        )))
    }

    fn logarithm(&self, argument: &Expr) -> Option<Leading> {
        let Leading {
            coefficient,
            power,
            logs,
        } = self.leading(argument)?;
        if coefficient.is_zero() {
            None
        } else if self.site.sign(&power)?.is_ne() {
            Some(Leading {
                logs: 1.into(),
                ..Leading::finite(-power)
            })
        } else {
            self.site
                .vanishes(&logs)
                .then(|| Leading::finite(coefficient.log()))
        }
    }

    /// An exponent that does not stay finite may be a sum of logarithms, as a log density is.
    fn exponential(&self, exponent: &Expr) -> Option<Leading> {
        if let Some(limit) = self.finite_limit(exponent) {
            return Some(Leading::finite(limit.exp()));
        }
        if let Node::Sum(terms) = exponent.node() {
            return self.product(&terms.iter().map(Expr::exp).collect::<Vec<_>>());
        }

        let mut others = exponent.factors().to_vec();
        let unbounded = others.remove(
            others
                .iter()
                .position(|factor| self.finite_limit(factor).is_none())?,
        );
        let base = match unbounded.node() {
            Node::Call(Func::Log, arguments) => arguments[0].clone(),
            Node::Call(Func::Log1p, arguments) => &arguments[0] + 1,
            Node::Call(Func::Lgamma, arguments) => arguments[0].apply(Func::Gamma),
            Node::Call(Func::Lbeta, arguments) => Expr::call(Func::Beta, arguments.clone()),
            Node::Sum(_) => unbounded.exp(),
            _ => return None,
        };
        self.power(&base, &Expr::product(others))
    }
}
