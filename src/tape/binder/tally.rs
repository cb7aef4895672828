//! What has been added up of one integral, with its error.

use super::cell::Cell;
use crate::numeric::gauss::Rule;
use crate::real::{Real, WideReal};
use crate::tape::enclosure::log2_sum;

/// One integral under way.
pub(super) struct Tally<R> {
    sum: WideReal<R>,
    /// The error so far, beyond the radius of the sum. It is infinite once the integral is given up.
    error: f64,
    /// About the largest mass that has been found on one cell.
    pub size: f64,
    /// The same without what only samples have shown.
    found: f64,
}

impl<R: Real> Tally<R> {
    pub(super) fn empty() -> Self {
        Self {
            sum: WideReal::exact(0.0),
            error: f64::NEG_INFINITY,
            size: f64::NEG_INFINITY,
            found: f64::NEG_INFINITY,
        }
    }

    pub(super) fn add(&mut self, part: WideReal<R>, mass: f64) {
        self.sum = part + &self.sum;
        self.found = self.found.max(mass);
        self.size = self.size.max(mass);
    }

    /// The sum with its error. If a sample has shown far more than the rules have found, they missed a peak.
    pub(super) fn total(self) -> WideReal<R> {
        /// A peak that doubles can resolve holds at least 2^this of what a sample at its top stands for.
        const NARROWEST: f64 = -40.0;

        if self.found < self.size + NARROWEST {
            return WideReal::invalid();
        }
        self.sum + &WideReal::within(self.error)
    }

    pub(super) fn is_lost(&self) -> bool {
        self.error == f64::INFINITY
    }

    pub(super) fn add_error(&mut self, error: f64) {
        self.error = log2_sum(self.error, error);
    }
}

/// One output's values at the nodes of a rule, in units of 2^`exponent`.
pub(super) struct Column<R> {
    pub values: Vec<R>,
    pub exponent: f64,
    /// The greatest magnitude, with its exponent.
    pub greatest: f64,
}

impl<R: Real> Column<R> {
    pub(super) fn new(values: &[WideReal<R>]) -> Self {
        let by_size =
            |a: &&WideReal<R>, b: &&WideReal<R>| a.log2_bound().total_cmp(&b.log2_bound());
        let greatest = values.iter().max_by(by_size).expect("a rule has nodes");
        Self {
            values: values
                .iter()
                .map(|own| own.in_units_of(greatest.exponent))
                .collect(),
            exponent: greatest.exponent,
            greatest: greatest.log2_bound(),
        }
    }

    pub(super) fn add_to(&self, tally: &mut Tally<R>, rule: &Rule<R>, cell: &Cell) {
        /// The mass of a cell that a rule resolves is at least about 2^this of its greatest value times its width.
        const LEAST_SHARE: f64 = -2.0;

        if tally.is_lost() {
            return;
        }
        let terms = rule.weights.iter().zip(&self.values);
        let mean = rule.weights[0].total(terms.map(|(weight, value)| weight.clone() * value));
        let mean = WideReal {
            mantissa: mean,
            exponent: self.exponent,
        };
        let mass = self.greatest + cell.width().log2() + LEAST_SHARE;
        tally.add(mean * &WideReal::exact(cell.width()), mass);
    }
}
