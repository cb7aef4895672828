//! A part of the union of two supports, in which each density is present throughout or absent throughout.

use std::cmp::Ordering;

use crate::definition::{Distribution, Site, Variable};
use crate::expr::{Expr, Name};
use crate::simplify::logspace::Scaled;

#[derive(Clone, Default)]
pub(super) struct Cell {
    /// The variables that run over a range here.
    pub variables: Vec<Variable>,
    /// The values of the others.
    pub fixed: Vec<(Name, Expr)>,
    /// At the first point and at the second. Each is `None` if it is zero here.
    pub densities: [Option<Expr>; 2],
}

impl Cell {
    pub(super) fn is_single_outcome(&self) -> bool {
        self.variables.is_empty()
    }

    /// Whether either density is present.
    pub(super) fn has_mass(&self) -> bool {
        self.densities.iter().any(Option::is_some)
    }

    /// Whether both densities are present, and proved to be the same.
    pub(super) fn has_equal_densities(&self, site: &Site<'_>) -> bool {
        matches!(&self.densities, [Some(p), Some(q)] if site.vanishes(&(p - q)))
    }

    /// `expr` with the values of the variables that are fixed here.
    pub(super) fn restrict(&self, expr: &Expr) -> Expr {
        let mut restricted = expr.clone();
        for (name, value) in &self.fixed {
            restricted = restricted.replace(name, value);
        }
        restricted
    }

    /// `family` with this cell for its support, and `density` on it.
    pub(super) fn distribution(&self, family: &Distribution, density: Expr) -> Distribution {
        Distribution {
            variables: self.variables.clone(),
            density,
            ..family.clone()
        }
    }

    /// The sign of `expr` at one place inside, however small its value is.
    pub(super) fn sign_inside(&self, site: &Site<'_>, expr: &Expr) -> Option<Ordering> {
        let mut mantissa = Scaled::of(expr).mantissa;
        // A later variable's range may depend on an earlier one.
        for variable in self.variables.iter().rev() {
            mantissa = mantissa.replace(&variable.name, &place_inside(variable));
        }
        site.sign(&mantissa)
    }
}

/// A place inside the range of `variable`.
pub(super) fn place_inside(variable: &Variable) -> Expr {
    match &variable.bounds {
        [Some(low), _] if variable.is_discrete => low.clone(),
        [Some(low), Some(high)] => (low + high) / 2,
        [Some(low), None] => low + 1,
        [None, Some(high)] => high - 1,
        [None, None] => 0.into(),
    }
}
