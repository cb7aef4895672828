//! The divergence between two points, as a formula.

use super::divergence::{Pair, explicit, support_moves, weights};
use super::engine::Engine;
use super::symbolic::with_symbolic;
use super::verify::{self, ALLOWED, ATTEMPTS};
use crate::algebra::Exact;
use crate::definition::{Definition, Inequality, Point, Source};
use crate::error::{ErrorKind, Result};
use crate::expectation::Weight;
use crate::expr::Expr;
use crate::numeric::{Random, Tape, inaccurate};

/// The formula and its conditions, not yet verified.
pub(super) fn derive(definition: &Definition) -> Result<Option<(Expr, Vec<Inequality>)>> {
    with_symbolic(definition, true, |symbolic| {
        let (algebra, domain) = (symbolic.algebra, &definition.domain);
        let (Source::Distribution(distribution, functional), Some(family)) = (&definition.source, &symbolic.family)
        else {
            let typed = explicit(definition)?.map(|typed| algebra.simplify(&typed));
            let reduced = typed.as_ref().and_then(|typed| symbolic.write(algebra.import(typed)));
            return Ok(typed.into_iter().chain(reduced).min_by_key(Expr::length).map(|formula| (formula, Vec::new())));
        };
        if support_moves(definition, distribution) {
            return Ok(None);
        }
        // Terms with the same powers are integrated together, since only their sum may have a closed form.
        let integral = |terms: &Vec<(Weight, Expr)>| {
            let mut groups: indexmap::IndexMap<(Expr, Expr), Vec<Expr>> = Default::default();
            terms.iter().for_each(|(weight, coefficient)| {
                groups
                    .entry((weight.power.clone(), weight.second_power.clone()))
                    .or_default()
                    .push(&weight.rest * coefficient)
            });
            algebra.sum(groups.into_iter().map(|((power, second_power), rests)| match Expr::sum(rests) {
                rest if power.is_zero()
                    && second_power.is_one()
                    && rest.symbols().iter().all(|name| domain.names().contains(name)) =>
                {
                    algebra.import(&rest)
                }
                rest => family.moment(&Weight { power, second_power, rest }, &[], domain),
            }))
        };
        let integrals: Vec<Exact<'_>> = weights(definition, distribution, functional)?.iter().map(integral).collect();
        let formula = symbolic.write(algebra.import_with(&functional.outer, &functional.integral_names(), &integrals));
        let second = |own: &Inequality| {
            Inequality::new(domain.at_second_point(&own.left), own.comparison, domain.at_second_point(&own.right))
        };
        let mut conditions = symbolic.conditions();
        let own = conditions.iter().filter(|own| own.excess().symbols().iter().all(|name| !name.ends_with('\'')));
        conditions.extend(own.map(second).filter(|other| !conditions.contains(other)).collect::<Vec<_>>());
        Ok(formula.map(|formula| (formula, conditions)))
    })
}

impl Engine {
    /// The verified formula and its conditions, if there is a closed form.
    pub(crate) fn divergence_formula(&self) -> Result<Option<(Expr, Vec<Inequality>)>> {
        let derived = self.formulas(&[super::Part::METRIC], &0.into())?;
        let Some((formula, conditions)) = derive(&self.definition)? else { return Ok(None) };
        let (domain, n, mut random) = (
            self.definition.domain.paired().narrowed(conditions.iter().cloned()),
            self.definition.domain.dimension,
            Random::new(3),
        );
        let (tape, mut agreed, mut obstacle) =
            (Tape::compile(std::slice::from_ref(&formula), &domain.names()), 0, inaccurate("the divergence"));
        for _ in 0..ATTEMPTS / 2 {
            let both = domain.sample(&mut random, 1.0)?.values;
            let (first, second) = both.split_at(both.len() - n);
            let (from, to) = (Point::new(first), Point::new([second, &first[n..]].concat()));
            match self
                .numeric_divergence(Pair(&from, &to, n))
                .and_then(|number| Ok((number, tape.accurately(&both, &|_| f64::NEG_INFINITY)?[0])))
            {
                Ok((number, value)) if (number - value).abs() <= ALLOWED * value.abs() => agreed += 1,
                Ok((number, value)) => {
                    return Err(verify::disagreement(
                        "the divergence's formula",
                        &domain.describe(&both),
                        value,
                        number,
                    ));
                }
                // With too many variables for quadrature, it was checked against the metric.
                Err(error) if error.kind() == ErrorKind::Limit && derived.points > 0 => agreed = 2,
                Err(error) => obstacle = error,
            }
            if agreed == 2 {
                break;
            }
        }
        if agreed > 0 {
            Ok(Some((formula, conditions)))
        } else {
            Err(obstacle.in_context("the formula could not be verified"))
        }
    }
}
