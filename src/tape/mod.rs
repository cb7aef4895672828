//! Numbers from expressions.

pub(crate) mod batch;
mod differentiator;
pub(crate) mod dual;
pub(crate) mod enclosure;
mod graph;
mod precision;
mod program;
mod rules;
#[cfg(test)]
pub(crate) mod tests;

pub(crate) use batch::{Batch, LANES, UNCACHED_DOUBLES};
pub(crate) use differentiator::{Differentiator, MAX_ACTIVE};
pub use dual::{CompiledExpr, SpecialFunctions};
pub(crate) use graph::{Graph, Kind, Wire};
pub(crate) use precision::{
    Ladder, MAX_WORK, NoLimit, TOLERANCE, Task, constant_sign, constant_value, datum, escalate,
    formula_values, inaccurate, limit, settle, settle_within,
};
pub(crate) use program::{Runner, Tape};
