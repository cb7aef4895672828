//! The i-projection onto linear constraints, which is an exponential tilt, and the error exponents that follow.

use std::cmp::Ordering;

use nalgebra::{DMatrix, DVector};

use super::ascent::damped_solve;
use crate::definition::stored::Version;
use crate::definition::{Distribution, Domain, Inequality, Symbol};
use crate::error::{Cause, Error, ErrorKind, Result};
use crate::expr::printer::{decimal, rounded};
use crate::expr::{Comparison, Expr, Name};
use crate::geometry::moments::Normaliser;
use crate::numeric::{Ladder, Task, escalate, inaccurate};
use crate::special::{Ball, Real};

const MAX_ITERATIONS: usize = 200;
const MAX_CONSTRAINTS: usize = 16;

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
    /// The least divergence is this, but no distribution has it, since the tail is too heavy to tilt further.
    NotAttained(f64),
    Infeasible,
}

/// A(t), its gradient and its Hessian.
struct Cumulants(f64, DVector<f64>, DMatrix<f64>);

struct Evaluate<'a>(&'a Normaliser, Vec<f64>, usize);

impl Task for Evaluate<'_> {
    type Output = Cumulants;

    fn run<R: Real>(&self, _: bool) -> Result<Cumulants> {
        let (Self(normaliser, inputs, m), mut covariance) = (self, DMatrix::zeros(self.2, self.2));
        let values = normaliser.eval(&inputs.iter().map(|input| R::exact(*input)).collect::<Vec<_>>())?;
        let pairs = (0..*m).flat_map(|i| (i..*m).map(move |j| (i, j)));
        pairs
            .zip(&values[1 + m..])
            .for_each(|((i, j), value)| (covariance[(i, j)], covariance[(j, i)]) = (value.mid(), value.mid()));
        let is_accurate = |k: usize| {
            values[1 + k].radius() <= 1e-10 * (covariance[(k, k)].abs().sqrt() + values[1 + k].mid().abs()) + 1e-30
        };
        if values[0].radius() > 1e-12 + 1e-10 * values[0].mid().abs() || !(0..*m).all(is_accurate) {
            return Err(inaccurate("the tilted distribution"));
        }
        Ok(Cumulants(values[0].mid(), DVector::from_iterator(*m, values[1..=*m].iter().map(Real::mid)), covariance))
    }
}

/// A distribution times exp(t·f), for statistics f whose means are to be zero, or of one sign.
pub(crate) struct Tilt {
    normaliser: Normaliser,
    /// Without the derivatives, which need not exist before the tilt.
    mass: Normaliser,
    comparisons: Vec<Comparison>,
}

impl Tilt {
    /// The density and the constraints may use `names`.
    pub(crate) fn new(distribution: &Distribution, constraints: &[Inequality], names: &[Name]) -> Result<Self> {
        if !(1..=MAX_CONSTRAINTS).contains(&constraints.len()) {
            return Err(Error::limit(format!("a projection takes from 1 to {MAX_CONSTRAINTS} constraints")));
        }
        let multipliers: Vec<Name> = (0..constraints.len()).map(|index| format!("#t{index}").into()).collect();
        let exponent = Expr::sum(
            constraints
                .iter()
                .zip(&multipliers)
                .map(|(constraint, t)| Expr::symbol(t) * (&constraint.left - &constraint.right)),
        );
        let tilted = Distribution {
            density: &distribution.density * exponent.exp(),
            probabilities: None,
            ..distribution.clone()
        };
        let domain = Domain::new(
            multipliers.iter().chain(names).cloned().map(Symbol::free).collect(),
            multipliers.len(),
            Vec::new(),
            Vec::new(),
        );
        Ok(Self {
            normaliser: Normaliser::new(&domain, &tilted, 2)?,
            mass: Normaliser::new(&domain, &tilted, 0)?,
            comparisons: constraints.iter().map(|constraint| constraint.comparison).collect(),
        })
    }

    fn cumulants(&self, t: &DVector<f64>, values: &[f64]) -> Result<Cumulants> {
        let task = Evaluate(&self.normaliser, [t.as_slice(), values].concat(), t.len());
        // A trial step into divergence is common, and is not worth confirming in higher precision.
        escalate(&task, Ladder::DOUBLE).or_else(|error| {
            if error.cause() == Some(Cause::Rounding) || (t.amax() == 0.0 && error.cause() != Some(Cause::Diverges)) {
                escalate(&task, Ladder(&[128]))
            } else {
                Err(error)
            }
        })
    }

    /// The mean and the variance of the first statistic, before any tilt.
    pub(crate) fn means(&self, values: &[f64]) -> Result<(f64, f64)> {
        self.cumulants(&DVector::zeros(self.comparisons.len()), values)
            .map(|Cumulants(_, mean, covariance)| (mean[0], covariance[0]))
    }

    /// Whether a multiplier of this sign is ruled out, as it would push a mean the wrong way.
    fn forbids(&self, index: usize, t: f64) -> bool {
        let comparison = self.comparisons[index];
        comparison != Comparison::Equal
            && t != 0.0
            && !comparison.holds(if t > 0.0 { Ordering::Greater } else { Ordering::Less })
    }

    /// Newton's step for A, on the multipliers that are free to move.
    fn newton(&self, t: &DVector<f64>, Cumulants(_, mean, covariance): &Cumulants) -> Option<DVector<f64>> {
        let mut free: Vec<usize> = (0..t.len()).filter(|k| t[*k] != 0.0 || !self.forbids(*k, -mean[*k])).collect();
        loop {
            let mut step = DVector::zeros(t.len());
            if !free.is_empty() {
                let own =
                    damped_solve(&covariance.select_rows(&free).select_columns(&free), &-mean.select_rows(&free), 0.0)?;
                free.iter().zip(&own).for_each(|(k, part)| step[*k] = *part);
            }
            match free.iter().position(|k| t[*k] == 0.0 && self.forbids(*k, step[*k])) {
                Some(place) => drop(free.remove(place)),
                None => return Some(step),
            }
        }
    }

    /// A(0), and a tilt at which the statistics have variances. A heavy tail must first be tilted down.
    fn start(&self, values: &[f64]) -> Result<(f64, DVector<f64>, Cumulants)> {
        let (m, zero) = (self.comparisons.len(), DVector::zeros(self.comparisons.len()));
        self.cumulants(&zero, values).map(|here| (here.0, zero.clone(), here)).or_else(|error| {
            let inputs: Vec<Ball> = zero.iter().chain(values).map(|input| Ball::exact(*input)).collect();
            let pushes = (0..m).flat_map(|k| [(k, -0.1), (k, 0.1)]).filter(|(k, t)| !self.forbids(*k, *t));
            let mut trials = pushes.map(|(k, t)| DVector::from_fn(m, |axis, _| if axis == k { t } else { 0.0 }));
            let (here, t) = trials.find_map(|t| Some((self.cumulants(&t, values).ok()?, t))).ok_or_else(|| {
                Error::not_computed("no tilt was found under which the constraints have a mean and a variance")
                    .with_hint(error.message())
            })?;
            Ok((self.mass.eval(&inputs)?[0].mid(), t, here))
        })
    }

    /// Minimises A(t), whose least value is minus the divergence.
    pub(crate) fn solve(&self, values: &[f64]) -> Result<Outcome> {
        let (origin, mut t, mut here) = self.start(values)?;
        let spreads = DVector::from_fn(t.len(), |k, _| here.2[(k, k)].abs().sqrt().max(1e-9 * here.1[k].abs()));
        let size = |t: &DVector<f64>| t.component_mul(&spreads).amax();
        let found = |t: DVector<f64>, value: f64| {
            Outcome::Found(Projection {
                format: Version,
                multipliers: t.as_slice().into(),
                divergence: if t.amax() == 0.0 { 0.0 } else { (origin - value).max(0.0) },
            })
        };
        let mut trust = 8.0;
        for _ in 0..MAX_ITERATIONS {
            let Some(mut step) = self.newton(&t, &here) else { break };
            let gain = -step.dot(&here.1);
            if size(&step) < 1e-10 * (1.0 + size(&t)) || (gain < 1e-20 && size(&step) < 1e-7 * (1.0 + size(&t))) {
                return Ok(found(&t + step, here.0));
            }
            // What is left to gain falls exponentially beside an atom, but only as 1/t beside a plateau.
            let least_gain = 1e-14 + if size(&t) > 1e8 { 1e-10 * (origin - here.0) } else { 0.0 };
            if gain < least_gain && size(&step) > 1e-3 * size(&t) && size(&t) > 5.0 {
                let escapes = |k: usize| (step[k] * spreads[k]).abs() > 1e-4 * size(&step);
                return Ok(found(
                    DVector::from_fn(t.len(), |k, _| if escapes(k) { f64::INFINITY.copysign(step[k]) } else { t[k] }),
                    here.0 - gain,
                ));
            }
            let is_cut_short = size(&step) > trust;
            step *= (trust / size(&step)).min(1.0);
            let mut obstacle = None;
            let trial = |share: f64| {
                let next = DVector::from_fn(t.len(), |k, _| {
                    Some(t[k] + share * step[k]).filter(|moved| !self.forbids(k, *moved)).unwrap_or(0.0)
                });
                let there = self.cumulants(&next, values).map_err(|error| obstacle = Some(error)).ok()?;
                (there.0 <= here.0 + 1e-4 * (&next - &t).dot(&here.1) + 1e-13 * (1.0 + here.0.abs()))
                    .then_some((share, next, there))
            };
            match (0..24)
                .map(|k| 0.3f64.powi(k))
                .find_map(trial)
                .filter(|next| size(&(&next.1 - &t)) > 1e-12 * size(&t))
            {
                Some((share, next, there)) => {
                    (t, here, trust) = (next, there, if share == 1.0 && is_cut_short { trust * 8.0 } else { trust })
                }
                None if origin - here.0 > 1e3 => return Ok(Outcome::Infeasible),
                None if t.len() == 1 && self.diverges_beyond(&t, &step, values) => {
                    return Ok(Outcome::NotAttained((origin - here.0).max(0.0)));
                }
                None => {
                    let cause = match obstacle {
                        Some(error) if error.cause() == Some(Cause::Diverges) => {
                            Error::not_computed("the tail is too heavy to tilt further, so it may not exist")
                        }
                        obstacle => obstacle.unwrap_or_else(|| inaccurate("the projection")),
                    };
                    return Err(cause.in_context("the projection did not converge"));
                }
            }
            if size(&t) > 1e13 {
                return Ok(Outcome::Infeasible);
            }
        }
        Err(Error::not_computed("the projection did not converge"))
    }

    fn diverges_beyond(&self, t: &DVector<f64>, step: &DVector<f64>, values: &[f64]) -> bool {
        let beyond = Evaluate(&self.normaliser, [(t + step * 1e-9).as_slice(), values].concat(), 1);
        escalate(&beyond, Ladder(&[128])).is_err_and(|error| error.kind() == ErrorKind::DoesNotExist)
    }
}

impl Outcome {
    pub(crate) fn projection(self) -> Result<Projection> {
        match self {
            Self::Found(projection) => Ok(projection),
            Self::Infeasible => {
                Err(Error::nonexistent("the constraints are not feasible: no distribution on this support meets them"))
            }
            Self::NotAttained(least) => Err(Error::nonexistent(format!(
                "the projection does not exist: the tail is too heavy to tilt, so the least divergence, {}, is approached but not reached",
                decimal(rounded(least, 10))
            ))),
        }
    }

    /// The least divergence over the set.
    pub(crate) fn exponent(self) -> f64 {
        match self {
            Self::Found(projection) => projection.divergence,
            Self::NotAttained(least) => least,
            Self::Infeasible => f64::INFINITY,
        }
    }
}
