//! What an algorithm needs of its numbers, if it is to give derivatives as well as values.

use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::taylor::Taylor;
use super::{gamma, incomplete, series, shapes};
use crate::real::Real;

/// A [`Real`], or a [`Taylor`] polynomial of them. Methods that share a name with those of `Real` mean the same, and
/// those that only look at a number look at a polynomial's value.
///
/// An algorithm on these may choose its way by the value, but each way must hold on a whole neighbourhood.
pub(crate) trait Smooth:
    Clone
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + for<'r> Add<&'r Self, Output = Self>
    + for<'r> Sub<&'r Self, Output = Self>
    + for<'r> Mul<&'r Self, Output = Self>
    + for<'r> Div<&'r Self, Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
    + Div<f64, Output = Self>
{
    type Number: Real;

    fn constant(value: Self::Number) -> Self;
    /// The value, and then any other Taylor coefficients.
    fn parts(&self) -> &[Self::Number];
    /// Adds to each coefficient an error as large as that coefficient of `error`.
    fn give_or_take(self, error: &Self) -> Self;

    fn exp(&self) -> Self;
    fn exp_m1(&self) -> Self;
    fn ln(&self) -> Self;
    fn cos(&self) -> Self;
    fn lgamma(&self) -> Self;
    /// P(self, x).
    fn gamma_p(&self, x: &Self::Number) -> Self;

    /// The value alone. It stands for an argument in which no derivatives are taken.
    fn number(&self) -> &Self::Number {
        &self.parts()[0]
    }

    /// `function` of an argument in which no derivatives are taken.
    fn of_constant(&self, function: impl FnOnce(&Self::Number) -> Self::Number) -> Self {
        Self::constant(function(self.number()))
    }

    fn bits() -> usize {
        <Self::Number as Real>::bits()
    }

    fn exact(value: f64) -> Self {
        Self::constant(Real::exact(value))
    }

    fn invalid() -> Self {
        Self::constant(Real::invalid())
    }

    fn pi() -> Self {
        Self::constant(Real::pi())
    }

    /// The pairs (2k, B₂ₖ) from k = 1.
    fn bernoulli() -> impl Iterator<Item = (f64, Self)> {
        series::bernoulli().map(|(index, number)| (index, Self::constant(number)))
    }

    /// The least argument at which series in those are used.
    fn asymptotic_start() -> f64 {
        series::asymptotic_start::<Self::Number>()
    }

    fn mid(&self) -> f64 {
        Real::mid(self.number())
    }

    fn sign(&self) -> Option<Ordering> {
        Real::sign(self.number())
    }

    fn is_positive(&self) -> bool {
        self.sign() == Some(Ordering::Greater)
    }

    fn is_valid(&self) -> bool {
        self.parts().iter().all(Real::is_valid)
    }

    /// Whether it is exactly zero, with all its derivatives.
    fn vanishes(&self) -> bool {
        self.parts().iter().all(crate::real::Field::is_zero)
    }

    fn recip(&self) -> Self {
        Self::exact(1.0) / self
    }

    /// log₂ of the largest coefficient, to within one.
    fn log2_magnitude(&self) -> f64 {
        let sizes = self.parts().iter().map(Real::rough_log2_bound);
        sizes.fold(f64::NEG_INFINITY, f64::max)
    }

    /// The bits that are right, beside the largest coefficient.
    fn accurate_bits(&self) -> f64 {
        if !self.is_valid() {
            return f64::NEG_INFINITY;
        }
        let errors = self.parts().iter().map(Real::log2_radius);
        self.log2_magnitude() - errors.fold(f64::MIN, f64::max)
    }

    /// Whether each coefficient is below the last place of that of `sum`.
    fn is_negligible_in(&self, sum: &Self) -> bool {
        let is_negligible = |(part, total): (&Self::Number, &Self::Number)| {
            // A term that has underflowed is all radius, and falls no further.
            let is_nothing =
                || part.mid_sign().is_eq() && part.log2_radius() <= total.log2_radius();
            part.rough_log2_bound() < total.rough_log2_bound() - Self::bits() as f64 || is_nothing()
        };
        self.parts().iter().zip(sum.parts()).all(is_negligible)
    }

    /// (exp(x) − 1)/x, which is 1 at 0.
    fn exprel(&self) -> Self {
        if self.mid().abs() > 1.0 {
            return self.exp_m1() / self;
        }
        super::scaled::series(|k| self.clone() / (k + 2.0), |_| 0.5).factor
    }
}

impl<R: Real> Smooth for R {
    type Number = R;

    fn constant(value: R) -> Self {
        value
    }

    fn parts(&self) -> &[R] {
        std::slice::from_ref(self)
    }

    fn give_or_take(self, error: &Self) -> Self {
        self.widened(error.log2_bound())
    }

    fn exp(&self) -> Self {
        Real::exp(self)
    }

    fn exp_m1(&self) -> Self {
        Real::exp_m1(self)
    }

    fn ln(&self) -> Self {
        Real::ln(self)
    }

    fn cos(&self) -> Self {
        Real::cos(self)
    }

    fn lgamma(&self) -> Self {
        gamma::lgamma(self)
    }

    fn gamma_p(&self, x: &R) -> Self {
        incomplete::gamma_p(self, x)
    }
}

impl<R: Real> Smooth for Taylor<R> {
    type Number = R;

    fn constant(value: R) -> Self {
        Taylor::constant(value)
    }

    fn parts(&self) -> &[R] {
        self.coefficients()
    }

    fn give_or_take(self, error: &Self) -> Self {
        self + error.clone().map(|part| R::exact(0.0).give_or_take(&part))
    }

    fn exp(&self) -> Self {
        Taylor::exp(self)
    }

    fn exp_m1(&self) -> Self {
        let exponential = self.value().exp();
        self.by_derivatives(|k| match k {
            0 => self.value().exp_m1(),
            _ => exponential.clone(),
        })
    }

    fn ln(&self) -> Self {
        Taylor::ln(self)
    }

    fn cos(&self) -> Self {
        self.by_derivatives(|k| match k % 4 {
            0 => self.value().cos(),
            1 => -self.value().sin(),
            2 => -self.value().cos(),
            _ => self.value().sin(),
        })
    }

    fn lgamma(&self) -> Self {
        Taylor::lgamma(self)
    }

    fn gamma_p(&self, x: &R) -> Self {
        shapes::incomplete_gamma(self, x).lower()
    }
}
