//! The forms of a function that sums over the rows of a design, or factors the metric.
//!
//! One form must serve all the rows at once, so each sum has the e-graph's safest, whatever its price. How much its
//! formula then cancels depends on a design that may not be known yet, so the extended form is always brought along.

use std::slice::from_ref;

use rustc_hash::FxHashMap;

use super::DIRECT_PURPOSE;
use super::points::{self, MEASURED_POINTS, ORDINARY, Point};
use super::space::Space;
use super::task::{Scales, Task};
use super::trial::agrees;
use crate::budget::Meter;
use crate::error::Result;
use crate::export::bounds::{self, Bounds, Demand, Entry, Recipe};
use crate::export::derive::Ldl;
use crate::export::routine::Form;
use crate::expr::{Expr, Func, Node};
use crate::simplify::accuracy::{Stabiliser, without_markers};

/// The work on all the bounds, in operands visited.
const WORK: u64 = 4_000_000;

/// `factors` are those of the metric, if the formulas are made from them.
pub(super) fn forms(task: &Task, factors: Option<&Ldl>, space: &Space) -> Result<Vec<Form>> {
    let mut points = points::draw(space)?;
    points.truncate(MEASURED_POINTS);
    let stabiliser = Stabiliser::new(&space.algebra, &space.names(), &points);
    let mut respelt = with_stable_sums(&stabiliser, &points, space);

    let formulas = task.formulas();
    let recipes: Vec<Recipe> = formulas.iter().map(|own| respelt(own).into()).collect();

    let work = Meter::new(WORK);
    let checked = match factors {
        Some(factors) => {
            let derived: Vec<Recipe> = formulas.into_iter().map(Recipe::from).collect();
            let entries = task.entries(&derived, Scales::Computed);
            bounds::check_elimination(&entries, factors, &mut respelt, &space.known(), &work)
        }
        None => [Scales::Computed, Scales::Omitted]
            .into_iter()
            .find_map(|scales| {
                bounds::check(
                    &task.entries(&recipes, scales),
                    Bounds::Tight,
                    &space.known(),
                    &work,
                )
            }),
    };

    let direct = checked.map(|checked| task.double_form("direct", DIRECT_PURPOSE.into(), &checked));
    Ok(direct
        .into_iter()
        .chain(task.extended_form(&task.entries(&recipes, Scales::Computed)))
        .collect())
}

/// Gives a formula with the safest form of what each of its sums adds up.
fn with_stable_sums(
    stabiliser: &Stabiliser<'_>,
    points: &[Point],
    space: &Space,
) -> impl FnMut(&Expr) -> Expr {
    let best_of = move |factor: &Expr| {
        let best = stabiliser.safest(&without_markers(factor));
        let entry = Entry {
            recipe: best.clone().into(),
            demand: Demand::Within(0.into()),
        };
        if agrees(&[entry], from_ref(factor), &points[..ORDINARY], space) {
            best
        } else {
            factor.clone()
        }
    };

    // A term is a weight times some covariates. Factor by factor, the weight is respelt once and stays shared.
    let mut factors: FxHashMap<Expr, Expr> = FxHashMap::default();
    let mut respell = move |_: &Expr, part: Expr| {
        let Node::Call(Func::Integral, body) = part.node() else {
            return part;
        };
        let remembered = |own: &Expr| {
            factors
                .entry(own.clone())
                .or_insert_with_key(best_of)
                .clone()
        };
        Expr::product(body[0].factors().iter().map(remembered)).apply(Func::Integral)
    };

    let mut done = FxHashMap::default();
    move |formula| formula.rebuild(&mut done, &mut respell)
}
