//! Polynomials times the exponential of a quadratic.
//!
//! Integration by parts gives each moment from the two before it, so only the integral of the exponential itself is
//! needed in closed form.

use super::axis::Axis;
use super::conditions::Conditions;
use crate::algebra::Exact;
use crate::expr::Func;
use crate::real::Field;

/// A variable that is normal, given those before it.
struct Conditional<'a> {
    x: Exact<'a>,
    /// Affine in the variables before it.
    mean: Exact<'a>,
    variance: Exact<'a>,
}

impl<'a> Conditional<'a> {
    /// The mean over x of a polynomial in x, by E\[x^k\] = mean E\[x^(k−1)\] + (k − 1) variance E\[x^(k−2)\].
    fn mean_of(&self, polynomial: Exact<'a>) -> Option<Exact<'a>> {
        let coefficients = polynomial.coefficients(self.x)?;
        let next = |k: i32, before: Exact<'a>, last: Exact<'a>| {
            self.mean * last + self.variance * before * (k - 1)
        };
        Some(against_moments(&coefficients, self.x.ratio(1, 1), next))
    }
}

/// A multiple of a multivariate normal density, as a product of conditional ones.
pub(super) struct Gaussian<'a> {
    /// In the order of integration: the last variable comes first.
    conditionals: Vec<Conditional<'a>>,
    /// The logarithm of its integral.
    log_mass: Exact<'a>,
}

impl<'a> Gaussian<'a> {
    /// Completes the square in one variable after another. `None` unless the log density is a quadratic on the whole
    /// space.
    pub(super) fn recognise(log_density: Exact<'a>, axes: &[Axis<'a>]) -> Option<Self> {
        let algebra = log_density.algebra;
        let variables: Vec<Exact<'a>> = axes.iter().map(|axis| axis.x).collect();

        let mut conditionals = Vec::new();
        let mut exponent = log_density;
        let mut log_scale = algebra.number(0);
        for axis in axes.iter().rev() {
            if !axis.is_whole_line() {
                return None;
            }
            let [constant, linear, square] = exponent.coefficients(axis.x)?[..] else {
                return None;
            };
            let variance = (square * -2).powi(-1).known()?;
            if variance.depends_on(&variables) {
                return None;
            }

            // ∫ exp(c + b x − x²/(2v)) dx = √(2πv) exp(c + b²v/2).
            let mean = linear * variance;
            exponent = constant + linear * mean / 2;
            log_scale = log_scale + (variance * algebra.pi() * 2).log() / 2;
            conditionals.push(Conditional {
                x: axis.x,
                mean,
                variance,
            });
        }

        Some(Self {
            conditionals,
            log_mass: (exponent + log_scale).known()?,
        })
    }

    /// The integral of the density times `polynomial`.
    pub(super) fn integral(
        &self,
        polynomial: Exact<'a>,
        conditions: &Conditions<'a>,
    ) -> Option<Exact<'a>> {
        let mut mean = polynomial;
        for conditional in &self.conditionals {
            conditions.require(conditional.variance)?;
            mean = conditional.mean_of(mean)?;
        }
        Some(mean * self.log_mass.exp())
    }
}

/// Σ `coefficients[k]` M_k, where M_0 is `zeroth`, M_−1 is zero, and M_k is `next(k, M_(k−2), M_(k−1))`.
fn against_moments<'a>(
    coefficients: &[Exact<'a>],
    zeroth: Exact<'a>,
    next: impl Fn(i32, Exact<'a>, Exact<'a>) -> Exact<'a>,
) -> Exact<'a> {
    let algebra = zeroth.algebra;
    let mut before = algebra.number(0);
    let mut last = zeroth;

    let mut terms = Vec::with_capacity(coefficients.len());
    for (coefficient, k) in coefficients.iter().zip(0..) {
        if k > 0 {
            let moment = next(k, before, last);
            before = last;
            last = moment;
        }
        terms.push(*coefficient * last);
    }
    algebra.sum(terms)
}

/// exp(`linear` x + `square` x²) between two ends, of which any that is `None` is infinite.
pub(super) struct TruncatedGaussian<'a> {
    pub linear: Exact<'a>,
    pub square: Exact<'a>,
    pub lower: Option<Exact<'a>>,
    pub upper: Option<Exact<'a>>,
}

impl<'a> TruncatedGaussian<'a> {
    /// Its integral times the polynomial with these coefficients, lowest first.
    pub(super) fn integral(
        &self,
        polynomial: &[Exact<'a>],
        conditions: &Conditions<'a>,
    ) -> Option<Exact<'a>> {
        if self.square.is_zero() {
            self.by_exponentials(polynomial, conditions)
        } else {
            self.by_error_function(polynomial, conditions)
        }
    }

    /// B_k, the change of x^k exp(…) from the lower end to the upper. It vanishes at an infinite end.
    fn boundary_term(&self, k: i32) -> Exact<'a> {
        let at = |end: Option<Exact<'a>>| match end {
            Some(x) => x.powi(k) * ((self.linear + self.square * x) * x).exp(),
            None => self.linear.ratio(0, 1),
        };
        let lower = at(self.lower);
        at(self.upper) - lower
    }

    /// With c the peak, M_k = c M_(k−1) + (B_(k−1) − (k − 1) M_(k−2))/(2 square), and M_0 is a difference of erfs.
    fn by_error_function(
        &self,
        polynomial: &[Exact<'a>],
        conditions: &Conditions<'a>,
    ) -> Option<Exact<'a>> {
        let algebra = self.square.algebra;
        conditions.require(-self.square)?;

        let scale = (-self.square).sqrt();
        let peak = -self.linear / self.square / 2;
        let erf = |x: Exact<'a>| algebra.call(Func::Erf, &[(x - peak) * scale]);
        let share =
            self.upper.map_or(algebra.number(1), erf) - self.lower.map_or(algebra.number(-1), erf);
        let mass = share * algebra.pi().sqrt() / scale / 2 * (self.linear * peak / 2).exp();

        let next = |k: i32, before: Exact<'a>, last: Exact<'a>| {
            peak * last + (self.boundary_term(k - 1) - before * (k - 1)) / self.square / 2
        };
        Some(against_moments(polynomial, mass, next))
    }

    /// Without a square, M_k = (B_k − k M_(k−1))/linear. With no exponent at all, M_k = B_(k+1)/(k + 1).
    fn by_exponentials(
        &self,
        polynomial: &[Exact<'a>],
        conditions: &Conditions<'a>,
    ) -> Option<Exact<'a>> {
        if self.lower.is_none() {
            conditions.require(self.linear)?;
        }
        if self.upper.is_none() {
            conditions.require(-self.linear)?;
        }

        let next = |k: i32, _: Exact<'a>, last: Exact<'a>| {
            if self.linear.is_zero() {
                self.boundary_term(k + 1) / (k + 1)
            } else {
                (self.boundary_term(k) - last * k) / self.linear
            }
        };
        let zero = self.linear.ratio(0, 1);
        Some(against_moments(polynomial, next(0, zero, zero), next))
    }
}
