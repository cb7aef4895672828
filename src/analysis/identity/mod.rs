//! The identities that every geometry obeys, proved or tested on one model.
//!
//! They hold for any divergence (Eguchi, 1983; Amari and Nagaoka, 2000, chapter 3), so one that fails shows a fault in
//! the model or in its tensors. Each has a row in the table here, a proof in [`proofs`] and a numerical test in
//! [`numbers`]. Those among tensors are written once for both, as [`residuals`].

mod numbers;
mod proofs;
mod residuals;

use super::finding::{Finding, Verdict};
use super::survey::{model_survey, regular_space};
use crate::budget;
use crate::definition::{Definition, Source};
use crate::engine::verify::{Effort, Outcome, Survey, Trial, compare};
use crate::engine::{Engine, Evidence};
use crate::error::Result;
use crate::expr::Expr;
use crate::geometry::symbolic::Symbolic;

/// Something that every geometry obeys.
struct Identity {
    /// `None` if it does not apply to the model.
    statement: fn(&Definition) -> Option<&'static str>,
    /// Whether the exact algebra proves it.
    prove: fn(&Symbolic<'_>) -> bool,
    /// It fails with a disagreement at a counterexample.
    test: fn(&Engine, &Trial<'_>) -> Result<()>,
    /// How many points the test is run at.
    effort: Effort,
    /// Whether the others mean nothing without it.
    is_prerequisite: bool,
}

/// In the order in which they are reported.
const IDENTITIES: [Identity; 6] = [
    Identity {
        statement: |definition| match definition.source {
            Source::Distribution(..) => Some("p ≥ 0 and ∫p = 1; D = 0 and ∂D = 0 on the diagonal"),
            Source::Metric(_) => Some("g is symmetric"),
            Source::Divergence(_) | Source::Potential(_) => {
                Some("D = 0 and ∂D = 0 on the diagonal")
            }
        },
        prove: proofs::soundness,
        test: numbers::soundness,
        effort: Effort::WARY,
        is_prerequisite: true,
    },
    Identity {
        statement: |definition| {
            let has_density = definition.distribution()?.probabilities.is_none();
            has_density.then_some("E[l_i] = 0 and E[l_i l_j] = -E[l_ij]")
        },
        prove: proofs::bartlett,
        test: numbers::bartlett,
        effort: Effort::ROUTINE,
        is_prerequisite: false,
    },
    Identity {
        statement: |_| Some("g is positive semidefinite"),
        prove: proofs::definiteness,
        test: numbers::definiteness,
        effort: Effort::WARY,
        is_prerequisite: false,
    },
    Identity {
        statement: |_| Some("∂_i g_jk = Γ_ijk + Γ̃_ikj, so that T = ∇g"),
        prove: proofs::duality,
        test: numbers::duality,
        // A finite difference needs room on each side, which only an ordinary point is sure to have.
        effort: Effort::ORDINARY,
        is_prerequisite: false,
    },
    Identity {
        statement: |_| Some("T = Γ̃ - Γ is symmetric in all its indices"),
        prove: proofs::cubic_symmetry,
        test: numbers::cubic_symmetry,
        effort: Effort::ROUTINE,
        is_prerequisite: false,
    },
    Identity {
        statement: |_| Some("R^(α)_ijkl = -R^(-α)_ijlk, and the scalar curvature is even in α"),
        prove: proofs::dual_curvature,
        test: numbers::dual_curvature,
        effort: Effort::ROUTINE,
        is_prerequisite: false,
    },
];

/// A finding for each identity that applies. They end early if the model is found not to be one.
pub(crate) fn check_identities(engine: &Engine) -> Result<Vec<Finding>> {
    let space = regular_space(engine);
    let mut survey = model_survey(engine, &space)?;

    // A derivation that fails proves nothing, and the numerical tests will say what is wrong.
    let proofs = Proofs::attempt(&engine.definition).unwrap_or_default();
    for suspect in &proofs.suspects {
        budget::check()?;
        survey = survey.with_probe(suspect.clone());
    }

    let mut findings = Vec::new();
    for identity in &IDENTITIES {
        let Some(statement) = (identity.statement)(&engine.definition) else {
            continue;
        };
        let finding = if proofs.proved.contains(&statement) {
            identity.confirm(statement, engine, &survey)
        } else {
            identity.judge_by_numbers(statement, engine, &survey)
        };
        budget::check()?;

        let is_fatal = identity.is_prerequisite && finding.verdict == Verdict::Failed;
        findings.push(finding);
        if is_fatal {
            break;
        }
    }
    Ok(findings)
}

/// What the exact algebra shows of a model.
#[derive(Default)]
struct Proofs {
    /// The statements that it proves.
    proved: Vec<&'static str>,
    /// Formulas whose changes of sign show where to look for counterexamples to the rest.
    suspects: Vec<Expr>,
}

impl Proofs {
    fn attempt(definition: &Definition) -> Result<Self> {
        Symbolic::with(definition, |symbolic| {
            let mut proved = Vec::new();
            for identity in &IDENTITIES {
                budget::check()?;
                if let Some(statement) = (identity.statement)(definition)
                    && (identity.prove)(symbolic)
                {
                    proved.push(statement);
                }
            }
            Ok(Self {
                proved,
                suspects: proofs::suspects(symbolic),
            })
        })
    }
}

impl Identity {
    /// The finding for a statement that is proved.
    ///
    /// The algebra takes each function to be defined. So a prerequisite is tested all the same, where quadrature is
    /// cheap, and a counterexample outweighs the proof.
    fn confirm(&self, statement: &str, engine: &Engine, survey: &Survey<'_>) -> Finding {
        let distribution = engine.definition.distribution();
        let is_costly = distribution.is_some_and(|own| own.variables.len() > 1);
        if self.is_prerequisite
            && !is_costly
            && let Some(failure) = self.run_test(engine, survey).refutation
        {
            return Finding::failed(statement, &failure.located());
        }
        Finding::upheld(statement, Evidence::Proved)
    }

    /// The finding for one that is not. A branch in which nothing could be tested leaves it open.
    fn judge_by_numbers(&self, statement: &str, engine: &Engine, survey: &Survey<'_>) -> Finding {
        let outcome = self.run_test(engine, survey);
        if let Some(failure) = &outcome.refutation {
            return Finding::failed(statement, &failure.located());
        }

        match outcome.unreached.first().or(outcome.absences.first()) {
            Some(failure) if outcome.evidence() != Evidence::Compared => {
                Finding::skipped(statement, &failure.located())
            }
            _ => Finding::upheld(statement, Evidence::Compared),
        }
    }

    fn run_test(&self, engine: &Engine, survey: &Survey<'_>) -> Outcome {
        // With covariates, a far point may be one that no data would reach.
        let effort = if engine.definition.domain.covariates.is_empty() {
            self.effort
        } else {
            Effort::ORDINARY
        };
        compare(survey, effort, |trial| (self.test)(engine, trial))
    }
}
