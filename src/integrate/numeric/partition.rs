//! One variable's range as cells, each with a bound on the mass of every weight.

use std::f64::consts::LOG2_E;
use std::rc::Rc;

use super::bounds::{Magnitude, Masses, PerOutput, bounds_of};
use super::cell::{Cell, Profiles};
use super::cuts;
use super::evaluator::Evaluator;
use super::failure::{Failure, Outcome};
use super::integrand::{Integrand, Purpose};
use super::section::Profile;
use super::segment::{FAR_TERM, Segment, Span};
use crate::real::Real;

/// The divisions after which a ray is given `Detail::Full`. Earlier rays hold the mass as a rule, and no detail would
/// show them negligible.
pub(super) const DEPTH_FOR_DETAIL: u32 = 3;
/// A profile may have hit a peak that is 2^this times narrower than its cell.
const PROFILE_DISCOUNT: f64 = 6.0;

/// Whether a ray is worth tails that keep lower orders of growth.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    Leading,
    Full,
}

/// What makes and divides the cells of the evaluator's next variable. Its users keep the cells themselves.
pub(super) struct Partition<'e, 'a, R> {
    pub evaluator: &'e mut Evaluator<'a, R>,
    pub segments: Vec<Segment<R>>,
    /// The logarithm of the earlier variables' Jacobian, by which every output is multiplied.
    pub log_jacobian: R,
    /// The profile of every place, if there are no later variables.
    pub innermost: Option<Rc<Profile>>,
    /// log₂ of about the most that one cell is known to hold: of each weight, and then of each component. Errors are
    /// judged against these.
    pub sizes: Vec<f64>,
    /// How many of the sizes are those of weights.
    pub weights: usize,
    /// log₂ of the greatest value of the first density that was seen.
    pub greatest_density: f64,
    /// How many more cells may be made before the work counts as exhausted.
    pub cells_left: usize,
}

impl<'e, 'a, R: Real> Partition<'e, 'a, R> {
    /// `sizes` are the least that the sizes are taken to be.
    pub(super) fn new(
        evaluator: &'e mut Evaluator<'a, R>,
        log_jacobian: R,
        sizes: Vec<f64>,
        weights: usize,
        max_cells: usize,
    ) -> Outcome<Self> {
        let is_innermost = evaluator.levels_left() == 1;
        Ok(Self {
            segments: cuts::segments(evaluator)?,
            innermost: is_innermost.then(|| Rc::new(Profile::innermost())),
            evaluator,
            log_jacobian,
            sizes,
            weights,
            greatest_density: f64::NEG_INFINITY,
            cells_left: max_cells,
        })
    }

    pub(super) fn integrand(&self) -> &'a Integrand {
        self.evaluator.integrand
    }

    /// Whether there are later variables.
    pub(super) fn is_outer(&self) -> bool {
        self.innermost.is_none()
    }

    pub(super) fn segment(&self, cell: &Cell) -> &Segment<R> {
        &self.segments[cell.segment]
    }

    pub(super) fn is_lattice(&self, cell: &Cell) -> bool {
        self.segment(cell).is_lattice()
    }

    pub(super) fn has_few_terms(&self, cell: &Cell) -> bool {
        self.segment(cell).has_few_terms(cell.span)
    }

    pub(super) fn weight_sizes(&self) -> &[f64] {
        &self.sizes[..self.weights]
    }

    pub(super) fn component_sizes(&self) -> &[f64] {
        &self.sizes[self.weights..]
    }

    /// Takes in what some cell holds of each output, from number `first` on.
    pub(super) fn raise_sizes(&mut self, first: usize, masses: impl IntoIterator<Item = f64>) {
        for (size, mass) in self.sizes[first..].iter_mut().zip(masses) {
            *size = size.max(mass);
        }
    }

    /// log₂ of the variable's derivative in t, on a cell's segment.
    pub(super) fn log2_jacobian(&self, cell: &Cell, t: f64) -> f64 {
        self.segment(cell).place(R::exact(t)).log_jacobian.mid() * LOG2_E
    }

    /// A cell that no other was divided into.
    pub(super) fn first_cell(&mut self, segment: usize, span: Span) -> Outcome<Cell> {
        let start = self.profile(segment, span.start())?;
        self.cell(segment, span, start.clone(), start, None)
    }

    /// A new cell with these profiles at its ends. It may be a part of a `parent`.
    fn cell(
        &mut self,
        segment: usize,
        span: Span,
        start: Rc<Profile>,
        end: Rc<Profile>,
        parent: Option<&Cell>,
    ) -> Outcome<Cell> {
        self.cells_left = self.cells_left.checked_sub(1).ok_or(Failure::Exhausted)?;

        let cut = self.segments[segment].cut(span).unwrap_or(span.start());
        let mut middle = self.profile(segment, cut)?;
        if middle.sections.is_empty() {
            middle = start.clone();
        }
        if middle.sections.is_empty() {
            return Err(Failure::Undefined);
        }
        let mass = |value: &f64| value + span.width().min(1.0).log2() - PROFILE_DISCOUNT;
        self.raise_sizes(0, middle.values.iter().map(mass));

        let mut cell = Cell {
            segment,
            span,
            depth: parent.map_or(0, |parent| parent.depth + 1),
            failed_rules: parent.map_or(0, |parent| parent.failed_rules),
            profiles: Profiles { start, middle, end },
            masses: Masses::default(),
            weights: None,
        };
        cell.masses = self.weight_masses(&mut cell, parent)?;

        // What a search of an outer parent has shown still holds, though the enclosures are no tighter.
        if let Some(parent) = parent
            && self.is_outer()
        {
            cell.masses.cap(parent.masses.bounds.iter().copied());
        }
        Ok(cell)
    }

    /// Bounds on the weights over a new cell, in the cheapest way that is nearly as good as any.
    fn weight_masses(&mut self, cell: &mut Cell, parent: Option<&Cell>) -> Outcome<Masses> {
        if let Some(parent) = parent
            && parent.masses.is_steady
            && cell.span.is_ray()
        {
            let distance = (cell.span.start() - parent.span.start()).abs();
            return Ok(parent.masses.further(distance));
        }

        // The bounds on the disc will be needed for a rule anyway.
        if !cell.span.is_ray() && !self.is_outer() && !self.has_few_terms(cell) {
            self.bound_weights(cell)?;
            let weights = cell.known_weights();
            if weights.iter().all(|weight| weight.is_resolved()) {
                return Ok(Masses::new(bounds_of(weights)));
            }
        }

        let detail = if cell.depth >= DEPTH_FOR_DETAIL || self.is_lattice(cell) {
            Detail::Full
        } else {
            Detail::Leading
        };
        self.masses(Purpose::Weights, cell, detail)
    }

    /// Gives a finite cell the weights on its disc. Where one is resolved, it tells about how much mass there is.
    pub(super) fn bound_weights(&mut self, cell: &mut Cell) -> Outcome<()> {
        if cell.weights.is_some() {
            return Ok(());
        }

        let weights: PerOutput<Magnitude> = self.on_rule_disc(Purpose::Weights, cell)?;
        for (size, weight) in self.sizes[..self.weights].iter_mut().zip(&weights) {
            if weight.is_resolved() {
                *size = size.max(weight.least_mass());
            }
        }

        let density = weights[0];
        if density.is_resolved() {
            let log2_length = cell.span.log2_width() + self.log2_jacobian(cell, cell.span.middle());
            self.greatest_density = self.greatest_density.max(density.centre - log2_length);
        }
        cell.weights = Some(weights);
        Ok(())
    }

    /// The two parts of a cell, or none if it cannot be divided. No more than a length `reach` is cut off a ray. A
    /// lattice's ray beyond `FAR_TERM` becomes one cell of the far lattice.
    pub(super) fn divide(&mut self, cell: &Cell, reach: Option<f64>) -> Outcome<Vec<Cell>> {
        let Cell { segment, span, .. } = *cell;
        if self.is_lattice(cell) && span.is_ray() && span.low >= FAR_TERM {
            let far_lattice = segment + 1;
            return Ok(vec![
                self.first_cell(far_lattice, Span::new(0.0, f64::INFINITY))?,
            ]);
        }

        let Some(mut cut) = self.segments[segment].cut(span) else {
            return Ok(Vec::new());
        };
        let mut at_cut = cell.profiles.middle.clone();
        if let Some(reach) = reach {
            let nearer = span.start() + reach.copysign(cut);
            if nearer.abs() < cut.abs() {
                cut = nearer;
                at_cut = self.profile(segment, cut)?;
            }
        }

        let at_start = cell.profiles.start.clone();
        let at_end = if span.is_ray() {
            at_cut.clone()
        } else {
            cell.profiles.end.clone()
        };
        let [near, far] = span.split(cut);
        Ok(vec![
            self.cell(segment, near, at_start, at_cut.clone(), Some(cell))?,
            self.cell(segment, far, at_cut, at_end, Some(cell))?,
        ])
    }
}
