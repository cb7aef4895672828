//! Gauss–Jordan elimination over any field.

use crate::real::Field;

/// Solves `rows`, a square matrix followed by its right-hand sides. Gives the solutions row by row, and the
/// determinant up to its sign. `merit` rates a candidate pivot, or is `None` where it may be zero.
pub(crate) fn solve<F: Field>(
    mut rows: Vec<Vec<F>>,
    merit: impl Fn(&F) -> Option<f64>,
) -> Option<(Vec<Vec<F>>, F)> {
    let (n, one) = (rows.len(), rows.first()?[0].ratio(1, 1));
    let mut determinant = one.clone();
    for column in 0..n {
        let rated = (column..n)
            .rev()
            .filter_map(|row| Some((row, merit(&rows[row][column])?)));
        let (best, _) = rated.max_by(|a, b| a.1.total_cmp(&b.1))?;
        rows.swap(column, best);
        let inverse = one.clone() / &rows[column][column];
        determinant = determinant * &rows[column][column];
        let pivot: Vec<F> = rows[column][column + 1..]
            .iter()
            .map(|entry| entry.clone() * &inverse)
            .collect();
        for (index, row) in rows.iter_mut().enumerate() {
            let factor = row[column].clone();
            for (entry, own) in row[column + 1..].iter_mut().zip(&pivot) {
                if index == column {
                    *entry = own.clone();
                } else if !factor.is_zero() && !own.is_zero() {
                    *entry = entry.clone() - factor.clone() * own;
                }
            }
        }
    }
    Some((
        rows.into_iter().map(|mut row| row.split_off(n)).collect(),
        determinant,
    ))
}
