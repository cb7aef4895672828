//! Any precision, with a running bound on the error and an exponent far beyond a double's.
//!
//! The midpoint is a `dashu` float. The radius needs few digits but a wide range, so only its logarithm is kept, and
//! error bounds are added and multiplied as logarithms. `number` has the arithmetic, and [`elementary`] the functions.

mod elementary;
mod number;

pub(crate) use number::Big;
