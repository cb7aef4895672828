//! The caller's choice of route, and the reasons for which a route gives way to another.

use serde::{Deserialize, Serialize};

use crate::error::{Cause, Error, ErrorKind};

/// How numbers are computed. Every method keeps the same promise of accuracy, or refuses.
///
/// ```
/// use divgeo::{Method, Model};
///
/// let model = Model::from_catalogue("gamma")?;
/// let symbolic = model.at(&[2.0, 3.0])?.method(Method::Symbolic).metric()?;
/// let numeric = model.at(&[2.0, 3.0])?.method(Method::Numeric).metric()?;
/// assert!((symbolic - numeric).norm() < 1e-9);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Method {
    /// Whichever route can keep the promise of accuracy, trying the faster first.
    #[default]
    Auto,
    /// From verified formulas.
    Symbolic,
    /// By hyper-dual differentiation, with quadrature for a density. It uses no derived formula.
    Numeric,
}

/// Why a route gave no numbers. It decides which route is tried next, if any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Setback {
    /// A formula disagreed with the numbers. That is a fault, which no other route may hide.
    Refuted,
    /// What was asked for does not exist, or the model is not one.
    Nonexistent,
    /// One of the route's integrals diverges.
    DivergentIntegral,
    /// The value is known, and no double holds it.
    OutOfRange,
    /// Too many digits were lost, even in the highest precision that was tried.
    Rounding,
    /// The route reached its limit on work.
    OutOfWork,
    /// The route found no answer, as when there is no closed form, or a quadrature does not converge.
    Unsettled,
    /// The route does not handle such a model, as quadrature does not handle many variables.
    Unsupported,
    /// The request was bad, or the caller has stopped it. Every route would say the same.
    Request,
}

impl Setback {
    pub(super) fn of(error: &Error) -> Self {
        match (error.kind(), error.cause()) {
            (ErrorKind::Disagreement, _) => Self::Refuted,
            (ErrorKind::DoesNotExist, Some(Cause::Diverges)) => Self::DivergentIntegral,
            (ErrorKind::DoesNotExist, _) => Self::Nonexistent,
            (ErrorKind::NotComputed, Some(Cause::Rounding)) => Self::Rounding,
            (ErrorKind::NotComputed, Some(Cause::Exhausted)) => Self::OutOfWork,
            (ErrorKind::NotComputed, _) => Self::Unsettled,
            (ErrorKind::Limit, Some(Cause::Range)) => Self::OutOfRange,
            (ErrorKind::Limit, None) => Self::Unsupported,
            (ErrorKind::Limit, Some(_)) => Self::Request,
            (ErrorKind::Input | ErrorKind::Outside | ErrorKind::Cancelled, _) => Self::Request,
        }
    }
}
