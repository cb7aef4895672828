//! Limits from one side, by leading terms c·εᵃ·(−log ε)ᵐ. The power may depend on a variable, as that of pᵏ does.

use std::cmp::Ordering;

use super::expansion::Locus;
use super::series::MAX_WALKED_SIZE;
use super::signs::Signs;
use crate::budget;
use crate::expr::{Choice, Condition, Expr, Func, Name, Node};

/// The chain rule asks for the limits of all parts at each level, so it is not tried on more nodes than this.
const MAX_CHANGED_SIZE: usize = 40;

/// What an expression tends to.
pub(crate) enum Limit {
    /// It is undefined at any values of the variables at which there is no finite limit.
    Finite(Expr),
    /// Infinite with the sign of this expression, provided that is not zero.
    Infinite(Expr),
}

/// The expression divided by ε^`power` (−log ε)^`logs` tends to `coefficient`, which may be zero.
#[derive(Clone)]
pub(super) struct Leading {
    pub coefficient: Expr,
    pub power: Expr,
    pub logs: Expr,
}

impl Leading {
    /// `coefficient` ε^`power`.
    fn monomial(coefficient: Expr, power: i64) -> Self {
        Self {
            coefficient,
            power: power.into(),
            logs: 0.into(),
        }
    }

    fn finite(limit: Expr) -> Self {
        Self::monomial(limit, 0)
    }

    fn times(self, other: Self) -> Self {
        Self {
            coefficient: self.coefficient * other.coefficient,
            power: self.power + other.power,
            logs: self.logs + other.logs,
        }
    }
}

/// The symbol `epsilon` falls to zero, while the others keep their values at `site`.
pub(crate) struct Approach<'a> {
    pub site: &'a dyn Signs,
    pub epsilon: Name,
}

impl Approach<'_> {
    /// `None` if no limit was found.
    pub(crate) fn limit(&self, expr: &Expr) -> Option<Limit> {
        use Ordering::{Equal, Greater, Less};

        let term = self.leading(expr)?;
        let sign_of_logs = self.site.sign(&term.logs);
        let Some(sign_of_power) = self.site.sign(&term.power) else {
            // The power depends on the variables, so the limit does too.
            let at_power_zero = match sign_of_logs {
                Some(Equal) => term.coefficient,
                _ => Expr::undefined(),
            };
            let otherwise = term
                .power
                .less_than(0)
                .if_else(Expr::undefined(), at_power_zero);
            return Some(Limit::Finite(
                term.power.greater_than(0).if_else(0, otherwise),
            ));
        };

        // Any power outweighs any logarithm.
        match (sign_of_power, sign_of_logs) {
            (Greater, _) | (Equal, Some(Less)) => Some(Limit::Finite(0.into())),
            (Equal, Some(Equal)) => Some(Limit::Finite(term.coefficient)),
            (Less, _) | (Equal, Some(Greater)) => Some(Limit::Infinite(term.coefficient)),
            (Equal, None) => None,
        }
    }

    pub(crate) fn finite_limit(&self, expr: &Expr) -> Option<Expr> {
        match self.limit(expr)? {
            Limit::Finite(limit) => Some(limit),
            Limit::Infinite(_) => None,
        }
    }

    /// The power of ε that `expr` is of the order of, up to logarithms.
    pub(crate) fn order(&self, expr: &Expr) -> Option<Expr> {
        let term = self.leading(expr)?;
        (!self.site.vanishes(&term.coefficient)).then_some(term.power)
    }

    fn finite_limits(&self, exprs: &[Expr]) -> Option<Vec<Expr>> {
        exprs.iter().map(|expr| self.finite_limit(expr)).collect()
    }

    fn tends_to_zero(&self, expr: &Expr) -> bool {
        self.finite_limit(expr).is_some_and(|limit| limit.is_zero())
    }

    /// The leading term of `expr`, by the rule for its outermost operation. Where terms cancel, or no rule applies, it
    /// comes from a Laurent series.
    pub(super) fn leading(&self, expr: &Expr) -> Option<Leading> {
        if !expr.mentions(&self.epsilon) {
            return Some(Leading::finite(expr.clone()));
        }
        if expr.size() > MAX_WALKED_SIZE || budget::is_stopped() {
            return None;
        }

        let Some(mut term) = self.by_rule(expr) else {
            return self.by_series(expr);
        };
        if !self.site.vanishes(&term.coefficient) {
            return Some(term);
        }

        // Without a series, it is still known to be smaller than the terms that cancelled.
        term.coefficient = 0.into();
        let by_series = self.by_series(expr);
        Some(
            by_series
                .or_else(|| self.past_cancellation(expr, &term))
                .unwrap_or(term),
        )
    }

    /// The leading term of an expression whose finite parts have `cancelled`, as they do in 1 − exp(−εᵏ).
    fn past_cancellation(&self, expr: &Expr, cancelled: &Leading) -> Option<Leading> {
        if !self.site.vanishes(&cancelled.power) || !self.site.vanishes(&cancelled.logs) {
            return None;
        }
        self.change_by_operands(expr)
    }

    /// The leading term of `expr` less its finite limit, if its coefficient is not zero.
    pub(super) fn change(&self, expr: &Expr) -> Option<Leading> {
        if self.tends_to_zero(expr) {
            return self
                .leading(expr)
                .filter(|term| !term.coefficient.is_zero());
        }
        self.change_by_operands(expr)
    }

    /// As [`Approach::change`], by the chain rule. No slope may vanish, since a square might then lead.
    fn change_by_operands(&self, expr: &Expr) -> Option<Leading> {
        const OPERAND: &str = "#operand";

        if expr.size() > MAX_CHANGED_SIZE
            || Choice::of(expr).is_some()
            || expr.calls(|own| matches!(own, Func::Abs | Func::Sign))
        {
            return None;
        }
        let limits = self.finite_limits(expr.children())?;
        let mut changes = Vec::new();
        for (index, operand) in expr.children().iter().enumerate() {
            if operand.mentions(&self.epsilon) {
                let mut operands = limits.clone();
                operands[index] = Expr::symbol(OPERAND);
                let slope = expr
                    .with_children(operands)
                    .derivative_or_undefined(OPERAND);
                let slope = slope.replace(OPERAND, &limits[index]);
                self.site.strict_sign(&slope)?;
                changes.push(Leading::finite(slope).times(self.change(operand)?));
            }
        }
        self.total(changes)
            .filter(|total| !self.site.vanishes(&total.coefficient))
    }

    fn by_rule(&self, expr: &Expr) -> Option<Leading> {
        match expr.node() {
            _ if let Some(choice) = Choice::of(expr) => self.choice(choice),
            Node::Sum(terms) => self.sum(terms),
            Node::Product(factors) => self.product(factors),
            Node::Power([base, exponent]) => self.power(base, exponent),
            Node::Call(function, arguments) => self.call(*function, arguments),
            Node::Binder(..) => None,
            // The only leaf that comes here is ε itself.
            Node::Symbol(_) | Node::Number(_) | Node::Constant(_) => {
                Some(Leading::monomial(1.into(), 1))
            }
        }
    }

    fn by_series(&self, expr: &Expr) -> Option<Leading> {
        let locus = Locus {
            symbol: self.epsilon.clone(),
            place: 0.into(),
        };
        let mut first = locus.first_term(self.site, expr).ok()?;
        if self.site.vanishes(&first.coefficient) {
            first.coefficient = 0.into();
        }
        Some(Leading::monomial(first.coefficient, first.order))
    }

    /// `Greater` if `first` dominates as ε → 0: it has the lower power of ε, or the same power and more logarithms.
    fn compare(&self, first: &Leading, second: &Leading) -> Option<Ordering> {
        match self.site.sign(&(&second.power - &first.power))? {
            Ordering::Equal => self.site.sign(&(&first.logs - &second.logs)),
            order => Some(order),
        }
    }

    fn sum(&self, terms: &[Expr]) -> Option<Leading> {
        let leading = terms
            .iter()
            .map(|term| self.leading(term))
            .collect::<Option<_>>()?;
        // Which term leads may depend on the variables, but finite limits add all the same.
        self.total(leading)
            .or_else(|| Some(Leading::finite(Expr::sum(self.finite_limits(terms)?))))
    }

    /// The leading term of a sum, from those of its terms. `None` if it is not known which lead.
    fn total(&self, terms: Vec<Leading>) -> Option<Leading> {
        let mut terms = terms.into_iter();
        let mut total = terms.next()?;
        for own in terms {
            match self.compare(&own, &total)? {
                Ordering::Greater => total = own,
                Ordering::Equal => total.coefficient += own.coefficient,
                Ordering::Less => {}
            }
        }
        Some(total)
    }

    fn product(&self, factors: &[Expr]) -> Option<Leading> {
        let mut product = Leading::finite(1.into());
        for factor in factors {
            product = product.times(self.leading(factor)?);
        }
        Some(product)
    }

    /// (c·εᵃ·(−log ε)ᵐ)ᵖ is led by cᵖ·εᵃᵖ·(−log ε)ᵐᵖ, where p is the limit of the exponent.
    fn power(&self, base: &Expr, exponent: &Expr) -> Option<Leading> {
        let base = self.leading(base)?;
        let limit = self.finite_limit(exponent)?;

        // ε^δ tends to 1 only if δ falls faster than 1/log ε, as it does in a Taylor series.
        if exponent.mentions(&self.epsilon) && self.by_series(exponent).is_none() {
            return None;
        }

        // A coefficient of zero is only a bound from above, which only a positive power keeps.
        let coefficient = if !base.coefficient.is_zero() {
            base.coefficient.pow(&limit)
        } else if self.site.sign(&limit)?.is_gt() {
            base.coefficient
        } else {
            return None;
        };
        Some(Leading {
            coefficient,
            power: base.power * &limit,
            logs: base.logs * limit,
        })
    }

    fn call(&self, function: Func, arguments: &[Expr]) -> Option<Leading> {
        if let Some(definition) = function.definition(arguments) {
            return self.leading(&definition);
        }

        let argument = &arguments[0];
        match function {
            Func::Log => self.logarithm(argument),
            Func::Log1p => self.logarithm(&(argument + 1)),
            Func::Exp => self.exponential(argument),
            // Γ(x) ~ 1/x as x → 0.
            Func::Gamma if self.tends_to_zero(argument) => self.leading(&argument.pow(-1)),
            Func::Lgamma if self.tends_to_zero(argument) => self.leading(&-argument.log()),
            // I_ν(x) ~ (x/2)^ν/Γ(ν + 1) and P(a, x) ~ xᵃ/Γ(a + 1).
            Func::BesselI | Func::GammaP if self.has_power_at_zero(arguments) => {
                let base = &arguments[1] / if function == Func::BesselI { 2 } else { 1 };
                self.leading(&(base.pow(argument) / (argument + 1).gamma()))
            }
            Func::Abs => {
                let mut term = self.leading(argument)?;
                term.coefficient = term.coefficient.abs();
                Some(term)
            }
            Func::Sign if self.tends_to_zero(argument) => None,
            // Any other function is continuous where it has a value.
            _ => {
                let value = Expr::call(function, self.finite_limits(arguments)?);
                self.site.has_value(&value).then(|| Leading::finite(value))
            }
        }
    }

    /// Whether an order that is fixed and above −1 is followed by an argument that tends to zero.
    fn has_power_at_zero(&self, arguments: &[Expr]) -> bool {
        let order = &arguments[0];
        let is_above = || self.site.sign(&(order + 1)) == Some(Ordering::Greater);
        !order.mentions(&self.epsilon) && self.tends_to_zero(&arguments[1]) && is_above()
    }

    /// The branch that is taken for small ε. If that depends on the variables, it is a choice between the two limits.
    fn choice(&self, choice: Choice<'_>) -> Option<Leading> {
        let gap = self.leading(&choice.gap())?.coefficient;
        match self.site.sign(&gap) {
            Some(Ordering::Equal) => None,
            Some(sign) => self.leading(choice.taken(sign)),
            None => {
                let yes = self.finite_limit(choice.yes)?;
                let no = self.finite_limit(choice.no)?;
                let test = Condition::new(gap, choice.comparison, 0.into());
                Some(Leading::finite(test.if_else(yes, no)))
            }
        }
    }

    /// log(c·εᵃ·(−log ε)ᵐ) is led by a·log ε. With a = 0 it tends to log c, provided that m = 0 too.
    fn logarithm(&self, argument: &Expr) -> Option<Leading> {
        let term = self.leading(argument)?;
        if term.coefficient.is_zero() {
            return None;
        }

        if self.site.sign(&term.power)?.is_ne() {
            return Some(Leading {
                coefficient: -term.power,
                power: 0.into(),
                logs: 1.into(),
            });
        }
        let is_finite = self.site.vanishes(&term.logs);
        is_finite.then(|| Leading::finite(term.coefficient.log()))
    }

    /// An exponent that does not stay finite may be a sum of logarithms, as a log density is.
    fn exponential(&self, exponent: &Expr) -> Option<Leading> {
        let falls = match self.limit(exponent) {
            Some(Limit::Finite(limit)) => return Some(Leading::finite(limit.exp())),
            Some(Limit::Infinite(sign)) => self.site.sign(&sign) == Some(Ordering::Less),
            None => false,
        };
        // One that falls faster than any logarithm has no leading term, but still leaves the limit 0.
        self.as_powers(exponent)
            .or_else(|| falls.then(|| Leading::finite(0.into())))
    }

    fn as_powers(&self, exponent: &Expr) -> Option<Leading> {
        if let Node::Sum(terms) = exponent.node() {
            let factors: Vec<Expr> = terms.iter().map(Expr::exp).collect();
            return self.product(&factors);
        }

        // exp(c·log b) is the power bᶜ.
        let mut factors = exponent.factors().to_vec();
        let is_unbounded = |factor: &Expr| self.finite_limit(factor).is_none();
        let logarithm = factors.remove(factors.iter().position(is_unbounded)?);
        self.power(&antilogarithm(&logarithm)?, &Expr::product(factors))
    }
}

/// exp(`logarithm`), where that can be written more simply or split into factors.
fn antilogarithm(logarithm: &Expr) -> Option<Expr> {
    match logarithm.node() {
        Node::Call(Func::Log, arguments) => Some(arguments[0].clone()),
        Node::Call(Func::Log1p, arguments) => Some(&arguments[0] + 1),
        Node::Call(Func::Lgamma, arguments) => Some(arguments[0].gamma()),
        Node::Call(Func::Lbeta, arguments) => Some(Expr::call(Func::Beta, arguments.clone())),
        Node::Sum(_) => Some(logarithm.exp()),
        _ => None,
    }
}
