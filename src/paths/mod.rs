//! Geodesics and parallel transport, by Chebyshev collocation.
//!
//! **From a request to numbers.** [`setup`] turns a [`Request`](crate::engine::Request) into a
//! [`Space`](space::Space). That has a [`chart`], made of an [`axis`] for each parameter and perhaps a [`pole`], which
//! stretches each range to the whole line. Its [`sampler`] gives the metric and the connection at many places at once,
//! as [`samples`], and counts the [`work`]. A [`curve`] is a chain of polynomial [`element`]s in the chart, and a
//! finished one is given to the user as a [`Geodesic`].
//!
//! **Solvers.** [`collocation`] linearises the geodesic equation. On it rest [`newton`]'s method between two places,
//! and the [`march`] from a velocity. [`search`] tries the solvers of [`boundary`] on each of the [`routes`] between
//! two points, from a straight line, from one in [`affine`] coordinates, or from a polygon that it has had to
//! [`shorten`]. [`length`] measures any curve, and [`transport`] carries vectors, along a geodesic or a [`given`]
//! curve.
//!
//! **Checks.** Nodes can step over a narrow feature, so each solver ends with an [`audit`] by a finer rule.
//! [`smoothness`] places that rule on pieces that a [`cover`] has shown to hide nothing, from the [`bounds`] on the
//! model. [`unique`] proves a geodesic shortest.

mod affine;
mod audit;
mod axis;
mod boundary;
mod bounds;
mod chart;
mod collocation;
mod cover;
mod curve;
mod element;
mod geodesic;
mod given;
mod length;
mod march;
mod newton;
mod polar;
mod pole;
mod routes;
mod sampler;
mod samples;
mod search;
mod setup;
mod shorten;
mod smoothness;
mod space;
mod span;
#[cfg(test)]
mod tests;
mod transport;
mod unique;
mod value;
mod work;

pub use geodesic::Geodesic;
pub(crate) use geodesic::{between, shoot};
pub(crate) use given::{TypedCurve, transport_along_function};
