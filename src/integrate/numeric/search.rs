//! The search for a weight's mass, by branch and bound.
//!
//! The cell with the greatest bound is divided first, so a mode is found however narrow or far it is.

use std::collections::BinaryHeap;

use super::bounds::Magnitude;
use super::cell::{Cell, Ranked};
use super::failure::Outcome;
use super::integrand::Purpose;
use super::partition::{DEPTH_FOR_DETAIL, Partition};
use crate::real::Real;

/// No score that a double can hold makes up for weights below 2^this of their sizes.
pub(super) const VANISHING: f64 = -1100.0;
/// A weight below 2^this owes its rounding error to the size of its logarithm, and not to a sum that cancels.
const HUGE_LOG: f64 = -1e6;
/// A cell is tested for rounding noise only once this many divisions have failed to resolve it.
const DEPTH_FOR_NOISE: u32 = 5;
/// An outer cell's bound is doubted once its profiles are below 2^this of what has been found.
const DOUBTED_SHARE: f64 = -24.0;

impl<R: Real> Partition<'_, '_, R> {
    /// Divides `cells` until each is resolved in one weight, or holds less of it than 2^`margin` times its size.
    /// On a failure, what was reached is left in `cells`.
    pub(super) fn locate_mass(
        &mut self,
        cells: &mut Vec<Cell>,
        weight: usize,
        margin: f64,
    ) -> Outcome<()> {
        let ranked = |cell: Cell| Ranked {
            rank: cell.masses.bounds[weight],
            cell,
        };
        let mut open: BinaryHeap<Ranked> = cells.drain(..).map(ranked).collect();

        let mut outcome = Ok(());
        while open
            .peek()
            .is_some_and(|top| top.rank > self.sizes[weight] + margin)
            && let Some(Ranked { mut cell, .. }) = open.pop()
        {
            match self.branch(&mut cell, weight, margin) {
                Ok(parts) if parts.is_empty() => cells.push(cell),
                Ok(parts) => open.extend(parts.into_iter().map(ranked)),
                Err(failure) => {
                    cells.push(cell);
                    outcome = Err(failure);
                    break;
                }
            }
        }

        cells.extend(open.into_iter().map(|ranked| ranked.cell));
        outcome
    }

    /// The parts of a cell, or none if they would show no more of a weight than it does.
    fn branch(&mut self, cell: &mut Cell, weight: usize, margin: f64) -> Outcome<Vec<Cell>> {
        if self.is_resolved(cell, weight)? {
            return Ok(Vec::new());
        }

        let is_futile = if self.is_outer() {
            self.try_lowering_bounds(cell, margin.min(DOUBTED_SHARE))?
        } else if cell.span.is_ray() {
            cell.masses.bounds[weight] == f64::INFINITY
                && cell.depth >= DEPTH_FOR_DETAIL
                && self.has_no_digits(cell)?
        } else {
            self.has_no_digits(cell)?
        };
        if is_futile {
            return Ok(Vec::new());
        }
        self.divide(cell, None)
    }

    /// Whether a weight's mass on a cell is known: roughly, or to be infinite. It fails if a component's is too.
    fn is_resolved(&mut self, cell: &mut Cell, weight: usize) -> Outcome<bool> {
        if cell.span.is_ray() {
            let is_infinite = cell.masses.infinite.contains(&weight);
            let is_mixture_part = weight >= self.integrand().weights;
            if is_infinite && !is_mixture_part {
                self.check_finite(cell)?;
            }
            return Ok(is_infinite);
        }

        // The middle of a few terms may be none of them, so they are bounded one by one.
        if cell.span.width() > 1.0 && self.has_few_terms(cell) {
            return Ok(false);
        }
        self.bound_weights(cell)?;
        Ok(cell.known_weights()[weight].is_resolved())
    }

    /// Whether double precision gives no digit of some density anywhere on a cell, so that dividing it is no use.
    pub(super) fn has_no_digits(&mut self, cell: &Cell) -> Outcome<bool> {
        let span = cell.span;
        let is_suspect = if span.is_ray() {
            !cell.masses.are_finite()
        } else {
            cell.depth >= DEPTH_FOR_NOISE
        };
        if !is_suspect {
            return Ok(false);
        }

        let cut = self.segment(cell).cut(span).unwrap_or(span.start());
        let has_last_place = !span.is_ray() && !self.is_lattice(cell);
        let last = if has_last_place { span.end() } else { cut };

        // A huge negative logarithm has no digit either, but it is no obstacle to a bound.
        let is_lost = |(density, size): (&Magnitude, &f64)| {
            density.is_noise() && density.bound > (size + VANISHING).max(HUGE_LOG)
        };
        for t in [cut, span.start(), last] {
            let weights = self.at_place(Purpose::Weights, cell, t)?;
            let mut densities = weights
                .iter()
                .zip(&self.sizes)
                .take(self.integrand().densities());
            if !densities.any(is_lost) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
