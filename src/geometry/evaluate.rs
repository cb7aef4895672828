//! Numbers at a point: primitives from either route, then the rest, in whatever precision keeps the promise.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::connection::Geometry;
use super::degeneracy::Prover;
use super::differences::Differences;
use super::numeric::NumericRoute;
use super::quantity::{Part, Quantity};
use super::rank::{Elimination, Signature, eliminate};
use super::tensor::Tensor;
use super::witness::witnessed;
use crate::data::Design;
use crate::definition::{Definition, Point};
use crate::error::{Cause, Error, Result};
use crate::expr::Expr;
use crate::real::Real;
use crate::tape::{
    Ladder, Tape, Task, datum, escalate, formula_values, inaccurate, settle, settle_within,
};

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
    pub(crate) fn ladder_for(&self, query: &Query<'_>) -> Ladder {
        let has_many_rows = query.design.is_some_and(|design| design.rows.len() > 1);
        match query.is_rough {
            true if self.is_adaptive() => Ladder::DOUBLE,
            // A search pays for the precision at each row of each step, and can do without a point.
            true if has_many_rows => Ladder(&[128, 256]),
            _ => self.ladder(),
        }
    }

    fn is_adaptive(&self) -> bool {
        match self {
            Self::Numeric(route) => route.is_adaptive(),
            Self::Differences(_) => true,
            Self::Formulas(_) => false,
        }
    }

    /// The tape whose first outputs are the distinct entries, unless they need integrals.
    fn exact_tape(&self) -> Option<&Tape> {
        match self {
            Self::Numeric(route) => route.exact_tape(),
            Self::Differences(_) => None,
            Self::Formulas(tape) => Some(tape),
        }
    }

    pub(crate) fn ladder(&self) -> Ladder {
        if self.is_adaptive() {
            Ladder::QUADRATURE
        } else {
            self.exact_tape().map_or(Ladder::FORMULAS, Tape::ladder)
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
            tolerance: crate::tape::TOLERANCE,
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
        match part.quantity() {
            Quantity::Metric | Quantity::InverseMetric | Quantity::Volume => true,
            quantity => part != Part::Curl && quantity.depends_on_alpha() && self.alpha.is_zero(),
        }
    }

    /// The inputs of a tape for each row of the design, and the row's count.
    pub(crate) fn inputs<R: Real>(&self) -> impl Iterator<Item = (Vec<R>, f64)> {
        static NO_COVARIATES: [(Vec<f64>, f64); 1] = [(Vec::new(), 1.0)];
        let point = self.point.get::<R>();
        let rows = self
            .design
            .map_or(&NO_COVARIATES[..], |design| &design.rows);
        let is_typed = self.design.is_some_and(|design| design.is_typed);
        rows.iter().map(move |(row, count)| {
            (
                point
                    .iter()
                    .cloned()
                    .chain(row.iter().map(|value| datum(*value, is_typed)))
                    .collect(),
                *count,
            )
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
    match Part::primitives(parts)
        .iter()
        .map(|part| n.pow(part.shape().0.len() as u32))
        .max()
    {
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
    definition: &'a Definition,
    route: &'a Route,
    query: &'a Query<'a>,
    /// What the scores show of the rank.
    witness: OnceCell<Option<Signature>>,
    /// For each set of coordinates that was tried, whether a null direction was proved to lie among them.
    proofs: RefCell<FxHashMap<Vec<usize>, bool>>,
}

impl Evaluation<'_> {
    fn mean_entries<R: Real>(&self) -> Result<Vec<R>> {
        let Some(design) = self.query.design else {
            return self.route.entries(&self.query.point.get());
        };
        // Sums of blocks keep the bound on the rounding error small, however many rows there are.
        let add = |sums: &mut Vec<R>, terms: Vec<R>, count: f64| {
            sums.resize(terms.len().max(sums.len()), R::exact(0.0));
            sums.iter_mut()
                .zip(terms)
                .for_each(|(sum, term)| *sum = term * count + &*sum);
        };
        let (mut sums, mut block, total) = (
            Vec::new(),
            Vec::new(),
            design.rows.iter().map(|row| row.1).sum::<f64>(),
        );
        for (index, (inputs, count)) in self.query.inputs::<R>().enumerate() {
            add(&mut block, self.route.entries(&inputs)?, count);
            if (index + 1) % design.rows.len().isqrt() == 0 || index + 1 == design.rows.len() {
                add(&mut sums, std::mem::take(&mut block), 1.0);
            }
        }
        Ok(sums.into_iter().map(|sum| sum / total).collect())
    }
}

/// How much more work a query is allowed than one on three parameters with no data.
pub(crate) fn work_factor(definition: &Definition, query: &Query<'_>) -> f64 {
    let rows = query.design.map_or(1, |design| design.rows.len());
    (definition.domain.dimension as f64 / 3.0).powi(3).max(1.0) * (rows as f64).sqrt()
}

/// Whether `part` is made from the inverse or the determinant of the metric.
fn is_inverted(part: Part) -> bool {
    !Part::primitives(&[part]).contains(&part) && part.quantity() != Quantity::GammaAlpha
}

fn moved_coordinates(direction: &[f64]) -> Vec<usize> {
    (0..direction.len())
        .filter(|index| direction[*index] != 0.0)
        .collect()
}

fn unresolved(what: impl std::fmt::Display, reason: &str) -> Error {
    Error::not_computed(format!(
        "{what} could not be computed to the promised accuracy: {reason}"
    ))
    .caused_by(Cause::Rounding)
}

impl Evaluation<'_> {
    fn prover(&self) -> Prover<'_> {
        Prover {
            definition: self.definition,
            query: self.query,
        }
    }

    fn is_proved_null(&self, direction: &[f64]) -> bool {
        let prove = |columns: &Vec<usize>| {
            let density = self
                .definition
                .distribution()
                .filter(|own| own.probabilities.is_none());
            self.route
                .exact_tape()
                .is_some_and(|tape| self.prover().columns_are_dependent(tape, columns))
                || density
                    .is_some_and(|density| self.prover().scores_are_dependent(density, columns))
        };
        *self
            .proofs
            .borrow_mut()
            .entry(moved_coordinates(direction))
            .or_insert_with_key(prove)
    }

    /// The signature, in which each null direction is proved. It is left open where nothing depends on it.
    fn signature<R: Real>(&self, metric: &Tensor<R>, is_last: bool) -> Result<Signature> {
        let inverted = self.query.parts.iter().find(|part| is_inverted(**part));
        let faint: Vec<usize> = (0..metric.dimension())
            .filter(|i| metric[[*i, *i]].sign().is_none())
            .collect();
        let is_needed = self.query.needs_rank || inverted.is_some() || !faint.is_empty();
        let mut signature = match eliminate(metric) {
            Ok(Elimination {
                signature,
                is_proved: true,
            }) => return Ok(signature),
            _ if !is_needed => return Ok(Signature::default()),
            found => found?.signature,
        };

        let what = inverted.map_or("the rank of the metric".into(), |part| {
            format!("`{}`", part.quantity())
        });
        let too_close = || unresolved(&what, "the metric cannot be told from a singular one");

        // More precision costs less than a proof, unless it means a new quadrature. A search can do without either.
        let is_search = self.query.is_rough && !self.query.needs_rank;
        if !is_last && (is_search || (R::bits() <= 53 && !self.route.is_adaptive())) {
            return Err(too_close());
        }

        if self.route.exact_tape().is_none()
            && let Some(witness) = self
                .witness
                .get_or_init(|| witnessed(self.definition, self.query.point))
            && witness.rank > signature.rank
        {
            signature = witness.clone();
        }
        let directions = &signature.null_directions;
        if (directions.is_empty() && inverted.is_some())
            || !directions.iter().all(|own| self.is_proved_null(own))
        {
            // The rank alone is not worth the costliest quadrature.
            let is_given_up = is_last || (self.route.is_adaptive() && R::bits() > 53);
            let can_do_without = inverted.is_none() && faint.is_empty();
            return if is_given_up && can_do_without {
                Ok(Signature::default())
            } else {
                Err(too_close())
            };
        }
        if !faint.iter().all(|index| {
            directions
                .iter()
                .any(|own| moved_coordinates(own) == [*index])
        }) {
            return Err(unresolved("`metric`", "an entry is too small to resolve"));
        }
        Ok(signature)
    }

    /// The entropy has no natural size, so it is zero only on proof.
    fn is_entropy_zero(&self) -> bool {
        let n = self.definition.domain.dimension;
        let earlier = Part::primitives(self.query.parts)
            .into_iter()
            .take_while(|part| *part != Part::ENTROPY);
        let output = earlier.map(|part| part.shape().distinct(n).count()).sum();
        self.route
            .exact_tape()
            .is_some_and(|tape| self.prover().output_vanishes(tape, output))
    }

    fn settled<R: Real>(
        &self,
        part: Part,
        tensor: &Tensor<R>,
        units: &[f64],
        is_last: bool,
    ) -> Result<Tensor<f64>> {
        let entry = |at: &[usize]| {
            let value = tensor.get(at);
            let is_zero = match part {
                Part::METRIC => {
                    at.iter().any(|index| units[*index] == f64::NEG_INFINITY)
                        && value.is_valid()
                        && value.sign().is_none()
                }
                Part::ENTROPY => R::bits() > 53 && value.sign().is_none() && self.is_entropy_zero(),
                _ => false,
            };
            if is_zero {
                return Ok(0.0);
            }

            // Only along a null coordinate, which has no natural size, does the last precision stand in for one.
            let is_last = is_last && !at.is_empty();
            let what = format_args!("`{}`", part.quantity());
            settle_within(
                self.query.tolerance,
                value,
                natural_size(part, at, units),
                is_last,
                what,
            )
        };
        let negated = |value: Option<&Result<f64>>| {
            value.map_or(Ok(0.0), |value| value.clone().map(|value| 0.0 - value))
        };
        part.shape()
            .fill(units.len(), entry, negated)
            .try_map(Clone::clone)
    }
}

impl Task for Evaluation<'_> {
    type Output = Values;

    fn size(&self) -> f64 {
        work_factor(self.definition, self.query)
    }

    fn run<R: Real>(&self, is_last: bool) -> Result<Values> {
        let Query { parts, alpha, .. } = self.query;
        let n = self.definition.domain.dimension;
        let zero = R::exact(0.0);

        let mut entries = self.mean_entries::<R>()?.into_iter();
        let mut next = |part: Part| {
            (
                part,
                Rc::new(
                    part.shape()
                        .fill_field(n, &zero, |_| entries.next().unwrap_or_else(R::invalid)),
                ),
            )
        };
        let primitives: Vec<(Part, Rc<Tensor<R>>)> =
            Part::primitives(parts).into_iter().map(&mut next).collect();
        let primitive = |part: Part| {
            primitives
                .iter()
                .find(|pair| pair.0 == part)
                .unwrap_or(&primitives[0])
                .1
                .clone()
        };

        let metric = &primitives[0].1;
        let signature = self.signature(metric, is_last).or_else(|error| {
            // A metric too large for a double may only look singular, and its size is the plainer cause.
            if is_last {
                let huge = metric
                    .entries()
                    .iter()
                    .find(|entry| entry.mid().is_infinite() && entry.sign().is_some());
                huge.map(|entry| settle(entry, f64::NEG_INFINITY, false, "`metric`"))
                    .transpose()?;
            }
            Err(error)
        })?;
        let is_singular = !signature.null_directions.is_empty();
        let needs_inverse =
            |part: &&Part| is_inverted(**part) && part.quantity() != Quantity::Volume;
        if is_singular && let Some(part) = parts.iter().find(needs_inverse) {
            return Err(signature.singular(
                format_args!("`{}`", part.quantity()),
                &self.definition.domain.parameters(),
            ));
        }

        let unit = |i: usize| {
            metric[[i, i]]
                .sign()
                .map_or(f64::NEG_INFINITY, |_| metric[[i, i]].log2_size() / 2.0)
        };
        let units: Vec<f64> = (0..n).map(unit).collect();
        let alpha = alpha.as_number().map_or_else(
            || {
                Tape::compile(std::slice::from_ref(alpha), &[])
                    .eval(&[])
                    .swap_remove(0)
            },
            R::rational,
        );
        let geometry = Geometry::new(n, alpha, &primitive);

        // Entries along a null coordinate are not worth the costliest precisions.
        let is_last = is_last || R::bits() > if self.route.is_adaptive() { 53 } else { 1024 };
        let settled = |part: &Part| {
            let mut tensor = geometry
                .part(*part)
                .ok_or_else(|| inaccurate(part.quantity()))?;
            if part.quantity() == Quantity::Volume {
                tensor = tensor.map(|determinant| {
                    if is_singular {
                        zero.clone()
                    } else {
                        determinant.abs().sqrt()
                    }
                });
            }
            self.settled(*part, &tensor, &units, is_last)
        };
        Ok(Values {
            tensors: parts.iter().map(settled).collect::<Result<_>>()?,
            units,
            signature,
            is_symbolic: matches!(self.route, Route::Formulas(_)),
        })
    }
}

pub(crate) fn evaluate(
    definition: &Definition,
    route: &Route,
    query: &Query<'_>,
    ladder: Ladder,
) -> Result<Values> {
    let evaluation = Evaluation {
        definition,
        route,
        query,
        witness: OnceCell::new(),
        proofs: RefCell::default(),
    };
    escalate(&evaluation, ladder)
}
