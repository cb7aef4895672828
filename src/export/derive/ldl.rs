//! The LDLᵀ factorisation of a matrix of formulas, with nothing simplified and everything shared.
//!
//! A positive definite matrix needs no exchange of rows, so the same O(n³) operations serve every point.

use crate::expr::{Expr, Func};
use crate::geometry::{Quantity, Tensor};
use crate::real::Field;

/// Formulas as they are built, with only numbers folded.
impl Field for Expr {
    fn ratio(&self, numerator: i32, denominator: u32) -> Self {
        Self::fraction(numerator.into(), denominator.into())
    }

    fn is_zero(&self) -> bool {
        Self::is_zero(self)
    }

    fn total(&self, terms: impl Iterator<Item = Self>) -> Self {
        Self::sum(terms)
    }
}

/// `value` as one operand, so that the sums and products which use it share it and do not each take it apart.
pub(super) fn shared(value: Expr) -> Expr {
    if value.terms().len() > 1 || value.factors().len() > 1 {
        value.apply(Func::Grouped)
    } else {
        value
    }
}

/// g = L D Lᵀ, where L has ones on its diagonal.
pub(super) struct Ldl {
    /// The rows of L, to the left of the diagonal.
    lower: Vec<Vec<Expr>>,
    /// The diagonal of D. They are all positive exactly if g is positive definite.
    pub pivots: Vec<Expr>,
}

impl Ldl {
    pub(super) fn of(matrix: &Tensor<Expr>) -> Self {
        let mut lower: Vec<Vec<Expr>> = Vec::new();
        let mut pivots: Vec<Expr> = Vec::new();

        for i in 0..matrix.dimension() {
            // Row i of L D.
            let mut scaled: Vec<Expr> = Vec::new();
            for (j, earlier) in lower.iter().enumerate() {
                scaled.push(less_products(&matrix[[i, j]], &scaled, earlier));
            }

            let quotient = |(entry, pivot): (&Expr, &Expr)| shared(entry / pivot);
            let row: Vec<Expr> = scaled.iter().zip(&pivots).map(quotient).collect();
            pivots.push(less_products(&matrix[[i, i]], &scaled, &row));
            lower.push(row);
        }
        Self { lower, pivots }
    }

    /// g⁻¹ = Mᵀ D⁻¹ M, where M = L⁻¹.
    pub(super) fn inverse(&self) -> Tensor<Expr> {
        let n = self.pivots.len();
        let columns: Vec<Vec<Expr>> = (0..n).map(|j| self.column_of_inverse(j)).collect();

        let entry = |at: &[usize]| {
            let term = |k: usize| {
                let scaled = shared(&columns[at[1]][k] / &self.pivots[k]);
                &columns[at[0]][k] * scaled
            };
            shared(Expr::sum((at[1]..n).map(term)))
        };
        let shape = Quantity::InverseMetric.shape();
        shape.fill_field(n, &Expr::from(0), entry)
    }

    /// Column `j` of L⁻¹, by forward substitution.
    fn column_of_inverse(&self, j: usize) -> Vec<Expr> {
        let mut column = Vec::new();
        for (i, row) in self.lower.iter().enumerate() {
            column.push(less_products(&i32::from(i == j).into(), row, &column));
        }
        column
    }
}

/// `start` less the dot product of `left` and `right`.
fn less_products(start: &Expr, left: &[Expr], right: &[Expr]) -> Expr {
    let products = left.iter().zip(right).map(|(a, b)| -(a * b));
    shared(Expr::sum(std::iter::once(start.clone()).chain(products)))
}
