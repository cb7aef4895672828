//! The parts of a variable's range, each with a coordinate t of its own, and spans of that coordinate.

use std::ops::{Add, Mul};

use super::breakpoints::Offset;
use crate::numeric::gauss::Measure;
use crate::real::{Real, WideInterval};
use crate::tape::enclosure::{Enclosure, Tail};

/// A span of a sum with at most this many terms is taken term by term.
const FEW_TERMS: f64 = 32.0;
/// From this term on, an endless sum is taken as an integral. Relative to it, they differ by about 1/`FAR_TERM`².
pub(super) const FAR_TERM: f64 = (1u64 << 44) as f64;
/// No endless span starts beyond this, where the rounding of t alone moves an integrand by 10⁻⁴.
const FARTHEST: f64 = 1e12;
/// A span no wider than this times max(1, |t|) has hardly a double inside it, and is not cut.
const SHORTEST: f64 = 4.0 * f64::EPSILON;
/// A ray is cut at a multiple of its start, plus a step. Far from a breakpoint an integrand may fall doubly
/// exponentially in t. Near one it is like a power, and so the cuts can be further apart.
const OUTWARD_GROWTH: f64 = 2.0;
const OUTWARD_STEP: f64 = 0.9;
const INWARD_GROWTH: f64 = 3.0;
const INWARD_STEP: f64 = 0.7;

/// A part of a variable's range, with its map from t.
pub(super) enum Segment<R> {
    /// The places at a distance exp(`log_unit` + t) from a breakpoint. With an `opposite` breakpoint, t ends halfway
    /// there, at 0.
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
    /// With one, the input is the logarithm of the distance from its breakpoint. Without, it is the variable itself.
    pub offset: Option<Offset>,
    pub input: T,
    /// The logarithm of the variable's derivative in t.
    pub log_jacobian: T,
}

/// The values of t from `low` to `high`. They lie on one side of 0. A *ray* has an infinite end.
/// On a lattice, `high` is left out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Span {
    pub low: f64,
    pub high: f64,
}

impl Span {
    /// Between two values, in either order.
    pub(super) fn new(a: f64, b: f64) -> Self {
        Self {
            low: a.min(b),
            high: a.max(b),
        }
    }

    pub(super) fn width(self) -> f64 {
        self.high - self.low
    }

    pub(super) fn log2_width(self) -> f64 {
        self.width().log2()
    }

    pub(super) fn middle(self) -> f64 {
        self.low.midpoint(self.high)
    }

    /// The parts before and after `cut`, counted from the start.
    pub(super) fn split(self, cut: f64) -> [Self; 2] {
        [Self::new(self.start(), cut), Self::new(cut, self.end())]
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

    /// The end that is farther from zero.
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

    /// Whether it is a whole sum of at most so many terms.
    pub(super) fn is_sum_of_at_most(&self, terms: f64) -> bool {
        matches!(self, Self::Lattice { count, .. } if *count <= terms)
    }

    /// Whether a span of it is a sum that is best taken term by term.
    pub(super) fn has_few_terms(&self, span: Span) -> bool {
        self.is_lattice() && span.width() <= FEW_TERMS
    }

    /// The spans that make up the whole. A far lattice is reached from the lattice before it.
    pub(super) fn spans(&self) -> Vec<Span> {
        let near = Span::new(0.0, f64::NEG_INFINITY);
        match *self {
            Self::Distance {
                opposite: Some(_), ..
            } => vec![near],
            Self::Distance { .. } => vec![near, Span::new(0.0, f64::INFINITY)],
            Self::Lattice { count, .. } if count <= FEW_TERMS => vec![Span::new(0.0, count)],
            Self::Lattice { count, .. } => {
                vec![Span::new(0.0, FEW_TERMS), Span::new(FEW_TERMS, count)]
            }
            Self::FarLattice { .. } => Vec::new(),
        }
    }

    /// The middle of a finite span.
    pub(super) fn centre(&self, span: Span) -> R {
        (R::exact(span.low) + span.high - f64::from(self.is_lattice())) * 0.5
    }

    /// Where to divide a span, if it can be. A finite one is halved, on a lattice after a power of two of its terms.
    /// The parts cut off a ray grow geometrically.
    pub(super) fn cut(&self, span: Span) -> Option<f64> {
        let start = span.start();
        let cut = match span.end() {
            f64::INFINITY if self.is_lattice() => 2.0 * start,
            _ if self.is_lattice() => start + (span.width() / 2.0).log2().ceil().exp2().max(1.0),
            f64::INFINITY => OUTWARD_GROWTH * start + OUTWARD_STEP,
            f64::NEG_INFINITY => INWARD_GROWTH * start - INWARD_STEP,
            end if span.width() > SHORTEST * end.abs().max(1.0) => start.midpoint(end),
            _ => return None,
        };
        let is_in_reach = self.is_lattice() || cut.abs() < FARTHEST;
        (is_in_reach && span.low < cut && cut < span.high).then_some(cut)
    }

    /// What a rule must average over on a finite span, if there is such a rule.
    pub(super) fn measure(&self, span: Span) -> Option<Measure> {
        if !self.is_lattice() {
            return Some(Measure::Uniform);
        }
        let log2_count = span.log2_width().round();
        (log2_count.exp2() == span.width()).then_some(Measure::Lattice {
            log2_count: log2_count as i32,
        })
    }

    /// The variable at one value of t.
    pub(super) fn place(&self, t: R) -> Place<R> {
        let mut place = self.mapped(t, R::clone, |value| value.exp());
        // A whole number carries no rounding, or a test such as k < 1 could not be decided at k = 1.
        if self.is_lattice() && place.input.integer().is_some() {
            place.input = place.input.centre();
        }
        place
    }

    /// The variable on a whole set of t.
    pub(super) fn enclosed_place<E: Enclosure>(&self, t: E) -> Place<E> {
        self.mapped(t, |value| E::constant(WideInterval::of(value)), E::exp)
    }

    /// The map from t, for any kind of number with these two operations.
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
                    offset: Some(offset),
                    log_jacobian: input.clone(),
                    input,
                }
            }
            Self::Lattice {
                first, direction, ..
            } => Place {
                offset: None,
                input: t * number(direction) + number(first),
                log_jacobian: number(0.0),
            },
            Self::FarLattice { first, direction } => {
                // Each term stands for the unit interval about it.
                let unit = FAR_TERM - 0.5;
                let input = exp(t.clone()) * number(direction * unit) + number(first);
                Place {
                    offset: None,
                    input,
                    log_jacobian: t + constant(&R::exact(unit).ln()),
                }
            }
        }
    }

    /// The variable of tails on a span. On a lattice it is log(t + 1), in which powers of t are exponentials.
    pub(super) fn tail_variable<const N: usize>(&self, span: Span) -> Tail<N> {
        if self.is_lattice() {
            Tail::variable((span.low + 1.0).ln().next_down(), span.high.ln().next_up())
        } else {
            Tail::variable(span.start(), span.end())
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
