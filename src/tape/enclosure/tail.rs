//! Real functions on a stretch that may be endless, as sums of a few orders of growth with interval coefficients.

use std::cmp::Ordering;
use std::f64::consts::LOG2_E;
use std::ops::{Add, Mul, Neg, Sub};

use super::Enclosure;
use super::growth::{Growth, LEAST_START, Span};
use crate::expr::Func;
use crate::real::wide::LOG_LIMIT;
use crate::real::{Interval, WideInterval};

/// Lower orders are carried through a function while they are at most this share of the leading one.
const SMALL: f64 = 0.25;
/// Two branches whose leading terms agree to this many bits keep their lower orders apart.
const CLOSE: f64 = 20.0;
/// One binary exponent cannot serve for both ends of a range whose logarithms are further apart than this.
const WIDEST_LOG_RANGE: f64 = 600.0;

/// An order of growth, times a function whose values lie in `coefficient`.
#[derive(Clone, Copy, Debug)]
struct Term {
    coefficient: WideInterval,
    growth: Growth,
}

impl Term {
    const ZERO: Self = Self::plain(Interval::ZERO, Growth::CONSTANT);

    const fn plain(coefficient: Interval, growth: Growth) -> Self {
        Self {
            coefficient: WideInterval {
                mantissa: coefficient,
                exponent: 0.0,
            },
            growth,
        }
    }

    #[inline]
    fn times(self, other: Self) -> Self {
        Self {
            coefficient: self.coefficient * other.coefficient,
            growth: self.growth * other.growth,
        }
    }

    fn recip(self) -> Self {
        Self {
            coefficient: self.coefficient.recip(),
            growth: Growth::CONSTANT / self.growth,
        }
    }

    /// The range of its ratio to `growth`.
    fn over(self, growth: Growth, span: Span) -> WideInterval {
        self.coefficient * (self.growth / growth).range(span)
    }

    /// The same in doubles, which keeps the end nearer to zero where the other is far beyond them.
    fn narrowly_over(self, growth: Growth, span: Span) -> Interval {
        let wide = self.over(growth, span).narrowed();
        let least = (self.coefficient.ln_abs() + (self.growth / growth).log_range(span))
            .exp()
            .low();
        match self.coefficient.mantissa.sign() {
            Some(Ordering::Greater) => wide.clamped(least, f64::INFINITY),
            Some(Ordering::Less) => wide.clamped(f64::NEG_INFINITY, -least),
            _ => wide,
        }
    }

    fn has_sign_of(self, other: Self) -> bool {
        (self.coefficient.mantissa * other.coefficient.mantissa).low() >= 0.0
    }

    /// One term that holds the sum of this and `lower`, which is of no higher order.
    fn absorb(self, lower: Self, span: Span) -> Self {
        if lower.coefficient.is_zero() {
            return self;
        }

        let share = lower.over(self.growth, span);
        // On a finite stretch the lower order may be the larger term.
        if span.end.is_finite() && lower.growth.is_sharp() {
            let reverse = self.over(lower.growth, span);
            let excess = |share: WideInterval, of: Self| {
                share.log2_magnitude() - of.coefficient.log2_magnitude()
            };
            if excess(reverse, lower) < excess(share, self) {
                return Self {
                    coefficient: lower.coefficient + reverse,
                    ..lower
                };
            }
        }
        if share.mantissa.is_bounded() {
            return Self {
                coefficient: self.coefficient + share,
                ..self
            };
        }

        match self.growth.fastest() {
            _ if self.has_sign_of(lower) => Self {
                coefficient: self.coefficient + lower.coefficient,
                growth: self.growth.hull(lower.growth),
            },
            Some(growth) => Self {
                coefficient: self.over(growth, span) + lower.over(growth, span),
                growth,
            },
            None => Self::plain(Interval::ENTIRE, Growth::CONSTANT),
        }
    }
}

/// A sum of at most `N` terms, the highest order first. Further ones are absorbed into the last.
///
/// Two terms are enough for most bounds. More are needed where leading orders cancel, as in k^k/k!.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tail<const N: usize> {
    terms: [Term; N],
    count: usize,
    span: Span,
}

impl<const N: usize> Tail<N> {
    /// Whether lower orders are carried through products and functions.
    const IS_DETAILED: bool = N > 2;

    /// A variable that runs from `start` to `end`, in either direction. `end` may be infinite.
    pub(crate) fn variable(start: f64, end: f64) -> Self {
        let direction = if end < start { -1.0 } else { 1.0 };
        let first = (direction * start).max(LEAST_START);
        let last =
            Interval::point(first) + (Interval::new(end, end) - Interval::point(start)).abs();
        let shift = Interval::point(start) - Interval::point(direction * first);

        let mut variable = Self::empty(Span::new(first, last.high()));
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
        let of_term = |term: &Term| {
            term.coefficient.log2_magnitude() + term.growth.log_integral(variable.span) * LOG2_E
        };
        let bounds = self
            .terms()
            .iter()
            .map(of_term)
            .map(|bound| if bound.is_nan() { f64::INFINITY } else { bound });
        bounds.fold(f64::NEG_INFINITY, f64::max) + (self.count.max(1) as f64).log2()
    }

    /// Whether its integral out to infinity is proved infinite.
    pub(crate) fn has_infinite_integral(self) -> bool {
        let whole = self.collapsed();
        self.span.end.is_infinite()
            && self.sign().is_some_and(Ordering::is_ne)
            && whole.growth.has_infinite_integral()
    }

    /// The fastest exponential rate at which it may grow.
    pub(crate) fn greatest_rate(self) -> f64 {
        self.terms()
            .first()
            .map_or(f64::NEG_INFINITY, |term| term.growth.rate.high())
    }

    /// Whether it is a falling exponential to within a modest factor, so that its bounds on later stretches follow.
    pub(crate) fn falls_steadily(self) -> bool {
        /// The most by which its coefficient, and by which its rate, may vary.
        const FACTOR: f64 = 256.0;
        const RATE_SHARE: f64 = 1e-9;

        let Term {
            coefficient,
            growth,
        } = self.collapsed();
        let is_exponential = growth.power == Interval::ZERO && growth.logs == 0;
        let is_sharp = growth.rate.radius() < -RATE_SHARE * growth.rate.high();
        is_exponential
            && is_sharp
            && coefficient.mantissa.magnitude() <= FACTOR * coefficient.mantissa.mignitude()
    }

    #[inline]
    fn empty(span: Span) -> Self {
        Self {
            terms: [Term::ZERO; N],
            count: 0,
            span,
        }
    }

    #[inline]
    fn single(term: Term, span: Span) -> Self {
        Self {
            terms: [term; N],
            count: usize::from(!term.coefficient.is_zero()),
            span,
        }
    }

    #[inline]
    fn terms(&self) -> &[Term] {
        &self.terms[..self.count]
    }

    fn insert(&mut self, term: Term) {
        if term.coefficient.is_zero() {
            return;
        }

        let like = self
            .terms()
            .iter()
            .position(|own| own.growth == term.growth);
        if let Some(place) = like
            && term.growth.is_sharp_to_rounding()
        {
            self.terms[place].coefficient = self.terms[place].coefficient + term.coefficient;
            if self.terms[place].coefficient.is_zero() {
                self.terms[place..].rotate_left(1);
                self.count -= 1;
            }
            return;
        }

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

    /// One term that holds the whole.
    fn collapsed(&self) -> Term {
        self.terms()
            .iter()
            .copied()
            .reduce(|whole, term| whole.absorb(term, self.span))
            .unwrap_or(Term::ZERO)
    }

    fn times_term(&self, factor: Term, span: Span) -> Self {
        let mut product = Self::empty(span);
        self.terms()
            .iter()
            .for_each(|term| product.insert(term.times(factor)));
        product
    }

    fn wide_range(self) -> WideInterval {
        let termwise = self
            .terms()
            .iter()
            .map(|term| term.over(Growth::CONSTANT, self.span));
        let termwise = termwise
            .reduce(|sum, term| sum + term)
            .unwrap_or(Term::ZERO.coefficient);
        if termwise.mantissa.low() > f64::NEG_INFINITY || termwise.mantissa.high() < f64::INFINITY {
            termwise
        } else {
            self.collapsed().over(Growth::CONSTANT, self.span)
        }
    }

    /// The leading term and the ratio of the rest to it, with the range of 1 + ratio, where that ratio is small.
    fn factored(self) -> Option<(Term, Self, Interval)> {
        let (lead, rest) = self.terms().split_first()?;
        if !Self::IS_DETAILED || rest.is_empty() {
            return None;
        }

        let mut ratio = Self::empty(self.span);
        rest.iter()
            .for_each(|term| ratio.insert(term.times(lead.recip())));
        let range = ratio.real_part();
        (range.magnitude() <= SMALL).then_some((*lead, ratio, Interval::ONE + range))
    }

    fn of(range: Interval) -> Self {
        Self::constant(range.into())
    }
}

impl<const N: usize> Neg for Tail<N> {
    type Output = Self;

    fn neg(self) -> Self {
        Self {
            terms: self.terms.map(|term| Term {
                coefficient: -term.coefficient,
                ..term
            }),
            ..self
        }
    }
}

impl<const N: usize> Add for Tail<N> {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self.span = self.span.or(other.span);
        other.terms().iter().for_each(|term| self.insert(*term));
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
        let span = self.span.or(other.span);
        let is_undefined = |tail: &Self| {
            tail.terms()
                .iter()
                .any(|term| !term.coefficient.mantissa.is_defined())
        };
        if (self.count == 0 && is_undefined(&other)) || (other.count == 0 && is_undefined(&self)) {
            return Self::unknown();
        }

        let is_constant = |tail: &Self| tail.count == 1 && tail.terms[0].growth == Growth::CONSTANT;
        if is_constant(&other) {
            return self.times_term(other.terms[0], span);
        }
        if is_constant(&self) {
            return other.times_term(self.terms[0], span);
        }
        if !Self::IS_DETAILED {
            return Self::single(self.collapsed().times(other.collapsed()), span);
        }

        other.terms().iter().fold(Self::empty(span), |sum, term| {
            sum + self.times_term(*term, span)
        })
    }
}

impl<const N: usize> Enclosure for Tail<N> {
    const COST: usize = 3 * N * N;

    fn constant(coefficient: WideInterval) -> Self {
        Self::single(
            Term {
                coefficient,
                growth: Growth::CONSTANT,
            },
            Span::ANY,
        )
    }

    fn unknown() -> Self {
        Self::of(Interval::UNKNOWN)
    }

    fn real_part(self) -> Interval {
        self.wide_range().narrowed()
    }

    fn modulus(self) -> Interval {
        self.real_part().abs()
    }

    fn sign(self) -> Option<Ordering> {
        self.collapsed()
            .coefficient
            .mantissa
            .sign()
            .or_else(|| self.wide_range().mantissa.sign())
    }

    fn is_wide(self) -> bool {
        self.count > 0 && self.terms[0].growth != Growth::CONSTANT
    }

    fn square(self) -> Self {
        // Multiplying out would lose the sign of a square whose terms compete.
        if self.factored().is_some() {
            return self * self;
        }

        let whole = self.collapsed();
        let magnitude = Term {
            coefficient: whole.coefficient.map(Interval::abs),
            ..whole
        };
        Self::single(magnitude.times(magnitude), self.span)
    }

    fn recip(self) -> Self {
        match self.factored() {
            Some((lead, ratio, whole)) => (Self::number(1.0) - ratio * Self::of(whole.recip()))
                .times_term(lead.recip(), self.span),
            None => Self::single(self.collapsed().recip(), self.span),
        }
    }

    fn exp(self) -> Self {
        let span = self.span;
        let mut growth = Growth::CONSTANT;
        let mut bounded = Interval::ZERO;
        let mut fading = Self::empty(span);
        let mut faster = Self::empty(span);

        for term in self.terms() {
            let coefficient = term.coefficient.narrowed();
            match term.growth {
                Growth::CONSTANT => bounded = bounded + coefficient,
                Growth::LINEAR => growth.rate = growth.rate + coefficient,
                Growth::LOGARITHMIC => growth.power = growth.power + coefficient,
                own if own.compare(Growth::CONSTANT).is_le() => fading.insert(*term),
                _ => faster.insert(*term),
            }
        }

        // What is slower than τ would leave a rate of zero, so a fall is kept as a power.
        let faster = faster.collapsed();
        if faster.growth.compare(Growth::LINEAR).is_lt() && faster.coefficient.mantissa.high() < 0.0
        {
            growth.power = growth.power + faster.over(Growth::LOGARITHMIC, span).narrowed();
        } else if !faster.coefficient.is_zero() {
            growth.rate = growth.rate + faster.narrowly_over(Growth::LINEAR, span);
        }

        let range = fading.real_part();
        let keeps_fading = Self::IS_DETAILED && range.magnitude() <= SMALL;
        if !keeps_fading {
            bounded = bounded + range;
        }

        // A huge exponent goes into the rate, where neither its size nor the distance between its ends is limited.
        let spread = bounded.high() - bounded.low();
        let is_wide = bounded.low() > WIDEST_LOG_RANGE && spread > WIDEST_LOG_RANGE;
        if (is_wide || bounded.low() > LOG_LIMIT / 2.0) && span.start > 0.0 {
            let kept = Interval::point(bounded.low().min(LOG_LIMIT / 2.0))
                .defined_if(bounded.is_defined());
            growth.rate =
                growth.rate + (bounded - kept).hull(Interval::ZERO) / Interval::point(span.start);
            bounded = kept;
        }

        let is_defined = growth.rate.is_defined() && growth.power.is_defined();
        let term = |log: Interval| Term {
            coefficient: WideInterval::exp(log.defined_if(is_defined)),
            growth,
        };
        if keeps_fading {
            (Self::number(1.0) + fading * Self::of(range.hull(Interval::ZERO).exp()))
                .times_term(term(bounded), span)
        } else {
            Self::single(term(bounded), span)
        }
    }

    fn ln_abs(self) -> Self {
        let (lead, mut log) = match self.factored() {
            Some((lead, ratio, whole)) => {
                (lead, ratio * Self::of(whole.hull(Interval::ONE).recip()))
            }
            None => (self.collapsed(), Self::empty(self.span)),
        };

        // log log τ is at most (log τ)/e.
        let of_logs = Interval::new(0.0, 0.37) * Interval::point(f64::from(lead.growth.logs));
        log.insert(Term::plain(lead.growth.rate, Growth::LINEAR));
        log.insert(Term::plain(
            lead.growth.power + of_logs,
            Growth::LOGARITHMIC,
        ));
        log.insert(Term::plain(lead.coefficient.ln_abs(), Growth::CONSTANT));
        log
    }

    fn locally(function: Func, arguments: &[Self]) -> Self {
        let ranges: Vec<Interval> = arguments
            .iter()
            .map(|argument| argument.real_part())
            .collect();
        Self::of(Interval::locally(function, &ranges))
    }

    fn either(self, other: Self) -> Self {
        let span = self.span.or(other.span);
        if self.count > 1
            && other.count > 1
            && self.terms[0].growth == other.terms[0].growth
            && self.terms[0].growth.is_sharp()
        {
            let gap = (other - self)
                .times_term(Term::plain(Interval::new(0.0, 1.0), Growth::CONSTANT), span);
            let is_close = |term: &Term| {
                term.growth != self.terms[0].growth
                    || term.coefficient.log2_magnitude()
                        < self.terms[0].coefficient.log2_magnitude() - CLOSE
            };
            if gap.terms().iter().all(is_close) {
                return self + gap;
            }
        }

        let own = self.collapsed();
        let other = other.collapsed();
        let has_zero = own.coefficient.is_zero() || other.coefficient.is_zero();
        if !has_zero && (own.growth == other.growth || own.has_sign_of(other)) {
            let coefficient = own.coefficient.hull(other.coefficient);
            return Self::single(
                Term {
                    coefficient,
                    growth: own.growth.hull(other.growth),
                },
                span,
            );
        }

        let perhaps = |term: Term| {
            Self::single(
                term.times(Term::plain(Interval::new(0.0, 1.0), Growth::CONSTANT)),
                span,
            )
        };
        perhaps(own) + perhaps(other)
    }

    fn folded(self) -> Self {
        let whole = self.collapsed();
        Self::single(
            Term {
                coefficient: whole.coefficient.map(Interval::abs),
                ..whole
            },
            self.span,
        )
    }
}
