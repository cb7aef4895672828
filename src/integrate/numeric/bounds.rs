//! What the enclosures say about a tape's outputs on one cell. All sizes are binary logarithms.

use std::f64::consts::LOG2_E;

use smallvec::SmallVec;

use super::Purpose;
use super::cover::{Cell, Cover};
use super::failure::{Failure, Outcome};
use super::section::{Course, Section, Survey};
use super::segment::Stretch;
use crate::real::{Interval, Real};
use crate::tape::enclosure::{Disc, Enclosure, Tail};

/// A rule's error is bounded on a disc this many times as wide as its stretch.
pub(super) const WIDENING: f64 = 2.0;
/// A disc's bound that is within this of its value at the centre is not worth improving.
const TIGHT: f64 = 6.0;
/// On a stretch that is wider than this, a bound on the real axis can be far below that on a disc.
const WIDE: f64 = 0.8;
/// A function that falls faster than exp(−this × t) falls faster than any power that a score grows by.
const STEEP_RATE: f64 = 30.0;
/// From this t on, a cell is worth tails in the distance itself.
const FAR_FROM_MARK: f64 = 2.0;
/// A value has digits if its rounding error is this far below it.
const SIGNIFICANT: f64 = 4.0;

pub(super) type PerOutput<T> = SmallVec<[T; 4]>;

/// One output on a disc.
#[derive(Clone, Copy, Debug)]
pub(super) struct Height {
    pub bound: f64,
    pub centre: f64,
    /// The part of the bound that is not linear. At a point, that is the rounding error.
    pub remainder: f64,
}

impl Height {
    const ZERO: Self = Self {
        bound: f64::NEG_INFINITY,
        centre: f64::NEG_INFINITY,
        remainder: f64::NEG_INFINITY,
    };

    fn of(disc: Disc, section: &Section, log2_width: f64) -> Self {
        if !disc.is_known() {
            return Self {
                bound: f64::INFINITY,
                remainder: f64::INFINITY,
                ..Self::ZERO
            };
        }

        let scale = log2_width + section.log2_breadth;
        Self {
            bound: disc.log2_bound() + scale + section.log2_slack,
            centre: disc.log2_at_centre() + scale,
            remainder: disc.log2_remainder() + scale,
        }
    }

    fn max(self, other: Self) -> Self {
        Self {
            bound: self.bound.max(other.bound),
            centre: self.centre.max(other.centre),
            remainder: self.remainder.max(other.remainder),
        }
    }

    /// How far the bound is above the value at the centre.
    pub(super) fn spread(self) -> f64 {
        if self.bound == f64::NEG_INFINITY {
            0.0
        } else {
            self.bound - self.centre
        }
    }

    /// How many bits of a value at a point were lost to cancellation.
    pub(super) fn lost_bits(self) -> f64 {
        self.remainder - self.centre + f64::from(f64::MANTISSA_DIGITS)
    }

    /// Whether a value at a point is lost in rounding.
    pub(super) fn is_noise(self) -> bool {
        self.remainder > self.centre - SIGNIFICANT
    }
}

/// Bounds on the integrals of the outputs' absolute values, over a cell.
#[derive(Clone, Debug, Default)]
pub(super) struct Masses {
    pub bounds: PerOutput<f64>,
    /// The outputs whose integrals are proved infinite.
    pub infinite: PerOutput<usize>,
    /// On a ray, all fall at least about as fast as exp(−`decay` |t|).
    pub decay: f64,
    /// Whether they do so steadily, so that the bounds on the rest of the ray follow from these.
    pub is_steady: bool,
}

impl Masses {
    /// The integrals of `tails` in their variable or, with bounds on their greatest terms, their sums.
    fn of_tails<const N: usize>(
        tails: &[Tail<N>],
        variable: Tail<N>,
        greatest_terms: PerOutput<f64>,
    ) -> Self {
        // An order of growth turns at most twice, so its sum is within twice its greatest term of its integral.
        let mut bounds: PerOutput<f64> = tails
            .iter()
            .map(|tail| tail.log2_integral(variable))
            .collect();
        bounds
            .iter_mut()
            .zip(greatest_terms)
            .for_each(|(bound, term)| *bound = bound.max(term + 1.0) + 1.0);

        let is_infinite = |output: &usize| {
            bounds[*output] == f64::INFINITY && tails[*output].has_infinite_integral()
        };
        let infinite = (0..tails.len()).filter(is_infinite).collect();
        let decay = tails
            .iter()
            .map(|tail| -tail.greatest_rate())
            .fold(f64::INFINITY, f64::min);
        Self {
            bounds,
            infinite,
            decay,
            is_steady: false,
        }
    }

    pub(super) fn are_finite(&self) -> bool {
        self.bounds.iter().all(|bound| *bound < f64::INFINITY)
    }

    /// Whether all fall faster than any power.
    pub(super) fn are_steep(&self) -> bool {
        self.decay > STEEP_RATE
    }

    /// Those of a steady ray, from a place this much further along it.
    pub(super) fn further(&self, distance: f64) -> Self {
        let fall = self.decay * distance * LOG2_E;
        Self {
            bounds: self.bounds.iter().map(|bound| bound - fall).collect(),
            ..self.clone()
        }
    }

    fn tighten(&mut self, other: Self) {
        self.bounds
            .iter_mut()
            .zip(other.bounds)
            .for_each(|(own, other)| *own = own.min(other));
        self.infinite.extend(other.infinite);
        self.decay = self.decay.max(other.decay);
    }
}

/// Whether a ray is worth tails that keep lower orders of growth.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    Leading,
    Full,
}

impl<R: Real> Cover<'_, '_, R> {
    /// The outputs that follow the densities' signs, along one section.
    fn outputs<E: Enclosure>(
        &mut self,
        purpose: Purpose,
        segment: usize,
        t: E,
        section: &Section,
        course: Course,
    ) -> Outcome<Vec<E>> {
        let region = self.along(segment, t, section, course)?;
        let mut outputs = self.walk.enclose(purpose, &region)?;

        // A section may leave the support, where the density's formula means nothing.
        let densities = self.walk.integrator.problem.densities.len();
        let is_negative = outputs
            .drain(..densities)
            .any(|sign| sign.sign().is_some_and(|sign| sign.is_lt()));
        if purpose == Purpose::Weights {
            outputs.truncate(self.weights);
        }
        let is_inside = section.is_empty() && !self.segments[segment].is_lattice();
        if is_negative && is_inside {
            Err(Failure::Negative)
        } else {
            Ok(outputs)
        }
    }

    /// The outputs on a disc, times 2^`log2_width`. Each section takes the course on which they vary least.
    fn on_disc(
        &mut self,
        purpose: Purpose,
        segment: usize,
        survey: &Survey,
        t: Disc,
        log2_width: f64,
    ) -> Outcome<PerOutput<Height>> {
        let mut highest = PerOutput::new();
        for section in &survey.sections {
            let mut best: Option<PerOutput<Height>> = None;
            for course in section.courses() {
                let discs = self.outputs(purpose, segment, t, section, *course)?;
                let heights: PerOutput<Height> = discs
                    .iter()
                    .map(|disc| Height::of(*disc, section, log2_width))
                    .collect();
                let top = |heights: &[Height]| {
                    heights
                        .iter()
                        .fold(f64::NEG_INFINITY, |top, own| own.bound.max(top))
                };
                if best.as_ref().is_none_or(|best| top(&heights) < top(best)) {
                    best = Some(heights);
                }
            }

            let heights = best.unwrap_or_default();
            if highest.is_empty() {
                highest = heights;
            } else {
                highest
                    .iter_mut()
                    .zip(heights)
                    .for_each(|(highest, own)| *highest = highest.max(own));
            }
        }
        Ok(highest)
    }

    /// The coordinate of a finite stretch, on a disc `widening` times as wide.
    fn disc(&self, cell: &Cell, widening: f64) -> Disc {
        let Stretch { low, high } = cell.stretch;
        let is_lattice = self.segments[cell.segment].is_lattice();
        if is_lattice && high - low == 1.0 {
            return Disc::number(low);
        }

        let centre = (Interval::point(low) + Interval::point(high - f64::from(is_lattice)))
            * Interval::point(0.5);
        Disc::affine(centre.mid(), widening * (high - low) / 2.0, centre.radius())
    }

    /// The outputs on the disc that bounds a rule's error, times the cell's width.
    pub(super) fn heights(&mut self, purpose: Purpose, cell: &Cell) -> Outcome<PerOutput<Height>> {
        self.on_disc(
            purpose,
            cell.segment,
            &cell.middle,
            self.disc(cell, WIDENING),
            cell.stretch.width().log2(),
        )
    }

    /// The outputs at one place, in double precision with an exponent that does not overflow.
    pub(super) fn probe(
        &mut self,
        purpose: Purpose,
        cell: &Cell,
        t: f64,
    ) -> Outcome<PerOutput<Height>> {
        self.on_disc(purpose, cell.segment, &cell.middle, Disc::number(t), 0.0)
    }

    /// The outputs where a survey was made.
    pub(super) fn on_survey(
        &mut self,
        purpose: Purpose,
        segment: usize,
        survey: &Survey,
    ) -> Outcome<PerOutput<Height>> {
        self.on_disc(purpose, segment, survey, Disc::number(survey.t), 0.0)
    }

    /// The greatest value of each weight at one place, on any of a cell's sections that is inside the support.
    pub(super) fn greatest_at(&mut self, cell: &Cell, t: f64) -> Outcome<PerOutput<f64>> {
        let mut greatest = PerOutput::from_elem(f64::NEG_INFINITY, self.weights);
        for section in cell.sections() {
            for course in section
                .courses()
                .iter()
                .filter(|course| section.stays_inside(**course))
            {
                let discs = self.outputs(
                    Purpose::Weights,
                    cell.segment,
                    Disc::number(t),
                    section,
                    *course,
                )?;
                let heights = discs.into_iter().map(|disc| Height::of(disc, section, 0.0));
                for (greatest, height) in greatest
                    .iter_mut()
                    .zip(heights)
                    .filter(|(_, height)| !height.is_noise())
                {
                    *greatest = greatest.max(height.centre);
                }
            }
        }
        Ok(greatest)
    }

    /// The greatest of each bound over all sections, and over those courses on which it is finite.
    fn over_sections(
        &mut self,
        cell: &Cell,
        mut along: impl FnMut(&mut Self, &Section, Course) -> Outcome<Masses>,
    ) -> Outcome<Masses> {
        let mut whole = Masses {
            decay: f64::INFINITY,
            is_steady: !self.is_outer(),
            ..Masses::default()
        };
        for section in cell.sections() {
            let mut bounds = PerOutput::new();
            for course in section.courses() {
                let own = along(self, section, *course)?;
                bounds.resize(own.bounds.len(), f64::INFINITY);
                for (bound, own) in bounds.iter_mut().zip(own.bounds) {
                    *bound = if bound.max(own) < f64::INFINITY {
                        bound.max(own)
                    } else {
                        bound.min(own)
                    };
                }

                whole.decay = whole.decay.min(own.decay);
                whole.is_steady &= own.is_steady;
                if section.stays_inside(*course) {
                    whole.infinite.extend(own.infinite);
                }
            }

            whole.bounds.resize(bounds.len(), f64::NEG_INFINITY);
            for (greatest, own) in whole.bounds.iter_mut().zip(bounds) {
                *greatest = greatest.max(own + section.log2_breadth + section.log2_slack);
            }
        }

        whole
            .infinite
            .iter()
            .for_each(|output| whole.bounds[*output] = f64::INFINITY);
        Ok(whole)
    }

    fn masses_by_tails<const N: usize>(
        &mut self,
        purpose: Purpose,
        cell: &Cell,
    ) -> Outcome<Masses> {
        let stretch = cell.stretch;
        let segment = &self.segments[cell.segment];
        let is_lattice = segment.is_lattice();
        let variable = segment.tail_variable::<N>(stretch);
        let t = segment.tail_coordinate(variable);

        self.over_sections(cell, |cover, section, course| {
            let mut tails = cover.outputs(purpose, cell.segment, t, section, course)?;
            if is_lattice && !stretch.is_ray() {
                let bounds = tails
                    .iter()
                    .map(|tail| tail.log2_bound() + stretch.width().log2())
                    .collect();
                return Ok(Masses {
                    bounds,
                    ..Masses::default()
                });
            }

            let mut greatest_terms = PerOutput::new();
            if is_lattice {
                greatest_terms.extend(tails.iter().map(|tail| tail.log2_bound()));
                tails
                    .iter_mut()
                    .for_each(|tail| *tail = *tail * variable.exp());
            }
            let is_steady = purpose == Purpose::Weights
                && !is_lattice
                && tails.iter().all(|tail| tail.falls_steadily());
            Ok(Masses {
                is_steady,
                ..Masses::of_tails(&tails, variable, greatest_terms)
            })
        })
    }

    /// Far from a mark, by tails in the distance itself. They can compare exponentials of it, as exp(x) with exp(2x).
    fn masses_by_distance(&mut self, purpose: Purpose, cell: &Cell) -> Outcome<Masses> {
        let is_lattice = self.segments[cell.segment].is_lattice();
        let ends = Interval::new(cell.stretch.low, cell.stretch.high);
        let ends = if is_lattice { ends } else { ends.exp() };
        let distance = Tail::<2>::variable(ends.low(), ends.high());
        let t = if is_lattice {
            distance
        } else {
            distance.ln_abs()
        };

        self.over_sections(cell, |cover, section, course| {
            let mut tails = cover.outputs(purpose, cell.segment, t, section, course)?;
            if !is_lattice {
                tails
                    .iter_mut()
                    .for_each(|tail| *tail = *tail * distance.recip());
            }
            let greatest_terms = if is_lattice {
                tails.iter().map(|tail| tail.log2_bound()).collect()
            } else {
                PerOutput::new()
            };
            Ok(Masses {
                decay: 0.0,
                ..Masses::of_tails(&tails, distance, greatest_terms)
            })
        })
    }

    /// Bounds on the integrals over a cell, from its values on the real axis.
    pub(super) fn masses(
        &mut self,
        purpose: Purpose,
        cell: &Cell,
        detail: Detail,
    ) -> Outcome<Masses> {
        if cell.stretch.is_ray() {
            let mut masses = self.masses_by_tails::<2>(purpose, cell)?;
            if detail == Detail::Full && !masses.are_finite() {
                masses.tighten(self.masses_by_tails::<5>(purpose, cell)?);
            }
            if cell.stretch.low >= FAR_FROM_MARK
                && !masses.are_finite()
                && masses.infinite.is_empty()
            {
                masses.tighten(self.masses_by_distance(purpose, cell)?);
            }
            return Ok(masses);
        }

        let t = self.disc(cell, 1.0);
        let log2_width = cell.stretch.width().log2();
        let mut spread = 0.0f64;
        let mut masses = self.over_sections(cell, |cover, section, course| {
            let discs = cover.outputs(purpose, cell.segment, t, section, course)?;
            let heights = discs
                .iter()
                .map(|disc| Height::of(*disc, &Section::EMPTY, log2_width));
            let bounds = heights
                .inspect(|height| spread = spread.max(height.spread()))
                .map(|height| height.bound);
            Ok(Masses {
                bounds: bounds.collect(),
                ..Masses::default()
            })
        })?;

        let unit = if self.segments[cell.segment].is_lattice() {
            cell.stretch.high / 4.0
        } else {
            1.0
        };
        if !masses.are_finite() || (spread > TIGHT && cell.stretch.width() > WIDE * unit) {
            masses.tighten(self.masses_by_tails::<2>(purpose, cell)?);
        }
        if cell.stretch.low >= FAR_FROM_MARK && !masses.are_finite() {
            masses.tighten(self.masses_by_distance(purpose, cell)?);
        }
        Ok(masses)
    }

    /// A bound on every weight over a cell, without the Jacobian of its coordinate.
    pub(super) fn greatest_weight(&mut self, cell: &Cell) -> Outcome<f64> {
        let segment = &self.segments[cell.segment];
        let t = segment.tail_coordinate(segment.tail_variable::<5>(cell.stretch));
        let per_length = (-segment.enclosed_place(t).log_jacobian).exp();

        let greatest = self.over_sections(cell, |cover, section, course| {
            let weights = cover.outputs(Purpose::Weights, cell.segment, t, section, course)?;
            let bounds = weights
                .iter()
                .map(|weight| (*weight * per_length).log2_bound())
                .collect();
            Ok(Masses {
                bounds,
                ..Masses::default()
            })
        })?;
        Ok(greatest
            .bounds
            .into_iter()
            .fold(f64::NEG_INFINITY, f64::max))
    }
}
