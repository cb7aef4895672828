//! What the enclosures say about a tape's outputs on one cell. All sizes are binary logarithms.

use std::f64::consts::LOG2_E;

use smallvec::SmallVec;

use crate::tape::enclosure::{Disc, Tail};

/// A function that falls faster than exp(−this × t) falls faster than any power that a score grows by.
const STEEP_RATE: f64 = 30.0;
/// A value has digits if its rounding error is this far below it.
const SIGNIFICANT_BITS: f64 = 4.0;
/// A function that varies by at most 2^this on a cell's disc is known well enough to tell its mass there.
const RESOLVED_SPREAD: f64 = 48.0;
/// A bound that is more than 2^this above the value at the centre is too loose to say how steep the function is.
const MAX_SPREAD: f64 = 1000.0;
/// A function that varies by 2^this on its disc is taken to hold half of what a constant one would.
const HALVING_SPREAD: f64 = 4.0;

/// One item for each weight, or for each component, or for both.
pub(super) type PerOutput<T> = SmallVec<[T; 4]>;

/// The greatest of `values`, or −∞ if there are none.
pub(super) fn greatest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::NEG_INFINITY, f64::max)
}

/// The most by which one of `bounds` is above its size.
pub(super) fn excess(bounds: impl IntoIterator<Item = f64>, sizes: &[f64]) -> f64 {
    greatest(
        bounds
            .into_iter()
            .zip(sizes)
            .map(|(bound, size)| bound - size),
    )
}

/// An estimate of the least that a cell holds, from its value at the centre times its width, and the `spread` of the
/// bound above that. A bounded analytic function cannot fall from its value at the centre at once.
pub(super) fn least_mass(at_centre: f64, spread: f64) -> f64 {
    at_centre - (1.0 + spread.clamp(0.0, MAX_SPREAD) / HALVING_SPREAD).log2()
}

/// The magnitude of one output on a complex disc, or at a point.
#[derive(Clone, Copy, Debug)]
pub(super) struct Magnitude {
    /// A bound on the absolute value.
    pub bound: f64,
    /// The absolute value at the disc's centre, to within a factor of two.
    pub centre: f64,
    /// The part of the bound that is not linear. At a point, that is the rounding error.
    pub remainder: f64,
}

/// The bound of each of `magnitudes`.
pub(super) fn bounds_of(magnitudes: &[Magnitude]) -> impl Iterator<Item = f64> {
    magnitudes.iter().map(|magnitude| magnitude.bound)
}

impl Magnitude {
    /// That of `disc` times 2^`log2_scale`. Its bound is raised by `log2_slack` more.
    pub(super) fn of(disc: Disc, log2_scale: f64, log2_slack: f64) -> Self {
        if !disc.is_known() {
            return Self {
                bound: f64::INFINITY,
                centre: f64::NEG_INFINITY,
                remainder: f64::INFINITY,
            };
        }
        Self {
            bound: disc.log2_bound() + log2_scale + log2_slack,
            centre: disc.log2_at_centre() + log2_scale,
            remainder: disc.log2_remainder() + log2_scale,
        }
    }

    pub(super) fn max(self, other: Self) -> Self {
        Self {
            bound: self.bound.max(other.bound),
            centre: self.centre.max(other.centre),
            remainder: self.remainder.max(other.remainder),
        }
    }

    /// How far the bound is above the value at the centre.
    pub(super) fn spread(self) -> f64 {
        if self.bound == f64::NEG_INFINITY {
            0.0
        } else {
            self.bound - self.centre
        }
    }

    /// Whether the value at the centre tells about how much mass the cell holds.
    pub(super) fn is_resolved(self) -> bool {
        self.spread() <= RESOLVED_SPREAD
    }

    pub(super) fn least_mass(self) -> f64 {
        least_mass(self.centre, self.spread())
    }

    /// How many bits of a value at a point were lost to cancellation.
    pub(super) fn lost_bits(self) -> f64 {
        self.remainder - self.centre + f64::from(f64::MANTISSA_DIGITS)
    }

    /// Whether a value at a point is lost in rounding.
    pub(super) fn is_noise(self) -> bool {
        self.remainder > self.centre - SIGNIFICANT_BITS
    }
}

/// Bounds on the integrals of the outputs' absolute values, over a cell.
#[derive(Clone, Debug, Default)]
pub(super) struct Masses {
    /// One for each output. It is +∞ where no bound was found.
    pub bounds: PerOutput<f64>,
    /// The outputs whose integrals are proved infinite.
    pub infinite: PerOutput<usize>,
    /// On a ray, all fall at least about as fast as exp(−`decay` |t|).
    pub decay: f64,
    /// Whether they do so steadily, so that the bounds on the rest of the ray follow from these.
    pub is_steady: bool,
}

impl Masses {
    /// Bounds of which nothing more is known.
    pub(super) fn new(bounds: impl IntoIterator<Item = f64>) -> Self {
        Self {
            bounds: bounds.into_iter().collect(),
            ..Self::default()
        }
    }

    /// The integrals of `tails` in their variable or, given bounds on their greatest terms, their sums.
    pub(super) fn of_tails<const N: usize>(
        tails: &[Tail<N>],
        variable: Tail<N>,
        greatest_terms: &[f64],
    ) -> Self {
        let mut masses = Self::new(tails.iter().map(|tail| tail.log2_integral(variable)));

        // An order of growth turns at most twice, so its sum is within twice its greatest term of its integral.
        for (bound, term) in masses.bounds.iter_mut().zip(greatest_terms) {
            *bound = bound.max(term + 1.0) + 1.0;
        }

        masses.decay = f64::INFINITY;
        for (output, tail) in tails.iter().enumerate() {
            masses.decay = masses.decay.min(-tail.greatest_rate());
            if masses.bounds[output] == f64::INFINITY && tail.has_infinite_integral() {
                masses.infinite.push(output);
            }
        }
        masses
    }

    pub(super) fn are_finite(&self) -> bool {
        self.bounds.iter().all(|bound| *bound < f64::INFINITY)
    }

    /// Whether all decay faster than `STEEP_RATE`, and so outweigh any power of the distance that a score grows by.
    pub(super) fn are_steep(&self) -> bool {
        self.decay > STEEP_RATE
    }

    /// The most by which one is above its size.
    pub(super) fn excess(&self, sizes: &[f64]) -> f64 {
        excess(self.bounds.iter().copied(), sizes)
    }

    /// Those of a steady ray, from a place this much further along it.
    pub(super) fn further(&self, distance: f64) -> Self {
        let fall = self.decay * distance * LOG2_E;
        Self {
            bounds: self.bounds.iter().map(|bound| bound - fall).collect(),
            ..self.clone()
        }
    }

    /// Lowers each bound to its ceiling.
    pub(super) fn cap(&mut self, ceilings: impl IntoIterator<Item = f64>) {
        for (bound, ceiling) in self.bounds.iter_mut().zip(ceilings) {
            *bound = bound.min(ceiling);
        }
    }

    /// Takes in what another enclosure of the same cell shows.
    pub(super) fn tighten(&mut self, other: Self) {
        self.cap(other.bounds);
        self.infinite.extend(other.infinite);
        self.decay = self.decay.max(other.decay);
    }
}
