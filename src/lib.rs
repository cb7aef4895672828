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
//!
//! | To | Use |
//! |---|---|
//! | Build, inspect or differentiate a formula | [`Expr`], [`Node`], [`Condition`] |
//! | Shorten one, with rules of your own | [`Simplifier`], [`Rule`] |
//! | Differentiate through a formula or a tensor in your own code | [`Expr::eval_dual`], [`Tensor::eval_dual`] |
//! | Get the geometry of a divergence that is written in Rust | [`Divergence`] |
//! | Limit, cancel or watch long work | [`Budget`] |
//! | Write a result out | Its `render`, with a [`Format`] |
//!
//! The features `csv`, `plots`, `threads` and `cli` are on by default. The manual is in the repository's `docs/`.

#![warn(missing_docs)]
#![deny(unsafe_code)]

mod algebra;
mod analysis;
mod budget;
mod data;
mod definition;
mod engine;
mod error;
mod export;
mod expr;
mod geometry;
mod inference;
mod integrate;
mod model;
mod numeric;
mod parallel;
mod paths;
#[cfg(feature = "plots")]
mod plot;
mod real;
mod report;
mod simplify;
mod special;
mod tape;
#[cfg(test)]
mod testing;

pub use analysis::{
    AffineCoordinates, Finding, Jeffreys, PriorEvidence, Property, Step, Structure, Verdict,
};
pub use budget::{Budget, Canceller, Progress, Stage};
pub use data::Data;
#[cfg(feature = "csv")]
pub use data::DataReader;
pub use definition::ModelFile;
pub use definition::census::Counterpart;
pub use engine::{DivergenceFormula, Evidence, Kernel, Method, Missing};
pub use error::{Error, ErrorKind, Hint, Location, Result};
pub use export::code::Language;
pub use export::functions::Function;
pub use expr::{
    Closure, Comparison, Condition, Constant, Derivative, Expr, Func, Input, Node, Number, ToInput,
};
pub use geometry::dual::{CompiledTensor, Divergence, DivergenceAt};
pub use geometry::{Obstacle, Quantity, Tensor};
pub use inference::{Descent, Direction, Exponents, Fit, Nearest, Projection, StepSize, alphabet};
#[cfg(feature = "plots")]
pub use model::Plot;
pub use model::{At, Fitter, Formulas, Geodesic, Model, ModelBuilder, Optimiser};
pub use nalgebra;
pub use num_dual;
pub use report::{
    Abbreviation, Catalogue, Checks, Compact, Derivation, Distance, DivergenceValue, Evaluation,
    Format, Spacing, Table, TangentVector, Trajectory,
};
pub use simplify::{Rule, Simplified, Simplifier};
pub use tape::{CompiledExpr, SpecialFunctions};

/// The manual's Rust examples, as doctests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../docs/library.md")]
    mod library {}
    #[doc = include_str!("../docs/expressions.md")]
    mod expressions {}
    #[doc = include_str!("../docs/simplifying.md")]
    mod simplifying {}
    #[doc = include_str!("../docs/dual-numbers.md")]
    mod dual_numbers {}
}
