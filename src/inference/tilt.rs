//! The i-projection onto linear constraints, which is an exponential tilt.
//!
//! Newton's method minimises the [`cumulants`](super::cumulants)' A(t), whose least value is minus the divergence. That
//! there is no tilt is said only on a proof of [`feasibility`](super::feasibility), never because the search failed.

use std::cmp::Ordering;

use nalgebra::DVector;

use super::ascent::damped_solve;
use super::budget::{Allowance, Budget};
use super::cumulants::{Cumulants, Generator, Givens};
use super::feasibility::{Feasibility, Supremum};
use super::maximum::Precision;
use crate::definition::stored::Version;
use crate::definition::{Distribution, Inequality};
use crate::error::{Cause, Error, Result};
use crate::expr::printer::{decimal, rounded};
use crate::expr::{Comparison, Expr, Func, Name, Node};
use crate::tape::TOLERANCE;

const MAX_CONSTRAINTS: usize = 16;
const MAX_ITERATIONS: usize = 200;
const MAX_TRIALS: i32 = 24;
/// Each trial step is this share of the one before.
const BACKTRACK: f64 = 0.3;
const ARMIJO: f64 = 1e-4;
/// The first trust radius, in deviations of the statistics, and the factor by which it grows.
const TRUST: f64 = 8.0;
/// The multiplier with which a search starts, if the statistics have no variance before the tilt.
const FIRST_PUSH: f64 = 0.1;
/// The share of a multiplier below which its step ends the search.
const CONVERGED: f64 = 1e-10;
/// A search whose work is spent still takes this many steps, if they promise less than [`CLOSING_GAIN`].
const MAX_CLOSING_STEPS: usize = 4;
const CLOSING_GAIN: f64 = 1e-2;
/// Beyond this divergence, and at each doubling of it, the multipliers are tried as a proof of infeasibility.
const SUSPECT_DIVERGENCE: f64 = 10.0;
/// A multiple of each whole number up to ten.
const COMMON_DENOMINATOR: f64 = 2520.0;
/// How far a least divergence of zero may be bracketed from it.
const NEGLIGIBLE: f64 = 1e-13;

/// The signs that a constraint lies on the edge of what is feasible, so that multipliers grow for ever. Sizes are in
/// deviations of the statistics, and gains are shares of the divergence.
struct Edge {
    least_size: f64,
    /// The step, as a share of the multipliers.
    least_step: f64,
    /// What is left to gain falls exponentially beside an atom, but only as 1/t beside a plateau.
    atom_gain: f64,
    plateau_gain: f64,
    /// The share of the step that a growing multiplier has.
    growing: f64,
}

const EDGE: Edge = Edge {
    least_size: 5.0,
    least_step: 1e-3,
    atom_gain: 1e-13,
    plateau_gain: 1e-5,
    growing: 1e-4,
};

/// The signs, as for an [`Edge`], of a search that is far from its end, and the multiple of its step to try then.
struct Creep {
    least_size: f64,
    least_step: f64,
    leap: f64,
}

const CREEP: Creep = Creep {
    least_size: 30.0,
    least_step: 0.25,
    leap: 30.0,
};

/// The nearest distribution, in KL(Q‖P), that meets some constraints on its means.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Projection {
    format: Version,
    /// t in Q = P·exp(t·f − A(t)), where each f is a constraint's left side less its right.
    /// They are infinite where Q has a smaller support than P.
    #[serde(with = "crate::definition::stored::extended_list")]
    pub multipliers: Vec<f64>,
    /// KL(Q‖P), which is Sanov's exponent. It is within 10⁻⁹ of itself, or 10⁻¹².
    pub divergence: f64,
}

/// How the search for a tilt ended.
pub(crate) enum Outcome {
    Found(Projection),
    /// The constraint does not hold, and no tilt towards it can be normalised. A little mass far out meets it, so
    /// the divergence comes as near zero as one likes.
    NotAttained,
    /// The least divergence is this, where the tail is too heavy to tilt further.
    AtHeavyTail(f64),
    Infeasible,
}

impl Outcome {
    fn found(multipliers: &DVector<f64>, divergence: f64) -> Self {
        let multipliers = multipliers.iter().map(|t| t + 0.0).collect();
        Self::Found(Projection {
            format: Version,
            multipliers,
            divergence: divergence.max(0.0) + 0.0,
        })
    }

    pub(crate) fn projection(self) -> Result<Projection> {
        match self {
            Self::Found(projection) => Ok(projection),
            Self::Infeasible => Err(Error::nonexistent(
                "the constraints are not feasible: no distribution on this support meets them",
            )),
            Self::NotAttained => Err(Error::nonexistent(
                "the projection does not exist: the tail is too heavy to tilt, so the least divergence, 0, is approached but not reached",
            )),
            Self::AtHeavyTail(least) => Err(Error::not_computed(format!(
                "the projection did not converge: the tail is too heavy to tilt further, and the divergence has the infimum {}",
                decimal(rounded(least, 9))
            ))),
        }
    }

    /// The least divergence over the set.
    pub(crate) fn exponent(self) -> f64 {
        match self {
            Self::Found(projection) => projection.divergence,
            Self::NotAttained => 0.0,
            Self::AtHeavyTail(least) => least,
            Self::Infeasible => f64::INFINITY,
        }
    }
}

/// The left side less the right, without the log(exp(…)) that a likelihood ratio has for a log density.
fn statistic(constraint: &Inequality) -> Expr {
    (&constraint.left - &constraint.right).rewrite(&mut |part| match part.node() {
        Node::Call(Func::Log, outer) if let Node::Call(Func::Exp, inner) = outer[0].node() => {
            inner[0].clone()
        }
        _ => part,
    })
}

/// A distribution times exp(t·f), for statistics f whose means are to be zero, or of one sign.
pub(crate) struct Tilt {
    generator: Generator,
    feasibility: Feasibility,
    comparisons: Vec<Comparison>,
}

impl Tilt {
    /// The density and the constraints may use `names`.
    pub(crate) fn new(
        distribution: &Distribution,
        constraints: &[Inequality],
        names: &[Name],
    ) -> Result<Self> {
        if !(1..=MAX_CONSTRAINTS).contains(&constraints.len()) {
            return Err(Error::limit(format!(
                "a projection takes from 1 to {MAX_CONSTRAINTS} constraints"
            )));
        }

        let multipliers: Vec<Name> = (0..constraints.len())
            .map(|index| format!("#t{index}").into())
            .collect();
        let statistics: Vec<Expr> = constraints.iter().map(statistic).collect();
        Ok(Self {
            generator: Generator::new(distribution, &statistics, &multipliers, names)?,
            feasibility: Feasibility::new(distribution, &statistics, &multipliers, names),
            comparisons: constraints
                .iter()
                .map(|constraint| constraint.comparison)
                .collect(),
        })
    }

    /// The cumulants before any tilt, and the precision that they needed.
    fn untilted(&self, givens: &impl Givens) -> Result<(Cumulants, Precision)> {
        let zero = DVector::zeros(self.comparisons.len());
        let at = |precision| {
            self.generator
                .at(&zero, givens, precision)
                .map(|cumulants| (cumulants, precision))
        };
        match at(Precision::Double) {
            Err(error) if error.cause().is_none() => at(Precision::Raised),
            result => result,
        }
    }

    /// The mean and the variance of the first statistic, before any tilt.
    pub(crate) fn means(&self, givens: &impl Givens) -> Result<(f64, f64)> {
        self.untilted(givens)
            .map(|(cumulants, _)| (cumulants.mean[0], cumulants.covariance[0]))
    }

    /// Whether a multiplier of this sign is ruled out, as it would push a mean the wrong way.
    fn forbids(&self, index: usize, t: f64) -> bool {
        let comparison = self.comparisons[index];
        comparison != Comparison::Equal
            && t != 0.0
            && !comparison.holds(if t > 0.0 {
                Ordering::Greater
            } else {
                Ordering::Less
            })
    }

    /// Each allowed tilt by one statistic, with a multiplier of ±1.
    fn pushes(&self) -> impl Iterator<Item = DVector<f64>> {
        let count = self.comparisons.len();
        let signed = (0..count).flat_map(|axis| [(axis, -1.0), (axis, 1.0)]);
        signed
            .filter(|(axis, sign)| !self.forbids(*axis, *sign))
            .map(move |(axis, sign)| {
                DVector::from_fn(count, |k, _| if k == axis { sign } else { 0.0 })
            })
    }

    /// Whether there is one constraint, and no tilt of this sign can be normalised.
    fn is_heavy_towards(&self, sign: f64, givens: &impl Givens) -> bool {
        self.comparisons.len() == 1
            && !self.forbids(0, sign)
            && self
                .feasibility
                .has_heavy_tail(&DVector::from_element(1, sign), givens)
    }

    pub(crate) fn solve(&self, givens: &impl Givens) -> Result<Outcome> {
        if self
            .pushes()
            .any(|push| self.feasibility.rules_out(&push, givens))
        {
            return Ok(Outcome::Infeasible);
        }

        let budget = Budget::for_unknowns(self.comparisons.len());
        let error = match self.untilted(givens) {
            Ok((here, precision)) => {
                let mean = here.mean[0];
                if mean.abs() > here.mean_errors[0] && self.is_heavy_towards(-mean.signum(), givens)
                {
                    return Ok(Outcome::NotAttained);
                }
                return Search::new(
                    self,
                    givens,
                    &budget,
                    DVector::zeros(self.comparisons.len()),
                    here,
                    precision,
                )
                .run();
            }
            Err(error) => error,
        };

        // The statistics have no variance, so a heavy tail must first be tilted down.
        for t in self.pushes().map(|push| push * FIRST_PUSH) {
            if !budget.is_spent()
                && let Ok(here) = budget.charge(|| self.generator.at(&t, givens, Precision::Double))
            {
                return Search::new(self, givens, &budget, t, here, Precision::Double).run();
            }
        }
        if self
            .pushes()
            .all(|push| self.is_heavy_towards(push[0], givens))
        {
            return Ok(Outcome::AtHeavyTail(0.0));
        }
        Err(Error::not_computed(
            "the projection did not converge: no tilt was found under which the constraints have a mean and a variance",
        )
        .with_hint(error.message()))
    }
}

/// Newton's step.
struct Step {
    change: DVector<f64>,
    /// How far the errors of the means may have moved each component.
    errors: DVector<f64>,
    /// Twice the fall in A that it promises.
    gain: f64,
}

/// The limit of the divergence, as it was estimated at multipliers of some size.
#[derive(Clone, Copy)]
struct Extrapolation {
    size: f64,
    limit: f64,
}

/// The state of Newton's method.
struct Search<'a, G> {
    tilt: &'a Tilt,
    givens: &'a G,
    t: DVector<f64>,
    here: Cumulants,
    precision: Precision,
    /// The deviations of the statistics at the start, which are the units of the multipliers.
    deviations: DVector<f64>,
    trust: f64,
    budget: &'a Budget,
    allowance: Allowance<'a>,
    previous: Option<Extrapolation>,
    /// Why the latest trial step that failed had no value.
    obstacle: Option<Error>,
}

impl<'a, G: Givens> Search<'a, G> {
    fn new(
        tilt: &'a Tilt,
        givens: &'a G,
        budget: &'a Budget,
        t: DVector<f64>,
        here: Cumulants,
        precision: Precision,
    ) -> Self {
        // A variance that is far below the square of its mean is lost in rounding.
        let deviation = |k: usize, _| {
            here.covariance[(k, k)]
                .abs()
                .sqrt()
                .max(1e-9 * here.mean[k].abs())
        };
        let deviations = DVector::from_fn(t.len(), deviation);
        let allowance = Allowance::new(budget);
        Self {
            tilt,
            givens,
            t,
            here,
            precision,
            deviations,
            trust: TRUST,
            budget,
            allowance,
            previous: None,
            obstacle: None,
        }
    }

    fn size(&self, t: &DVector<f64>) -> f64 {
        t.component_mul(&self.deviations).amax()
    }

    /// A lower bound on the least divergence.
    fn divergence(&self) -> f64 {
        -self.here.value
    }

    /// On the multipliers that are free to move.
    fn newton(&self) -> Option<Step> {
        let Cumulants {
            mean,
            mean_errors,
            covariance,
            ..
        } = &self.here;
        let is_held = |k: usize, change: f64| self.t[k] == 0.0 && self.tilt.forbids(k, change);
        let mut free: Vec<usize> = (0..self.t.len())
            .filter(|k| !is_held(*k, -mean[*k]))
            .collect();

        loop {
            let solve = |right: &DVector<f64>| {
                let mut whole = DVector::zeros(self.t.len());
                if !free.is_empty() {
                    let matrix = covariance.select_rows(&free).select_columns(&free);
                    for (k, part) in
                        free.iter()
                            .zip(&damped_solve(&matrix, &right.select_rows(&free), 0.0)?)
                    {
                        whole[*k] = *part;
                    }
                }
                Some(whole)
            };

            let change = solve(&-mean)?;
            if let Some(place) = free.iter().position(|k| is_held(*k, change[*k])) {
                free.remove(place);
                continue;
            }

            let mut errors = DVector::zeros(self.t.len());
            for k in &free {
                errors += solve(&DVector::from_fn(self.t.len(), |axis, _| {
                    f64::from(axis == *k) * mean_errors[*k]
                }))?
                .abs();
            }
            return Some(Step {
                gain: -change.dot(mean),
                change,
                errors,
            });
        }
    }

    /// A step that is short in deviations shows nothing, since a faint tail can make those huge. So each multiplier
    /// must have stopped moving, or its constraint must hold as nearly as can be told.
    fn has_converged(&self, step: &Step) -> bool {
        let noise = &self.here.mean_errors
            + self.here.covariance.abs() * self.t.abs() * (4.0 * f64::EPSILON);
        let is_still = step.gain <= CONVERGED * self.divergence().max(0.0) + self.here.value_error;
        (0..self.t.len()).all(|k| {
            (is_still && step.change[k].abs() <= CONVERGED * self.t[k].abs())
                || self.here.mean[k].abs() <= noise[k]
        })
    }

    /// Whether the end of `step` is known to the promised accuracy.
    fn is_resolved(&self, step: &Step) -> bool {
        let Cumulants {
            value_error,
            mean,
            mean_errors,
            ..
        } = &self.here;
        let is_decided = |k: usize| self.t[k] != 0.0 || mean[k].abs() >= mean_errors[k];

        (0..self.t.len()).all(is_decided)
            && value_error + step.change.abs().dot(mean_errors) <= TOLERANCE * self.divergence()
            && self.size(&step.errors) <= TOLERANCE * self.size(&self.t)
    }

    /// Goes on in raised precision, unless that is in use or cannot be had.
    fn raise_precision(&mut self) -> bool {
        if self.precision == Precision::Raised {
            return false;
        }
        self.precision = Precision::Raised;
        self.cumulants(&self.t).map(|here| self.here = here).is_ok()
    }

    fn cumulants(&self, t: &DVector<f64>) -> Result<Cumulants> {
        self.budget
            .charge(|| self.tilt.generator.at(t, self.givens, self.precision))
    }

    /// Where the divergence tends, if what is left to gain falls exponentially in t, or as a power of it.
    fn limit(&self, step: &Step) -> f64 {
        self.divergence() + step.gain / (1.0 - self.size(&step.change) / self.size(&self.t))
    }

    fn has_settled(&self, step: &Step) -> bool {
        let size = self.size(&self.t);
        let divergence = self.divergence();
        // The error of that limit falls at least as 1/t.
        let is_steady = |earlier: Extrapolation| {
            size > earlier.size
                && (self.limit(step) - earlier.limit).abs() * earlier.size
                    <= TOLERANCE * divergence * (size - earlier.size)
        };

        let is_plateau = self.size(&step.change) > CREEP.least_step * size
            && step.gain < EDGE.plateau_gain * divergence;
        step.gain < EDGE.atom_gain * divergence
            || (is_plateau && self.previous.is_some_and(is_steady))
    }

    /// The end of the search, if some multipliers grow for ever while the divergence settles.
    fn edge(&self, step: &Step) -> Option<Outcome> {
        let size = self.size(&self.t);
        let stride = self.size(&step.change);
        if size < EDGE.least_size
            || !(EDGE.least_step * size..size).contains(&stride)
            || !self.has_settled(step)
        {
            return None;
        }

        let grows = |k: usize| (step.change[k] * self.deviations[k]).abs() > EDGE.growing * stride;
        let signs = DVector::from_fn(self.t.len(), |k, _| {
            if grows(k) {
                step.change[k].signum()
            } else {
                0.0
            }
        });
        // One multiplier stops growing if its statistic can pass its target, however seldom.
        if signs.lp_norm(1) == 1.0
            && self.tilt.feasibility.supremum(&signs, self.givens) == Supremum::Positive
        {
            return None;
        }

        let limit = DVector::from_fn(self.t.len(), |k, _| {
            if grows(k) {
                signs[k] * f64::INFINITY
            } else {
                self.t[k]
            }
        });
        Some(Outcome::found(&limit, self.limit(step)))
    }

    /// Moves along `step` by backtracking, and says whether it could.
    fn advance(&mut self, step: &Step) -> bool {
        // Where A falls as a power of t, Newton's step only doubles t, so a longer one is tried.
        let size = self.size(&self.t);
        let stride = self.size(&step.change);
        let is_creeping = size > CREEP.least_size
            && stride > CREEP.least_step * size
            && step.change.dot(&self.t) > 0.0;
        let reach = if is_creeping && self.obstacle.is_none() {
            CREEP.leap
        } else {
            1.0
        };
        let cut = (self.trust / stride).min(reach);
        self.obstacle = None;

        for trial in 0..MAX_TRIALS {
            let mut next = &self.t + &step.change * (cut * BACKTRACK.powi(trial));
            for (k, multiplier) in next.iter_mut().enumerate() {
                if self.tilt.forbids(k, *multiplier) {
                    *multiplier = 0.0;
                }
            }
            if next == self.t || (trial > 0 && self.allowance.is_overdrawn()) {
                break;
            }

            match self.cumulants(&next) {
                Ok(there) => {
                    let rounding = 4.0 * f64::EPSILON * self.here.value.abs();
                    let noise = self.here.value_error + there.value_error + rounding;
                    if there.value
                        <= self.here.value + ARMIJO * (&next - &self.t).dot(&self.here.mean) + noise
                    {
                        self.trust *= if trial == 0 && cut < reach {
                            TRUST
                        } else {
                            1.0
                        };
                        self.t = next;
                        self.here = there;
                        return true;
                    }
                }
                Err(error) => self.obstacle = Some(error),
            }
        }
        false
    }

    /// Whether A is proved infinite so near that, being convex, it has no more to lose before there.
    fn is_at_heavy_tail(&self) -> bool {
        // An integral that ran out of work would only do so again.
        if self.t.len() > 1
            || self
                .obstacle
                .as_ref()
                .is_none_or(|error| error.cause() == Some(Cause::Exhausted))
        {
            return false;
        }

        let slack = (TOLERANCE * self.divergence()).max(NEGLIGIBLE);
        let beyond = self.t.add_scalar(-slack / self.here.mean[0]);
        beyond[0].is_finite() && self.tilt.generator.diverges_at(&beyond, self.givens)
    }

    /// Where statistics cancel, the proof needs multipliers in an exact ratio, so simple ratios are tried too.
    fn proves_infeasible(&self) -> bool {
        if self.t.len() == 1 || self.t.amax() == 0.0 {
            return false;
        }

        let simplified = self
            .t
            .map(|t| (t / self.t.amax() * COMMON_DENOMINATOR).round());
        [&self.t, &simplified]
            .into_iter()
            .any(|t| self.tilt.feasibility.rules_out(t, self.givens))
    }

    fn run(mut self) -> Result<Outcome> {
        let mut suspect = SUSPECT_DIVERGENCE;
        let mut closing_steps = 0;

        for _ in 0..MAX_ITERATIONS {
            let Some(step) = self.newton() else { break };
            if let Some(outcome) = self.edge(&step) {
                if self.here.value_error > TOLERANCE * self.divergence() && self.raise_precision() {
                    continue;
                }
                return Ok(outcome);
            }
            if self.has_converged(&step) {
                if !self.is_resolved(&step) && self.raise_precision() {
                    continue;
                }
                let t = (&self.t + &step.change).zip_map(&step.errors, |t, error| {
                    if t.abs() < error { 0.0 } else { t }
                });
                return Ok(Outcome::found(&t, self.divergence() + step.gain / 2.0));
            }

            if self.divergence() > suspect {
                suspect = 2.0 * self.divergence();
                if self.proves_infeasible() {
                    return Ok(Outcome::Infeasible);
                }
            }

            // So near the end, a few more of Newton's steps reach it.
            if self.allowance.is_over() {
                if step.gain > CLOSING_GAIN || closing_steps == MAX_CLOSING_STEPS {
                    break;
                }
                closing_steps += 1;
            }
            self.previous = Some(Extrapolation {
                size: self.size(&self.t),
                limit: self.limit(&step),
            });
            if self.advance(&step) {
                self.allowance.end_iteration();
                continue;
            }
            if self.is_at_heavy_tail() {
                return Ok(Outcome::AtHeavyTail(self.divergence().max(0.0)));
            }
            if self.budget.is_spent() || !self.raise_precision() {
                break;
            }
        }

        if self.proves_infeasible() {
            Ok(Outcome::Infeasible)
        } else if self.is_at_heavy_tail() {
            Ok(Outcome::AtHeavyTail(self.divergence().max(0.0)))
        } else {
            Err(self.refusal())
        }
    }

    fn refusal(self) -> Error {
        let least = decimal(rounded(self.divergence().max(0.0), 3));
        let stop = match &self.obstacle {
            Some(error) if error.cause() == Some(Cause::Diverges) => {
                "a tail is too heavy for the next step"
            }
            Some(_) => "the integrals for the next step could not be computed",
            None => "it was still rising",
        };
        Error::not_computed(format!(
            "the projection did not converge: the divergence reached {least}, and {stop}"
        ))
    }
}
