//! The rank of a numeric metric, and its null directions. Neither depends on the units of the coordinates.

use std::cmp::Ordering;

use super::tensor::Tensor;
use crate::error::{Cause, Error, Result};
use crate::expr::Name;
use crate::expr::printer::{decimal, rounded};
use crate::real::Real;
use crate::tape::inaccurate;

#[derive(Clone, Debug, Default)]
pub(crate) struct Signature {
    /// Unless the null directions make up the rest of the dimension, this is only a lower bound.
    pub rank: usize,
    pub is_indefinite: bool,
    pub null_directions: Vec<Vec<f64>>,
}

/// What numbers show of a signature.
pub(crate) struct Elimination {
    pub signature: Signature,
    /// If not, the null directions are merely those whose length could not be told from zero.
    pub is_proved: bool,
}

/// Symmetric elimination, always on the coordinate that has kept most of its length.
pub(crate) fn eliminate<R: Real>(metric: &Tensor<R>) -> Result<Elimination> {
    let (n, mut rows) = (metric.dimension(), metric.rows());
    let mut directions: Vec<Vec<f64>> = (0..n)
        .map(|i| (0..n).map(|j| f64::from(i == j)).collect())
        .collect();
    let mut left: Vec<usize> = (0..n).collect();
    loop {
        let kept = |i: &usize| rows[*i][*i].log2_size() - metric[[*i, *i]].log2_size();
        let clear = left
            .iter()
            .rev()
            .filter(|i| rows[**i][**i].sign() == Some(Ordering::Greater));
        let Some(pivot) = clear.max_by(|a, b| kept(a).total_cmp(&kept(b))).copied() else {
            break;
        };
        left.retain(|i| *i != pivot);
        let (own, own_direction) = (rows[pivot].clone(), directions[pivot].clone());
        for i in left.iter().copied().filter(|i| !own[*i].is_zero()) {
            let factor = own[i].clone() / &own[pivot];
            left.iter()
                .for_each(|j| rows[i][*j] = rows[i][*j].clone() - factor.clone() * &own[*j]);
            let is_noise = factor.sign().is_none();
            directions[i]
                .iter_mut()
                .zip(&own_direction)
                .for_each(|(entry, own)| *entry -= if is_noise { 0.0 } else { factor.mid() * own });
        }
    }
    let rest = || {
        left.iter()
            .flat_map(|i| left.iter().map(|j| (*i, *j, &rows[*i][*j])))
    };
    if !rest().all(|(.., entry)| entry.is_valid()) {
        return Err(inaccurate("the rank of the metric"));
    }

    let has_negative_minor = |(i, j, entry): (usize, usize, &R)| {
        let minor = if i == j {
            entry.clone()
        } else {
            rows[i][i].clone() * &rows[j][j] - entry.square()
        };
        minor.sign() == Some(Ordering::Less)
    };
    let is_indefinite = rest().any(has_negative_minor);
    let is_proved = is_indefinite || rest().all(|(.., entry)| entry.is_zero());
    let null_directions = left
        .iter()
        .filter(|_| !is_indefinite)
        .map(|i| {
            directions[*i]
                .iter()
                .map(|entry| rounded(*entry, 12) + 0.0)
                .collect()
        })
        .collect();
    Ok(Elimination {
        signature: Signature {
            rank: n - left.len(),
            is_indefinite,
            null_directions,
        },
        is_proved,
    })
}

/// Says which combination of `parameters` cannot be identified.
pub(crate) fn describe_direction(direction: &[f64], parameters: &[impl AsRef<str>]) -> String {
    let moved: Vec<(&str, f64)> = parameters
        .iter()
        .map(AsRef::as_ref)
        .zip(direction.iter().copied())
        .filter(|(_, step)| *step != 0.0)
        .collect();
    let [others @ .., (last, _)] = moved.as_slice() else {
        return String::new();
    };
    if others.is_empty() {
        return format!("changing {last} has no effect, to first order");
    }
    let names: Vec<&str> = others.iter().map(|pair| pair.0).collect();
    let steps: Vec<String> = moved
        .iter()
        .map(|pair| decimal(rounded(pair.1 / moved[0].1, 4)))
        .collect();
    format!(
        "changing {} and {last} in the ratio {} has no effect, to first order",
        names.join(", "),
        steps.join(" : ")
    )
}

impl Signature {
    pub(crate) fn is_known(&self, dimension: usize) -> bool {
        self.rank + self.null_directions.len() == dimension
    }

    pub(crate) fn singular(&self, what: impl std::fmt::Display, parameters: &[Name]) -> Error {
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

    pub(crate) fn require_definite(&self) -> Result<()> {
        if self.is_indefinite {
            Err(Error::nonexistent(
                "the metric is not positive semidefinite: the divergence is negative in some direction",
            ))
        } else {
            Ok(())
        }
    }
}
