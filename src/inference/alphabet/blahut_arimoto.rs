//! The iteration of Blahut (1972) and Arimoto (1972), which maximises a concave function of a distribution.
//!
//! Each step multiplies the probabilities by an update, and never loses. It also gives a bound on how far the value is
//! from the maximum. It is slow where the function is flat, so the update is raised to a growing power while that gains.

use nalgebra::DVector;

use crate::budget::{self, Meter};
use crate::error::{Error, Result};

/// The accuracy that is promised of a maximum.
pub(super) const ACCURACY: f64 = 1e-10;
/// The iteration stops a little inside that.
const TARGET_GAP: f64 = ACCURACY / 10.0;

/// The limit on the work of one maximisation, in multiplications.
const MULTIPLICATIONS: u64 = 2_000_000_000;
/// An iteration costs this many for each entry of its matrix, which needs a logarithm, and this many besides.
const COST_OF_ENTRY: u64 = 20;
const COST_OF_ITERATION: u64 = 500;
/// So many of those take as long as one of the library's counted steps.
const MULTIPLICATIONS_PER_STEP: u64 = 20;

/// The factors by which the power of the update grows after a gain, and falls after a loss.
const POWER_GROWTH: f64 = 1.5;
const POWER_FALL: f64 = 4.0;
/// Values closer than this cannot be told apart.
const ROUNDING: f64 = 1e-15;
/// No probability falls below this, since from zero it could not return.
const LEAST_PROBABILITY: f64 = 1e-100;

/// What the function says of one distribution.
pub(super) struct Assessment {
    pub value: f64,
    /// The logarithm of the factor by which the classical step multiplies each probability.
    pub log_update: DVector<f64>,
    /// The maximum is at most this far above the value.
    pub gap: f64,
}

impl Assessment {
    /// Where the values are lost in rounding, the gaps decide.
    fn is_better_than(&self, other: &Self) -> bool {
        self.value > other.value + ROUNDING
            || (self.value > other.value - ROUNDING && self.gap < other.gap)
    }
}

/// The best distribution that was found. Its gap is too wide if the work ran out.
pub(super) struct Best {
    pub distribution: DVector<f64>,
    pub assessment: Assessment,
}

impl Best {
    /// The distribution times its update to this `power`, normalised.
    fn updated(&self, power: f64) -> DVector<f64> {
        let log_update = &self.assessment.log_update;
        let greatest = log_update.max();
        let weights = self.distribution.zip_map(log_update, |p, own| {
            (p * (power * (own - greatest)).exp()).max(LEAST_PROBABILITY)
        });
        &weights / weights.sum()
    }
}

/// Maximises over the distributions on `size` symbols. Each call of `assess` works on a matrix with so many `entries`.
pub(super) fn maximise(
    size: usize,
    entries: usize,
    assess: impl Fn(&DVector<f64>) -> Assessment,
) -> Result<Best> {
    let meter = Meter::new(MULTIPLICATIONS);
    let cost = COST_OF_ENTRY * entries as u64 + COST_OF_ITERATION;

    let uniform = DVector::from_element(size, 1.0 / size as f64);
    let mut best = Best {
        assessment: assess(&uniform),
        distribution: uniform,
    };
    let mut power = 1.0;

    while best.assessment.gap > TARGET_GAP && meter.left() >= cost {
        meter.charge(cost);
        budget::spend((cost / MULTIPLICATIONS_PER_STEP) as usize);
        let distribution = best.updated(power);
        let assessment = assess(&distribution);

        if power == 1.0 || assessment.is_better_than(&best.assessment) {
            best = Best {
                distribution,
                assessment,
            };
            power *= POWER_GROWTH;
        } else {
            power = (power / POWER_FALL).max(1.0);
        }
    }

    budget::check()?;
    Ok(best)
}

/// The refusal of a quantity, `what`, whose bounds are still `gap` apart.
pub(super) fn unconverged(what: &str, gap: f64) -> Error {
    Error::not_computed(format!(
        "{what} did not converge within the limit on work: its bounds are still {gap:.1e} apart"
    ))
}
