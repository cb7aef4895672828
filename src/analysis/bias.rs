//! The bias of maximum likelihood. With many parameters it is contracted under the integral, so that no array with
//! three indices is formed.

use nalgebra::DVector;

use crate::data::Design;
use crate::definition::{Distribution, Point};
use crate::engine::{Engine, Method};
use crate::error::Result;
use crate::expr::{Func, Name};
use crate::geometry::{Part, Quantity, Query};
use crate::integrate::numeric::{Frame, Integrator, Problem};
use crate::real::{Ball, Field, Real};
use crate::tape::{Differentiator, Wire};

const MAX_UNCONTRACTED: usize = 8;

/// Integrates g^ij (l_ij + l_i l_j) l_k, with g^ij as further inputs.
fn contraction(engine: &Engine, distribution: &Distribution) -> Result<Integrator> {
    let domain = &engine.definition.domain;
    let (n, fixed) = (domain.dimension, domain.names().len());
    let components = move |frame: &Frame<'_>| {
        let mut differentiator =
            Differentiator::new(frame.graph, &frame.logs, frame.names, frame.wires, n)?;
        let scores: Vec<Wire> = (0..n).map(|i| differentiator.derivative(0, &[i])).collect();
        let weight = (differentiator.derivative(0, &[]) + &frame.log_jacobian).apply(Func::Exp);
        let term = |(at, inverse): (crate::geometry::Indices, &Wire)| {
            (differentiator.derivative(0, &at) + scores[at[0]].clone() * &scores[at[1]])
                * inverse
                * inverse.ratio(2 - i32::from(at[0] == at[1]), 1)
        };
        let trace = weight.total(
            Part::METRIC
                .shape()
                .distinct(n)
                .zip(&frame.wires[fixed..])
                .map(term),
        ) * &weight;
        Ok(scores.into_iter().map(|score| score * &trace).collect())
    };
    let mut problem = Problem::of(domain, distribution, Box::new(components));
    problem
        .names
        .extend((0..n * (n + 1) / 2).map(|index| Name::from(format!("#inverse{index}"))));
    Integrator::new(problem)
}

/// n times the first-order bias.
pub(crate) fn bias(engine: &Engine, point: &Point, design: &Design) -> Result<DVector<f64>> {
    let (n, query) = (
        engine.definition.domain.dimension,
        Query {
            design: Some(design),
            ..Query::new(&[Part::Is(Quantity::Bias)], point)
        },
    );
    let plain = engine.definition.distribution().filter(|distribution| {
        n > MAX_UNCONTRACTED && !distribution.normalize && distribution.probabilities.is_none()
    });
    let Some(integrator) = plain
        .and_then(|distribution| contraction(engine, distribution).ok())
        .filter(|integrator| !integrator.has_moving_break(false))
    else {
        return Ok(DVector::from_column_slice(
            engine.values(&query, Method::Auto)?.tensors[0].entries(),
        ));
    };
    let inverse = engine
        .values(
            &Query {
                parts: &[Part::Is(Quantity::InverseMetric)],
                ..query.clone()
            },
            Method::Auto,
        )?
        .tensors
        .swap_remove(0);
    let (mut trace, total) = (
        DVector::zeros(n),
        design.rows.iter().map(|row| row.1).sum::<f64>(),
    );
    for (mut inputs, count) in query.inputs::<Ball>() {
        inputs.extend(
            Part::METRIC
                .shape()
                .distinct(n)
                .map(|at| Ball::exact(*inverse.get(&at))),
        );
        let integrals = integrator
            .integrate(&inputs, false)
            .map_err(|failure| failure.explain::<Ball>("the integral for the bias"))?;
        trace +=
            DVector::from_iterator(n, integrals.values.iter().map(Ball::mid)) * (count / total);
    }
    Ok(inverse.matrix() * trace * -0.5)
}
