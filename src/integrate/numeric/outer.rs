//! Cells of an outer variable, where bounds along sections can be far too high.
//!
//! A section crosses a curved ridge in a short stretch, and an enclosure there loses what cancels along the ridge.
//! So where the surveys show a cell to be faint and its bound does not, the sections are searched for a place that bears the bound
//! out. If a limited search finds none, the surveys are believed.

use std::cmp::Ordering;
use std::collections::VecDeque;

use super::Purpose;
use super::bounds::{Detail, PerOutput};
use super::cover::{Cell, Cover, excess};
use super::failure::Outcome;
use super::quadrature::{FAINT, Quadrature, Ruled};
use super::segment::{Segment, Stretch};
use crate::numeric::gauss::{Measure, Rule};
use crate::real::Real;

/// The most divisions in one search of a cell's sections. A true mode is found in some twenty.
const MAX_SEARCH_STEPS: usize = 64;
/// A wider cell that starts nearer than [`FAR_OUT`] is divided and surveyed again before it is believed.
const WIDEST_BELIEVED: f64 = 2.0;
const FAR_OUT: f64 = 6.0;
/// After this many divisions for the sake of components with no bound, the weights' smoothness has to do.
const MAX_DOUBTS: u32 = 4;
/// A cell is discounted to this far below the tolerance, which leaves room for the scores.
const SCORE_ROOM: f64 = 8.0;
/// A cell can join a run if its width is this share of its distance from t = 0, plus one.
const WIDENING_SHARE: f64 = 0.3;
/// A run gets this share more nodes than its hardest cell, for each factor of e that it spans.
const NODES_FOR_EACH_E_FOLD: f64 = 0.25;
/// An estimate needs a few more nodes than a bound does, to show the same error.
const SPARE_NODES: usize = 2;

/// A part of a cell whose bound is above the level, and how far above it a value at one of its ends is.
struct Suspect {
    stretch: Stretch,
    height: f64,
}

/// log₂ of the length that a value stands for. On a ray, it allows for a slow fall.
fn log2_length(stretch: Stretch) -> f64 {
    (if stretch.is_ray() {
        4.0 + stretch.start().abs()
    } else {
        stretch.width()
    })
    .log2()
}

impl<R: Real> Cover<'_, '_, R> {
    /// The greatest value of each weight in a cell's surveys.
    pub(super) fn surveyed(&self, cell: &Cell) -> PerOutput<f64> {
        let greatest = |weight: usize| {
            cell.surveys()
                .map(|own| own.values[weight])
                .fold(f64::NEG_INFINITY, f64::max)
        };
        (0..self.weights).map(greatest).collect()
    }

    /// Whether some weight passes its level at a place on one of a cell's sections. Of the parts whose bounds allow it,
    /// the oldest and the one beside the highest value take turns, since a loose bound says nothing of where to look.
    fn passes(&mut self, cell: &Cell, levels: &[f64]) -> Outcome<bool> {
        let mut open = VecDeque::from([Suspect {
            stretch: cell.stretch,
            height: f64::NEG_INFINITY,
        }]);
        for step in 0..MAX_SEARCH_STEPS {
            let highest =
                (0..open.len()).max_by(|a, b| open[*a].height.total_cmp(&open[*b].height));
            let Some(Suspect { stretch, .. }) =
                open.remove(highest.filter(|_| step % 2 == 1).unwrap_or(0))
            else {
                break;
            };
            let Some(cut) = self.segments[cell.segment].cut(stretch) else {
                continue;
            };

            let height = excess(self.greatest_at(cell, cut)?, levels);
            if height > 0.0 {
                return Ok(true);
            }

            for stretch in [
                Stretch::new(stretch.start(), cut),
                Stretch::new(cut, stretch.end()),
            ] {
                let masses =
                    self.masses(Purpose::Weights, &cell.moved_to(stretch), Detail::Leading)?;
                if excess(masses.bounds, levels) > log2_length(stretch) {
                    open.push_back(Suspect { stretch, height });
                }
            }
        }
        Ok(false)
    }

    /// Lowers an outer cell's bounds to 2^`share` of the sizes, and says so, if nothing is found above that.
    pub(super) fn discount(&mut self, cell: &mut Cell, share: f64) -> Outcome<bool> {
        let length = log2_length(cell.stretch);
        let levels: PerOutput<f64> = self.sizes[..self.weights]
            .iter()
            .map(|size| size + share - length)
            .collect();
        let is_faint =
            excess(self.surveyed(cell), &levels) < 0.0 && cell.masses.infinite.is_empty();
        let is_small =
            cell.stretch.start().abs() >= FAR_OUT || cell.stretch.width() <= WIDEST_BELIEVED;
        if !is_faint || !is_small || self.passes(cell, &levels)? {
            return Ok(false);
        }

        cell.masses
            .bounds
            .iter_mut()
            .zip(levels)
            .for_each(|(bound, level)| *bound = bound.min(level + length));
        Ok(true)
    }
}

impl<R: Real> Quadrature<'_, '_, R> {
    /// Deals with an outer variable's cell, or returns its parts.
    pub(super) fn settle_outer(&mut self, mut cell: Cell) -> Outcome<Vec<Cell>> {
        let faintest = self.tolerance - SCORE_ROOM;
        if self.share(&cell) > faintest {
            self.cover.discount(&mut cell, faintest)?;
        }
        let share = self.share(&cell);
        if share <= FAINT {
            if let Some(errors) = self.negligible_components(&cell)? {
                return Ok(self.leave_out(cell, errors));
            }
            // The scores are large here, so the cell must be shown fainter still.
            if self.cover.discount(&mut cell, 2.0 * share)? {
                return Ok(vec![cell]);
            }
        }

        if self.cover.has_few_terms(cell.segment, cell.stretch) {
            return self
                .add_terms(cell.segment, cell.stretch)
                .map(|()| Vec::new());
        }
        if !cell.stretch.is_ray() {
            if self.give_rule(&mut cell)? {
                return Ok(Vec::new());
            }
            if cell.doubts >= MAX_DOUBTS
                && self.has_smooth_weights(&cell)
                && self.has_unbounded_components(&cell)?
            {
                self.unproved.push(cell);
                return Ok(Vec::new());
            }
        }
        self.divide(&cell, None)
    }

    /// Adds the integrals over an outer variable's ruled cells. The bounds on them hold only along the sections.
    ///
    /// Each node costs an integral, so a run of cells that widen away from t = 0 is first tried as one.
    pub(super) fn apply_outer_rules(&mut self, mut ruled: Vec<Ruled>) -> Outcome<()> {
        let order = |own: &Ruled| {
            (
                own.cell.segment,
                own.cell.stretch.low < 0.0,
                own.cell.stretch.start().abs(),
            )
        };
        ruled.sort_by(|a, b| order(a).partial_cmp(&order(b)).unwrap_or(Ordering::Equal));
        let is_widening = |cell: &Cell| {
            cell.stretch.width() >= WIDENING_SHARE * (1.0 + cell.stretch.start().abs())
        };
        let lattices: Vec<bool> = self
            .cover
            .segments
            .iter()
            .map(Segment::is_lattice)
            .collect();
        let continues = |Ruled { cell: a, .. }: &Ruled, Ruled { cell: b, .. }: &Ruled| {
            let are_adjacent = a.segment == b.segment && a.stretch.end() == b.stretch.start();
            are_adjacent && !lattices[a.segment] && is_widening(a) && is_widening(b)
        };

        for run in ruled.chunk_by(continues) {
            let nodes: Vec<usize> = run
                .iter()
                .map(|own| self.nodes_needed(&own.heights) + SPARE_NODES)
                .collect();
            let whole = Stretch::new(
                run[0].cell.stretch.start(),
                run[run.len() - 1].cell.stretch.end(),
            );
            if run.len() > 1
                && self.try_widening_rule(
                    run[0].cell.segment,
                    whole,
                    nodes.iter().copied().max().unwrap_or(0),
                )?
            {
                continue;
            }
            run.iter()
                .zip(nodes)
                .try_for_each(|(own, nodes)| self.estimate_by_rule(&own.cell, Some(nodes)))?;
        }
        Ok(())
    }

    /// Adds the integral over a stretch, and says so, if one rule in log(1 + |t|) is enough for it.
    /// `most_nodes` is the most that a part of it asks for.
    fn try_widening_rule(
        &mut self,
        segment: usize,
        stretch: Stretch,
        most_nodes: usize,
    ) -> Outcome<bool> {
        let [first, last] = [stretch.start(), stretch.end()].map(|end| R::exact(end.abs()).ln_1p());
        let width = last - &first;
        let nodes = most_nodes as f64 * (1.0 + NODES_FOR_EACH_E_FOLD * width.mid());
        let rule = Rule::<R>::get(Measure::Uniform, (nodes as usize).next_multiple_of(4));

        let mut values = Vec::new();
        for node in &rule.nodes {
            let distance = ((node.clone() + 1.0) * &width * 0.5 + &first).exp_m1();
            let jacobian = (distance.clone() + 1.0) * &width;
            let at_node = self.node(
                segment,
                distance * stretch.end().signum(),
                jacobian.log2_size(),
            )?;
            values.push(at_node.into_iter().map(|value| value * &jacobian).collect());
        }
        Ok(self.add_if_converged(&rule, Stretch::new(0.0, 1.0), &values))
    }

    /// Estimates of a faint cell's components, if they are negligible. The scores are taken to be those of its surveys.
    fn negligible_components(&mut self, cell: &Cell) -> Outcome<Option<PerOutput<f64>>> {
        let surveyed = excess(self.cover.surveyed(cell), &self.cover.sizes);
        let scale = (self.share(cell) - surveyed).max(log2_length(cell.stretch));

        let mut masses = PerOutput::from_elem(f64::NEG_INFINITY, self.component_sizes().len());
        for (index, survey) in cell.surveys().enumerate() {
            let heights = self.cover.on_survey(Purpose::Whole, cell.segment, survey)?;
            let known = masses
                .iter_mut()
                .zip(&heights[self.cover.weights..])
                .filter(|(_, height)| !height.is_noise());
            for (mass, height) in known {
                let is_rising = index > 0 && mass.is_finite() && height.centre + scale > *mass;
                if is_rising && cell.stretch.is_ray() {
                    return Ok(None);
                }
                *mass = mass.max(height.centre + scale);
            }
        }

        let is_negligible =
            surveyed == f64::NEG_INFINITY || self.are_negligible(masses.iter().copied());
        masses
            .iter_mut()
            .filter(|mass| !mass.is_finite())
            .for_each(|mass| *mass = f64::NEG_INFINITY);
        Ok(is_negligible.then_some(masses))
    }
}
