//! Which cells and rays of the innermost variable may go without a bound, and have their error estimated.
//!
//! That is allowed only where no mass can hide: the weights are proved faint or proved smooth, and it is the scores
//! that cancel or have no bound; or else the density is proved tiny, and cancels to rounding error.

use super::adaptive::significant_size;
use super::bounds::{Magnitude, Masses, PerOutput, bounds_of, excess, greatest};
use super::cell::Cell;
use super::evaluator::Evaluator;
use super::failure::{Failure, Outcome};
use super::integrand::Purpose;
use super::partition::Detail;
use super::quadrature::{FAINT, Fate, Quadrature};
use super::rules::REPEATED_FAILURES;
use super::search::VANISHING;
use super::segment::Span;
use crate::real::Real;
use crate::real::wide::LOG_LIMIT;

/// A faint cell at most this wide in t, with no bound on its scores, is taken to hold a zero or a kink and no mode.
const NARROW: f64 = 1.0 / 64.0;
/// Nor does one hold a mode if its weights vary by at most 2^this on its disc.
const EVEN_SPREAD: f64 = 200.0;

/// A density that cancels to rounding error must be proved below 2^this of its greatest value.
const TINY_DENSITY: f64 = -20.0;
/// Below this t, which is close to a breakpoint, a density of any height may cancel so, as at a removable pole.
const BESIDE_BREAKPOINT: f64 = -5.0;
/// That is allowed only if the density has correct digits at this t, further from the breakpoint.
const AWAY_FROM_BREAKPOINT: f64 = -0.35;
/// The scores of a term that is all rounding error are taken to be at most 2^this.
const SCORE_BITS: f64 = 8.0;
/// Where a density loses this many bits, the enclosures of its reciprocal need far narrower cells than a rule does.
const CANCELLING_BITS: f64 = 14.0;
/// A component is beyond double precision where its rounding error is 2^this times its size.
const OVERWHELMING_ERROR: f64 = 8.0;

/// The distances in t from a cell's start at which it is sampled. On a lattice they are distances in log t.
const RAY_SAMPLES: [f64; 9] = [0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 64.0, 1e3, 1e5];
/// log₂ of the length in t that one of those samples stands for.
const LOG2_SAMPLE_LENGTH: f64 = 3.0;
/// A sample within 2^this of the rounding errors is about to be lost in them.
const NEAR_NOISE: f64 = 12.0;
/// The |t| by which the leading order of growth has overtaken the rest, unless they are very close.
const FAR_OUT: f64 = 1e6;
/// A sampled component that is 2^this times its size, and the first density's, fails the integral as unconverged.
const RUNAWAY: f64 = 1e5;
/// The last place with digits is looked for by steps of this factor in t, or of the second on a lattice.
const STEP_BACK: f64 = 0.8;
const LATTICE_STEP_BACK: f64 = 0.25;
const MAX_STEPS_BACK: usize = 40;

/// Why a cell may be left out on the evidence of samples.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ground {
    /// No score that a double can hold would make up for its weights.
    VanishingWeights,
    /// It is a ray whose weights are faint or lost in rounding, and whose components have no bound.
    FaintRay,
}

impl<R: Real> Quadrature<'_, '_, R> {
    /// Deals with a cell that has no rule and is not proved negligible. It is left out if samples show it negligible,
    /// or else kept for an adaptive rule if no mode can hide in it, or else divided.
    ///
    /// `components` are the bounds on the components' masses, which only a faint cell has.
    pub(super) fn estimate_or_divide(
        &mut self,
        cell: Cell,
        components: Option<Masses>,
    ) -> Outcome<Fate> {
        let is_vanishing =
            self.share(&cell) < VANISHING || self.vanishes_as_far_as_doubles_tell(&cell)?;
        let is_unbounded = components
            .as_ref()
            .is_some_and(|masses| !masses.are_finite());
        let is_lost = components.is_none() && self.is_lost_in_rounding(&cell)?;
        let is_ray = cell.span.is_ray();

        let ground = if is_vanishing {
            Some(Ground::VanishingWeights)
        } else if is_ray && (is_lost || (is_unbounded && !cell.masses.are_steep())) {
            Some(Ground::FaintRay)
        } else {
            None
        };
        if let Some(ground) = ground
            && let Some(errors) = self.negligible_by_samples(&cell, ground)?
        {
            return Ok(self.leave_out(cell, errors));
        }

        let has_rule = !is_ray && self.partition.segment(&cell).measure(cell.span).is_some();
        let may_be_estimated = has_rule
            && (is_lost
                || (is_unbounded && self.has_no_mode(&cell)?)
                || self.has_cancelling_scores(&cell)?);
        if !may_be_estimated {
            return self.divide(&cell, components);
        }
        self.check_hidden_jump(&cell)?;
        self.unproved.push(cell);
        Ok(Fate::Settled)
    }

    /// Whether a far ray has no bound, a rate of decay that is zero to within rounding, and vanishing weights out to
    /// |t| = `LOG_LIMIT`. Up to there, such a rate changes them by less than a factor of e.
    fn vanishes_as_far_as_doubles_tell(&mut self, cell: &Cell) -> Outcome<bool> {
        let span = cell.span;
        let is_far_ray = span.is_ray() && span.start().abs() >= FAR_OUT;
        let is_undecided = !cell.masses.are_finite() && cell.masses.infinite.is_empty();
        let is_level = cell.masses.decay.abs() * LOG_LIMIT < 1.0;
        if !(is_far_ray && is_undecided && is_level) {
            return Ok(false);
        }

        let in_reach = cell.moved_to(Span::new(span.start(), LOG_LIMIT.copysign(span.end())));
        let masses = self
            .partition
            .masses(Purpose::Weights, &in_reach, Detail::Full)?;
        Ok(masses.excess(self.partition.weight_sizes()) < VANISHING)
    }

    /// Whether a faint cell may be taken to hide no peak: its weights vary moderately, or it is narrow, or its density
    /// is all rounding error.
    fn has_no_mode(&mut self, cell: &Cell) -> Outcome<bool> {
        let is_even = |weight: &Magnitude| weight.spread() <= EVEN_SPREAD;
        Ok(cell.known_weights().iter().all(is_even)
            || cell.span.width() <= NARROW
            || self.partition.has_no_digits(cell)?)
    }

    /// log₂ of the value below which a density may cancel to rounding error.
    fn tiny_density(&self) -> f64 {
        // An inner integral may be too small to have been looked at, beside the whole.
        let partition = &self.partition;
        if partition.evaluator.level() > 0 && !partition.greatest_density.is_finite() {
            return partition.sizes[0] + TINY_DENSITY;
        }
        partition.greatest_density + TINY_DENSITY
    }

    /// Whether a density cancels to rounding error on a cell where that is harmless: it is proved tiny, or cancels
    /// only beside a breakpoint. If it cancels elsewhere, and dividing the cell cannot help, this fails.
    fn is_lost_in_rounding(&mut self, cell: &Cell) -> Outcome<bool> {
        if !self.partition.has_no_digits(cell)? {
            return Ok(false);
        }

        let span = cell.span;
        let is_only_at_breakpoint = span.high <= BESIDE_BREAKPOINT
            && !self
                .partition
                .density_at(cell, AWAY_FROM_BREAKPOINT)?
                .is_noise();
        if is_only_at_breakpoint || self.partition.greatest_weight(cell)? <= self.tiny_density() {
            return Ok(true);
        }

        // A disc's bound sees the cancellation that a tail's does not, so a ray is divided further.
        if span.is_ray() && span.low >= 0.0 {
            return Ok(false);
        }
        let greatest_mass = greatest(cell.masses.bounds.iter().copied());
        let least_jacobian = self.partition.log2_jacobian(cell, span.low);
        if greatest_mass - span.log2_width() - least_jacobian <= self.tiny_density() {
            return Ok(true);
        }

        // A narrower cell may yet be bounded.
        let at_start = self
            .partition
            .at_place(Purpose::Weights, cell, span.start())?;
        if excess(bounds_of(&at_start), self.partition.weight_sizes()) < FAINT {
            return Ok(false);
        }
        match self.sample(cell, R::exact(span.start()))? {
            Some(_) => Err(Failure::Unconverged),
            None => Err(Failure::Undefined),
        }
    }

    /// Whether some output of the whole integrand has no finite bound on a cell's disc.
    pub(super) fn has_unbounded_components(&mut self, cell: &Cell) -> Outcome<bool> {
        let outputs = self.partition.on_rule_disc(Purpose::Whole, cell)?;
        Ok(greatest(bounds_of(&outputs)) == f64::INFINITY)
    }

    /// Whether a cell's weights are proved smooth, and at both its ends cancellation keeps its components from a bound.
    fn has_cancelling_scores(&mut self, cell: &Cell) -> Outcome<bool> {
        if cell.failed_rules < REPEATED_FAILURES || !self.has_smooth_weights(cell) {
            return Ok(false);
        }

        let log2_width = cell.span.log2_width();
        let is_overwhelmed = |(component, size): (&Magnitude, &f64)| {
            component.is_noise() && component.remainder + log2_width > size + OVERWHELMING_ERROR
        };
        let is_unbounded = self.has_unbounded_components(cell)?;

        for t in [cell.span.low, cell.span.high] {
            let density = self.partition.density_at(cell, t)?;
            let components = self.partition.components_at(cell, t)?;
            let density_cancels = is_unbounded && density.lost_bits() > CANCELLING_BITS;
            let mut pairs = components.iter().zip(self.partition.component_sizes());
            if !density_cancels && !pairs.any(is_overwhelmed) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A term of a sum whose weights cancel to rounding error, as zeros with that error.
    pub(super) fn cancelled_term(&mut self, segment: usize, t: R) -> Outcome<Vec<R>> {
        let partition = &mut self.partition;
        let densities = partition.integrand().densities();
        let weights_there =
            |evaluator: &mut Evaluator<'_, R>, log_jacobian: R| -> Outcome<Vec<R>> {
                let runner = evaluator.run(Purpose::Weights, log_jacobian)?;
                Ok(runner.outputs_from(densities).cloned().collect())
            };
        let place = partition.segments[segment].place(t);
        let weights = partition
            .evaluator
            .at(place, &partition.log_jacobian, weights_there)?;

        let is_cancelled = |weight: &R| weight.is_valid() && weight.sign().is_none();
        let error = greatest(weights.iter().map(Real::log2_bound)) + SCORE_BITS;
        if !weights[..partition.weights].iter().all(is_cancelled)
            || error > partition.sizes[0] + TINY_DENSITY
        {
            return Err(Failure::Undefined);
        }
        Ok(vec![R::exact(0.0).widened(error); partition.sizes.len()])
    }

    /// Where a component has no digit at a cell's start, it must be negligible at the last place before that has one.
    /// Scores can outgrow any weight, until both are lost in the rounding of their logarithms.
    fn check_fallen_before(&mut self, cell: &Cell) -> Outcome<()> {
        let mut unseen: Vec<usize> = (0..self.partition.component_sizes().len()).collect();
        let mut t = cell.span.start();

        for step in 0..MAX_STEPS_BACK {
            let components = self.partition.components_at(cell, t)?;
            let sizes = self.partition.component_sizes();

            // What is tiny even with its error has been seen well enough.
            unseen.retain(|index| components[*index].bound > sizes[*index] + self.tolerance);
            if step > 0 && unseen.iter().any(|index| !components[*index].is_noise()) {
                return Err(Failure::Unconverged);
            }
            unseen.retain(|index| components[*index].is_noise());

            t = if self.partition.is_lattice(cell) {
                (t * LATTICE_STEP_BACK).round()
            } else {
                t * STEP_BACK
            };
            if unseen.is_empty() || t.abs() < 1.0 {
                break;
            }
        }
        Ok(())
    }

    /// The t at a `distance` from a cell's start, away from 0. On a lattice, the distance is in log t.
    fn further(&self, cell: &Cell, distance: f64) -> f64 {
        if self.partition.is_lattice(cell) {
            (cell.span.start() * distance.exp()).round()
        } else {
            cell.span.start() + distance.copysign(cell.span.end())
        }
    }

    /// log₂ of the length that a sample at `t` stands for.
    fn log2_sample_length(&self, cell: &Cell, t: f64) -> f64 {
        if self.partition.is_lattice(cell) {
            LOG2_SAMPLE_LENGTH + t.log2()
        } else {
            LOG2_SAMPLE_LENGTH
        }
    }

    /// The places at which a cell is sampled, from its start outwards.
    fn sample_places(&self, cell: &Cell) -> Vec<f64> {
        let span = cell.span;
        let further = RAY_SAMPLES.map(|distance| self.further(cell, distance));
        let mut places = vec![span.start()];
        places.extend(further.iter().filter(|t| span.low < **t && **t < span.high));
        places.push(span.end());
        places.retain(|t| t.is_finite());
        places
    }

    /// Fails if a ray that falls slowly is proved infinite far out, where its leading order of growth rules.
    fn check_far_end(&mut self, cell: &Cell) -> Outcome<()> {
        if !cell.span.is_ray() || cell.masses.are_steep() {
            return Ok(());
        }
        let far_start = if self.partition.is_lattice(cell) {
            f64::MAX.sqrt()
        } else {
            self.further(cell, FAR_OUT)
        };
        let far_end = cell.moved_to(Span::new(far_start, cell.span.end()));
        self.partition.check_finite(&far_end)
    }

    /// Estimates of the components' integrals over a cell, if its samples are negligible and, on a ray, falling.
    fn negligible_by_samples(
        &mut self,
        cell: &Cell,
        ground: Ground,
    ) -> Outcome<Option<PerOutput<f64>>> {
        if ground == Ground::VanishingWeights {
            self.check_fallen_before(cell)?;
        }
        self.check_far_end(cell)?;

        let start = cell.span.start();
        let log2_length = self.log2_sample_length(cell, start);
        let at_start = match ground {
            Ground::VanishingWeights => Vec::new(),
            Ground::FaintRay => self.sample(cell, R::exact(start))?.unwrap_or_default(),
        };

        // Where rounding is about to hide the values, going on would only add error. What is left out then counts as
        // error, and so asks for more precision.
        let signal = self.component_share(at_start.iter().map(significant_size));
        let noise = self.component_share(at_start.iter().map(Real::log2_radius));
        if signal + log2_length > self.tolerance && signal > noise + NEAR_NOISE {
            return Ok(None);
        }
        let allowed_share = self.tolerance.max(signal + log2_length + 1.0);

        let masses = at_start
            .iter()
            .map(|value| value.log2_bound() + log2_length);
        let mut masses: PerOutput<f64> = masses.collect();
        masses.resize(self.partition.component_sizes().len(), f64::NEG_INFINITY);
        self.raised_by_samples(cell, masses, allowed_share)
    }

    /// `masses`, raised to what each sample of a cell stands for. It is `None` if one is above `allowed_share` of its
    /// size, or is still rising at a ray's last sample with digits.
    fn raised_by_samples(
        &mut self,
        cell: &Cell,
        mut masses: PerOutput<f64>,
        allowed_share: f64,
    ) -> Outcome<Option<PerOutput<f64>>> {
        let mut are_rising = vec![false; masses.len()];
        for t in self.sample_places(cell) {
            let is_along_ray = cell.span.is_ray() && t != cell.span.start();
            let components = self.partition.components_at(cell, t)?;
            for (index, component) in components.iter().enumerate() {
                if component.is_noise() {
                    continue;
                }

                let mass = component.bound + self.log2_sample_length(cell, t);
                let size = self.partition.component_sizes()[index];
                if mass - size.max(self.partition.sizes[0]) > RUNAWAY {
                    return Err(Failure::Unconverged);
                }
                if mass - size > allowed_share {
                    return Ok(None);
                }

                are_rising[index] =
                    is_along_ray && mass > masses[index] && masses[index].is_finite();
                masses[index] = masses[index].max(mass);
            }
        }
        Ok((!are_rising.contains(&true)).then_some(masses))
    }
}
