//! How the values of a map become colours.

use super::ink::Ink;
use super::range::Range;

/// The usual values are those left when this share is set aside at each extreme.
const UNUSUAL_SHARE: f64 = 0.02;
/// A scale reaches beyond the usual values by up to this share of their width. What lies further out is clipped.
const REACH: f64 = 0.5;
/// Values span decades if the largest usual size is `DECADES` times the size that a share `BULK_SHARE` lie below, or
/// `SKEW` times the median. On a linear scale most cells would then have one colour.
const BULK_SHARE: f64 = 0.05;
const DECADES: f64 = 100.0;
const SKEW: f64 = 20.0;
/// A logarithmic scale that passes through zero is linear for this share of the values, the smallest.
const LINEAR_SHARE: f64 = 0.2;
/// Values are the same if they differ by less than this share of their size, or of `SMALL`.
const CONSTANT: f64 = 1e-6;
const SMALL: f64 = 1e-3;
/// A value below this share of the median size is zero but for rounding, and has no sign.
const NOISE: f64 = 1e-9;
const MOST_TICKS: usize = 7;

/// What is spread evenly over the colours.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Spacing {
    Linear,
    /// The logarithm of the size, for values that all have this sign.
    Logarithmic {
        sign: f64,
    },
    /// Linear for sizes below `knee`, and logarithmic on both sides of that.
    Asinh {
        knee: f64,
    },
}

impl Spacing {
    /// It increases with `value`.
    fn position(self, value: f64) -> f64 {
        match self {
            Self::Linear => value,
            Self::Logarithmic { sign } => sign * (sign * value).max(0.0).log10(),
            Self::Asinh { knee } => (value / knee).asinh(),
        }
    }

    fn value(self, position: f64) -> f64 {
        match self {
            Self::Linear => position,
            Self::Logarithmic { sign } => sign * 10f64.powf(sign * position),
            Self::Asinh { knee } => knee * position.sinh(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Colours {
    /// One colour, for a field that has this value throughout.
    Single(f64),
    Sequential,
    /// Blue below zero and red above it, equally dark at equal sizes.
    Diverging,
}

/// The end of a scale that a value lies beyond.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum End {
    Low,
    High,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Scale {
    spacing: Spacing,
    colours: Colours,
    /// The positions at the ends of the colour bar.
    positions: Range,
}

/// The value that all the finite ones share, if they do.
pub(super) fn constant_value(values: &[f64]) -> Option<f64> {
    let mut finite = values.iter().filter(|value| value.is_finite());
    let first = *finite.next()?;
    let allowed = CONSTANT * first.abs().max(SMALL);

    let is_constant = finite.all(|value| (value - first).abs() <= allowed);
    is_constant.then_some(if first.abs() <= allowed { 0.0 } else { first })
}

fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut finite: Vec<f64> = values.filter(|value| value.is_finite()).collect();
    finite.sort_by(f64::total_cmp);
    finite
}

fn quantile(sorted: &[f64], share: f64) -> f64 {
    sorted[(share * (sorted.len() - 1) as f64).round() as usize]
}

/// The range of the usual `positions`, which are sorted, and of those that lie near them.
fn robust_range(positions: &[f64]) -> Range {
    let low = quantile(positions, UNUSUAL_SHARE);
    let high = quantile(positions, 1.0 - UNUSUAL_SHARE);
    if constant_value(&[low, high]).is_some() {
        return Range::around(positions.iter().copied(), 0.0);
    }

    let reach = REACH * (high - low);
    let near = Range::new(low - reach, high + reach);
    let kept = positions
        .iter()
        .filter(|position| near.contains(**position));
    Range::around(kept.copied(), 0.0)
}

impl Scale {
    /// The scale that suits the finite ones among `values`.
    pub(super) fn fitting(values: &[f64]) -> Self {
        let sizes = sorted(values.iter().map(|value| value.abs()));
        if let Some(value) = constant_value(values).or(sizes.is_empty().then_some(0.0)) {
            return Self {
                spacing: Spacing::Linear,
                colours: Colours::Single(value),
                positions: Range::around([value], 0.0),
            };
        }

        let noise = NOISE * quantile(&sizes, 0.5);
        let has_negative = values.iter().any(|value| *value < -noise);
        let has_positive = values.iter().any(|value| *value > noise);
        let changes_sign = has_negative && has_positive;

        // The sizes of a field that passes through zero come as near it as the grid does, which says nothing.
        let small_share = if changes_sign {
            LINEAR_SHARE
        } else {
            BULK_SHARE
        };
        let small = quantile(&sizes, small_share);
        let large = quantile(&sizes, 1.0 - UNUSUAL_SHARE);
        let spans_decades =
            small > noise && large >= (DECADES * small).min(SKEW * quantile(&sizes, 0.5));
        let spacing = match (spans_decades, changes_sign) {
            (false, _) => Spacing::Linear,
            (true, true) => Spacing::Asinh { knee: small },
            (true, false) => Spacing::Logarithmic {
                sign: if has_negative { -1.0 } else { 1.0 },
            },
        };

        let positions = robust_range(&sorted(values.iter().map(|value| spacing.position(*value))));
        // If all the values of one sign are clipped, zero is not on the bar, and half the colours would go unused.
        let has_zero = positions.low < 0.0 && positions.high > 0.0;
        Self {
            spacing,
            colours: if changes_sign && has_zero {
                Colours::Diverging
            } else {
                Colours::Sequential
            },
            positions,
        }
    }

    /// How far up the colour bar `value` lies.
    pub(super) fn share_of(&self, value: f64) -> f64 {
        let share = self.positions.share_of(self.spacing.position(value));
        share.clamp(0.0, 1.0)
    }

    /// The colour a `share` of the way up the bar.
    pub(super) fn ink_at(&self, share: f64) -> Ink {
        match self.colours {
            Colours::Single(_) => Ink::Shade(0.5),
            Colours::Sequential => Ink::Shade(share),
            Colours::Diverging => {
                let furthest = self.positions.high.max(-self.positions.low);
                Ink::Signed(self.positions.at(share) / furthest)
            }
        }
    }

    pub(super) fn clips(&self, value: f64) -> Option<End> {
        let position = self.spacing.position(value);
        if position < self.positions.low {
            Some(End::Low)
        } else if position > self.positions.high {
            Some(End::High)
        } else {
            None
        }
    }

    /// The values at the ends of the colour bar.
    pub(super) fn values(&self) -> Range {
        let Range { low, high } = self.positions;
        Range::new(self.spacing.value(low), self.spacing.value(high))
    }

    pub(super) fn is_linear(&self) -> bool {
        self.spacing == Spacing::Linear
    }

    /// Round values to mark on the colour bar.
    pub(super) fn ticks(&self) -> Vec<f64> {
        let values = self.values();
        let ticks = match (self.colours, self.spacing) {
            (Colours::Single(value), _) => return vec![value],
            (_, Spacing::Linear) => multiples(values),
            (_, Spacing::Logarithmic { sign }) => {
                let sizes = Range::around([values.low.abs(), values.high.abs()], 0.0);
                let powers = if sizes.high < DECADES * sizes.low {
                    // So short a scale may have only one power of ten.
                    let around =
                        powers_of_ten(Range::new(sizes.low / 10.0, sizes.high), MOST_TICKS);
                    around
                        .into_iter()
                        .flat_map(|power| [power, 3.0 * power])
                        .collect()
                } else {
                    powers_of_ten(sizes, MOST_TICKS)
                };
                powers.into_iter().map(|power| sign * power).collect()
            }
            (_, Spacing::Asinh { knee }) => {
                let sizes = Range::new(knee, values.high.max(-values.low));
                let powers = powers_of_ten(sizes, MOST_TICKS / 2 + 1);
                let both_signs = powers.into_iter().flat_map(|power| [-power, power]);
                both_signs.chain([0.0]).collect()
            }
        };
        sorted(ticks.into_iter().filter(|tick| values.contains(*tick)))
    }
}

/// The multiples of a step of 1, 2 or 5 times a power of ten that lie in `range`.
fn multiples(range: Range) -> Vec<f64> {
    let least_step = range.width() / MOST_TICKS as f64;
    let unit = 10f64.powf(least_step.log10().floor());
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|digit| digit * unit);
    let step = steps
        .find(|step| *step >= least_step)
        .unwrap_or(10.0 * unit);

    let first = (range.low / step).ceil();
    (0..=MOST_TICKS)
        .map(|index| (first + index as f64) * step)
        .collect()
}

/// At most `most` evenly spaced powers of ten among `sizes`.
fn powers_of_ten(sizes: Range, most: usize) -> Vec<f64> {
    let exponents = sizes.low.log10().ceil() as i32..=sizes.high.log10().floor() as i32;
    let stride = exponents.clone().count().div_ceil(most).max(1);
    let spaced = exponents.rev().step_by(stride);
    spaced.map(|exponent| 10f64.powi(exponent)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The scale of a function on [−1, 1], with the number of its 200 values that are clipped.
    fn fitted(field: impl Fn(f64) -> f64) -> (Scale, usize) {
        let values: Vec<f64> = Range::new(-1.0, 1.0).centres(200).map(field).collect();
        let scale = Scale::fitting(&values);
        let clipped = values.iter().filter_map(|value| scale.clips(*value));
        (scale, clipped.count())
    }

    #[test]
    fn a_tame_field_is_linear_and_unclipped() {
        let (scale, clipped) = fitted(|x| x - 3.0);
        assert_eq!(
            (scale.spacing, scale.colours, clipped),
            (Spacing::Linear, Colours::Sequential, 0)
        );
        assert_eq!(scale.ticks(), [-3.5, -3.0, -2.5]);
    }

    #[test]
    fn a_few_huge_values_are_clipped_and_do_not_stretch_the_scale() {
        let (scale, clipped) = fitted(|x| if x > 0.98 { 1e9 } else { x + 3.0 });
        assert_eq!(clipped, 2);
        assert_eq!(scale.clips(1e9), Some(End::High));
        assert!(scale.is_linear() && scale.values().high < 4.0);
    }

    #[test]
    fn zero_is_white_where_the_sign_changes() {
        let (scale, _) = fitted(|x| x + 0.5);
        assert!(scale.is_linear());
        assert!(
            matches!(scale.ink_at(scale.share_of(0.0)), Ink::Signed(place) if place.abs() < 1e-12)
        );
    }

    #[test]
    fn decades_get_a_logarithmic_scale_of_either_sign() {
        let (negative, clipped) = fitted(|x| -(10f64.powf(2.5 * x)));
        assert_eq!(negative.ticks(), [-100.0, -10.0, -1.0, -0.1, -0.01]);
        assert_eq!((negative.colours, clipped), (Colours::Sequential, 0));
        assert!((negative.share_of(-1.0) - 0.5).abs() < 1e-9);

        let (both, _) = fitted(|x| (12.0 * x).sinh());
        assert_eq!(both.colours, Colours::Diverging);
        assert!(
            [-1000.0, 0.0, 1000.0]
                .iter()
                .all(|tick| both.ticks().contains(tick))
        );
    }

    #[test]
    fn rounding_error_colours_nothing() {
        assert_eq!(fitted(|x| 1e-15 * x).0.ticks(), [0.0]);
        assert_eq!(fitted(|x| -0.5 + 1e-9 * x).0.ticks().len(), 1);
        assert_eq!(fitted(|_| f64::NAN).1, 0);
    }
}
