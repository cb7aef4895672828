//! Whether formulas have the values that they should, at one point.

use std::cmp::Ordering;
use std::fmt::Display;

use rustc_hash::FxHashSet;

use super::switches::domain_edges;
use super::trial::Trial;
use crate::error::{Error, ErrorKind, Hint, Result};
use crate::expr::printer::decimal;
use crate::expr::{Expr, Func, Name, Node};
use crate::real::{Ball, Big, Field, Real};
use crate::tape::{Ladder, Tape, Task, escalate, formula_values, has_cancelled, inaccurate};

/// How far a derived formula may be from the numbers, relative to its value or its natural size.
pub(crate) const ALLOWED: f64 = 1e-7;
/// A value that misses its target is reported to ten digits, so it must be known to this relative accuracy.
const REPORTED_ACCURACY: f64 = 1e-11;
/// A formula that cancels beyond this is left untested at that point.
const LADDER: Ladder = Ladder(&[128, 320]);
/// The precision in which an argument is shown to be outside its function's domain.
const DOMAIN_BITS: usize = 128;

/// The refusal of something that two routes give differently.
pub(crate) fn disagreement(what: impl Display, place: &str, first: f64, second: f64) -> Error {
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

/// What a ball shows about a target.
enum Verdict {
    Meets,
    Misses,
    /// It needs more precision.
    Open,
}

impl Target {
    /// `value`, with a slack of `tolerance` × max(|value|, 2^`log2_scale`).
    pub(crate) fn within(tolerance: f64, value: f64, log2_scale: f64) -> Self {
        Self {
            value,
            slack: tolerance * value.abs().max(log2_scale.exp2()),
        }
    }

    /// Compares |`found` − value| with the slack. Before the last precision, a miss counts only if it can be reported.
    fn judge<R: Real>(self, found: &R, is_last: bool) -> Verdict {
        let gap = (found.clone() - self.value).abs();
        let is_reportable = found.radius() <= REPORTED_ACCURACY * found.mid().abs();

        match (gap.clone() - self.slack).sign() {
            Some(Ordering::Less | Ordering::Equal) => Verdict::Meets,
            Some(Ordering::Greater) if is_last || is_reportable => Verdict::Misses,
            // A target of zero with no scale is met by what cannot be told from zero.
            None if is_last && self.slack == 0.0 && has_cancelled(&gap) => Verdict::Meets,
            _ => Verdict::Open,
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
    pub(crate) fn error(self, what: impl Display, trial: &Trial<'_>) -> Error {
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
        let search = MismatchSearch {
            candidates: self,
            inputs,
            targets,
        };
        escalate(&search, LADDER)
    }

    /// Whether double precision gives a value for each.
    pub(super) fn have_values(&self, trial: &Trial<'_>) -> bool {
        self.tape.eval(&trial.balls()).iter().all(Real::is_valid)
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

/// The arguments of [`Candidates::mismatch`].
struct MismatchSearch<'a> {
    candidates: &'a Candidates,
    inputs: &'a [f64],
    targets: &'a [Target],
}

impl MismatchSearch<'_> {
    fn mismatch(&self, index: usize, found: Option<f64>) -> Mismatch {
        Mismatch {
            index,
            found,
            expected: self.targets[index].value,
        }
    }
}

impl Task for MismatchSearch<'_> {
    type Output = Option<Mismatch>;

    fn run<R: Real>(&self, is_last: bool) -> Result<Option<Mismatch>> {
        let Candidates { exprs, names, tape } = self.candidates;
        let inputs: Vec<R> = self.inputs.iter().copied().map(R::exact).collect();

        let mut values = tape.eval(&inputs);
        if let Some(index) = values.iter().position(|value| !value.is_valid()) {
            let undefined = Ok(Some(self.mismatch(index, None)));
            values = match defect(&exprs[index], names, self.inputs) {
                Some(Defect::OutsideDomain) => return undefined,
                Some(Defect::DivisionByZero) if R::bits() > Ball::bits() => {
                    match formula_values(tape, &inputs) {
                        Err(_) if is_last => return undefined,
                        limits => limits?,
                    }
                }
                _ => return Err(inaccurate("a formula")),
            };
        }

        let mut is_open = false;
        for (index, (value, target)) in values.iter().zip(self.targets).enumerate() {
            match target.judge(value, is_last) {
                Verdict::Meets => {}
                Verdict::Misses => return Ok(Some(self.mismatch(index, Some(value.mid())))),
                Verdict::Open => is_open = true,
            }
        }
        if is_open {
            return Err(inaccurate("a formula"));
        }
        Ok(None)
    }
}

/// Why an expression has no value at a point, where that is proved and is not for want of digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Defect {
    /// It may be a removable singularity.
    DivisionByZero,
    OutsideDomain,
}

/// The worse defect in the branch of `expr` that is taken at `inputs`.
pub(super) fn defect(expr: &Expr, names: &[Name], inputs: &[f64]) -> Option<Defect> {
    Big::with_bits(DOMAIN_BITS, || {
        let inputs: Vec<Big> = inputs.iter().copied().map(Big::exact).collect();
        let value = |expr: &Expr| {
            let tape = Tape::compile(std::slice::from_ref(expr), names);
            tape.eval(&inputs).swap_remove(0)
        };

        let mut seen = FxHashSet::default();
        let mut pending = vec![expr];
        let mut found = None;
        while let Some(expr) = pending.pop() {
            if !seen.insert(expr) {
                continue;
            }
            match own_defect(expr, &value) {
                Some(Defect::OutsideDomain) => return Some(Defect::OutsideDomain),
                own => found = found.or(own),
            }
            pending.extend(evaluated_children(expr, &value));
        }
        found
    })
}

/// The defect of the outermost operation.
fn own_defect(expr: &Expr, value: &impl Fn(&Expr) -> Big) -> Option<Defect> {
    if let Node::Power([base, exponent]) = expr.node() {
        if exponent.looks_negative() && value(base).is_zero() {
            return Some(Defect::DivisionByZero);
        }
        // A negative number has whole powers.
        if exponent.as_number().is_none() && value(exponent).integer().is_some() {
            return None;
        }
    }

    let is_negative = |edge: &Expr| value(edge).sign() == Some(Ordering::Less);
    let is_outside = domain_edges(expr).iter().any(is_negative);
    is_outside.then_some(Defect::OutsideDomain)
}

/// The children of `expr`, without a branch that is not taken.
fn evaluated_children<'e>(expr: &'e Expr, value: &impl Fn(&Expr) -> Big) -> Vec<&'e Expr> {
    if let Node::Call(Func::If(comparison), parts) = expr.node()
        && let [left, right, yes, no] = &parts[..]
    {
        let sign = value(&(left - right)).sign();
        let taken = sign.map(|sign| if comparison.holds(sign) { yes } else { no });
        return [left, right].into_iter().chain(taken).collect();
    }
    expr.children().iter().collect()
}
