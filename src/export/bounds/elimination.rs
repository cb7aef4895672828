//! The checks for formulas that factor the metric, as g = L D Lᵀ.
//!
//! To bound each step of an elimination would compound its errors, and its powers of ten. But the computed factors are
//! the exact ones of a metric that is within ε s_i s_j of the true one, where s_i = √g_ii, and ε covers the errors of
//! the entries and a few roundings for each row (Higham, 2002, §10.1). With M = L⁻¹, to first order:
//!
//! ```text
//! |δ d_k|  ≤ ε (Σ_i |M_ki| s_i)²
//! |δ g^ij| ≤ ε r_i r_j,   where r_i = Σ_j |g^ij| s_j
//! ```
//!
//! What comes before the elimination is bounded by the usual [`Analysis`]. What comes after is a few layers of sums of
//! products, whose errors are computed beside them. An overflow there makes a check NaN.

use rustc_hash::FxHashMap;

use super::analysis::{Analysis, Outcome, Unbounded};
use super::bounded::{NONE, ROUNDOFF, power_of_ten};
use super::prepare::Preparer;
use super::{Arguments, Bounds, Checked, Demand, Entry, REACHES};
use crate::budget::Meter;
use crate::export::derive::Ldl;
use crate::export::operand::grouped;
use crate::export::routine::{Approximate, TOLERANCE};
use crate::expr::printer::rounded;
use crate::expr::{Condition, Expr, Func, Node};
use crate::geometry::Tensor;

/// The diagonal of the metric is kept within this many powers of ten of 1, so that no underflow harms its factors.
const DIAGONAL_DECADES: f64 = 100.0;
/// The analysis is of first order, so the pivots' relative errors must add up to less than this.
const FIRST_ORDER: f64 = 1e-4;
/// log₁₀ of the least error that an operand is given. Its square is above the error of a product that underflows.
const LEAST_ERROR: f64 = -140.0;
/// The roundings of a logarithm or a root, or of a product with a number in it.
const FEW_ROUNDINGS: usize = 8;

/// The checks for `entries` that are made from the factors `original`. `respelt` gives a better form of what has none
/// of those in it. `None` if doubles cannot be shown to serve anywhere, or `work` runs out.
pub(in crate::export) fn check_elimination(
    entries: &[Entry],
    original: &Ldl,
    respelt: &mut dyn FnMut(&Expr) -> Expr,
    arguments: &Arguments<'_>,
    work: &Meter,
) -> Option<Checked> {
    let mut preparer = Preparer::default();
    let mut prepared = |formula: &Expr| {
        let entry = Entry {
            recipe: respelt(formula).into(),
            demand: Demand::Positive,
        };
        preparer.entry(&entry)
    };

    // The longest sum is that of the Ricci tensor, which has two double contractions and a single one.
    let n = original.pivots.len();
    let most_terms = 2 * n * n + n;

    for reach in REACHES {
        let propagation = Propagation {
            analysis: Analysis::new(arguments, reach, Bounds::Tight, work),
            prepared: &mut prepared,
            most_terms,
            padding: roundings(most_terms + FEW_ROUNDINGS),
            operands: FxHashMap::default(),
            is_later: FxHashMap::default(),
            diagonal: FxHashMap::default(),
            checks: Vec::new(),
        };
        match propagation.checked(entries, original) {
            Ok(checked) => return Some(checked),
            Err(Unbounded::AtThisReach) => {}
            Err(Unbounded::AtAnyReach) => break,
        }
    }
    None
}

impl Approximate {
    /// A bound on both its absolute value and the truth's.
    fn upper_bound(&self) -> Expr {
        grouped(&(self.value.abs() + &self.error))
    }
}

/// The errors of the factors, and of all that is made from them.
struct Propagation<'a> {
    analysis: Analysis<'a>,
    /// A formula in the form that the analysis takes, as an entry that must be positive.
    prepared: &'a mut dyn FnMut(&Expr) -> Entry,
    most_terms: usize,
    /// Each operand's error is raised by this share of it, which covers the roundings of the sum of products that it is
    /// in, if that has at most `most_terms`.
    padding: Expr,
    operands: FxHashMap<Expr, Approximate>,
    /// Whether a part has a pivot or an entry of the inverse in it.
    is_later: FxHashMap<Expr, bool>,
    /// How each entry on the metric's diagonal is computed. The scales are made of those.
    diagonal: FxHashMap<Expr, Expr>,
    checks: Vec<Condition>,
}

impl Propagation<'_> {
    fn checked(mut self, entries: &[Entry], original: &Ldl) -> Outcome<Checked> {
        self.factor(original)?;

        let mut values = Vec::new();
        let mut guards = Vec::new();
        for Entry { recipe, demand } in entries {
            match demand {
                Demand::Within(scale) => values.push(self.accept(&recipe.formula, scale)?),
                Demand::Positive => guards.push((self.prepared)(&recipe.formula)),
            }
        }

        // The guards come last among the entries, and the checks of the sums come first.
        let mut checked = self.analysis.checked(&guards)?;
        checked.values.splice(0..0, values);
        checked.checks.append(&mut self.checks);
        Ok(checked)
    }

    /// Makes operands of the pivots and of the entries of the inverse.
    fn factor(&mut self, original: &Ldl) -> Outcome<()> {
        let n = original.pivots.len();
        let metric = original.matrix.try_map(|entry| self.earlier(entry))?;
        let factors = Ldl::of(&metric.map(|entry| entry.value.clone()));

        let mut units = Vec::new();
        for i in 0..n {
            let entry = &metric[[i, i]].value;
            self.checks
                .push(entry.at_least(power_of_ten(-DIAGONAL_DECADES)));
            self.checks
                .push(entry.at_most(power_of_ten(DIAGONAL_DECADES)));
            self.diagonal
                .insert(original.matrix[[i, i]].clone(), entry.clone());
            units.push(entry.sqrt());
        }
        let epsilon = backward_error(&metric, &units);
        let reach = |row: &mut dyn Iterator<Item = &Expr>| {
            grouped(&Expr::sum(
                row.zip(&units).map(|(entry, unit)| size(entry) * unit),
            ))
        };

        let mut relative_errors = Vec::new();
        for (k, pivot) in factors.pivots.iter().enumerate() {
            let mut row = factors.columns_of_inverse.iter().map(|column| &column[k]);
            let error = grouped(&(&epsilon * reach(&mut row).pow(2)));
            self.checks.push(pivot.greater_than(0));
            relative_errors.push(&error / pivot);
            self.insert(&original.pivots[k], pivot, error);
        }
        self.checks
            .push(Expr::sum(relative_errors).at_most(FIRST_ORDER));

        let rows = factors.inverse.rows();
        let reaches: Vec<Expr> = rows.iter().map(|row| reach(&mut row.iter())).collect();
        for (i, row) in rows.iter().enumerate() {
            let of_row = grouped(&(&epsilon * &reaches[i]));
            for (j, entry) in row.iter().enumerate().skip(i) {
                self.insert(&original.inverse[[i, j]], entry, &of_row * &reaches[j]);
            }
        }
        Ok(())
    }

    /// Records how `original` is computed, unless it is a number.
    fn insert(&mut self, original: &Expr, value: &Expr, error: Expr) {
        if original.as_number().is_none() {
            let operand = self.padded(Approximate {
                value: value.clone(),
                error,
            });
            self.operands.insert(original.clone(), operand);
            self.is_later.insert(original.clone(), true);
        }
    }

    /// `formula` as it is to be computed, with the check of its error against itself and `scale`.
    fn accept(&mut self, formula: &Expr, scale: &Expr) -> Outcome<Expr> {
        if formula.as_number().is_some() {
            return Ok(formula.clone());
        }

        let Approximate { value, error } = self.operand(formula)?;
        let scale = scale.rebuild(&mut self.diagonal, &mut |_, part| part);
        let size = if scale.is_zero() {
            value.abs()
        } else {
            Expr::call(Func::Max, [value.abs(), scale])
        };
        // As a quotient it fails where both have overflowed.
        self.checks.push((error / size).at_most(TOLERANCE));
        Ok(value)
    }

    /// `part` with its padded error.
    fn operand(&mut self, part: &Expr) -> Outcome<Approximate> {
        if let Some(known) = self.operands.get(part) {
            return Ok(known.clone());
        }

        let found = if self.is_later(part) {
            self.later(part)?
        } else {
            self.earlier(part)?
        };
        let found = self.padded(found);
        self.operands.insert(part.clone(), found.clone());
        Ok(found)
    }

    fn padded(&self, Approximate { value, error }: Approximate) -> Approximate {
        let value = grouped(&value);
        let error = error + &self.padding * size(&value) + power_of_ten(LEAST_ERROR);
        Approximate {
            value,
            error: grouped(&error),
        }
    }

    fn is_later(&mut self, part: &Expr) -> bool {
        if let Some(known) = self.is_later.get(part) {
            return *known;
        }
        let is_sum_over_rows = matches!(part.node(), Node::Call(Func::Integral, _));
        let answer = !is_sum_over_rows && part.children().iter().any(|child| self.is_later(child));
        self.is_later.insert(part.clone(), answer);
        answer
    }

    /// A part that does not depend on the elimination.
    fn earlier(&mut self, part: &Expr) -> Outcome<Approximate> {
        let bounded = self.analysis.term(&(self.prepared)(part).recipe.formula)?;

        let mut error =
            roundings(bounded.roundings.ceil() as usize) * grouped(&bounded.magnitude());
        if bounded.underflow > NONE {
            error += power_of_ten(bounded.underflow.ceil());
        }
        Ok(Approximate {
            value: grouped(&bounded.value),
            error,
        })
    }

    /// A part that does, and is no factor itself.
    fn later(&mut self, part: &Expr) -> Outcome<Approximate> {
        match part.node() {
            Node::Call(Func::Grouped, inner) => self.operand(&inner[0]),
            Node::Sum(_) | Node::Product(_) if part.terms().len() <= self.most_terms => {
                self.sum_of_products(part.terms())
            }
            // These two are taken only of pivots, which are checked to be positive and accurate.
            Node::Call(Func::Log, pivot) => {
                let Approximate { value, error } = self.operand(&pivot[0])?;
                Ok(Approximate {
                    error: error / &value,
                    value: value.log(),
                })
            }
            Node::Power([pivot, _]) if *part == pivot.sqrt() => {
                let Approximate { value, error } = self.operand(pivot)?;
                Ok(Approximate {
                    error: error / value.sqrt(),
                    value: value.sqrt(),
                })
            }
            _ => Err(Unbounded::AtAnyReach),
        }
    }

    fn sum_of_products(&mut self, terms: &[Expr]) -> Outcome<Approximate> {
        let mut values = Vec::new();
        let mut errors = Vec::new();
        for term in terms {
            let Approximate { value, error } = self.product(term.factors())?;
            values.push(value);
            errors.push(error);
        }
        Ok(Approximate {
            value: Expr::sum(values),
            error: Expr::sum(errors),
        })
    }

    /// The factors are taken two at a time, so that an underflow is seen before a later factor magnifies it.
    fn product(&mut self, factors: &[Expr]) -> Outcome<Approximate> {
        match factors {
            [only] => self.operand(only),
            [number, rest @ ..] if number.as_number().is_some() => {
                let Approximate { value, error } = self.product(rest)?;
                let magnitude = if number.looks_negative() {
                    -number
                } else {
                    number.clone()
                };
                Ok(Approximate {
                    value: number * value,
                    error: magnitude * error,
                })
            }
            _ => {
                let (first, second) = factors.split_at(factors.len() / 2);
                let a = self.operand(&Expr::product(first.to_vec()))?;
                let b = self.operand(&Expr::product(second.to_vec()))?;
                Ok(Approximate {
                    error: a.upper_bound() * &b.error + b.value.abs() * &a.error,
                    value: a.value * b.value,
                })
            }
        }
    }
}

/// ε, from the errors of the `metric` and the roots of its diagonal.
///
/// To factor it costs about n roundings. To invert L and multiply costs as much as three times that would.
fn backward_error(metric: &Tensor<Approximate>, units: &[Expr]) -> Expr {
    let n = units.len();
    let pairs = (0..n).flat_map(|i| (0..=i).map(move |j| (i, j)));
    let relative = |(i, j): (usize, usize)| grouped(&metric[[i, j]].error) / &units[i] / &units[j];

    let mut errors: Vec<Expr> = pairs.map(relative).collect();
    errors.retain(|error| !error.is_zero());
    grouped(&(greatest(&errors) + roundings(4 * n + FEW_ROUNDINGS)))
}

fn greatest(values: &[Expr]) -> Expr {
    match values {
        [] => 0.into(),
        [only] => only.clone(),
        _ => {
            let (first, second) = values.split_at(values.len() / 2);
            Expr::call(Func::Max, [greatest(first), greatest(second)])
        }
    }
}

/// |`value`|, with a number worked out.
fn size(value: &Expr) -> Expr {
    match value.as_number() {
        Some(_) if value.looks_negative() => -value,
        Some(_) => value.clone(),
        None => value.abs(),
    }
}

/// The relative error of so many roundings, as a short decimal that is no smaller.
fn roundings(count: usize) -> Expr {
    /// To round to two digits loses less than this factor.
    const ALLOWANCE: f64 = 1.06;
    rounded(ALLOWANCE * count as f64 * ROUNDOFF, 2).into()
}
