//! The rank of a numeric metric, and its null directions. Neither depends on the units of the coordinates.

use std::cmp::Ordering;
use std::fmt;

use super::tensor::Tensor;
use crate::error::{Cause, Error, Result};
use crate::expr::Name;
use crate::expr::printer::{decimal, rounded};
use crate::real::Real;
use crate::tape::inaccurate;

/// The digits kept in a null direction. Later ones are rounding error.
const DIRECTION_DIGITS: usize = 12;
/// The digits of a null direction that a message shows.
const SHOWN_DIGITS: usize = 4;

/// What is known of the signs of a metric's eigenvalues. The default says nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Signature {
    /// Unless the null directions make up the rest of the dimension, this is only a lower bound.
    pub rank: usize,
    /// Whether some direction has a negative squared length.
    pub is_indefinite: bool,
    pub null_directions: Vec<Vec<f64>>,
}

impl Signature {
    /// Whether the rank is exact, and not only a lower bound.
    pub(crate) fn is_known(&self, dimension: usize) -> bool {
        self.rank + self.null_directions.len() == dimension
    }

    pub(super) fn is_singular(&self) -> bool {
        !self.null_directions.is_empty()
    }

    /// The refusal of `what`, which needs the inverse of this singular metric.
    pub(crate) fn singular(&self, what: impl fmt::Display, parameters: &[Name]) -> Error {
        let directions: Vec<String> = self
            .null_directions
            .iter()
            .map(|direction| describe_direction(direction, parameters))
            .collect();
        let message = format!(
            "{what} does not exist here, because the metric is singular, with rank {} of {}: {}",
            self.rank,
            parameters.len(),
            directions.join("; ")
        );
        Error::nonexistent(message).caused_by(Cause::Singular)
    }

    /// Refuses an indefinite metric. A singular one passes.
    pub(crate) fn require_definite(&self) -> Result<()> {
        if self.is_indefinite {
            return Err(Error::nonexistent(
                "the metric is not positive semidefinite: the divergence is negative in some direction",
            ));
        }
        Ok(())
    }
}

/// What numbers show of a signature.
pub(crate) struct Elimination {
    pub signature: Signature,
    /// If not, the null directions are merely those whose length could not be told from zero.
    pub is_proved: bool,
}

/// The signature by LDLᵀ factorisation with diagonal pivoting, which goes on while some pivot is surely positive.
pub(crate) fn eliminate<R: Real>(metric: &Tensor<R>) -> Result<Elimination> {
    let mut complement = SchurComplement::new(metric);
    while let Some(pivot) = complement.best_pivot(metric) {
        complement.eliminate(pivot);
    }
    if !complement.entries().all(Real::is_valid) {
        return Err(inaccurate("the rank of the metric"));
    }

    let is_indefinite = complement.has_negative_minor();
    let null_directions = if is_indefinite {
        Vec::new()
    } else {
        complement.directions()
    };
    Ok(Elimination {
        is_proved: is_indefinite || complement.entries().all(R::is_zero),
        signature: Signature {
            rank: metric.dimension() - complement.remaining.len(),
            is_indefinite,
            null_directions,
        },
    })
}

/// The metric on the directions that are orthogonal to every pivot so far.
struct SchurComplement<R> {
    /// The coordinates that have not been a pivot. Only their rows, columns and directions still count.
    remaining: Vec<usize>,
    matrix: Vec<Vec<R>>,
    /// Each coordinate's axis, less its projections on the pivots.
    directions: Vec<Vec<f64>>,
}

impl<R: Real> SchurComplement<R> {
    fn new(metric: &Tensor<R>) -> Self {
        let n = metric.dimension();
        let axis = |i: usize| (0..n).map(|j| f64::from(i == j)).collect();
        Self {
            remaining: (0..n).collect(),
            matrix: metric.rows(),
            directions: (0..n).map(axis).collect(),
        }
    }

    /// The coordinate that has kept the greatest share of its length in `metric`, or the first of several.
    fn best_pivot(&self, metric: &Tensor<R>) -> Option<usize> {
        let log2_share = |i: usize| self.matrix[i][i].log2_size() - metric[[i, i]].log2_size();
        self.remaining
            .iter()
            .copied()
            .rev()
            .filter(|&i| self.matrix[i][i].sign() == Some(Ordering::Greater))
            .max_by(|&a, &b| log2_share(a).total_cmp(&log2_share(b)))
    }

    /// One step of symmetric elimination with the pivot p: A_ij −= A_pi A_pj/A_pp, and d_i −= d_p A_pi/A_pp for the
    /// directions d.
    fn eliminate(&mut self, pivot: usize) {
        self.remaining.retain(|i| *i != pivot);
        let pivot_row = std::mem::take(&mut self.matrix[pivot]);
        let pivot_direction = std::mem::take(&mut self.directions[pivot]);

        for &i in &self.remaining {
            if pivot_row[i].is_zero() {
                continue;
            }

            let factor = pivot_row[i].clone() / &pivot_row[pivot];
            for &j in &self.remaining {
                self.matrix[i][j] = self.matrix[i][j].clone() - factor.clone() * &pivot_row[j];
            }

            // A factor that may be zero must not bring a coordinate into the direction.
            if factor.sign().is_some() {
                for (entry, along_pivot) in self.directions[i].iter_mut().zip(&pivot_direction) {
                    *entry -= factor.mid() * along_pivot;
                }
            }
        }
    }

    /// Every pair of remaining coordinates.
    fn places(&self) -> impl Iterator<Item = (usize, usize)> {
        let row = |&i: &usize| self.remaining.iter().map(move |&j| (i, j));
        self.remaining.iter().flat_map(row)
    }

    fn entries(&self) -> impl Iterator<Item = &R> {
        self.places().map(|(i, j)| &self.matrix[i][j])
    }

    /// Whether a principal minor of order one or two is surely negative.
    fn has_negative_minor(&self) -> bool {
        self.places().any(|(i, j)| {
            let minor = if i == j {
                self.matrix[i][i].clone()
            } else {
                self.matrix[i][i].clone() * &self.matrix[j][j] - self.matrix[i][j].square()
            };
            minor.sign() == Some(Ordering::Less)
        })
    }

    /// The directions of the remaining coordinates, fit to be shown.
    fn directions(&self) -> Vec<Vec<f64>> {
        // Adding zero turns −0 into 0.
        let tidy = |entry: &f64| rounded(*entry, DIRECTION_DIGITS) + 0.0;
        self.remaining
            .iter()
            .map(|&i| self.directions[i].iter().map(tidy).collect())
            .collect()
    }
}

/// Says which combination of `parameters` cannot be identified.
pub(crate) fn describe_direction(direction: &[f64], parameters: &[impl AsRef<str>]) -> String {
    let (names, steps): (Vec<&str>, Vec<f64>) = parameters
        .iter()
        .map(AsRef::as_ref)
        .zip(direction.iter().copied())
        .filter(|(_, step)| *step != 0.0)
        .unzip();

    match names.as_slice() {
        [] => String::new(),
        [only] => format!("changing {only} has no effect, to first order"),
        [others @ .., last] => {
            let ratios: Vec<String> = steps
                .iter()
                .map(|step| decimal(rounded(step / steps[0], SHOWN_DIGITS)))
                .collect();
            format!(
                "changing {} and {last} in the ratio {} has no effect, to first order",
                others.join(", "),
                ratios.join(" : ")
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::real::Ball;

    fn eliminated(entries: [f64; 4]) -> Elimination {
        let metric = Tensor {
            dimension: 2,
            order: 2,
            entries: entries.map(Ball::exact).into(),
        };
        eliminate(&metric).unwrap()
    }

    #[test]
    fn the_rank_does_not_depend_on_units() {
        let found = eliminated([1e-200, 0.5, 0.5, 1e200]);
        assert!(found.is_proved);
        assert_eq!(found.signature.rank, 2);
    }

    #[test]
    fn a_singular_metric_gives_its_null_direction() {
        let signature = eliminated([1.0, 2.0, 2.0, 4.0]).signature;
        assert_eq!(signature.null_directions, [[-2.0, 1.0]]);
        assert_eq!(
            describe_direction(&signature.null_directions[0], &["a", "b"]),
            "changing a and b in the ratio 1 : -0.5 has no effect, to first order"
        );
    }

    #[test]
    fn a_zero_diagonal_does_not_hide_an_indefinite_metric() {
        let signature = eliminated([0.0, 1.0, 1.0, 0.0]).signature;
        assert!(signature.require_definite().is_err());
        assert!(!signature.is_singular());
    }
}
