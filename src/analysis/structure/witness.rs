//! Points at which a tensor shows that a property fails. Each witness is a sentence that a reader can check.

use super::isotropy::{anisotropy, mean_sectional};
use crate::analysis::survey::{RIEMANN, SCALAR, as_balls, rough_query, rough_values};
use crate::data::Design;
use crate::definition::Point;
use crate::engine::verify::{Effort, Survey, Trial, compare};
use crate::engine::{Engine, Method};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::printer::{decimal, rounded};
use crate::geometry::{Indices, Part, Query, Tensor, Values, natural_size};
use crate::real::{Ball, Real};

/// A number this large, against its natural size, is surely not zero. It is far above the error of a rough query.
const CLEARLY_NON_ZERO: f64 = 1e-6;
/// The significant digits of a number in a witness.
const DIGITS: usize = 6;
/// The arrays that tell whether the curvature is constant.
const CURVATURE: [Part; 3] = [Part::METRIC, RIEMANN, SCALAR];

fn shown(value: f64) -> String {
    decimal(rounded(value, DIGITS))
}

/// An entry that is surely not zero.
struct Entry {
    place: String,
    /// Such as `gamma[mu,sigma,mu]`.
    name: String,
    value: f64,
}

impl Entry {
    /// The witness, with a `qualifier` after the entry's name.
    fn sentence(&self, qualifier: &str) -> String {
        let Self { place, name, value } = self;
        format!("at {place}, {name}{qualifier} is {}", shown(*value))
    }
}

/// The scalar curvature at the first point where it was computed, with which later points are compared.
struct Baseline {
    scalar: f64,
    point: Point,
    design: Design,
}

/// Searches for witnesses, over the points of one survey.
pub(super) struct Search<'e, 's> {
    engine: &'e Engine,
    survey: Survey<'s>,
}

impl<'e, 's> Search<'e, 's> {
    pub(super) fn new(engine: &'e Engine, survey: Survey<'s>) -> Self {
        Self { engine, survey }
    }

    /// A witness that a connection does not vanish.
    pub(super) fn component_of(&self, connection: Part) -> Option<String> {
        self.non_zero_entry(connection, 0, "")
    }

    /// A witness that Γ, the connection with α = 1, is not flat.
    pub(super) fn curvature_of_gamma(&self) -> Option<String> {
        self.non_zero_entry(RIEMANN, 1, " at α = 1")
    }

    /// A witness that the sectional curvature changes with the plane at the first point, or from that point to another.
    pub(super) fn varying_curvature(&self) -> Option<String> {
        let mut baseline: Option<Baseline> = None;
        self.first_witness(|trial| {
            if let Some(baseline) = &baseline {
                return self.change_from(baseline, trial);
            }

            let query = rough_query(trial, &CURVATURE);
            let values = self.engine.values(&query, Method::Auto)?;
            baseline = Some(Baseline {
                scalar: scalar_of(&values),
                point: trial.point.clone(),
                design: trial.design.clone(),
            });
            Ok(self.anisotropy_at(trial, &values))
        })
    }

    /// The first witness that `test` gives: at an ordinary point, in another branch, or far out.
    fn first_witness(
        &self,
        mut test: impl FnMut(&Trial<'_>) -> Result<Option<String>>,
    ) -> Option<String> {
        let outcome = compare(&self.survey, Effort::WARY, |trial| match test(trial)? {
            Some(witness) => Err(Error::new(ErrorKind::Disagreement, witness)),
            None => Ok(()),
        });
        let failure = outcome.refutation?;
        Some(failure.error.message().into())
    }

    fn non_zero_entry(&self, part: Part, alpha: i64, qualifier: &str) -> Option<String> {
        self.first_witness(|trial| {
            let values = rough_values(self.engine, trial, part, &alpha.into())?;
            let entry = self.clear_entry(trial, part, &values.tensors[0], &values.units);
            Ok(entry.map(|entry| entry.sentence(qualifier)))
        })
    }

    /// The first entry that is surely not zero, in a `tensor` with the shape and the natural size of `part`.
    fn clear_entry(
        &self,
        trial: &Trial<'_>,
        part: Part,
        tensor: &Tensor<f64>,
        units: &[f64],
    ) -> Option<Entry> {
        let domain = &self.engine.definition.domain;
        let is_clear = |at: &Indices| {
            tensor.get(at).abs() > CLEARLY_NON_ZERO * natural_size(part, at, units).exp2()
        };
        let at = part.shape().distinct(domain.dimension).find(is_clear)?;

        let names: Vec<&str> = at
            .iter()
            .map(|index| &*domain.symbols[*index].name)
            .collect();
        Some(Entry {
            place: trial.place(),
            name: format!("{}[{}]", part.quantity(), names.join(",")),
            value: *tensor.get(&at),
        })
    }

    /// A witness that two planes have different curvatures, from the `values` of [`CURVATURE`] at one point.
    fn anisotropy_at(&self, trial: &Trial<'_>, values: &Values) -> Option<String> {
        let [metric, riemann, scalar] = as_balls(values);
        let sectional = mean_sectional(&scalar[[]], metric.dimension());
        let excess = anisotropy(&metric, &riemann, &sectional).map(Ball::mid);

        let entry = self.clear_entry(trial, RIEMANN, &excess, &values.units)?;
        Some(entry.sentence(" less its isotropic part"))
    }

    /// A witness that the scalar curvature at the parameters of `trial` is not that of the `baseline`.
    fn change_from(&self, baseline: &Baseline, trial: &Trial<'_>) -> Result<Option<String>> {
        let domain = &self.engine.definition.domain;

        // Curvature that depends only on the constants and covariates is still constant, so those stay as they were.
        let parameters = &trial.point.values[..domain.dimension];
        let constants = &baseline.point.values[domain.dimension..];
        let point = Point::new([parameters, constants].concat());
        let query = Query {
            point: &point,
            design: Some(&baseline.design),
            ..rough_query(trial, &CURVATURE)
        };
        let scalar = scalar_of(&self.engine.values(&query, Method::Auto)?);

        let change = (baseline.scalar - scalar).abs();
        let is_clear = change > CLEARLY_NON_ZERO * baseline.scalar.abs().max(1.0);
        Ok(is_clear.then(|| {
            format!(
                "the scalar curvature is {} at {}, and {} at {}",
                shown(baseline.scalar),
                domain.describe(&baseline.point.values),
                shown(scalar),
                domain.describe(&point.values),
            )
        }))
    }
}

/// The scalar curvature, from the values of [`CURVATURE`].
fn scalar_of(values: &Values) -> f64 {
    let [_, _, scalar] = &values.tensors[..] else {
        unreachable!("there is one tensor for each part of a query");
    };
    scalar[[]]
}
