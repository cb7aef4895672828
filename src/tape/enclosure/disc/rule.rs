//! The error of a Gauss rule, and the nodes that it needs to stay within a given one.
//!
//! The error of a rule follows from a bound on a disc about its cell, as in Petras, "Self-validating integration and
//! approximation of piecewise analytic functions" (2002).

use std::sync::LazyLock;

use super::bernstein_ratio;
use crate::real::Real;
use crate::real::wide::power_of_two;

/// A rule's error is bounded on a disc this many times as wide as its cell.
pub(crate) const WIDENING: f64 = 2.0;
/// More nodes than any rule has.
const HOPELESS_NODES: f64 = 1e6;
/// Just above log₂ e, so that log₂(1 + x) is at most this times x.
const LOG2_SLOPE: f64 = 1.45;

/// The Bernstein ellipse that fits in a cell's disc, with the parameter ρ.
struct Ellipse {
    /// log₂ ρ.
    log2_ratio: f64,
    /// log₂ of 4/(ρ − 1).
    log2_factor: f64,
}

static ELLIPSE: LazyLock<Ellipse> = LazyLock::new(|| {
    let ratio = bernstein_ratio(WIDENING);
    Ellipse {
        log2_ratio: ratio.log2(),
        log2_factor: (4.0 / (ratio - 1.0)).log2(),
    }
});

/// log₂ of a rule's error over the bound on its disc times the cell's width: 4ρ^−(2n − 1)/(ρ − 1) for n `nodes`. The
/// rule is exact up to degree 2n − 1, so it errs by at most twice the distance to such a polynomial.
pub(crate) fn log2_rule_error(nodes: usize) -> f64 {
    ELLIPSE.log2_factor - (2 * nodes - 1) as f64 * ELLIPSE.log2_ratio
}

/// The nodes that bring a rule's error to 2^`log2_share` of its bound.
pub(crate) fn nodes_for<R: Real>(log2_share: f64) -> usize {
    let gain_for_each_node = log2_rule_error(1) - log2_rule_error(2);
    let nodes = 1.0 + (log2_rule_error(1) - log2_share) / gain_for_each_node;

    // Rules come in few sizes, to be used again, and in fewer where they are costly to make.
    let multiple = if R::is_raised() { 4 } else { 2 };
    (nodes.clamp(1.0, HOPELESS_NODES).ceil() as usize).next_multiple_of(multiple)
}

/// A quick upper bound on log₂(2^a + 2^b).
pub(crate) fn log2_sum(a: f64, b: f64) -> f64 {
    let gap = (a - b).abs();
    if !gap.is_finite() {
        return a.max(b);
    }
    a.max(b) + (LOG2_SLOPE * power_of_two(-gap.floor())).min(1.0)
}
