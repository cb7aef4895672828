//! The reduced Bessel function log((x/2)^ν K_ν(x)/k!) with ν = c + k, and its derivatives in c, on any enclosure.
//!
//! At large orders it is log(Γ(ν)/(2 k!)) + M, where M is the logarithm of the mean of exp(−x²/(4G)), and G has the
//! gamma distribution of shape ν. M is small, so this form serves a whole stretch of a long sum over k.

use std::f64::consts::LN_2;

use super::bessel::log_bessel_k;
use super::elementary::{log, power, rounded};
use super::gamma::{LogGammaDerivative, lgamma, log_rising};
use super::orders;
use crate::expr::Func;
use crate::real::{Interval, WideInterval};
use crate::tape::enclosure::range::fixed_shapes;
use crate::tape::enclosure::traits::Enclosure;

/// From this order on, Stirling's formula holds to within the margin of [`MEAN_BOUND`].
const LARGE_ORDER: f64 = 8.0;
/// Along the ray through a complex ν, the mean is within 1.1 u of 1, where u = x²/(4(Re ν − 1)). So |M| is less than
/// the first of these times u, while u is less than the second.
const MEAN_BOUND: f64 = 1.6;
const LARGEST_EXPONENT: f64 = 0.45;

/// `call`, which is the function or one of its derivatives.
pub(super) fn reduced_bessel_k<E: Enclosure>(call: Func, shift: E, count: E, x: E) -> E {
    let index = call.split().1;
    let order = shift + count;
    let is_large = order.real_part().low() >= LARGE_ORDER;

    let point = fixed_shapes([shift, count, x].into_iter().map(E::real_part));
    if is_large && let Some(point) = &point {
        return E::constant(WideInterval::of(
            &call.value(&point.iter().collect::<Vec<_>>()),
        ));
    }
    if is_large && let Some(value) = at_large_order(index.order() as u32, shift, count, x) {
        return value;
    }

    let log_half = log(x * E::number(0.5));
    let of_bessel = || orders::derivative(Func::LogBesselK.with_index(index), &[order, x]);
    match index.order() {
        0 => log_bessel_k(order, x) + order * log_half - lgamma(count + E::number(1.0)),
        1 => of_bessel() + log_half,
        _ => of_bessel(),
    }
}

/// The derivative of order `times`, by the gamma function and a bound on M, at a fixed x.
fn at_large_order<E: Enclosure>(times: u32, shift: E, count: E, x: E) -> Option<E> {
    let is_fixed = fixed_shapes(std::iter::once(x.real_part())).is_some();
    if !is_fixed || x.real_part().low() <= 0.0 {
        return None;
    }

    let one = E::number(1.0);
    let order = shift + count;
    let of_gammas = match times {
        0 => log_rising(count + one, shift - one) - rounded(LN_2),
        _ => LogGammaDerivative::Polygamma(E::number(f64::from(times - 1))).of(order),
    };

    // By Cauchy's estimate, half way to the pole.
    let room = (order - one) * E::number(if times == 0 { 1.0 } else { 0.5 });
    let size = x.modulus().high();
    let exponent = size * size / (4.0 * room.real_part().low());

    if E::IS_REAL && times == 0 {
        // M is negative. It is above −u by Jensen's inequality, and above −x, which it is at the order 1/2.
        let least = -exponent.min(size).next_up();
        return Some(of_gammas + E::constant(Interval::new(least, 0.0).into()));
    }
    if exponent > LARGEST_EXPONENT {
        return None;
    }

    let factorial: f64 = (1..=times).map(f64::from).product();
    let rest = power(room.within_reciprocal(), times + 1);
    Some(of_gammas + rest * E::number(MEAN_BOUND * factorial * size * size / 4.0))
}
