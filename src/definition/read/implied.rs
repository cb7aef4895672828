//! What the logarithms, roots and probabilities of a model require of its symbols, beyond the declared ranges.

use rustc_hash::FxHashSet;

use crate::algebra::Algebra;
use crate::definition::distribution::Distribution;
use crate::definition::domain::Domain;
use crate::definition::source::Source;
use crate::error::{Error, Result};
use crate::expr::{Condition, Expr, Func, Node};
use crate::real::Field;

/// The work allowed for all of it.
const BUDGET: i64 = 100_000;
/// An operand with this many nodes is not examined, so that reading stays quick and the conditions stay readable.
const LARGE_OPERAND: usize = 60;
/// The same, for the factor in front of a density.
const LARGE_FACTOR: usize = 30;

/// The conditions that `domain` does not already prove. Also refuses a division by something that is always zero.
pub(crate) fn conditions(domain: &Domain, source: &Source) -> Result<Vec<Condition>> {
    let algebra = domain.algebra_of_point(BUDGET);
    let distribution = match source {
        Source::Distribution(distribution, _) => Some(distribution),
        _ => None,
    };

    // A probability must be what its square root requires: not negative.
    let roots: Vec<Expr> = match distribution {
        Some(own) if !own.normalize => own.probabilities.iter().flatten().map(Expr::sqrt).collect(),
        _ => Vec::new(),
    };

    let mut found = Vec::new();
    for operation in unconditional_parts(source).into_iter().chain(&roots) {
        check_divisor(operation, &algebra)?;

        if let Some(condition) = requirement(operation)
            && condition.left.size() < LARGE_OPERAND
            && domain.has_all_symbols_of(&condition.left)
            && algebra.import(&condition.left).sign().is_none()
        {
            algebra.assume(algebra.import(&condition.left));
            found.push(condition);
        }
    }

    if let Some(distribution) = distribution
        && distribution.probabilities.is_none()
    {
        found.extend(positive_front(distribution, domain, &algebra));
    }
    Ok(found)
}

/// The parts of the formulas that are outside every `if`. The small ones come first, as they may settle the others.
fn unconditional_parts(source: &Source) -> Vec<&Expr> {
    let mut parts = Vec::new();
    let mut seen = FxHashSet::default();
    let mut pending = source.expressions();

    while let Some(expr) = pending.pop() {
        if seen.insert(expr) && !matches!(expr.node(), Node::Call(Func::If(_), _)) {
            parts.push(expr);
            pending.extend(expr.children());
        }
    }
    parts.sort_by_key(|expr| expr.size());
    parts
}

/// Refuses a division by a sum that cancels, as `1/(a - a)` is.
fn check_divisor(operation: &Expr, algebra: &Algebra) -> Result<()> {
    if let Node::Power([base, exponent]) = operation.node()
        && exponent.looks_negative()
        && base.terms().len() > 1
        && base.size() < LARGE_OPERAND
        && algebra.import(base).is_zero()
    {
        return Err(Error::input(format!(
            "division by zero: `{base}` is always zero"
        )));
    }
    Ok(())
}

/// What a logarithm or a real power requires, with its operand on the left.
fn requirement(operation: &Expr) -> Option<Condition> {
    match operation.node() {
        // On the edge itself, the numbers will tell whether the model is smooth.
        Node::Power([base, exponent]) if exponent.as_integer().is_none() => Some(base.at_least(0)),
        Node::Call(Func::Log, arguments) => Some(arguments[0].greater_than(0)),
        _ => None,
    }
}

/// The condition c(θ) > 0 for a density c(θ)·h(x, θ), if h is proved non-negative and the sign of c is not known.
fn positive_front(
    distribution: &Distribution,
    domain: &Domain,
    algebra: &Algebra,
) -> Option<Condition> {
    let factors = distribution.density.factors().iter().cloned();
    let (mut front, rest): (Vec<Expr>, Vec<Expr>) =
        factors.partition(|factor| domain.has_all_symbols_of(factor));
    front.retain(|factor| !algebra.is_non_negative(factor));

    let front = Expr::product(front);
    if front.symbols().is_empty()
        || front.size() >= LARGE_FACTOR
        || algebra.import(&front).sign().is_some()
    {
        return None;
    }

    distribution.assume(algebra);
    if !algebra.is_non_negative(&Expr::product(rest)) {
        return None;
    }

    // The same sign, with no division. But a quotient keeps its limit where both its parts vanish, as a/(exp(a) − 1)
    // does, so it stays as it is.
    let cleared = Expr::product(front.factors().iter().map(above_the_line));
    let is_quotient = cleared != front && cleared.pow(-1) != front && front.factors().len() > 1;
    let excess = if is_quotient { front } else { cleared };
    Some(Condition::positive(&excess))
}

/// `factor`, or its reciprocal if it is written below the line.
fn above_the_line(factor: &Expr) -> Expr {
    match factor.node() {
        Node::Power([base, exponent]) if exponent.looks_negative() => base.pow(-exponent),
        _ => factor.clone(),
    }
}
