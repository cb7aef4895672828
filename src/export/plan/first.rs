//! The first form, which ordinary points take, and so decides how fast a function is.

use super::cost::Cost;
use super::points::{ORDINARY, Point};
use super::space::Space;
use super::task::{Scales, Task};
use super::trial::{Trial, agrees};
use crate::budget::Meter;
use crate::export::bounds::{Bounds, Recipe};

/// The work on the bounds of all its variants, in operands visited.
const WORK: u64 = 4_000_000;
/// Scales are computed if that takes at most this many times as long, and this many multiplications more.
const SCALES_SLOWDOWN: f64 = 1.15;
const FREE_TIME: f64 = 2.0;
/// Coarse bounds must save this share of the time, and serve this share of the points that tight ones do.
const LEAST_SAVING: f64 = 0.04;
const LEAST_SHARE_SERVED: f64 = 0.97;

/// The `best` recipes as a form, or the derived formulas if those fail. The first of `points` are the ordinary ones.
pub(super) fn first_form(
    task: &Task,
    space: &Space,
    best: &[Recipe],
    points: &[Point],
) -> Option<Trial> {
    let work = Meter::new(WORK);
    let variants = Variants {
        task,
        space,
        points,
        work: &work,
    };

    for recipes in [best, &task.derived()] {
        if let Some(Variant {
            trial, accepted, ..
        }) = variants.best(recipes)
            && agrees(&trial.entries, &task.formulas(), &accepted, space)
        {
            return Some(trial);
        }
    }
    None
}

/// The ways to check one list of recipes.
struct Variants<'a> {
    task: &'a Task,
    space: &'a Space,
    points: &'a [Point],
    work: &'a Meter,
}

struct Variant {
    trial: Trial,
    time: f64,
    accepted: Vec<Point>,
    /// How many of those are ordinary.
    ordinary: usize,
}

impl Variants<'_> {
    fn best(&self, recipes: &[Recipe]) -> Option<Variant> {
        let tight = self.with_cheap_scales(recipes, Bounds::Tight)?;
        let coarse = self.with_cheap_scales(recipes, Bounds::Coarse);

        let is_better = |coarse: &Variant| {
            coarse.time <= (1.0 - LEAST_SAVING) * tight.time
                && coarse.ordinary >= tight.ordinary
                && coarse.accepted.len() as f64 >= LEAST_SHARE_SERVED * tight.accepted.len() as f64
        };
        Some(coarse.filter(is_better).unwrap_or(tight))
    }

    /// With the scales if they cost little and lose no points, or if ordinary points need them.
    fn with_cheap_scales(&self, recipes: &[Recipe], bounds: Bounds) -> Option<Variant> {
        let without = self.variant(recipes, bounds, Scales::Omitted)?;
        if self.task.entries(recipes, Scales::Computed) == without.trial.entries {
            return Some(without);
        }

        let is_better = |with: &Variant| {
            let is_cheap = with.time <= SCALES_SLOWDOWN * without.time + FREE_TIME;
            (is_cheap && with.accepted.len() >= without.accepted.len())
                || with.ordinary > without.ordinary
        };
        let with = self.variant(recipes, bounds, Scales::Computed);
        Some(with.filter(is_better).unwrap_or(without))
    }

    fn variant(&self, recipes: &[Recipe], bounds: Bounds, scales: Scales) -> Option<Variant> {
        let trial = Trial::new(
            self.task.entries(recipes, scales),
            bounds,
            self.space,
            self.work,
        )?;
        let accepted = |points: &[Point]| -> Vec<Point> {
            points
                .iter()
                .filter(|point| trial.accepts(point))
                .cloned()
                .collect()
        };
        Some(Variant {
            time: Cost::of(&trial.checked).time as f64,
            accepted: accepted(self.points),
            ordinary: accepted(&self.points[..ORDINARY]).len(),
            trial,
        })
    }
}
