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
use crate::export::bounds::{Demand, Entry, Recipe};
use crate::expr::Expr;
use crate::simplify::accuracy::conditioning::well_conditioned;
use crate::simplify::accuracy::{Tail, in_tail};

/// Spellings are compared at this many points.
const TRIALS: usize = 24;

/// What √g_ii is taken to exceed if it has no formula, and the parameters are no larger than this. It matters only where
/// over 50 digits of a score cancel.
const SCORE_SCALE: f64 = 1e-30;
const MOST_PARAMETER: f64 = 1e8;

/// The `first` entries or an equal spelling, with their limits. The `candidates` are the forms for the `hard` points.
pub(super) fn entries(
    task: &Task,
    space: &Space,
    recipes: &Recipes<'_>,
    mut first: Vec<Entry>,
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

    let finished = |entries: Vec<Entry>| with_score_scale(recipes.with_limits(entries), space);

    // A long formula was not given to the e-graph, and may still have 1 + erf u.
    for entry in &mut first {
        entry.recipe.formula = well_conditioned(&entry.recipe.formula);
    }
    let mut best = finished(first);
    let mut fewest = refusals(&best);
    if fewest == 0 {
        return best;
    }

    let mut spellings = vec![recipes.safest(&spread(hard, 2 * TRIALS))];
    for tail in [Tail::Lower, Tail::Upper] {
        let formulas = task.formulas();
        let respelt =
            |own: &Expr| in_tail(&space.algebra, own, tail).unwrap_or_else(|| own.clone());
        let respelt: Vec<Expr> = formulas.iter().map(respelt).collect();
        if respelt != formulas {
            spellings.push(respelt.into_iter().map(Recipe::from).collect());
        }
    }
    for candidate in candidates {
        let entries = candidate.trial.entries.iter();
        let spelling: Vec<Recipe> = entries.map(|own| own.recipe.clone()).collect();
        if spelling.iter().all(|own| own.truncation.is_none()) && !spellings.contains(&spelling) {
            spellings.push(spelling);
        }
    }

    for spelling in spellings {
        let entries = finished(task.entries(&spelling, Scales::Computed));
        let count = refusals(&entries);
        if count < fewest && agrees(&entries, &task.formulas(), hard, space) {
            best = entries;
            fewest = count;
        }
    }
    best
}

/// `entries`, with a constant for each stand-in for a score's scale, while no parameter is extreme. Where two components
/// of a mixture coincide, the score in their weight is exactly zero and so is the stand-in, but no ball is that narrow.
fn with_score_scale(mut entries: Vec<Entry>, space: &Space) -> Vec<Entry> {
    let sizes = space
        .domain
        .symbols
        .iter()
        .map(|own| Expr::symbol(&own.name).abs());
    let constant = Expr::sum(sizes)
        .less_than(MOST_PARAMETER)
        .if_else(SCORE_SCALE, 0);

    for entry in &mut entries {
        if let Demand::Within(scale) = &mut entry.demand
            && space.is_stand_in(scale)
        {
            *scale = constant.clone();
        }
    }
    entries
}
