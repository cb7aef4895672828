//! Intervals of time along a curve.

/// Where a span is cut in two. It is off the middle, where symmetry often puts a kink or a pole.
const CUT: f64 = 0.487_1;

/// An interval of an element's or a curve's own time, which runs from 0 to 1.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub start: f64,
    pub width: f64,
}

impl Span {
    pub(super) const WHOLE: Self = Self {
        start: 0.0,
        width: 1.0,
    };

    pub(super) fn between(start: f64, end: f64) -> Self {
        Self {
            start,
            width: end - start,
        }
    }

    /// The time a `share` of the way through.
    pub(super) fn at(self, share: f64) -> f64 {
        self.start + share * self.width
    }

    pub(super) fn middle(self) -> f64 {
        self.at(0.5)
    }

    pub(super) fn end(self) -> f64 {
        self.at(1.0)
    }

    /// Where [`Span::halves`] meet.
    fn cut(self) -> f64 {
        self.at(CUT)
    }

    /// Two parts that are nearly equal, in order.
    pub(super) fn halves(self) -> [Self; 2] {
        [
            Self::between(self.start, self.cut()),
            Self::between(self.cut(), self.end()),
        ]
    }

    /// The span that is `factor` times as wide about the same middle.
    pub(super) fn widened(self, factor: f64) -> Self {
        Self {
            start: self.at(0.5 - 0.5 * factor),
            width: factor * self.width,
        }
    }
}
