//! Sums of log Γ, paired into rising factorials so that their large parts cancel exactly.
//!
//! In Γ(k + r)/(Γ(r) k!), the first belongs with the last where k is large, and with the second where r is.

use super::terms::{Terms, collected, size};
use crate::expr::{Comparison, Expr, Func, Node};
use crate::real::Rational;

/// A higher power of Γ is left as it is.
const MAX_POWER: i64 = 4;

/// Which pairs are sought first.
#[derive(Clone, Copy)]
enum Preference {
    /// Those whose arguments differ by what is the same at every node.
    FixedShift,
    /// Those of which one argument is the same at every node, and is the other's value at an end.
    FixedStart,
}

/// One way to write the sum.
struct Pairing {
    sum: Expr,
    /// About the size of its terms, but for a logarithm.
    cost: Expr,
}

/// Takes the calls of log Γ out of `terms`, and gives their sum. `varies` tells what changes from node to node.
pub(super) fn take_paired(terms: &mut Terms, varies: &dyn Fn(&Expr) -> bool) -> Expr {
    let mut above = Vec::new();
    let mut below = Vec::new();
    terms.retain(|term, coefficient| {
        let is_power = |count: &i64| Rational::from(*count) == *coefficient;
        let power = (-MAX_POWER..=MAX_POWER).find(is_power);
        let (Node::Call(Func::Lgamma, argument), Some(power)) = (term.node(), power) else {
            return true;
        };

        let side = if power > 0 { &mut above } else { &mut below };
        side.extend((0..power.abs()).map(|_| argument[0].clone()));
        false
    });

    let [far, near] = [Preference::FixedShift, Preference::FixedStart]
        .map(|preference| paired(above.clone(), below.clone(), preference, varies));
    let saving = (far.cost - near.cost).apply(Func::Estimate);
    Expr::branch(&saving, Comparison::Greater, &0.into(), near.sum, far.sum)
}

fn paired(
    mut above: Vec<Expr>,
    mut below: Vec<Expr>,
    preference: Preference,
    varies: &dyn Fn(&Expr) -> bool,
) -> Pairing {
    // The least comes first. `None` is no pair.
    let rank = |top: &Expr, bottom: &Expr| {
        let shift = collected(&(top - bottom));
        let length = shift.terms().len();
        let shares_a_term = length < top.terms().len() + bottom.terms().len();
        let class = match (varies(top), varies(bottom), preference) {
            (true, true, _) if !varies(&shift) => 1,
            (true, false, Preference::FixedStart) | (false, true, Preference::FixedStart)
                if shift.terms().iter().all(varies) =>
            {
                0
            }
            (false, false, _) if shares_a_term => 2,
            _ => return None,
        };
        Some((class, length))
    };

    let mut terms = Vec::new();
    let mut costs = Vec::new();
    loop {
        let places = (0..above.len()).flat_map(|i| (0..below.len()).map(move |j| (i, j)));
        let ranked = places.filter_map(|(i, j)| Some((rank(&above[i], &below[j])?, i, j)));
        let Some((_, i, j)) = ranked.min() else {
            break;
        };

        let top = above.remove(i);
        let bottom = below.remove(j);
        let shift = collected(&(&top - &bottom));
        costs.push(size(&shift));
        terms.push(log_ratio(top, bottom, shift));
    }

    costs.extend(above.iter().chain(&below).map(size));
    terms.extend(above.iter().map(|own| own.apply(Func::Lgamma)));
    terms.extend(below.iter().map(|own| -own.apply(Func::Lgamma)));
    Pairing {
        sum: Expr::sum(terms),
        cost: Expr::sum(costs),
    }
}

/// log Γ(`top`) − log Γ(`bottom`), where they differ by `shift`. It rises from the smaller, which a rounded shift
/// would not give back.
fn log_ratio(top: Expr, bottom: Expr, shift: Expr) -> Expr {
    let upwards = Expr::call(Func::LogRising, [bottom, shift.clone()]);
    let downwards = -Expr::call(Func::LogRising, [top, collected(&-&shift)]);
    let side = shift.apply(Func::Estimate);
    Expr::branch(&side, Comparison::Less, &0.into(), downwards, upwards)
}
