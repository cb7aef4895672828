//! The value of a tape at a removable singularity, from its values very close by.

use std::cmp::Ordering;

use super::op::Kind;
use super::precision::AMPLE_BITS;
use super::program::Tape;
use crate::real::Real;

/// Paths whose values differ by more than 2^this show a jump or a pole, and not a slow approach.
const LOG2_PLAIN_GAP: f64 = -8.0;
/// The most bits by which a model's own scales bring the paths closer. It spans the range of a double.
const MAX_SCALE_BITS: f64 = 1100.0;
/// Each order of a removable pole loses as many bits as the paths are close. There are guard bits for this many.
const MAX_POLE_ORDER: usize = 10;
/// Paths at a distance h agree if they differ by less than h^(1/this), which admits limits approached like √h.
const AGREEMENT_ROOT: f64 = 3.0;
/// That difference is relative to the largest output, which for the others counts as at most h^(−1/this).
const LARGEST_OUTPUT_ROOT: f64 = 4.0;

/// Why no limit was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NoLimit {
    /// Right beside the point, an output has no value, or has lost all its digits.
    Undefined,
    /// Right beside the point, an output depends plainly on the side.
    Breaks,
    /// The paths differ only slightly, as they would if the limit were approached slowly.
    Unsettled,
}

/// A way to approach the point.
#[derive(Clone, Copy)]
struct Path {
    /// Which of two unrelated directions it takes.
    direction: usize,
    /// Its distance, as a multiple of the common step.
    distance: f64,
}

impl Path {
    const FORWARDS: Self = Self {
        direction: 0,
        distance: 1.0,
    };
    const BACKWARDS: Self = Self {
        direction: 0,
        distance: -1.0,
    };
    /// Being closer too, it differs from the others beside a pole.
    const ACROSS: Self = Self {
        direction: 1,
        distance: 1.0 / 64.0,
    };

    /// How far it moves one input. The sines of distinct positive integers have no linear relation with rational
    /// coefficients, so no path runs along a line such as θ = θ′.
    fn offset(self, input: usize) -> f64 {
        let serial = (1 + 2 * input + self.direction) as f64;
        (serial * serial).sin() * self.distance
    }

    /// The point beside `inputs`, of which the first `moved` move by about `step` times their own size.
    fn beside<R: Real>(self, inputs: &[R], moved: usize, step: &R) -> Vec<R> {
        let shifted = |(index, input): (usize, &R)| {
            let may_be_zero = input.sign().is_none_or(Ordering::is_eq);
            let unit = if may_be_zero {
                R::exact(1.0)
            } else {
                input.centre()
            };
            let offset = if index < moved {
                self.offset(index)
            } else {
                0.0
            };
            input.centre() + unit * step * offset
        };
        inputs.iter().enumerate().map(shifted).collect()
    }
}

/// How many bits from 1 the smallest or largest of the tape's numbers and inputs is. No feature is much narrower.
fn scale_bits<R: Real>(tape: &Tape, inputs: &[R]) -> usize {
    let numbers = tape.ops().iter().filter_map(|op| match op.kind {
        Kind::Number(index) => Some(R::rational(tape.number(index))),
        _ => None,
    });
    let values = numbers.chain(inputs.iter().cloned());
    let sizes = values.map(|value| value.log2_size().abs());

    let largest = sizes.filter(|size| size.is_finite()).fold(0.0, f64::max);
    largest.min(MAX_SCALE_BITS) as usize
}

/// The limit of a tape's outputs at a point where they are undefined, if it is the same along three paths. Only the
/// first `moved` inputs move. The spread of the paths is added to each error bound.
pub(crate) fn limit<R: Real>(tape: &Tape, inputs: &[R], moved: usize) -> Result<Vec<R>, NoLimit> {
    // The paths are 2^−depth away in the model's own scale, and 2^−closeness in that of the inputs.
    let depth = (R::bits() / 2).min(AMPLE_BITS);
    let closeness = depth + scale_bits(tape, inputs);
    let [forwards, backwards, across] = R::with_guard_bits(MAX_POLE_ORDER * closeness, || {
        let step = R::exact(0.5).power(&R::exact(closeness as f64)).centre();
        let paths = [Path::FORWARDS, Path::BACKWARDS, Path::ACROSS];
        paths.map(|path| tape.eval(&path.beside(inputs, moved, &step)))
    });

    let spread = |(index, value): (usize, &R)| {
        (value.clone() - &forwards[index]).abs() + (value.clone() - &backwards[index]).abs()
    };
    let spreads: Vec<R> = across.iter().enumerate().map(spread).collect();

    let largest_output = forwards.iter().map(Real::log2_size).fold(0.0, f64::max);
    let common_size = largest_output.min(depth as f64 / LARGEST_OUTPUT_ROOT);
    let mut limits = Vec::with_capacity(across.len());
    for (value, spread) in across.into_iter().zip(&spreads) {
        let allowed = common_size.max(value.log2_size()) - depth as f64 / AGREEMENT_ROOT;
        let agrees = spread.is_valid() && spread.log2_bound() < allowed;
        if !agrees {
            return Err(diagnose(&spreads));
        }
        limits.push(value.widened(spread.log2_bound()));
    }
    Ok(limits)
}

/// Why paths disagree, given for each output how far apart its values on them are.
fn diagnose<R: Real>(spreads: &[R]) -> NoLimit {
    let is_plain = |spread: &R| spread.sign().is_some() && spread.log2_size() > LOG2_PLAIN_GAP;
    if spreads.iter().any(is_plain) {
        NoLimit::Breaks
    } else if spreads.iter().all(Real::is_valid) {
        NoLimit::Unsettled
    } else {
        NoLimit::Undefined
    }
}
