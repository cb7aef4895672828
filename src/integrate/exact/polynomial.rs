//! Polynomials in one variable over the algebra's values, which are a field, so that they can be divided.

use std::ops::{Add, Mul, Sub};

use crate::algebra::{Algebra, Exact};
use crate::real::Field;

#[derive(Clone)]
pub(super) struct Polynomial<'a> {
    algebra: &'a Algebra,
    /// Lowest first. The last is not zero.
    coefficients: Vec<Exact<'a>>,
}

pub(super) struct Division<'a> {
    pub quotient: Polynomial<'a>,
    pub remainder: Polynomial<'a>,
}

impl<'a> Polynomial<'a> {
    fn new(algebra: &'a Algebra, mut coefficients: Vec<Exact<'a>>) -> Self {
        while coefficients.last().is_some_and(Field::is_zero) {
            coefficients.pop();
        }
        Self {
            algebra,
            coefficients,
        }
    }

    pub(super) fn constant(value: Exact<'a>) -> Self {
        Self::new(value.algebra, vec![value])
    }

    /// `value`, if it is a polynomial in `x`.
    pub(super) fn read(value: Exact<'a>, x: Exact<'a>) -> Option<Self> {
        Some(Self::new(x.algebra, value.coefficients(x)?))
    }

    pub(super) fn coefficients(&self) -> &[Exact<'a>] {
        &self.coefficients
    }

    pub(super) fn coefficient(&self, degree: usize) -> Exact<'a> {
        let stored = self.coefficients.get(degree).copied();
        stored.unwrap_or(self.algebra.number(0))
    }

    /// `None` for the zero polynomial.
    pub(super) fn degree(&self) -> Option<usize> {
        self.coefficients.len().checked_sub(1)
    }

    pub(super) fn at(&self, x: Exact<'a>) -> Exact<'a> {
        let highest_first = self.coefficients.iter().rev();
        highest_first.fold(self.algebra.number(0), |value, own| value * x + *own)
    }

    pub(super) fn times(&self, multiple: Exact<'a>) -> Self {
        let scaled = self.coefficients.iter().map(|own| *own * multiple);
        Self::new(self.algebra, scaled.collect())
    }

    fn convolution(&self, other: &Self) -> Self {
        let of_degree = |degree: usize| {
            let products =
                (0..=degree).map(|k| self.coefficient(k) * other.coefficient(degree - k));
            self.algebra.sum(products)
        };
        let length = self.coefficients.len() + other.coefficients.len();
        Self::new(self.algebra, (0..length).map(of_degree).collect())
    }

    pub(super) fn derivative(&self) -> Self {
        let terms = self.coefficients.iter().zip(0..).skip(1);
        Self::new(self.algebra, terms.map(|(own, k)| *own * k).collect())
    }

    /// The antiderivative that vanishes at 0.
    pub(super) fn antiderivative(&self) -> Self {
        let terms = self.coefficients.iter().zip(1..).map(|(own, k)| *own / k);
        let raised = [self.algebra.number(0)].into_iter().chain(terms);
        Self::new(self.algebra, raised.collect())
    }

    /// Long division. `None` if the divisor is zero, or the work runs out.
    pub(super) fn divided_by(&self, divisor: &Self) -> Option<Division<'a>> {
        let (lead, lower) = divisor.coefficients.split_last()?;
        let reciprocal = lead.powi(-1);

        let mut remainder = self.coefficients.clone();
        let mut quotient = Vec::new();
        while remainder.len() > lower.len() {
            let multiple = (remainder.pop()? * reciprocal).known()?;
            for (own, other) in remainder.iter_mut().rev().zip(lower.iter().rev()) {
                *own = *own - multiple * *other;
            }
            quotient.push(multiple);
        }

        quotient.reverse();
        Some(Division {
            quotient: Self::new(self.algebra, quotient),
            remainder: Self::new(self.algebra, remainder),
        })
    }

    pub(super) fn modulo(&self, modulus: &Self) -> Option<Self> {
        Some(self.divided_by(modulus)?.remainder)
    }

    /// By the extended Euclidean algorithm. `None` if the two have a common factor.
    pub(super) fn inverse_modulo(&self, modulus: &Self) -> Option<Self> {
        // Each remainder is its multiplier times `self`, modulo `modulus`.
        let mut remainders = [modulus.clone(), self.modulo(modulus)?];
        let mut multipliers = [0, 1].map(|whole| Self::constant(self.algebra.number(whole)));

        while remainders[1].degree()? > 0 {
            let division = remainders[0].divided_by(&remainders[1])?;
            remainders[0] = division.remainder;
            multipliers[0] = &multipliers[0] - &(&division.quotient * &multipliers[1]);
            remainders.swap(0, 1);
            multipliers.swap(0, 1);
        }
        Some(multipliers[1].times(remainders[1].coefficient(0).powi(-1)))
    }
}

impl<'a> Add for &Polynomial<'a> {
    type Output = Polynomial<'a>;

    fn add(self, other: Self) -> Polynomial<'a> {
        let length = self.coefficients.len().max(other.coefficients.len());
        let sums = (0..length).map(|k| self.coefficient(k) + other.coefficient(k));
        Polynomial::new(self.algebra, sums.collect())
    }
}

impl<'a> Sub for &Polynomial<'a> {
    type Output = Polynomial<'a>;

    fn sub(self, other: Self) -> Polynomial<'a> {
        self.add(&other.times(self.algebra.number(-1)))
    }
}

impl<'a> Mul for &Polynomial<'a> {
    type Output = Polynomial<'a>;

    fn mul(self, other: Self) -> Polynomial<'a> {
        self.convolution(other)
    }
}
