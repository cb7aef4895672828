//! Checks of the identities that every geometry obeys.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use crate::algebra::Exact;
use crate::definition::{Definition, Point, Source};
use crate::engine::verify::{Effort, Outcome, Space, Survey, Trial, compare};
use crate::engine::{Engine, Evidence};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::Expr;
use crate::expr::printer::{decimal, rounded};
use crate::geometry::quantity::Shape;
use crate::geometry::symbolic::{Symbolic, with_symbolic};
use crate::geometry::{Indices, Part, Quantity, Query, Symmetry, Tensor, Values};
use crate::numeric::linear;
use crate::real::{Ball, Field, Real};

const RIEMANN: Part = Part::Is(Quantity::Riemann);
const SCALAR: Part = Part::Is(Quantity::ScalarCurvature);
const CONNECTIONS: [Part; 3] = [Part::GAMMA, Part::GAMMA_DUAL, Part::CUBIC];
/// How far from zero a residual may be, against its natural size. It allows for finite differences.
const RESIDUAL: f64 = 1e-6;
/// The step of a finite difference, against the scale of its coordinate.
const STEP: f64 = 1e-3;
/// The curvature's identities are not derived beyond this many parameters.
const MAX_CURVED: usize = 4;

/// How a statement fared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// It holds, by exact algebra.
    Proved,
    /// It holds at each seeded point that was tried.
    Tested,
    /// It is false.
    Failed,
    /// It could not be tested.
    Skipped,
}

/// A statement about a model, and its verdict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The statement.
    pub statement: String,
    /// How it fared.
    pub verdict: Verdict,
    /// What stands behind it, if it holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
    /// A counterexample, the reason why it was skipped, or the conditions under which it holds.
    pub detail: Option<String>,
    /// The right formula, where a claimed one is wrong and there is a closed form.
    pub correction: Option<Expr>,
}

impl Finding {
    pub(crate) fn upheld(statement: &str, evidence: Evidence) -> Self {
        let verdict = if evidence == Evidence::Proved {
            Verdict::Proved
        } else {
            Verdict::Tested
        };
        Self {
            statement: statement.into(),
            verdict,
            evidence: Some(evidence),
            detail: None,
            correction: None,
        }
    }

    pub(crate) fn failed(statement: &str, cause: &Error) -> Self {
        let detail = Some(cause.message().into());
        Self {
            statement: statement.into(),
            verdict: Verdict::Failed,
            evidence: None,
            detail,
            correction: None,
        }
    }

    /// A counterexample outweighs a proof. A branch in which nothing could be tested leaves the statement open.
    fn of(statement: &str, is_proved: bool, outcome: &Outcome) -> Self {
        match (
            &outcome.refutation,
            outcome.unreached.first().or(outcome.absences.first()),
        ) {
            (Some(failure), _) => Self::failed(statement, &failure.located()),
            _ if is_proved => Self::upheld(statement, Evidence::Proved),
            (_, Some(failure)) if outcome.evidence() != Evidence::Compared => Self {
                verdict: Verdict::Skipped,
                ..Self::failed(statement, &failure.located())
            },
            _ => Self::upheld(statement, Evidence::Compared),
        }
    }
}

fn triples(n: usize) -> impl Iterator<Item = [usize; 3]> {
    Shape(&[1, 1, 1], Symmetry::None)
        .distinct(n)
        .map(|at| [at[0], at[1], at[2]])
}

/// Each identity as residuals that must vanish, over formulas or numbers, with the indices that give their size.
fn duality<F: Field>(
    gamma: &Tensor<F>,
    dual: &Tensor<F>,
    slope: impl Fn(usize, usize, usize) -> F,
) -> Vec<(F, Indices)> {
    triples(gamma.dimension())
        .map(|[i, j, k]| {
            (
                slope(i, j, k) - &gamma[[i, j, k]] - &dual[[i, k, j]],
                [i, j, k][..].into(),
            )
        })
        .collect()
}

fn cubic_symmetry<F: Field>(
    gamma: &Tensor<F>,
    dual: &Tensor<F>,
    cubic: &Tensor<F>,
) -> Vec<(F, Indices)> {
    triples(gamma.dimension())
        .map(|at| (dual[at].clone() - &gamma[at] - &cubic[at], at[..].into()))
        .collect()
}

fn dual_curvature<F: Field>(own: &[Tensor<F>], dual: &[Tensor<F>]) -> Vec<(F, Indices)> {
    let entries = RIEMANN.shape().distinct(own[0].dimension()).map(|at| {
        (
            own[0].get(&at).clone() + &dual[0][[at[0], at[1], at[3], at[2]]],
            at,
        )
    });
    entries
        .chain([(own[1][[]].clone() - &dual[1][[]], Indices::new())])
        .collect()
}

/// Something that every geometry obeys.
struct Identity {
    /// `None` if it does not apply to the model.
    statement: fn(&Definition) -> Option<&'static str>,
    prove: fn(&Symbolic<'_>) -> bool,
    test: fn(&Engine, &Trial<'_>) -> Result<()>,
    effort: Effort,
}

/// The first is what makes a model one, and the rest mean nothing without it.
const IDENTITIES: [Identity; 6] = [
    Identity {
        statement: |definition| match definition.source {
            Source::Distribution(..) => Some("p ≥ 0 and ∫p = 1; D = 0 and ∂D = 0 on the diagonal"),
            Source::Metric(_) => Some("g is symmetric"),
            _ => Some("D = 0 and ∂D = 0 on the diagonal"),
        },
        prove: prove_soundness,
        test: |engine, trial| {
            engine
                .check_soundness(&trial.query(&[]))
                .map_err(as_refutation)
        },
        effort: Effort::WARY,
    },
    Identity {
        statement: |definition| {
            definition
                .distribution()?
                .probabilities
                .is_none()
                .then_some("E[l_i] = 0 and E[l_i l_j] = -E[l_ij]")
        },
        prove: |symbolic| {
            symbolic
                .family
                .as_ref()
                .is_some_and(|family| family.is_proved && family.is_regular)
        },
        // Quadrature refuses a connection unless these hold.
        test: |engine, trial| {
            numbers(engine, trial, &[Part::GAMMA])
                .map(drop)
                .map_err(as_refutation)
        },
        effort: Effort::ROUTINE,
    },
    Identity {
        statement: |_| Some("g is positive semidefinite"),
        prove: prove_definiteness,
        test: |engine, trial| {
            numbers(engine, trial, &[Part::METRIC])?
                .signature
                .require_definite()
                .map_err(as_refutation)
        },
        effort: Effort::WARY,
    },
    Identity {
        statement: |_| Some("∂_i g_jk = Γ_ijk + Γ̃_ikj, so that T = ∇g"),
        prove: prove_duality,
        test: test_duality,
        // A finite difference needs room on each side, which only an ordinary point is sure to have.
        effort: Effort::ORDINARY,
    },
    Identity {
        statement: |_| Some("T = Γ̃ - Γ is symmetric in all its indices"),
        prove: |symbolic| {
            let [gamma, dual, cubic] = CONNECTIONS.map(|part| symbolic.primitive(part));
            are_zero(&cubic_symmetry(&gamma, &dual, &cubic))
        },
        test: |engine, trial| {
            let values = numbers(engine, trial, &CONNECTIONS)?;
            let tensors = balls(&values);
            require_small(
                &cubic_symmetry(&tensors[0], &tensors[1], &tensors[2]),
                &values,
            )
        },
        effort: Effort::ROUTINE,
    },
    Identity {
        statement: |_| Some("R^(α)_ijkl = -R^(-α)_ijlk, and the scalar curvature is even in α"),
        prove: prove_dual_curvature,
        test: test_dual_curvature,
        effort: Effort::ROUTINE,
    },
];

fn are_zero(residuals: &[(Exact<'_>, Indices)]) -> bool {
    residuals.iter().all(|(residual, _)| residual.is_zero())
}

fn prove_soundness(symbolic: &Symbolic<'_>) -> bool {
    // Deriving the metric is what runs the checks.
    let is_known = symbolic
        .primitive(Part::METRIC)
        .entries()
        .iter()
        .all(|entry| entry.is_known());
    (is_known && symbolic.is_proved.get())
        || symbolic
            .family
            .as_ref()
            .is_some_and(|family| family.is_proved)
}

fn prove_definiteness(symbolic: &Symbolic<'_>) -> bool {
    let is_fisher =
        matches!(&symbolic.simplified, Source::Distribution(_, functional) if functional.is_kl());
    let rows = symbolic.primitive(Part::METRIC).rows();
    is_fisher
        || linear::solve(rows, |pivot| pivot.is_positive().then_some(0.0))
            .is_some_and(|(_, determinant)| determinant.is_positive())
}

fn prove_duality(symbolic: &Symbolic<'_>) -> bool {
    let [metric, gamma, dual] =
        [Part::METRIC, Part::GAMMA, Part::GAMMA_DUAL].map(|part| symbolic.primitive(part));
    are_zero(&duality(&gamma, &dual, |i, j, k| {
        metric[[j, k]].derivative(symbolic.parameter(i))
    }))
}

fn prove_dual_curvature(symbolic: &Symbolic<'_>) -> bool {
    let curvature = |sign: i32| {
        symbolic
            .tensors(&[RIEMANN, SCALAR], &(Expr::symbol("#alpha") * sign))
            .ok()
    };
    symbolic.domain.dimension <= MAX_CURVED
        && curvature(1)
            .zip(curvature(-1))
            .is_some_and(|(own, dual)| are_zero(&dual_curvature(&own, &dual)))
}

/// For a test whose statement is that something exists.
fn as_refutation(error: Error) -> Error {
    if error.kind() == ErrorKind::DoesNotExist {
        Error::new(ErrorKind::Disagreement, error.message())
    } else {
        error
    }
}

fn numbers(engine: &Engine, trial: &Trial<'_>, parts: &[Part]) -> Result<Values> {
    engine.numeric_values(&trial.query(parts), trial.ladder())
}

fn balls(values: &Values) -> Vec<Tensor<Ball>> {
    values
        .tensors
        .iter()
        .map(|tensor| tensor.map(|value| Ball::exact(*value)))
        .collect()
}

fn require_small(residuals: &[(Ball, Indices)], values: &Values) -> Result<()> {
    let entries = values.tensors.iter().flat_map(Tensor::entries);
    let largest = entries.fold(0.0, |largest: f64, entry| largest.max(entry.abs()));
    let size = |at: &Indices| {
        at.iter()
            .map(|index| values.units[*index])
            .sum::<f64>()
            .exp2()
            .max(largest)
    };

    match residuals
        .iter()
        .find(|(residual, at)| residual.mid().abs() > RESIDUAL * size(at))
    {
        Some((residual, _)) => Err(Error::new(
            ErrorKind::Disagreement,
            format!("it fails by {}", decimal(rounded(residual.mid(), 3))),
        )),
        None => Ok(()),
    }
}

/// The derivative of the metric along one axis, by central differences of fourth order.
fn metric_slope(
    engine: &Engine,
    trial: &Trial<'_>,
    axis: usize,
    step: f64,
) -> Result<DMatrix<f64>> {
    let metric = |multiple: f64| {
        let mut moved = trial.point.values.clone();
        moved[axis] += multiple * step;
        let point = Point::new(moved);
        let query = Query {
            point: &point,
            ..trial.query(&[Part::METRIC])
        };
        engine
            .numeric_values(&query, trial.ladder())
            .map(|values| values.tensors[0].matrix())
    };
    Ok(((metric(1.0)? - metric(-1.0)?) * 8.0 - metric(2.0)? + metric(-2.0)?) / (12.0 * step))
}

fn test_duality(engine: &Engine, trial: &Trial<'_>) -> Result<()> {
    let values = numbers(engine, trial, &CONNECTIONS)?;
    let slope = |axis: usize| {
        let scale = (-values.units[axis])
            .exp2()
            .min(trial.point.values[axis].abs().max(0.1));
        metric_slope(engine, trial, axis, STEP * scale)
    };
    let slopes = (0..engine.definition.domain.dimension)
        .map(slope)
        .collect::<Result<Vec<_>>>()?;

    let tensors = balls(&values);
    require_small(
        &duality(&tensors[0], &tensors[1], |i, j, k| {
            Ball::exact(slopes[i][(j, k)])
        }),
        &values,
    )
}

fn test_dual_curvature(engine: &Engine, trial: &Trial<'_>) -> Result<()> {
    let curvature = |sign: i64| {
        let alpha = Expr::fraction(sign, 2);
        engine.numeric_values(
            &Query {
                alpha: &alpha,
                ..trial.query(&[RIEMANN, SCALAR])
            },
            trial.ladder(),
        )
    };
    let own = curvature(1)?;
    require_small(&dual_curvature(&balls(&own), &balls(&curvature(-1)?)), &own)
}

/// The part of the ranges where the metric and the connections have integrals that converge, as far as is known.
pub(crate) fn regular_space(engine: &Engine) -> Space {
    let derived = engine.formulas(&Quantity::DEFAULT.map(Part::Is), &0.into());
    let conditions =
        derived.map(|derived| derived.conditions[..derived.integral_conditions].to_vec());
    Space::of(
        &engine
            .definition
            .domain
            .narrowed(conditions.unwrap_or_default()),
    )
}

/// Points in every branch of the model.
pub(crate) fn survey<'s>(engine: &Engine, space: &'s Space) -> Result<Survey<'s>> {
    let typed: Vec<Expr> = engine
        .definition
        .source
        .expressions()
        .into_iter()
        .cloned()
        .collect();
    let survey =
        Survey::new(space, space.model_switches(&engine.definition, &[]))?.near_centres(&typed);
    Ok(match engine.definition.distribution() {
        Some(distribution) => survey.with_negative_density(distribution),
        None => survey,
    })
}

pub(crate) fn identities(engine: &Engine) -> Result<Vec<Finding>> {
    let space = regular_space(engine);
    let mut survey = survey(engine, &space)?;
    let prove_all = |symbolic: &Symbolic<'_>| {
        let proofs = IDENTITIES
            .each_ref()
            .map(|identity| (identity.prove)(symbolic));
        Ok((proofs, symbolic.suspects()))
    };
    let (proofs, suspects) =
        with_symbolic(&engine.definition, false, prove_all).unwrap_or_default();
    for suspect in suspects {
        survey = survey.with_probe(suspect);
    }

    let has_many_variables = engine
        .definition
        .distribution()
        .is_some_and(|own| own.variables.len() > 1);
    let mut findings = Vec::new();
    for (identity, is_proved) in IDENTITIES.iter().zip(proofs) {
        let Some(statement) = (identity.statement)(&engine.definition) else {
            continue;
        };
        // The algebra takes each function to be defined, so the first is tested even when proved, if that is cheap.
        if is_proved && (!findings.is_empty() || has_many_variables) {
            findings.push(Finding::upheld(statement, Evidence::Proved));
            continue;
        }

        // With covariates, a far point may be one that no data would reach.
        let is_confined = !engine.definition.domain.covariates.is_empty();
        let effort = if is_confined {
            Effort::ORDINARY
        } else {
            identity.effort
        };
        let outcome = compare(&survey, effort, |trial| (identity.test)(engine, trial));

        findings.push(Finding::of(statement, is_proved, &outcome));
        if findings[0].verdict == Verdict::Failed {
            break;
        }
    }
    Ok(findings)
}

impl Symbolic<'_> {
    /// Formulas that change sign where the model may fail: where its total leaves 1, or its metric is indefinite.
    fn suspects(&self) -> Vec<Expr> {
        let mut found: Vec<Expr> = self.excess_of_total().into_iter().collect();
        if self.domain.dimension <= MAX_CURVED && !prove_definiteness(self) {
            let rows = self.primitive(Part::METRIC).rows();
            for size in 1..=rows.len() {
                let corner = rows[..size]
                    .iter()
                    .map(|row| row[..size].to_vec())
                    .collect();
                found.extend(
                    linear::solve(corner, Exact::pivot_merit)
                        .and_then(|(_, minor)| minor.to_plain_expr()),
                );
            }
        }
        found
    }
}
