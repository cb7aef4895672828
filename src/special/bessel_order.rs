//! The modified Bessel functions as Taylor polynomials in their order.
//!
//! The series for I and the integral for K need no special case at whole orders. Each is summed outwards from its
//! greatest term, whose logarithm is kept apart, so that large orders neither overflow nor cost more.

use std::cmp::Ordering;
use std::f64::consts::{LN_2, LOG2_E, PI};

use super::bessel::is_asymptotic;
use super::elementary::sinh;
use super::gamma::{is_gamma_negative, lgamma, log_rising, polygamma};
use super::series::{LEAST_LOG2_ERROR, is_stopped_at};
use super::taylor::{Taylor, sum_of_terms, term_ratio_series};
use crate::budget;
use crate::real::Real;

/// The trapezoidal rule for K aims at an error exp(this) times smaller than the working precision's.
const LOG_MARGIN: f64 = 6.0;
/// Each derivative brings a factor t, which is less than exp(this) times its usual size wherever the rule reaches.
const LOG_MARGIN_PER_ORDER: f64 = 3.0;
/// The widest strip on which the rule's error is bounded. At π/2 the integrand no longer falls.
const WIDEST_STRIP: f64 = 1.35;
/// The step is cut to this many bits, so that every node is exact.
const STEP_BITS: f64 = 5.0;
/// Where ν times the integrand's peak is less than this, the peak is no higher than e² times the value at 0.
const FLAT_PEAK: f64 = 2.0;
/// An argument so near zero that it needs more nodes than this is not served.
const MAX_NODES: u32 = 50_000;
/// The work of one node, in steps of arithmetic.
const STEPS_PER_NODE: usize = 40;
/// Below this x the rule needs hundreds of nodes, unless the order is at least the second, and the series serves.
const SERIES_ARGUMENT: f64 = 0.01;
const SERIES_ORDER: f64 = 4.0;
/// The two parts of that series have poles at whole orders. From this far away, they cancel by a factor of ten or less
/// for each derivative.
const POLE_DISTANCE: f64 = 0.1;
/// Each derivative of Hankel's expansion needs this much more of x to reach full precision.
const HANKEL_DELAY_PER_ORDER: f64 = 3.0;

/// The function `exp(log_scale) × factor`.
pub(crate) struct Scaled<R> {
    pub(super) log_scale: Taylor<R>,
    pub(super) factor: Taylor<R>,
}

impl<R: Real> Scaled<R> {
    fn plain(factor: Taylor<R>) -> Self {
        Self {
            log_scale: Taylor::exact(0.0),
            factor,
        }
    }

    /// Times exp(`exponent`).
    pub(crate) fn times_exp(self, exponent: &R) -> Self {
        Self {
            log_scale: self.log_scale.shifted(exponent),
            factor: self.factor,
        }
    }

    pub(crate) fn value(self) -> Taylor<R> {
        self.log_scale.exp() * self.factor
    }

    pub(crate) fn ln(self) -> Taylor<R> {
        self.log_scale + self.factor.ln()
    }
}

/// I_ν(x) exp(−x), for x ≥ 0.
pub(crate) fn scaled_i<R: Real>(order: &Taylor<R>, x: &R) -> Scaled<R> {
    match x.sign() {
        Some(Ordering::Greater) => {}
        Some(Ordering::Equal) if order.value().sign() == Some(Ordering::Greater) => {
            return Scaled::plain(Taylor::exact(0.0));
        }
        _ => return Scaled::plain(Taylor::invalid()),
    }

    let delay = HANKEL_DELAY_PER_ORDER * order.degree() as f64;
    if is_asymptotic(order.value(), &(x.clone() - delay)) {
        Scaled::plain(i_by_hankel(order, x))
    } else {
        i_by_series(order, x).times_exp(&-x.clone())
    }
}

/// Hankel's expansion of I_ν(x) exp(−x), DLMF 10.40.1.
fn i_by_hankel<R: Real>(order: &Taylor<R>, x: &R) -> Taylor<R> {
    let square = order.square();
    let step = -x.recip() * 0.5;
    let mut term = Taylor::exact(1.0);
    let terms = (1u32..).map(|k| {
        let k = f64::from(k);
        term = term.clone() * (square.clone() - (k - 0.5) * (k - 0.5)).scaled(&(step.clone() / k));
        (term.clone(), 0.0)
    });

    // It leaves out sin(νπ) K_ν(x)/π, whose relative size is below exp(ν²/x − 2x), with coefficients of at most e^π.
    let log2_left_out = ((2.0 + PI - 2.0 * x.mid()) * LOG2_E).max(LEAST_LOG2_ERROR);
    let series = sum_of_terms(Taylor::exact(1.0), terms).widened(log2_left_out);
    series.scaled(&(R::pi() * x * 2.0).sqrt().recip())
}

/// I_ν(x) = Σₖ (x/2)^(ν+2k)/(k! Γ(ν + k + 1)), DLMF 10.25.2.
///
/// It starts at the greatest term right of the poles of Γ. Those before it follow by multiplication, which takes a
/// negative whole order in its stride.
fn i_by_series<R: Real>(order: &Taylor<R>, x: &R) -> Scaled<R> {
    let nu = order.value().mid();
    let peak = ((nu.hypot(x.mid()) - nu) / 2.0).floor();
    let half = x.clone() * 0.5;
    let square = half.square();

    let log_gammas = (order.clone() + (peak + 1.0)).lgamma();
    let log_scale = (order.clone() + 2.0 * peak).scaled(&half.ln())
        - log_gammas.shifted(&lgamma(&R::exact(peak + 1.0)));

    let divisor = |k: f64| (order.clone() + k) * k;
    let onwards = term_ratio_series(0.0, |k| {
        Taylor::constant(square.clone()) / divisor(peak + k)
    });

    // Backwards, the terms fall ever faster until ν + k turns negative. Then they may rise, by at most ν²/x² each.
    let greatest_rise = (nu.min(0.0) / x.mid()).powi(2);
    let mut term = Taylor::exact(1.0);
    let backwards = (1..=peak as u64).rev().map(|k| {
        let ratio = divisor(k as f64) / Taylor::constant(square.clone());
        let greatest_later_ratio = ratio.value().mid().abs().max(greatest_rise);
        term = term.clone() * ratio;
        (term.clone(), -(1.0 - greatest_later_ratio).log2())
    });

    Scaled {
        log_scale,
        factor: sum_of_terms(onwards, backwards),
    }
}

/// K_ν(x) exp(x) = ½ ∫ exp(νt − x (cosh t − 1)) dt over the line (DLMF 10.32.9), for x > 0. Its derivatives in ν are
/// the moments of t.
pub(crate) fn scaled_k<R: Real>(order: &Taylor<R>, x: &R) -> Scaled<R> {
    let size = order.value().mid().abs();
    let is_off_poles = (size - size.round()).abs() >= POLE_DISTANCE;
    if x.mid() < SERIES_ARGUMENT && size < SERIES_ORDER && is_off_poles {
        return k_by_series(order, x).times_exp(x);
    }

    let found = (x.sign() == Some(Ordering::Greater))
        .then(|| Trapezoids::new(order.value(), x, order.degree()))
        .and_then(|rule| Some((rule.moments()?, rule)));
    let Some((moments, rule)) = found else {
        return Scaled::plain(Taylor::invalid());
    };

    let factor = order.by_derivatives(|k| moments[k].clone() * rule.step);
    if rule.centre == 0.0 {
        return Scaled::plain(factor);
    }
    let fall = x.clone() * sinh(&R::exact(rule.centre / 2.0)).square() * 2.0;
    Scaled {
        log_scale: (order.clone() * rule.centre).shifted(&-fall),
        factor,
    }
}

/// log((x/2)^ν K_ν(x)/k!), where ν is `shift` + k and k is `count`.
///
/// At large orders it is log(Γ(ν)/(2 k!)) plus the logarithm of Σⱼ (−x²/4)ʲ/(j! (ν − 1)…(ν − j)). That is the mean of
/// exp(−x²/(4G)) for a gamma variable G (DLMF 10.32.10), so each term bounds the error before it.
pub(crate) fn log_reduced_k<R: Real>(shift: &Taylor<R>, count: &R, x: &R) -> Taylor<R> {
    let order = shift.clone().shifted(count);
    let half = x.clone() * 0.5;
    let square = half.square();

    let is_large = order.value().mid() > square.mid().max(R::bits() as f64);
    if !is_large || x.sign() != Some(Ordering::Greater) {
        let log_bessel = scaled_k(&order, x).ln() + order.scaled(&half.ln());
        return log_bessel.shifted(&(-lgamma(&(count.clone() + 1.0)) - x));
    }

    let log_gammas = order.by_derivatives(|k| match k {
        0 => log_rising(&(count.clone() + 1.0), &(shift.value().clone() - 1.0)),
        _ => polygamma(k - 1, order.value()),
    });
    let mut term = Taylor::exact(1.0);
    let terms = (1u32..).map(f64::from).map(|j| {
        term = term.clone().scaled(&(square.clone() / -j)) / (order.clone() - j);
        (term.clone(), 0.0)
    });
    log_gammas + (sum_of_terms(Taylor::exact(1.0), terms) * 0.5).ln()
}

/// K_ν(x) = f(ν) + f(−ν), where f(ν) = ½ Γ(ν) (x/2)^−ν Σₖ (x/2)²ᵏ/(k! (1 − ν)…(k − ν)), from DLMF 10.27.4.
fn k_by_series<R: Real>(order: &Taylor<R>, x: &R) -> Scaled<R> {
    let half = x.clone() * 0.5;
    let log_half = half.ln();
    let square = Taylor::constant(half.square());

    let part = |order: Taylor<R>| {
        let mut term = Taylor::exact(1.0);
        let terms = (1u32..).map(f64::from).map(|k| {
            term = term.clone() * &square / ((-order.clone() + k) * k);
            let is_past_poles = k > order.value().mid();
            (
                term.clone(),
                if is_past_poles { 0.0 } else { f64::INFINITY },
            )
        });
        let sign = if is_gamma_negative(order.value()) {
            -0.5
        } else {
            0.5
        };
        Scaled {
            factor: sum_of_terms(Taylor::exact(1.0), terms) * sign,
            log_scale: order.lgamma() - order.clone().scaled(&log_half),
        }
    };

    let is_negative = order.value().mid_sign().is_lt();
    let positive = if is_negative {
        -order.clone()
    } else {
        order.clone()
    };
    let greater = part(positive.clone());
    let lesser = part(-positive);
    Scaled {
        factor: greater.factor + (lesser.log_scale - &greater.log_scale).exp() * lesser.factor,
        log_scale: greater.log_scale,
    }
}

/// The trapezoidal rule for K.
///
/// The integrand is analytic, so the error is exp(−2πd/step) times its integral along Im t = d (Trefethen and
/// Weideman, 2014). That is K_ν(x cos d), which is less than (cos d)^−(1 + √(ν² + x²)) times K_ν(x).
struct Trapezoids<'a, R> {
    order: &'a R,
    x: &'a R,
    /// The highest moment.
    degree: usize,
    step: f64,
    /// The node at the integrand's peak, about which moments are taken, or 0 if the peak is flat.
    centre: f64,
    /// Minus the logarithm of the relative error that is aimed at.
    log_accuracy: f64,
}

impl<'a, R: Real> Trapezoids<'a, R> {
    fn new(order: &'a R, x: &'a R, degree: usize) -> Self {
        let margin = LOG_MARGIN + LOG_MARGIN_PER_ORDER * degree as f64;
        let log_accuracy = R::bits() as f64 * LN_2 + margin;

        let sharpness = 1.0 + order.mid().hypot(x.mid());
        let strip = (2.0 * log_accuracy / sharpness).sqrt().atan();
        let strip = strip.min(WIDEST_STRIP);
        let log_growth = sharpness * strip.tan().powi(2).ln_1p() / 2.0;
        let longest_step = 2.0 * PI * strip / (log_accuracy + log_growth);
        let unit = (longest_step.log2().floor() - STEP_BITS).exp2();
        let step = (longest_step / unit).floor() * unit;

        // The peak is at asinh(ν/x), where the quotient may be beyond a double.
        let log_quotient = (order.log2_size() - x.log2_size()) * LN_2;
        let peak = match log_quotient.exp() {
            f64::INFINITY => log_quotient + LN_2,
            quotient => quotient.asinh(),
        };
        let is_flat = peak * order.mid().abs() < FLAT_PEAK;
        let nodes_to_peak = if is_flat { 0.0 } else { (peak / step).round() };

        Self {
            order,
            x,
            degree,
            step,
            centre: nodes_to_peak * step * order.mid().signum(),
            log_accuracy,
        }
    }

    /// For each power of the distance from the centre, half its sum over the nodes, where the centre has the weight 1.
    fn moments(&self) -> Option<Vec<R>> {
        let mut moments = if self.centre == 0.0 {
            self.one_side(self.step, |t| self.folded_weights(t))?
        } else {
            let weights = |offset: f64| {
                let half = self.weight(offset) * 0.5;
                [half.clone(), half]
            };
            let right = self.one_side(self.step, weights)?;
            let left = self.one_side(-self.step, weights)?;
            right.into_iter().zip(left).map(|(a, b)| a + b).collect()
        };
        moments[0] = moments[0].clone() + 0.5;
        Some(moments)
    }

    /// The integrand at this `offset` from the centre, over that at the centre.
    fn weight(&self, offset: f64) -> R {
        let half = R::exact(offset / 2.0);
        let rise_of_cosh = sinh(&(half.clone() + self.centre)) * sinh(&half) * 2.0;
        (self.order.clone() * offset - rise_of_cosh * self.x).exp()
    }

    /// Half the sum and half the difference of the integrand at t and −t, which serve even and odd moments. So the odd
    /// ones keep their digits at small orders.
    fn folded_weights(&self, t: f64) -> [R; 2] {
        // cosh t − 1 = (eᵗ − 1)²/(2eᵗ), which does not cancel for small t.
        let rise = R::exact(t).exp_m1();
        let fall = self.x.clone() * &rise * (rise.clone() / (rise + 1.0)) * 0.5;

        let angle = self.order.abs() * t;
        let greater = (angle.clone() - fall).exp();
        let odd = greater.clone() * (angle * -2.0).exp_m1() * -0.5;
        let is_negative = self.order.mid_sign().is_lt();
        [greater - &odd, if is_negative { -odd } else { odd }]
    }

    /// The sums over the multiples of `step`, with the `weights` of the even and the odd powers there.
    fn one_side(&self, step: f64, weights: impl Fn(f64) -> [R; 2]) -> Option<Vec<R>> {
        let mut sums = vec![R::exact(0.0); self.degree + 1];
        for k in 1..MAX_NODES {
            budget::spend(STEPS_PER_NODE);
            let offset = f64::from(k) * step;
            let weights = weights(offset);
            if !weights[0].is_valid() || is_stopped_at(k) {
                break;
            }

            let mut power = R::exact(1.0);
            for (degree, sum) in sums.iter_mut().enumerate() {
                *sum = power.clone() * &weights[degree % 2] + &*sum;
                power = power * offset;
            }

            // The integrand is log-concave, so from here on it falls at least geometrically.
            if weights[0].log2_bound() * LN_2 < -self.log_accuracy {
                let with_error = |sum: R| {
                    let last_place = sum.log2_bound() - R::bits() as f64;
                    sum.widened(last_place)
                };
                return Some(sums.into_iter().map(with_error).collect());
            }
        }
        None
    }
}
