//! The standard integrals, to which substitutions reduce everything.
//!
//! The variable u runs over one of three [`Range`]s. An [`Integrand`] is a sum of [`Term`]s, each of which
//! is in this table, where m and n are whole numbers:
//!
//! | Range | Term | Integral |
//! |---|---|---|
//! | (0, 1) | u^(a−1) (1 − u)^(b−1) logᵐ(u) logⁿ(1 − u) | ∂ᵐ/∂aᵐ ∂ⁿ/∂bⁿ of B(a, b), DLMF 5.12.1 |
//! | (0, ∞) | u^(a−1) exp(−r u) logᵐ(u) | ∂ᵐ/∂aᵐ of Γ(a)/rᵃ, DLMF 5.9.1 |
//! | (0, 1) | u^(a−1) exp(−r u) | Γ(a) P(a, r)/rᵃ, DLMF 8.2.1 and 8.2.4 |
//! | (0, ∞) | u^(a−1) exp(−r u − s/u) | 2 (s/r)^(a/2) K_a(2√(r s)), DLMF 10.32.10 |
//! | any | uᵐ exp(−r u − q u²) | By parts, down to the error function |
//!
//! [`term`] reads a term, [`table`] integrates it, and [`convergence`] finds when their sum is integrable.

mod convergence;
mod range;
mod sample;
mod table;
mod term;

pub(super) use range::Range;
pub(super) use sample::Sample;

use super::conditions::Conditions;
use crate::algebra::Exact;
use term::{End, Term};

/// The symbol by which shapes are moved off a pole of the gamma function.
const EPSILON: &str = "#epsilon";

/// A sum of standard terms in `u`, which runs over `range`.
pub(crate) struct Integrand<'a> {
    terms: Vec<Term<'a>>,
    u: Exact<'a>,
    range: Range,
}

impl<'a> Integrand<'a> {
    /// `None` unless each term of `function` is in the table.
    pub(super) fn read(function: Exact<'a>, u: Exact<'a>, range: Range) -> Option<Self> {
        let terms = function
            .separate(&[u])?
            .into_iter()
            .map(|(part, coefficient)| Term::read(part, coefficient, u, range))
            .collect::<Option<_>>()?;
        Some(Self { terms, u, range })
    }

    /// Its integral over the range.
    ///
    /// The sum may converge where its terms do not, as (1 − u^a)/(1 − u) does. Its integral is then the sum of the
    /// terms' analytic continuations in their shapes. If those have poles, the whole integrand is multiplied by u^ε or
    /// (1 − u)^ε, and the poles cancel in the limit ε → 0.
    pub(super) fn integral(&self, conditions: &Conditions<'a>) -> Option<Exact<'a>> {
        let algebra = self.u.algebra;
        for end in [End::Zero, End::One] {
            convergence::require_at(end, &self.terms, conditions)?;
        }

        let epsilon = algebra.symbol(EPSILON);
        let [at_zero, at_one] = [End::Zero, End::One].map(|end| {
            if self.has_pole_at(end) {
                epsilon
            } else {
                algebra.number(0)
            }
        });

        let mut integrals = Vec::with_capacity(self.terms.len());
        for term in &self.terms {
            let mut shifted = *term;
            shifted.at_zero.shape = term.at_zero.shape + at_zero;
            shifted.at_one.shape = term.at_one.shape + at_one;
            integrals.push(table::integral(&shifted, self.range, conditions)?);
        }

        let total = algebra.sum(integrals);
        if total.depends_on(&[epsilon]) {
            total.limit_at_zero(epsilon).known()
        } else {
            total.known()
        }
    }

    /// Whether, in some term's Γ(a) Γ(b)/Γ(a + b), the shape at `end` or a + b is a pole of Γ.
    fn has_pole_at(&self, end: End) -> bool {
        let is_pole = |shape: Exact<'a>| shape.as_integer().is_some_and(|whole| whole <= 0);
        let has_pole = |term: &Term<'a>| {
            !term.is_flat_at_zero()
                && (is_pole(term.at(end).shape) || is_pole(term.at_zero.shape + term.at_one.shape))
        };
        self.range == Range::Unit && self.terms.iter().any(has_pole)
    }
}
