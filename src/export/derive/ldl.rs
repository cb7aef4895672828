//! The LDLᵀ factorisation of a matrix of formulas, with nothing simplified and everything shared.
//!
//! A positive definite matrix needs no exchange of rows, so the same O(n³) operations serve every point.

use crate::export::operand::grouped;
use crate::expr::{Expr, Func, Node};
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

/// g = L D Lᵀ, where L has ones on its diagonal.
pub(in crate::export) struct Ldl {
    /// g. Each entry is one operand, which stays whole in whatever is made from it.
    pub matrix: Tensor<Expr>,
    /// The diagonal of D. They are all positive exactly if g is positive definite.
    pub pivots: Vec<Expr>,
    /// The columns of M = L⁻¹.
    pub columns_of_inverse: Vec<Vec<Expr>>,
    /// g⁻¹ = Mᵀ D⁻¹ M.
    pub inverse: Tensor<Expr>,
}

impl Ldl {
    pub(in crate::export) fn of(matrix: &Tensor<Expr>) -> Self {
        let n = matrix.dimension();
        let matrix = matrix.map(|entry| match entry.node() {
            Node::Call(Func::Grouped, _) => entry.clone(),
            _ => entry.apply(Func::Grouped),
        });

        // The rows of L, to the left of the diagonal.
        let mut lower: Vec<Vec<Expr>> = Vec::new();
        let mut pivots: Vec<Expr> = Vec::new();
        for i in 0..n {
            // Row i of L D.
            let mut scaled: Vec<Expr> = Vec::new();
            for (j, earlier) in lower.iter().enumerate() {
                scaled.push(less_products(&matrix[[i, j]], &scaled, earlier));
            }

            let quotient = |(entry, pivot): (&Expr, &Expr)| grouped(&(entry / pivot));
            let row: Vec<Expr> = scaled.iter().zip(&pivots).map(quotient).collect();
            pivots.push(less_products(&matrix[[i, i]], &scaled, &row));
            lower.push(row);
        }

        let columns: Vec<Vec<Expr>> = (0..n).map(|j| column_of_inverse(&lower, j)).collect();
        Self {
            inverse: inverse(&columns, &pivots),
            columns_of_inverse: columns,
            matrix,
            pivots,
        }
    }
}

/// Column `j` of L⁻¹, by forward substitution.
fn column_of_inverse(lower: &[Vec<Expr>], j: usize) -> Vec<Expr> {
    let mut column = Vec::new();
    for (i, row) in lower.iter().enumerate() {
        column.push(less_products(&i32::from(i == j).into(), row, &column));
    }
    column
}

/// Mᵀ D⁻¹ M, from the `columns` of M.
fn inverse(columns: &[Vec<Expr>], pivots: &[Expr]) -> Tensor<Expr> {
    let divided = |column: &Vec<Expr>| {
        let quotients = column
            .iter()
            .zip(pivots)
            .map(|(entry, pivot)| grouped(&(entry / pivot)));
        quotients.collect::<Vec<Expr>>()
    };
    let scaled: Vec<Vec<Expr>> = columns.iter().map(divided).collect();

    let entry = |at: &[usize]| {
        let products = columns[at[0]]
            .iter()
            .zip(&scaled[at[1]])
            .map(|(a, b)| a * b);
        grouped(&Expr::sum(products))
    };
    let shape = Quantity::InverseMetric.shape();
    shape.fill_field(pivots.len(), &0.into(), entry)
}

/// `start` less the dot product of `left` and `right`.
fn less_products(start: &Expr, left: &[Expr], right: &[Expr]) -> Expr {
    let products = left.iter().zip(right).map(|(a, b)| -(a * b));
    grouped(&Expr::sum(std::iter::once(start.clone()).chain(products)))
}
