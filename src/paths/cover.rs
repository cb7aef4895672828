//! Divides a span of a curve into pieces that are too short to hide anything, by bounds on complex discs.
//!
//! With the tensors in closed form, [`cover_tensors`] proves them analytic about each piece, and bounds the error of a
//! Gauss rule on it. Otherwise, and wherever they are not analytic, [`cover_parts`] does the same for each part of the
//! model's formula (each call and power in it), and finds the *breaks*: the isolated places at which one has a kink, a
//! jump or a pole.
//!
//! Spans and their widths are in a time that runs from 0 to 1 over all that is to be covered.

use super::bounds::{Parts, Tensors};
use super::span::Span;
use crate::budget::{self, Meter};
use crate::real::Interval;
use crate::tape::Tape;
use crate::tape::enclosure::{Disc, Enclosure, bernstein_ratio};

/// The nodes of the Gauss rule on each piece.
pub(super) const GAUSS_NODES: usize = 16;
/// The transverse radius of the tube round a curve, as a share of a disc's. A bound on the metric in the tube bounds
/// its derivatives too, by Cauchy's estimate, and those make the connection.
pub(super) const TUBE: f64 = 1.0 / 1024.0;

/// A disc is this many times as wide as its piece.
const WIDENING: f64 = 2.0;
/// The rule's error on a piece, relative to the natural size of the integrand.
const RULE_ERROR: f64 = 1e-11;
/// A large bound is offset by cutting the piece into at most this many equal parts.
const MAX_EQUAL_PARTS: usize = 6;
/// The most discs for one span, before the closed forms are given up and before the parts are.
const MAX_TENSOR_DISCS: usize = 400;
const MAX_PART_DISCS: u64 = 20_000;
/// The most discs that are spent on finding the breaks in one piece.
const MAX_BREAK_DISCS: usize = 600;
/// Closed forms that need shorter pieces than this are taken not to be analytic.
const NARROWEST_ANALYTIC: f64 = 1e-9;
/// No span is divided beyond this, which is near the rounding of its own time.
const NARROWEST: f64 = 1e-14;
/// A span that is shorter than this may lie wholly within rounding of a switch.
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
/// Two breaks that are no more than this apart are one.
const TOUCHING: f64 = 4.0 * NARROWEST;
/// A gap between two breaks is compared with the places this many of its widths before and after it.
const GAP_SURROUNDINGS: f64 = 4.0;

/// A break gets a short piece of its own. That starts a *margin* before it, which is this share of the original piece.
const BRACKET: f64 = 1e-3;
/// It ends this share of the margin after the break, so that its middle node does not fall on the break.
const BRACKET_ASYMMETRY: f64 = 0.7;
/// No piece is cut off that is shorter than this share of the margin.
const LEAST_BRACKET: f64 = 0.1;

/// The moving inputs of a tape over spans of a curve. There may be several copies of them, across a periodic seam.
pub(super) trait Region {
    /// On the complex disc that has `span` as its diameter.
    fn discs(&self, span: Span) -> Vec<Vec<Disc>>;

    /// On `span` itself.
    fn intervals(&self, span: Span) -> Vec<Vec<Interval>>;
}

/// A span divided into pieces that hide nothing.
#[derive(Default)]
pub(super) struct Cover {
    pub pieces: Vec<Span>,
    /// The places at which a part is not analytic, as closely as rounding allows.
    pub breaks: Vec<Span>,
}

impl Cover {
    /// The pieces, with each break set apart in a short one of its own.
    pub(super) fn with_breaks_bracketed(&self) -> Vec<Span> {
        let mut pieces = Vec::new();
        for piece in &self.pieces {
            let margin = BRACKET * piece.width;
            let least = LEAST_BRACKET * margin;
            let bracket =
                |span: &Span| [span.start - margin, span.end() + BRACKET_ASYMMETRY * margin];

            let mut start = piece.start;
            for cut in self.breaks.iter().flat_map(bracket) {
                if start + least < cut && cut < piece.end() - least {
                    pieces.push(Span::between(start, cut));
                    start = cut;
                }
            }
            pieces.push(Span::between(start, piece.end()));
        }
        pieces
    }
}

/// The outputs for each copy of the moving inputs, with each row of the fixed ones.
fn enclose<E: Enclosure>(tape: &Tape, copies: &[Vec<E>], rows: &[Vec<Interval>]) -> Vec<Vec<E>> {
    let mut outputs = Vec::with_capacity(copies.len() * rows.len());
    for copy in copies {
        for row in rows {
            let fixed = row.iter().map(|value| E::constant((*value).into()));
            let inputs: Vec<E> = copy.iter().copied().chain(fixed).collect();
            outputs.push(tape.enclose(&inputs));
        }
    }
    outputs
}

/// log₂ of a bound on all the entries, with each axis scaled to unit length at the disc's centre. It is at least 0.
fn log2_bound(tensors: &Tensors, entries: &[Disc]) -> f64 {
    let log2_scale_factor = |axis: &usize| entries[*axis].log2_at_centre() / 2.0;

    let mut largest = 0.0f64;
    for (entry, indices) in entries.iter().zip(&tensors.indices) {
        let bound = entry.log2_bound() - indices.iter().map(log2_scale_factor).sum::<f64>();
        if bound.is_nan() {
            return f64::INFINITY;
        }
        largest = largest.max(bound);
    }
    largest
}

/// The error of the Gauss rule in a function's mean, over its bound on the Bernstein ellipse with parameter ρ, the
/// `ratio`. For n + 1 nodes it is (32/15) ρ⁻²ⁿ/(ρ² − 1): half of what Trefethen (2008) gives for the integral over
/// [−1, 1].
fn gauss_error(ratio: f64) -> f64 {
    let n = GAUSS_NODES as i32 - 1;
    32.0 / 15.0 / (ratio * ratio - 1.0) * ratio.powi(-2 * n)
}

/// Into how many equal parts a piece must be cut, for the Gauss rule to be within its error on each. The tensors are
/// at most 2^`log2_bound` on the piece's disc, and Cauchy's estimate of their derivatives costs a factor of 1/`TUBE`.
fn equal_parts(log2_bound: f64) -> Option<usize> {
    (1..=MAX_EQUAL_PARTS).find(|parts| {
        // The disc reaches as far beyond each part as it does beyond the whole piece.
        let ratio = bernstein_ratio(1.0 + (WIDENING - 1.0) * *parts as f64);
        log2_bound + (gauss_error(ratio) / TUBE / RULE_ERROR).log2() <= 0.0
    })
}

/// Pieces on which the Gauss rule is proved accurate, unless the tensors could not be proved analytic throughout.
pub(super) fn cover_tensors(
    tensors: &Tensors,
    rows: &[Vec<Interval>],
    tube: &dyn Region,
) -> Option<Cover> {
    let mut pending = vec![Span::WHOLE];
    let mut cover = Cover::default();
    for _ in 0..MAX_TENSOR_DISCS {
        let Some(span) = pending.pop() else {
            return Some(cover);
        };
        let copies = enclose(&tensors.tape, &tube.discs(span.widened(WIDENING)), rows);
        let bounds = copies.iter().map(|entries| log2_bound(tensors, entries));

        match equal_parts(bounds.fold(0.0, f64::max)) {
            Some(parts) => {
                let at = |index: usize| span.at(index as f64 / parts as f64);
                let part = |index: usize| Span::between(at(index), at(index + 1));
                cover.pieces.extend((0..parts).map(part));
            }
            None if span.width < NARROWEST_ANALYTIC || budget::is_stopped() => break,
            None => pending.extend(span.halves().into_iter().rev()),
        }
    }
    None
}

/// Whether a part is analytic on a disc, and grows too little there to hide a feature.
fn is_tame(part: &Disc) -> bool {
    part.log2_bound() <= part.log2_at_centre().max(0.0) + GROWTH_BITS
        || part.modulus().low() >= HUGE
}

/// Whether a part's bounds show that it hardly changes. One that is undefined somewhere counts as steady: the breaks
/// and the parts inside it speak for it.
fn is_steady(part: &Interval) -> bool {
    match part.mignitude() {
        _ if !part.is_defined() => true,
        0.0 => part.magnitude() <= STEADY_SIZE,
        least => part.magnitude() <= STEADY_RATIO * least,
    }
}

/// The parts of a formula along a curve.
struct PartsAlong<'a> {
    parts: &'a Parts,
    rows: &'a [Vec<Interval>],
    region: &'a dyn Region,
}

impl PartsAlong<'_> {
    /// Each part on the disc about `span`, for each row and each copy.
    fn discs(&self, span: Span) -> Vec<Disc> {
        enclose(&self.parts.tape, &self.region.discs(span), self.rows).concat()
    }

    /// Which parts are known to be analytic at `t`, for each row.
    fn are_analytic(&self, t: f64) -> Vec<bool> {
        let discs = self.discs(Span::between(t, t));
        let of_first_copy = &discs[..self.rows.len() * self.parts.tape.outputs().len()];
        of_first_copy.iter().map(|disc| disc.is_known()).collect()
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
        let passes = |are_counted: &[bool]| {
            let mut pairs = discs.iter().zip(are_counted.iter().cycle());
            pairs.all(|(disc, is_counted)| !is_counted || test(disc))
        };

        let [first_half, _] = span.halves();
        let times = [span.start, first_half.end(), span.end()];
        if span.width >= BLURRED {
            return discs.iter().all(&test)
                || times.into_iter().all(|t| passes(&self.have_values(t)));
        }

        // Within rounding of a switch nothing is analytic, and dividing shows no more. Only the edges of that stretch
        // fail.
        let [first, middle, last] = times.map(|t| self.are_analytic(t));
        first == middle && middle == last && passes(&first)
    }

    /// Whether the first `count` parts hardly change about `span`.
    fn are_steady(&self, span: Span, count: usize) -> bool {
        let inputs = self.region.intervals(span.widened(WIDENING));
        let all = enclose(&self.parts.tape, &inputs, self.rows);
        all.iter()
            .all(|parts| parts.iter().take(count).all(is_steady))
    }

    /// The narrowest spans of `piece` on which some part is not analytic.
    fn breaks_in(&self, piece: Span) -> Vec<Span> {
        let mut pending = vec![piece];
        let mut breaks = Vec::new();
        for _ in 0..MAX_BREAK_DISCS {
            match pending.pop() {
                None => break,
                Some(_) if budget::is_stopped() => break,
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

    /// Whether two breaks touch, or fewer parts are analytic between them than on either side.
    fn is_one_break(&self, last: Span, next: Span) -> bool {
        let gap = Span::between(last.end(), next.start);
        if gap.width <= last.width.max(TOUCHING) {
            return true;
        }
        if gap.width >= LONGEST_BROKEN {
            return false;
        }

        let analytic_parts = |share: f64| {
            let are_analytic = self.are_analytic(gap.at(share));
            are_analytic.into_iter().filter(|is| *is).count()
        };
        let inside = analytic_parts(0.5);
        let before = analytic_parts(-GAP_SURROUNDINGS);
        let after = analytic_parts(1.0 + GAP_SURROUNDINGS);
        inside < before.min(after)
    }
}

/// Pieces on each of which every part is analytic and tame, or else steady about a break. Fails with the place at
/// which a continuous part changes too fast for that, or which it had reached when the work was stopped.
pub(super) fn cover_parts(
    parts: &Parts,
    rows: &[Vec<Interval>],
    region: &dyn Region,
) -> Result<Cover, Span> {
    let along = PartsAlong {
        parts,
        rows,
        region,
    };
    let all_parts = parts.tape.outputs().len();
    let discs = Meter::new(MAX_PART_DISCS);
    let mut pending = vec![Span::WHOLE];
    let mut cover = Cover::default();

    while let Some(span) = pending.pop() {
        // Each row of covariates costs work, but may also bring features of its own.
        discs.charge(rows.len().isqrt() as u64);

        if along.all_pass(span, WIDENING, is_tame) {
            cover.pieces.push(span);
        } else if span.width <= LONGEST_BROKEN && along.are_steady(span, all_parts) {
            cover.pieces.push(span);
            cover.breaks.extend(along.breaks_in(span));
        } else if span.width >= NARROWEST && !discs.is_spent() {
            pending.extend(span.halves().into_iter().rev());
        } else if span.width < NARROWEST && along.are_steady(span, parts.continuous) {
            cover.pieces.push(span);
            cover.breaks.push(span);
        } else {
            return Err(span);
        }
    }

    cover.breaks = along.joined(cover.breaks);
    Ok(cover)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::gauss::{Measure, Rule};
    use crate::real::{Ball, Real};

    /// The first Chebyshev polynomial that the rule does not integrate exactly comes nearest to the bound.
    #[test]
    fn the_gauss_rule_is_within_its_bound() {
        let degree = 2.0 * GAUSS_NODES as f64;
        let rule = Rule::<Ball>::get(Measure::Uniform, GAUSS_NODES);
        let mut by_rule = 0.0;
        for (node, weight) in rule.nodes.iter().zip(&rule.weights) {
            by_rule += weight.mid() * (degree * node.mid().acos()).cos();
        }
        let error = (by_rule - 1.0 / (1.0 - degree * degree)).abs();

        for ratio in [bernstein_ratio(WIDENING), 14.0] {
            let bound = gauss_error(ratio) * (degree * ratio.ln()).cosh();
            assert!(
                error < bound && bound < 2.0 * error,
                "{error} against {bound}"
            );
        }
    }
}
