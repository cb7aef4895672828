//! The rates at which the errors of a test between two distributions fall.

use super::tilt::Tilt;
use crate::definition::{Distribution, Inequality, Point};
use crate::error::{Error, Result};
use crate::expr::{Comparison, Expr, Name};
use crate::geometry::Engine;
use crate::geometry::moments::Normaliser;
use crate::special::{Ball, Real};

/// The error exponents of a test that decides for P₁ when the sample mean of a statistic is at least a threshold.
/// Each is within 10⁻⁹ of itself or 10⁻¹², and may be infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Exponents {
    /// The best exponent that both errors can share.
    pub chernoff: f64,
    /// KL(P₀‖P₁): the best exponent of a miss, when false alarms need only be rare.
    pub stein: f64,
    /// That of deciding for P₁ under P₀.
    pub false_alarm: f64,
    /// That of deciding for P₀ under P₁.
    pub miss: f64,
}

pub(crate) struct Test {
    /// Under P₀ and under P₁.
    errors: [Tilt; 2],
    chernoff: f64,
    stein: f64,
    /// The inputs but the last, which is the threshold.
    values: Vec<f64>,
}

impl Test {
    /// The statistic is log(P₁/P₀) unless one is given, in which the parameters are those of P₀.
    pub(crate) fn new(
        engine: &Engine,
        distribution: &Distribution,
        points: [&Point; 2],
        statistic: Option<Expr>,
    ) -> Result<Self> {
        let (domain, stein) = (&engine.definition.domain, engine.divergence(points[0], points[1])?);
        if distribution
            .variables
            .iter()
            .flat_map(|variable| variable.bounds.iter().flatten())
            .any(|bound| bound.mentions_any(&domain.parameters()))
        {
            return Err(Error::limit("exponents need a support that does not move with the parameters"));
        }
        let names = [domain.paired().names(), ["#log_ratio", "#threshold"].map(Name::from).into()].concat();
        let normaliser = distribution.normalize.then(|| Normaliser::new(domain, distribution, 0)).transpose()?;
        let log_mass = |point: &Point| {
            normaliser
                .as_ref()
                .map_or(Ok(0.0), |normaliser| normaliser.eval::<Ball>(&point.get()).map(|logs| logs[0].mid()))
        };
        let values = [
            &points[0].values[..],
            &points[1].values[..domain.dimension],
            &[log_mass(points[0])? - log_mass(points[1])?],
        ]
        .concat();
        let second = Distribution { density: domain.at_second_point(&distribution.density), ..distribution.clone() };
        let ratio = second.density.log() - distribution.density.log() + Expr::symbol("#log_ratio");
        let tilt = |base: &Distribution, statistic: &Expr, comparison: Comparison| {
            Tilt::new(base, &[Inequality::new(statistic.clone(), comparison, Expr::symbol("#threshold"))], &names)
        };
        let chernoff = if stein == 0.0 {
            0.0
        } else {
            tilt(distribution, &ratio, Comparison::AtLeast)?.solve(&[&values[..], &[0.0]].concat())?.exponent()
        };
        let statistic = statistic.unwrap_or(ratio);
        Ok(Self {
            errors: [
                tilt(distribution, &statistic, Comparison::AtLeast)?,
                tilt(&second, &statistic, Comparison::AtMost)?,
            ],
            chernoff,
            stein,
            values,
        })
    }

    pub(crate) fn at(&self, threshold: f64) -> Result<Exponents> {
        let [false_alarm, miss] = self
            .errors
            .each_ref()
            .map(|tilt| tilt.solve(&[&self.values[..], &[threshold]].concat()).map(super::tilt::Outcome::exponent));
        Ok(Exponents { chernoff: self.chernoff, stein: self.stein, false_alarm: false_alarm?, miss: miss? })
    }

    /// The statistic's means under P₀ and P₁, between which both exponents are positive.
    pub(crate) fn thresholds(&self) -> Result<[f64; 2]> {
        let [low, high] =
            self.errors.each_ref().map(|tilt| tilt.means(&[&self.values[..], &[0.0]].concat()).map(|(mean, _)| mean));
        Ok([low?, high?])
    }
}
