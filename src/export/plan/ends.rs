//! A log density at the ends of its support, where its formula has 0·log 0 or the like.

use std::slice::from_ref;

use super::plain::is_plain_end;
use super::points::Point;
use super::space::{Space, balls};
use super::task::{Scales, Task};
use super::trial::Trial;
use crate::budget::Meter;
use crate::export::bounds::{Bounds, Entry};
use crate::export::edge::{Side, at_end};
use crate::expr::{Condition, Constant, Expr};
use crate::real::Real;
use crate::tape::Tape;

/// The work on the bounds of one limit.
const WORK: u64 = 100_000;

/// A finite end of a continuous variable's range.
pub(super) struct End {
    /// That the variable is there.
    pub test: Condition,
    limit: Expr,
    axis: usize,
    /// From a point to the end's value.
    place: Tape,
}

/// The ends at which none of `forms` gives a value beside one of the `ordinary` points.
pub(super) fn unserved(
    task: &Task,
    space: &Space,
    forms: &[Trial],
    ordinary: &[Point],
) -> Vec<End> {
    if !space.is_log_density {
        return Vec::new();
    }
    let is_served = |point: &Point| forms.iter().any(|form| form.accepts(point));

    let mut ends = Vec::new();
    let variables = space.variables().iter().enumerate();
    for (axis, variable) in variables.filter(|(_, own)| !own.is_discrete) {
        for (bound, side) in variable.bounds.iter().zip([Side::Lower, Side::Upper]) {
            let Some(bound) = bound.as_ref().filter(|own| is_plain_end(own)) else {
                continue;
            };

            // An end is outside the support, so −∞ is right where no limit is known.
            let mut end = End {
                test: Expr::symbol(&variable.name).equal_to(bound),
                limit: -Expr::constant(Constant::Infinity),
                axis,
                place: Tape::compile(from_ref(bound), &space.names()),
            };
            if !ordinary.iter().all(|point| is_served(&end.beside(point))) {
                let formula = &task.items[0].formula;
                let limit = at_end(formula, &variable.name, bound, side, &space.algebra);
                end.limit = limit.unwrap_or(end.limit);
                ends.push(end);
            }
        }
    }
    ends
}

impl End {
    /// `point`, with the variable moved to this end.
    pub(super) fn beside(&self, point: &[f64]) -> Point {
        let mut moved = point.to_vec();
        moved[self.axis] = self.place.eval(&balls(point))[0].mid();
        moved
    }

    /// The form that gives the limit here, and refuses elsewhere.
    pub(super) fn trial(&self, task: &Task, space: &Space) -> Option<Trial> {
        let mut recipes = task.derived();
        recipes[0].formula = self.limit.clone();

        let entries = task.entries(&recipes, Scales::Omitted);
        let trial = Trial::new(entries, Bounds::Tight, space, &Meter::new(WORK))?;
        Some(trial.only_where(self.test.clone(), space))
    }

    /// Gives `log_density` a branch for the limit. It may turn on a test such as a·p = 1, which doubles cannot decide.
    pub(super) fn add_branch(&self, log_density: &mut Entry) {
        let formula = &mut log_density.recipe.formula;
        *formula = self.test.if_else(&self.limit, &*formula);
    }
}
