//! Numbers from expressions.
//!
//! An [`Expr`](crate::Expr) is interned in a [`Graph`], whose nodes are [`Wire`]s. A [`Differentiator`] applies
//! num-dual's hyper-dual arithmetic to them, so that derivatives are further nodes of the same graph. The nodes
//! that some outputs need form a [`Tape`], which runs in any precision ([`escalate`]) or, as a [`Batch`], on
//! blocks of points. An [`enclosure`] bounds it on a whole region, and [`gauss`] has the rules that integrate it.

mod batch;
pub(crate) mod chebyshev;
mod dual;
pub(crate) mod enclosure;
pub(crate) mod gauss;
mod graph;
mod hyperdual;
pub(crate) mod linear;
mod precision;
mod random;
mod tape;

pub(crate) use batch::{Batch, LANES, UNCACHED_DOUBLES};
pub(crate) use graph::{Graph, Kind, Wire};
pub(crate) use hyperdual::{Differentiator, MAX_ACTIVE};
pub(crate) use precision::{
    Ladder, MAX_WORK, NoLimit, TOLERANCE, Task, constant_sign, constant_value, datum, escalate, formula_values,
    inaccurate, limit, settle, settle_within,
};
pub(crate) use random::Random;
pub(crate) use tape::{Runner, Tape};
