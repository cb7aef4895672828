//! Patterns, and how a tree becomes one.

use crate::expr::{Expr, Name};
use crate::simplify::shape::{Multiple, Operator};

/// How freely the numbers in a pattern are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::simplify) enum Matching {
    /// A number matches only itself.
    Literal,
    /// Numbers and common factors are divided out. So `2*sin(a)*cos(a)` is found in `6*sin(x)*cos(x)^2`, and
    /// `sin(a)^2 + cos(a)^2` in `3*y*sin(x)^2 + 3*y*cos(x)^2`.
    Scaled,
}

/// A tree with variables, arranged for matching.
#[derive(Debug)]
pub(in crate::simplify) enum Pattern {
    Variable(Name),
    /// A number or a constant.
    Fixed(Expr),
    /// A power or a call.
    Ordered(Operator, Vec<Pattern>),
    Unordered(Unordered),
}

/// A sum or a product, with its parts sorted by how they are matched.
#[derive(Debug)]
pub(in crate::simplify) struct Unordered {
    pub(super) operator: Operator,
    pub(super) matching: Matching,
    /// Each of these takes one part of the tree. They are matched first, since they leave the fewest choices.
    pub(super) structured: Vec<Pattern>,
    /// Each of these takes any number of parts.
    pub(super) variables: Vec<VariablePart>,
    /// The number that is subtracted or divided out, in scaled matching.
    pub(super) number: Option<Expr>,
}

/// A variable that is a whole term or factor. A term may have a coefficient, in scaled matching.
#[derive(Debug)]
pub(super) struct VariablePart {
    pub name: Name,
    pub coefficient: Expr,
}

impl Pattern {
    pub(in crate::simplify) fn new(tree: &Expr, matching: Matching) -> Self {
        if let Some(name) = tree.as_symbol() {
            return Self::Variable(name.clone());
        }

        match Operator::of(tree) {
            None => Self::Fixed(tree.clone()),
            // As a sum of one term, −a also matches y − x.
            Some(Operator::Product) if scaled_variable(tree, matching).is_some() => {
                Self::Unordered(Unordered::new(Operator::Sum, tree.terms(), matching))
            }
            Some(operator) if operator.is_commutative() => {
                Self::Unordered(Unordered::new(operator, tree.children(), matching))
            }
            Some(operator) => {
                let children = tree.children().iter();
                let patterns = children.map(|child| Self::new(child, matching));
                Self::Ordered(operator, patterns.collect())
            }
        }
    }

    /// A quick test, which every tree that it matches at the root passes.
    pub(in crate::simplify) fn may_match(&self, tree: &Expr) -> bool {
        let operator = Operator::of(tree);
        match self {
            Self::Variable(_) => true,
            Self::Fixed(_) => operator.is_none(),
            Self::Ordered(own, _) => operator == Some(*own),
            Self::Unordered(own) => {
                let may_be_one_part = own.matching == Matching::Scaled
                    && (own.operator == Operator::Product
                        || own.structured.len() + own.variables.len() == 1);
                may_be_one_part || operator == Some(own.operator)
            }
        }
    }

    /// How many of its variables are terms or factors, and so could take several values.
    fn ambiguity(&self) -> usize {
        match self {
            Self::Variable(_) | Self::Fixed(_) => 0,
            Self::Ordered(_, children) => children.iter().map(Self::ambiguity).sum(),
            Self::Unordered(own) => {
                own.variables.len() + own.structured.iter().map(Self::ambiguity).sum::<usize>()
            }
        }
    }
}

impl Unordered {
    fn new(operator: Operator, parts: &[Expr], matching: Matching) -> Self {
        let mut sorted = Self {
            operator,
            matching,
            structured: Vec::new(),
            variables: Vec::new(),
            number: None,
        };

        for part in parts {
            if let Some(name) = part.as_symbol() {
                sorted.variables.push(VariablePart {
                    name: name.clone(),
                    coefficient: 1.into(),
                });
            } else if let Some(variable) = scaled_variable(part, matching) {
                sorted.variables.push(variable);
            } else if matching == Matching::Scaled && part.as_number().is_some() {
                sorted.number = Some(part.clone());
            } else if matching == Matching::Scaled && operator == Operator::Sum {
                // Every term is held as a product, so that it can match with factors left over.
                let term = Self::new(Operator::Product, part.factors(), matching);
                sorted.structured.push(Pattern::Unordered(term));
            } else {
                sorted.structured.push(Pattern::new(part, matching));
            }
        }

        // Once gamma(a) has fixed a, gamma(a + 1) has only to be checked.
        sorted.structured.sort_by_key(Pattern::ambiguity);
        sorted
    }

    /// The terms or factors of `tree`, as this is a sum or a product.
    pub(super) fn parts_of<'t>(&self, tree: &'t Expr) -> &'t [Expr] {
        if self.operator == Operator::Sum {
            tree.terms()
        } else {
            tree.factors()
        }
    }
}

/// A number times a variable, if the matching treats that as one.
fn scaled_variable(tree: &Expr, matching: Matching) -> Option<VariablePart> {
    if matching == Matching::Literal {
        return None;
    }

    let Multiple { coefficient, unit } = Multiple::of(tree);
    Some(VariablePart {
        name: unit.as_symbol()?.clone(),
        coefficient,
    })
}
