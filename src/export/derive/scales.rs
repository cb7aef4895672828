//! The size of each entry in an orthonormal frame, as a formula.
//!
//! An entry that is far smaller than its scale need only be accurate relative to that. The *unit* of a coordinate is
//! √g_ii, and a scale is a product of units and their reciprocals.

use crate::algebra::Algebra;
use crate::definition::Domain;
use crate::export::functions::Function;
use crate::expr::{Expr, Func};
use crate::geometry::{Quantity, Tensor};

/// The algebra's work on one root. A root that takes more stays as it is.
const ROOT_WORK: i64 = 20_000;

/// √g_ii for each coordinate, or 0 where that has no formula. Each is simplified if that makes it shorter.
pub(super) fn units(domain: &Domain, metric: &Tensor<Option<Expr>>) -> Vec<Expr> {
    let algebra = domain.algebra_of_point(ROOT_WORK);
    let unit = |i: usize| match &metric[[i, i]] {
        Some(entry) if !entry.is_zero() => root(&algebra, entry),
        _ => 0.into(),
    };
    (0..domain.dimension).map(unit).collect()
}

/// The root of an `entry` on the diagonal of the metric.
pub(super) fn root(algebra: &Algebra, entry: &Expr) -> Expr {
    let plain = entry.sqrt();
    // A root with functions in it would cost as much again as the entry, whose value the plain one shares.
    if entry.calls(|_| true) {
        return plain;
    }

    match algebra.afresh(ROOT_WORK, || algebra.import(entry).sqrt().to_expr()) {
        Some(simple) if simple.length() <= plain.length() && !simple.calls(Func::is_internal) => {
            simple
        }
        _ => plain,
    }
}

/// The scale of each of the `entries` of `function`. It is 0 where there is none, or the entry is always zero.
pub(super) fn scales(function: Function, entries: &Tensor<Expr>, units: &[Expr]) -> Tensor<Expr> {
    let shape = function.shape();
    let scale = |at: &[usize]| {
        let is_relative = function == Function::Quantity(Quantity::Volume);
        if is_relative || entries.get(at).is_zero() || at.iter().any(|i| units[*i].is_zero()) {
            return 0.into();
        }

        // Each unit comes once, so that those of an upper and a lower index cancel.
        let power_of = |coordinate: usize| {
            let places = (0..at.len()).filter(|place| at[*place] == coordinate);
            let exponent: i32 = places
                .map(|place| if shape.is_upper(place) { -1 } else { 1 })
                .sum();
            whole_power(&units[coordinate], exponent)
        };
        let mut coordinates = at.to_vec();
        coordinates.sort_unstable();
        coordinates.dedup();
        Expr::product(coordinates.into_iter().map(power_of))
    };

    // A size is the same for an entry and for its negative.
    shape.fill(entries.dimension(), scale, |twin| {
        twin.cloned().unwrap_or_else(|| 0.into())
    })
}

/// `unit` to a whole power, in which the square of a root is what was under it.
fn whole_power(unit: &Expr, exponent: i32) -> Expr {
    let of_factor = |factor: &Expr| match factor.children() {
        [square, _] if exponent % 2 == 0 && *factor == square.sqrt() => square.pow(exponent / 2),
        _ => factor.pow(exponent),
    };
    Expr::product(unit.factors().iter().map(of_factor))
}
