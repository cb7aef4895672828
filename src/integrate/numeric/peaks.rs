//! Finds the peaks of the weights in the variables that are not yet set. They place an outer variable's sections, and
//! give the scale of a whole integral.

use std::f64::consts::{LN_2, TAU};
use std::rc::Rc;

use super::bounds::{PerOutput, greatest};
use super::breakpoints::Offset;
use super::cell::Cell;
use super::evaluator::Evaluator;
use super::failure::{Failure, Outcome};
use super::integrand::Purpose;
use super::partition::Partition;
use super::section::{Inner, Profile, Section, Unit};
use super::segment::Segment;
use crate::real::Real;

/// The terms of a sum this short may be unrelated, as the classes of a mixture are, so each that the search
/// reaches is a peak.
const UNRELATED_TERMS: f64 = 8.0;
/// The most by which bounds along a section are raised, as log₂, because its cell's centre may miss the peak.
const MAX_SLACK: f64 = 12.0;
/// A normal variable's section lies this many standard deviations above its mean, where none of its scores vanishes.
const DEVIATIONS: f64 = 1.3;

/// How thoroughly peaks are looked for.
#[derive(Clone, Copy)]
pub(super) struct Thoroughness {
    /// They are found down to 2^−this of the highest.
    depth: f64,
    /// The most cells for each weight.
    max_cells: usize,
}

impl Thoroughness {
    /// For the sections of an outer variable, which need a search at every cut.
    pub(super) const PROFILE: Self = Self {
        depth: 4.0,
        max_cells: 160,
    };
    /// For the highest peak of all, which is looked for once.
    const SCALE: Self = Self {
        depth: 0.0,
        max_cells: 4000,
    };
}

/// A local maximum of a weight in the variables that are not yet set.
pub(super) struct Peak {
    pub section: Section,
    /// log₂ of about its mass.
    pub log2_mass: f64,
}

impl Peak {
    /// The peak of a normal variable, whose standard deviation is exp(`log_deviation`).
    fn of_normal(log_deviation: f64) -> Self {
        let t = DEVIATIONS.ln();
        let inner = Inner {
            unit: Unit::Deviation,
            t,
            offset: Some(Offset {
                breakpoint: 0,
                direction: 1,
            }),
            input: log_deviation + t,
            log_jacobian: log_deviation + t,
        };

        // At z deviations from the mean, the density in t = log z is z exp(−z²/2)/√(2π) of the mass.
        let breadth = TAU.sqrt() * (DEVIATIONS * DEVIATIONS / 2.0).exp() / DEVIATIONS;
        let section = Section {
            inner: vec![inner],
            log2_breadth: breadth.log2(),
            ..Section::EMPTY
        };
        Self {
            section,
            log2_mass: 0.0,
        }
    }
}

/// The natural logarithm of about the first density's mass, as a whole number, or zero if none is found.
pub(super) fn log_mass<R: Real>(evaluator: &mut Evaluator<'_, R>) -> Outcome<f64> {
    let peaks = find(evaluator, 1, Thoroughness::SCALE)?;
    let highest = greatest(peaks.iter().map(|peak| peak.log2_mass));
    if !highest.is_finite() {
        return Ok(0.0);
    }
    Ok((highest * LN_2).round())
}

/// The peaks of the first few `weights` in the variables that are left, the highest first.
pub(super) fn find<R: Real>(
    evaluator: &mut Evaluator<'_, R>,
    weights: usize,
    thoroughness: Thoroughness,
) -> Outcome<Vec<Peak>> {
    if let Some(log_deviation) = evaluator.normal_log_deviation()? {
        return Ok(vec![Peak::of_normal(log_deviation.mid())]);
    }

    let Thoroughness { depth, max_cells } = thoroughness;
    let no_sizes = vec![f64::NEG_INFINITY; weights];
    let mut partition = Partition::new(evaluator, R::exact(0.0), no_sizes, weights, max_cells)?;
    let mut cells = Vec::new();
    for segment in 0..partition.segments.len() {
        for span in partition.segments[segment].spans() {
            cells.push(partition.first_cell(segment, span)?);
        }
    }

    let mut peaks: Vec<Peak> = Vec::new();
    for weight in 0..weights {
        partition.cells_left = max_cells;
        match partition.locate_mass(&mut cells, weight, -depth) {
            // The peaks so far will do. If it is the whole work that ran out, the next step fails too.
            Ok(()) | Err(Failure::Exhausted) => {}
            Err(failure) => return Err(failure),
        }

        cells.sort_by(|a, b| {
            a.segment
                .cmp(&b.segment)
                .then(a.span.low.total_cmp(&b.span.low))
        });
        for peak in partition.local_maxima(&cells, weight, depth) {
            if peaks
                .iter()
                .all(|known| known.section.inner != peak.section.inner)
            {
                peaks.push(peak);
            }
        }
    }

    // Where there is no mass, any section shows whether some begins nearby.
    let by_bound = |a: &&Cell, b: &&Cell| a.masses.bounds[0].total_cmp(&b.masses.bounds[0]);
    if peaks.is_empty()
        && let Some(likeliest) = cells.iter().max_by(by_bound)
    {
        peaks.extend(partition.peaks_through(likeliest, 0).into_iter().take(1));
    }

    peaks.sort_by(|a, b| b.log2_mass.total_cmp(&a.log2_mass));
    Ok(peaks)
}

impl<R: Real> Partition<'_, '_, R> {
    /// The peaks in the later variables, with this one at `t`.
    pub(super) fn profile(&mut self, segment: usize, t: f64) -> Outcome<Rc<Profile>> {
        if let Some(innermost) = &self.innermost {
            return Ok(innermost.clone());
        }

        let place = self.segments[segment].place(R::exact(t));
        let found_at = place.input.mid();
        let weights = self.integrand().weights + self.integrand().mixture_parts.len();
        let search =
            |evaluator: &mut Evaluator<'_, R>| find(evaluator, weights, Thoroughness::PROFILE);
        let peaks = match self
            .evaluator
            .with_variable(place.offset, place.input, search)
        {
            Err(Failure::Undefined) => Vec::new(),
            peaks => peaks?,
        };

        let section = |peak: Peak| Section {
            found_at,
            ..peak.section
        };
        let mut profile = Profile {
            t,
            sections: peaks.into_iter().map(section).collect(),
            values: PerOutput::new(),
        };
        let weights = self.at_profile(Purpose::Weights, segment, &profile)?;
        profile.values = weights.iter().map(|weight| weight.centre).collect();
        profile.values.resize(self.weights, f64::NEG_INFINITY);
        Ok(Rc::new(profile))
    }

    /// The peaks of a weight among `cells`, which are in order, down to 2^−`depth` of the highest.
    fn local_maxima(&self, cells: &[Cell], weight: usize, depth: f64) -> Vec<Peak> {
        let mass = |cell: &Cell| match cell.known_weights().get(weight) {
            Some(magnitude) => magnitude.centre,
            None => f64::NEG_INFINITY,
        };
        let value = |cell: &Cell| mass(cell) - cell.span.log2_width();
        let cells: Vec<&Cell> = cells.iter().filter(|cell| mass(cell).is_finite()).collect();
        let highest = greatest(cells.iter().map(|cell| mass(cell)));

        let mut peaks = Vec::new();
        for (index, cell) in cells.iter().enumerate() {
            let neighbours = &cells[index.saturating_sub(1)..cells.len().min(index + 2)];
            let is_higher =
                |other: &&Cell| other.segment == cell.segment && value(other) > value(cell);
            let is_maximum = mass(cell) >= highest - depth && !neighbours.iter().any(is_higher);

            let is_apart = self.segment(cell).is_sum_of_at_most(UNRELATED_TERMS);
            if is_maximum || is_apart || mass(cell) == highest {
                peaks.extend(self.peaks_through(cell, weight));
            }
        }
        peaks
    }

    /// This variable at a cell's centre, or at a ray's start.
    fn centre_of(&self, cell: &Cell) -> Inner {
        let segment = self.segment(cell);
        let mut t = if cell.span.is_ray() {
            cell.span.start()
        } else {
            segment.centre(cell.span).mid()
        };
        if segment.is_lattice() {
            t = t.floor();
        }

        let unit = match *segment {
            Segment::Distance {
                opposite: Some(breakpoint),
                ..
            } => Unit::HalfwayTo { breakpoint },
            _ => Unit::One,
        };
        let place = segment.place(R::exact(t));
        Inner {
            unit,
            t,
            offset: place.offset,
            input: place.input.mid(),
            log_jacobian: place.log_jacobian.mid(),
        }
    }

    /// A weight's peaks on a cell: one for each of its sections, with this variable put at its centre.
    fn peaks_through(&self, cell: &Cell, weight: usize) -> Vec<Peak> {
        let mut log2_mass = f64::NEG_INFINITY;
        let mut log2_breadth = 0.0;
        if let Some(magnitude) = cell.known_weights().get(weight)
            && magnitude.centre.is_finite()
        {
            log2_mass = magnitude.least_mass();
            log2_breadth = log2_mass - magnitude.centre + cell.span.log2_width();
        }

        // It is NaN where there is neither a bound nor a mass.
        let looseness = cell.masses.bounds[weight] - log2_mass;
        let log2_slack = if looseness > 0.0 {
            looseness.min(MAX_SLACK)
        } else {
            0.0
        };

        let centre = self.centre_of(cell);
        let peak = |later: &Section| Peak {
            section: Section {
                inner: [&[centre], &later.inner[..]].concat(),
                found_at: 0.0,
                log2_breadth: later.log2_breadth + log2_breadth,
                log2_slack: log2_slack.max(later.log2_slack),
            },
            log2_mass,
        };
        cell.profiles.middle.sections.iter().map(peak).collect()
    }
}
