//! Draws the cells of a map, the marks on those that its scale clips, and its colour bar.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::figure::{Figure, HeatMap};
use super::range::Range;
use super::scale::End;
use super::svg::{
    Area, Canvas, Drawn, FONT, MARGIN, PIXEL, SMALL_FONT, TICK_LENGTH, X_LABEL_HEIGHT,
    tick_formatter,
};
use super::text;

pub(super) const BAR_ROOM: u32 = 115 * PIXEL;
const BAR_WIDTH: i32 = 17 * PIXEL as i32;
const BAR_BANDS: usize = 64;
const BAR_FONT: (&str, u32) = (FONT, 18 * PIXEL);
/// The height of the point on an end of the bar that some cells lie beyond.
const POINT_HEIGHT: i32 = 14 * PIXEL as i32;
const MARK_RADIUS: u32 = 2 * PIXEL;
/// The digits of the values that a note on clipping gives.
const NOTE_DIGITS: usize = 3;

impl HeatMap {
    fn finite(&self) -> impl Iterator<Item = f64> {
        self.values
            .iter()
            .copied()
            .filter(|value| value.is_finite())
    }

    fn is_clipped_at(&self, end: End) -> bool {
        self.finite()
            .any(|value| self.scale.clips(value) == Some(end))
    }

    /// What the marks mean, if there are any.
    pub(super) fn note(&self) -> Option<String> {
        let all = Range::around(self.finite(), 0.0);
        let mut extremes = Vec::new();
        if self.is_clipped_at(End::Low) {
            extremes.push(format!("down to {}", text::number(all.low, NOTE_DIGITS)));
        }
        if self.is_clipped_at(End::High) {
            extremes.push(format!("up to {}", text::number(all.high, NOTE_DIGITS)));
        }

        let has_marks = !extremes.is_empty();
        has_marks.then(|| format!("Dotted cells are off the scale, {}", extremes.join(" and ")))
    }

    pub(super) fn draw_cells(&self, figure: &Figure, canvas: &mut Canvas<'_, '_>) -> Drawn {
        let place = |column: f64, row: f64| {
            let x = figure.x.range.after(column, self.grid.columns);
            let y = figure.y.range.after(row, self.grid.rows);
            (x, y)
        };

        let mut cells = Vec::new();
        let mut marks = Vec::new();
        for (index, value) in self.values.iter().enumerate() {
            if !value.is_finite() {
                continue;
            }
            let column = (index % self.grid.columns) as f64;
            let row = (index / self.grid.columns) as f64;
            let ink = self.scale.ink_at(self.scale.share_of(*value));

            let corners = [place(column, row), place(column + 1.0, row + 1.0)];
            cells.push(Rectangle::new(corners, ink.colour().filled()));
            if self.scale.clips(*value).is_some() {
                let centre = place(column + 0.5, row + 0.5);
                marks.push(Circle::new(centre, MARK_RADIUS, ink.contrast().filled()));
            }
        }
        canvas.draw_series(cells)?;
        canvas.draw_series(marks).map(drop)
    }

    pub(super) fn draw_bar(&self, area: &Area<'_>) -> Drawn {
        let (width, height) = area.dim_in_pixel();
        let top = MARGIN as i32 + POINT_HEIGHT;
        let bottom = (height - MARGIN - X_LABEL_HEIGHT) as i32 - POINT_HEIGHT;
        let level = |share: f64| bottom - (share * f64::from(bottom - top)).round() as i32;

        for band in 0..BAR_BANDS {
            let share = |offset: f64| Range::UNIT.after(band as f64 + offset, BAR_BANDS);
            let corners = [(0, level(share(1.0))), (BAR_WIDTH, level(share(0.0)))];
            let colour = self.scale.ink_at(share(0.5)).colour();
            area.draw(&Rectangle::new(corners, colour.filled()))?;
        }

        for (end, share, rise) in [
            (End::Low, 0.0, -POINT_HEIGHT),
            (End::High, 1.0, POINT_HEIGHT),
        ] {
            if self.is_clipped_at(end) {
                let base = level(share);
                let ink = self.scale.ink_at(share);
                let corners = [(0, base), (BAR_WIDTH, base), (BAR_WIDTH / 2, base - rise)];
                area.draw(&Polygon::new(corners, ink.colour().filled()))?;
                let centre = (BAR_WIDTH / 2, base - rise / 3);
                area.draw(&Circle::new(centre, MARK_RADIUS, ink.contrast().filled()))?;
            }
        }

        let tick_end = BAR_WIDTH + TICK_LENGTH as i32;
        let style = TextStyle::from(SMALL_FONT).pos(Pos::new(HPos::Left, VPos::Center));
        for tick in self.scale.ticks() {
            let y = level(self.scale.share_of(tick));
            let stroke = BLACK.stroke_width(PIXEL);
            area.draw(&PathElement::new([(BAR_WIDTH, y), (tick_end, y)], stroke))?;
            area.draw_text(
                &self.tick_label(tick),
                &style,
                (tick_end + TICK_LENGTH as i32, y),
            )?;
        }

        let style = TextStyle::from(BAR_FONT)
            .transform(FontTransform::Rotate90)
            .pos(Pos::new(HPos::Center, VPos::Top));
        area.draw_text(
            &self.bar_label(),
            &style,
            ((width - MARGIN) as i32, level(0.5)),
        )
    }

    fn tick_label(&self, tick: f64) -> String {
        if self.scale.is_linear() {
            tick_formatter(self.scale.values())(&tick)
        } else {
            text::round_number(tick)
        }
    }

    fn bar_label(&self) -> String {
        if self.scale.is_linear() {
            self.label.clone()
        } else {
            format!("{}, on a logarithmic scale", self.label)
        }
    }
}
