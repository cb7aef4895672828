//! The divergence in closed form, as the algebra gives it.

use indexmap::IndexMap;

use super::terms::{explicit, split_integrand};
use crate::algebra::Exact;
use crate::definition::{Definition, Distribution, Domain, Functional, Source};
use crate::error::{Error, Result};
use crate::expr::{Comparison, Condition, Expr};
use crate::geometry::symbolic::Symbolic;
use crate::integrate::Weight;
use crate::integrate::exact::Family;

/// A formula for the divergence that is not yet verified.
pub(crate) struct Draft {
    pub formula: Expr,
    pub(super) conditions: Vec<Condition>,
    /// Whether the density is proved not to be negative, and to integrate to 1.
    pub(super) is_proved: bool,
}

/// `None` if no closed form is found.
pub(crate) fn draft_divergence(definition: &Definition) -> Result<Option<Draft>> {
    Symbolic::with_two_points(definition, |symbolic| {
        match (&definition.source, &symbolic.family) {
            (Source::Distribution(distribution, functional), Some(family)) => {
                by_integration(symbolic, family, distribution, functional)
            }
            _ => Ok(explicit(definition)?.map(|typed| shortened(symbolic, &typed))),
        }
    })
}

/// The shorter of the simplified formula and its normal form.
fn shortened(symbolic: &Symbolic<'_>, typed: &Expr) -> Draft {
    let simplified = symbolic.algebra.simplify(typed);
    let formula = match symbolic.write(symbolic.algebra.import(&simplified)) {
        Some(normal) if normal.length() < simplified.length() => normal,
        _ => simplified,
    };
    Draft {
        formula,
        conditions: Vec::new(),
        is_proved: false,
    }
}

/// The divergence between two densities, with each of its integrals in closed form.
fn by_integration<'a>(
    symbolic: &Symbolic<'a>,
    family: &Family<'a>,
    distribution: &Distribution,
    functional: &Functional,
) -> Result<Option<Draft>> {
    let algebra = symbolic.algebra;
    let domain = symbolic.domain;

    // Any other divergence than KL has terms where only one density is present, which no moment gives.
    if distribution.support_moves(domain) && !functional.is_kl() {
        return Ok(None);
    }
    let Some(mut conditions) = assume_nested_supports(symbolic, distribution) else {
        return Ok(None);
    };

    let mut integrals = Vec::new();
    for integrand in &functional.integrands {
        let terms = split_integrand(domain, distribution, integrand)?;
        integrals.push(integral(symbolic, family, &terms));
    }
    let value = algebra.import_with(&functional.outer, &functional.integral_names(), &integrals);

    let Some(formula) = symbolic.write(value) else {
        return if algebra.has_reached_limit() {
            Err(Error::not_computed(
                "the algebra reached its limit on work in deriving the divergence",
            ))
        } else {
            Ok(None)
        };
    };

    let mut of_integrals = symbolic.conditions();
    repeat_at_second_point(domain, &mut of_integrals);
    conditions.extend(of_integrals);
    Ok(Some(Draft {
        formula,
        conditions,
        is_proved: family.is_proved,
    }))
}

/// What keeps the first point's support inside the second's, where KL is finite. The algebra is told to assume it.
/// `None` if it cannot be stated, or never holds.
fn assume_nested_supports(
    symbolic: &Symbolic<'_>,
    distribution: &Distribution,
) -> Option<Vec<Condition>> {
    let domain = symbolic.domain;

    let mut conditions = Vec::new();
    for variable in &distribution.variables {
        let [low, high] = &variable.bounds;
        for (end, comparison) in [(low, Comparison::AtLeast), (high, Comparison::AtMost)] {
            match end {
                Some(end) if end.mentions_any(&domain.parameters()) => {
                    if end.mentions_any(&distribution.names()) {
                        return None;
                    }
                    conditions.push(Condition::new(
                        end.clone(),
                        comparison,
                        domain.at_second_point(end),
                    ));
                }
                _ => {}
            }
        }
    }

    // A support that only shifts is never inside another: its second condition contradicts its first.
    for condition in &conditions {
        let excess = symbolic.algebra.import(&condition.excess());
        if excess.sign().is_some_and(|sign| sign.is_le()) {
            return None;
        }
        symbolic.algebra.assume(excess);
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
    let mut by_powers: IndexMap<(&Expr, &Expr), Vec<Expr>> = IndexMap::new();
    for (weight, coefficient) in terms {
        let rests = by_powers
            .entry((&weight.power, &weight.second_power))
            .or_default();
        rests.push(&weight.rest * coefficient);
    }

    let weights = by_powers
        .into_iter()
        .map(|((power, second_power), rests)| Weight {
            power: power.clone(),
            second_power: second_power.clone(),
            rest: Expr::sum(rests),
        });
    symbolic
        .algebra
        .sum(weights.map(|weight| integral_of_weight(symbolic, family, &weight)))
}

fn integral_of_weight<'a>(
    symbolic: &Symbolic<'a>,
    family: &Family<'a>,
    weight: &Weight,
) -> Exact<'a> {
    let names = symbolic.domain.names();
    let is_constant = weight
        .rest
        .symbols()
        .iter()
        .all(|name| names.contains(name));

    // The second density has the total 1, over its own support.
    if weight.power.is_zero() && weight.second_power.is_one() && is_constant {
        symbolic.algebra.import(&weight.rest)
    } else {
        family.moment(weight, &[], symbolic.domain)
    }
}

/// Adds to `conditions` those that are about the first point alone, said of the second.
pub(super) fn repeat_at_second_point(domain: &Domain, conditions: &mut Vec<Condition>) {
    let is_of_first_point = |condition: &&Condition| {
        let symbols = condition.excess().symbols();
        symbols.iter().all(|name| !name.ends_with('\''))
    };

    let repeated: Vec<Condition> = conditions
        .iter()
        .filter(is_of_first_point)
        .map(|condition| condition.map(|side| domain.at_second_point(side)))
        .filter(|condition| !conditions.contains(condition))
        .collect();
    conditions.extend(repeated);
}
