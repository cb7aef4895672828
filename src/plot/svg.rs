//! Draws a figure as SVG, with the `plotters` crate.

use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::figure::{Figure, Line, Place};
use super::heat_map::BAR_ROOM;
use super::ink::Ink;
use super::range::Range;
use super::text::{self, printable};
use crate::error::{Error, Result};

/// `plotters` rounds to whole units, which makes curves jagged, so there are this many to a pixel.
pub(super) const PIXEL: u32 = 8;
const WIDTH: u32 = 720 * PIXEL;
const HEIGHT: u32 = 500 * PIXEL;

pub(super) const MARGIN: u32 = 8 * PIXEL;
/// It has room for half of the last tick's label.
const RIGHT_MARGIN: u32 = 22 * PIXEL;
/// The room for each axis's ticks and label.
pub(super) const X_LABEL_HEIGHT: u32 = 48 * PIXEL;
const Y_LABEL_WIDTH: u32 = 72 * PIXEL;
pub(super) const TICK_LENGTH: u32 = 4 * PIXEL;
const MOST_TICKS: usize = 8;
const GRID_COLOUR: RGBColor = RGBColor(238, 238, 238);
const DOT_RADIUS: u32 = 4 * PIXEL;

pub(super) const FONT: &str = "sans-serif";
const TITLE_FONT: (&str, u32) = (FONT, 22 * PIXEL);
const AXIS_FONT: (&str, u32) = (FONT, 20 * PIXEL);
pub(super) const SMALL_FONT: (&str, u32) = (FONT, 16 * PIXEL);

/// The sample of a line in the legend, and the room for it.
const SAMPLE_LENGTH: u32 = 22 * PIXEL;
const SAMPLE_ROOM: u32 = 30 * PIXEL;
const LEGEND_OPACITY: f64 = 0.9;
/// About the shares of the width and of the height that a legend hides.
const LEGEND_WIDTH: f64 = 0.36;
const LEGEND_HEIGHT: f64 = 0.3;

/// A tick within this share of its range from zero is zero, but for rounding.
const ZERO_TICK: f64 = 1e-9;
/// The most digits that are added to tell the ticks of a narrow range apart. A double has no more.
const MAX_EXTRA_DIGITS: f64 = 12.0;

pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Canvas<'a, 'b> =
    ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
pub(super) type Drawn = std::result::Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// The text of an SVG file. It is refused if a range is not one that ticks can be put on.
pub(super) fn render(figure: &Figure) -> Result<String> {
    if !figure.x.range.is_drawable() || !figure.y.range.is_drawable() {
        return Err(Error::input(
            "a range of the plot is empty, or too narrow or wide to draw",
        ));
    }

    let mut svg = String::new();
    draw_page(figure, &mut svg)
        .map_err(|error| Error::not_computed(format!("the plot could not be drawn: {error}")))?;

    // The size is given in pixels, and the view box keeps the finer units.
    let size = |unit: u32| format!("width=\"{}\" height=\"{}\"", WIDTH / unit, HEIGHT / unit);
    let svg = svg.replacen(&size(1), &size(PIXEL), 1);

    // Crisp edges keep seams from showing between the cells of a heat map.
    let styled = "><style>rect { shape-rendering: crispEdges }</style>\n";
    Ok(svg.replacen(">\n", styled, 1))
}

fn draw_page(figure: &Figure, svg: &mut String) -> Drawn {
    let page = SVGBackend::with_string(svg, (WIDTH, HEIGHT)).into_drawing_area();
    page.fill(&WHITE)?;
    let area = page
        .margin(MARGIN, 0, 0, 0)
        .titled(&printable(&figure.title), TITLE_FONT)?
        .titled(&printable(&figure.subtitle), SMALL_FONT)?;

    if let Some(heat_map) = &figure.heat_map {
        let area = match heat_map.note() {
            Some(note) => area.titled(&note, SMALL_FONT)?,
            None => area,
        };
        let (main, side) = area.split_horizontally(WIDTH - BAR_ROOM);
        draw_plot(figure, &main)?;
        heat_map.draw_bar(&side)?;
    } else {
        draw_plot(figure, &area)?;
    }
    page.present()
}

/// The axes, and all that lies between them.
fn draw_plot(figure: &Figure, area: &Area<'_>) -> Drawn {
    let x = figure.x.range;
    let y = figure.y.range;
    let mut canvas = ChartBuilder::on(area)
        .margin(MARGIN)
        .margin_right(RIGHT_MARGIN)
        .x_label_area_size(X_LABEL_HEIGHT)
        .y_label_area_size(Y_LABEL_WIDTH)
        .build_cartesian_2d(x.low..x.high, y.low..y.high)?;

    draw_axes(figure, &mut canvas)?;
    if let Some(heat_map) = &figure.heat_map {
        heat_map.draw_cells(figure, &mut canvas)?;
    }
    for line in &figure.lines {
        draw_line(figure, line, &mut canvas)?;
    }
    let dots = figure.dots.iter().filter(|dot| figure.contains(**dot));
    canvas.draw_series(dots.map(|dot| Circle::new((dot.x, dot.y), DOT_RADIUS, BLACK.filled())))?;

    if figure.lines.iter().all(|line| line.label.is_none()) {
        return Ok(());
    }
    canvas
        .configure_series_labels()
        .position(clearest_corner(figure))
        .margin(MARGIN)
        .legend_area_size(SAMPLE_ROOM)
        .label_font(SMALL_FONT)
        .background_style(WHITE.mix(LEGEND_OPACITY))
        .draw()
}

/// Writes a tick with enough digits to tell it from the others of its range.
pub(super) fn tick_formatter(range: Range) -> impl Fn(&f64) -> String {
    let size = range.low.abs().max(range.high.abs());
    let extra_digits = (size / range.width()).log10().clamp(0.0, MAX_EXTRA_DIGITS) as usize;
    move |value| {
        if value.abs() < ZERO_TICK * range.width() {
            "0".into()
        } else {
            text::number(*value, text::DIGITS + extra_digits)
        }
    }
}

fn draw_axes(figure: &Figure, canvas: &mut Canvas<'_, '_>) -> Drawn {
    canvas
        .configure_mesh()
        .x_labels(MOST_TICKS)
        .y_labels(MOST_TICKS)
        .x_label_formatter(&tick_formatter(figure.x.range))
        .y_label_formatter(&tick_formatter(figure.y.range))
        .label_style(SMALL_FONT)
        .axis_desc_style(AXIS_FONT)
        .x_desc(&figure.x.label)
        .y_desc(&figure.y.label)
        .max_light_lines(0)
        .bold_line_style(GRID_COLOUR.stroke_width(PIXEL))
        .axis_style(BLACK.stroke_width(PIXEL))
        .set_all_tick_mark_size(TICK_LENGTH)
        .draw()
}

fn draw_line(figure: &Figure, line: &Line, canvas: &mut Canvas<'_, '_>) -> Drawn {
    let width = match line.ink {
        Ink::Faint => PIXEL,
        Ink::Pen(_) | Ink::Shade(_) | Ink::Signed(_) => 2 * PIXEL,
    };
    let style = line.ink.colour().stroke_width(width);
    let path = |run: &[Place]| {
        let coordinates: Vec<_> = run.iter().map(|place| (place.x, place.y)).collect();
        PathElement::new(coordinates, style)
    };

    let runs = line.places.split(|place| !figure.contains(*place));
    let series = canvas.draw_series(runs.filter(|run| run.len() > 1).map(path))?;
    if let Some(label) = &line.label {
        let sample = move |(x, y)| PathElement::new([(x, y), (x + SAMPLE_LENGTH as i32, y)], style);
        series.label(printable(label)).legend(sample);
    }
    Ok(())
}

/// The corner in which the legend hides least of the labelled lines.
fn clearest_corner(figure: &Figure) -> SeriesLabelPosition {
    let labelled = figure.lines.iter().filter(|line| line.label.is_some());
    let places = labelled.flat_map(|line| &line.places);

    // `right` and `top` are 1 at those sides, and 0 at the others.
    let hidden = |right: f64, top: f64| {
        let is_hidden = |place: &&Place| {
            (figure.x.range.share_of(place.x) - right).abs() < LEGEND_WIDTH
                && (figure.y.range.share_of(place.y) - top).abs() < LEGEND_HEIGHT
        };
        places.clone().filter(is_hidden).count()
    };

    let corners = [
        (SeriesLabelPosition::UpperRight, hidden(1.0, 1.0)),
        (SeriesLabelPosition::UpperLeft, hidden(0.0, 1.0)),
        (SeriesLabelPosition::LowerRight, hidden(1.0, 0.0)),
        (SeriesLabelPosition::LowerLeft, hidden(0.0, 0.0)),
    ];
    let clearest = corners.into_iter().min_by_key(|(_, hidden)| *hidden);
    clearest.map_or(SeriesLabelPosition::UpperRight, |(corner, _)| corner)
}
