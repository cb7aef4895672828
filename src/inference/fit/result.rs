//! An estimate, with what the geometry says of its error.

use nalgebra::DVector;
use serde::{Deserialize, Serialize};

use super::sample::Sample;
use crate::analysis::first_order_bias;
use crate::data::Design;
use crate::definition::stored::Version;
use crate::definition::{Domain, Point};
use crate::engine::{Engine, Method};
use crate::error::{ErrorKind, Result};
use crate::geometry::{Part, Quantity, Query, Tensor};
use crate::inference::point::moved;

/// Which estimate is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Estimator {
    MaximumLikelihood,
    Firth,
}

/// A fitted model, from [`Fitter::run`](crate::Fitter::run). Lists are in the order of the parameters.
///
/// The estimate is shown to be within 10⁻⁸ of a local maximum, as a length in the metric of one observation, before
/// it is rounded to doubles.
///
/// ```
/// use divgeo::{Data, Model};
///
/// let waits = Data::new([("x", vec![0.5, 1.5, 2.0, 4.0])])?;
/// let fit = Model::from_catalogue("exponential")?.fit(&waits).run()?;
///
/// // The rate is 1/mean. From n observations, its standard error is rate/√n and its bias rate/n.
/// assert_eq!(fit.parameters, ["lambda"]);
/// assert!((fit.estimate[0] - 0.5).abs() < 1e-9);
/// assert!((fit.standard_error[0] - 0.25).abs() < 1e-9);
/// assert!((fit.corrected.unwrap()[0] - 0.375).abs() < 1e-9);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fit {
    format: Version,
    /// The names of the parameters.
    pub parameters: Vec<String>,
    /// The maximum-likelihood estimate, or Firth's.
    pub estimate: Vec<f64>,
    /// The Cramér–Rao bound at the estimate.
    pub standard_error: Vec<f64>,
    /// The inverse metric over the number of observations.
    pub covariance: Vec<Vec<f64>>,
    /// The first-order bias of maximum likelihood at this sample size (Cox and Snell, 1968), unless it does not exist
    /// or cannot be computed.
    pub bias: Option<Vec<f64>>,
    /// The estimate less its bias, unless it is Firth's, which needs no correction, or that leaves the ranges.
    pub corrected: Option<Vec<f64>>,
    /// The log-likelihood at the estimate.
    pub log_likelihood: f64,
    /// The number of observations: the sum of the weights.
    pub observations: f64,
    /// Whether the estimate is Firth's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_firth: bool,
}

/// What an estimator found.
pub(super) struct Estimate {
    pub estimator: Estimator,
    /// The parameters and then the constants.
    pub point: Vec<f64>,
    pub mean_log_likelihood: f64,
}

pub(super) fn inverse_metric(
    engine: &Engine,
    point: &Point,
    design: &Design,
) -> Result<Tensor<f64>> {
    let query = Query {
        design: Some(design),
        ..Query::new(&[Part::Quantity(Quantity::InverseMetric)], point)
    };
    let mut values = engine.values(&query, Method::Auto)?;
    Ok(values.tensors.swap_remove(0))
}

/// The parameters of `point` less their `bias`, if that is in the model.
fn corrected(domain: &Domain, point: &[f64], bias: &DVector<f64>) -> Option<Vec<f64>> {
    let mut corrected = moved(domain, point, &-bias);
    domain.check(&Point::new(&corrected[..])).ok()?;
    corrected.truncate(domain.dimension);
    Some(corrected)
}

impl Fit {
    /// Adds the errors and the bias to an `estimate` from `sample`.
    pub(super) fn new(engine: &Engine, estimate: &Estimate, sample: &Sample<'_>) -> Result<Self> {
        let domain = &engine.definition.domain;
        let n = domain.dimension;
        let observations = sample.rows.total_weight();
        let point = Point::new(&estimate.point[..]);

        let inverse = inverse_metric(engine, &point, &sample.design).map_err(|error| {
            let place = domain.describe(&estimate.point);
            error.in_context(format_args!("at the estimate {place}"))
        })?;
        let covariance = inverse.map(|entry| entry / observations);

        let bias = match first_order_bias(engine, &point, &sample.design) {
            Ok(of_one) => Some(of_one / observations),
            Err(error) if error.kind() == ErrorKind::Disagreement => return Err(error),
            Err(_) => None,
        };
        let corrected = match (estimate.estimator, &bias) {
            (Estimator::MaximumLikelihood, Some(bias)) => corrected(domain, &estimate.point, bias),
            _ => None,
        };

        Ok(Self {
            format: Version,
            parameters: domain.parameter_strings(),
            estimate: estimate.point[..n].into(),
            standard_error: (0..n).map(|k| covariance[[k, k]].sqrt()).collect(),
            covariance: covariance.rows(),
            bias: bias.map(|bias| bias.as_slice().into()),
            corrected,
            log_likelihood: estimate.mean_log_likelihood * observations,
            observations,
            is_firth: estimate.estimator == Estimator::Firth,
        })
    }
}
