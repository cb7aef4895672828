//! The places where a variable's range is cut: its ends, its kinks, and the centres that its density names.

use super::problem::Problem;
use crate::algebra::{Algebra, Exact};
use crate::expr::{Expr, Func, Name, Node};

/// Each centre costs two segments and their tapes. The search finds the mass without one, only more slowly.
const MAX_CENTRES: usize = 12;
/// The operations on terms that may be spent on the roots of one expression.
const ROOT_BUDGET: i64 = 20_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    LowEnd,
    HighEnd,
    /// A switch changes its branch here, so the density may have a kink or a jump.
    Kink,
    /// A shift or the base of a power vanishes here, so the density may have a peak or a singularity.
    Centre,
}

pub(super) struct Breakpoint {
    /// In the fixed symbols and the earlier variables.
    pub place: Expr,
    pub kind: Kind,
    /// Whether it is an end or a kink, and moves with the parameters.
    pub is_moving_break: bool,
}

impl Breakpoint {
    pub(super) fn centre(place: Expr) -> Self {
        Self {
            place,
            kind: Kind::Centre,
            is_moving_break: false,
        }
    }

    pub(super) fn is_end(&self) -> bool {
        matches!(self.kind, Kind::LowEnd | Kind::HighEnd)
    }
}

/// The breakpoint that a variable is measured from, and on which side of it the variable lies.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Offset {
    /// Its index among the variable's.
    pub breakpoint: usize,
    /// 1 above it, and −1 below.
    pub direction: i8,
}

/// Each variable's breakpoints, and what is known of the *hidden* switches: those in a continuous variable whose zeros
/// could not be solved for. A switch is an expression whose sign chooses a branch.
pub(super) struct Layout {
    /// The last of each variable's is at zero, for a whole line that has no other.
    pub breakpoints: Vec<Vec<Breakpoint>>,
    /// Whether such a switch moves with the parameters.
    pub has_hidden_moving_switch: bool,
    /// Whether one may enclose a *patch*: a bounded region in several variables, which the sections could all miss.
    pub has_hidden_patch: bool,
}

impl Layout {
    pub(super) fn new(problem: &Problem) -> Self {
        let mut layout = Self {
            breakpoints: Vec::new(),
            has_hidden_moving_switch: false,
            has_hidden_patch: false,
        };
        // A later variable's kinks make kinks in the earlier ones, so the last comes first.
        for index in (0..problem.variables.len()).rev() {
            let level = Level { problem, index };
            let kinks = layout.solve_for_kinks(level);
            layout.breakpoints.insert(0, level.breakpoints(kinks));
        }
        layout
    }

    /// The places of one variable's kinks, once the later variables have their breakpoints.
    fn solve_for_kinks(&mut self, level: Level<'_>) -> Vec<Expr> {
        let problem = level.problem;
        let variable = &problem.variables[level.index];
        let earlier = &problem.variables[..level.index];
        let continuous = earlier.iter().filter(|earlier| !earlier.is_discrete);
        let earlier: Vec<Name> = continuous.map(|earlier| earlier.name.clone()).collect();
        let radicands = level.radicands(&self.breakpoints);

        let mut kinks = Vec::new();
        for switch in level.switches().iter().chain(&radicands) {
            if let Some(roots) = roots(switch, &variable.name) {
                kinks.extend(roots.iter().map(|root| without_false_roots(switch, root)));
            } else if !variable.is_discrete {
                self.has_hidden_moving_switch |= switch.mentions_any(&problem.parameters);
                self.has_hidden_patch |=
                    switch.mentions_any(&earlier) || radicands.contains(switch);
            }
        }
        kinks
    }
}

/// One variable of a problem.
#[derive(Clone, Copy)]
struct Level<'a> {
    problem: &'a Problem,
    index: usize,
}

impl<'a> Level<'a> {
    fn name(self) -> &'a Name {
        &self.problem.variables[self.index].name
    }

    /// The densities and the further expressions.
    fn expressions(self) -> impl Iterator<Item = &'a Expr> {
        self.problem.densities.iter().chain(&self.problem.extras)
    }

    /// Whether this variable is the last that `expr` depends on.
    fn owns(self, expr: &Expr) -> bool {
        let later = &self.problem.variables[self.index + 1..];
        expr.mentions(self.name()) && !later.iter().any(|later| expr.mentions(&later.name))
    }

    /// The expressions whose signs choose between branches.
    fn switches(self) -> Vec<Expr> {
        // A choice by an estimate is between two forms of one value.
        let is_kink = |switch: &Expr| {
            self.owns(switch) && !switch.calls(|function| function == Func::Estimate)
        };
        self.expressions()
            .flat_map(Expr::switches)
            .filter(is_kink)
            .collect()
    }

    /// What must be positive for the kinks among the `later` variables' breakpoints to exist. At its zeros two kinks
    /// meet, and enclose a patch.
    fn radicands(self, later: &[Vec<Breakpoint>]) -> Vec<Expr> {
        let kinks = later
            .iter()
            .flatten()
            .filter(|later| later.kind == Kind::Kink);
        let mut radicands = Vec::new();
        for part in kinks.flat_map(|kink| kink.place.subexpressions()) {
            let radicand = match part.node() {
                Node::Power([base, exponent]) if exponent.as_integer().is_none() => base,
                Node::Call(Func::Log, arguments) => &arguments[0],
                _ => continue,
            };
            let signed = match radicand.node() {
                Node::Call(Func::Abs, arguments) => &arguments[0],
                _ => radicand,
            };
            if self.owns(signed) {
                radicands.push(signed.clone());
            }
        }
        radicands
    }

    /// The zeros of the shifts such as x − μ, and of a variable that is raised to a fractional power.
    fn centres(self) -> Vec<Expr> {
        let parts = || self.expressions().flat_map(Expr::subexpressions);
        let shifts = parts()
            .filter(|part| matches!(part.node(), Node::Sum(_)) && part.is_linear_in(self.name()));
        let branch_points = parts().filter_map(|part| match part.node() {
            Node::Power([base, exponent]) if exponent.as_integer().is_none() => {
                base.as_symbol().and(Some(base))
            }
            _ => None,
        });

        shifts
            .chain(branch_points)
            .filter(|expr| self.owns(expr))
            .take(MAX_CENTRES)
            .flat_map(|expr| roots(expr, self.name()).unwrap_or_default())
            .collect()
    }

    /// The ends, the distinct `kinks` and centres, and zero.
    fn breakpoints(self, kinks: Vec<Expr>) -> Vec<Breakpoint> {
        let at_break = |place: Expr, kind: Kind| Breakpoint {
            is_moving_break: place.mentions_any(&self.problem.parameters),
            place,
            kind,
        };
        let [low, high] = self.problem.variables[self.index].bounds.clone();
        let mut breakpoints = Vec::new();
        breakpoints.extend(low.map(|place| at_break(place, Kind::LowEnd)));
        breakpoints.extend(high.map(|place| at_break(place, Kind::HighEnd)));

        let kinks = kinks.into_iter().map(|place| at_break(place, Kind::Kink));
        let centres = self.centres().into_iter().map(Breakpoint::centre);
        for next in kinks.chain(centres) {
            if breakpoints.iter().all(|known| known.place != next.place) {
                breakpoints.push(next);
            }
        }
        breakpoints.push(Breakpoint::centre(0.into()));
        breakpoints
    }
}

/// Where `expr` may vanish. Where the variable occurs twice, it may still be a quadratic, or two exponentials that
/// meet.
fn roots(expr: &Expr, name: &str) -> Option<Vec<Expr>> {
    if let Some(roots) = expr.solve(name, 0.into()) {
        return Some(roots);
    }

    let algebra = Algebra::new(ROOT_BUDGET);
    if let Some(roots) = roots_of_normal_form(&algebra, expr, name) {
        return Some(roots);
    }
    match expr.terms() {
        [a, b] => roots_of_normal_form(&algebra, &(a / -b).log(), name),
        _ => None,
    }
}

/// The zeros of `expr` in `name` once it is in rational normal form, by the quadratic formula if it has degree two.
fn roots_of_normal_form(algebra: &Algebra, expr: &Expr, name: &str) -> Option<Vec<Expr>> {
    let value: Exact<'_> = algebra.import(expr);
    let coefficients = value.coefficients(algebra.import(&Expr::symbol(name)));
    let Some(&[constant, linear, square]) = coefficients.as_deref() else {
        return value.to_expr()?.solve(name, 0.into());
    };

    let centre = -linear / square / 2;
    let product = constant / square;
    let spread = (centre.powi(2) - product).to_plain_expr()?.sqrt();
    let centre = centre.to_plain_expr()?;
    Some(vec![&centre - &spread, centre + spread])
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
