//! What a picture holds, in the coordinates of its axes.

use super::ink::Ink;
use super::range::Range;
use super::scale::Scale;

/// The steps along a curve, which make it look smooth.
pub(super) const CURVE_STEPS: usize = 160;

/// A place in a figure.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub x: f64,
    pub y: f64,
}

pub(super) struct Axis {
    pub label: String,
    pub range: Range,
}

impl Axis {
    pub(super) fn new(label: impl Into<String>, range: Range) -> Self {
        Self {
            label: label.into(),
            range,
        }
    }
}

pub(super) struct Line {
    /// It is broken where a place is not finite, or is outside the ranges.
    pub places: Vec<Place>,
    pub ink: Ink,
    /// Its entry in the legend.
    pub label: Option<String>,
}

/// Equal cells that fill a figure.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub columns: usize,
    pub rows: usize,
}

/// A value for each cell of a grid, shown as a colour.
pub(super) struct HeatMap {
    pub grid: Grid,
    /// Row by row from the bottom. One that is not finite is left blank.
    pub values: Vec<f64>,
    pub scale: Scale,
    pub label: String,
}

pub(super) struct Figure {
    pub title: String,
    pub subtitle: String,
    pub x: Axis,
    pub y: Axis,
    pub heat_map: Option<HeatMap>,
    /// Later ones are drawn over earlier ones.
    pub lines: Vec<Line>,
    pub dots: Vec<Place>,
}

impl Figure {
    /// The centres of a grid's cells, row by row from the bottom.
    pub(super) fn centres(&self, grid: Grid) -> Vec<Place> {
        let mut places = Vec::with_capacity(grid.columns * grid.rows);
        for y in self.y.range.centres(grid.rows) {
            places.extend(self.x.range.centres(grid.columns).map(|x| Place { x, y }));
        }
        places
    }

    pub(super) fn contains(&self, place: Place) -> bool {
        self.x.range.contains(place.x) && self.y.range.contains(place.y)
    }

    /// Sets both ranges to hold all the lines, with a share `margin` to spare at each end.
    pub(super) fn fit_to_lines(&mut self, margin: f64) {
        let places = || self.lines.iter().flat_map(|line| &line.places);
        self.x.range = Range::around(places().map(|place| place.x), margin);
        self.y.range = Range::around(places().map(|place| place.y), margin);
    }
}
