//! A polygon pulled taut between two points. It is a start for Newton's method that straight lines cannot give:
//! near a geodesic however far the ends are, and near one that is locally shortest.

use nalgebra::{DMatrix, DVector};

use super::{Curve, Element, Samples, Space};
use crate::error::Result;
use crate::numeric::Random;

const FIRST_SIDES: usize = 8;
const MAX_SIDES: usize = 120;
const MAX_PULLS: usize = 1000;
/// A side is halved where the metric changes along it by more than this factor.
const CONTRAST: f64 = 3.0;

pub(super) struct Polygon {
    corners: Vec<DVector<f64>>,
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
        (0..self.corners.len() - 1).map(|index| self.measures(index)).map(|[a, b]| a.hypot(b) / 2f64.sqrt()).collect()
    }

    pub(super) fn length(&self) -> f64 {
        self.lengths().iter().sum()
    }

    fn is_coarse(&self, index: usize) -> bool {
        let units = (0..self.samples.n).map(|axis| [index, index + 1].map(|corner| self.samples.unit(corner, axis)));
        units.chain([self.measures(index)]).any(|[a, b]| (a / b).max(b / a).powi(2) > CONTRAST)
    }

    /// How to move each corner to minimise the energy, with the metric's change taken to first order.
    fn pull(&self) -> Option<Vec<DVector<f64>>> {
        let (n, lengths) = (self.samples.n, self.lengths());
        let force = |corner: usize, index: usize| {
            let side = self.side(index);
            let turns = DMatrix::from_fn(n, n, |axis, k| self.samples.turn(corner, side.as_slice(), axis, k));
            turns * (self.samples.metric(corner) * side) / lengths[index]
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
        let (sag, give) = sides.iter().cloned().reduce(|sum, side| (sum.0 + side.0, sum.1 + side.1))?;
        let tension = give.cholesky()?.solve(&(&self.corners[lengths.len()] - &self.corners[0] + sag));
        let (mut place, mut moves) = (self.corners[0].clone(), vec![DVector::zeros(n); self.corners.len()]);
        for (corner, (sag, give)) in (1..lengths.len()).zip(sides.iter().rev()) {
            place += give * &tension - sag;
            moves[corner] = &place - &self.corners[corner];
        }
        Some(moves)
    }
}

impl Space<'_> {
    fn polygon(&self, corners: Vec<DVector<f64>>) -> Result<Polygon> {
        Ok(Polygon { samples: self.sample(&corners.iter().flatten().copied().collect::<Vec<_>>())?, corners })
    }

    /// Along `guess`, but a little off it, since a symmetry may hold it on a geodesic that is not the shortest.
    pub(super) fn loose_polygon(&self, guess: &dyn Fn(f64) -> DVector<f64>) -> Result<Polygon> {
        let exact =
            self.polygon((0..=FIRST_SIDES).map(|corner| guess(corner as f64 / FIRST_SIDES as f64)).collect())?;
        let (mut corners, mut random) = (exact.corners.clone(), Random::new(5));
        let reach = (0.02 * exact.length()).min(0.1);
        for axis in (0..exact.samples.n).filter(|_| exact.samples.n > 1) {
            let share = random.between(0.5, 1.0) * if axis % 2 == 0 { reach } else { -reach };
            for (corner, place) in corners.iter_mut().enumerate().take(FIRST_SIDES).skip(1) {
                place[axis] += share / exact.samples.unit(corner, axis).max(1.0);
            }
        }
        self.polygon(corners).or(Ok(exact))
    }

    /// The polygon, covered at constant speed.
    pub(super) fn evenly(&self, polygon: &Polygon) -> Result<Curve> {
        let straight = |index: usize| Element::new(0.0, 1.0, |t| &polygon.corners[index] + polygon.side(index) * t);
        let mut sides: Vec<Element> = (0..polygon.corners.len() - 1).map(straight).collect();
        self.measure(&mut sides)?;
        let sides: Vec<Curve> = sides.into_iter().map(|side| Curve(vec![side])).collect();
        let (total, mut end) = (sides.iter().map(Curve::length).sum::<f64>(), 0.0);
        let element = |side: &Curve| {
            let (start, width) = (end, side.length() / total);
            end += width;
            let time = |share: f64| if share % 1.0 == 0.0 { share } else { side.time_at(share) };
            Element::new(0.0, 1.0, |share| side.place(time(share))).during(start, width)
        };
        Ok(Curve(sides.iter().map(element).collect()))
    }

    fn refined(&self, mut polygon: Polygon) -> Result<Polygon> {
        loop {
            let mut corners = vec![polygon.corners[0].clone()];
            for (index, next) in polygon.corners.iter().skip(1).enumerate() {
                let is_coarse = polygon.is_coarse(index) || self.may_skip(&polygon.corners[index], next, 1.5);
                corners.extend(is_coarse.then(|| next - polygon.side(index) / 2.0));
                corners.push(next.clone());
            }
            if corners.len() == polygon.corners.len() || corners.len() > MAX_SIDES {
                return Ok(polygon);
            }
            polygon = self.polygon(corners)?;
        }
    }

    /// Pulls until a step gains less than `least_gain`, as a share of the length.
    pub(super) fn shorten(&self, mut polygon: Polygon, least_gain: f64) -> Result<Polygon> {
        let mut share = 1.0f64;
        for _ in 0..MAX_PULLS {
            polygon = self.refined(polygon)?;
            // A line has nowhere else to go.
            let moves = (polygon.samples.n > 1).then(|| polygon.pull()).flatten();
            let (Some(moves), length) = (moves, polygon.length()) else { break };
            share = (2.0 * share).min(1.0 / moves.iter().map(|own| self.chart.stride(own)).fold(1.0, f64::max));
            let moved = |share: f64| {
                let corners = polygon.corners.iter().zip(&moves).map(|(corner, own)| corner + own * share);
                Some((share, self.polygon(corners.collect()).ok().filter(|next| next.length() < length)?))
            };
            let Some(found) = (0..20).map(|k| share * 0.4f64.powi(k)).find_map(moved) else { break };
            (share, polygon) = found;
            if length - polygon.length() < least_gain * share * length {
                break;
            }
        }
        Ok(polygon)
    }
}
