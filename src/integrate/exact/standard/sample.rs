//! A few of the standard integrals that were taken, for a derivation to show.

use std::cell::RefCell;

use super::Integrand;
use super::range::Range;
use super::term::{End, Term};
use crate::algebra::Exact;
use crate::integrate::exact::conditions::Conditions;

/// A reader who has checked this many has seen the pattern.
const MAX_TERMS: usize = 8;
/// Of those, this many may differ only in their powers.
const MAX_OF_ONE_KIND: usize = 3;

/// The first terms that were met of each kind, without their coefficients.
#[derive(Default)]
pub(crate) struct Sample<'a>(RefCell<Vec<Term<'a>>>);

/// An integrand with its integral.
pub(crate) struct Worked<'a> {
    pub integrand: Exact<'a>,
    pub value: Exact<'a>,
}

impl<'a> Sample<'a> {
    /// Keeps those terms of `integrand` for which there is room, and which are integrable by themselves.
    pub(crate) fn record(&self, integrand: &Integrand<'a>) {
        let mut kept = self.0.borrow_mut();
        for term in &integrand.terms {
            let of_its_kind = kept.iter().filter(|other| other.is_same_kind(term)).count();
            let has_room = kept.len() < MAX_TERMS && of_its_kind < MAX_OF_ONE_KIND;
            if !has_room || kept.iter().any(|other| other.is_like(term)) {
                continue;
            }
            let converges_at = |end| term.at(end).shape.is_positive();
            if term.is_flat_at_zero() || (converges_at(End::Zero) && converges_at(End::One)) {
                kept.push(term.with_coefficient(integrand.u.algebra.number(1)));
            }
        }
    }

    pub(crate) fn worked(&self, u: Exact<'a>, range: Range) -> Vec<Worked<'a>> {
        let work = |term: &Term<'a>| {
            let terms = vec![term.clone()];
            Some(Worked {
                integrand: term.as_function_of(u),
                value: Integrand { terms, u, range }.integral(&Conditions::default())?,
            })
        };
        self.0.borrow().iter().filter_map(work).collect()
    }
}
