//! Formulas that a user claims, and their judgement.
//!
//! A claim is compared with the entry's numerical value, so it can be judged where no formula was derived. Where one
//! was, the exact algebra may prove the two equal, or show where to look for a difference.

use super::finding::Finding;
use super::survey::if_computed;
use crate::budget;
use crate::definition::{Definition, Domain};
use crate::engine::verify::{
    Candidates, Effort, Mismatch, Outcome, Precision, Space, Survey, Target, Trial, compare,
};
use crate::engine::{Engine, Evidence, Method};
use crate::error::{Error, ErrorKind, Result, unknown};
use crate::expr::printer::{decimal, rounded};
use crate::expr::{self, Condition, Expr, Name, Resolver, greek};
use crate::geometry::{Indices, Part, Quantity, Query, natural_size};
use crate::real::Field;

/// How far a claim may be from the value: twice the promised accuracy of that value.
const TOLERANCE: f64 = 2e-9;
/// The significant digits of the two numbers in a refutation, which are enough to show any such difference.
const DIGITS: usize = 10;
/// A relative difference above one part in this many is searched for. It is well clear of [`TOLERANCE`].
const CLEAR_MISS: i64 = 10_000_000;
/// The algebra's work on the proof of a claim, in counted operations.
const BUDGET: i64 = 500_000;
/// A claim that is not proved must pass at this many points, so that it does not pass by chance.
const LEAST_POINTS: usize = 3;

/// `quantity[i][j] = formula`, with indices as names or as numbers from 0.
pub(crate) struct Claim {
    text: String,
    pub quantity: Quantity,
    indices: Indices,
    formula: Expr,
}

impl Claim {
    /// Reads a claim about a model. Its formula may use the symbol in `alpha`, if there is one.
    pub(crate) fn read(text: &str, definition: &Definition, alpha: &Expr) -> Result<Self> {
        let malformed = || {
            Error::input(format!("`{text}` is not a claim"))
                .with_hint("write it as `metric[1][1] = 2/sigma^2` or `metric[mu,sigma] = 0`")
        };
        let (left, right) = text.split_once('=').ok_or_else(malformed)?;
        let mut words = left
            .split(['[', ']', ','])
            .map(str::trim)
            .filter(|word| !word.is_empty());

        let quantity: Quantity = words.next().ok_or_else(malformed)?.parse()?;
        let parameters = definition.domain.parameters();
        let indices: Indices = words
            .map(|word| read_index(word, &parameters))
            .collect::<Result<_>>()?;
        let order = quantity.shape().order();
        if indices.len() != order {
            let message = format!("`{quantity}` has {order} indices, not {}", indices.len());
            return Err(Error::input(message));
        }

        let source = expr::SourceText {
            label: "the claim",
            text: right.trim(),
        };
        let formula = Resolver::read(source, &definition.vocabulary.with(&alpha.symbols()))?;
        Ok(Self {
            text: text.trim().into(),
            quantity,
            indices,
            formula,
        })
    }

    /// Judges it against the entry's value in every branch of the model, of the entry's formula and of its own.
    pub(crate) fn judge(&self, engine: &Engine, alpha: &Expr) -> Result<Finding> {
        let entry = Entry::derive(engine, self, alpha)?;
        let conditions = entry.conditions.iter().cloned();
        let domain = engine.definition.domain.narrowed(conditions);
        let relation = self.relation_to(entry.formula.as_ref(), &domain);

        // The algebra equates sin(asin t) with t, so even a claim that it proves may be undefined somewhere.
        let space = Space::new(&domain, alpha, &[]);
        let mut formulas = vec![self.formula.clone()];
        formulas.extend(entry.formula.clone());
        let switches = space.model_switches(&engine.definition, &formulas);
        let mut survey = Survey::new(&space, switches)?.at_centres(&self.formula);
        if let Relation::Unequal { probe } = &relation {
            survey = survey.with_probe(probe.clone());
        }

        let candidates = Candidates::new(vec![self.formula.clone()], space.names());
        let outcome = compare(&survey, Effort::SEARCHING, |trial| {
            self.test(engine, &candidates, trial)
        });
        budget::check()?;

        if let Some(failure) = outcome.refutation {
            return Ok(Finding {
                correction: entry.formula,
                ..Finding::failed(&self.text, &failure.error)
            });
        }
        let evidence = match relation {
            Relation::Equal if entry.is_proved => Evidence::Proved,
            Relation::Equal => entry.evidence,
            Relation::Unequal { .. } | Relation::NoFormula => {
                self.require_coverage(&outcome)?;
                entry.evidence
            }
        };
        Ok(Finding {
            detail: entry.proviso(),
            ..Finding::upheld(&self.text, evidence)
        })
    }

    fn part(&self) -> Part {
        Part::Quantity(self.quantity)
    }

    /// Subtracts the derived `formula` from the claimed one, in the exact algebra.
    fn relation_to(&self, formula: Option<&Expr>, domain: &Domain) -> Relation {
        let Some(formula) = formula else {
            return Relation::NoFormula;
        };
        let algebra = domain.algebra_of_point(BUDGET);
        let difference = algebra.import(&self.formula) - algebra.import(formula);
        if difference.is_zero() {
            return Relation::Equal;
        }

        let difference = difference
            .to_plain_expr()
            .unwrap_or_else(|| &self.formula - formula);
        let size_squared = if formula.is_zero() {
            1.into()
        } else {
            formula.pow(2)
        };
        Relation::Unequal {
            probe: difference.pow(2) - size_squared * Expr::fraction(1, CLEAR_MISS.pow(2)),
        }
    }

    /// Compares the claim, which is the one formula in `candidates`, with the entry's value at one point.
    fn test(&self, engine: &Engine, candidates: &Candidates, trial: &Trial<'_>) -> Result<()> {
        let parts = [self.part()];
        let query = Query {
            is_rough: trial.precision == Precision::Double,
            ..trial.query(&parts)
        };
        let values = engine.values(&query, Method::Auto)?;

        let value = *values.tensors[0].get(&self.indices);
        let log2_size = natural_size(self.part(), &self.indices, &values.units);
        let target = Target::within(TOLERANCE, value, log2_size);
        match candidates.mismatch(&trial.inputs, &[target])? {
            Some(mismatch) => Err(refutation(mismatch, trial)),
            None => Ok(()),
        }
    }

    /// Refuses to uphold a claim by numbers alone, unless it was tested in every branch and at enough points.
    fn require_coverage(&self, outcome: &Outcome) -> Result<()> {
        if let Some(failure) = outcome.unreached.first() {
            let error = failure.located();
            return Err(error.in_context("the claim could not be tested"));
        }
        if outcome.points() < LEAST_POINTS {
            return Err(Error::not_computed(format!(
                "`{}` could not be computed at enough points to test the claim",
                self.quantity
            )));
        }
        Ok(())
    }
}

/// An index, as a number from 0 or as a parameter's name, spelt out or in Greek letters.
fn read_index(word: &str, parameters: &[Name]) -> Result<usize> {
    // Not a `usize`, so that a huge index gets the same message on every target.
    if let Ok(number) = word.parse::<u64>() {
        let index = usize::try_from(number).ok();
        return index
            .filter(|index| *index < parameters.len())
            .ok_or_else(|| {
                let last = parameters.len() - 1;
                Error::input(format!(
                    "the index {number} is out of range: indices run from 0 to {last}"
                ))
            });
    }

    let names: Vec<&str> = parameters.iter().map(|name| &**name).collect();
    names
        .iter()
        .position(|name| *name == word || greek::lettered(name).as_deref() == Some(word))
        .ok_or_else(|| unknown("parameter", word, &names))
}

fn refutation(mismatch: Mismatch, trial: &Trial<'_>) -> Error {
    let shown = |value: f64| decimal(rounded(value, DIGITS));
    let message = format!(
        "at {} the claim is {}, but the value is {}",
        trial.place(),
        mismatch.found.map_or("undefined".into(), shown),
        shown(mismatch.expected)
    );
    Error::new(ErrorKind::Disagreement, message)
}

/// What the exact algebra makes of a claim.
enum Relation {
    /// It is the derived formula.
    Equal,
    /// It is not seen to be. The `probe` is positive wherever the two clearly differ.
    Unequal { probe: Expr },
    /// There is no derived formula.
    NoFormula,
}

/// What the engine has derived for the entry that a claim is about.
struct Entry {
    formula: Option<Expr>,
    /// What the derivation needs beyond the ranges. The claim is judged only where they hold.
    conditions: Vec<Condition>,
    /// Whether the model is proved sound, so that the formula is proved too.
    is_proved: bool,
    /// What stands behind the entry's values, and so behind a claim that agrees with them.
    evidence: Evidence,
}

impl Entry {
    fn derive(engine: &Engine, claim: &Claim, alpha: &Expr) -> Result<Self> {
        let part = claim.part();
        let Some(derived) = if_computed(engine.formulas(&[part], alpha))? else {
            return Ok(Self {
                formula: None,
                conditions: Vec::new(),
                is_proved: false,
                evidence: Evidence::Compared,
            });
        };

        let of_formula = derived.verification.evidence(part);
        Ok(Self {
            formula: derived
                .part(part)
                .and_then(|tensor| tensor.get(&claim.indices).clone()),
            conditions: derived.conditions.clone(),
            is_proved: derived.is_proved,
            evidence: of_formula.map_or(Evidence::Compared, |own| own.min(Evidence::Compared)),
        })
    }

    /// The conditions as a clause, if there are any.
    fn proviso(&self) -> Option<String> {
        if self.conditions.is_empty() {
            return None;
        }
        let conditions: Vec<String> = self.conditions.iter().map(ToString::to_string).collect();
        Some(format!("provided that {}", conditions.join(", ")))
    }
}
