//! The forms of a log density at the ends of its support, where its formula has 0·log 0 or the like.

use super::points::Point;
use super::space::{Space, balls};
use super::task::{Scales, Task};
use super::trial::Trial;
use crate::budget::Meter;
use crate::export::edge::{Side, at_end};
use crate::export::routine::Form;
use crate::expr::{Constant, Expr};
use crate::real::Real;
use crate::tape::Tape;

/// The work on the bounds of all the limits.
const WORK: u64 = 100_000;

/// A form for each finite end of a continuous variable, unless the `others` serve it beside each of the `points`.
pub(super) fn forms(task: &Task, space: &Space, others: &[&Trial], points: &[Point]) -> Vec<Form> {
    if !space.is_log_density {
        return Vec::new();
    }
    let work = Meter::new(WORK);

    let mut forms = Vec::new();
    let variables = space.variables().iter().enumerate();
    for (axis, variable) in variables.filter(|(_, own)| !own.is_discrete) {
        for (end, side) in variable.bounds.iter().zip([Side::Lower, Side::Upper]) {
            let Some(end) = end else { continue };
            if is_served(axis, end, space, others, points) {
                continue;
            }

            // An end is outside the support, so −∞ is right where no limit is known.
            let mut recipes = task.derived();
            let limit = at_end(
                &recipes[0].formula,
                &variable.name,
                end,
                side,
                &space.algebra,
            );
            recipes[0].formula = limit.unwrap_or_else(|| -Expr::constant(Constant::Infinity));

            let entries = task.entries(&recipes, Scales::Omitted);
            if let Some(mut trial) = Trial::new(entries, space, &work) {
                let is_at_end = Expr::symbol(&variable.name).equal_to(end);
                trial.checked.checks.insert(0, is_at_end);
                let purpose = format!("The limit at {} = {end}.", variable.name);
                forms.push(task.double_form("at_end", purpose, &trial.checked));
            }
        }
    }
    forms
}

fn is_served(axis: usize, end: &Expr, space: &Space, forms: &[&Trial], points: &[Point]) -> bool {
    let place = Tape::compile(std::slice::from_ref(end), &space.names());
    points.iter().all(|point| {
        let mut moved = point.clone();
        moved[axis] = place.eval(&balls(point))[0].mid();
        forms.iter().any(|form| form.accepts(&moved))
    })
}
