//! A lower bound on the rank of a Fisher metric, from the scores at a few places in the support.
//!
//! Quadrature cannot tell a singular metric from one within its last digits of being so. But a direction is null only
//! if the score along it is the same everywhere, and that takes no integral to refute.

use super::quantity::Part;
use super::rank::{Signature, eliminate};
use crate::definition::{Definition, Point, Source};
use crate::engine::verify::draw;
use crate::expr::conditioning::well_conditioned;
use crate::numeric::Random;
use crate::real::{Ball, Big, Real};
use crate::simplify::logspace::Scaled;
use crate::tape::{Differentiator, Graph};

const BITS: usize = 768;

/// The signature of the scores' differences, for a density under KL with no covariates.
pub(crate) fn witnessed(definition: &Definition, point: &Point) -> Option<Signature> {
    Big::with_bits(BITS, || of_differences(definition, &point.get::<Big>()))
}

fn of_differences<R: Real>(definition: &Definition, point: &[R]) -> Option<Signature> {
    let Definition {
        domain,
        source: Source::Distribution(distribution, functional),
        ..
    } = definition
    else {
        return None;
    };
    if !functional.is_kl() || distribution.probabilities.is_some() || !domain.covariates.is_empty()
    {
        return None;
    }
    let (graph, n, names) = (
        Graph::new(),
        domain.dimension,
        [domain.names(), distribution.names()].concat(),
    );
    let scaled = Scaled::of(&well_conditioned(&distribution.density));
    let exprs = [scaled.log(), scaled.sign(&domain.parameters())];
    let mut differentiator =
        Differentiator::new(&graph, &exprs, &names, &graph.inputs(names.len()), n).ok()?;
    let mut outputs: Vec<_> = (0..n).map(|i| differentiator.derivative(0, &[i])).collect();
    outputs.push(differentiator.derivative(1, &[]));
    let (tape, mut random) = (graph.tape(&outputs), Random::new(4));
    let mut scores = (0..3 * n + 4).filter_map(|_| {
        let mut rough: Vec<Ball> = point.iter().map(|value| Ball::exact(value.mid())).collect();
        for variable in &distribution.variables {
            rough.push(draw(variable, &names, &rough, &mut random));
        }
        let place = rough[point.len()..]
            .iter()
            .map(|value| R::exact(value.mid()));
        let mut values = tape.eval(&point.iter().cloned().chain(place).collect::<Vec<_>>());
        (values.pop()?.sign()?.is_gt() && values.iter().all(Real::is_valid)).then_some(values)
    });
    let (first, zero) = (scores.next()?, R::exact(0.0));
    let differences: Vec<Vec<R>> = scores
        .map(|own| own.into_iter().zip(&first).map(|(a, b)| a - b).collect())
        .collect();
    let product = |at: &[usize]| {
        zero.total(
            differences
                .iter()
                .map(|own| own[at[0]].clone() * &own[at[1]]),
        )
    };
    Some(
        eliminate(&Part::METRIC.shape().fill_field(n, &zero, product))
            .ok()?
            .signature,
    )
}
