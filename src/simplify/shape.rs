//! The outermost operation of a tree, and equality of trees up to the order of terms and factors.

use std::cell::RefCell;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::expr::{Expr, Func, Node};

/// The most nodes of a tree that is taken whole. Larger ones are simplified part by part.
const MAX_SMALL_SIZE: usize = 120;

pub(super) fn is_small(tree: &Expr) -> bool {
    tree.size() <= MAX_SMALL_SIZE
}

/// Whether its parts may be undefined where it has a value, as the branches of an `if` may.
pub(super) fn has_lazy_parts(tree: &Expr) -> bool {
    matches!(
        tree.node(),
        Node::Call(Func::If(_) | Func::Integral, _) | Node::Binder(..)
    )
}

/// What a node does with its children.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Operator {
    Sum,
    Product,
    Power,
    Call(Func),
}

impl Operator {
    /// `None` for a number, a name, a constant or a binder, which are taken whole.
    pub(super) fn of(tree: &Expr) -> Option<Self> {
        match tree.node() {
            Node::Number(_) | Node::Symbol(_) | Node::Constant(_) | Node::Binder(..) => None,
            Node::Sum(_) => Some(Self::Sum),
            Node::Product(_) => Some(Self::Product),
            Node::Power(_) => Some(Self::Power),
            Node::Call(function, _) => Some(Self::Call(*function)),
        }
    }

    pub(super) fn is_commutative(self) -> bool {
        matches!(self, Self::Sum | Self::Product)
    }

    /// The node with these children, with its numbers folded.
    pub(super) fn build(self, children: Vec<Expr>) -> Expr {
        match self {
            Self::Sum => Expr::sum(children),
            Self::Product => Expr::product(children),
            Self::Power => children[0].pow(&children[1]),
            Self::Call(function) => Expr::call(function, children),
        }
    }
}

/// A tree as a number times the rest: 3·x·y is 3 times x·y.
pub(super) struct Multiple {
    pub coefficient: Expr,
    pub unit: Expr,
}

impl Multiple {
    pub(super) fn of(tree: &Expr) -> Self {
        match tree.factors() {
            [number, rest @ ..] if number.as_number().is_some() => Self {
                coefficient: number.clone(),
                unit: Expr::product(rest.iter().cloned()),
            },
            _ => Self {
                coefficient: 1.into(),
                unit: tree.clone(),
            },
        }
    }
}

/// Two trees have one shape if they differ only in the order of terms and factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Shape(usize);

#[derive(PartialEq, Eq, Hash)]
enum Description {
    Leaf(Expr),
    Branch(Operator, SmallVec<[Shape; 4]>),
}

/// Numbers the shapes as they are met.
#[derive(Default)]
pub(super) struct Shapes {
    of_trees: RefCell<FxHashMap<Expr, Shape>>,
    descriptions: RefCell<IndexSet<Description, FxBuildHasher>>,
}

impl Shapes {
    pub(super) fn of(&self, tree: &Expr) -> Shape {
        let mut known = self.of_trees.borrow_mut();
        if let Some(shape) = known.get(tree) {
            return *shape;
        }

        // A stack of its own, since a tree may be deeper than the machine's allows.
        let mut pending = vec![tree];
        while let Some(&node) = pending.last() {
            let waiting = pending.len();
            let children = node.children().iter();
            pending.extend(children.filter(|child| !known.contains_key(*child)));

            if pending.len() == waiting {
                let description = describe(node, &known);
                let (index, _) = self.descriptions.borrow_mut().insert_full(description);
                known.insert(node.clone(), Shape(index));
                pending.pop();
            }
        }
        known[tree]
    }
}

fn describe(node: &Expr, known: &FxHashMap<Expr, Shape>) -> Description {
    let Some(operator) = Operator::of(node) else {
        return Description::Leaf(node.clone());
    };

    let mut children: SmallVec<_> = node.children().iter().map(|child| known[child]).collect();
    if operator.is_commutative() {
        children.sort_unstable();
    }
    Description::Branch(operator, children)
}

/// Two trees that are known to be equal.
#[derive(Clone)]
pub(super) struct Equality {
    pub left: Expr,
    pub right: Expr,
}

/// Which trees are known to be equal so far.
pub(super) trait Equalities {
    fn shape(&self, tree: &Expr) -> Shape;

    /// The trees of other shapes that equal this one.
    fn other_forms(&self, tree: &Expr) -> SmallVec<[&Expr; 4]>;

    /// Whether each is one of the other's forms.
    fn are_equal(&self, left: &Expr, right: &Expr) -> bool;
}
