//! One variable's range as cells, each with a bound on the mass of every weight, and the search for that mass.
//!
//! The cell with the greatest bound is divided first, so a mode is found however narrow or far it is.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::f64::consts::LOG2_E;
use std::rc::Rc;

use super::Purpose;
use super::bounds::{Detail, Height, Masses, PerOutput};
use super::failure::{Failure, Outcome};
use super::section::{Section, Survey};
use super::segment::{FAR_TERM, FEW_TERMS, Segment, Stretch};
use super::walk::Walk;
use crate::real::Real;

/// A weight that varies by at most 2^this on a cell's disc is known well enough to tell its mass there.
const RESOLVED_SPREAD: f64 = 48.0;
/// No score that a double can hold makes up for weights below 2^this of their sizes.
pub(super) const VANISHING: f64 = -1100.0;
/// A weight below 2^this owes its rounding error to the size of its logarithm, and not to a sum that cancels.
const HUGE_LOG: f64 = -1e6;
/// The first rays hold the mass as a rule, and no detail would bound them.
const DEPTH_FOR_DETAIL: u32 = 3;
/// A cell is tested for rounding noise only once this many divisions have failed to resolve it.
const DEPTH_FOR_NOISE: u32 = 5;
/// A survey may have hit a peak that is 2^this times narrower than its cell.
const SURVEY_DISCOUNT: f64 = 6.0;
/// In the search for the mass, an outer cell is doubted once its surveys are below 2^this of what has been found.
const FIRST_DISCOUNT: f64 = -24.0;

pub(super) struct Cell {
    pub segment: usize,
    pub stretch: Stretch,
    /// How many divisions led to it.
    pub depth: u32,
    /// How many of those were made for the sake of the components alone.
    pub doubts: u32,
    /// The later variables at its start and its end, and at its cut. A ray's end is its start again.
    ends: [Rc<Survey>; 2],
    pub middle: Rc<Survey>,
    pub masses: Masses,
    /// The weights on its disc, once they are asked for.
    pub heights: Option<PerOutput<Height>>,
}

impl Cell {
    /// Its distinct surveys, from its start outwards.
    pub(super) fn surveys(&self) -> impl Iterator<Item = &Survey> {
        let all = [&self.ends[0], &self.middle, &self.ends[1]];
        let is_new = move |index: &usize| {
            all[..*index]
                .iter()
                .all(|other| !Rc::ptr_eq(other, all[*index]))
        };
        (0..all.len())
            .filter(is_new)
            .map(move |index| &**all[index])
            .filter(|survey| !survey.sections.is_empty())
    }

    pub(super) fn sections(&self) -> impl Iterator<Item = &Section> {
        self.surveys().flat_map(|survey| &survey.sections)
    }

    /// The same sections on another stretch.
    pub(super) fn moved_to(&self, stretch: Stretch) -> Self {
        let ends = self.ends.clone();
        Self {
            stretch,
            ends,
            middle: self.middle.clone(),
            masses: Masses::default(),
            heights: None,
            ..*self
        }
    }
}

/// A cell in a queue. Among equals, rays come first: they are few, and may prove the integral infinite.
pub(super) struct Ranked {
    pub rank: f64,
    pub cell: Cell,
}

impl Ord for Ranked {
    fn cmp(&self, other: &Self) -> Ordering {
        let tie_break = |cell: &Cell| (cell.stretch.is_ray(), std::cmp::Reverse(cell.depth));
        self.rank
            .total_cmp(&other.rank)
            .then_with(|| tie_break(&self.cell).cmp(&tie_break(&other.cell)))
    }
}

impl PartialOrd for Ranked {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Ranked {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Ranked {}

pub(super) struct Cover<'w, 'a, R> {
    pub walk: &'w mut Walk<'a, R>,
    pub segments: Vec<Segment<R>>,
    /// That of the earlier variables.
    pub log_jacobian: R,
    /// The survey of every place, if there are no later variables.
    pub innermost: Option<Rc<Survey>>,
    /// How many of the sizes are those of weights.
    pub weights: usize,
    /// log₂ of about the most that one cell is known to hold: of each weight, and then of each component.
    pub sizes: Vec<f64>,
    /// log₂ of the greatest value of the first density that was seen.
    pub greatest_density: f64,
    pub cells_left: usize,
}

/// The most by which one of `bounds` is above its size.
pub(super) fn excess(bounds: impl IntoIterator<Item = f64>, sizes: &[f64]) -> f64 {
    bounds
        .into_iter()
        .zip(sizes)
        .map(|(bound, size)| bound - size)
        .fold(f64::NEG_INFINITY, f64::max)
}

/// About the least that a cell holds. A bounded analytic function cannot fall from its value at the centre at once.
pub(super) fn least_mass(at_centre: f64, spread: f64) -> f64 {
    /// The cell's bound is then too loose to say how steep the function is.
    const MAX_SPREAD: f64 = 1000.0;

    at_centre - (1.0 + spread.clamp(0.0, MAX_SPREAD) / 4.0).log2()
}

impl<'w, 'a, R: Real> Cover<'w, 'a, R> {
    /// The range of the walk's next variable, which may be divided into at most `max_cells`.
    pub(super) fn new(
        walk: &'w mut Walk<'a, R>,
        log_jacobian: R,
        sizes: Vec<f64>,
        weights: usize,
        max_cells: usize,
    ) -> Outcome<Self> {
        Ok(Self {
            segments: walk.segments()?,
            innermost: (walk.levels_left() == 1).then(|| Rc::new(Survey::empty())),
            walk,
            log_jacobian,
            weights,
            sizes,
            greatest_density: f64::NEG_INFINITY,
            cells_left: max_cells,
        })
    }

    pub(super) fn is_outer(&self) -> bool {
        self.innermost.is_none()
    }

    pub(super) fn has_few_terms(&self, segment: usize, stretch: Stretch) -> bool {
        self.segments[segment].is_lattice() && stretch.width() <= FEW_TERMS
    }

    /// A cell that no other was divided into.
    pub(super) fn first_cell(&mut self, segment: usize, stretch: Stretch) -> Outcome<Cell> {
        let start = self.survey(segment, stretch.start())?;
        self.cell(segment, stretch, [start.clone(), start], None)
    }

    fn cell(
        &mut self,
        segment: usize,
        stretch: Stretch,
        ends: [Rc<Survey>; 2],
        whole: Option<&Cell>,
    ) -> Outcome<Cell> {
        self.cells_left = self.cells_left.checked_sub(1).ok_or(Failure::Exhausted)?;

        let cut = self.segments[segment]
            .cut(stretch)
            .unwrap_or(stretch.start());
        let middle = self.survey(segment, cut)?;
        let middle = if middle.sections.is_empty() {
            ends[0].clone()
        } else {
            middle
        };
        if middle.sections.is_empty() {
            return Err(Failure::Undefined);
        }
        for (size, value) in self.sizes.iter_mut().zip(&middle.values) {
            *size = size.max(value + stretch.width().min(1.0).log2() - SURVEY_DISCOUNT);
        }

        let depth = whole.map_or(0, |whole| whole.depth + 1);
        let doubts = whole.map_or(0, |whole| whole.doubts);
        let mut cell = Cell {
            segment,
            stretch,
            depth,
            doubts,
            ends,
            middle,
            masses: Masses::default(),
            heights: None,
        };
        cell.masses = self.weight_masses(&mut cell, whole)?;
        if let Some(whole) = whole.filter(|_| self.is_outer()) {
            // What a search of the whole has shown still holds, though the enclosures are no tighter.
            let bounds = cell.masses.bounds.iter_mut().zip(&whole.masses.bounds);
            bounds.for_each(|(own, of_whole)| *own = own.min(*of_whole));
        }
        Ok(cell)
    }

    /// Bounds on the weights over a part of `whole`, in the cheapest way that is nearly as good as any.
    fn weight_masses(&mut self, cell: &mut Cell, whole: Option<&Cell>) -> Outcome<Masses> {
        let stretch = cell.stretch;
        if let Some(whole) = whole.filter(|whole| stretch.is_ray() && whole.masses.is_steady) {
            return Ok(whole
                .masses
                .further((stretch.start() - whole.stretch.start()).abs()));
        }

        if !stretch.is_ray() && !self.is_outer() && !self.has_few_terms(cell.segment, stretch) {
            let heights = self.weigh(cell)?;
            if heights
                .iter()
                .all(|height| height.spread() <= RESOLVED_SPREAD)
            {
                return Ok(Masses {
                    bounds: heights.iter().map(|height| height.bound).collect(),
                    ..Masses::default()
                });
            }
        }

        let is_detailed =
            cell.depth >= DEPTH_FOR_DETAIL || self.segments[cell.segment].is_lattice();
        self.masses(
            Purpose::Weights,
            cell,
            if is_detailed {
                Detail::Full
            } else {
                Detail::Leading
            },
        )
    }

    /// The parts of a cell, or none if it cannot be divided. A ray gives up no more than a length `reach`.
    pub(super) fn divide(&mut self, cell: &Cell, reach: Option<f64>) -> Outcome<Vec<Cell>> {
        let Cell {
            segment, stretch, ..
        } = *cell;
        if self.segments[segment].is_lattice() && stretch.is_ray() && stretch.low >= FAR_TERM {
            return Ok(vec![
                self.first_cell(segment + 1, Stretch::new(0.0, f64::INFINITY))?,
            ]);
        }
        let Some(cut) = self.segments[segment].cut(stretch) else {
            return Ok(Vec::new());
        };

        let nearer = reach
            .map(|reach| stretch.start() + reach.copysign(cut))
            .filter(|nearer| nearer.abs() < cut.abs());
        let at_cut = nearer.map_or(Ok(cell.middle.clone()), |nearer| {
            self.survey(segment, nearer)
        })?;
        let cut = nearer.unwrap_or(cut);

        let [start, end] = cell.ends.clone();
        let end = if stretch.is_ray() {
            at_cut.clone()
        } else {
            end
        };
        Ok(vec![
            self.cell(
                segment,
                Stretch::new(stretch.start(), cut),
                [start, at_cut.clone()],
                Some(cell),
            )?,
            self.cell(
                segment,
                Stretch::new(cut, stretch.end()),
                [at_cut, end],
                Some(cell),
            )?,
        ])
    }

    /// The weights on a finite cell's disc. Where one is resolved, it tells about how much mass there is.
    pub(super) fn weigh(&mut self, cell: &mut Cell) -> Outcome<PerOutput<Height>> {
        if let Some(heights) = &cell.heights {
            return Ok(heights.clone());
        }

        let heights = self.heights(Purpose::Weights, cell)?;
        for (size, height) in self.sizes[..self.weights].iter_mut().zip(&heights) {
            if height.spread() <= RESOLVED_SPREAD {
                *size = size.max(least_mass(height.centre, height.spread()));
            }
        }
        if heights[0].spread() <= RESOLVED_SPREAD {
            let segment = &self.segments[cell.segment];
            let log_jacobian = segment
                .place(R::exact(cell.stretch.low.midpoint(cell.stretch.high)))
                .log_jacobian;
            let log2_length = cell.stretch.width().log2() + log_jacobian.mid() * LOG2_E;
            self.greatest_density = self.greatest_density.max(heights[0].centre - log2_length);
        }

        cell.heights = Some(heights.clone());
        Ok(heights)
    }

    /// Whether double precision gives no digit of some density anywhere on a cell, so that dividing it is no use.
    pub(super) fn is_blind(&mut self, cell: &Cell) -> Outcome<bool> {
        let is_lattice = self.segments[cell.segment].is_lattice();
        let is_clear = if cell.stretch.is_ray() {
            cell.masses.are_finite()
        } else {
            cell.depth < DEPTH_FOR_NOISE
        };
        if is_clear {
            return Ok(false);
        }

        let start = cell.stretch.start();
        let cut = self.segments[cell.segment]
            .cut(cell.stretch)
            .unwrap_or(start);
        let end = if cell.stretch.is_ray() || is_lattice {
            cut
        } else {
            cell.stretch.end()
        };
        let densities = self.walk.integrator.problem.densities.len();
        for t in [cut, start, end] {
            // A huge negative logarithm has no digit either, but it is no obstacle to a bound.
            let heights = self.probe(Purpose::Weights, cell, t)?;
            let is_lost = |(height, size): (&Height, &f64)| {
                height.is_noise() && height.bound > (size + VANISHING).max(HUGE_LOG)
            };
            if !heights.iter().zip(&self.sizes).take(densities).any(is_lost) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Divides `cells` until each is resolved in one weight, or holds less of it than 2^`margin`
    /// times its size. On a failure, what was reached is left in `cells`.
    pub(super) fn explore(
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
        while outcome.is_ok()
            && open
                .peek()
                .is_some_and(|top| top.rank > self.sizes[weight] + margin)
        {
            let Some(Ranked { mut cell, .. }) = open.pop() else {
                break;
            };
            match self.refine(&mut cell, weight, margin) {
                Ok(parts) if !parts.is_empty() => open.extend(parts.into_iter().map(ranked)),
                unrefined => {
                    outcome = unrefined.map(drop);
                    cells.push(cell);
                }
            }
        }

        cells.extend(open.into_iter().map(|ranked| ranked.cell));
        outcome
    }

    /// The parts of a cell, or none if they would show no more of a weight than it does.
    fn refine(&mut self, cell: &mut Cell, weight: usize, margin: f64) -> Outcome<Vec<Cell>> {
        if self.is_resolved(cell, weight)? {
            return Ok(Vec::new());
        }

        let is_futile = if self.is_outer() {
            self.discount(cell, margin.min(FIRST_DISCOUNT))?
        } else if cell.stretch.is_ray() {
            cell.masses.bounds[weight] == f64::INFINITY
                && cell.depth >= DEPTH_FOR_DETAIL
                && self.is_blind(cell)?
        } else {
            self.is_blind(cell)?
        };
        if is_futile {
            Ok(Vec::new())
        } else {
            self.divide(cell, None)
        }
    }

    /// Whether a weight's mass on a cell is known: roughly, or to be infinite. It fails if a component's is too.
    fn is_resolved(&mut self, cell: &mut Cell, weight: usize) -> Outcome<bool> {
        if cell.stretch.is_ray() {
            let is_infinite = cell.masses.infinite.contains(&weight);
            if is_infinite && weight < self.walk.integrator.weights {
                self.check_finite(cell)?;
            }
            return Ok(is_infinite);
        }

        // The middle of a few terms may be none of them, so they are weighed one by one.
        let is_divided =
            cell.stretch.width() > 1.0 && self.has_few_terms(cell.segment, cell.stretch);
        Ok(!is_divided && self.weigh(cell)?[weight].spread() <= RESOLVED_SPREAD)
    }

    /// Bounds on the components' integrals over a cell. It fails if one is proved infinite.
    pub(super) fn component_masses(&mut self, cell: &Cell, detail: Detail) -> Outcome<Masses> {
        let weights = self.walk.integrator.weights;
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
}
