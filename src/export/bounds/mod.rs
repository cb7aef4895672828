//! The checks under which a formula, computed in doubles, is within the promise.
//!
//! This is a running error analysis (Wilkinson, 1963; Higham, 2002, §3.3), done once on the formula so that the code
//! pays only for what depends on the point. After [`prepare`] has folded its constants, the [`analysis`] gives each
//! part a [`bounded`] description, by the rules of [`arithmetic`], [`choices`] and [`calls`], with what
//! is known of [`signs`] and of each function's [`sensitivity`].
//! Products and sums of one sign lose a fixed number of roundings, and need no check. A sum that may cancel needs the
//! sum of its terms' sizes. Overflow is ruled out by keeping the arguments within so many powers of ten, and underflow
//! is an absolute error. [`accept`] turns what remains at an entry into [`checks`].
//!
//! Formulas with integrals in them, and the integrands, compute a [`running`] bound on each part instead.

mod accept;
mod analysis;
mod arithmetic;
mod bounded;
mod calls;
mod checks;
mod choices;
mod elimination;
mod prepare;
mod running;
mod sensitivity;
mod signs;
#[cfg(test)]
mod tests;

use crate::algebra::Algebra;
use crate::budget::Meter;
use crate::expr::{Condition, Expr, Name};
use crate::real::Rational;
use analysis::{Analysis, Unbounded};
pub(super) use elimination::check_elimination;
use prepare::Preparer;
pub(super) use running::Running;

/// The limits that are tried in turn, until nothing can overflow.
const REACHES: [Reach; 12] = [
    Reach::new(100.0, 280.0),
    Reach::new(50.0, 230.0),
    Reach::new(20.0, 200.0),
    Reach::new(50.0, 140.0),
    Reach::new(30.0, 90.0),
    Reach::new(20.0, 60.0),
    Reach::new(15.0, 45.0),
    Reach::new(10.0, 30.0),
    Reach::new(7.0, 21.0),
    Reach::new(5.0, 15.0),
    Reach::new(3.0, 9.0),
    Reach::new(2.0, 6.0),
];

/// The least scale of [`Arguments`] is relied on only within this many powers of ten.
const LEAST_SCALE_REACH: f64 = 20.0;

/// Within how many powers of ten of 1 the checks keep things.
#[derive(Clone, Copy)]
struct Reach {
    of_arguments: f64,
    /// Of functions and divisors that nothing else bounds.
    of_values: f64,
}

impl Reach {
    const fn new(of_arguments: f64, of_values: f64) -> Self {
        Self {
            of_arguments,
            of_values,
        }
    }
}

/// What is known of the arguments wherever a form is run.
pub(super) struct Arguments<'a> {
    /// It assumes the conditions, and the inside of the support.
    pub algebra: &'a Algebra,
    pub each: &'a [Argument],
    /// log₁₀ of a size that no entry's true scale is below, against which underflow may be measured. −∞ is none.
    pub least_scale: f64,
}

#[derive(Clone)]
pub(super) struct Argument {
    pub name: Name,
    pub kind: ArgumentKind,
    /// It lies between these, which may be infinite.
    pub interval: [f64; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ArgumentKind {
    /// A parameter or a constant, for which the algebra's assumptions hold strictly.
    Parameter,
    /// A continuous variable, which may be at an end of the support though the algebra assumes that it is inside.
    Variable,
    /// A discrete variable, a covariate of one row, or α.
    Datum,
    /// A column of a design, which is a number only inside a sum over the rows.
    Column,
}

/// A way to compute one entry.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Recipe {
    pub formula: Expr,
    /// It is given if the formula is only the beginning of a series.
    pub truncation: Option<Truncation>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Truncation {
    /// The series is in powers of this.
    pub variable: Expr,
    /// A bound on the terms that were left out.
    pub remainder: Expr,
    /// That holds where the variable is within this of zero, which is at most 1, and all of `region` holds.
    pub radius: Rational,
    pub region: Vec<Condition>,
}

impl From<Expr> for Recipe {
    fn from(formula: Expr) -> Self {
        Self {
            formula,
            truncation: None,
        }
    }
}

/// A value that a form computes, and what it must show of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Entry {
    pub recipe: Recipe,
    pub demand: Demand,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Demand {
    /// Its error is within the tolerance of itself, or of this scale if that is larger.
    Within(Expr),
    /// Its true value is positive.
    Positive,
}

/// How closely the checks follow the errors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Bounds {
    Tight,
    /// An exponential or a power is charged its worst condition number, as a constant. That saves the code much work,
    /// and costs three of the digits that may cancel. Where bounds are [`running`], they are not differentiated.
    Coarse,
}

/// Entries that are within the tolerance wherever all the checks hold.
pub(super) struct Checked {
    pub values: Vec<Expr>,
    pub checks: Vec<Condition>,
}

/// The checks for `entries`. `None` if doubles cannot be shown to serve anywhere, or `work` runs out.
pub(super) fn check(
    entries: &[Entry],
    bounds: Bounds,
    arguments: &Arguments<'_>,
    work: &Meter,
) -> Option<Checked> {
    let mut preparer = Preparer::default();
    let entries: Vec<Entry> = entries.iter().map(|own| preparer.entry(own)).collect();

    // Far enough out, a true scale may be as small as any.
    let is_allowed = |reach: &Reach| {
        arguments.least_scale == f64::NEG_INFINITY || reach.of_arguments <= LEAST_SCALE_REACH
    };
    for reach in REACHES.into_iter().filter(is_allowed) {
        match Analysis::new(arguments, reach, bounds, work).checked(&entries) {
            Ok(checked) => return Some(checked),
            Err(Unbounded::AtThisReach) => {}
            Err(Unbounded::AtAnyReach) => break,
        }
    }
    None
}
