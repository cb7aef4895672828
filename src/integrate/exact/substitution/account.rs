//! What a derivation shows of a substitution, so that a reader can check it by hand.

use super::change::Substitution;
use crate::algebra::Exact;
use crate::expr::{Expr, Name};
use crate::integrate::exact::standard::Sample;

/// The names by which a derivation may call the new variable. It takes the first that the model does not use.
const NAMES: [&str; 5] = ["u", "v", "w", "t", "u_"];
const LAST_NAME: &str = "u__";

/// One piece of a support, after its substitution.
pub(crate) struct StandardForm {
    /// The model's variable, or `offset` for the signed distance from the end about which it was reflected.
    pub old: Name,
    /// The new variable, whose name the model does not use.
    pub new: Name,
    /// The ends of its range, which may be infinite.
    pub ends: [Expr; 2],
    /// The old variable, as a function of the new.
    pub old_in_new: Expr,
    /// p |d old/d new|, as a function of the new.
    pub density: Expr,
    /// A few of the integrals over that range which the expectations were sums of.
    pub integrals: Vec<StandardIntegral>,
}

/// The integral of `integrand` over the range of a [`StandardForm`] is `value`.
pub(crate) struct StandardIntegral {
    pub integrand: Expr,
    pub value: Expr,
}

impl StandardForm {
    /// `None` if the work runs out before the substitution is written.
    pub(super) fn of<'a>(
        x: Exact<'a>,
        substitution: &Substitution<'a>,
        sample: &Sample<'a>,
    ) -> Option<Self> {
        let Substitution { range, u, .. } = *substitution;
        let new = NAMES
            .into_iter()
            .find(|name| !x.algebra.has_symbol(name))
            .unwrap_or(LAST_NAME);
        let write =
            |value: Exact<'a>| Some(value.to_expr()?.replace(range.name(), &Expr::symbol(new)));

        let integrals = sample.worked(u, range).into_iter().filter_map(|worked| {
            Some(StandardIntegral {
                integrand: write(worked.integrand)?,
                value: worked.value.to_expr()?,
            })
        });
        Some(Self {
            old: x.to_plain_expr()?.to_string().replace('#', "").into(),
            new: new.into(),
            ends: range.ends(),
            old_in_new: write(substitution.x)?,
            density: write(substitution.density)?,
            integrals: integrals.collect(),
        })
    }
}
