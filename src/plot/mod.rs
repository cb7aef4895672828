//! Pictures of a model in one or two of its parameters.
//!
//! A [`View`] holds the user's choices: the axes, their [`range`]s, and the values of everything else. Each kind of
//! picture has a file that turns a view into a [`Figure`](figure::Figure) of lines, dots and coloured cells:
//! [`ellipses`], a scalar [`field`], [`geodesics`], [`densities`] and the [`trade_off`] of a test. [`svg`] draws that,
//! and [`heat_map`] its cells, in the colours of a [`scale`] that is fitted to them.

pub(crate) mod densities;
pub(crate) mod ellipses;
pub(crate) mod field;
mod figure;
pub(crate) mod geodesics;
mod heat_map;
mod ink;
mod range;
mod scale;
mod svg;
mod text;
pub(crate) mod trade_off;
mod view;

pub(crate) use view::View;
