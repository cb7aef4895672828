//! A [`Tail`] as an [`Enclosure`], with its reciprocal, exponential and logarithm.

use std::cmp::Ordering;

use super::growth::{Growth, Span, log_as_power};
use super::sum::Tail;
use super::term::Term;
use crate::expr::Func;
use crate::real::wide::LOG_LIMIT;
use crate::real::{Interval, WideInterval};
use crate::tape::enclosure::functions;
use crate::tape::enclosure::traits::Enclosure;

/// Lower orders are carried through a function while they are at most this share of the leading one.
const SMALL: f64 = 0.25;
/// Two branches whose leading terms agree to this many bits keep their lower orders apart.
const CLOSE_BITS: f64 = 20.0;
/// One binary exponent cannot serve for both ends of a range whose logarithms are further apart than this.
const WIDEST_LOG_RANGE: f64 = 600.0;

/// A tail as `leading` × (1 + `ratio`), where the ratio is small.
struct Factored<const N: usize> {
    leading: Term,
    ratio: Tail<N>,
    /// The range of 1 + `ratio`.
    one_plus_ratio: Interval,
}

/// The argument of an exponential, as log `growth` + `bounded` + `fading`.
struct Exponent<const N: usize> {
    growth: Growth,
    bounded: Interval,
    /// The terms that tend to zero.
    fading: Tail<N>,
}

impl<const N: usize> Exponent<N> {
    /// Sorts the terms of an exponent: exp(c τ) is a rate, exp(c log τ) a power, and exp(c) a coefficient.
    fn of(argument: &Tail<N>) -> Self {
        let span = argument.span;
        let mut growth = Growth::CONSTANT;
        let mut bounded = Interval::ZERO;
        let mut fading = Tail::empty(span);
        let mut others = Tail::<N>::empty(span);

        for term in argument.terms() {
            let coefficient = term.coefficient.narrowed();
            match term.growth {
                Growth::CONSTANT => bounded = bounded + coefficient,
                Growth::LINEAR => growth.rate = growth.rate + coefficient,
                Growth::LOGARITHMIC => growth.power = growth.power + coefficient,
                own if own.compare(Growth::CONSTANT).is_le() => fading.insert(*term),
                _ => others.insert(*term),
            }
        }

        // Any other order is a rate that varies. One slower than τ would leave a rate of zero, so a fall of that
        // kind is kept as a power that varies.
        let other = others.collapsed();
        let is_sublinear = other.growth.compare(Growth::LINEAR).is_lt();
        if is_sublinear && other.coefficient.mantissa.high() < 0.0 {
            growth.power = growth.power + other.over(Growth::LOGARITHMIC, span).narrowed();
        } else if !other.coefficient.is_zero() {
            growth.rate = growth.rate + other.narrowly_over(Growth::LINEAR, span);
        }

        Self {
            growth,
            bounded,
            fading,
        }
    }

    /// Moves a huge bounded part into the rate, where neither its size nor the distance between its ends is limited.
    fn move_excess_to_rate(&mut self, span: Span) {
        let least = self.bounded.low();
        let is_wide = least > WIDEST_LOG_RANGE && self.bounded.high() - least > WIDEST_LOG_RANGE;
        let is_huge = is_wide || least > LOG_LIMIT / 2.0;
        if !is_huge || span.is_any() {
            return;
        }

        let kept =
            Interval::point(least.min(LOG_LIMIT / 2.0)).defined_if(self.bounded.is_defined());
        let excess = (self.bounded - kept).hull(Interval::ZERO);
        self.growth.rate = self.growth.rate + excess / Interval::point(span.start);
        self.bounded = kept;
    }

    /// The exponential of all but the fading terms.
    fn leading_term(&self) -> Term {
        let is_defined = self.growth.rate.is_defined() && self.growth.power.is_defined();
        Term {
            coefficient: WideInterval::exp(self.bounded.defined_if(is_defined)),
            growth: self.growth,
        }
    }
}

impl<const N: usize> Tail<N> {
    /// With the leading term taken out, if lower orders are carried and are small beside it.
    fn factored(self) -> Option<Factored<N>> {
        let (leading, rest) = self.terms().split_first()?;
        if !Self::IS_DETAILED || rest.is_empty() {
            return None;
        }

        let mut ratio = Self::empty(self.span);
        for term in rest {
            ratio.insert(term.times(leading.recip()));
        }
        let range = ratio.real_part();
        (range.magnitude() <= SMALL).then(|| Factored {
            leading: *leading,
            ratio,
            one_plus_ratio: Interval::ONE + range,
        })
    }

    /// A tail that holds both, as self + \[0, 1\] × (other − self), if they have nearly the same leading term and each
    /// has lower ones. Those then survive, as they would not in a hull.
    fn either_if_close(self, other: Self, span: Span) -> Option<Self> {
        let ([leading, _, ..], [other_leading, _, ..]) = (self.terms(), other.terms()) else {
            return None;
        };
        if leading.growth != other_leading.growth || !leading.growth.is_sharp() {
            return None;
        }

        let gap = (other - self).times_term(Term::fraction(), span);
        let log2_allowed = leading.coefficient.log2_magnitude() - CLOSE_BITS;
        let is_slight = |term: &Term| {
            term.growth != leading.growth || term.coefficient.log2_magnitude() < log2_allowed
        };
        gap.terms().iter().all(is_slight).then(|| self + gap)
    }
}

impl<const N: usize> Enclosure for Tail<N> {
    const COST: usize = 3 * N * N;

    fn constant(value: WideInterval) -> Self {
        Self::bounded(value)
    }

    fn unknown() -> Self {
        Self::bounded(Interval::UNKNOWN)
    }

    fn real_part(self) -> Interval {
        self.wide_range().narrowed()
    }

    fn modulus(self) -> Interval {
        self.real_part().abs()
    }

    fn sign(self) -> Option<Ordering> {
        self.fixed_sign()
    }

    fn is_wide(self) -> bool {
        let leading = self.terms().first();
        leading.is_some_and(|leading| leading.growth != Growth::CONSTANT)
    }

    fn square(self) -> Self {
        if self.factored().is_some() {
            return self * self;
        }

        // Multiplying out would lose the sign of a square whose terms compete.
        let magnitude = self.collapsed().abs();
        Self::single(magnitude.times(magnitude), self.span)
    }

    /// 1/(1 + u) = 1 − u/(1 + u).
    fn recip(self) -> Self {
        let Some(factored) = self.factored() else {
            return Self::single(self.collapsed().recip(), self.span);
        };
        let correction = factored.ratio * Self::bounded(factored.one_plus_ratio.recip());
        (Self::number(1.0) - correction).times_term(factored.leading.recip(), self.span)
    }

    /// For the fading terms u, exp(u) = 1 + u exp(t) with t between 0 and u.
    fn exp(self) -> Self {
        let mut exponent = Exponent::of(&self);
        let fading_range = exponent.fading.real_part();
        let carries_fading = Self::IS_DETAILED && fading_range.magnitude() <= SMALL;
        if !carries_fading {
            exponent.bounded = exponent.bounded + fading_range;
        }
        exponent.move_excess_to_rate(self.span);

        if carries_fading {
            let slope = Self::bounded(fading_range.hull(Interval::ZERO).exp());
            let factor = Self::number(1.0) + exponent.fading * slope;
            factor.times_term(exponent.leading_term(), self.span)
        } else {
            Self::single(exponent.leading_term(), self.span)
        }
    }

    /// log(1 + u) = u/t, with t between 1 and 1 + u.
    fn ln_abs(self) -> Self {
        let (leading, mut log) = match self.factored() {
            Some(factored) => {
                let slope = factored.one_plus_ratio.hull(Interval::ONE).recip();
                (factored.leading, factored.ratio * Self::bounded(slope))
            }
            None => (self.collapsed(), Self::empty(self.span)),
        };

        let Growth { rate, power, logs } = leading.growth;
        log.insert(Term::plain(rate, Growth::LINEAR));
        log.insert(Term::plain(power + log_as_power(logs), Growth::LOGARITHMIC));
        log.insert(Term::plain(leading.coefficient.ln_abs(), Growth::CONSTANT));
        log
    }

    fn apply(function: Func, arguments: &[Self]) -> Self {
        functions::apply(function, arguments)
    }

    fn locally(function: Func, arguments: &[Self]) -> Self {
        let ranges: Vec<Interval> = arguments.iter().map(|own| own.real_part()).collect();
        Self::bounded(Interval::locally(function, &ranges))
    }

    fn either(self, other: Self) -> Self {
        let span = self.span.or(other.span);
        if let Some(close) = self.either_if_close(other, span) {
            return close;
        }

        let first = self.collapsed();
        let second = other.collapsed();
        let has_zero = first.coefficient.is_zero() || second.coefficient.is_zero();
        if !has_zero && (first.growth == second.growth || first.has_sign_of(second)) {
            let hull = Term {
                coefficient: first.coefficient.hull(second.coefficient),
                growth: first.growth.hull(second.growth),
            };
            return Self::single(hull, span);
        }

        let fraction_of = |term: Term| Self::single(term.times(Term::fraction()), span);
        fraction_of(first) + fraction_of(second)
    }

    fn folded(self) -> Self {
        Self::single(self.collapsed().abs(), self.span)
    }
}
