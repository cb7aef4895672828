//! What a user assumes, and the search for a contradiction in it.

use rustc_hash::FxHashSet;

use super::domain;
use super::masks::Hidden;
use super::prover::Prover;
use crate::budget::{self, Meter};
use crate::error::{Error, Result};
use crate::expr::{Condition, Expr, Name, Requirement};

/// The most nodes in an assumption, were nothing shared.
const MAX_SIZE: usize = 400;
/// The operations on terms in the search for a contradiction, and what is counted for taking in one fact.
const CONTRADICTION_WORK: u64 = 200_000;
const WORK_PER_FACT: u64 = 200;

/// One condition, as it was given and as facts.
#[derive(Clone, Debug)]
struct Assumption {
    condition: Condition,
    /// That it holds, and so that its sides are defined.
    facts: Vec<Requirement>,
    names: Vec<Name>,
}

/// Conditions in which no contradiction was found.
#[derive(Clone, Debug, Default)]
pub(in crate::simplify) struct Assumptions(Vec<Assumption>);

impl Assumptions {
    pub(in crate::simplify) fn add(&mut self, condition: Condition) -> Result<()> {
        let excess = condition.excess();
        if excess.size() > MAX_SIZE {
            return Err(Error::limit(format!(
                "a condition may have at most {MAX_SIZE} nodes"
            )));
        }

        let mut facts = domain::necessary(&excess);
        facts.extend(domain::of_condition(&condition));
        let related = self.related_to(&excess);
        let earlier_facts = related.iter().flat_map(|earlier| &earlier.facts);
        let all: Vec<&Requirement> = earlier_facts.chain(&facts).collect();

        if are_contradictory(&all) {
            let own: Vec<&Requirement> = facts.iter().collect();
            if are_contradictory(&own) {
                return Err(Error::input(format!("`{condition}` is never true")));
            }

            let quote = |earlier: &&Assumption| format!("`{}`", earlier.condition);
            let others: Vec<String> = related.iter().map(quote).collect();
            return Err(Error::input(format!(
                "`{condition}` contradicts {}",
                others.join(" and ")
            )));
        }
        budget::check()?;

        self.0.push(Assumption {
            condition,
            facts,
            names: excess.symbols(),
        });
        Ok(())
    }

    pub(in crate::simplify) fn all(&self) -> Vec<&Requirement> {
        self.0.iter().flat_map(|own| &own.facts).collect()
    }

    /// The facts that could tell something about `tree`.
    pub(in crate::simplify) fn bearing_on(&self, tree: &Expr) -> Vec<&Requirement> {
        let related = self.related_to(tree).into_iter();
        related.flat_map(|own| &own.facts).collect()
    }

    /// The assumptions that share a name with `tree`, or with one that does, and so on.
    fn related_to(&self, tree: &Expr) -> Vec<&Assumption> {
        let mut related = Vec::new();
        if self.0.is_empty() {
            return related;
        }

        let mut names: FxHashSet<Name> = tree.symbols().into_iter().collect();
        let mut unrelated: Vec<&Assumption> = self.0.iter().collect();
        loop {
            let before = related.len();
            let shares_name = |own: &mut &Assumption| own.names.iter().any(|n| names.contains(n));
            related.extend(unrelated.extract_if(.., shares_name));
            if related.len() == before {
                return related;
            }
            names.extend(related[before..].iter().flat_map(|own| own.names.clone()));
        }
    }
}

/// Whether it is proved that no point meets all the facts. Linear contradictions are found, and many others.
pub(in crate::simplify) fn are_contradictory(facts: &[&Requirement]) -> bool {
    if Prover::new(facts, Hidden::Jumps).has_infeasible_facts() {
        return true;
    }

    // Each is tried against the rest, the latest first.
    let work = Meter::new(CONTRADICTION_WORK);
    for doubted in (0..facts.len()).rev() {
        let mut others = facts.to_vec();
        let claim = others.remove(doubted);
        let prover = Prover::new(&others, Hidden::Jumps);
        if prover.refutes(claim) {
            return true;
        }

        work.charge(prover.work_done() + WORK_PER_FACT * facts.len() as u64);
        if work.is_spent() {
            break;
        }
    }
    false
}
