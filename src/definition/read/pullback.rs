//! A metric or a potential in the coordinates that `unconstrained` brings.
//!
//! A density or a divergence is a function of points, so to substitute is enough. A metric is a tensor, and a potential
//! stands for its divergence only in its own coordinates.

use crate::definition::Domain;
use crate::definition::source::{Definition, Source};
use crate::definition::symbol::primed;
use crate::expr::Expr;

/// The source of the `original` model on the new `domain`. `values` are its parameters, in the new ones.
pub(super) fn pulled_back(original: &Definition, domain: &Domain, values: &[Expr]) -> Source {
    let old = original.domain.parameters();
    let value_of = |name: &str| {
        let at_first = old.iter().position(|own| &**own == name);
        let at_second = old.iter().position(|own| &*primed(own) == name);
        let first = at_first.map(|index| values[index].clone());
        first.or(at_second.map(|index| domain.at_second_point(&values[index])))
    };

    let source = match &original.source {
        Source::Potential(potential) => &Source::Divergence(original.domain.bregman(potential)),
        other => other,
    };
    match source.map(|formula| formula.substitute(value_of)) {
        Source::Metric(rows) => Source::Metric(times_jacobian(&rows, domain, values)),
        other => other,
    }
}

/// Jᵀ g J, where J is the Jacobian of `values` in the parameters of `domain`.
fn times_jacobian(metric: &[Vec<Expr>], domain: &Domain, values: &[Expr]) -> Vec<Vec<Expr>> {
    // For each new parameter, the old ones that move with it, and how fast.
    let mut columns: Vec<Vec<(usize, Expr)>> = Vec::new();
    for name in domain.parameters() {
        let slopes = values
            .iter()
            .map(|value| value.derivative_or_undefined(&name));
        columns.push(
            slopes
                .enumerate()
                .filter(|(_, slope)| !slope.is_zero())
                .collect(),
        );
    }

    let entry = |a: usize, b: usize| {
        let mut terms = Vec::new();
        for (i, left) in &columns[a.min(b)] {
            for (j, right) in &columns[a.max(b)] {
                terms.push(left * &metric[*i][*j] * right);
            }
        }
        Expr::sum(terms)
    };
    let n = columns.len();
    (0..n)
        .map(|a| (0..n).map(|b| entry(a, b)).collect())
        .collect()
}
