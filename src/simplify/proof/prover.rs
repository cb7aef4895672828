//! Deriving one requirement from others.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::linear::is_infeasible;
use super::masks::{Hidden, Masks};
use crate::algebra::Algebra;
use crate::expr::{Expr, Need, Requirement};
use crate::real::Rational;

/// The operations on terms for one question to an algebra.
const WORK: i64 = 40_000;
/// Where x ≥ 0, x > −1/`MARGIN_DIVISOR`. That is a strict fact, and enough for x + 1 ≠ 0.
const MARGIN_DIVISOR: i64 = 1 << 20;
/// The most steps of Γ's recurrence by which one argument is shown to be off the poles from another.
const MAX_STEPS_DOWN: i32 = 8;
/// A normal form with this many terms for each node of its tree is not written out. It would not be shorter.
const MAX_TERMS_PER_NODE: usize = 4;

/// Whatever can prove the conditions of a rule.
pub(in crate::simplify) trait Prove {
    /// Whether `goal` holds wherever its value is defined. `false` means only that no proof was found.
    fn proves(&self, goal: &Requirement) -> bool;
}

/// Facts, and what follows from them at every point.
///
/// An algebra takes each fact for strict, and proves signs almost everywhere. For a continuous function, "positive
/// almost everywhere" is "non-negative everywhere". That it is nowhere zero needs facts that really are strict.
pub(in crate::simplify) struct Prover {
    /// Knows the facts, and is asked only for weak signs and equalities.
    weak: Algebra,
    /// Knows the strict facts, and the others with a margin.
    strict: Algebra,
    /// The facts, masked: each part that the algebra must not see, such as an `if`, is replaced by a name.
    facts: Vec<Requirement>,
    masks: RefCell<Masks>,
    answers: RefCell<FxHashMap<Requirement, bool>>,
}

impl Prove for Prover {
    fn proves(&self, goal: &Requirement) -> bool {
        if let Some(answer) = self.answers.borrow().get(goal) {
            return *answer;
        }

        let masked = self.mask(&goal.value);
        let answer = masked.is_some_and(|value| self.proves_masked(&goal.need.of(value)));
        self.answers.borrow_mut().insert(goal.clone(), answer);
        answer
    }
}

impl Prover {
    pub(in crate::simplify) fn new(facts: &[&Requirement], hidden: Hidden) -> Self {
        let mut prover = Self {
            weak: Algebra::new(0),
            strict: Algebra::new(0),
            facts: Vec::new(),
            masks: RefCell::new(Masks::new(hidden)),
            answers: RefCell::default(),
        };

        // The algebra learns x > 0 from x·y > 0 only if it knows y > 0 by then.
        let mut simplest_first = facts.to_vec();
        simplest_first.sort_by_key(|fact| fact.value.size());
        for fact in simplest_first {
            if let Some(value) = prover.mask(&fact.value) {
                prover.assume_masked(fact.need.of(value));
            }
        }
        prover
    }

    /// `tree` with names for the parts that the algebra must not see. `None` if it is too large.
    pub(in crate::simplify) fn mask(&self, tree: &Expr) -> Option<Expr> {
        let is_positive = |base: &Expr| self.is_positive(base);
        self.masks.borrow_mut().mask(tree, &is_positive)
    }

    pub(in crate::simplify) fn unmask(&self, tree: &Expr) -> Expr {
        self.masks.borrow().unmask(tree)
    }

    /// The operations on terms that it has done.
    pub(in crate::simplify) fn work_done(&self) -> u64 {
        self.weak.work_done() + self.strict.work_done()
    }

    /// Takes in a fact whose value is masked already.
    pub(in crate::simplify) fn assume_masked(&mut self, fact: Requirement) {
        if self.facts.contains(&fact) {
            return;
        }

        let value = &fact.value;
        let assume_positive = |algebra: &Algebra, value| {
            algebra.afresh(WORK, || algebra.assume(algebra.import(value)))
        };
        match fact.need {
            Need::Positive => {
                assume_positive(&self.weak, value);
                assume_positive(&self.strict, value);
            }
            Need::NonNegative => {
                if self.has_one_vanishing_factor(value) {
                    assume_positive(&self.weak, value);
                }
                assume_positive(&self.strict, &(value + Expr::fraction(1, MARGIN_DIVISOR)));
            }
            Need::NonZero => {
                let strict = &self.strict;
                strict.afresh(WORK, || strict.assume_non_zero(strict.import(value)));
            }
            Need::OffPoles => {}
        }
        self.facts.push(fact);
    }

    /// Whether at most one factor of `value` can be zero. Only then may `value` ≥ 0 be taken as strict: from x²·y > 0
    /// the algebra concludes y > 0, but x²·y ≥ 0 allows any y where x = 0.
    fn has_one_vanishing_factor(&self, value: &Expr) -> bool {
        self.strict.afresh(WORK, || {
            let Some((_, primes)) = self.strict.import(value).primes() else {
                return false;
            };
            let vanishing = primes
                .iter()
                .filter(|(prime, power)| *power > Rational::ZERO && !prime.is_nowhere_zero());
            vanishing.count() <= 1
        })
    }

    pub(in crate::simplify) fn proves_masked(&self, goal: &Requirement) -> bool {
        let value = &goal.value;
        self.facts.contains(goal)
            || match goal.need {
                Need::Positive => self.is_positive(value),
                Need::NonNegative => self.is_non_negative(value),
                Need::NonZero => self.is_non_zero(value),
                Need::OffPoles => self.is_off_poles(value),
            }
    }

    /// Whether `claim` is proved false wherever its value is defined.
    pub(super) fn refutes(&self, claim: &Requirement) -> bool {
        let Some(value) = self.mask(&claim.value) else {
            return false;
        };
        let is_at_most_zero = || self.is_non_negative(&-&value);

        match claim.need {
            Need::Positive => is_at_most_zero(),
            Need::NonNegative => self.is_positive(&-&value),
            Need::NonZero => is_at_most_zero() && self.is_non_negative(&value),
            Need::OffPoles => value.as_integer().is_some_and(|whole| whole <= 0),
        }
    }

    /// Whether the linear facts alone have no solution.
    pub(super) fn has_infeasible_facts(&self) -> bool {
        is_infeasible(self.facts.iter())
    }

    /// A masked tree, through the normal form and back. The two are equal almost everywhere.
    pub(in crate::simplify) fn normal_form(&self, masked: &Expr) -> Option<Expr> {
        let value = self.weak.afresh(WORK, || self.weak.import(masked));
        if value.weight() > MAX_TERMS_PER_NODE * masked.size() {
            return None;
        }
        value.to_expr()
    }

    /// Whether the linear facts leave no room for `value` to meet `need`.
    fn rules_out(&self, need: Need, value: Expr) -> bool {
        is_infeasible(self.facts.iter().chain([&need.of(value)]))
    }

    fn is_non_negative(&self, value: &Expr) -> bool {
        self.weak.afresh(WORK, || self.weak.is_non_negative(value))
            || self.rules_out(Need::Positive, -value)
    }

    fn is_nowhere_zero(&self, value: &Expr) -> bool {
        self.strict
            .afresh(WORK, || self.strict.is_nowhere_zero(value))
    }

    fn is_positive(&self, value: &Expr) -> bool {
        let terms = value.terms();
        let is_sum_with_positive_term = || {
            terms.len() > 1
                && terms.iter().all(|term| self.is_non_negative(term))
                && terms.iter().any(|term| self.is_nowhere_zero(term))
        };

        self.rules_out(Need::NonNegative, -value)
            || (self.is_non_negative(value) && self.is_nowhere_zero(value))
            || is_sum_with_positive_term()
    }

    fn is_non_zero(&self, value: &Expr) -> bool {
        self.is_nowhere_zero(value)
            || self.is_positive(value)
            || self.is_positive(&-value)
            || self
                .steps_below_gamma_arguments(value)
                .any(|steps| steps <= 0)
    }

    /// Whether `value` is none of 0, −1, −2, …. If v + n is known to be none, it is enough that v, …, v + n − 1 are
    /// not 0.
    fn is_off_poles(&self, value: &Expr) -> bool {
        let passes_no_pole = |steps: i32| {
            steps <= MAX_STEPS_DOWN && (0..steps).all(|step| self.is_non_zero(&(value + step)))
        };

        value.as_number().is_some_and(|number| !number.is_int())
            || self.is_positive(value)
            || self.steps_below_gamma_arguments(value).any(passes_no_pole)
    }

    /// How far `value` is below each argument that is known to be off the poles of Γ, where that is a whole number.
    fn steps_below_gamma_arguments(&self, value: &Expr) -> impl Iterator<Item = i32> {
        let arguments = self.facts.iter().filter(|fact| fact.need == Need::OffPoles);
        arguments.filter_map(move |fact| {
            let gap = || self.weak.import(&(&fact.value - value)).as_integer();
            self.weak.afresh(WORK, gap)
        })
    }
}
