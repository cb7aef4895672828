//! The conditions that exclude the points where a formula has a value, and the model has no such quantity.
//!
//! Exported code tests these in doubles, and gives NaN where one fails. So each is cut down to the factors whose signs
//! are not proved, and none may fail at a removable singularity.

use super::ldl::Ldl;
use crate::algebra::{Algebra, Exact};
use crate::definition::{Definition, Domain, Printout};
use crate::engine::guards;
use crate::export::functions::Function;
use crate::expr::{Condition, Expr};
use crate::geometry::{Derived, Quantity, Tensor};
use crate::real::Field;

/// The algebra's work on the pivots of one metric, and on their signs.
const PIVOT_WORK: i64 = 300_000;
/// What is presumed not to be negative may be so by the reciprocal of this, relative to its terms, from rounding.
const MARGIN_RECIPROCAL: i64 = 1_000_000_000;

/// |s| > 0 for each switch s of the model that moves with the parameters. Formulas were derived away from those.
pub(super) fn off_kinks(definition: &Definition, derived: &Derived) -> Vec<Condition> {
    let parameters = definition.domain.parameters();
    let mut conditions: Vec<Condition> = Vec::new();

    for guard in guards(definition, derived) {
        let is_new = !derived.conditions.contains(&guard) && !conditions.contains(&guard);
        if is_new && guard.left.mentions_any(&parameters) {
            conditions.push(guard);
        }
    }
    conditions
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
        let exact =
            |pivots: &Vec<Exact<'_>>| algebra.afresh(PIVOT_WORK, || semidefinite(&domain, pivots));
        conditions = (pivots.as_ref().and_then(exact)).unwrap_or_else(|| by_elimination(metric));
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

/// The pivots of symmetric elimination, less any that are always zero. `None` if the work runs out.
fn pivots<'a>(algebra: &'a Algebra, metric: &Tensor<Expr>) -> Option<Vec<Exact<'a>>> {
    let mut rows = metric.map(|entry| algebra.import(entry)).rows();
    let mut pivots = Vec::new();

    for k in 0..rows.len() {
        let pivot = rows[k][k].known()?;
        if pivot.is_zero() {
            continue;
        }
        pivots.push(pivot);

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
fn semidefinite(domain: &Domain, pivots: &[Exact<'_>]) -> Option<Vec<Condition>> {
    let mut conditions = Vec::new();

    for pivot in pivots.iter().filter(|pivot| !pivot.is_positive()) {
        let factors = doubtful_factors(*pivot)?;
        let value = Expr::product(factors.clone());
        pivot.algebra.assume(*pivot);
        if domain
            .sign_over_ranges(&value)
            .is_some_and(|sign| sign.is_gt())
        {
            continue;
        }

        let condition = if !value.calls(|_| true) || is_seen_negative(domain, &value) {
            let Condition {
                left,
                right,
                comparison,
            } = Condition::positive(&value);
            if comparison.holds(std::cmp::Ordering::Less) {
                left.at_most(right)
            } else {
                left.at_least(right)
            }
        } else {
            let size = |factor: &Expr| Expr::sum(factor.terms().iter().map(Expr::abs));
            presumed(&value, &Expr::product(factors.iter().map(size)))
        };
        if !conditions.contains(&condition) {
            conditions.push(condition);
        }
    }
    Some(conditions)
}

/// Formulas whose product has the sign of `value`, wherever that is finite and not zero.
fn doubtful_factors(value: Exact<'_>) -> Option<Vec<Expr>> {
    let (number, primes) = value.primes()?;
    let mut is_negative = number < 0.into();
    let mut factors = Vec::new();

    for (prime, exponent) in primes {
        // A square is not negative, and nor is a root.
        let is_odd = exponent.is_int() && !(exponent / crate::real::Rational::from(2)).is_int();
        match prime.sign() {
            _ if !is_odd => {}
            Some(sign) => is_negative ^= sign.is_lt(),
            None => factors.push(prime.to_expr()?),
        }
    }
    if is_negative {
        factors.push((-1).into());
    }
    Some(factors)
}

fn is_seen_negative(domain: &Domain, value: &Expr) -> bool {
    // The root of a value is given a weak inequality only if that is so.
    let root = value.sqrt();
    let printout = Printout {
        plain: vec![&root],
        ..Printout::default()
    };
    (domain.exclusions(&[], &printout).iter()).any(|condition| !condition.is_strict())
}

/// That `value`, whose terms have this `size`, is not clearly negative.
///
/// It is for what may be positive by a theorem that the algebra does not know, as a ψ′(a) − 1 is. So it holds where
/// `value` has overflowed or cancelled.
fn presumed(value: &Expr, size: &Expr) -> Condition {
    let margin = size / MARGIN_RECIPROCAL;
    value.less_than(-margin).if_else(0, 1).greater_than(0)
}

/// That no pivot is clearly negative, for a metric that is too large for the algebra.
fn by_elimination(metric: &Tensor<Expr>) -> Vec<Condition> {
    let pivots = Ldl::of(metric).pivots;
    (pivots.iter().enumerate())
        .map(|(i, pivot)| presumed(pivot, &metric[[i, i]].abs()))
        .collect()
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
