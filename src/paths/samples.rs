//! The metric and the connection at many places, in a chart's coordinates.

use nalgebra::DMatrixView;

use crate::numeric::chebyshev::NODES;

/// For each of many places, n × n matrices: the metric, and then the connection form of each of a few directions.
pub(super) struct Samples {
    pub n: usize,
    /// How many matrices each place has.
    matrices: usize,
    /// Place after place, matrix after matrix, column after column.
    values: Vec<f64>,
}

impl Samples {
    pub(super) fn new(n: usize, matrices: usize, values: Vec<f64>) -> Self {
        Self {
            n,
            matrices,
            values,
        }
    }

    /// The values from the start of one matrix onwards.
    fn entries(&self, place: usize, matrix: usize) -> &[f64] {
        &self.values[(place * self.matrices + matrix) * self.n * self.n..]
    }

    fn matrix(&self, place: usize, matrix: usize) -> DMatrixView<'_, f64> {
        let entries = &self.entries(place, matrix)[..self.n * self.n];
        DMatrixView::from_slice(entries, self.n, self.n)
    }

    pub(super) fn metric(&self, place: usize) -> DMatrixView<'_, f64> {
        self.matrix(place, 0)
    }

    /// Γ_ij^k v^i in row k and column j, where v is direction number `direction`.
    pub(super) fn connection_form(&self, place: usize, direction: usize) -> DMatrixView<'_, f64> {
        self.matrix(place, 1 + direction)
    }

    /// Γ_ij^k v^i w^j, where v is the first direction.
    pub(super) fn christoffel(&self, place: usize, w: &[f64], k: usize) -> f64 {
        let row = self.entries(place, 1)[k..].iter().step_by(self.n);
        row.zip(w).map(|(entry, w)| entry * w).sum()
    }

    /// A vector's length in the metric.
    pub(super) fn norm(&self, place: usize, vector: &[f64]) -> f64 {
        let dot = |column: &[f64]| -> f64 { column.iter().zip(vector).map(|(g, v)| g * v).sum() };
        let columns = self.entries(place, 0).chunks(self.n).zip(vector);
        let square: f64 = columns.map(|(column, v)| v * dot(column)).sum();
        square.abs().sqrt()
    }

    /// √g_ii, the length of a unit step along an axis.
    pub(super) fn scale_factor(&self, place: usize, axis: usize) -> f64 {
        self.entries(place, 0)[axis * (self.n + 1)].sqrt()
    }

    /// The greatest length of any of `vectors` at every second node of the element whose nodes start at `first`.
    /// It is NaN if any is.
    pub(super) fn largest_norm(&self, first: usize, vectors: &[f64]) -> f64 {
        let mut largest = 0.0;
        for vector in vectors.chunks(self.n) {
            for place in (first..first + NODES).step_by(2) {
                let length = self.norm(place, vector);
                if length > largest || length.is_nan() {
                    largest = length;
                }
            }
        }
        largest
    }

    /// The largest difference of any place's metric from the first's, with each axis scaled to unit length.
    pub(super) fn metric_spread(&self) -> f64 {
        let places = self.values.len() / (self.matrices * self.n * self.n);
        let mut largest = 0.0f64;
        for place in 1..places {
            for i in 0..self.n {
                for j in 0..=i {
                    let difference = (self.metric(place)[(i, j)] - self.metric(0)[(i, j)]).abs();
                    let relative = difference / self.scale_factor(0, i) / self.scale_factor(0, j);
                    largest = largest.max(relative);
                }
            }
        }
        largest
    }
}
