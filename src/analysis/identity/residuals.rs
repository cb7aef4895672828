//! The identities among tensors, as differences that must vanish. They are over any field: formulas or numbers.

use crate::analysis::survey::RIEMANN;
use crate::geometry::{Indices, Part, Tensor};
use crate::real::Field;

/// The arrays that [`cubic_symmetry`] takes, in order.
pub(super) const CONNECTIONS: [Part; 3] = [Part::GAMMA, Part::GAMMA_DUAL, Part::CUBIC];

/// One side of an identity less the other, in one component.
pub(super) struct Residual<F> {
    pub value: F,
    /// The component's indices, which give its natural size.
    pub indices: Indices,
}

/// `value` at every triple of indices, with no use of any symmetry.
fn at_each_triple<F>(dimension: usize, value: impl Fn([usize; 3]) -> F) -> Vec<Residual<F>> {
    let mut residuals = Vec::new();
    for i in 0..dimension {
        for j in 0..dimension {
            for k in 0..dimension {
                residuals.push(Residual {
                    value: value([i, j, k]),
                    indices: Indices::from_slice(&[i, j, k]),
                });
            }
        }
    }
    residuals
}

/// ∂_i g_jk − Γ_ijk − Γ̃_ikj, whose vanishing is what makes the connections dual. `slope(i, j, k)` is ∂_i g_jk.
pub(super) fn duality<F: Field>(
    gamma: &Tensor<F>,
    dual: &Tensor<F>,
    slope: impl Fn(usize, usize, usize) -> F,
) -> Vec<Residual<F>> {
    at_each_triple(gamma.dimension(), |[i, j, k]| {
        slope(i, j, k) - &gamma[[i, j, k]] - &dual[[i, k, j]]
    })
}

/// Γ̃_ijk − Γ_ijk − T_ijk. T is symmetric by construction, so if this vanishes then Γ̃ − Γ is too.
pub(super) fn cubic_symmetry<F: Field>(
    gamma: &Tensor<F>,
    dual: &Tensor<F>,
    cubic: &Tensor<F>,
) -> Vec<Residual<F>> {
    at_each_triple(gamma.dimension(), |at| {
        dual[at].clone() - &gamma[at] - &cubic[at]
    })
}

/// The curvature of one α-connection.
pub(super) struct Curvature<F> {
    pub riemann: Tensor<F>,
    pub scalar: Tensor<F>,
}

/// R^(α)_ijkl + R^(−α)_ijlk, and the difference of the two scalar curvatures.
pub(super) fn dual_curvature<F: Field>(
    own: &Curvature<F>,
    dual: &Curvature<F>,
) -> Vec<Residual<F>> {
    let mut residuals = Vec::new();
    for at in RIEMANN.shape().distinct(own.riemann.dimension()) {
        let exchanged = [at[0], at[1], at[3], at[2]];
        residuals.push(Residual {
            value: own.riemann.get(&at).clone() + &dual.riemann[exchanged],
            indices: at,
        });
    }

    residuals.push(Residual {
        value: own.scalar[[]].clone() - &dual.scalar[[]],
        indices: Indices::new(),
    });
    residuals
}
