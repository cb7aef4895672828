//! Powers, logarithms and exponentials of series.

use super::atoms::{EXPONENTIAL_UNIT, Kind, LOG_VARIABLE, VARIABLE, power_of};
use super::bounds::telling_terms;
use super::expansion::{Expansion, MAX_EXPONENT};
use super::laurent::{Obstacle, Outcome, Series};
use super::polynomial::{Fraction, Monomial, Polynomial, Term};
use crate::expr::{Expr, Node};
use crate::real::{Big, Real};

/// The region goes this part of the way to the nearest singularity.
pub(super) const TO_SINGULARITY: f64 = 0.5;
/// In the region, no term of an offset is larger than this inside a function that grows like the exponential.
pub(super) const ENTIRE_LIMIT: f64 = 2.0;
/// Higher whole powers go by the logarithm, as real powers do.
const MAX_WHOLE_POWER: i64 = 1000;
/// An exponent with more nodes is not multiplied out.
const MAX_OPENED_SIZE: usize = 40;
/// The highest root of h in which a series is made.
const MAX_ROOT: i64 = 6;
/// With this many numbers for coefficients, their growth shows the radius of convergence.
const ROOT_TEST_TERMS: usize = 10;

/// `leading` tᵏ (1 + `offset`).
pub(super) struct Factored {
    pub leading: Term,
    /// It starts at a positive order.
    pub offset: Series,
}

impl Expansion<'_, '_> {
    /// `series` without its first term as a factor. The region is kept clear of its zeros.
    pub(super) fn factored(&mut self, series: &Series) -> Outcome<Factored> {
        let Some(first) = series.terms.first() else {
            return Err(if series.is_exact {
                Obstacle::Unknown
            } else {
                Obstacle::TooShort
            });
        };
        let leading = self.atoms.as_term(first).ok_or(Obstacle::Unknown)?;
        leading.number.sign().ok_or(Obstacle::Unknown)?;

        let rest = series.tail(series.start + 1).shifted(-series.start);
        let offset = rest.scaled(&power_of(&leading, -1).into());
        self.keep_from_zero(&offset)?;
        Ok(Factored { leading, offset })
    }

    /// Keeps the region well inside the disc on which 1 + `offset` has no zero.
    fn keep_from_zero(&mut self, offset: &Series) -> Outcome<()> {
        let is_numeric = offset
            .terms
            .iter()
            .all(|term| term.atoms().next().is_none());
        let is_long =
            offset.orders().nth(1).is_some() && self.ring.length >= ROOT_TEST_TERMS as i64;
        if is_numeric && is_long {
            // To bound each term would be too strict for a zero of high order, as that of (1 + t)¹².
            let reciprocal = self.ring.binomial(offset, &Big::exact(-1.0))?;
            let later = reciprocal.tail(reciprocal.end() / 2);
            if reciprocal.terms.len() >= ROOT_TEST_TERMS && later.orders().nth(1).is_some() {
                for (order, term) in later.orders() {
                    let log2_size = self.atoms.log2_typical_size(term);
                    let log2_limit = TO_SINGULARITY.sqrt().log2() * order as f64;
                    self.region
                        .bound(Monomial::of(VARIABLE, order), log2_limit - log2_size);
                }
                return Ok(());
            }
        }

        // The later terms are kept smaller than the first, so that their sum stays below 1 too.
        for term in telling_terms(offset) {
            let is_first = term.monomial.exponent(VARIABLE) == offset.start;
            let limit = TO_SINGULARITY.powi(if is_first { 1 } else { 2 });
            self.region.bound(term.monomial, limit.log2() - term.log2);
        }
        Ok(())
    }

    pub(super) fn power(&mut self, expr: &Expr, base: &Expr, exponent: &Expr) -> Outcome<Series> {
        let inner = self.of(base)?;
        let exponent = if inner.start == 0 {
            self.of(exponent)?
        } else {
            self.term_by_term(exponent)?
        };
        if inner.is_zero() {
            return Ok(self.whole(expr));
        }

        let fraction = exponent
            .as_constant()
            .and_then(|constant| constant.as_fraction());
        match fraction.filter(|fraction| fraction.numerator.abs() <= MAX_WHOLE_POWER) {
            Some(Fraction {
                numerator,
                denominator: 1,
            }) => self.whole_power(&inner, numerator),
            Some(fraction) => {
                let factored = self.factored(&inner)?;
                let logarithm = self.log_of_first(&factored.leading, inner.start)?;
                let first = self.exp(&logarithm.scaled(&fraction.value().into()))?;
                let rest = self.ring.binomial(&factored.offset, &fraction.value())?;
                self.ring.times(&first, &rest)
            }
            // The power of a negative base has a value if the exponent is whole, but its logarithm loses the sign.
            None if !self.is_base_positive(&inner, &exponent)? => Ok(self.whole(expr)),
            None => {
                let logarithm = self.log(&inner)?;
                self.exp(&self.ring.times(&logarithm, &exponent)?)
            }
        }
    }

    /// The series of an exponent of t, where a + 1 is no atom of its own, so that tᵃ⁺¹/tᵃ is t.
    fn term_by_term(&mut self, exponent: &Expr) -> Outcome<Series> {
        let whole = self.of(exponent)?;
        if !matches!(exponent.node(), Node::Sum(_) | Node::Product(_))
            || exponent.size() > MAX_OPENED_SIZE
        {
            return Ok(whole);
        }

        let parts = exponent
            .children()
            .iter()
            .map(|part| self.term_by_term(part));
        let parts = parts.collect::<Outcome<Vec<_>>>()?;
        match exponent.node() {
            Node::Sum(_) => Ok(self.without_leading_zeros(self.ring.sum(&parts)?)),
            _ => parts.iter().try_fold(Series::from(1.0), |product, part| {
                self.ring.times(&product, part)
            }),
        }
    }

    /// A base under an exponent that varies with t is positive wherever the formula is smooth.
    fn is_base_positive(&mut self, base: &Series, exponent: &Series) -> Outcome<bool> {
        match base.as_constant() {
            _ if exponent.as_constant().is_none() => Ok(true),
            Some(constant) => Ok(self
                .atoms
                .sign(&self.atoms.write(&constant))
                .is_some_and(|sign| sign.is_gt())),
            None => self.is_positive(base),
        }
    }

    pub(super) fn whole_power(&mut self, base: &Series, exponent: i64) -> Outcome<Series> {
        match exponent {
            0 => Ok(1.0.into()),
            1.. => self.ring.whole_power(base, exponent),
            _ => {
                let factored = self.factored(base)?;
                let rest = self
                    .ring
                    .binomial(&factored.offset, &Big::exact(exponent as f64))?;
                let first = power_of(&factored.leading, exponent);
                Ok(rest.scaled(&first.into()).shifted(base.start * exponent))
            }
        }
    }

    /// log |`series`|.
    pub(super) fn log(&mut self, series: &Series) -> Outcome<Series> {
        let factored = self.factored(series)?;
        let reciprocal = self.ring.binomial(&factored.offset, &Big::exact(-1.0))?;
        let slope = self
            .ring
            .times(&factored.offset.derivative(), &reciprocal)?;

        let first = self.log_of_first(&factored.leading, series.start)?;
        self.ring.plus(first, slope.integral())
    }

    /// log |`term` t^`order`|. The exponentials in it are undone, and may bring back powers of t.
    fn log_of_first(&mut self, term: &Term, order: i64) -> Outcome<Series> {
        let of_variable = Polynomial::from(Monomial::of(LOG_VARIABLE, 1)).times_ratio(order, 1);
        let mut parts = vec![Series::from(of_variable)];
        if Fraction::of(&term.number)
            .is_none_or(|number| number.numerator.abs() != number.denominator)
        {
            parts.push(term.number.abs().ln().into());
        }

        let mut rest = term.monomial.clone();
        for power in term.monomial.powers() {
            if let Kind::Exponential { logarithm, .. } = &self.atoms.get(power.atom).kind {
                let coefficient = Polynomial::from(Term {
                    number: logarithm.number.clone(),
                    monomial: logarithm.monomial.without(VARIABLE),
                });
                let share = coefficient.times_ratio(power.exponent, EXPONENTIAL_UNIT);
                parts.push(Series::monomial(
                    share,
                    logarithm.monomial.exponent(VARIABLE),
                ));
                rest = rest.without(power.atom);
            }
        }
        if !rest.is_one() {
            parts.push(self.atoms.logarithm(rest.into()).into());
        }
        self.ring.sum(&parts)
    }

    /// The terms up to the constant one become atoms, which cancel where their exponents do.
    pub(super) fn exp(&mut self, series: &Series) -> Outcome<Series> {
        if series.end() <= 0 {
            return Err(Obstacle::TooShort);
        }

        let offset = series.tail(1);
        self.region.keep_below(&offset, ENTIRE_LIMIT);
        let mut product = self.ring.exp(&offset)?;

        let mut first = Series::from(1.0);
        for (order, coefficient) in series.orders().take_while(|(order, _)| *order <= 0) {
            if self.atoms.vanishes(coefficient) {
                continue;
            }
            for term in coefficient.terms() {
                let factor = self.exp_of_term(term, order)?;
                first = self.ring.times(&first, &factor)?;
            }
        }
        product = self.ring.times(&first, &product)?;
        Ok(product)
    }

    /// exp(`term` t^`order`).
    fn exp_of_term(&mut self, term: &Term, order: i64) -> Outcome<Series> {
        let monomial = term.monomial.times(&Monomial::of(VARIABLE, order));
        if monomial.is_one() {
            let value = term.number.exp();
            return if value.is_valid() {
                Ok(value.into())
            } else {
                Err(Obstacle::Unknown)
            };
        }

        let fraction =
            Fraction::of(&term.number).filter(|own| own.numerator.abs() <= MAX_WHOLE_POWER);
        if let Some(fraction) = fraction
            && let Some(power) = self.exp_of_logarithm(&monomial, fraction)?
        {
            return Ok(power);
        }

        let units = Polynomial::from(term.number.clone()).times_ratio(EXPONENTIAL_UNIT, 1);
        let (number, exponent) = match units.as_integer() {
            Some(units) if units.abs() <= MAX_EXPONENT / EXPONENTIAL_UNIT => {
                (Big::exact(1.0), units)
            }
            _ => (
                term.number.abs(),
                EXPONENTIAL_UNIT * term.number.mid_sign() as i64,
            ),
        };
        let atom = self.atoms.exponential(Term { number, monomial });
        Ok(Monomial::of(atom, exponent).into())
    }

    /// exp(`exponent` × `monomial`), if the monomial is a logarithm and the power is algebraic.
    fn exp_of_logarithm(
        &mut self,
        monomial: &Monomial,
        exponent: Fraction,
    ) -> Outcome<Option<Series>> {
        if *monomial == Monomial::of(LOG_VARIABLE, 1) {
            return self.power_of_variable(exponent);
        }
        let [power] = monomial.powers() else {
            return Ok(None);
        };
        let Kind::Logarithm { argument, .. } = &self.atoms.get(power.atom).kind else {
            return Ok(None);
        };
        if power.exponent != 1 {
            return Ok(None);
        }

        let argument = argument.clone();
        let is_positive = self
            .atoms
            .sign(&self.atoms.write(&argument))
            .is_some_and(|sign| sign.is_gt());
        let term = if is_positive && exponent.denominator == 1 {
            argument
                .terms()
                .first()
                .map(|term| power_of(term, exponent.numerator))
        } else {
            self.atoms.root(&argument, exponent)
        };
        Ok(term.map(Series::from))
    }

    /// |t|^`exponent`, unless that needs too high a root.
    fn power_of_variable(&self, exponent: Fraction) -> Outcome<Option<Series>> {
        let root = self.atoms.root * exponent.denominator;
        if root > MAX_ROOT {
            return Ok(None);
        }
        if exponent.denominator > 1 || exponent.numerator % 2 != 0 {
            self.case.is_above()?;
        }
        if exponent.denominator > 1 {
            return Err(Obstacle::Root(root));
        }
        Ok(Some(Series::monomial(1.0.into(), exponent.numerator)))
    }
}
