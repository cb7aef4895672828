//! Curves through the peaks in the later variables, along which an earlier variable's integrand is bounded.
//!
//! An enclosure varies in one variable. For an outer variable it is therefore taken on a *section*, with the inner ones
//! on a peak. All the peaks at one value of the outer variable make its *profile* there, as in a profile likelihood.

use std::f64::consts::LN_2;

use super::bounds::{Magnitude, PerOutput};
use super::breakpoints::Offset;
use super::evaluator::{Evaluator, Region};
use super::failure::Outcome;
use super::integrand::Purpose;
use super::segment::Place;
use crate::real::Real;
use crate::tape::enclosure::{Disc, Enclosure};

/// How a section's inner variables move as the outer one does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tracking {
    /// Each stays at its distance from its breakpoint.
    Fixed,
    /// Each keeps its distance in its [`Unit`] or, where that is one, its ratio to the outer variable's distance.
    Scaled,
}

/// What an inner variable's distance from its breakpoint is a multiple of. It is one where nothing sets a scale.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unit {
    One,
    /// Half the distance to this other breakpoint, where the segment ends.
    HalfwayTo {
        breakpoint: usize,
    },
    /// Its standard deviation, where it is normal.
    Deviation,
}

/// Where one inner variable is.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Inner {
    pub unit: Unit,
    /// Its segment's coordinate.
    pub t: f64,
    /// As in a [`Place`].
    pub offset: Option<Offset>,
    pub input: f64,
    pub log_jacobian: f64,
}

#[derive(Clone, PartialEq)]
pub(super) struct Section {
    /// The later variables, in order.
    pub inner: Vec<Inner>,
    /// The outer variable's input where the peak was found.
    pub found_at: f64,
    /// The *breadth*: log₂ of the peak's mass over its value on the section, which is about its width.
    pub log2_breadth: f64,
    /// The *slack*: log₂ of how many times more than that the mass may be. It raises bounds, and not values.
    pub log2_slack: f64,
}

/// The peaks in the later variables, at one value of an earlier one.
pub(super) struct Profile {
    /// The earlier variable's coordinate.
    pub t: f64,
    /// There are none if the later variables' ranges are undefined there.
    pub sections: Vec<Section>,
    /// log₂ of about each weight's integral over the later variables.
    pub values: PerOutput<f64>,
}

impl Profile {
    /// That of the innermost variable, everywhere.
    pub(super) fn innermost() -> Self {
        Self {
            t: 0.0,
            sections: vec![Section::EMPTY],
            values: PerOutput::new(),
        }
    }
}

impl Section {
    /// That of the innermost variable.
    pub(super) const EMPTY: Self = Self {
        inner: Vec::new(),
        found_at: 0.0,
        log2_breadth: 0.0,
        log2_slack: 0.0,
    };

    pub(super) fn is_empty(&self) -> bool {
        self.inner.is_empty()
    }

    /// The ways to track it that differ.
    pub(super) fn trackings(&self) -> &'static [Tracking] {
        let can_scale = |inner: &Inner| inner.offset.is_some() && inner.unit != Unit::Deviation;
        if self.inner.iter().any(can_scale) {
            &[Tracking::Fixed, Tracking::Scaled]
        } else {
            &[Tracking::Fixed]
        }
    }

    /// Whether it is sure to stay in the support, so that an infinite integral along it makes the whole one so.
    pub(super) fn stays_inside(&self, tracking: Tracking) -> bool {
        let has_far_end = |inner: &Inner| matches!(inner.unit, Unit::HalfwayTo { .. });
        tracking == Tracking::Scaled || !self.inner.iter().any(has_far_end)
    }

    /// The magnitude of the peak's mass, where its value on the section is `disc`, times 2^`log2_width`.
    pub(super) fn magnitude(&self, disc: Disc, log2_width: f64) -> Magnitude {
        Magnitude::of(disc, log2_width + self.log2_breadth, self.log2_slack)
    }

    /// Runs `work` with the inner variables on the section, and passes it `log_jacobian` with theirs added.
    pub(super) fn visit<R: Real, T>(
        &self,
        evaluator: &mut Evaluator<'_, R>,
        log_jacobian: R,
        work: impl FnOnce(&mut Evaluator<'_, R>, R) -> T,
    ) -> T {
        let Some(next) = self.inner.get(self.inner.len() - evaluator.levels_left()) else {
            return work(evaluator, log_jacobian);
        };
        evaluator.with_variable(next.offset, R::exact(next.input), |evaluator| {
            self.visit(evaluator, log_jacobian + next.log_jacobian, work)
        })
    }

    /// All the variables, as the next one runs over `outer` and the inner ones track it. The Jacobian of `outer` must
    /// take in those of the earlier variables.
    pub(super) fn region<R: Real, E: Enclosure>(
        &self,
        evaluator: &mut Evaluator<'_, R>,
        outer: Place<E>,
        tracking: Tracking,
    ) -> Outcome<Region<E>> {
        let mut log_jacobian = outer.log_jacobian;
        let mut region = evaluator.region();
        region.push(outer.offset, outer.input);

        for inner in &self.inner {
            let input = match (inner.offset, inner.unit, tracking) {
                (_, Unit::Deviation, _) => {
                    evaluator.enclose(Purpose::Deviation, &region)?[0] + E::number(inner.t)
                }
                (Some(offset), Unit::HalfwayTo { breakpoint }, Tracking::Scaled) => {
                    let places = evaluator.enclose(Purpose::Breakpoints, &region)?;
                    let gap = places[breakpoint] - places[offset.breakpoint];
                    gap.ln_abs() + E::number(inner.t - LN_2)
                }
                (Some(_), Unit::One, Tracking::Scaled) if outer.offset.is_some() => {
                    outer.input + E::number(inner.input - self.found_at)
                }
                _ => E::number(inner.input),
            };

            // The logarithm of a distance is that of its own Jacobian too.
            log_jacobian = match inner.offset {
                Some(_) => log_jacobian + input,
                None => log_jacobian + E::number(inner.log_jacobian),
            };
            region.push(inner.offset, input);
        }
        Ok(region.with_log_jacobian(log_jacobian))
    }
}
