//! Patterns, and how a tree becomes one.

use crate::expr::{Expr, Name};
use crate::simplify::shape::{Multiple, Operator};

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

    /// Each of these takes one part of the tree. They are matched first, since they leave the fewest choices.
    pub(super) structured: Vec<Pattern>,
    /// Each of these takes any number of parts.
    pub(super) variables: Vec<VariablePart>,
    /// The number that is subtracted or divided out.
    pub(super) number: Option<Expr>,
}

/// A variable that is a whole term or factor. A term may have a coefficient.
#[derive(Debug)]
pub(super) struct VariablePart {
    pub name: Name,
    pub coefficient: Expr,
}

impl Pattern {
    pub(in crate::simplify) fn new(tree: &Expr) -> Self {
        if let Some(name) = tree.as_symbol() {
            return Self::Variable(name.clone());
        }

        match Operator::of(tree) {
            None => Self::Fixed(tree.clone()),
            // As a sum of one term, −a also matches y − x.
            Some(Operator::Product) if variable_part(tree).is_some() => {
                Self::Unordered(Unordered::new(Operator::Sum, tree.terms()))
            }
            Some(operator) if operator.is_commutative() => {
                Self::Unordered(Unordered::new(operator, tree.children()))
            }
            Some(operator) => {
                let children = tree.children().iter();
                let patterns = children.map(Self::new);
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
                let may_be_one_part = own.operator == Operator::Product
                    || own.structured.len() + own.variables.len() == 1;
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
    fn new(operator: Operator, parts: &[Expr]) -> Self {
        let mut sorted = Self {
            operator,
            structured: Vec::new(),
            variables: Vec::new(),
            number: None,
        };

        for part in parts {
            if let Some(variable) = variable_part(part) {
                sorted.variables.push(variable);
            } else if part.as_number().is_some() {
                sorted.number = Some(part.clone());
            } else if operator == Operator::Sum {
                // Every term is held as a product, so that it can match with factors left over.
                let term = Self::new(Operator::Product, part.factors());
                sorted.structured.push(Pattern::Unordered(term));
            } else {
                sorted.structured.push(Pattern::new(part));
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

/// A variable, or a number times one.
fn variable_part(tree: &Expr) -> Option<VariablePart> {
    let Multiple { coefficient, unit } = Multiple::of(tree);
    Some(VariablePart {
        name: unit.as_symbol()?.clone(),
        coefficient,
    })
}
