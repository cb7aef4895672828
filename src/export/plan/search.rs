//! The search for forms that serve the points which the first refuses.

use rustc_hash::FxHashMap;

use super::points::Point;
use super::recipes::{Origin, Recipes};
use super::selection::Candidate;
use super::space::Space;
use super::task::{Scale, Scales, Task};
use super::trial::{Trial, agrees};
use crate::budget::{self, Meter};
use crate::error::Result;
use crate::export::bounds::{Bounds, Entry, Recipe};

/// The work on the bounds of all the forms but the first, in operands visited.
const SEARCH_WORK: u64 = 600_000;
/// The search stops when it has this many forms.
const MAX_CANDIDATES: usize = 16;
/// Series are tried at this many of the sites nearest to a point.
const MAX_SITES: usize = 5;

/// The label of a form that differs from the first only in computing the scales.
pub(super) const NEAR_ZERO: &str = "near_zero";

/// Forms that each serve some of the `hard` points. `first` has the recipes of the first form.
pub(super) fn candidates(
    task: &Task,
    space: &Space,
    recipes: &mut Recipes<'_>,
    first: &[Recipe],
    hard: &[Point],
) -> Result<Vec<Candidate>> {
    let mut search = Search {
        task,
        space,
        recipes,
        trials: FxHashMap::default(),
        work: Meter::new(SEARCH_WORK),
    };
    search.candidates(first, hard)
}

struct Search<'a, 'r> {
    task: &'a Task,
    space: &'a Space,
    recipes: &'a mut Recipes<'r>,
    /// Each entry that has been tried alone.
    trials: FxHashMap<Entry, Option<Trial>>,
    work: Meter,
}

/// How one item is computed in a form.
struct Choice {
    entry: Entry,
    origin: Origin,
}

impl Search<'_, '_> {
    /// Forms that each serve one of the `hard` points which those before do not.
    fn candidates(&mut self, first: &[Recipe], hard: &[Point]) -> Result<Vec<Candidate>> {
        let formulas = self.task.formulas();
        let mut candidates: Vec<Candidate> = Vec::new();
        let mut tried: Vec<Vec<Entry>> = Vec::new();

        for (seed, point) in hard.iter().enumerate() {
            budget::check()?;
            if candidates.len() == MAX_CANDIDATES || self.work.is_spent() {
                break;
            }
            if candidates.iter().any(|own| own.served.contains(&seed)) {
                continue;
            }
            let Some(choices) = self.choices_at(first, point) else {
                continue;
            };

            let entries: Vec<Entry> = choices.iter().map(|own| own.entry.clone()).collect();
            if tried.contains(&entries) {
                continue;
            }
            tried.push(entries.clone());
            let Some(trial) = Trial::new(entries, Bounds::Tight, self.space, &self.work) else {
                continue;
            };

            let served: Vec<usize> = (0..hard.len())
                .filter(|own| trial.accepts(&hard[*own]))
                .collect();
            let accepted: Vec<Point> = served.iter().map(|own| hard[*own].clone()).collect();
            if agrees(&trial.entries, &formulas, &accepted, self.space) {
                candidates.push(self.described(trial, &choices, first, served));
            }
        }
        Ok(candidates)
    }

    /// For each item, a way to compute it that is accepted at `point`.
    fn choices_at(&mut self, first: &[Recipe], point: &[f64]) -> Option<Vec<Choice>> {
        // A metric's diagonal is chosen first, since the rest is measured against it.
        let mut order: Vec<usize> = (0..first.len()).collect();
        order.sort_by_key(|item| matches!(self.task.items[*item].scale, Scale::Diagonal(_)));

        let mut chosen = first.to_vec();
        let mut choices: Vec<Option<Choice>> = first.iter().map(|_| None).collect();
        for item in order {
            let choice = self.choice_at(item, &chosen, point)?;
            chosen[item] = choice.entry.recipe.clone();
            choices[item] = Some(choice);
        }
        choices.into_iter().collect()
    }

    fn choice_at(&mut self, item: usize, chosen: &[Recipe], point: &[f64]) -> Option<Choice> {
        for recipe in self.recipes.respellings(item) {
            if let Some(entry) = self.accepted(item, &recipe, chosen, point) {
                let origin = Origin::Respelling;
                return Some(Choice { entry, origin });
            }
        }
        for site in self.recipes.sites_near(point).into_iter().take(MAX_SITES) {
            if let Some(recipe) = self.recipes.series(item, site)
                && let Some(entry) = self.accepted(item, &recipe, chosen, point)
            {
                let origin = Origin::Series(site);
                return Some(Choice { entry, origin });
            }
        }
        None
    }

    /// `recipe` with its scale, or else without, if that is accepted at `point`.
    fn accepted(
        &mut self,
        item: usize,
        recipe: &Recipe,
        chosen: &[Recipe],
        point: &[f64],
    ) -> Option<Entry> {
        for scales in [Scales::Computed, Scales::Omitted] {
            let entry = self.task.entry(item, recipe, chosen, scales);
            let alone = || Trial::new(vec![entry.clone()], Bounds::Tight, self.space, &self.work);
            let trial = self.trials.entry(entry.clone()).or_insert_with(alone);
            if trial.as_ref().is_some_and(|own| own.accepts(point)) {
                return Some(entry);
            }
        }
        None
    }

    fn described(
        &self,
        trial: Trial,
        choices: &[Choice],
        first: &[Recipe],
        served: Vec<usize>,
    ) -> Candidate {
        let mut places: Vec<&str> = Vec::new();
        for choice in choices {
            if let Origin::Series(site) = choice.origin {
                let place = self.recipes.sites[site].description.as_str();
                if !places.contains(&place) {
                    places.push(place);
                }
            }
        }

        let mut pairs = choices.iter().zip(first);
        let (label, purpose) = if !places.is_empty() {
            ("series", format!("Series {}.", places.join(" and ")))
        } else if pairs.all(|(choice, recipe)| choice.entry.recipe == *recipe) {
            let purpose = "For an entry near zero, whose error counts against its size in an orthonormal frame.";
            (NEAR_ZERO, purpose.into())
        } else {
            let purpose = "Equal formulas, for where the first cancel or overflow.";
            ("rewritten", purpose.into())
        };
        Candidate {
            trial,
            label,
            purpose,
            served,
        }
    }
}
