//! Numeric integrals and sums over a distribution's support, with bounds on what lies between and beyond the nodes.
//!
//! **Preparing.** A [`Problem`] has two kinds of integrand. Its *weights* are the densities and their mixed powers,
//! which say where the mass is. Its *components* are weights times *scores*, and their integrals are what is wanted. An
//! [`Integrator`] joins what is singular only in its spelling ([`removable`]), and
//! cuts each variable's range at its [`breakpoints`]. On each side of each, the [`integrand`] is
//! rewritten in the logarithm of the distance from it ([`anchor`], [`gamma_ratios`]), and compiled.
//!
//! **Integrating.** The variables are taken one inside another. An [`evaluator`] runs the tapes with the outer ones
//! set, and counts the [`work`]. [`cuts`] gives the next variable's range as a few [`segment`]s, which a [`partition`]
//! divides into [`cell`]s. For each cell, [`enclose`] finds [`bounds`] on the integrand. First a branch-and-bound
//! [`search`] finds where the mass is. Then [`quadrature`] proves each cell negligible, or gives it one of the Gauss
//! [`rules`] with a proved error, or divides it. [`jumps`] checks that the density is continuous where it must be.
//!
//! **Without proof.** An outer variable's cells are bounded only along [`section`]s through the inner ones' [`peaks`],
//! and [`outer`] may overrule those bounds. [`estimate`] decides which inner cells may go without a bound, and
//! [`adaptive`] integrates both kinds with an estimated error.
//!
//! **Normal variables** need no cells: [`hermite`] has those that are jointly normal, and [`conditional`] a last one.
//!
//! **A density that holds an integral or a sum** in its variables goes to [`nested`] instead.
//!
//! **Words.** A segment has a coordinate *t*: the logarithm of the distance from a breakpoint, up to a shift, or on a
//! *lattice* (the whole numbers of a sum) the index of a term. A *ray* is a cell with an infinite end in t, so it runs
//! either out to infinity or into a breakpoint. An output's *mass* on a cell is the integral of its absolute value
//! there. Its *size* is about the largest mass found on any one cell so far, and a *share* is a mass over that size.
//!
//! Sizes, bounds, shares and errors are binary logarithms throughout, since they span more than a double's range.

mod accuracy;
mod adaptive;
mod anchor;
mod bounds;
mod breakpoints;
mod cell;
mod conditional;
mod cuts;
mod enclose;
mod estimate;
mod evaluator;
mod failure;
mod gamma_ratios;
mod hermite;
mod integrand;
mod integrator;
mod jumps;
mod nested;
pub(crate) mod normaliser;
mod outer;
mod partition;
mod peaks;
mod problem;
mod quadrature;
mod removable;
mod rules;
mod search;
mod section;
mod segment;
#[cfg(test)]
mod tests;
mod work;

pub(crate) use accuracy::log2_tolerance;
pub(crate) use integrator::Integrator;
pub(crate) use problem::{Frame, Problem};
