//! The half of an engine that uses no derived formula.

use std::sync::{Arc, OnceLock};

use super::memo::Memo;
use super::method::Setback::{self, DivergentIntegral, OutOfWork, Unsettled, Unsupported};
use super::verify::Trial;
use crate::budget;
use crate::definition::{Definition, Site, Source};
use crate::error::{Error, Result};
use crate::geometry::evaluate::evaluate;
use crate::geometry::moments::Moments;
use crate::geometry::numeric::NumericRoute;
use crate::geometry::recipe::Moment;
use crate::geometry::{Differences, Part, Query, Route, Values, check_size};
use crate::real::{Ball, Real};
use crate::tape::{Ladder, MAX_WORK, Task, escalate};

/// One definition, with its numeric routes built on demand and kept.
///
/// Formulas are verified against this, and so cannot vouch for themselves.
pub(crate) struct NumericEngine {
    pub definition: Arc<Definition>,
    /// By the primitive parts that they give.
    routes: Memo<Vec<Part>, Arc<NumericRoute>>,
    frozen: OnceLock<Arc<Self>>,
}

impl NumericEngine {
    pub(crate) fn new(definition: Definition) -> Self {
        Self {
            definition: Arc::new(definition),
            routes: Memo::default(),
            frozen: OnceLock::new(),
        }
    }

    /// The same model with its parameters for constants, in which nothing is differentiated and no support moves.
    pub(crate) fn frozen(&self) -> &Self {
        self.shared_frozen()
    }

    pub(super) fn shared_frozen(&self) -> &Arc<Self> {
        self.frozen.get_or_init(|| {
            let mut definition = (*self.definition).clone();
            definition.domain = definition.domain.frozen();
            Arc::new(Self::new(definition))
        })
    }

    /// The route to the primitives of `parts`. With no parts, it only checks that the model is sound.
    pub(crate) fn numeric(&self, parts: &[Part]) -> Result<Arc<NumericRoute>> {
        let primitives = if parts.is_empty() {
            Vec::new()
        } else {
            Part::primitives(parts)
        };

        self.routes.get(primitives.clone(), || {
            check_size(parts, self.definition.domain.dimension)?;
            NumericRoute::new(self.definition.clone(), &primitives).map(Arc::new)
        })
    }

    /// Whether numbers come faster from the formulas, once those are derived.
    pub(crate) fn prefers_formulas(&self) -> bool {
        if self
            .definition
            .distribution()
            .is_some_and(|own| own.is_nested())
        {
            return false;
        }
        match self.numeric(&[]) {
            Ok(route) => route.is_adaptive(),
            Err(_) => true,
        }
    }

    /// Refuses a point at which a density is negative or not normalised, or a divergence is not one.
    pub(crate) fn check_soundness(&self, query: &Query<'_>) -> Result<()> {
        let route = self.numeric(&[])?;
        let ladder = Route::Numeric(route.clone()).ladder_for(query);
        escalate(
            &Soundness {
                route: &route,
                query,
            },
            ladder,
        )
    }

    /// Answers `query` by the numeric route alone, in the precisions of `ladder`, or else in those that suit it.
    pub(crate) fn numeric_values(
        &self,
        query: &Query<'_>,
        ladder: Option<Ladder>,
    ) -> Result<Values> {
        let parts = if query.parts.is_empty() {
            &[Part::METRIC]
        } else {
            query.parts
        };
        let route = Route::Numeric(self.numeric(parts)?);
        let ladder = ladder.unwrap_or_else(|| route.ladder_for(query));
        evaluate(&self.definition, &route, query, ladder)
    }

    /// The numeric route, and then differences of the metric where a connection's own integrals fail.
    pub(super) fn values_without_formulas(&self, query: &Query<'_>) -> Result<Values> {
        let (direct, work) = budget::counted(|| self.values_in_any_spelling(query));
        let error = match direct {
            Err(error) if query.needs_connection() && self.has_density() => error,
            found => return found,
        };

        let allowance =
            MAX_WORK * budget::effort() * query.work_factor(self.definition.domain.dimension);
        match Setback::of(&error) {
            DivergentIntegral | Unsettled | Unsupported => self.values_by_differences(query),
            // One integral gave up, and left most of the query's allowance.
            OutOfWork if (work as f64) < allowance => self.values_by_differences(query),
            _ => Err(error),
        }
    }

    fn has_density(&self) -> bool {
        self.definition
            .distribution()
            .is_some_and(|distribution| distribution.probabilities.is_none())
    }

    /// The numeric route, and then the same with the density rewritten to cancel less. Very near a point where it is
    /// 0/0, the density as typed may cancel too much to be bounded.
    fn values_in_any_spelling(&self, query: &Query<'_>) -> Result<Values> {
        let respell = |error: Error| match self.without_cancellation(query) {
            Some(respelt) => respelt.numeric_values(query, None),
            None => Err(error),
        };

        self.numeric_values(query, None)
            .or_else(|error| match Setback::of(&error) {
                OutOfWork | Unsettled => respell(error),
                _ => Err(error),
            })
    }

    /// The same model with its density spelt for the point of `query`, if that makes a difference.
    fn without_cancellation(&self, query: &Query<'_>) -> Option<Self> {
        let typed = self.definition.distribution()?;
        let density = Site::new(&self.definition, query.point).without_cancellation(typed);
        if density == typed.density {
            return None;
        }

        let source = self.definition.source.map(|_| density.clone());
        Some(Self::new(self.definition.with_source(source)))
    }

    /// Answers `query` from finite differences of g, and of T unless only Levi-Civita's connection is wanted.
    fn values_by_differences(&self, query: &Query<'_>) -> Result<Values> {
        check_size(query.parts, self.definition.domain.dimension)?;

        let integral_for = |part: &Part| match *part {
            Part::ENTROPY => Part::ENTROPY,
            _ if query.is_riemannian(*part) => Part::METRIC,
            _ => Part::CUBIC,
        };
        let integrals: Vec<Part> = query.parts.iter().map(integral_for).collect();

        let route = Route::Differences(Differences {
            tensors: self.numeric(&integrals)?,
            parts: Part::primitives(query.parts),
        });
        evaluate(&self.definition, &route, query, route.ladder_for(query))
    }

    /// The expectation of the product of the scores `indices` by quadrature, if the model is a density under KL.
    pub(crate) fn score_moment(
        &self,
        indices: &[usize],
        trial: &Trial<'_>,
    ) -> Option<Result<Ball>> {
        let Source::Distribution(distribution, functional) = &self.definition.source else {
            return None;
        };
        if !functional.is_kl() || distribution.probabilities.is_some() {
            return None;
        }

        let moment = Moment::plain(indices.iter().map(|index| vec![*index]).collect());
        let moments = Moments::new(&self.definition.domain, distribution, vec![moment]);
        Some(moments.and_then(|moments| Ok(moments.eval(&trial.model_inputs())?[0])))
    }
}

/// Runs a route that has no parts, for its checks alone, at each row of a query.
struct Soundness<'a> {
    route: &'a NumericRoute,
    query: &'a Query<'a>,
}

impl Task for Soundness<'_> {
    type Output = ();

    fn run<R: Real>(&self, _is_last: bool) -> Result<()> {
        for row in self.query.rows::<R>() {
            budget::check()?;
            self.route.eval(&row.inputs)?;
        }
        Ok(())
    }
}
