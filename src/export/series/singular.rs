//! The series of functions at infinity and at their branch points. Sections cited are of the DLMF.

use super::calls::Call;
use super::expansion::Expansion;
use super::laurent::{Obstacle, Outcome, Ring, Series};
use super::polynomial::Polynomial;
use super::powers::{ENTIRE_LIMIT, TO_SINGULARITY};
use crate::expr::{Constant, Expr, Func};
use crate::real::{Big, Rational, Real};
use crate::special::gamma::even_bernoulli;

/// Stirling's series is used from this argument on, plus the order. Its least term is then below 10⁻²¹.
const STIRLING_START: f64 = 8.0;
/// Hankel's series is used from this argument on. It leaves out a part of relative size exp(−2x), or 10⁻²¹.
const HANKEL_START: f64 = 24.0;
/// The asymptotic series of erfc(x) is used from this x² on.
const ERFC_START: f64 = 48.0;
/// A Bessel function K of a higher whole order is not reached by its recurrence.
const MAX_BESSEL_STEPS: i64 = 30;
/// With these many terms and corrections, the Euler–Maclaurin formula has ζ to 2⁻²²⁰ near its pole.
const ZETA_TERMS: i64 = 64;
const ZETA_CORRECTIONS: usize = 26;

/// The terms of log Γ(x) that do not vanish at infinity.
pub(super) fn stirling_formula(x: &Expr) -> Expr {
    (x - Expr::fraction(1, 2)) * x.log() - x + (Expr::pi() * 2).log() / 2
}

impl Expansion<'_, '_> {
    pub(super) fn at_infinity(&mut self, call: &Call<'_>) -> Outcome<Series> {
        let x = call.argument;
        match call.function {
            Func::Sinh => return self.of(&((x.exp() - (-x).exp()) / 2)),
            Func::Cosh => return self.of(&((x.exp() + (-x).exp()) / 2)),
            Func::Erf => return self.of(&(1 - x.apply(Func::Erfc))),
            Func::Sin | Func::Cos | Func::Tanh => return Ok(self.whole(call.expr)),
            _ => {}
        }

        if !self.is_positive(&call.series)? {
            return match call.function {
                Func::Atan | Func::Asinh => self.of(&-call.at(-x)),
                Func::Erfc => self.of(&(2 - call.at(-x))),
                _ => Ok(self.whole(call.expr)),
            };
        }
        match call.function {
            Func::Atan => self.of(&(Expr::pi() / 2 - call.at(x.pow(-1)))),
            Func::Asinh => self.of(&(x + (x.pow(2) + 1).sqrt()).log()),
            Func::Acosh => self.of(&(x + (x.pow(2) - 1).sqrt()).log()),
            Func::Gamma => self.of(&x.apply(Func::Lgamma).exp()),
            Func::Lgamma | Func::Polygamma => self.stirling(call),
            Func::BesselI | Func::BesselK => self.hankel(call),
            Func::Erfc => {
                // 7.12.1.
                let small = self.of(&x.pow(-2))?;
                self.region.keep_below(&small, ERFC_START.recip());
                let sum = self.hypergeometric(&small, |_, k| Ok((0.5 - k as f64).into()))?;
                self.times(&((-x.pow(2)).exp() / (x * Expr::pi().sqrt())), &sum)
            }
            _ => Ok(self.whole(call.expr)),
        }
    }

    fn times(&mut self, factor: &Expr, series: &Series) -> Outcome<Series> {
        let factor = self.of(factor)?;
        self.ring.times(&factor, series)
    }

    /// ψ⁽ⁿ⁾(x) ~ (−1)ⁿ⁺¹ Σ Bⱼ·(j + n − 1)!/(j!·xʲ⁺ⁿ), with B₁ = ½ and with logarithms where j + n < 1. 5.11.1, 5.15.8.
    fn stirling(&mut self, call: &Call<'_>) -> Outcome<Series> {
        let order = call.polygamma_order()?;
        let x = call.argument;
        let small = self.of(&x.pow(-1))?;
        self.region
            .keep_below(&small, (STIRLING_START + order.max(0) as f64).recip());

        let count = self.ring.coefficients_needed(&small);
        let even = even_bernoulli(count as usize / 2 + 2);
        let coefficient = |j: i64| {
            let bernoulli = match j {
                0 => Rational::ONE,
                1 => Rational::ONE / Rational::from(2),
                _ if j % 2 == 0 => even[j as usize / 2 - 1].clone(),
                _ => Rational::ZERO,
            };
            let factorial =
                |n: i64| (1..=n).fold(Rational::ONE, |product, k| product * Rational::from(k));
            let magnitude = Big::rational(&(bernoulli * factorial(j + order - 1) / factorial(j)));
            Polynomial::from(if order % 2 == 0 {
                -magnitude
            } else {
                magnitude
            })
        };

        let first = (1 - order).max(0);
        let coefficients: Vec<Polynomial> = (first..first + count).map(coefficient).collect();
        let sum = self.ring.compose(&coefficients, &small)?;
        let sum = self.times(&x.pow(-first - order), &sum)?;

        let logarithms = self.of(&match order {
            -1 => stirling_formula(x),
            0 => x.log(),
            _ => 0.into(),
        })?;
        self.ring.plus(sum, logarithms)
    }

    /// 10.40.1 and 10.40.2.
    fn hankel(&mut self, call: &Call<'_>) -> Outcome<Series> {
        let x = call.argument;
        let square = call.shape_values[0].times(&call.shape_values[0]);
        let small = self.of(&x.pow(-1))?;
        self.region.keep_below(&small, HANKEL_START.recip());
        self.region
            .keep_below(&small.scaled(&square), 2.0 * ENTIRE_LIMIT);

        let (sign, factor) = match call.function {
            Func::BesselI => (-1, x.exp() / (Expr::pi() * 2).sqrt()),
            _ => (1, (-x).exp() * (Expr::pi() / 2).sqrt()),
        };
        let sum = self.hypergeometric(&small, |_, k| {
            Ok(square
                .plus(&(-(k as f64 - 0.5).powi(2)).into())
                .times_ratio(sign, 2 * k))
        })?;
        self.times(&(factor / x.sqrt()), &sum)
    }

    /// 1/(`shape` + `shift`).
    fn reciprocal(&mut self, shape: &Expr, shift: i64) -> Outcome<Polynomial> {
        Ok(self.of(&(shape + shift).pow(-1))?.coefficient(0))
    }

    /// A Bessel function or an incomplete integral, whose argument tends to 0.
    pub(super) fn at_zero(&mut self, call: &Call<'_>) -> Outcome<Series> {
        let x = call.argument;
        let a = &call.shapes[0];
        let whole_order = call.shape_values[0].as_integer().map(i64::abs);

        match call.function {
            Func::BesselI => self.bessel_i(&whole_order.map_or_else(|| a.clone(), Expr::from), x),
            Func::BesselK if let Some(order @ ..=MAX_BESSEL_STEPS) = whole_order => {
                self.bessel_k(order, x)
            }
            Func::BesselK
                if whole_order.is_none() && call.shape_values[0].as_number().is_some() =>
            {
                // 10.27.4.
                let first_kind = |order: Expr| Expr::call(Func::BesselI, [order, x.clone()]);
                let sine = (Expr::pi() * a).apply(Func::Sin);
                self.of(&(Expr::pi() * (first_kind(-a) - first_kind(a.clone())) / (sine * 2)))
            }
            Func::GammaP => {
                // 8.7.1.
                let sum = self.hypergeometric(&call.series, |own, k| own.reciprocal(a, k))?;
                self.times(&(x.pow(a) * (-x).exp() / (a + 1).apply(Func::Gamma)), &sum)
            }
            Func::BetaInc => {
                // 8.17.8.
                let b = &call.shapes[1];
                self.region.keep_below(&call.series, TO_SINGULARITY);
                let ratio = |own: &mut Self, k: i64| {
                    Ok(own.of(&((a + b + (k - 1)) / (a + k)))?.coefficient(0))
                };
                let sum = self.hypergeometric(&call.series, ratio)?;
                let total = Expr::call(Func::Beta, call.shapes);
                self.times(&(x.pow(a) * (1 - x).pow(b) / (a * total)), &sum)
            }
            _ => Ok(self.whole(call.expr)),
        }
    }

    /// 10.25.2.
    fn bessel_i(&mut self, order: &Expr, x: &Expr) -> Outcome<Series> {
        let half = x / 2;
        let square = self.of(&half.pow(2))?;
        self.region.keep_below(&square, ENTIRE_LIMIT);

        let sum = self.hypergeometric(&square, |own, k| {
            Ok(own.reciprocal(order, k)?.times_ratio(1, k))
        })?;
        self.times(&(half.pow(order) / (order + 1).apply(Func::Gamma)), &sum)
    }

    /// K₀ by 10.31.2, K₁ by the Wronskian 10.28.2, and the others by the recurrence.
    fn bessel_k(&mut self, order: i64, x: &Expr) -> Outcome<Series> {
        let i = |order: i64| Expr::call(Func::BesselI, [order.into(), x.clone()]);
        let k = |order: i64| Expr::call(Func::BesselK, [order.into(), x.clone()]);
        match order {
            0 => {}
            1 => return self.of(&((x.pow(-1) - i(1) * k(0)) / i(0))),
            _ => return self.of(&(k(order - 2) + k(order - 1) * (2 * (order - 1)) / x)),
        }

        let square = self.of(&(x / 2).pow(2))?;
        let mut coefficients = vec![Polynomial::default()];
        let mut harmonic = Big::exact(0.0);
        let mut factorial = Big::exact(1.0);
        for k in 1..self.ring.coefficients_needed(&square) {
            harmonic = harmonic + Big::exact(k as f64).recip();
            factorial = factorial * k as f64;
            coefficients.push((harmonic.clone() / factorial.square()).into());
        }

        let logarithm = (x / 2).log() + Expr::constant(Constant::EulerGamma);
        let first = self.of(&(-logarithm * i(0)))?;
        self.ring
            .plus(first, self.ring.compose(&coefficients, &square)?)
    }

    /// By the Euler–Maclaurin formula 25.2.9, which shows the pole.
    pub(super) fn zeta_at_pole(&mut self, call: &Call<'_>) -> Outcome<Series> {
        let order = call.polygamma_order()?;
        let offset = call.series.tail(1);
        if offset.terms.is_empty() {
            return Err(Obstacle::TooShort);
        }
        self.region.keep_below(&offset, 1.0);

        // The Taylor coefficients, in u = s − 1, of u·ζ(1 + u).
        let count = self.ring.coefficients_needed(&offset);
        let ring = Ring {
            length: count + order + 1,
            ..self.ring
        };
        let u = Series::monomial(1.0.into(), 1);
        let decay = |n: i64| ring.exp(&u.scaled(&(-Big::exact(n as f64).ln()).into()));

        let last = Big::exact(ZETA_TERMS as f64);
        let mut tail = ring.plus(u.scaled(&(last.recip() / 2.0).into()), 1.0)?;
        let mut rising = u.scaled(&last.into());
        for (k, bernoulli) in (1..).zip(even_bernoulli(ZETA_CORRECTIONS)) {
            for j in (2 * k - 2).max(1)..2 * k {
                rising = ring.times(&rising, &ring.plus(u.clone(), j as f64)?)?;
            }
            let divisor = (2 * k - 1) * 2 * k * ZETA_TERMS * ZETA_TERMS;
            rising = rising.scaled(&Polynomial::from(1.0).times_ratio(1, divisor));
            let weight = Big::rational(&bernoulli) / ZETA_TERMS as f64;
            tail = ring.plus(tail, rising.scaled(&weight.into()))?;
        }

        let mut total = ring.times(&tail, &decay(ZETA_TERMS)?)?.shifted(-1);
        for n in 1..ZETA_TERMS {
            total = ring.plus(
                total,
                decay(n)?.scaled(&Polynomial::from(1.0).times_ratio(1, n)),
            )?;
        }
        let derivative = (0..order).fold(total, |series, _| series.derivative());

        let coefficients: Vec<Polynomial> = (0..count)
            .map(|k| derivative.coefficient(derivative.start + k))
            .collect();
        let pole = self.whole_power(&offset, derivative.start)?;
        self.ring
            .times(&pole, &self.ring.compose(&coefficients, &offset)?)
    }
}
