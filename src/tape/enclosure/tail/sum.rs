//! The type [`Tail`], its bounds, and its sums and products.

use std::cmp::Ordering;
use std::f64::consts::LOG2_E;
use std::ops::{Add, Mul, Neg, Sub};

use super::growth::{Growth, LEAST_START, Span};
use super::term::Term;
use crate::real::{Interval, WideInterval};

/// A sum of at most `N` terms, the highest order first. Further ones are absorbed into the last.
///
/// Two terms are enough for most bounds. More are needed where leading orders cancel, as in k^k/k!.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tail<const N: usize> {
    terms: [Term; N],
    /// How many of the terms are in use. None of those is zero.
    count: usize,
    pub(super) span: Span,
}

impl<const N: usize> Tail<N> {
    /// Whether lower orders are carried through products and functions.
    pub(super) const IS_DETAILED: bool = N > 2;

    /// A variable that runs from `start` to `end`, in either direction. `end` may be infinite.
    pub(crate) fn variable(start: f64, end: f64) -> Self {
        // The variable is direction × τ + shift, where τ rises from `first` to `last`.
        let direction = if end < start { -1.0 } else { 1.0 };
        let first = (direction * start).max(LEAST_START);
        let length = (Interval::new(end, end) - Interval::point(start)).abs();
        let last = (Interval::point(first) + length).high();
        let shift = Interval::point(start) - Interval::point(direction * first);

        let mut variable = Self::empty(Span::new(first, last));
        variable.insert(Term::plain(Interval::point(direction), Growth::LINEAR));
        variable.insert(Term::plain(shift, Growth::CONSTANT));
        variable
    }

    /// log₂ of a bound on the absolute value.
    pub(crate) fn log2_bound(self) -> f64 {
        self.wide_range().log2_magnitude()
    }

    /// log₂ of a bound on the integral of the absolute value, over the stretch of `variable`.
    pub(crate) fn log2_integral(self, variable: Self) -> f64 {
        let mut greatest = f64::NEG_INFINITY;
        for term in self.terms() {
            let of_growth = term.growth.log_integral(variable.span) * LOG2_E;
            let bound = term.coefficient.log2_magnitude() + of_growth;
            greatest = greatest.max(if bound.is_nan() { f64::INFINITY } else { bound });
        }
        greatest + (self.count.max(1) as f64).log2()
    }

    /// Whether its integral out to infinity is proved infinite.
    pub(crate) fn has_infinite_integral(self) -> bool {
        self.span.end.is_infinite()
            && self.fixed_sign().is_some_and(Ordering::is_ne)
            && self.collapsed().growth.has_infinite_integral()
    }

    /// The fastest exponential rate at which it may grow.
    pub(crate) fn greatest_rate(self) -> f64 {
        match self.terms().first() {
            Some(leading) => leading.growth.rate.high(),
            None => f64::NEG_INFINITY,
        }
    }

    /// Whether it is a falling exponential to within a modest factor, so that its bounds on later stretches follow.
    pub(crate) fn falls_steadily(self) -> bool {
        /// The greatest factor by which its coefficient may vary, which costs a bound eight bits.
        const MAX_FACTOR: f64 = 256.0;
        /// Its rate must be known to this share of itself, which is little more than rounding.
        const RATE_SHARE: f64 = 1e-9;

        let whole = self.collapsed();
        let Growth { rate, power, logs } = whole.growth;
        let coefficient = whole.coefficient.mantissa;

        let is_exponential = power == Interval::ZERO && logs == 0;
        let falls_at_one_rate = rate.radius() < -RATE_SHARE * rate.high();
        let is_steady = coefficient.magnitude() <= MAX_FACTOR * coefficient.mignitude();
        is_exponential && falls_at_one_rate && is_steady
    }

    /// Zero.
    #[inline]
    pub(super) fn empty(span: Span) -> Self {
        Self {
            terms: [Term::ZERO; N],
            count: 0,
            span,
        }
    }

    #[inline]
    pub(super) fn single(term: Term, span: Span) -> Self {
        Self {
            terms: [term; N],
            count: usize::from(!term.coefficient.is_zero()),
            span,
        }
    }

    /// Any function whose values lie in `range`.
    pub(super) fn bounded(range: impl Into<WideInterval>) -> Self {
        Self::single(Term::ZERO.with(range.into()), Span::ANY)
    }

    #[inline]
    pub(super) fn terms(&self) -> &[Term] {
        &self.terms[..self.count]
    }

    /// Adds a term.
    pub(super) fn insert(&mut self, term: Term) {
        if term.coefficient.is_zero() {
            return;
        }

        // Two orders with the same wide bounds may be different functions, whose coefficients must not cancel.
        let like = self
            .terms()
            .iter()
            .position(|own| own.growth == term.growth);
        if let Some(place) = like
            && term.growth.is_sharp_to_rounding()
        {
            self.add_to_coefficient(place, term.coefficient);
            return;
        }

        // One pass of an insertion sort, which leaves the lowest order in hand.
        let mut lowest = term;
        for own in &mut self.terms[..self.count] {
            if lowest.growth.compare(own.growth).is_gt() {
                std::mem::swap(own, &mut lowest);
            }
        }

        if self.count < N {
            self.terms[self.count] = lowest;
            self.count += 1;
        } else {
            self.terms[N - 1] = self.terms[N - 1].absorb(lowest, self.span);
        }
    }

    #[inline]
    fn add_to_coefficient(&mut self, place: usize, addition: WideInterval) {
        let sum = self.terms[place].coefficient + addition;
        self.terms[place].coefficient = sum;
        if sum.is_zero() {
            self.terms[place..].rotate_left(1);
            self.count -= 1;
        }
    }

    /// One term that holds the whole.
    pub(super) fn collapsed(&self) -> Term {
        let terms = self.terms().iter().copied();
        let whole = terms.reduce(|whole, term| whole.absorb(term, self.span));
        whole.unwrap_or(Term::ZERO)
    }

    pub(super) fn times_term(&self, factor: Term, span: Span) -> Self {
        let mut product = Self::empty(span);
        for term in self.terms() {
            product.insert(term.times(factor));
        }
        product
    }

    /// The range of its values.
    pub(super) fn wide_range(self) -> WideInterval {
        let range_of = |term: &Term| term.over(Growth::CONSTANT, self.span);
        let termwise = self.terms().iter().map(range_of).reduce(Add::add);
        let termwise = termwise.unwrap_or(Term::ZERO.coefficient);

        // Terms that grow in opposite directions bound nothing, unless the leading one is seen to win.
        if termwise.mantissa.low() > f64::NEG_INFINITY || termwise.mantissa.high() < f64::INFINITY {
            termwise
        } else {
            range_of(&self.collapsed())
        }
    }

    /// The sign, if it is the same throughout.
    pub(super) fn fixed_sign(self) -> Option<Ordering> {
        let of_whole = self.collapsed().coefficient.mantissa.sign();
        of_whole.or_else(|| self.wide_range().mantissa.sign())
    }

    fn is_defined(&self) -> bool {
        let mut terms = self.terms().iter();
        terms.all(|term| term.coefficient.mantissa.is_defined())
    }

    /// Its one term, if that does not grow or fall.
    #[inline]
    fn as_bounded(&self) -> Option<Term> {
        match self.terms() {
            [only] if only.growth == Growth::CONSTANT => Some(*only),
            _ => None,
        }
    }
}

impl<const N: usize> Neg for Tail<N> {
    type Output = Self;

    fn neg(self) -> Self {
        Self {
            terms: self.terms.map(|term| term.with(-term.coefficient)),
            ..self
        }
    }
}

impl<const N: usize> Add for Tail<N> {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self.span = self.span.or(other.span);
        for term in other.terms() {
            self.insert(*term);
        }
        self
    }
}

impl<const N: usize> Sub for Tail<N> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl<const N: usize> Mul for Tail<N> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        // Zero has no term to carry the news that the other factor may have no value.
        if (self.count == 0 && !other.is_defined()) || (other.count == 0 && !self.is_defined()) {
            return Self::bounded(Interval::UNKNOWN);
        }

        let span = self.span.or(other.span);
        if let Some(factor) = other.as_bounded() {
            return self.times_term(factor, span);
        }
        if let Some(factor) = self.as_bounded() {
            return other.times_term(factor, span);
        }
        if !Self::IS_DETAILED {
            return Self::single(self.collapsed().times(other.collapsed()), span);
        }

        let mut product = Self::empty(span);
        for term in other.terms() {
            product = product + self.times_term(*term, span);
        }
        product
    }
}
