//! Adaptive Gauss rules, whose error is estimated from how fast the coefficients of the values at their nodes fall.
//!
//! Such an estimate can miss a narrow mode, so it is used only on cells where the weights are known to have none.

use super::bounds::{PerOutput, greatest};
use super::cell::Cell;
use super::failure::{Failure, Outcome};
use super::quadrature::{FAINT, Quadrature};
use super::segment::Span;
use crate::numeric::gauss::Rule;
use crate::real::Real;

/// With fewer nodes, the fall of the coefficients cannot be told.
const LEAST_NODES: usize = 8;
/// The nodes on a cell of which nothing is known, for each bit of tolerance.
const NODES_FOR_EACH_BIT: f64 = 0.3;
/// A number of nodes that no bound has chosen is a multiple of this, so that few rules are made.
pub(super) const NODE_MULTIPLE: usize = 4;
/// The most parts of one cell that are tried, before the integral fails as unconverged.
const MAX_PARTS: usize = 600;
/// An integral that is not yet accepted counts towards the sizes as 2^this times less.
const UNCONFIRMED_DISCOUNT: f64 = 2.0;

/// log₂ of a value's size, or −∞ if it has no digit.
pub(super) fn significant_size<R: Real>(value: &R) -> f64 {
    match value.sign() {
        Some(_) => value.log2_size(),
        None => f64::NEG_INFINITY,
    }
}

/// What a rule on `span` makes of each output, given all the outputs at each node.
fn weighted_sums<R: Real>(rule: &Rule<R>, span: Span, values: &[Vec<R>]) -> Vec<R> {
    let width = R::exact(span.high) - span.low;
    let integral = |output: usize| {
        let pairs = values.iter().zip(&rule.weights);
        let terms = pairs.map(|(at_node, weight)| weight.clone() * &at_node[output]);
        width.total(terms) * &width
    };
    (0..values[0].len()).map(integral).collect()
}

impl<R: Real> Quadrature<'_, '_, R> {
    /// The nodes for a cell that has no bound.
    pub(super) fn usual_nodes(&self) -> usize {
        ((-self.tolerance * NODES_FOR_EACH_BIT) as usize).next_multiple_of(NODE_MULTIPLE)
    }

    /// Adds a finite cell's integral, halving it until a rule of so many nodes is enough for each part.
    pub(super) fn add_adaptively(&mut self, cell: &Cell, nodes: usize) -> Outcome<()> {
        let nodes = nodes.max(LEAST_NODES);
        let mut open = vec![cell.span];
        for _ in 0..MAX_PARTS {
            let Some(span) = open.pop() else {
                return Ok(());
            };
            if !self.try_estimated_rule(cell, span, nodes)? {
                let cut = self.partition.segment(cell).cut(span);
                let [near, far] = span.split(cut.ok_or(Failure::Unconverged)?);
                open.extend([far, near]);
            }
        }
        Err(Failure::Unconverged)
    }

    /// Adds the integral over a part of a cell, and says so, if one rule is enough for it.
    fn try_estimated_rule(&mut self, cell: &Cell, span: Span, nodes: usize) -> Outcome<bool> {
        let segment = self.partition.segment(cell);
        if segment.has_few_terms(span) {
            self.add_terms(cell.segment, span)?;
            return Ok(true);
        }
        let rule = match segment.measure(span) {
            Some(measure) if nodes <= self.room_for_nodes(cell.segment, span) => {
                Rule::<R>::get(measure, nodes)
            }
            _ => return Ok(false),
        };

        let centre = segment.centre(span);
        let half_width = (R::exact(span.high) - span.low) * 0.5;
        let mut values = Vec::with_capacity(nodes);
        for node in &rule.nodes {
            let t = half_width.clone() * node + &centre;
            match self.node(cell.segment, t, span.log2_width()) {
                Err(Failure::Undefined) if !self.partition.is_outer() => {}
                at_node => values.push(at_node?),
            }
        }

        if values.len() < nodes {
            return self.try_leaving_out_undefined(cell, span, &values);
        }
        Ok(self.add_if_converged(&rule, span, &values))
    }

    /// Adds what a rule makes of the values at its nodes, and says so, if its estimated error is small enough.
    pub(super) fn add_if_converged(
        &mut self,
        rule: &Rule<R>,
        span: Span,
        values: &[Vec<R>],
    ) -> bool {
        let integrals = weighted_sums(rule, span, values);
        let size = |integral: &R| integral.rough_log2_bound() - UNCONFIRMED_DISCOUNT;
        self.partition.raise_sizes(0, integrals.iter().map(size));
        self.raise_to_natural_sizes();

        let mut errors = PerOutput::new();
        for output in self.partition.weights..integrals.len() {
            let estimate = rule.estimate_error(values.iter().map(|at_node| &at_node[output]));
            let error = estimate.log2_error + span.log2_width();
            if error - self.partition.sizes[output] > self.tolerance && !estimate.is_at_rounding {
                return false;
            }
            errors.push(error);
        }

        self.add(integrals);
        self.add_errors(errors);
        true
    }

    /// Leaves out a span on which the integrand has lost all digits at some nodes, and says so, if its `values` at the
    /// rest are negligible. Where it still matters, its neighbours' rounding errors are large, and ask for more
    /// precision.
    fn try_leaving_out_undefined(
        &mut self,
        cell: &Cell,
        span: Span,
        values: &[Vec<R>],
    ) -> Outcome<bool> {
        let is_noise_at_end = self.partition.density_at(cell, span.end())?.is_noise();
        if self.share(cell) > FAINT && !is_noise_at_end {
            return Err(Failure::Undefined);
        }

        // An overflow loses no digits, and the value may be large.
        let log2_width = span.log2_width();
        let at_middle = self.partition.components_at(cell, span.middle())?;
        let known_masses = at_middle.iter().map(|component| {
            if component.is_noise() {
                f64::NEG_INFINITY
            } else {
                component.bound + log2_width
            }
        });
        if values.is_empty() && !self.are_negligible(known_masses) {
            return Err(Failure::Undefined);
        }

        let components = self.partition.weights..self.partition.sizes.len();
        let masses_by = |size: fn(&R) -> f64| -> PerOutput<f64> {
            let highest =
                |output: usize| greatest(values.iter().map(|at_node| size(&at_node[output])));
            components
                .clone()
                .map(|output| highest(output) + log2_width)
                .collect()
        };
        if !self.are_negligible(masses_by(significant_size)) {
            return Ok(false);
        }
        self.add_errors(masses_by(Real::log2_bound));
        Ok(true)
    }
}
