//! A log density or a score where a power or a logarithm of its variable has 0·log 0 or the like: at an end of the
//! support, or at a centre, as |x − μ|ᵇ has at x = μ.

use std::slice::from_ref;

use indexmap::IndexSet;

use super::plain::is_plain_end;
use super::points::Point;
use super::space::{Space, balls};
use super::task::{Scales, Task};
use super::trial::Trial;
use crate::budget::Meter;
use crate::definition::Variable;
use crate::export::bounds::{Bounds, Entry};
use crate::export::edge::{Side, at_end, finite_limit};
use crate::expr::{Condition, Constant, Expr, Func, Node};
use crate::real::Real;
use crate::tape::Tape;

/// The work on the bounds of one limit.
const WORK: u64 = 100_000;

/// A value of one variable at which a function is given by its limit.
pub(super) struct End {
    /// That the variable is there.
    pub test: Condition,
    /// One for each entry.
    limits: Vec<Expr>,
    axis: usize,
    /// From a point to that value.
    place: Tape,
}

/// The places at which none of `forms` gives a value beside one of the `ordinary` points, and there is a limit.
pub(super) fn unserved(
    task: &Task,
    space: &Space,
    forms: &[Trial],
    ordinary: &[Point],
) -> Vec<End> {
    let entries = &task.formulas()[..task.entry_count];
    let is_served = |point: &Point| forms.iter().any(|form| form.accepts(point));

    let mut ends = Vec::new();
    for (axis, variable) in space.variables().iter().enumerate() {
        for (place, side) in places(variable, entries) {
            let mut end = End {
                test: Expr::symbol(&variable.name).equal_to(&place),
                limits: Vec::new(),
                axis,
                place: Tape::compile(from_ref(&place), &space.names()),
            };
            if ordinary.iter().all(|point| is_served(&end.beside(point))) {
                continue;
            }

            let limits = entries
                .iter()
                .map(|entry| limit(entry, variable, &place, side, space));
            if let Some(limits) = limits.collect() {
                end.limits = limits;
                ends.push(end);
            }
        }
    }
    ends
}

/// The ends of `variable`, each with its side, and then its centres in `entries`, which have none.
fn places(variable: &Variable, entries: &[Expr]) -> Vec<(Expr, Option<Side>)> {
    let x = Expr::symbol(&variable.name);
    let centre = |part: &Expr| {
        let Node::Call(Func::Abs, inner) = part.node() else {
            return None;
        };
        inner[0]
            .factors()
            .iter()
            .find_map(|factor| match factor.terms() {
                [first, second] if *first == x && (-second).as_symbol().is_some() => Some(-second),
                [only] if *only == x => Some(0.into()),
                _ => None,
            })
    };
    let parts = entries.iter().flat_map(Expr::subexpressions);
    let centres: IndexSet<Expr> = parts.filter_map(centre).collect();

    let ends = variable.bounds.iter().zip([Side::Lower, Side::Upper]);
    let ends = ends.filter_map(|(end, side)| Some((end.clone().filter(is_plain_end)?, Some(side))));
    ends.chain(centres.into_iter().map(|centre| (centre, None)))
        .collect()
}

/// The value of `entry` where `variable` is at `place`, which is the end on this `side`, or else inside the support.
fn limit(
    entry: &Expr,
    variable: &Variable,
    place: &Expr,
    side: Option<Side>,
    space: &Space,
) -> Option<Expr> {
    let name = &variable.name;
    let from = |side: Side| finite_limit(entry, name, place, side, &space.algebra);
    let is_open_end = side.is_some() && !variable.is_discrete;

    // At a point of the support, a choice may give another value than the limit.
    let is_choice =
        |part: &Expr| matches!(part.node(), Node::Call(Func::If(_), _)) && part.mentions(name);
    if !is_open_end && entry.contains(&is_choice) {
        return None;
    }

    match side {
        // An open end is outside the support, so −∞ is right where no limit is known.
        Some(side) if is_open_end && space.is_log_density => {
            let limit = at_end(entry, name, place, side, &space.algebra);
            Some(limit.unwrap_or_else(|| -Expr::constant(Constant::Infinity)))
        }
        Some(_) if is_open_end => None,
        Some(side) => from(side),
        None => {
            let above = from(Side::Lower)?;
            let below = from(Side::Upper)?;
            if above == below {
                return Some(above);
            }
            Some(above.equal_to(below).if_else(&above, Expr::undefined()))
        }
    }
}

impl End {
    /// `point`, with the variable moved here.
    pub(super) fn beside(&self, point: &[f64]) -> Point {
        let mut moved = point.to_vec();
        moved[self.axis] = self.place.eval(&balls(point))[0].mid();
        moved
    }

    /// The form that gives the limits here, and refuses elsewhere.
    pub(super) fn trial(&self, task: &Task, space: &Space) -> Option<Trial> {
        let mut recipes = task.derived();
        for (recipe, limit) in recipes.iter_mut().zip(&self.limits) {
            recipe.formula = limit.clone();
        }

        let entries = task.entries(&recipes, Scales::Omitted);
        let trial = Trial::new(entries, Bounds::Tight, space, &Meter::new(WORK))?;
        Some(trial.only_where(self.test.clone(), space))
    }

    /// Gives each of `entries` a branch for its limit. That may turn on a test such as a·p = 1, which doubles cannot
    /// decide.
    pub(super) fn add_branches(&self, entries: &mut [Entry]) {
        for (entry, limit) in entries.iter_mut().zip(&self.limits) {
            let formula = &mut entry.recipe.formula;
            *formula = self.test.if_else(limit, &*formula);
        }
    }
}
