//! The geodesics between two points, one for each α.

use super::figure::{Axis, CURVE_STEPS, Line, Place};
use super::ink::Ink;
use super::range::Range;
use super::view::View;
use super::{ellipses, svg, text};
use crate::definition::Point;
use crate::engine::Request;
use crate::error::Result;
use crate::expr::Expr;
use crate::paths::{self, Geodesic};

/// The share of the geodesics' extent that is left clear on each side.
const MARGIN: f64 = 0.15;

/// With two axes they are projected onto those. With one, that parameter is drawn against t.
pub(crate) fn draw(view: &View, from: &Request, to: &Point, alphas: &[String]) -> Result<String> {
    view.check_model(from)?;
    let axes = 1 + usize::from(view.second.is_some());
    let is_projected = view.domain().dimension > axes;
    let mut figure = view.figure(if is_projected {
        "Geodesics, projected"
    } else {
        "Geodesics"
    })?;

    for (pen, alpha) in alphas.iter().enumerate() {
        let start = Request {
            alpha: from.engines.numeric_alpha(alpha)?,
            ..from.clone()
        };
        let geodesic = paths::between(&start, to)
            .map_err(|error| error.in_context(format_args!("at α = {alpha}")))?;

        let places = places(view, &geodesic);
        figure.dots.extend([places[0], places[CURVE_STEPS]]);
        let name = connection_name(&start.alpha);
        figure.lines.push(Line {
            places,
            ink: Ink::Pen(pen),
            label: Some(format!("α = {}{name}", text::typeset(alpha))),
        });
    }

    figure.fit_to_lines(MARGIN);
    let Some(second) = view.second else {
        figure.y = Axis::new(
            figure.x.label,
            shown_range(view, view.first, figure.y.range),
        );
        figure.x = Axis::new("affine parameter t", Range::UNIT);
        return svg::render(&figure);
    };
    figure.x.range = shown_range(view, view.first, figure.x.range);
    figure.y.range = shown_range(view, second, figure.y.range);

    // The ellipses are only a background, so the picture can do without them.
    let base = &from.point.values;
    if !is_projected
        && let Ok(radius) = ellipses::add_beneath(&mut figure, view, second, base, Ink::Faint)
    {
        figure.subtitle += &format!(", over circles of radius {radius} in the metric");
    }
    svg::render(&figure)
}

/// A geodesic in the figure: at equal steps of length with two axes, and of t with one.
fn places(view: &View, geodesic: &Geodesic) -> Vec<Place> {
    let place = |share: f64| match view.second {
        Some(second) => {
            let point = geodesic.unwrapped(geodesic.time_at_length(share));
            Place {
                x: point[view.first],
                y: point[second],
            }
        }
        None => Place {
            x: share,
            y: geodesic.unwrapped(share)[view.first],
        },
    };
    Range::UNIT.steps(CURVE_STEPS).map(place).collect()
}

/// What follows α in the legend.
fn connection_name(alpha: &Expr) -> &'static str {
    match alpha.as_integer() {
        Some(1) => " (e)",
        Some(0) => " (Levi-Civita)",
        Some(-1) => " (m)",
        _ => "",
    }
}

/// The user's range for a parameter, or else the `fitted` one, cut at the ends of a range that is not periodic.
fn shown_range(view: &View, parameter: usize, fitted: Range) -> Range {
    let symbol = &view.domain().symbols[parameter];
    let [low, high] = symbol.interval();
    match view.ranges[parameter] {
        Some(chosen) => chosen,
        None if symbol.is_periodic => fitted,
        None => Range::new(fitted.low.max(low), fitted.high.min(high)),
    }
}
