//! A model's divergence written out: as a formula in both points, or for a density as terms to integrate.

use crate::definition::{Definition, Distribution, Domain, Functional, Source};
use crate::error::{Error, Hint, Result};
use crate::expr::Expr;
use crate::geometry::recipe::finite_divergence;
use crate::integrate::Weight;

/// The algebra's work on splitting one integrand.
const SPLITTING_WORK: i64 = 200_000;

/// The divergence of a model that needs no integral. `None` for a density.
pub(super) fn explicit(definition: &Definition) -> Result<Option<Expr>> {
    let domain = &definition.domain;
    match &definition.source {
        Source::Divergence(divergence) => Ok(Some(divergence.clone())),
        Source::Potential(potential) => Ok(Some(domain.bregman(potential))),
        Source::Distribution(distribution, functional) => {
            let list = distribution.probabilities.as_ref();
            Ok(list.map(|list| finite_divergence(domain, distribution, list, functional)))
        }
        Source::Metric(_) => {
            let error = Error::nonexistent("a model given by its metric has no divergence");
            Err(error.with_hint(Hint::AskForDistance))
        }
    }
}

/// `integrand` as a sum of weights, each with a coefficient that does not depend on the variables.
pub(super) fn split_integrand(
    domain: &Domain,
    distribution: &Distribution,
    integrand: &Expr,
) -> Result<Vec<(Weight, Expr)>> {
    let algebra = domain.algebra_of_point(SPLITTING_WORK);
    algebra.assume(algebra.symbol(Functional::P));
    algebra.assume(algebra.symbol(Functional::Q));

    Weight::split(algebra.import(integrand), &distribution.names())
        .ok_or_else(|| Error::not_computed("the divergence's integrand is too large to expand"))
}
