//! Choosing the cheapest tree of a class.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::rc::Rc;

use egg::{CostFunction, Extractor, Id, Language};
use rustc_hash::FxHashSet;

use super::graph::{Graph, Head, Term};
use crate::expr::{Expr, Func, Lengths, Node};
use crate::simplify::shape::is_small;

/// What simplifying minimises. It sees whole trees, so it may print or evaluate them.
pub(in crate::simplify) trait Cost {
    fn of(&self, tree: &Expr) -> u64;
}

/// The number of names, numbers and operators in a tree's text. Of two small trees of one length, that with fewer
/// absolute values is cheaper, so that −x is preferred to |x|.
#[derive(Default)]
pub(in crate::simplify) struct Length(RefCell<Lengths>);

impl Cost for Length {
    fn of(&self, tree: &Expr) -> u64 {
        /// More than a small tree has nodes, so that length always comes first.
        const PER_SYMBOL: u64 = 1 << 16;

        let kinks = if is_small(tree) { count_abs(tree) } else { 0 };
        PER_SYMBOL * self.0.borrow_mut().of(tree) + kinks
    }
}

fn count_abs(tree: &Expr) -> u64 {
    let in_parts: u64 = tree.children().iter().map(count_abs).sum();
    in_parts + u64::from(matches!(tree.node(), Node::Call(Func::Abs, _)))
}

/// A tree in a class, and the e-nodes that it was put together from.
#[derive(Debug)]
pub(super) struct Choice {
    pub tree: Expr,
    pub cost: u64,
    /// How many of its e-nodes are new. This breaks ties, so that nothing changes without a gain.
    changes: usize,
    head: Head,
    parts: Vec<Rc<Choice>>,
}

impl PartialEq for Choice {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Choice {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some((self.cost, self.changes).cmp(&(other.cost, other.changes)))
    }
}

impl Choice {
    /// The id of its e-nodes as they are, before any numbers are folded.
    pub(super) fn enter(&self, graph: &mut Graph<'_>) -> Id {
        let children = self.parts.iter().map(|part| part.enter(graph)).collect();
        graph.add_uncanonical(Term {
            head: self.head,
            children,
        })
    }
}

/// Costs an e-node by building its tree from the best of its children.
struct Chooser<'c, 'a> {
    graph: &'c Graph<'a>,
    cost: &'c dyn Cost,
    original: FxHashSet<Term>,
}

impl CostFunction<Term> for Chooser<'_, '_> {
    type Cost = Rc<Choice>;

    fn cost<C: FnMut(Id) -> Rc<Choice>>(&mut self, term: &Term, best_of: C) -> Rc<Choice> {
        let parts: Vec<Rc<Choice>> = term.children.iter().copied().map(best_of).collect();
        let tree = match term.head {
            Head::Leaf(shape) => {
                let member = self.graph.analysis.member_of_shape(shape);
                member.expect("every leaf was entered").tree.clone()
            }
            Head::Branch(operator) => {
                operator.build(parts.iter().map(|part| part.tree.clone()).collect())
            }
        };

        let is_new = !self.original.contains(term);
        let changes = parts.iter().map(|part| part.changes);
        Rc::new(Choice {
            cost: self.cost.of(&tree),
            tree,
            changes: changes.fold(is_new.into(), usize::saturating_add),
            head: term.head,
            parts,
        })
    }
}

/// The cheapest tree in the class of `root`. `original` are the e-nodes that the graph began with.
pub(super) fn cheapest(
    graph: &Graph<'_>,
    root: Id,
    original: Vec<Term>,
    cost: &dyn Cost,
) -> Rc<Choice> {
    let canonical = |term: Term| term.map_children(|child| graph.find(child));
    let chooser = Chooser {
        graph,
        cost,
        original: original.into_iter().map(canonical).collect(),
    };
    Extractor::new(graph, chooser).find_best_cost(root)
}
