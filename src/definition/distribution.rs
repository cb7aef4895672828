//! A family of distributions: its variables, their support, and its density.

use std::fmt;

use super::domain::Domain;
use crate::algebra::Algebra;
use crate::expr::{BinderKind, Expr, Name, Node};

/// A random variable, and its range.
#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub name: Name,
    /// The lower and upper end, where `None` is infinite. The ends of a discrete range are included.
    pub bounds: [Option<Expr>; 2],
    pub is_discrete: bool,
}

impl Variable {
    /// Its finite ends.
    pub(super) fn ends(&self) -> impl Iterator<Item = &Expr> {
        self.bounds.iter().flatten()
    }

    /// Tells `algebra` where it lies.
    pub(super) fn assume(&self, algebra: &Algebra) {
        let x = algebra.symbol(&self.name);
        algebra.use_exponentials_in(x);

        let import = |end: &Option<Expr>| end.as_ref().map(|end| algebra.import(end));
        algebra.confine(x, self.bounds.each_ref().map(import), self.is_discrete);
    }
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [low, high] = &self.bounds;
        let low = low.as_ref().map_or("-inf".into(), Expr::to_string);
        let high = high.as_ref().map_or("inf".into(), Expr::to_string);

        if self.is_discrete {
            write!(f, "{} in {low}..{high}", self.name)
        } else {
            write!(f, "{} in ({low}, {high})", self.name)
        }
    }
}

/// A density or mass function of some variables, in a model's symbols.
#[derive(Clone, Debug)]
pub(crate) struct Distribution {
    /// The ends of each may use the variables before it.
    pub variables: Vec<Variable>,
    pub density: Expr,
    /// Whether the density is known only up to a factor.
    pub normalize: bool,
    /// The density at 0, 1, …, if it was given as a list.
    pub probabilities: Option<Vec<Expr>>,
}

impl Distribution {
    /// The names of the variables.
    pub(crate) fn names(&self) -> Vec<Name> {
        self.variables
            .iter()
            .map(|variable| variable.name.clone())
            .collect()
    }

    /// The finite ends of the support.
    pub(crate) fn ends(&self) -> impl Iterator<Item = &Expr> {
        self.variables.iter().flat_map(Variable::ends)
    }

    /// Whether an end of the support moves with the parameters of `domain`.
    pub(crate) fn support_moves(&self, domain: &Domain) -> bool {
        let parameters = domain.parameters();
        self.ends().any(|end| end.mentions_any(&parameters))
    }

    /// Whether each value of the density takes an integral or a sum of its own, so that an expectation is dear.
    pub(crate) fn is_nested(&self) -> bool {
        let variables = self.names();
        self.density.contains(&|part| {
            matches!(part.node(), Node::Binder(closure, _) if closure.kind() != BinderKind::Root)
                && part.mentions_any(&variables)
        })
    }

    /// What was typed: the probabilities, or else the density.
    pub(super) fn formulas(&self) -> &[Expr] {
        match &self.probabilities {
            Some(list) => list,
            None => std::slice::from_ref(&self.density),
        }
    }

    pub(super) fn formulas_mut(&mut self) -> &mut [Expr] {
        match &mut self.probabilities {
            Some(list) => list,
            None => std::slice::from_mut(&mut self.density),
        }
    }

    /// With `change` applied to the ends of the support, the probabilities and the density.
    pub(crate) fn map(mut self, change: impl Fn(&Expr) -> Expr) -> Self {
        let variables = self.variables.iter_mut();
        let ends = variables.flat_map(|variable| variable.bounds.iter_mut().flatten());
        let probabilities = self.probabilities.iter_mut().flatten();

        for expr in ends.chain(probabilities).chain([&mut self.density]) {
            *expr = change(expr);
        }
        self
    }

    /// Tells `algebra` where the variables lie.
    pub(crate) fn assume(&self, algebra: &Algebra) {
        for variable in &self.variables {
            variable.assume(algebra);
        }
    }
}
