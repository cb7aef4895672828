//! Checks an element against what lies between its nodes.
//!
//! The solvers rest on two integrals over an element: of its speed, and of the connection. Each is taken again by a
//! Gauss rule on the pieces of a [`Cover`], which nothing can slip through, and must come out the same.

use std::sync::LazyLock;

use nalgebra::{DMatrix, DVector};

use super::chart::Chart;
use super::cover::{Cover, GAUSS_NODES, Region, TUBE, cover_parts, cover_tensors};
use super::curve::Curve;
use super::element::{Element, Span};
use super::space::{Samples, Space};
use crate::budget::counted;
use crate::error::{Error, ErrorKind, Result};
use crate::numeric::chebyshev::{DEGREE, RULE, Tangent};
use crate::numeric::gauss::{Measure, Rule};
use crate::real::{Ball, Interval, Real};
use crate::tape::enclosure::Disc;

/// The metric is continuous at a place if it differs by less than this share across it…
const JUMP: f64 = 1e-8;
/// …or if the difference is at least `SHRINKAGE` times smaller than it is from `REMOVE` times as far away.
const REMOVE: f64 = 100.0;
const SHRINKAGE: f64 = 4.0;
/// The least distance from a break at which its sides are sampled, in an element's time.
const BESIDE: f64 = 1e-13;
/// A break that is wider than this is more than rounding, and may be a gap in the domain.
const GAP: f64 = 1e-11;
/// A break is left inside a piece that is this share of the one that it was found in. No node may lie on it.
const BRACKET: f64 = 1e-3;
/// A curve that needs a piece shorter than this share of it crosses a thin layer.
const THIN: f64 = 1.0 / 100.0;
/// The counted work of placing one node, for each axis.
const NODE_STEPS: usize = 15;

#[derive(Clone, Copy)]
struct Node {
    time: f64,
    weight: f64,
}

/// The Gauss–Legendre rule on [0, 1].
static GAUSS: LazyLock<Vec<Node>> = LazyLock::new(|| {
    let rule = Rule::<Ball>::get(Measure::Uniform, GAUSS_NODES);
    let nodes = rule.nodes.iter().zip(&rule.weights);
    nodes
        .map(|(node, weight)| Node {
            time: 0.5 + 0.5 * node.mid(),
            weight: weight.mid(),
        })
        .collect()
});

/// By how much an element's nodes may misjudge it.
#[derive(Clone, Copy)]
pub(super) struct Allowance<'a> {
    pub length: f64,
    /// A vector at each node that is carried in parallel, and the length by which it may drift.
    pub carried: Option<(&'a DMatrix<f64>, f64)>,
}

/// The parameters along an element, in a tube of this `thickness` as a share of a stretch's length.
struct Along<'a> {
    chart: &'a Chart,
    element: &'a Element,
    thickness: f64,
}

impl Along<'_> {
    fn tangents(&self, span: Span) -> impl Iterator<Item = Tangent> {
        let Element {
            base,
            offsets,
            units,
            ..
        } = self.element;
        let radius = 0.5 * span.width;
        let tube = self.thickness * radius * self.element.length();
        RULE.tangents(offsets, span.at(0.5), radius)
            .into_iter()
            .enumerate()
            .map(move |(axis, tangent)| {
                let rounding = 2.0 * f64::EPSILON * (base[axis].abs() + offsets.row(axis).amax());
                let remainder = tangent.remainder
                    + rounding
                    + if tube > 0.0 { tube / units[axis] } else { 0.0 };
                Tangent {
                    centre: base[axis] + tangent.centre,
                    slope: tangent.slope,
                    remainder,
                }
            })
    }
}

impl Region for Along<'_> {
    fn discs(&self, span: Span) -> Vec<Vec<Disc>> {
        self.chart.enclose(
            self.tangents(span)
                .map(|own| Disc::affine(own.centre, own.slope, own.remainder))
                .collect(),
        )
    }

    fn intervals(&self, span: Span) -> Vec<Vec<Interval>> {
        let range = |own: Tangent| Interval::around(own.centre, own.slope.abs() + own.remainder);
        self.chart.enclose(self.tangents(span).map(range).collect())
    }
}

impl Samples {
    /// The largest difference of the metric from that at the first of `count` places, in an orthonormal frame.
    fn spread(&self, count: usize) -> f64 {
        let difference = |place: usize, i: usize, j: usize| {
            (self.metric(place)[(i, j)] - self.metric(0)[(i, j)]).abs()
                / self.unit(0, i)
                / self.unit(0, j)
        };
        let entries = (1..count)
            .flat_map(|place| (0..self.n).flat_map(move |i| (0..=i).map(move |j| (place, i, j))));
        entries
            .map(|(place, i, j)| difference(place, i, j))
            .fold(0.0, f64::max)
    }
}

impl Cover {
    /// The pieces, with each break set apart in a short one of its own.
    fn bracketed(&self) -> Vec<Span> {
        let mut pieces = Vec::new();
        for piece in &self.pieces {
            let margin = BRACKET * piece.width;
            let mut start = piece.start;
            for cut in self
                .breaks
                .iter()
                .flat_map(|own| [own.start - margin, own.end() + 0.7 * margin])
            {
                if start + 0.1 * margin < cut && cut < piece.end() - 0.1 * margin {
                    pieces.push(Span::between(start, cut));
                    start = cut;
                }
            }
            pieces.push(Span::between(start, piece.end()));
        }
        pieces
    }
}

impl Space<'_> {
    /// Whether the metric has a limit at a place. `around` gives places that surround it, at a multiple of the least
    /// distance that can be told.
    pub(super) fn is_continuous(&self, around: impl Fn(f64) -> Vec<f64>) -> Result<bool> {
        let spread = |distance: f64| {
            let places = around(distance);
            self.sample(&places, &[])
                .map(|samples| samples.spread(places.len() / samples.n))
        };
        let near = spread(1.0)?;
        Ok(near <= JUMP || SHRINKAGE * near <= spread(REMOVE)?)
    }

    /// Refuses a break at which the metric jumps or has a pole, or which is a gap in the domain.
    fn check_break(&self, element: &Element, span: Span) -> Result<()> {
        let beside = span.width.max(BESIDE);
        let reach = span.widened(8.0 * beside / span.width);
        if element.span().at(reach.start) <= 0.0 || element.span().at(reach.end()) >= 1.0 {
            return Ok(());
        }

        let middle = element.place(span.at(0.5));
        if span.width > GAP
            && let Err(error) = self.sample(middle.as_slice(), &[])
            && error.kind() == ErrorKind::Outside
        {
            return Err(error);
        }

        // The two distances differ, so that a pole of even order shows too.
        let sides = |distance: f64| {
            let times = [
                span.start - distance * beside,
                span.end() + 3.0 * distance * beside,
            ];
            times
                .into_iter()
                .flat_map(|t| Vec::from(element.place(t).data))
                .collect()
        };
        if self.is_continuous(sides)? {
            return Ok(());
        }
        Err(Error::nonexistent(format!(
            "the metric jumps or has a pole at {}, so the model is not smooth there",
            self.chart.describe(&middle)
        )))
    }

    /// The pieces of a measured element that hide nothing, unless the model is not smooth along it.
    fn pieces_of(&self, element: &Element) -> Result<Vec<Span>> {
        let along = |thickness: f64| Along {
            chart: self.chart,
            element,
            thickness,
        };
        let rows = &self.bounds.rows;
        let (cover, steps) = counted(|| {
            let pieces = self
                .bounds
                .tensors
                .as_ref()
                .and_then(|tensors| cover_tensors(tensors, rows, &along(TUBE)));
            match pieces {
                Some(pieces) => Ok(Cover {
                    pieces,
                    breaks: Vec::new(),
                }),
                None => cover_parts(self.bounds.parts(), rows, &along(0.0)),
            }
        });
        self.work.charge(steps)?;

        let cover = cover.map_err(|span| {
            Error::not_computed(format!(
                "near {} the model changes faster than can be followed",
                self.chart.describe(&element.place(span.at(0.5)))
            ))
        })?;
        cover
            .breaks
            .iter()
            .try_for_each(|span| self.check_break(element, *span))?;
        Ok(cover.bracketed())
    }

    /// Refuses a curve along which the model is not smooth.
    pub(super) fn check_smooth(&self, curve: &Curve) -> Result<()> {
        let mut curve = curve.clone();
        self.measure(&mut curve.0)?;
        self.features(&curve).map(drop)
    }

    /// The times at which a measured curve's pieces start, if it crosses a thin layer, and otherwise none.
    pub(super) fn features(&self, curve: &Curve) -> Result<Vec<f64>> {
        let mut times = Vec::new();
        let mut has_layer = false;
        for element in &curve.0 {
            let pieces = self.pieces_of(element)?;
            has_layer |= pieces
                .iter()
                .any(|piece| piece.width * element.width < THIN);
            times.extend(pieces.iter().map(|piece| element.span().at(piece.start)));
        }
        Ok(if has_layer { times } else { Vec::new() })
    }

    /// The parts into which a measured element must be divided, or `None` if its nodes do it justice.
    pub(super) fn audit(
        &self,
        element: &Element,
        allowance: Allowance<'_>,
    ) -> Result<Option<Vec<Span>>> {
        let pieces = self.pieces_of(element)?;
        if pieces.len() == 1 && self.bounds.tensors.is_none() {
            return Ok(None);
        }

        // The element's own rule comes first, with its weights negated, so that a sum is the difference of the two.
        let own = RULE.nodes.iter().enumerate().map(|(k, time)| Node {
            time: *time,
            weight: -RULE.integral[(k, DEGREE)],
        });
        let on_piece = |piece: &Span| {
            let piece = *piece;
            GAUSS.iter().map(move |node| Node {
                time: piece.at(node.time),
                weight: node.weight * piece.width,
            })
        };
        let nodes: Vec<Node> = own.chain(pieces.iter().flat_map(on_piece)).collect();

        if self.is_within(element, &nodes, allowance)? {
            return Ok(None);
        }
        Ok(Some(if pieces.len() > 1 {
            pieces
        } else {
            Span::WHOLE.halves().into()
        }))
    }

    /// Whether the weighted sums of the speed and of the connection over `nodes` are within their allowance.
    fn is_within(
        &self,
        element: &Element,
        nodes: &[Node],
        allowance: Allowance<'_>,
    ) -> Result<bool> {
        let n = element.base.len();
        self.work.charge((NODE_STEPS * n * nodes.len()) as u64)?;

        let shares = DMatrix::from_iterator(
            DEGREE + 1,
            nodes.len(),
            nodes
                .iter()
                .flat_map(|node| RULE.shares(node.time).data.0[0]),
        );
        let mut places = &element.offsets * &shares;
        places
            .column_iter_mut()
            .for_each(|mut place| place += &element.base);
        let tangents = element.tangents() * &shares;
        let directions: &[&[f64]] = if allowance.carried.is_some() {
            &[tangents.as_slice()]
        } else {
            &[]
        };
        let samples = self.sample(places.as_slice(), directions)?;

        let speeds = tangents
            .as_slice()
            .chunks(n)
            .enumerate()
            .map(|(place, tangent)| samples.norm(place, tangent));
        let length: f64 = speeds
            .zip(nodes)
            .map(|(speed, node)| speed * node.weight)
            .sum();
        let is_length_right = length.abs() <= allowance.length;
        let Some((carried, allowed)) = allowance.carried else {
            return Ok(is_length_right);
        };

        // A push that is later undone leaves the vector as it was, but shifts a geodesic. The first moment shows it.
        let mut drifts = DVector::zeros(2 * n);
        for (place, (node, vector)) in nodes
            .iter()
            .zip((carried * &shares).as_slice().chunks(n))
            .enumerate()
        {
            for k in 0..n {
                let push = node.weight * samples.bend(place, vector, k);
                drifts[k] += push;
                drifts[n + k] += push * (node.time - 0.5);
            }
        }
        Ok(is_length_right && Element::largest(&samples, 0, drifts.as_slice()) <= allowed)
    }
}
