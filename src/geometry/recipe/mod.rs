//! The primitive arrays of any model as one tape, by differentiation on the diagonal.
//!
//! A [`builder`] differentiates the model's source into a graph, with a [`Check`] for each thing that makes it a
//! model. A [`density`] is differentiated under the integral, so that its graph has further inputs: [`Moment`]s, which
//! quadrature or closed forms supply. The [`Recipe`] is that graph as a tape, which runs on numbers and exact values alike.

mod builder;
mod density;

use builder::{Builder, Outputs, Points};
pub(crate) use builder::{Check, finite_divergence};
use density::Expectations;
pub(crate) use density::{Moment, not_smooth};

use super::quantity::Part;
use crate::definition::{Domain, Source};
use crate::error::Result;
use crate::tape::{Kind, Tape};

/// How to compute some primitive parts of a model.
pub(crate) struct Recipe {
    /// Gives the distinct entries of each part, then a value for each check, then slopes that must be defined.
    pub tape: Tape,
    /// How many of the outputs are entries.
    pub entries: usize,
    /// What each of the outputs after the entries is a check of.
    pub checks: Vec<Check>,
    /// The integrals that are the tape's last inputs. Only a density has any.
    pub moments: Vec<Moment>,
}

impl Recipe {
    /// The inputs are the domain's names, and then the moments.
    pub(crate) fn new(domain: &Domain, source: &Source, parts: &[Part]) -> Result<Self> {
        Self::build(&Builder::new(domain, parts, Points::Together), source)
    }

    /// The same derivatives off the diagonal, for taking their limit. The second point's parameters are the first inputs.
    pub(super) fn apart(domain: &Domain, source: &Source, parts: &[Part]) -> Result<Self> {
        Self::build(&Builder::new(domain, parts, Points::Apart), source)
    }

    fn build(builder: &Builder<'_>, source: &Source) -> Result<Self> {
        let expectations = Expectations::new(builder);
        let Outputs {
            entries,
            checks,
            slopes,
        } = match source {
            Source::Divergence(divergence) => builder.divergence(divergence)?,
            Source::Potential(potential) => builder.potential(potential)?,
            Source::Metric(rows) => builder.metric(rows)?,
            Source::Distribution(distribution, functional) => match &distribution.probabilities {
                Some(list) => builder.probabilities(distribution, list, functional)?,
                None => expectations.outputs(distribution, functional)?,
            },
        };

        let (checks, checked): (Vec<_>, Vec<_>) = checks.into_iter().unzip();
        Ok(Self {
            entries: entries.len(),
            tape: builder.graph.tape(&[entries, checked, slopes].concat()),
            checks,
            moments: expectations.into_moments(),
        })
    }

    /// Each check, with its value among the tape's `outputs`.
    pub(super) fn checked<'o, T>(&self, outputs: &'o [T]) -> impl Iterator<Item = (Check, &'o T)> {
        self.checks.iter().copied().zip(&outputs[self.entries..])
    }

    /// The slopes among the tape's `outputs`.
    pub(super) fn slopes<'o, T>(&self, outputs: &'o [T]) -> &'o [T] {
        &outputs[self.entries + self.checks.len()..]
    }

    /// The places of the moments that the tape reads after its first `symbols` inputs. Differentiation asks for others,
    /// which then drop out.
    pub(super) fn live_moments(&self, symbols: usize) -> Vec<usize> {
        self.tape
            .ops()
            .iter()
            .filter_map(|op| match op.kind {
                Kind::Input(index) => (index as usize).checked_sub(symbols),
                _ => None,
            })
            .collect()
    }
}
