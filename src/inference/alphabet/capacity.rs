//! The capacity of a channel: the greatest mutual information between its input and its output.

use nalgebra::{DMatrix, DVector};

use super::blahut_arimoto::{ACCURACY, Assessment, maximise, unconverged};
use super::measures::{check, kl_sum};
use crate::error::{Error, Result};

/// The mutual information is the mean divergence of a row from the output's distribution, and the capacity is at most
/// the greatest such divergence.
fn assess(channel: &DMatrix<f64>, input: &DVector<f64>) -> Assessment {
    let output = channel.tr_mul(input);
    let divergences = DVector::from_fn(input.len(), |x, _| kl_sum(channel.row(x), &output));
    let information = input.dot(&divergences);

    Assessment {
        value: information,
        gap: divergences.max() - information,
        log_update: divergences,
    }
}

/// The capacity of a channel, within 10⁻¹⁰, and an input distribution that achieves it, by the method of Blahut (1972)
/// and Arimoto (1972).
///
/// ```
/// use divgeo::{alphabet, nalgebra::DMatrix};
///
/// let z_channel = DMatrix::from_row_slice(2, 2, &[1.0, 0.0, 0.5, 0.5]);
/// let (capacity, input) = alphabet::capacity(&z_channel)?;
/// assert!((capacity - 1.25f64.ln()).abs() < 1e-9 && (input[1] - 0.4).abs() < 1e-6);
/// # Ok::<(), divgeo::Error>(())
/// ```
///
/// # Errors
///
/// [`Input`](crate::ErrorKind::Input) if the channel is empty or a row is not a distribution, and
/// [`NotComputed`](crate::ErrorKind::NotComputed) if the work runs out first.
pub fn capacity(channel: &DMatrix<f64>) -> Result<(f64, Vec<f64>)> {
    if channel.is_empty() {
        return Err(Error::input("the channel is empty"));
    }
    for row in channel.row_iter() {
        check("each row of the channel", row)?;
    }

    let best = maximise(channel.nrows(), channel.len(), |input| {
        assess(channel, input)
    })?;
    let Assessment { value, gap, .. } = best.assessment;
    if gap <= ACCURACY {
        Ok((value, best.distribution.as_slice().into()))
    } else {
        Err(unconverged("the capacity", gap))
    }
}
