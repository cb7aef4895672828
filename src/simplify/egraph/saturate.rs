//! The rounds of rewriting, and their limits.

use std::time::Duration;

use egg::{
    Applier, Id, PatternAst, Rewrite, Runner, SearchMatches, Searcher, SimpleScheduler, Subst,
    Symbol, Var,
};

use super::explain::transformations_between;
use super::extract::{Cost, cheapest};
use super::graph::{Graph, Member, Record, Role, Term, accept, enter, is_inconsistent};
use super::transformation::Transformation;
use crate::budget::{self, Meter};
use crate::expr::Expr;
use crate::simplify::shape::Shapes;

/// No round begins once this many trees were added, or this much work was done. Since the limits are tested only
/// between rounds, a rule that explodes cannot keep another from its first turn.
const MAX_NEW_TREES: usize = 600;
const MAX_WORK: u64 = 400_000;

/// A turn is what one transformation does in one round. It may do this much work, and `WORK_PER_TREE` more for each
/// tree in the graph, since a long sum has many.
const WORK_PER_TURN: u64 = 100_000;
const WORK_PER_TREE: u64 = 50;
/// A turn takes no further tree once this many of its offers were accepted.
const OFFERS_PER_TURN: usize = 32;

/// A tree, and how it was reached.
#[derive(Clone)]
pub(in crate::simplify) struct Outcome {
    pub tree: Expr,
    /// Indices of transformations, each once.
    pub used: Vec<usize>,
}

impl Outcome {
    pub(in crate::simplify) fn unchanged(tree: &Expr) -> Self {
        Self {
            tree: tree.clone(),
            used: Vec::new(),
        }
    }

    pub(in crate::simplify) fn note_use_of(&mut self, transformations: &[usize]) {
        for index in transformations {
            if !self.used.contains(index) {
                self.used.push(*index);
            }
        }
    }

    /// Goes on to `next`, which started from this tree.
    pub(in crate::simplify) fn advance_to(&mut self, next: Self) {
        self.tree = next.tree;
        self.note_use_of(&next.used);
    }
}

/// How trees are saturated.
#[derive(Clone, Copy)]
pub(in crate::simplify) struct Saturation<'a> {
    /// Where two find the same, the earlier gets the credit.
    pub transformations: &'a [Box<dyn Transformation + 'a>],
    pub shapes: &'a Shapes,
    pub cost: &'a dyn Cost,
    pub rounds: usize,
}

impl<'a> Saturation<'a> {
    /// A cheaper tree that is equal to `tree` wherever that is defined, if one is found. The work is charged to `work`.
    pub(in crate::simplify) fn improve(&self, tree: &Expr, work: &Meter) -> Option<Outcome> {
        let mut graph = Graph::new(Record::new(self.transformations, self.shapes))
            .with_explanations_enabled()
            .without_explanation_length_optimization();
        let root = enter(&mut graph, tree, Role::Subject);
        if !has_any_offer(&graph) {
            return None;
        }

        let original = graph.nodes().to_vec();
        let mut graph = run(graph, self.rounds);
        work.charge(graph.analysis.work);

        let best = cheapest(&graph, root, original, self.cost);
        if best.cost >= self.cost.of(tree) || is_inconsistent(&graph) {
            return None;
        }

        let chosen = best.enter(&mut graph);
        Some(Outcome {
            tree: best.tree.clone(),
            used: transformations_between(&mut graph, root, chosen),
        })
    }
}

/// Gives each transformation its turns, for this many `rounds` or until a limit is reached.
pub(super) fn run<'a>(graph: Graph<'a>, rounds: usize) -> Graph<'a> {
    let transformations = graph.analysis.transformations;
    let rewrites: Vec<Rewrite<Term, Record<'a>>> = (0..transformations.len())
        .filter_map(|index| Rewrite::new(format!("turn {index}"), Turn(index), Turn(index)).ok())
        .collect();

    let most_trees = graph.analysis.members.len() + MAX_NEW_TREES;
    let most_work = budget::scaled(MAX_WORK);
    let runner: Runner<Term, Record<'a>> =
        Runner::new(Record::new(transformations, graph.analysis.shapes))
            .with_egraph(graph)
            .with_scheduler(SimpleScheduler)
            .with_iter_limit(rounds)
            .with_node_limit(usize::MAX)
            .with_time_limit(Duration::MAX)
            .with_hook(move |runner| {
                let record = &runner.egraph.analysis;
                if record.members.len() > most_trees || record.work > most_work {
                    return Err("a limit is reached".into());
                }
                Ok(())
            });

    // egg times its rounds, and calibrating the real clock for that takes up to a fifth of a second.
    let (stopped_clock, _) = quanta::Clock::mock();
    quanta::with_clock(&stopped_clock, || runner.run(&rewrites).egraph)
}

fn meter_for_turn(graph: &Graph<'_>) -> Meter {
    Meter::new(WORK_PER_TURN + WORK_PER_TREE * graph.analysis.members.len() as u64)
}

/// Whether `member` is to be transformed, and passes the quick test of `transformation`.
fn is_subject_of(transformation: &dyn Transformation, member: &Member) -> bool {
    member.role == Role::Subject && transformation.may_apply(&member.tree)
}

/// Most trees admit no transformation at all, and this finds that out without setting up a runner.
fn has_any_offer(graph: &Graph<'_>) -> bool {
    graph.analysis.transformations.iter().any(|transformation| {
        let work = meter_for_turn(graph);
        graph.analysis.members.iter().any(|member| {
            is_subject_of(&**transformation, member)
                && !transformation.offers(&member.tree, graph, &work).is_empty()
        })
    })
}

/// The transformation with this index, as both halves of an egg rewrite.
///
/// A searcher can bind variables only to classes that exist, and a match may bind one to part of a sum. So the
/// searcher only finds the classes that are worth a look, and the applier does the matching.
struct Turn(usize);

impl<'a> Searcher<Term, Record<'a>> for Turn {
    fn search_eclass_with_limit(
        &self,
        graph: &Graph<'a>,
        eclass: Id,
        _limit: usize,
    ) -> Option<SearchMatches<'_, Term>> {
        let record = &graph.analysis;
        let transformation = &*record.transformations[self.0];
        let is_subject = |index: &usize| is_subject_of(transformation, &record.members[*index]);

        let has_subject = graph[eclass].data.iter().any(is_subject);
        has_subject.then(|| SearchMatches {
            eclass,
            substs: vec![Subst::default()],
            ast: None,
        })
    }

    fn vars(&self) -> Vec<Var> {
        Vec::new()
    }
}

impl<'a> Applier<Term, Record<'a>> for Turn {
    fn apply_matches(
        &self,
        graph: &mut Graph<'a>,
        matches: &[SearchMatches<Term>],
        _name: Symbol,
    ) -> Vec<Id> {
        let classes = matches.iter().map(|found| &graph[found.eclass]);
        let members = classes.flat_map(|class| class.data.iter().copied());
        self.transform(graph, members.collect())
    }

    fn apply_one(
        &self,
        graph: &mut Graph<'a>,
        eclass: Id,
        _subst: &Subst,
        _ast: Option<&PatternAst<Term>>,
        _name: Symbol,
    ) -> Vec<Id> {
        self.transform(graph, graph[eclass].data.to_vec())
    }
}

impl Turn {
    /// Accepts the offers for these members, oldest first, and gives the classes that changed.
    fn transform(&self, graph: &mut Graph<'_>, mut members: Vec<usize>) -> Vec<Id> {
        members.sort_unstable();
        members.dedup();

        let transformations = graph.analysis.transformations;
        let transformation = &*transformations[self.0];
        let work = meter_for_turn(graph);
        let mut changed = Vec::new();

        for index in members {
            let member = &graph.analysis.members[index];
            if changed.len() >= OFFERS_PER_TURN || work.is_spent() {
                break;
            }
            if !is_subject_of(transformation, member) {
                continue;
            }

            let subject = member.id;
            let most_size = transformation.largest_offer(member.tree.size());
            for offer in transformation.offers(&member.tree, graph, &work) {
                if offer.tree.size() <= most_size && accept(graph, subject, offer, self.0) {
                    changed.push(subject);
                }
            }
        }

        graph.analysis.work += work.spent();
        changed
    }
}
