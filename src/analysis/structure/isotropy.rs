//! Constant curvature, over any field.
//!
//! Every sectional curvature at a point is K exactly if R_ijkl = K (g_jk g_il − g_ik g_jl) there. The scalar curvature
//! is then n (n − 1) K.

use crate::analysis::survey::RIEMANN;
use crate::geometry::Tensor;
use crate::real::Field;

/// The mean of the sectional curvatures, in `n` dimensions.
pub(super) fn mean_sectional<F: Field>(scalar: &F, n: usize) -> F {
    // A model has far too few parameters for this to overflow.
    let ordered_planes = (n * (n - 1)).max(1) as u32;
    scalar.ratio(1, ordered_planes) * scalar
}

/// R_ijkl less what it would be if every sectional curvature were `sectional`.
pub(super) fn anisotropy<F: Field>(
    metric: &Tensor<F>,
    riemann: &Tensor<F>,
    sectional: &F,
) -> Tensor<F> {
    let entry = |at: &[usize]| {
        let [i, j, k, l] = [at[0], at[1], at[2], at[3]];
        let of_unit_sphere =
            metric[[j, k]].clone() * &metric[[i, l]] - metric[[i, k]].clone() * &metric[[j, l]];
        riemann.get(at).clone() - of_unit_sphere * sectional
    };
    RIEMANN
        .shape()
        .fill_field(metric.dimension(), sectional, entry)
}
