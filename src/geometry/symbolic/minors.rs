//! The inverse of a small metric by cofactors, which divides only once.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::geometry::quantity::Quantity;
use crate::geometry::tensor::Tensor;
use crate::real::Field;

/// A larger matrix has too many minors, and is left to elimination.
pub(super) const MAX_DIMENSION: usize = 4;

/// The minors of a symmetric matrix, each worked out once.
pub(super) struct Minors<'m, F> {
    matrix: &'m Tensor<F>,
    known: RefCell<FxHashMap<[Vec<usize>; 2], F>>,
}

impl<'m, F: Field> Minors<'m, F> {
    pub(super) fn of(matrix: &'m Tensor<F>) -> Self {
        Self {
            matrix,
            known: RefCell::default(),
        }
    }

    pub(super) fn determinant(&self) -> F {
        self.cofactor(&[], &[])
    }

    /// The signed minor that is left without these rows and columns.
    pub(super) fn cofactor(&self, rows: &[usize], columns: &[usize]) -> F {
        let without = |gone: &[usize]| -> Vec<usize> {
            let all = 0..self.matrix.dimension();
            all.filter(|index| !gone.contains(index)).collect()
        };
        let minor = self.minor(without(rows), without(columns));

        let is_even = rows.iter().chain(columns).sum::<usize>() % 2 == 0;
        if is_even { minor } else { -minor }
    }

    /// Each cofactor, as `divide` divides it by the determinant.
    pub(super) fn inverse(&self, divide: impl Fn(F) -> F) -> Tensor<F> {
        let shape = Quantity::InverseMetric.shape();
        shape.fill_field(self.matrix.dimension(), &self.matrix[[0, 0]], |at| {
            divide(self.cofactor(&at[..1], &at[1..]))
        })
    }

    /// By Laplace's expansion along the first row.
    fn minor(&self, rows: Vec<usize>, columns: Vec<usize>) -> F {
        let like = &self.matrix[[0, 0]];
        let mut key = [rows, columns];
        key.sort();
        let [rows, columns] = &key;
        let Some((&row, other_rows)) = rows.split_first() else {
            return like.ratio(1, 1);
        };
        if let Some(known) = self.known.borrow().get(&key) {
            return known.clone();
        }

        let mut terms = Vec::new();
        for (place, &column) in columns.iter().enumerate() {
            let entry = &self.matrix[[row, column]];
            if entry.is_zero() {
                continue;
            }
            let other_columns = [&columns[..place], &columns[place + 1..]].concat();
            let term = self.minor(other_rows.to_vec(), other_columns) * entry;
            terms.push(if place % 2 == 0 { term } else { -term });
        }

        let minor = like.total(terms.into_iter());
        self.known.borrow_mut().insert(key, minor.clone());
        minor
    }
}
