//! Vector-valued sums over whole numbers.

use std::collections::BTreeMap;

use super::quadrature::{Failure, Integrand, Sums, log2_tolerance};
use crate::special::Real;

/// Sums with at most this many terms are taken whole.
pub(crate) const SHORT: f64 = 400.0;

/// Adds the terms from `0` to `last`, working outwards from each seed until they are negligible.
/// Fails as unconverged after `budget` terms.
pub(crate) fn outwards<R: Real>(
    seeds: &[f64],
    last: f64,
    budget: usize,
    floors: &[f64],
    term: &mut Integrand<'_, f64, R>,
) -> Result<Vec<R>, Failure> {
    let (mut sums, negligible) = (Sums::<R>::new(floors), log2_tolerance::<R>() - 8.0);
    let (mut shares, one) = (BTreeMap::new(), R::exact(1.0));
    for seed in seeds {
        for direction in [1.0, -1.0] {
            let (mut k, mut quiet) = (*seed, 0);
            while (0.0..=last).contains(&k) && (quiet < 4 || last < SHORT) {
                if shares.len() > budget || k > 9e15 {
                    return Err(Failure::Unconverged);
                }
                let share = match shares.get(&(k as u64)) {
                    Some(share) => *share,
                    None if term(k, &mut sums.terms)? => sums.add(&one)?,
                    None => f64::NEG_INFINITY,
                };
                shares.insert(k as u64, share);
                // What a slowly falling tail leaves out is about its last term times its length.
                quiet = if share + (1.0 + (k - seed).abs()).log2() < negligible { quiet + 1 } else { 0 };
                k += direction;
            }
        }
    }
    let left_out = if last < SHORT { f64::NEG_INFINITY } else { negligible + 2.0 };
    Ok(sums.values.into_iter().zip(sums.largest).map(|(sum, largest)| sum.widened(largest + left_out)).collect())
}

/// A smooth step, which splits a long sum into its first terms and a remainder that equals its own integral,
/// by Poisson's summation formula.
pub(crate) struct Taper {
    width: f64,
    centre: f64,
}

impl Taper {
    /// `flat` terms are left wholly to the sum.
    pub(crate) fn new<R: Real>(flat: f64) -> Self {
        let depth = ((10.0 - log2_tolerance::<R>()) * std::f64::consts::LN_2).sqrt();
        let width = (0.5 * depth).ceil();
        Self { width, centre: (flat + 8.0 + width * depth).ceil() }
    }

    /// The sum's share is negligible from here on.
    pub(crate) fn length(&self) -> f64 {
        2.0 * self.centre
    }

    /// The logarithm of the sum's share of term `k`, or of the integral's.
    pub(crate) fn log_share<R: Real>(&self, k: &R, of_integral: bool) -> R {
        let z = (k.clone() - self.centre) / self.width;
        if z.mid() > 40.0 && of_integral {
            return R::exact(0.0);
        }
        if of_integral { -z } else { z }.ln_erfc() - R::exact(2.0).ln()
    }
}
