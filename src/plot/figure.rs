//! Figures, drawn as SVG.

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::error::{Error, Result};
use crate::expr::printer::{decimal, rounded};

const SIZE: (u32, u32) = (720, 500);
/// The library rounds to whole units, which makes curves jagged, so there are this many to a pixel.
const FINE: u32 = 8;
const FONT: &str = "sans-serif";
/// Colours that stay apart for colour-blind readers.
const PALETTE: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(34, 34, 34),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
];
const RAMP: [[f64; 3]; 5] = [
    [68.0, 1.0, 84.0],
    [59.0, 82.0, 139.0],
    [33.0, 145.0, 140.0],
    [94.0, 201.0, 98.0],
    [253.0, 231.0, 37.0],
];

#[derive(Clone, Copy)]
pub(crate) enum Ink {
    /// One of a few distinct colours.
    Pen(usize),
    /// A place from 0 to 1 on a ramp of colours.
    Shade(f64),
    /// For what lies behind the lines that matter.
    Faint,
}

impl Ink {
    fn colour(self) -> RGBColor {
        match self {
            Self::Pen(index) => PALETTE[index % PALETTE.len()],
            Self::Faint => RGBColor(185, 190, 198),
            Self::Shade(share) => {
                let place = share.clamp(0.0, 0.9999) * (RAMP.len() - 1) as f64;
                let [red, green, blue] = std::array::from_fn(|k| {
                    (RAMP[place as usize][k] * (1.0 - place.fract())
                        + RAMP[place as usize + 1][k] * place.fract()) as u8
                });
                RGBColor(red, green, blue)
            }
        }
    }
}

pub(crate) struct Line {
    /// It is broken where a point is not finite, or is off the chart.
    pub points: Vec<(f64, f64)>,
    pub ink: Ink,
    pub label: Option<String>,
}

/// Values on a grid that fills the chart, row by row from the bottom. One that is not finite is left blank.
pub(crate) struct Map {
    pub columns: usize,
    pub values: Vec<f64>,
    pub label: String,
}

#[derive(Default)]
pub(crate) struct Figure {
    pub title: String,
    pub subtitle: String,
    pub labels: [String; 2],
    pub ranges: [[f64; 2]; 2],
    pub lines: Vec<Line>,
    pub dots: Vec<(f64, f64)>,
    pub map: Option<Map>,
}

/// The least and the greatest of the finite `values`, widened by a share of their gap.
pub(crate) fn extent(values: impl IntoIterator<Item = f64>, margin: f64) -> [f64; 2] {
    let [low, high] = values
        .into_iter()
        .filter(|value| value.is_finite())
        .fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], value| {
            [low.min(value), high.max(value)]
        });
    let pad = if high - low > 1e-9 * high.abs() {
        margin * (high - low)
    } else if high == 0.0 {
        1.0
    } else {
        0.25 * high.abs()
    };
    if low <= high {
        [low - pad, high + pad]
    } else {
        [0.0, 1.0]
    }
}

fn tick([low, high]: [f64; 2]) -> impl Fn(&f64) -> String {
    let digits = 4
        + (low.abs().max(high.abs()) / (high - low))
            .log10()
            .clamp(0.0, 12.0) as usize;
    move |value| {
        if value.abs() < 1e-9 * (high - low) {
            "0".into()
        } else {
            decimal(rounded(*value, digits)).replace('-', "−")
        }
    }
}

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = std::result::Result<(), DrawingAreaErrorKind<std::io::Error>>;

impl Figure {
    fn holds(&self, (x, y): &(f64, f64)) -> bool {
        [x, y]
            .into_iter()
            .zip(self.ranges)
            .all(|(value, [low, high])| (low..=high).contains(value))
    }

    /// The corner that the lines leave most clear.
    fn legend_corner(&self) -> SeriesLabelPosition {
        let share = |value: f64, [low, high]: [f64; 2]| (value - low) / (high - low);
        let crowd = |[right, top]: [f64; 2]| {
            let points = self
                .lines
                .iter()
                .filter(|line| line.label.is_some())
                .flat_map(|line| &line.points);
            points
                .filter(|(x, y)| {
                    (share(*x, self.ranges[0]) - right).abs() < 0.36
                        && (share(*y, self.ranges[1]) - top).abs() < 0.3
                })
                .count()
        };
        let corners = [
            ([1.0, 1.0], SeriesLabelPosition::UpperRight),
            ([0.0, 1.0], SeriesLabelPosition::UpperLeft),
            ([1.0, 0.0], SeriesLabelPosition::LowerRight),
            ([0.0, 0.0], SeriesLabelPosition::LowerLeft),
        ];
        corners
            .into_iter()
            .min_by_key(|corner| crowd(corner.0))
            .map_or(SeriesLabelPosition::UpperRight, |corner| corner.1)
    }

    fn draw_chart(&self, area: &Area<'_>, shades: [f64; 2]) -> Drawn {
        let [[left, right], [bottom, top]] = self.ranges;
        let mut chart = ChartBuilder::on(area)
            .margin(8 * FINE)
            .margin_right(22 * FINE)
            .x_label_area_size(48 * FINE)
            .y_label_area_size(72 * FINE)
            .build_cartesian_2d(left..right, bottom..top)?;
        let (x_tick, y_tick) = (tick(self.ranges[0]), tick(self.ranges[1]));
        let mut mesh = chart.configure_mesh();
        mesh.x_labels(8)
            .y_labels(8)
            .x_label_formatter(&x_tick)
            .y_label_formatter(&y_tick)
            .label_style((FONT, 16 * FINE))
            .axis_desc_style((FONT, 20 * FINE));
        mesh.x_desc(&self.labels[0])
            .y_desc(&self.labels[1])
            .max_light_lines(0)
            .bold_line_style(RGBColor(238, 238, 238).stroke_width(FINE))
            .axis_style(BLACK.stroke_width(FINE))
            .set_all_tick_mark_size(4 * FINE)
            .draw()?;
        if let Some(Map {
            columns, values, ..
        }) = &self.map
        {
            let corner = |column: usize, row: usize| {
                (
                    left + (right - left) * column as f64 / *columns as f64,
                    bottom + (top - bottom) * (row * columns) as f64 / values.len() as f64,
                )
            };
            chart.draw_series(
                values
                    .iter()
                    .enumerate()
                    .filter(|pair| pair.1.is_finite())
                    .map(|(index, value)| {
                        let (column, row) = (index % columns, index / columns);
                        Rectangle::new(
                            [corner(column, row), corner(column + 1, row + 1)],
                            Ink::Shade((value - shades[0]) / (shades[1] - shades[0]))
                                .colour()
                                .filled(),
                        )
                    }),
            )?;
        }
        for Line { points, ink, label } in &self.lines {
            let style = ink.colour().stroke_width(if matches!(ink, Ink::Faint) {
                FINE
            } else {
                2 * FINE
            });
            let series = chart.draw_series(
                points
                    .split(|point| !self.holds(point))
                    .filter(|run| run.len() > 1)
                    .map(|run| PathElement::new(run, style)),
            )?;
            if let Some(label) = label {
                series.label(label).legend(move |(x, y)| {
                    PathElement::new([(x, y), (x + 22 * FINE as i32, y)], style)
                });
            }
        }
        chart.draw_series(
            self.dots
                .iter()
                .filter(|dot| self.holds(dot))
                .map(|dot| Circle::new(*dot, 4 * FINE, BLACK.filled())),
        )?;
        if self.lines.iter().any(|line| line.label.is_some()) {
            chart
                .configure_series_labels()
                .position(self.legend_corner())
                .margin(8 * FINE)
                .legend_area_size(30 * FINE)
                .label_font((FONT, 16 * FINE))
                .background_style(WHITE.mix(0.9))
                .draw()?;
        }
        Ok(())
    }

    fn draw(&self, page: &Area<'_>) -> Drawn {
        page.fill(&WHITE)?;
        let printable = |text: &str| {
            text.replace(
                |c: char| c.is_control() || ('\u{fffe}'..='\u{ffff}').contains(&c),
                " ",
            )
        };
        let area = page
            .margin(8 * FINE, 0, 0, 0)
            .titled(&printable(&self.title), (FONT, 22 * FINE))?
            .titled(&printable(&self.subtitle), (FONT, 16 * FINE))?;
        let Some(map) = &self.map else {
            return self.draw_chart(&area, [0.0, 1.0]);
        };
        // A few extreme cells must not use up the colours.
        let mut sorted: Vec<f64> = map
            .values
            .iter()
            .copied()
            .filter(|value| value.is_finite())
            .collect();
        sorted.sort_by(f64::total_cmp);
        let [low, high] = extent(
            sorted[sorted.len() / 50..sorted.len() - sorted.len() / 50]
                .iter()
                .copied(),
            0.0,
        );
        let (main, side) = area.split_horizontally((SIZE.0 - 115) * FINE);
        self.draw_chart(&main, [low, high])?;
        let mut bar = ChartBuilder::on(&side)
            .margin(8 * FINE)
            .margin_bottom(56 * FINE)
            .right_y_label_area_size(82 * FINE)
            .build_cartesian_2d(0.0..1.0, low..high)?;
        bar.configure_mesh()
            .disable_mesh()
            .disable_x_axis()
            .axis_style(BLACK.stroke_width(FINE))
            .set_all_tick_mark_size(4 * FINE)
            .y_labels(6)
            .y_label_formatter(&tick([low, high]))
            .y_desc(&map.label)
            .label_style((FONT, 16 * FINE))
            .axis_desc_style((FONT, 18 * FINE))
            .draw()?;
        let level = |step: u32| low + (high - low) * f64::from(step) / 64.0;
        bar.draw_series((0..64).map(|step| {
            Rectangle::new(
                [(0.0, level(step)), (1.0, level(step + 1))],
                Ink::Shade(f64::from(step) / 63.0).colour().filled(),
            )
        }))
        .map(drop)
    }

    pub(crate) fn svg(&self) -> Result<String> {
        if !self.ranges.iter().all(|[low, high]| {
            (high - low).is_finite() && high - low > 1e-12 * high.abs().max(1e-200)
        }) {
            return Err(Error::input(
                "a range of the plot is empty, or too narrow or wide to draw",
            ));
        }
        let mut text = String::new();
        let page =
            SVGBackend::with_string(&mut text, (SIZE.0 * FINE, SIZE.1 * FINE)).into_drawing_area();
        self.draw(&page)
            .and_then(|()| page.present())
            .map_err(|error| {
                Error::not_computed(format!("the plot could not be drawn: {error}"))
            })?;
        drop(page);
        // Crisp edges keep seams from showing between the cells of a map.
        let size =
            |scale: u32| format!("width=\"{}\" height=\"{}\"", SIZE.0 * scale, SIZE.1 * scale);
        Ok(text.replacen(&size(FINE), &size(1), 1).replacen(
            ">\n",
            "><style>rect { shape-rendering: crispEdges }</style>\n",
            1,
        ))
    }
}
