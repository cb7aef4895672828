//! Where an ascent ended, and what to say if that is no maximum.

use nalgebra::DVector;

use crate::definition::Domain;
use crate::error::Error;
use crate::expr::Condition;
use crate::expr::printer::{decimal, rounded};
use crate::inference::optimiser::Ending;
use crate::inference::point::{SHOWN_DIGITS, describe};

/// Values that are this close, as a share of 1 + their size, belong to the same maximum or to its mirror image.
const SAME_VALUE: f64 = 1e-9;
/// A constraint that holds by less than this is what stopped the ascent.
const ACTIVE_CONSTRAINT: f64 = 1e-8;
/// An ascent that stalled after going this far in a stretched coordinate was running towards an end of its range.
const LONG_TRAVEL: f64 = 10.0;

/// Whether two mean log-likelihoods cannot be told apart.
pub(super) fn is_same_value(first: f64, second: f64) -> bool {
    (first - second).abs() < SAME_VALUE * (1.0 + first.abs())
}

/// A point that is shown to be a local maximum.
pub(crate) struct Maximum {
    pub point: Vec<f64>,
    pub value: f64,
    /// What each parameter lost in being rounded to a double. It is empty where that is not known.
    pub residue: Vec<f64>,
}

/// The end of an ascent, which may or may not be a maximum.
#[derive(Clone)]
pub(crate) struct Candidate {
    pub point: Vec<f64>,
    pub value: f64,
    pub ending: Ending,
    /// Which way each parameter was going, and how far in the optimiser's coordinates.
    pub(super) drift: DVector<f64>,
}

impl Candidate {
    pub(crate) fn has_converged(&self) -> bool {
        self.ending == Ending::Converged
    }

    /// Why the search gave no estimate. `what` names the objective.
    ///
    /// A search cannot show that there is no maximum, so this says only what it saw.
    pub(crate) fn refusal(&self, domain: &Domain, what: &str) -> Error {
        let place = describe(domain, &self.point);
        let heading = self.heading(domain);
        let rising = format!("as far as the search went, {what} keeps rising");

        let seen = match (self.ending, self.active_constraint(domain)) {
            (Ending::Converged, _) => {
                format!("{what} is level near {place}, so the search did not converge to one point")
            }
            (_, Some(constraint)) => format!("{rising} towards the boundary of `{constraint}`"),
            (Ending::Escaping, None) => format!("{rising} as {heading}"),
            (Ending::Stalled, None) if self.drift.amax() > LONG_TRAVEL => {
                format!("the search did not converge as {heading}, and stopped near {place}")
            }
            (Ending::Stalled, None) => {
                format!("the search did not converge, and stopped near {place}")
            }
        };
        Error::not_computed(format!("no maximum was found: {seen}"))
    }

    /// A constraint, other than a range, on whose boundary the ascent ended.
    fn active_constraint<'a>(&self, domain: &'a Domain) -> Option<&'a Condition> {
        let excesses = domain.excesses(&self.point);
        let active =
            (domain.range_count..excesses.len()).find(|own| excesses[*own] < ACTIVE_CONSTRAINT);
        active.map(|index| &domain.inequalities[index])
    }

    /// Which way the parameter that drifts most is going.
    fn heading(&self, domain: &Domain) -> String {
        let axis = self.drift.iamax();
        let symbol = &domain.symbols[axis];
        let [low, high] = symbol.interval();
        let end = if self.drift[axis] > 0.0 { high } else { low };

        let end = match end {
            f64::INFINITY => "infinity".into(),
            f64::NEG_INFINITY => "minus infinity".into(),
            _ => format!("the boundary at {}", decimal(rounded(end, SHOWN_DIGITS))),
        };
        format!("`{}` moves towards {end}", symbol.name)
    }
}
