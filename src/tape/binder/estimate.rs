//! Which outputs may go without a bound on a finite cell, and what error a rule is then taken to have.

use std::cell::LazyCell;

use super::cell::Cell;
use super::quadrature::{Open, Quadrature, Treatment};
use super::tally::Column;
use crate::numeric::gauss::Rule;
use crate::real::Real;
use crate::tape::enclosure::nodes_for;

/// Enclosures are tried at these shares of the way through a cell. One singularity cannot be near both.
const PROBES: [f64; 2] = [0.23, 0.77];
/// The radius of a probe's disc, as a share of the cell's width.
const PROBE_RADIUS: f64 = 1.0 / 32.0;
/// An enclosure at a point is blind if its rounding error is within 2^this of its value.
const NOISE: f64 = -4.0;
/// So is one on a probe whose bound is 2^this above its values, if those change by less than 2^`LEVEL`.
const LOOSE: f64 = 40.0;
const LEVEL: f64 = 4.0;
/// The cuts after which a cell is probed even if its disc has a bound.
const PATIENCE: u32 = 6;
/// A cell this narrow, relative to its place, that still has no bound may hold a removable singularity.
pub(super) const NARROW: f64 = 1.0 / 4096.0;
/// Rounding on such a cell is no sign of a pole if it is below 2^this of the size.
const HARMLESS_NOISE: f64 = -32.0;
/// A rule has seen the top of a hill if its error is 2^this of the greatest value.
const RESOLVED: f64 = -16.0;

impl<R: Real> Quadrature<'_, R> {
    /// For each output, whether enclosures say nothing of it even on small parts of a finite cell.
    pub(super) fn blindness(&self, cell: &Cell) -> Vec<bool> {
        let mut are_blind = vec![true; self.tallies.len()];
        for share in PROBES {
            let t = cell.low + share * cell.width();
            let radius = PROBE_RADIUS * cell.width();
            let discs = self.integrand.on_disc(cell, t, radius);
            let points = self.integrand.on_disc(cell, t, 0.0);
            let beside = LazyCell::new(|| self.integrand.on_disc(cell, t + radius, 0.0));

            for (output, is_blind) in are_blind.iter_mut().enumerate() {
                let [disc, point] = [discs[output], points[output]];
                let value = point.log2_at_centre();
                let is_noise = point.log2_remainder() > value + NOISE;
                // Huge factors that cancel, as in exp(z)/cosh(z), leave a bound far above values that hardly change.
                let is_loose = || {
                    disc.log2_bound() > value + LOOSE
                        && (beside[output].log2_at_centre() - value).abs() < LEVEL
                };
                *is_blind &= !disc.is_known() || is_noise || is_loose();
            }
            if !are_blind.contains(&true) {
                break;
            }
        }
        are_blind
    }

    /// Decides the undecided outputs, if enclosures are blind to all of them. `masses` are the bounds that there are.
    pub(super) fn treat_where_blind(
        &mut self,
        open: &Open,
        masses: &[f64],
        treatments: &mut [Treatment],
    ) {
        let cell = &open.cell;
        let is_undecided = |output: &usize| treatments[*output] == Treatment::Undecided;
        let undecided: Vec<usize> = (0..treatments.len()).filter(is_undecided).collect();
        // A disc that has a bound at all is usually just too wide, and halving it costs less than probing.
        let is_promising =
            |output: &usize| open.bounds[*output] < f64::INFINITY && cell.failures < PATIENCE;
        if undecided.is_empty() || undecided.iter().any(is_promising) {
            return;
        }

        let are_blind = self.blindness(cell);
        let is_narrow = !cell.is_lattice() && cell.relative_width() < NARROW;
        let may_estimate =
            |output: &usize| are_blind[*output] || (is_narrow && masses[*output] == f64::INFINITY);
        if !undecided.iter().all(may_estimate) {
            return;
        }

        let is_faint = |output: &usize| self.is_faint(cell, *output, open.samples[*output]);
        let outline = undecided.iter().all(is_faint).then(|| self.outline(cell));
        let has_rule = self.estimating_nodes(cell) > 0;

        for output in undecided {
            // If the values rise inwards from both ends, a peak lies between them, however faint its foot.
            let is_foot = outline.as_ref().is_some_and(|outline| {
                let [low, past_low, before_high, high] = outline.each_ref().map(|at| at[output]);
                let falls_inwards = if low >= high {
                    past_low <= low
                } else {
                    before_high <= high
                };
                [low, high]
                    .iter()
                    .all(|end| self.is_faint(cell, output, *end))
                    && falls_inwards
                    && open.samples[output] <= low.max(high)
            });
            if is_foot {
                treatments[output] = Treatment::Omit(self.tallies[output].size + self.tolerance);
            } else if has_rule {
                treatments[output] = Treatment::Estimate;
            }
        }
    }

    /// Samples at the ends of a finite cell and just inside them, in order.
    fn outline(&mut self, cell: &Cell) -> [Vec<f64>; 4] {
        /// As a share of the width.
        const JUST_INSIDE: f64 = 0.002;

        let least = if cell.is_lattice() {
            cell.width().recip()
        } else {
            0.0
        };
        let inside = JUST_INSIDE.max(least);
        let shares = [0.0, inside, 1.0 - inside, 1.0];
        shares.map(|share| self.sample(cell, cell.at_share(share), cell.width().log2()))
    }

    /// Whether a sample is negligible. Past the mass, so is one that is too far out to have a value.
    pub(super) fn is_faint(&self, cell: &Cell, output: usize, sample: f64) -> bool {
        self.is_negligible(output, sample) || (cell.is_past_mass && sample == f64::INFINITY)
    }

    /// The nodes of a rule whose error is estimated, or 0 if the cell has no such rule.
    pub(super) fn estimating_nodes(&self, cell: &Cell) -> usize {
        /// The estimate is cautious, so the rule aims this many bits below the tolerance.
        const MARGIN: f64 = 32.0;

        let wanted = nodes_for::<R>(self.tolerance - MARGIN);
        if wanted <= self.max_nodes(cell) {
            wanted
        } else {
            0
        }
    }

    /// The error of `rule` on one output's `column`, if that is small enough.
    pub(super) fn estimated_error(
        &self,
        cell: &Cell,
        rule: &Rule<R>,
        output: usize,
        column: &Column<R>,
    ) -> Option<f64> {
        if self.tallies[output].is_lost() || column.greatest == f64::NEG_INFINITY {
            return Some(f64::NEG_INFINITY);
        }

        let log2_width = cell.width().log2();
        let estimate = rule.estimate_error(column.values.iter());
        let error = estimate.log2_error + column.exponent + log2_width;
        let mass = column.greatest + log2_width;

        let is_greatest = |value: &R| value.rough_log2_bound() + column.exponent >= column.greatest;
        let is_slope = [0, column.values.len() - 1]
            .iter()
            .any(|end| is_greatest(&column.values[*end]));
        let is_small = error <= self.tallies[output].size.max(mass) + self.tolerance;
        let is_settled = is_small && (is_slope || error <= mass + RESOLVED);

        // Right beside a pole, the rounding of the nodes would pass for that of the values.
        let is_noise = estimate.is_at_rounding
            && (cell.relative_width() >= NARROW
                || error <= self.tallies[output].size + HARMLESS_NOISE);
        (is_settled || is_noise).then(|| error.max(self.continuation_error(cell, mass)))
    }
}
