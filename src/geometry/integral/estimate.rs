//! Cells and rays on which no bound is good enough, and whose error is therefore estimated.
//!
//! That is allowed only where no mass can hide: the weights are proved faint or proved smooth, and it is the scores
//! that cancel or have no bound; or else the density is proved tiny, and cancels to rounding error.

use super::Purpose;
use super::bounds::{Masses, PerOutput};
use super::cover::Cell;
use super::failure::{Failure, Outcome};
use super::quadrature::{FAINT, Quadrature};
use super::segment::{FEW_TERMS, Stretch};
use crate::numeric::gauss::Rule;
use crate::special::Real;

/// A cell that holds less than 2^this of each weight is not divided for the sake of a loose bound on the scores.
const VANISHING: f64 = -300.0;
/// A density that cancels to rounding error must be proved below 2^this of its greatest value.
const TINY_DENSITY: f64 = -30.0;
/// Nearer to a mark than exp(this), a density may cancel to rounding error at any height, as at a removable pole.
const BESIDE_MARK: f64 = -5.0;
/// Components are beyond double precision where its rounding error is 2^this times their size.
const DROWNED: f64 = 8.0;
/// How far along a ray its integrand is sampled.
const RAY_SAMPLES: [f64; 9] = [0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 64.0, 1e3, 1e5];
/// By here, the leading order of growth has overtaken the rest, unless they are very close.
const FAR_OUT: f64 = 1e6;
/// With fewer nodes, the fall of the coefficients cannot be told.
const LEAST_NODES: usize = 8;
/// The nodes on a cell of which nothing is known, for each bit of tolerance.
const NODES_FOR_EACH_BIT: f64 = 0.3;
/// The most parts that one cell is divided into.
const MAX_PARTS: usize = 600;

impl<R: Real> Quadrature<'_, '_, R> {
    /// Deals with a cell that has no rule and is not proved negligible. A faint one comes with its components' masses.
    pub(super) fn divide_or_estimate(&mut self, cell: Cell, masses: Option<Masses>) -> Outcome<Vec<Cell>> {
        let is_estimated = match &masses {
            Some(masses) => !masses.are_finite() || self.share(&cell) < VANISHING,
            None => self.is_lost_in_rounding(&cell)?,
        };

        if cell.stretch.is_ray() {
            if is_estimated && let Some(errors) = self.fades(&cell)? {
                self.add_errors(errors);
                self.dropped_rays.push(cell);
                return Ok(Vec::new());
            }
            if !cell.masses.infinite.is_empty() {
                self.cover.check_finite(&cell)?;
            }
        } else if self.cover.segments[cell.segment].measure(cell.stretch).is_some()
            && (is_estimated || self.is_drowned(&cell)?)
        {
            self.check_hidden_jump(&cell)?;
            self.unproved.push(cell);
            return Ok(Vec::new());
        }

        let parts = self.cover.divide(&cell)?;
        if parts.is_empty() {
            let masses = masses.map_or_else(|| self.cover.component_masses(&cell, super::bounds::Detail::Full), Ok)?;
            if !masses.are_finite() {
                return Err(Failure::Unconverged);
            }
            self.add_errors(masses.bounds);
        }
        Ok(parts)
    }

    /// Whether a density cancels to rounding error on a cell where it is known to be tiny. Elsewhere, that is a failure.
    fn is_lost_in_rounding(&mut self, cell: &Cell) -> Outcome<bool> {
        if !self.cover.is_blind(cell)? {
            return Ok(false);
        }

        let greatest = self.cover.greatest_density;
        let is_beside_mark = cell.stretch.high <= BESIDE_MARK;
        if greatest.is_finite() && (is_beside_mark || self.cover.greatest_density(cell)? <= greatest + TINY_DENSITY) {
            return Ok(true);
        }

        // Far out, the rounding error is that of a huge negative logarithm, and a narrower cell may be bounded.
        let start = cell.stretch.start();
        let at_start = self.cover.probe(Purpose::Weights, cell, start)?;
        if at_start[0].bound < self.cover.sizes[0] + FAINT {
            return Ok(false);
        }
        let is_defined = self.sample(cell, R::exact(start))?.is_some();
        Err(if is_defined { Failure::Unconverged } else { Failure::Undefined })
    }

    /// Whether a cell's weights are smooth, and only the rounding error of its components stands in the way of a rule.
    fn is_drowned(&mut self, cell: &Cell) -> Outcome<bool> {
        if cell.doubts < 2 {
            return Ok(false);
        }

        let log2_width = cell.stretch.width().log2();
        for t in [cell.stretch.low, cell.stretch.high] {
            let heights = self.cover.probe(Purpose::Whole, cell, t)?;
            let mut components = heights[self.weights..].iter().zip(self.component_sizes());
            if !components.any(|(height, size)| height.is_noise() && height.remainder + log2_width > size + DROWNED) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The estimated integrals along a ray, if its samples are negligible and falling.
    fn fades(&mut self, ray: &Cell) -> Outcome<Option<PerOutput<f64>>> {
        let start = ray.stretch.start();
        let is_lattice = self.cover.segments[ray.segment].is_lattice();
        let further = |distance: f64| match is_lattice {
            true => (start * distance.exp()).round(),
            false => start + distance.copysign(ray.stretch.end()),
        };
        let log2_length = |t: f64| (4.0 + t.abs()).log2();

        if !ray.masses.is_steep {
            let far_start = if is_lattice { f64::MAX.sqrt() } else { further(FAR_OUT) };
            self.cover.check_finite(&ray.moved_to(Stretch::new(far_start, ray.stretch.end())))?;
        }

        // A first value that is all rounding error goes into the error, which then asks for more precision.
        let first = self.sample(ray, R::exact(start))?.unwrap_or_default();
        let significant =
            |value: &R| value.sign().map_or(f64::NEG_INFINITY, |_| value.log2_size() + log2_length(start));
        if !self.are_negligible(first.iter().map(significant)) {
            return Ok(None);
        }

        let mut errors: PerOutput<f64> = first.iter().map(|value| value.log2_bound() + log2_length(start)).collect();
        errors.resize(self.component_sizes().len(), f64::NEG_INFINITY);
        let mut are_rising = vec![false; errors.len()];
        for t in RAY_SAMPLES.map(further).into_iter().filter(|t| t.is_finite()) {
            let heights = self.cover.probe(Purpose::Whole, ray, t)?;
            let components = heights[self.weights..].iter().enumerate();
            for (index, height) in components.filter(|(_, height)| !height.is_noise()) {
                let mass = height.bound + log2_length(t);
                if mass - self.component_sizes()[index] > self.tolerance {
                    return Ok(None);
                }
                are_rising[index] = mass > errors[index] && errors[index].is_finite();
                errors[index] = errors[index].max(mass);
            }
        }
        Ok((!are_rising.contains(&true)).then_some(errors))
    }

    /// Adds a finite cell's integral, dividing it until the coefficients of the values at the nodes have fallen far
    /// enough. `nodes` is zero if nothing is known of how many are needed.
    pub(super) fn estimate_by_rule(&mut self, cell: &Cell, nodes: usize) -> Outcome<()> {
        let usual = ((-self.tolerance * NODES_FOR_EACH_BIT) as usize).next_multiple_of(4);
        let nodes = if nodes > 0 || self.share(cell) < VANISHING { nodes.max(LEAST_NODES) } else { usual };

        let mut open = vec![cell.stretch];
        for _ in 0..MAX_PARTS {
            let Some(stretch) = open.pop() else { return Ok(()) };
            if !self.try_rule(cell, stretch, nodes)? {
                let cut = self.cover.segments[cell.segment].cut(stretch).ok_or(Failure::Unconverged)?;
                open.extend([Stretch::new(stretch.end(), cut), Stretch::new(stretch.start(), cut)]);
            }
        }
        Err(Failure::Unconverged)
    }

    /// Adds the integral over a part of a cell, and says so, if one rule is enough for it.
    fn try_rule(&mut self, cell: &Cell, stretch: Stretch, nodes: usize) -> Outcome<bool> {
        let segment = &self.cover.segments[cell.segment];
        if segment.is_lattice() && stretch.width() <= FEW_TERMS {
            return self.add_terms(cell.segment, stretch).map(|()| true);
        }
        let level = self.cover.walk.level();
        let is_crowded = segment.is_lattice()
            && ((nodes * nodes) as f64 > 4.0 * stretch.width() || self.cover.walk.integrator.bounds_a_later_sum(level));
        let Some(measure) = segment.measure(stretch).filter(|_| !is_crowded) else { return Ok(false) };

        let rule = Rule::get(measure, nodes);
        let mut values = Vec::new();
        for value in self.at_nodes(cell.segment, stretch, &rule) {
            match value {
                Err(Failure::Undefined) if cell.doubts == 0 || self.share(cell) <= FAINT => {}
                value => values.push(value?),
            }
        }
        if values.len() < nodes {
            return self.leave_out_undefined(cell, stretch, &values);
        }

        let integrals = Self::weighted(&rule, stretch, &values);
        self.raise_sizes(0, integrals.iter().map(|integral| integral.rough_log2_bound() - 2.0));

        let mut errors = PerOutput::new();
        for output in self.weights..integrals.len() {
            let estimate = rule.estimate_error(values.iter().map(|at| &at[output]));
            let error = estimate.log2_error + stretch.width().log2();
            if error - self.cover.sizes[output] > self.tolerance && !estimate.is_at_rounding {
                return Ok(false);
            }
            errors.push(error);
        }

        self.add(integrals);
        self.add_errors(errors);
        Ok(true)
    }

    /// Leaves out a stretch on which the integrand has lost all digits at some nodes, if it is negligible at the rest.
    /// Where it still matters, its neighbours' rounding errors are large, and ask for more precision.
    fn leave_out_undefined(&mut self, cell: &Cell, stretch: Stretch, values: &[Vec<R>]) -> Outcome<bool> {
        if self.share(cell) > FAINT && !self.cover.is_blind(&cell.moved_to(stretch))? {
            return Err(Failure::Undefined);
        }

        // An overflow loses no digits, and the value may be large.
        let log2_width = stretch.width().log2();
        let at_centre = self.cover.probe(Purpose::Whole, cell, stretch.low.midpoint(stretch.high))?;
        let known =
            at_centre[self.weights..].iter().map(|own| if own.is_noise() { f64::NEG_INFINITY } else { own.bound });
        if values.is_empty() && !self.are_negligible(known.map(|bound| bound + log2_width)) {
            return Err(Failure::Undefined);
        }

        let greatest = |size: fn(&R) -> f64| -> PerOutput<f64> {
            let of = |output: usize| values.iter().map(|at| size(&at[output])).fold(f64::NEG_INFINITY, f64::max);
            (self.weights..self.cover.sizes.len()).map(|output| of(output) + log2_width).collect()
        };
        let errors = greatest(Real::log2_bound);
        let is_left_out =
            self.are_negligible(greatest(|value| value.sign().map_or(f64::NEG_INFINITY, |_| value.log2_size())));
        if is_left_out {
            self.add_errors(errors);
        }
        Ok(is_left_out)
    }
}
