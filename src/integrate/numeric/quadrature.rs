//! The integral over one variable. Each cell is proved negligible, or given a Gauss rule with a proved error, or
//! divided.
//!
//! Rules are applied only once every cell has been dealt with, since the sizes that set their nodes grow until then.

use std::collections::BinaryHeap;
use std::f64::consts::{LN_2, LOG2_E};

use super::accuracy::{log2_sum, log2_tolerance};
use super::bounds::{Magnitude, Masses, PerOutput, excess};
use super::cell::{Cell, Ranked};
use super::conditional;
use super::evaluator::Evaluator;
use super::failure::{Failure, Outcome};
use super::partition::{Detail, Partition};
use super::segment::Span;
use crate::real::Real;

/// The most cells that one variable's range is divided into, which bounds the memory.
const MAX_CELLS: usize = 40_000;
/// A finite sum of at most this many terms is simply added up.
const SHORT_SUM: f64 = 256.0;
/// The search for a weight's mass ends once no cell can hold 2^this times what has been found.
const SEARCH_MARGIN: f64 = 4.0;
/// A cell is *faint* if it holds less than 2^this of each weight. Only then can its components be negligible.
pub(super) const FAINT: f64 = -40.0;
/// A ray that still matters after this many divisions may hold an infinite integral.
const DEPTH_FOR_DIVERGENCE: u32 = 5;
/// A ray is cut where it is expected to be 2^this below the tolerance, which leaves room for the scores.
const OVERSHOOT: f64 = 20.0;
/// The part that is cut off a ray has a length of at least this times 1 + |t|, with t the ray's start.
const LEAST_REACH: f64 = 0.15;

/// A cell that waits for its rule.
pub(super) struct Ruled {
    pub cell: Cell,
    /// The components on its disc, times its width.
    pub components: PerOutput<Magnitude>,
}

/// One integral under way.
pub(super) struct Quadrature<'e, 'a, R> {
    pub partition: Partition<'e, 'a, R>,
    /// log₂ of the error that one cell may add, relative to the sizes.
    pub tolerance: f64,
    /// The integrals so far, of the weights and then the components.
    pub sums: Vec<R>,
    /// log₂ of each component's error so far.
    errors: Vec<f64>,
    /// Finite cells whose bounds are small enough for a Gauss rule, which is yet to be applied.
    pub ruled: Vec<Ruled>,
    /// Finite cells whose error must be estimated.
    pub unproved: Vec<Cell>,
    /// The rays that were left out.
    pub dropped_rays: Vec<Cell>,
}

/// What became of a cell.
pub(super) enum Fate {
    /// It was added, left out, or kept for a rule.
    Settled,
    /// These cells take its place.
    Replaced(Vec<Cell>),
}

/// The integrals of the weights and the components over the variables that are left.
/// Each is judged against its own size or, if that is smaller, against 2 to the power of its floor.
pub(super) fn integrate<R: Real>(
    evaluator: &mut Evaluator<'_, R>,
    log_jacobian: R,
    floors: Vec<f64>,
) -> Outcome<Vec<R>> {
    if let Some(log_deviation) = evaluator.normal_log_deviation()? {
        return conditional::integrate(evaluator, &log_deviation, &log_jacobian);
    }

    let integrand = evaluator.integrand;
    let mut quadrature = Quadrature {
        partition: Partition::new(
            evaluator,
            log_jacobian,
            floors,
            integrand.weights,
            MAX_CELLS,
        )?,
        tolerance: log2_tolerance::<R>(integrand.variables()),
        sums: vec![R::exact(0.0); integrand.outputs()],
        errors: vec![f64::NEG_INFINITY; integrand.components],
        ruled: Vec::new(),
        unproved: Vec::new(),
        dropped_rays: Vec::new(),
    };

    let mut cells = quadrature.first_cells()?;
    for weight in 0..integrand.weights {
        quadrature
            .partition
            .locate_mass(&mut cells, weight, SEARCH_MARGIN)?;
    }
    quadrature.settle_all(cells)?;
    quadrature.check_moving_breaks()?;
    quadrature.apply_rules()?;
    Ok(quadrature.totals())
}

impl<R: Real> Quadrature<'_, '_, R> {
    /// The cells that make up the whole range, but for short sums, which are added at once.
    fn first_cells(&mut self) -> Outcome<Vec<Cell>> {
        let mut cells = Vec::new();
        for index in 0..self.partition.segments.len() {
            for span in self.partition.segments[index].spans() {
                let segment = &self.partition.segments[index];
                if segment.is_sum_of_at_most(SHORT_SUM) || segment.has_few_terms(span) {
                    self.add_terms(index, span)?;
                } else {
                    cells.push(self.partition.first_cell(index, span)?);
                }
            }
        }
        Ok(cells)
    }

    /// Leaves out, keeps for a rule or divides each cell, until none is left. The heaviest come first, so that the
    /// sizes are known when the light ones are judged.
    fn settle_all(&mut self, cells: Vec<Cell>) -> Outcome<()> {
        let mut open = BinaryHeap::new();
        self.enqueue(&mut open, cells);
        while let Some(Ranked { cell, .. }) = open.pop() {
            if self.share(&cell) == f64::NEG_INFINITY {
                continue;
            }

            let fate = if self.partition.is_outer() {
                self.settle_outer(cell)?
            } else {
                self.settle_innermost(cell)?
            };
            if let Fate::Replaced(parts) = fate {
                self.enqueue(&mut open, parts);
            }
        }
        Ok(())
    }

    fn enqueue(&self, open: &mut BinaryHeap<Ranked>, cells: Vec<Cell>) {
        open.extend(cells.into_iter().map(|cell| Ranked {
            rank: self.share(&cell),
            cell,
        }));
    }

    /// Decides one cell of the innermost variable: a proved rule, negligible, summed term by term, or failing those an
    /// estimate or a division.
    fn settle_innermost(&mut self, mut cell: Cell) -> Outcome<Fate> {
        let share = self.share(&cell);
        let has_few_terms = self.partition.has_few_terms(&cell);
        let may_have_rule = !cell.span.is_ray() && !has_few_terms;

        // Until a cell is well below the tolerance, a rule is likelier to serve than a bound on its whole mass.
        let is_rule_first = share > self.tolerance - OVERSHOOT;
        if may_have_rule && is_rule_first && self.try_proved_rule(&mut cell)? {
            return Ok(Fate::Settled);
        }

        let mut components = None;
        if share <= FAINT {
            let detail = if cell.masses.are_steep() {
                Detail::Leading
            } else {
                Detail::Full
            };
            let masses = self.partition.component_masses(&cell, detail)?;
            if self.are_negligible(masses.bounds.iter().copied()) {
                return Ok(self.leave_out(cell, masses.bounds));
            }
            components = Some(masses);
        }

        if has_few_terms {
            self.add_terms(cell.segment, cell.span)?;
            return Ok(Fate::Settled);
        }
        if may_have_rule && !is_rule_first && self.try_proved_rule(&mut cell)? {
            return Ok(Fate::Settled);
        }
        self.estimate_or_divide(cell, components)
    }

    /// log₂ of the greatest share of a weight that a cell may hold.
    pub(super) fn share(&self, cell: &Cell) -> f64 {
        cell.masses.excess(self.partition.weight_sizes())
    }

    /// log₂ of the greatest share of a component's size that one of `values` is.
    pub(super) fn component_share(&self, values: impl IntoIterator<Item = f64>) -> f64 {
        excess(values, self.partition.component_sizes())
    }

    /// Whether these masses, one for each component, are all within the tolerance of their sizes.
    pub(super) fn are_negligible(&self, components: impl IntoIterator<Item = f64>) -> bool {
        self.component_share(components) <= self.tolerance
    }

    pub(super) fn add_errors(&mut self, errors: impl IntoIterator<Item = f64>) {
        for (total, error) in self.errors.iter_mut().zip(errors) {
            *total = log2_sum(*total, error);
        }
    }

    pub(super) fn add(&mut self, integrals: Vec<R>) {
        for (sum, integral) in self.sums.iter_mut().zip(integrals) {
            *sum = sum.clone() + integral;
        }
    }

    /// Raises each component's size to its natural one, such as √(g_ii g_jj) for g_ij.
    pub(super) fn raise_to_natural_sizes(&mut self) {
        let problem = &self.partition.integrand().problem;
        let sizes = &mut self.partition.sizes[self.partition.weights..];
        for (component, factors) in problem.natural_scales.iter().enumerate() {
            if !factors.is_empty() {
                let natural = factors.iter().map(|factor| sizes[*factor] / 2.0).sum();
                sizes[component] = sizes[component].max(natural);
            }
        }
    }

    /// Counts what a cell may hold of each component as an error.
    pub(super) fn leave_out(&mut self, cell: Cell, components: PerOutput<f64>) -> Fate {
        self.add_errors(components);
        if cell.span.is_ray() {
            self.dropped_rays.push(cell);
        }
        Fate::Settled
    }

    /// Divides a cell, whose `components` may have been bounded. If it is too small for that, they become errors.
    pub(super) fn divide(&mut self, cell: &Cell, components: Option<Masses>) -> Outcome<Fate> {
        let mut reach = None;
        if cell.span.is_ray() {
            let may_diverge =
                cell.depth >= DEPTH_FOR_DIVERGENCE || !cell.masses.infinite.is_empty();
            if may_diverge && components.is_none() {
                self.partition.check_finite(cell)?;
            }
            reach = self.reach(cell, components.as_ref())?;
        }

        let parts = self.partition.divide(cell, reach)?;
        if !parts.is_empty() {
            return Ok(Fate::Replaced(parts));
        }

        let components = match components {
            Some(known) => known,
            None => self.partition.component_masses(cell, Detail::Full)?,
        };
        if !components.are_finite() {
            return Err(Failure::Unconverged);
        }
        self.add_errors(components.bounds);
        Ok(Fate::Settled)
    }

    /// The most to cut off a ray, as a length in t, or `None` for the usual cut. It is as far as where the ray is
    /// expected to be negligible, since further on its scores may cancel.
    fn reach(&mut self, ray: &Cell, components: Option<&Masses>) -> Outcome<Option<f64>> {
        if self.partition.is_lattice(ray) {
            return Ok(None);
        }

        let least = LEAST_REACH * (1.0 + ray.span.start().abs());
        let tolerance = self.tolerance;
        let until_negligible = |share: f64, decay: f64| {
            let distance = (share - tolerance + OVERSHOOT) / (decay * LOG2_E);
            Some(distance.max(least))
        };

        Ok(match components {
            Some(masses) if masses.are_finite() => until_negligible(
                masses.excess(self.partition.component_sizes()),
                masses.decay,
            ),
            Some(_) if ray.masses.are_steep() => None,
            Some(_) => Some(least),
            None if ray.masses.are_finite() && ray.masses.decay > 0.0 => {
                until_negligible(self.share(ray), ray.masses.decay)
            }
            None if ray.span.high < 0.0 && self.partition.has_no_digits(ray)? => Some(least),
            None => None,
        })
    }

    /// The components at one place, on a cell's main section and times its breadth, unless they are undefined.
    pub(super) fn sample(&mut self, cell: &Cell, t: R) -> Outcome<Option<Vec<R>>> {
        let section = cell.main_section();
        let place = self.partition.segment(cell).place(t);
        let log_scale = self.partition.log_jacobian.clone() + section.log2_breadth * LN_2;
        let on_section = |evaluator: &mut Evaluator<'_, R>, log_jacobian: R| {
            section.visit(evaluator, log_jacobian, |evaluator, log_jacobian| {
                evaluator.values(log_jacobian)
            })
        };

        match self.partition.evaluator.at(place, &log_scale, on_section) {
            Ok(mut values) => Ok(Some(values.split_off(self.partition.weights))),
            Err(Failure::Undefined) => Ok(None),
            // A section may leave the support.
            Err(Failure::Negative) if !section.is_empty() => Ok(None),
            Err(failure) => Err(failure),
        }
    }

    /// The integrand at one place, integrated over the later variables. It will be multiplied by 2^`log2_width`.
    pub(super) fn node(&mut self, segment: usize, t: R, log2_width: f64) -> Outcome<Vec<R>> {
        let partition = &mut self.partition;
        let place = partition.segments[segment].place(t);
        let sizes = &partition.sizes;
        let over_later_variables = |evaluator: &mut Evaluator<'_, R>, log_jacobian: R| {
            if evaluator.levels_left() == 0 {
                return evaluator.values(log_jacobian);
            }
            let floors = sizes.iter().map(|size| size - log2_width).collect();
            integrate(evaluator, log_jacobian, floors)
        };
        partition
            .evaluator
            .at(place, &partition.log_jacobian, over_later_variables)
    }

    /// Adds a short span of a lattice, term by term.
    pub(super) fn add_terms(&mut self, segment: usize, span: Span) -> Outcome<()> {
        for step in 0..span.width() as u32 {
            let t = R::exact(span.low) + f64::from(step);
            let values = match self.node(segment, t.clone(), 0.0) {
                Err(Failure::Undefined) if !self.partition.is_outer() => {
                    self.cancelled_term(segment, t)?
                }
                values => values?,
            };

            let density = values[0].rough_log2_bound();
            self.partition.greatest_density = self.partition.greatest_density.max(density);
            self.partition
                .raise_sizes(0, values.iter().map(Real::rough_log2_bound));
            self.add(values);
        }

        self.raise_to_natural_sizes();
        Ok(())
    }

    /// The sums, with each component's error in its radius.
    fn totals(mut self) -> Vec<R> {
        for (sum, error) in self.sums[self.partition.weights..]
            .iter_mut()
            .zip(self.errors)
        {
            *sum = sum.clone().widened(error);
        }
        self.sums
    }
}
