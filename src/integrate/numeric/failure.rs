//! Why an integral has no value, and how that is told.

use crate::error::{Cause, Error, Hint};
use crate::real::Real;

pub(super) type Outcome<T> = Result<T, Failure>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    /// The integrand is undefined, or overflowed, where it matters.
    Undefined,
    /// An integral is proved infinite.
    Diverges,
    /// A part of the range could be neither bounded nor divided further.
    Unconverged,
    /// The density is negative somewhere.
    Negative,
    /// The density jumps at a place that moves with the parameters.
    MovingJump,
    /// The limit on work or on cells was reached, or the work was stopped.
    Exhausted,
}

impl Failure {
    /// The error for the integral called `what`, which failed in the precision `R`.
    pub(crate) fn explain<R: Real>(self, what: &str) -> Error {
        let unconverged =
            |reason: &str| Error::not_computed(format!("{what} did not converge{reason}"));
        match self {
            Self::Negative => Error::nonexistent("the density is negative on part of its support"),
            Self::MovingJump => {
                let message = "the density jumps at a place that moves with the parameters, \
                               as at the end of a moving support, so the model has no geometry";
                Error::nonexistent(message).with_hint(Hint::MakeConstant(None))
            }
            Self::Diverges => {
                Error::nonexistent(format!("{what} diverges")).caused_by(Cause::Diverges)
            }
            Self::Undefined => {
                unconverged(": its integrand is undefined or overflows on part of the support")
            }
            Self::Exhausted => unconverged(" to the promised accuracy within the limit on work")
                .caused_by(Cause::Exhausted),
            Self::Unconverged => {
                let error =
                    unconverged(": its integrand could not be bounded on part of the support");

                // Bounds are in double precision, so they gain only from the first step up, by exact constants.
                if R::is_raised() {
                    error.caused_by(Cause::Exhausted)
                } else {
                    error
                }
            }
        }
    }
}
