//! The conditions that exclude the points where a formula has a value, and the model has no such quantity.
//!
//! Exported code gives NaN where it cannot show one to hold. So each is cut down to the factors whose signs are not
//! proved, and has a positive limit at a removable singularity.

use std::cmp::Ordering;

use indexmap::IndexSet;

use super::ldl::Ldl;
use crate::algebra::{Algebra, Exact};
use crate::definition::{Definition, Domain, Printout};
use crate::engine::guards;
use crate::export::functions::Function;
use crate::expr::{Comparison, Condition, Expr};
use crate::geometry::{Derived, Quantity, Tensor};
use crate::real::{Field, Rational};

/// The algebra's work on the pivots of one metric, and on their signs.
const PIVOT_WORK: i64 = 300_000;

/// The switches of the model that move with the parameters. Formulas were derived away from their zeros.
pub(super) fn kinks(definition: &Definition, derived: &Derived) -> Vec<Expr> {
    let parameters = definition.domain.parameters();
    let mut switches = IndexSet::new();

    // The guards that are not among the conditions have the form |s| > 0.
    for guard in guards(definition, derived) {
        if !derived.conditions.contains(&guard) && guard.left.mentions_any(&parameters) {
            switches.extend(guard.left.children().first().cloned());
        }
    }
    switches.into_iter().collect()
}

/// That `switch` is not zero.
pub(super) fn off(switch: &Expr) -> Condition {
    switch.abs().greater_than(0)
}

/// What `function` needs of the `metric`, where the `known` conditions hold: that it is not indefinite, and that it is
/// not singular if the function inverts it.
pub(super) fn definite(
    definition: &Definition,
    known: &[Condition],
    metric: &Tensor<Expr>,
    function: Function,
) -> Vec<Condition> {
    let may_be_indefinite = !definition.is_fisher();
    let may_hide_a_zero = may_hide_a_singular_metric(function);
    if !may_be_indefinite && !may_hide_a_zero {
        return Vec::new();
    }

    let domain = definition.domain.narrowed(known.iter().cloned());
    let algebra = domain.algebra_of_point(PIVOT_WORK);
    let pivots = algebra.afresh(PIVOT_WORK, || pivots(&algebra, metric));

    let mut conditions = Vec::new();
    if may_be_indefinite {
        let exact = |pivots: &Vec<Exact<'_>>| {
            algebra.afresh(PIVOT_WORK, || semidefinite(&domain, metric, pivots))
        };
        conditions = pivots
            .as_ref()
            .and_then(exact)
            .unwrap_or_else(|| by_elimination(metric));
    }
    if may_hide_a_zero && let Some(pivots) = pivots {
        let determinant = algebra.afresh(PIVOT_WORK, || algebra.product(pivots));
        let found = algebra.afresh(PIVOT_WORK, || not_singular(&domain, determinant));
        conditions.extend(found.unwrap_or_default());
    }
    conditions
}

/// Whether the determinant may cancel from the formulas of `function`, as it does from a constant curvature. The
/// inverse and Jeffreys' prior have no value where it is zero, and the volume has the right one.
fn may_hide_a_singular_metric(function: Function) -> bool {
    use Quantity::{Bias, Christoffel};
    matches!(function, Function::Quantity(own) if own.is_curvature() || matches!(own, Bias | Christoffel))
}

/// The pivots of symmetric elimination, which passes over any that is always zero. `None` if the work runs out.
fn pivots<'a>(algebra: &'a Algebra, metric: &Tensor<Expr>) -> Option<Vec<Exact<'a>>> {
    let mut rows = metric.map(|entry| algebra.import(entry)).rows();
    let mut pivots = Vec::new();

    for k in 0..rows.len() {
        let pivot = rows[k][k].known()?;
        pivots.push(pivot);
        if pivot.is_zero() {
            continue;
        }

        let (done, rest) = rows.split_at_mut(k + 1);
        for (row, i) in rest.iter_mut().zip(k + 1..) {
            if done[k][i].is_zero() {
                continue;
            }
            let multiple = (done[k][i] / pivot).known()?;
            for (entry, above) in row.iter_mut().zip(&done[k]).skip(i) {
                *entry = *entry - multiple * *above;
            }
        }
    }
    Some(pivots)
}

/// That no pivot is negative. Each is assumed positive for the sake of the later ones.
fn semidefinite(
    domain: &Domain,
    metric: &Tensor<Expr>,
    pivots: &[Exact<'_>],
) -> Option<Vec<Condition>> {
    let mut conditions = Vec::new();

    for (i, pivot) in pivots.iter().enumerate() {
        let algebra = pivot.algebra;
        // As it was typed, an entry may show a sign that its normal form hides.
        let typed = &metric[[i, i]];
        if pivot.is_zero()
            || pivot.is_positive()
            || (algebra.import(typed) == *pivot && algebra.is_non_negative(typed))
        {
            continue;
        }

        let value = doubtful_part(*pivot)?;
        algebra.assume(*pivot);
        let condition = weak(Condition::positive(&value));
        let is_proved = domain.sign_over_ranges(&value) == Some(Ordering::Greater);
        if !is_proved && !conditions.contains(&condition) {
            conditions.push(condition);
        }
    }
    Some(conditions)
}

/// A formula with the sign of `value`: the product of the factors that may change it.
fn doubtful_part(value: Exact<'_>) -> Option<Expr> {
    let (number, primes) = value.primes()?;
    let is_pole = |(prime, exponent): &(Exact<'_>, Rational)| {
        *exponent < Rational::ZERO && !prime.is_nowhere_zero()
    };
    let has_poles = primes.iter().any(is_pole);

    let mut sign = if number < Rational::ZERO { -1 } else { 1 };
    let mut factors = Vec::new();
    for (prime, exponent) in primes {
        let is_odd = exponent.is_int() && !(exponent / Rational::from(2)).is_int();
        match prime.sign() {
            Some(Ordering::Less) if is_odd => sign = -sign,
            None if is_odd => factors.push(prime.to_expr()?),
            _ => {}
        }
    }

    // Polynomials have been cancelled. But a zero of any other factor may be one that a pole removes, as in sin(t)/t,
    // and then only the whole is positive there.
    if has_poles && factors.iter().any(|factor| factor.calls(|_| true)) {
        return value.to_expr();
    }
    Some(Expr::product(factors) * sign)
}

/// The same inequality, with equality allowed.
fn weak(strict: Condition) -> Condition {
    if strict.comparison == Comparison::Less {
        strict.left.at_most(strict.right)
    } else {
        strict.left.at_least(strict.right)
    }
}

/// That each pivot is positive, for a metric that is too large for the algebra.
fn by_elimination(metric: &Tensor<Expr>) -> Vec<Condition> {
    let pivots = Ldl::of(metric).pivots;
    pivots.iter().map(|pivot| pivot.greater_than(0)).collect()
}

/// That no factor of the `determinant` is zero, for those that may be.
fn not_singular(domain: &Domain, determinant: Exact<'_>) -> Option<Vec<Condition>> {
    let (_, mut primes) = determinant.primes()?;
    primes.retain(|(prime, _)| !prime.is_nowhere_zero());
    let has_poles = primes.iter().any(|(_, exponent)| *exponent < 0.into());

    let mut reciprocals = Vec::new();
    for (prime, exponent) in primes {
        let factor = prime.to_expr()?;
        // Polynomials have been cancelled, but the zero of any other factor may be one that a pole removes.
        let may_be_removed = has_poles && factor.calls(|_| true);
        if exponent > 0.into() && !may_be_removed {
            reciprocals.push(factor.pow(-1));
        }
    }

    let printout = Printout {
        with_determinant: reciprocals.iter().collect(),
        ..Printout::default()
    };
    Some(domain.exclusions(&[], &printout))
}
