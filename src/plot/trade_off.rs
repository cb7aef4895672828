//! The exponents of a test's two errors, against each other as its threshold moves.

use super::figure::{Line, Place};
use super::ink::Ink;
use super::range::Range;
use super::svg;
use super::view::View;
use crate::budget::{self, Stage, Task};
use crate::error::Result;
use crate::inference::exponents::HypothesisTest;

/// Each threshold takes two optimisations, and the curve is convex, so a few steps do.
const STEPS: usize = 40;
/// The share of each exponent's range that is left clear beyond it.
const MARGIN: f64 = 0.05;
/// Blue for the best test, and red for the user's.
const BEST_INK: Ink = Ink::Pen(0);
const OTHER_INK: Ink = Ink::Pen(2);

/// A test by another statistic than the likelihood ratio.
pub(crate) struct OtherTest<'a> {
    pub test: HypothesisTest,
    /// As it was typed.
    pub statistic: &'a str,
}

pub(crate) fn draw(
    view: &View,
    likelihood_ratio: &HypothesisTest,
    other: Option<OtherTest<'_>>,
) -> Result<String> {
    let mut figure = view.figure("Error exponents as the threshold moves")?;
    let curves = 1 + usize::from(other.is_some());
    let task = Task::begin(Stage::Evaluating, (curves * (STEPS + 1)) as u64);

    figure.lines.push(Line {
        places: exponents(likelihood_ratio, &task)?,
        ink: BEST_INK,
        label: Some("likelihood ratio".into()),
    });
    if let Some(other) = other {
        figure.lines.push(Line {
            places: exponents(&other.test, &task)?,
            ink: OTHER_INK,
            label: Some(other.statistic.into()),
        });
    }

    figure.fit_to_lines(MARGIN);
    figure.x.range = figure.x.range.with_zero_start();
    figure.y.range = figure.y.range.with_zero_start();
    figure.x.label = "false-alarm exponent".into();
    figure.y.label = "miss exponent".into();
    svg::render(&figure)
}

/// The two exponents at equal steps of the threshold, between the two at which one vanishes.
fn exponents(test: &HypothesisTest, task: &Task) -> Result<Vec<Place>> {
    let [low, high] = test.thresholds()?;
    let mut places = Vec::new();
    for threshold in Range::new(low, high).steps(STEPS) {
        budget::check()?;
        let exponents = test.at(threshold)?;
        places.push(Place {
            x: exponents.false_alarm,
            y: exponents.miss,
        });
        task.advance(1);
    }
    Ok(places)
}
