//! A tape evaluated on whole sets of inputs, so that nothing can hide between the points that were looked at.
//!
//! Three kinds of [`Enclosure`] share one [evaluator](evaluate), and one set of rules for the [`functions`]:
//!
//! - An [`Interval`](crate::real::Interval) for each input makes a box.
//!   [`Tape::enclose`](super::Tape::enclose) bounds the outputs on it, and [`sign_over`] divides it
//!   until a sign is settled. Intervals forget that two quantities vary together, so x − x is not 0.
//! - A [`Disc`] is an analytic function of one complex z, for |z| ≤ 1. With inputs such as `Disc::line(centre, radius)`,
//!   a bounded output is proved analytic on the disc: it has no kink, pole or narrow bump there, however faint. Its
//!   bound then limits the error of a polynomial rule on any shorter real stretch (see [`bernstein_ratio`]). Discs
//!   remember dependence on z to first order, so they are also the tighter bound on a short real stretch.
//! - A [`Tail`] is a real function on a stretch that may be endless, by its leading orders of growth. It bounds an
//!   integral out to infinity, or proves it infinite.

mod corners;
mod disc;
mod evaluate;
mod functions;
mod range;
mod sign;
mod tail;
#[cfg(test)]
mod tests;
mod traits;

pub(crate) use disc::{Disc, WIDENING, bernstein_ratio, log2_rule_error, log2_sum, nodes_for};
pub(crate) use sign::{SignOver, halves, representative, sign_over};
pub(crate) use tail::Tail;
pub(crate) use traits::Enclosure;
