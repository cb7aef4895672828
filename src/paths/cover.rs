//! Divides a stretch of a curve into pieces that are too short to hide anything, by bounds on complex discs.
//!
//! With the tensors in closed form, [`cover_tensors`] proves them analytic about each piece, and bounds the error of a
//! Gauss rule on it. Otherwise, and wherever they are not analytic, [`cover_parts`] does the same for each part of the
//! model's formula, and finds the isolated places at which one has a kink, a jump or a pole.

use super::bounds::{Parts, Tensors};
use super::element::Span;
use crate::real::Interval;
use crate::tape::Tape;
use crate::tape::enclosure::{Disc, Enclosure, bernstein_ratio};

/// The nodes of the Gauss rule on each piece.
pub(super) const GAUSS_NODES: usize = 16;
/// The transverse radius of the tube round a curve, as a share of a disc's. A bound on the metric in the tube bounds its
/// derivatives too, by Cauchy's estimate, and those make the connection.
pub(super) const TUBE: f64 = 1.0 / 1024.0;

/// A disc is this many times as wide as its piece.
const WIDENING: f64 = 2.0;
/// The rule's error on a piece, relative to the natural size of the integrand.
const RULE_ERROR: f64 = 1e-11;
/// A large bound is offset by cutting the piece into at most this many equal parts.
const MAX_EQUAL_PARTS: usize = 6;
/// The most discs for one stretch, before the closed forms are given up and before the parts are.
const MAX_TENSOR_DISCS: usize = 400;
const MAX_PART_DISCS: usize = 20_000;
/// The most discs that are spent on finding the breaks in one piece.
const MAX_BREAK_DISCS: usize = 600;
/// Closed forms that need shorter pieces than this are taken not to be analytic.
const NARROWEST_ANALYTIC: f64 = 1e-9;
/// No stretch is divided beyond this, which is near the rounding of its own time.
const NARROWEST: f64 = 1e-14;
/// A stretch that is shorter than this may lie wholly within rounding of a switch.
const BLURRED: f64 = 1e-6;
/// A part is tame on a disc if it grows by no more than this many bits.
const GROWTH_BITS: f64 = 12.0;
/// A part that stays above this has a feature only where it meets another as large, and there their sum vanishes.
const HUGE: f64 = 1e12;
/// The longest piece that may hold a break.
const LONGEST_BROKEN: f64 = 1.0 / 16.0;
/// A part is steady if it varies by less than this factor, or stays this near zero.
const STEADY_RATIO: f64 = 1.5;
const STEADY_SIZE: f64 = 0.1;

/// The moving inputs of a tape over stretches of a curve. There may be several copies of them.
pub(super) trait Region {
    /// On the complex disc that has `span` as its diameter.
    fn discs(&self, span: Span) -> Vec<Vec<Disc>>;
    fn intervals(&self, span: Span) -> Vec<Vec<Interval>>;
}

#[derive(Default)]
pub(super) struct Cover {
    pub pieces: Vec<Span>,
    /// The places at which a part is not analytic, as closely as rounding allows.
    pub breaks: Vec<Span>,
}

/// The outputs for each copy of the moving inputs, with each row of the fixed ones.
fn enclose<E: Enclosure>(tape: &Tape, copies: &[Vec<E>], rows: &[Vec<Interval>]) -> Vec<Vec<E>> {
    let outputs = |copy: &[E], row: &[Interval]| {
        tape.enclose(
            &copy
                .iter()
                .copied()
                .chain(row.iter().map(|value| E::constant((*value).into())))
                .collect::<Vec<_>>(),
        )
    };
    copies
        .iter()
        .flat_map(|copy| rows.iter().map(move |row| outputs(copy, row)))
        .collect()
}

/// log₂ of a bound on all the entries in an orthonormal frame at the disc's centre.
fn log2_bound(tensors: &Tensors, entries: &[Disc]) -> f64 {
    let bounds = entries
        .iter()
        .zip(&tensors.indices)
        .map(|(entry, indices)| {
            entry.log2_bound()
                - indices
                    .iter()
                    .map(|index| entries[*index].log2_at_centre() / 2.0)
                    .sum::<f64>()
        });
    bounds.fold(0.0, |largest, bound| {
        if bound.is_nan() {
            f64::INFINITY
        } else {
            bound.max(largest)
        }
    })
}

/// Into how many equal parts a piece must be cut, for the Gauss rule to be within its error on each.
fn equal_parts(log2_bound: f64) -> Option<usize> {
    (1..=MAX_EQUAL_PARTS).find(|parts| {
        let ratio = bernstein_ratio(1.0 + (WIDENING - 1.0) * *parts as f64);
        let error = 64.0 / 15.0 / (ratio * ratio - 1.0) * ratio.powi(-2 * GAUSS_NODES as i32);
        log2_bound + (error / TUBE / RULE_ERROR).log2() <= 0.0
    })
}

/// Pieces on which the Gauss rule is proved accurate, unless the tensors could not be proved analytic throughout.
pub(super) fn cover_tensors(
    tensors: &Tensors,
    rows: &[Vec<Interval>],
    tube: &dyn Region,
) -> Option<Vec<Span>> {
    let mut pending = vec![Span::WHOLE];
    let mut pieces = Vec::new();
    for _ in 0..MAX_TENSOR_DISCS {
        let Some(span) = pending.pop() else {
            return Some(pieces);
        };
        let copies = enclose(&tensors.tape, &tube.discs(span.widened(WIDENING)), rows);
        let bound = copies
            .iter()
            .map(|entries| log2_bound(tensors, entries))
            .fold(0.0, f64::max);

        match equal_parts(bound) {
            Some(parts) => {
                let at = |index: usize| span.at(index as f64 / parts as f64);
                pieces.extend((0..parts).map(|index| Span::between(at(index), at(index + 1))));
            }
            None if span.width < NARROWEST_ANALYTIC => break,
            None => pending.extend(span.halves().into_iter().rev()),
        }
    }
    None
}

fn is_tame(part: &Disc) -> bool {
    part.log2_bound() <= part.log2_at_centre().max(0.0) + GROWTH_BITS
        || part.modulus().low() >= HUGE
}

/// A part without a value everywhere counts as steady: the breaks and the parts inside it speak for it.
fn is_steady(part: &Interval) -> bool {
    match part.mignitude() {
        _ if !part.is_defined() => true,
        0.0 => part.magnitude() <= STEADY_SIZE,
        least => part.magnitude() <= STEADY_RATIO * least,
    }
}

struct Survey<'a> {
    parts: &'a Parts,
    rows: &'a [Vec<Interval>],
    region: &'a dyn Region,
}

impl Survey<'_> {
    fn discs(&self, span: Span) -> Vec<Disc> {
        enclose(&self.parts.tape, &self.region.discs(span), self.rows).concat()
    }

    /// Which parts are known to be analytic at `t`, for each row.
    fn are_analytic(&self, t: f64) -> Vec<bool> {
        let discs = self.discs(Span::between(t, t));
        discs
            .iter()
            .take(self.rows.len() * self.parts.tape.outputs().len())
            .map(|disc| disc.is_known())
            .collect()
    }

    /// Which parts have a value at `t`, for each row. One in a branch that is not taken may have none.
    fn have_values(&self, t: f64) -> Vec<bool> {
        let intervals = self.region.intervals(Span::between(t, t));
        enclose(&self.parts.tape, &intervals[..1], self.rows)
            .concat()
            .into_iter()
            .map(Interval::is_defined)
            .collect()
    }

    /// Whether each part that has values on `span` passes `test` on the disc that is `widening` times as wide.
    fn all_pass(&self, span: Span, widening: f64, test: impl Fn(&Disc) -> bool) -> bool {
        let discs = self.discs(span.widened(widening));
        let passes = |counted: &[bool]| {
            discs
                .iter()
                .zip(counted.iter().cycle())
                .all(|(disc, counts)| !counts || test(disc))
        };
        let times = [span.start, span.halves()[0].end(), span.end()];
        if span.width >= BLURRED {
            return discs.iter().all(&test)
                || times.into_iter().all(|t| passes(&self.have_values(t)));
        }

        // Within rounding of a switch nothing is analytic, and dividing shows no more. Only the edges of that stretch fail.
        let [first, middle, last] = times.map(|t| self.are_analytic(t));
        first == middle && middle == last && passes(&first)
    }

    /// Whether the first `count` parts hardly change about `span`.
    fn are_steady(&self, span: Span, count: usize) -> bool {
        let all = enclose(
            &self.parts.tape,
            &self.region.intervals(span.widened(WIDENING)),
            self.rows,
        );
        all.iter()
            .all(|parts| parts.iter().take(count).all(is_steady))
    }

    /// The narrowest stretches of `piece` on which some part is not analytic.
    fn breaks_in(&self, piece: Span) -> Vec<Span> {
        let mut pending = vec![piece];
        let mut breaks = Vec::new();
        for _ in 0..MAX_BREAK_DISCS {
            match pending.pop() {
                None => break,
                Some(span) if self.all_pass(span, 1.0, |part| part.is_known()) => {}
                Some(span) if span.width < NARROWEST => breaks.push(span),
                Some(span) => pending.extend(span.halves().into_iter().rev()),
            }
        }
        breaks
    }

    /// Joins the two edges of a stretch on which a part has no value, as rounding leaves round a switch.
    fn joined(&self, breaks: Vec<Span>) -> Vec<Span> {
        let mut joined: Vec<Span> = Vec::new();
        for next in breaks {
            match joined.last_mut() {
                Some(last) if self.is_one_break(*last, next) => {
                    *last = Span::between(last.start, next.end())
                }
                _ => joined.push(next),
            }
        }
        joined
    }

    fn is_one_break(&self, last: Span, next: Span) -> bool {
        let gap = Span::between(last.end(), next.start);
        let count = |t: f64| {
            self.are_analytic(t)
                .into_iter()
                .filter(|is_analytic| *is_analytic)
                .count()
        };
        gap.width <= last.width.max(4.0 * NARROWEST)
            || (gap.width < LONGEST_BROKEN
                && count(gap.at(0.5)) < count(gap.at(-4.0)).min(count(gap.at(5.0))))
    }
}

/// Pieces on each of which every part is analytic and tame, or else steady about a break. Fails with the place at
/// which a continuous part changes too fast for that.
pub(super) fn cover_parts(
    parts: &Parts,
    rows: &[Vec<Interval>],
    region: &dyn Region,
) -> Result<Cover, Span> {
    let survey = Survey {
        parts,
        rows,
        region,
    };
    let mut pending = vec![Span::WHOLE];
    let mut cover = Cover::default();
    let mut discs = 0;

    while let Some(span) = pending.pop() {
        discs += rows.len().isqrt();
        if survey.all_pass(span, WIDENING, is_tame) {
            cover.pieces.push(span);
        } else if span.width <= LONGEST_BROKEN && survey.are_steady(span, usize::MAX) {
            cover.pieces.push(span);
            cover.breaks.extend(survey.breaks_in(span));
        } else if span.width >= NARROWEST && discs < MAX_PART_DISCS {
            pending.extend(span.halves().into_iter().rev());
        } else if span.width < NARROWEST && survey.are_steady(span, parts.continuous) {
            cover.pieces.push(span);
            cover.breaks.push(span);
        } else {
            return Err(span);
        }
    }
    Ok(Cover {
        breaks: survey.joined(cover.breaks),
        ..cover
    })
}
