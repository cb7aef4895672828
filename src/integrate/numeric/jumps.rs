//! Where an end or a kink moves with the parameters, the density must fall to zero or be continuous.

use super::Purpose;
use super::cover::Cell;
use super::failure::{Failure, Outcome};
use super::quadrature::Quadrature;
use super::segment::Segment;
use crate::real::Real;

/// The density's limit at a mark is read at these depths in t, below where its mass has ended.
const DEPTHS: [f64; 2] = [30.0, 40.0];
/// A density whose binary logarithm changes by less than this between those depths has a limit other than zero.
const LEVEL: f64 = 1e-6;
/// The limits on the two sides of a mark are equal if their logarithms agree to this.
const MATCHED: f64 = 1e-8;
/// Halvings that narrow a stretch until a continuous density hardly changes across it.
const HALVINGS: usize = 16;

impl<R: Real> Quadrature<'_, '_, R> {
    /// log₂ of the first density at one place of a segment, on the first of a cell's sections. NaN if it has few digits.
    fn log2_density(&mut self, segment: usize, cell: &Cell, t: f64) -> Outcome<f64> {
        let densities = self.cover.walk.integrator.problem.densities.len();
        let place = self.cover.segments[segment].place(R::exact(t));
        let log_jacobian = self.cover.log_jacobian.clone();
        let density = self.cover.walk.within(place.side, place.input, |walk| {
            cell.middle.sections[0].visit(walk, log_jacobian, |walk, log_jacobian| {
                walk.run(Purpose::Weights, log_jacobian)
                    .map(|runner| runner.output(densities).clone())
            })
        })?;

        let has_digits =
            density.is_valid() && density.log2_radius() <= density.log2_size() + MATCHED.log2();
        Ok(if has_digits {
            density.log2_size()
        } else {
            f64::NAN
        })
    }

    /// Compares the limits on the two sides of each moving mark.
    pub(super) fn check_moving_breaks(&mut self) -> Outcome<()> {
        let marks = &self.cover.walk.integrator.marks[self.cover.walk.level()];
        let mut limits: Vec<(usize, f64)> = Vec::new();
        let mut rays = std::mem::take(&mut self.dropped_rays);
        rays.retain(|ray| ray.stretch.low == f64::NEG_INFINITY);

        for ray in &rays {
            let Segment::Distance { offset, .. } = self.cover.segments[ray.segment] else {
                continue;
            };
            if !marks[offset.mark].is_moving_break {
                continue;
            }

            // Both sides of a mark are read on the same section.
            let is_same_mark = |other: &&Cell| matches!(self.cover.segments[other.segment], Segment::Distance { offset: own, .. } if own.mark == offset.mark);
            let guide = rays.iter().find(is_same_mark).unwrap_or(ray);

            // A density that grows without bound is left to the integrals, which then diverge.
            let near = self.log2_density(ray.segment, guide, ray.stretch.high - DEPTHS[0])?;
            let nearer = self.log2_density(ray.segment, guide, ray.stretch.high - DEPTHS[1])?;
            limits.extend(((nearer - near).abs() < LEVEL).then_some((offset.mark, nearer)));
        }

        let is_matched = |(mark, limit): &(usize, f64)| {
            let agrees = |other: &&(usize, f64)| {
                other.0 == *mark && (other.1 - limit).abs() < MATCHED * (1.0 + limit.abs())
            };
            limits.iter().filter(agrees).count() == 2
        };
        if limits.iter().all(is_matched) {
            Ok(())
        } else {
            Err(Failure::MovingJump)
        }
    }

    /// Looks in a cell for a jump at a moving switch whose place was not solved for.
    pub(super) fn check_hidden_jump(&mut self, cell: &Cell) -> Outcome<()> {
        if !self.cover.walk.integrator.has_hidden_break
            || self.cover.segments[cell.segment].is_lattice()
        {
            return Ok(());
        }

        let mut places = [cell.stretch.low, cell.stretch.high];
        let mut values = [
            self.relative_density(cell, places[0])?,
            self.relative_density(cell, places[1])?,
        ];
        let first_change = (values[1] - values[0]).abs();
        for _ in 0..HALVINGS {
            let middle = places[0].midpoint(places[1]);
            let value = self.relative_density(cell, middle)?;
            // A value too near the switch to be told is between the two.
            if value.is_nan() {
                break;
            }
            let steadier = usize::from((values[1] - value).abs() < (values[0] - value).abs());
            places[steadier] = middle;
            values[steadier] = value;
        }

        let change = (values[1] - values[0]).abs();
        let is_jump = change > first_change / 2.0
            && change > LEVEL * values[0].max(values[1])
            && change > LEVEL * LEVEL;
        if is_jump {
            Err(Failure::MovingJump)
        } else {
            Ok(())
        }
    }

    /// The first density at one place, relative to the greatest that was seen.
    fn relative_density(&mut self, cell: &Cell, t: f64) -> Outcome<f64> {
        Ok((self.log2_density(cell.segment, cell, t)? - self.cover.greatest_density).exp2())
    }
}
