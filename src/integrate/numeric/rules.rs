//! Gauss rules whose error is proved, from the bound on a disc about their cell.

use super::accuracy::{log2_rule_error, log2_sum, nodes_for};
use super::bounds::{Magnitude, bounds_of, excess, least_mass};
use super::cell::Cell;
use super::evaluator::Evaluator;
use super::failure::{Failure, Outcome};
use super::integrand::Purpose;
use super::quadrature::{FAINT, Quadrature, Ruled};
use super::segment::{FAR_TERM, Segment, Span};
use crate::numeric::gauss::{Measure, Rule};
use crate::real::Real;

/// A cell's rule may make up for a bound that is 2^this times the size of its integral. Past that, halving is cheaper.
const MAX_EXCESS: f64 = 46.0;
/// A size is measured again where a cell's centre shows it to be more than 2^this times too small.
const SIZE_MARGIN: f64 = 2.0;
/// After so many failed rules, the components are hard to bound, and dividing helps less than more nodes do.
pub(super) const REPEATED_FAILURES: u32 = 2;

impl<R: Real> Quadrature<'_, '_, R> {
    /// The most nodes that a rule on a finite span can have.
    pub(super) fn room_for_nodes(&self, segment: usize, span: Span) -> usize {
        let level = self.partition.evaluator.level();
        match self.partition.segments[segment].measure(span) {
            // Between whole numbers, a later sum would not know where to end.
            Some(Measure::Lattice { .. })
                if self.partition.integrand().bounds_a_later_sum(level) =>
            {
                0
            }
            // With more, the nodes crowd onto the lattice and the recurrence loses its digits.
            Some(Measure::Lattice { .. }) => (2.0 * span.width().sqrt()) as usize,
            Some(Measure::Uniform | Measure::Normal) => usize::MAX,
            None => 0,
        }
    }

    /// The most nodes that a cell is worth.
    fn most_nodes(&self, cell: &Cell) -> usize {
        let mut worthwhile = nodes_for::<R>(self.tolerance - MAX_EXCESS);
        if cell.failed_rules >= REPEATED_FAILURES {
            worthwhile *= 2;
        }
        worthwhile.min(self.room_for_nodes(cell.segment, cell.span))
    }

    /// The nodes that bring the errors within the tolerance, given the components on a cell's disc.
    pub(super) fn nodes_needed(&self, components: &[Magnitude]) -> usize {
        nodes_for::<R>(self.tolerance - self.component_share(bounds_of(components)))
    }

    /// Whether a rule is proved to serve for the weights of a cell, once they have been bounded on its disc.
    pub(super) fn has_smooth_weights(&self, cell: &Cell) -> bool {
        excess(
            bounds_of(cell.known_weights()),
            self.partition.weight_sizes(),
        ) <= MAX_EXCESS
    }

    /// Keeps a finite cell for a rule, and says so, if the components are small enough on its disc.
    pub(super) fn try_proved_rule(&mut self, cell: &mut Cell) -> Outcome<bool> {
        self.partition.bound_weights(cell)?;
        if !self.has_smooth_weights(cell) {
            return Ok(false);
        }
        let most_nodes = self.most_nodes(cell);
        if most_nodes == 0 {
            return Ok(false);
        }

        let mut components = self.partition.on_rule_disc(Purpose::Whole, cell)?;
        components.drain(..self.partition.weights);

        // A bound may seem too high only because a size is too low.
        let at_centre = components.iter().map(|component| component.centre);
        if self.nodes_needed(&components) > most_nodes
            || self.component_share(at_centre) > SIZE_MARGIN
        {
            self.measure_sizes(cell, &components)?;
        }

        if self.nodes_needed(&components) > most_nodes {
            cell.failed_rules += 1;
            return Ok(false);
        }
        self.ruled.push(Ruled {
            cell: cell.moved_to(cell.span),
            components,
        });
        Ok(true)
    }

    /// Raises the sizes by the value at a cell's centre. It is taken in the working precision, since in double
    /// precision a component may be all rounding error.
    fn measure_sizes(&mut self, cell: &Cell, components: &[Magnitude]) -> Outcome<()> {
        let centre = self.partition.segment(cell).centre(cell.span);
        let Some(values) = self.sample(cell, centre)? else {
            // What has a bound and no value has overflowed on the way.
            let are_bounded = bounds_of(components).all(|bound| bound < f64::INFINITY);
            if are_bounded && self.share(cell) > FAINT {
                return Err(Failure::Undefined);
            }
            return Ok(());
        };

        let log2_width = cell.span.log2_width();
        let masses = values.iter().zip(components).map(|(value, component)| {
            let at_centre = value.rough_log2_bound() + log2_width;
            least_mass(at_centre, component.bound - at_centre)
        });
        self.partition.raise_sizes(self.partition.weights, masses);
        self.raise_to_natural_sizes();
        Ok(())
    }

    /// Adds the integrals over all the cells that were kept for a rule, proved or not.
    pub(super) fn apply_rules(&mut self) -> Outcome<()> {
        let ruled = std::mem::take(&mut self.ruled);
        if self.partition.is_outer() {
            self.apply_outer_rules(ruled)?;
        } else {
            for cell in &ruled {
                self.apply_proved_rule(cell)?;
            }
        }

        for cell in std::mem::take(&mut self.unproved) {
            self.add_adaptively(&cell, self.usual_nodes())?;
        }
        Ok(())
    }

    /// Adds the integral over a cell of the innermost variable, and its error.
    fn apply_proved_rule(&mut self, ruled: &Ruled) -> Outcome<()> {
        let Ruled { cell, components } = ruled;
        let segment = self.partition.segment(cell);
        let measure = segment.measure(cell.span).ok_or(Failure::Unconverged)?;
        let nodes = self.nodes_needed(components);

        let mut log2_error = log2_rule_error(nodes);
        if matches!(segment, Segment::FarLattice { .. }) {
            // The sum is the midpoint rule for the integral, whose error follows from Cauchy's bound on f″.
            let terms = FAR_TERM * cell.span.width().min(1.0);
            log2_error = log2_sum(log2_error, -2.0 * terms.log2());
        }

        self.add_at_nodes(cell, &Rule::get(measure, nodes))?;
        self.add_errors(bounds_of(components).map(|bound| bound + log2_error));
        Ok(())
    }

    /// The rule's weights go into the Jacobian, where each costs one addition for all the outputs.
    fn add_at_nodes(&mut self, cell: &Cell, rule: &Rule<R>) -> Outcome<()> {
        let partition = &mut self.partition;
        let segment = &partition.segments[cell.segment];
        let centre = segment.centre(cell.span);
        let width = R::exact(cell.span.high) - cell.span.low;
        let log_scale = width.ln() + &partition.log_jacobian;
        let half_width = width * 0.5;

        for (node, log_weight) in rule.nodes.iter().zip(&rule.log_weights) {
            let place = segment.place(half_width.clone() * node + &centre);
            let add = |evaluator: &mut Evaluator<'_, R>, log_jacobian: R| {
                evaluator.add_values(log_jacobian, &mut self.sums)
            };
            partition
                .evaluator
                .at(place, &(log_scale.clone() + log_weight), add)?;
        }
        Ok(())
    }
}
