//! A number that depends on the point: as a curve over one axis, or as colours over two.

use super::figure::{Axis, CURVE_STEPS, Figure, Grid, HeatMap, Line, Place};
use super::ink::Ink;
use super::range::Range;
use super::scale::{Scale, constant_value};
use super::view::View;
use super::{svg, text};
use crate::engine::Engine;
use crate::error::Result;
use crate::geometry::{Quantity, Tensor};

const CELLS: Grid = Grid {
    columns: 48,
    rows: 36,
};
const CURVE: Grid = Grid {
    columns: CURVE_STEPS,
    rows: 1,
};
/// The share of a curve's height that is left clear above and below it.
const MARGIN: f64 = 0.05;

/// What to draw.
struct Field<'a> {
    engine: &'a Engine,
    quantity: Quantity,
    /// Takes the number from the quantity's tensor.
    read: &'a dyn Fn(&Tensor<f64>) -> f64,
    /// Its name in the subtitle, and its symbol on an axis.
    name: &'a str,
    symbol: &'a str,
}

pub(crate) fn curvature(view: &View) -> Result<String> {
    let mut name = String::from("Scalar curvature");
    if !view.alpha.is_zero() {
        name += &format!(" at α = {}", view.alpha);
    }

    let field = Field {
        engine: view.engines.engine(),
        quantity: Quantity::ScalarCurvature,
        read: &|scalar| scalar[[]],
        name: &name,
        symbol: "R",
    };
    field.draw(view)
}

pub(crate) fn jeffreys(view: &View) -> Result<String> {
    let field = Field {
        engine: view.engines.prior_engine(),
        quantity: Quantity::Volume,
        read: &|volume| volume[[]],
        name: "Jeffreys prior, unnormalised",
        symbol: "√det g",
    };
    field.draw(view)
}

/// The metric along the view's only axis.
pub(super) fn unit_length(view: &View) -> Result<String> {
    let field = Field {
        engine: view.engines.engine(),
        quantity: Quantity::Metric,
        read: &|metric| metric[[view.first, view.first]].sqrt(),
        name: "Length of a unit step",
        symbol: "√g",
    };
    field.draw(view)
}

impl Field<'_> {
    fn draw(&self, view: &View) -> Result<String> {
        let base = view.base()?;
        let mut figure = view.figure(view.caption(self.name, &base))?;
        let places = figure.centres(if view.second.is_some() { CELLS } else { CURVE });

        let tensors = view.evaluate(self.engine, self.quantity, &base, &places)?;
        let read = |tensor: &Option<Tensor<f64>>| tensor.as_ref().map_or(f64::NAN, self.read);
        let values: Vec<f64> = tensors.iter().map(read).collect();
        if let Some(value) = constant_value(&values) {
            figure.subtitle += &format!(": {} throughout", text::number(value, text::DIGITS));
        }

        if view.second.is_some() {
            figure.heat_map = Some(HeatMap {
                grid: CELLS,
                scale: Scale::fitting(&values),
                values,
                label: self.symbol.into(),
            });
        } else {
            self.add_curve(&mut figure, &places, &values);
        }
        svg::render(&figure)
    }

    /// Adds `values` as a curve, on a y axis that takes in zero.
    fn add_curve(&self, figure: &mut Figure, places: &[Place], values: &[f64]) {
        let mut range = Range::around(finite(values).chain([0.0]), MARGIN);
        if finite(values).all(|value| value > 0.0) {
            range = range.with_zero_start();
        }
        figure.y = Axis::new(self.symbol, range);

        let pairs = places.iter().zip(values);
        figure.lines.push(Line {
            places: pairs
                .map(|(place, y)| Place { x: place.x, y: *y })
                .collect(),
            ink: Ink::Pen(0),
            label: None,
        });
    }
}

fn finite(values: &[f64]) -> impl Iterator<Item = f64> {
    values.iter().copied().filter(|value| value.is_finite())
}
