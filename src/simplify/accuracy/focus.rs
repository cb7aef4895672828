//! The points at which a part of a formula is computed, and what is known there.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::gauge::{FAILURE, Gauge, Loss};
use crate::algebra::Algebra;
use crate::expr::{Condition, Expr, Need, Requirement};
use crate::simplify::proof::{Prove, domain};

/// The algebra's work on one sign. A sign that takes more is left unknown.
const SIGN_WORK: i64 = 5000;
/// The sign of a tree with more nodes is not sought.
const MAX_SIGNED_SIZE: usize = 200;

/// The whole of a formula, or one branch of it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Focus {
    /// Indices of the gauge's points.
    pub points: Vec<usize>,
    /// What the conditions of the branches around it say.
    facts: Vec<Requirement>,
    /// An error that is small beside this does not count. It is 0 for all but the value of the whole formula.
    scale: Expr,
}

impl Focus {
    pub(super) fn whole(gauge: &Gauge, scale: &Expr) -> Self {
        Self {
            points: (0..gauge.len()).collect(),
            facts: Vec::new(),
            scale: scale.clone(),
        }
    }

    /// For the operands of a tree, whose errors count relative to themselves.
    pub(super) fn on_parts(&self) -> Self {
        Self {
            scale: 0.into(),
            ..self.clone()
        }
    }

    /// Its parts where `condition` holds, and where it fails.
    pub(super) fn split(&self, gauge: &Gauge, condition: &Condition) -> [Self; 2] {
        let tests = gauge.test(&condition.left, condition.comparison, &condition.right);
        let part = |holds: bool, facts: Vec<Requirement>| Self {
            points: (self.points.iter().copied())
                .filter(|point| tests[*point] == Some(holds))
                .collect(),
            facts: [self.facts.clone(), facts].concat(),
            scale: self.scale.clone(),
        };
        [
            part(true, domain::of_condition(condition)),
            part(false, vec![domain::of_negation(condition)]),
        ]
    }

    /// At each of the gauge's points.
    pub(super) fn losses(&self, gauge: &Gauge, tree: &Expr) -> Rc<[Loss]> {
        gauge.losses_within(tree, &self.scale)
    }

    pub(super) fn loss(&self, gauge: &Gauge, tree: &Expr) -> Loss {
        let losses = self.losses(gauge, tree);
        self.points.iter().map(|point| losses[*point]).sum()
    }

    /// Its points at which any of `trees` loses digits.
    pub(super) fn lossy_points(&self, gauge: &Gauge, trees: &[&Expr]) -> Vec<usize> {
        let losses: Vec<_> = trees.iter().map(|tree| self.losses(gauge, tree)).collect();
        let is_lossy = |point: &usize| losses.iter().any(|own| own[*point] > 0);
        self.points.iter().copied().filter(is_lossy).collect()
    }

    /// Its points at which `tree` fails.
    pub(super) fn failures(&self, gauge: &Gauge, tree: &Expr) -> Vec<usize> {
        let losses = self.losses(gauge, tree);
        let points = self.points.iter().copied();
        points.filter(|point| losses[*point] >= FAILURE).collect()
    }
}

/// Proves signs from an algebra's assumptions, and remembers them.
pub(super) struct Signs<'a> {
    algebra: &'a Algebra,
    answers: RefCell<FxHashMap<Requirement, bool>>,
}

impl<'a> Signs<'a> {
    pub(super) fn new(algebra: &'a Algebra) -> Self {
        Self {
            algebra,
            answers: RefCell::default(),
        }
    }

    /// `sum` less its terms that are counts. The algebra knows of a count only that it is above −1/2.
    fn without_counts(&self, sum: &Expr) -> Expr {
        let is_count = |term: &&Expr| {
            let value = term.as_symbol().map(|name| self.algebra.symbol(name));
            value.is_some_and(|own| own.is_discrete() && (own + 1).is_positive())
        };
        Expr::sum(sum.terms().iter().filter(|term| !is_count(term)).cloned())
    }

    /// What can be proved in `focus`, wherever `tree` is defined.
    pub(super) fn given(&self, focus: &Focus, tree: &Expr) -> Facts<'_> {
        Facts {
            signs: self,
            facts: [focus.facts.clone(), domain::necessary(tree)].concat(),
        }
    }
}

impl Prove for Signs<'_> {
    fn proves(&self, goal: &Requirement) -> bool {
        if let Some(answer) = self.answers.borrow().get(goal) {
            return *answer;
        }

        let algebra = self.algebra;
        let holds_of = |value: &Expr| match goal.need {
            Need::NonNegative => algebra.is_non_negative(value),
            Need::NonZero => algebra.is_nowhere_zero_up_to_edges(value),
            Need::Positive | Need::OffPoles => {
                algebra.is_non_negative(value) && algebra.is_nowhere_zero_up_to_edges(value)
            }
        };
        let prove = || {
            holds_of(&goal.value)
                || (goal.need != Need::NonZero && holds_of(&self.without_counts(&goal.value)))
        };
        let answer = goal.value.size() <= MAX_SIGNED_SIZE && algebra.afresh(SIGN_WORK, prove);
        self.answers.borrow_mut().insert(goal.clone(), answer);
        answer
    }
}

/// The assumptions, and what else holds of one tree.
pub(super) struct Facts<'s> {
    signs: &'s Signs<'s>,
    facts: Vec<Requirement>,
}

impl Prove for Facts<'_> {
    fn proves(&self, goal: &Requirement) -> bool {
        let is_stated = |fact: &Requirement| {
            fact.value == goal.value && (fact.need == goal.need || fact.need == Need::Positive)
        };
        self.facts.iter().any(is_stated) || self.signs.proves(goal)
    }
}
