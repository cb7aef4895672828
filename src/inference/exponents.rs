//! The rates at which the errors of a test between two distributions fall.

use super::tilt::{Outcome, Tilt};
use crate::definition::stored::Version;
use crate::definition::{Distribution, Domain, Inequality, Point};
use crate::error::{Error, Result};
use crate::expr::{Comparison, Expr, Name};
use crate::geometry::Engine;
use crate::geometry::moments::Normaliser;
use crate::numeric::Tape;
use crate::special::{Ball, Real};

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

pub(crate) struct Test {
    /// Under P₀ and under P₁.
    errors: [Tilt; 2],
    /// Minus the logarithm of each one's share of the outcomes that the tilt keeps.
    tolls: [f64; 2],
    chernoff: f64,
    stein: f64,
    /// The inputs but the last, which is the threshold.
    values: Vec<f64>,
}

/// Both lists of probabilities without the outcomes that either rules out, and the tolls for that.
/// An outcome that one rules out settles the test, so an error must avoid it.
fn common_part(domain: &Domain, own: &Distribution, points: [&Point; 2]) -> (Distribution, [f64; 2]) {
    let Some(list) = &own.probabilities else { return (own.clone(), [0.0; 2]) };
    let tape = Tape::compile(list, &domain.names());
    // A typed 0.3 + 0.7 is not quite 1 as doubles.
    let [first, second] = points.map(|point| {
        tape.eval::<Ball>(&point.get()).iter().map(|p| p.sign().map_or(0.0, |_| p.mid())).collect::<Vec<_>>()
    });
    let is_common = |outcome: &usize| first[*outcome] > 0.0 && second[*outcome] > 0.0;
    let toll = |side: &Vec<f64>| {
        (side.iter().sum::<f64>() / (0..list.len()).filter(is_common).map(|outcome| side[outcome]).sum::<f64>().abs())
            .ln()
    };
    let kept: Vec<Expr> = (0..list.len()).map(|k| if is_common(&k) { list[k].clone() } else { 0.into() }).collect();
    let density = Expr::symbol(&own.variables[0].name).choose(0, &kept);
    (Distribution { density, ..own.clone() }, [&first, &second].map(toll))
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
        let (common, tolls) = common_part(domain, distribution, points);
        let pair = |own: &Distribution| {
            [own.clone(), Distribution { density: domain.at_second_point(&own.density), ..own.clone() }]
        };
        let ratio = match pair(&common) {
            _ if stein == 0.0 || tolls[0].is_infinite() => 0.into(),
            [first, second] => second.density.log() - first.density.log() + Expr::symbol("#log_ratio"),
        };
        let tilt = |base: &Distribution, statistic: &Expr, comparison: Comparison| {
            Tilt::new(base, &[Inequality::new(statistic.clone(), comparison, Expr::symbol("#threshold"))], &names)
        };
        let chernoff = if ratio.is_zero() {
            tolls[0]
        } else {
            match tilt(&common, &ratio, Comparison::AtLeast)?.solve(&[&values[..], &[0.0]].concat())? {
                Outcome::Found(projection) if projection.multipliers[0] <= 1.0 => projection.divergence + tolls[0],
                // Beyond P₁ there is nothing to tilt towards.
                Outcome::Found(_) | Outcome::Infeasible => tolls[1],
                outcome => outcome.exponent() + tolls[0],
            }
        };
        let ([first, second], tolls) =
            if statistic.is_some() { (pair(distribution), [0.0; 2]) } else { (pair(&common), tolls) };
        let statistic = statistic.unwrap_or(ratio);
        Ok(Self {
            errors: [tilt(&first, &statistic, Comparison::AtLeast)?, tilt(&second, &statistic, Comparison::AtMost)?],
            tolls,
            chernoff,
            stein,
            values,
        })
    }

    pub(crate) fn at(&self, threshold: f64) -> Result<Exponents> {
        let [false_alarm, miss] = [0, 1].map(|side| match self.tolls[side] {
            f64::INFINITY => Ok(f64::INFINITY),
            toll => {
                self.errors[side].solve(&[&self.values[..], &[threshold]].concat()).map(|own| own.exponent() + toll)
            }
        });
        Ok(Exponents {
            format: Version,
            chernoff: self.chernoff,
            stein: self.stein,
            false_alarm: false_alarm?,
            miss: miss?,
        })
    }

    /// The statistic's means under P₀ and P₁, between which both exponents are positive.
    pub(crate) fn thresholds(&self) -> Result<[f64; 2]> {
        let [low, high] =
            self.errors.each_ref().map(|tilt| tilt.means(&[&self.values[..], &[0.0]].concat()).map(|(mean, _)| mean));
        Ok([low?, high?])
    }
}
