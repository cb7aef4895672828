//! Newton's method on the convex function A(t), with a trust region and backtracking.
//!
//! The multiplier of an inequality may have only one sign. One that is at zero, and would go the other way, is held there
//! while the rest move, and each trial is projected back onto the allowed signs (Bertsekas, 1982).

use nalgebra::DVector;

use super::cumulants::{Cumulants, SymbolValues};
use super::edge::Standing;
use super::feasibility::Supremum;
use super::outcome::Outcome;
use super::problem::Tilt;
use crate::budget;
use crate::error::{Cause, Error, Result};
use crate::expr::printer::{decimal, rounded};
use crate::inference::point::along_axis;
use crate::inference::precision::Precision;
use crate::inference::work::{RunLimit, SearchLimit};
use crate::numeric::line_search::{Backtracking, Trial, Verdict, meets_armijo};
use crate::numeric::linear::damped_solve;
use crate::tape::TOLERANCE;

const MAX_ITERATIONS: usize = 200;
/// The share of a multiplier below which its step ends the search. It is a tenth of what is promised.
const CONVERGED: f64 = 1e-10;
/// The relative error of a few operations on doubles.
const ROUNDING: f64 = 4.0 * f64::EPSILON;
/// A deviation is taken as at least this share of its mean, since a smaller one is lost in rounding.
const LEAST_DEVIATION: f64 = 1e-9;

/// Each trial is an integral, so the steps shrink fast.
const BACKTRACKING: Backtracking = Backtracking {
    shrink: 0.3,
    trials: 24,
};
/// The first trust radius, and the factor by which it grows when a step that it cut short succeeds. It bounds each
/// multiplier's change times its statistic's standard deviation.
const FIRST_RADIUS: f64 = 8.0;
const RADIUS_GROWTH: f64 = 8.0;
/// The multiple of Newton's step that is tried first where A falls as a power of t.
const POWER_LAW_LEAP: f64 = 30.0;

/// A search whose work is spent still takes this many steps, if each promises less than this gain.
const MAX_CLOSING_STEPS: usize = 4;
const CLOSING_GAIN: f64 = 1e-2;

/// Beyond this divergence, and at each doubling of it, the multipliers are tried as a proof of infeasibility.
const SUSPECT_DIVERGENCE: f64 = 10.0;
/// The least multiple of each whole number up to ten. Ratios of multipliers are rounded to fractions over it.
const COMMON_DENOMINATOR: f64 = 2520.0;
/// At an edge, a multiplier is growing for ever if it has more than this share of the step.
const GROWING_SHARE: f64 = 1e-4;
/// The error that is allowed in an infimum of zero.
const NEGLIGIBLE: f64 = 1e-13;

/// Where a search begins.
pub(super) struct Start {
    pub t: DVector<f64>,
    pub cumulants: Cumulants,
    pub precision: Precision,
}

/// Newton's step.
struct Step {
    change: DVector<f64>,
    /// How far the errors of the means may have moved each component.
    errors: DVector<f64>,
    /// Twice the fall in A that it promises: the square of Newton's decrement.
    gain: f64,
}

/// The end of a step that lowered A enough.
struct Lower {
    t: DVector<f64>,
    cumulants: Cumulants,
}

/// What the loop does after an iteration.
enum Next {
    Iterate,
    Finish(Outcome),
    GiveUp,
}

/// The state of one search.
pub(super) struct Newton<'a, S> {
    tilt: &'a Tilt,
    symbols: &'a S,
    t: DVector<f64>,
    /// The cumulants at `t`.
    here: Cumulants,
    precision: Precision,
    /// The statistics' standard deviations at the start. Their reciprocals are the units of the multipliers.
    deviations: DVector<f64>,
    /// The greatest [size](Self::size) of a step.
    trust_radius: f64,
    /// How the last iteration that tried a step stood, against which a limit at an edge is confirmed.
    previous: Option<Standing>,
    /// Why a trial of the latest line search had no value, if one had none.
    obstacle: Option<Error>,
    /// The divergence at which infeasibility is next suspected.
    suspect_divergence: f64,
    search_limit: &'a SearchLimit,
    run_limit: RunLimit<'a>,
    /// The steps that were taken after `run_limit` was over.
    closing_steps: usize,
}

impl<'a, S: SymbolValues> Newton<'a, S> {
    pub(super) fn new(
        tilt: &'a Tilt,
        symbols: &'a S,
        limit: &'a SearchLimit,
        start: Start,
    ) -> Self {
        let here = start.cumulants;
        let deviations = DVector::from_fn(tilt.count(), |k, _| {
            let least = LEAST_DEVIATION * here.mean[k].abs();
            here.covariance[(k, k)].abs().sqrt().max(least)
        });

        Self {
            tilt,
            symbols,
            t: start.t,
            here,
            precision: start.precision,
            deviations,
            trust_radius: FIRST_RADIUS,
            previous: None,
            obstacle: None,
            suspect_divergence: SUSPECT_DIVERGENCE,
            search_limit: limit,
            run_limit: RunLimit::new(limit),
            closing_steps: 0,
        }
    }

    pub(super) fn run(mut self) -> Result<Outcome> {
        for _ in 0..MAX_ITERATIONS {
            budget::check()?;
            match self.iterate() {
                Next::Iterate => {}
                Next::Finish(outcome) => return Ok(outcome),
                Next::GiveUp => break,
            }
        }

        budget::check()?;
        if self.proves_infeasible() {
            return Ok(Outcome::Infeasible);
        }
        self.at_heavy_tail().ok_or_else(|| self.refusal())
    }

    fn iterate(&mut self) -> Next {
        let Some(step) = self.step() else {
            return Next::GiveUp;
        };
        let standing = Standing {
            size: self.size(&self.t),
            step_size: self.size(&step.change),
            divergence: self.divergence(),
            gain: step.gain,
        };

        if let Some(outcome) = self.at_edge(&step, &standing) {
            if self.here.value_error > TOLERANCE * self.divergence() && self.raise_precision() {
                return Next::Iterate;
            }
            return Next::Finish(outcome);
        }
        if self.has_converged(&step) {
            if !self.is_accurate(&step) && self.raise_precision() {
                return Next::Iterate;
            }
            return Next::Finish(self.at_end_of(&step));
        }

        if self.divergence() > self.suspect_divergence {
            self.suspect_divergence = 2.0 * self.divergence();
            if self.proves_infeasible() {
                return Next::Finish(Outcome::Infeasible);
            }
        }
        if self.run_limit.is_over() {
            if step.gain > CLOSING_GAIN || self.closing_steps == MAX_CLOSING_STEPS {
                return Next::GiveUp;
            }
            self.closing_steps += 1;
        }

        self.previous = Some(standing);
        if self.advance(&step, &standing) {
            self.run_limit.end_iteration();
            return Next::Iterate;
        }
        self.without_step()
    }

    /// What is left to try when no step lowers A.
    fn without_step(&mut self) -> Next {
        if let Some(outcome) = self.at_heavy_tail() {
            Next::Finish(outcome)
        } else if !self.search_limit.is_spent() && self.raise_precision() {
            Next::Iterate
        } else {
            Next::GiveUp
        }
    }

    /// The greatest component of `t`, in the units of the multipliers.
    fn size(&self, t: &DVector<f64>) -> f64 {
        t.component_mul(&self.deviations).amax()
    }

    /// −A(t), which by duality is a lower bound on the least divergence.
    fn divergence(&self) -> f64 {
        -self.here.value
    }

    fn cumulants_at(&self, t: &DVector<f64>) -> Result<Cumulants> {
        let evaluate = || self.tilt.cumulants.at(t, self.symbols, self.precision);
        self.search_limit.measure(evaluate)
    }

    /// Goes on in raised precision, and says whether it does. It cannot if that is in use already, or fails here.
    fn raise_precision(&mut self) -> bool {
        if self.precision == Precision::Raised {
            return false;
        }

        self.precision = Precision::Raised;
        let Ok(cumulants) = self.cumulants_at(&self.t) else {
            return false;
        };
        self.here = cumulants;
        true
    }

    /// Newton's step, −covariance⁻¹ × mean, in the multipliers that are free to move.
    fn step(&self) -> Option<Step> {
        let count = self.t.len();
        let downhill = -&self.here.mean;
        let is_held = |k: usize, change: f64| self.t[k] == 0.0 && self.tilt.forbids(k, change);

        // The step can point out of the allowed signs where the gradient does not.
        let mut free: Vec<usize> = (0..count).filter(|k| !is_held(*k, downhill[*k])).collect();
        let mut change = self.solve_among(&free, &downhill)?;
        while let Some(index) = free.iter().position(|k| is_held(*k, change[*k])) {
            free.remove(index);
            change = self.solve_among(&free, &downhill)?;
        }

        let mut errors = DVector::zeros(count);
        for &k in &free {
            let mean_error = along_axis(count, k, self.here.mean_errors[k]);
            errors += self.solve_among(&free, &mean_error)?.abs();
        }
        Some(Step {
            gain: -change.dot(&self.here.mean),
            change,
            errors,
        })
    }

    /// Solves covariance × x = `right` in the components that are `free`. The others are zero.
    fn solve_among(&self, free: &[usize], right: &DVector<f64>) -> Option<DVector<f64>> {
        let mut solution = DVector::zeros(right.len());
        if free.is_empty() {
            return Some(solution);
        }

        let matrix = self.here.covariance.select_rows(free).select_columns(free);
        let components = damped_solve(&matrix, &right.select_rows(free), 0.0)?;
        for (k, component) in free.iter().zip(&components) {
            solution[*k] = *component;
        }
        Some(solution)
    }

    /// A step that is short in deviations shows nothing, since a faint tail can make those huge. So each multiplier
    /// must have stopped moving, or its constraint must hold as nearly as can be told.
    fn has_converged(&self, step: &Step) -> bool {
        let here = &self.here;
        let noise = &here.mean_errors + here.covariance.abs() * self.t.abs() * ROUNDING;
        let gains_nothing = step.gain <= CONVERGED * self.divergence().max(0.0) + here.value_error;

        (0..self.t.len()).all(|k| {
            let has_stopped = gains_nothing && step.change[k].abs() <= CONVERGED * self.t[k].abs();
            has_stopped || here.mean[k].abs() <= noise[k]
        })
    }

    /// Whether the end of `step` is known to the promised accuracy.
    fn is_accurate(&self, step: &Step) -> bool {
        let here = &self.here;
        // Whether a multiplier should leave zero depends on the sign of its mean.
        let is_decided = |k: usize| self.t[k] != 0.0 || here.mean[k].abs() >= here.mean_errors[k];
        let divergence_error = here.value_error + step.change.abs().dot(&here.mean_errors);

        (0..self.t.len()).all(is_decided)
            && divergence_error <= TOLERANCE * self.divergence()
            && self.size(&step.errors) <= TOLERANCE * self.size(&self.t)
    }

    /// The outcome after one last step. A multiplier that is within its error of zero is given as zero.
    fn at_end_of(&self, step: &Step) -> Outcome {
        let significant = |t: f64, error: f64| if t.abs() < error { 0.0 } else { t };
        let t = (&self.t + &step.change).zip_map(&step.errors, significant);
        Outcome::found(&t, self.divergence() + step.gain / 2.0)
    }

    /// The outcome if some multipliers grow for ever while the divergence settles.
    fn at_edge(&self, step: &Step, standing: &Standing) -> Option<Outcome> {
        if !standing.is_at_edge(self.previous) {
            return None;
        }

        let mut signs = DVector::zeros(self.t.len());
        let mut limit = self.t.clone();
        for (k, change) in step.change.iter().enumerate() {
            if (change * self.deviations[k]).abs() > GROWING_SHARE * standing.step_size {
                signs[k] = change.signum();
                limit[k] = signs[k] * f64::INFINITY;
            }
        }

        // A lone multiplier stops growing in the end if its statistic can pass its target, however seldom.
        let is_lone = signs.lp_norm(1) == 1.0;
        if is_lone && self.tilt.feasibility.supremum(&signs, self.symbols) == Supremum::Positive {
            return None;
        }
        Some(Outcome::found(&limit, standing.limit()))
    }

    /// Moves along `step` by backtracking, and says whether it could.
    fn advance(&mut self, step: &Step, standing: &Standing) -> bool {
        let is_outwards = step.change.dot(&self.t) > 0.0;
        let may_leap = standing.follows_power_law() && is_outwards && self.obstacle.is_none();
        let wanted = if may_leap { POWER_LAW_LEAP } else { 1.0 };
        let longest = (self.trust_radius / standing.step_size).min(wanted);

        self.obstacle = None;
        let Some(accepted) = BACKTRACKING.search(longest, |trial| self.judge(step, trial)) else {
            return false;
        };

        if accepted.trial.rejections == 0 && longest < wanted {
            self.trust_radius *= RADIUS_GROWTH;
        }
        self.t = accepted.end.t;
        self.here = accepted.end.cumulants;
        true
    }

    /// Tries one multiple of `step`, projected onto the allowed signs.
    fn judge(&mut self, step: &Step, trial: Trial) -> Verdict<Lower> {
        let mut t = &self.t + &step.change * trial.length;
        for (k, multiplier) in t.iter_mut().enumerate() {
            if self.tilt.forbids(k, *multiplier) {
                *multiplier = 0.0;
            }
        }
        if t == self.t || (trial.rejections > 0 && self.run_limit.is_overdrawn()) {
            return Verdict::Abandon;
        }

        let cumulants = match self.cumulants_at(&t) {
            Ok(cumulants) => cumulants,
            Err(error) => {
                self.obstacle = Some(error);
                return Verdict::Reject;
            }
        };

        let here = &self.here;
        let predicted = (&t - &self.t).dot(&here.mean);
        let noise = here.value_error + cumulants.value_error + ROUNDING * here.value.abs();
        if meets_armijo(here.value, cumulants.value, predicted, noise) {
            Verdict::Accept(Lower { t, cumulants })
        } else {
            Verdict::Reject
        }
    }

    /// The outcome if the one multiplier has reached the end of where A is finite. A is convex, so over a distance d
    /// it falls by at most |A′|·d. It must be proved infinite at the d for which that fall is the allowed error.
    fn at_heavy_tail(&self) -> Option<Outcome> {
        // An integral that ran out of work would only do so again.
        let obstacle = self.obstacle.as_ref()?;
        if self.t.len() > 1 || obstacle.cause() == Some(Cause::Exhausted) {
            return None;
        }

        let allowed_loss = (TOLERANCE * self.divergence()).max(NEGLIGIBLE);
        let beyond = self.t.add_scalar(-allowed_loss / self.here.mean[0]);
        let diverges =
            beyond[0].is_finite() && self.tilt.cumulants.diverges_at(&beyond, self.symbols);
        diverges.then(|| Outcome::AtHeavyTail(self.divergence().max(0.0)))
    }

    /// Whether the multipliers are a proof that the constraints contradict each other. Where statistics cancel, that
    /// needs them in an exact ratio, so the nearest simple ratio is tried too.
    fn proves_infeasible(&self) -> bool {
        let greatest = self.t.amax();
        if self.t.len() == 1 || greatest == 0.0 {
            return false;
        }

        let simplified = self.t.map(|t| (t / greatest * COMMON_DENOMINATOR).round());
        let rules_out = |t| self.tilt.feasibility.rules_out(t, self.symbols);
        rules_out(&self.t) || rules_out(&simplified)
    }

    fn refusal(&self) -> Error {
        let reached = decimal(rounded(self.divergence().max(0.0), 3));
        let stop = match &self.obstacle {
            Some(error) if error.cause() == Some(Cause::Diverges) => {
                "a tail is too heavy for the next step"
            }
            Some(_) => "the integrals for the next step could not be computed",
            None => "it was still rising",
        };
        Error::not_computed(format!(
            "the projection did not converge: the divergence reached {reached}, and {stop}"
        ))
    }
}
