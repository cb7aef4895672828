//! Cells of an outer variable, where bounds along sections can be far too high.
//!
//! A section crosses a curved ridge in a short span, and an enclosure there loses what cancels along the ridge. So
//! where the profiles show a cell to be faint and its bound does not, the sections are searched for a place that bears
//! the bound out. If a limited search finds none, the profiles are believed.

use std::cmp::Ordering;
use std::collections::VecDeque;

use super::adaptive::NODE_MULTIPLE;
use super::bounds::{PerOutput, excess, greatest};
use super::cell::Cell;
use super::failure::Outcome;
use super::integrand::Purpose;
use super::partition::{Detail, Partition};
use super::quadrature::{FAINT, Fate, Quadrature, Ruled};
use super::segment::Span;
use crate::numeric::gauss::{Measure, Rule};
use crate::real::Real;

/// The most divisions in one search of a cell's sections. A true mode is found in some twenty.
const MAX_SEARCH_STEPS: usize = 64;
/// The profiles of a cell wider than this in t are not believed, unless it starts at |t| ≥ `FAR_OUT`. It is divided
/// and profiled again.
const WIDEST_BELIEVED: f64 = 2.0;
const FAR_OUT: f64 = 6.0;
/// A value on a ray that starts at t stands for a length of this plus |t|, which allows for a slow fall.
const RAY_LENGTH: f64 = 4.0;
/// After this many failed rules, a cell with smooth weights and unbounded components has its error estimated.
const MAX_FAILED_RULES: u32 = 4;
/// A cell's bounds are lowered to 2^this below the tolerance, which leaves room for the scores.
const SCORE_ROOM: f64 = 8.0;

/// A *run* is a row of adjacent cells that one rule may cover. Each is at least this times 1 + |t| wide, at its start.
const WIDENING_SHARE: f64 = 0.3;
/// A run gets this share more nodes than its hardest cell, for each factor of e that it spans.
const NODES_FOR_EACH_E_FOLD: f64 = 0.25;
/// An estimate needs a few more nodes than a bound does, to show the same error.
const SPARE_NODES: usize = 2;

/// A part of a cell whose bound is above the level that is being tested.
struct Suspect {
    span: Span,
    /// How far above that level the value at one of its ends is.
    excess: f64,
}

/// log₂ of the length that a value on a span stands for.
fn log2_length(span: Span) -> f64 {
    if span.is_ray() {
        (RAY_LENGTH + span.start().abs()).log2()
    } else {
        span.log2_width()
    }
}

impl<R: Real> Partition<'_, '_, R> {
    /// The greatest value of each weight in a cell's profiles.
    fn profiled_weights(&self, cell: &Cell) -> PerOutput<f64> {
        let highest = |weight: usize| {
            greatest(
                cell.distinct_profiles()
                    .map(|profile| profile.values[weight]),
            )
        };
        (0..self.weights).map(highest).collect()
    }

    /// Whether some weight is found above its level at a place on one of a cell's sections.
    fn rises_above(&mut self, cell: &Cell, levels: &[f64]) -> Outcome<bool> {
        let mut open = VecDeque::from([Suspect {
            span: cell.span,
            excess: f64::NEG_INFINITY,
        }]);
        for step in 0..MAX_SEARCH_STEPS {
            // The oldest and the one beside the highest value take turns, since a loose bound says nothing of where to
            // look.
            let by_excess = |a: &usize, b: &usize| open[*a].excess.total_cmp(&open[*b].excess);
            let next = if step % 2 == 0 {
                0
            } else {
                (0..open.len()).max_by(by_excess).unwrap_or(0)
            };
            let Some(suspect) = open.remove(next) else {
                break;
            };
            let Some(cut) = self.segment(cell).cut(suspect.span) else {
                continue;
            };

            let excess = excess(self.greatest_weights_at(cell, cut)?, levels);
            if excess > 0.0 {
                return Ok(true);
            }
            for span in suspect.span.split(cut) {
                let masses =
                    self.masses(Purpose::Weights, &cell.moved_to(span), Detail::Leading)?;
                if masses.excess(levels) > log2_length(span) {
                    open.push_back(Suspect { span, excess });
                }
            }
        }
        Ok(false)
    }

    /// Lowers an outer cell's bounds to 2^`share` of the sizes, and says so, if nothing is found above that.
    pub(super) fn try_lowering_bounds(&mut self, cell: &mut Cell, share: f64) -> Outcome<bool> {
        let length = log2_length(cell.span);
        let levels = self.weight_sizes().iter().map(|size| size + share - length);
        let levels: PerOutput<f64> = levels.collect();

        let seems_faint =
            excess(self.profiled_weights(cell), &levels) < 0.0 && cell.masses.infinite.is_empty();
        let is_believable =
            cell.span.start().abs() >= FAR_OUT || cell.span.width() <= WIDEST_BELIEVED;
        if !seems_faint || !is_believable || self.rises_above(cell, &levels)? {
            return Ok(false);
        }

        cell.masses.cap(levels.iter().map(|level| level + length));
        Ok(true)
    }
}

impl<R: Real> Quadrature<'_, '_, R> {
    /// Decides one cell of an outer variable. Unlike an innermost cell's, its bounds may first be lowered by a search.
    pub(super) fn settle_outer(&mut self, mut cell: Cell) -> Outcome<Fate> {
        let faintest = self.tolerance - SCORE_ROOM;
        if self.share(&cell) > faintest {
            self.partition.try_lowering_bounds(&mut cell, faintest)?;
        }

        let share = self.share(&cell);
        if share <= FAINT {
            if let Some(errors) = self.negligible_by_profiles(&cell)? {
                return Ok(self.leave_out(cell, errors));
            }
            // The scores are large here, so the cell must be shown fainter still.
            if self.partition.try_lowering_bounds(&mut cell, 2.0 * share)? {
                return Ok(Fate::Replaced(vec![cell]));
            }
        }

        if self.partition.has_few_terms(&cell) {
            self.add_terms(cell.segment, cell.span)?;
            return Ok(Fate::Settled);
        }
        if cell.span.is_ray() {
            return self.divide(&cell, None);
        }

        if self.try_proved_rule(&mut cell)? {
            return Ok(Fate::Settled);
        }
        if cell.failed_rules >= MAX_FAILED_RULES
            && self.has_smooth_weights(&cell)
            && self.has_unbounded_components(&cell)?
        {
            self.unproved.push(cell);
            return Ok(Fate::Settled);
        }
        self.divide(&cell, None)
    }

    /// Estimates of a faint cell's components, if they are negligible. The scores are taken to be those of its
    /// profiles.
    fn negligible_by_profiles(&mut self, cell: &Cell) -> Outcome<Option<PerOutput<f64>>> {
        let profiled_share = excess(
            self.partition.profiled_weights(cell),
            self.partition.weight_sizes(),
        );
        let log2_scale = (self.share(cell) - profiled_share).max(log2_length(cell.span));

        let mut masses =
            PerOutput::from_elem(f64::NEG_INFINITY, self.partition.component_sizes().len());
        for profile in cell.distinct_profiles() {
            let outputs = self
                .partition
                .at_profile(Purpose::Whole, cell.segment, profile)?;
            for (mass, component) in masses.iter_mut().zip(&outputs[self.partition.weights..]) {
                if component.is_noise() {
                    continue;
                }
                let here = component.centre + log2_scale;
                let is_rising = mass.is_finite() && here > *mass;
                if is_rising && cell.span.is_ray() {
                    return Ok(None);
                }
                *mass = mass.max(here);
            }
        }

        let has_no_weight = profiled_share == f64::NEG_INFINITY;
        if !has_no_weight && !self.are_negligible(masses.iter().copied()) {
            return Ok(None);
        }
        for mass in masses.iter_mut().filter(|mass| !mass.is_finite()) {
            *mass = f64::NEG_INFINITY;
        }
        Ok(Some(masses))
    }

    /// Adds the integrals over an outer variable's ruled cells. The bounds on them hold only along the sections, so
    /// they choose the nodes, and the errors are estimated.
    ///
    /// Each node costs an integral, so a run of cells that widen away from t = 0 is first tried as one.
    pub(super) fn apply_outer_rules(&mut self, mut ruled: Vec<Ruled>) -> Outcome<()> {
        ruled.sort_by(|a, b| outward_order(&a.cell, &b.cell));
        let runs: Vec<&[Ruled]> = ruled
            .chunk_by(|a, b| self.continues_run(&a.cell, &b.cell))
            .collect();

        for run in runs {
            let nodes_for = |ruled: &Ruled| self.nodes_needed(&ruled.components) + SPARE_NODES;
            let nodes: Vec<usize> = run.iter().map(nodes_for).collect();

            if let [first, .., last] = run {
                let whole = Span::new(first.cell.span.start(), last.cell.span.end());
                let most_nodes = nodes.iter().copied().max().unwrap_or(0);
                if self.try_logarithmic_rule(first.cell.segment, whole, most_nodes)? {
                    continue;
                }
            }
            for (ruled, nodes) in run.iter().zip(nodes) {
                self.add_adaptively(&ruled.cell, nodes)?;
            }
        }
        Ok(())
    }

    /// Whether `next` begins where `cell` ends, and both are wide enough to share one rule.
    fn continues_run(&self, cell: &Cell, next: &Cell) -> bool {
        let is_wide = |span: Span| span.width() >= WIDENING_SHARE * (1.0 + span.start().abs());
        let are_adjacent = cell.segment == next.segment && cell.span.end() == next.span.start();
        are_adjacent && !self.partition.is_lattice(cell) && is_wide(cell.span) && is_wide(next.span)
    }

    /// Adds the integral over a span, and says so, if one rule in log(1 + |t|) is enough for it.
    /// `most_nodes` is the most that a part of it asks for.
    fn try_logarithmic_rule(
        &mut self,
        segment: usize,
        span: Span,
        most_nodes: usize,
    ) -> Outcome<bool> {
        let first = R::exact(span.start().abs()).ln_1p();
        let width = R::exact(span.end().abs()).ln_1p() - &first;
        let nodes = most_nodes as f64 * (1.0 + NODES_FOR_EACH_E_FOLD * width.mid());
        let rule = Rule::<R>::get(
            Measure::Uniform,
            (nodes as usize).next_multiple_of(NODE_MULTIPLE),
        );

        let mut values = Vec::new();
        for node in &rule.nodes {
            let distance = ((node.clone() + 1.0) * &width * 0.5 + &first).exp_m1();
            let jacobian = (distance.clone() + 1.0) * &width;
            let at_node = self.node(
                segment,
                distance * span.end().signum(),
                jacobian.log2_size(),
            )?;
            values.push(at_node.into_iter().map(|value| value * &jacobian).collect());
        }
        Ok(self.add_if_converged(&rule, Span::new(0.0, 1.0), &values))
    }
}

/// By segment, then by the side of t = 0, then away from it.
fn outward_order(a: &Cell, b: &Cell) -> Ordering {
    let is_negative = |cell: &Cell| cell.span.low < 0.0;
    let distance = |cell: &Cell| cell.span.start().abs();
    a.segment
        .cmp(&b.segment)
        .then(is_negative(a).cmp(&is_negative(b)))
        .then(distance(a).total_cmp(&distance(b)))
}
