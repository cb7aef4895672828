//! Formulas that a user claims, and their judgement.

use std::sync::Arc;

use super::identity::Finding;
use crate::definition::Definition;
use crate::engine::verify::{
    Candidates, Effort, Mismatch, Precision, Space, Survey, Target, Trial, compare,
};
use crate::engine::{Engine, Evidence, Method};
use crate::error::{Error, ErrorKind, Result, unknown};
use crate::expr;
use crate::expr::printer::{decimal, rounded};
use crate::expr::{Expr, Resolver, greek};
use crate::geometry::evaluate::natural_size;
use crate::geometry::symbolic::Derived;
use crate::geometry::{Indices, Part, Quantity, Query};
use crate::real::Field;

/// How far a claim may be from the value: twice the promised accuracy of that value.
const TOLERANCE: f64 = 2e-9;
/// The work allowed to the proof of a claim.
const BUDGET: i64 = 500_000;
/// A claim that is not proved must pass at so many points.
const LEAST_POINTS: usize = 3;

/// `quantity[i][j] = formula`, with indices as names or as numbers from 0.
pub(crate) struct Claim {
    text: String,
    pub quantity: Quantity,
    indices: Indices,
    formula: Expr,
}

impl Claim {
    pub(crate) fn read(text: &str, definition: &Definition, alpha: &Expr) -> Result<Self> {
        let shape = || {
            Error::input(format!("`{text}` is not a claim"))
                .with_hint("write it as `metric[1][1] = 2/sigma^2` or `metric[mu,sigma] = 0`")
        };
        let (left, right) = text.split_once('=').ok_or_else(shape)?;
        let mut words = left
            .split(['[', ']', ','])
            .map(str::trim)
            .filter(|word| !word.is_empty());
        let (quantity, parameters): (Quantity, _) = (
            words.next().ok_or_else(shape)?.parse()?,
            definition.domain.parameters(),
        );
        let index = |word: &str| match word.parse::<usize>() {
            Ok(index) if index < parameters.len() => Ok(index),
            Ok(index) => Err(Error::input(format!(
                "the index {index} is out of range: indices run from 0 to {}",
                parameters.len() - 1
            ))),
            Err(_) => parameters
                .iter()
                .position(|name| **name == *word || greek::lettered(name).as_deref() == Some(word))
                .ok_or_else(|| {
                    unknown(
                        "parameter",
                        word,
                        &parameters.iter().map(|name| &**name).collect::<Vec<_>>(),
                    )
                }),
        };
        let indices: Indices = words.map(index).collect::<Result<_>>()?;
        if indices.len() != quantity.shape().0.len() {
            return Err(Error::input(format!(
                "`{quantity}` has {} indices, not {}",
                quantity.shape().0.len(),
                indices.len()
            )));
        }
        let formula = Resolver::read(
            expr::Source {
                label: "the claim",
                text: right.trim(),
            },
            &definition.vocabulary.with(&alpha.symbols()),
        )?;
        Ok(Self {
            text: text.trim().into(),
            quantity,
            indices,
            formula,
        })
    }
}

fn refutation(mismatch: Mismatch, trial: &Trial<'_>) -> Error {
    let short = |value: f64| decimal(rounded(value, 10));
    let claimed = mismatch.found.map_or("undefined".into(), short);
    let message = format!(
        "at {} the claim is {claimed}, but the value is {}",
        trial.place(),
        short(mismatch.expected)
    );
    Error::new(ErrorKind::Disagreement, message)
}

/// What is positive where a claim is clearly off, given its `difference` from the right `formula`.
fn clear_miss(difference: &Expr, formula: &Expr) -> Expr {
    let size = if formula.is_zero() {
        1.into()
    } else {
        formula.pow(2)
    };
    difference.pow(2) - size * Expr::fraction(1, 10i64.pow(14))
}

/// Judges a claim against the entry's value in every branch of the model, of its formula and of the claim.
pub(crate) fn judge(engine: &Engine, claim: &Claim, alpha: &Expr) -> Result<Finding> {
    let parts = [Part::Is(claim.quantity)];
    let derived: Option<Arc<Derived>> = match engine.formulas(&parts, alpha) {
        Err(error) if error.kind() != ErrorKind::NotComputed => return Err(error),
        derived => derived.ok(),
    };
    let formula = derived
        .as_ref()
        .and_then(|derived| derived.part(parts[0])?.get(&claim.indices).clone());
    let conditions = derived
        .as_ref()
        .map_or(&[][..], |derived| &derived.conditions);
    let domain = engine
        .definition
        .domain
        .narrowed(conditions.iter().cloned());

    let algebra = domain.algebra(BUDGET, false);
    let difference = formula
        .as_ref()
        .map(|formula| algebra.import(&claim.formula) - algebra.import(formula));
    let is_equal = difference.is_some_and(|difference| difference.is_zero());

    // The algebra equates sin(asin t) with t, so even a claim that it proves may be undefined somewhere.
    let space = Space::new(&domain, alpha, &[]);
    let exprs: Vec<Expr> = std::iter::once(&claim.formula)
        .chain(&formula)
        .cloned()
        .collect();
    let mut survey = Survey::new(&space, space.model_switches(&engine.definition, &exprs))?
        .at_centres(&claim.formula);
    if let Some((formula, difference)) = formula.as_ref().zip(difference.filter(|_| !is_equal)) {
        let difference = difference
            .to_plain_expr()
            .unwrap_or_else(|| &claim.formula - formula);
        survey = survey.with_probe(clear_miss(&difference, formula));
    }

    let candidates = Candidates::new(vec![claim.formula.clone()], space.names());
    let outcome = compare(&survey, Effort::SEARCHING, |trial| {
        let query = Query {
            is_rough: trial.precision == Precision::Double,
            ..trial.query(&parts)
        };
        let values = engine.values(&query, Method::Auto)?;
        let scale = natural_size(parts[0], &claim.indices, &values.units);
        let target = Target::within(TOLERANCE, *values.tensors[0].get(&claim.indices), scale);
        candidates
            .mismatch(&trial.inputs, &[target])?
            .map_or(Ok(()), |mismatch| Err(refutation(mismatch, trial)))
    });

    if let Some(failure) = outcome.refutation {
        return Ok(Finding {
            correction: formula,
            ..Finding::failed(&claim.text, &failure.error)
        });
    }
    let of_formula = derived
        .as_ref()
        .and_then(|derived| derived.verification.evidence(parts[0]));
    let evidence = match outcome.unreached.first() {
        _ if is_equal && derived.as_ref().is_some_and(|derived| derived.is_proved) => {
            Evidence::Proved
        }
        Some(failure) if !is_equal => {
            return Err(failure
                .located()
                .in_context("the claim could not be tested"));
        }
        _ if !is_equal && outcome.points() < LEAST_POINTS => {
            let message = format!(
                "`{}` could not be computed at enough points to test the claim",
                claim.quantity
            );
            return Err(Error::not_computed(message));
        }
        _ => of_formula
            .unwrap_or(Evidence::Compared)
            .min(Evidence::Compared),
    };

    let conditions: Vec<String> = conditions.iter().map(ToString::to_string).collect();
    let proviso =
        (!conditions.is_empty()).then(|| format!("provided that {}", conditions.join(", ")));
    Ok(Finding {
        detail: proviso,
        ..Finding::upheld(&claim.text, evidence)
    })
}
