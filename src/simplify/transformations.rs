//! Rules as transformations, and the transformations that no rule can state.

use super::egraph::{Offer, Transformation};
use super::identity::Identity;
use super::pattern::{Match, Matcher};
use super::proof::{Prove, domain};
use super::shape::{Equalities, Equality, Operator};
use crate::budget::{self, Meter};
use crate::expr::{Comparison, Condition, Expr, Func, Node};

/// Applies a rule wherever it matches and its conditions are proved.
pub(super) struct ApplyRule<'a> {
    pub rule: &'a Identity,
    pub prover: &'a dyn Prove,
}

impl Transformation for ApplyRule<'_> {
    fn name(&self) -> Option<&str> {
        Some(&self.rule.name)
    }

    fn may_apply(&self, tree: &Expr) -> bool {
        self.rule.pattern.may_match(tree)
    }

    fn offers(&self, tree: &Expr, known: &dyn Equalities, work: &Meter) -> Vec<Offer> {
        let before = work.spent();
        let mut matches = Matcher { known, work }.matches(&self.rule.pattern, tree);
        matches.retain(|found| self.rule.holds_for(&found.bindings, self.prover));

        let cost_of_offer = tree.children().len() + self.rule.right.size();
        work.charge(matches.len() as u64 * cost_of_offer as u64);
        budget::spend_on_terms(work.spent() - before);

        let offer = |found: Match<'_>| Offer {
            tree: found.rewritten(&self.rule.right),
            premises: found.bindings.premises,
        };
        matches.into_iter().map(offer).collect()
    }
}

/// Puts a sum or product in place of a part that equals it, so that the inner parts meet the outer. Once tan(x) is
/// known to be sin(x)/cos(x), this gives sin(x)/cos(x)·cos(x) for tan(x)·cos(x).
pub(super) struct Flatten;

impl Transformation for Flatten {
    fn name(&self) -> Option<&str> {
        None
    }

    fn may_apply(&self, tree: &Expr) -> bool {
        matches!(
            tree.node(),
            Node::Sum(_) | Node::Product(_) | Node::Power(_)
        )
    }

    fn offers(&self, tree: &Expr, known: &dyn Equalities, work: &Meter) -> Vec<Offer> {
        let mut offers = Vec::new();
        for (place, part) in tree.children().iter().enumerate() {
            for form in known.other_forms(part) {
                if work.is_spent() || !Operator::of(form).is_some_and(Operator::is_commutative) {
                    continue;
                }

                let mut parts = tree.children().to_vec();
                parts[place] = form.clone();
                work.charge((parts.len() + form.children().len()) as u64);
                offers.push(Offer {
                    tree: tree.with_children(parts),
                    premises: vec![Equality {
                        left: part.clone(),
                        right: form.clone(),
                    }],
                });
            }
        }
        offers
    }
}

/// Picks the branch of an `if`, `min` or `max` that the assumptions decide on.
pub(super) struct KnownBranch<'a> {
    pub prover: &'a dyn Prove,
}

impl Transformation for KnownBranch<'_> {
    fn name(&self) -> Option<&str> {
        Some("known branch")
    }

    fn may_apply(&self, tree: &Expr) -> bool {
        matches!(
            tree.node(),
            Node::Call(Func::If(_) | Func::Min | Func::Max, _)
        )
    }

    fn offers(&self, tree: &Expr, _: &dyn Equalities, _: &Meter) -> Vec<Offer> {
        let holds = |test: &Condition| {
            let goals = domain::of_condition(test);
            goals.iter().all(|goal| self.prover.proves(goal))
        };
        let Node::Call(function, parts) = tree.node() else {
            return Vec::new();
        };

        let branch = match (function, parts.as_slice()) {
            (Func::If(comparison), [left, right, yes, no]) => {
                let test = Condition::new(left.clone(), *comparison, right.clone());
                if holds(&test) {
                    Some(yes)
                } else {
                    self.prover
                        .proves(&domain::of_negation(&test))
                        .then_some(no)
                }
            }
            (_, [first, second]) => {
                let wins = match function {
                    Func::Max => Comparison::AtLeast,
                    _ => Comparison::AtMost,
                };
                let beats = |a: &Expr, b: &Expr| holds(&Condition::new(a.clone(), wins, b.clone()));
                if beats(first, second) {
                    Some(first)
                } else {
                    beats(second, first).then_some(second)
                }
            }
            _ => None,
        };
        branch.cloned().map(Offer::from).into_iter().collect()
    }
}
