//! The rate–distortion function R(D), which is convex and falls to zero.
//!
//! The iteration of Blahut (1972) finds the point of the curve that has a given slope, and not a given D. So two points
//! are kept on either side of D. Their chord lies above the curve, and each tangent lies below it. The next slope is the
//! chord's, until the two bounds meet.

use nalgebra::{DMatrix, DVector};

use super::blahut_arimoto::{ACCURACY, Assessment, maximise, unconverged};
use super::measures::check;
use crate::error::{Error, Result};

/// The bounds must meet to within this. It leaves room for the error of each point.
const RATE_ACCURACY: f64 = 10.0 * ACCURACY;
/// Each slope divides the gap between the bounds by about four, so these are plenty.
const MAX_SLOPES: usize = 80;
/// A level may be below the least distortion by this share of itself, which is rounding.
const ROUNDING: f64 = 1e-15;
/// An update that underflows is taken as this, so that it has a logarithm.
const LEAST_UPDATE: f64 = 1e-300;

/// A way to describe the source: one point on or just above the curve.
#[derive(Clone, Copy)]
struct Code {
    distortion: f64,
    rate: f64,
    /// How steeply the curve falls there.
    slope: f64,
}

/// The best code of one slope, and what its tangent shows.
struct Tangent {
    code: Code,
    /// A lower bound on R at the level that is wanted.
    lower_bound: f64,
}

/// A source and its distortions d(x, y), less the least distortion of each symbol x. The curve then starts at D = 0.
struct Curve {
    source: DVector<f64>,
    distortions: DMatrix<f64>,
    /// The D at which R is wanted.
    level: f64,
}

/// `slope` × `distortion`, where no distortion costs nothing even at an infinite slope.
fn price(slope: f64, distortion: f64) -> f64 {
    if distortion == 0.0 {
        0.0
    } else {
        slope * distortion
    }
}

impl Curve {
    /// Minimises rate + `slope` × distortion, over the distribution q of the descriptions.
    ///
    /// For the source p, that is to maximise Σ_x p(x) log Z(x), where Z(x) = Σ_y q(y) w(x, y) and w = exp(−slope·d).
    /// Each step multiplies q(y) by c(y) = Σ_x p(x) w(x, y)/Z(x), and at most the greatest log c(y) is left to gain.
    fn tangent(&self, slope: f64) -> Result<Tangent> {
        // The best code describes x as y with a probability proportional to this weight, times that of y.
        let weights = self.distortions.map(|own| (-price(slope, own)).exp());
        let assess = |output: &DVector<f64>| {
            let totals = &weights * output;
            let update = weights.tr_mul(&self.source.component_div(&totals));
            let log_update = update.map(|factor| factor.max(LEAST_UPDATE).ln());
            Assessment {
                value: self.source.dot(&totals.map(f64::ln)),
                gap: log_update.max(),
                log_update,
            }
        };
        let best = maximise(weights.ncols(), weights.len(), assess)?;

        let output = &best.distribution;
        let Assessment { value, gap, .. } = best.assessment;
        let weighted_distortions = weights.component_mul(&self.distortions) * output;
        let normalised_source = self.source.component_div(&(&weights * output));
        let distortion = normalised_source.dot(&weighted_distortions);

        Ok(Tangent {
            code: Code {
                distortion,
                rate: -value - price(slope, distortion),
                slope,
            },
            lower_bound: -value - gap - price(slope, self.level),
        })
    }

    /// R at the level: midway between the chord above it and the best tangent below, once they are close.
    fn rate(&self) -> Result<f64> {
        // The coarse code has more distortion than the level, and the fine one has no more. At first the one always
        // gives the same description, and the other has no distortion.
        let mut coarse = Code {
            distortion: self.distortions.tr_mul(&self.source).min(),
            rate: 0.0,
            slope: 0.0,
        };
        if self.level >= coarse.distortion {
            return Ok(0.0);
        }
        let steepest = self.tangent(f64::INFINITY)?;
        let mut fine = steepest.code;
        let mut lower = steepest.lower_bound;
        let mut gap = f64::INFINITY;

        for _ in 0..MAX_SLOPES {
            // Sharing time between the two codes reaches any point on their chord.
            let width = coarse.distortion - fine.distortion;
            let upper =
                fine.rate + (coarse.rate - fine.rate) * (self.level - fine.distortion) / width;
            gap = upper - lower.max(0.0);
            if gap <= RATE_ACCURACY {
                return Ok(upper - gap / 2.0);
            }

            let slope = ((fine.rate - coarse.rate) / width).clamp(coarse.slope, fine.slope);
            let Tangent { code, lower_bound } = self.tangent(slope)?;
            lower = lower.max(lower_bound);
            if code.distortion > self.level {
                coarse = code;
            } else {
                fine = code;
            }
        }
        Err(unconverged("the rate", gap))
    }
}

/// R(D), within 10⁻⁹: the least rate at which `source` can be described with mean distortion at most `level`.
/// `distortion` has a row for each source symbol and a column for each description.
///
/// ```
/// use divgeo::{alphabet, nalgebra::DMatrix};
///
/// // A fair bit, of which one in ten may be wrong.
/// let hamming = DMatrix::from_row_slice(2, 2, &[0.0, 1.0, 1.0, 0.0]);
/// let rate = alphabet::rate_distortion(&[0.5, 0.5], &hamming, 0.1)?;
/// assert!((rate - (2f64.ln() - alphabet::entropy(&[0.1, 0.9])?)).abs() < 1e-9);
/// # Ok::<(), divgeo::Error>(())
/// ```
///
/// # Errors
///
/// [`Input`](crate::ErrorKind::Input) if the source is not a distribution, the matrix has the wrong number of rows, or a
/// number is not finite. [`DoesNotExist`](crate::ErrorKind::DoesNotExist) if no code has so little distortion, and
/// [`NotComputed`](crate::ErrorKind::NotComputed) if the work runs out first.
pub fn rate_distortion(source: &[f64], distortion: &DMatrix<f64>, level: f64) -> Result<f64> {
    check("the source", source)?;
    let is_finite = level.is_finite() && distortion.iter().all(|own| own.is_finite());
    if distortion.nrows() != source.len() || distortion.is_empty() || !is_finite {
        return Err(Error::input(
            "the distortion needs a row of finite numbers for each source symbol, and a finite level",
        ));
    }

    let source = DVector::from_column_slice(source);
    let least_of_each = DVector::from_fn(source.len(), |x, _| distortion.row(x).min());
    let least = source.dot(&least_of_each);
    if level - least < -ROUNDING * level.abs() {
        return Err(Error::nonexistent(format!(
            "no code reaches a distortion of {level}: the least is {least}"
        )));
    }

    let curve = Curve {
        source,
        distortions: distortion.map_with_location(|x, _, own| own - least_of_each[x]),
        level: (level - least).max(0.0),
    };
    curve.rate()
}
