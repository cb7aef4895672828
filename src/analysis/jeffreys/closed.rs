//! The integral of a prior in closed form.
//!
//! It is taken over one parameter at a time, and each of those integrations is compared with quadrature in its own
//! variable. So any number of parameters can be checked.

use super::quadrature::Quadrature;
use crate::algebra::Algebra;
use crate::budget;
use crate::definition::{Domain, Variable};
use crate::engine::Evidence;
use crate::engine::verify::{ALLOWED, Candidates, Effort, Space, Survey, Target, Trial, compare};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::Expr;
use crate::geometry::symbolic::work_limit;
use crate::integrate::exact::{Conditions, Measure};

const SUBJECT: &str = "the prior's normaliser";

/// A formula for the integral, with what stands behind it.
pub(super) struct ClosedForm {
    pub formula: Expr,
    pub evidence: Evidence,
}

/// The integral of `density` over the nested `ranges`, if a closed form is found. It fails if quadrature refutes that.
pub(super) fn total(
    domain: &Domain,
    algebra: &Algebra,
    density: &Expr,
    ranges: &[Variable],
) -> Result<Option<ClosedForm>> {
    let at_once = || Some(vec![Integration::derive(domain, algebra, density, ranges)?]);
    let Some(mut integrations) = one_by_one(domain, algebra, density, ranges).or_else(at_once)
    else {
        return Ok(None);
    };

    let mut evidence = Evidence::Compared;
    for integration in &integrations {
        evidence = evidence.min(integration.verify(domain)?);
        budget::check()?;
    }
    Ok(integrations.pop().map(|outermost| ClosedForm {
        formula: outermost.result,
        evidence,
    }))
}

/// The integrations over one parameter after another, from the innermost.
fn one_by_one<'v>(
    domain: &Domain,
    algebra: &Algebra,
    density: &Expr,
    ranges: &'v [Variable],
) -> Option<Vec<Integration<'v>>> {
    let mut integrations: Vec<Integration<'v>> = Vec::new();
    for variable in ranges.chunks(1).rev() {
        let integrand = integrations.last().map_or(density, |inner| &inner.result);
        integrations.push(Integration::derive(domain, algebra, integrand, variable)?);
    }
    Some(integrations)
}

/// The statement that the integral of `integrand` over `variables` is `result`.
struct Integration<'v> {
    integrand: Expr,
    variables: &'v [Variable],
    result: Expr,
}

impl<'v> Integration<'v> {
    /// `None` unless the integral has a closed form, and converges without conditions.
    fn derive(
        domain: &Domain,
        algebra: &Algebra,
        integrand: &Expr,
        variables: &'v [Variable],
    ) -> Option<Self> {
        let needed = Conditions::default();
        let result = algebra.afresh(work_limit(domain.dimension), || {
            let measure = Measure::new(algebra, integrand, variables);
            measure.integral(&[], &needed).to_formula()
        })?;

        needed.is_empty().then(|| Self {
            integrand: integrand.clone(),
            variables,
            result,
        })
    }

    /// Compares it with quadrature, over the values of the symbols that are left.
    fn verify(&self, domain: &Domain) -> Result<Evidence> {
        let Ok(quadrature) = Quadrature::new(domain, &self.integrand, self.variables) else {
            return Ok(Evidence::Consistent);
        };

        let space = Space::of(domain);
        let survey = Survey::new(&space, space.switches(std::slice::from_ref(&self.result)))?;
        let candidates = Candidates::new(vec![self.result.clone()], space.names());
        // A number is the same at every point.
        let effort = if self.result.symbols().is_empty() {
            Effort::ORDINARY
        } else {
            Effort::ROUTINE
        };

        let outcome = compare(&survey, effort, |trial| {
            let target = target_at(&quadrature, trial)?;
            candidates.require(trial, &[target], |_| SUBJECT.into())
        });
        match outcome.refutation {
            Some(failure) => Err(failure.error),
            None if outcome.absences.is_empty() => Ok(outcome.evidence()),
            None => Ok(Evidence::Consistent),
        }
    }
}

/// The value that a closed form must have at `trial`. An integral that diverges there refutes any.
fn target_at(quadrature: &Quadrature, trial: &Trial<'_>) -> Result<Target> {
    let total = quadrature.at(&trial.point.values, trial.ladder())?;
    if total.is_infinite() {
        let place = trial.place();
        let message = format!("{SUBJECT} failed verification: at {place} it diverges");
        return Err(Error::new(ErrorKind::Disagreement, message));
    }
    // The total is positive, so the tolerance is purely relative.
    Ok(Target::within(ALLOWED, total, f64::NEG_INFINITY))
}
