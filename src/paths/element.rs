//! One polynomial piece of a curve.

use nalgebra::{DMatrix, DVector};

use super::space::{Samples, Space};
use crate::error::Result;
use crate::numeric::chebyshev::{DEGREE, NODES, RULE};

/// Where a stretch is cut in two. It is off the middle, where symmetry often puts a kink or a pole.
const CUT: f64 = 0.487_1;
/// The most that a polynomial may leave out of a logarithmic coordinate.
const WOBBLE: f64 = 1e-4;

/// A stretch of an element's or a curve's own time, which runs from 0 to 1.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub start: f64,
    pub width: f64,
}

impl Span {
    pub(super) const WHOLE: Self = Self {
        start: 0.0,
        width: 1.0,
    };

    pub(super) fn between(start: f64, end: f64) -> Self {
        Self {
            start,
            width: end - start,
        }
    }

    pub(super) fn at(self, share: f64) -> f64 {
        self.start + share * self.width
    }

    pub(super) fn end(self) -> f64 {
        self.at(1.0)
    }

    pub(super) fn halves(self) -> [Self; 2] {
        [
            Self::between(self.start, self.at(CUT)),
            Self::between(self.at(CUT), self.end()),
        ]
    }

    /// The same stretch, `factor` times as wide about its middle.
    pub(super) fn widened(self, factor: f64) -> Self {
        Self {
            start: self.at(0.5 - 0.5 * factor),
            width: factor * self.width,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Element {
    pub start: f64,
    pub width: f64,
    /// The first node.
    pub base: DVector<f64>,
    /// A column for each node, measured from the first, so that a short element keeps its digits.
    pub offsets: DMatrix<f64>,
    /// The speed at each node in the element's own time, as a row, once it has been measured.
    pub speeds: DMatrix<f64>,
    /// The greatest length of a unit step along each axis.
    pub units: DVector<f64>,
    /// The length by which the polynomial may miss the curve.
    pub defect: f64,
}

impl Element {
    /// The element that leaves `base` by `offset` of its own time.
    pub(super) fn new(
        span: Span,
        base: DVector<f64>,
        offset: impl Fn(f64) -> DVector<f64>,
    ) -> Self {
        Self::with_offsets(span, base, DMatrix::from_columns(&RULE.nodes.map(offset)))
    }

    /// The polynomial through a curve's places over `span`.
    pub(super) fn through(span: Span, place: impl Fn(f64) -> DVector<f64>) -> Self {
        Self::with_nodes(span, &RULE.nodes.map(|node| place(span.at(node))))
    }

    pub(super) fn with_nodes(span: Span, nodes: &[DVector<f64>]) -> Self {
        let offsets = DMatrix::from_fn(nodes[0].len(), NODES, |axis, node| {
            nodes[node][axis] - nodes[0][axis]
        });
        Self::with_offsets(span, nodes[0].clone(), offsets)
    }

    fn with_offsets(span: Span, base: DVector<f64>, offsets: DMatrix<f64>) -> Self {
        let Span { start, width } = span;
        Self {
            start,
            width,
            units: DVector::zeros(base.len()),
            base,
            offsets,
            speeds: DMatrix::zeros(1, NODES),
            defect: f64::INFINITY,
        }
    }

    pub(super) fn span(&self) -> Span {
        Span {
            start: self.start,
            width: self.width,
        }
    }

    /// The same polynomial over a part of its own time.
    pub(super) fn part(&self, part: Span) -> Self {
        let first = RULE.interpolate(&self.offsets, part.start);
        let span = Span {
            start: self.span().at(part.start),
            width: self.width * part.width,
        };
        Self::new(span, &self.base + &first, |node| {
            RULE.interpolate(&self.offsets, part.at(node)) - &first
        })
    }

    pub(super) fn parts(&self, parts: &[Span]) -> Vec<Self> {
        parts.iter().map(|part| self.part(*part)).collect()
    }

    pub(super) fn place(&self, local: f64) -> DVector<f64> {
        &self.base + RULE.interpolate(&self.offsets, local)
    }

    /// The nodes, one after another.
    pub(super) fn nodes(&self) -> impl Iterator<Item = f64> {
        self.offsets
            .iter()
            .zip(self.base.as_slice().iter().cycle())
            .map(|(offset, base)| base + offset)
    }

    /// The velocity at each node, in the element's own time.
    pub(super) fn tangents(&self) -> DMatrix<f64> {
        &self.offsets * &RULE.derivative
    }

    pub(super) fn length(&self) -> f64 {
        self.speeds.tr_dot(&RULE.integral.column(DEGREE))
    }

    /// The local time at which this much length has been covered, by bisection.
    pub(super) fn time_at(&self, length: f64) -> f64 {
        let lengths = &self.speeds * &RULE.integral;
        let mut local = 0.0;
        for halvings in 1..50 {
            let further = local + 0.5f64.powi(halvings);
            if lengths.tr_dot(&RULE.shares(further)) <= length {
                local = further;
            }
        }
        local
    }

    /// About how much length the nodes may miss.
    pub(super) fn length_defect(&self) -> f64 {
        (&self.speeds * &RULE.tail).amax()
    }

    /// The largest length that a column of `vectors` has at any node, where this element's are from `first` on.
    pub(super) fn largest(samples: &Samples, first: usize, vectors: &[f64]) -> f64 {
        let lengths = vectors.chunks(samples.n).flat_map(|vector| {
            (first..first + NODES)
                .step_by(2)
                .map(|place| samples.norm(place, vector))
        });
        lengths.fold(0.0, |largest, length| {
            if length > largest || length.is_nan() {
                length
            } else {
                largest
            }
        })
    }

    pub(super) fn measure(&mut self, samples: &Samples, first: usize) {
        let tangents = self.tangents();
        self.speeds = DMatrix::from_fn(1, NODES, |_, node| {
            samples.norm(first + node, tangents.column(node).as_slice())
        });
        for (axis, unit) in self.units.iter_mut().enumerate() {
            *unit = (first..first + NODES)
                .map(|place| samples.unit(place, axis))
                .fold(0.0, f64::max);
        }
        self.defect = Self::largest(samples, first, (&self.offsets * &RULE.tail).as_slice());
    }
}

impl Space<'_> {
    /// Near the edge of a range the metric may fade, and hide an error that is large in the coordinates.
    pub(super) fn is_wobbly(&self, element: &Element) -> bool {
        let tails = &element.offsets * &RULE.tail;
        tails
            .as_slice()
            .chunks(tails.nrows())
            .any(|tail| self.chart.stride(tail) > WOBBLE)
    }

    pub(super) fn measure(&self, elements: &mut [Element]) -> Result<()> {
        let places: Vec<f64> = elements.iter().flat_map(Element::nodes).collect();
        let samples = self.sample(&places, &[])?;
        for (index, element) in elements.iter_mut().enumerate() {
            element.measure(&samples, index * NODES);
        }
        Ok(())
    }
}
