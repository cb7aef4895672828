//! Numbers from expressions.
//!
//! An [`Expr`](crate::Expr) is interned in a [`Graph`], whose nodes are [`Wire`]s. A [`Differentiator`] applies
//! num-dual's hyper-dual arithmetic to them, so that derivatives are further nodes of the same graph. The nodes
//! that some outputs need form a [`Tape`], which runs in any precision ([`escalate`]) or, as a [`Batch`], on
//! blocks of points. An [`enclosure`] bounds it on a whole region, and [`gauss`] has the rules that integrate it.

pub(crate) mod chebyshev;
pub(crate) mod gauss;
pub(crate) mod linear;
mod random;

pub(crate) use random::Random;
