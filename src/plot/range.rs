//! The range of one axis.

/// Values that differ by less than this share of their size are drawn as one.
const SAME: f64 = 1e-9;
/// The range about a single value reaches this share of it to each side.
const SINGLE_VALUE_MARGIN: f64 = 0.25;
/// A range that is narrower than this share of its end, or of `TINY`, has too few doubles for its ticks.
const NARROWEST: f64 = 1e-12;
const TINY: f64 = 1e-200;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Range {
    pub low: f64,
    pub high: f64,
}

impl Range {
    pub(super) const UNIT: Self = Self::new(0.0, 1.0);

    pub(super) const fn new(low: f64, high: f64) -> Self {
        Self { low, high }
    }

    /// From the least to the greatest of the finite `values`, widened by a share `margin` of their gap at each end.
    pub(super) fn around(values: impl IntoIterator<Item = f64>, margin: f64) -> Self {
        let mut low = f64::INFINITY;
        let mut high = f64::NEG_INFINITY;
        for value in values.into_iter().filter(|value| value.is_finite()) {
            low = low.min(value);
            high = high.max(value);
        }
        if low > high {
            return Self::UNIT;
        }

        let padding = if high - low > SAME * high.abs() {
            margin * (high - low)
        } else if high == 0.0 {
            1.0
        } else {
            SINGLE_VALUE_MARGIN * high.abs()
        };
        Self::new(low - padding, high + padding)
    }

    /// The same range, but from zero.
    pub(super) fn with_zero_start(self) -> Self {
        Self::new(0.0, self.high)
    }

    pub(super) fn width(self) -> f64 {
        self.high - self.low
    }

    pub(super) fn contains(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// The value a `share` of the way through.
    pub(super) fn at(self, share: f64) -> f64 {
        self.low + share * self.width()
    }

    /// The inverse of [`Range::at`].
    pub(super) fn share_of(self, value: f64) -> f64 {
        (value - self.low) / self.width()
    }

    /// The value after `cells` of `count` equal cells.
    pub(super) fn after(self, cells: f64, count: usize) -> f64 {
        self.low + self.width() * cells / count as f64
    }

    /// The centres of `count` equal cells.
    pub(super) fn centres(self, count: usize) -> impl Iterator<Item = f64> {
        (0..count).map(move |index| self.after(index as f64 + 0.5, count))
    }

    /// Both ends, and the values between `count` equal steps.
    pub(super) fn steps(self, count: usize) -> impl Iterator<Item = f64> {
        (0..=count).map(move |index| self.at(index as f64 / count as f64))
    }

    pub(super) fn is_drawable(self) -> bool {
        self.width().is_finite() && self.width() > NARROWEST * self.high.abs().max(TINY)
    }
}
