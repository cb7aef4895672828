//! Cells and rays on which no bound is good enough, and whose error is therefore estimated.
//!
//! That is allowed only where no mass can hide: the weights are proved faint or proved smooth, and it is the scores
//! that cancel or have no bound; or else the density is proved tiny, and cancels to rounding error.

use std::f64::consts::LOG2_E;

use super::Purpose;
use super::bounds::{Detail, Masses, PerOutput};
use super::cover::{Cell, VANISHING, excess};
use super::failure::{Failure, Outcome};
use super::quadrature::{FAINT, Quadrature};
use super::segment::Stretch;
use crate::numeric::gauss::Rule;
use crate::real::Real;
use crate::real::wide::LOG_LIMIT;

/// A faint cell this narrow, with no bound on its scores, is taken to hold a zero or a kink and no mode.
const NARROW: f64 = 1.0 / 64.0;
/// Nor does one hold a mode if its weights vary by at most 2^this on its disc.
const EVEN_SPREAD: f64 = 200.0;
/// A density that cancels to rounding error must be proved below 2^this of its greatest value.
const TINY_DENSITY: f64 = -20.0;
/// Where a density loses this many bits, the enclosures of its reciprocal need far narrower cells than a rule does.
const CANCELLING_BITS: f64 = 14.0;
/// The scores of a term that is all rounding error are taken to be at most 2^this.
const SCORE_BITS: f64 = 8.0;
/// log₂ of the length in t that a sample on a ray stands for.
const LOG2_SAMPLE_LENGTH: f64 = 3.0;
/// A sample within 2^this of the rounding errors is about to be drowned.
const NEAR_NOISE: f64 = 12.0;
/// Nearer to a mark than exp(this), a density may cancel to rounding error at any height, as at a removable pole.
const BESIDE_MARK: f64 = -5.0;
/// It must then have digits at this t.
const AWAY_FROM_MARK: f64 = -0.35;
/// Components are beyond double precision where its rounding error is 2^this times their size.
const DROWNED: f64 = 8.0;
/// How far along a ray its integrand is sampled.
const RAY_SAMPLES: [f64; 9] = [0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 64.0, 1e3, 1e5];
/// By here, the leading order of growth has overtaken the rest, unless they are very close.
const FAR_OUT: f64 = 1e6;
/// Where the weights have faded, a component that grows to 2^this of its size is not followed further.
const RUNAWAY: f64 = 1e5;
/// The last place with digits is looked for by steps of this factor in t.
const STEP_BACK: f64 = 0.8;
const MAX_STEPS_BACK: usize = 40;
/// With fewer nodes, the fall of the coefficients cannot be told.
const LEAST_NODES: usize = 8;
/// The nodes on a cell of which nothing is known, for each bit of tolerance.
const NODES_FOR_EACH_BIT: f64 = 0.3;
/// The most parts that one cell is divided into.
const MAX_PARTS: usize = 600;

/// log₂ of a value's size, or −∞ if it has no digit.
fn significant_size<R: Real>(value: &R) -> f64 {
    value
        .sign()
        .map_or(f64::NEG_INFINITY, |_| value.log2_size())
}

impl<R: Real> Quadrature<'_, '_, R> {
    /// Deals with a cell that has no rule and is not proved negligible. A faint one comes with its components' masses.
    pub(super) fn estimate_or_divide(
        &mut self,
        cell: Cell,
        masses: Option<Masses>,
    ) -> Outcome<Vec<Cell>> {
        let is_vanishing =
            self.share(&cell) < VANISHING || self.vanishes_as_far_as_doubles_tell(&cell)?;
        let is_unbounded = masses.as_ref().is_some_and(|masses| !masses.are_finite());
        let is_lost = masses.is_none() && self.is_lost_in_rounding(&cell)?;

        let is_ray = cell.stretch.is_ray();
        let may_fade =
            is_vanishing || (is_ray && (is_lost || (is_unbounded && !cell.masses.are_steep())));
        if may_fade && let Some(errors) = self.fades(&cell, is_vanishing)? {
            return Ok(self.leave_out(cell, errors));
        }

        let has_rule = !is_ray
            && self.cover.segments[cell.segment]
                .measure(cell.stretch)
                .is_some();
        if has_rule
            && (is_lost
                || (is_unbounded && self.has_no_mode(&cell)?)
                || self.has_cancelling_scores(&cell)?)
        {
            self.check_hidden_jump(&cell)?;
            self.unproved.push(cell);
            return Ok(Vec::new());
        }
        self.divide(&cell, masses)
    }

    /// Whether a ray's rate of fall is zero to within rounding, and its weights vanish for as long as that cannot matter.
    fn vanishes_as_far_as_doubles_tell(&mut self, cell: &Cell) -> Outcome<bool> {
        let is_level = cell.masses.decay.abs() * LOG_LIMIT < 1.0 && cell.masses.infinite.is_empty();
        if !cell.stretch.is_ray()
            || cell.masses.are_finite()
            || !is_level
            || cell.stretch.start().abs() < FAR_OUT
        {
            return Ok(false);
        }

        let in_reach = cell.moved_to(Stretch::new(
            cell.stretch.start(),
            LOG_LIMIT.copysign(cell.stretch.end()),
        ));
        let masses = self
            .cover
            .masses(Purpose::Weights, &in_reach, Detail::Full)?;
        Ok(excess(masses.bounds, &self.cover.sizes) < VANISHING)
    }

    fn has_no_mode(&mut self, cell: &Cell) -> Outcome<bool> {
        let is_even = cell
            .heights
            .iter()
            .flatten()
            .all(|height| height.spread() <= EVEN_SPREAD);
        Ok(is_even || cell.stretch.width() <= NARROW || self.cover.is_blind(cell)?)
    }

    /// Whether a density cancels to rounding error on a cell where it is known to be tiny. Elsewhere, that is a failure.
    fn is_lost_in_rounding(&mut self, cell: &Cell) -> Outcome<bool> {
        if !self.cover.is_blind(cell)? {
            return Ok(false);
        }

        let is_at_mark_alone = cell.stretch.high <= BESIDE_MARK
            && !self.cover.probe(Purpose::Weights, cell, AWAY_FROM_MARK)?[0].is_noise();
        // An inner integral may be too small to have been looked at, beside the whole.
        let is_inner = self.cover.walk.level() > 0 && !self.cover.greatest_density.is_finite();
        let greatest = if is_inner {
            self.cover.sizes[0]
        } else {
            self.cover.greatest_density
        };
        if is_at_mark_alone || self.cover.greatest_weight(cell)? <= greatest + TINY_DENSITY {
            return Ok(true);
        }

        // A disc's bound sees the cancellation that a tail's does not, so a ray is divided further.
        let stretch = cell.stretch;
        if stretch.is_ray() && stretch.low >= 0.0 {
            return Ok(false);
        }
        let least_jacobian = self.cover.segments[cell.segment]
            .place(R::exact(stretch.low))
            .log_jacobian
            .mid()
            * LOG2_E;
        let greatest_mass = cell
            .masses
            .bounds
            .iter()
            .copied()
            .fold(f64::NEG_INFINITY, f64::max);
        if greatest_mass - stretch.width().log2() - least_jacobian <= greatest + TINY_DENSITY {
            return Ok(true);
        }

        // A narrower cell may yet be bounded.
        let start = cell.stretch.start();
        let at_start = self.cover.probe(Purpose::Weights, cell, start)?;
        if excess(
            at_start.iter().map(|height| height.bound),
            &self.cover.sizes,
        ) < FAINT
        {
            return Ok(false);
        }
        let is_defined = self.sample(cell, R::exact(start))?.is_some();
        Err(if is_defined {
            Failure::Unconverged
        } else {
            Failure::Undefined
        })
    }

    pub(super) fn has_unbounded_components(&mut self, cell: &Cell) -> Outcome<bool> {
        Ok(self
            .cover
            .heights(Purpose::Whole, cell)?
            .iter()
            .any(|height| height.bound == f64::INFINITY))
    }

    /// Whether a cell's weights are proved smooth, and only cancellation keeps its components from a bound.
    fn has_cancelling_scores(&mut self, cell: &Cell) -> Outcome<bool> {
        if cell.doubts < 2 || !self.has_smooth_weights(cell) {
            return Ok(false);
        }

        let log2_width = cell.stretch.width().log2();
        let is_unbounded = self.has_unbounded_components(cell)?;
        for t in [cell.stretch.low, cell.stretch.high] {
            let density = self.cover.probe(Purpose::Weights, cell, t)?[0];
            let heights = self.cover.probe(Purpose::Whole, cell, t)?;
            let mut components = heights[self.cover.weights..]
                .iter()
                .zip(self.component_sizes());
            let is_drowned = components
                .any(|(own, size)| own.is_noise() && own.remainder + log2_width > size + DROWNED);
            if !(is_drowned || (is_unbounded && density.lost_bits() > CANCELLING_BITS)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A term of a sum whose weights cancel to rounding error, as zeros with that error.
    pub(super) fn cancelled_term(&mut self, segment: usize, t: R) -> Outcome<Vec<R>> {
        let densities = self.cover.walk.integrator.problem.densities.len();
        let place = self.cover.segments[segment].place(t);
        let weights: Vec<R> =
            self.cover
                .walk
                .at(place, &self.cover.log_jacobian, |walk, log_jacobian| {
                    walk.run(Purpose::Weights, log_jacobian)
                        .map(|runner| runner.outputs().skip(densities).cloned().collect())
                })?;

        let is_cancelled = |weight: &R| weight.is_valid() && weight.sign().is_none();
        let error = weights
            .iter()
            .map(Real::log2_bound)
            .fold(f64::NEG_INFINITY, f64::max)
            + SCORE_BITS;
        if !weights[..self.cover.weights].iter().all(is_cancelled)
            || error > self.cover.sizes[0] + TINY_DENSITY
        {
            return Err(Failure::Undefined);
        }
        Ok(vec![R::exact(0.0).widened(error); self.cover.sizes.len()])
    }

    /// Where a component has no digit at a cell's start, it must be negligible at the last place before that has one.
    /// Scores can outgrow any weight, until both are lost in the rounding of their logarithms.
    fn check_fallen_before(&mut self, cell: &Cell) -> Outcome<()> {
        let is_lattice = self.cover.segments[cell.segment].is_lattice();
        let mut unseen: Vec<usize> = (self.cover.weights..self.cover.sizes.len()).collect();
        let mut t = cell.stretch.start();

        for step in 0..MAX_STEPS_BACK {
            let heights = self.cover.probe(Purpose::Whole, cell, t)?;
            let matters = |output: &usize| {
                !heights[*output].is_noise()
                    && heights[*output].bound > self.cover.sizes[*output] + self.tolerance
            };
            if step > 0 && unseen.iter().any(matters) {
                return Err(Failure::Unconverged);
            }

            // What is tiny even with its error has been seen well enough.
            unseen.retain(|output| {
                heights[*output].is_noise()
                    && heights[*output].bound > self.cover.sizes[*output] + self.tolerance
            });
            t = if is_lattice {
                (t / 4.0).round()
            } else {
                t * STEP_BACK
            };
            if unseen.is_empty() || t.abs() < 1.0 {
                break;
            }
        }
        Ok(())
    }

    /// The estimated integrals over a cell, if its samples are negligible and, on a ray, falling.
    fn fades(&mut self, cell: &Cell, is_vanishing: bool) -> Outcome<Option<PerOutput<f64>>> {
        let stretch = cell.stretch;
        let start = stretch.start();
        let is_lattice = self.cover.segments[cell.segment].is_lattice();
        let further = |distance: f64| match is_lattice {
            true => (start * distance.exp()).round(),
            false => start + distance.copysign(stretch.end()),
        };
        let log2_length = |t: f64| LOG2_SAMPLE_LENGTH + if is_lattice { t.log2() } else { 0.0 };

        if is_vanishing {
            self.check_fallen_before(cell)?;
        }
        if stretch.is_ray() && !cell.masses.are_steep() {
            let far_start = if is_lattice {
                f64::MAX.sqrt()
            } else {
                further(FAR_OUT)
            };
            self.cover
                .check_finite(&cell.moved_to(Stretch::new(far_start, stretch.end())))?;
        }

        // Where rounding is about to drown the values, going on would only add error. More precision is asked for.
        let first = if is_vanishing {
            Vec::new()
        } else {
            self.sample(cell, R::exact(start))?.unwrap_or_default()
        };
        let signal = excess(first.iter().map(significant_size), self.component_sizes());
        let noise = excess(first.iter().map(Real::log2_radius), self.component_sizes());
        if signal + log2_length(start) > self.tolerance && signal > noise + NEAR_NOISE {
            return Ok(None);
        }
        let allowed = self.tolerance.max(signal + log2_length(start) + 1.0);

        let mut errors: PerOutput<f64> = first
            .iter()
            .map(|value| value.log2_bound() + log2_length(start))
            .collect();
        errors.resize(self.component_sizes().len(), f64::NEG_INFINITY);
        let mut are_rising = vec![false; errors.len()];
        let places = RAY_SAMPLES
            .map(further)
            .into_iter()
            .filter(|t| stretch.low < *t && *t < stretch.high);
        for t in [start]
            .into_iter()
            .chain(places)
            .chain([stretch.end()])
            .filter(|t| t.is_finite())
        {
            let heights = self.cover.probe(Purpose::Whole, cell, t)?;
            let components = heights[self.cover.weights..].iter().enumerate();
            for (index, height) in components.filter(|(_, height)| !height.is_noise()) {
                let mass = height.bound + log2_length(t);
                if mass - self.component_sizes()[index].max(self.cover.sizes[0]) > RUNAWAY {
                    return Err(Failure::Unconverged);
                }
                if mass - self.component_sizes()[index] > allowed {
                    return Ok(None);
                }
                are_rising[index] = stretch.is_ray()
                    && t != start
                    && mass > errors[index]
                    && errors[index].is_finite();
                errors[index] = errors[index].max(mass);
            }
        }
        Ok((!are_rising.contains(&true)).then_some(errors))
    }

    /// Adds a finite cell's integral, dividing it until the coefficients of the values at the nodes have fallen far
    /// enough. `nodes` is how many a bound along sections asks for.
    pub(super) fn estimate_by_rule(&mut self, cell: &Cell, nodes: Option<usize>) -> Outcome<()> {
        let usual = ((-self.tolerance * NODES_FOR_EACH_BIT) as usize).next_multiple_of(4);
        let nodes = nodes.unwrap_or(usual).max(LEAST_NODES);

        let mut open = vec![cell.stretch];
        for _ in 0..MAX_PARTS {
            let Some(stretch) = open.pop() else {
                return Ok(());
            };
            if !self.try_rule(cell, stretch, nodes)? {
                let cut = self.cover.segments[cell.segment]
                    .cut(stretch)
                    .ok_or(Failure::Unconverged)?;
                open.extend([
                    Stretch::new(stretch.end(), cut),
                    Stretch::new(stretch.start(), cut),
                ]);
            }
        }
        Err(Failure::Unconverged)
    }

    /// The integrand at each node of a rule on a stretch.
    fn at_nodes(
        &mut self,
        segment: usize,
        stretch: Stretch,
        rule: &Rule<R>,
    ) -> Vec<Outcome<Vec<R>>> {
        let centre = self.cover.segments[segment].centre(stretch);
        let half_width = (R::exact(stretch.high) - stretch.low) * 0.5;
        let log2_width = stretch.width().log2();
        rule.nodes
            .iter()
            .map(|node| self.node(segment, half_width.clone() * node + &centre, log2_width))
            .collect()
    }

    /// What a rule makes of the integrand's values at its nodes.
    fn weighted(rule: &Rule<R>, stretch: Stretch, values: &[Vec<R>]) -> Vec<R> {
        let width = R::exact(stretch.high) - stretch.low;
        let mean = |output: usize| {
            width.total(
                values
                    .iter()
                    .zip(&rule.weights)
                    .map(|(at, own)| own.clone() * &at[output]),
            )
        };
        (0..values[0].len())
            .map(|output| mean(output) * &width)
            .collect()
    }

    /// Adds the integral over a part of a cell, and says so, if one rule is enough for it.
    fn try_rule(&mut self, cell: &Cell, stretch: Stretch, nodes: usize) -> Outcome<bool> {
        if self.cover.has_few_terms(cell.segment, stretch) {
            return self.add_terms(cell.segment, stretch).map(|()| true);
        }
        let measure = match self.cover.segments[cell.segment].measure(stretch) {
            Some(measure) if nodes <= self.room_for_nodes(cell.segment, stretch) => measure,
            _ => return Ok(false),
        };

        let rule = Rule::get(measure, nodes);
        let mut values = Vec::new();
        for value in self.at_nodes(cell.segment, stretch, &rule) {
            match value {
                Err(Failure::Undefined) if !self.cover.is_outer() => {}
                value => values.push(value?),
            }
        }
        if values.len() < nodes {
            return self.leave_out_undefined(cell, stretch, &values);
        }

        Ok(self.add_if_converged(&rule, stretch, &values))
    }

    /// Adds what a rule makes of the values at its nodes, and says so, if its estimated error is small enough.
    pub(super) fn add_if_converged(
        &mut self,
        rule: &Rule<R>,
        stretch: Stretch,
        values: &[Vec<R>],
    ) -> bool {
        let integrals = Self::weighted(rule, stretch, values);
        self.raise_sizes(
            0,
            integrals
                .iter()
                .map(|integral| integral.rough_log2_bound() - 2.0),
        );

        let mut errors = PerOutput::new();
        for output in self.cover.weights..integrals.len() {
            let estimate = rule.estimate_error(values.iter().map(|at| &at[output]));
            let error = estimate.log2_error + stretch.width().log2();
            if error - self.cover.sizes[output] > self.tolerance && !estimate.is_at_rounding {
                return false;
            }
            errors.push(error);
        }

        self.add(integrals);
        self.add_errors(errors);
        true
    }

    /// Leaves out a stretch on which the integrand has lost all digits at some nodes, if it is negligible at the rest.
    /// Where it still matters, its neighbours' rounding errors are large, and ask for more precision.
    fn leave_out_undefined(
        &mut self,
        cell: &Cell,
        stretch: Stretch,
        values: &[Vec<R>],
    ) -> Outcome<bool> {
        let is_noise_at_end =
            self.cover.probe(Purpose::Weights, cell, stretch.end())?[0].is_noise();
        if self.share(cell) > FAINT && !is_noise_at_end {
            return Err(Failure::Undefined);
        }

        // An overflow loses no digits, and the value may be large.
        let log2_width = stretch.width().log2();
        let at_centre =
            self.cover
                .probe(Purpose::Whole, cell, stretch.low.midpoint(stretch.high))?;
        let known = at_centre[self.cover.weights..].iter().map(|own| {
            if own.is_noise() {
                f64::NEG_INFINITY
            } else {
                own.bound
            }
        });
        if values.is_empty() && !self.are_negligible(known.map(|bound| bound + log2_width)) {
            return Err(Failure::Undefined);
        }

        let greatest = |size: fn(&R) -> f64| -> PerOutput<f64> {
            let of = |output: usize| {
                values
                    .iter()
                    .map(|at| size(&at[output]))
                    .fold(f64::NEG_INFINITY, f64::max)
            };
            (self.cover.weights..self.cover.sizes.len())
                .map(|output| of(output) + log2_width)
                .collect()
        };
        let errors = greatest(Real::log2_bound);
        let is_left_out = self.are_negligible(greatest(significant_size));
        if is_left_out {
            self.add_errors(errors);
        }
        Ok(is_left_out)
    }
}
