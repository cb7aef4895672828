//! The integral over one variable. Each cell is proved negligible, or given a Gauss rule with a proved error, or divided.
//!
//! The error of a rule follows from a bound on a disc about its cell, as in Petras, "Self-validating integration and
//! approximation of piecewise analytic functions" (2002). What no bound reaches is left to [`super::estimate`].

use std::collections::BinaryHeap;
use std::f64::consts::{LN_2, LOG2_E};
use std::sync::LazyLock;

use super::bounds::{Detail, Height, Masses, PerOutput, WIDENING};
use super::cover::{Cell, Cover, Ranked, excess, least_mass};
use super::failure::{Failure, Outcome};
use super::segment::{FAR_TERM, Segment, Stretch};
use super::walk::Walk;
use super::{Purpose, conditional};
use crate::numeric::gauss::{Measure, Rule};
use crate::real::Real;
use crate::real::wide::power_of_two;
use crate::tape::enclosure::bernstein_ratio;

/// The most cells that one variable's range is divided into.
const MAX_CELLS: usize = 40_000;
/// A finite sum of at most this many terms is simply added up.
const SHORT_SUM: f64 = 256.0;
/// The search for a weight's mass ends once no cell can hold 2^this times what has been found.
const SEARCH_MARGIN: f64 = 4.0;
/// A cell is faint if it holds less than 2^this of each weight.
pub(super) const FAINT: f64 = -40.0;
/// A cell's rule may make up for a bound that is 2^this times the size of its integral.
const MAX_EXCESS: f64 = 46.0;
/// A size is measured again where a cell's centre shows it to be more than 2^this times too small.
const SIZE_MARGIN: f64 = 2.0;
/// A ray that still matters after this many divisions may hold an infinite integral.
const DEPTH_FOR_DIVERGENCE: u32 = 5;
/// A ray is cut where it is expected to be 2^this below the tolerance, which leaves room for the scores.
const OVERSHOOT: f64 = 20.0;
/// A ray gives up at least this share of its distance from t = 0.
const LEAST_REACH: f64 = 0.15;

/// A cell with a rule, and the components on its disc.
pub(super) struct Ruled {
    pub cell: Cell,
    pub heights: PerOutput<Height>,
}

pub(super) struct Quadrature<'w, 'a, R> {
    pub cover: Cover<'w, 'a, R>,

    /// log₂ of the error that one cell may add, relative to the sizes.
    pub tolerance: f64,
    sums: Vec<R>,
    /// log₂ of each component's error so far.
    errors: Vec<f64>,
    ruled: Vec<Ruled>,
    /// Finite cells whose error must be estimated.
    pub unproved: Vec<Cell>,
    /// The rays that were left out.
    pub dropped_rays: Vec<Cell>,
}

/// The integrals of the weights and the components over the variables that are left.
/// Each is judged against its own size or, if that is smaller, against 2 to the power of its floor.
pub(super) fn integrate<R: Real>(
    walk: &mut Walk<'_, R>,
    log_jacobian: R,
    floors: Vec<f64>,
) -> Outcome<Vec<R>> {
    if let Some(log_deviation) = walk.normal_log_deviation()? {
        return conditional::integrate(walk, &log_deviation, &log_jacobian);
    }

    let weights = walk.integrator.weights;
    let tolerance = log2_tolerance::<R>(walk.integrator.marks.len());
    let mut quadrature = Quadrature {
        tolerance,
        sums: vec![R::exact(0.0); floors.len()],
        errors: vec![f64::NEG_INFINITY; floors.len() - weights],
        cover: Cover::new(walk, log_jacobian, floors, weights, MAX_CELLS)?,
        ruled: Vec::new(),
        unproved: Vec::new(),
        dropped_rays: Vec::new(),
    };

    quadrature.plan()?;
    quadrature.check_moving_breaks()?;
    quadrature.apply_rules()?;
    Ok(quadrature.totals())
}

/// Nested integrals raise the precision for the sake of rounding, and cannot afford many more nodes as well.
pub(crate) fn log2_tolerance<R: Real>(variables: usize) -> f64 {
    let [single, nested] = match R::bits() {
        ..=64 => [-43.0, -40.0],
        65..=192 => [-76.0, -48.0],
        193..=320 => [-116.0, -72.0],
        _ => [-224.0, -140.0],
    };
    if variables > 1 { nested } else { single }
}

/// log₂ of the parameter ρ of the Bernstein ellipse that fits in a cell's disc, and of 4/(ρ − 1).
static ELLIPSE: LazyLock<[f64; 2]> = LazyLock::new(|| {
    let ratio = bernstein_ratio(WIDENING);
    [ratio.log2(), (4.0 / (ratio - 1.0)).log2()]
});

/// log₂ of a rule's error over the bound on its disc.
fn log2_rule_error(nodes: usize) -> f64 {
    let [log2_ratio, log2_factor] = *ELLIPSE;
    log2_factor - (2 * nodes - 1) as f64 * log2_ratio
}

/// The nodes that bring a rule's error to 2^`log2_share` of its bound. Rules come in few sizes, to be used again.
fn nodes_for<R: Real>(log2_share: f64) -> usize {
    /// More than any rule has.
    const HOPELESS: f64 = 1e6;

    let gain_for_each_node = log2_rule_error(1) - log2_rule_error(2);
    let nodes = 1.0 + (log2_rule_error(1) - log2_share) / gain_for_each_node;
    (nodes.clamp(1.0, HOPELESS).ceil() as usize).next_multiple_of(if R::bits() > 53 {
        4
    } else {
        2
    })
}

/// A bound on log₂(2^a + 2^b).
fn log2_sum(a: f64, b: f64) -> f64 {
    let gap = (a - b).abs();
    a.max(b)
        + if gap.is_finite() {
            (1.45 * power_of_two(-gap.floor())).min(1.0)
        } else {
            0.0
        }
}

impl<R: Real> Quadrature<'_, '_, R> {
    /// log₂ of the greatest share of a weight that a cell may hold.
    pub(super) fn share(&self, cell: &Cell) -> f64 {
        excess(
            cell.masses.bounds.iter().copied(),
            &self.cover.sizes[..self.cover.weights],
        )
    }

    pub(super) fn component_sizes(&self) -> &[f64] {
        &self.cover.sizes[self.cover.weights..]
    }

    pub(super) fn are_negligible(&self, bounds: impl IntoIterator<Item = f64>) -> bool {
        excess(bounds, self.component_sizes()) <= self.tolerance
    }

    pub(super) fn add_errors(&mut self, errors: impl IntoIterator<Item = f64>) {
        self.errors
            .iter_mut()
            .zip(errors)
            .for_each(|(total, error)| *total = log2_sum(*total, error));
    }

    pub(super) fn add(&mut self, values: Vec<R>) {
        self.sums
            .iter_mut()
            .zip(values)
            .for_each(|(sum, value)| *sum = sum.clone() + value);
    }

    /// Takes in what some cell holds of each output, from number `first` on.
    pub(super) fn raise_sizes(&mut self, first: usize, masses: impl IntoIterator<Item = f64>) {
        self.cover.sizes[first..]
            .iter_mut()
            .zip(masses)
            .for_each(|(size, mass)| *size = size.max(mass));

        let sizes = &mut self.cover.sizes[self.cover.weights..];
        let yardsticks = self
            .cover
            .walk
            .integrator
            .problem
            .yardsticks
            .iter()
            .enumerate();
        for (component, parts) in yardsticks.filter(|(_, parts)| !parts.is_empty()) {
            sizes[component] =
                sizes[component].max(parts.iter().map(|part| sizes[*part] / 2.0).sum());
        }
    }

    /// Sorts the whole range into cells that are left out, summed, ruled or to be estimated.
    fn plan(&mut self) -> Outcome<()> {
        let mut cells = Vec::new();
        for segment in 0..self.cover.segments.len() {
            let is_short = matches!(self.cover.segments[segment], Segment::Lattice { count, .. } if count <= SHORT_SUM);
            for stretch in self.cover.segments[segment].stretches() {
                if is_short || self.cover.has_few_terms(segment, stretch) {
                    self.add_terms(segment, stretch)?;
                } else {
                    cells.push(self.cover.first_cell(segment, stretch)?);
                }
            }
        }

        for weight in 0..self.cover.weights {
            self.cover.explore(&mut cells, weight, SEARCH_MARGIN)?;
        }

        // The heaviest cells come first, so that the sizes are known when the light ones are judged.
        let mut open = BinaryHeap::new();
        loop {
            open.extend(cells.into_iter().map(|cell| Ranked {
                rank: self.share(&cell),
                cell,
            }));
            let Some(Ranked { cell, .. }) = open.pop() else {
                return Ok(());
            };
            cells = self.settle(cell)?;
        }
    }

    /// Deals with a cell, or returns its parts.
    fn settle(&mut self, mut cell: Cell) -> Outcome<Vec<Cell>> {
        let share = self.share(&cell);
        if share == f64::NEG_INFINITY {
            return Ok(Vec::new());
        }

        if self.cover.is_outer() {
            return self.settle_outer(cell);
        }

        // Until a cell is well below the tolerance, a rule is likelier to serve than a bound on its whole mass.
        let may_have_rule =
            !cell.stretch.is_ray() && !self.cover.has_few_terms(cell.segment, cell.stretch);
        let is_rule_first = share > self.tolerance - OVERSHOOT;
        if may_have_rule && is_rule_first && self.give_rule(&mut cell)? {
            return Ok(Vec::new());
        }

        let detail = if cell.masses.are_steep() {
            Detail::Leading
        } else {
            Detail::Full
        };
        let masses = if share <= FAINT {
            Some(self.cover.component_masses(&cell, detail)?)
        } else {
            None
        };
        if let Some(masses) = masses
            .as_ref()
            .filter(|masses| self.are_negligible(masses.bounds.iter().copied()))
        {
            return Ok(self.leave_out(cell, masses.bounds.clone()));
        }

        if self.cover.has_few_terms(cell.segment, cell.stretch) {
            return self
                .add_terms(cell.segment, cell.stretch)
                .map(|()| Vec::new());
        }
        if may_have_rule && !is_rule_first && self.give_rule(&mut cell)? {
            return Ok(Vec::new());
        }
        self.estimate_or_divide(cell, masses)
    }

    /// Counts what a cell may hold as an error. There are no parts to return.
    pub(super) fn leave_out(&mut self, cell: Cell, masses: PerOutput<f64>) -> Vec<Cell> {
        self.add_errors(masses);
        self.dropped_rays
            .extend(cell.stretch.is_ray().then_some(cell));
        Vec::new()
    }

    /// How much of a ray to give up: as far as where it is expected to be negligible.
    /// Further on, its scores may cancel.
    fn reach(&mut self, ray: &Cell, components: Option<&Masses>) -> Outcome<Option<f64>> {
        if self.cover.segments[ray.segment].is_lattice() {
            return Ok(None);
        }

        let least = LEAST_REACH * (1.0 + ray.stretch.start().abs());
        let to_go = |share: f64, masses: &Masses| {
            (share - self.tolerance + OVERSHOOT) / (masses.decay * LOG2_E)
        };
        let distance = match components {
            Some(masses) if masses.are_finite() => to_go(
                excess(masses.bounds.iter().copied(), self.component_sizes()),
                masses,
            ),
            Some(_) if ray.masses.are_steep() => return Ok(None),
            Some(_) => least,
            None if ray.masses.are_finite() && ray.masses.decay > 0.0 => {
                to_go(self.share(ray), &ray.masses)
            }
            None => {
                return Ok((ray.stretch.high < 0.0 && self.cover.is_blind(ray)?).then_some(least));
            }
        };
        Ok(Some(distance.max(least)))
    }

    /// The parts of a cell. If it is too small for any, the bounds on its components become errors.
    pub(super) fn divide(&mut self, cell: &Cell, masses: Option<Masses>) -> Outcome<Vec<Cell>> {
        let is_ray = cell.stretch.is_ray();
        if is_ray
            && masses.is_none()
            && (cell.depth >= DEPTH_FOR_DIVERGENCE || !cell.masses.infinite.is_empty())
        {
            self.cover.check_finite(cell)?;
        }

        let reach = if is_ray {
            self.reach(cell, masses.as_ref())?
        } else {
            None
        };
        let parts = self.cover.divide(cell, reach)?;
        if parts.is_empty() {
            let masses =
                masses.map_or_else(|| self.cover.component_masses(cell, Detail::Full), Ok)?;
            if !masses.are_finite() {
                return Err(Failure::Unconverged);
            }
            self.add_errors(masses.bounds);
        }
        Ok(parts)
    }

    /// The most nodes that a rule on a finite stretch can have.
    pub(super) fn room_for_nodes(&self, segment: usize, stretch: Stretch) -> usize {
        let walk = &self.cover.walk;
        match self.cover.segments[segment].measure(stretch) {
            // Between whole numbers, a later sum would not know where to end.
            Some(Measure::Lattice { .. }) if walk.integrator.bounds_a_later_sum(walk.level()) => 0,
            // With more, the nodes crowd onto the lattice and the recurrence loses its digits.
            Some(Measure::Lattice { .. }) => (2.0 * stretch.width().sqrt()) as usize,
            Some(Measure::Uniform | Measure::Normal) => usize::MAX,
            None => 0,
        }
    }

    /// The most nodes for a cell. One whose components are hard to bound gets more, since dividing it helps less.
    fn most_nodes(&self, cell: &Cell) -> usize {
        let worthwhile =
            nodes_for::<R>(self.tolerance - MAX_EXCESS) * if cell.doubts > 1 { 2 } else { 1 };
        worthwhile.min(self.room_for_nodes(cell.segment, cell.stretch))
    }

    pub(super) fn nodes_needed(&self, heights: &[Height]) -> usize {
        nodes_for::<R>(
            self.tolerance
                - excess(
                    heights.iter().map(|height| height.bound),
                    self.component_sizes(),
                ),
        )
    }

    /// Whether a rule is proved to serve for the weights of a cell that has been weighed.
    pub(super) fn has_smooth_weights(&self, cell: &Cell) -> bool {
        excess(
            cell.heights.iter().flatten().map(|height| height.bound),
            &self.cover.sizes[..self.cover.weights],
        ) <= MAX_EXCESS
    }

    /// Keeps a finite cell for a rule, and says so, if the components are small enough on its disc.
    pub(super) fn give_rule(&mut self, cell: &mut Cell) -> Outcome<bool> {
        self.cover.weigh(cell)?;
        if !self.has_smooth_weights(cell) || self.most_nodes(cell) == 0 {
            return Ok(false);
        }

        let mut heights = self.cover.heights(Purpose::Whole, cell)?;
        heights.drain(..self.cover.weights);
        let most_nodes = self.most_nodes(cell);
        let is_too_high = self.nodes_needed(&heights) > most_nodes;
        if is_too_high
            || excess(
                heights.iter().map(|height| height.centre),
                self.component_sizes(),
            ) > SIZE_MARGIN
        {
            self.measure_sizes(cell, &heights)?;
        }

        if self.nodes_needed(&heights) <= most_nodes {
            self.ruled.push(Ruled {
                cell: cell.moved_to(cell.stretch),
                heights,
            });
            return Ok(true);
        }
        cell.doubts += 1;
        Ok(false)
    }

    /// Raises the sizes by the value at a cell's centre. It is taken in the working precision, since in double
    /// precision a component may be all rounding error.
    fn measure_sizes(&mut self, cell: &Cell, heights: &[Height]) -> Outcome<()> {
        let centre = self.cover.segments[cell.segment].centre(cell.stretch);
        let Some(values) = self.sample(cell, centre)? else {
            // What has a bound and no value has overflowed on the way.
            let overflows = self.share(cell) > FAINT
                && heights.iter().all(|height| height.bound < f64::INFINITY);
            return if overflows {
                Err(Failure::Undefined)
            } else {
                Ok(())
            };
        };

        let log2_width = cell.stretch.width().log2();
        let mass = |(value, height): (&R, &Height)| {
            let at_centre = value.rough_log2_bound() + log2_width;
            least_mass(at_centre, height.bound - at_centre)
        };
        self.raise_sizes(self.cover.weights, values.iter().zip(heights).map(mass));
        Ok(())
    }

    /// The components at one place, on the first of a cell's sections and times its breadth, unless undefined.
    pub(super) fn sample(&mut self, cell: &Cell, t: R) -> Outcome<Option<Vec<R>>> {
        let section = &cell.middle.sections[0];
        let place = self.cover.segments[cell.segment].place(t);
        let log_scale = self.cover.log_jacobian.clone() + section.log2_breadth * LN_2;
        let on_section = |walk: &mut Walk<'_, R>, log_jacobian: R| {
            section.visit(walk, log_jacobian, |walk, log_jacobian| {
                walk.integrand(log_jacobian)
            })
        };

        match self.cover.walk.at(place, &log_scale, on_section) {
            Ok(mut values) => Ok(Some(values.split_off(self.cover.weights))),
            Err(Failure::Undefined) => Ok(None),
            // A section may leave the support.
            Err(Failure::Negative) if !section.is_empty() => Ok(None),
            Err(failure) => Err(failure),
        }
    }

    /// The integrand at one place, integrated over the later variables. It will be multiplied by 2^`log2_width`.
    pub(super) fn node(&mut self, segment: usize, t: R, log2_width: f64) -> Outcome<Vec<R>> {
        let place = self.cover.segments[segment].place(t);
        let sizes = &self.cover.sizes;
        self.cover.walk.at(
            place,
            &self.cover.log_jacobian,
            |walk, log_jacobian| match walk.levels_left() {
                0 => walk.integrand(log_jacobian),
                _ => integrate(
                    walk,
                    log_jacobian,
                    sizes.iter().map(|size| size - log2_width).collect(),
                ),
            },
        )
    }

    pub(super) fn add_terms(&mut self, segment: usize, stretch: Stretch) -> Outcome<()> {
        for step in 0..stretch.width() as u32 {
            let t = R::exact(stretch.low) + f64::from(step);
            let values = match self.node(segment, t.clone(), 0.0) {
                Err(Failure::Undefined) if !self.cover.is_outer() => {
                    self.cancelled_term(segment, t)?
                }
                values => values?,
            };
            self.cover.greatest_density = self
                .cover
                .greatest_density
                .max(values[0].rough_log2_bound());
            for (size, value) in self.cover.sizes.iter_mut().zip(&values) {
                *size = size.max(value.rough_log2_bound());
            }
            self.add(values);
        }

        self.raise_sizes(0, []);
        Ok(())
    }

    /// Adds the innermost integral over a cell. The rule's weights go into the Jacobian, where they cost one addition.
    fn add_by_rule(&mut self, cell: &Cell, rule: &Rule<R>) -> Outcome<()> {
        let segment = &self.cover.segments[cell.segment];
        let centre = segment.centre(cell.stretch);
        let width = R::exact(cell.stretch.high) - cell.stretch.low;
        let log_scale = width.ln() + &self.cover.log_jacobian;
        let half_width = width * 0.5;

        for (node, log_weight) in rule.nodes.iter().zip(&rule.log_weights) {
            let place = segment.place(half_width.clone() * node + &centre);
            let add = |walk: &mut Walk<'_, R>, log_jacobian: R| {
                walk.add_integrand(log_jacobian, &mut self.sums)
            };
            self.cover
                .walk
                .at(place, &(log_scale.clone() + log_weight), add)?;
        }
        Ok(())
    }

    fn apply_rules(&mut self) -> Outcome<()> {
        let mut ruled = std::mem::take(&mut self.ruled);
        if self.cover.is_outer() {
            self.apply_outer_rules(std::mem::take(&mut ruled))?;
        }

        for Ruled { cell, heights } in ruled {
            let nodes = self.nodes_needed(&heights);
            let segment = &self.cover.segments[cell.segment];
            let rule = Rule::get(
                segment.measure(cell.stretch).ok_or(Failure::Unconverged)?,
                nodes,
            );
            let mut log2_share = log2_rule_error(nodes);
            if matches!(segment, Segment::FarLattice { .. }) {
                // The midpoint rule's error, by Cauchy's bound on the second derivative.
                log2_share = log2_sum(
                    log2_share,
                    -2.0 * (FAR_TERM * cell.stretch.width().min(1.0)).log2(),
                );
            }

            self.add_by_rule(&cell, &rule)?;
            self.add_errors(heights.iter().map(|height| height.bound + log2_share));
        }

        std::mem::take(&mut self.unproved)
            .iter()
            .try_for_each(|cell| self.estimate_by_rule(cell, None))
    }

    fn totals(mut self) -> Vec<R> {
        for (sum, error) in self.sums[self.cover.weights..].iter_mut().zip(self.errors) {
            *sum = sum.clone().widened(error);
        }
        self.sums
    }
}
