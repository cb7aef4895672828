//! Polynomials on [0, 1], held by their values at the Chebyshev points of the second kind.
//!
//! They are evaluated and differentiated by the barycentric formulas of Berrut and Trefethen (2004).

use std::f64::consts::PI;
use std::sync::LazyLock;

use nalgebra::{DMatrix, DVector, SMatrix, SVector};

/// The degree of every polynomial. A curve that needs more is split into pieces.
pub(crate) const DEGREE: usize = 12;
pub(crate) const NODES: usize = DEGREE + 1;

pub(crate) static RULE: LazyLock<Rule> = LazyLock::new(Rule::new);

/// The nodes, and the linear operations on a polynomial. Each matrix acts on the right of a row of values.
pub(crate) struct Rule {
    /// In increasing order, from 0 to 1.
    pub nodes: [f64; NODES],
    pub derivative: DMatrix<f64>,
    pub second_derivative: DMatrix<f64>,
    /// The integral from 0.
    pub integral: DMatrix<f64>,
    /// The last two Chebyshev coefficients, up to their signs. They measure what the polynomial leaves out.
    pub tail: DMatrix<f64>,
    /// `derivative` again, for a loop that must not allocate.
    derivative_on_stack: SMatrix<f64, NODES, NODES>,
}

/// A polynomial near a place, as `centre` + `slope` z, give or take `remainder`, for complex |z| ≤ 1.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tangent {
    pub centre: f64,
    pub slope: f64,
    pub remainder: f64,
}

/// The barycentric weight of a node: ±1 in turn, and halved at the two ends.
fn weight(node: usize) -> f64 {
    let sign = if node.is_multiple_of(2) { 1.0 } else { -1.0 };
    let is_end = node == 0 || node == DEGREE;
    if is_end { sign * 0.5 } else { sign }
}

/// The differentiation matrix: the value at node j adds (w_j/w_i)/(t_i − t_j) of itself to the slope at node i, for
/// the barycentric weights w. Its diagonal is chosen so that a constant has no slope, which rounds best.
fn derivative_matrix(nodes: &[f64; NODES]) -> DMatrix<f64> {
    let mut matrix = DMatrix::from_fn(NODES, NODES, |from, at| {
        if from == at {
            0.0
        } else {
            weight(from) / weight(at) / (nodes[at] - nodes[from])
        }
    });
    matrix.set_diagonal(&-matrix.row_sum_tr());
    matrix
}

/// The inverse of differentiation among the polynomials that vanish at the first node.
fn integral_matrix(derivative: &DMatrix<f64>) -> DMatrix<f64> {
    let beyond_first = derivative.view((1, 1), (DEGREE, DEGREE)).into_owned();
    let inverse = beyond_first
        .try_inverse()
        .expect("only a constant has no slope");
    inverse.insert_row(0, 0.0).insert_column(0, 0.0)
}

/// The last two columns of the discrete cosine transform.
fn tail_matrix() -> DMatrix<f64> {
    DMatrix::from_fn(NODES, 2, |node, column| {
        let degree = DEGREE - 1 + column;
        let factor = if degree == DEGREE { 1.0 } else { 2.0 };
        let angle = PI * (node * degree) as f64 / DEGREE as f64;
        factor * weight(node).abs() * angle.cos() / DEGREE as f64
    })
}

impl Rule {
    fn new() -> Self {
        let nodes = std::array::from_fn(|k| (1.0 - (PI * k as f64 / DEGREE as f64).cos()) / 2.0);
        let derivative = derivative_matrix(&nodes);

        Self {
            nodes,
            second_derivative: &derivative * &derivative,
            integral: integral_matrix(&derivative),
            tail: tail_matrix(),
            derivative_on_stack: SMatrix::from_column_slice(derivative.as_slice()),
            derivative,
        }
    }

    /// The share of each node in a polynomial's value at `t`: the Lagrange basis there.
    pub(crate) fn shares(&self, t: f64) -> SVector<f64, NODES> {
        if let Some(own) = self.nodes.iter().position(|node| *node == t) {
            return SVector::from_fn(|node, _| f64::from(node == own));
        }

        let weights =
            SVector::<f64, NODES>::from_fn(|node, _| weight(node) / (t - self.nodes[node]));
        weights / weights.sum()
    }

    /// The polynomials whose values are the rows of `values`, at `t`.
    pub(crate) fn interpolate(&self, values: &DMatrix<f64>, t: f64) -> DVector<f64> {
        values * self.shares(t)
    }

    /// The same polynomials at `t` + `radius` z, from their Taylor series.
    pub(crate) fn tangents(&self, values: &DMatrix<f64>, t: f64, radius: f64) -> Vec<Tangent> {
        let mut tangents = vec![Tangent::default(); values.nrows()];

        // The share of each node in the coefficient of z^order.
        let mut shares = self.shares(t);
        for order in 0..=DEGREE {
            for (tangent, row) in tangents.iter_mut().zip(values.row_iter()) {
                let term = row.tr_dot(&shares);
                match order {
                    0 => tangent.centre = term,
                    1 => tangent.slope = term,
                    _ => tangent.remainder += term.abs(),
                }
            }
            shares = self.derivative_on_stack * shares * (radius / (order + 1) as f64);
        }
        tangents
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at_nodes(function: impl Fn(f64) -> f64) -> DMatrix<f64> {
        DMatrix::from_row_slice(1, NODES, &RULE.nodes.map(function))
    }

    #[test]
    fn a_polynomial_is_differentiated_integrated_and_expanded_exactly() {
        let cube = at_nodes(|t| t.powi(3));
        assert!((&cube * &RULE.derivative - at_nodes(|t| 3.0 * t * t)).amax() < 1e-12);
        assert!((&cube * &RULE.integral - at_nodes(|t| t.powi(4) / 4.0)).amax() < 1e-14);
        assert!((RULE.interpolate(&cube, 0.3)[0] - 0.027).abs() < 1e-15);

        // (0.3 + 0.1 z)³ = 0.027 + 0.027 z + 0.009 z² + 0.001 z³
        let tangent = RULE.tangents(&cube, 0.3, 0.1)[0];
        assert!((tangent.slope - 0.027).abs() < 1e-14);
        assert!((tangent.remainder - 0.01).abs() < 1e-10);
    }

    #[test]
    fn the_tail_holds_the_two_highest_coefficients() {
        let chebyshev = |degree: f64| at_nodes(|t| (degree * (1.0 - 2.0 * t).acos()).cos());
        let tail = (chebyshev(3.0) + chebyshev(11.0) * 0.5 + chebyshev(12.0) * 0.25) * &RULE.tail;
        assert!((tail[0] - 0.5).abs() < 1e-12 && (tail[1] - 0.25).abs() < 1e-12);
    }
}
