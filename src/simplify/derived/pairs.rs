//! An e-graph whose sums and products have two parts each, so that egg's own patterns match them.
//!
//! Rules for commuting and regrouping would swamp it. So each pair of terms that a rule could use is entered as a node
//! from the start, in both orders. Every class keeps its shortest tree.

use egg::{
    Analysis, DidMerge, EGraph, ENodeOrVar, Id, Language, Pattern, PatternAst, Searcher, Subst, Var,
};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::expr::printer::is_half;
use crate::expr::{Constant, Expr, Func, Name, Node};
use crate::real::Rational;
use crate::simplify::shape::{Operator, has_lazy_parts};

/// Of the parts of one sum or product, this many are paired with each other.
const MAX_PAIRED: usize = 6;

/// The function that a node is, counting a square root as one.
pub(super) fn function_of(expr: &Expr) -> Option<Func> {
    match expr.node() {
        Node::Call(function, _) => Some(*function),
        Node::Power([_, exponent]) if is_half(exponent) => Some(Func::Sqrt),
        _ => None,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Head {
    Number(Rational),
    Symbol(Name),
    Constant(Constant),
    Operator(Operator),
    /// An `if`, whose parts are not entered, by its index in [`Lengths::whole_trees`].
    Whole(usize),
}

impl Head {
    fn of(expr: &Expr) -> Self {
        match expr.node() {
            Node::Number(value) => Self::Number(value.rational().clone()),
            Node::Symbol(name) => Self::Symbol(name.clone()),
            Node::Constant(constant) => Self::Constant(*constant),
            Node::Sum(_) => Self::Operator(Operator::Sum),
            Node::Product(_) => Self::Operator(Operator::Product),
            Node::Power(_) => Self::Operator(Operator::Power),
            Node::Call(function, _) => Self::Operator(Operator::Call(*function)),
            Node::Binder(..) => unreachable!("a binder has lazy parts, and so is entered whole"),
        }
    }

    fn is_commutative(&self) -> bool {
        matches!(self, Self::Operator(operator) if operator.is_commutative())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Term {
    head: Head,
    children: SmallVec<[Id; 2]>,
}

impl Term {
    fn new(head: &Head, children: &[Id]) -> Self {
        Self {
            head: head.clone(),
            children: children.into(),
        }
    }
}

impl Language for Term {
    type Discriminant = Head;

    fn discriminant(&self) -> Head {
        self.head.clone()
    }

    fn matches(&self, other: &Self) -> bool {
        self.head == other.head && self.children.len() == other.children.len()
    }

    fn children(&self) -> &[Id] {
        &self.children
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.children
    }
}

/// The shortest tree of a class.
#[derive(Debug)]
struct Shortest {
    tree: Expr,
    length: usize,
}

/// The analysis that keeps each class's [`Shortest`].
#[derive(Default)]
struct Lengths {
    whole_trees: IndexSet<Expr, FxBuildHasher>,
    /// Set if two different numbers were found equal, after which nothing can be trusted.
    is_inconsistent: bool,
}

impl Analysis<Term> for Lengths {
    type Data = Shortest;

    fn make(egraph: &mut EGraph<Term, Self>, term: &Term, _: Id) -> Shortest {
        let parts = term
            .children
            .iter()
            .map(|child| egraph[*child].data.tree.clone());
        let tree = match &term.head {
            Head::Number(value) => Expr::number(value.clone()),
            Head::Symbol(name) => Expr::symbol(name),
            Head::Constant(constant) => Expr::constant(*constant),
            Head::Operator(operator) => operator.build(parts.collect()),
            Head::Whole(index) => egraph.analysis.whole_trees[*index].clone(),
        };
        Shortest {
            length: tree.length(),
            tree,
        }
    }

    fn merge(&mut self, own: &mut Shortest, other: Shortest) -> DidMerge {
        if let (Some(a), Some(b)) = (own.tree.as_number(), other.tree.as_number()) {
            self.is_inconsistent |= a != b;
        }

        let merged = DidMerge(other.length < own.length, other.length > own.length);
        if other.length < own.length {
            *own = other;
        }
        merged
    }
}

/// The left side of a rule, as one of egg's patterns.
pub(super) struct PairPattern {
    pattern: Pattern<Term>,
    /// Each variable's number is its index here.
    names: Vec<Name>,
}

impl PairPattern {
    pub(super) fn new(left: &Expr) -> Self {
        let names = left.symbols();
        let mut ast = PatternAst::default();
        add_pattern(left, &names, &mut ast);
        Self {
            pattern: Pattern::new(ast),
            names,
        }
    }
}

fn variable(names: &[Name], name: &str) -> Option<Var> {
    let index = names.iter().position(|own| &**own == name)?;
    Some(Var::from_u32(index as u32))
}

/// Appends `expr` to a pattern, with `names` as its variables, and its sums and products paired from the left.
fn add_pattern(expr: &Expr, names: &[Name], ast: &mut PatternAst<Term>) -> Id {
    if let Some(variable) = expr.as_symbol().and_then(|name| variable(names, name)) {
        return ast.add(ENodeOrVar::Var(variable));
    }

    let head = Head::of(expr);
    let parts = expr.children().iter();
    let mut children: Vec<Id> = parts.map(|part| add_pattern(part, names, ast)).collect();
    while children.len() > 2 && head.is_commutative() {
        children[0] = ast.add(ENodeOrVar::ENode(Term::new(&head, &children[..2])));
        children.remove(1);
    }
    ast.add(ENodeOrVar::ENode(Term::new(&head, &children)))
}

/// A class in which a pattern was found.
pub(super) struct Found<'g> {
    pub class: Id,
    bindings: Subst,
    names: &'g [Name],
    egraph: &'g EGraph<Term, Lengths>,
}

impl Found<'_> {
    /// `tree`, with the shortest tree of its class for each variable.
    pub(super) fn instantiate(&self, tree: &Expr) -> Expr {
        tree.substitute(|name| {
            let class = self.bindings[variable(self.names, name)?];
            Some(self.egraph[class].data.tree.clone())
        })
    }
}

#[derive(Default)]
pub(super) struct PairGraph {
    egraph: EGraph<Term, Lengths>,
    added: FxHashMap<Expr, Id>,
}

impl PairGraph {
    pub(super) fn size(&self) -> usize {
        self.egraph.total_size()
    }

    pub(super) fn rebuild(&mut self) {
        self.egraph.rebuild();
    }

    /// The graph must have been rebuilt since it last changed.
    pub(super) fn search<'g>(&'g self, pattern: &'g PairPattern) -> Vec<Found<'g>> {
        let mut found = Vec::new();
        for in_class in pattern.pattern.search(&self.egraph) {
            found.extend(in_class.substs.into_iter().map(|bindings| Found {
                class: in_class.eclass,
                bindings,
                names: &pattern.names,
                egraph: &self.egraph,
            }));
        }
        found
    }

    /// `None` if the graph has proved something false.
    pub(super) fn shortest(mut self, class: Id) -> Option<Expr> {
        self.rebuild();
        if self.egraph.analysis.is_inconsistent {
            return None;
        }
        Some(self.egraph[class].data.tree.clone())
    }

    /// Says whether `expr` is new to the class.
    pub(super) fn add_to_class(&mut self, class: Id, expr: &Expr) -> bool {
        let id = self.add(expr);
        self.egraph.union(class, id)
    }

    pub(super) fn add(&mut self, expr: &Expr) -> Id {
        if let Some(id) = self.added.get(expr) {
            return *id;
        }
        if has_lazy_parts(expr) {
            let (index, _) = self.egraph.analysis.whole_trees.insert_full(expr.clone());
            return self.egraph.add(Term::new(&Head::Whole(index), &[]));
        }

        let head = Head::of(expr);
        let children: Vec<Id> = expr.children().iter().map(|part| self.add(part)).collect();
        let id = if head.is_commutative() {
            self.add_groupings(&head, expr.children(), &children)
        } else {
            self.egraph.add(Term::new(&head, &children))
        };
        self.added.insert(expr.clone(), id);
        id
    }

    /// The sum or product of `ids`, grouped from the left.
    fn join(&mut self, head: &Head, ids: impl IntoIterator<Item = Id>) -> Id {
        let add_pair = |a, b| self.egraph.add(Term::new(head, &[a, b]));
        ids.into_iter()
            .reduce(add_pair)
            .expect("sums and products have parts")
    }

    /// Adds a sum or product, and regroups it about each pair of a function with another, or with a name or number.
    fn add_groupings(&mut self, head: &Head, parts: &[Expr], ids: &[Id]) -> Id {
        let whole = self.join(head, ids.iter().copied());

        let has_function = |place: usize| parts[place].contains(&|own| function_of(own).is_some());
        let is_useful = |place: &usize| has_function(*place) || parts[*place].size() == 1;
        let useful: Vec<usize> = (0..parts.len())
            .filter(is_useful)
            .take(MAX_PAIRED)
            .collect();

        for (count, &later) in useful.iter().enumerate() {
            for &earlier in &useful[..count] {
                if !has_function(earlier) && !has_function(later) {
                    continue;
                }

                let pair = self.join(head, [ids[earlier], ids[later]]);
                let swapped = self.join(head, [ids[later], ids[earlier]]);
                self.egraph.union(pair, swapped);

                let mut regrouped = ids.to_vec();
                regrouped[earlier] = pair;
                regrouped.remove(later);
                let regrouped = self.join(head, regrouped);
                self.egraph.union(whole, regrouped);
            }
        }
        whole
    }
}
