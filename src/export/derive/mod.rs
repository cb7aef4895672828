//! The formulas of one exported function, with their scales and their conditions.
//!
//! [`density`] gives the log density and the score, which need no metric. [`tensors`] gives the rest for a model as it
//! was typed, and [`rows`] for one with covariates. The first and the last start from the model in its
//! predictors, which is a [`Pullback`](pullback::Pullback).
//!
//! [`conditions`] excludes the points at which a formula has a value that is not the truth, and [`scales`] says what an
//! error counts against. Whatever is made here from verified formulas is compared with numbers again: by [`verify`] if
//! it is a derivative, and otherwise with the [`targets`] of the numeric route.

mod conditions;
mod density;
mod ldl;
mod pullback;
mod rows;
mod scales;
mod slope;
mod targets;
mod tensors;
#[cfg(test)]
mod tests;
mod verify;

pub(super) use self::ldl::Ldl;
use super::functions::Function;
use super::routine::Rows;
use crate::data::Design;
use crate::engine::{Engine, Evidence};
use crate::error::{Error, Result};
use crate::expr::{Condition, Expr, Name};
use crate::geometry::Tensor;
use crate::geometry::symbolic::Completion;

/// The formulas of a function, with what they require and what stands behind them.
pub(super) struct Formulas {
    pub entries: Tensor<Expr>,
    /// The size of each entry in an orthonormal frame, or 0 if it has none. An error counts against the larger of the
    /// entry and this.
    pub scales: Tensor<Expr>,
    /// What they need beyond the model's own inequalities. A removable singularity is not excluded. Those of the score
    /// may have the variables in them.
    pub conditions: Vec<Condition>,
    /// The covariates that must be whole numbers, where they are plain arguments.
    pub counts: Vec<Name>,
    pub evidence: Evidence,
    /// What `Func::Integral` sums over, in any of these. If there are rows, the covariates are not plain arguments.
    pub rows: Option<Rows>,
    /// The factors of the metric, if the entries are made from those with nothing simplified.
    pub factors: Option<Ldl>,
}

/// The refusal of `function`, for the reason `error`.
pub(super) fn unexportable(function: Function, error: Error) -> Error {
    error.in_context(format_args!("`{function}` cannot be exported"))
}

/// The verified formulas of `function`, in closed form or else in integrals and sums.
pub(super) fn formulas(
    engine: &Engine,
    function: Function,
    alpha: &Expr,
    design: Option<&Design>,
    completion: Completion,
) -> Result<Formulas> {
    if function.takes_variables() {
        density::formulas(engine, function)
    } else if engine.definition.domain.covariates.is_empty() {
        tensors::formulas(engine, function, alpha, completion)
    } else {
        rows::formulas(engine, function, alpha, design, completion)
    }
}
