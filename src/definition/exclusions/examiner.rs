//! Proves each requirement of some formulas, or else states it as a condition.

use std::cell::OnceCell;
use std::cmp::Ordering;

use rustc_hash::FxHashSet;

use super::probes::Probes;
use super::requirements::{Branch, Presumption, Printout, Requirements, non_zero};
use crate::algebra::Algebra;
use crate::definition::domain::Domain;
use crate::expr::{Comparison, Condition, Expr, Func, Need, Requirement};

/// The work of the algebra on all the requirements together, and on each assumption.
const BUDGET: i64 = 500_000;
/// Branches nested deeper than this are examined without the help of their tests.
const MAX_NARROWINGS: usize = 3;
/// A longer factor of the determinant is stated only if it is seen to vanish.
const MAX_STATED_LENGTH: usize = 40;
/// One of more than about three lines is not stated at all.
const MAX_READABLE_LENGTH: usize = 150;
/// The algebra assumes only strict inequalities, so x ≥ 0 is given to it as x > −1/`INVERSE_MARGIN`. Any positive
/// margin is sound, and a small one loses few proofs.
const INVERSE_MARGIN: i64 = 1 << 40;

impl Domain {
    /// What must hold beyond the domain's inequalities for the formulas to be defined: those of `candidates` that
    /// are not proved, and then whatever else the formulas require.
    pub(crate) fn exclusions(
        &self,
        candidates: &[Condition],
        printout: &Printout<'_>,
    ) -> Vec<Condition> {
        let mut examiner = Examiner::new(self, 0);
        for candidate in candidates {
            let requirement = Requirement {
                need: Need::Positive,
                value: candidate.excess(),
            };
            examiner.require(&requirement, Presumption::None);
        }
        examiner.examine(printout);

        let names = self.names();
        let printable = |condition: &Condition| condition.map(|side| side.avoiding(&names));
        examiner.stated.iter().map(printable).collect()
    }
}

/// The conditions found so far on one domain, and the means of proof, each made when it is first needed.
struct Examiner<'d> {
    domain: &'d Domain,
    /// How many tests of `if`s have narrowed the model's domain to this one.
    narrowings: usize,
    /// Assumes a little less than each inequality that admits equality, so that its proofs hold on the boundary.
    closure: OnceCell<Algebra>,
    /// Assumes every inequality strictly.
    interior: OnceCell<Algebra>,
    probes: OnceCell<Probes>,
    /// The factors that have been required not to vanish.
    settled: FxHashSet<Expr>,
    stated: Vec<Condition>,
}

fn assume_positive(algebra: &Algebra, value: &Expr) {
    algebra.afresh(BUDGET, || algebra.assume(algebra.import(value)));
}

/// Whether `value` is a part of the metric's determinant that holds integrals, or is very long. Nobody could check a
/// condition on it, which would only say that the metric is not singular. A long one with a switch is stated all the
/// same, since it may vanish on a whole branch.
fn is_unreadable_determinant(value: &Expr, presumption: Presumption) -> bool {
    presumption == Presumption::Definite
        && (value.has_binder()
            || (value.length() > MAX_READABLE_LENGTH && value.switches().is_empty()))
}

/// `value >= 0`, written as [`Condition::positive`] writes it.
fn non_negative(value: &Expr) -> Condition {
    let strict = Condition::positive(value);
    if strict.comparison == Comparison::Less {
        strict.left.at_most(strict.right)
    } else {
        strict.left.at_least(strict.right)
    }
}

/// That v = `value` is none of 0, −1, −2, …, as max(v, |sin πv|) > 0.
fn off_poles(value: &Expr) -> Condition {
    let off_integers = (Expr::pi() * value).sin().abs();
    Condition::positive(&Expr::call(Func::Max, [value.clone(), off_integers]))
}

impl<'d> Examiner<'d> {
    fn new(domain: &'d Domain, narrowings: usize) -> Self {
        Self {
            domain,
            narrowings,
            closure: OnceCell::new(),
            interior: OnceCell::new(),
            probes: OnceCell::new(),
            settled: FxHashSet::default(),
            stated: Vec::new(),
        }
    }

    fn closure(&self) -> &Algebra {
        self.closure.get_or_init(|| {
            let algebra = Algebra::new(BUDGET);
            for inequality in &self.domain.inequalities {
                let mut excess = inequality.excess();
                if !inequality.is_strict() {
                    excess += Expr::fraction(1, INVERSE_MARGIN);
                }
                assume_positive(&algebra, &excess);
            }
            algebra
        })
    }

    fn interior(&self) -> &Algebra {
        if self.domain.inequalities.iter().all(Condition::is_strict) {
            return self.closure();
        }
        self.interior
            .get_or_init(|| self.domain.algebra_of_point(BUDGET))
    }

    fn probes(&self) -> &Probes {
        self.probes.get_or_init(|| Probes::new(self.domain))
    }

    fn is_nowhere_zero(&self, value: &Expr) -> bool {
        self.closure().is_nowhere_zero(value) || self.domain.sign_over_ranges(value).is_some()
    }

    fn greatest_sign_seen(&self, value: &Expr) -> Option<Ordering> {
        self.probes().signs(value, &self.stated).into_iter().max()
    }

    fn is_seen_negative(&self, value: &Expr) -> bool {
        let signs = self.probes().signs(value, &self.stated);
        signs.contains(&Ordering::Less)
    }

    fn examine(&mut self, printout: &Printout<'_>) {
        let requirements = Requirements::of(printout);
        for (requirement, presumption) in requirements.in_order() {
            self.require(&requirement, presumption);
        }
        for (branch, formulas) in &requirements.branches {
            self.examine_branch(branch, formulas);
        }
    }

    /// States what `formulas` require, but only where `branch` is taken.
    fn examine_branch(&mut self, branch: &Branch, formulas: &Printout<'_>) {
        if !formulas.requires_anything() {
            return;
        }

        let found = if self.narrowings < MAX_NARROWINGS {
            let known = self.stated.iter().cloned().chain(branch.region());
            let domain = self.domain.narrowed(known);
            let mut inner = Examiner::new(&domain, self.narrowings + 1);
            inner.examine(formulas);
            inner.stated
        } else {
            let known = self.stated.len();
            self.examine(formulas);
            self.stated.split_off(known)
        };

        for condition in &found {
            self.stated.push(branch.restrict(condition));
        }
    }

    /// States `requirement` as a condition, unless it is proved or the probes find it not worth stating.
    fn require(&mut self, requirement: &Requirement, presumption: Presumption) {
        let value = &requirement.value;
        if requirement.need == Need::NonZero {
            return self.require_non_zero(value, presumption);
        }
        if is_unreadable_determinant(value, presumption) {
            return;
        }
        if self.interior().weak_sign(value) == Some(Ordering::Greater) {
            if requirement.need != Need::NonNegative {
                self.require_non_zero(value, presumption);
            }
            return;
        }

        match requirement.need {
            // A root of a negative number would make a real quantity complex.
            Need::NonNegative if self.is_seen_negative(value) => self.state(non_negative(value)),
            Need::NonNegative => {}
            // Γ has values between its poles too, but they are mentioned only if the domain has no others.
            Need::OffPoles if self.greatest_sign_seen(value).is_some_and(Ordering::is_le) => {
                self.state(off_poles(value));
            }
            Need::Positive if self.may_go_unstated(value, presumption) => {}
            _ => self.state(Condition::positive(value)),
        }
    }

    /// The same for `value` ≠ 0, factor by factor.
    fn require_non_zero(&mut self, value: &Expr, presumption: Presumption) {
        for factor in value.vanishing_factors() {
            if is_unreadable_determinant(&factor, presumption)
                || !self.settled.insert(factor.clone())
                || self.is_nowhere_zero(&factor)
            {
                continue;
            }

            // A factor that never changes sign gets the plainer condition.
            match self.interior().weak_sign(&factor) {
                Some(Ordering::Greater) => self.state(Condition::positive(&factor)),
                Some(Ordering::Less) => {
                    let opposite = Expr::sum(factor.terms().iter().map(|term| -term));
                    self.state(Condition::positive(&opposite));
                }
                _ if self.may_go_unstated(&factor, presumption) => {}
                _ => self.state(non_zero(&factor)),
            }
        }
    }

    /// Whether to leave out a condition that comes only from the metric's determinant. It is left out if the factor is
    /// long or has functions, and no probe sees a zero. Such a factor, as a ψ′(a) − 1, may be positive by a theorem
    /// that the algebra does not know, and to state it would only say that the metric is not singular.
    fn may_go_unstated(&self, factor: &Expr, presumption: Presumption) -> bool {
        if presumption != Presumption::Definite {
            return false;
        }
        let is_short_and_algebraic =
            factor.length() <= MAX_STATED_LENGTH && !factor.calls(|_| true);
        !is_short_and_algebraic && !self.probes().see_a_zero(factor, &self.stated)
    }

    /// Adds a condition, which later proofs may then assume.
    fn state(&mut self, condition: Condition) {
        if self.stated.contains(&condition) || self.domain.inequalities.contains(&condition) {
            return;
        }

        // At the limit one examiner serves several branches, and what holds in one need not hold in the next.
        if condition.is_strict() && self.narrowings < MAX_NARROWINGS {
            assume_positive(self.closure(), &condition.excess());
        }
        self.stated.push(condition);
    }
}
