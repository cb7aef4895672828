//! What some formulas require, and the branches of their `if`s, which require it only where they are taken.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::expr::{Choice, Comparison, Condition, Expr, Need, Requirement};

/// Formulas that are printed under one list of conditions.
#[derive(Default)]
pub(crate) struct Printout<'e> {
    pub plain: Vec<&'e Expr>,
    /// Those that divide by the metric's determinant, or take its root, and so presume a metric that is not singular.
    pub with_determinant: Vec<&'e Expr>,
}

impl Printout<'_> {
    pub(super) fn requires_anything(&self) -> bool {
        let mut formulas = self.plain.iter().chain(&self.with_determinant);
        formulas.any(|formula| formula.contains(&|part| !part.requirements().is_empty()))
    }
}

/// What speaks for a requirement that is not proved.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Presumption {
    None,
    /// It holds wherever the metric is positive definite.
    Definite,
}

/// One side of an `if`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Branch {
    test: Condition,
    /// Whether it is the side on which the test holds.
    is_taken: bool,
}

/// `value` ≠ 0, as an inequality.
pub(super) fn non_zero(value: &Expr) -> Condition {
    value.abs().greater_than(0)
}

impl Branch {
    /// Where it applies, unless that is only on a set of measure zero.
    pub(super) fn region(&self) -> Option<Condition> {
        let Condition { left, right, .. } = &self.test;
        match (self.test.comparison, self.is_taken) {
            (Comparison::Equal, true) => None,
            (_, true) => Some(self.test.clone()),
            (Comparison::Equal, false) => Some(non_zero(&(left - right))),
            (Comparison::Less, false) => Some(left.at_least(right)),
            (Comparison::AtMost, false) => Some(left.greater_than(right)),
            (Comparison::Greater, false) => Some(left.at_most(right)),
            (Comparison::AtLeast, false) => Some(left.less_than(right)),
        }
    }

    /// `condition` on this side only, as `if(test, excess, 1) > 0` or the like, which always holds on the other.
    pub(super) fn restrict(&self, condition: &Condition) -> Condition {
        let excess = if self.is_taken {
            self.test.if_else(condition.excess(), 1)
        } else {
            self.test.if_else(1, condition.excess())
        };

        if condition.is_strict() {
            excess.greater_than(0)
        } else {
            excess.at_least(0)
        }
    }
}

/// The requirements of some formulas, and the branches that they leave to be examined.
#[derive(Default)]
pub(super) struct Requirements<'e> {
    seen: FxHashSet<&'e Expr>,
    unconditional: IndexMap<Requirement, Presumption>,
    pub branches: IndexMap<Branch, Printout<'e>>,
}

impl<'e> Requirements<'e> {
    pub(super) fn of(printout: &Printout<'e>) -> Self {
        // The plain formulas come first, so that what both kinds require is not presumed.
        let mut gathered = Self::default();
        for formula in &printout.plain {
            gathered.visit(formula, Presumption::None);
        }
        for formula in &printout.with_determinant {
            gathered.visit(formula, Presumption::Definite);
        }
        gathered
    }

    fn visit(&mut self, expr: &'e Expr, presumption: Presumption) {
        if expr.children().is_empty() || !self.seen.insert(expr) {
            return;
        }
        if let Some(choice) = Choice::of(expr) {
            return self.visit_choice(choice, presumption);
        }

        for child in expr.children() {
            self.visit(child, presumption);
        }
        for requirement in expr.requirements() {
            self.unconditional.entry(requirement).or_insert(presumption);
        }
    }

    fn visit_choice(&mut self, choice: Choice<'e>, presumption: Presumption) {
        self.visit(choice.left, presumption);
        self.visit(choice.right, presumption);

        for (formula, is_taken) in [(choice.yes, true), (choice.no, false)] {
            let test = choice.condition();
            let printout = self.branches.entry(Branch { test, is_taken }).or_default();
            match presumption {
                Presumption::None => printout.plain.push(formula),
                Presumption::Definite => printout.with_determinant.push(formula),
            }
        }
    }

    /// Those outside every `if`, with a product that must not vanish split into its factors. The short ones come
    /// first, since they may settle the long ones.
    pub(super) fn in_order(&self) -> Vec<(Requirement, Presumption)> {
        let mut all = Vec::new();
        for (requirement, &presumption) in &self.unconditional {
            let need = requirement.need;
            if need == Need::NonZero {
                for value in requirement.value.vanishing_factors() {
                    all.push((Requirement { need, value }, presumption));
                }
            } else {
                all.push((requirement.clone(), presumption));
            }
        }

        all.sort_by_key(|(requirement, presumption)| (*presumption, requirement.value.size()));
        all
    }
}
