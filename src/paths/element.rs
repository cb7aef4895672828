//! One polynomial piece of a curve, held by its values at the Chebyshev points.

use nalgebra::{DMatrix, DVector};

use super::chart::Chart;
use super::samples::Samples;
use super::span::Span;
use crate::numeric::chebyshev::{DEGREE, NODES, RULE};

/// The most that a polynomial may leave out of a logarithmic coordinate.
const MAX_LOG_TRUNCATION: f64 = 1e-4;
/// The halvings that find a time to nearly all its digits.
const BISECTIONS: i32 = 49;

/// A curve over `span`. Its own, *local* time runs from 0 to 1 over that span.
///
/// The last three fields mean something only once it has been [measured](Element::measure).
#[derive(Clone, Debug)]
pub(super) struct Element {
    pub span: Span,
    /// The first node.
    pub base: DVector<f64>,
    /// A column for each node, measured from the first, so that a short element keeps its digits.
    pub offsets: DMatrix<f64>,
    /// The speed at each node in local time, as a row.
    pub speeds: DMatrix<f64>,
    /// The length √g_ii of a unit step along each axis, at the node where it is greatest.
    pub scale_factors: DVector<f64>,
    /// The length by which the polynomial may miss the curve, going by its last coefficients.
    pub truncation_error: f64,
}

impl Element {
    /// The element that is `offset` away from `base` at each local time.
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
        Self {
            span,
            scale_factors: DVector::zeros(base.len()),
            base,
            offsets,
            speeds: DMatrix::zeros(1, NODES),
            truncation_error: f64::INFINITY,
        }
    }

    /// The same polynomial over a part of its local time.
    pub(super) fn part(&self, part: Span) -> Self {
        let first = RULE.interpolate(&self.offsets, part.start);
        let span = Span {
            start: self.span.at(part.start),
            width: self.span.width * part.width,
        };
        Self::new(span, &self.base + &first, |node| {
            RULE.interpolate(&self.offsets, part.at(node)) - &first
        })
    }

    pub(super) fn parts(&self, parts: &[Span]) -> Vec<Self> {
        parts.iter().map(|part| self.part(*part)).collect()
    }

    pub(super) fn halves(&self) -> Vec<Self> {
        self.parts(&Span::WHOLE.halves())
    }

    pub(super) fn place(&self, local: f64) -> DVector<f64> {
        &self.base + RULE.interpolate(&self.offsets, local)
    }

    /// The nodes' coordinates, one node after another.
    pub(super) fn nodes(&self) -> impl Iterator<Item = f64> {
        let bases = self.base.as_slice().iter().cycle();
        let pairs = self.offsets.iter().zip(bases);
        pairs.map(|(offset, base)| base + offset)
    }

    /// The velocity at each node, in local time.
    pub(super) fn tangents(&self) -> DMatrix<f64> {
        &self.offsets * &RULE.derivative
    }

    /// Takes the metric from `samples`, in which this element's nodes start at `first`.
    pub(super) fn measure(&mut self, samples: &Samples, first: usize) {
        let tangents = self.tangents();
        self.speeds = DMatrix::from_fn(1, NODES, |_, node| {
            samples.norm(first + node, tangents.column(node).as_slice())
        });

        for (axis, scale_factor) in self.scale_factors.iter_mut().enumerate() {
            *scale_factor = (first..first + NODES)
                .map(|place| samples.scale_factor(place, axis))
                .fold(0.0, f64::max);
        }

        let last_coefficients = &self.offsets * &RULE.tail;
        self.truncation_error = samples.largest_norm(first, last_coefficients.as_slice());
    }

    /// By the Clenshaw–Curtis rule.
    pub(super) fn length(&self) -> f64 {
        self.speeds.tr_dot(&RULE.integral.column(DEGREE))
    }

    /// About how much length the nodes may miss: the larger of the speed's last two Chebyshev coefficients.
    pub(super) fn length_error(&self) -> f64 {
        (&self.speeds * &RULE.tail).amax()
    }

    /// The local time at which this much length has been covered, by bisection.
    pub(super) fn time_at(&self, length: f64) -> f64 {
        let lengths = &self.speeds * &RULE.integral;
        let mut local = 0.0;
        for halvings in 1..=BISECTIONS {
            let further = local + 0.5f64.powi(halvings);
            if lengths.tr_dot(&RULE.shares(further)) <= length {
                local = further;
            }
        }
        local
    }

    /// Whether the polynomial leaves out too much of a logarithmic coordinate. Near the edge of a range the metric may
    /// fade, so that the truncation error, which is a length, does not show it.
    pub(super) fn is_underresolved(&self, chart: &Chart) -> bool {
        let last_coefficients = &self.offsets * &RULE.tail;
        let mut columns = last_coefficients.as_slice().chunks(self.base.len());
        columns.any(|coefficient| chart.largest_log_change(coefficient) > MAX_LOG_TRUNCATION)
    }
}
