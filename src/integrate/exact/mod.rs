//! Sums and integrals in closed form.
//!
//! A [`Family`] gives the expectations of a density's scores. It reads them off where the log density separates
//! ([`exponential`]), and otherwise asks a [`Measure`], which integrates one variable after another: by completing
//! squares ([`gaussian`]), by a substitution ([`chart`]) onto a known kernel ([`kernel`]), by its one pole
//! ([`rational`]), or as a [`series`].

mod cases;
mod chart;
mod exponential;
mod family;
mod gaussian;
mod kernel;
mod measure;
mod rational;
mod series;

pub(crate) use family::{Family, Weight};
pub(crate) use measure::{Conditions, Measure};
