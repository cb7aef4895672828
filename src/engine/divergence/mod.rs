//! The divergence between two points, as a number.
//!
//! For a distribution, the two supports are cut into cells by their [`overlap`], each [`mass`] is checked or divided
//! out, and the divergence [`between`] them is summed over the cells.

mod between;
mod mass;
mod overlap;

use super::Engine;
use crate::definition::{
    Definition, Distribution, Domain, Functional, Point, Site, Source, primed,
};
use crate::error::{Cause, Error, ErrorKind, Hint, Result};
use crate::expr::Expr;
use crate::geometry::Query;
use crate::geometry::recipe::finite_divergence;
use crate::integrate::exact::Weight;
use crate::real::Real;
use crate::tape::{Tape, Task, escalate, formula_values, inaccurate, settle};

const BUDGET: i64 = 200_000;

/// The divergence of a model that needs no integral.
pub(crate) fn explicit(Definition { domain, source, .. }: &Definition) -> Result<Option<Expr>> {
    Ok(Some(match source {
        Source::Divergence(expr) => expr.clone(),
        Source::Potential(potential) => {
            let tangent = domain.parameters().into_iter().map(|name| {
                potential.derivative(&name) * (Expr::symbol(&primed(&name)) - Expr::symbol(&name))
            });
            domain.at_second_point(potential) - potential - Expr::sum(tangent)
        }
        Source::Metric(_) => {
            return Err(
                Error::nonexistent("a model given by its metric has no divergence")
                    .with_hint(Hint::AskForDistance),
            );
        }
        Source::Distribution(
            distribution @ Distribution {
                probabilities: Some(list),
                ..
            },
            functional,
        ) => finite_divergence(domain, distribution, list, functional).0,
        Source::Distribution(..) => return Ok(None),
    }))
}

/// Each integrand as a sum of weights with coefficients.
pub(crate) fn weights(
    definition: &Definition,
    distribution: &Distribution,
    functional: &Functional,
) -> Result<Vec<Vec<(Weight, Expr)>>> {
    functional
        .integrands
        .iter()
        .map(|integrand| split_weights(&definition.domain, distribution, integrand))
        .collect()
}

fn split_weights(
    domain: &Domain,
    distribution: &Distribution,
    integrand: &Expr,
) -> Result<Vec<(Weight, Expr)>> {
    let algebra = domain.algebra(BUDGET, false);
    [Functional::P, Functional::Q]
        .iter()
        .for_each(|name| algebra.assume(algebra.symbol(name)));
    Weight::split(algebra.import(integrand), &distribution.names())
        .ok_or_else(|| Error::not_computed("the divergence's integrand is too large to expand"))
}

pub(crate) fn support_moves(definition: &Definition, distribution: &Distribution) -> bool {
    distribution
        .variables
        .iter()
        .flat_map(|variable| variable.bounds.iter().flatten())
        .any(|bound| bound.mentions_any(&definition.domain.parameters()))
}

/// Two points that share their constants. As inputs: the first, and then the second's parameters.
#[derive(Clone, Copy)]
pub(crate) struct Pair<'a>(pub &'a Point, pub &'a Point, pub usize);

impl Pair<'_> {
    fn inputs<R: Real>(self) -> Vec<R> {
        self.0
            .get()
            .into_iter()
            .chain(self.1.get().into_iter().take(self.2))
            .collect()
    }
}

/// A divergence that is given by a formula in both points.
struct Written<'a> {
    site: Site<'a>,
    formula: Expr,
    tape: Tape,
    pair: Pair<'a>,
}

impl Task for Written<'_> {
    type Output = f64;

    fn run<R: Real>(&self, _: bool) -> Result<f64> {
        let value = formula_values(&self.tape, &self.pair.inputs::<R>())?.swap_remove(0);
        if value.sign().is_none() && R::bits() > 53 && self.site.vanishes_regularly(&self.formula) {
            return Ok(0.0);
        }
        settle(&value, f64::NEG_INFINITY, false, "the divergence")
    }
}

impl Engine {
    fn written(&self, formula: &Expr, pair: Pair<'_>) -> Result<f64> {
        let site = Site::between(&self.definition, pair.0, pair.1);
        let formula = site
            .regular_value(formula)
            .unwrap_or_else(|| formula.clone());
        let tape = Tape::compile(
            std::slice::from_ref(&formula),
            &self.definition.domain.paired().names(),
        );
        let ladder = tape.ladder();
        escalate(
            &Written {
                site,
                formula,
                tape,
                pair,
            },
            ladder,
        )
    }

    pub(crate) fn numeric_divergence(&self, pair: Pair<'_>) -> Result<f64> {
        match &self.definition.source {
            Source::Distribution(family, functional) => {
                between::divergence(&self.definition, family, functional, pair)
            }
            _ => {
                let formula =
                    explicit(&self.definition)?.ok_or_else(|| inaccurate("the divergence"))?;
                // A squared distance may divide by zero where the points meet, which no series mends.
                let is_zero = pair.0.exprs() == pair.1.exprs()
                    && self.check_soundness(&Query::new(&[], pair.0)).is_ok();
                if is_zero {
                    Ok(0.0)
                } else {
                    self.written(&formula, pair)
                }
            }
        }
    }

    /// The value of the closed form, if there is one that holds at these points.
    fn divergence_by_formula(&self, pair: Pair<'_>) -> Option<Result<f64>> {
        let Pair(from, to, dimension) = pair;
        let domain = &self.definition.domain;
        let is_regular = |point: &Point| {
            domain.check(point) == Ok(true) && self.definition.filled_at(point).is_ok()
        };
        if !is_regular(from) || !is_regular(to) {
            return None;
        }

        let (formula, conditions) = self.divergence_formula().ok()??;
        let both = Point::new([&from.values[..], &to.values[..dimension]].concat());
        domain.paired().narrowed(conditions).check(&both).ok()?;
        Some(self.written(&formula, pair))
    }

    /// Refuses a formula that is shown to be no divergence at `point`. KL is known to be one.
    fn check_is_divergence(&self, point: &Point) -> Result<()> {
        let checked = match &self.definition.source {
            Source::Distribution(_, functional) if functional.is_kl() => return Ok(()),
            Source::Distribution(..) => self.check_soundness(&Query {
                is_rough: true,
                ..Query::new(&[], point)
            }),
            _ => self.check_soundness(&Query::new(&[], point)),
        };
        checked.or_else(|error| {
            if error.cause() == Some(Cause::NoDivergence) {
                Err(error)
            } else {
                Ok(())
            }
        })
    }

    /// Refuses two points that are outside, or differ in their constants.
    pub(crate) fn check_pair(&self, from: &Point, to: &Point) -> Result<[bool; 2]> {
        let domain = &self.definition.domain;
        let are_interior = [domain.check(from)?, domain.check(to)?];
        self.check_comparable(from, to).map(|()| are_interior)
    }

    fn check_comparable(&self, from: &Point, to: &Point) -> Result<()> {
        let domain = &self.definition.domain;
        domain.check_constants(from, to)?;
        if !domain.covariates.is_empty() {
            return Err(Error::input("this needs a model without covariates")
                .with_hint("declare them as constants"));
        }
        Ok(())
    }

    /// D(from‖to), which may be infinite. A point may be at an end of the ranges, if a distribution exists there.
    pub(crate) fn divergence(&self, from: &Point, to: &Point) -> Result<f64> {
        let domain = &self.definition.domain;
        for point in [from, to] {
            if self.definition.distribution().is_none() {
                domain.check(point)?;
            }
            domain.ends(point)?;
        }
        self.check_comparable(from, to)?;
        for point in [from, to]
            .into_iter()
            .filter(|point| domain.check(point) == Ok(true))
        {
            self.check_is_divergence(point)?;
        }

        let pair = Pair(from, to, domain.dimension);
        let value = self
            .numeric_divergence(pair)
            .or_else(|error| match error.kind() {
                ErrorKind::NotComputed | ErrorKind::Limit => {
                    self.divergence_by_formula(pair).unwrap_or(Err(error))
                }
                _ => Err(error),
            })?;
        if value < 0.0 && matches!(self.definition.source, Source::Potential(_)) {
            return Err(Error::nonexistent(
                "the potential is not convex between these points, so it has no divergence",
            ));
        }
        Ok(value)
    }
}
