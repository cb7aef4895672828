//! Simplifying a tree of any size, by saturating one small piece after another.
//!
//! A small tree is saturated whole. A larger one has its parts simplified first, each distinct part once, and is then
//! saturated with those as leaves. Each saturation is bounded, so the work is linear in the number of distinct nodes.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::egraph::{Outcome, Saturation};
use super::shape::{Operator, Shape, has_lazy_parts, is_small};
use crate::budget::{self, Meter};
use crate::expr::{Expr, Node};

/// How often one tree is saturated afresh from the best found.
const MAX_RESTARTS: usize = 64;
/// Once the search has spent its work, each tree still gets this many saturations of one round.
const RESTARTS_WHEN_SPENT: usize = 4;
/// Related parts of a large sum or product are simplified together, this many at a time.
const GROUP_SIZE: usize = 12;
/// How far into a part to look for what relates it to others. In −2·sin(x)², x is three levels down.
const GROUP_KEY_DEPTH: usize = 3;

pub(super) struct Search<'a> {
    saturation: Saturation<'a>,
    work: &'a Meter,
    done: FxHashMap<Expr, Outcome>,
}

impl<'a> Search<'a> {
    pub(super) fn new(saturation: Saturation<'a>, work: &'a Meter) -> Self {
        Self {
            saturation,
            work,
            done: FxHashMap::default(),
        }
    }

    /// One pass from the leaves up. The result costs no more than `root`.
    pub(super) fn pass(&mut self, root: &Expr) -> Outcome {
        // A stack of its own, since a tree may be deeper than the machine's allows.
        let mut pending = vec![root];
        while let Some(&tree) = pending.last() {
            if budget::is_stopped() {
                return Outcome::unchanged(root);
            }
            if self.done.contains_key(tree) {
                pending.pop();
                continue;
            }

            if is_taken_whole(tree) {
                let outcome = self.saturate_fully(Outcome::unchanged(tree));
                self.done.insert(tree.clone(), outcome);
                continue;
            }

            let waiting = pending.len();
            let parts = tree.children().iter().rev();
            pending.extend(parts.filter(|part| !self.done.contains_key(*part)));
            if pending.len() == waiting {
                let outcome = self.join_parts(tree);
                self.done.insert(tree.clone(), outcome);
            }
        }
        self.done[root].clone()
    }

    fn cost(&self, tree: &Expr) -> u64 {
        self.saturation.cost.of(tree)
    }

    /// Simplifies a tree whose parts are done.
    fn join_parts(&self, tree: &Expr) -> Outcome {
        let parts = || tree.children().iter().map(|part| &self.done[part]);
        let rebuilt = tree.with_children(parts().map(|part| part.tree.clone()).collect());

        // A cheaper part can make a dearer whole, as when a term no longer begins with a minus.
        let mut outcome = Outcome::unchanged(tree);
        if self.cost(&rebuilt) <= self.cost(tree) {
            outcome.tree = rebuilt;
            for part in parts() {
                outcome.note_use_of(&part.used);
            }
        }

        if !is_small(tree)
            && let Some(grouped) = self.saturate_groups(&outcome.tree)
        {
            outcome.advance_to(grouped);
        }
        self.saturate_fully(outcome)
    }

    /// Saturates again from each improvement, which leaves behind the trees that led nowhere.
    fn saturate_fully(&self, mut outcome: Outcome) -> Outcome {
        for restart in 0..MAX_RESTARTS {
            let mut saturation = self.saturation;
            if self.work.is_spent() {
                if restart >= RESTARTS_WHEN_SPENT {
                    break;
                }
                saturation.rounds = 1;
            }

            match saturation.improve(&outcome.tree, self.work) {
                Some(better) => outcome.advance_to(better),
                None => break,
            }
        }
        outcome
    }

    /// Simplifies together the parts of a sum or product that are functions of the same thing. In a sum of thousands
    /// of terms, to try every pair would be too slow.
    fn saturate_groups(&self, tree: &Expr) -> Option<Outcome> {
        let operator = Operator::of(tree).filter(|operator| operator.is_commutative())?;
        let parts = tree.children();

        let mut groups: IndexMap<Shape, Vec<usize>, FxBuildHasher> = IndexMap::default();
        for (place, part) in parts.iter().enumerate() {
            let key = self
                .saturation
                .shapes
                .of(main_argument(part, GROUP_KEY_DEPTH));
            groups.entry(key).or_default().push(place);
        }

        let mut outcome = Outcome::unchanged(tree);
        let mut kept: Vec<Option<Expr>> = parts.iter().cloned().map(Some).collect();
        for places in groups.values().flat_map(|group| group.chunks(GROUP_SIZE)) {
            if places.len() == 1 || places.len() == parts.len() {
                continue;
            }

            let group = operator.build(places.iter().map(|place| parts[*place].clone()).collect());
            let simplified = self.saturate_fully(Outcome::unchanged(&group));
            if simplified.tree != group {
                for place in places {
                    kept[*place] = None;
                }
                outcome.note_use_of(&simplified.used);
                kept[places[0]] = Some(simplified.tree);
            }
        }

        outcome.tree = operator.build(kept.into_iter().flatten().collect());
        (self.cost(&outcome.tree) < self.cost(tree)).then_some(outcome)
    }
}

/// Whether one saturation reaches all its parts.
fn is_taken_whole(tree: &Expr) -> bool {
    is_small(tree) && !has_lazy_parts(tree) && tree.children().iter().all(is_taken_whole)
}

/// The largest argument of a function near the top of `tree`, or else one of its names.
fn main_argument(tree: &Expr, depth: usize) -> &Expr {
    match tree.node() {
        Node::Call(_, arguments) => arguments.last().unwrap_or(tree),
        _ if depth == 0 => tree,
        _ => {
            let parts = tree.children().iter();
            let varying = parts.filter(|part| part.as_number().is_none());
            let largest = varying.max_by_key(|part| part.size());
            largest.map_or(tree, |part| main_argument(part, depth - 1))
        }
    }
}
