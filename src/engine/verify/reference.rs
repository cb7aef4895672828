//! The numbers that a model's formulas are compared with, from the most direct source that can give them.
//!
//! That is the numeric route on the model as typed. Where it gives only expectations (g, T and the entropy), the other
//! entries come from a *stand-in*: a divergence in closed form that has the same geometry.

use std::cell::{Cell, OnceCell};

use indexmap::IndexSet;

use super::agreement::{ALLOWED, Candidates, Defect, Target, defect};
use super::cubature::Cubature;
pub(super) use super::cubature::Entry;
use super::evidence::Basis;
use super::hyperdual::HyperDualCheck;
use super::trial::Trial;
use crate::definition::{Definition, Domain, Source, on_diagonal, primed};
use crate::engine::{NumericEngine, draft_divergence};
use crate::error::{Cause, Error, ErrorKind, Result};
use crate::expr::{Expr, Func};
use crate::geometry::symbolic::needs_cubic;
use crate::geometry::{Derived, Part, Query, natural_size};
use crate::real::{Field, Real};

/// The accuracy asked of the numbers, which is a tenth of what a formula may be off by.
const TOLERANCE: f64 = 1e-8;
/// An entry that is integrated alone may also be off by this multiple of its error bound.
const ERROR_BOUND_MARGIN: f64 = 4.0;

impl Entry {
    /// Whether it is an expectation that needs no second derivative.
    fn is_expectation(&self) -> bool {
        matches!(self.part, Part::METRIC | Part::CUBIC | Part::ENTROPY)
    }
}

/// A divergence with the derived metric and cubic tensor. Its connections and curvature are theirs.
///
/// With d = θ′ − θ it is (g_ij(θ) + g_ij(θ′)) dⁱdʲ/4 − T_ijk(θ) dⁱdʲdᵏ/12. An entry of T that has no formula counts as
/// zero, since no formula that was derived from g and T depends on it.
fn divergence_with(domain: &Domain, derived: &Derived) -> Option<Expr> {
    let n = domain.dimension;
    let parameters = domain.parameters();
    let steps = parameters
        .iter()
        .map(|name| Expr::symbol(&primed(name)) - Expr::symbol(name));
    let steps: Vec<Expr> = steps.collect();
    let metric = derived.part(Part::METRIC)?;
    let cubic = |at: [usize; 3]| derived.part(Part::CUBIC)?[at].clone();

    let mut terms = Vec::new();
    for i in 0..n {
        for j in 0..n {
            let g = metric[[i, j]].as_ref()?;
            let skewness = Expr::sum((0..n).filter_map(|k| Some(cubic([i, j, k])? * &steps[k])));
            let coefficient = (g + domain.at_second_point(g)) / 4 - skewness / 12;
            terms.push(coefficient * &steps[i] * &steps[j]);
        }
    }
    Some(Expr::sum(terms))
}

/// Whether the function has a domain that is not among the conditions that a model implies.
fn has_unchecked_domain(function: Func) -> bool {
    use Func::*;
    matches!(
        function,
        Acos | Acosh
            | Asin
            | Atanh
            | BesselK
            | BetaInc
            | GammaP
            | GammaQ
            | Expint
            | HurwitzZeta
            | Polylog
            | Hyp2f1
            | LambertW
            | If(_)
            | Log1p
    )
}

/// Gives the values of entries that are expectations.
type Expectations<'a> = dyn Fn(&[&Entry]) -> Result<Vec<Target>> + 'a;

/// The source of targets for some `entries` of one model, which have formulas.
pub(super) struct Reference<'a> {
    engine: &'a NumericEngine,
    derived: &'a Derived,
    entries: &'a [Entry],
    /// The cheap product rule that is tried first, if the density suits it.
    cubature: Option<Cubature>,
    stand_in: OnceCell<Option<NumericEngine>>,
    hyper_duals: HyperDualCheck,
    /// The least direct source that has been used.
    pub basis: Cell<Basis>,
}

impl<'a> Reference<'a> {
    pub(super) fn new(
        engine: &'a NumericEngine,
        derived: &'a Derived,
        entries: &'a [Entry],
    ) -> Self {
        let cubature = if entries.is_empty() {
            None
        } else {
            Cubature::new(engine)
        };
        Self {
            engine,
            derived,
            entries,
            cubature,
            stand_in: OnceCell::new(),
            hyper_duals: HyperDualCheck::default(),
            basis: Cell::default(),
        }
    }

    /// Refuses `candidates`, the formulas of the entries, unless they have the right values.
    pub(super) fn test(&self, candidates: &Candidates, trial: &Trial<'_>) -> Result<()> {
        self.require_defined(trial)?;
        if self.is_confirmed_by_cubature(candidates, trial)? {
            return Ok(());
        }

        let name = |index: usize| {
            let quantity = self.entries[index].part.quantity();
            format!("the formula for `{quantity}`")
        };
        let targets = self.targets(trial).map_err(|error| {
            // A formula in integrals claims nothing where those diverge too.
            let diverges = error.cause() == Some(Cause::Diverges);
            if diverges && self.derived.has_integrals() && !candidates.have_values(trial) {
                return Error::not_computed(error.message());
            }
            error
        })?;
        candidates.require(trial, &targets, name)
    }

    /// Refuses a point at which the density is negative or not normalised. It takes no derivative.
    pub(super) fn require_sound(&self, trial: &Trial<'_>) -> Result<()> {
        let rough = Query {
            is_rough: true,
            ..trial.query(&[])
        };
        self.engine.frozen().check_soundness(&rough)
    }

    /// Refuses a point outside the domain of a function in the model, where the numeric route would look for a limit.
    fn require_defined(&self, trial: &Trial<'_>) -> Result<()> {
        let definition = &*self.engine.definition;
        let typed = definition.source.expressions();
        let has_density = definition
            .distribution()
            .is_some_and(|own| own.probabilities.is_none());
        if has_density || !typed.iter().any(|expr| expr.calls(has_unchecked_domain)) {
            return Ok(());
        }

        let names = definition.domain.names();
        for expr in typed {
            if defect(&on_diagonal(expr), &names, &trial.inputs) == Some(Defect::OutsideDomain) {
                return Err(Error::nonexistent("the model is undefined"));
            }
        }
        Ok(())
    }

    /// Whether the product rule agrees with every formula. It has no error bound, so `false` refutes nothing.
    fn is_confirmed_by_cubature(&self, candidates: &Candidates, trial: &Trial<'_>) -> Result<bool> {
        let Some(cubature) = &self.cubature else {
            return Ok(false);
        };

        match self.by_expectations(trial, &|entries| cubature.targets(trial, entries)) {
            Some(Ok(targets)) => Ok(matches!(
                candidates.mismatch(&trial.inputs, &targets),
                Ok(None)
            )),
            // The total may be wrong, which is far cheaper to show by itself.
            Some(Err(_)) if !self.derived.is_proved => {
                self.require_sound(trial)?;
                Ok(false)
            }
            Some(Err(_)) | None => Ok(false),
        }
    }

    /// What each entry should be, from the numeric route on the model as typed.
    ///
    /// Quadrature for g and T, with a stand-in for the rest, serves where second derivatives are not integrable or are
    /// too costly. If even g cannot be integrated, all comes from the engine's own formula for the divergence.
    fn targets(&self, trial: &Trial<'_>) -> Result<Vec<Target>> {
        let by_quadrature = || self.by_expectations(trial, &|own| self.expectations(trial, own));

        // Where an end or a kink moves, the Levi-Civita connection can exist though no second derivative is integrable.
        let is_irregular = !self.derived.is_regular;
        let is_riemannian = is_irregular && self.derived.part(Part::CUBIC).is_none();
        if (is_riemannian || self.cubature.is_some())
            && let Some(targets) = by_quadrature()
        {
            return targets;
        }

        let has_integrals = self.derived.has_integrals();
        let has_only_expectations = self.entries.iter().all(Entry::is_expectation);
        let all: Vec<&Entry> = self.entries.iter().collect();
        let refusal = match self.by_typed_model(trial, &all) {
            Err(error) if error.kind() == ErrorKind::Limit => error,
            // Second derivatives of the log density may cancel where the first do not.
            Err(error)
                if error.kind() == ErrorKind::NotComputed
                    && has_integrals
                    && !has_only_expectations =>
            {
                error
            }
            Err(error) if error.cause() == Some(Cause::Diverges) && is_irregular => error,
            targets => return targets,
        };
        let indirect = if self.engine.numeric(&[Part::METRIC]).is_ok() {
            by_quadrature()
        } else {
            self.by_own_divergence(trial)
        };
        indirect.unwrap_or(Err(refusal))
    }

    /// The parts that `entries` belong to, after the metric if the model is asked for more than its entropy.
    fn parts(&self, entries: &[&Entry]) -> Vec<Part> {
        let mut parts = IndexSet::new();
        if self.derived.part(Part::METRIC).is_some() {
            parts.insert(Part::METRIC);
        }
        parts.extend(entries.iter().map(|entry| entry.part));

        if parts.is_empty() {
            return vec![Part::ENTROPY];
        }
        parts.into_iter().collect()
    }

    /// `entries` by the model's own numeric route, once hyper-dual numbers have found no fault in its derivatives.
    fn by_typed_model(&self, trial: &Trial<'_>, entries: &[&Entry]) -> Result<Vec<Target>> {
        let parts = self.parts(entries);
        // The entropy alone needs no derivative, so it exists where the support moves.
        if parts == [Part::ENTROPY] {
            return numeric_targets(self.engine.frozen(), trial, &parts, entries);
        }

        let targets = numeric_targets(self.engine, trial, &parts, entries)?;
        self.hyper_duals
            .run(&*self.engine.numeric(&parts)?, trial)?;
        Ok(targets)
    }

    /// Expectations by quadrature. Where some entries of T diverge, the others are integrated one by one.
    fn expectations(&self, trial: &Trial<'_>, entries: &[&Entry]) -> Result<Vec<Target>> {
        let refusal = match self.by_typed_model(trial, entries) {
            Err(error) if error.cause() == Some(Cause::Diverges) => error,
            targets => return targets,
        };

        let mut targets = Vec::with_capacity(entries.len());
        for entry in entries {
            if entry.part != Part::CUBIC {
                targets.extend(self.by_typed_model(trial, &[entry])?);
                continue;
            }

            let Some(moment) = self.engine.score_moment(&entry.indices, trial) else {
                return Err(refusal);
            };
            let moment = moment?;
            targets.push(Target {
                value: if moment.is_zero() { 0.0 } else { moment.mid() },
                slack: ERROR_BOUND_MARGIN * moment.radius() + ALLOWED * moment.mid().abs(),
            });
        }
        Ok(targets)
    }

    /// The `expectations`, and the rest from a stand-in that has their formulas for its g and T. `None` if it cannot
    /// be made from the formulas that there are.
    fn by_expectations(
        &self,
        trial: &Trial<'_>,
        expectations: &Expectations<'_>,
    ) -> Option<Result<Vec<Target>>> {
        let entries = self.entries.iter();
        let (direct, indirect): (Vec<&Entry>, Vec<&Entry>) =
            entries.partition(|own| own.is_expectation());
        if indirect.is_empty() {
            return Some(expectations(&direct));
        }
        let wants_cubic = indirect
            .iter()
            .any(|entry| needs_cubic(entry.part, &trial.alpha));
        if wants_cubic && self.derived.part(Part::CUBIC).is_none() {
            return None;
        }

        let stand_in =
            self.stand_in(|definition| divergence_with(&definition.domain, self.derived))?;
        self.basis.set(self.basis.get().max(Basis::Integrals));

        let indirect = numeric_targets(stand_in, trial, &self.parts(&indirect), &indirect);
        Some(indirect.and_then(|indirect| Ok(self.merged(expectations(&direct)?, indirect))))
    }

    /// The targets of the expectations and those of the other entries, in the order of the entries.
    fn merged(&self, expectations: Vec<Target>, others: Vec<Target>) -> Vec<Target> {
        let mut expectations = expectations.into_iter();
        let mut others = others.into_iter();
        let next = |entry: &Entry| {
            if entry.is_expectation() {
                expectations.next()
            } else {
                others.next()
            }
        };
        self.entries.iter().filter_map(next).collect()
    }

    /// Everything from the engine's own formula for the divergence, where there are too many variables to integrate.
    fn by_own_divergence(&self, trial: &Trial<'_>) -> Option<Result<Vec<Target>>> {
        if !self.derived.is_proved || self.derived.part(Part::ENTROPY).is_some() {
            return None;
        }

        let stand_in =
            self.stand_in(|definition| Some(draft_divergence(definition).ok()??.formula))?;
        self.basis.set(Basis::OwnDivergence);

        let all: Vec<&Entry> = self.entries.iter().collect();
        Some(numeric_targets(stand_in, trial, &self.parts(&all), &all))
    }

    /// The stand-in, which is made from `divergence` when it is first asked for.
    fn stand_in(
        &self,
        divergence: impl FnOnce(&Definition) -> Option<Expr>,
    ) -> Option<&NumericEngine> {
        let definition = &*self.engine.definition;
        let make = || {
            let source = Source::Divergence(divergence(definition)?);
            Some(NumericEngine::new(definition.with_source(source)))
        };
        self.stand_in.get_or_init(make).as_ref()
    }
}

/// `entries`, which belong to `parts`, by the numeric route of `engine`.
fn numeric_targets(
    engine: &NumericEngine,
    trial: &Trial<'_>,
    parts: &[Part],
    entries: &[&Entry],
) -> Result<Vec<Target>> {
    let query = Query {
        tolerance: TOLERANCE,
        ..trial.query(parts)
    };
    let values = engine.numeric_values(&query, trial.ladder())?;
    if let Err(error) = values.signature.require_definite() {
        return Err(error.caused_by(Cause::Singular));
    }

    let target = |entry: &&Entry| {
        let place = parts.iter().position(|part| *part == entry.part);
        let tensor = &values.tensors[place.expect("each entry's part was asked for")];
        let log2_scale = natural_size(entry.part, &entry.indices, &values.units);
        Target::within(ALLOWED, *tensor.get(&entry.indices), log2_scale)
    };
    Ok(entries.iter().map(target).collect())
}
