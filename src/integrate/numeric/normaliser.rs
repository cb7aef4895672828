//! The integral by which an unnormalised density is divided.

use super::{Frame, Integrator, Problem};
use crate::definition::{Distribution, Domain};
use crate::error::{Error, Result};
use crate::expr::Func;
use crate::real::Real;
use crate::tape::Differentiator;

/// The derivatives up to second order, or up to first: none, then each i, then each i ≤ j.
pub(crate) fn derivatives(n: usize, order: usize) -> Vec<Vec<usize>> {
    let pairs = (0..n).flat_map(|i| (i..n).map(move |j| vec![i, j]));
    std::iter::once(vec![])
        .chain((0..n).map(|i| vec![i]))
        .chain(pairs)
        .filter(|indices| indices.len() <= order)
        .collect()
}

/// The logarithm of an unnormalised density's integral, and its derivatives.
pub(crate) struct Normaliser {
    integrator: Integrator,
    derivatives: Vec<Vec<usize>>,
}

impl Normaliser {
    pub(crate) fn new(domain: &Domain, distribution: &Distribution, order: usize) -> Result<Self> {
        let (n, derivatives) = (domain.dimension, derivatives(domain.dimension, order));
        let wanted = derivatives.clone();
        let components = move |frame: &Frame<'_>| {
            let mut differentiator =
                Differentiator::new(frame.graph, &frame.logs, frame.names, frame.wires, n)?;
            let mut score = |indices: &[usize]| differentiator.derivative(0, indices);
            let weight = (score(&[]) + &frame.log_jacobian).apply(Func::Exp);
            let component = |indices: &Vec<usize>| match indices[..] {
                [] => weight.clone(),
                [i, j] => (score(indices) + score(&[i]) * score(&[j])) * &weight,
                _ => score(indices) * &weight,
            };
            Ok(wanted.iter().map(component).collect())
        };
        let problem = Problem::of(domain, distribution, Box::new(components));
        Ok(Self {
            integrator: Integrator::new(problem)?,
            derivatives,
        })
    }

    pub(crate) fn eval<R: Real>(&self, inputs: &[R]) -> Result<Vec<R>> {
        let integrals = self
            .integrator
            .integrate(inputs, true)
            .map_err(|failure| failure.explain::<R>("the integral that normalises the density"))?;
        if integrals.values[0].is_zero() {
            return Err(Error::nonexistent(
                "the density is zero everywhere, so it cannot be normalised",
            ));
        }
        let mean = |index: usize| integrals.values[index].clone() / &integrals.values[0];
        let cumulant = |(index, indices): (usize, &Vec<usize>)| match indices[..] {
            [] => integrals.values[0].ln() + integrals.log_scale,
            [i, j] => mean(index) - mean(1 + i) * mean(1 + j),
            _ => mean(index),
        };
        Ok(self.derivatives.iter().enumerate().map(cumulant).collect())
    }
}
