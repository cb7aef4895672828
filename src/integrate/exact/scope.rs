//! Which integrands a method could possibly take, told from their atoms alone.
//!
//! To multiply out a density and three scores is costly, and most that have no closed form show it at a glance.

use crate::algebra::{Atom, Exact};
use crate::expr::Func;

/// The functions of the variable that a method knows.
#[derive(Clone, Copy)]
pub(super) enum Scope {
    /// Powers, exponentials, logarithms, circular and hyperbolic functions with their inverses, and branches.
    Elementary,
    /// Logarithms, sines and cosines, beside rational functions.
    Rational,
    /// Powers, exponentials, logarithms, the gamma function, and branches.
    Series,
}

impl Scope {
    /// Whether `density` and all `factors` have no other functions of `x`.
    pub(super) fn covers<'a>(
        self,
        density: Exact<'a>,
        factors: &[Exact<'a>],
        x: Exact<'a>,
    ) -> bool {
        let mut values = [&density].into_iter().chain(factors);
        values.all(|value| value.has_only(x, &|atom| self.allows(atom)))
    }

    fn allows(self, atom: &Atom<Exact<'_>>) -> bool {
        use Func::{Acos, Acosh, Asin, Asinh, Atan, Atanh, Cos, Cosh, Gamma, If, Sign, Sin, Sinh};

        match (self, atom) {
            (Self::Rational, Atom::Exp(_) | Atom::Base(_)) => false,
            (Self::Rational, Atom::Call(function, _)) => matches!(function, Sin | Cos),
            (Self::Series, Atom::Call(function, _)) => {
                matches!(function, Gamma | If(_) | Sign | Sinh | Cosh)
            }
            (Self::Elementary, Atom::Call(function, _)) => matches!(
                function,
                Sin | Cos | Sinh | Cosh | Asin | Acos | Atan | Asinh | Acosh | Atanh | If(_) | Sign
            ),
            _ => true,
        }
    }
}
