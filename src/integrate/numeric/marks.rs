//! The places where a variable's range is cut: its ends, its kinks, and the centres that its density names.

use super::Problem;
use crate::algebra::{Algebra, Exact};
use crate::expr::{Expr, Func, Name, Node};

const MAX_CENTRES: usize = 12;

pub(super) struct Mark {
    pub place: Expr,
    is_kink: bool,
    /// Whether it is an end or a kink, and moves with the parameters.
    pub is_moving_break: bool,
    /// Which end it is, if it is one.
    pub end: Option<usize>,
}

impl Mark {
    pub(super) fn centre(place: Expr) -> Self {
        Self {
            is_kink: false,
            is_moving_break: false,
            place,
            end: None,
        }
    }
}

/// Where `expr` may vanish. Where the variable occurs twice, it may still be a quadratic, or two exponentials that meet.
fn roots(expr: &Expr, name: &str) -> Option<Vec<Expr>> {
    expr.solve(name, 0.into()).or_else(|| {
        let algebra = Algebra::new(20_000);
        let x = Expr::symbol(name);
        let of_value =
            |value: Exact<'_>| match value.coefficients(value.algebra.import(&x)).as_deref() {
                Some(&[constant, linear, square]) => {
                    let centre = -linear / square / 2;
                    let product = constant / square;
                    let spread = (centre.powi(2) - product).to_plain_expr()?.sqrt();
                    let centre = centre.to_plain_expr()?;
                    Some(vec![&centre - &spread, centre + spread])
                }
                _ => value.to_expr()?.solve(name, 0.into()),
            };
        let balance = || {
            if let [a, b] = expr.terms() {
                of_value(algebra.import(&(a / -b).log()))
            } else {
                None
            }
        };
        of_value(algebra.import(expr)).or_else(balance)
    })
}

/// `root`, undefined where it takes the square root of what is negative. An absolute value would give a false one,
/// unless `switch` has it too.
fn without_false_roots(switch: &Expr, root: &Expr) -> Expr {
    if switch.calls(|function| function == Func::Abs) {
        return root.clone();
    }
    root.rewrite(&mut |part| match part.node() {
        Node::Power([base, half])
            if *half == Expr::fraction(1, 2)
                && let Node::Call(Func::Abs, inner) = base.node() =>
        {
            inner[0].sqrt()
        }
        _ => part,
    })
}

/// The densities and the further expressions.
fn expressions(problem: &Problem) -> impl Iterator<Item = &Expr> {
    problem.densities.iter().chain(&problem.extras)
}

/// Whether variable number `index` is the last that `expr` depends on.
fn belongs_to(problem: &Problem, index: usize, expr: &Expr) -> bool {
    let later: Vec<Name> = problem.variables[index + 1..]
        .iter()
        .map(|other| other.name.clone())
        .collect();
    expr.mentions(&problem.variables[index].name) && !expr.mentions_any(&later)
}

fn switches(problem: &Problem, index: usize) -> impl Iterator<Item = Expr> {
    // A choice by an estimate is between two forms of one value.
    let is_kink = move |switch: &Expr| {
        belongs_to(problem, index, switch) && !switch.calls(|own| own == Func::Estimate)
    };
    expressions(problem)
        .flat_map(Expr::switches)
        .filter(is_kink)
}

/// What must be positive for the kinks among `later` marks to exist, where that turns on variable number `index`.
/// At its zeros two kinks meet, and enclose a patch.
fn radicands(problem: &Problem, index: usize, later: &[Vec<Mark>]) -> Vec<Expr> {
    let kinks = later.iter().flatten().filter(|mark| mark.is_kink);
    let radicands = kinks
        .flat_map(|mark| mark.place.subexpressions())
        .filter_map(|part| match part.node() {
            Node::Power([base, exponent]) if exponent.as_integer().is_none() => Some(base),
            Node::Call(Func::Log, inner) => Some(&inner[0]),
            _ => None,
        });
    let signed = |radicand: &Expr| match radicand.node() {
        Node::Call(Func::Abs, inner) => inner[0].clone(),
        _ => radicand.clone(),
    };
    radicands
        .map(signed)
        .filter(|radicand| belongs_to(problem, index, radicand))
        .collect()
}

/// Each variable's marks, and what is known of the switches in continuous variables that could not be solved for.
pub(super) struct Layout {
    pub marks: Vec<Vec<Mark>>,
    /// Whether such a switch moves with the parameters.
    pub has_hidden_break: bool,
    /// Whether one may enclose a patch in several variables, which no section need meet.
    pub has_hidden_patch: bool,
}

impl Layout {
    pub(super) fn new(problem: &Problem) -> Self {
        let mut layout = Self {
            marks: Vec::new(),
            has_hidden_break: false,
            has_hidden_patch: false,
        };
        for (index, variable) in problem.variables.iter().enumerate().rev() {
            let continuous = problem.variables[..index]
                .iter()
                .filter(|earlier| !earlier.is_discrete);
            let earlier: Vec<Name> = continuous.map(|earlier| earlier.name.clone()).collect();
            let radicands = radicands(problem, index, &layout.marks);

            let mut kinks = Vec::new();
            for switch in switches(problem, index).chain(radicands.iter().cloned()) {
                match roots(&switch, &variable.name) {
                    Some(roots) => {
                        kinks.extend(roots.iter().map(|root| without_false_roots(&switch, root)))
                    }
                    None if variable.is_discrete => {}
                    None => {
                        layout.has_hidden_break |= switch.mentions_any(&problem.parameters);
                        layout.has_hidden_patch |=
                            switch.mentions_any(&earlier) || radicands.contains(&switch);
                    }
                }
            }
            layout.marks.insert(0, marks(problem, index, kinks));
        }
        layout
    }
}

/// The marks of variable number `index`. The last is at zero, for a whole line that has no other.
fn marks(problem: &Problem, index: usize, kinks: Vec<Expr>) -> Vec<Mark> {
    let variable = &problem.variables[index];
    let at_break = |place: Expr, end: Option<usize>| Mark {
        is_kink: end.is_none(),
        is_moving_break: place.mentions_any(&problem.parameters),
        place,
        end,
    };

    let solved = |expr: &Expr| roots(expr, &variable.name).unwrap_or_default();

    let ends = (0..2).filter_map(|side| Some(at_break(variable.bounds[side].clone()?, Some(side))));
    let kinks = kinks.into_iter().map(|place| at_break(place, None));

    let parts = || expressions(problem).flat_map(Expr::subexpressions);
    let is_own = |expr: &&Expr| belongs_to(problem, index, expr);
    let shifts = parts()
        .filter(|sum| matches!(sum.node(), Node::Sum(_)) && sum.is_linear_in(&variable.name));
    let branch_points = parts().filter_map(|power| match power.node() {
        Node::Power([base, exponent])
            if exponent.as_integer().is_none() && base.as_symbol().is_some() =>
        {
            Some(base)
        }
        _ => None,
    });
    let centres = shifts
        .chain(branch_points)
        .filter(is_own)
        .take(MAX_CENTRES)
        .flat_map(solved)
        .map(Mark::centre);

    let mut marks: Vec<Mark> = ends.collect();
    for mark in kinks.chain(centres) {
        if marks.iter().all(|other| other.place != mark.place) {
            marks.push(mark);
        }
    }
    marks.push(Mark::centre(0.into()));
    marks
}
