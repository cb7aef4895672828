//! The conditions that keep printed formulas away from the places where they have no value.
//!
//! Each denominator, logarithm, root and gamma function in a [`Printout`] has a requirement, which
//! [`requirements`] gathers. The [`examiner`] tries to prove each from the domain, by algebra and by [`intervals`].
//! One that is not proved becomes a condition, so a removable singularity is stated like any other. [`probes`] at
//! seeded points tell which of the doubtful ones are worth stating.

mod examiner;
mod intervals;
mod probes;
mod requirements;

pub(crate) use requirements::Printout;
