//! Real functions on a stretch that may be endless, as sums of a few orders of growth with interval coefficients.
//!
//! The stretch is a [`Span`](growth::Span) of a variable τ. An order of [`growth`] in τ, times a coefficient that is
//! known only by its range, is a [`term`]. A [`Tail`] is a short [`sum`] of terms, which has the [`elementary`]
//! functions. It is an asymptotic expansion whose O-constants are explicit.

mod elementary;
mod growth;
mod sum;
mod term;

pub(crate) use sum::Tail;
