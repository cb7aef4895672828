//! Simplification of small trees by equality saturation, with egg.
//!
//! Sums and products are binary in the e-graph. Rules for commuting and regrouping would swamp it, so each pair of
//! terms that a rule could use is entered as a node from the start. Every class keeps its shortest tree.

use std::sync::LazyLock;

use egg::{
    Analysis, DidMerge, EGraph, ENodeOrVar, Id, Language, Pattern, PatternAst, Searcher, Var,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::rules::RULES;
use crate::algebra::Algebra;
use crate::expr::printer::is_half;
use crate::expr::{Constant, Expr, Func, Name, Node};
use crate::real::Rational;

const MAX_NODES: usize = 600;
const MAX_ROUNDS: usize = 4;
/// Larger trees are simplified part by part.
const MAX_SIZE: usize = 120;
const MAX_PAIRED: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Head {
    Number(Rational),
    Symbol(Name),
    Constant(Constant),
    Add,
    Mul,
    Pow,
    Call(Func),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Term(Head, SmallVec<[Id; 2]>);

impl Language for Term {
    type Discriminant = Head;

    fn discriminant(&self) -> Head {
        self.0.clone()
    }

    fn matches(&self, other: &Self) -> bool {
        self.0 == other.0 && self.1.len() == other.1.len()
    }

    fn children(&self) -> &[Id] {
        &self.1
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.1
    }
}

fn head(expr: &Expr) -> Head {
    match expr.node() {
        Node::Number(value) => Head::Number(value.clone()),
        Node::Symbol(name) => Head::Symbol(name.clone()),
        Node::Constant(constant) => Head::Constant(*constant),
        Node::Sum(_) => Head::Add,
        Node::Product(_) => Head::Mul,
        Node::Power(_) => Head::Pow,
        Node::Call(function, _) => Head::Call(*function),
    }
}

#[derive(Default)]
struct Shortest {
    /// Set if two different numbers were found equal, after which nothing can be trusted.
    is_unsound: bool,
}

impl Analysis<Term> for Shortest {
    type Data = (usize, Expr);

    fn make(egraph: &mut EGraph<Term, Self>, Term(head, children): &Term, _: Id) -> Self::Data {
        let parts: Vec<Expr> = children
            .iter()
            .map(|child| egraph[*child].data.1.clone())
            .collect();
        let expr = match head {
            Head::Number(value) => Expr::number(value.clone()),
            Head::Symbol(name) => Expr::symbol(name),
            Head::Constant(constant) => Expr::constant(*constant),
            Head::Add => Expr::sum(parts),
            Head::Mul => Expr::product(parts),
            Head::Pow => parts[0].pow(&parts[1]),
            Head::Call(function) => Expr::call(*function, parts),
        };
        (expr.length(), expr)
    }

    fn merge(&mut self, own: &mut Self::Data, other: Self::Data) -> DidMerge {
        self.is_unsound |= own
            .1
            .as_number()
            .zip(other.1.as_number())
            .is_some_and(|(a, b)| a != b);
        let merged = DidMerge(other.0 < own.0, other.0 > own.0);
        if other.0 < own.0 {
            *own = other;
        }
        merged
    }
}

/// The function that a node is, counting a square root as one.
fn function_of(expr: &Expr) -> Option<Func> {
    match expr.node() {
        Node::Call(function, _) => Some(*function),
        Node::Power([_, exponent]) if is_half(exponent) => Some(Func::Sqrt),
        _ => None,
    }
}

fn functions(expr: &Expr) -> Vec<Func> {
    expr.subexpressions()
        .into_iter()
        .filter_map(function_of)
        .collect()
}

struct Rule {
    pattern: Pattern<Term>,
    variables: Vec<(Name, Var)>,
    /// The functions that must occur for it to apply, with repeats.
    needs: Vec<Func>,
    result: Expr,
    guards: Vec<Expr>,
}

fn variable(name: &str) -> Var {
    format!("?{name}")
        .parse()
        .expect("a name makes a pattern variable")
}

fn pattern(expr: &Expr, ast: &mut PatternAst<Term>) -> Id {
    let mut children: SmallVec<[Id; 2]> = expr
        .children()
        .iter()
        .map(|child| pattern(child, ast))
        .collect();
    while children.len() > 2 && matches!(head(expr), Head::Add | Head::Mul) {
        children[0] = ast.add(ENodeOrVar::ENode(Term(head(expr), children[..2].into())));
        children.remove(1);
    }
    ast.add(expr.as_symbol().map_or_else(
        || ENodeOrVar::ENode(Term(head(expr), children)),
        |name| ENodeOrVar::Var(variable(name)),
    ))
}

static COMPILED: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let read = |text: &&str| text.parse::<Expr>().expect("the rules parse");
    let compile = |(left, right, guards): &(&str, &str, &[&str])| {
        let (left, mut ast) = (read(left), PatternAst::default());
        pattern(&left, &mut ast);
        let variables = left
            .symbols()
            .into_iter()
            .map(|name| (name.clone(), variable(&name)))
            .collect();
        Rule {
            pattern: Pattern::new(ast),
            variables,
            needs: functions(&left),
            result: read(right),
            guards: guards.iter().map(read).collect(),
        }
    };
    RULES.iter().map(compile).collect()
});

#[derive(Default)]
struct Saturation {
    egraph: EGraph<Term, Shortest>,
    added: FxHashMap<Expr, Id>,
}

impl Saturation {
    fn add(&mut self, expr: &Expr) -> Id {
        if let Some(id) = self.added.get(expr) {
            return *id;
        }
        let children: SmallVec<[Id; 2]> = expr
            .children()
            .iter()
            .map(|child| self.add(child))
            .collect();
        let id = match head(expr) {
            head @ (Head::Add | Head::Mul) => self.add_groupings(&head, expr.children(), &children),
            head => self.egraph.add(Term(head, children)),
        };
        self.added.insert(expr.clone(), id);
        id
    }

    fn join(&mut self, head: &Head, ids: impl IntoIterator<Item = Id>) -> Id {
        ids.into_iter()
            .reduce(|a, b| self.egraph.add(Term(head.clone(), [a, b].into())))
            .expect("sums and products have parts")
    }

    fn add_groupings(&mut self, head: &Head, parts: &[Expr], ids: &[Id]) -> Id {
        let whole = self.join(head, ids.iter().copied());
        let has_function =
            |index: &usize| parts[*index].contains(&|expr| function_of(expr).is_some());
        let useful: Vec<usize> = (0..parts.len())
            .filter(|index| has_function(index) || parts[*index].size() == 1)
            .take(MAX_PAIRED)
            .collect();
        for (place, i) in useful.iter().enumerate() {
            for j in useful[..place]
                .iter()
                .filter(|j| has_function(i) || has_function(j))
            {
                let (pair, swapped) = (
                    self.join(head, [ids[*j], ids[*i]]),
                    self.join(head, [ids[*i], ids[*j]]),
                );
                self.egraph.union(pair, swapped);
                let others = (0..ids.len()).filter(|k| k != i);
                let regrouped =
                    self.join(head, others.map(|k| if k == *j { pair } else { ids[k] }));
                self.egraph.union(whole, regrouped);
            }
        }
        whole
    }
}

impl Algebra {
    /// A tree that is no longer than `expr`, and equal to it wherever that is defined under the assumptions.
    pub(crate) fn simplify(&self, expr: &Expr) -> Expr {
        if expr.size() > MAX_SIZE {
            let is_worthwhile = expr.size() < 40 * MAX_SIZE;
            return if is_worthwhile {
                expr.with_children(
                    expr.children()
                        .iter()
                        .map(|child| self.simplify(child))
                        .collect(),
                )
            } else {
                expr.clone()
            };
        }
        let mut best = expr.clone();
        while let Some(shorter) = self
            .saturate(&best)
            .filter(|found| found.length() < best.length())
        {
            best = shorter;
        }
        best
    }

    fn saturate(&self, expr: &Expr) -> Option<Expr> {
        let present = functions(expr);
        if present.iter().all(|function| *function == Func::Polygamma) {
            return None;
        }
        let count =
            |all: &[Func], function: &Func| all.iter().filter(|other| *other == function).count();
        if !COMPILED.iter().any(|rule| {
            rule.needs
                .iter()
                .all(|need| count(&present, need) >= count(&rule.needs, need))
        }) {
            return None;
        }
        // egg times its rebuilds, and calibrating the real clock for that takes up to a fifth of a second.
        quanta::with_clock(&quanta::Clock::mock().0, || self.run_rules(expr))
    }

    fn run_rules(&self, expr: &Expr) -> Option<Expr> {
        let mut saturation = Saturation::default();
        let root = saturation.add(expr);
        for _ in 0..MAX_ROUNDS {
            saturation.egraph.rebuild();
            let found: Vec<(Id, Expr)> = COMPILED
                .iter()
                .flat_map(|rule| self.rewrites(rule, &saturation.egraph))
                .collect();
            let mut has_changed = false;
            for (class, result) in found {
                if saturation.egraph.total_size() < MAX_NODES {
                    let id = saturation.add(&result);
                    has_changed |= saturation.egraph.union(class, id);
                }
            }
            if !has_changed {
                break;
            }
        }
        saturation.egraph.rebuild();
        (!saturation.egraph.analysis.is_unsound).then(|| saturation.egraph[root].data.1.clone())
    }

    fn rewrites(&self, rule: &Rule, egraph: &EGraph<Term, Shortest>) -> Vec<(Id, Expr)> {
        let mut found = Vec::new();
        for matches in rule.pattern.search(egraph) {
            for bindings in &matches.substs {
                let value = |name: &str| {
                    rule.variables
                        .iter()
                        .find(|(other, _)| &**other == name)
                        .map(|(_, var)| egraph[bindings[*var]].data.1.clone())
                };
                let is_proved = |guard: &Expr| {
                    let sign = self.afresh(20_000, || {
                        self.import(&guard.substitute(value)).deciding_sign()
                    });
                    sign.is_some_and(|sign| sign.is_gt())
                };
                if rule.guards.iter().all(is_proved) {
                    found.push((matches.eclass, rule.result.substitute(value)));
                }
            }
        }
        found
    }
}
