//! The standard integrals, to which substitutions reduce everything.
//!
//! The variable u runs over one of three [`Range`]s. An [`Integrand`] is a sum of [`Term`]s, each of which
//! is in this table. Here m and n are whole numbers, and F is an [`outer`] factor, such as 1 + u.
//!
//! | Range | Term | Integral |
//! |---|---|---|
//! | (0, 1) | u^(a−1) (1 − u)^(b−1) logᵐ(u) logⁿ(1 − u) | ∂ᵐ/∂aᵐ ∂ⁿ/∂bⁿ of B(a, b), DLMF 5.12.1 |
//! | (0, ∞) | u^(a−1) exp(−r u) logᵐ(u) | ∂ᵐ/∂aᵐ of Γ(a)/rᵃ, DLMF 5.9.1 |
//! | (0, 1) | u^(a−1) exp(−r u) logᵐ(u) | ∂ᵐ/∂aᵐ of Γ(a) P(a, r)/rᵃ, DLMF 8.2.1 and 8.2.4 |
//! | (0, ∞) | u^(a−1) exp(−r u − s/u) logᵐ(u) | ∂ᵐ/∂aᵐ of 2 (s/r)^(a/2) K_a(2√(r s)), DLMF 10.32.10 |
//! | any | uᵐ exp(−r u − q u²) | By parts, down to the error function |
//! | (0, 1) | u^(a−1) (1 − u)^(b−1), times exp(−r u) or Fᵖ | ₁F₁ or ₂F₁ |
//! | either | uᵐ Fᵖ logⁿ(F) exp(−r u) | Exponential integrals, and their derivatives in the order |
//! | (0, ∞) | u^(a−1) exp(−r u) logᵐ(u)/Fⁿ | The same |
//! | (0, ∞) | u^(m−½) exp(−r (u + c²/u))/(u + c)ⁿ | The error function |
//! | (0, 1) | u^(a−1) logᵐ(u)/Fⁿ | Polylogarithms for a whole a, and polygamma functions for F = 1 + u |
//!
//! [`term`] reads a term, and [`row`] says where in the table it belongs. [`rewriting`] leaves it one simple pole at
//! most, and [`table`] and [`special`] integrate it. [`convergence`] finds when a sum of terms is integrable, and
//! [`sample`] keeps a few for a derivation to show.

mod convergence;
mod outer;
mod range;
mod rewriting;
mod row;
mod sample;
mod special;
mod table;
mod term;

pub(super) use range::Range;
pub(super) use row::Table;
pub(super) use sample::Sample;
pub(super) use special::with_logs;

use super::conditions::Conditions;
use crate::algebra::Exact;
use term::{End, Setting, Term};

/// The symbol by which shapes are moved off a pole of the gamma function.
const EPSILON: &str = "#epsilon";

/// A sum of standard terms in `u`, which runs over `range`.
pub(crate) struct Integrand<'a> {
    terms: Vec<Term<'a>>,
    u: Exact<'a>,
    range: Range,
}

impl<'a> Integrand<'a> {
    /// `None` unless each term of `function` is in `table`.
    pub(super) fn read(
        function: Exact<'a>,
        u: Exact<'a>,
        range: Range,
        table: Table,
    ) -> Option<Self> {
        let setting = Setting { u, range, table };
        let terms = function
            .separate(&[u])?
            .into_iter()
            .map(|(part, coefficient)| Term::read(part, coefficient, setting))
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

        let terms = if self.terms.iter().all(|term| term.outer.is_empty()) {
            self.terms.clone()
        } else {
            rewriting::reduced(&self.terms, self.range)?
        };

        let epsilon = algebra.symbol(EPSILON);
        let [at_zero, at_one] = [End::Zero, End::One].map(|end| {
            if self.range == Range::Unit && terms.iter().any(|term| has_pole_at(term, end)) {
                epsilon
            } else {
                algebra.number(0)
            }
        });

        let mut integrals = Vec::with_capacity(terms.len());
        for mut term in terms {
            // One with an outer factor converges by itself, or else has no value here.
            if term.outer.is_empty() {
                term.at_zero.shape = term.at_zero.shape + at_zero;
                term.at_one.shape = term.at_one.shape + at_one;
            }
            integrals.push(table::integral(&term, self.range, conditions)?.known()?);
        }

        let total = algebra.sum(integrals);
        if total.depends_on(&[epsilon]) {
            total.limit_at_zero(epsilon).known()
        } else {
            total.known()
        }
    }
}

/// Whether, in the Γ(a) Γ(b)/Γ(a + b) of `term`, the shape at `end` or a + b is a pole of Γ.
fn has_pole_at(term: &Term<'_>, end: End) -> bool {
    let is_pole = |shape: Exact<'_>| shape.as_integer().is_some_and(|whole| whole <= 0);
    is_pole(term.at(end).shape) || is_pole(term.at_zero.shape + term.at_one.shape)
}
