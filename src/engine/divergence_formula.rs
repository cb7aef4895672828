//! The divergence between two points, as a formula.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Engine;
use super::divergence::{Pair, explicit, support_moves, weights};
use super::verify::{ALLOWED, Candidates, Effort, Evidence, Space, Survey, Target, Trial, compare};
use crate::algebra::Exact;
use crate::definition::stored::Version;
use crate::definition::{Definition, Distribution, Domain, Inequality, Point, Printout, Source};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::{Comparison, Expr};
use crate::geometry::symbolic::{Symbolic, with_symbolic};
use crate::geometry::{Part, Query};
use crate::integrate::exact::{Family, Weight};

/// How often the ranges may be narrowed by conditions, and the comparison repeated.
const MAX_NARROWINGS: usize = 3;

/// The divergence between two points of a model, in closed form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DivergenceFormula {
    format: Version,
    /// D(θ‖θ′), with primes marking the second point.
    pub formula: Expr,
    #[serde(rename = "conditions")]
    inequalities: Vec<Inequality>,
    /// What stands behind it.
    pub evidence: Evidence,
}

impl DivergenceFormula {
    /// What the formula requires beyond the ranges, as inequalities in the expression language.
    pub fn conditions(&self) -> Vec<String> {
        self.inequalities.iter().map(ToString::to_string).collect()
    }
}

/// What keeps the first point's support inside the second's, where KL is finite. `None` if that cannot be stated.
fn nesting(symbolic: &Symbolic<'_>, distribution: &Distribution) -> Option<Vec<Inequality>> {
    let Symbolic {
        domain, algebra, ..
    } = symbolic;
    let mut conditions = Vec::new();

    for variable in &distribution.variables {
        let ends = variable
            .bounds
            .iter()
            .zip([Comparison::AtLeast, Comparison::AtMost]);
        for (end, comparison) in
            ends.filter_map(|(end, comparison)| Some((end.as_ref()?, comparison)))
        {
            if !end.mentions_any(&domain.parameters()) {
                continue;
            }
            if end.mentions_any(&distribution.names()) {
                return None;
            }
            conditions.push(Inequality::new(
                end.clone(),
                comparison,
                domain.at_second_point(end),
            ));
        }
    }

    // A support that only shifts is never inside another.
    for condition in &conditions {
        let excess = algebra.import(&condition.excess());
        if excess.sign().is_some_and(|sign| sign.is_le()) {
            return None;
        }
        algebra.assume(excess);
    }
    Some(conditions)
}

/// One integral of a divergence. Terms with the same powers are taken together, since only their sum may have a
/// closed form.
fn integral<'a>(
    symbolic: &Symbolic<'a>,
    family: &Family<'a>,
    terms: &[(Weight, Expr)],
) -> Exact<'a> {
    let Symbolic {
        domain, algebra, ..
    } = symbolic;
    let mut groups: IndexMap<(Expr, Expr), Vec<Expr>> = IndexMap::new();
    for (weight, coefficient) in terms {
        let powers = (weight.power.clone(), weight.second_power.clone());
        groups
            .entry(powers)
            .or_default()
            .push(&weight.rest * coefficient);
    }

    algebra.sum(groups.into_iter().map(|((power, second_power), rests)| {
        let rest = Expr::sum(rests);
        let is_constant = rest
            .symbols()
            .iter()
            .all(|name| domain.names().contains(name));
        if power.is_zero() && second_power.is_one() && is_constant {
            algebra.import(&rest)
        } else {
            family.moment(
                &Weight {
                    power,
                    second_power,
                    rest,
                },
                &[],
                domain,
            )
        }
    }))
}

/// `conditions`, and those that are about the first point alone again at the second.
fn at_both_points(domain: &Domain, mut conditions: Vec<Inequality>) -> Vec<Inequality> {
    let is_single = |own: &&Inequality| {
        own.excess()
            .symbols()
            .iter()
            .all(|name| !name.ends_with('\''))
    };
    let second = |own: &Inequality| {
        Inequality::new(
            domain.at_second_point(&own.left),
            own.comparison,
            domain.at_second_point(&own.right),
        )
    };

    let more: Vec<Inequality> = conditions
        .iter()
        .filter(is_single)
        .map(second)
        .filter(|other| !conditions.contains(other))
        .collect();
    conditions.extend(more);
    conditions
}

/// A formula that is not yet verified.
pub(crate) struct Draft {
    pub formula: Expr,
    conditions: Vec<Inequality>,
    /// Whether the model is proved to be one.
    is_proved: bool,
}

fn draft(definition: &Definition, symbolic: &Symbolic<'_>) -> Result<Option<Draft>> {
    let algebra = symbolic.algebra;
    let (Source::Distribution(distribution, functional), Some(family)) =
        (&definition.source, &symbolic.family)
    else {
        let typed = explicit(definition)?.map(|typed| algebra.simplify(&typed));
        let reduced = typed
            .as_ref()
            .and_then(|typed| symbolic.write(algebra.import(typed)));
        let shortest = typed.into_iter().chain(reduced).min_by_key(Expr::length);
        return Ok(shortest.map(|formula| Draft {
            formula,
            conditions: Vec::new(),
            is_proved: false,
        }));
    };

    let nested = match support_moves(definition, distribution) {
        true if functional.is_kl() => nesting(symbolic, distribution),
        true => None,
        false => Some(Vec::new()),
    };
    let Some(nested) = nested else {
        return Ok(None);
    };

    let terms = weights(definition, distribution, functional)?;
    let integrals: Vec<Exact<'_>> = terms
        .iter()
        .map(|terms| integral(symbolic, family, terms))
        .collect();
    let value = algebra.import_with(&functional.outer, &functional.integral_names(), &integrals);
    let formula = symbolic.write(value);
    if formula.is_none() && algebra.has_reached_limit() {
        return Err(Error::not_computed(
            "the algebra reached its limit on work in deriving the divergence",
        ));
    }

    let conditions = [
        nested,
        at_both_points(&definition.domain, symbolic.conditions()),
    ]
    .concat();
    Ok(formula.map(|formula| Draft {
        formula,
        conditions,
        is_proved: family.is_proved,
    }))
}

pub(crate) fn derive(definition: &Definition) -> Result<Option<Draft>> {
    with_symbolic(definition, true, |symbolic| draft(definition, symbolic))
}

impl Engine {
    /// The divergence between the two points of `trial`, from the model as typed.
    fn typed_divergence(&self, trial: &Trial<'_>, is_proved: bool) -> Result<f64> {
        let n = self.definition.domain.dimension;
        let (first, second) = trial.point.values.split_at(trial.point.values.len() - n);
        let from = Point::new(first);
        let to = Point::new([second, &first[n..]].concat());

        for point in [&from, &to].into_iter().filter(|_| !is_proved) {
            match self.check_soundness(&Query::new(&[], point)) {
                Err(error) if error.kind() == ErrorKind::DoesNotExist => return Err(error),
                _ => {}
            }
        }
        match self.numeric_divergence(Pair(&from, &to, n))? {
            f64::INFINITY => Err(Error::nonexistent("the divergence is infinite")),
            value => Ok(value),
        }
    }

    /// Compares a draft with the numbers, and adds the conditions that this shows it to need.
    fn verify_divergence(&self, draft: &mut Draft) -> Result<Evidence> {
        let Definition { domain, source, .. } = &*self.definition;
        let exprs = vec![draft.formula.clone()];
        let candidates = Candidates::new(exprs.clone(), domain.paired().names());
        let name = |_| "the divergence's formula".to_string();

        let mut narrowings = 0;
        loop {
            let space = Space::of(&domain.paired().narrowed(draft.conditions.iter().cloned()));
            let mut switches = space.model_switches(&self.definition, &exprs);
            if let Source::Divergence(typed) = source {
                switches.extend(space.switches(std::slice::from_ref(typed)));
            }
            let survey = Survey::new(&space, switches)?;

            let effort = if draft.is_proved {
                Effort::ROUTINE
            } else {
                Effort::WARY
            };
            let outcome = compare(&survey, effort, |trial| {
                let value = self.typed_divergence(trial, draft.is_proved)?;
                candidates.require(
                    trial,
                    &[Target::within(ALLOWED, value, f64::NEG_INFINITY)],
                    name,
                )
            });
            outcome.require_agreement("the formula")?;

            let Some(flaw) = outcome.absences.first() else {
                return Ok(outcome.evidence());
            };
            let fence = outcome
                .fence(&survey, flaw)
                .filter(|_| narrowings < MAX_NARROWINGS);
            draft.conditions.push(fence.ok_or_else(|| flaw.located())?);
            draft.conditions = at_both_points(domain, std::mem::take(&mut draft.conditions));
            narrowings += 1;
        }
    }

    /// The formula with its evidence, if a closed form is found.
    pub(crate) fn closed_divergence(&self) -> Result<Option<DivergenceFormula>> {
        if !self.definition.domain.covariates.is_empty() {
            return Err(Error::input("this needs a model without covariates")
                .with_hint("declare them as constants"));
        }

        let Some(mut draft) = derive(&self.definition)? else {
            // A model that is not one is refused for that.
            let space = Space::of(&self.definition.domain);
            let first = Survey::new(&space, Vec::new())?.first();
            return match self.check_soundness(&first.query(&[])) {
                Err(error) if error.kind() == ErrorKind::DoesNotExist => {
                    Err(error.in_context(format_args!("at {}", first.place())))
                }
                _ => Ok(None),
            };
        };

        let evidence = match self.verify_divergence(&mut draft) {
            // With too many variables for quadrature, its second derivatives are compared with the metric's formula.
            Err(error) if error.kind() == ErrorKind::Limit => {
                let metric = self.shown_formulas(&[Part::METRIC], &0.into())?;
                metric
                    .verification
                    .evidence(Part::METRIC)
                    .ok_or(error)?
                    .min(Evidence::Consistent)
            }
            evidence => evidence?,
        };

        let inner = self
            .definition
            .domain
            .paired()
            .narrowed(draft.conditions.iter().cloned());
        let printout = Printout {
            plain: vec![&draft.formula],
            ..Printout::default()
        };
        draft.conditions.extend(inner.exclusions(&[], &printout));
        Ok(Some(DivergenceFormula {
            format: Version,
            formula: draft.formula,
            inequalities: draft.conditions,
            evidence,
        }))
    }

    /// The formula and its conditions, to be evaluated.
    pub(crate) fn divergence_formula(&self) -> Result<Option<(Expr, Vec<Inequality>)>> {
        Ok(
            Arc::unwrap_or_clone(self.cached(|| self.closed_divergence())?)
                .map(|found| (found.formula, found.inequalities)),
        )
    }
}
