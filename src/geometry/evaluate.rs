//! Numbers at a point: the primitive arrays from any route, then the rest, in whatever precision keeps the promise.
//!
//! Every number carries a bound on its error. An [`Evaluation`] runs in double precision first, and is repeated in
//! higher precision for as long as an entry is too uncertain, or the rank of the metric is needed and in doubt.

use std::cell::{OnceCell, RefCell};
use std::fmt;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::connection::Geometry;
use super::degeneracy::Prover;
use super::quantity::{Part, Quantity};
use super::query::{Query, Values, natural_size};
use super::rank::{Signature, eliminate};
use super::route::Route;
use super::tensor::Tensor;
use super::witness::witnessed;
use crate::budget;
use crate::definition::Definition;
use crate::error::{Cause, Error, Result};
use crate::expr::Expr;
use crate::real::Real;
use crate::tape::{Ladder, Tape, Task, escalate, inaccurate, settle, settle_within};

/// An entry along a null coordinate that still cannot be told from zero in more bits than this is taken for zero.
const AMPLE_BITS: usize = 1024;

/// Answers `query` by `route`, in double precision or else in those of `ladder`.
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

/// One query, with the findings that hold in every precision.
struct Evaluation<'a> {
    definition: &'a Definition,
    route: &'a Route,
    query: &'a Query<'a>,
    /// What the scores show of the rank.
    witness: OnceCell<Option<Signature>>,
    /// For each set of coordinates that was tried, whether a null direction was proved to lie among them.
    proofs: RefCell<FxHashMap<Vec<usize>, bool>>,
}

/// The primitive arrays at a point, in the order of [`Part::primitives`].
struct Primitives<R> {
    parts: Vec<Part>,
    tensors: Vec<Rc<Tensor<R>>>,
}

impl<R: Real> Primitives<R> {
    /// From the distinct `entries` of each of `parts` in turn.
    fn new(parts: Vec<Part>, dimension: usize, entries: Vec<R>) -> Self {
        let zero = R::exact(0.0);
        let mut entries = entries.into_iter();

        let mut tensors = Vec::with_capacity(parts.len());
        for part in &parts {
            let next = |_: &[usize]| entries.next().unwrap_or_else(R::invalid);
            tensors.push(Rc::new(part.shape().fill_field(dimension, &zero, next)));
        }
        Self { parts, tensors }
    }

    fn metric(&self) -> &Tensor<R> {
        &self.tensors[0]
    }

    fn get(&self, part: Part) -> Rc<Tensor<R>> {
        let place = self.parts.iter().position(|own| *own == part);
        self.tensors[place.expect("a query's parts need only their own primitives")].clone()
    }
}

impl Task for Evaluation<'_> {
    type Output = Values;

    fn size(&self) -> f64 {
        self.query.work_factor(self.dimension())
    }

    fn run<R: Real>(&self, is_last: bool) -> Result<Values> {
        let parts = self.query.parts;
        let entries = self.mean_entries::<R>()?;
        let primitives = Primitives::new(Part::primitives(parts), self.dimension(), entries);
        let metric = primitives.metric();

        let signature = match self.signature(metric, is_last) {
            Err(error) if is_last => return Err(overflow(metric).unwrap_or(error)),
            found => found?,
        };
        self.require_inverse(&signature)?;

        let units = units(metric);
        let primitive = |part: Part| primitives.get(part);
        let geometry = Geometry::new(self.dimension(), number(self.query.alpha), &primitive);
        let is_last = is_last || self.is_ample::<R>();

        let mut tensors = Vec::with_capacity(parts.len());
        for &part in parts {
            let Some(mut tensor) = geometry.part(part) else {
                budget::check()?;
                return Err(inaccurate(part.quantity()));
            };
            if part.quantity() == Quantity::Volume {
                tensor = tensor.map(|determinant| volume(determinant, &signature));
            }
            tensors.push(self.rounded(part, &tensor, &units, is_last)?);
        }

        Ok(Values {
            tensors,
            units,
            signature,
            is_symbolic: matches!(self.route, Route::Formulas(_)),
        })
    }
}

impl Evaluation<'_> {
    fn dimension(&self) -> usize {
        self.definition.domain.dimension
    }

    fn prover(&self) -> Prover<'_> {
        Prover {
            definition: self.definition,
            query: self.query,
        }
    }

    /// Whether entries along a null coordinate (one with g_ii = 0) are worth no higher precision than `R`.
    fn is_ample<R: Real>(&self) -> bool {
        if self.route.is_adaptive() {
            R::is_raised()
        } else {
            R::bits() > AMPLE_BITS
        }
    }

    /// The distinct entries of the primitive parts, as means over the rows of covariates.
    ///
    /// Summing in blocks of √N rows makes the bound on the rounding error grow as √N, and not as N.
    fn mean_entries<R: Real>(&self) -> Result<Vec<R>> {
        if self.query.design.is_none() {
            return self.route.entries(&self.query.point.get());
        }

        let row_count = self.query.row_count();
        let block_length = row_count.isqrt();
        let mut sums = Vec::new();
        let mut block = Vec::new();
        let mut observations = 0.0;

        for (row, done) in self.query.rows::<R>().zip(1..) {
            budget::check()?;
            add_multiple(&mut block, self.route.entries(&row.inputs)?, row.count);
            observations += row.count;

            if done % block_length == 0 || done == row_count {
                add_multiple(&mut sums, std::mem::take(&mut block), 1.0);
            }
        }
        Ok(sums.into_iter().map(|sum| sum / observations).collect())
    }

    /// The metric's rank and null directions, each of which is proved. It is left open where nothing depends on it.
    ///
    /// Elimination on the numbers may settle it. If not, the directions that it cannot tell from null go to the exact
    /// algebra, unless more precision is the cheaper thing to try.
    fn signature<R: Real>(&self, metric: &Tensor<R>, is_last: bool) -> Result<Signature> {
        let inverted = self.query.parts.iter().find(|part| part.inverts_metric());
        // An entry on the diagonal that may be zero can be reported only once it is proved to be.
        let maybe_null: Vec<usize> = (0..metric.dimension())
            .filter(|&i| metric[[i, i]].sign().is_none())
            .collect();
        let is_essential = inverted.is_some() || !maybe_null.is_empty();

        let suspected = match eliminate(metric) {
            Ok(elimination) if elimination.is_proved => return Ok(elimination.signature),
            _ if !is_essential && !self.query.needs_rank => return Ok(Signature::default()),
            found => found?.signature,
        };
        if !is_last && self.prefers_precision_to_proof::<R>() {
            return Err(nearly_singular(inverted));
        }

        let signature = self.better_of_witness_and(suspected);
        let directions = &signature.null_directions;
        // If only the witness shows the rank to be full, these numbers are too poor to invert.
        let cannot_invert = directions.is_empty() && inverted.is_some();
        if cannot_invert || !directions.iter().all(|own| self.is_proved_null(own)) {
            // The rank alone is not worth the costliest quadrature.
            let is_given_up = is_last || (self.route.is_adaptive() && R::is_raised());
            return if is_given_up && !is_essential {
                Ok(Signature::default())
            } else {
                Err(nearly_singular(inverted))
            };
        }

        let is_null_axis = |axis: &usize| {
            directions
                .iter()
                .any(|own| moved_coordinates(own) == [*axis])
        };
        if !maybe_null.iter().all(is_null_axis) {
            return Err(unresolved("`metric`", "an entry is too small to resolve"));
        }
        Ok(signature)
    }

    /// More precision costs less than a proof, unless it means a new quadrature. A search can do without either.
    fn prefers_precision_to_proof<R: Real>(&self) -> bool {
        let is_search = self.query.is_rough && !self.query.needs_rank;
        is_search || (!R::is_raised() && !self.route.is_adaptive())
    }

    /// `suspected`, unless it came from quadrature and the scores show a higher rank.
    fn better_of_witness_and(&self, suspected: Signature) -> Signature {
        if self.route.exact_tape().is_some() {
            return suspected;
        }
        match self
            .witness
            .get_or_init(|| witnessed(self.definition, self.query.point))
        {
            Some(witness) if witness.rank > suspected.rank => witness.clone(),
            _ => suspected,
        }
    }

    /// Whether a null direction is proved to lie among the coordinates that `direction` moves.
    fn is_proved_null(&self, direction: &[f64]) -> bool {
        *self
            .proofs
            .borrow_mut()
            .entry(moved_coordinates(direction))
            .or_insert_with_key(|coordinates| self.prove_dependent(coordinates))
    }

    /// Whether the algebra shows these columns of the metric, or else these parameters' scores, to be linearly
    /// dependent.
    fn prove_dependent(&self, coordinates: &[usize]) -> bool {
        if let Some(tape) = self.route.exact_tape()
            && self.prover().columns_are_dependent(tape, coordinates)
        {
            return true;
        }
        self.definition.distribution().is_some_and(|distribution| {
            distribution.probabilities.is_none()
                && self
                    .prover()
                    .scores_are_dependent(distribution, coordinates)
        })
    }

    /// Refuses a singular metric, if a part needs its inverse.
    fn require_inverse(&self, signature: &Signature) -> Result<()> {
        let needs_inverse =
            |part: &&Part| part.inverts_metric() && part.quantity() != Quantity::Volume;
        match self.query.parts.iter().find(needs_inverse) {
            Some(part) if signature.is_singular() => Err(signature.singular(
                format_args!("`{}`", part.quantity()),
                &self.definition.domain.parameters(),
            )),
            _ => Ok(()),
        }
    }

    /// `tensor` in doubles, if every entry is accurate enough.
    fn rounded<R: Real>(
        &self,
        part: Part,
        tensor: &Tensor<R>,
        units: &[f64],
        is_last: bool,
    ) -> Result<Tensor<f64>> {
        let entry = |at: &[usize]| {
            let value = tensor.get(at);
            if self.is_proved_zero(part, at, value, units) {
                return Ok(0.0);
            }

            // Only along a null coordinate, which has no natural size, does the last precision stand in for one.
            let is_last = is_last && !at.is_empty();
            let size = natural_size(part, at, units);
            let what = format_args!("`{}`", part.quantity());
            settle_within(self.query.tolerance, value, size, is_last, what)
        };
        // Subtracting from zero never gives −0.
        let negated = |entry: Option<&Result<f64>>| match entry {
            Some(entry) => entry.clone().map(|value| 0.0 - value),
            None => Ok(0.0),
        };

        part.shape()
            .fill(units.len(), entry, negated)
            .try_map(Clone::clone)
    }

    /// Whether an entry that has no natural size, and that the numbers cannot tell from zero, is zero.
    fn is_proved_zero<R: Real>(&self, part: Part, at: &[usize], value: &R, units: &[f64]) -> bool {
        match part {
            // The signature has proved each such coordinate to be null.
            Part::METRIC => {
                let is_along_null = at.iter().any(|index| units[*index] == f64::NEG_INFINITY);
                is_along_null && value.is_valid() && value.sign().is_none()
            }
            Part::ENTROPY => R::is_raised() && value.sign().is_none() && self.prove_entropy_zero(),
            _ => false,
        }
    }

    /// Whether the algebra shows the tape's output for the entropy to be zero. It follows the earlier parts' entries.
    fn prove_entropy_zero(&self) -> bool {
        let Some(tape) = self.route.exact_tape() else {
            return false;
        };
        let output = Part::primitives(self.query.parts)
            .into_iter()
            .take_while(|part| *part != Part::ENTROPY)
            .map(|earlier| earlier.shape().distinct(self.dimension()).count())
            .sum();
        self.prover().output_vanishes(tape, output)
    }
}

/// Adds `factor` times `terms` to `sums`, which may start empty.
fn add_multiple<R: Real>(sums: &mut Vec<R>, terms: Vec<R>, factor: f64) {
    sums.resize(terms.len().max(sums.len()), R::exact(0.0));
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum = term * factor + &*sum;
    }
}

/// The value of an expression without symbols.
fn number<R: Real>(expr: &Expr) -> R {
    match expr.as_number() {
        Some(rational) => R::rational(rational),
        None => Tape::compile(std::slice::from_ref(expr), &[])
            .eval(&[])
            .swap_remove(0),
    }
}

/// log₂ √|g_ii| for each coordinate, or −∞ where g_ii may be zero. See [`Values::units`].
fn units<R: Real>(metric: &Tensor<R>) -> Vec<f64> {
    (0..metric.dimension)
        .map(|i| match metric[[i, i]].sign() {
            Some(_) => metric[[i, i]].log2_size() / 2.0,
            None => f64::NEG_INFINITY,
        })
        .collect()
}

/// √|det g|, which is exactly zero if the metric is proved singular.
fn volume<R: Real>(determinant: &R, signature: &Signature) -> R {
    if signature.is_singular() {
        R::exact(0.0)
    } else {
        determinant.abs().sqrt()
    }
}

/// The coordinates in which `direction` is not zero.
fn moved_coordinates(direction: &[f64]) -> Vec<usize> {
    (0..direction.len())
        .filter(|index| direction[*index] != 0.0)
        .collect()
}

/// The refusal of a metric that is too large for a double. It may also look singular, but its size is the plainer cause.
fn overflow<R: Real>(metric: &Tensor<R>) -> Option<Error> {
    let is_huge = |entry: &&R| entry.mid().is_infinite() && entry.sign().is_some();
    let entry = metric.entries().iter().find(is_huge)?;
    settle(entry, f64::NEG_INFINITY, false, "`metric`").err()
}

/// The refusal of the `inverted` part, or if there is none, of the rank.
fn nearly_singular(inverted: Option<&Part>) -> Error {
    let reason = "the metric cannot be told from a singular one";
    match inverted {
        Some(part) => unresolved(format_args!("`{}`", part.quantity()), reason),
        None => unresolved("the rank of the metric", reason),
    }
}

fn unresolved(what: impl fmt::Display, reason: &str) -> Error {
    Error::not_computed(format!(
        "{what} could not be computed to the promised accuracy: {reason}"
    ))
    .caused_by(Cause::Rounding)
}
