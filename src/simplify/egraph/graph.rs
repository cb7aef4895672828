//! The e-graph's language, and the record of the trees that were entered.

use egg::{Analysis, DidMerge, EGraph, Id, Language};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::transformation::{Offer, Transformation};
use crate::expr::Expr;
use crate::simplify::shape::{
    Equalities, Equality, Operator, Shape, Shapes, has_lazy_parts, is_small,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Head {
    /// A number or a name, or a tree whose parts are not entered.
    Leaf(Shape),
    Branch(Operator),
}

/// An e-node. A sum or product has all its parts as children.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Term {
    pub head: Head,
    pub children: SmallVec<[Id; 2]>,
}

impl Language for Term {
    type Discriminant = Head;

    fn discriminant(&self) -> Head {
        self.head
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

/// Why a tree is entered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// To be transformed.
    Subject,
    /// As a part of a large tree. It has been simplified on its own.
    Settled,
}

/// A tree that was entered.
pub(super) struct Member {
    pub tree: Expr,
    pub role: Role,
    /// In proofs this stands for the very tree, and not only for its class.
    pub id: Id,
}

/// An offer that joined two classes.
pub(super) struct Step {
    /// An index into [`Record::transformations`].
    pub transformation: usize,
    /// The earlier equalities that the offer relied on.
    pub premises: Vec<Equality>,
}

/// All that goes with the e-graph. As egg's analysis, it keeps for each class the indices of its members.
pub(super) struct Record<'a> {
    pub transformations: &'a [Box<dyn Transformation + 'a>],
    pub shapes: &'a Shapes,
    /// Each comes before its parts.
    pub members: Vec<Member>,
    /// Only one tree of each shape is entered, so to reorder a sum adds nothing.
    member_of_shape: FxHashMap<Shape, usize>,
    pub steps: Vec<Step>,
    /// What the transformations have spent.
    pub work: u64,
}

pub(super) type Graph<'a> = EGraph<Term, Record<'a>>;

impl<'a> Record<'a> {
    pub(super) fn new(
        transformations: &'a [Box<dyn Transformation + 'a>],
        shapes: &'a Shapes,
    ) -> Self {
        Self {
            transformations,
            shapes,
            members: Vec::new(),
            member_of_shape: FxHashMap::default(),
            steps: Vec::new(),
            work: 0,
        }
    }

    pub(super) fn member_of_shape(&self, shape: Shape) -> Option<&Member> {
        Some(&self.members[*self.member_of_shape.get(&shape)?])
    }

    pub(super) fn member(&self, tree: &Expr) -> Option<&Member> {
        self.member_of_shape(self.shapes.of(tree))
    }
}

impl Analysis<Term> for Record<'_> {
    type Data = SmallVec<[usize; 2]>;

    fn make(_: &mut EGraph<Term, Self>, _: &Term, _: Id) -> Self::Data {
        SmallVec::new()
    }

    fn merge(&mut self, members: &mut Self::Data, others: Self::Data) -> DidMerge {
        members.extend(others);
        // A class's members do not depend on its children's, so there is nothing to pass upwards.
        DidMerge(false, false)
    }
}

/// Enters a tree and its parts, unless one of its shape is there.
pub(super) fn enter(graph: &mut Graph<'_>, tree: &Expr, role: Role) -> Id {
    let record = &mut graph.analysis;
    let shape = record.shapes.of(tree);
    if let Some(member) = record.member_of_shape(shape) {
        return member.id;
    }

    let index = record.members.len();
    record.member_of_shape.insert(shape, index);
    record.members.push(Member {
        tree: tree.clone(),
        role,
        id: Id::default(),
    });

    let term = match Operator::of(tree) {
        Some(operator) if role == Role::Subject && !has_lazy_parts(tree) => {
            let role = if is_small(tree) { role } else { Role::Settled };
            let parts = tree.children().iter();
            Term {
                head: Head::Branch(operator),
                children: parts.map(|part| enter(graph, part, role)).collect(),
            }
        }
        _ => Term {
            head: Head::Leaf(shape),
            children: SmallVec::new(),
        },
    };

    let id = graph.add_uncanonical(term);
    graph.analysis.members[index].id = id;
    graph[id].data.push(index);
    id
}

/// Joins the class of `subject` with that of an offer for it, and says whether they were apart.
pub(super) fn accept(
    graph: &mut Graph<'_>,
    subject: Id,
    offer: Offer,
    transformation: usize,
) -> bool {
    let offered = enter(graph, &offer.tree, Role::Subject);
    if graph.find(subject) == graph.find(offered) {
        return false;
    }

    // egg interns each reason for ever, so it gets the step's number, and never a user's text.
    let reason = graph.analysis.steps.len().to_string();
    graph.analysis.steps.push(Step {
        transformation,
        premises: offer.premises,
    });
    graph.union_trusted(subject, offered, reason)
}

/// Whether two different numbers were found equal, after which nothing can be trusted. It can happen to a tree that is
/// defined nowhere.
pub(super) fn is_inconsistent(graph: &Graph<'_>) -> bool {
    let is_number = |index: &&usize| graph.analysis.members[**index].tree.as_number().is_some();
    graph
        .classes()
        .any(|class| class.data.iter().filter(is_number).count() > 1)
}

impl Equalities for Graph<'_> {
    fn shape(&self, tree: &Expr) -> Shape {
        self.analysis.shapes.of(tree)
    }

    fn other_forms(&self, tree: &Expr) -> SmallVec<[&Expr; 4]> {
        let record = &self.analysis;
        let Some(own) = record.member_of_shape.get(&self.shape(tree)) else {
            return SmallVec::new();
        };

        let class = &self[record.members[*own].id];
        let others = class.data.iter().filter(|index| *index != own);
        others.map(|index| &record.members[*index].tree).collect()
    }

    fn are_equal(&self, left: &Expr, right: &Expr) -> bool {
        match (self.analysis.member(left), self.analysis.member(right)) {
            (Some(left), Some(right)) => self.find(left.id) == self.find(right.id),
            _ => false,
        }
    }
}
