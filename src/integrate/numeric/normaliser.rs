//! The integral by which an unnormalised density is divided.

use super::integrator::Integrator;
use super::problem::{Frame, Problem};
use crate::definition::{Distribution, Domain};
use crate::error::{Error, Result};
use crate::expr::Func;
use crate::real::Real;
use crate::tape::{Differentiator, Wire};

/// The indices of the derivatives in `n` parameters up to an `order` of at most two: none, then each i, then each i ≤
/// j.
pub(crate) fn derivatives(n: usize, order: usize) -> Vec<Vec<usize>> {
    let mut derivatives = vec![Vec::new()];
    if order >= 1 {
        derivatives.extend((0..n).map(|i| vec![i]));
    }
    if order >= 2 {
        derivatives.extend((0..n).flat_map(|i| (i..n).map(move |j| vec![i, j])));
    }
    derivatives
}

/// The logarithm of an unnormalised density's integral, and its derivatives.
pub(crate) struct Normaliser {
    integrator: Integrator,
    derivatives: Vec<Vec<usize>>,
}

/// These `derivatives` of the density in `n` parameters, each as the density times scores.
fn density_derivatives(
    frame: &Frame<'_>,
    n: usize,
    derivatives: &[Vec<usize>],
) -> Result<Vec<Wire>> {
    let mut differentiator =
        Differentiator::new(frame.graph, &frame.logs, frame.names, frame.wires, n)?;
    let mut score = |indices: &[usize]| differentiator.derivative(0, indices);
    let density = (score(&[]) + &frame.log_jacobian).apply(Func::Exp);

    let derivative = |indices: &Vec<usize>| match indices[..] {
        [] => density.clone(),
        [i, j] => (score(indices) + score(&[i]) * score(&[j])) * &density,
        _ => score(indices) * &density,
    };
    Ok(derivatives.iter().map(derivative).collect())
}

impl Normaliser {
    /// With the [`derivatives`] up to `order`.
    pub(crate) fn new(domain: &Domain, distribution: &Distribution, order: usize) -> Result<Self> {
        let n = domain.dimension;
        let wanted = derivatives(n, order);
        let components = move |frame: &Frame<'_>| density_derivatives(frame, n, &wanted);
        Ok(Self {
            integrator: Integrator::new(Problem::of(domain, distribution, Box::new(components)))?,
            derivatives: derivatives(n, order),
        })
    }

    /// The logarithm and then its derivatives, at a point.
    pub(crate) fn eval<R: Real>(&self, inputs: &[R]) -> Result<Vec<R>> {
        let integrals = self
            .integrator
            .scaled_integrals(inputs)
            .map_err(|failure| failure.explain::<R>("the integral that normalises the density"))?;
        let mass = &integrals.values[0];
        if mass.is_zero() {
            return Err(Error::nonexistent(
                "the density is zero everywhere, so it cannot be normalised",
            ));
        }

        // The derivatives of the logarithm are to those of the integral as cumulants are to moments.
        let moment = |index: usize| integrals.values[index].clone() / mass;
        let first_moment = |parameter: usize| moment(1 + parameter);
        let cumulant = |(index, indices): (usize, &Vec<usize>)| match indices[..] {
            [] => mass.ln() + integrals.log_scale,
            [i, j] => moment(index) - first_moment(i) * first_moment(j),
            _ => moment(index),
        };
        Ok(self.derivatives.iter().enumerate().map(cumulant).collect())
    }
}
