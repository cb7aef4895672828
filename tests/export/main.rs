//! Exported code, as it runs in each language.
//!
//! [`conformance`] is the test of the promise. It takes [`subjects`], and makes each a [`case`] with [`points`] and
//! [`observations`], some of them at the [`zeros`] of divisors. [`files`] exports it, and [`programs`] and [`stan`] run the
//! code with the tools of the [`targets`]. The truth comes from `eval`, or from the typed [`density`] in [`exact`]
//! arithmetic. Each point gets a [`verdict`], and they go into a [`tally`].
//!
//! [`guest`] tests how a file behaves in its user's program, and [`known`] some awkward points of typed models.
//! Formulas that hold [`integrals`] are compared with the numeric route.

mod case;
#[path = "../common/mod.rs"]
mod common;
mod conformance;
mod density;
mod draw;
mod exact;
mod files;
mod guest;
mod integrals;
mod known;
mod observations;
mod points;
mod programs;
mod stan;
mod subjects;
mod tally;
mod targets;
mod verdict;
mod zeros;
