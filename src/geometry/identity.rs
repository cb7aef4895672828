//! Checks of the identities that every geometry obeys, and of formulas that a user claims.

use serde::{Deserialize, Serialize};

use super::engine::{Engine, Method};
use super::evaluate::{Design, Query, Values, natural_size};
use super::quantity::{Indices, Part, Quantity, Shape, Symmetry};
use super::symbolic::{Symbolic, with_symbolic};
use super::tensor::Tensor;
use crate::algebra::Exact;
use crate::definition::{Point, Source};
use crate::error::{Error, ErrorKind, Result, unknown};
use crate::expr::printer::{decimal, rounded};
use crate::expr::{self, Expr, Resolver, greek};
use crate::numeric::{Random, Tape, linear};
use crate::special::{Ball, Field, Real};

const POINTS: usize = 3;
const CLAIM_POINTS: usize = 8;
const RIEMANN: Part = Part::Is(Quantity::Riemann);
const SCALAR: Part = Part::Is(Quantity::ScalarCurvature);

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
    /// A counterexample, or the reason why it was skipped.
    pub detail: Option<String>,
    /// The right formula, where a claimed one is wrong and there is a closed form.
    pub correction: Option<Expr>,
}

fn finding(statement: &str, is_proved: bool, test: Result<()>) -> Finding {
    let verdict = match &test {
        Err(error) if matches!(error.kind(), ErrorKind::NotComputed | ErrorKind::Limit) => {
            if is_proved {
                Verdict::Proved
            } else {
                Verdict::Skipped
            }
        }
        Err(_) => Verdict::Failed,
        Ok(()) if is_proved => Verdict::Proved,
        Ok(()) => Verdict::Tested,
    };
    Finding {
        statement: statement.into(),
        verdict,
        detail: test.err().filter(|_| verdict != Verdict::Proved).map(|error| error.message().into()),
        correction: None,
    }
}

fn triples(n: usize) -> impl Iterator<Item = [usize; 3]> {
    Shape(&[1, 1, 1], Symmetry::None).distinct(n).map(|at| [at[0], at[1], at[2]])
}

/// Each identity as residuals that must vanish, over formulas or numbers, with the indices that give their size.
fn duality<F: Field>(
    gamma: &Tensor<F>,
    dual: &Tensor<F>,
    slope: impl Fn(usize, usize, usize) -> F,
) -> Vec<(F, Indices)> {
    triples(gamma.dimension())
        .map(|[i, j, k]| (slope(i, j, k) - &gamma[[i, j, k]] - &dual[[i, k, j]], [i, j, k][..].into()))
        .collect()
}

fn cubic_symmetry<F: Field>(gamma: &Tensor<F>, dual: &Tensor<F>, cubic: &Tensor<F>) -> Vec<(F, Indices)> {
    triples(gamma.dimension()).map(|at| (dual[at].clone() - &gamma[at] - &cubic[at], at[..].into())).collect()
}

fn dual_curvature<F: Field>(own: &[Tensor<F>], dual: &[Tensor<F>]) -> Vec<(F, Indices)> {
    let entries = RIEMANN
        .shape()
        .distinct(own[0].dimension())
        .map(|at| (own[0].get(&at).clone() + &dual[0][[at[0], at[1], at[3], at[2]]], at));
    entries.chain([(own[1][[]].clone() - &dual[1][[]], Indices::new())]).collect()
}

fn proofs(symbolic: &Symbolic<'_>) -> [bool; 6] {
    let [metric, gamma, dual, cubic] = Quantity::DEFAULT.map(|quantity| symbolic.primitive(Part::Is(quantity)));
    let (n, vanish) =
        (metric.dimension(), |residuals: Vec<(Exact<'_>, Indices)>| residuals.iter().all(|pair| pair.0.is_zero()));
    let is_sound = symbolic.is_proved.get() && metric.entries().iter().all(|entry| entry.is_known())
        || symbolic.family.as_ref().is_some_and(|family| family.is_proved);
    let minor = |size: usize| {
        linear::solve(metric.rows()[..size].iter().map(|row| row[..size].to_vec()).collect(), |pivot| {
            pivot.is_positive().then_some(0.0)
        })
    };
    let is_fisher = matches!(&symbolic.simplified, Source::Distribution(_, functional) if functional.is_kl());
    let curvature = |sign: i32| symbolic.tensors(&[RIEMANN, SCALAR], &(Expr::symbol("#alpha") * sign)).ok();
    [
        is_sound,
        symbolic.family.as_ref().is_some_and(|family| family.is_proved && family.is_regular),
        is_fisher || minor(n).is_some_and(|(_, determinant)| determinant.is_positive()),
        vanish(duality(&gamma, &dual, |i, j, k| metric[[j, k]].derivative(symbolic.parameter(i)))),
        vanish(cubic_symmetry(&gamma, &dual, &cubic)),
        n <= 4 && curvature(1).zip(curvature(-1)).is_some_and(|(own, dual)| vanish(dual_curvature(&own, &dual))),
    ]
}

impl Engine {
    /// Seeded points at which the formulas' conditions hold, each with a row of covariates.
    pub(super) fn trial_points(&self, count: usize, widening: f64) -> Result<Vec<(Point, Design)>> {
        let conditions = self
            .formulas(&Quantity::DEFAULT.map(Part::Is), &0.into())
            .map(|derived| derived.conditions.clone())
            .unwrap_or_default();
        let (domain, mut random) = (self.definition.domain.narrowed(conditions), Random::new(11));
        (0..count)
            .map(|index| {
                Ok((domain.sample(&mut random, 1.0 + widening * index as f64)?, domain.sample_design(&mut random)))
            })
            .collect()
    }

    pub(crate) fn identities(&self) -> Result<Vec<Finding>> {
        let (domain, points) = (&self.definition.domain, self.trial_points(POINTS, 0.2)?);
        let proved = with_symbolic(&self.definition, false, |symbolic| Ok(proofs(symbolic))).unwrap_or_default();
        let everywhere = |test: &dyn Fn(&Point, &Design) -> Result<()>| {
            points.iter().try_for_each(|(point, design)| {
                test(point, design)
                    .map_err(|error| error.in_context(format_args!("at {}", domain.describe(&point.values))))
            })
        };
        let numbers = |parts: &[Part], alpha: i64, point: &Point, design: &Design| {
            self.numeric_values(
                &Query { alpha: &Expr::fraction(alpha, 2), design: Some(design), ..Query::new(parts, point) },
                None,
            )
        };
        let balls = |values: &Values| {
            values.tensors.iter().map(|tensor| tensor.map(|value| Ball::exact(*value))).collect::<Vec<_>>()
        };
        let vanish = |residuals: Vec<(Ball, Indices)>, values: &Values| {
            let largest = values
                .tensors
                .iter()
                .flat_map(Tensor::entries)
                .fold(0.0, |largest: f64, entry| largest.max(entry.abs()));
            let size = |at: &Indices| at.iter().map(|index| values.units[*index]).sum::<f64>().exp2().max(largest);
            match residuals.iter().find(|(residual, at)| residual.mid().abs() > 1e-6 * size(at)) {
                Some((residual, _)) => Err(Error::new(
                    ErrorKind::Disagreement,
                    format!("it fails by {}", decimal(rounded(residual.mid(), 3))),
                )),
                None => Ok(()),
            }
        };
        let soundness = everywhere(&|point, design| {
            self.check_soundness(&Query { design: Some(design), ..Query::new(&[], point) })
        });
        let first = match &self.definition.source {
            Source::Distribution(..) => "p ≥ 0 and ∫p = 1; D = 0 and ∂D = 0 on the diagonal",
            Source::Metric(_) => "g is symmetric",
            _ => "D = 0 and ∂D = 0 on the diagonal",
        };
        let mut findings = vec![finding(first, proved[0], soundness)];
        if findings[0].verdict == Verdict::Failed {
            return Ok(findings);
        }
        if self.definition.distribution().is_some_and(|distribution| distribution.probabilities.is_none()) {
            // Quadrature refuses a connection unless these hold.
            findings.push(finding(
                "E[l_i] = 0 and E[l_i l_j] = -E[l_ij]",
                proved[1],
                everywhere(&|point, design| numbers(&[Part::GAMMA], 0, point, design).map(drop)),
            ));
        }
        findings.push(finding(
            "g is positive semidefinite",
            proved[2],
            everywhere(&|point, design| numbers(&[Part::METRIC], 0, point, design)?.signature.require_definite()),
        ));
        let connections = [Part::GAMMA, Part::GAMMA_DUAL, Part::CUBIC];
        let by_differences = |point: &Point, design: &Design| {
            let values = numbers(&connections, 0, point, design)?;
            let slope = |i: usize| {
                let step = 1e-3 * (-values.units[i]).exp2().min(point.values[i].abs().max(0.1));
                let metric = |multiple: f64| {
                    let moved: Vec<f64> = point
                        .values
                        .iter()
                        .enumerate()
                        .map(|(k, value)| if k == i { value + multiple * step } else { *value })
                        .collect();
                    numbers(&[Part::METRIC], 0, &Point::new(moved), design).map(|values| values.tensors[0].matrix())
                };
                Ok(((metric(1.0)? - metric(-1.0)?) * 8.0 - metric(2.0)? + metric(-2.0)?) / (12.0 * step))
            };
            let (slopes, tensors) = ((0..domain.dimension).map(slope).collect::<Result<Vec<_>>>()?, balls(&values));
            vanish(duality(&tensors[0], &tensors[1], |i, j, k| Ball::exact(slopes[i][(j, k)])), &values)
        };
        findings.push(finding("∂_i g_jk = Γ_ijk + Γ̃_ikj, so that T = ∇g", proved[3], everywhere(&by_differences)));
        let symmetry = |point: &Point, design: &Design| {
            numbers(&connections, 0, point, design).and_then(|values| {
                vanish(cubic_symmetry(&balls(&values)[0], &balls(&values)[1], &balls(&values)[2]), &values)
            })
        };
        findings.push(finding("T = Γ̃ - Γ is symmetric in all its indices", proved[4], everywhere(&symmetry)));
        let curvature = |point: &Point, design: &Design| {
            let [own, dual] = [1, -1].map(|alpha| {
                numbers(&[RIEMANN, SCALAR], alpha, point, design).map_err(|error| Error::not_computed(error.message()))
            });
            own.and_then(|own| vanish(dual_curvature(&balls(&own), &balls(&dual?)), &own))
        };
        findings.push(finding(
            "R^(α)_ijkl = -R^(-α)_ijlk, and the scalar curvature is even in α",
            proved[5],
            everywhere(&curvature),
        ));
        Ok(findings)
    }

    /// Judges `claimed` as the formula for one entry.
    pub(crate) fn judge(&self, claim: &Claim, alpha: &Expr) -> Result<Finding> {
        let (domain, parts) = (&self.definition.domain, [Part::Is(claim.quantity)]);
        let formula = match self.formulas(&parts, alpha) {
            Err(error) if error.kind() != ErrorKind::NotComputed => return Err(error),
            derived => derived.ok().and_then(|derived| derived.part(parts[0])?.get(&claim.indices).clone()),
        };
        let algebra = domain.algebra(500_000, false);
        let is_proved =
            formula.as_ref().is_some_and(|formula| algebra.import(formula).equals(algebra.import(&claim.formula)));
        let (tape, mut agreed) =
            (Tape::compile(std::slice::from_ref(&claim.formula), &[domain.names(), alpha.symbols()].concat()), 0);
        let mut outcome = Ok(());
        for (index, (point, design)) in
            self.trial_points(if is_proved { 0 } else { CLAIM_POINTS }, 0.3)?.iter().enumerate()
        {
            let quarters = index as i64 - 3;
            let own_alpha = if alpha.symbols().is_empty() { alpha.clone() } else { Expr::fraction(quarters, 4) };
            let Ok(values) = self
                .values(&Query { alpha: &own_alpha, design: Some(design), ..Query::new(&parts, point) }, Method::Auto)
            else {
                continue;
            };
            let (right, scale) =
                (*values.tensors[0].get(&claim.indices), natural_size(parts[0], &claim.indices, &values.units));
            let claimed = tape
                .accurately(&[&point.values[..], &design.rows[0].0, &[quarters as f64 / 4.0]].concat(), &|_| scale)
                .map(|values| values[0]);
            if !claimed.as_ref().is_ok_and(|claimed| (claimed - right).abs() <= 2e-9 * right.abs().max(scale.exp2())) {
                let place = domain.describe(&point.values)
                    + &alpha.symbols().iter().map(|name| format!(", {name} = {own_alpha}")).collect::<String>();
                let claimed = claimed.map_or("undefined".into(), |claimed| decimal(rounded(claimed, 10)));
                outcome = Err(Error::new(
                    ErrorKind::Disagreement,
                    format!("at {place} the claim is {claimed}, but the value is {}", decimal(rounded(right, 10))),
                ));
                break;
            }
            agreed += 1;
        }
        if outcome.is_ok() && !is_proved && agreed < POINTS {
            return Err(Error::not_computed(format!(
                "`{}` could not be computed at enough points to test the claim",
                claim.quantity
            )));
        }
        Ok(Finding { correction: formula.filter(|_| outcome.is_err()), ..finding(&claim.text, is_proved, outcome) })
    }
}

/// `quantity[i][j] = formula`, with indices as names or as numbers from 0.
pub(crate) struct Claim {
    text: String,
    pub quantity: Quantity,
    indices: Indices,
    formula: Expr,
}

impl Claim {
    pub(crate) fn read(text: &str, definition: &crate::definition::Definition, alpha: &Expr) -> Result<Self> {
        let shape = || {
            Error::input(format!("`{text}` is not a claim"))
                .with_hint("write it as `metric[1][1] = 2/sigma^2` or `metric[mu,sigma] = 0`")
        };
        let (left, right) = text.split_once('=').ok_or_else(shape)?;
        let mut words = left.split(['[', ']', ',']).map(str::trim).filter(|word| !word.is_empty());
        let (quantity, parameters): (Quantity, _) =
            (words.next().ok_or_else(shape)?.parse()?, definition.domain.parameters());
        let index = |word: &str| match word.parse::<usize>() {
            Ok(index) if index < parameters.len() => Ok(index),
            Ok(index) => Err(Error::input(format!(
                "the index {index} is out of range: indices run from 0 to {}",
                parameters.len() - 1
            ))),
            Err(_) => parameters
                .iter()
                .position(|name| **name == *word || greek::lettered(name).as_deref() == Some(word))
                .ok_or_else(|| unknown("parameter", word, &parameters.iter().map(|name| &**name).collect::<Vec<_>>())),
        };
        let indices: Indices = words.map(index).collect::<Result<_>>()?;
        if indices.len() != quantity.shape().0.len() {
            return Err(Error::input(format!(
                "`{quantity}` has {} indices, not {}",
                quantity.shape().0.len(),
                indices.len()
            )));
        }
        let formula = Resolver::read(
            expr::Source { label: "the claim", text: right.trim() },
            &definition.vocabulary.with(&alpha.symbols()),
        )?;
        Ok(Self { text: text.trim().into(), quantity, indices, formula })
    }
}
