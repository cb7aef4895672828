//! Whether linear inequalities have no solution, by Fourier–Motzkin elimination.
//!
//! Each part that is not linear, such as x·y or log(x), counts as an unknown of its own. That can only add solutions,
//! so a contradiction that is found is real.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use crate::budget;
use crate::expr::{Expr, Need, Requirement};
use crate::real::Rational;
use crate::simplify::shape::Multiple;

/// Each elimination can square the number of inequalities, so it is given up once it makes this many.
const MAX_NEW_ROWS: usize = 2000;

/// The sum of the terms and the constant is positive, or if it is not strict, non-negative.
#[derive(Default)]
struct Row {
    /// The coefficient of each unknown, none of them zero.
    terms: BTreeMap<usize, Rational>,
    constant: Rational,
    is_strict: bool,
}

impl Row {
    fn add_term(&mut self, unknown: usize, coefficient: Rational) {
        let sum = self.terms.remove(&unknown).unwrap_or_default() + coefficient;
        if !sum.is_zero() {
            self.terms.insert(unknown, sum);
        }
    }

    /// Adds `scale` times `tree`.
    fn add_tree(&mut self, tree: &Expr, scale: &Rational, unknowns: &mut IndexSet<Expr>) {
        for term in tree.terms() {
            let Multiple { coefficient, unit } = Multiple::of(term);
            let scale = scale * coefficient.as_number().unwrap_or(&Rational::ONE);

            if unit.is_one() {
                self.constant += scale;
            } else if unit.terms().len() > 1 {
                self.add_tree(&unit, &scale, unknowns);
            } else {
                let (unknown, _) = unknowns.insert_full(unit);
                self.add_term(unknown, scale);
            }
        }
    }

    /// The positive combination of a lower and an upper bound on `unknown` in which it cancels.
    fn eliminating(unknown: usize, lower: &Self, upper: &Self) -> Self {
        let weight = -(&lower.terms[&unknown] / &upper.terms[&unknown]);
        let mut sum = Self {
            terms: lower.terms.clone(),
            constant: &lower.constant + &weight * &upper.constant,
            is_strict: lower.is_strict || upper.is_strict,
        };
        for (other, coefficient) in &upper.terms {
            sum.add_term(*other, &weight * coefficient);
        }
        sum
    }

    fn is_false(&self) -> bool {
        self.terms.is_empty()
            && (self.constant < Rational::ZERO || (self.is_strict && self.constant.is_zero()))
    }
}

/// Whether the inequalities among `requirements` are proved to have no common solution.
pub(super) fn is_infeasible<'r>(requirements: impl Iterator<Item = &'r Requirement>) -> bool {
    let mut unknowns = IndexSet::new();
    let mut rows = Vec::new();
    for Requirement { need, value } in requirements {
        if matches!(need, Need::Positive | Need::NonNegative) {
            let mut row = Row {
                is_strict: *need == Need::Positive,
                ..Row::default()
            };
            row.add_tree(value, &Rational::ONE, &mut unknowns);
            rows.push(row);
        }
    }

    let mut new_rows = 0_usize;
    for unknown in 0..unknowns.len() {
        if rows.iter().any(Row::is_false) {
            return true;
        }

        let bounds = rows.extract_if(.., |row| row.terms.contains_key(&unknown));
        let (lower, upper): (Vec<Row>, Vec<Row>) =
            bounds.partition(|row| row.terms[&unknown] > Rational::ZERO);

        new_rows = new_rows.saturating_add(lower.len().saturating_mul(upper.len()));
        if new_rows > MAX_NEW_ROWS || budget::is_stopped() {
            return false;
        }
        for low in &lower {
            rows.extend(
                upper
                    .iter()
                    .map(|high| Row::eliminating(unknown, low, high)),
            );
        }
    }
    rows.iter().any(Row::is_false)
}
