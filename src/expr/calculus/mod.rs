//! Calculus on trees as they stand, with no simplification: a [`derivative`], and the [`solve`]r of simple equations
//! that finds where a formula has a kink.

mod derivative;
mod solve;
