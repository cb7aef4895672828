//! The comparison of a model's formulas with its numbers.

use std::sync::Arc;

use super::agreement::{Candidates, disagreement};
use super::compare::{Effort, Failure, Outcome, Survey, compare};
use super::evidence::{Basis, Evidence, Verification};
use super::reference::{Entry, Reference};
use super::space::Space;
use crate::definition::{Definition, Inequality, Source, on_diagonal};
use crate::engine::Engine;
use crate::error::{Cause, Error, ErrorKind, Result};
use crate::expr::{Comparison, Expr, Func};
use crate::geometry::evaluate::check_size;
use crate::geometry::symbolic::{Derived, with_symbolic};
use crate::geometry::{Part, Quantity};
use crate::real::{Field, Real};
use crate::tape::{Tape, constant_sign, inaccurate};

/// How often the ranges may be narrowed by conditions, and the comparison repeated.
const MAX_NARROWINGS: usize = 4;

/// Compares the simplified input with the typed one: off the diagonal too, and across the support.
fn simplification(definition: &Definition, derived: &Derived) -> Result<()> {
    let simplified = &derived.simplified;
    let typed = definition.source.expressions();
    if typed == simplified.expressions() {
        return Ok(());
    }

    let domain = &definition
        .domain
        .narrowed(derived.conditions.iter().cloned());
    let space = match &definition.source {
        Source::Divergence(_) => Space::of(&domain.paired()),
        Source::Distribution(distribution, _) => {
            Space::new(domain, &0.into(), &distribution.variables)
        }
        _ => Space::of(domain),
    };
    let both: Vec<Expr> = typed
        .iter()
        .copied()
        .chain(simplified.expressions())
        .cloned()
        .collect();
    let tape = Tape::compile(&both, &space.names());

    let outcome = compare(
        &Survey::new(&space, space.switches(&both))?,
        Effort::ROUTINE,
        |trial| {
            let values = tape.eval(&trial.balls());
            let (before, after) = values.split_at(typed.len());
            match before
                .iter()
                .zip(after)
                .find(|(a, b)| (**a - **b).sign().is_some_and(|sign| sign.is_ne()))
            {
                Some((a, b)) => Err(disagreement(
                    "the simplified input",
                    &trial.place(),
                    a.mid(),
                    b.mid(),
                )),
                None if values.iter().all(Real::is_valid) => Ok(()),
                None => Err(inaccurate("the input")),
            }
        },
    );
    // Every formula is compared with the input as typed, so only a refutation matters here.
    outcome
        .refutation
        .map_or(Ok(()), |failure| Err(failure.error))
}

/// Whether `part` vanishes by the definition of this kind of model.
fn is_zero_by_definition(definition: &Definition, part: Part) -> bool {
    let is_curvature = matches!(
        part.quantity(),
        Quantity::Riemann | Quantity::Ricci | Quantity::ScalarCurvature
    );
    matches!(
        (&definition.source, part),
        (Source::Potential(_), Part::GAMMA) | (Source::Metric(_), Part::CUBIC)
    ) || (is_curvature && definition.domain.dimension == 1)
}

/// The distinct entries that have formulas, and the formulas.
fn written_entries(derived: &Derived, n: usize) -> (Vec<Entry>, Vec<Expr>) {
    let mut found = (Vec::new(), Vec::new());
    for (part, tensor) in &derived.parts {
        for indices in part.shape().distinct(n) {
            if let Some(formula) = tensor.get(&indices) {
                found.1.push(formula.clone());
                found.0.push(Entry {
                    part: *part,
                    indices,
                });
            }
        }
    }
    found
}

/// Whether the formulas must be kept from the place of `failure`. They hold where the metric is singular or indefinite,
/// except for the volume's, which is the root of its determinant.
fn is_excluded(derived: &Derived, failure: &Failure) -> bool {
    !failure.is_degenerate() || derived.part(Part::Is(Quantity::Volume)).is_some()
}

/// One pass over the ranges, as far as the conditions leave them.
struct Pass {
    outcome: Outcome,
    basis: Basis,
    /// Conditions that would exclude the places where the formulas could not be confirmed.
    fences: Vec<Inequality>,
}

fn pass(engine: &Engine, derived: &Derived, alpha: &Expr) -> Result<Pass> {
    let definition = &*engine.definition;
    let (entries, exprs) = written_entries(derived, definition.domain.dimension);
    let space = Space::new(
        &definition
            .domain
            .narrowed(derived.conditions.iter().cloned()),
        alpha,
        &[],
    );

    let switches = if exprs.is_empty() {
        Vec::new()
    } else {
        space.model_switches(definition, &exprs)
    };
    let mut survey = Survey::new(&space, switches)?;
    let effort = match derived.is_proved {
        _ if exprs.is_empty() => Effort::ORDINARY,
        true => Effort::ROUTINE,
        false => {
            let typed: Vec<Expr> = definition
                .source
                .expressions()
                .into_iter()
                .cloned()
                .collect();
            survey = survey.near_centres(&typed);
            if let Some(excess) = &derived.excess_of_total {
                survey = survey.with_probe(excess.clone());
            }
            if let Some(distribution) = definition.distribution() {
                survey = survey.with_negative_density(distribution);
            }
            Effort::WARY
        }
    };

    let reference = Reference::new(engine, derived, &entries);
    let candidates = Candidates::new(exprs, space.names());
    let outcome = compare(&survey, effort, |trial| reference.test(&candidates, trial));

    // Where the algebra has proved the model to be one, numbers that are out of reach do not narrow it.
    let doubts = outcome.unreached.iter().filter(|_| !derived.is_proved);
    let flaws = outcome
        .absences
        .iter()
        .filter(|failure| is_excluded(derived, failure));
    let mut fences = Vec::new();
    for fence in flaws
        .chain(doubts)
        .filter_map(|failure| outcome.fence(&survey, failure))
    {
        if !fences.contains(&fence) && !fence.excess().mentions_any(&alpha.symbols()) {
            fences.push(fence);
        }
    }
    Ok(Pass {
        outcome,
        basis: reference.basis.get(),
        fences,
    })
}

/// The refusal that a place calls for, where the formulas or the model fail and no condition excludes it.
fn flaw(definition: &Definition, failure: &Failure) -> Option<Error> {
    match failure.error.kind() {
        // Which covariates are meant is for the data to say.
        _ if !definition.domain.covariates.is_empty() => None,
        ErrorKind::Outside => Some(Error::new(
            ErrorKind::Disagreement,
            failure.located().message(),
        )),
        _ if failure.error.hints().is_empty() => Some(
            failure
                .located()
                .with_hint("narrow the ranges to where the model holds"),
        ),
        _ => Some(failure.located()),
    }
}

/// Compares the formulas with the numbers, and adds the conditions that this shows them to need.
pub(super) fn verify(engine: &Engine, mut derived: Derived, alpha: &Expr) -> Result<Derived> {
    let definition = &*engine.definition;
    simplification(definition, &derived)?;

    let mut last = pass(engine, &derived, alpha)?;
    for _ in 0..MAX_NARROWINGS {
        if last.fences.is_empty() || last.outcome.refutation.is_some() {
            break;
        }
        derived.conditions.append(&mut last.fences);
        last = pass(engine, &derived, alpha)?;
    }

    let Pass { outcome, basis, .. } = last;
    let written = derived
        .parts
        .iter()
        .filter(|(_, tensor)| tensor.entries().iter().any(Option::is_some));
    let written: Vec<Part> = written.map(|(part, _)| *part).collect();
    match outcome.require_agreement("the formulas") {
        Err(error) if error.kind() == ErrorKind::NotComputed && written.is_empty() => {}
        Err(error) if error.kind() == ErrorKind::Outside => {
            return Err(Error::new(ErrorKind::Disagreement, error.message()));
        }
        other => other?,
    }

    let evidence = |part: Part| match basis {
        _ if is_zero_by_definition(definition, part) => Evidence::Proved,
        Basis::OwnDivergence => Evidence::Consistent,
        _ => outcome.evidence(),
    };
    let mut flaws = outcome
        .absences
        .iter()
        .filter(|failure| is_excluded(&derived, failure));
    let verification = Verification {
        basis,
        agreed: if written.is_empty() {
            0
        } else {
            outcome.points()
        },
        branches: outcome.branches(),
        evidence: written
            .iter()
            .map(|part| (*part, evidence(*part)))
            .collect(),
        flaw: flaws.find_map(|failure| flaw(definition, failure)),
    };
    derived.is_proved &= verification.flaw.is_none();
    derived.verification = verification;
    Ok(derived)
}

impl Engine {
    /// Verified formulas for `parts`, to be evaluated. Unless the model is proved to be one, each point must be checked.
    pub(crate) fn formulas(&self, parts: &[Part], alpha: &Expr) -> Result<Arc<Derived>> {
        self.verified.get((parts.to_vec(), alpha.clone()), || {
            check_size(parts, self.definition.domain.dimension)?;
            let derived = self.derive(parts, alpha).map(Arc::unwrap_or_clone);
            self.verified(derived, parts, alpha).map(Arc::new)
        })
    }

    /// As [`Engine::formulas`], unless an entry has none. Verifying the others would then be work for nothing.
    pub(crate) fn complete_formulas(&self, parts: &[Part]) -> Result<Option<Arc<Derived>>> {
        let alpha = Expr::from(0);
        match self.derive(parts, &alpha) {
            Ok(derived) if derived.entries(parts).is_none() => Ok(None),
            _ => self.formulas(parts, &alpha).map(Some),
        }
    }

    fn derive(&self, parts: &[Part], alpha: &Expr) -> Result<Arc<Derived>> {
        self.derived.get((parts.to_vec(), alpha.clone()), || {
            with_symbolic(&self.definition, false, |symbolic| {
                symbolic.derive(parts, alpha)
            })
            .map(Arc::new)
        })
    }

    fn verified(&self, derived: Result<Derived>, parts: &[Part], alpha: &Expr) -> Result<Derived> {
        match derived {
            Ok(derived) => {
                let derived = verify(self, derived, alpha)?;
                Ok(self
                    .within_conditions(&derived, parts, alpha)
                    .unwrap_or(derived))
            }
            // That the metric is singular is proved only if the formula for the metric is right.
            Err(error) if error.cause() == Some(Cause::Singular) => {
                self.formulas(&[Part::METRIC], &0.into()).and(Err(error))
            }
            Err(error) => Err(error),
        }
    }

    /// The formulas derived anew under the conditions that verification added, and so without the branches that
    /// those exclude. `None` if it added none, or the new ones are not confirmed.
    fn within_conditions(
        &self,
        derived: &Derived,
        parts: &[Part],
        alpha: &Expr,
    ) -> Option<Derived> {
        let added = &derived.conditions[derived.integral_conditions..];
        if added.is_empty() {
            return None;
        }

        let mut narrowed = (*self.definition).clone();
        narrowed.domain = narrowed.domain.narrowed(added.iter().cloned());
        let mut again =
            with_symbolic(&narrowed, false, |symbolic| symbolic.derive(parts, alpha)).ok()?;
        again.conditions.extend_from_slice(added);
        verify(self, again, alpha).ok()
    }

    /// Verified formulas for `parts`, to be shown: they hold wherever their conditions do.
    pub(crate) fn shown_formulas(&self, parts: &[Part], alpha: &Expr) -> Result<Arc<Derived>> {
        let derived = self.formulas(parts, alpha)?;
        derived.verification.flaw.clone().map_or(Ok(derived), Err)
    }

    /// Where formulas stand: their conditions hold, and no switch of the model is on its edge.
    pub(crate) fn guards(&self, derived: &Derived) -> Vec<Inequality> {
        let names = self.definition.domain.names();
        let algebra = crate::algebra::Algebra::new(20_000);
        let is_own = |switch: &Expr| {
            switch.symbols().iter().all(|name| names.contains(name))
                && constant_sign(switch).is_none()
                && !algebra.import(switch).is_zero()
        };

        let switches = self
            .definition
            .source
            .expressions()
            .into_iter()
            .flat_map(Expr::switches);
        let edges = switches.map(|switch| on_diagonal(&switch)).filter(is_own);
        let off_edges = edges
            .map(|switch| Inequality::new(switch.apply(Func::Abs), Comparison::Greater, 0.into()));
        derived
            .conditions
            .iter()
            .cloned()
            .chain(off_edges)
            .collect()
    }
}
