//! Newton's method on the geodesic equation, collocated on a chain of elements.

use nalgebra::{DMatrix, DVector};

use super::audit::Allowance;
use super::curve::Curve;
use super::element::{Element, Span};
use super::space::{Samples, Space};
use crate::error::{Error, Result};
use crate::numeric::chebyshev::{DEGREE, NODES, RULE};

/// The step of the differences that give the slope of the connection, as a share of an element's length.
const NUDGE: f64 = 1e-6;
/// The least such step, in roundings of the place.
const NUDGE_ROUNDINGS: f64 = 500.0;
pub(super) const MAX_ITERATIONS: usize = 12;
/// The most elements of a curve, and the most numbers in their responses.
const MAX_ELEMENTS: usize = 1000;
const MAX_RESPONSES: usize = 1 << 23;
/// Elements are split only once the steps are shorter than this, since until then the curve will move.
const NEAR: f64 = 0.3;
/// A damped step that has stopped shrinking is a creep along a family of geodesics, if it is shorter than this.
const CREEP: f64 = 0.03;
/// The most moves along such a family, and the longest.
const MAX_SLIDES: usize = 30;
const LONGEST_SLIDE: f64 = 0.2;
/// The speed's own polynomial need be no closer than this, since its integral is much closer.
const SPEED_ACCURACY: f64 = 1e-8;
/// The share of its size by which a velocity may drift unseen on one element.
const VELOCITY_ACCURACY: f64 = 2e-9;

/// By what share of its length a computed curve may miss the geodesic, and how that is sought.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Newton {
    pub accuracy: f64,
    /// A pull towards the curve as it stands. Between conjugate points, where whole families of geodesics meet, it
    /// keeps rounding from sending the steps along the family.
    pub damping: f64,
}

impl Newton {
    pub(super) const PATH: Self = Self {
        accuracy: 1e-10,
        damping: 0.0,
    };
    pub(super) const DAMPED: Self = Self {
        accuracy: 1e-10,
        damping: 1e-2,
    };
    pub(super) const STAGE: Self = Self {
        accuracy: 1e-3,
        damping: 0.0,
    };

    /// The same, as far as a rough connection can be trusted.
    pub(super) fn roughly(self) -> Self {
        Self {
            accuracy: 1e-4,
            ..self
        }
    }

    /// About how far the curve still is from the geodesic after a `step`. Convergence is quadratic unless it is damped.
    fn distance_left(self, step: f64, length: f64) -> f64 {
        if self.damping > 0.0 {
            step
        } else {
            step * (10.0 * step / length.min(1.0)).clamp(1e-3, 1.0)
        }
    }
}

pub(super) fn unconverged() -> Error {
    Error::not_computed(
        "the iteration did not converge, so the path may leave the model's domain or pass near a singular metric",
    )
}

pub(super) fn max_elements(n: usize) -> usize {
    MAX_ELEMENTS.min(MAX_RESPONSES / (NODES * n * (1 + 2 * n)))
}

/// The counted work of solving one element's equations.
pub(super) fn solving_steps(n: usize) -> u64 {
    (500 * n + (n * DEGREE).pow(3) / 60) as u64
}

/// Newton's correction on one element, as a linear function of (1, the change at its start, the change at its end).
pub(super) struct Response {
    /// For all nodes, one after another.
    nodes: DMatrix<f64>,
    /// The corrected velocity at each end.
    pub velocities: [DMatrix<f64>; 2],
}

/// The geodesic equation linearised on each element.
pub(super) struct Linearised {
    pub responses: Vec<Response>,
    /// The connection at the nodes.
    pub samples: Samples,
}

/// One step of Newton's method on a whole curve.
struct Step {
    /// How far the curve moved.
    length: f64,
    responses: Vec<Response>,
    changes: Vec<DMatrix<f64>>,
}

pub(super) struct Relaxed {
    pub curve: Curve,
    pub has_conjugate_point: bool,
}

impl Element {
    /// `slopes` has ∂_j (Γ^k(v, v)) in row k, with a column for each node and j.
    fn respond(
        &self,
        samples: &Samples,
        first: usize,
        slopes: &[f64],
        damping: f64,
    ) -> Option<Response> {
        let n = samples.n;
        let tangents = self.tangents();
        let accelerations = &self.offsets * &RULE.second_derivative;

        let inner = n * (DEGREE - 1);
        let mut matrix = DMatrix::zeros(inner, inner);
        let mut right = DMatrix::zeros(inner, 1 + 2 * n);
        for (node, k) in (1..DEGREE).flat_map(|node| (0..n).map(move |k| (node, k))) {
            let row = (node - 1) * n + k;
            let place = first + node;
            let unit = samples.unit(place, k);
            let turn = samples.turn(place, 0);

            right[(row, 0)] = -(accelerations[(k, node)]
                + samples.bend(place, tangents.column(node).as_slice(), k))
                * unit;
            for j in 0..n {
                for other in 0..NODES {
                    let second = if j == k {
                        RULE.second_derivative[(other, node)]
                    } else {
                        0.0
                    };
                    let entry =
                        unit * (2.0 * turn[(k, j)] * RULE.derivative[(other, node)] + second);
                    match other {
                        0 | DEGREE => right[(row, 1 + other / DEGREE * n + j)] = -entry,
                        _ => matrix[(row, (other - 1) * n + j)] = entry,
                    }
                }
                matrix[(row, (node - 1) * n + j)] += unit * slopes[((node - 1) * n + j) * n + k];
            }
            matrix[(row, row)] -= unit * damping * self.width.powi(2);
        }
        matrix.lu().solve_mut(&mut right).then_some(())?;

        let mut nodes = right.insert_rows(0, n, 0.0).insert_rows(n * DEGREE, n, 0.0);
        for k in 0..n {
            nodes[(k, 1 + k)] = 1.0;
            nodes[(n * DEGREE + k, 1 + n + k)] = 1.0;
        }
        let at_end = |end: usize| {
            DMatrix::from_fn(n, 1 + 2 * n, |k, column| {
                let terms = (0..NODES)
                    .map(|node| RULE.derivative[(node, end)] * nodes[(node * n + k, column)]);
                (terms.sum::<f64>() + if column == 0 { tangents[(k, end)] } else { 0.0 })
                    / self.width
            })
        };
        Some(Response {
            velocities: [0, DEGREE].map(at_end),
            nodes,
        })
    }

    /// Applies Newton's correction for these changes at the ends, and returns its length.
    pub(super) fn correct(
        &mut self,
        response: &Response,
        ends: [&[f64]; 2],
        samples: &Samples,
        first: usize,
    ) -> f64 {
        let change = &response.nodes * DVector::from_vec([&[1.0], ends[0], ends[1]].concat());
        for (base, change) in self.base.iter_mut().zip(ends[0]) {
            *base += change;
        }
        for ((offset, change), shift) in self
            .offsets
            .iter_mut()
            .zip(&change)
            .zip(ends[0].iter().cycle())
        {
            *offset += change - shift;
        }
        self.measure(samples, first);

        let lengths = change
            .as_slice()
            .chunks(samples.n)
            .zip(first..)
            .map(|(change, place)| samples.norm(place, change));
        lengths.sum::<f64>() / NODES as f64
    }
}

/// The changes at all the joints, the ends included, that make the velocity continuous, by block elimination.
/// The first column is Newton's, for the change `last` at the far end. The others are the responses to moving that
/// end along each axis.
fn joints(responses: &[Response], last: &DVector<f64>) -> Option<Vec<DMatrix<f64>>> {
    let n = last.len();

    // The change at each joint, as a linear function of (1, the change at the next).
    let mut links = vec![DMatrix::zeros(n, 1 + n)];
    for pair in responses.windows(2) {
        let before = &pair[0].velocities[1];
        let after = &pair[1].velocities[0];
        let carried = before.columns(1, n) * &links[links.len() - 1];

        let own = before.columns(1 + n, n) + carried.columns(1, n) - after.columns(1, n);
        let mut link = after.columns(n, 1 + n).into_owned();
        link.set_column(0, &(after.column(0) - before.column(0) - carried.column(0)));
        own.lu().solve_mut(&mut link).then_some(())?;
        links.push(link);
    }

    let mut changes = vec![DMatrix::identity(n, n).insert_column(0, 0.0)];
    changes[0].set_column(0, last);
    for link in links.iter().rev() {
        let mut change = link.columns(1, n) * &changes[changes.len() - 1];
        change.column_mut(0).axpy(1.0, &link.column(0), 1.0);
        changes.push(change);
    }
    changes.reverse();
    Some(changes)
}

/// Whether the Jacobi fields that vanish at the start turn over on the way. A shorter path then lies nearby.
fn has_conjugate_point(responses: &[Response], changes: &[DMatrix<f64>]) -> bool {
    let n = changes[0].nrows();
    responses
        .iter()
        .zip(changes.windows(2))
        .any(|(response, ends)| {
            let fields = response.nodes.columns(1, n) * ends[0].columns(1, n)
                + response.nodes.columns(1 + n, n) * ends[1].columns(1, n);
            (1..NODES).any(|node| fields.rows(n * node, n).determinant() < 0.0)
        })
}

/// The inner nodes of each element, as indices among all the nodes.
fn inner_nodes(elements: usize) -> impl Iterator<Item = usize> {
    (0..elements).flat_map(|element| element * NODES + 1..element * NODES + DEGREE)
}

impl Space<'_> {
    pub(super) fn linearise(&self, elements: &[Element], damping: f64) -> Result<Linearised> {
        let n = self.chart.dimension();
        let places: Vec<f64> = elements.iter().flat_map(Element::nodes).collect();
        let tangents: Vec<f64> = elements
            .iter()
            .flat_map(|element| Vec::from(element.tangents().data))
            .collect();

        let before = self.work.spent();
        let samples = self.sample(&places, &[&tangents])?;
        let solving = solving_steps(n) * elements.len() as u64;
        self.work
            .afford((self.work.spent() - before) * n as u64 / 2 + solving)?;
        self.work.charge(solving)?;

        let slopes = self.connection_slopes(&places, &tangents, &samples)?;
        let responses = elements
            .iter()
            .zip(slopes.chunks((DEGREE - 1) * n * n))
            .enumerate();
        let responses = responses.map(|(index, (element, slopes))| {
            element.respond(&samples, index * NODES, slopes, damping)
        });
        Ok(Linearised {
            responses: responses.collect::<Option<_>>().ok_or_else(unconverged)?,
            samples,
        })
    }

    /// The derivatives of Γ(v, v) along each axis at the inner nodes, by forward differences.
    fn connection_slopes(
        &self,
        places: &[f64],
        tangents: &[f64],
        samples: &Samples,
    ) -> Result<Vec<f64>> {
        let n = samples.n;
        let nodes: Vec<usize> = inner_nodes(places.len() / n / NODES).collect();
        let gathered = |all: &[f64]| {
            nodes
                .iter()
                .flat_map(|node| &all[node * n..][..n])
                .copied()
                .collect::<Vec<_>>()
        };
        let places = gathered(places);
        let tangents = gathered(tangents);
        let rounds = self.connection.rounds();

        let mut slopes = vec![0.0; places.len() * n];
        for axis in 0..n {
            let mut nudged = places.clone();
            for ((place, node), tangent) in nudged.chunks_mut(n).zip(&nodes).zip(tangents.chunks(n))
            {
                let u = place[axis];
                let length = samples.norm(*node, tangent).clamp(NUDGE, 1.0);
                let rounding = f64::EPSILON * u.abs()
                    + if rounds {
                        self.chart.resolution(axis, u)
                    } else {
                        0.0
                    };
                place[axis] += (NUDGE * length / samples.unit(*node, axis).max(length))
                    .max(NUDGE_ROUNDINGS * rounding);
            }

            let moved = self
                .roughened()
                .sample(&nudged, &[&tangents])
                .or_else(|error| {
                    if self.connection.is_costly() && self.quality != self.roughened().quality {
                        self.sample(&nudged, &[&tangents])
                    } else {
                        Err(error)
                    }
                })?;
            for (index, (node, tangent)) in nodes.iter().zip(tangents.chunks(n)).enumerate() {
                let step = nudged[index * n + axis] - places[index * n + axis];
                for k in 0..n {
                    let change = moved.bend(index, tangent, k) - samples.bend(*node, tangent, k);
                    slopes[(index * n + axis) * n + k] = change / step;
                }
            }
        }
        Ok(slopes)
    }

    fn step(&self, curve: &mut Curve, end: &DVector<f64>, damping: f64) -> Result<Step> {
        if curve.0.len() > max_elements(end.len()) {
            return Err(unconverged());
        }
        let Linearised { responses, samples } = self.linearise(&curve.0, damping)?;
        let changes = joints(&responses, &(end - curve.end())).ok_or_else(unconverged)?;

        let mut length = 0.0;
        for (index, (element, response)) in curve.0.iter_mut().zip(&responses).enumerate() {
            let ends = [index, index + 1].map(|joint| &changes[joint].as_slice()[..end.len()]);
            length += element.correct(response, ends, &samples, index * NODES) * element.width;
        }
        Ok(Step {
            length,
            responses,
            changes,
        })
    }

    /// Iterates, splitting elements as it goes, until at its nodes `curve` is the geodesic that ends at `end`.
    pub(super) fn relax(
        &self,
        curve: Curve,
        end: &DVector<f64>,
        newton: Newton,
    ) -> Result<Relaxed> {
        if newton.damping > 0.0 {
            self.slide(curve, end, newton)
        } else {
            self.settle(curve, end, newton)
        }
    }

    /// Between points that are conjugate, or nearly so, a whole family of curves is all but geodesic. Damped steps
    /// settle on one of them and then creep downhill. The secant method finds the member at which the creep ends.
    fn slide(&self, mut curve: Curve, end: &DVector<f64>, newton: Newton) -> Result<Relaxed> {
        let mut last: Option<(DVector<f64>, f64)> = None;
        for _ in 0..MAX_SLIDES {
            let settled = self.settle(curve, end, newton)?;
            curve = settled.curve.clone();
            let step = self.step(&mut curve, end, newton.damping)?.length;
            if step <= newton.accuracy * curve.length().min(1.0) {
                return Ok(settled);
            }

            let creep = curve.place(0.5) - settled.curve.place(0.5);
            let secant = last.map_or(f64::INFINITY, |(before, factor)| {
                factor * before.norm_squared() / before.dot(&(&before - &creep))
            });
            let factor = if secant > 0.0 {
                secant.min(LONGEST_SLIDE / step)
            } else {
                LONGEST_SLIDE / step
            };
            for (element, before) in curve.0.iter_mut().zip(&settled.curve.0) {
                element.base += (&element.base - &before.base) * (factor - 1.0);
                element.offsets += (&element.offsets - &before.offsets) * (factor - 1.0);
            }
            last = Some((creep, factor));
        }
        Err(unconverged())
    }

    /// Iterates until the steps end, or with damping until they only creep.
    fn settle(&self, mut curve: Curve, end: &DVector<f64>, newton: Newton) -> Result<Relaxed> {
        let accuracy = newton.accuracy;
        let mut previous = f64::INFINITY;
        let mut iterations = 0;
        let mut is_closing = false;
        loop {
            let mut advance = || self.step(&mut curve, end, newton.damping);
            let Step {
                length: step,
                responses,
                changes,
            } = if is_closing {
                self.work.finishing(advance)
            } else {
                advance()
            }?;
            iterations += 1;

            let length = curve.length();
            let is_stalled = step > 0.5 * previous;
            let is_creeping = newton.damping > 0.0 && is_stalled && step < CREEP;
            let is_settled = is_creeping
                || newton.distance_left(step, length) <= accuracy * length.min(1.0)
                || (is_stalled && step <= 30.0 * accuracy * length);
            let is_lost = iterations > MAX_ITERATIONS || (iterations > 2 && step > previous);
            if !(step + length).is_finite() || (!is_settled && is_lost) {
                return Err(unconverged());
            }
            // Where points are costly, a search that is closing in is worth more work than one that may be lost.
            is_closing = self.connection.is_costly()
                && newton != Newton::STAGE
                && step < NEAR.min(0.5 * previous);
            previous = step;

            // The speeds are so far those in the metric of the places before the step.
            if is_settled && step > 0.1 * accuracy * length.min(1.0) {
                self.measure(&mut curve.0)?;
            }

            // Until the steps end, or stall in rounding, they hide a smaller defect.
            let hidden = if is_creeping || (is_settled && !is_stalled) {
                0.0
            } else {
                step
            };
            let is_coarse = |element: &Element| {
                element.defect > (accuracy * length).max(hidden)
                    || self.is_wobbly(element)
                    || (is_settled
                        && element.length_defect() > accuracy.max(SPEED_ACCURACY) * length)
            };
            if step < NEAR && curve.0.iter().any(is_coarse) {
                let refined = |element: Element| {
                    if is_coarse(&element) {
                        element.parts(&Span::WHOLE.halves())
                    } else {
                        vec![element]
                    }
                };
                curve.0 = curve.0.into_iter().flat_map(refined).collect();
                previous = f64::INFINITY;
                iterations = 0;
            } else if is_settled {
                return Ok(Relaxed {
                    curve,
                    has_conjugate_point: has_conjugate_point(&responses, &changes),
                });
            }
        }
    }

    /// A geodesic divided wherever something lies between its nodes, or `None` if nothing does.
    pub(super) fn divided(&self, curve: &Curve) -> Result<Option<Curve>> {
        let length = Newton::PATH.accuracy * curve.length();
        let mut elements = Vec::new();
        for element in &curve.0 {
            let drift = VELOCITY_ACCURACY * element.speeds.amax();
            match self.audit(
                element,
                Allowance {
                    length,
                    carried: Some((&element.tangents(), drift)),
                },
            )? {
                Some(parts) => elements.extend(element.parts(&parts)),
                None => elements.push(element.clone()),
            }
        }
        Ok((elements.len() > curve.0.len()).then_some(Curve(elements)))
    }
}
