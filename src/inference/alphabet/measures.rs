//! The measures of information that are a single sum.

use nalgebra::DMatrix;

use crate::error::{Error, Result};

/// How far from 1 the probabilities may sum, which allows for decimals of ten places.
const SUM_TOLERANCE: f64 = 1e-9;

/// Below this relative gap between two probabilities, their term of KL is summed as a series up to this power.
const SERIES_GAP: f64 = 1e-3;
const SERIES_DEGREE: i32 = 7;
/// Below this one, the logarithm of their ratio is taken from the gap.
const NEAR_GAP: f64 = 0.5;

/// The limit of a function at 0 or at ∞ is judged from its values at these arguments.
const TOWARDS_ZERO: [f64; 2] = [1e-100, 1e-150];
const TOWARDS_INFINITY: [f64; 2] = [1e100, 1e150];
/// It is finite if they agree to this share of 1 + their size.
const SETTLED: f64 = 1e-12;
/// It is infinite if the second is larger by this factor, as it is for a logarithm or its square root.
const GROWING: f64 = 1.2;

/// Refuses `probabilities` that are no distribution. `what` names them.
pub(super) fn check<'a>(
    what: &str,
    probabilities: impl IntoIterator<Item = &'a f64>,
) -> Result<()> {
    let mut total = 0.0;
    for p in probabilities {
        if p.is_nan() || *p < 0.0 {
            let message = format!("{what} has a negative or undefined probability");
            return Err(Error::input(message));
        }
        total += p;
    }

    if (total - 1.0).abs() > SUM_TOLERANCE {
        return Err(Error::input(format!("{what} must sum to 1, not {total}")));
    }
    Ok(())
}

fn check_pair(p: &[f64], q: &[f64]) -> Result<()> {
    if p.len() != q.len() {
        return Err(Error::input(format!(
            "the distributions have different lengths, {} and {}",
            p.len(),
            q.len()
        )));
    }
    check("the first distribution", p)?;
    check("the second distribution", q)
}

/// p log(p/q) − p + q. These sum to KL, but unlike p log(p/q) none is negative, so their sum does not cancel.
fn kl_term(p: f64, q: f64) -> f64 {
    if p == 0.0 {
        return q;
    }

    let gap = (p - q) / q;
    if gap.abs() < SERIES_GAP {
        // (1 + x) log(1 + x) − x = Σ (−x)^k / (k (k − 1)), from k = 2.
        let horner = |tail: f64, k: i32| 1.0 / f64::from(k * (k - 1)) - gap * tail;
        q * gap * gap * (2..=SERIES_DEGREE).rev().fold(0.0, horner)
    } else if gap.abs() < NEAR_GAP {
        p * gap.ln_1p() - (p - q)
    } else {
        p * (p.ln() - q.ln()) - (p - q)
    }
}

/// KL(P‖Q), of distributions that have been checked.
pub(super) fn kl_sum<'a>(
    p: impl IntoIterator<Item = &'a f64>,
    q: impl IntoIterator<Item = &'a f64>,
) -> f64 {
    p.into_iter().zip(q).map(|(p, q)| kl_term(*p, *q)).sum()
}

/// The share of each of `size` symbols in `sample`.
///
/// ```
/// assert_eq!(divgeo::alphabet::empirical(&[0, 2, 2, 2], 3)?, [0.25, 0.0, 0.75]);
/// # Ok::<(), divgeo::Error>(())
/// ```
///
/// # Errors
///
/// [`Outside`](crate::ErrorKind::Outside), with its [index](Error::index), for a symbol that is not below `size`.
/// [`Input`](crate::ErrorKind::Input) if the sample is empty, and [`Limit`](crate::ErrorKind::Limit) if the alphabet
/// does not fit in memory.
pub fn empirical(sample: &[usize], size: usize) -> Result<Vec<f64>> {
    if sample.is_empty() {
        return Err(Error::input("the sample is empty"));
    }
    let mut shares = Vec::new();
    if shares.try_reserve_exact(size).is_err() {
        return Err(Error::limit(format!(
            "an alphabet of {size} does not fit in memory"
        )));
    }
    shares.resize(size, 0.0);

    for (index, symbol) in sample.iter().enumerate() {
        let Some(count) = shares.get_mut(*symbol) else {
            let message = format!("the symbol {symbol} is not in an alphabet of {size}");
            return Err(Error::outside(message).at_index(index));
        };
        *count += 1.0;
    }

    for share in &mut shares {
        *share /= sample.len() as f64;
    }
    Ok(shares)
}

/// The entropy H(P) = −Σ P log P.
///
/// ```
/// assert_eq!(divgeo::alphabet::entropy(&[0.5, 0.5, 0.0])?, 2f64.ln());
/// # Ok::<(), divgeo::Error>(())
/// ```
///
/// # Errors
///
/// [`Input`](crate::ErrorKind::Input) if `p` is not a distribution.
pub fn entropy(p: &[f64]) -> Result<f64> {
    check("the distribution", p)?;
    let possible = p.iter().filter(|p| **p > 0.0);
    Ok(possible.fold(0.0, |sum, p| sum - p * p.ln()))
}

/// KL(P‖Q) = Σ P log(P/Q), which is infinite if Q is zero where P is not.
///
/// ```
/// use divgeo::alphabet::kl;
///
/// assert!((kl(&[1.0, 0.0], &[0.5, 0.5])? - 2f64.ln()).abs() < 1e-15);
/// assert_eq!(kl(&[0.5, 0.5], &[1.0, 0.0])?, f64::INFINITY);
/// # Ok::<(), divgeo::Error>(())
/// ```
///
/// # Errors
///
/// [`Input`](crate::ErrorKind::Input) unless they are distributions of one length.
pub fn kl(p: &[f64], q: &[f64]) -> Result<f64> {
    check_pair(p, q)?;
    Ok(kl_sum(p, q))
}

/// The limit of a function that has these two values on its way there. It is NaN if they neither settle nor grow.
fn limit([near, nearer]: [f64; 2]) -> f64 {
    let has_settled = (nearer - near).abs() <= SETTLED * (1.0 + near.abs());
    let is_vanishing = nearer.abs() <= SETTLED && nearer.abs() <= near.abs();
    if nearer.is_finite() && (has_settled || is_vanishing) {
        return nearer;
    }

    // An overflow on the way gives NaN, where the value before it has the sign.
    if nearer.is_nan() {
        f64::INFINITY * near.signum()
    } else if nearer.abs() >= (GROWING * near.abs()).max(1.0) {
        f64::INFINITY * nearer.signum()
    } else {
        f64::NAN
    }
}

/// q f(p/q), or its limit where p or q is zero.
fn f_term(p: f64, q: f64, f: impl Fn(f64) -> f64) -> f64 {
    match (p > 0.0, q > 0.0) {
        (true, true) => q * f(p / q),
        (true, false) => p * limit(TOWARDS_INFINITY.map(|ratio| f(ratio) / ratio)),
        (false, true) => match f(0.0) {
            at_zero if at_zero.is_nan() => q * limit(TOWARDS_ZERO.map(f)),
            at_zero => q * at_zero,
        },
        (false, false) => 0.0,
    }
}

/// The f-divergence Σ Q f(P/Q) (Csiszár, 1967). Where f(0) is undefined, or Q is zero, the limit is taken.
///
/// ```
/// let total_variation = |ratio: f64| (ratio - 1.0).abs() / 2.0;
/// let divergence = divgeo::alphabet::f_divergence(&[0.5, 0.5, 0.0], &[0.0, 0.5, 0.5], total_variation)?;
/// assert!((divergence - 0.5).abs() < 1e-12);
/// # Ok::<(), divgeo::Error>(())
/// ```
///
/// # Errors
///
/// [`Input`](crate::ErrorKind::Input) unless they are distributions of one length, and `f` is defined at their ratios.
pub fn f_divergence(p: &[f64], q: &[f64], f: impl Fn(f64) -> f64) -> Result<f64> {
    check_pair(p, q)?;
    let sum: f64 = p.iter().zip(q).map(|(p, q)| f_term(*p, *q, &f)).sum();
    if sum.is_nan() {
        return Err(Error::input(
            "f is undefined at one of the ratios, or its limit there was not found",
        ));
    }
    Ok(sum)
}

/// I(X; Y), from the joint distribution with a row for each x.
///
/// ```
/// use divgeo::{alphabet, nalgebra::DMatrix};
///
/// let copied_bit = DMatrix::from_row_slice(2, 2, &[0.5, 0.0, 0.0, 0.5]);
/// assert!((alphabet::mutual_information(&copied_bit)? - 2f64.ln()).abs() < 1e-15);
/// # Ok::<(), divgeo::Error>(())
/// ```
///
/// # Errors
///
/// [`Input`](crate::ErrorKind::Input) unless all the entries together are a distribution.
pub fn mutual_information(joint: &DMatrix<f64>) -> Result<f64> {
    check("the joint distribution", joint)?;
    let independent = joint.column_sum() * joint.row_sum();
    Ok(kl_sum(joint, &independent))
}
