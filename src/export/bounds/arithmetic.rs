//! How sums, products and powers carry their operands' errors and sizes.

use std::f64::consts::{LN_10, LOG10_2};

use super::Bounds;
use super::analysis::{Analysis, Need, Outcome, Unbounded};
use super::bounded::{Bounded, Magnitude, NEGLIGIBLE_DECADES, NONE, SAFE_DECADES, UNDERFLOW};
use super::sensitivity::{LARGEST_LOG, LIBRARY_ROUNDINGS};
use super::signs::common_sign;
use crate::export::operand::grouped;
use crate::expr::printer::rounded;
use crate::expr::{Expr, Func, Node};
use crate::real::{Ball, Real};
use crate::tape::batch::KnownSign;

/// Coarse bounds allow a power of what is inexact an exponent of up to 10 to this.
const MOST_COARSE_EXPONENT: f64 = 3.0;
/// A greater whole exponent is treated as any real one.
const MAX_WHOLE_EXPONENT: i64 = 64;

impl Analysis<'_> {
    pub(super) fn sum(&mut self, operands: &[Expr]) -> Outcome<Bounded> {
        if let Some(difference) = self.difference_of_arguments(operands)? {
            return Ok(difference);
        }
        let terms = operands.iter().map(|term| self.term(term));
        let mut terms: Vec<Bounded> = terms.collect::<Outcome<_>>()?;

        let sign = common_sign(&terms.iter().collect::<Vec<_>>());
        let greatest = |of: fn(&Bounded) -> f64| terms.iter().map(of).fold(NONE, f64::max);
        let count = terms.len() as f64;
        let mut sum = Bounded {
            value: total(&terms),
            sign,
            roundings: greatest(|term| term.roundings) + count - 1.0,
            magnitude: Magnitude::Value,
            least: greatest(|term| term.least),
            most: most_of_sum(&terms),
            underflow: greatest(|term| term.underflow) + count.log10(),
        };

        if sign != KnownSign::Unknown && terms.iter().all(Bounded::has_fixed_error) {
            return Ok(sum);
        }
        if terms.len() == 2 && terms.iter().all(Bounded::is_exact) {
            return Ok(self.correctly_rounded(sum));
        }

        if operands.iter().all(|own| self.is_numeric_series(own))
            && let Some(size) = constant_magnitude(&terms)
        {
            sum.magnitude = Magnitude::Near(size);
            return Ok(sum);
        }

        terms.iter_mut().for_each(Bounded::name_value);
        sum.value = total(&terms);
        sum.magnitude = Magnitude::Cancelling(Expr::sum(terms.iter().map(Bounded::magnitude)));
        Ok(sum)
    }

    /// x − μ, where one check on the difference does for two on its terms. If it overflows, that check fails.
    fn difference_of_arguments(&mut self, terms: &[Expr]) -> Outcome<Option<Bounded>> {
        let [first, second] = terms else {
            return Ok(None);
        };
        let subtracted = -second;
        if first.as_symbol().is_none() || subtracted.as_symbol().is_none() {
            return Ok(None);
        }

        let most = self.bound(first)?.most.max(self.bound(&subtracted)?.most) + LOG10_2;
        let mut difference = self.correctly_rounded(Bounded {
            roundings: 1.0,
            ..Bounded::exact(first + second, KnownSign::Unknown, most)
        });
        if most > self.reach.of_arguments {
            difference.most = self.reach.of_arguments;
            self.keep_within_reach(&difference);
        }
        Ok(Some(difference))
    }

    /// The sum of two exact values, such as 1 − p. It has one rounding however much it cancels, and so its true sign.
    fn correctly_rounded(&self, sum: Bounded) -> Bounded {
        // Two doubles that differ do so by at least a unit in the last place.
        let least = if self.is_never_zero(&sum.value) {
            sum.least - NEGLIGIBLE_DECADES
        } else {
            NONE
        };
        Bounded {
            sign: self.true_sign(&sum.value),
            least,
            ..sum
        }
    }

    pub(super) fn product(&mut self, operands: &[Expr]) -> Outcome<Bounded> {
        let factors = operands.iter().map(|factor| self.factor(factor));
        let factors: Vec<Bounded> = factors.collect::<Outcome<_>>()?;

        // Whatever the order, a partial product lies between that of the small factors and that of the large ones.
        let growth: f64 = factors.iter().map(|own| own.most.max(0.0)).sum();
        let cancelling = factors.iter().filter(|own| own.may_cancel()).count();
        let shortfall = shortfall(cancelling as f64);
        let decay = factors.iter().map(|own| own.least.min(0.0)).sum::<f64>() - shortfall;
        let divisors = factors.iter().filter(|own| is_reciprocal(&own.value));
        let greatest_divisor: f64 = divisors.map(|own| -own.least.min(0.0)).sum();
        if growth.max(greatest_divisor) > SAFE_DECADES {
            return Err(Unbounded::AtThisReach);
        }

        let multiplications = factors.iter().filter(|own| !is_power_of_two(&own.value));
        let multiplications = multiplications.count().saturating_sub(1) as f64;
        // To change a sign or to double is exact even among the subnormal numbers.
        let is_exact_step = multiplications == 0.0 && factors[0].least >= 0.0 && factors.len() == 2;
        let mut underflow = if decay < -SAFE_DECADES && !is_exact_step {
            UNDERFLOW + growth
        } else {
            NONE
        };
        for factor in &factors {
            underflow = underflow.max(factor.underflow + growth - factor.most.max(0.0));
        }

        let carried: f64 = factors.iter().map(|own| own.roundings).sum();
        let signs = factors.iter().map(|own| own.sign);
        Ok(Bounded {
            value: Expr::product(factors.iter().map(|own| own.value.clone())),
            sign: signs.fold(KnownSign::Positive, |left, right| left * right),
            // A number such as 3/4 is exact, and may still be written as a product and a quotient.
            roundings: carried + multiplications + multiplications.min(1.0),
            magnitude: magnitude_of_product(&factors),
            least: factors.iter().map(|own| own.least).sum::<f64>() - shortfall,
            most: factors.iter().map(|own| own.most).sum(),
            underflow,
        })
    }

    pub(super) fn power(&mut self, base: &Expr, exponent: &Expr) -> Outcome<Bounded> {
        let base = self.factor(base)?;
        match (exponent.as_integer(), exponent.as_number()) {
            (Some(whole @ 1..=MAX_WHOLE_EXPONENT), _) => Ok(whole_power(&base, whole)),
            (Some(whole), _) if (-MAX_WHOLE_EXPONENT..0).contains(&whole) => {
                self.reciprocal_power(&base, whole)
            }
            (None, Some(fraction)) => self.root(&base, exponent, Ball::rational(fraction)),
            _ => self.real_power(&base, exponent),
        }
    }

    fn reciprocal_power(&mut self, base: &Bounded, exponent: i64) -> Outcome<Bounded> {
        let divisor = self.accurate(base, Need::NonZero, -self.reach_of(base));
        let mut power = whole_power(&divisor, -exponent);
        if power.most.max(-power.least) > SAFE_DECADES {
            return Err(Unbounded::AtThisReach);
        }

        power.value = divisor.value.pow(exponent);
        power.roundings += 1.0;
        [power.least, power.most] = [-power.most, -power.least];
        Ok(power)
    }

    /// A power whose `exponent` is a fraction, and is `rounded` in the code.
    fn root(&mut self, base: &Bounded, exponent: &Expr, rounded: Ball) -> Outcome<Bounded> {
        let p = rounded.mid();
        let base = self.base_of_real_power(base, p > 0.0);
        let ends = [base.least * p, base.most * p];
        let least = ends[0].min(ends[1]);
        if p < 0.0 && least < -SAFE_DECADES {
            return Err(Unbounded::AtThisReach);
        }

        let most_log = (LN_10 * p.abs() * base.most.max(-base.least)).min(LARGEST_LOG);
        let of_exponent = if rounded.radius() == 0.0 {
            0.0
        } else {
            most_log
        };
        let may_underflow = p > 1.0 && least < -SAFE_DECADES;
        Ok(Bounded {
            value: base.value.pow(exponent),
            sign: KnownSign::Positive,
            roundings: p.abs() * base.roundings + of_exponent + LIBRARY_ROUNDINGS + 1.0,
            least,
            most: ends[0].max(ends[1]),
            underflow: if may_underflow { UNDERFLOW } else { NONE },
            magnitude: base.magnitude,
        })
    }

    /// bʸ, whose relative error is |y| times that of b, plus |log b| times the error of y.
    fn real_power(&mut self, base: &Bounded, exponent: &Expr) -> Outcome<Bounded> {
        let exponent = self.bound(exponent)?;
        let is_rising = exponent.sign == KnownSign::Positive && exponent.is_exact();
        let base = self.base_of_real_power(base, is_rising);
        let value = base.value.pow(&exponent.value);

        let mut roundings = LIBRARY_ROUNDINGS + base.roundings + 1.0;
        let mut multiples = Vec::new();
        if self.bounds == Bounds::Coarse && base.has_fixed_error() && !base.is_exact() {
            self.checks().at_most(exponent.abs(), MOST_COARSE_EXPONENT);
            roundings += 10f64.powf(MOST_COARSE_EXPONENT) * base.roundings;
        } else if !base.is_exact() {
            multiples.push(exponent.abs() * base.multiple());
        }
        if exponent.has_fixed_error() {
            // |y log b| is small enough, unless the power overflows or underflows.
            roundings += LARGEST_LOG * exponent.roundings;
        } else {
            roundings += exponent.roundings;
            multiples.push(base.value.log().apply(Func::Abs) * exponent.magnitude());
        }

        let magnitude = if multiples.is_empty() {
            Magnitude::Value
        } else {
            let multiple = Expr::sum(multiples) + 1;
            let limit = Self::first_order_limit(roundings).log10();
            self.checks().at_most(multiple.clone(), limit);
            Magnitude::Multiple(grouped(&multiple))
        };

        let is_at_most_one = base.most <= 0.0 && exponent.sign == KnownSign::Positive;
        let most = if is_at_most_one { 0.0 } else { f64::INFINITY };
        Ok(self.within_reach(Bounded {
            value,
            sign: KnownSign::Positive,
            roundings,
            magnitude,
            least: NONE,
            most,
            underflow: UNDERFLOW,
        }))
    }

    /// `base`, checked to be positive. It may be zero too if that is exact, and the power `is_rising`.
    fn base_of_real_power(&mut self, base: &Bounded, is_rising: bool) -> Bounded {
        let is_sound = base.has_fixed_error() && base.underflow == NONE;
        if is_rising && is_sound && base.sign == KnownSign::Positive {
            return base.clone();
        }
        self.accurate(base, Need::Positive, -self.reach_of(base))
    }
}

impl Bounded {
    /// Its magnitude over its absolute value, if it was made [accurate](Analysis::accurate).
    pub(super) fn multiple(&self) -> Expr {
        match &self.magnitude {
            Magnitude::Multiple(multiple) => multiple.clone(),
            _ => 1.into(),
        }
    }
}

fn total(terms: &[Bounded]) -> Expr {
    Expr::sum(terms.iter().map(|term| term.value.clone()))
}

/// log₁₀ of the sum of the bounds on `terms`.
fn most_of_sum(terms: &[Bounded]) -> f64 {
    let greatest = terms.iter().map(|term| term.most).fold(NONE, f64::max);
    let shares = terms.iter().map(|term| 10f64.powf(term.most - greatest));
    greatest + shares.sum::<f64>().log10()
}

/// A number above the magnitude of a step of Horner's rule, which spares the code a second pass over the series. The
/// bounds on its `terms` come from the triangle inequality, and so hold for their magnitudes too.
fn constant_magnitude(terms: &[Bounded]) -> Option<Expr> {
    /// Rounding to two digits takes off less than this adds.
    const MARGIN: f64 = 1.06;

    let is_cancelling = |term: &Bounded| {
        matches!(
            term.magnitude,
            Magnitude::Cancelling(_) | Magnitude::Multiple(_)
        )
    };
    let size = rounded(MARGIN * 10f64.powf(most_of_sum(terms)), 2);
    (!terms.iter().any(is_cancelling)).then(|| size.into())
}

fn is_reciprocal(factor: &Expr) -> bool {
    matches!(factor.node(), Node::Power([_, exponent]) if exponent.as_number().is_some() && exponent.looks_negative())
}

fn is_power_of_two(factor: &Expr) -> bool {
    factor.as_number().map(Ball::rational).is_some_and(|ball| {
        let size = ball.mid().abs();
        ball.radius() == 0.0 && size.log2().round().exp2() == size
    })
}

/// The powers of ten by which the magnitude of a product of so many `cancelling` factors may be below the product of
/// their magnitudes. All but one enter it by their values, which may be as small as their errors.
fn shortfall(cancelling: f64) -> f64 {
    NEGLIGIBLE_DECADES * (cancelling - 1.0).max(0.0)
}

/// By the product rule, each factor's error is multiplied by all the other factors.
///
/// To multiply the magnitudes is cheapest, and is a bound. Where two factors both cancel it is far too large, so those
/// get a term each.
fn magnitude_of_product(factors: &[Bounded]) -> Magnitude {
    let mut sizes = Vec::new();
    let mut multiples = Vec::new();
    let mut cancelling = Vec::new();
    let mut has_near = false;
    for factor in factors {
        match &factor.magnitude {
            Magnitude::Value => sizes.push(factor.abs()),
            Magnitude::Multiple(multiple) => {
                sizes.push(factor.abs());
                multiples.push(multiple.clone());
            }
            Magnitude::Near(size) => {
                sizes.push(grouped(size));
                has_near = true;
            }
            Magnitude::Cancelling(_) => cancelling.push(factor),
        }
    }

    let has_multiples = !multiples.is_empty();
    let multiple = grouped(&Expr::sum(multiples));
    if cancelling.is_empty() {
        return match (has_near, has_multiples) {
            (false, false) => Magnitude::Value,
            (false, true) => Magnitude::Multiple(multiple),
            (true, false) => Magnitude::Near(Expr::product(sizes)),
            (true, true) => Magnitude::Cancelling(multiple * Expr::product(sizes)),
        };
    }

    let mut terms = Vec::new();
    for (index, factor) in cancelling.iter().enumerate() {
        let others = cancelling[..index].iter().chain(&cancelling[index + 1..]);
        let others = Expr::product(others.map(|other| other.upper_bound()));
        terms.push(grouped(&factor.magnitude()) * others);
    }
    terms.push(multiple * Expr::product(cancelling.iter().map(|own| own.abs())));
    Magnitude::Cancelling(grouped(&Expr::sum(terms)) * Expr::product(sizes))
}

/// `base` to a positive whole power.
fn whole_power(base: &Bounded, exponent: i64) -> Bounded {
    if exponent == 1 {
        return base.clone();
    }
    let n = exponent as f64;

    let magnitude = match &base.magnitude {
        Magnitude::Near(size) => Magnitude::Near(grouped(size).pow(exponent)),
        Magnitude::Cancelling(size) => {
            Magnitude::Cancelling(grouped(size) * base.upper_bound().pow(exponent - 1))
        }
        relative => relative.clone(),
    };
    let least = n * base.least - if base.may_cancel() { shortfall(n) } else { 0.0 };
    let own_underflow = if least < -SAFE_DECADES {
        UNDERFLOW
    } else {
        NONE
    };
    let carried_underflow = base.underflow + (n - 1.0) * base.most.max(0.0) + n.log10();

    Bounded {
        value: base.value.pow(exponent),
        sign: if exponent % 2 == 0 {
            KnownSign::Positive
        } else {
            base.sign
        },
        roundings: n * (base.roundings + 1.0),
        magnitude,
        least,
        most: n * base.most,
        underflow: own_underflow.max(carried_underflow),
    }
}
