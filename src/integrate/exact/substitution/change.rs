//! Changes of variable, and their composition.

use crate::algebra::Exact;
use crate::integrate::exact::standard::{Integrand, Range};

/// A monotonic change to the variable of a standard range.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Change<'a> {
    pub range: Range,
    /// The old variable, as a function of [`Range::symbol`].
    pub old: Exact<'a>,
}

impl<'a> Change<'a> {
    pub(super) fn to(range: Range, old: Exact<'a>) -> Self {
        Self { range, old }
    }
}

/// One piece of a support, in terms of a variable `u` that runs over `range`.
#[derive(Clone, Copy)]
pub(super) struct Substitution<'a> {
    pub range: Range,
    pub u: Exact<'a>,
    /// The original variable, as a function of u.
    pub x: Exact<'a>,
    /// p(x(u)) |dx/du|.
    pub density: Exact<'a>,
}

impl<'a> Substitution<'a> {
    /// The result of making `change` in the original variable `x`.
    pub(super) fn first(x: Exact<'a>, density: Exact<'a>, change: Change<'a>) -> Option<Self> {
        let identity = Self {
            range: change.range,
            u: x,
            x,
            density,
        };
        identity.then(change)
    }

    /// The result of making `change` in u.
    pub(super) fn then(&self, change: Change<'a>) -> Option<Self> {
        let Change { range, old } = change;
        let u = range.symbol(self.u.algebra);
        let density = self.density.at(self.u, old).known()? * old.derivative(u).abs();
        Some(Self {
            range,
            u,
            x: self.x.at(self.u, old).known()?,
            density: density.known()?,
        })
    }

    /// The density times a `function` of u, if that is a sum of standard terms.
    pub(super) fn integrand(&self, function: Exact<'a>) -> Option<Integrand<'a>> {
        Integrand::read(self.density * function, self.u, self.range)
    }

    pub(super) fn is_standard(&self) -> bool {
        Integrand::read(self.density, self.u, self.range).is_some()
    }
}
