//! The rates at which the errors of a test between two distributions fall, as the sample grows.
//!
//! By the theorem of Sanov (1957), each is the least divergence from the true distribution to those whose means would
//! mislead the test, and so is a [`Tilt`]. The exponent of Chernoff (1952) is that of either error when the test compares
//! the likelihoods. Cover and Thomas (2006), chapter 11, derive them all.

use serde::{Deserialize, Serialize};

use super::tilt::{Outcome, SymbolValues, Tilt, solve};
use crate::definition::stored::Version;
use crate::definition::{Distribution, Domain, Point};
use crate::engine::{Engines, divergence};
use crate::error::{Error, Result};
use crate::expr::{Comparison, Condition, Expr, Input, Name};
use crate::integrate::numeric::normaliser::Normaliser;
use crate::real::{Big, Real};
use crate::tape::Tape;

/// The precision in which a listed probability is told from zero.
const LIST_BITS: usize = 256;

/// Symbols for the logarithm of the ratio of P₀'s normaliser to P₁'s, and for the threshold. No user's name has a `#`.
const LOG_NORMALISER_RATIO: &str = "#log_ratio";
const THRESHOLD: &str = "#threshold";

/// The error exponents of a test that decides for P₁ when the sample mean of a statistic is at least a threshold.
/// Each is within 10⁻⁹ of itself or 10⁻¹², and may be infinite. They come from [`At::exponents`](crate::At::exponents).
///
/// ```
/// let normal = divgeo::Model::from_catalogue("normal")?;
/// let null = normal.at(&[0.0, 1.0])?;
/// let shifted = normal.at(&[2.0, 1.0])?;
///
/// // A sample mean that is off by d has the exponent d²/2.
/// let exponents = null.exponents(&shifted, 0.5, Some("x"))?;
/// assert!((exponents.false_alarm - 0.125).abs() < 1e-9 && (exponents.miss - 1.125).abs() < 1e-9);
/// assert!((exponents.chernoff - 0.5).abs() < 1e-9 && (exponents.stein - 2.0).abs() < 1e-9);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Exponents {
    format: Version,
    /// The best exponent that both errors can share.
    #[serde(with = "crate::definition::stored::extended")]
    pub chernoff: f64,
    /// KL(P₀‖P₁): the best exponent of a miss, when false alarms need only be rare.
    #[serde(with = "crate::definition::stored::extended")]
    pub stein: f64,
    /// The double nearest to the threshold. A result that was stored without it has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub threshold: Option<f64>,
    /// The exponent of deciding for P₁ when P₀ is true.
    #[serde(with = "crate::definition::stored::extended")]
    pub false_alarm: f64,
    /// The exponent of deciding for P₀ when P₁ is true.
    #[serde(with = "crate::definition::stored::extended")]
    pub miss: f64,
}

/// The two distributions of a test.
struct Hypotheses {
    null: Point,
    alternative: Point,
    dimension: usize,
    /// There is none if the density is normalised already.
    normaliser: Option<Normaliser>,
    /// The symbols that a tilt may use: P₀'s, P₁'s primed parameters, the [`LOG_NORMALISER_RATIO`] and the [`THRESHOLD`].
    names: Vec<Name>,
}

/// The values of those symbols, at one threshold.
struct AtThreshold<'a> {
    hypotheses: &'a Hypotheses,
    threshold: Tape,
}

impl Hypotheses {
    fn new(
        domain: &Domain,
        distribution: &Distribution,
        null: &Point,
        alternative: &Point,
    ) -> Result<Self> {
        let normaliser = if distribution.normalize {
            Some(Normaliser::new(domain, distribution, 0)?)
        } else {
            None
        };
        let mut names = domain.paired().names();
        names.extend([LOG_NORMALISER_RATIO, THRESHOLD].map(Name::from));

        Ok(Self {
            null: null.clone(),
            alternative: alternative.clone(),
            dimension: domain.dimension,
            normaliser,
            names,
        })
    }

    fn at(&self, threshold: &Expr) -> AtThreshold<'_> {
        AtThreshold {
            hypotheses: self,
            threshold: Tape::compile(std::slice::from_ref(threshold), &[]),
        }
    }

    /// The tilts of `base` under which the mean of `statistic` compares so with the threshold.
    fn tilt(&self, base: &Distribution, statistic: &Expr, comparison: Comparison) -> Result<Tilt> {
        let constraint = Condition::new(statistic.clone(), comparison, Expr::symbol(THRESHOLD));
        Tilt::new(base, &[constraint], &self.names)
    }
}

impl SymbolValues for AtThreshold<'_> {
    fn get<R: Real>(&self) -> Result<Vec<R>> {
        let hypotheses = self.hypotheses;
        let null = hypotheses.null.get::<R>();
        let alternative = hypotheses.alternative.get::<R>();
        let log_ratio = match &hypotheses.normaliser {
            Some(logarithm) => {
                logarithm.eval(&null)?.swap_remove(0) - &logarithm.eval(&alternative)?[0]
            }
            None => R::exact(0.0),
        };

        let mut values = null;
        values.extend_from_slice(&alternative[..hypotheses.dimension]);
        values.push(log_ratio);
        values.extend(self.threshold.eval(&[]));
        Ok(values)
    }
}

/// The distribution, conditioned on the outcomes that both hypotheses allow.
///
/// One outcome that either rules out settles a comparison of likelihoods. So an error needs the whole sample to avoid
/// those, which adds a *cost* to its exponent: minus the logarithm of the probability of the common outcomes.
struct CommonPart {
    distribution: Distribution,
    null_cost: f64,
    alternative_cost: f64,
}

impl CommonPart {
    fn whole(distribution: &Distribution) -> Self {
        Self {
            distribution: distribution.clone(),
            null_cost: 0.0,
            alternative_cost: 0.0,
        }
    }

    /// The common part of the two hypotheses. Only a distribution typed as a list of probabilities is cut down.
    fn of(domain: &Domain, distribution: &Distribution, hypotheses: &Hypotheses) -> Self {
        let Some(list) = &distribution.probabilities else {
            return Self::whole(distribution);
        };
        let tape = Tape::compile(list, &domain.names());
        let null = probabilities_at(&tape, &hypotheses.null);
        let alternative = probabilities_at(&tape, &hypotheses.alternative);

        let is_common = |outcome: &usize| null[*outcome] > 0.0 && alternative[*outcome] > 0.0;
        let (common, excluded): (Vec<usize>, Vec<usize>) = (0..list.len()).partition(is_common);
        // As log(1 + odds) a small cost keeps its digits. An empty sum is −0, which `abs` makes 0.
        let cost = |own: &[f64]| {
            let total = |outcomes: &[usize]| outcomes.iter().map(|k| own[*k]).sum::<f64>().abs();
            (total(&excluded) / total(&common)).ln_1p()
        };

        let mut kept = list.clone();
        for outcome in &excluded {
            kept[*outcome] = 0.into();
        }
        Self {
            distribution: Distribution {
                density: Expr::symbol(&distribution.variables[0].name).select_from(0, &kept),
                normalize: true,
                ..distribution.clone()
            },
            null_cost: cost(&null),
            alternative_cost: cost(&alternative),
        }
    }

    /// log(P₁/P₀) on these outcomes.
    fn log_likelihood_ratio(&self, domain: &Domain) -> Expr {
        let density = &self.distribution.density;
        domain.at_second_point(density).log() - density.log() + Expr::symbol(LOG_NORMALISER_RATIO)
    }

    /// Chernoff's exponent: that of a false alarm, when the mean of the log-likelihood `ratio` is compared with zero.
    fn chernoff(&self, hypotheses: &Hypotheses, ratio: &Expr) -> Result<f64> {
        if ratio.is_zero() {
            return Ok(self.null_cost);
        }

        let tilt = hypotheses.tilt(&self.distribution, ratio, Comparison::AtLeast)?;
        let outcome = solve(&tilt, &hypotheses.at(&0.into()))?;

        // The tilts P₀^(1−t) P₁^t end at t = 1, where they reach P₁.
        let is_beyond_alternative = match &outcome {
            Outcome::Found { multipliers, .. } => multipliers[0] > 1.0,
            Outcome::Infeasible => true,
            Outcome::NotAttained | Outcome::AtHeavyTail(_) => false,
        };
        if is_beyond_alternative {
            Ok(self.alternative_cost)
        } else {
            Ok(outcome.exponent() + self.null_cost)
        }
    }
}

/// The outputs of `tape` at `point`, with exactly zero for any that cannot be told from it.
fn probabilities_at(tape: &Tape, point: &Point) -> Vec<f64> {
    let precise = Big::with_bits(LIST_BITS, || tape.eval::<Big>(&point.get()));
    let rounded = |p: &Big| p.sign().map_or(0.0, |_| p.mid());
    precise.iter().map(rounded).collect()
}

/// One of the two ways in which a test goes wrong.
struct TestError {
    /// Of the true distribution, towards the wrong side of the threshold.
    tilt: Tilt,
    /// That of the [`CommonPart`] on which the error is made.
    cost: f64,
}

impl TestError {
    fn exponent(&self, symbols: &AtThreshold<'_>) -> Result<f64> {
        if self.cost == f64::INFINITY {
            return Ok(self.cost);
        }
        Ok(solve(&self.tilt, symbols)?.exponent() + self.cost)
    }
}

/// A test of P₀ against P₁ by the mean of a statistic, at any threshold.
pub(crate) struct HypothesisTest {
    hypotheses: Hypotheses,
    false_alarm: TestError,
    miss: TestError,
    chernoff: f64,
    stein: f64,
}

impl HypothesisTest {
    /// The statistic is log(P₁/P₀) unless one is given, in which the parameters are those of P₀, the `null`.
    pub(crate) fn new(
        engines: &Engines,
        null: &Point,
        alternative: &Point,
        statistic: Option<&Input>,
    ) -> Result<Self> {
        let (engine, distribution) = engines.distribution("an error exponent")?;
        let domain = &engine.definition.domain;
        let read = |input: &Input| input.read("the statistic", &engine.definition.vocabulary);
        let statistic = statistic.map(read).transpose()?;

        let stein = divergence(engine, null, alternative)?;
        if distribution.support_moves(domain) {
            return Err(Error::limit(
                "exponents need a support that does not move with the parameters",
            ));
        }

        // There is nothing to tilt if the hypotheses are the same, or have no outcome in common.
        let hypotheses = Hypotheses::new(domain, distribution, null, alternative)?;
        let common = CommonPart::of(domain, distribution, &hypotheses);
        let ratio = if stein == 0.0 || common.null_cost.is_infinite() {
            0.into()
        } else {
            common.log_likelihood_ratio(domain)
        };
        let chernoff = common.chernoff(&hypotheses, &ratio)?;

        // No single outcome settles a test by another statistic.
        let part = match statistic {
            Some(_) => CommonPart::whole(distribution),
            None => common,
        };
        let statistic = statistic.unwrap_or(ratio);
        let under_alternative = Distribution {
            density: domain.at_second_point(&part.distribution.density),
            ..part.distribution.clone()
        };

        Ok(Self {
            false_alarm: TestError {
                tilt: hypotheses.tilt(&part.distribution, &statistic, Comparison::AtLeast)?,
                cost: part.null_cost,
            },
            miss: TestError {
                tilt: hypotheses.tilt(&under_alternative, &statistic, Comparison::AtMost)?,
                cost: part.alternative_cost,
            },
            hypotheses,
            chernoff,
            stein,
        })
    }

    /// The exponents at a threshold that stands for its shortest decimal.
    pub(crate) fn at(&self, threshold: f64) -> Result<Exponents> {
        self.at_exactly(&format!("{threshold:e}").parse()?, threshold)
    }

    /// The exponents at an exact `threshold`, whose nearest double is `rounded`.
    pub(crate) fn at_exactly(&self, threshold: &Expr, rounded: f64) -> Result<Exponents> {
        let symbols = self.hypotheses.at(threshold);
        Ok(Exponents {
            format: Version,
            chernoff: self.chernoff,
            stein: self.stein,
            threshold: Some(rounded),
            false_alarm: self.false_alarm.exponent(&symbols)?,
            miss: self.miss.exponent(&symbols)?,
        })
    }

    /// The statistic's means under P₀ and P₁. At thresholds between them, both exponents are positive.
    #[cfg(feature = "plots")]
    pub(crate) fn thresholds(&self) -> Result<[f64; 2]> {
        let symbols = self.hypotheses.at(&0.into());
        let under_null = self.false_alarm.tilt.untilted_cumulants(&symbols)?;
        let under_alternative = self.miss.tilt.untilted_cumulants(&symbols)?;
        Ok([under_null.mean[0], under_alternative.mean[0]])
    }
}
