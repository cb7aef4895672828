//! What is left of a range beyond its finite cells: the rays out to infinity, and into a singular end.

use super::cell::Cell;
use super::integrand::RayBound;
use super::quadrature::{Open, Quadrature};
use crate::real::Real;

/// A ray that still matters after this many cuts may hold an infinite integral.
const CUTS_FOR_DIVERGENCE: u32 = 8;
/// Where discs can see but tails cannot, cells are cut off a ray until the logarithm of the distance is this large.
const HORIZON: f64 = 64.0;
/// Beyond this logarithm, doubles place a node too roughly to go on.
const FARTHEST: f64 = 1e7;
/// How much further along a ray, in the logarithm, it is sampled before it is left out with no bound.
/// The first step shows the slope at its start, which leads to any peak that is close by.
const FURTHER: [f64; 4] = [0.001, 0.4, 1.1, 2.5];
/// A sample has risen if it is more than 2^this times the one at the start. Sizes are known only to a factor of two.
const RISE: f64 = 1.0;
/// A sum is continued as an integral from 2^this times the index at which the two differ by the tolerance.
const SMOOTH_MARGIN: f64 = 4.0;

impl<R: Real> Quadrature<'_, R> {
    /// The masses that the values at `t` stand for, were the ray to fall from there as slowly as is likely.
    pub(super) fn sample_along(&mut self, ray: &Cell, t: f64) -> Vec<f64> {
        let per_logarithm = if ray.is_logarithmic() { 1.0 } else { t };
        let length = per_logarithm * (2.0 + ray.log_distance(t).abs());
        self.sample(ray, t, length.log2())
    }

    /// Deals with a ray, and returns the cells that take its place.
    pub(super) fn settle_ray(&mut self, open: &Open) -> Vec<Cell> {
        let mut ray = open.cell;
        let reach = ray.log_distance(ray.ends_of_ray()[0]).abs();
        let is_faint = self
            .live()
            .all(|output| self.is_faint(&ray, output, open.samples[output]));
        ray.is_past_mass = is_faint;

        let may_diverge = ray.failures >= CUTS_FOR_DIVERGENCE && ray.is_logarithmic();
        if is_faint || may_diverge || reach > FARTHEST {
            // A few more cells cost less than the longest tails, which are kept for a second look.
            let attempts = if is_faint && !open.cell.is_past_mass {
                2
            } else {
                3
            };
            let mut masses = self.ray_masses(&ray, attempts);
            if is_faint {
                self.judge_by_samples(open, reach, &mut masses);
            }

            let is_settled = self
                .live()
                .all(|output| self.is_negligible(output, masses[output]));
            if is_settled || reach > FARTHEST {
                for (tally, mass) in self.tallies.iter_mut().zip(masses) {
                    tally.add_error(mass);
                }
                return Vec::new();
            }
        }
        let share = if ray.is_logarithmic() && !is_faint {
            self.share_in_reach(&ray)
        } else {
            1.0
        };
        ray.peeled((SMOOTH_MARGIN - self.tolerance / 2.0).ceil().exp2(), share)
    }

    /// How much of the usual length can be cut off a ray, before the values run out of digits or of range.
    fn share_in_reach(&mut self, ray: &Cell) -> f64 {
        /// Up to this |t|, the usual cut is short.
        const NEAR: f64 = 4.0;
        const SHARES: [f64; 3] = [1.0, 0.5, 0.25];

        let [start, _] = ray.ends_of_ray();
        if start.abs() < NEAR || self.integrand.is_nested() {
            return 1.0;
        }
        let has_values = |share: &f64| {
            let samples = self.sample_along(ray, start * (1.0 + share));
            self.live().all(|output| samples[output] < f64::INFINITY)
        };
        SHARES.into_iter().find(has_values).unwrap_or(1.0)
    }

    /// Bounds on a ray's masses, by ever costlier tails until all are finite. An infinite integral is given up.
    fn ray_masses(&mut self, ray: &Cell, attempts: usize) -> Vec<f64> {
        let mut masses = vec![f64::INFINITY; self.tallies.len()];
        let is_outward = ray.high == f64::INFINITY;

        for attempt in 0..attempts {
            let bounds: Vec<RayBound> = match attempt {
                0 => self.integrand.along_ray::<2>(ray),
                1 if is_outward => self.integrand.along_ray_by_distance(ray),
                1 => continue,
                _ => self.integrand.along_ray::<5>(ray),
            };
            for ((mass, bound), tally) in masses.iter_mut().zip(bounds).zip(&mut self.tallies) {
                *mass = mass.min(bound.mass);
                if bound.is_infinite {
                    tally.add_error(f64::INFINITY);
                }
            }
            if self.live().all(|output| masses[output] < f64::INFINITY) {
                break;
            }
        }
        masses
    }

    /// Replaces each of `masses` that is no bound by a negligible estimate, if nothing more can be learnt from
    /// enclosures and the samples further along the ray are falling.
    fn judge_by_samples(&mut self, open: &Open, reach: f64, masses: &mut [f64]) {
        let ray = Cell {
            is_past_mass: true,
            ..open.cell
        };
        let is_unsettled = |output: &usize| !self.is_negligible(*output, masses[*output]);
        let unsettled: Vec<usize> = self.live().filter(is_unsettled).collect();
        if unsettled.is_empty() {
            return;
        }

        let [start, end] = ray.ends_of_ray();
        let further = FURTHER.map(|step| match step.copysign(end) {
            step if ray.is_logarithmic() => start + step,
            step => (start * step.exp()).ceil(),
        });
        let ahead = ray.with(ray.coordinate, start.min(further[2]), start.max(further[2]));
        let are_blind = self.blindness(&ahead);
        let has_no_hope = |output: &usize| {
            are_blind[*output] || (reach >= HORIZON && masses[*output] == f64::INFINITY)
        };
        if !unsettled.iter().all(has_no_hope) {
            return;
        }

        let samples = further.map(|t| self.sample_along(&ray, t));
        for output in unsettled {
            let seen = samples
                .iter()
                .map(|at| at[output])
                .filter(|mass| *mass < f64::INFINITY);
            let seen: Vec<f64> = std::iter::once(open.samples[output]).chain(seen).collect();
            let is_falling = seen.iter().all(|mass| *mass <= seen[0] + RISE);
            if is_falling && seen.iter().all(|mass| self.is_faint(&ray, output, *mass)) {
                masses[output] = self.tallies[output].size + self.tolerance;
            }
        }
    }
}
