//! Linear systems: by Gauss–Jordan elimination over any field, and by a damped Cholesky factor in doubles.

use nalgebra::{DMatrix, DVector};

use crate::real::Field;

/// The multiples of its own diagonal that are added to a matrix, in turn, until it is safely positive definite.
const DAMPINGS: [f64; 6] = [0.0, 1e-10, 1e-6, 1e-2, 1.0, 1e2];
/// A squared pivot below this share of its diagonal entry is mostly rounding error.
const LEAST_PIVOT: f64 = 1e-14;
/// A diagonal entry of zero could not be damped, so each counts as at least this share of the greatest.
const LEAST_DIAGONAL_SHARE: f64 = 1e-24;
/// And as at least this, which can be damped without underflow.
const LEAST_DIAGONAL: f64 = 1e-280;

/// Solves `rows`, a square matrix followed by its right-hand sides. Gives the solutions row by row, and the
/// determinant up to its sign.
///
/// `merit` rates a candidate pivot, or is `None` where that may be zero. The first of the best is taken. There is no
/// solution if a column has no candidate.
pub(crate) fn solve<F: Field>(
    mut rows: Vec<Vec<F>>,
    merit: impl Fn(&F) -> Option<f64>,
) -> Option<(Vec<Vec<F>>, F)> {
    let n = rows.len();
    let one = rows.first()?[0].ratio(1, 1);
    let mut determinant = one.clone();

    for column in 0..n {
        // Of equals `max_by` takes the last, so the rows are reversed.
        let rated = (column..n)
            .rev()
            .filter_map(|row| Some((row, merit(&rows[row][column])?)));
        let (best, _) = rated.max_by(|(_, a), (_, b)| a.total_cmp(b))?;
        rows.swap(column, best);

        let inverse = one.clone() / &rows[column][column];
        determinant = determinant * &rows[column][column];
        eliminate(&mut rows, column, &inverse);
    }

    let solutions = rows.into_iter().map(|mut row| row.split_off(n));
    Some((solutions.collect(), determinant))
}

/// Scales the pivot's row by `inverse`, and subtracts multiples of it from the others. Only the entries to the right
/// of `column` are written, since the rest are not read again.
fn eliminate<F: Field>(rows: &mut [Vec<F>], column: usize, inverse: &F) {
    let scaled: Vec<F> = rows[column][column + 1..]
        .iter()
        .map(|entry| entry.clone() * inverse)
        .collect();

    for (index, row) in rows.iter_mut().enumerate() {
        let factor = row[column].clone();
        for (entry, own) in row[column + 1..].iter_mut().zip(&scaled) {
            if index == column {
                *entry = own.clone();
            } else if !factor.is_zero() && !own.is_zero() {
                *entry = entry.clone() - factor.clone() * own;
            }
        }
    }
}

/// Solves (`matrix` + `ridge`·I) x = `right`, for a positive semidefinite matrix such as a metric.
///
/// If that is singular, a multiple of its diagonal is added too, as Levenberg (1944) and Marquardt (1963) do. Unlike a
/// multiple of I, this does not depend on the units of the unknowns.
pub(crate) fn damped_solve(
    matrix: &DMatrix<f64>,
    right: &DVector<f64>,
    ridge: f64,
) -> Option<DVector<f64>> {
    let floor = (LEAST_DIAGONAL_SHARE * matrix.diagonal().amax()).max(LEAST_DIAGONAL);
    let diagonal = matrix.diagonal().map(|entry| entry.abs().max(floor));
    let is_sound = |(pivot, entry): (&f64, &f64)| pivot * pivot > LEAST_PIVOT * entry;

    for damping in DAMPINGS {
        let added = diagonal.map(|entry| entry * damping + ridge);
        let Some(factor) = (matrix + DMatrix::from_diagonal(&added)).cholesky() else {
            continue;
        };

        let pivots = factor.l_dirty().diagonal();
        if pivots.iter().zip(&diagonal).all(is_sound) {
            return Some(factor.solve(right));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use nalgebra::{dmatrix, dvector};

    use super::*;
    use crate::real::{Ball, Real};

    fn solve_numbers(rows: &[[f64; 3]]) -> Option<(Vec<Vec<Ball>>, Ball)> {
        let rows = rows.iter().map(|row| row.map(Ball::exact).to_vec());
        let size = |pivot: &Ball| (pivot.mid() != 0.0).then(|| pivot.mid().abs());
        solve(rows.collect(), size)
    }

    #[test]
    fn elimination_pivots_past_a_zero_and_refuses_a_singular_matrix() {
        let (solutions, determinant) = solve_numbers(&[[0.0, 2.0, 6.0], [4.0, 1.0, 11.0]]).unwrap();
        assert_eq!([solutions[0][0].mid(), solutions[1][0].mid()], [2.0, 3.0]);
        assert_eq!(determinant.mid().abs(), 8.0);

        assert!(solve_numbers(&[[1.0, 2.0, 1.0], [2.0, 4.0, 1.0]]).is_none());
    }

    #[test]
    fn only_a_singular_matrix_is_damped() {
        let badly_scaled = dmatrix![4.0, 0.0; 0.0, 2f64.powi(-60)];
        let solution = damped_solve(&badly_scaled, &dvector![2.0, 1.0], 0.0).unwrap();
        assert_eq!(solution, dvector![0.5, 2f64.powi(60)]);

        // Of all the solutions of x + y = 2, damping gives the shortest.
        let singular = dmatrix![1.0, 1.0; 1.0, 1.0];
        let solution = damped_solve(&singular, &dvector![2.0, 2.0], 0.0).unwrap();
        assert!((solution - dvector![1.0, 1.0]).amax() < 1e-5);

        assert_eq!(damped_solve(&dmatrix![f64::NAN], &dvector![1.0], 0.0), None);
    }
}
