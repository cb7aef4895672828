//! The cumulant generating function A(t) = log E[exp(t·f)] of some statistics f, with its gradient and Hessian.

use nalgebra::{DMatrix, DVector};

use crate::definition::{Distribution, Domain, Point, Symbol};
use crate::error::{Cause, Error, Result};
use crate::expr::{Expr, Name};
use crate::inference::precision::Precision;
use crate::integrate::numeric::normaliser::Normaliser;
use crate::real::{Ball, Real};
use crate::tape::{Ladder, Task, escalate, inaccurate};

/// The error that is allowed in a value or a mean, as a share of its size. It is a tenth of what is promised.
const RELATIVE_ERROR: f64 = 1e-10;
/// The error that is allowed in a value near zero.
const VALUE_ERROR: f64 = 1e-12;
/// The error that is allowed in the mean of a statistic that is zero throughout.
const MEAN_ERROR: f64 = 1e-30;

/// The bits of each raised precision that is tried for the cumulants, and for a proof that A is infinite.
const RAISED: Ladder = Ladder(&[128, 256]);
const FOR_PROOF: Ladder = Ladder(&[128]);

/// The values of the symbols that a distribution and its statistics use. Each precision works them out afresh, so
/// that a typed decimal is never rounded to a double.
pub(crate) trait SymbolValues {
    fn get<R: Real>(&self) -> Result<Vec<R>>;
}

impl SymbolValues for Point {
    fn get<R: Real>(&self) -> Result<Vec<R>> {
        Ok(Point::get(self))
    }
}

/// A(t) and its derivatives, which are the first cumulants of the statistics under the tilt by t.
pub(crate) struct Cumulants {
    pub value: f64,
    pub value_error: f64,
    /// The gradient.
    pub mean: DVector<f64>,
    pub mean_errors: DVector<f64>,
    /// The Hessian.
    pub covariance: DMatrix<f64>,
}

/// A(t), ready to be integrated. The inputs of its integrals are the multipliers and then the symbols.
pub(super) struct CumulantFunction {
    with_derivatives: Normaliser,
    /// The value alone, which may be finite where the derivatives are not.
    value: Normaliser,
    /// Whether the distribution's mass is known to be 1, so that its logarithm need not be subtracted.
    is_normalised: bool,
}

fn inputs<R: Real>(t: &DVector<f64>, symbols: &[R]) -> Vec<R> {
    let multipliers = t.iter().copied().map(R::exact);
    multipliers.chain(symbols.iter().cloned()).collect()
}

impl CumulantFunction {
    /// The density and the `statistics` may use `names`. Each statistic has a name for its multiplier.
    pub(super) fn new(
        distribution: &Distribution,
        statistics: &[Expr],
        multipliers: &[Name],
        names: &[Name],
    ) -> Result<Self> {
        let terms = statistics.iter().zip(multipliers);
        let exponent = Expr::sum(terms.map(|(f, t)| Expr::symbol(t) * f));
        let tilted = Distribution {
            density: &distribution.density * exponent.exp(),
            probabilities: None,
            ..distribution.clone()
        };

        // The tilts are an exponential family, whose parameters are the multipliers.
        let symbols = multipliers.iter().chain(names).cloned().map(Symbol::free);
        let domain = Domain::new(symbols.collect(), multipliers.len(), Vec::new(), Vec::new());
        Ok(Self {
            with_derivatives: Normaliser::new(&domain, &tilted, 2)?,
            value: Normaliser::new(&domain, &tilted, 0)?,
            is_normalised: !distribution.normalize,
        })
    }

    /// The cumulants in at least this precision. It is raised if doubles lose too many digits.
    pub(super) fn at(
        &self,
        t: &DVector<f64>,
        symbols: &impl SymbolValues,
        precision: Precision,
    ) -> Result<Cumulants> {
        let evaluation = Evaluation {
            function: self,
            t,
            symbols,
            precision,
        };
        if precision == Precision::Raised {
            return escalate(&evaluation, RAISED);
        }

        // A trial step into divergence is common, and is not worth confirming in raised precision.
        match evaluation.run::<Ball>(false) {
            Err(error) if error.cause() == Some(Cause::Rounding) => {
                self.at(t, symbols, Precision::Raised)
            }
            result => result,
        }
    }

    /// Whether A(t) is proved infinite.
    pub(super) fn diverges_at(&self, t: &DVector<f64>, symbols: &impl SymbolValues) -> bool {
        let attempt = ValueAlone {
            function: self,
            t,
            symbols,
        };
        escalate(&attempt, FOR_PROOF).is_err_and(|error| error.cause() == Some(Cause::Diverges))
    }

    /// A(t), from the logarithm of the tilted density's mass.
    fn value_from<R: Real>(&self, log_mass: &R, t: &DVector<f64>, symbols: &[R]) -> Result<R> {
        if t.amax() == 0.0 {
            return Ok(R::exact(0.0));
        }
        if self.is_normalised {
            return Ok(log_mass.clone());
        }

        let untilted = inputs(&DVector::zeros(t.len()), symbols);
        Ok(log_mass.clone() - &self.value.eval(&untilted)?[0])
    }
}

/// An attempt at A(t) in any precision, of which only the failure matters.
struct ValueAlone<'a, S> {
    function: &'a CumulantFunction,
    t: &'a DVector<f64>,
    symbols: &'a S,
}

impl<S: SymbolValues> Task for ValueAlone<'_, S> {
    type Output = ();

    fn run<R: Real>(&self, _is_last: bool) -> Result<()> {
        let inputs = inputs(self.t, &self.symbols.get::<R>()?);
        self.function.value.eval(&inputs).map(drop)
    }
}

/// The cumulants at one place, in any precision from this one up.
struct Evaluation<'a, S> {
    function: &'a CumulantFunction,
    t: &'a DVector<f64>,
    symbols: &'a S,
    precision: Precision,
}

fn needs_more_precision() -> Error {
    inaccurate("the tilted distribution")
}

/// The symmetric matrix whose upper triangle is `entries`, row by row.
fn symmetric<R: Real>(size: usize, entries: &[R]) -> DMatrix<f64> {
    let mut matrix = DMatrix::zeros(size, size);
    let pairs = (0..size).flat_map(|i| (i..size).map(move |j| (i, j)));
    for ((i, j), entry) in pairs.zip(entries) {
        matrix[(i, j)] = entry.mid();
        matrix[(j, i)] = entry.mid();
    }
    matrix
}

/// The error is judged against |mean| + the standard deviation, since at the solution a mean may be zero.
fn is_accurate_mean<R: Real>(mean: &R, variance: f64) -> bool {
    let size = variance.abs().sqrt() + mean.mid().abs();
    mean.radius() <= RELATIVE_ERROR * size + MEAN_ERROR
}

impl<S: SymbolValues> Task for Evaluation<'_, S> {
    type Output = Cumulants;

    fn run<R: Real>(&self, is_last: bool) -> Result<Cumulants> {
        let is_double = R::bits() <= Ball::bits();
        if is_double && self.precision == Precision::Raised {
            return Err(needs_more_precision());
        }

        let count = self.t.len();
        let symbols = self.symbols.get::<R>()?;
        let integral = &self.function.with_derivatives;
        let outputs = integral.eval(&inputs(self.t, &symbols))?;
        let value = self.function.value_from(&outputs[0], self.t, &symbols)?;
        let (means, covariances) = outputs[1..].split_at(count);
        let covariance = symmetric(count, covariances);

        // Precision was raised to get the digits of a tiny value, so only the last attempt may do without them.
        let floor = if is_double || is_last {
            VALUE_ERROR
        } else {
            0.0
        };
        let is_accurate = value.radius() <= floor + RELATIVE_ERROR * value.mid().abs()
            && (0..count).all(|k| is_accurate_mean(&means[k], covariance[(k, k)]));
        if !is_accurate {
            return Err(needs_more_precision());
        }

        // A mean that even raised precision cannot tell from zero needs no further tilt.
        let centre = |mean: &R| match mean.sign() {
            None if !is_double => 0.0,
            _ => mean.mid(),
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
