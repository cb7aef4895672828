//! Tensors, connections and curvature, by two routes that check each other.
//!
//! A [`Quantity`] names an array, whose [`Shape`] says which entries repeat, and a [`Tensor`] holds it. A few arrays
//! are *primitive*: they come straight from derivatives of the model. [`connection`] makes all the others from those,
//! over any field.
//!
//! A [`recipe`] is the tape that gives the primitive arrays. For a density, some of its inputs are expectations.
//! It also checks that the model is *sound*, or "is one": that probabilities are not negative and have the total 1,
//! that a divergence and its gradient vanish on the diagonal θ′ = θ, and that a metric is symmetric.
//!
//! - The [`symbolic`] route runs the recipe on exact values, with expectations in closed form. It gives [`Derived`]
//!   formulas, which are not yet verified.
//! - The [`numeric`] route runs it on numbers, with [`moments`] from quadrature. Where the expectations of a
//!   connection fail, [`differences`] of the metric stand in.
//!
//! [`evaluate`] turns a [`Query`] into [`Values`], by a [`Route`] of either kind, and raises the precision until they
//! are accurate. It finds the [`rank`] of the metric on the way: a [`witness`] bounds that from below, and
//! [`degeneracy`] proves each null direction.
//!
//! Nothing here is cached, and nothing chooses between the routes. That is the engine's job.

mod connection;
mod degeneracy;
mod differences;
pub(crate) mod dual;
pub(crate) mod evaluate;
pub(crate) mod moments;
pub(crate) mod numeric;
mod obstacle;
mod quantity;
mod query;
pub(crate) mod rank;
pub(crate) mod recipe;
mod route;
mod shape;
mod support;
pub(crate) mod symbolic;
mod tensor;
mod witness;

pub(crate) use connection::Geometry;
pub(crate) use differences::Differences;
pub use obstacle::Obstacle;
pub(crate) use quantity::Part;
pub use quantity::Quantity;
pub(crate) use query::{Query, Values, check_size, natural_size};
pub(crate) use route::Route;
pub(crate) use shape::{Indices, Shape, Symmetry};
pub(crate) use support::{draw, suits_product_rule};
pub(crate) use symbolic::derived::Derived;
pub(crate) use symbolic::in_parts::InParts;
pub use tensor::Tensor;
