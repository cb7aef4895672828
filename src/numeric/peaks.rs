//! Finds where the mass of an integrand lies, from its logarithm on the real line.

#[derive(Clone, Copy, Debug)]
pub(crate) struct Peak {
    pub place: f64,
    /// About the distance over which the logarithm falls by a half, on the steeper side.
    pub width: f64,
    pub log_height: f64,
    /// How far below and above it lie the wider peaks that it stands for.
    pub covers: [f64; 2],
}

impl Peak {
    pub(crate) fn new(place: f64, width: f64, log_height: f64) -> Self {
        Self { place, width, log_height, covers: [0.0; 2] }
    }
}

/// The positive half of the places that are looked at first. The variable is the logarithm of a distance.
const GRID: [f64; 12] = [0.7, 1.6, 2.7, 4.0, 6.0, 9.0, 14.0, 24.0, 50.0, 120.0, 280.0, 600.0];
const MAX_REFINEMENTS: usize = 200;
const FARTHEST: f64 = 1e12;

type Sample = (f64, f64);

/// The local maxima of `log_weight`, which is −∞ or NaN where there is nothing. One at the grid's end is followed
/// outwards; `None` if it rises without end.
pub(crate) fn find(log_weight: &mut dyn FnMut(f64) -> f64) -> Option<Vec<Peak>> {
    let mut sample = |t: f64| (t, log_weight(t).max(f64::NEG_INFINITY));
    let places = GRID.iter().rev().map(|t| -t).chain([0.0]).chain(GRID);
    let mut samples: Vec<Sample> = places.map(&mut sample).collect();
    for _ in 0..2 {
        while let [.., (_, before), (end, last)] = samples[..]
            && last > before - 1e-3
        {
            if end.abs() > FARTHEST {
                return None;
            }
            samples.push(sample(end * 4.0));
        }
        samples.reverse();
    }
    if samples.iter().any(|sample| sample.1 == f64::INFINITY) {
        return None;
    }
    let is_maximum = |three: &&[Sample]| three[1].1 > three[0].1 && three[1].1 >= three[2].1;
    Some(
        samples
            .windows(3)
            .filter(is_maximum)
            .map(|three| refine([three[0], three[1], three[2]], &mut sample))
            .collect(),
    )
}

/// Shrinks a bracket until neither end is far below its middle.
fn refine([mut left, mut best, mut right]: [Sample; 3], sample: &mut dyn FnMut(f64) -> Sample) -> Peak {
    for _ in 0..MAX_REFINEMENTS {
        let (left_gap, right_gap) = (best.0 - left.0, right.0 - best.0);
        let (left_drop, right_drop) = (best.1 - left.1, best.1 - right.1);
        if left_drop.max(right_drop) < 2.0 || left_gap.max(right_gap) < 1e-14 * best.0.abs() {
            break;
        }
        let goes_right = if left_gap.max(right_gap) > 8.0 * left_gap.min(right_gap) {
            right_gap > left_gap
        } else {
            right_drop > left_drop
        };
        let trial = sample(best.0 + 0.5 * if goes_right { right_gap } else { -left_gap });
        match (trial.1 > best.1, goes_right) {
            (true, true) => (left, best) = (best, trial),
            (true, false) => (right, best) = (best, trial),
            (false, true) => right = trial,
            (false, false) => left = trial,
        }
    }
    let width_to = |end: Sample| (end.0 - best.0).abs() / (2.0 * (best.1 - end.1).clamp(0.02, 8.0)).sqrt();
    Peak::new(best.0, width_to(left).min(width_to(right)).min(1.0 + 0.05 * best.0.abs()), best.1)
}

/// Drops peaks more than `depth` below the highest, and those that a narrower one nearby serves as well.
pub(crate) fn distinct(mut peaks: Vec<Peak>, depth: f64) -> Vec<Peak> {
    let highest = peaks.iter().map(|peak| peak.log_height).fold(f64::NEG_INFINITY, f64::max);
    peaks.retain(|peak| peak.log_height > highest - depth);
    peaks.sort_by(|a, b| a.width.total_cmp(&b.width));
    let mut kept: Vec<Peak> = Vec::new();
    for peak in peaks {
        match kept.iter_mut().find(|other| (other.place - peak.place).abs() < 6.0 * peak.width) {
            Some(other) => {
                let (gap, [below, above]) = (peak.place - other.place, other.covers);
                other.log_height = other.log_height.max(peak.log_height);
                other.covers = [below.max(-gap), above.max(gap)];
            }
            None => kept.push(peak),
        }
    }
    kept
}
