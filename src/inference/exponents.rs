//! The rates at which the errors of a test between two distributions fall.

use super::cumulants::Givens;
use super::tilt::{Outcome, Tilt};
use crate::definition::stored::Version;
use crate::definition::{Distribution, Domain, Inequality, Point};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::expr::{Comparison, Expr, Name};
use crate::integrate::numeric::normaliser::Normaliser;
use crate::real::{Big, Real};
use crate::tape::Tape;

/// The precision in which a listed probability is told from zero.
const LIST_BITS: usize = 256;

/// The error exponents of a test that decides for P₁ when the sample mean of a statistic is at least a threshold.
/// Each is within 10⁻⁹ of itself or 10⁻¹², and may be infinite.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Exponents {
    format: Version,
    /// The best exponent that both errors can share.
    #[serde(with = "crate::definition::stored::extended")]
    pub chernoff: f64,
    /// KL(P₀‖P₁): the best exponent of a miss, when false alarms need only be rare.
    #[serde(with = "crate::definition::stored::extended")]
    pub stein: f64,
    /// That of deciding for P₁ under P₀.
    #[serde(with = "crate::definition::stored::extended")]
    pub false_alarm: f64,
    /// That of deciding for P₀ under P₁.
    #[serde(with = "crate::definition::stored::extended")]
    pub miss: f64,
}

/// The two distributions of a test.
struct Hypotheses {
    points: [Point; 2],
    dimension: usize,
    normaliser: Option<Normaliser>,
}

/// P₀'s point, P₁'s parameters, the logarithm of the ratio of their normalisers, and the threshold.
struct Inputs<'a> {
    hypotheses: &'a Hypotheses,
    threshold: Tape,
}

impl Hypotheses {
    fn at(&self, threshold: &Expr) -> Inputs<'_> {
        Inputs {
            hypotheses: self,
            threshold: Tape::compile(std::slice::from_ref(threshold), &[]),
        }
    }
}

impl Givens for Inputs<'_> {
    fn get<R: Real>(&self) -> Result<Vec<R>> {
        let Hypotheses {
            points,
            dimension,
            normaliser,
        } = self.hypotheses;
        let [first, second] = points.each_ref().map(Point::get::<R>);
        let log_ratio = match normaliser {
            Some(normaliser) => {
                normaliser.eval(&first)?.swap_remove(0) - &normaliser.eval(&second)?[0]
            }
            None => R::exact(0.0),
        };
        Ok([
            &first[..],
            &second[..*dimension],
            &[log_ratio],
            &self.threshold.eval(&[]),
        ]
        .concat())
    }
}

/// The outcomes that both distributions allow. One that either rules out settles the test, so an error must avoid it.
struct CommonPart {
    distribution: Distribution,
    /// Minus the logarithm of each distribution's share of those outcomes.
    costs: [f64; 2],
}

impl CommonPart {
    fn whole(distribution: &Distribution) -> Self {
        Self {
            distribution: distribution.clone(),
            costs: [0.0; 2],
        }
    }

    fn of(domain: &Domain, distribution: &Distribution, points: [&Point; 2]) -> Self {
        let Some(list) = &distribution.probabilities else {
            return Self::whole(distribution);
        };
        let tape = Tape::compile(list, &domain.names());
        let probabilities = points.map(|point| -> Vec<f64> {
            let exact = Big::with_bits(LIST_BITS, || tape.eval::<Big>(&point.get()));
            exact
                .iter()
                .map(|p| p.sign().map_or(0.0, |_| p.mid()))
                .collect()
        });

        let is_common = |outcome: &usize| probabilities.iter().all(|own| own[*outcome] > 0.0);
        let (common, excluded): (Vec<usize>, Vec<usize>) = (0..list.len()).partition(is_common);
        let cost = |own: &Vec<f64>| {
            let total = |outcomes: &[usize]| {
                outcomes
                    .iter()
                    .map(|outcome| own[*outcome])
                    .sum::<f64>()
                    .abs()
            };
            (total(&excluded) / total(&common)).ln_1p()
        };

        let kept: Vec<Expr> = (0..list.len())
            .map(|k| {
                if is_common(&k) {
                    list[k].clone()
                } else {
                    0.into()
                }
            })
            .collect();
        let density = Expr::symbol(&distribution.variables[0].name).choose(0, &kept);
        Self {
            distribution: Distribution {
                density,
                normalize: true,
                ..distribution.clone()
            },
            costs: probabilities.each_ref().map(cost),
        }
    }
}

pub(crate) struct Test {
    hypotheses: Hypotheses,
    /// Under P₀ and under P₁.
    errors: [Tilt; 2],
    /// Those of the [`CommonPart`] on which the errors are made.
    costs: [f64; 2],
    chernoff: f64,
    stein: f64,
}

impl Test {
    /// The statistic is log(P₁/P₀) unless one is given, in which the parameters are those of P₀.
    pub(crate) fn new(
        engine: &Engine,
        distribution: &Distribution,
        points: [&Point; 2],
        statistic: Option<Expr>,
    ) -> Result<Self> {
        let domain = &engine.definition.domain;
        let stein = engine.divergence(points[0], points[1])?;
        let mut ends = distribution
            .variables
            .iter()
            .flat_map(|variable| variable.bounds.iter().flatten());
        if ends.any(|end| end.mentions_any(&domain.parameters())) {
            return Err(Error::limit(
                "exponents need a support that does not move with the parameters",
            ));
        }

        let hypotheses = Hypotheses {
            points: points.map(Point::clone),
            dimension: domain.dimension,
            normaliser: distribution
                .normalize
                .then(|| Normaliser::new(domain, distribution, 0))
                .transpose()?,
        };
        let names = [
            domain.paired().names(),
            ["#log_ratio", "#threshold"].map(Name::from).into(),
        ]
        .concat();
        let tilt = |base: &Distribution, statistic: &Expr, comparison: Comparison| {
            Tilt::new(
                base,
                &[Inequality::new(
                    statistic.clone(),
                    comparison,
                    Expr::symbol("#threshold"),
                )],
                &names,
            )
        };

        let common = CommonPart::of(domain, distribution, points);
        let [first_cost, second_cost] = common.costs;
        let ratio = if stein == 0.0 || first_cost.is_infinite() {
            0.into()
        } else {
            let density = &common.distribution.density;
            domain.at_second_point(density).log() - density.log() + Expr::symbol("#log_ratio")
        };
        let chernoff = if ratio.is_zero() {
            first_cost
        } else {
            match tilt(&common.distribution, &ratio, Comparison::AtLeast)?
                .solve(&hypotheses.at(&0.into()))?
            {
                Outcome::Found(projection) if projection.multipliers[0] <= 1.0 => {
                    projection.divergence + first_cost
                }
                // Beyond P₁ there is nothing to tilt towards.
                Outcome::Found(_) | Outcome::Infeasible => second_cost,
                outcome => outcome.exponent() + first_cost,
            }
        };

        let CommonPart {
            distribution: first,
            costs,
        } = if statistic.is_some() {
            CommonPart::whole(distribution)
        } else {
            common
        };
        let second = Distribution {
            density: domain.at_second_point(&first.density),
            ..first.clone()
        };
        let statistic = statistic.unwrap_or(ratio);
        let errors = [
            tilt(&first, &statistic, Comparison::AtLeast)?,
            tilt(&second, &statistic, Comparison::AtMost)?,
        ];
        Ok(Self {
            hypotheses,
            errors,
            costs,
            chernoff,
            stein,
        })
    }

    /// At a threshold that stands for its shortest decimal.
    pub(crate) fn at(&self, threshold: f64) -> Result<Exponents> {
        self.at_exactly(&format!("{threshold:e}").parse()?)
    }

    pub(crate) fn at_exactly(&self, threshold: &Expr) -> Result<Exponents> {
        let inputs = self.hypotheses.at(threshold);
        let exponent = |side: usize| match self.costs[side] {
            f64::INFINITY => Ok(f64::INFINITY),
            cost => self.errors[side]
                .solve(&inputs)
                .map(|outcome| outcome.exponent() + cost),
        };
        Ok(Exponents {
            format: Version,
            chernoff: self.chernoff,
            stein: self.stein,
            false_alarm: exponent(0)?,
            miss: exponent(1)?,
        })
    }

    /// The statistic's means under P₀ and P₁, between which both exponents are positive.
    pub(crate) fn thresholds(&self) -> Result<[f64; 2]> {
        let inputs = self.hypotheses.at(&0.into());
        Ok([
            self.errors[0].means(&inputs)?.0,
            self.errors[1].means(&inputs)?.0,
        ])
    }
}
