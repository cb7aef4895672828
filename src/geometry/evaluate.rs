//! Numbers at a point: primitives from either route, then the rest, in whatever precision keeps the promise.

use std::cmp::Ordering;
use std::rc::Rc;
use std::sync::Arc;

use super::connection::Geometry;
use super::engine::Differences;
use super::numeric::NumericRoute;
use super::quantity::{Part, Quantity};
use super::rank::{Signature, signature};
use super::tensor::Tensor;
use super::witness::witnessed;
use crate::definition::{Domain, Point};
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::numeric::{Ladder, Tape, Task, escalate, formula_values, inaccurate, settle_within};
use crate::special::Real;

/// The most entries in one array.
const MAX_ENTRIES: usize = 3_000_000;

/// What gives the distinct entries of the primitive parts.
#[derive(Clone)]
pub(crate) enum Route {
    Numeric(Arc<NumericRoute>),
    Differences(Differences),
    Formulas(Arc<Tape>),
}

impl Route {
    pub(crate) fn ladder(&self) -> Ladder {
        match self {
            Self::Numeric(route) if route.is_adaptive() => Ladder::QUADRATURE,
            Self::Differences(_) => Ladder::QUADRATURE,
            _ => Ladder::FORMULAS,
        }
    }

    fn entries<R: Real>(&self, inputs: &[R]) -> Result<Vec<R>> {
        match self {
            Self::Numeric(route) => route.eval(inputs),
            Self::Differences(differences) => differences.eval(inputs),
            Self::Formulas(tape) => formula_values(tape, inputs),
        }
    }
}

/// Rows of covariates, and how often each occurs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Design {
    pub rows: Vec<(Vec<f64>, f64)>,
}

impl Domain {
    /// One ordinary row of covariates.
    pub(crate) fn sample_design(&self, random: &mut crate::numeric::Random) -> Design {
        Design { rows: vec![(self.covariates.iter().map(|_| random.between(0.3, 1.5)).collect(), 1.0)] }
    }
}

#[derive(Clone)]
pub(crate) struct Query<'a> {
    pub parts: &'a [Part],
    pub alpha: &'a Expr,
    pub point: &'a Point,
    pub design: Option<&'a Design>,
    /// Without this, a metric that may be singular is an obstacle only to what needs its inverse.
    pub needs_rank: bool,
    pub tolerance: f64,
    /// Whether to fail rather than repeat a quadrature in higher precision, as a search can afford to.
    pub is_rough: bool,
}

static LEVI_CIVITA: std::sync::LazyLock<Expr> = std::sync::LazyLock::new(|| 0.into());

impl<'a> Query<'a> {
    pub(crate) fn new(parts: &'a [Part], point: &'a Point) -> Self {
        Self {
            parts,
            alpha: &LEVI_CIVITA,
            point,
            design: None,
            needs_rank: false,
            is_rough: false,
            tolerance: crate::numeric::TOLERANCE,
        }
    }

    /// Whether it asks for a connection or its curvature.
    pub(super) fn needs_connection(&self) -> bool {
        Part::primitives(self.parts).iter().any(|part| matches!(*part, Part::GAMMA | Part::GAMMA_DUAL))
    }

    /// Whether the metric and its derivatives settle `part`.
    pub(super) fn is_riemannian(&self, part: Part) -> bool {
        match part.quantity() {
            Quantity::Metric | Quantity::InverseMetric | Quantity::Volume => true,
            quantity => part != Part::Curl && quantity.depends_on_alpha() && self.alpha.is_zero(),
        }
    }

    /// The inputs of a tape for each row of the design, and the row's count.
    pub(crate) fn inputs<R: Real>(&self) -> impl Iterator<Item = (Vec<R>, f64)> {
        static NO_COVARIATES: [(Vec<f64>, f64); 1] = [(Vec::new(), 1.0)];
        let point = self.point.get::<R>();
        let rows = self.design.map_or(&NO_COVARIATES[..], |design| &design.rows);
        rows.iter().map(move |(row, count)| {
            (point.iter().cloned().chain(row.iter().map(|value| R::exact(*value))).collect(), *count)
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Values {
    /// One for each part of the query.
    pub tensors: Vec<Tensor<f64>>,
    /// log₂ √g_ii, where the metric is not zero.
    pub units: Vec<f64>,
    pub signature: Signature,
    pub is_symbolic: bool,
}

pub(crate) fn check_size(parts: &[Part], n: usize) -> Result<()> {
    match Part::primitives(parts).iter().map(|part| n.pow(part.shape().0.len() as u32)).max() {
        Some(size) if size > MAX_ENTRIES => Err(Error::limit(format!(
            "curvature in {n} dimensions needs {size} entries, past the limit of {MAX_ENTRIES}"
        ))),
        _ => Ok(()),
    }
}

/// log₂ of an entry's size in an orthonormal frame.
pub(crate) fn natural_size(part: Part, indices: &[usize], units: &[f64]) -> f64 {
    match part.quantity() {
        Quantity::Volume | Quantity::Entropy => f64::NEG_INFINITY,
        _ => indices
            .iter()
            .zip(part.shape().0)
            .map(|(index, variance)| units[*index] * f64::from(*variance))
            .sum::<f64>()
            .max(f64::NEG_INFINITY),
    }
}

struct Evaluation<'a> {
    domain: &'a Domain,
    route: &'a Route,
    query: &'a Query<'a>,
}

impl Evaluation<'_> {
    fn mean_entries<R: Real>(&self) -> Result<Vec<R>> {
        let Some(design) = self.query.design else { return self.route.entries(&self.query.point.get()) };
        // Sums of blocks keep the bound on the rounding error small, however many rows there are.
        let add = |sums: &mut Vec<R>, terms: Vec<R>, count: f64| {
            sums.resize(terms.len().max(sums.len()), R::exact(0.0));
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum = term * count + &*sum);
        };
        let (mut sums, mut block, total) = (Vec::new(), Vec::new(), design.rows.iter().map(|row| row.1).sum::<f64>());
        for (index, (inputs, count)) in self.query.inputs::<R>().enumerate() {
            add(&mut block, self.route.entries(&inputs)?, count);
            if (index + 1) % design.rows.len().isqrt() == 0 || index + 1 == design.rows.len() {
                add(&mut sums, std::mem::take(&mut block), 1.0);
            }
        }
        Ok(sums.into_iter().map(|sum| sum / total).collect())
    }
}

impl Task for Evaluation<'_> {
    type Output = Values;

    fn run<R: Real>(&self, is_last: bool) -> Result<Values> {
        let (Query { parts, alpha, needs_rank, .. }, n, zero) = (self.query, self.domain.dimension, R::exact(0.0));
        let mut entries = self.mean_entries::<R>()?.into_iter();
        let mut next = |part: Part| {
            (part, Rc::new(part.shape().fill_field(n, &zero, |_| entries.next().unwrap_or_else(R::invalid))))
        };
        let primitives: Vec<(Part, Rc<Tensor<R>>)> = Part::primitives(parts).into_iter().map(&mut next).collect();
        let primitive = |part: Part| primitives.iter().find(|pair| pair.0 == part).unwrap_or(&primitives[0]).1.clone();
        let metric = &primitives[0].1;
        let is_inverted =
            |part: &&Part| !primitives.iter().any(|pair| pair.0 == **part) && part.quantity() != Quantity::GammaAlpha;
        // Where no inverse is needed, the rank is not worth the costliest quadrature.
        let is_last = is_last
            || (self.route.ladder() == Ladder::QUADRATURE
                && R::bits() >= 256
                && !parts.iter().any(|part| is_inverted(&part)));
        let signature = match signature(metric, is_last) {
            Err(_) if !needs_rank && !parts.iter().any(|part| is_inverted(&part)) => Signature::default(),
            signature => signature?,
        };
        let signature = match self.route {
            Route::Numeric(route)
                if !signature.null_directions.is_empty()
                    && let Some(witness) = witnessed(&route.definition, self.query.point)
                    && witness.rank > signature.rank =>
            {
                if let Some(part) = parts.iter().find(is_inverted) {
                    return Err(Error::not_computed(format!(
                        "`{}` could not be computed: the metric is too close to singular",
                        part.quantity()
                    )));
                }
                if witness.rank == n && (0..n).any(|i| metric[[i, i]].sign() != Some(Ordering::Greater)) {
                    return Err(Error::not_computed(
                        "`metric` could not be computed: an entry is positive, but too small to resolve",
                    ));
                }
                witness
            }
            _ => signature,
        };
        let is_singular = !signature.null_directions.is_empty();
        let units: Vec<f64> = (0..n)
            .map(|i| if metric[[i, i]].sign().is_some() { metric[[i, i]].log2_size() / 2.0 } else { f64::NEG_INFINITY })
            .collect();
        let alpha = alpha
            .as_number()
            .map_or_else(|| Tape::compile(std::slice::from_ref(alpha), &[]).eval(&[]).swap_remove(0), R::rational);
        let geometry = Geometry::new(n, alpha, &primitive);
        let settled = |part: &Part| {
            let mut tensor = geometry.part(*part).ok_or_else(|| inaccurate(part.quantity()))?;
            if part.quantity() == Quantity::Volume {
                tensor = tensor.map(|determinant| if is_singular { zero.clone() } else { determinant.abs().sqrt() });
            }
            let entry = |at: &[usize]| {
                settle_within(
                    self.query.tolerance,
                    tensor.get(at),
                    natural_size(*part, at, &units),
                    is_last,
                    format_args!("`{}`", part.quantity()),
                )
            };
            part.shape()
                .fill(n, entry, |value| value.map_or(Ok(0.0), |value| value.clone().map(|value| 0.0 - value)))
                .try_map(Clone::clone)
        };
        if let Some(part) =
            parts.iter().filter(is_inverted).find(|part| is_singular && part.quantity() != Quantity::Volume)
        {
            // A metric too large for a double may only look singular.
            settled(&Part::METRIC)?;
            return Err(signature.singular(format_args!("`{}`", part.quantity()), &self.domain.parameters()));
        }
        Ok(Values {
            tensors: parts.iter().map(settled).collect::<Result<_>>()?,
            units,
            signature,
            is_symbolic: matches!(self.route, Route::Formulas(_)),
        })
    }
}

pub(crate) fn evaluate(domain: &Domain, route: &Route, query: &Query<'_>, ladder: Ladder) -> Result<Values> {
    escalate(&Evaluation { domain, route, query }, ladder)
}
