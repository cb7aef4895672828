//! One definition, with its routes built on demand and kept.

use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::evaluate::{Query, Route, Values, check_size, evaluate};
use super::numeric::NumericRoute;
use super::quantity::Part;
use super::symbolic::Derived;
use crate::definition::{Definition, Inequality};
use crate::error::{Cause, Error, ErrorKind, Result};
use crate::expr::Expr;
use crate::numeric::{Ladder, Tape, Task, escalate};
use crate::special::{Ball, Real};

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

/// Results by key, computed once.
pub(crate) struct Memo<K, V>(Mutex<FxHashMap<K, Result<Arc<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V> Memo<K, V> {
    pub(crate) fn get(&self, key: K, compute: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = lock().get(&key).cloned();
        known.unwrap_or_else(|| {
            let result = compute().map(Arc::new);
            lock().entry(key).or_insert(result).clone()
        })
    }
}

/// Verified formulas for the primitive parts, ready to evaluate.
struct Compiled {
    tape: Arc<Tape>,
    guards: Vec<Inequality>,
    excesses: Tape,
    is_proved: bool,
}

pub(crate) struct Engine {
    pub definition: Arc<Definition>,
    numeric: Memo<Vec<Part>, NumericRoute>,
    pub(super) derived: Memo<(Vec<Part>, Expr), Derived>,
    compiled: Memo<Vec<Part>, Compiled>,
    pub(super) affine: std::sync::OnceLock<Result<Option<super::AffineCoordinates>>>,
}

struct Soundness<'a>(&'a NumericRoute, &'a Query<'a>);

impl Task for Soundness<'_> {
    type Output = ();

    fn run<R: Real>(&self, _: bool) -> Result<()> {
        self.1.inputs::<R>().try_for_each(|(inputs, _)| self.0.eval(&inputs).map(drop))
    }
}

impl Engine {
    pub(crate) fn new(definition: Definition) -> Self {
        Self {
            definition: Arc::new(definition),
            numeric: Memo::default(),
            derived: Memo::default(),
            compiled: Memo::default(),
            affine: Default::default(),
        }
    }

    /// With no parts, the route only checks that the model is one.
    pub(super) fn numeric(&self, parts: &[Part]) -> Result<Arc<NumericRoute>> {
        let primitives = if parts.is_empty() { Vec::new() } else { Part::primitives(parts) };
        self.numeric.get(primitives.clone(), || {
            check_size(parts, self.definition.domain.dimension)
                .and_then(|()| NumericRoute::new(self.definition.clone(), &primitives))
        })
    }

    pub(super) fn numeric_values(&self, query: &Query<'_>, ladder: Option<Ladder>) -> Result<Values> {
        let route = Route::Numeric(self.numeric(if query.parts.is_empty() { &[Part::METRIC] } else { query.parts })?);
        evaluate(
            &self.definition.domain,
            &route,
            query,
            ladder.unwrap_or(if query.is_rough && route.ladder() == Ladder::QUADRATURE {
                Ladder::DOUBLE
            } else {
                route.ladder()
            }),
        )
    }

    /// Refuses a point at which a density is negative or not normalised, or a divergence is not one.
    pub(crate) fn check_soundness(&self, query: &Query<'_>) -> Result<()> {
        let route = self.numeric(&[])?;
        escalate(&Soundness(&route, query), Route::Numeric(route.clone()).ladder())
    }

    fn compiled(&self, parts: &[Part]) -> Result<Arc<Compiled>> {
        let primitives = Part::primitives(parts);
        self.compiled.get(primitives.clone(), || {
            let (derived, names) = (self.formulas(&primitives, &0.into())?, self.definition.domain.names());
            let entries = derived.entries(&primitives).ok_or_else(|| {
                Error::not_computed("some entries have no closed form").with_hint("use the numeric method")
            })?;
            let guards = self.guards(&derived);
            let excesses = Tape::compile(&guards.iter().map(Inequality::excess).collect::<Vec<_>>(), &names);
            Ok(Compiled {
                tape: Arc::new(Tape::compile(&entries, &names)),
                guards,
                excesses,
                is_proved: derived.is_proved,
            })
        })
    }

    fn symbolic_values(&self, query: &Query<'_>, is_interior: bool) -> Result<Values> {
        let compiled = self.compiled(query.parts)?;
        if !is_interior {
            return Err(Error::not_computed("formulas are not used on the boundary of the ranges"));
        }
        for (inputs, _) in query.inputs::<Ball>() {
            if let Some(failed) = compiled
                .excesses
                .eval(&inputs)
                .iter()
                .position(|excess| !excess.sign().is_some_and(|sign| sign.is_gt()))
            {
                return Err(Error::not_computed(format!("the closed form requires {}", compiled.guards[failed])));
            }
        }
        if !compiled.is_proved && !query.is_rough {
            self.check_soundness(query)?;
        }
        evaluate(&self.definition.domain, &Route::Formulas(compiled.tape.clone()), query, Ladder::FORMULAS)
    }

    /// Whether numbers come faster from the formulas, once those are derived.
    pub(crate) fn prefers_formulas(&self) -> bool {
        self.numeric(&[]).map_or(true, |route| route.is_adaptive())
    }

    pub(crate) fn values(&self, query: &Query<'_>, method: Method) -> Result<Values> {
        let domain = &self.definition.domain;
        let is_interior = domain.check(query.point)?;
        if query.design.is_none() && !domain.covariates.is_empty() {
            return Err(Error::input(format!(
                "the model has covariates ({}), so it needs data",
                domain.covariates.join(", ")
            ))
            .with_hint("give it with `--data`"));
        }
        let (symbolic, numeric) = (|| self.symbolic_values(query, is_interior), || self.numeric_values(query, None));
        let is_singular = |found: &Result<Values>| match found {
            Ok(values) => query.needs_rank && !values.signature.null_directions.is_empty(),
            Err(error) => error.cause() == Some(Cause::Singular),
        };
        let values = match method {
            Method::Symbolic => symbolic(),
            Method::Numeric => numeric(),
            // What verification found at other points need not hold at this one.
            Method::Auto if self.prefers_formulas() => match (self.compiled(query.parts), symbolic()) {
                (_, Err(error)) if error.kind() == ErrorKind::Disagreement => Err(error),
                (Ok(_), Err(error)) if error.kind() != ErrorKind::NotComputed => Err(error),
                (_, values) => values.or_else(|_| numeric()),
            },
            // Numbers cannot tell a singular metric from one that cancels beyond their precision. Formulas can.
            Method::Auto => match numeric() {
                Err(error) if error.kind() == ErrorKind::NotComputed => symbolic().or(Err(error)),
                found if is_singular(&found) && domain.covariates.is_empty() && !query.is_rough => {
                    symbolic().or_else(|error| if error.kind() == ErrorKind::Limit { Err(error) } else { found })
                }
                found => found,
            },
        }?;
        values.signature.require_definite().map(|()| values)
    }
}
