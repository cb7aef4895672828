//! Vector-valued quadrature over the real line, in any precision.
//!
//! The caller maps its interval to the line so that the integrand decays at least exponentially. A sinh map about
//! each peak makes that decay double-exponential, and the trapezoidal rule is then halved until two levels agree.

use std::cmp::Ordering;

use super::peaks::Peak;
use crate::special::Real;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    /// The integrand is undefined, or overflowed, where it matters.
    Undefined,
    Diverges,
    /// The integrand was seen to grow without bound, which no precision will change.
    Explodes,
    Unconverged,
    /// The density is negative somewhere.
    Negative,
    /// The density jumps at a place that moves with the parameters.
    MovingJump,
    /// The limit on the number of evaluations was reached.
    Exhausted,
}

/// Writes the components at a place, and says whether there is anything there.
pub(crate) type Integrand<'a, P, R> = dyn FnMut(P, &mut [R]) -> Result<bool, Failure> + 'a;

/// Running sums, with the logarithm of each one's largest term.
pub(crate) struct Sums<R> {
    pub values: Vec<R>,
    pub(super) largest: Vec<f64>,
    pub(super) terms: Vec<R>,
}

impl<R: Real> Sums<R> {
    /// `floors` has log₂ of the size below which each component does not matter for its own sake.
    pub(crate) fn new(floors: &[f64]) -> Self {
        let zeros = vec![R::exact(0.0); floors.len()];
        Self { values: zeros.clone(), largest: floors.to_vec(), terms: zeros }
    }

    /// Adds `weight` times the latest terms. Returns log₂ of the most that any is of its sum's largest.
    pub(super) fn add(&mut self, weight: &R) -> Result<f64, Failure> {
        let mut share = f64::NEG_INFINITY;
        for ((sum, largest), term) in self.values.iter_mut().zip(&mut self.largest).zip(&self.terms) {
            let term = term.clone() * weight;
            if !term.is_valid() {
                return Err(if term.has_overflowed() { Failure::Diverges } else { Failure::Undefined });
            }
            let size = term.rough_log2_bound();
            *largest = largest.max(size);
            share = share.max(size - *largest);
            *sum = sum.clone() + term;
        }
        Ok(share)
    }
}

/// log₂ of the relative error that is sought in each precision.
pub(crate) fn log2_tolerance<R: Real>() -> f64 {
    match R::bits() {
        ..=64 => -43.0,
        65..=192 => -72.0,
        193..=320 => -112.0,
        _ => -220.0,
    }
}

/// How far the map stays linear, in widths of the peak.
const STRETCH: f64 = 2.0;
const FIRST_STEP: f64 = 1.0;
const MAX_HALVINGS: u32 = 10;
/// An integrand that is still at its largest this far out diverges.
const FAR: f64 = 1e11;
const FARTHEST: f64 = 1e40;

/// How the error of the finest level is judged from its difference to the one before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Estimate {
    /// The difference itself, which far exceeds the error.
    Difference,
    /// Halving squares the error; this takes it to the power 1.6. It saves a level in each nested variable.
    Extrapolated,
    /// It is not: the first level gives only the order of magnitude.
    None,
}

pub(crate) fn integrate<R: Real>(
    peaks: &[Peak],
    floors: &[f64],
    estimate: Estimate,
    integrand: &mut Integrand<'_, R, R>,
) -> Result<Vec<R>, Failure> {
    let mut total = vec![R::exact(0.0); floors.len()];
    for own in 0..peaks.len() {
        let part = about_peak(peaks, own, floors, estimate, integrand)?;
        total.iter_mut().zip(part).for_each(|(sum, part)| *sum = sum.clone() + part);
    }
    Ok(total)
}

/// The nearest other peak below and above this one.
fn neighbours(peaks: &[Peak], own: f64) -> [Option<f64>; 2] {
    let places = || peaks.iter().map(|peak| peak.place);
    [places().filter(|place| *place < own).reduce(f64::max), places().filter(|place| *place > own).reduce(f64::min)]
}

/// A smooth step down, from 1 at `low` to 0 at `high`, far within the tolerance at each.
fn step_down<R: Real>(low: f64, high: f64, t: &R) -> R {
    let z = (t.clone() - (low + high) / 2.0) * ((6.0 - log2_tolerance::<R>() / 12.0) / (high - low));
    let exponent = (z.square() + 3.0) * &z;
    if exponent.mid().abs() > 600.0 { R::exact(f64::from(z.mid() < 0.0)) } else { (exponent.exp() + 1.0).recip() }
}

/// The share of the peak at `own` in a smooth partition of unity.
fn window<R: Real>(own: f64, [below, above]: [Option<f64>; 2], t: &R) -> R {
    match (below, above) {
        (Some(below), None) => step_down(own, below, t),
        _ => {
            above.map_or(R::exact(1.0), |above| step_down(own, above, t))
                - below.map_or(R::exact(0.0), |below| step_down(below, own, t))
        }
    }
}

fn about_peak<R: Real>(
    peaks: &[Peak],
    own: usize,
    floors: &[f64],
    estimate: Estimate,
    integrand: &mut Integrand<'_, R, R>,
) -> Result<Vec<R>, Failure> {
    // Nested integrals raise the precision for the sake of rounding, and cannot afford many more nodes as well.
    let (peak, tolerance) = (
        peaks[own],
        log2_tolerance::<R>() * if estimate == Estimate::Extrapolated && R::bits() > 53 { 0.64 } else { 1.0 },
    );
    let (mut sums, neighbours) = (Sums::<R>::new(floors), neighbours(peaks, peak.place));
    let mut add_node = |u: f64, sums: &mut Sums<R>| {
        let growth = R::exact(u / STRETCH).exp();
        let decay = growth.recip();
        let t = (growth.clone() - &decay) * (0.5 * STRETCH * peak.width) + peak.place;
        if t.mid().abs() > FARTHEST {
            return Err(Failure::Unconverged);
        }
        // A node that is off by its rounding error moves the sum as little as rounding the terms does.
        let t = if peak.width > 1e-2 { t.centre() } else { t };
        if !integrand(t.clone(), &mut sums.terms)? {
            return Ok(f64::NEG_INFINITY);
        }
        let weight = (growth + decay) * (0.5 * peak.width);
        let share = sums.add(&if peaks.len() > 1 { weight * window(peak.place, neighbours, &t) } else { weight })?;
        let is_largest = |(term, largest): (&R, &f64)| {
            term.sign().is_some_and(Ordering::is_ne) && term.log2_size() + t.log2_size() > largest - 4.0
        };
        if t.mid().abs() > FAR && sums.terms.iter().zip(&sums.largest).any(is_largest) {
            Err(Failure::Diverges)
        } else {
            Ok(share)
        }
    };
    let negligible = tolerance - 10.0;
    add_node(0.0, &mut sums)?;
    // Each side ends at the first of two negligible nodes, or where a faint tail is lost in rounding.
    let (mut reach, mut left_out) = ([FIRST_STEP; 2], negligible);
    // Towards another peak, the integrand may rise again after a valley that the first nodes step over.
    let least = [0, 1].map(|side| {
        let distance = neighbours[side].map_or(0.0, |place| (place - peak.place).abs()).max(peak.covers[side]);
        STRETCH * (distance / (STRETCH * peak.width)).asinh()
    });
    for ((side, direction), least) in reach.iter_mut().zip([-1.0, 1.0]).zip(least) {
        *side = side.max(least);
        let (mut u, mut quiet) = (0.0, 0);
        while quiet < 2 || u < least {
            u += FIRST_STEP;
            match add_node(u * direction, &mut sums) {
                Ok(share) if share >= negligible => (*side, quiet) = (least.max(u + FIRST_STEP), 0),
                Err(Failure::Undefined) if quiet == 0 => {
                    let (mut edge, mut share) = (u - FIRST_STEP, 0.0);
                    for stride in (1..8).map(|k| FIRST_STEP * 0.5f64.powi(k)) {
                        if let Ok(own) = add_node((edge + stride) * direction, &mut Sums::new(&sums.largest)) {
                            (edge, share) = (edge + stride, own);
                        }
                    }
                    if share > (tolerance + 10.0).max(-44.0) {
                        return Err(Failure::Undefined);
                    }
                    (*side, left_out, quiet) = (edge, left_out.max(share), 2);
                }
                Err(failure) if failure != Failure::Undefined => return Err(failure),
                _ => quiet += 1,
            }
        }
    }
    if estimate == Estimate::None {
        return Ok(sums.values);
    }
    let (mut step, mut loudest) = (FIRST_STEP, [0, 1].map(|side| least[side].max(reach[side] - FIRST_STEP)));
    for level in 1..=MAX_HALVINGS {
        let coarse: Vec<R> = sums.values.iter().map(|sum| sum.clone() * step).collect();
        step /= 2.0;
        for ((side, last_loud), direction) in reach.iter_mut().zip(&mut loudest).zip([-1.0, 1.0]) {
            for u in (0..).map(|k| f64::from(2 * k + 1) * step).take_while(|u| u < side) {
                if add_node(u * direction, &mut sums)? >= negligible {
                    *last_loud = last_loud.max(u);
                }
            }
            *side = side.min(*last_loud + 2.0 * step);
        }
        let judged = sums.values.iter().zip(&coarse).zip(&sums.largest).map(|((sum, coarse), largest)| {
            let fine = sum.clone() * step;
            let difference = fine.clone() - coarse;
            let scale = largest.max(fine.log2_size());
            let relative = (difference.log2_size() - scale).min(0.0);
            let error = scale + if estimate == Estimate::Extrapolated { 1.6 * relative } else { relative };
            let is_settled =
                fine.is_zero() || error <= scale + tolerance.max(left_out + 3.0) || difference.sign().is_none();
            is_settled.then(|| if fine.is_zero() { fine } else { fine.widened(error.max(scale + left_out + 3.0)) })
        });
        if let (2.., Some(values)) = (level, judged.collect()) {
            return Ok(values);
        }
    }
    Err(Failure::Unconverged)
}

/// The nodes and weights of the Gauss–Hermite rule with five points, for the standard normal density.
/// It is exact for polynomials of degree nine.
pub(crate) fn hermite<R: Real>() -> [(R, R); 5] {
    let pair = |sign: f64| {
        let root = R::exact(10.0).sqrt() * sign;
        ((root.clone() + 5.0).sqrt(), (root * -2.0 + 7.0) / 60.0)
    };
    let (near, far) = (pair(-1.0), pair(1.0));
    let mirrored = |(node, weight): &(R, R)| (-node.clone(), weight.clone());
    [mirrored(&far), mirrored(&near), (R::exact(0.0), R::exact(8.0) / 15.0), near, far]
}
