//! A lower bound on the rank of a Fisher metric, from the scores at a few places in the support.
//!
//! Quadrature cannot tell a singular metric from one within its last digits of being so. But a direction is null only
//! if the score along it is the same everywhere, and that takes no integral to refute.

use super::quantity::Part;
use super::rank::{Signature, eliminate};
use super::support::draw;
use crate::definition::{Definition, Distribution, Domain, Point, Source};
use crate::expr::Name;
use crate::numeric::Random;
use crate::real::{Ball, Big, Field, Real};
use crate::tape::{Differentiator, Graph, Tape};

/// The precision of the scores. It is far beyond that of any quadrature.
const BITS: usize = 768;
/// Any seed serves. A fixed one gives the same answer on every run.
const SEED: u64 = 4;
/// A full rank takes one place more than there are parameters. The rest allow for places where the density is zero.
const PLACES_PER_PARAMETER: usize = 3;
const SPARE_PLACES: usize = 4;

/// The signature of the Gram matrix of the scores' differences, for a density under KL with no covariates.
pub(super) fn witnessed(definition: &Definition, point: &Point) -> Option<Signature> {
    let domain = &definition.domain;
    let Source::Distribution(distribution, functional) = &definition.source else {
        return None;
    };
    if !functional.is_kl() || distribution.probabilities.is_some() || !domain.covariates.is_empty()
    {
        return None;
    }

    Big::with_bits(BITS, || {
        let scores = Scores::new(domain, distribution)?;
        let point = point.get::<Big>();
        let mut random = Random::new(SEED);

        let places = PLACES_PER_PARAMETER * domain.dimension + SPARE_PLACES;
        let samples = (0..places).filter_map(|_| scores.at_random_place(&point, &mut random));
        signature_of_differences(samples)
    })
}

/// The first derivatives of a log density.
struct Scores<'a> {
    distribution: &'a Distribution,
    /// The model's symbols, and then the variables.
    names: Vec<Name>,
    /// Gives the scores, and then a number with the sign of the density.
    tape: Tape,
}

impl<'a> Scores<'a> {
    fn new(domain: &Domain, distribution: &'a Distribution) -> Option<Self> {
        const LOG: usize = 0;
        const SIGN: usize = 1;

        let n = domain.dimension;
        let names = [domain.names(), distribution.names()].concat();
        let density = distribution.scaled_density();
        let exprs = [density.log(), density.sign(&domain.parameters())];

        let graph = Graph::new();
        let inputs = graph.inputs(names.len());
        let mut differentiator = Differentiator::new(&graph, &exprs, &names, &inputs, n).ok()?;
        let mut outputs: Vec<_> = (0..n)
            .map(|i| differentiator.derivative(LOG, &[i]))
            .collect();
        outputs.push(differentiator.derivative(SIGN, &[]));

        let tape = graph.tape(&outputs);
        Some(Self {
            distribution,
            names,
            tape,
        })
    }

    /// `None` unless the density is positive at the place that is drawn, and the scores are defined.
    fn at_random_place(&self, point: &[Big], random: &mut Random) -> Option<Vec<Big>> {
        let mut inputs = point.to_vec();
        let mut rough: Vec<Ball> = point.iter().map(|value| Ball::exact(value.mid())).collect();
        for variable in &self.distribution.variables {
            let place = draw(variable, &self.names, &rough, random);
            inputs.push(Big::exact(place.mid()));
            rough.push(place);
        }

        let mut scores = self.tape.eval(&inputs);
        let is_positive = scores.pop()?.sign()?.is_gt();
        (is_positive && scores.iter().all(Real::is_valid)).then_some(scores)
    }
}

/// The signature of Σ d dᵀ, where each d is a sample of the scores less the first sample. The differences leave out
/// the derivative of any normalising constant.
fn signature_of_differences(mut samples: impl Iterator<Item = Vec<Big>>) -> Option<Signature> {
    let first = samples.next()?;
    let differences: Vec<Vec<Big>> = samples
        .map(|scores| scores.into_iter().zip(&first).map(|(a, b)| a - b).collect())
        .collect();

    let zero = Big::exact(0.0);
    let gram = Part::METRIC.shape().fill_field(first.len(), &zero, |at| {
        zero.total(
            differences
                .iter()
                .map(|own| own[at[0]].clone() * &own[at[1]]),
        )
    });
    Some(eliminate(&gram).ok()?.signature)
}
