//! The components of a mixture, however it is spelt.

use super::scaled::Scaled;
use crate::expr::{Expr, Func, Name, Node};

/// `density` times the share that each exponential term has of its sum. Each may have a mode of its own.
pub(crate) fn bumps(density: &Expr, variables: &[Name]) -> Vec<Expr> {
    let magnitude = |term: &Expr| term.apply(Func::Abs);

    let mut bumps = Vec::new();
    for part in density.subexpressions() {
        let terms = competing_terms(part);
        for term in terms.iter().filter(|term| is_exponential(term, variables)) {
            let total = Expr::sum(terms.iter().map(magnitude));
            bumps.push(magnitude(term) / total * density);
        }
    }
    bumps
}

/// The operands of which the largest decides the size of `part`.
fn competing_terms(part: &Expr) -> Vec<Expr> {
    match part.node() {
        Node::Sum(terms) | Node::Call(Func::Min | Func::Max, terms) => terms.clone(),
        Node::Call(Func::Log1p, inner) => vec![1.into(), inner[0].clone()],
        _ => Vec::new(),
    }
}

/// Whether `term` has an exponential, and a scale that depends on `variables`.
fn is_exponential(term: &Expr, variables: &[Name]) -> bool {
    term.calls(|function| function == Func::Exp)
        && Scaled::of(term).log_scale.mentions_any(variables)
}
