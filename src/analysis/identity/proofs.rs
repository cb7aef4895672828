//! Proofs of the identities, in the exact algebra. `false` means only that no proof was found.

use super::residuals::{self, CONNECTIONS, Curvature, Residual};
use crate::algebra::Exact;
use crate::analysis::survey::{RIEMANN, SCALAR};
use crate::definition::Source;
use crate::expr::Expr;
use crate::geometry::Part;
use crate::geometry::symbolic::Symbolic;
use crate::numeric::linear;
use crate::real::Field;

/// With more parameters, the metric's minors and the curvature in a symbolic α are too costly to derive.
const MAX_DIMENSION: usize = 4;
/// The symbol for α, so that one proof serves every connection.
const ALPHA: &str = "#alpha";

fn all_vanish(residuals: &[Residual<Exact<'_>>]) -> bool {
    residuals.iter().all(|residual| residual.value.is_zero())
}

/// That the model is one: a normalised density, or a divergence with a minimum of zero on the diagonal.
pub(super) fn soundness(symbolic: &Symbolic<'_>) -> bool {
    // Deriving the metric is what runs the checks.
    let metric = symbolic.primitive(Part::METRIC);
    let has_metric = metric.entries().iter().all(|entry| entry.is_known());

    // KL is a divergence between any two densities. A functional that the user typed need not be one.
    let is_kl =
        matches!(&symbolic.simplified, Source::Distribution(_, functional) if functional.is_kl());
    let is_density = symbolic
        .family
        .as_ref()
        .is_some_and(|family| family.is_proved);
    (has_metric && symbolic.is_proved.get()) || (is_kl && is_density)
}

/// Bartlett's identities follow from ∫p = 1, wherever it may be differentiated under the integral.
pub(super) fn bartlett(symbolic: &Symbolic<'_>) -> bool {
    let family = symbolic.family.as_ref();
    family.is_some_and(|family| family.is_proved && family.is_regular)
}

/// The Fisher metric is a covariance matrix. Any other is eliminated, with pivots that are proved positive.
pub(super) fn definiteness(symbolic: &Symbolic<'_>) -> bool {
    if matches!(&symbolic.simplified, Source::Distribution(_, functional) if functional.is_kl()) {
        return true;
    }

    let rows = symbolic.primitive(Part::METRIC).rows();
    let merit = |pivot: &Exact<'_>| pivot.is_positive().then_some(0.0);
    linear::solve(rows, merit).is_some_and(|(_, determinant)| determinant.is_positive())
}

pub(super) fn duality(symbolic: &Symbolic<'_>) -> bool {
    let metric = symbolic.primitive(Part::METRIC);
    let gamma = symbolic.primitive(Part::GAMMA);
    let dual = symbolic.primitive(Part::GAMMA_DUAL);

    let slope = |i: usize, j: usize, k: usize| metric[[j, k]].derivative(symbolic.parameter(i));
    all_vanish(&residuals::duality(&gamma, &dual, slope))
}

pub(super) fn cubic_symmetry(symbolic: &Symbolic<'_>) -> bool {
    let [gamma, dual, cubic] = CONNECTIONS.map(|part| symbolic.primitive(part));
    all_vanish(&residuals::cubic_symmetry(&gamma, &dual, &cubic))
}

pub(super) fn dual_curvature(symbolic: &Symbolic<'_>) -> bool {
    if symbolic.domain.dimension > MAX_DIMENSION {
        return false;
    }

    let curvature = |alpha: Expr| {
        let tensors = symbolic.tensors(&[RIEMANN, SCALAR], &alpha).ok()?;
        let [riemann, scalar] = tensors.try_into().ok()?;
        Some(Curvature { riemann, scalar })
    };
    let alpha = Expr::symbol(ALPHA);
    match (curvature(alpha.clone()), curvature(-alpha)) {
        (Some(own), Some(dual)) => all_vanish(&residuals::dual_curvature(&own, &dual)),
        _ => false,
    }
}

/// Formulas that change sign where the model may fail: where its total leaves 1, or its metric turns indefinite.
pub(super) fn suspects(symbolic: &Symbolic<'_>) -> Vec<Expr> {
    let mut found: Vec<Expr> = symbolic.excess_of_total().into_iter().collect();
    if symbolic.domain.dimension > MAX_DIMENSION || definiteness(symbolic) {
        return found;
    }

    // By Sylvester's criterion, the metric stays definite until a leading principal minor vanishes.
    let rows = symbolic.primitive(Part::METRIC).rows();
    for size in 1..=rows.len() {
        let corner = rows[..size].iter().map(|row| row[..size].to_vec());
        if let Some((_, minor)) = linear::solve(corner.collect(), Exact::pivot_merit) {
            found.extend(minor.to_plain_expr());
        }
    }
    found
}
