//! Ratios of gamma functions of a count, whose logarithms cancel in a long sum. Bessel's K holds one in its order.

use indexmap::IndexMap;

use crate::definition::Variable;
use crate::expr::{Expr, Func, Node};
use crate::real::Rational;
use crate::simplify::accuracy::conditioning::with_coefficient;

/// A multiple of one term of a sum.
struct Multiple {
    coefficient: Rational,
    term: Expr,
}

/// Adds the terms of `coefficient` × `expr` to `terms`, multiplying numbers into sums.
fn collect_terms(expr: &Expr, coefficient: &Rational, terms: &mut Vec<Multiple>) {
    match (expr.node(), expr.factors()) {
        (Node::Sum(parts), _) => {
            for part in parts {
                collect_terms(part, coefficient, terms);
            }
        }
        (_, [number, rest]) if let Some(number) = number.as_number() => {
            collect_terms(rest, &(coefficient * number), terms)
        }
        _ => terms.push(Multiple {
            coefficient: coefficient.clone(),
            term: expr.clone(),
        }),
    }
}

/// The part of log Γ's argument that grows with an endless count, if `term` is such a call.
fn growing_part(term: &Expr, variables: &[Variable]) -> Option<Expr> {
    match term.node() {
        Node::Call(Func::Lgamma, argument) => count_in(&argument[0], variables),
        _ => None,
    }
}

/// The part of `argument` that grows with an endless count, if the rest is free of the variables.
fn count_in(argument: &Expr, variables: &[Variable]) -> Option<Expr> {
    let varies = |part: &&Expr| {
        variables
            .iter()
            .any(|variable| part.mentions(&variable.name))
    };
    let growing = Expr::sum(argument.terms().iter().filter(varies).cloned());

    let (coefficient, last) = with_coefficient(&growing);
    let variable = variables
        .iter()
        .find(|variable| last.as_symbol() == Some(&variable.name))?;
    let starts_at_zero_or_more = variable.bounds[0].as_ref()?.as_integer()? >= 0;
    let is_count = variable.is_discrete && starts_at_zero_or_more && variable.bounds[1].is_none();
    (is_count && *coefficient.as_number()? > Rational::ZERO).then_some(growing)
}

/// A `term` log K_(k+c)(x) as log k! − (k + c) log(x/2), and a rest that grows only like log k.
fn with_factorial_apart(term: &Expr, variables: &[Variable]) -> Option<Expr> {
    let Node::Call(Func::LogBesselK, arguments) = term.node() else {
        return None;
    };
    let x = &arguments[1];

    // K is even in its order.
    let opposite = Expr::sum(arguments[0].terms().iter().map(|part| -part));
    let (count, order) = [arguments[0].clone(), opposite]
        .into_iter()
        .find_map(|order| Some((count_in(&order, variables)?, order)))?;

    let shift = Expr::sum(order.terms().iter().filter(|part| **part != count).cloned());
    let rest = Expr::call(Func::LogReducedBesselK, [shift, count.clone(), x.clone()]);
    Some(rest + (count + 1).lgamma() - order * (x / 2).log())
}

/// A log density in which log Γ(k + a) − log Γ(k + b) is not the difference of two terms of order k log k.
pub(super) fn with_gamma_ratios(log: &Expr, variables: &[Variable]) -> Expr {
    let mut terms = Vec::new();
    collect_terms(log, &Rational::ONE, &mut terms);
    for Multiple { coefficient, term } in std::mem::take(&mut terms) {
        let term = with_factorial_apart(&term, variables).unwrap_or(term);
        collect_terms(&term, &coefficient, &mut terms);
    }

    // Only where the multiples of log Γ(k + …) add up to zero does log k! drop out of them all.
    let mut totals: IndexMap<Expr, Rational> = IndexMap::new();
    for Multiple { coefficient, term } in &terms {
        if let Some(growing) = growing_part(term, variables) {
            *totals.entry(growing).or_default() += coefficient;
        }
    }
    totals.retain(|_, total| total.is_zero());
    if totals.is_empty() {
        return log.clone();
    }

    let mut rewritten = Vec::new();
    for Multiple { coefficient, term } in terms {
        let term = match growing_part(&term, variables) {
            Some(growing) if totals.contains_key(&growing) => over_factorial(&term, growing),
            _ => term,
        };
        rewritten.push(Expr::number(coefficient) * term);
    }
    Expr::sum(rewritten)
}

/// log Γ(k + a) − log k!, as the logarithm of a rising factorial. `term` is the first of those, and `growing` is k.
fn over_factorial(term: &Expr, growing: Expr) -> Expr {
    let argument = &term.children()[0];
    let others = argument.terms().iter().filter(|part| **part != growing);
    let shift = Expr::sum(others.cloned()) - 1;
    if shift.is_zero() {
        return shift;
    }
    Expr::call(Func::LogRising, [growing + 1, shift])
}
