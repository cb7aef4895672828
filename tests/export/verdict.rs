//! Whether what the code gave at one point keeps the promise.

use crate::case::{Case, Trial, Truth};
use crate::points::Region;

pub const PROMISE: f64 = 1e-9;
/// A derivative that a framework takes of the code has no bound on its error, and is asked for fewer digits.
pub const OF_GRADIENT: f64 = 1e-6;

pub enum Verdict {
    Right,
    /// NaN, where the truth is a set of doubles.
    Refused,
    /// NaN, where the truth is beyond a double, or the point is far.
    Excused,
    /// NaN, outside the conditions.
    Undefined,
    /// There is no true value to compare with.
    Unjudged,
    Wrong(String),
}

pub fn judge(case: &Case, trial: &Trial, index: usize, found: &[f64], tolerance: f64) -> Verdict {
    let point = &trial.points[index];
    let is_all_nan = found.iter().all(|entry| entry.is_nan());
    if is_all_nan && point.region == Region::Far {
        return Verdict::Excused;
    }

    let expected = match case.truth(trial, index) {
        Truth::Entries(entries) => entries,
        Truth::Unknown => return Verdict::Unjudged,
        Truth::Undefined if is_all_nan => return Verdict::Undefined,
        Truth::Undefined => return Verdict::Wrong(format!("{:e} where it has no value", found[0])),
    };

    // Most entries are right relative to themselves, and so need no frame.
    let mut scales = None;
    for (entry, (&found, &expected)) in found.iter().zip(expected).enumerate() {
        if found.is_nan() || agrees(found, expected, 0.0, tolerance) {
            continue;
        }
        let scale = scales.get_or_insert_with(|| case.scales(trial.function, point))[entry];
        if !agrees(found, expected, scale, tolerance) {
            let error = (found - expected).abs() / expected.abs().max(scale);
            return Verdict::Wrong(format!(
                "entry {entry} is {found:e}, not {expected:e} (error {error:.1e})"
            ));
        }
    }

    if !found.iter().any(|entry| entry.is_nan()) {
        Verdict::Right
    } else if point.region == Region::Far || is_beyond_doubles(trial, point.region, expected) {
        Verdict::Excused
    } else {
        Verdict::Refused
    }
}

/// A value beyond the range of a double is rightly given as infinite, or as anything below the least normal number.
fn agrees(found: f64, expected: f64, scale: f64, tolerance: f64) -> bool {
    if found.is_infinite() || expected.is_infinite() {
        return found == expected;
    }
    let is_tiny = |value: f64| value.abs() < f64::MIN_POSITIVE;
    (is_tiny(found) && is_tiny(expected))
        || (found - expected).abs() <= tolerance * expected.abs().max(scale)
}

/// A log density of ±∞ is a true value outside the support and at its ends, which are never in the wide region.
fn is_beyond_doubles(trial: &Trial, region: Region, entries: &[f64]) -> bool {
    if trial.function == divgeo::Function::LogDensity && region != Region::Wide {
        return false;
    }
    let is_beyond = |entry: &f64| entry.is_infinite() || entry.is_subnormal();
    entries.iter().any(is_beyond)
}

#[test]
fn only_close_values_agree() {
    assert!(agrees(1.0 + 5e-10, 1.0, 0.0, PROMISE));
    assert!(!agrees(1.0 + 2e-9, 1.0, 0.0, PROMISE));
    assert!(agrees(2e-9, 0.0, 10.0, PROMISE));
    assert!(!agrees(0.0, 1e-300, 0.0, PROMISE));
    assert!(agrees(0.0, 1e-320, 0.0, PROMISE));
    assert!(!agrees(f64::INFINITY, 1e300, f64::INFINITY, PROMISE));
    assert!(!agrees(1e300, f64::INFINITY, 0.0, PROMISE));
}
