//! Which transformations led to a result, read from egg's proof.

use std::rc::Rc;

use egg::{Id, TreeTerm};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::graph::{Graph, Term};
use crate::simplify::shape::Equality;

/// The indices of the transformations in the proof that `from` equals `to`, in the order of their first use.
pub(super) fn transformations_between(graph: &mut Graph<'_>, from: Id, to: Id) -> Vec<usize> {
    let mut steps = IndexSet::new();
    let mut unexplained = vec![[from, to]];

    // A step whose match looked through other equalities needs their proofs too.
    while let Some([left, right]) = unexplained.pop() {
        let before = steps.len();
        let proof = graph.explain_id_equivalence(left, right);
        collect_steps(
            &proof.explanation_trees,
            &mut FxHashSet::default(),
            &mut steps,
        );

        let record = &graph.analysis;
        for step in steps.iter().skip(before) {
            for Equality { left, right } in &record.steps[*step].premises {
                if let (Some(left), Some(right)) = (record.member(left), record.member(right)) {
                    unexplained.push([left.id, right.id]);
                }
            }
        }
    }

    steps.sort_unstable();
    let used: IndexSet<usize> = steps
        .iter()
        .map(|step| graph.analysis.steps[*step].transformation)
        .collect();
    used.into_iter().collect()
}

/// Adds the numbers of the steps in a proof. Its parts are shared, and each is read once.
fn collect_steps(
    proof: &[Rc<TreeTerm<Term>>],
    seen: &mut FxHashSet<*const TreeTerm<Term>>,
    steps: &mut IndexSet<usize>,
) {
    for term in proof {
        if !seen.insert(Rc::as_ptr(term)) {
            continue;
        }

        if let Some(reason) = term.forward_rule.or(term.backward_rule) {
            steps.extend(reason.as_str().parse::<usize>());
        }
        for of_child in &term.child_proofs {
            collect_steps(of_child, seen, steps);
        }
    }
}
