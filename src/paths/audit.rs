//! Checks an element against what lies between its nodes.
//!
//! The solvers rest on two integrals over an element: of its speed, and of the connection. An *audit* takes each again,
//! by a Gauss rule on pieces that are proved to hide nothing, and the two must come out the same.

use std::sync::LazyLock;

use nalgebra::{DMatrix, DVector};

use super::cover::GAUSS_NODES;
use super::element::Element;
use super::samples::Samples;
use super::space::Space;
use super::span::Span;
use crate::error::Result;
use crate::numeric::chebyshev::{DEGREE, NODES, RULE};
use crate::numeric::gauss::{Measure, Rule};
use crate::real::{Ball, Real};

/// The counted work of placing one node, for each axis.
const NODE_STEPS: usize = 15;

/// A node of a quadrature rule, in an element's local time.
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
    pub carried: Option<Carried<'a>>,
}

/// A vector that is carried in parallel along an element, as a geodesic's own velocity is.
#[derive(Clone, Copy)]
pub(super) struct Carried<'a> {
    /// A column for each node.
    pub vectors: &'a DMatrix<f64>,
    /// The length by which it may drift unseen.
    pub drift: f64,
}

/// The Gauss rule on each of `pieces`, minus the element's own rule. The element's nodes come first.
fn difference_rule(pieces: &[Span]) -> Vec<Node> {
    let mut nodes = Vec::with_capacity(NODES + GAUSS_NODES * pieces.len());
    nodes.extend((0..NODES).map(|node| Node {
        time: RULE.nodes[node],
        weight: -RULE.integral[(node, DEGREE)],
    }));
    for piece in pieces {
        nodes.extend(GAUSS.iter().map(|node| Node {
            time: piece.at(node.time),
            weight: node.weight * piece.width,
        }));
    }
    nodes
}

/// The length of what a rule makes of Γ(tangent, vector), or of its first moment if that is longer. A push that is
/// later undone leaves the vector as it was, but shifts a geodesic, and the moment shows it.
fn drift(nodes: &[Node], samples: &Samples, vectors: &DMatrix<f64>) -> f64 {
    let n = samples.n;
    let mut moments = DVector::zeros(2 * n);
    for (place, (node, vector)) in nodes.iter().zip(vectors.as_slice().chunks(n)).enumerate() {
        for k in 0..n {
            let push = node.weight * samples.christoffel(place, vector, k);
            moments[k] += push;
            moments[n + k] += push * (node.time - 0.5);
        }
    }
    samples.largest_norm(0, moments.as_slice())
}

impl Space<'_> {
    /// The parts into which a measured element must be divided, or `None` if the two rules agree within `allowance`.
    pub(super) fn audit(
        &self,
        element: &Element,
        allowance: Allowance<'_>,
    ) -> Result<Option<Vec<Span>>> {
        // Without closed forms a second rule is costly, and on a single piece it would prove nothing more.
        let pieces = self.pieces_of(element)?;
        if pieces.len() == 1 && self.bounds.tensors.is_none() {
            return Ok(None);
        }

        if self.is_within(element, &difference_rule(&pieces), allowance)? {
            Ok(None)
        } else if pieces.len() > 1 {
            Ok(Some(pieces))
        } else {
            Ok(Some(Span::WHOLE.halves().into()))
        }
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

        // It takes values at the element's nodes to values at these.
        let mut interpolation = DMatrix::zeros(NODES, nodes.len());
        for (index, node) in nodes.iter().enumerate() {
            interpolation.set_column(index, &RULE.shares(node.time));
        }
        let mut places = &element.offsets * &interpolation;
        for mut place in places.column_iter_mut() {
            place += &element.base;
        }
        let tangents = element.tangents() * &interpolation;

        let samples = match allowance.carried {
            Some(_) => self.sample(places.as_slice(), &[tangents.as_slice()])?,
            None => self.sample(places.as_slice(), &[])?,
        };
        let mut length = 0.0;
        for (place, (node, tangent)) in nodes.iter().zip(tangents.as_slice().chunks(n)).enumerate()
        {
            length += samples.norm(place, tangent) * node.weight;
        }

        let is_carried_well = |carried: Carried<'_>| {
            drift(nodes, &samples, &(carried.vectors * &interpolation)) <= carried.drift
        };
        Ok(length.abs() <= allowance.length && allowance.carried.is_none_or(is_carried_well))
    }
}
