//! A polygon pulled taut between two points. It is a start for Newton's method that straight lines cannot give:
//! near a geodesic however far the ends are, and near one that is locally shortest.

use nalgebra::DVector;

use super::curve::Curve;
use super::element::{Element, Span};
use super::space::{Samples, Space};
use crate::error::Result;
use crate::numeric::Random;

const FIRST_SIDES: usize = 8;
const MAX_SIDES: usize = 120;
const MAX_PULLS: usize = 1000;
/// A side is halved where the metric changes along it by more than this factor.
const CONTRAST: f64 = 3.0;
/// A polygon has run to the edge of a range once it is nearer than both its ends by this logarithm.
const EDGEWARD: f64 = 1.0;
/// The counted work of pulling on one corner, for each axis.
const PULL_STEPS: usize = 100;

pub(super) struct Polygon {
    corners: Vec<DVector<f64>>,
    /// Its directions at a corner are the side before and the side after.
    samples: Samples,
}

impl Polygon {
    fn side(&self, index: usize) -> DVector<f64> {
        &self.corners[index + 1] - &self.corners[index]
    }

    /// The length of a side in the metric of each of its ends.
    fn measures(&self, index: usize) -> [f64; 2] {
        let side = self.side(index);
        [index, index + 1].map(|corner| self.samples.norm(corner, side.as_slice()))
    }

    fn lengths(&self) -> Vec<f64> {
        (0..self.corners.len() - 1)
            .map(|index| self.measures(index))
            .map(|[a, b]| a.hypot(b) / 2f64.sqrt())
            .collect()
    }

    pub(super) fn length(&self) -> f64 {
        self.lengths().iter().sum()
    }

    /// The polygon as a curve, with the same time for each side.
    pub(super) fn sides(&self) -> Curve {
        let count = self.corners.len() - 1;
        let side = |index: usize| {
            let span = Span {
                start: index as f64 / count as f64,
                width: 1.0 / count as f64,
            };
            Element::new(span, self.corners[index].clone(), |share| {
                self.side(index) * share
            })
        };
        Curve((0..count).map(side).collect())
    }

    fn is_coarse(&self, index: usize) -> bool {
        let units = (0..self.samples.n)
            .map(|axis| [index, index + 1].map(|corner| self.samples.unit(corner, axis)));
        units
            .chain([self.measures(index)])
            .any(|[a, b]| (a / b).max(b / a).powi(2) > CONTRAST)
    }

    /// How to move each corner to minimise the energy, with the metric's change taken to first order.
    fn pull(&self) -> Option<Vec<DVector<f64>>> {
        let (n, lengths) = (self.samples.n, self.lengths());
        let force = |corner: usize, index: usize| {
            let momentum = self.samples.metric(corner) * self.side(index);
            self.samples
                .turn(corner, usize::from(index == corner))
                .tr_mul(&momentum)
                / lengths[index]
        };
        // Each side's slope is the sum of the forces on the corners beyond it.
        let (mut slope, mut sides) = (DVector::zeros(n), Vec::new());
        for (index, length) in lengths.iter().enumerate().rev() {
            let stiffness = (self.samples.metric(index) + self.samples.metric(index + 1)) / *length;
            let give = stiffness.cholesky()?.inverse();
            sides.push((&give * &slope, give));
            if index > 0 {
                slope += force(index, index) + force(index, index - 1);
            }
        }
        let (sag, give) = sides
            .iter()
            .cloned()
            .reduce(|sum, side| (sum.0 + side.0, sum.1 + side.1))?;
        let tension = give
            .cholesky()?
            .solve(&(&self.corners[lengths.len()] - &self.corners[0] + sag));
        let (mut place, mut moves) = (
            self.corners[0].clone(),
            vec![DVector::zeros(n); self.corners.len()],
        );
        for (corner, (sag, give)) in (1..lengths.len()).zip(sides.iter().rev()) {
            place += give * &tension - sag;
            moves[corner] = &place - &self.corners[corner];
        }
        Some(moves)
    }
}

impl Space<'_> {
    fn polygon(&self, corners: Vec<DVector<f64>>) -> Result<Polygon> {
        let n = self.chart.dimension();
        self.work.charge((PULL_STEPS * n * corners.len()) as u64)?;

        let places: Vec<f64> = corners.iter().flatten().copied().collect();
        let mut sides = vec![0.0; places.len() + n];
        for index in n..places.len() {
            sides[index] = places[index] - places[index - n];
        }
        Ok(Polygon {
            samples: self.sample(&places, &[&sides, &sides[n..]])?,
            corners,
        })
    }

    /// The edge of a range that `polygon` has run towards, if it has.
    pub(super) fn edge_near(&self, polygon: &Polygon) -> Option<String> {
        let last = &polygon.corners[polygon.corners.len() - 1];
        polygon
            .corners
            .iter()
            .find_map(|corner| self.chart.edge_near(corner, last, EDGEWARD))
    }

    /// Along `guess`, but a little off it, since a symmetry may hold it on a geodesic that is not the shortest.
    /// It has corners at or among the `features`, which are times.
    pub(super) fn loose_polygon(
        &self,
        guess: &dyn Fn(f64) -> DVector<f64>,
        features: &[f64],
    ) -> Result<Polygon> {
        // The corners are a little uneven, so that none falls on a kink that symmetry puts in the middle.
        let even = (0..=FIRST_SIDES).map(|corner| (corner as f64 / FIRST_SIDES as f64).powf(1.03));
        let stride = features.len().div_ceil(MAX_SIDES / 2).max(1);
        let mut times: Vec<f64> = even
            .chain(features.iter().copied().step_by(stride))
            .collect();
        times.sort_by(f64::total_cmp);
        times.dedup();

        let exact = self.polygon(times.iter().map(|t| guess(*t)).collect())?;
        let n = exact.samples.n;
        let reach = (0.02 * exact.length()).min(0.1);
        let shortest_gap = times
            .windows(2)
            .map(|ends| ends[1] - ends[0])
            .fold(1.0, f64::min);
        let mut corners = exact.corners.clone();
        let mut random = Random::new(5);
        for axis in 0..n {
            let share = random.between(0.5, 1.0) * if axis % 2 == 0 { reach } else { -reach };
            // Corners that mark a feature must stay beside it, and in their order.
            let share = if features.is_empty() {
                share
            } else {
                share * shortest_gap
            };
            for (corner, place) in corners.iter_mut().enumerate().take(times.len() - 1).skip(1) {
                place[axis] += share / exact.samples.unit(corner, axis).max(1.0);
            }
        }
        self.polygon(corners).or(Ok(exact))
    }

    /// The polygon, covered at constant speed.
    pub(super) fn evenly(&self, polygon: &Polygon) -> Result<Curve> {
        let mut sides = polygon.sides().0;
        self.measure(&mut sides)?;
        let total: f64 = sides.iter().map(Element::length).sum();

        let mut span = Span::between(0.0, 0.0);
        let retimed = |(index, side): (usize, &Element)| {
            span = Span {
                start: span.end(),
                width: side.length() / total,
            };
            let time = |share: f64| {
                if share % 1.0 == 0.0 {
                    share
                } else {
                    side.time_at(share * side.length())
                }
            };
            Element::new(span, side.base.clone(), |share| {
                polygon.side(index) * time(share)
            })
        };
        Ok(Curve(sides.iter().enumerate().map(retimed).collect()))
    }

    fn refined(&self, mut polygon: Polygon) -> Polygon {
        loop {
            let mut corners = vec![polygon.corners[0].clone()];
            for (index, next) in polygon.corners.iter().skip(1).enumerate() {
                corners.extend(
                    polygon
                        .is_coarse(index)
                        .then(|| next - polygon.side(index) / 2.0),
                );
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

    /// Pulls until a step gains less than `least_gain`, as a share of the length.
    pub(super) fn shorten(&self, mut polygon: Polygon, least_gain: f64) -> Polygon {
        let mut share = 1.0f64;
        for _ in 0..MAX_PULLS {
            polygon = self.refined(polygon);
            let length = polygon.length();
            let Some(moves) = polygon.pull() else { break };
            share = (2.0 * share).min(
                1.0 / moves
                    .iter()
                    .map(|own| self.chart.stride(own.as_slice()))
                    .fold(1.0, f64::max),
            );
            let moved = |share: f64| {
                let corners = polygon
                    .corners
                    .iter()
                    .zip(&moves)
                    .map(|(corner, own)| corner + own * share);
                Some((
                    share,
                    self.polygon(corners.collect())
                        .ok()
                        .filter(|next| next.length() < length)?,
                ))
            };
            let Some(found) = (0..20).map(|k| share * 0.4f64.powi(k)).find_map(moved) else {
                break;
            };
            (share, polygon) = found;
            if length - polygon.length() < least_gain * share * length {
                break;
            }
        }
        polygon
    }
}
