//! The cumulant generating function A(t) = log E[exp(t·f)] of some statistics f, with its gradient and Hessian.

use nalgebra::{DMatrix, DVector};

use super::maximum::Precision;
use crate::definition::{Distribution, Domain, Point, Symbol};
use crate::error::{Cause, Result};
use crate::expr::{Expr, Name};
use crate::integrate::numeric::normaliser::Normaliser;
use crate::real::{Ball, Real};
use crate::tape::{Ladder, Task, escalate, inaccurate};

/// The error that is allowed in a value or a mean, as a share of its size.
const RELATIVE_ERROR: f64 = 1e-10;
/// The error that is allowed in a value near zero, and in the mean of a statistic that is zero throughout.
const VALUE_ERROR: f64 = 1e-12;
const MEAN_ERROR: f64 = 1e-30;
const RAISED: Ladder = Ladder(&[128, 256]);

/// The values of the symbols that a distribution and its statistics use. Each precision works them out afresh, so
/// that a typed decimal is never rounded to a double.
pub(crate) trait Givens {
    fn get<R: Real>(&self) -> Result<Vec<R>>;
}

impl Givens for Point {
    fn get<R: Real>(&self) -> Result<Vec<R>> {
        Ok(Point::get(self))
    }
}

pub(super) struct Cumulants {
    pub value: f64,
    pub value_error: f64,
    pub mean: DVector<f64>,
    pub mean_errors: DVector<f64>,
    pub covariance: DMatrix<f64>,
}

pub(super) struct Generator {
    tilted: Normaliser,
    /// Without the derivatives, which may diverge where the total does not.
    total: Normaliser,
    is_normalised: bool,
}

impl Generator {
    /// The density and the `statistics` f may use `names`.
    pub(super) fn new(
        distribution: &Distribution,
        statistics: &[Expr],
        multipliers: &[Name],
        names: &[Name],
    ) -> Result<Self> {
        let exponent = Expr::sum(
            statistics
                .iter()
                .zip(multipliers)
                .map(|(f, t)| Expr::symbol(t) * f),
        );
        let density = &distribution.density * exponent.exp();
        let tilted = Distribution {
            density,
            probabilities: None,
            ..distribution.clone()
        };
        let symbols = multipliers
            .iter()
            .chain(names)
            .cloned()
            .map(Symbol::free)
            .collect();
        let domain = Domain::new(symbols, multipliers.len(), Vec::new(), Vec::new());

        Ok(Self {
            tilted: Normaliser::new(&domain, &tilted, 2)?,
            total: Normaliser::new(&domain, &tilted, 0)?,
            is_normalised: !distribution.normalize,
        })
    }

    pub(super) fn at(
        &self,
        t: &DVector<f64>,
        givens: &impl Givens,
        precision: Precision,
    ) -> Result<Cumulants> {
        let task = Evaluate {
            generator: self,
            t,
            givens,
            precision,
        };
        match precision {
            Precision::Raised => escalate(&task, RAISED),
            // A trial step into divergence is common, and is not worth confirming in raised precision.
            Precision::Double => match task.run::<Ball>(false) {
                Err(error) if error.cause() == Some(Cause::Rounding) => {
                    self.at(t, givens, Precision::Raised)
                }
                result => result,
            },
        }
    }

    /// Whether A(t) is proved infinite.
    pub(super) fn diverges_at(&self, t: &DVector<f64>, givens: &impl Givens) -> bool {
        let task = Total {
            generator: self,
            t,
            givens,
        };
        escalate(&task, Ladder(&[128])).is_err_and(|error| error.cause() == Some(Cause::Diverges))
    }
}

fn inputs<R: Real>(t: &DVector<f64>, givens: &[R]) -> Vec<R> {
    t.iter()
        .copied()
        .map(R::exact)
        .chain(givens.iter().cloned())
        .collect()
}

struct Total<'a, G> {
    generator: &'a Generator,
    t: &'a DVector<f64>,
    givens: &'a G,
}

impl<G: Givens> Task for Total<'_, G> {
    type Output = ();

    fn run<R: Real>(&self, _: bool) -> Result<()> {
        self.generator
            .total
            .eval(&inputs(self.t, &self.givens.get::<R>()?))
            .map(drop)
    }
}

struct Evaluate<'a, G> {
    generator: &'a Generator,
    t: &'a DVector<f64>,
    givens: &'a G,
    precision: Precision,
}

impl<G: Givens> Task for Evaluate<'_, G> {
    type Output = Cumulants;

    fn run<R: Real>(&self, is_last: bool) -> Result<Cumulants> {
        let is_double = R::bits() <= Ball::bits();
        if is_double && self.precision == Precision::Raised {
            return Err(inaccurate("the tilted distribution"));
        }

        let count = self.t.len();
        let givens = self.givens.get::<R>()?;
        let logs = self.generator.tilted.eval(&inputs(self.t, &givens))?;
        let value = if self.t.amax() == 0.0 {
            R::exact(0.0)
        } else if self.generator.is_normalised {
            logs[0].clone()
        } else {
            logs[0].clone()
                - &self
                    .generator
                    .total
                    .eval(&inputs(&DVector::zeros(count), &givens))?[0]
        };

        let mut covariance = DMatrix::zeros(count, count);
        let pairs = (0..count).flat_map(|i| (i..count).map(move |j| (i, j)));
        for ((i, j), entry) in pairs.zip(&logs[1 + count..]) {
            covariance[(i, j)] = entry.mid();
            covariance[(j, i)] = entry.mid();
        }

        let means = &logs[1..=count];
        let is_accurate = |(k, mean): (usize, &R)| {
            mean.radius()
                <= RELATIVE_ERROR * (covariance[(k, k)].abs().sqrt() + mean.mid().abs())
                    + MEAN_ERROR
        };
        let floor = if is_double || is_last {
            VALUE_ERROR
        } else {
            0.0
        };
        let has_accurate_value = value.radius() <= floor + RELATIVE_ERROR * value.mid().abs();
        if !has_accurate_value || !means.iter().enumerate().all(is_accurate) {
            return Err(inaccurate("the tilted distribution"));
        }

        // A mean that raised precision cannot tell from zero needs no further tilt.
        let centre = |mean: &R| {
            if is_double || mean.sign().is_some() {
                mean.mid()
            } else {
                0.0
            }
        };
        Ok(Cumulants {
            value: value.mid(),
            value_error: value.radius(),
            mean: DVector::from_iterator(count, means.iter().map(centre)),
            mean_errors: DVector::from_iterator(count, means.iter().map(Real::radius)),
            covariance,
        })
    }
}
