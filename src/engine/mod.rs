//! One model's caches, and the choice of route.
//!
//! An [`Engine`] holds one definition. Asked for formulas, it derives them, has them [verified](verify) against its
//! [`NumericEngine`], and keeps them in a [`memo`]. Asked for numbers, it chooses between those formulas, [`compiled`],
//! and the numeric route: by the caller's [`Method`], and then by the [`Setback`] that the first route meets.
//!
//! A model has one or two [`Engines`]. A [`Request`] asks them for numbers at one point, and a [`Kernel`] at many.
//!
//! A model is *sound*, or "is one", where its density is normalised and not negative, its divergence is zero and
//! stationary on the diagonal, or its metric is symmetric. Numbers check whatever of that the algebra does not prove.
//!
//! The rest are functions that take an engine or its definition: the [`divergence()`] between two points and its
//! formula, why entries are [`missing`], the [`conditions`] on formulas, which of those are [`implied`],
//! and the [`entropy`] where outcomes vanish.

mod compiled;
mod conditions;
mod divergence;
mod engines;
mod entropy;
mod implied;
mod kernel;
mod memo;
mod method;
mod missing;
mod numeric;
mod request;
#[cfg(test)]
mod tests;
pub(crate) mod verify;

pub(crate) use conditions::{exclusions, guards};
pub use divergence::DivergenceFormula;
pub(crate) use divergence::{check_pair, divergence, divergence_formula, draft_divergence};
pub(crate) use engines::Engines;
pub(crate) use implied::without_implied;
pub use kernel::Kernel;
pub use method::Method;
pub use missing::Missing;
pub(crate) use missing::{missing_entries, refuse_missing};
pub(crate) use numeric::NumericEngine;
pub(crate) use request::Request;
pub use verify::Evidence;
pub(crate) use verify::Verified;

use std::any::{Any, TypeId};
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use self::compiled::{Compiled, Foundation, incomplete};
use self::entropy::entropy_of_member;
use self::memo::Memo;
use self::method::Setback::{
    self, DivergentIntegral, Nonexistent, OutOfRange, OutOfWork, Refuted, Rounding, Unsettled,
};
use crate::definition::{Definition, Divisors, Place, Point};
use crate::error::{Cause, Error, Hint, Result};
use crate::expr::Expr;
use crate::geometry::symbolic::{Completion, Symbolic};
use crate::geometry::{Derived, Part, Query, Values, check_size};

/// One definition, with its routes built on demand and kept. It dereferences to its numeric half.
pub(crate) struct Engine {
    numbers: Arc<NumericEngine>,
    /// Formulas as the algebra gave them, before verification.
    derived: Memo<Wanted, Arc<Derived>>,
    verified: Memo<Wanted, Arc<Verified>>,
    /// Verified formulas as tapes, by the primitive parts that they give.
    compiled: Memo<(Vec<Part>, Foundation), Arc<Compiled>>,
    /// See [`Engine::cached`].
    slots: Memo<TypeId, Arc<dyn Any + Send + Sync>>,
    /// What the model divides by, which shows where it may be 0/0.
    divisors: OnceLock<Divisors>,
    frozen: OnceLock<Box<Self>>,
}

/// Which formulas are asked for.
#[derive(PartialEq, Eq, Hash)]
struct Wanted {
    parts: Vec<Part>,
    alpha: Expr,
    completion: Completion,
}

impl Wanted {
    fn new(parts: &[Part], alpha: &Expr, completion: Completion) -> Self {
        Self {
            parts: parts.to_vec(),
            alpha: alpha.clone(),
            completion,
        }
    }
}

impl Deref for Engine {
    type Target = NumericEngine;

    fn deref(&self) -> &NumericEngine {
        &self.numbers
    }
}

impl Engine {
    pub(crate) fn new(definition: Definition) -> Self {
        Self::around(Arc::new(NumericEngine::new(definition)))
    }

    fn around(numbers: Arc<NumericEngine>) -> Self {
        Self {
            numbers,
            derived: Memo::default(),
            verified: Memo::default(),
            compiled: Memo::default(),
            slots: Memo::default(),
            divisors: OnceLock::new(),
            frozen: OnceLock::new(),
        }
    }

    /// See [`NumericEngine::frozen`].
    pub(crate) fn frozen(&self) -> &Self {
        self.frozen
            .get_or_init(|| Box::new(Self::around(self.numbers.shared_frozen().clone())))
    }

    /// The result of `compute`, which is kept in a slot of its own for each type.
    pub(crate) fn cached<T: Any + Send + Sync>(
        &self,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let slot = self
            .slots
            .get(TypeId::of::<T>(), || Ok(Arc::new(compute()?)))?;
        Ok(slot
            .downcast()
            .expect("a slot holds the type that is its key"))
    }
}

/// Formulas.
impl Engine {
    /// Verified formulas for `parts`, to be evaluated. Unless the model is proved sound, each point must be checked.
    pub(crate) fn formulas(&self, parts: &[Part], alpha: &Expr) -> Result<Arc<Verified>> {
        let completion = Completion::ClosedForms;
        self.verified
            .get(Wanted::new(parts, alpha, completion), || {
                check_size(parts, self.definition.domain.dimension)?;

                match self.derive(parts, alpha, completion) {
                    Ok(derived) => {
                        verify::confirm(self, &derived, parts, alpha, completion).map(Arc::new)
                    }
                    // That the metric is singular is proved only if the formula for the metric is right.
                    Err(error) if error.cause() == Some(Cause::Singular) => {
                        self.formulas(&[Part::METRIC], &0.into())?;
                        Err(error)
                    }
                    Err(error) => Err(error),
                }
            })
    }

    /// Verified formulas for `parts`, to be shown: they hold wherever their conditions do.
    pub(crate) fn shown_formulas(&self, parts: &[Part], alpha: &Expr) -> Result<Arc<Verified>> {
        let verified = self.formulas(parts, alpha)?;
        verified.require_sound()?;
        Ok(verified)
    }

    /// As [`Engine::shown_formulas`], where an entry with no closed form is written in integrals and sums.
    pub(crate) fn complete_formulas(&self, parts: &[Part], alpha: &Expr) -> Result<Arc<Verified>> {
        self.completed_formulas(parts, alpha, Completion::Integrals)
    }

    /// The same, in the integrals that `completion` asks for.
    pub(crate) fn completed_formulas(
        &self,
        parts: &[Part],
        alpha: &Expr,
        completion: Completion,
    ) -> Result<Arc<Verified>> {
        let verified = self
            .verified
            .get(Wanted::new(parts, alpha, completion), || {
                check_size(parts, self.definition.domain.dimension)?;

                match self.derive(parts, alpha, completion) {
                    Ok(derived) => {
                        match verify::confirm_integrals(self, &derived, parts, alpha, completion)? {
                            Some(verified) => Ok(Arc::new(verified)),
                            None => self.formulas(parts, alpha),
                        }
                    }
                    Err(error) if error.cause() == Some(Cause::Singular) => {
                        self.formulas(parts, alpha)
                    }
                    Err(error) => Err(error),
                }
            })?;
        verified.require_sound()?;
        Ok(verified)
    }

    fn derive(&self, parts: &[Part], alpha: &Expr, completion: Completion) -> Result<Arc<Derived>> {
        self.derived.get(Wanted::new(parts, alpha, completion), || {
            Symbolic::formulas(&self.definition, completion, parts, alpha).map(Arc::new)
        })
    }

    /// The primitives of `parts`, if they have verified formulas on this `foundation`.
    fn compiled(&self, parts: &[Part], foundation: Foundation) -> Result<Arc<Compiled>> {
        let primitives = Part::primitives(parts);

        self.compiled.get((primitives.clone(), foundation), || {
            check_size(parts, self.definition.domain.dimension)?;
            let needed = foundation.parts(&primitives);
            // No primitive part depends on α.
            let alpha = Expr::from(0);

            // If one entry has no formula, verifying the others would be work for nothing.
            if self
                .derive(needed, &alpha, Completion::ClosedForms)
                .is_ok_and(|derived| derived.entries(needed).is_none())
            {
                return Err(incomplete());
            }
            let verified = self.formulas(needed, &alpha)?;
            Compiled::new(&self.definition, &verified, &primitives, foundation).map(Arc::new)
        })
    }

    /// The formulas that answer `query`, if they hold at its point.
    fn formulas_at(&self, query: &Query<'_>, place: Place) -> Result<Arc<Compiled>> {
        let founded_on = |foundation: Foundation| {
            let compiled = self.compiled(query.parts, foundation)?;
            if place == Place::Boundary {
                return Err(Error::not_computed(
                    "formulas are not used on the boundary of the ranges",
                ));
            }
            compiled.check_guards(query)?;
            Ok(compiled)
        };
        let is_levi_civita = || {
            query.needs_connection() && query.parts.iter().all(|part| query.is_riemannian(*part))
        };

        founded_on(Foundation::Connections).or_else(|error| match Setback::of(&error) {
            Refuted => Err(error),
            _ if is_levi_civita() => founded_on(Foundation::Metric),
            _ => Err(error),
        })
    }

    /// Answers `query` by these formulas. Unless the query is rough, a model that is not proved sound is checked
    /// first.
    fn compiled_values(&self, compiled: &Compiled, query: &Query<'_>) -> Result<Values> {
        if !compiled.is_proved && !query.is_rough {
            self.check_soundness(query)?;
        }
        compiled.values(&self.definition, query)
    }

    fn values_by_formulas(&self, query: &Query<'_>, place: Place) -> Result<Values> {
        self.compiled_values(&*self.formulas_at(query, place)?, query)
    }
}

/// Numbers, and the choice of route.
impl Engine {
    /// Answers `query`, unless its point is outside the ranges or the metric is indefinite there.
    pub(crate) fn values(&self, query: &Query<'_>, method: Method) -> Result<Values> {
        let domain = &self.definition.domain;
        let place = domain.check(query.point)?;

        if query.design.is_none() && !domain.covariates.is_empty() {
            let names = domain.covariates.join(", ");
            let message = format!("the model has covariates ({names}), so it needs data");
            return Err(Error::input(message).with_hint(Hint::GiveData));
        }

        let values = match self.limit_at(query.point)? {
            Some(limit) => self.at_removable_point(&limit, query, method, place)?,
            None if query.parts == [Part::ENTROPY] => self.entropy(query, method, place)?,
            None => self.by_method(query, method, place)?,
        };
        values.signature.require_definite()?;
        Ok(values)
    }

    fn by_method(&self, query: &Query<'_>, method: Method, place: Place) -> Result<Values> {
        match method {
            Method::Symbolic => self.values_by_formulas(query, place),
            Method::Numeric => self.values_without_formulas(query),
            Method::Auto if self.prefers_formulas() => self.formulas_first(query, place),
            Method::Auto => self.numbers_first(query, place),
        }
    }

    /// The formulas, and then the numeric route if they are missing, do not hold here, or cannot keep the accuracy.
    fn formulas_first(&self, query: &Query<'_>, place: Place) -> Result<Values> {
        match self.formulas_at(query, place) {
            Err(error) => match Setback::of(&error) {
                Refuted => Err(error),
                // What verification found at other points need not hold at this one.
                _ => self.values_without_formulas(query),
            },
            Ok(compiled) => {
                self.compiled_values(&compiled, query)
                    .or_else(|error| match Setback::of(&error) {
                        Rounding | OutOfWork | Unsettled => self.values_without_formulas(query),
                        _ => Err(error),
                    })
            }
        }
    }

    /// The numeric route, and then the formulas if it loses too many digits, runs out of work or finds no answer.
    fn numbers_first(&self, query: &Query<'_>, place: Place) -> Result<Values> {
        let error = match self.values_without_formulas(query) {
            // Formulas may prove a rank that numbers leave open.
            Ok(values) if lacks_rank(&values, query) => {
                return self.values_by_formulas(query, place).or(Ok(values));
            }
            Ok(values) => return Ok(values),
            Err(error) => error,
        };

        match Setback::of(&error) {
            Rounding | OutOfWork | Unsettled => match self.values_by_formulas(query, place) {
                // The formulas' refusal says more only if they found the value.
                Err(second) if Setback::of(&second) != OutOfRange => Err(error),
                found => found,
            },
            _ => Err(error),
        }
    }

    /// The engine of the model's limit at `point`, if it divides zero by zero there.
    fn limit_at(&self, point: &Point) -> Result<Option<Self>> {
        let divisors = self.divisors.get_or_init(|| Divisors::of(&self.definition));
        if !divisors.may_vanish_at(point) {
            return Ok(None);
        }
        Ok(self.definition.filled_at(point)?.map(Self::new))
    }

    /// Answers `query` where the model is 0/0. Its `limit` is right at this point alone, so it serves the numeric
    /// route but has no formulas, and no neighbours for finite differences. The symbolic route takes the limit of this
    /// model's own formulas.
    fn at_removable_point(
        &self,
        limit: &Self,
        query: &Query<'_>,
        method: Method,
        place: Place,
    ) -> Result<Values> {
        let numeric = || match query.parts {
            [Part::ENTROPY] => limit.entropy(query, Method::Numeric, place),
            _ => limit.numeric_values(query, None),
        };
        let symbolic = || {
            let compiled = self.formulas_at(query, place)?;
            if !compiled.is_proved {
                limit.check_soundness(query)?;
            }
            compiled.values(&self.definition, query)
        };

        match method {
            Method::Symbolic => symbolic(),
            Method::Numeric => numeric(),
            Method::Auto => numeric().or_else(|error| match Setback::of(&error) {
                Nonexistent | DivergentIntegral => Err(error),
                _ => symbolic().or(Err(error)),
            }),
        }
    }

    /// The entropy alone, which needs no metric. The rank of the metric is added if it is wanted and comes cheaply.
    fn entropy(&self, query: &Query<'_>, method: Method, place: Place) -> Result<Values> {
        let mut values = self
            .entropy_by_method(query, method, place)
            .or_else(|error| entropy_of_member(self, query).ok_or(error))?;

        let has_metric = values.units.len() == self.definition.domain.dimension;
        if !has_metric {
            values.signature = Default::default();
            let metric = Query {
                parts: &[Part::METRIC],
                is_rough: true,
                ..query.clone()
            };
            if query.needs_rank
                && let Ok(metric) = self.by_method(&metric, method, place)
            {
                values.signature = metric.signature;
            }
        }
        Ok(values)
    }

    /// The frozen model, whose parameters are constants, serves even where the support moves. But the formulas of an
    /// exponential family come from its scores, and so need the parameters to be free.
    fn entropy_by_method(&self, query: &Query<'_>, method: Method, place: Place) -> Result<Values> {
        let frozen = |method: Method| self.frozen().by_method(query, method, place);

        match method {
            Method::Numeric => frozen(Method::Numeric),
            Method::Auto if !self.prefers_formulas() => {
                frozen(Method::Numeric).or_else(|error| match Setback::of(&error) {
                    Rounding | OutOfWork | Unsettled => {
                        self.values_by_formulas(query, place).or(Err(error))
                    }
                    _ => Err(error),
                })
            }
            Method::Auto | Method::Symbolic => self
                .values_by_formulas(query, place)
                .or_else(|_| frozen(method)),
        }
    }
}

/// Whether `query` wants the rank of the metric, can afford to look further for it, and has not got it.
fn lacks_rank(values: &Values, query: &Query<'_>) -> bool {
    query.needs_rank && !query.is_rough && !values.signature.is_known(values.units.len())
}
