//! The search for forms that serve the points which the first refuses.

use rustc_hash::FxHashMap;

use super::cost::Cost;
use super::ends;
use super::gaps::gap;
use super::points::{self, MEASURED_POINTS, ORDINARY, Point};
use super::recipes::{Origin, Recipes};
use super::selection::{Candidate, Selection};
use super::space::Space;
use super::task::{Scale, Scales, Task};
use super::trial::{ExtendedTrial, Trial, agrees};
use crate::budget::{self, Meter};
use crate::error::Result;
use crate::export::bounds::{Entry, Recipe};
use crate::export::routine::Form;

/// The work on the bounds of the first form, and on those of all the others, in operands visited.
const FIRST_FORM_WORK: u64 = 4_000_000;
const SEARCH_WORK: u64 = 600_000;
/// The search stops when it has this many forms.
const MAX_CANDIDATES: usize = 16;
/// The first form computes the scales if that takes at most this many times as long, or this much longer.
const SCALES_SLOWDOWN: f64 = 1.2;
const FREE_TIME: f64 = 2.0;
/// A form is compared with the derived formulas at this many of the points that it accepts.
const SPOT_CHECKS: usize = 8;
/// A site is approached from this many ordinary points, in steps of this factor, to this distance.
const APPROACHES: usize = 2;
const APPROACH_STEP: f64 = 1.6;
const NEAREST_APPROACH: f64 = 5e-7;

/// Gaps are sought on this many paths. Forms of more operands than this get the extended form in any case, since they
/// have many ways to leave a gap, and it adds little to their length.
const PATHS: usize = 48;
const MAX_SEARCHED_LENGTH: usize = 900;

/// The forms of a function that sums over no rows.
pub(super) fn forms(task: &Task, space: &Space) -> Result<Vec<Form>> {
    let drawn = points::draw(space)?;
    let mut recipes = Recipes::new(task, space, &drawn[..drawn.len().min(MEASURED_POINTS)]);
    let direct = first_form(task, space, &recipes.first(), &drawn);
    budget::check()?;

    // The points nearest to a site come first, since a form that serves them has the series wherever one is needed.
    let mut hard = approaches(&recipes, space, &drawn);
    hard.extend(points::zeros(&task.formulas(), &drawn, space));
    hard.extend_from_slice(&drawn);
    hard.retain(|point| !direct.as_ref().is_some_and(|own| own.accepts(point)));

    let first_recipes = match &direct {
        Some(trial) => trial.entries.iter().map(|own| own.recipe.clone()).collect(),
        None => task.derived(),
    };
    if !hard.is_empty() {
        // A few ordinary points give each of the e-graph's choices both its sides.
        let mut measured = drawn[..ORDINARY / 2].to_vec();
        measured.extend(spread(&hard, MEASURED_POINTS - measured.len()));
        recipes.add_spellings_for(&measured);
    }
    let mut search = Search {
        task,
        space,
        recipes,
        trials: FxHashMap::default(),
        work: Meter::new(SEARCH_WORK),
    };
    let candidates = search.candidates(&first_recipes, &hard)?;

    let extended = ExtendedTrial::new(&task.entries(&first_recipes, Scales::Computed), space);
    let first_length = direct
        .as_ref()
        .map_or(0, |own| Cost::of(&own.checked).length);
    let selection = Selection::new(candidates, &hard, &extended, first_length);
    budget::check()?;

    let mut forms = Vec::new();
    let mut trials: Vec<&Trial> = Vec::new();
    if let Some(trial) = &direct {
        let purpose = "The formulas, where their rounding errors are small.".into();
        forms.push(task.double_form("direct", purpose, &trial.checked));
        trials.push(trial);
    }
    for candidate in &selection.kept {
        let purpose = candidate.purpose.clone();
        forms.push(task.double_form(candidate.label, purpose, &candidate.trial.checked));
        trials.push(&candidate.trial);
    }
    forms.extend(ends::forms(task, space, &trials, &drawn[..ORDINARY]));

    let is_needed = selection.needs_extended || direct.is_none();
    if is_needed || may_leave_gaps(&trials, &hard, &drawn[..ORDINARY], &extended, space)? {
        forms.extend(task.extended_form(&first_recipes));
    }
    Ok(forms)
}

/// Whether the `extended` form would serve a gap that `forms` leave on the way from an ordinary point to a hard one.
fn may_leave_gaps(
    forms: &[&Trial],
    hard: &[Point],
    ordinary: &[Point],
    extended: &ExtendedTrial,
    space: &Space,
) -> Result<bool> {
    let length: usize = forms.iter().map(|own| Cost::of(&own.checked).length).sum();
    if length > MAX_SEARCHED_LENGTH {
        return Ok(!hard.is_empty());
    }

    for (to, from) in spread(hard, PATHS).iter().zip(ordinary.iter().cycle()) {
        budget::check()?;
        if gap(from, to, forms, space).is_some_and(|point| extended.accepts(&point)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The form that ordinary points take: the `best` recipes, or the derived formulas if those fail.
pub(super) fn first_form(
    task: &Task,
    space: &Space,
    best: &[Recipe],
    points: &[Point],
) -> Option<Trial> {
    let formulas = task.formulas();
    let derived = task.derived();
    let work = Meter::new(FIRST_FORM_WORK);

    for recipes in [best, &derived] {
        let Some(trial) = with_cheap_scales(task, space, recipes, points, &work) else {
            continue;
        };
        let accepted: Vec<Point> = points
            .iter()
            .filter(|own| trial.accepts(own))
            .cloned()
            .collect();
        if agrees(
            &trial.entries,
            &formulas,
            &spread(&accepted, SPOT_CHECKS),
            space,
        ) {
            return Some(trial);
        }
    }
    None
}

/// `recipes` as a form, which computes the scales if they cost little and lose it no points.
fn with_cheap_scales(
    task: &Task,
    space: &Space,
    recipes: &[Recipe],
    points: &[Point],
    work: &Meter,
) -> Option<Trial> {
    let without = Trial::new(task.entries(recipes, Scales::Omitted), space, work)?;
    let entries = task.entries(recipes, Scales::Computed);
    if entries == without.entries {
        return Some(without);
    }
    let Some(with) = Trial::new(entries, space, work) else {
        return Some(without);
    };

    let time = |trial: &Trial| Cost::of(&trial.checked).time as f64;
    let served = |trial: &Trial| points.iter().filter(|own| trial.accepts(own)).count();
    let is_cheap = time(&with) <= SCALES_SLOWDOWN * time(&without) + FREE_TIME;
    Some(if is_cheap && served(&with) >= served(&without) {
        with
    } else {
        without
    })
}

/// At most `count` of `points`, evenly spaced and with the last among them.
fn spread(points: &[Point], count: usize) -> Vec<Point> {
    let step = points.len().div_ceil(count).max(1);
    points.iter().rev().step_by(step).cloned().collect()
}

/// Points at each site and on the way to it, the nearest first.
fn approaches(recipes: &Recipes<'_>, space: &Space, drawn: &[Point]) -> Vec<Point> {
    let mut distances = vec![0.0];
    let mut distance = NEAREST_APPROACH;
    while distance < 1.0 {
        distances.extend([distance, -distance]);
        // The gap between a series and the formula is near 1, if there is one.
        distance = (distance * APPROACH_STEP).max(distance.powf(0.8));
    }

    let mut points = Vec::new();
    for distance in distances {
        let sites = recipes.sites.iter();
        for site in sites.filter(|site| distance >= 0.0 || !site.is_one_sided) {
            let moved = drawn[..APPROACHES]
                .iter()
                .filter_map(|base| site.onto(base, distance));
            points.extend(moved.filter(|point| space.admits(point)));
        }
    }
    points
}

struct Search<'a> {
    task: &'a Task,
    space: &'a Space,
    recipes: Recipes<'a>,
    /// Each entry that has been tried alone.
    trials: FxHashMap<Entry, Option<Trial>>,
    work: Meter,
}

/// How one item is computed in a form.
struct Choice {
    entry: Entry,
    origin: Origin,
}

impl Search<'_> {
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
            let Some(trial) = Trial::new(entries, self.space, &self.work) else {
                continue;
            };

            let served: Vec<usize> = (0..hard.len())
                .filter(|own| trial.accepts(&hard[*own]))
                .collect();
            let accepted: Vec<Point> = served.iter().map(|own| hard[*own].clone()).collect();
            if agrees(
                &trial.entries,
                &formulas,
                &spread(&accepted, SPOT_CHECKS),
                self.space,
            ) {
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
        for site in self.recipes.sites_near(point) {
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
            let alone = || Trial::new(vec![entry.clone()], self.space, &self.work);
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
            ("near_zero", purpose.into())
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
