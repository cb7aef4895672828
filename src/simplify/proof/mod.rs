//! Proofs of conditions that hold at every point, and not only almost everywhere.
//!
//! Facts and goals are both requirements: that a tree is positive, non-negative, not zero or off the poles of Γ.
//! [`domain`] reads them from conditions and from trees. [`Assumptions`] are facts in which no contradiction was
//! found. A [`Prover`] derives goals from facts, with the algebra's signs and with [`linear`] elimination.

mod assumptions;
pub(super) mod domain;
mod linear;
mod masks;
mod prover;

pub(super) use assumptions::{Assumptions, are_contradictory};
pub(super) use masks::Hidden;
pub(super) use prover::{Prove, Prover};
