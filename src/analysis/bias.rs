//! The first-order bias of maximum likelihood (Cox and Snell, 1968).
//!
//! From N observations, the estimate's bias is b/N + O(1/N²), where
//!
//! b^k = −½ g^km g^ij Γ̃_ijm, and Γ̃_ijm = E\[(l_ij + l_i l_j) l_m\].
//!
//! With few parameters the engine gives b from the whole of Γ̃. With many, the sum over i and j is taken under the
//! integral, which then has n components in place of about n³/2.

use nalgebra::DVector;

use crate::budget;
use crate::data::Design;
use crate::definition::{Distribution, Domain, Point};
use crate::engine::{Engine, Method};
use crate::error::Result;
use crate::expr::{Func, Name};
use crate::geometry::{Indices, Part, Quantity, Query, Tensor};
use crate::integrate::numeric::{Frame, Integrator, Problem};
use crate::real::{Ball, Field, Real};
use crate::tape::{Differentiator, Wire};

/// Up to this many parameters, the whole of Γ̃ is cheap enough, and may come from formulas.
const MAX_UNCONTRACTED: usize = 8;

/// b at `point`, for observations with the covariates of `design`.
pub(crate) fn first_order_bias(
    engine: &Engine,
    point: &Point,
    design: &Design,
) -> Result<DVector<f64>> {
    let query = Query {
        design: Some(design),
        ..Query::new(&[Part::Quantity(Quantity::Bias)], point)
    };
    let tensor = |query: &Query<'_>| -> Result<Tensor<f64>> {
        Ok(engine.values(query, Method::Auto)?.tensors.swap_remove(0))
    };

    let Some(contraction) = Contraction::if_suited(engine) else {
        return Ok(DVector::from_column_slice(tensor(&query)?.entries()));
    };
    let inverse = tensor(&Query {
        parts: &[Part::Quantity(Quantity::InverseMetric)],
        ..query.clone()
    })?;

    let observations = design.total_weight();
    let mut trace = DVector::zeros(inverse.dimension());
    for row in query.rows::<Ball>() {
        budget::check()?;
        trace += contraction.at(row.inputs, &inverse)? * (row.count / observations);
    }
    Ok(inverse.matrix() * trace * -0.5)
}

/// The indices i ≤ j of a symmetric matrix.
fn upper_triangle(n: usize) -> impl Iterator<Item = Indices> {
    Part::METRIC.shape().distinct(n)
}

/// The integrals g^ij Γ̃_ijm. Their inputs are the model's, and then the upper triangle of g^ij.
struct Contraction(Integrator);

impl Contraction {
    /// `None` unless there are many parameters, and a normalised density that can be differentiated twice.
    fn if_suited(engine: &Engine) -> Option<Self> {
        let domain = &engine.definition.domain;
        let distribution = engine.definition.distribution()?;
        let is_plain = !distribution.normalize && distribution.probabilities.is_none();
        if domain.dimension <= MAX_UNCONTRACTED || !is_plain {
            return None;
        }

        let integrator = Integrator::new(Self::problem(domain, distribution)).ok()?;
        (!integrator.has_moving_kink()).then_some(Self(integrator))
    }

    fn problem(domain: &Domain, distribution: &Distribution) -> Problem {
        let n = domain.dimension;
        let model_inputs = domain.names().len();
        let components =
            move |frame: &Frame<'_>| integrands(frame, n, &frame.wires[model_inputs..]);

        let mut problem = Problem::of(domain, distribution, Box::new(components));
        let name = |index: usize| Name::from(format!("#inverse{index}"));
        problem.names.extend((0..n * (n + 1) / 2).map(name));
        problem
    }

    /// Its value for one row of covariates.
    fn at(&self, mut inputs: Vec<Ball>, inverse: &Tensor<f64>) -> Result<DVector<f64>> {
        let n = inverse.dimension();
        inputs.extend(upper_triangle(n).map(|at| Ball::exact(*inverse.get(&at))));

        let integrals = self
            .0
            .integrals(&inputs)
            .map_err(|failure| failure.explain::<Ball>("the integral for the bias"))?;
        Ok(DVector::from_iterator(n, integrals.iter().map(Ball::mid)))
    }
}

/// p g^ij (l_ij + l_i l_j) l_m for each m, times the Jacobian of the quadrature's coordinates.
fn integrands(frame: &Frame<'_>, n: usize, inverse: &[Wire]) -> Result<Vec<Wire>> {
    let mut log_density =
        Differentiator::new(frame.graph, &frame.logs, frame.names, frame.wires, n)?;
    let scores: Vec<Wire> = (0..n).map(|i| log_density.derivative(0, &[i])).collect();
    let weight = (log_density.derivative(0, &[]) + &frame.log_jacobian).apply(Func::Exp);

    let term = |(at, entry): (Indices, &Wire)| {
        // An entry off the diagonal stands for two.
        let multiplicity = if at[0] == at[1] { 1 } else { 2 };
        let second = log_density.derivative(0, &at) + scores[at[0]].clone() * &scores[at[1]];
        second * entry * entry.ratio(multiplicity, 1)
    };
    let trace = weight.total(upper_triangle(n).zip(inverse).map(term)) * &weight;
    Ok(scores.into_iter().map(|score| score * &trace).collect())
}
