//! What is to be integrated, and what comes of it.

use crate::definition::{Distribution, Domain, Variable};
use crate::error::Result;
use crate::expr::{Expr, Name};
use crate::tape::{Graph, Wire};

/// The expressions of a [`Problem`], as they stand on one side of one breakpoint in each variable.
pub(crate) struct Frame<'a> {
    pub graph: &'a Graph,
    /// The fixed symbols, and then an input for each variable.
    pub names: &'a [Name],
    /// The graph's input for each of those.
    pub wires: &'a [Wire],
    /// The logarithm of each density.
    pub logs: Vec<Expr>,
    /// The problem's `extras`, in this frame.
    pub extras: Vec<Expr>,
    /// The input that holds the logarithm of the Jacobian, by which each component must be multiplied.
    pub log_jacobian: Wire,
}

/// Builds the components of the integrand in a frame, Jacobian included.
pub(crate) type Components = dyn Fn(&Frame<'_>) -> Result<Vec<Wire>> + Send + Sync;

/// Integrals against one or more densities, over the same variables.
pub(crate) struct Problem {
    /// The outermost comes first.
    pub variables: Vec<Variable>,
    /// The symbols that are fixed during one integration.
    pub names: Vec<Name>,
    /// Those in which the integrand is differentiated.
    pub parameters: Vec<Name>,
    pub densities: Vec<Expr>,
    /// Further weights: products of powers of the densities, which carry the components' mass as the densities do.
    pub guides: Vec<Expr>,
    /// Further expressions that the components use.
    pub extras: Vec<Expr>,
    /// Whether the components are the first density times polynomials, if its logarithm is quadratic.
    pub is_polynomial: bool,
    pub components: Box<Components>,
    /// For each component, others whose square roots multiply to its natural size, as g_ii and g_jj do for g_ij.
    /// Its error is judged against that, where it is smaller itself.
    pub natural_scales: Vec<Vec<usize>>,
}

impl Problem {
    /// Polynomials against one model's density.
    pub(crate) fn of(
        domain: &Domain,
        distribution: &Distribution,
        components: Box<Components>,
    ) -> Self {
        Self {
            variables: distribution.variables.clone(),
            names: domain.names(),
            parameters: domain.parameters(),
            densities: vec![distribution.with_exact_zeros(domain)],
            guides: Vec::new(),
            extras: Vec::new(),
            is_polynomial: true,
            components,
            natural_scales: Vec::new(),
        }
    }

    pub(super) fn variable_names(&self) -> Vec<Name> {
        let variables = self.variables.iter();
        variables.map(|variable| variable.name.clone()).collect()
    }
}

/// Whether a variable is continuous, and runs over the whole line.
pub(super) fn is_real_line(variable: &Variable) -> bool {
    !variable.is_discrete && variable.bounds.iter().all(Option::is_none)
}

/// Whether the integrals are given with a common factor taken out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scaling {
    None,
    /// About the first density's mass, so that a density of any size can be integrated.
    ByMass,
}

/// The integrals of the components, each to be multiplied by exp(`log_scale`).
pub(crate) struct Integrals<R> {
    pub values: Vec<R>,
    pub log_scale: f64,
}
