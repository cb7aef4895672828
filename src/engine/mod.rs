//! One definition, with its routes built on demand and kept.

mod divergence;
pub(crate) mod divergence_formula;
mod engines;
mod entropy;
mod exclusions;
mod kernel;
mod memo;
mod missing;
mod request;
pub(crate) mod verify;

pub use divergence_formula::DivergenceFormula;
pub(crate) use engines::Engines;
pub use kernel::Kernel;
pub use missing::{Missing, Obstacle};
pub(crate) use request::Request;
pub use verify::Evidence;

use std::any::{Any, TypeId};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use self::memo::Memo;
use crate::budget;
use crate::definition::{Definition, Divisors, Domain, Inequality, Point, Site, Source};
use crate::error::{Cause, Error, ErrorKind, Hint, Result};
use crate::expr::Expr;
use crate::geometry::Differences;
use crate::geometry::evaluate::{Route, check_size, evaluate, work_factor};
use crate::geometry::numeric::NumericRoute;
use crate::geometry::recipe::Recipe;
use crate::geometry::symbolic::Derived;
use crate::geometry::{Part, Query, Values};
use crate::real::{Ball, Real};
use crate::tape::{Ladder, MAX_WORK, Tape, Task, escalate};

/// How numbers are computed.
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Method {
    /// Whichever route can keep the promise of accuracy, trying the faster first.
    #[default]
    Auto,
    /// From verified formulas.
    Symbolic,
    /// By hyper-dual differentiation, with quadrature for a density. It uses no derived formula.
    Numeric,
}

/// Verified formulas for the primitive parts, ready to evaluate.
struct Compiled {
    tape: Arc<Tape>,
    guards: Vec<Inequality>,
    excesses: Tape,
    is_proved: bool,
}

impl Compiled {
    fn check_guards(&self, query: &Query<'_>) -> Result<()> {
        for (inputs, _) in query.inputs::<Ball>() {
            let excesses = self.excesses.eval(&inputs);
            if let Some(failed) = excesses
                .iter()
                .position(|excess| !excess.sign().is_some_and(|sign| sign.is_gt()))
            {
                return Err(Error::not_computed(format!(
                    "the closed form requires {}",
                    self.guards[failed]
                )));
            }
        }
        Ok(())
    }
}

/// The formulas that connections and curvature are made from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Basis {
    /// Those of Γ and Γ̃, which serve every α.
    Connections,
    /// That of g alone, which serves α = 0 even where the cubic tensor diverges.
    Metric,
}

pub(crate) struct Engine {
    pub definition: Arc<Definition>,
    numeric: Memo<Vec<Part>, Arc<NumericRoute>>,
    derived: Memo<(Vec<Part>, Expr), Arc<Derived>>,
    verified: Memo<(Vec<Part>, Expr), Arc<Derived>>,
    slots: Memo<TypeId, Arc<dyn Any + Send + Sync>>,
    compiled: Memo<(Vec<Part>, Basis), Arc<Compiled>>,
    divisors: OnceLock<Divisors>,
    frozen: OnceLock<Box<Self>>,
    pub(crate) affine: OnceLock<Result<Option<crate::analysis::AffineCoordinates>>>,
}

struct Soundness<'a>(&'a NumericRoute, &'a Query<'a>);

impl Task for Soundness<'_> {
    type Output = ();

    fn run<R: Real>(&self, _: bool) -> Result<()> {
        self.1
            .inputs::<R>()
            .try_for_each(|(inputs, _)| self.0.eval(&inputs).map(drop))
    }
}

impl Engine {
    pub(crate) fn new(definition: Definition) -> Self {
        Self {
            definition: Arc::new(definition),
            numeric: Memo::default(),
            derived: Memo::default(),
            verified: Memo::default(),
            slots: Memo::default(),
            compiled: Memo::default(),
            divisors: OnceLock::new(),
            frozen: OnceLock::new(),
            affine: OnceLock::new(),
        }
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

    /// With no parts, the route only checks that the model is one.
    pub(crate) fn numeric(&self, parts: &[Part]) -> Result<Arc<NumericRoute>> {
        let primitives = if parts.is_empty() {
            Vec::new()
        } else {
            Part::primitives(parts)
        };
        self.numeric.get(primitives.clone(), || {
            check_size(parts, self.definition.domain.dimension)
                .and_then(|()| NumericRoute::new(self.definition.clone(), &primitives))
                .map(Arc::new)
        })
    }

    pub(crate) fn numeric_values(
        &self,
        query: &Query<'_>,
        ladder: Option<Ladder>,
    ) -> Result<Values> {
        let route = Route::Numeric(self.numeric(if query.parts.is_empty() {
            &[Part::METRIC]
        } else {
            query.parts
        })?);
        evaluate(
            &self.definition,
            &route,
            query,
            ladder.unwrap_or_else(|| route.ladder_for(query)),
        )
    }

    /// Refuses a point at which a density is negative or not normalised, or a divergence is not one.
    pub(crate) fn check_soundness(&self, query: &Query<'_>) -> Result<()> {
        let route = self.numeric(&[])?;
        escalate(
            &Soundness(&route, query),
            Route::Numeric(route.clone()).ladder_for(query),
        )
    }

    fn compiled(&self, parts: &[Part], basis: Basis) -> Result<Arc<Compiled>> {
        let primitives = Part::primitives(parts);
        self.compiled.get((primitives.clone(), basis), || {
            let domain = &self.definition.domain;
            check_size(parts, domain.dimension)?;
            let wanted = if basis == Basis::Metric {
                &[Part::METRIC]
            } else {
                &primitives[..]
            };
            let missing = || {
                Error::not_computed("some entries have no closed form")
                    .with_hint(Hint::UseNumericMethod)
            };
            let derived = self.complete_formulas(wanted)?.ok_or_else(missing)?;
            let entries = derived.entries(wanted).ok_or_else(missing)?;

            let tape = match basis {
                Basis::Connections => Tape::compile(&entries, &domain.names()),
                Basis::Metric => levi_civita_tape(domain, entries, &primitives)?,
            };
            let guards = self.guards(&derived);
            let excesses = Tape::compile(
                &guards.iter().map(Inequality::excess).collect::<Vec<_>>(),
                &domain.names(),
            );
            Ok(Arc::new(Compiled {
                tape: Arc::new(tape),
                guards,
                excesses,
                is_proved: derived.is_proved,
            }))
        })
    }

    /// The formulas that answer `query`, if they hold at its point.
    fn formulas_at(&self, query: &Query<'_>, is_interior: bool) -> Result<Arc<Compiled>> {
        let on_basis = |basis: Basis| {
            let compiled = self.compiled(query.parts, basis)?;
            if !is_interior {
                return Err(Error::not_computed(
                    "formulas are not used on the boundary of the ranges",
                ));
            }
            compiled.check_guards(query).map(|()| compiled)
        };

        let is_riemannian = query.parts.iter().all(|part| query.is_riemannian(*part));
        match on_basis(Basis::Connections) {
            Err(error)
                if error.kind() != ErrorKind::Disagreement
                    && is_riemannian
                    && query.needs_connection() =>
            {
                on_basis(Basis::Metric)
            }
            found => found,
        }
    }

    fn formula_values(&self, compiled: &Compiled, query: &Query<'_>) -> Result<Values> {
        if !compiled.is_proved && !query.is_rough {
            self.check_soundness(query)?;
        }
        evaluate(
            &self.definition,
            &Route::Formulas(compiled.tape.clone()),
            query,
            compiled.tape.ladder(),
        )
    }

    /// The numeric route, and then differences of the metric where a connection's own integrals fail.
    fn values_without_formulas(&self, query: &Query<'_>) -> Result<Values> {
        let (direct, work) = budget::counted(|| self.numeric_values_in_any_spelling(query));
        let error = match direct {
            Err(error) if query.needs_connection() && self.has_density() => error,
            found => return found,
        };
        let is_of_integral = match error.cause() {
            Some(Cause::Diverges) => true,
            Some(Cause::Exhausted) => {
                (work as f64) < MAX_WORK * work_factor(&self.definition, query)
            }
            Some(_) => false,
            None => matches!(error.kind(), ErrorKind::Limit | ErrorKind::NotComputed),
        };
        if !is_of_integral {
            return Err(error);
        }

        check_size(query.parts, self.definition.domain.dimension)?;
        let direct = |part: &Part| match *part {
            Part::ENTROPY => Part::ENTROPY,
            _ if query.is_riemannian(*part) => Part::METRIC,
            _ => Part::CUBIC,
        };
        let tensors = self.numeric(&query.parts.iter().map(direct).collect::<Vec<_>>())?;
        let route = Route::Differences(Differences {
            tensors,
            parts: Part::primitives(query.parts),
        });
        evaluate(&self.definition, &route, query, route.ladder_for(query))
    }

    /// Very near a removable point, the density as typed may cancel too much to be bounded.
    fn numeric_values_in_any_spelling(&self, query: &Query<'_>) -> Result<Values> {
        self.numeric_values(query, None).or_else(|error| {
            let Some(typed) = self
                .definition
                .distribution()
                .filter(|_| error.kind() == ErrorKind::NotComputed)
            else {
                return Err(error);
            };
            let density = Site::new(&self.definition, query.point).without_cancellation(typed);
            if density == typed.density || error.cause() == Some(Cause::Rounding) {
                return Err(error);
            }

            let respelt = self
                .definition
                .with_source(self.definition.source.map(|_| density.clone()));
            Self::new(respelt).numeric_values(query, None)
        })
    }

    fn has_density(&self) -> bool {
        self.definition
            .distribution()
            .is_some_and(|distribution| distribution.probabilities.is_none())
    }

    /// Whether numbers come faster from the formulas, once those are derived.
    pub(crate) fn prefers_formulas(&self) -> bool {
        self.numeric(&[]).map_or(true, |route| route.is_adaptive())
    }

    fn by_method(&self, query: &Query<'_>, method: Method, is_interior: bool) -> Result<Values> {
        let symbolic = || self.formula_values(&*self.formulas_at(query, is_interior)?, query);
        let numeric = || self.values_without_formulas(query);
        match method {
            Method::Symbolic => symbolic(),
            Method::Numeric => numeric(),
            Method::Auto if self.prefers_formulas() => match self.formulas_at(query, is_interior) {
                Ok(compiled) => match self.formula_values(&compiled, query) {
                    Err(error) if error.kind() == ErrorKind::NotComputed => numeric(),
                    found => found,
                },
                Err(error) if error.kind() == ErrorKind::Disagreement => Err(error),
                // What verification found at other points need not hold at this one.
                Err(_) => numeric(),
            },
            Method::Auto => match numeric() {
                Err(error) if error.kind() == ErrorKind::NotComputed => symbolic().map_err(|own| {
                    if own.cause() == Some(Cause::Range) {
                        own
                    } else {
                        error
                    }
                }),
                // Formulas may prove a rank that numbers leave open.
                Ok(values)
                    if query.needs_rank
                        && !query.is_rough
                        && !values.signature.is_known(values.units.len()) =>
                {
                    symbolic().or(Ok(values))
                }
                found => found,
            },
        }
    }

    pub(crate) fn values(&self, query: &Query<'_>, method: Method) -> Result<Values> {
        let domain = &self.definition.domain;
        let is_interior = domain.check(query.point)?;
        if query.design.is_none() && !domain.covariates.is_empty() {
            let message = format!(
                "the model has covariates ({}), so it needs data",
                domain.covariates.join(", ")
            );
            return Err(Error::input(message).with_hint(Hint::GiveData));
        }

        let values = match self.filled_at(query.point)? {
            Some(filled) => self.at_removable_point(&filled, query, method, is_interior),
            None if query.parts == [Part::ENTROPY] => self.entropy(query, method, is_interior),
            None => self.by_method(query, method, is_interior),
        }?;
        values.signature.require_definite().map(|()| values)
    }

    /// The engine of the model's limit at `point`, if it divides zero by zero there.
    fn filled_at(&self, point: &Point) -> Result<Option<Self>> {
        if !self
            .divisors
            .get_or_init(|| Divisors::of(&self.definition))
            .may_vanish_at(point)
        {
            return Ok(None);
        }
        Ok(self.definition.filled_at(point)?.map(Self::new))
    }

    /// The `filled` model is right at this point alone, so it has no formulas and no neighbours. This model's own
    /// formulas serve through their limit.
    fn at_removable_point(
        &self,
        filled: &Self,
        query: &Query<'_>,
        method: Method,
        is_interior: bool,
    ) -> Result<Values> {
        let numeric = || match query.parts {
            [Part::ENTROPY] => filled.entropy(query, Method::Numeric, is_interior),
            _ => filled.numeric_values(query, None),
        };
        let symbolic = || {
            let compiled = self.formulas_at(query, is_interior)?;
            if !compiled.is_proved {
                filled.check_soundness(query)?;
            }
            evaluate(
                &self.definition,
                &Route::Formulas(compiled.tape.clone()),
                query,
                compiled.tape.ladder(),
            )
        };
        match method {
            Method::Symbolic => symbolic(),
            Method::Numeric => numeric(),
            Method::Auto => numeric().or_else(|error| match error.kind() {
                ErrorKind::DoesNotExist => Err(error),
                _ => symbolic().or(Err(error)),
            }),
        }
    }
}

/// The `primitives` of Levi-Civita's connection, from the distinct entries of a metric.
fn levi_civita_tape(domain: &Domain, entries: Vec<Expr>, primitives: &[Part]) -> Result<Tape> {
    let mut entries = entries.into_iter();
    let entry = |_: &[usize]| entries.next().unwrap_or_else(|| 0.into());
    let metric = Part::METRIC
        .shape()
        .fill(domain.dimension, entry, |_| 0.into());
    let recipe = Recipe::new(domain, &Source::Metric(metric.rows()), primitives, false)?;
    Ok(recipe.tape.first_outputs(recipe.entries))
}
