//! The abbreviations that a paper would make: ratios such as I₁/I₀, and combinations such as ψ(k) + γ.
//!
//! None is known beforehand. Each is a change of variable that the formulas themselves show to be worth it.

use indexmap::IndexMap;

use super::graph::Standing;
use super::rewrite::{Rewriter, Rewritten, STEP_WORK};
use super::tidy::positive_first;
use super::variables::Role;
use crate::algebra::Exact;
use crate::expr::{Expr, Func, Node};
use crate::real::{Field, Rational};

/// The most changes of variable, and the terms that one must save.
const MAX_CHANGES: usize = 10;
const LEAST_SAVING: usize = 2;

impl<'a> Rewriter<'_, 'a> {
    /// Divides the functions of one argument by the one among them that is a denominator, as I₀ is for I₁, if most
    /// formulas are then free of that one.
    pub(super) fn name_ratios(&mut self, formulas: &mut [Rewritten<'a>]) {
        let is_special = |call: &&Expr| matches!(call.node(), Node::Call(function, _) if !matches!(function, Func::Log | Func::Polygamma | Func::If(_)));
        let mut calls: Vec<Expr> = self.calls.keys().filter(is_special).cloned().collect();
        let times_below = |call: &Expr| {
            let symbol = self.import(&self.calls[call]);
            formulas
                .iter()
                .filter(|own| own.value.has_pole_at(symbol))
                .count()
        };
        calls.sort_by_cached_key(|call| std::cmp::Reverse(times_below(call)));
        let divisors = calls
            .iter()
            .take_while(|call| times_below(call) > 0)
            .count();

        let mut used = Vec::new();
        for divisor in calls.iter().take(divisors.min(MAX_CHANGES)) {
            let is_akin =
                |call: &&Expr| *call != divisor && !used.contains(call) && are_akin(call, divisor);
            let dividends: Vec<&Expr> = calls.iter().filter(is_akin).collect();
            if !used.contains(&divisor)
                && !dividends.is_empty()
                && self.divide(formulas, &dividends, divisor)
            {
                used.push(divisor);
                used.extend(dividends);
            }
        }
    }

    /// Says whether it was worth it.
    fn divide(
        &mut self,
        formulas: &mut [Rewritten<'a>],
        dividends: &[&Expr],
        divisor: &Expr,
    ) -> bool {
        let below = self.import(&self.calls[divisor]);
        let mut old = Vec::new();
        let mut new = Vec::new();
        for &dividend in dividends {
            let ratio = self
                .variables
                .fresh(Role::Function, dividend / divisor, Standing::Natural);
            old.push(self.import(&self.calls[dividend]));
            new.push(self.import(&ratio) * below);
        }

        let divided = |value: Exact<'a>| value.substitute(&old, &new);
        let values = formulas.iter().map(|own| own.value);
        let with_divisor: Vec<Exact<'a>> = values.filter(|own| own.depends_on(&[below])).collect();
        let is_freed = |value: &&Exact<'a>| {
            let value = self.algebra.afresh(STEP_WORK, || divided(**value));
            value.is_known() && !value.depends_on(&[below])
        };

        let is_worth_it = 2 * with_divisor.iter().filter(is_freed).count() > with_divisor.len();
        if is_worth_it {
            self.change(formulas, divided);
            for dividend in dividends {
                self.calls.shift_remove(*dividend);
            }
        }
        is_worth_it
    }

    /// Replaces a function by its sum with another, or with a constant, for as long as that saves terms.
    pub(super) fn name_combinations(&mut self, formulas: &mut [Rewritten<'a>]) {
        // Each variable that may be changed, with what it stands for in the first ones.
        let mut meanings: IndexMap<Exact<'a>, Expr> = IndexMap::new();
        for (call, symbol) in &self.calls {
            if matches!(call.node(), Node::Call(..)) {
                meanings.insert(self.import(symbol), call.clone());
            }
        }

        for _ in 0..MAX_CHANGES {
            let values: Vec<Exact<'a>> = formulas.iter().map(|own| own.value).collect();
            let addends: Vec<Exact<'a>> = meanings.keys().copied().collect();
            // A sum of constants alone would mean nothing to a reader.
            let varies = |own: &Exact<'a>| !meanings[own].symbols().is_empty();
            let variables: Vec<Exact<'a>> = addends.iter().copied().filter(varies).collect();
            let search = || self.algebra.best_combination(&values, &variables, &addends);
            if variables.is_empty() || self.is_spent() {
                return;
            }
            let Some(found) = self.algebra.afresh(STEP_WORK, search) else {
                return;
            };
            let Some(addend) = found
                .addend
                .to_expr()
                .filter(|_| found.saving >= LEAST_SAVING)
            else {
                return;
            };

            let old = meanings
                .shift_remove(&found.variable)
                .expect("it is one of them");
            let sum = positive_first((old + self.variables.opened(&addend)).terms().to_vec());
            let (multiple, meaning) = self.as_inverse_tanh(&sum).unwrap_or((Rational::ONE, sum));
            let simplified = self.algebra.simplify(&meaning);
            self.offers.equal.push([meaning.clone(), simplified]);

            let symbol = self
                .variables
                .fresh(Role::Function, meaning.clone(), Standing::Natural);
            let new = self.import(&symbol);
            self.change(formulas, |value| {
                value.at(found.variable, new.scaled(&multiple) - found.addend)
            });
            if multiple.is_one() {
                meanings.insert(new, meaning);
            }
        }
    }

    /// log(c + x) − log(c − x) as ±2 and atanh(x/c), if x is one term.
    fn as_inverse_tanh(&self, sum: &Expr) -> Option<(Rational, Expr)> {
        let argument = |term: &Expr| match term.node() {
            Node::Call(Func::Log, arguments) => Some(self.import(&arguments[0])),
            _ => None,
        };
        let [first, second] = sum.terms() else {
            return None;
        };
        let above = argument(first)?;
        let below = argument(&-second)?;

        self.algebra.afresh(STEP_WORK, || {
            let total =
                Some(above + below).filter(|own| own.as_number().is_some() && !own.is_zero())?;
            let tangent = Some((above - below) / total)
                .filter(|own| own.weight() == 1)?
                .to_expr()?;
            let sign = if tangent.looks_negative() { -1 } else { 1 };
            Some(((2 * sign).into(), (tangent * sign).apply(Func::Atanh)))
        })
    }
}

/// Whether two calls are of one function, or have the same last argument.
fn are_akin(first: &Expr, second: &Expr) -> bool {
    match (first.node(), second.node()) {
        (Node::Call(function, arguments), Node::Call(other, theirs)) => {
            function == other || arguments.last() == theirs.last()
        }
        _ => false,
    }
}
