//! Curve shortening: a polygon between two places is moved downhill in its discrete energy.
//!
//! That gives Newton's method a start that straight lines cannot: near a geodesic however far apart the ends are, and
//! near one that is locally shortest.
//!
//! The energy is Σ sᵀ(g + g′)s/(2L) over the sides s, where g and g′ are the metrics at a side's ends. L is the side's
//! length before the step and is held fixed, so at the start of each step the energy equals the polygon's length.

use std::f64::consts::SQRT_2;

use nalgebra::{DMatrix, DVector};

use super::curve::Curve;
use super::element::Element;
use super::samples::Samples;
use super::space::Space;
use super::span::Span;
use crate::error::Result;
use crate::numeric::Random;
use crate::numeric::line_search::{Backtracking, trust_factor};

/// The sides of a first polygon, before corners are added at features, and the limit on refining it.
const FIRST_SIDES: usize = 8;
const MAX_SIDES: usize = 120;
/// The first corners are at even times raised to this power, so that none falls on a kink in the very middle.
const UNEVENNESS: f64 = 1.03;
/// They are moved off the guess by up to this share of its length, and at most by this length in the metric.
const JITTER_SHARE: f64 = 0.02;
const MAX_JITTER: f64 = 0.1;
const JITTER_SEED: u64 = 5;

/// The most steps of descent in one shortening.
const MAX_STEPS: usize = 1000;
const LINE_SEARCH: Backtracking = Backtracking {
    shrink: 0.4,
    trials: 20,
};
/// The most that one step may change a logarithmic coordinate.
const MAX_LOG_STEP: f64 = 1.0;
/// A side is halved where the metric changes along it by more than this factor.
const CONTRAST: f64 = 3.0;
/// A polygon has run to the edge of a range once it is nearer than both its ends by this logarithm.
const EDGEWARD: f64 = 1.0;
/// The counted work of moving one corner, for each axis.
const CORNER_STEPS: usize = 100;

/// The two directions that are sampled at each corner.
const SIDE_BEFORE: usize = 0;
const SIDE_AFTER: usize = 1;

pub(super) struct Polygon {
    corners: Vec<DVector<f64>>,
    samples: Samples,
}

/// The side that minimises the energy is `compliance` × tension − `sag`, as in a loaded chain of springs. The tension
/// is the Lagrange multiplier that makes the sides add up to the chord, and is the same for all of them.
#[derive(Clone)]
struct Spring {
    /// The inverse of the side's stiffness (g + g′)/L.
    compliance: DMatrix<f64>,
    /// The compliance times the load, which is the sum of the forces on the inner corners beyond the side.
    sag: DVector<f64>,
}

impl Polygon {
    fn side_count(&self) -> usize {
        self.corners.len() - 1
    }

    fn side(&self, index: usize) -> DVector<f64> {
        &self.corners[index + 1] - &self.corners[index]
    }

    /// The length of a side in the metric of each of its ends.
    fn end_lengths(&self, index: usize) -> [f64; 2] {
        let side = self.side(index);
        [index, index + 1].map(|corner| self.samples.norm(corner, side.as_slice()))
    }

    /// The root mean square of those.
    fn side_length(&self, index: usize) -> f64 {
        let [first, second] = self.end_lengths(index);
        first.hypot(second) / SQRT_2
    }

    pub(super) fn length(&self) -> f64 {
        let lengths = (0..self.side_count()).map(|index| self.side_length(index));
        lengths.sum()
    }

    /// The polygon as a curve, with the same time for each side.
    pub(super) fn to_curve(&self) -> Curve {
        let count = self.side_count();
        let element = |index: usize| {
            let span = Span {
                start: index as f64 / count as f64,
                width: 1.0 / count as f64,
            };
            let side = self.side(index);
            Element::new(span, self.corners[index].clone(), |share| &side * share)
        };
        Curve::new((0..count).map(element).collect())
    }

    /// Whether the metric changes too much along a side, in its own direction or along any axis.
    fn is_coarse(&self, index: usize) -> bool {
        let differ = |[a, b]: [f64; 2]| (a / b).max(b / a).powi(2) > CONTRAST;
        let scale_factors =
            |axis: usize| [index, index + 1].map(|corner| self.samples.scale_factor(corner, axis));
        (0..self.samples.n).map(scale_factors).any(differ) || differ(self.end_lengths(index))
    }

    /// The springs of the sides, from the last to the first. There are none if a metric is not positive definite.
    fn springs(&self) -> Option<Vec<Spring>> {
        let lengths: Vec<f64> = (0..self.side_count())
            .map(|index| self.side_length(index))
            .collect();

        // The part of the energy's gradient at a corner that comes from the change of the metric along one side.
        let force = |corner: usize, side: usize, direction: usize| {
            let momentum = self.samples.metric(corner) * self.side(side);
            let form = self.samples.connection_form(corner, direction);
            form.tr_mul(&momentum) / lengths[side]
        };

        // Each side bears the forces on all the corners beyond it.
        let mut load = DVector::zeros(self.samples.n);
        let mut springs = Vec::new();
        for (side, length) in lengths.iter().enumerate().rev() {
            let stiffness = (self.samples.metric(side) + self.samples.metric(side + 1)) / *length;
            let compliance = stiffness.cholesky()?.inverse();
            springs.push(Spring {
                sag: &compliance * &load,
                compliance,
            });
            if side > 0 {
                load += force(side, side, SIDE_AFTER) + force(side, side - 1, SIDE_BEFORE);
            }
        }
        Some(springs)
    }

    /// How to move each corner to minimise the energy, with the metric's change taken to first order.
    fn descent(&self) -> Option<Vec<DVector<f64>>> {
        let springs = self.springs()?;
        let chain = springs.iter().cloned().reduce(|sum, spring| Spring {
            compliance: sum.compliance + spring.compliance,
            sag: sum.sag + spring.sag,
        })?;

        // The tension is that at which the sides still reach from one end to the other.
        let chord = &self.corners[self.side_count()] - &self.corners[0];
        let tension = chain.compliance.cholesky()?.solve(&(chord + chain.sag));

        let mut place = self.corners[0].clone();
        let mut moves = vec![DVector::zeros(self.samples.n); self.corners.len()];
        for (corner, spring) in (1..self.side_count()).zip(springs.iter().rev()) {
            place += &spring.compliance * &tension - &spring.sag;
            moves[corner] = &place - &self.corners[corner];
        }
        Some(moves)
    }
}

/// The times of a first polygon's corners: a few that are nearly even, and all or some of the `features`.
fn corner_times(features: &[f64]) -> Vec<f64> {
    let mut times: Vec<f64> = (0..=FIRST_SIDES)
        .map(|corner| (corner as f64 / FIRST_SIDES as f64).powf(UNEVENNESS))
        .collect();
    let stride = features.len().div_ceil(MAX_SIDES / 2).max(1);
    times.extend(features.iter().step_by(stride));

    times.sort_by(f64::total_cmp);
    times.dedup();
    times
}

impl Space<'_> {
    fn polygon(&self, corners: Vec<DVector<f64>>) -> Result<Polygon> {
        let n = self.chart.dimension();
        self.work
            .charge((CORNER_STEPS * n * corners.len()) as u64)?;

        // The sides, with a zero vector before the first corner and another after the last.
        let places: Vec<f64> = corners.iter().flatten().copied().collect();
        let mut sides = vec![0.0; places.len() + n];
        for index in n..places.len() {
            sides[index] = places[index] - places[index - n];
        }

        let samples = self.sample(&places, &[&sides, &sides[n..]])?;
        Ok(Polygon { corners, samples })
    }

    /// The edge of a range that `polygon` has run towards, if it has.
    pub(super) fn edge_near(&self, polygon: &Polygon) -> Option<String> {
        let last = &polygon.corners[polygon.side_count()];
        let mut corners = polygon.corners.iter();
        corners.find_map(|corner| self.chart.edge_near(corner, last, EDGEWARD))
    }

    /// A polygon along `guess`, but a little off it, since a symmetry may hold it on a geodesic that is not the
    /// shortest. It has corners at or among the `features`, which are times.
    pub(super) fn first_polygon(
        &self,
        guess: &dyn Fn(f64) -> DVector<f64>,
        features: &[f64],
    ) -> Result<Polygon> {
        let times = corner_times(features);
        let on_guess = self.polygon(times.iter().map(|t| guess(*t)).collect())?;
        let reach = (JITTER_SHARE * on_guess.length()).min(MAX_JITTER);

        // Corners that mark a feature must stay beside it, and in their order.
        let gaps = times.windows(2).map(|ends| ends[1] - ends[0]);
        let restraint = if features.is_empty() {
            1.0
        } else {
            gaps.fold(1.0, f64::min)
        };

        let mut corners = on_guess.corners.clone();
        let mut random = Random::new(JITTER_SEED);
        for axis in 0..self.chart.dimension() {
            let signed_reach = if axis % 2 == 0 { reach } else { -reach };
            let jitter = random.between(0.5, 1.0) * signed_reach * restraint;
            let inner = corners.iter_mut().enumerate().take(times.len() - 1).skip(1);
            for (corner, place) in inner {
                place[axis] += jitter / on_guess.samples.scale_factor(corner, axis).max(1.0);
            }
        }
        Ok(self.polygon(corners).unwrap_or(on_guess))
    }

    /// The polygon as a curve of constant speed.
    pub(super) fn at_constant_speed(&self, polygon: &Polygon) -> Result<Curve> {
        let mut curve = polygon.to_curve();
        self.measure(&mut curve.elements)?;
        let total = curve.length();

        let mut start = 0.0;
        let mut elements = Vec::new();
        for (index, element) in curve.elements.iter().enumerate() {
            let side = polygon.side(index);
            let span = Span {
                start,
                width: element.length() / total,
            };
            let offset = |share: f64| match share {
                0.0 | 1.0 => &side * share,
                _ => &side * element.time_at(share * element.length()),
            };
            elements.push(Element::new(span, element.base.clone(), offset));
            start = span.end();
        }
        Ok(Curve::new(elements))
    }

    /// Halves the coarse sides until there are none, or no more can be.
    fn refined(&self, mut polygon: Polygon) -> Polygon {
        loop {
            let mut corners = vec![polygon.corners[0].clone()];
            for (side, next) in polygon.corners[1..].iter().enumerate() {
                if polygon.is_coarse(side) {
                    corners.push(next - polygon.side(side) / 2.0);
                }
                corners.push(next.clone());
            }
            if corners.len() == polygon.corners.len() || corners.len() > MAX_SIDES {
                return polygon;
            }

            match self.polygon(corners) {
                Ok(finer) => polygon = finer,
                Err(_) => return polygon,
            }
        }
    }

    /// Descends until a step, scaled up to a full one, gains less than `least_gain` as a share of the length.
    pub(super) fn shorten(&self, mut polygon: Polygon, least_gain: f64) -> Polygon {
        let mut step_length = 1.0f64;
        for _ in 0..MAX_STEPS {
            polygon = self.refined(polygon);
            let length = polygon.length();
            let Some(moves) = polygon.descent() else {
                break;
            };

            let log_change = moves
                .iter()
                .map(|change| self.chart.largest_log_change(change.as_slice()))
                .fold(0.0, f64::max);
            let longest = (2.0 * step_length).min(trust_factor(log_change, MAX_LOG_STEP));
            let shorter = LINE_SEARCH.find_map(longest, |multiple| {
                let pairs = polygon.corners.iter().zip(&moves);
                let corners = pairs.map(|(corner, change)| corner + change * multiple);
                let moved = self.polygon(corners.collect()).ok()?;
                (moved.length() < length).then_some(moved)
            });
            let Some(shorter) = shorter else {
                break;
            };

            step_length = shorter.trial.length;
            polygon = shorter.end;
            if length - polygon.length() < least_gain * step_length * length {
                break;
            }
        }
        polygon
    }
}
