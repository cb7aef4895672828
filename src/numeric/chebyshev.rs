//! Polynomials on [0, 1], held by their values at Chebyshev points.

use std::f64::consts::PI;
use std::sync::LazyLock;

use nalgebra::{DMatrix, DVector, SMatrix, SVector};

pub(crate) const DEGREE: usize = 12;
pub(crate) const NODES: usize = DEGREE + 1;

/// Each matrix acts on the right of a row of values.
pub(crate) struct Rule {
    pub nodes: [f64; NODES],
    pub derivative: DMatrix<f64>,
    pub second_derivative: DMatrix<f64>,
    /// The integral from 0.
    pub integral: DMatrix<f64>,
    /// The last two Chebyshev coefficients, which measure what the polynomial leaves out.
    pub tail: DMatrix<f64>,
    /// `derivative` again, where a loop must not allocate.
    slopes: SMatrix<f64, NODES, NODES>,
}

/// A polynomial near a place, as `centre` + `slope` z, give or take `remainder`, for complex |z| ≤ 1.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tangent {
    pub centre: f64,
    pub slope: f64,
    pub remainder: f64,
}

/// The barycentric weight of a node.
fn weight(node: usize) -> f64 {
    (if node.is_multiple_of(2) { 1.0 } else { -1.0 })
        * if node.is_multiple_of(DEGREE) {
            0.5
        } else {
            1.0
        }
}

pub(crate) static RULE: LazyLock<Rule> = LazyLock::new(|| {
    let nodes: [f64; NODES] =
        std::array::from_fn(|k| (1.0 - (PI * k as f64 / DEGREE as f64).cos()) / 2.0);
    let mut derivative = DMatrix::from_fn(NODES, NODES, |from, at| {
        if from == at {
            0.0
        } else {
            weight(from) / weight(at) / (nodes[at] - nodes[from])
        }
    });
    derivative.set_diagonal(&-derivative.row_sum_tr());
    let inverse = derivative
        .view((1, 1), (DEGREE, DEGREE))
        .into_owned()
        .try_inverse()
        .expect("a derivative is inverted by its integral");
    let integral = inverse.insert_row(0, 0.0).insert_column(0, 0.0);
    let tail = DMatrix::from_fn(NODES, 2, |node, order| {
        (2 - order) as f64
            * weight(node).abs()
            * (PI * (node * (DEGREE - 1 + order)) as f64 / DEGREE as f64).cos()
            / DEGREE as f64
    });
    let slopes = SMatrix::from_column_slice(derivative.as_slice());
    Rule {
        nodes,
        slopes,
        second_derivative: &derivative * &derivative,
        derivative,
        integral,
        tail,
    }
});

impl Rule {
    /// The share of each node in a polynomial's value at `t`.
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
            shares = self.slopes * shares * (radius / (order + 1) as f64);
        }
        tangents
    }
}
