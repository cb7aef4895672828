//! Expectations: [`exact`] finds closed forms, and [`numeric`] bounded quadratures and sums.

pub(crate) mod exact;
pub(crate) mod numeric;
