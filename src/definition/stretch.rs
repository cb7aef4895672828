//! Coordinates in which a domain's ranges have no ends.

use super::domain::Domain;
use super::symbol::Symbol;

/// A smooth increasing map from the line onto the interval between these two ends. It is the logistic function if
/// both are finite, an exponential if one is, and the identity if neither is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stretch(pub [f64; 2]);

impl Stretch {
    /// The identity.
    pub(crate) const NONE: Self = Self([f64::NEG_INFINITY, f64::INFINITY]);

    pub(crate) fn is_none(self) -> bool {
        self.0 == Self::NONE.0
    }

    /// The value at `t`, and its first two derivatives.
    pub(crate) fn jet(self, t: f64) -> [f64; 3] {
        let Self([low, high]) = self;
        match (low.is_finite(), high.is_finite()) {
            (true, true) => logistic_jet(low, high, t),
            (true, false) => [low + t.exp(), t.exp(), t.exp()],
            (false, true) => [high - (-t).exp(), (-t).exp(), -(-t).exp()],
            (false, false) => [t, 1.0, 0.0],
        }
    }

    pub(crate) fn value(self, t: f64) -> f64 {
        let [value, ..] = self.jet(t);
        value
    }

    /// The `t` at which it has this value.
    pub(crate) fn inverse(self, value: f64) -> f64 {
        let Self([low, high]) = self;
        if !low.is_finite() && !high.is_finite() {
            return value;
        }

        // log(value − low) − log(high − value), without the term of an infinite end.
        let log_gap = |gap: f64| if gap == f64::INFINITY { 0.0 } else { gap.ln() };
        log_gap(value - low) - log_gap(high - value)
    }
}

/// low + (high − low)·σ(t) with σ(t) = 1/(1 + e⁻ᵗ), and its first two derivatives.
fn logistic_jet(low: f64, high: f64, t: f64) -> [f64; 3] {
    let width = high - low;
    let share_below = 1.0 / (1.0 + (-t).exp());
    let share_above = 1.0 / (1.0 + t.exp());

    // Measured from the nearer end, so that the distance to it keeps its digits.
    let value = if t < 0.0 {
        low + width * share_below
    } else {
        high - width * share_above
    };
    let slope = width * share_below * share_above;
    [value, slope, slope * (share_above - share_below)]
}

impl Domain {
    /// The stretch onto each symbol's range. A periodic coordinate is left as it is.
    pub(crate) fn stretches(&self) -> Vec<Stretch> {
        let stretch = |symbol: &Symbol| {
            if symbol.is_periodic {
                Stretch::NONE
            } else {
                Stretch(symbol.interval())
            }
        };
        self.symbols.iter().map(stretch).collect()
    }

    /// The function that brings a periodic coordinate back into its range, and leaves any other alone.
    pub(crate) fn wrapping(&self, axis: usize) -> impl Fn(f64) -> f64 + use<> {
        let symbol = &self.symbols[axis];
        let period = symbol.is_periodic.then(|| symbol.interval());

        move |value| match period {
            // The ends are irrational as a rule, so a rounded value is kept just inside them.
            Some([low, high]) if value <= low || value >= high => {
                (low + (value - low).rem_euclid(high - low)).clamp(low.next_up(), high.next_down())
            }
            _ => value,
        }
    }

    /// `point` with each periodic coordinate in its range.
    pub(crate) fn wrapped(&self, mut point: Vec<f64>) -> Vec<f64> {
        for (axis, value) in point.iter_mut().enumerate() {
            *value = self.wrapping(axis)(*value);
        }
        point
    }
}
