//! Constraints on the edge of what is feasible, such as a mean at the greatest value of its statistic.
//!
//! The projection is then P conditioned on that value. No tilt reaches it: some multipliers grow for ever, while the
//! divergence settles to a limit. It settles exponentially if the value is an atom, and as a power of t if the
//! statistic takes it on a whole interval, a plateau. The rules here recognise both, and extrapolate the limit.

use crate::tape::TOLERANCE;

/// The signs of an edge.
struct Edge {
    /// The multipliers are at least this large.
    least_size: f64,
    /// And Newton's step is at least this share of them, which it would not be near a minimum.
    least_step: f64,
    /// The share of the divergence that a step may still gain, beside an atom and beside a plateau.
    atom_gain: f64,
    plateau_gain: f64,
}

const EDGE: Edge = Edge {
    least_size: 5.0,
    least_step: 1e-3,
    atom_gain: 1e-13,
    plateau_gain: 1e-5,
};

/// The signs that A falls as a power of t, so that each of Newton's steps only about doubles t.
struct PowerLaw {
    /// The multipliers are at least this large.
    least_size: f64,
    /// And Newton's step is at least this share of them.
    least_step: f64,
}

const POWER_LAW: PowerLaw = PowerLaw {
    least_size: 30.0,
    least_step: 0.25,
};

/// How one iteration of Newton's method stands. Sizes are of the greatest multiplier, times its statistic's deviation.
#[derive(Clone, Copy)]
pub(super) struct Standing {
    /// That of the multipliers.
    pub size: f64,
    /// That of Newton's step.
    pub step_size: f64,
    pub divergence: f64,
    /// Twice the rise in the divergence that the step promises.
    pub gain: f64,
}

impl Standing {
    /// Where the divergence tends, if what is left to gain falls exponentially in t, or as a power of it. If c·t⁻ᵖ is
    /// left, the step is t/(p + 1) and `gain` is p/(p + 1) of what is left, so that is gain/(1 − step/t).
    pub(super) fn limit(&self) -> f64 {
        self.divergence + self.gain / (1.0 - self.step_size / self.size)
    }

    fn has_long_step(&self) -> bool {
        self.step_size > POWER_LAW.least_step * self.size
    }

    pub(super) fn follows_power_law(&self) -> bool {
        self.size > POWER_LAW.least_size && self.has_long_step()
    }

    /// Whether the multipliers keep growing, though the [`limit`](Self::limit) is known to the promised accuracy.
    pub(super) fn is_at_edge(&self, previous: Option<Self>) -> bool {
        let steps_outwards = (EDGE.least_step * self.size..self.size).contains(&self.step_size);
        if self.size < EDGE.least_size || !steps_outwards {
            return false;
        }

        let is_at_atom = self.gain < EDGE.atom_gain * self.divergence;
        let is_at_plateau = self.has_long_step()
            && self.gain < EDGE.plateau_gain * self.divergence
            && previous.is_some_and(|previous| self.confirms_limit_of(&previous));
        is_at_atom || is_at_plateau
    }

    /// The error of the limit falls at least as 1/t, so its change since an `earlier` iteration bounds what is left.
    fn confirms_limit_of(&self, earlier: &Self) -> bool {
        let growth = self.size - earlier.size;
        let change = (self.limit() - earlier.limit()).abs();
        growth > 0.0 && change * earlier.size <= TOLERANCE * self.divergence * growth
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Where the divergence is 2 − 1/t, Newton's step is t/2.
    fn on_power_law(t: f64) -> Standing {
        Standing {
            size: t,
            step_size: t / 2.0,
            divergence: 2.0 - 1.0 / t,
            gain: 0.5 / t,
        }
    }

    #[test]
    fn a_power_law_is_extrapolated_and_believed_only_when_seen_twice() {
        let far = on_power_law(1e6);
        assert!((far.limit() - 2.0).abs() < 1e-15);
        assert!(!far.is_at_edge(None));
        assert!(far.is_at_edge(Some(on_power_law(1e5))));
        assert!(!on_power_law(100.0).is_at_edge(Some(on_power_law(10.0))));
    }

    #[test]
    fn a_minimum_far_out_is_no_edge() {
        let closing_in = Standing {
            size: 1e3,
            step_size: 1e-8,
            divergence: 5e5,
            gain: 1e-16,
        };
        assert!(!closing_in.is_at_edge(None));
    }
}
