//! One polynomial piece of a curve, and the geodesic equation linearised on it.

use nalgebra::{DMatrix, DVector};

use super::{Samples, Space};
use crate::error::Result;
use crate::numeric::chebyshev::{DEGREE, NODES, RULE};

/// The step of the differences that give the slope of the connection, as a length.
const NUDGE: f64 = 1e-6;

#[derive(Clone, Debug)]
pub(crate) struct Element {
    pub start: f64,
    pub width: f64,
    /// A column for each node.
    pub nodes: DMatrix<f64>,
    /// The speed at each node, as a row, once it has been measured.
    speeds: DMatrix<f64>,
    /// The length by which the polynomial may miss the curve.
    pub(super) defect: f64,
}

/// Newton's correction on one element, as a linear function of (1, the change at its start, the change at its end).
pub(super) struct Response {
    /// For all nodes, one after another.
    pub nodes: DMatrix<f64>,
    /// The corrected velocity at each end.
    pub velocities: [DMatrix<f64>; 2],
}

impl Element {
    pub(super) fn new(start: f64, width: f64, place: impl Fn(f64) -> DVector<f64>) -> Self {
        let nodes = DMatrix::from_columns(&RULE.nodes.map(|node| place(start + width * node)));
        Self { start, width, nodes, speeds: DMatrix::zeros(1, NODES), defect: f64::INFINITY }
    }

    /// The same piece, covered at other times.
    pub(super) fn during(self, start: f64, width: f64) -> Self {
        Self { start, width, ..self }
    }

    pub(super) fn halves(&self) -> [Self; 2] {
        [0.0, 0.5].map(|offset| {
            Self::new(offset, 0.5, |t| RULE.interpolate(&self.nodes, t))
                .during(self.start + offset * self.width, self.width / 2.0)
        })
    }

    /// The nodes measured from the first, which keeps rounding out of their differences.
    fn offsets(&self) -> DMatrix<f64> {
        DMatrix::from_fn(self.nodes.nrows(), NODES, |axis, node| self.nodes[(axis, node)] - self.nodes[(axis, 0)])
    }

    pub(super) fn velocities(&self) -> DMatrix<f64> {
        self.offsets() * &RULE.derivative / self.width
    }

    /// The length from the start to each node.
    pub(super) fn lengths(&self) -> DMatrix<f64> {
        &self.speeds * &RULE.integral * self.width
    }

    /// About how much length the nodes may miss.
    pub(super) fn length_defect(&self) -> f64 {
        (&self.speeds * &RULE.tail).amax() * self.width
    }

    /// The largest length that a column of `vectors` has at any node, where this element's are from `first` on.
    pub(super) fn largest(samples: &Samples, first: usize, vectors: &DMatrix<f64>) -> f64 {
        let lengths = vectors
            .as_slice()
            .chunks(samples.n)
            .flat_map(|vector| (first..first + NODES).step_by(2).map(|place| samples.norm(place, vector)));
        lengths.fold(0.0, |largest, length| if length > largest || length.is_nan() { length } else { largest })
    }

    pub(super) fn measure(&mut self, samples: &Samples, first: usize) {
        let velocities = self.velocities();
        self.speeds =
            DMatrix::from_fn(1, NODES, |_, node| samples.norm(first + node, velocities.column(node).as_slice()));
        self.defect = Self::largest(samples, first, &(self.offsets() * &RULE.tail));
    }

    /// `nudged` has the connection a step away from each node along each axis, and `steps` has those steps.
    fn respond(&self, samples: &Samples, first: usize, nudged: &Samples, steps: &[f64]) -> Option<Response> {
        let (n, velocities) = (samples.n, self.velocities() * self.width);
        let (inner, accelerations) = (n * (DEGREE - 1), self.offsets() * &RULE.second_derivative);
        let (mut matrix, mut right) = (DMatrix::zeros(inner, inner), DMatrix::zeros(inner, 1 + 2 * n));
        for (node, k) in (1..DEGREE).flat_map(|node| (0..n).map(move |k| (node, k))) {
            let (row, place, velocity) = ((node - 1) * n + k, first + node, &velocities.as_slice()[node * n..][..n]);
            let (bend, unit) = (samples.bend(place, velocity, k), samples.unit(place, k));
            right[(row, 0)] = -(accelerations[(k, node)] + bend) * unit;
            for j in 0..n {
                let turn = 2.0 * samples.turn(place, velocity, j, k);
                for other in 0..NODES {
                    let entry = unit
                        * (turn * RULE.derivative[(other, node)]
                            + if j == k { RULE.second_derivative[(other, node)] } else { 0.0 });
                    match other {
                        0 | DEGREE => right[(row, 1 + other / DEGREE * n + j)] = -entry,
                        _ => matrix[(row, (other - 1) * n + j)] = entry,
                    }
                }
                matrix[(row, (node - 1) * n + j)] +=
                    unit * (nudged.bend(place * n + j, velocity, k) - bend) / steps[place * n + j];
            }
        }
        matrix.lu().solve_mut(&mut right).then_some(())?;
        let mut nodes = right.insert_rows(0, n, 0.0).insert_rows(n * DEGREE, n, 0.0);
        (0..n).for_each(|k| (nodes[(k, 1 + k)], nodes[(n * DEGREE + k, 1 + n + k)]) = (1.0, 1.0));
        let at_end = |end: usize| {
            let change = |k: usize, column: usize| {
                (0..NODES).map(|node| RULE.derivative[(node, end)] * nodes[(node * n + k, column)]).sum::<f64>()
            };
            DMatrix::from_fn(n, 1 + 2 * n, |k, column| {
                (change(k, column) + if column == 0 { velocities[(k, end)] } else { 0.0 }) / self.width
            })
        };
        Some(Response { velocities: [0, DEGREE].map(at_end), nodes })
    }

    /// Applies Newton's correction for these changes at the ends, and returns its length.
    pub(super) fn correct(&mut self, response: &Response, ends: [&[f64]; 2], samples: &Samples, first: usize) -> f64 {
        let change = &response.nodes * DVector::from_vec([&[1.0], ends[0], ends[1]].concat());
        self.nodes.as_mut_slice().iter_mut().zip(&change).for_each(|(value, change)| *value += change);
        self.measure(samples, first);
        change.as_slice().chunks(samples.n).zip(first..).map(|(change, place)| samples.norm(place, change)).sum::<f64>()
            / NODES as f64
    }
}

impl Space<'_> {
    fn places(elements: &[Element]) -> Vec<f64> {
        elements.iter().flat_map(|element| element.nodes.iter().copied()).collect()
    }

    /// Near the edge of a range the metric may fade, and hide an error that is large in the coordinates.
    pub(super) fn is_wobbly(&self, element: &Element) -> bool {
        (element.offsets() * &RULE.tail).column_iter().any(|tail| self.chart.stride(&tail.into()) > 1e-4)
    }

    pub(super) fn measure(&self, elements: &mut [Element]) -> Result<()> {
        let samples = self.sample(&Self::places(elements))?;
        elements.iter_mut().enumerate().for_each(|(index, element)| element.measure(&samples, index * NODES));
        Ok(())
    }

    /// Each element's response, unless one has none, and the connection at the nodes.
    pub(super) fn linearise(&self, elements: &[Element]) -> Result<(Option<Vec<Response>>, Samples)> {
        let places = Self::places(elements);
        let samples = self.sample(&places)?;
        let n = samples.n;
        let step = |index: usize| {
            (NUDGE / samples.unit(index / n, index % n).max(1.0))
                .max(1e-13 * (places[index] + self.chart.origin[index % n]).abs())
        };
        let steps: Vec<f64> = (0..places.len()).map(step).collect();
        let nudged = (0..places.len() * n)
            .map(|index| (index / n, index % n))
            .map(|(moved, axis)| places[moved / n * n + axis] + if moved % n == axis { steps[moved] } else { 0.0 });
        let nudged = self.roughened().as_ref().unwrap_or(self).sample(&nudged.collect::<Vec<_>>())?;
        Ok((
            elements
                .iter()
                .enumerate()
                .map(|(index, element)| element.respond(&samples, index * NODES, &nudged, &steps))
                .collect(),
            samples,
        ))
    }
}
