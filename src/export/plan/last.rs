//! What the extended form computes.
//!
//! The first form's formulas are the shortest, but a tail such as 1 − Φ(40) is beyond any precision. So another
//! spelling is taken if it serves more of the hard points.

use super::points::{Point, spread};
use super::recipes::Recipes;
use super::selection::Candidate;
use super::space::Space;
use super::task::{Scales, Task};
use super::trial::{ExtendedTrial, agrees};
use crate::export::bounds::{Entry, Recipe};

/// Spellings are compared at this many points.
const TRIALS: usize = 24;

/// The `first` entries or an equal spelling, with their limits. The `candidates` are the forms for the `hard` points.
pub(super) fn entries(
    task: &Task,
    space: &Space,
    recipes: &Recipes<'_>,
    first: Vec<Entry>,
    candidates: &[Candidate],
    hard: &[Point],
) -> Vec<Entry> {
    let is_open = |index: &usize| !candidates.iter().any(|own| own.served.contains(index));
    let open: Vec<Point> = (0..hard.len())
        .filter(is_open)
        .map(|index| hard[index].clone())
        .collect();
    let tried = spread(&open, TRIALS);
    let refusals = |entries: &[Entry]| {
        let trial = ExtendedTrial::new(entries, space);
        tried.iter().filter(|point| !trial.accepts(point)).count()
    };

    let mut best = recipes.with_limits(first);
    let mut fewest = refusals(&best);
    if fewest == 0 {
        return best;
    }

    let mut spellings = vec![recipes.safest(&spread(hard, 2 * TRIALS))];
    for candidate in candidates {
        let entries = candidate.trial.entries.iter();
        let spelling: Vec<Recipe> = entries.map(|own| own.recipe.clone()).collect();
        if spelling.iter().all(|own| own.truncation.is_none()) && !spellings.contains(&spelling) {
            spellings.push(spelling);
        }
    }

    for spelling in spellings {
        let entries = recipes.with_limits(task.entries(&spelling, Scales::Computed));
        let count = refusals(&entries);
        if count < fewest && agrees(&entries, &task.formulas(), hard, space) {
            best = entries;
            fewest = count;
        }
    }
    best
}
