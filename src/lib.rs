//! Information geometry from a typed density or divergence: the metric, the dual connections, the cubic tensor and
//! the curvature, as verified formulas and as numbers that are right or refused.
//!
//! ```
//! use divgeo::{Model, Quantity};
//!
//! let model = Model::from_divergence("log(((s + s')^2 + (m - m')^2)/(4*s*s'))")
//!     .parameters(["m", "s > 0"])
//!     .build()?;
//! assert_eq!(model.formulas().metric()?[[0, 0]].to_string(), "1/(2*s^2)");
//! assert_eq!(model.formulas().get(Quantity::ScalarCurvature)?[[]].to_string(), "-4");
//!
//! let g: nalgebra::DMatrix<f64> = model.at(&[0.0, 2.0])?.metric()?;
//! assert_eq!(g[(0, 0)], 0.125);
//! # Ok::<(), divgeo::Error>(())
//! ```
//!
//! Start from [`Model`]. Its [`Formulas`] are exact; [`At`] gives numbers at one point, and a [`Kernel`] at many.
//! The manual is in the repository's `docs/`.

#![warn(missing_docs)]
#![deny(unsafe_code)]

mod algebra;
mod definition;
mod error;
mod expectation;
mod expr;
mod geometry;
mod inference;
mod model;
mod numeric;
mod render;
mod special;

pub use definition::ModelFile;
pub use error::{Error, ErrorKind, Location, Result};
pub use expr::Expr;
pub use geometry::functions::Function;
pub use geometry::identity::{Finding, Verdict};
pub use geometry::{
    AffineCoordinates, DivergenceFormula, Evidence, Jeffreys, Method, Missing, Obstacle, PriorEvidence, Property,
    Quantity, Step, Structure, Tensor,
};
pub use inference::descent::{Descent, Direction, StepSize};
pub use inference::exponents::Exponents;
pub use inference::fit::Fit;
pub use inference::nearest::Nearest;
pub use inference::tilt::Projection;
pub use inference::{Data, DataReader, alphabet};
pub use model::{At, Fitter, Formulas, Geodesic, Kernel, Model, ModelBuilder, Optimiser, Plot};
pub use nalgebra;
pub use render::code::Language;
pub use render::{Derivation, Evaluation, Format, Table};

#[cfg(test)]
#[path = "../tests/common/expressions.rs"]
mod expressions;
