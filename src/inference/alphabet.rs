//! Information on finite alphabets, in nats, with 0 log 0 = 0.
//!
//! A distribution is a slice of probabilities. A channel has a row for each input, which is a distribution on the
//! outputs.
//!
//! ```
//! use divgeo::{alphabet, nalgebra::dmatrix};
//! let z_channel = dmatrix![1.0, 0.0; 0.5, 0.5];
//! let (capacity, input) = alphabet::capacity(&z_channel)?;
//! assert!((capacity - 1.25f64.ln()).abs() < 1e-9 && (input[1] - 0.4).abs() < 1e-6);
//! # Ok::<(), divgeo::Error>(())
//! ```

use nalgebra::{DMatrix, DVector};

use crate::error::{Error, Result};

/// Alternating projections stop when bounds from above and below are this close.
const GAP: f64 = 1e-10;
/// The limit on their work, in multiplications.
const BUDGET: usize = 2_000_000_000;

fn check<'a>(what: &str, probabilities: impl IntoIterator<Item = &'a f64>) -> Result<()> {
    let total = probabilities
        .into_iter()
        .try_fold(0.0, |total, p| (*p >= 0.0).then_some(total + p));
    match total {
        Some(total) if (total - 1.0).abs() <= 1e-9 => Ok(()),
        Some(total) => Err(Error::input(format!("{what} must sum to 1, not {total}"))),
        None => Err(Error::input(format!(
            "{what} has a negative or undefined probability"
        ))),
    }
}

fn check_pair(p: &[f64], q: &[f64]) -> Result<()> {
    if p.len() != q.len() {
        return Err(Error::input(format!(
            "the distributions have different lengths, {} and {}",
            p.len(),
            q.len()
        )));
    }
    check("the first distribution", p).and(check("the second distribution", q))
}

/// p log(p/q) − p + q, which is never negative, and keeps its digits when p is near q.
fn excess(p: f64, q: f64) -> f64 {
    match (p - q) / q {
        _ if p == 0.0 => q,
        gap if gap.abs() < 1e-3 => {
            q * gap
                * gap
                * (2..8)
                    .rev()
                    .fold(0.0, |tail, k| 1.0 / f64::from(k * (k - 1)) - gap * tail)
        }
        gap if gap.abs() < 0.5 => p * gap.ln_1p() - (p - q),
        _ => p * (p.ln() - q.ln()) - (p - q),
    }
}

/// The share of each of `size` symbols in `sample`.
pub fn empirical(sample: &[usize], size: usize) -> Result<Vec<f64>> {
    let mut counts = vec![0usize; size];
    for (index, symbol) in sample.iter().enumerate() {
        *counts.get_mut(*symbol).ok_or_else(|| {
            Error::outside(format!(
                "the symbol {symbol} is not in an alphabet of {size}"
            ))
            .at_index(index)
        })? += 1;
    }
    if sample.is_empty() {
        Err(Error::input("the sample is empty"))
    } else {
        Ok(counts
            .into_iter()
            .map(|count| count as f64 / sample.len() as f64)
            .collect())
    }
}

/// H(P).
pub fn entropy(p: &[f64]) -> Result<f64> {
    check("the distribution", p).map(|()| {
        p.iter()
            .filter(|p| **p > 0.0)
            .fold(0.0, |sum, p| sum - p * p.ln())
    })
}

/// KL(P‖Q), which is infinite if Q is zero where P is not.
pub fn kl(p: &[f64], q: &[f64]) -> Result<f64> {
    check_pair(p, q).map(|()| p.iter().zip(q).map(|(p, q)| excess(*p, *q)).sum())
}

/// Σ Q f(P/Q). Where f(0) is undefined, or Q is zero, the limit is taken.
pub fn f_divergence(p: &[f64], q: &[f64], f: impl Fn(f64) -> f64) -> Result<f64> {
    check_pair(p, q)?;
    // A limit that still moves this far out is infinite.
    let limit = |near: f64, nearer: f64| {
        if (nearer - near).abs() <= 1e-12 * (1.0 + near.abs()) {
            nearer
        } else {
            f64::INFINITY * if nearer.is_nan() { near } else { nearer - near }.signum()
        }
    };
    let term = |(p, q): (&f64, &f64)| match (*p > 0.0, *q > 0.0) {
        (true, true) => q * f(p / q),
        (true, false) => p * limit(f(1e100) / 1e100, f(1e150) / 1e150),
        (false, true) => {
            q * Some(f(0.0))
                .filter(|value| !value.is_nan())
                .unwrap_or_else(|| limit(f(1e-100), f(1e-150)))
        }
        (false, false) => 0.0,
    };
    Some(p.iter().zip(q).map(term).sum::<f64>())
        .filter(|sum| !sum.is_nan())
        .ok_or_else(|| Error::input("f is undefined at one of the ratios"))
}

/// I(X; Y), from the joint distribution with a row for each x.
pub fn mutual_information(joint: &DMatrix<f64>) -> Result<f64> {
    check("the joint distribution", joint)?;
    let independent = joint.column_sum() * joint.row_sum();
    Ok(joint
        .iter()
        .zip(&independent)
        .map(|(p, q)| excess(*p, *q))
        .sum())
}

fn unconverged(what: &str, gap: f64) -> Error {
    Error::not_computed(format!(
        "{what} did not converge within the limit on work: its bounds are still {gap:.1e} apart"
    ))
}

/// Multiplies `weights` by exp(`rate` × `pull`) and normalises. None falls to zero, from which it could not return.
fn reweigh(weights: &DVector<f64>, pull: &DVector<f64>, rate: f64) -> DVector<f64> {
    let most = pull.max();
    let moved = weights.zip_map(pull, |weight, pull| {
        (weight * (rate * (pull - most)).exp()).max(1e-100)
    });
    &moved / moved.sum()
}

/// Maximises a concave function on the simplex. `assess` gives its value, the logarithm of the classical update, and
/// a bound on how far the value is from the maximum. Longer steps than the classical one are kept when they gain.
fn alternate(
    size: usize,
    cost: usize,
    assess: impl Fn(&DVector<f64>) -> (f64, DVector<f64>, f64),
) -> (DVector<f64>, f64, f64) {
    let mut weights = DVector::from_element(size, 1.0 / size as f64);
    let ((mut value, mut pull, mut gap), mut rate) = (assess(&weights), 1.0f64);
    for _ in 0..BUDGET / (20 * cost + 500) {
        if gap <= GAP / 10.0 {
            break;
        }
        let trial = reweigh(&weights, &pull, rate);
        let next = assess(&trial);
        if rate == 1.0 || next.0 > value + 1e-15 || (next.0 > value - 1e-15 && next.2 < gap) {
            (weights, (value, pull, gap), rate) = (trial, next, rate * 1.5);
        } else {
            rate = (rate / 4.0).max(1.0);
        }
    }
    (weights, value, gap)
}

/// The capacity of a channel, within 10⁻¹⁰, and an input distribution that achieves it, by Blahut and Arimoto's method.
pub fn capacity(channel: &DMatrix<f64>) -> Result<(f64, Vec<f64>)> {
    if channel.is_empty() {
        return Err(Error::input("the channel is empty"));
    }
    channel
        .row_iter()
        .try_for_each(|row| check("each row of the channel", row))?;
    let (input, rate, gap) = alternate(channel.nrows(), channel.len(), |input| {
        let output = channel.tr_mul(input);
        let gains = DVector::from_iterator(
            input.len(),
            channel
                .row_iter()
                .map(|row| row.iter().zip(&output).map(|(p, q)| excess(*p, *q)).sum()),
        );
        (
            input.dot(&gains),
            gains.clone(),
            gains.max() - input.dot(&gains),
        )
    });
    if gap <= GAP {
        Ok((rate, input.as_slice().into()))
    } else {
        Err(unconverged("the capacity", gap))
    }
}

/// R(D), within 10⁻⁹: the least rate at which `source` can be described with mean distortion at most `level`.
/// `distortion` has a row for each source symbol and a column for each description.
pub fn rate_distortion(source: &[f64], distortion: &DMatrix<f64>, level: f64) -> Result<f64> {
    check("the source", source)?;
    if distortion.nrows() != source.len()
        || distortion.is_empty()
        || !distortion
            .iter()
            .chain([&level])
            .all(|cost| cost.is_finite())
    {
        return Err(Error::input(
            "the distortion needs a row of finite numbers for each source symbol, and a finite level",
        ));
    }
    let (p, least) = (
        DVector::from_column_slice(source),
        DVector::from_iterator(source.len(), distortion.row_iter().map(|row| row.min())),
    );
    let (extra, allowed) = (
        DMatrix::from_fn(p.len(), distortion.ncols(), |x, y| {
            distortion[(x, y)] - least[x]
        }),
        level - p.dot(&least),
    );
    if allowed < -1e-15 * level.abs() {
        return Err(Error::nonexistent(format!(
            "no code reaches a distortion of {level}: the least is {}",
            p.dot(&least)
        )));
    }
    let (allowed, free) = (allowed.max(0.0), extra.tr_mul(&p).min());
    // At a slope: the distortion and rate of one code, and a lower bound on R at the level.
    let at_slope = |slope: f64| {
        let kernel = extra.map(|cost| {
            if cost == 0.0 {
                1.0
            } else {
                (-slope * cost).exp()
            }
        });
        let (output, value, gap) = alternate(kernel.ncols(), kernel.len(), |output| {
            let totals = &kernel * output;
            let pull = kernel
                .tr_mul(&p.component_div(&totals))
                .map(|share| share.max(1e-300).ln());
            (p.dot(&totals.map(f64::ln)), pull.clone(), pull.max())
        });
        let spent = p
            .component_div(&(&kernel * &output))
            .dot(&(kernel.component_mul(&extra) * &output));
        let price = |distortion: f64| {
            if distortion == 0.0 {
                0.0
            } else {
                slope * distortion
            }
        };
        (
            [spent, -value - price(spent)],
            -value - gap - price(allowed),
        )
    };
    if allowed >= free {
        return Ok(0.0);
    }
    let ((mut fine, mut lower), mut coarse, mut slopes) =
        (at_slope(f64::INFINITY), [free, 0.0], [0.0, f64::INFINITY]);
    let mut gap = f64::INFINITY;
    for _ in 0..80 {
        // Sharing time between two codes gives the upper bound.
        let upper = fine[1] + (coarse[1] - fine[1]) * (allowed - fine[0]) / (coarse[0] - fine[0]);
        gap = upper - lower.max(0.0);
        if gap <= 10.0 * GAP {
            return Ok(upper - gap / 2.0);
        }
        let slope = ((fine[1] - coarse[1]) / (coarse[0] - fine[0])).clamp(slopes[0], slopes[1]);
        let (code, bound) = at_slope(slope);
        lower = lower.max(bound);
        if code[0] > allowed {
            (coarse, slopes[0]) = (code, slope)
        } else {
            (fine, slopes[1]) = (code, slope)
        }
    }
    Err(unconverged("the rate", gap))
}
