//! The numbers that a model's formulas are compared with, from the most direct source that can give them.

use std::cell::{Cell, OnceCell};

use super::agreement::{ALLOWED, Candidates, Defect, Target, defect};
use super::compare::Trial;
use super::cubature::Cubature;
use super::evidence::Basis;
use crate::definition::{Definition, Distribution, Domain, Source, on_diagonal, primed};
use crate::engine::{NumericEngine, draft_divergence};
use crate::error::{Cause, Error, ErrorKind, Result};
use crate::expr::Expr;
use crate::geometry::evaluate::natural_size;
use crate::geometry::symbolic::needs_cubic;
use crate::geometry::{Derived, Indices, Part, Query, Values};
use crate::real::{Field, Real};

/// The accuracy asked of the numbers.
const TOLERANCE: f64 = 1e-8;

/// An entry that has a formula.
pub(super) struct Entry {
    pub part: Part,
    pub indices: Indices,
}

impl Entry {
    /// Whether it is an expectation that needs no second derivative.
    fn is_integral(&self) -> bool {
        matches!(self.part, Part::METRIC | Part::CUBIC | Part::ENTROPY)
    }
}

/// A divergence with the derived metric and cubic tensor. Its connections and curvature are theirs.
///
/// An entry of T that has no formula counts as zero, since no formula that was derived from g and T depends on it.
fn divergence_with(domain: &Domain, derived: &Derived) -> Option<Expr> {
    let n = domain.dimension;
    let steps: Vec<Expr> = domain
        .parameters()
        .iter()
        .map(|name| Expr::symbol(&primed(name)) - Expr::symbol(name))
        .collect();
    let metric = derived.part(Part::METRIC)?;
    let cubic = |at: [usize; 3]| derived.part(Part::CUBIC)?[at].clone();

    let term = |flat: usize| {
        let [i, j] = [flat / n, flat % n];
        let own = metric[[i, j]].as_ref()?;
        let skew = Expr::sum((0..n).filter_map(|k| Some(cubic([i, j, k])? * &steps[k])));
        Some(((own + domain.at_second_point(own)) / 4 - skew / 12) * &steps[i] * &steps[j])
    };
    (0..n * n)
        .map(term)
        .collect::<Option<Vec<_>>>()
        .map(Expr::sum)
}

/// Gives the values of entries that are plain expectations.
type Integrals<'a> = dyn Fn(&[&Entry]) -> Result<Vec<Target>> + 'a;

pub(super) struct Reference<'a> {
    engine: &'a NumericEngine,
    derived: &'a Derived,
    entries: &'a [Entry],
    cubature: Option<Cubature>,
    /// The model whose numeric route checks what quadrature cannot.
    stand_in: OnceCell<Option<NumericEngine>>,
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
            basis: Cell::default(),
        }
    }

    /// Refuses `candidates`, the formulas of the entries, unless they have the right values.
    pub(super) fn test(&self, candidates: &Candidates, trial: &Trial<'_>) -> Result<()> {
        self.require_defined(trial)?;

        if let Some(cubature) = &self.cubature {
            let by_rule = |own: &[&Entry]| cubature.targets(trial, own);
            match self.via(trial, &by_rule) {
                Some(Ok(targets))
                    if matches!(candidates.mismatch(&trial.inputs, &targets), Ok(None)) =>
                {
                    return Ok(());
                }
                // The total may be wrong, which is far cheaper to show by itself.
                Some(Err(_)) if !self.derived.is_proved => {
                    self.engine.frozen().check_soundness(&Query {
                        is_rough: true,
                        ..trial.query(&[])
                    })?;
                }
                _ => {}
            }
        }

        let name =
            |index: usize| format!("the formula for `{}`", self.entries[index].part.quantity());
        candidates.require(trial, &self.targets(trial)?, name)
    }

    /// What each entry should be.
    fn targets(&self, trial: &Trial<'_>) -> Result<Vec<Target>> {
        let all: Vec<&Entry> = self.entries.iter().collect();
        let via_integrals = || self.via(trial, &|own| self.integrals(trial, own));

        // Where an end or a kink moves, the Levi-Civita connection can exist though no second derivative is integrable.
        let is_riemannian = !self.derived.is_regular && self.derived.part(Part::CUBIC).is_none();
        if (is_riemannian || self.cubature.is_some())
            && let Some(targets) = via_integrals()
        {
            return targets;
        }

        let refusal = match self.from(self.engine, trial, &all) {
            Err(error) if error.kind() == ErrorKind::Limit => error,
            Err(error) if error.cause() == Some(Cause::Diverges) && !self.derived.is_regular => {
                error
            }
            targets => return targets,
        };
        let indirect = match self.engine.numeric(&[Part::METRIC]) {
            Ok(_) => via_integrals(),
            Err(_) => self.via_own_divergence(trial),
        };
        indirect.unwrap_or(Err(refusal))
    }

    /// Refuses a point outside the domain of a function in the model, where the numeric route would look for a limit.
    fn require_defined(&self, trial: &Trial<'_>) -> Result<()> {
        let Definition { domain, source, .. } = &*self.engine.definition;
        if matches!(
            source,
            Source::Distribution(
                Distribution {
                    probabilities: None,
                    ..
                },
                _
            )
        ) || !self.is_partial()
        {
            return Ok(());
        }

        let names = domain.names();
        let is_outside = |expr: &&Expr| {
            defect(&on_diagonal(expr), &names, &trial.inputs) == Some(Defect::OutsideDomain)
        };
        match source.expressions().iter().any(is_outside) {
            true => Err(Error::nonexistent("the model is undefined")),
            false => Ok(()),
        }
    }

    /// Whether the model has a function whose domain is not among its implied conditions.
    fn is_partial(&self) -> bool {
        use crate::expr::Func::{Acos, Acosh, Asin, Atanh, BesselK, BetaInc, GammaP, If, Log1p};
        let is_partial = |function| {
            matches!(
                function,
                Acos | Acosh | Asin | Atanh | BesselK | BetaInc | GammaP | If(_) | Log1p
            )
        };
        self.engine
            .definition
            .source
            .expressions()
            .iter()
            .any(|expr| expr.calls(is_partial))
    }

    /// The parts that `entries` belong to, after the metric if the model is asked for more than its entropy.
    fn parts(&self, entries: &[&Entry]) -> Vec<Part> {
        let metric = self.derived.part(Part::METRIC).map(|_| Part::METRIC);
        let all: indexmap::IndexSet<Part> = metric
            .into_iter()
            .chain(entries.iter().map(|entry| entry.part))
            .collect();
        if all.is_empty() {
            vec![Part::ENTROPY]
        } else {
            all.into_iter().collect()
        }
    }

    /// `entries` by the numeric route of `engine`.
    fn from(
        &self,
        engine: &NumericEngine,
        trial: &Trial<'_>,
        entries: &[&Entry],
    ) -> Result<Vec<Target>> {
        let parts = self.parts(entries);
        let query = Query {
            tolerance: TOLERANCE,
            ..trial.query(&parts)
        };
        // The entropy alone needs no derivative, so it exists where the support moves.
        let engine = if parts == [Part::ENTROPY] {
            engine.frozen()
        } else {
            engine
        };
        let values: Values = engine.numeric_values(&query, trial.ladder())?;
        values
            .signature
            .require_definite()
            .map_err(|error| error.caused_by(Cause::Singular))?;

        let target = |entry: &&Entry| {
            let place = parts
                .iter()
                .position(|part| *part == entry.part)
                .expect("each entry's part was asked for");
            let scale = natural_size(entry.part, &entry.indices, &values.units);
            Target::within(ALLOWED, *values.tensors[place].get(&entry.indices), scale)
        };
        Ok(entries.iter().map(target).collect())
    }

    /// Expectations by quadrature. Where some entries of T diverge, the others are integrated one by one.
    fn integrals(&self, trial: &Trial<'_>, entries: &[&Entry]) -> Result<Vec<Target>> {
        let refusal = match self.from(self.engine, trial, entries) {
            Err(error) if error.cause() == Some(Cause::Diverges) => error,
            targets => return targets,
        };
        let single = |entry: &&Entry| match entry.part {
            Part::CUBIC => {
                let value = self
                    .engine
                    .score_moment(&entry.indices, trial)
                    .ok_or(refusal.clone())??;
                let slack = 4.0 * value.radius() + ALLOWED * value.mid().abs();
                Ok(Target {
                    value: if value.is_zero() { 0.0 } else { value.mid() },
                    slack,
                })
            }
            _ => Ok(self.from(self.engine, trial, &[entry])?[0]),
        };
        entries.iter().map(single).collect()
    }

    /// The expectations from `integrals`, and the rest from a divergence that has their formulas for its g and T.
    fn via(&self, trial: &Trial<'_>, integrals: &Integrals<'_>) -> Option<Result<Vec<Target>>> {
        let definition = &self.engine.definition;
        let (own, others): (Vec<&Entry>, Vec<&Entry>) =
            self.entries.iter().partition(|entry| entry.is_integral());
        if others.is_empty() {
            return Some(integrals(&own));
        }
        if self.derived.part(Part::CUBIC).is_none()
            && others
                .iter()
                .any(|entry| needs_cubic(entry.part, &trial.alpha))
        {
            return None;
        }

        let with_tensors =
            || divergence_with(&definition.domain, self.derived).map(Source::Divergence);
        let stand_in = self
            .stand_in
            .get_or_init(|| Some(NumericEngine::new(definition.with_source(with_tensors()?))));
        let stand_in = stand_in.as_ref()?;
        self.basis.set(self.basis.get().max(Basis::Integrals));

        let merged = || {
            let mut indirect = self.from(stand_in, trial, &others)?.into_iter();
            let mut direct = integrals(&own)?.into_iter();
            let next = |entry: &Entry| {
                if entry.is_integral() {
                    direct.next()
                } else {
                    indirect.next()
                }
            };
            Ok(self.entries.iter().filter_map(next).collect())
        };
        Some(merged())
    }

    /// Everything from the engine's own formula for the divergence, where there are too many variables to integrate.
    fn via_own_divergence(&self, trial: &Trial<'_>) -> Option<Result<Vec<Target>>> {
        if !self.derived.is_proved || self.derived.part(Part::ENTROPY).is_some() {
            return None;
        }

        let definition = &self.engine.definition;
        let own = || {
            Some(Source::Divergence(
                draft_divergence(definition).ok()??.formula,
            ))
        };
        let stand_in = self
            .stand_in
            .get_or_init(|| Some(NumericEngine::new(definition.with_source(own()?))))
            .as_ref()?;
        self.basis.set(Basis::OwnDivergence);
        Some(self.from(stand_in, trial, &self.entries.iter().collect::<Vec<_>>()))
    }
}
