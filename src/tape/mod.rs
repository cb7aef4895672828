//! Numbers from expressions.

pub(crate) mod batch;
mod dual;
pub(crate) mod enclosure;
mod graph;
mod hyperdual;
mod precision;
mod program;

pub(crate) use batch::{Batch, LANES, UNCACHED_DOUBLES};
pub(crate) use graph::{Graph, Kind, Wire};
pub(crate) use hyperdual::{Differentiator, MAX_ACTIVE};
pub(crate) use precision::{
    Ladder, MAX_WORK, NoLimit, TOLERANCE, Task, constant_sign, constant_value, datum, escalate,
    formula_values, inaccurate, limit, settle, settle_within,
};
pub(crate) use program::{Runner, Tape};
