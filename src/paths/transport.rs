//! Parallel transport: the linear equation v̇ + Γ(ẋ, v) = 0, collocated on one element after another.

use nalgebra::{DMatrix, DVector};

use super::audit::{Allowance, Carried};
use super::collocation::solving_steps;
use super::curve::Path;
use super::element::Element;
use super::samples::Samples;
use super::space::Space;
use super::span::Span;
use crate::error::{Error, Result};
use crate::numeric::chebyshev::{DEGREE, NODES, RULE};

/// What one element's polynomials may leave out: of the curve as a length, and of the vector as a share of it.
const TOLERANCE: f64 = 1e-11;
/// The audit of an element may differ from it by this many times that.
const AUDIT_SLACK: f64 = 10.0;
/// The most elements that are tried, beyond the curve's own.
const MAX_ATTEMPTS: usize = 4000;
/// An element shorter than this share of the curve is at the limit of a double.
const NARROWEST: f64 = 1e-15;

/// What came of carrying a vector over one element.
enum Outcome {
    /// The vector at its end.
    Arrived(DVector<f64>),
    /// The element must be divided into these parts.
    Divide(Vec<Span>),
}

/// The parallel field that starts as `vector`, as a column for each node, unless the equations are singular.
fn parallel_field(samples: &Samples, vector: &DVector<f64>) -> Option<DMatrix<f64>> {
    let n = vector.len();

    // A row for each component k at each node but the first, and a column for each component j at each node.
    let equations = DMatrix::from_fn(n * DEGREE, n * NODES, |row, column| {
        let node = row / n + 1;
        let k = row % n;
        let other = column / n;
        let j = column % n;

        let mut entry = 0.0;
        if other == node {
            entry += samples.connection_form(node, 0)[(k, j)];
        }
        if j == k {
            entry += RULE.derivative[(other, node)];
        }
        samples.scale_factor(node, k) * entry
    });

    let right_side = -(equations.columns(0, n) * vector);
    let later = equations.columns(n, n * DEGREE).lu().solve(&right_side)?;
    let components = vector.iter().chain(&later).copied();
    Some(DMatrix::from_iterator(n, NODES, components))
}

impl Space<'_> {
    /// Carries a vector of the parameters along a geodesic.
    pub(super) fn transport_over(
        &self,
        path: &Path,
        vector: &DVector<f64>,
    ) -> Result<DVector<f64>> {
        let elements = path.curve.elements.clone();
        let part = |element: &Element, part: Span| Ok(element.part(part));
        self.on(&path.chart).transport(elements, part, vector)
    }

    /// Carries it along the places that `curve` gives, starting with an element between each two `joints`.
    pub(super) fn transport_along(
        &self,
        curve: &dyn Fn(f64) -> Result<DVector<f64>>,
        joints: &[f64],
        vector: &DVector<f64>,
    ) -> Result<DVector<f64>> {
        let between = |start: f64, end: f64| -> Result<Element> {
            let span = Span::between(start, end);
            let places = RULE.nodes.iter().map(|node| curve(span.at(*node).min(1.0)));
            let places = places.collect::<Result<Vec<_>>>()?;
            Ok(Element::with_nodes(span, &places))
        };
        let part = |element: &Element, part: Span| {
            between(element.span.at(part.start), element.span.at(part.end()))
        };

        let elements = joints.windows(2).map(|ends| between(ends[0], ends[1]));
        self.transport(elements.collect::<Result<_>>()?, part, vector)
    }

    /// Carries a vector of the parameters over `elements`. `part` gives a part of one of them.
    fn transport(
        &self,
        mut elements: Vec<Element>,
        part: impl Fn(&Element, Span) -> Result<Element>,
        vector: &DVector<f64>,
    ) -> Result<DVector<f64>> {
        let mut place = elements[0].base.clone();
        let mut vector = self.chart.to_chart(&place, vector);
        elements.reverse();

        for _ in 0..MAX_ATTEMPTS + elements.len() {
            let Some(mut element) = elements.pop() else {
                return Ok(self.chart.to_parameters(&place, &vector));
            };
            match self.carry_over(&mut element, &vector)? {
                Outcome::Arrived(carried) => {
                    vector = carried;
                    place = element.place(1.0);
                }
                Outcome::Divide(_) if element.span.width < NARROWEST => break,
                Outcome::Divide(parts) => {
                    for span in parts.into_iter().rev() {
                        elements.push(part(&element, span)?);
                    }
                }
            }
        }
        Err(Error::not_computed(format!(
            "the transport did not converge near {}: the curve may jump, or pass near a singular metric",
            self.chart.describe(&place)
        )))
    }

    /// Measures `element` and carries `vector`, which is in the chart, over it, unless its nodes are too few for that.
    fn carry_over(&self, element: &mut Element, vector: &DVector<f64>) -> Result<Outcome> {
        let places: Vec<f64> = element.nodes().collect();
        let samples = self.sample(&places, &[element.tangents().as_slice()])?;
        element.measure(&samples, 0);
        self.work.charge(solving_steps(vector.len()))?;

        let allowed = TOLERANCE * samples.norm(0, vector.as_slice());
        let is_resolved = |field: &DMatrix<f64>| {
            let left_out = samples.largest_norm(0, (field * &RULE.tail).as_slice());
            element.truncation_error <= TOLERANCE && left_out <= allowed
        };
        let Some(field) = parallel_field(&samples, vector).filter(is_resolved) else {
            return Ok(Outcome::Divide(Span::WHOLE.halves().into()));
        };

        let allowance = Allowance {
            length: f64::INFINITY,
            carried: Some(Carried {
                vectors: &field,
                drift: AUDIT_SLACK * allowed,
            }),
        };
        Ok(match self.audit(element, allowance)? {
            None => Outcome::Arrived(field.column(DEGREE).into()),
            Some(parts) => Outcome::Divide(parts),
        })
    }
}
