//! The parts into which a range is divided.
//!
//! A place is given by its distance from one end, or from 0 on the whole line. Between two finite ends of an integral,
//! the distance is a share of the length. A cell's coordinate t is that distance, or else its logarithm.

use crate::numeric::gauss::Measure;

/// Beyond this distance, an integral is taken in its logarithm.
const FAR: f64 = 64.0;
/// A ray in the distance is cut at this many times its start, and one in the logarithm at least this much further on.
const RAY_FACTOR: f64 = 4.0;
const LEAST_LOG_STEP: f64 = 2.0;
/// The terms that are first cut off an endless sum.
const FIRST_TERMS: f64 = 4.0;
/// A cell at an end that has failed this often is taken to touch a singularity, and so is taken in the logarithm.
const FAILURES_AT_END: u32 = 1;
/// A cell is not divided once its width is this share of its coordinate, where doubles can hardly tell its ends apart.
const LEAST_WIDTH: f64 = 4.0 * f64::EPSILON;

/// The end from which a distance is measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Low,
    High,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Coordinate {
    Distance,
    /// The distance at its whole values, from the cell's low end up to but not with its high one.
    Index,
    /// log(distance/`unit`).
    Logarithm {
        unit: f64,
    },
}

/// The last inputs of a body's tape: t, the unit of a logarithm or else 0, and 1 or −1 for the side.
pub(super) type Place<T> = [T; 3];

/// The values of t from `low` to `high`. It is a *ray* if one of them is infinite.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cell {
    pub side: Side,
    pub coordinate: Coordinate,
    pub low: f64,
    pub high: f64,
    /// How many of the cells that it was cut from could not be settled whole.
    pub failures: u32,
    /// Whether it lies further along a ray than a place where the integrand was negligible.
    pub is_past_mass: bool,
}

impl Cell {
    pub(super) fn new(side: Side, coordinate: Coordinate, low: f64, high: f64) -> Self {
        Self {
            side,
            coordinate,
            low,
            high,
            failures: 0,
            is_past_mass: false,
        }
    }

    pub(super) fn place<T>(&self, t: T, number: impl Fn(f64) -> T) -> Place<T> {
        let unit = match self.coordinate {
            Coordinate::Logarithm { unit } => unit,
            Coordinate::Distance | Coordinate::Index => 0.0,
        };
        let side = match self.side {
            Side::Low => 1.0,
            Side::High => -1.0,
        };
        [t, number(unit), number(side)]
    }

    pub(super) fn is_ray(&self) -> bool {
        self.width().is_infinite()
    }

    pub(super) fn is_lattice(&self) -> bool {
        self.coordinate == Coordinate::Index
    }

    pub(super) fn is_logarithmic(&self) -> bool {
        matches!(self.coordinate, Coordinate::Logarithm { .. })
    }

    pub(super) fn width(&self) -> f64 {
        self.high - self.low
    }

    /// The width, as a share of the coordinate.
    pub(super) fn relative_width(&self) -> f64 {
        let least = f64::from(self.is_logarithmic());
        self.width() / self.low.abs().max(self.high.abs()).max(least)
    }

    /// The place to sample, at this share of the way through a finite cell.
    pub(super) fn at_share(&self, share: f64) -> f64 {
        if self.is_lattice() {
            self.low + (share * (self.width() - 1.0)).round()
        } else {
            self.low + share * self.width()
        }
    }

    /// A ray's finite end, and its infinite one.
    pub(super) fn ends_of_ray(&self) -> [f64; 2] {
        if self.low.is_finite() {
            [self.low, self.high]
        } else {
            [self.high, self.low]
        }
    }

    /// The logarithm of the distance at `t`.
    pub(super) fn log_distance(&self, t: f64) -> f64 {
        match self.coordinate {
            Coordinate::Logarithm { unit } => t + unit.ln(),
            Coordinate::Distance | Coordinate::Index => t.ln(),
        }
    }

    /// Whether all of it is far out along the range.
    pub(super) fn is_far(&self) -> bool {
        self.log_distance(self.low) >= FAR.ln()
    }

    /// What a Gauss rule for it averages over, if there is one.
    pub(super) fn measure(&self) -> Option<Measure> {
        if !self.is_lattice() {
            return Some(Measure::Uniform);
        }
        let log2_count = self.width().log2().round();
        (log2_count.exp2() == self.width()).then_some(Measure::Lattice {
            log2_count: log2_count as i32,
        })
    }

    /// The same range in another coordinate.
    pub(super) fn with(&self, coordinate: Coordinate, low: f64, high: f64) -> Self {
        Self {
            coordinate,
            low,
            high,
            ..*self
        }
    }

    fn cut_at(&self, t: f64) -> Vec<Self> {
        let part = |low: f64, high: f64| Self {
            failures: self.failures + 1,
            ..self.with(self.coordinate, low, high)
        };
        vec![part(self.low, t), part(t, self.high)]
    }

    /// The cells that take the place of a finite one. There are none if it is too narrow.
    pub(super) fn divided(&self) -> Vec<Self> {
        if self.relative_width() < LEAST_WIDTH {
            return Vec::new();
        }

        match self.coordinate {
            Coordinate::Index => self.cut_at(self.low + (self.width().log2().ceil() - 1.0).exp2()),
            Coordinate::Distance if self.low == 0.0 && self.failures >= FAILURES_AT_END => {
                let coordinate = Coordinate::Logarithm { unit: self.high };
                vec![self.with(coordinate, f64::NEG_INFINITY, 0.0)]
            }
            Coordinate::Distance | Coordinate::Logarithm { .. } => self.cut_at(self.at_share(0.5)),
        }
    }

    /// The cells that take the place of a ray. From the index `smooth_from` on, a sum is continued as an integral.
    /// In the logarithm, this `share` of the usual length is cut off.
    pub(super) fn peeled(&self, smooth_from: f64, share: f64) -> Vec<Self> {
        let [start, end] = self.ends_of_ray();
        let logarithmic = || self.with(Coordinate::Logarithm { unit: start }, 0.0, end);
        match self.coordinate {
            Coordinate::Index if start >= smooth_from => vec![logarithmic()],
            Coordinate::Index => self.cut_at((2.0 * start).max(FIRST_TERMS)),
            Coordinate::Distance if start >= FAR => vec![logarithmic()],
            Coordinate::Distance => self.cut_at(RAY_FACTOR * start),
            Coordinate::Logarithm { .. } => {
                self.cut_at(start + share * start.abs().max(LEAST_LOG_STEP).copysign(end))
            }
        }
    }
}
