//! Numerical methods that know nothing of models. They do not depend on one another.
//!
//! [`gauss`] has quadrature rules, and [`chebyshev`] has interpolation at Chebyshev points. [`linear`] solves linear
//! systems. [`line_search`] chooses the length of a step. [`Random`] is a seeded generator.

pub(crate) mod chebyshev;
pub(crate) mod gauss;
pub(crate) mod line_search;
pub(crate) mod linear;
mod random;

pub(crate) use random::Random;
