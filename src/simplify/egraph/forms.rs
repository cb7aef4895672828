//! Extraction where the cost of a tree is not the sum of its parts' costs, and several trees may each serve a region.
//!
//! egg's own extractor keeps one cheapest node of each class, and sees no two of them together. Here a class is
//! visited once, from the root down and only where it is worth it, and a judge may join its trees into a better one.

use egg::Id;
use rustc_hash::FxHashMap;

use super::extract::Cost;
use super::graph::{Graph, Head, Record, Role, Term, enter, is_inconsistent};
use super::saturate::run;
use super::transformation::Transformation;
use crate::budget::Meter;
use crate::expr::Expr;
use crate::simplify::shape::Shapes;

/// A tree with more parts keeps the best of each, since to try each one's first form costs the square of their number.
const MAX_REVIEWED_PARTS: usize = 12;

/// A cost, with what else extraction needs to know.
pub(in crate::simplify) trait Judge: Cost {
    /// Whether `tree` is so good that no other is looked for.
    fn is_content_with(&self, tree: &Expr) -> bool;

    /// The best known form of a tree whose parts were not entered.
    fn leaf(&self, tree: &Expr) -> Expr;

    /// A tree made of these equal ones, of which the cheapest is first, that costs less than any of them.
    fn join(&self, trees: &[Expr]) -> Option<Expr>;
}

/// The trees that were found equal to one.
pub(in crate::simplify) struct Forms<'a> {
    graph: Graph<'a>,
    root: Id,
}

impl<'a> Forms<'a> {
    /// The graph of `tree` alone.
    pub(in crate::simplify) fn of(
        tree: &Expr,
        transformations: &'a [Box<dyn Transformation + 'a>],
        shapes: &'a Shapes,
    ) -> Self {
        let mut graph = Graph::new(Record::new(transformations, shapes));
        let root = enter(&mut graph, tree, Role::Subject);
        Self { graph, root }
    }

    /// After one more round, whose trees are charged to `work`. The transformations charge their own steps.
    /// `None` if the findings contradict each other.
    pub(in crate::simplify) fn grown(self, work: &Meter) -> Option<Self> {
        let mut graph = run(self.graph, 1);
        graph.analysis.work = 0;
        work.charge(graph.analysis.members.len() as u64);
        (!is_inconsistent(&graph)).then_some(Self { graph, ..self })
    }

    /// Enters a tree that was extracted. Transformations see only trees that were entered, and this one may have the
    /// best parts of several.
    pub(in crate::simplify) fn add(&mut self, tree: &Expr) {
        let id = enter(&mut self.graph, tree, Role::Subject);
        self.graph.union(self.root, id);
        self.graph.rebuild();
    }

    /// A tree for each way to write the root's outermost operation, with the cheapest first. The root has a judge of
    /// its own, since more may be known of what it is for.
    pub(in crate::simplify) fn ranked_by(
        &self,
        of_root: &dyn Judge,
        of_parts: &dyn Judge,
    ) -> Vec<Expr> {
        let mut extraction = Extraction {
            graph: &self.graph,
            judge: of_parts,
            best: FxHashMap::default(),
        };
        extraction.ranked(self.graph.find(self.root), of_root)
    }
}

struct Extraction<'e, 'a> {
    graph: &'e Graph<'a>,
    judge: &'e dyn Judge,
    /// A class that is being visited has its first tree here, which ends any cycle.
    best: FxHashMap<Id, Expr>,
}

impl<'e> Extraction<'e, '_> {
    /// The tree of a class that was entered first.
    fn first(&self, class: Id) -> &'e Expr {
        let oldest = self.graph[class].data.iter().min();
        &self.graph.analysis.members[*oldest.expect("every class was entered as a tree")].tree
    }

    fn best(&mut self, class: Id) -> Expr {
        let class = self.graph.find(class);
        match self.best.get(&class) {
            Some(best) => best.clone(),
            None if self.judge.is_content_with(self.first(class)) => self.first(class).clone(),
            None => self.ranked(class, self.judge).swap_remove(0),
        }
    }

    fn ranked(&mut self, class: Id, judge: &dyn Judge) -> Vec<Expr> {
        let graph = self.graph;
        let mut trees = vec![self.first(class).clone()];
        self.best.insert(class, trees[0].clone());

        let members = graph[class].data.iter();
        let entered = members.map(|index| graph.analysis.members[*index].tree.clone());
        let built: Vec<Expr> = graph[class]
            .iter()
            .map(|term| self.build(term, judge))
            .collect();
        for tree in built.into_iter().chain(entered) {
            if !trees.contains(&tree) {
                trees.push(tree);
            }
        }

        // The sort is stable, so nothing changes without a gain.
        trees.sort_by_cached_key(|tree| judge.of(tree));
        if let Some(joined) = judge.join(&trees) {
            trees.insert(0, joined);
        }
        self.best.insert(class, trees[0].clone());
        trees
    }

    /// The tree of `term` with the best of each child, except where the whole does as well with the child's first.
    fn build(&mut self, term: &Term, judge: &dyn Judge) -> Expr {
        let operator = match term.head {
            Head::Branch(operator) => operator,
            Head::Leaf(shape) => {
                let member = self.graph.analysis.member_of_shape(shape);
                return self
                    .judge
                    .leaf(&member.expect("every leaf was entered").tree);
            }
        };

        let mut parts: Vec<Expr> = term.children.iter().map(|own| self.best(*own)).collect();
        let mut tree = operator.build(parts.clone());
        if parts.len() > MAX_REVIEWED_PARTS {
            return tree;
        }

        for (place, child) in term.children.iter().enumerate() {
            let first = self.first(*child);
            if parts[place] == *first {
                continue;
            }

            let best = std::mem::replace(&mut parts[place], first.clone());
            let plainer = operator.build(parts.clone());
            if judge.of(&plainer) <= judge.of(&tree) {
                tree = plainer;
            } else {
                parts[place] = best;
            }
        }
        tree
    }
}
