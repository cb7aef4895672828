//! The whole list of forms, for a function that sums over no rows.

use super::cost::Cost;
use super::first::first_form;
use super::gaps::gap;
use super::plain::switches;
use super::points::{self, MEASURED_POINTS, ORDINARY, Point, spread};
use super::recipes::Recipes;
use super::search::NEAR_ZERO;
use super::selection::Selection;
use super::space::Space;
use super::task::{Scales, Task};
use super::trial::{ExtendedTrial, Trial};
use super::{DIRECT_PURPOSE, ends, last, search};
use crate::budget;
use crate::error::Result;
use crate::export::routine::Form;
use crate::export::series::Site;
use crate::expr::{Condition, Func};

/// A site is approached from this many ordinary points, in steps of this factor, to this distance.
const APPROACHES: usize = 2;
const APPROACH_STEP: f64 = 1.6;
const NEAREST_APPROACH: f64 = 5e-7;
/// Each site is also tried exactly, beside this many of the other points.
const LANDINGS: usize = 24;
/// Gaps are sought on this many paths. Forms of more operands than this get the extended form in any case, since they
/// have many ways to leave a gap, and it adds little to their length.
const PATHS: usize = 48;
const MAX_SEARCHED_LENGTH: usize = 900;

const AT_END: &str = "at_end";

pub(super) fn forms(task: &Task, space: &Space) -> Result<Vec<Form>> {
    let drawn = points::draw(space)?;
    let ordinary = &drawn[..ORDINARY];
    let mut recipes = Recipes::new(task, space, &drawn[..drawn.len().min(MEASURED_POINTS)]);

    let direct = first_form(task, space, &recipes.first(), &drawn);
    let first_recipes = match &direct {
        Some(trial) => trial.entries.iter().map(|own| own.recipe.clone()).collect(),
        None => task.derived(),
    };
    budget::check()?;

    // The points nearest to a site come first, since a form that serves them has the series wherever one is needed.
    let mut hard = approaches(&recipes.sites, space, &drawn);
    hard.extend(points::zeros(&task.formulas(), &drawn, space));
    hard.extend(points::zeros(&switches(&task.formulas()), &drawn, space));
    hard.extend_from_slice(&drawn);
    hard.extend(landings(&recipes.sites, space, &drawn));
    hard.retain(|point| !direct.as_ref().is_some_and(|own| own.accepts(point)));
    if !hard.is_empty() {
        // A few ordinary points give each of the e-graph's choices both its sides.
        let mut measured = ordinary[..ORDINARY / 2].to_vec();
        measured.extend(spread(&hard, MEASURED_POINTS - measured.len()));
        recipes.add_spellings_for(&measured);
    }
    let candidates = search::candidates(task, space, &mut recipes, &first_recipes, &hard)?;

    let mut cascade = Cascade {
        task,
        space,
        forms: Vec::new(),
        trials: Vec::new(),
    };
    if let Some(trial) = direct {
        cascade.push("direct", DIRECT_PURPOSE.into(), trial);
    }
    let mut exact = task.entries(&first_recipes, Scales::Computed);
    if !hard.is_empty() {
        exact = last::entries(task, space, &recipes, exact, &candidates, &hard);
    }
    let selection = Selection::new(
        candidates,
        &hard,
        &ExtendedTrial::new(&exact, space),
        cascade.length(),
    );
    let lacks_first = cascade.forms.is_empty();
    for candidate in selection.kept {
        cascade.push(candidate.label, candidate.purpose, candidate.trial);
    }
    budget::check()?;

    let ends = ends::unserved(task, space, &cascade.trials, ordinary);
    for end in &ends {
        end.add_branches(&mut exact);
        if let Some(trial) = end.trial(task, space) {
            cascade.push(AT_END, format!("The limit where {}.", end.test), trial);
        }
    }

    let extended = ExtendedTrial::new(&exact, space);
    let mut at_ends = ends
        .iter()
        .flat_map(|end| drawn.iter().map(|point| end.beside(point)));
    let needs_extended = selection.needs_extended
        || lacks_first
        || cascade.may_fail_on_a_surface(&drawn)
        || at_ends.any(|point| !cascade.accepts(&point) && extended.accepts(&point))
        || cascade.may_leave_gaps(&hard, ordinary, &extended)?;
    if needs_extended {
        cascade.forms.extend(task.extended_form(&exact));
    }
    Ok(cascade.forms)
}

/// The forms in doubles so far.
struct Cascade<'a> {
    task: &'a Task,
    space: &'a Space,
    forms: Vec<Form>,
    /// One for each form.
    trials: Vec<Trial>,
}

impl Cascade<'_> {
    fn push(&mut self, label: &'static str, purpose: String, trial: Trial) {
        self.forms
            .push(self.task.double_form(label, purpose, &trial.checked));
        self.trials.push(trial);
    }

    fn accepts(&self, point: &[f64]) -> bool {
        self.trials.iter().any(|trial| trial.accepts(point))
    }

    fn length(&self) -> usize {
        self.trials
            .iter()
            .map(|own| Cost::of(&own.checked).length)
            .sum()
    }

    /// Whether the first form loses digits in something that is computed from several arguments, or gave way to
    /// another formula. Where it fails is then a surface, and no sample can show that the others serve all along it.
    fn may_fail_on_a_surface(&self, drawn: &[Point]) -> bool {
        let is_coupled = |check: &Condition| {
            let is_of_sizes = !check
                .left
                .calls(|own| !matches!(own, Func::Abs | Func::Grouped));
            let is_range = is_of_sizes && check.right.as_number().is_some();
            !is_range && check.excess().symbols().len() > 1
        };
        if !self.trials[0].checked.checks.iter().any(is_coupled) {
            return false;
        }

        // A form that differs only in its scales is the better witness, since it is not strained by a mere zero.
        let mut witness = &self.trials[0];
        for (form, trial) in self.forms.iter().zip(&self.trials).skip(1) {
            match form.label {
                NEAR_ZERO => witness = trial,
                AT_END => {}
                _ => return true,
            }
        }
        witness.is_strained(drawn, self.space)
    }

    /// Whether the `extended` form would serve a gap on the way from an ordinary point to a hard one.
    fn may_leave_gaps(
        &self,
        hard: &[Point],
        ordinary: &[Point],
        extended: &ExtendedTrial,
    ) -> Result<bool> {
        if self.length() > MAX_SEARCHED_LENGTH {
            return Ok(!hard.is_empty());
        }

        for (to, from) in spread(hard, PATHS).iter().zip(ordinary.iter().cycle()) {
            budget::check()?;
            if gap(from, to, &self.trials, self.space).is_some_and(|point| extended.accepts(&point))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Points at each site and on the way to it, the nearest first.
fn approaches(sites: &[Site], space: &Space, drawn: &[Point]) -> Vec<Point> {
    let mut distances = vec![0.0];
    let mut distance = NEAREST_APPROACH;
    while distance < 1.0 {
        distances.extend([distance, -distance]);
        // The gap between a series and the formula is near 1, if there is one.
        distance = (distance * APPROACH_STEP).max(distance.powf(0.8));
    }

    let mut points = Vec::new();
    for distance in distances {
        for site in sites
            .iter()
            .filter(|site| distance >= 0.0 || !site.is_one_sided)
        {
            let moved = drawn[..APPROACHES]
                .iter()
                .filter_map(|base| site.onto(base, distance));
            points.extend(moved.filter(|point| space.admits(point)));
        }
    }
    points
}

/// Points exactly on each finite site, at which the other coordinates are round or extreme.
fn landings(sites: &[Site], space: &Space, drawn: &[Point]) -> Vec<Point> {
    let bases = spread(drawn, LANDINGS);
    let finite = sites.iter().filter(|site| site.is_finite());
    let landed = finite.flat_map(|site| bases.iter().filter_map(|base| site.onto(base, 0.0)));
    landed.filter(|point| space.admits(point)).collect()
}
