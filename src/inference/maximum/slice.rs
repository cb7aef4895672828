//! The objective along one parameter, with the others held, and the peaks of that.

use super::candidate::{Candidate, is_same_value};
use super::objective::Objective;

/// The objective's `value` where the parameter is at `place`.
#[derive(Clone, Copy)]
struct Sample {
    place: f64,
    value: f64,
}

/// A slice through a candidate.
pub(super) struct Slice {
    /// In order of place. The candidate is among them.
    samples: Vec<Sample>,
    /// The candidate's place.
    own_place: f64,
}

impl Slice {
    /// Along `axis`, at those of `places` where the objective has a value.
    pub(super) fn new(
        objective: &Objective<'_>,
        through: &Candidate,
        axis: usize,
        places: &[f64],
    ) -> Self {
        let own_place = through.point[axis];
        let mut samples = vec![Sample {
            place: own_place,
            value: through.value,
        }];

        let mut point = through.point.clone();
        for &place in places {
            point[axis] = place;
            if let Some(value) = objective.value_at(&point) {
                samples.push(Sample { place, value });
            }
        }

        samples.sort_by(|a, b| a.place.total_cmp(&b.place));
        Self { samples, own_place }
    }

    /// The places of up to `count` peaks other than the candidate, the highest first. An end may be one.
    pub(super) fn peaks(&self, count: usize) -> Vec<f64> {
        self.extremes(count, |value| value)
    }

    /// The same of troughs, the deepest first.
    pub(super) fn troughs(&self, count: usize) -> Vec<f64> {
        self.extremes(count, |value| -value)
    }

    /// Whether `place` lies strictly between the first sample and the last.
    pub(super) fn is_interior(&self, place: f64) -> bool {
        self.samples[0].place < place && place < self.samples[self.samples.len() - 1].place
    }

    /// The places at which `height`, a function of the value, is clearly above that of both neighbours.
    fn extremes(&self, count: usize, height: fn(f64) -> f64) -> Vec<f64> {
        let mut found = Vec::new();

        for (index, here) in self.samples.iter().enumerate() {
            let is_lower = |other: &Sample| {
                height(other.value) < height(here.value) && !is_same_value(here.value, other.value)
            };
            let before = self.samples[..index].last();
            let after = self.samples.get(index + 1);
            if here.place != self.own_place && before.into_iter().chain(after).all(is_lower) {
                found.push(*here);
            }
        }

        found.sort_by(|a, b| height(b.value).total_cmp(&height(a.value)));
        found.iter().take(count).map(|own| own.place).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With the values at the places 0, 1, 2, …
    fn slice(values: &[f64], own_place: f64) -> Slice {
        let sample = |(place, value): (i32, &f64)| Sample {
            place: place.into(),
            value: *value,
        };
        let samples = (0..).zip(values).map(sample).collect();
        Slice { samples, own_place }
    }

    #[test]
    fn peaks_come_highest_first_without_the_candidates_own() {
        let slice = slice(&[2.0, 0.0, 9.0, -1.0, 5.0, 1.0, 3.0, 2.5], 2.0);
        assert_eq!(slice.peaks(5), [4.0, 6.0, 0.0]);
        assert_eq!(slice.peaks(1), [4.0]);
        assert_eq!(slice.troughs(5), [3.0, 1.0, 5.0, 7.0]);
        assert!(slice.is_interior(5.0) && !slice.is_interior(7.0));
    }

    #[test]
    fn rounding_on_a_level_stretch_makes_no_peak() {
        let level = slice(&[1.0, 1.0 + 1e-13, 1.0, 1.0 + 1e-12, 1.0], 0.0);
        assert!(level.peaks(5).is_empty() && level.troughs(5).is_empty());
    }
}
