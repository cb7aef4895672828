//! Geodesics and parallel transport, by Chebyshev collocation.
//!
//! A [`Curve`] is a chain of polynomial [`Element`](element::Element)s in a [`Chart`], which stretches each range to
//! the whole line. A [`Space`] samples the connection at all their nodes at once, which suits a compiled kernel.
//!
//! [`search`] chooses among the ways to a geodesic: [`newton`]'s method, from a straight line or from a polygon that
//! [`shorten`] has pulled taut, and [`march`]ing from a velocity. [`length`] measures any curve, and [`transport`]
//! carries vectors. Nodes can step over a narrow feature, so each of those ends with an [`audit`], at places that
//! [`cover`] has shown to be enough, from the [`Bounds`] on the model. [`unique`] proves a geodesic shortest.

mod audit;
mod bounds;
mod chart;
mod cover;
mod curve;
mod element;
mod length;
mod march;
mod newton;
mod pole;
pub(crate) mod sampler;
mod search;
mod shorten;
mod space;
mod transport;
mod unique;
mod work;

pub(crate) use bounds::Bounds;
pub(crate) use chart::{Chart, Value};
pub(crate) use curve::Path;
pub(crate) use search::{Goal, Route};
pub(crate) use space::{Connection, Quality, Space};
pub(crate) use transport::joints_of_curve;
pub(crate) use unique::has_unique_geodesics;
