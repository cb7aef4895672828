//! Where an end or a kink moves with the parameters, the density must fall to zero or be continuous. Otherwise the
//! derivative of an integral is not the integral of the derivative.

use super::cell::Cell;
use super::evaluator::Evaluator;
use super::failure::{Failure, Outcome};
use super::integrand::Purpose;
use super::quadrature::Quadrature;
use super::segment::Segment;
use crate::real::Real;

/// The density's limit at a breakpoint is read at these two distances in t, inwards from the start of the negligible
/// ray that runs into it.
const NEAR: f64 = 30.0;
const NEARER: f64 = 40.0;
/// A density whose binary logarithm changes by less than this between those depths has a limit other than zero.
const LEVEL: f64 = 1e-6;
/// The limits on the two sides of a breakpoint are equal if their logarithms agree to this.
const MATCHED: f64 = 1e-8;
/// Halvings that narrow a span until a continuous density hardly changes across it.
const HALVINGS: usize = 16;
/// What is then left is a jump only if it is this share of the density there, and this of the greatest density.
const LEAST_RELATIVE_JUMP: f64 = 1e-6;
const LEAST_JUMP: f64 = 1e-12;

/// The limit of a density on one side of a breakpoint, which is finite and not zero.
struct Limit {
    breakpoint: usize,
    log2_density: f64,
}

impl Limit {
    fn agrees_with(&self, other: &Self) -> bool {
        let allowed = MATCHED * (1.0 + self.log2_density.abs());
        self.breakpoint == other.breakpoint
            && (other.log2_density - self.log2_density).abs() < allowed
    }
}

/// The first density at one place, relative to the greatest that was seen.
#[derive(Clone, Copy)]
struct Sample {
    t: f64,
    density: f64,
}

impl Sample {
    fn change_to(self, other: Self) -> f64 {
        (other.density - self.density).abs()
    }
}

impl<R: Real> Quadrature<'_, '_, R> {
    /// log₂ of the first density at one place of a segment, on a cell's main section. It is NaN if it has few digits.
    fn log2_density(&mut self, segment: usize, cell: &Cell, t: f64) -> Outcome<f64> {
        let partition = &mut self.partition;
        let after_signs = partition.integrand().densities();
        let first_density = |evaluator: &mut Evaluator<'_, R>, log_jacobian: R| -> Outcome<R> {
            let runner = evaluator.run(Purpose::Weights, log_jacobian)?;
            Ok(runner.output(after_signs).clone())
        };

        // This variable's own Jacobian is left out.
        let place = partition.segments[segment].place(R::exact(t));
        let log_jacobian = partition.log_jacobian.clone();
        let density =
            partition
                .evaluator
                .with_variable(place.offset, place.input, |evaluator| {
                    cell.main_section()
                        .visit(evaluator, log_jacobian, first_density)
                })?;

        if density.is_valid() && density.log2_radius() <= density.log2_size() + MATCHED.log2() {
            Ok(density.log2_size())
        } else {
            Ok(f64::NAN)
        }
    }

    /// The breakpoint that a ray runs into, if it does.
    fn breakpoint_reached(&self, ray: &Cell) -> Option<usize> {
        match self.partition.segment(ray) {
            Segment::Distance { offset, .. } if ray.span.low == f64::NEG_INFINITY => {
                Some(offset.breakpoint)
            }
            _ => None,
        }
    }

    /// Compares the limits on the two sides of each moving breakpoint.
    pub(super) fn check_moving_breaks(&mut self) -> Outcome<()> {
        let breakpoints = self.partition.evaluator.breakpoints();
        let rays = std::mem::take(&mut self.dropped_rays);

        let mut limits = Vec::new();
        for ray in &rays {
            let Some(breakpoint) = self.breakpoint_reached(ray) else {
                continue;
            };
            if !breakpoints[breakpoint].is_moving_break {
                continue;
            }

            // Both sides of a breakpoint are read on the same section.
            let reaches_it = |other: &&Cell| self.breakpoint_reached(other) == Some(breakpoint);
            let first_side = rays.iter().find(reaches_it).unwrap_or(ray);

            // A density that grows without bound is left to the integrals, which then diverge.
            let near = self.log2_density(ray.segment, first_side, ray.span.high - NEAR)?;
            let nearer = self.log2_density(ray.segment, first_side, ray.span.high - NEARER)?;
            if (nearer - near).abs() < LEVEL {
                limits.push(Limit {
                    breakpoint,
                    log2_density: nearer,
                });
            }
        }

        // Each limit agrees with itself, and must with that on the other side.
        for limit in &limits {
            if limits
                .iter()
                .filter(|other| limit.agrees_with(other))
                .count()
                != 2
            {
                return Err(Failure::MovingJump);
            }
        }
        Ok(())
    }

    /// Looks in a cell, by bisection, for a jump at a moving switch whose place was not solved for.
    pub(super) fn check_hidden_jump(&mut self, cell: &Cell) -> Outcome<()> {
        let layout = &self.partition.integrand().layout;
        if !layout.has_hidden_moving_switch || self.partition.is_lattice(cell) {
            return Ok(());
        }

        let mut low = self.relative_density(cell, cell.span.low)?;
        let mut high = self.relative_density(cell, cell.span.high)?;
        let first_change = low.change_to(high);
        for _ in 0..HALVINGS {
            // A value too near the switch to be told is between the two.
            let middle = self.relative_density(cell, low.t.midpoint(high.t))?;
            if middle.density.is_nan() {
                break;
            }
            if middle.change_to(high) < middle.change_to(low) {
                high = middle;
            } else {
                low = middle;
            }
        }

        let change = low.change_to(high);
        let is_jump = change > first_change / 2.0
            && change > LEAST_RELATIVE_JUMP * low.density.max(high.density)
            && change > LEAST_JUMP;
        if is_jump {
            return Err(Failure::MovingJump);
        }
        Ok(())
    }

    fn relative_density(&mut self, cell: &Cell, t: f64) -> Outcome<Sample> {
        let log2_density = self.log2_density(cell.segment, cell, t)?;
        let density = (log2_density - self.partition.greatest_density).exp2();
        Ok(Sample { t, density })
    }
}
