//! The rank of a numeric metric, and its null directions. Neither depends on the units of the coordinates.

use std::cmp::Ordering;

use super::tensor::Tensor;
use crate::error::{Cause, Error, Result};
use crate::expr::Name;
use crate::expr::printer::{decimal, rounded};
use crate::numeric::inaccurate;
use crate::special::Real;

#[derive(Clone, Debug, Default)]
pub(crate) struct Signature {
    pub rank: usize,
    pub is_indefinite: bool,
    pub null_directions: Vec<Vec<f64>>,
}

/// Symmetric elimination, always on the coordinate that has kept most of its length.
pub(super) fn signature<R: Real>(metric: &Tensor<R>, is_last: bool) -> Result<Signature> {
    let (n, mut rows) = (metric.dimension(), metric.rows());
    let mut directions: Vec<Vec<f64>> = (0..n).map(|i| (0..n).map(|j| f64::from(i == j)).collect()).collect();
    let mut left: Vec<usize> = (0..n).collect();
    loop {
        let kept = |i: &usize| rows[*i][*i].log2_size() - metric[[*i, *i]].log2_size();
        let clear = left.iter().rev().filter(|i| rows[**i][**i].sign() == Some(Ordering::Greater));
        let Some(pivot) = clear.max_by(|a, b| kept(a).total_cmp(&kept(b))).copied() else { break };
        left.retain(|i| *i != pivot);
        let (own, own_direction) = (rows[pivot].clone(), directions[pivot].clone());
        for i in left.iter().copied().filter(|i| !own[*i].is_zero()) {
            let factor = own[i].clone() / &own[pivot];
            left.iter().for_each(|j| rows[i][*j] = rows[i][*j].clone() - factor.clone() * &own[*j]);
            let is_noise = factor.sign().is_none();
            directions[i]
                .iter_mut()
                .zip(&own_direction)
                .for_each(|(entry, own)| *entry -= if is_noise { 0.0 } else { factor.mid() * own });
        }
    }
    let rest = || left.iter().flat_map(|i| left.iter().map(|j| (*i, *j, &rows[*i][*j])));
    let is_vanishing = |(i, j, entry): (usize, usize, &R)| {
        let scale = (metric[[i, i]].log2_size() + metric[[j, j]].log2_size()) / 2.0;
        entry.is_zero()
            || (is_last
                && entry.is_valid()
                && entry.sign().is_none()
                && entry.log2_radius() < scale.max(0.0) - R::bits() as f64 / 4.0)
    };
    let is_negative = left.iter().any(|i| rows[*i][*i].sign() == Some(Ordering::Less));
    let is_indefinite = is_negative
        || (rest().all(|entry| entry.0 != entry.1 || is_vanishing(entry))
            && rest().any(|entry| entry.2.sign().is_some_and(Ordering::is_ne)));
    if !is_indefinite && !rest().all(is_vanishing) {
        return Err(inaccurate("the rank of the metric"));
    }
    let null_directions = left
        .iter()
        .filter(|_| !is_indefinite)
        .map(|i| directions[*i].iter().map(|entry| rounded(*entry, 12) + 0.0).collect())
        .collect();
    Ok(Signature { rank: n - left.len(), is_indefinite, null_directions })
}

/// Says which combination of `parameters` cannot be identified.
pub(crate) fn describe_direction(direction: &[f64], parameters: &[impl AsRef<str>]) -> String {
    let moved: Vec<(&str, f64)> =
        parameters.iter().map(AsRef::as_ref).zip(direction.iter().copied()).filter(|(_, step)| *step != 0.0).collect();
    let [others @ .., (last, _)] = moved.as_slice() else { return String::new() };
    if others.is_empty() {
        return format!("changing {last} has no effect, to first order");
    }
    let names: Vec<&str> = others.iter().map(|pair| pair.0).collect();
    let steps: Vec<String> = moved.iter().map(|pair| decimal(rounded(pair.1 / moved[0].1, 4))).collect();
    format!("changing {} and {last} in the ratio {} has no effect, to first order", names.join(", "), steps.join(" : "))
}

impl Signature {
    pub(crate) fn singular(&self, what: impl std::fmt::Display, parameters: &[Name]) -> Error {
        let directions: Vec<String> =
            self.null_directions.iter().map(|direction| describe_direction(direction, parameters)).collect();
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
