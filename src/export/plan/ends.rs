//! A log density or a score where a power or a logarithm has 0·log 0 or the like: at an end of the
//! support or of a range, or at a centre, as |x − μ|ᵇ has at x = μ.

use std::slice::from_ref;

use indexmap::IndexSet;

use super::plain::is_plain_end;
use super::points::Point;
use super::space::{Space, balls};
use super::task::{Scales, Task};
use super::trial::Trial;
use crate::budget::Meter;
use crate::export::bounds::{Bounds, Entry};
use crate::export::edge::{Side, at_end, finite_limit};
use crate::expr::{Choice, Condition, Expr, Func, Name, Node};
use crate::real::Real;
use crate::tape::Tape;

/// The work on the bounds of one limit.
const WORK: u64 = 100_000;

/// The name of the distance from a centre. No user can type it.
const DISTANCE: &str = "#distance";

/// A value of one argument at which a function is given by its limit.
pub(super) struct End {
    /// That the argument is there.
    pub test: Condition,
    /// That the other arguments are not at ends too, as the search for the limits assumed.
    elsewhere: Vec<Condition>,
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
    for place in places(space, entries) {
        let mut end = End {
            test: Expr::symbol(&place.name).equal_to(&place.value),
            elsewhere: space.inside_ends_but(&place.name),
            limits: Vec::new(),
            axis: place.axis,
            place: Tape::compile(from_ref(&place.value), &space.names()),
        };
        if ordinary.iter().all(|point| is_served(&end.beside(point))) {
            continue;
        }

        let limits = entries.iter().map(|entry| place.limit(entry, space));
        if let Some(limits) = limits.collect() {
            end.limits = limits;
            ends.push(end);
        }
    }
    ends
}

/// A value of one argument.
struct Place {
    name: Name,
    axis: usize,
    value: Expr,
    kind: PlaceKind,
}

#[derive(Clone, Copy)]
enum PlaceKind {
    /// An end of a continuous variable, which is outside the support.
    Open(Side),
    /// An end of a discrete variable, or of a parameter whose range includes it.
    Closed(Side),
    /// A zero of an absolute value, inside the support.
    Centre,
}

fn places(space: &Space, entries: &[Expr]) -> Vec<Place> {
    const SIDES: [Side; 2] = [Side::Lower, Side::Upper];

    let mut places = Vec::new();
    let mut add = |axis: usize, value: &Expr, kind: PlaceKind| {
        if is_plain_end(value) {
            let name = space.arguments[axis].name.clone();
            places.push(Place {
                name,
                axis,
                value: value.clone(),
                kind,
            });
        }
    };

    for (axis, variable) in space.variables().iter().enumerate() {
        let kind = if variable.is_discrete {
            PlaceKind::Closed
        } else {
            PlaceKind::Open
        };
        for (end, side) in variable.bounds.iter().zip(SIDES) {
            if let Some(end) = end {
                add(axis, end, kind(side));
            }
        }
        for centre in centres(&variable.name, entries) {
            add(axis, &centre, PlaceKind::Centre);
        }
    }

    // A metric seldom exists where a probability is 0, and nothing has shown that it is the limit if it does.
    let symbols = space.domain.symbols.iter().enumerate();
    for (index, symbol) in symbols.filter(|(_, own)| space.is_log_density && !own.is_periodic) {
        for (end, side) in symbol.bounds.iter().zip(SIDES) {
            if let Some((end, false)) = end {
                add(
                    space.variables().len() + index,
                    end,
                    PlaceKind::Closed(side),
                );
            }
        }
    }
    places
}

/// Each c for which `entries` have the absolute value of a multiple of `variable` − c.
fn centres(variable: &Name, entries: &[Expr]) -> IndexSet<Expr> {
    let x = Expr::symbol(variable);
    let centre_of = |factor: &Expr| match factor.terms() {
        [first, second] if *first == x && (-second).as_symbol().is_some() => Some(-second),
        [only] if *only == x => Some(0.into()),
        _ => None,
    };
    let centre = |part: &Expr| match part.node() {
        Node::Call(Func::Abs, inner) => inner[0].factors().iter().find_map(centre_of),
        _ => None,
    };
    let parts = entries.iter().flat_map(Expr::subexpressions);
    parts.filter_map(centre).collect()
}

impl Place {
    /// The value of `entry` here. `None` if it is not known.
    fn limit(&self, entry: &Expr, space: &Space) -> Option<Expr> {
        let algebra = &space.algebra;
        let from = |side: Side| finite_limit(entry, &self.name, &self.value, side, algebra);
        let of_log_density = |side: Side| {
            at_end(entry, &self.name, &self.value, side, algebra).or_else(|| from(side))
        };

        // At a point of the model itself, a choice may give another value than the limit.
        let is_choice =
            |part: &Expr| Choice::of(part).is_some_and(|own| own.gap().mentions(&self.name));
        match self.kind {
            PlaceKind::Open(side) if space.is_log_density => of_log_density(side),
            PlaceKind::Open(_) => None,
            _ if entry.contains(&is_choice) => None,
            PlaceKind::Closed(side) if space.is_log_density => of_log_density(side),
            PlaceKind::Closed(side) => from(side),
            PlaceKind::Centre => {
                let above = self.one_sided(entry, 1, space)?;
                let below = self.one_sided(entry, -1, space)?;
                Some(match above == below {
                    true => above,
                    false if space.is_log_density => return None,
                    false => (above + below) / 2,
                })
            }
        }
    }

    /// The limit of `entry` at a centre, from the side with this `sign`.
    fn one_sided(&self, entry: &Expr, sign: i32, space: &Space) -> Option<Expr> {
        let name = Name::from(DISTANCE);
        let distance = Expr::symbol(&name);
        let moved = entry.replace(&self.name, &(&self.value + &distance * sign));
        let near = moved.transform(|part| without_pair(part, &self.value));

        // The distance is positive, so it comes out of an absolute value, and drops out of a sign.
        let smooth = near.transform(|part| {
            let Node::Call(function @ (Func::Abs | Func::Sign), inner) = part.node() else {
                return None;
            };
            let mut others = inner[0].factors().to_vec();
            others.remove(others.iter().position(|own| *own == distance)?);
            let others = Expr::product(others);
            let rest = match (others.as_integer(), function) {
                (Some(whole), Func::Abs) => whole.abs().into(),
                (Some(whole), _) => whole.signum().into(),
                (None, _) => others.apply(*function),
            };
            Some(if *function == Func::Abs {
                rest * &distance
            } else {
                rest
            })
        });
        finite_limit(&smooth, &name, &0.into(), Side::Lower, &space.algebra)
    }
}

/// The sum `part` without its terms `term` and −`term`, if it has both.
fn without_pair(part: &Expr, term: &Expr) -> Option<Expr> {
    let opened = |own: &Expr| match (-own).node() {
        Node::Sum(subtracted) => subtracted.iter().map(|term| -term).collect(),
        _ => vec![own.clone()],
    };
    let mut terms: Vec<Expr> = part.terms().iter().flat_map(opened).collect();
    for own in [term.clone(), -term] {
        terms.remove(terms.iter().position(|other| *other == own)?);
    }
    Some(Expr::sum(terms))
}

impl End {
    /// `point`, with the argument moved here.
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
        let tests = [from_ref(&self.test), &self.elsewhere].concat();
        Some(trial.only_where(tests, space))
    }

    /// Gives each of `entries` a branch for its limit. That may turn on a test such as a·p = 1, which doubles cannot
    /// decide.
    pub(super) fn add_branches(&self, entries: &mut [Entry]) {
        for (entry, limit) in entries.iter_mut().zip(&self.limits) {
            let formula = &mut entry.recipe.formula;
            let only_if = |inside: Expr, test: &Condition| test.if_else(inside, &*formula);
            let limit = self.elsewhere.iter().fold(limit.clone(), only_if);
            *formula = self.test.if_else(limit, &*formula);
        }
    }
}
