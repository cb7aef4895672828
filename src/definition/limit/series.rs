//! The arithmetic of truncated Laurent series, with expressions for coefficients.

use crate::expr::Expr;

/// No limit is sought of an expression with more nodes than this, written out. The search visits a shared part once
/// for each of its uses.
pub(super) const MAX_WALKED_SIZE: usize = 1 << 20;

/// Why there is no Taylor series.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Obstacle {
    /// A pole that nothing was found to cancel.
    Pole,
    /// A branch point, a kink, or the limit on work.
    Unknown,
}

pub(super) type Outcome<T> = Result<T, Obstacle>;

/// Σ `terms[k]` ε^(`start` + k), with an error of the next order.
#[derive(Clone, Debug)]
pub(super) struct Series {
    pub start: i64,
    pub terms: Vec<Expr>,
}

impl Series {
    /// The order of the error.
    pub(super) fn end(&self) -> i64 {
        self.start + self.terms.len() as i64
    }

    /// The coefficient of ε^`order`, which must be below the order of the error.
    pub(super) fn coefficient(&self, order: i64) -> Expr {
        let index = usize::try_from(order - self.start).ok();
        let term = index.and_then(|index| self.terms.get(index));
        term.cloned().unwrap_or_else(|| 0.into())
    }

    /// Applies `operation` order by order, as far as both series are known.
    pub(super) fn combine(&self, other: &Self, operation: impl Fn(Expr, Expr) -> Expr) -> Self {
        let start = self.start.min(other.start);
        let end = self.end().min(other.end());
        let terms = (start..end)
            .map(|order| operation(self.coefficient(order), other.coefficient(order)))
            .collect();
        Self { start, terms }
    }

    pub(super) fn plus(&self, other: &Self) -> Self {
        self.combine(other, |own, theirs| own + theirs)
    }

    /// The Cauchy product.
    pub(super) fn times(&self, other: &Self) -> Self {
        let term = |k: usize| Expr::sum((0..=k).map(|j| &self.terms[j] * &other.terms[k - j]));
        let length = self.terms.len().min(other.terms.len());
        Self {
            start: self.start + other.start,
            terms: (0..length).map(term).collect(),
        }
    }

    /// A whole power, other than the zeroth. For a negative one, the first term must not be zero.
    pub(super) fn power(self, exponent: i64) -> Outcome<Self> {
        let factor = if exponent < 0 { self.recip()? } else { self };
        let mut power = factor.clone();
        for _ in 1..exponent.abs() {
            power = power.times(&factor);
        }
        Ok(power)
    }

    /// The reciprocal of Σ aₖ εᵏ, by b₀ = 1/a₀ and bₖ = −(a₁bₖ₋₁ + … + aₖb₀)/a₀.
    fn recip(&self) -> Outcome<Self> {
        let first = self.terms.first().ok_or(Obstacle::Unknown)?.pow(-1);
        let mut terms = vec![first.clone()];
        for k in 1..self.terms.len() {
            let known = Expr::sum((1..=k).map(|j| &self.terms[j] * &terms[k - j]));
            terms.push(-known * &first);
        }

        let start = -self.start;
        Ok(Self { start, terms })
    }
}
