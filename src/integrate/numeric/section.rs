//! Curves through the peaks in the later variables, along which an earlier variable's integrand is bounded.
//!
//! An enclosure varies in one variable. For an outer variable it is therefore taken with the inner ones on their
//! peaks, which a search finds at the ends and the middle of each cell.

use std::f64::consts::{LN_2, TAU};
use std::rc::Rc;

use super::bounds::PerOutput;
use super::cover::{Cell, Cover, least_mass};
use super::failure::{Failure, Outcome};
use super::segment::Segment;
use super::walk::{Region, Walk};
use super::{Offset, Purpose, Side};
use crate::real::{Real, WideInterval};
use crate::tape::enclosure::Enclosure;

/// Peaks are looked for down to 2^−this of the highest.
const SEARCH_DEPTH: f64 = 4.0;
/// The most cells for one weight's peaks, where they guide an outer variable.
const MAX_SEARCH_CELLS: usize = 160;
/// The most cells for the highest peak of all.
const MAX_SCALE_CELLS: usize = 4000;

/// The terms of a sum this short may be unrelated, as the classes of a mixture are, so each is a peak.
const UNRELATED_TERMS: f64 = 8.0;
/// A peak's cell whose bound is looser than 2^this says nothing about how far off the peak its centre is.
const MAX_SLACK: f64 = 12.0;

/// How a section's inner variables move as the outer one does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Course {
    /// Each stays at its distance from its mark.
    Level,
    /// Each keeps its distance in its [`Unit`] or, where that is one, its ratio to the outer variable's distance.
    Following,
}

/// What an inner variable's distance from its mark is a multiple of.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    One,
    HalfwayTo {
        mark: usize,
    },
    /// Its standard deviation, where it is normal.
    Deviation,
}

/// Where one inner variable is.
#[derive(Clone, Copy, PartialEq)]
struct Leg {
    side: Side,
    unit: Unit,
    t: f64,
    input: f64,
    log_jacobian: f64,
}

#[derive(Clone, PartialEq)]
pub(super) struct Section {
    legs: Vec<Leg>,
    /// The outer variable's input where the peak was found.
    found_at: f64,
    /// log₂ of the peak's mass over its value on the section.
    pub log2_breadth: f64,
    /// log₂ of how many times more than that the mass may be.
    pub log2_slack: f64,
}

/// The peaks in the later variables, at one value of an earlier one.
pub(super) struct Survey {
    pub t: f64,
    /// There are none if the later variables' ranges are undefined there.
    pub sections: Vec<Section>,
    /// log₂ of about each weight's integral over the later variables.
    pub values: PerOutput<f64>,
}

/// A section, with log₂ of about the mass of its peak.
struct Peak {
    section: Section,
    log2_mass: f64,
}

impl Peak {
    /// That of a normal variable, whose mass is the same multiple of its value at any fixed number of deviations.
    fn of_normal(log_deviation: f64) -> Self {
        /// No score of a normal distribution vanishes at this many.
        const DEVIATIONS: f64 = 1.3;

        let t = DEVIATIONS.ln();
        let input = log_deviation + t;
        let side = Some(Offset {
            mark: 0,
            direction: 1,
        });
        let legs = vec![Leg {
            side,
            unit: Unit::Deviation,
            t,
            input,
            log_jacobian: input,
        }];
        let log2_breadth = (TAU.sqrt() * (DEVIATIONS * DEVIATIONS / 2.0).exp() / DEVIATIONS).log2();
        Self {
            section: Section {
                legs,
                log2_breadth,
                ..Section::EMPTY
            },
            log2_mass: 0.0,
        }
    }
}

impl Survey {
    /// That of the innermost variable, everywhere.
    pub(super) fn empty() -> Self {
        Self {
            t: 0.0,
            sections: vec![Section::EMPTY],
            values: PerOutput::new(),
        }
    }
}

impl Section {
    /// That of the innermost variable.
    pub(super) const EMPTY: Self = Self {
        legs: Vec::new(),
        found_at: 0.0,
        log2_breadth: 0.0,
        log2_slack: 0.0,
    };

    pub(super) fn is_empty(&self) -> bool {
        self.legs.is_empty()
    }

    pub(super) fn courses(&self) -> &'static [Course] {
        let can_follow = self
            .legs
            .iter()
            .any(|leg| leg.side.is_some() && leg.unit != Unit::Deviation);
        if can_follow {
            &[Course::Level, Course::Following]
        } else {
            &[Course::Level]
        }
    }

    /// Whether a course is sure to stay in the support, so that an infinite integral along it makes the whole one so.
    pub(super) fn stays_inside(&self, course: Course) -> bool {
        course == Course::Following
            || self
                .legs
                .iter()
                .all(|leg| !matches!(leg.unit, Unit::HalfwayTo { .. }))
    }

    /// Runs `work` with the inner variables on the section, and passes it the logarithm of the Jacobian.
    pub(super) fn visit<R: Real, T>(
        &self,
        walk: &mut Walk<'_, R>,
        log_jacobian: R,
        work: impl FnOnce(&mut Walk<'_, R>, R) -> T,
    ) -> T {
        match self.legs.get(self.legs.len() - walk.levels_left()) {
            Some(leg) => walk.within(leg.side, R::exact(leg.input), |walk| {
                self.visit(walk, log_jacobian + leg.log_jacobian, work)
            }),
            None => work(walk, log_jacobian),
        }
    }
}

/// The logarithm of about the first density's mass, or zero if none is found.
pub(super) fn log_scale<R: Real>(walk: &mut Walk<'_, R>) -> Outcome<f64> {
    let peaks = peaks(walk, 1, 0.0, MAX_SCALE_CELLS)?;
    let highest = peaks
        .iter()
        .map(|peak| peak.log2_mass)
        .fold(f64::NEG_INFINITY, f64::max);
    Ok(if highest.is_finite() {
        (highest * LN_2).round()
    } else {
        0.0
    })
}

/// The peaks of the first `weights` in the variables that are left, down to 2^−`depth` of the highest of each.
fn peaks<R: Real>(
    walk: &mut Walk<'_, R>,
    weights: usize,
    depth: f64,
    max_cells: usize,
) -> Outcome<Vec<Peak>> {
    if let Some(log_deviation) = walk.normal_log_deviation()? {
        return Ok(vec![Peak::of_normal(log_deviation.mid())]);
    }

    let mut cover = Cover::new(
        walk,
        R::exact(0.0),
        vec![f64::NEG_INFINITY; weights],
        weights,
        max_cells,
    )?;
    let mut cells = Vec::new();
    for segment in 0..cover.segments.len() {
        for stretch in cover.segments[segment].stretches() {
            cells.push(cover.first_cell(segment, stretch)?);
        }
    }

    let mut peaks: Vec<Peak> = Vec::new();
    for weight in 0..weights {
        cover.cells_left = max_cells;
        match cover.explore(&mut cells, weight, -depth) {
            // The peaks so far will do. If it is the whole work that ran out, the next step fails too.
            Ok(()) | Err(Failure::Exhausted) => {}
            Err(failure) => return Err(failure),
        }

        cells.sort_by(|a, b| {
            a.segment
                .cmp(&b.segment)
                .then(a.stretch.low.total_cmp(&b.stretch.low))
        });
        for peak in cover.local_maxima(&cells, weight, depth) {
            if peaks
                .iter()
                .all(|other| other.section.legs != peak.section.legs)
            {
                peaks.push(peak);
            }
        }
    }

    // Where there is no mass, any curve shows whether some begins nearby.
    if peaks.is_empty() {
        let likeliest = cells
            .iter()
            .max_by(|a, b| a.masses.bounds[0].total_cmp(&b.masses.bounds[0]));
        peaks.extend(
            likeliest
                .into_iter()
                .flat_map(|cell| cover.through(cell, 0))
                .take(1),
        );
    }
    peaks.sort_by(|a, b| b.log2_mass.total_cmp(&a.log2_mass));

    Ok(peaks)
}

impl<R: Real> Cover<'_, '_, R> {
    pub(super) fn survey(&mut self, segment: usize, t: f64) -> Outcome<Rc<Survey>> {
        if let Some(empty) = &self.innermost {
            return Ok(empty.clone());
        }

        let place = self.segments[segment].place(R::exact(t));
        let found_at = place.input.mid();
        let weights = self.walk.integrator.weights + self.walk.integrator.bumps.len();
        let search = |walk: &mut Walk<'_, R>| peaks(walk, weights, SEARCH_DEPTH, MAX_SEARCH_CELLS);
        let peaks = match self.walk.within(place.side, place.input, search) {
            Err(Failure::Undefined) => Vec::new(),
            peaks => peaks?,
        };

        let sections = peaks
            .into_iter()
            .map(|peak| Section {
                found_at,
                ..peak.section
            })
            .collect();
        let mut survey = Survey {
            t,
            sections,
            values: PerOutput::new(),
        };
        survey.values = self
            .on_survey(Purpose::Weights, segment, &survey)?
            .iter()
            .map(|height| height.centre)
            .collect();
        survey.values.resize(self.weights, f64::NEG_INFINITY);
        Ok(Rc::new(survey))
    }

    /// The peaks among `cells`, which are in order.
    fn local_maxima(&self, cells: &[Cell], weight: usize, depth: f64) -> Vec<Peak> {
        let mass = |cell: &Cell| {
            cell.heights
                .as_ref()
                .map_or(f64::NEG_INFINITY, |heights| heights[weight].centre)
        };
        let value = |cell: &Cell| mass(cell) - cell.stretch.width().log2();
        let weighed: Vec<&Cell> = cells.iter().filter(|cell| mass(cell).is_finite()).collect();
        let highest = weighed
            .iter()
            .map(|cell| mass(cell))
            .fold(f64::NEG_INFINITY, f64::max);

        let is_peak = |index: &usize| {
            let cell = weighed[*index];
            let is_below = |neighbour: Option<usize>| {
                let other = neighbour.and_then(|neighbour| weighed.get(neighbour));
                other.is_some_and(|other| {
                    other.segment == cell.segment && value(other) > value(cell)
                })
            };
            let is_apart = matches!(self.segments[cell.segment], Segment::Lattice { count, .. } if count <= UNRELATED_TERMS);
            let is_summit = mass(cell) >= highest - depth
                && !is_below(index.checked_sub(1))
                && !is_below(Some(index + 1));
            is_apart || is_summit || mass(cell) == highest
        };
        (0..weighed.len())
            .filter(is_peak)
            .flat_map(|index| self.through(weighed[index], weight))
            .collect()
    }

    /// A cell's sections, with this variable put at its centre.
    fn through(&self, cell: &Cell, weight: usize) -> Vec<Peak> {
        let segment = &self.segments[cell.segment];
        let centre = if cell.stretch.is_ray() {
            cell.stretch.start()
        } else {
            segment.centre(cell.stretch).mid()
        };
        let t = if segment.is_lattice() {
            centre.floor()
        } else {
            centre
        };
        let place = segment.place(R::exact(t));
        let unit = match *segment {
            Segment::Distance {
                opposite: Some(mark),
                ..
            } => Unit::HalfwayTo { mark },
            _ => Unit::One,
        };
        let leg = Leg {
            side: place.side,
            unit,
            t,
            input: place.input.mid(),
            log_jacobian: place.log_jacobian.mid(),
        };

        let height = cell
            .heights
            .as_ref()
            .map(|heights| heights[weight])
            .filter(|height| height.centre.is_finite());
        let log2_mass = height.map_or(f64::NEG_INFINITY, |height| {
            least_mass(height.centre, height.spread())
        });
        let log2_breadth = height.map_or(0.0, |height| {
            log2_mass - height.centre + cell.stretch.width().log2()
        });
        let looseness = cell.masses.bounds[weight] - log2_mass;
        let log2_slack = if looseness > 0.0 {
            looseness.min(MAX_SLACK)
        } else {
            0.0
        };

        let extended = |inner: &Section| Section {
            legs: [&[leg], &inner.legs[..]].concat(),
            found_at: 0.0,
            log2_breadth: inner.log2_breadth + log2_breadth,
            log2_slack: log2_slack.max(inner.log2_slack),
        };
        cell.middle
            .sections
            .iter()
            .map(|inner| Peak {
                section: extended(inner),
                log2_mass,
            })
            .collect()
    }

    /// All the variables, as this one's coordinate runs over `t` and the inner ones take a course.
    pub(super) fn along<E: Enclosure>(
        &mut self,
        segment: usize,
        t: E,
        section: &Section,
        course: Course,
    ) -> Outcome<Region<E>> {
        let place = self.segments[segment].enclosed_place(t);
        let mut log_jacobian =
            place.log_jacobian + E::constant(WideInterval::of(&self.log_jacobian));
        let mut region = self.walk.region();
        region.push(place.side, place.input);

        for leg in &section.legs {
            let input = match (leg.side, leg.unit, course) {
                (_, Unit::Deviation, _) => {
                    self.walk.enclose(Purpose::Deviation, &region)?[0] + E::number(leg.t)
                }
                (Some(offset), Unit::HalfwayTo { mark }, Course::Following) => {
                    let marks = self.walk.enclose(Purpose::Marks, &region)?;
                    (marks[mark] - marks[offset.mark]).ln_abs() + E::number(leg.t - LN_2)
                }
                (Some(_), Unit::One, Course::Following) if place.side.is_some() => {
                    place.input + E::number(leg.input - section.found_at)
                }
                _ => E::number(leg.input),
            };
            log_jacobian = log_jacobian
                + if leg.side.is_some() {
                    input
                } else {
                    E::number(leg.log_jacobian)
                };
            region.push(leg.side, input);
        }
        Ok(region.with_log_jacobian(log_jacobian))
    }
}
