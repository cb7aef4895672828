//! The arithmetic of truncated Laurent series in t, with polynomials for coefficients.

use super::polynomial::Polynomial;
use crate::budget::Meter;
use crate::expr::Condition;
use crate::real::{Big, Real};

/// The order of the error of an exact series. Sums of a few such orders do not overflow.
const NO_ERROR: i64 = i64::MAX / 8;

/// A product of two terms of longer polynomials costs this many of two numbers, for the work on their monomials.
const SYMBOLIC_WORK: usize = 3;

/// Why an attempt at a series has failed.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Obstacle {
    /// It needs more terms.
    TooShort,
    /// It needs a series in this root of t.
    Root(i64),
    /// It differs with whether this holds.
    Undecided(Condition),
    /// There is none, or the work ran out.
    Unknown,
}

pub(super) type Outcome<T> = Result<T, Obstacle>;

/// Σ `terms[k]` t^(`start` + k).
#[derive(Clone, Debug)]
pub(super) struct Series {
    pub start: i64,
    pub terms: Vec<Polynomial>,
    /// Otherwise it has an error of the next order.
    pub is_exact: bool,
}

impl<T: Into<Polynomial>> From<T> for Series {
    fn from(constant: T) -> Self {
        Self::monomial(constant.into(), 0)
    }
}

impl Series {
    /// `coefficient` t^`order`.
    pub(super) fn monomial(coefficient: Polynomial, order: i64) -> Self {
        Self {
            start: order,
            terms: vec![coefficient],
            is_exact: true,
        }
        .trimmed()
    }

    /// The order that follows its last term.
    pub(super) fn extent(&self) -> i64 {
        self.start + self.terms.len() as i64
    }

    /// The order of the error.
    pub(super) fn end(&self) -> i64 {
        if self.is_exact {
            NO_ERROR
        } else {
            self.extent()
        }
    }

    pub(super) fn is_zero(&self) -> bool {
        self.is_exact && self.terms.is_empty()
    }

    pub(super) fn coefficient(&self, order: i64) -> Polynomial {
        let index = usize::try_from(order - self.start).ok();
        let term = index.and_then(|index| self.terms.get(index));
        term.cloned().unwrap_or_default()
    }

    /// Its value, if it is exactly a constant.
    pub(super) fn as_constant(&self) -> Option<Polynomial> {
        let is_constant =
            self.is_zero() || (self.is_exact && self.start == 0 && self.terms.len() == 1);
        is_constant.then(|| self.coefficient(0))
    }

    /// The coefficients that are not zero, each after its order.
    pub(super) fn orders(&self) -> impl Iterator<Item = (i64, &Polynomial)> + Clone {
        (self.start..)
            .zip(&self.terms)
            .filter(|(_, term)| !term.is_zero())
    }

    /// Without zeros at its start, nor at its end if it is exact.
    pub(super) fn trimmed(mut self) -> Self {
        let zeros = self.terms.iter().take_while(|term| term.is_zero()).count();
        self.terms.drain(..zeros);
        self.start += zeros as i64;

        while self.is_exact && self.terms.last().is_some_and(Polynomial::is_zero) {
            self.terms.pop();
        }
        self
    }

    /// The terms from `order` on. It must not be past the error.
    pub(super) fn tail(&self, order: i64) -> Self {
        let start = order.max(self.start);
        Self {
            start,
            terms: (start..self.extent())
                .map(|order| self.coefficient(order))
                .collect(),
            is_exact: self.is_exact,
        }
        .trimmed()
    }

    /// The terms before `order`, as a polynomial.
    pub(super) fn head(&self, order: i64) -> Self {
        Self {
            start: self.start,
            terms: (self.start..order)
                .map(|order| self.coefficient(order))
                .collect(),
            is_exact: true,
        }
    }

    /// Forgets the terms after the first `count` that are not zero.
    pub(super) fn keep_coefficients(&mut self, count: usize) {
        let first_forgotten = self.orders().nth(count).map(|(order, _)| order);
        if let Some(order) = first_forgotten {
            self.terms.truncate((order - self.start) as usize);
            self.is_exact = false;
        }
    }

    /// This times t^`orders`.
    pub(super) fn shifted(mut self, orders: i64) -> Self {
        self.start += orders;
        self
    }

    pub(super) fn scaled(&self, factor: &Polynomial) -> Self {
        if factor.is_zero() {
            return 0.0.into();
        }
        Self {
            terms: self.terms.iter().map(|term| term.times(factor)).collect(),
            ..*self
        }
    }

    pub(super) fn derivative(&self) -> Self {
        let terms = (self.start..).zip(&self.terms);
        Self {
            start: self.start - 1,
            terms: terms
                .map(|(order, term)| term.times_ratio(order, 1))
                .collect(),
            is_exact: self.is_exact,
        }
        .trimmed()
    }

    /// The integral from t = 0, of a series without a pole.
    pub(super) fn integral(&self) -> Self {
        let terms = (self.start + 1..).zip(&self.terms);
        Self {
            start: self.start + 1,
            terms: terms
                .map(|(order, term)| term.times_ratio(1, order))
                .collect(),
            is_exact: self.is_exact,
        }
    }
}

/// The operations that keep a limited number of terms, and count their work in products of two numbers.
#[derive(Clone, Copy)]
pub(super) struct Ring<'a> {
    pub length: i64,
    pub work: &'a Meter,
}

impl Ring<'_> {
    pub(super) fn spend(self, products: usize) -> Outcome<()> {
        self.work.charge(products as u64);
        if self.work.is_spent() {
            return Err(Obstacle::Unknown);
        }
        Ok(())
    }

    /// Σ aᵢ·bᵢ.
    fn dot<'p>(
        self,
        pairs: impl Iterator<Item = (&'p Polynomial, &'p Polynomial)> + Clone,
    ) -> Outcome<Polynomial> {
        let products = pairs
            .clone()
            .map(|(a, b)| a.terms().len().saturating_mul(b.terms().len()));
        let weighted = products.map(|count| {
            if count > 1 {
                count.saturating_mul(SYMBOLIC_WORK)
            } else {
                count
            }
        });
        self.spend(weighted.fold(0, usize::saturating_add))?;

        let mut sum = Polynomial::default();
        for (first, second) in pairs {
            sum.add_product(first, second);
        }
        Ok(sum)
    }

    pub(super) fn sum(self, parts: &[Series]) -> Outcome<Series> {
        let parts = || parts.iter().filter(|part| !part.is_zero());
        let Some(start) = parts().map(|part| part.start).min() else {
            return Ok(0.0.into());
        };
        let extent = parts().map(Series::extent).fold(start, i64::max);
        let error = parts().map(Series::end).fold(NO_ERROR, i64::min);
        let end = extent.min(error).min(start + self.length);

        let mut terms = vec![Polynomial::default(); (end - start) as usize];
        for part in parts() {
            for (order, term) in part.orders().take_while(|(order, _)| *order < end) {
                self.spend(term.terms().len())?;
                terms[(order - start) as usize].add(term);
            }
        }

        let is_exact = error == NO_ERROR && end == extent;
        Ok(Series {
            start,
            terms,
            is_exact,
        }
        .trimmed())
    }

    pub(super) fn plus(self, first: Series, second: impl Into<Series>) -> Outcome<Series> {
        self.sum(&[first, second.into()])
    }

    /// The Cauchy product.
    pub(super) fn times(self, first: &Series, second: &Series) -> Outcome<Series> {
        if first.is_zero() || second.is_zero() {
            return Ok(0.0.into());
        }

        let start = first.start + second.start;
        let known = (first.end() - first.start).min(second.end() - second.start);
        let whole = (first.terms.len() + second.terms.len()) as i64 - 1;
        let is_exact = first.is_exact && second.is_exact && whole <= self.length;
        let length = if is_exact {
            whole
        } else {
            known.min(self.length)
        };

        let term = |k: usize| {
            let own = first.terms.iter().take(k + 1).enumerate();
            self.dot(own.filter_map(move |(j, own)| Some((own, second.terms.get(k - j)?))))
        };
        let terms = (0..length as usize).map(term).collect::<Outcome<_>>()?;
        Ok(Series {
            start,
            terms,
            is_exact,
        })
    }

    /// A positive whole power, by squaring.
    pub(super) fn whole_power(self, base: &Series, exponent: i64) -> Outcome<Series> {
        if exponent == 1 {
            return Ok(base.clone());
        }

        let root = self.whole_power(base, exponent / 2)?;
        let square = self.times(&root, &root)?;
        if exponent % 2 == 0 {
            Ok(square)
        } else {
            self.times(&square, base)
        }
    }

    /// (1 + u)^p, for a series u that starts at a positive order, by n·bₙ = Σ (pk + k − n)·uₖ·bₙ₋ₖ.
    pub(super) fn binomial(self, offset: &Series, exponent: &Big) -> Outcome<Series> {
        let next = exponent.clone() + 1.0;
        self.recurrence(offset, |k, n| next.clone() * k / n - 1.0)
    }

    /// exp(u), for a series u that starts at a positive order, by n·bₙ = Σ k·uₖ·bₙ₋ₖ.
    pub(super) fn exp(self, offset: &Series) -> Outcome<Series> {
        self.recurrence(offset, |k, n| Big::exact(k) / n)
    }

    /// The series with b₀ = 1 and bₙ = Σ weight(k, n)·uₖ·bₙ₋ₖ.
    fn recurrence(self, offset: &Series, weight: impl Fn(f64, f64) -> Big) -> Outcome<Series> {
        if offset.is_zero() {
            return Ok(1.0.into());
        }

        let mut terms = vec![Polynomial::from(1.0)];
        for n in 1..offset.end().min(self.length) {
            let used = || offset.orders().take_while(|(k, _)| *k <= n);
            let weighted: Vec<Polynomial> = used()
                .map(|(k, term)| term.scaled(&weight(k as f64, n as f64)))
                .collect();
            let earlier: Vec<&Polynomial> = used().map(|(k, _)| &terms[(n - k) as usize]).collect();
            terms.push(self.dot(weighted.iter().zip(earlier))?);
        }
        Ok(Series {
            start: 0,
            terms,
            is_exact: false,
        })
    }

    /// How many coefficients [`Ring::compose`] needs for this `offset`.
    pub(super) fn coefficients_needed(self, offset: &Series) -> i64 {
        if offset.is_zero() {
            return 1;
        }
        (offset.end().min(self.length) - 1) / offset.start + 1
    }

    /// Σ aₖ·uᵏ, for a series u that starts at a positive order.
    pub(super) fn compose(self, coefficients: &[Polynomial], offset: &Series) -> Outcome<Series> {
        let mut total = Series::from(coefficients[0].clone());
        if offset.is_zero() {
            return Ok(total);
        }

        let end = offset.end().min(self.length);
        let error = Series {
            start: end,
            terms: Vec::new(),
            is_exact: false,
        };
        total = self.plus(total, error)?;

        let mut power = Series::from(1.0);
        for coefficient in &coefficients[1..] {
            let length = end - power.start - offset.start;
            power = Self { length, ..self }.times(&power, offset)?;
            total = self.plus(total, power.scaled(coefficient))?;
        }
        Ok(total)
    }
}
