//! Whether formulas have the values that they should, at one point.

use std::cmp::Ordering;

use super::compare::Trial;
use super::switches::requirements;
use crate::error::{Error, ErrorKind, Hint, Result};
use crate::expr::printer::decimal;
use crate::expr::{Expr, Func, Name, Node};
use crate::real::{Big, Field, Real};
use crate::tape::{Ladder, Tape, Task, escalate, formula_values, inaccurate};

/// How far a derived formula may be from the numbers, relative to its value or its natural size.
pub(crate) const ALLOWED: f64 = 1e-7;
/// A formula that cancels beyond this is left untested at that point.
const LADDER: Ladder = Ladder(&[128, 320]);
/// The precision in which an argument is shown to be outside its function's domain.
const DOMAIN_BITS: usize = 128;

pub(super) fn disagreement(
    what: impl std::fmt::Display,
    place: &str,
    first: f64,
    second: f64,
) -> Error {
    let message = format!(
        "{what} failed verification: at {place} one route gives {} and the other {}",
        decimal(first),
        decimal(second)
    );
    Error::new(ErrorKind::Disagreement, message).with_hint(Hint::UseNumericMethod)
}

/// The value that a formula should have, and how far from it the formula may be.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub value: f64,
    pub slack: f64,
}

impl Target {
    /// Within `tolerance` of the value, or of 2^`log2_scale` if that is larger.
    pub(crate) fn within(tolerance: f64, value: f64, log2_scale: f64) -> Self {
        Self {
            value,
            slack: tolerance * value.abs().max(log2_scale.exp2()),
        }
    }
}

/// A formula that misses its target.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mismatch {
    pub index: usize,
    /// `None` if the formula is undefined.
    pub found: Option<f64>,
    pub expected: f64,
}

impl Mismatch {
    /// The refusal of a derived formula. Where it is merely undefined, a condition may still save it.
    pub(crate) fn error(self, what: impl std::fmt::Display, trial: &Trial<'_>) -> Error {
        match self.found {
            Some(found) => disagreement(what, &trial.place(), found, self.expected),
            None => Error::outside(format!(
                "{what} is undefined, though the value is {}",
                decimal(self.expected)
            )),
        }
    }
}

/// Formulas under test.
pub(crate) struct Candidates {
    exprs: Vec<Expr>,
    names: Vec<Name>,
    tape: Tape,
}

impl Candidates {
    pub(crate) fn new(exprs: Vec<Expr>, names: Vec<Name>) -> Self {
        Self {
            tape: Tape::compile(&exprs, &names),
            exprs,
            names,
        }
    }

    /// The first formula that is shown to miss its target. It fails if one can be shown neither to meet nor to miss.
    pub(crate) fn mismatch(&self, inputs: &[f64], targets: &[Target]) -> Result<Option<Mismatch>> {
        escalate(
            &Agreement {
                candidates: self,
                inputs,
                targets,
            },
            LADDER,
        )
    }

    /// Refuses derived formulas that miss their targets. `what` names the one at an index.
    pub(crate) fn require(
        &self,
        trial: &Trial<'_>,
        targets: &[Target],
        what: impl Fn(usize) -> String,
    ) -> Result<()> {
        match self.mismatch(&trial.inputs, targets)? {
            Some(mismatch) => Err(mismatch.error(what(mismatch.index), trial)),
            None => Ok(()),
        }
    }
}

struct Agreement<'a> {
    candidates: &'a Candidates,
    inputs: &'a [f64],
    targets: &'a [Target],
}

impl Task for Agreement<'_> {
    type Output = Option<Mismatch>;

    fn run<R: Real>(&self, is_last: bool) -> Result<Option<Mismatch>> {
        let Candidates { exprs, names, tape } = self.candidates;
        let inputs: Vec<R> = self.inputs.iter().copied().map(R::exact).collect();
        let mismatch = |index: usize, found: Option<f64>| Mismatch {
            index,
            found,
            expected: self.targets[index].value,
        };

        let mut values = tape.eval(&inputs);
        if let Some(index) = values.iter().position(|value| !value.is_valid()) {
            match defect(&exprs[index], names, self.inputs) {
                Some(Defect::OutsideDomain) => return Ok(Some(mismatch(index, None))),
                Some(Defect::DivisionByZero) if R::bits() > 53 => {
                    match formula_values(tape, &inputs) {
                        Ok(limits) => values = limits,
                        Err(_) if is_last => return Ok(Some(mismatch(index, None))),
                        Err(error) => return Err(error),
                    }
                }
                _ => return Err(inaccurate("a formula")),
            }
        }

        let mut is_open = false;
        for (index, (value, target)) in values.iter().zip(self.targets).enumerate() {
            let gap = (value.clone() - target.value).abs();
            match (gap.clone() - target.slack).sign() {
                Some(Ordering::Less | Ordering::Equal) => {}
                // The value is reported to ten digits, so those must be right.
                Some(Ordering::Greater)
                    if is_last || value.radius() <= 1e-11 * value.mid().abs() =>
                {
                    return Ok(Some(mismatch(index, Some(value.mid()))));
                }
                // A target of zero with no scale is met by what cannot be told from zero.
                None if is_last
                    && target.slack == 0.0
                    && gap.log2_radius() < -(R::bits() as f64) / 4.0 => {}
                _ => is_open = true,
            }
        }
        if is_open {
            Err(inaccurate("a formula"))
        } else {
            Ok(None)
        }
    }
}

/// Why an expression has no value at a point, where that is proved and is not for want of digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Defect {
    /// It may be a removable singularity.
    DivisionByZero,
    OutsideDomain,
}

/// The first defect in the branch of `expr` that is taken at `inputs`.
pub(super) fn defect(expr: &Expr, names: &[Name], inputs: &[f64]) -> Option<Defect> {
    Big::with_bits(DOMAIN_BITS, || {
        let inputs: Vec<Big> = inputs.iter().copied().map(Big::exact).collect();
        let value = |expr: &Expr| {
            Tape::compile(std::slice::from_ref(expr), names)
                .eval(&inputs)
                .swap_remove(0)
        };

        let mut seen = rustc_hash::FxHashSet::default();
        let mut pending = vec![expr];
        let mut found = None;
        while let Some(expr) = pending.pop() {
            if !seen.insert(expr) {
                continue;
            }
            match expr.node() {
                Node::Call(Func::If(comparison), parts) => {
                    let taken = value(&(&parts[0] - &parts[1]))
                        .sign()
                        .map(|sign| if comparison.holds(sign) { 2 } else { 3 });
                    pending.extend(parts[..2].iter().chain(taken.map(|index| &parts[index])));
                    continue;
                }
                Node::Power([base, exponent])
                    if exponent.looks_negative() && value(base).is_zero() =>
                {
                    found = Some(Defect::DivisionByZero);
                }
                // A negative number has whole powers.
                Node::Power([_, exponent])
                    if exponent.as_number().is_none() && value(exponent).integer().is_some() => {}
                _ if requirements(expr)
                    .iter()
                    .any(|own| value(own).sign() == Some(Ordering::Less)) =>
                {
                    return Some(Defect::OutsideDomain);
                }
                _ => {}
            }
            pending.extend(expr.children());
        }
        found
    })
}
