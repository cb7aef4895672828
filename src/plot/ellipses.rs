//! The metric as small circles that all have one radius in it. In coordinates they are ellipses: Tissot's indicatrices.

use std::f64::consts::TAU;

use nalgebra::{DMatrix, Vector2};

use super::figure::{Figure, Grid, Line, Place};
use super::ink::Ink;
use super::range::Range;
use super::view::View;
use super::{field, svg, text};
use crate::error::{Error, Result};
use crate::expr::printer::rounded;
use crate::geometry::{Quantity, Tensor};

/// There is an ellipse in each cell.
const GRID: Grid = Grid {
    columns: 11,
    rows: 8,
};
const RIM_STEPS: usize = 28;
/// An ellipse fits if it reaches at most this share of its cell's size from the centre.
const REACH: f64 = 0.46;
/// One in this many may be too large, so that a few where the metric fades do not shrink the rest to dots.
const OVERSIZE_DIVISOR: usize = 12;
/// The radius is rounded to this many digits, for the subtitle.
const RADIUS_DIGITS: usize = 2;

struct Ellipse {
    centre: Place,
    /// Its columns are orthonormal in the metric.
    frame: DMatrix<f64>,
}

impl Ellipse {
    /// That of the metric's block for two `parameters`, if it is positive definite.
    fn new(centre: Place, metric: &Tensor<f64>, parameters: &[usize; 2]) -> Option<Self> {
        let block = metric
            .matrix()
            .select_rows(parameters)
            .select_columns(parameters);
        let frame = block.cholesky()?.l().transpose().try_inverse()?;
        Some(Self { centre, frame })
    }

    /// The greatest radius at which it fits a cell of `figure`.
    fn fitting_radius(&self, figure: &Figure) -> f64 {
        let width = figure.x.range.width() / GRID.columns as f64;
        let height = figure.y.range.width() / GRID.rows as f64;
        let across = REACH * width / self.frame.row(0).norm();
        let up = REACH * height / self.frame.row(1).norm();
        across.min(up)
    }

    fn rim(&self, radius: f64) -> Vec<Place> {
        let place = |angle: f64| {
            let (sine, cosine) = angle.sin_cos();
            let offset = &self.frame * Vector2::new(sine, cosine) * radius;
            Place {
                x: self.centre.x + offset[0],
                y: self.centre.y + offset[1],
            }
        };
        Range::new(0.0, TAU).steps(RIM_STEPS).map(place).collect()
    }
}

/// The ellipses or, if the view has one axis, the length of a unit step along it.
pub(crate) fn draw(view: &View) -> Result<String> {
    let Some(second) = view.second else {
        return field::unit_length(view);
    };

    let base = view.base()?;
    let mut figure = view.figure("")?;
    let radius = add_beneath(&mut figure, view, second, &base, Ink::Pen(0))?;

    let what = format!("Circles of radius {radius} in the metric");
    figure.subtitle = view.caption(&what, &base);
    svg::render(&figure)
}

/// Adds the ellipses beneath a figure's lines, and returns their radius as text. `second` is the view's second axis.
pub(super) fn add_beneath(
    figure: &mut Figure,
    view: &View,
    second: usize,
    base: &[f64],
    ink: Ink,
) -> Result<String> {
    let centres = figure.centres(GRID);
    let metrics = view.evaluate(view.engines.engine(), Quantity::Metric, base, &centres)?;
    let mut ellipses = Vec::new();
    for (centre, metric) in centres.into_iter().zip(metrics) {
        ellipses
            .extend(metric.and_then(|metric| Ellipse::new(centre, &metric, &[view.first, second])));
    }

    let mut radii: Vec<f64> = ellipses
        .iter()
        .map(|ellipse| ellipse.fitting_radius(figure))
        .collect();
    radii.sort_by(f64::total_cmp);
    let Some(radius) = radii.get(radii.len() / OVERSIZE_DIVISOR) else {
        return Err(Error::nonexistent(
            "the metric is singular throughout the plot",
        ));
    };
    let radius = rounded(*radius, RADIUS_DIGITS);

    let rims = ellipses.iter().map(|ellipse| Line {
        places: ellipse.rim(radius),
        ink,
        label: None,
    });
    figure.lines.splice(..0, rims);
    Ok(text::number(radius, text::DIGITS))
}
