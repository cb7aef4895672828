//! Bounds on the integrand over a cell, along each of its sections: on a complex disc, which limits a rule's error, and
//! on the real axis, which limits the cell's mass.

use super::accuracy::WIDENING;
use super::bounds::{Magnitude, Masses, PerOutput, bounds_of, greatest};
use super::cell::Cell;
use super::failure::{Failure, Outcome};
use super::integrand::Purpose;
use super::partition::{Detail, Partition};
use super::section::{Profile, Section, Tracking};
use super::segment::Span;
use crate::real::{Interval, Real, WideInterval};
use crate::tape::enclosure::{Disc, Enclosure, Tail};

/// The orders of growth that a tail keeps, for each [`Detail`].
const LEADING_ORDERS: usize = 2;
const FULL_ORDERS: usize = 5;
/// A disc's bound that is within 2^this of its value at the centre is not worth improving.
const TIGHT: f64 = 6.0;
/// On a span that is wider than this in t, a bound on the real axis can be far below that on a disc.
const WIDE: f64 = 0.8;
/// On a lattice, where t is no logarithm, that width is counted in this share of the span's far end.
const LATTICE_UNIT: f64 = 0.25;
/// From this t on, a cell with no finite bound is also tried with tails in the distance, in place of its logarithm.
const FAR_FROM_BREAKPOINT: f64 = 2.0;

impl<R: Real> Partition<'_, '_, R> {
    /// A tape's outputs on the set `t`, along one section, without the densities' signs that come first. It fails if
    /// one of those is proved negative inside the support.
    fn outputs<E: Enclosure>(
        &mut self,
        purpose: Purpose,
        segment: usize,
        t: E,
        section: &Section,
        tracking: Tracking,
    ) -> Outcome<Vec<E>> {
        let mut place = self.segments[segment].enclosed_place(t);
        place.log_jacobian = place.log_jacobian + E::constant(WideInterval::of(&self.log_jacobian));
        let region = section.region(self.evaluator, place, tracking)?;
        let mut outputs = self.evaluator.enclose(purpose, &region)?;

        // A section may leave the support, and a lattice is enclosed between its terms. There a sign means nothing.
        let is_inside = section.is_empty() && !self.segments[segment].is_lattice();
        let is_negative = outputs
            .drain(..self.integrand().densities())
            .any(|sign| sign.sign().is_some_and(|sign| sign.is_lt()));
        if is_negative && is_inside {
            return Err(Failure::Negative);
        }

        if purpose == Purpose::Weights {
            outputs.truncate(self.weights);
        }
        Ok(outputs)
    }

    /// The outputs on the disc `t`, times 2^`log2_width`: the greatest over a profile's sections, each tracked in the
    /// way that gives the lowest bound.
    fn on_disc(
        &mut self,
        purpose: Purpose,
        segment: usize,
        profile: &Profile,
        t: Disc,
        log2_width: f64,
    ) -> Outcome<PerOutput<Magnitude>> {
        let mut highest: PerOutput<Magnitude> = PerOutput::new();
        for section in &profile.sections {
            let mut best = PerOutput::new();
            for tracking in section.trackings() {
                let discs = self.outputs(purpose, segment, t, section, *tracking)?;
                let magnitudes = discs
                    .iter()
                    .map(|disc| section.magnitude(*disc, log2_width));
                let magnitudes: PerOutput<Magnitude> = magnitudes.collect();
                if best.is_empty() || greatest(bounds_of(&magnitudes)) < greatest(bounds_of(&best))
                {
                    best = magnitudes;
                }
            }

            if highest.is_empty() {
                highest = best;
            } else {
                for (highest, magnitude) in highest.iter_mut().zip(best) {
                    *highest = highest.max(magnitude);
                }
            }
        }
        Ok(highest)
    }

    /// The coordinate of a finite cell, on a disc `widening` times as wide.
    fn disc(&self, cell: &Cell, widening: f64) -> Disc {
        let Span { low, high } = cell.span;
        let is_lattice = self.is_lattice(cell);
        if is_lattice && high - low == 1.0 {
            return Disc::number(low);
        }

        let last = high - f64::from(is_lattice);
        let centre = (Interval::point(low) + Interval::point(last)) * Interval::point(0.5);
        Disc::affine(centre.mid(), widening * (high - low) / 2.0, centre.radius())
    }

    /// The outputs on the disc that bounds a rule's error, times the cell's width.
    pub(super) fn on_rule_disc(
        &mut self,
        purpose: Purpose,
        cell: &Cell,
    ) -> Outcome<PerOutput<Magnitude>> {
        let t = self.disc(cell, WIDENING);
        let log2_width = cell.span.log2_width();
        self.on_disc(purpose, cell.segment, &cell.profiles.middle, t, log2_width)
    }

    /// The outputs at one place, in double precision with an exponent that does not overflow.
    pub(super) fn at_place(
        &mut self,
        purpose: Purpose,
        cell: &Cell,
        t: f64,
    ) -> Outcome<PerOutput<Magnitude>> {
        self.on_disc(
            purpose,
            cell.segment,
            &cell.profiles.middle,
            Disc::number(t),
            0.0,
        )
    }

    /// The first density at one place.
    pub(super) fn density_at(&mut self, cell: &Cell, t: f64) -> Outcome<Magnitude> {
        Ok(self.at_place(Purpose::Weights, cell, t)?[0])
    }

    /// The components at one place.
    pub(super) fn components_at(&mut self, cell: &Cell, t: f64) -> Outcome<PerOutput<Magnitude>> {
        let mut outputs = self.at_place(Purpose::Whole, cell, t)?;
        outputs.drain(..self.weights);
        Ok(outputs)
    }

    /// The outputs where a profile was made.
    pub(super) fn at_profile(
        &mut self,
        purpose: Purpose,
        segment: usize,
        profile: &Profile,
    ) -> Outcome<PerOutput<Magnitude>> {
        self.on_disc(purpose, segment, profile, Disc::number(profile.t), 0.0)
    }

    /// The greatest value of each weight at one place, on any of a cell's sections that is inside the support.
    pub(super) fn greatest_weights_at(&mut self, cell: &Cell, t: f64) -> Outcome<PerOutput<f64>> {
        let t = Disc::number(t);
        let mut values = PerOutput::from_elem(f64::NEG_INFINITY, self.weights);
        for section in cell.sections() {
            for tracking in section.trackings() {
                if !section.stays_inside(*tracking) {
                    continue;
                }
                let discs = self.outputs(Purpose::Weights, cell.segment, t, section, *tracking)?;
                for (value, disc) in values.iter_mut().zip(discs) {
                    let weight = section.magnitude(disc, 0.0);
                    if !weight.is_noise() {
                        *value = value.max(weight.centre);
                    }
                }
            }
        }
        Ok(values)
    }

    /// The greatest of each bound over a cell's sections, and over those ways to track them in which it is finite.
    /// `masses_of` makes the bounds from the outputs on the set `t`.
    fn over_sections<E: Enclosure>(
        &mut self,
        purpose: Purpose,
        cell: &Cell,
        t: E,
        mut masses_of: impl FnMut(Vec<E>) -> Masses,
    ) -> Outcome<Masses> {
        let mut whole = Masses {
            decay: f64::INFINITY,
            is_steady: !self.is_outer(),
            ..Masses::default()
        };
        for section in cell.sections() {
            let mut bounds = PerOutput::new();
            for tracking in section.trackings() {
                let masses =
                    masses_of(self.outputs(purpose, cell.segment, t, section, *tracking)?);
                bounds.resize(masses.bounds.len(), f64::INFINITY);
                for (bound, other) in bounds.iter_mut().zip(masses.bounds) {
                    *bound = greater_finite(*bound, other);
                }

                whole.decay = whole.decay.min(masses.decay);
                whole.is_steady &= masses.is_steady;
                if section.stays_inside(*tracking) {
                    whole.infinite.extend(masses.infinite);
                }
            }

            whole.bounds.resize(bounds.len(), f64::NEG_INFINITY);
            for (highest, bound) in whole.bounds.iter_mut().zip(bounds) {
                *highest = highest.max(bound + section.log2_breadth + section.log2_slack);
            }
        }

        for output in &whole.infinite {
            whole.bounds[*output] = f64::INFINITY;
        }
        Ok(whole)
    }

    /// Bounds on the masses over a cell, by tails with `N` orders of growth in the logarithm of the distance.
    fn masses_by_tails<const N: usize>(
        &mut self,
        purpose: Purpose,
        cell: &Cell,
    ) -> Outcome<Masses> {
        let span = cell.span;
        let is_lattice = self.is_lattice(cell);
        let variable = self.segment(cell).tail_variable::<N>(span);
        let t = self.segment(cell).tail_coordinate(variable);

        self.over_sections(purpose, cell, t, |mut tails| {
            if !is_lattice {
                let mut masses = Masses::of_tails(&tails, variable, &[]);
                masses.is_steady =
                    purpose == Purpose::Weights && tails.iter().all(|tail| tail.falls_steadily());
                return masses;
            }

            let greatest_terms = tails.iter().map(|tail| tail.log2_bound());
            if !span.is_ray() {
                return Masses::new(greatest_terms.map(|term| term + span.log2_width()));
            }

            // The variable is log(t + 1), whose Jacobian a lattice's tapes do not have.
            let greatest_terms: PerOutput<f64> = greatest_terms.collect();
            for tail in &mut tails {
                *tail = *tail * variable.exp();
            }
            Masses::of_tails(&tails, variable, &greatest_terms)
        })
    }

    /// Far from a breakpoint, by tails in the distance itself. They can compare exponentials of it, as exp(x) with
    /// exp(2x).
    fn masses_by_distance(&mut self, purpose: Purpose, cell: &Cell) -> Outcome<Masses> {
        let is_lattice = self.is_lattice(cell);
        let ends = Interval::new(cell.span.low, cell.span.high);
        let ends = if is_lattice { ends } else { ends.exp() };
        let distance = Tail::<LEADING_ORDERS>::variable(ends.low(), ends.high());
        let t = if is_lattice {
            distance
        } else {
            distance.ln_abs()
        };

        self.over_sections(purpose, cell, t, |mut tails| {
            let mut greatest_terms: PerOutput<f64> = PerOutput::new();
            for tail in &mut tails {
                if is_lattice {
                    greatest_terms.push(tail.log2_bound());
                } else {
                    // This takes the Jacobian of t back out.
                    *tail = *tail * distance.recip();
                }
            }

            // A rate of fall in the distance is none in t.
            Masses {
                decay: 0.0,
                ..Masses::of_tails(&tails, distance, &greatest_terms)
            }
        })
    }

    /// Bounds on the integrals over a cell. Costlier enclosures are tried only while the cheaper ones leave room.
    pub(super) fn masses(
        &mut self,
        purpose: Purpose,
        cell: &Cell,
        detail: Detail,
    ) -> Outcome<Masses> {
        if cell.span.is_ray() {
            self.ray_masses(purpose, cell, detail)
        } else {
            self.finite_masses(purpose, cell)
        }
    }

    /// Tries short tails, then long ones if `detail` allows, then tails in the distance, until all bounds are finite.
    fn ray_masses(&mut self, purpose: Purpose, ray: &Cell, detail: Detail) -> Outcome<Masses> {
        let mut masses = self.masses_by_tails::<LEADING_ORDERS>(purpose, ray)?;
        if detail == Detail::Full && !masses.are_finite() {
            masses.tighten(self.masses_by_tails::<FULL_ORDERS>(purpose, ray)?);
        }

        let is_undecided = !masses.are_finite() && masses.infinite.is_empty();
        if is_undecided && ray.span.low >= FAR_FROM_BREAKPOINT {
            masses.tighten(self.masses_by_distance(purpose, ray)?);
        }
        Ok(masses)
    }

    /// The cell's width times the bound on the disc that just covers it, tightened by tails if it is loose or
    /// infinite.
    fn finite_masses(&mut self, purpose: Purpose, cell: &Cell) -> Outcome<Masses> {
        let log2_width = cell.span.log2_width();
        let mut spread = 0.0f64;
        let mut masses = self.over_sections(purpose, cell, self.disc(cell, 1.0), |discs| {
            let mut masses = Masses::default();
            for disc in discs {
                let magnitude = Magnitude::of(disc, log2_width, 0.0);
                spread = spread.max(magnitude.spread());
                masses.bounds.push(magnitude.bound);
            }
            masses
        })?;

        let unit = if self.is_lattice(cell) {
            LATTICE_UNIT * cell.span.high
        } else {
            1.0
        };
        let is_loose = spread > TIGHT && cell.span.width() > WIDE * unit;
        if is_loose || !masses.are_finite() {
            masses.tighten(self.masses_by_tails::<LEADING_ORDERS>(purpose, cell)?);
        }
        if cell.span.low >= FAR_FROM_BREAKPOINT && !masses.are_finite() {
            masses.tighten(self.masses_by_distance(purpose, cell)?);
        }
        Ok(masses)
    }

    /// Bounds on the components' integrals over a cell. It fails if one is proved infinite.
    pub(super) fn component_masses(&mut self, cell: &Cell, detail: Detail) -> Outcome<Masses> {
        let weights = self.integrand().weights;
        let mut masses = self.masses(Purpose::Whole, cell, detail)?;
        if masses.infinite.iter().any(|output| *output >= weights) {
            return Err(Failure::Diverges);
        }
        masses.bounds.drain(..weights);
        Ok(masses)
    }

    /// Fails if a component's integral along a ray is proved infinite.
    pub(super) fn check_finite(&mut self, ray: &Cell) -> Outcome<()> {
        self.component_masses(ray, Detail::Full).map(drop)
    }

    /// A bound on every weight over a cell, without the Jacobian of its coordinate.
    pub(super) fn greatest_weight(&mut self, cell: &Cell) -> Outcome<f64> {
        let segment = self.segment(cell);
        let t = segment.tail_coordinate(segment.tail_variable::<FULL_ORDERS>(cell.span));
        let per_length = (-segment.enclosed_place(t).log_jacobian).exp();

        let highest = self.over_sections(Purpose::Weights, cell, t, |weights| {
            Masses::new(
                weights
                    .iter()
                    .map(|weight| (*weight * per_length).log2_bound()),
            )
        })?;
        Ok(greatest(highest.bounds))
    }
}

/// The greater of two bounds, unless only the lesser is finite.
fn greater_finite(a: f64, b: f64) -> f64 {
    if a.max(b) < f64::INFINITY {
        a.max(b)
    } else {
        a.min(b)
    }
}
