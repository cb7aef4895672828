//! Covers an element with pieces that hide nothing, and refuses one on which the metric jumps or has a pole.

use super::chart::Chart;
use super::cover::{Cover, Region, TUBE, cover_parts, cover_tensors};
use super::curve::Curve;
use super::element::Element;
use super::space::Space;
use super::span::Span;
use crate::budget::counted;
use crate::error::{Error, ErrorKind, Result};
use crate::numeric::chebyshev::{RULE, Tangent};
use crate::real::Interval;
use crate::tape::enclosure::Disc;

/// The metric is continuous at a place if it differs by less than this share across it…
const JUMP: f64 = 1e-8;
/// …or if the difference is at least `SHRINKAGE` times smaller than it is from `FARTHER` times as far away.
const FARTHER: f64 = 100.0;
const SHRINKAGE: f64 = 4.0;
/// The least distance from a break at which its sides are sampled, in an element's time.
const BESIDE: f64 = 1e-13;
/// Its far side is sampled this many times as far away, so that a pole of even order shows too.
const ASYMMETRY: f64 = 3.0;
/// A break is not examined if a span of this many such distances about it reaches an end of the curve.
const CLEARANCE: f64 = 8.0;
/// A break that is wider than this, in an element's time, is more than rounding, and may be a gap in the domain.
const GAP: f64 = 1e-11;
/// A curve that needs a piece shorter than this share of it crosses a thin layer.
const THIN: f64 = 1.0 / 100.0;

/// The places near an element.
struct Tube<'a> {
    chart: &'a Chart,
    element: &'a Element,
    /// Its radius, as a share of half the length of the span that is asked for.
    thickness: f64,
}

impl Tube<'_> {
    /// Each coordinate as an affine function on the disc about `span`, with a remainder that takes in the tube.
    fn coordinates(&self, span: Span) -> Vec<Tangent> {
        let element = self.element;
        let radius = 0.5 * span.width;
        let tube = self.thickness * radius * element.length();

        let mut coordinates = RULE.tangents(&element.offsets, span.middle(), radius);
        for (axis, coordinate) in coordinates.iter_mut().enumerate() {
            let size = element.base[axis].abs() + element.offsets.row(axis).amax();
            coordinate.centre += element.base[axis];
            coordinate.remainder += 2.0 * f64::EPSILON * size;
            if tube > 0.0 {
                coordinate.remainder += tube / element.scale_factors[axis];
            }
        }
        coordinates
    }
}

impl Region for Tube<'_> {
    fn discs(&self, span: Span) -> Vec<Vec<Disc>> {
        let disc = |u: Tangent| Disc::affine(u.centre, u.slope, u.remainder);
        let place = self.coordinates(span).into_iter().map(disc);
        self.chart.enclose(place.collect())
    }

    fn intervals(&self, span: Span) -> Vec<Vec<Interval>> {
        let interval = |u: Tangent| Interval::around(u.centre, u.slope.abs() + u.remainder);
        let place = self.coordinates(span).into_iter().map(interval);
        self.chart.enclose(place.collect())
    }
}

impl Space<'_> {
    /// Whether the metric has a limit at a place. `around` gives places that surround it, at a multiple of the least
    /// distance that can be told.
    pub(super) fn is_continuous(&self, around: impl Fn(f64) -> Vec<f64>) -> Result<bool> {
        let spread = |distance: f64| -> Result<f64> {
            Ok(self.sample(&around(distance), &[])?.metric_spread())
        };
        let near = spread(1.0)?;
        Ok(near <= JUMP || SHRINKAGE * near <= spread(FARTHER)?)
    }

    /// Refuses a break at which the metric jumps or has a pole, or which is a gap in the domain.
    fn check_break(&self, element: &Element, span: Span) -> Result<()> {
        let beside = span.width.max(BESIDE);
        let reach = span.widened(CLEARANCE * beside / span.width);
        if element.span.at(reach.start) <= 0.0 || element.span.at(reach.end()) >= 1.0 {
            return Ok(());
        }

        let middle = element.place(span.middle());
        if span.width > GAP
            && let Err(error) = self.sample(middle.as_slice(), &[])
            && error.kind() == ErrorKind::Outside
        {
            return Err(error);
        }

        let sides = |distance: f64| {
            let before = element.place(span.start - distance * beside);
            let after = element.place(span.end() + ASYMMETRY * distance * beside);
            [before.as_slice(), after.as_slice()].concat()
        };
        if self.is_continuous(sides)? {
            return Ok(());
        }
        Err(Error::nonexistent(format!(
            "the metric jumps or has a pole at {}, so the model is not smooth there",
            self.chart.describe(&middle)
        )))
    }

    /// The cover of a measured element: by the tensors' closed forms if they allow it, and else by the model's parts.
    fn cover(&self, element: &Element) -> std::result::Result<Cover, Span> {
        let tube = |thickness: f64| Tube {
            chart: self.chart,
            element,
            thickness,
        };
        let rows = &self.bounds.rows;
        if let Some(tensors) = &self.bounds.tensors
            && let Some(cover) = cover_tensors(tensors, rows, &tube(TUBE))
        {
            return Ok(cover);
        }
        cover_parts(self.bounds.parts(), rows, &tube(0.0))
    }

    /// The pieces of a measured element that hide nothing, unless the model is not smooth along it.
    pub(super) fn pieces_of(&self, element: &Element) -> Result<Vec<Span>> {
        let (cover, steps) = counted(|| self.cover(element));
        self.work.charge(steps)?;

        let cover = cover.map_err(|span| {
            let place = self.chart.describe(&element.place(span.middle()));
            Error::not_computed(format!(
                "near {place} the model changes faster than can be followed"
            ))
        })?;
        for span in &cover.breaks {
            self.check_break(element, *span)?;
        }
        Ok(cover.with_breaks_bracketed())
    }

    /// Refuses a curve along which the model is not smooth.
    pub(super) fn check_smooth(&self, curve: &Curve) -> Result<()> {
        let mut curve = curve.clone();
        self.measure(&mut curve.elements)?;
        self.features(&curve).map(drop)
    }

    /// The times at which a measured curve's pieces start, if it crosses a thin layer, and otherwise none.
    pub(super) fn features(&self, curve: &Curve) -> Result<Vec<f64>> {
        let mut times = Vec::new();
        let mut has_layer = false;
        for element in &curve.elements {
            for piece in self.pieces_of(element)? {
                has_layer |= piece.width * element.span.width < THIN;
                times.push(element.span.at(piece.start));
            }
        }
        Ok(if has_layer { times } else { Vec::new() })
    }
}
