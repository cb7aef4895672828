//! The places where a variable's range is cut: its ends, its kinks, and the centres that its density names.

use super::Problem;
use crate::algebra::{Algebra, Exact};
use crate::expr::{Expr, Func, Name, Node};

const MAX_CENTRES: usize = 12;

pub(super) struct Mark {
    pub place: Expr,
    /// Whether it is an end or a kink, and moves with the parameters.
    pub is_moving_break: bool,
    /// Which end it is, if it is one.
    pub end: Option<usize>,
}

impl Mark {
    pub(super) fn centre(place: Expr) -> Self {
        Self { is_moving_break: false, place, end: None }
    }
}

/// Where `expr` may vanish. Where the variable occurs twice, it may still be a quadratic, or two exponentials that meet.
fn roots(expr: &Expr, name: &str) -> Option<Vec<Expr>> {
    expr.solve(name, 0.into()).or_else(|| {
        let (algebra, x) = (Algebra::new(20_000), Expr::symbol(name));
        let of_value = |value: Exact<'_>| match value.coefficients(value.algebra.import(&x)).as_deref() {
            Some(&[constant, linear, square]) => {
                let (centre, product) = (-linear / square / 2, constant / square);
                let (spread, centre) = ((centre.powi(2) - product).to_plain_expr()?.sqrt(), centre.to_plain_expr()?);
                Some(vec![&centre - &spread, centre + spread])
            }
            _ => value.to_expr()?.solve(name, 0.into()),
        };
        let balance = || if let [a, b] = expr.terms() { of_value(algebra.import(&(a / -b).log())) } else { None };
        of_value(algebra.import(expr)).or_else(balance)
    })
}

/// The densities and the further expressions.
fn expressions(problem: &Problem) -> impl Iterator<Item = &Expr> {
    problem.densities.iter().chain(&problem.extras)
}

/// Whether variable number `index` is the last that `expr` depends on.
fn belongs_to(problem: &Problem, index: usize, expr: &Expr) -> bool {
    let later: Vec<Name> = problem.variables[index + 1..].iter().map(|other| other.name.clone()).collect();
    expr.mentions(&problem.variables[index].name) && !expr.mentions_any(&later)
}

fn switches(problem: &Problem, index: usize) -> impl Iterator<Item = Expr> {
    // A choice by an estimate is between two forms of one value.
    let is_kink = move |switch: &Expr| belongs_to(problem, index, switch) && !switch.calls(|own| own == Func::Estimate);
    expressions(problem).flat_map(Expr::switches).filter(is_kink)
}

/// Whether a switch in a continuous variable moves with the parameters, and its place cannot be solved for.
pub(super) fn has_hidden_break(problem: &Problem) -> bool {
    problem.variables.iter().enumerate().filter(|(_, variable)| !variable.is_discrete).any(|(index, variable)| {
        let is_hidden =
            |switch: Expr| switch.mentions_any(&problem.parameters) && roots(&switch, &variable.name).is_none();
        switches(problem, index).any(is_hidden)
    })
}

/// The marks of variable number `index`. The last is at zero, for a whole line that has no other.
pub(super) fn marks(problem: &Problem, index: usize) -> Vec<Mark> {
    let variable = &problem.variables[index];
    let at_break =
        |place: Expr, end: Option<usize>| Mark { is_moving_break: place.mentions_any(&problem.parameters), place, end };

    let solved = |expr: &Expr| roots(expr, &variable.name).unwrap_or_default();

    let ends = (0..2).filter_map(|side| Some(at_break(variable.bounds[side].clone()?, Some(side))));
    let kinks = switches(problem, index).flat_map(|switch| solved(&switch)).map(|place| at_break(place, None));

    let parts = || expressions(problem).flat_map(Expr::subexpressions);
    let is_own = |expr: &&Expr| belongs_to(problem, index, expr);
    let shifts = parts().filter(|sum| matches!(sum.node(), Node::Sum(_)) && sum.is_linear_in(&variable.name));
    let branch_points = parts().filter_map(|power| match power.node() {
        Node::Power([base, exponent]) if exponent.as_integer().is_none() && base.as_symbol().is_some() => Some(base),
        _ => None,
    });
    let centres = shifts.chain(branch_points).filter(is_own).take(MAX_CENTRES).flat_map(solved).map(Mark::centre);

    let mut marks: Vec<Mark> = ends.collect();
    for mark in kinks.chain(centres) {
        if marks.iter().all(|other| other.place != mark.place) {
            marks.push(mark);
        }
    }
    marks.push(Mark::centre(0.into()));
    marks
}
