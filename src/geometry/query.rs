//! What is asked for at one point, and what comes back.

use std::sync::LazyLock;

use super::quantity::{Part, Quantity};
use super::rank::Signature;
use super::tensor::Tensor;
use crate::data::{Design, DesignRow};
use crate::definition::Point;
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::real::Real;
use crate::tape::{TOLERANCE, datum};

/// The most entries in one array. It allows curvature in 41 dimensions.
const MAX_ENTRIES: u64 = 3_000_000;
/// The number of parameters for which the usual limit on work is meant.
const USUAL_DIMENSION: f64 = 3.0;

static LEVI_CIVITA: LazyLock<Expr> = LazyLock::new(|| 0.into());

/// A request for numbers at one point.
#[derive(Clone)]
pub(crate) struct Query<'a> {
    pub parts: &'a [Part],
    pub alpha: &'a Expr,
    pub point: &'a Point,
    /// The covariates. The primitive arrays are means over its rows.
    pub design: Option<&'a Design>,
    /// Without this, a metric that may be singular is an obstacle only to what needs its inverse.
    pub needs_rank: bool,
    /// The error allowed in an entry, relative to itself or to its [natural size](natural_size).
    pub tolerance: f64,
    /// Whether to fail rather than repeat a quadrature in higher precision, as a search can afford to.
    pub is_rough: bool,
}

/// The inputs of a tape at one row of covariates.
pub(crate) struct Row<R> {
    /// The point's values, and then the covariates.
    pub inputs: Vec<R>,
    /// How many observations have these covariates.
    pub count: f64,
}

impl<'a> Query<'a> {
    /// With α = 0, no covariates, and the promised accuracy.
    pub(crate) fn new(parts: &'a [Part], point: &'a Point) -> Self {
        Self {
            parts,
            alpha: &LEVI_CIVITA,
            point,
            design: None,
            needs_rank: false,
            is_rough: false,
            tolerance: TOLERANCE,
        }
    }

    /// Whether it asks for a connection or its curvature.
    pub(crate) fn needs_connection(&self) -> bool {
        Part::primitives(self.parts)
            .iter()
            .any(|part| matches!(*part, Part::GAMMA | Part::GAMMA_DUAL))
    }

    /// Whether the metric and its derivatives settle `part`.
    pub(crate) fn is_riemannian(&self, part: Part) -> bool {
        match part {
            Part::Quantity(Quantity::Metric | Quantity::InverseMetric | Quantity::Volume) => true,
            Part::Quantity(quantity) => quantity.depends_on_alpha() && self.alpha.is_zero(),
            Part::Curl => false,
        }
    }

    /// The number of [rows](Query::rows).
    pub(crate) fn row_count(&self) -> usize {
        self.design.map_or(1, |design| design.rows.len())
    }

    /// Each row of the design. With no design there is one, which has no covariates.
    pub(crate) fn rows<R: Real>(&self) -> impl Iterator<Item = Row<R>> {
        static NO_COVARIATES: [DesignRow; 1] = [DesignRow {
            covariates: Vec::new(),
            weight: 1.0,
        }];

        let point = self.point.get::<R>();
        let rows = self
            .design
            .map_or(&NO_COVARIATES[..], |design| &design.rows);
        let is_typed = self.design.is_some_and(|design| design.is_typed);

        rows.iter().map(move |DesignRow { covariates, weight }| {
            let covariates = covariates.iter().map(|value| datum(*value, is_typed));
            Row {
                inputs: point.iter().cloned().chain(covariates).collect(),
                count: *weight,
            }
        })
    }

    /// How many times the usual limit on work it is allowed: max(1, (n/3)³) √rows, for n parameters. The caller's
    /// effort is not in this: it scales the limit itself.
    pub(crate) fn work_factor(&self, dimension: usize) -> f64 {
        let for_parameters = (dimension as f64 / USUAL_DIMENSION).powi(3).max(1.0);
        for_parameters * (self.row_count() as f64).sqrt()
    }
}

/// The answer to a [`Query`].
#[derive(Clone, Debug)]
pub(crate) struct Values {
    /// One for each part of the query.
    pub tensors: Vec<Tensor<f64>>,
    /// log₂ √g_ii for each coordinate, or −∞ where g_ii is zero.
    pub units: Vec<f64>,
    pub signature: Signature,
    /// Whether they came from derived formulas.
    pub is_symbolic: bool,
}

/// Refuses `parts` if an array that they need would be too large in `n` dimensions.
pub(crate) fn check_size(parts: &[Part], n: usize) -> Result<()> {
    let primitives = Part::primitives(parts);
    match primitives.iter().map(|part| part.shape().size(n)).max() {
        Some(size) if size > MAX_ENTRIES => Err(Error::limit(format!(
            "curvature in {n} dimensions needs {size} entries, past the limit of {MAX_ENTRIES}"
        ))),
        _ => Ok(()),
    }
}

/// log₂ of the size that an entry would have if it were 1 in an orthonormal frame, given the [`Values::units`]. The
/// size has a factor √g_ii for each lower index i and 1/√g_ii for each upper one, so that of g_ij is √(g_ii g_jj).
///
/// An entry that is far smaller than this need only be accurate relative to it. It is −∞ where there is no such size.
pub(crate) fn natural_size(part: Part, indices: &[usize], units: &[f64]) -> f64 {
    if matches!(part, Part::Quantity(Quantity::Volume | Quantity::Entropy)) {
        return f64::NEG_INFINITY;
    }

    let size: f64 = indices
        .iter()
        .zip(part.shape().variances())
        .map(|(index, variance)| units[*index] * f64::from(*variance))
        .sum();
    // A null coordinate in both an upper and a lower place gives ∞ − ∞.
    if size.is_nan() {
        f64::NEG_INFINITY
    } else {
        size
    }
}
