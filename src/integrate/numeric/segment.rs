//! The parts of a variable's range, each with a coordinate t of its own, and stretches of that coordinate.

use std::ops::{Add, Mul};

use super::{Offset, Side};
use crate::numeric::gauss::Measure;
use crate::real::{Real, WideInterval};
use crate::tape::enclosure::{Enclosure, Tail};

/// A stretch of a sum with at most this many terms is taken term by term.
pub(super) const FEW_TERMS: f64 = 32.0;
/// From this term on, an endless sum is taken as an integral. The two differ by about its inverse square.
pub(super) const FAR_TERM: f64 = (1u64 << 44) as f64;
/// No endless stretch starts beyond this, where the rounding of t alone moves an integrand by 10⁻⁴.
const FARTHEST: f64 = 1e12;
/// A stretch this short, for its distance from zero, has hardly a double inside it.
const SHORTEST: f64 = 4.0 * f64::EPSILON;

pub(super) enum Segment<R> {
    /// The places at a distance exp(`log_unit` + t) from a mark. With an `opposite` mark, t ends halfway there, at 0.
    Distance {
        offset: Offset,
        opposite: Option<usize>,
        log_unit: R,
    },
    /// The whole numbers `first` + `direction` t, for t from 0 and below `count`.
    Lattice {
        first: f64,
        direction: f64,
        count: f64,
    },
    /// The rest of an endless lattice, from [`FAR_TERM`] on, with t the logarithm of how much further it is.
    FarLattice { first: f64, direction: f64 },
}

/// A value of a variable, as its tapes take it.
pub(super) struct Place<T> {
    pub side: Side,
    pub input: T,
    pub log_jacobian: T,
}

/// The values of t from `low` to `high`. A ray has an infinite end. On a lattice, `high` is left out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Stretch {
    pub low: f64,
    pub high: f64,
}

impl Stretch {
    pub(super) fn new(a: f64, b: f64) -> Self {
        Self {
            low: a.min(b),
            high: a.max(b),
        }
    }

    pub(super) fn width(self) -> f64 {
        self.high - self.low
    }

    pub(super) fn is_ray(self) -> bool {
        self.width().is_infinite()
    }

    /// The end that is nearer to zero.
    pub(super) fn start(self) -> f64 {
        if self.high <= 0.0 {
            self.high
        } else {
            self.low
        }
    }

    pub(super) fn end(self) -> f64 {
        if self.high <= 0.0 {
            self.low
        } else {
            self.high
        }
    }
}

impl<R: Real> Segment<R> {
    pub(super) fn is_lattice(&self) -> bool {
        matches!(self, Self::Lattice { .. })
    }

    /// The stretches that make up the whole. A far lattice is reached from the lattice before it.
    pub(super) fn stretches(&self) -> Vec<Stretch> {
        let near = Stretch::new(0.0, f64::NEG_INFINITY);
        match *self {
            Self::Distance {
                opposite: Some(_), ..
            } => vec![near],
            Self::Distance { .. } => vec![near, Stretch::new(0.0, f64::INFINITY)],
            Self::Lattice { count, .. } if count <= FEW_TERMS => vec![Stretch::new(0.0, count)],
            Self::Lattice { count, .. } => {
                vec![Stretch::new(0.0, FEW_TERMS), Stretch::new(FEW_TERMS, count)]
            }
            Self::FarLattice { .. } => Vec::new(),
        }
    }

    /// The middle of a finite stretch.
    pub(super) fn centre(&self, stretch: Stretch) -> R {
        (R::exact(stretch.low) + stretch.high - f64::from(self.is_lattice())) * 0.5
    }

    /// Where to divide a stretch, if it can be. Rays give up ever longer parts, and lattices powers of two.
    pub(super) fn cut(&self, stretch: Stretch) -> Option<f64> {
        let start = stretch.start();
        let cut = match stretch.end() {
            f64::INFINITY if self.is_lattice() => 2.0 * start,
            _ if self.is_lattice() => start + (stretch.width() / 2.0).log2().ceil().exp2().max(1.0),
            // Far from a mark an integrand may fall doubly exponentially in t. Near one, it is like a power.
            f64::INFINITY => 2.0 * start + 0.9,
            f64::NEG_INFINITY => 3.0 * start - 0.7,
            end if stretch.width() > SHORTEST * end.abs().max(1.0) => start.midpoint(end),
            _ => return None,
        };
        let is_in_reach = self.is_lattice() || cut.abs() < FARTHEST;
        (is_in_reach && stretch.low < cut && cut < stretch.high).then_some(cut)
    }

    /// What a rule must average over on a finite stretch, if there is such a rule.
    pub(super) fn measure(&self, stretch: Stretch) -> Option<Measure> {
        if !self.is_lattice() {
            return Some(Measure::Uniform);
        }
        let log2_count = stretch.width().log2().round();
        (log2_count.exp2() == stretch.width()).then_some(Measure::Lattice {
            log2_count: log2_count as i32,
        })
    }

    pub(super) fn place(&self, t: R) -> Place<R> {
        let mut place = self.mapped(t, R::clone, |value| value.exp());
        // A whole number carries no rounding, or a test such as k < 1 could not be decided at k = 1.
        if self.is_lattice() && place.input.integer().is_some() {
            place.input = place.input.centre();
        }
        place
    }

    pub(super) fn enclosed_place<E: Enclosure>(&self, t: E) -> Place<E> {
        self.mapped(t, |value| E::constant(WideInterval::of(value)), E::exp)
    }

    fn mapped<T>(&self, t: T, constant: impl Fn(&R) -> T, exp: impl Fn(T) -> T) -> Place<T>
    where
        T: Clone + Add<Output = T> + Mul<Output = T>,
    {
        let number = |value: f64| constant(&R::exact(value));
        match *self {
            Self::Distance {
                offset,
                ref log_unit,
                ..
            } => {
                let input = t + constant(log_unit);
                Place {
                    side: Some(offset),
                    log_jacobian: input.clone(),
                    input,
                }
            }
            Self::Lattice {
                first, direction, ..
            } => Place {
                side: None,
                input: t * number(direction) + number(first),
                log_jacobian: number(0.0),
            },
            Self::FarLattice { first, direction } => {
                let unit = FAR_TERM - 0.5;
                let input = exp(t.clone()) * number(direction * unit) + number(first);
                Place {
                    side: None,
                    input,
                    log_jacobian: t + constant(&R::exact(unit).ln()),
                }
            }
        }
    }

    /// The variable of tails on a stretch. On a lattice it is log(t + 1), in which powers of t are exponentials.
    pub(super) fn tail_variable<const N: usize>(&self, stretch: Stretch) -> Tail<N> {
        if self.is_lattice() {
            Tail::variable(
                (stretch.low + 1.0).ln().next_down(),
                stretch.high.ln().next_up(),
            )
        } else {
            Tail::variable(stretch.start(), stretch.end())
        }
    }

    /// t in terms of [`Segment::tail_variable`].
    pub(super) fn tail_coordinate<const N: usize>(&self, variable: Tail<N>) -> Tail<N> {
        if self.is_lattice() {
            variable.exp() - Tail::number(1.0)
        } else {
            variable
        }
    }
}
