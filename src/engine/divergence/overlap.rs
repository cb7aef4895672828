//! How the supports of two distributions lie against each other.
//!
//! A support may be declared, or lie in a choice such as `if(x < t, 1/t, 0)`. Their union is cut into [`Cell`]s, one
//! variable after another: at the declared ends, and at the roots of the tests of such choices.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::cell::{Cell, place_inside};
use crate::budget;
use crate::definition::{Distribution, Site, Variable};
use crate::error::{Error, Result};
use crate::expr::{Expr, Func, Node};
use crate::tape::constant_value;

/// The most cells with a range in them. Each needs a quadrature of its own.
const MAX_CELLS: usize = 5000;
/// Whole numbers up to this size are exact as doubles.
const MAX_COUNT: f64 = 9e15;

/// The lower and upper end of a range. `None` is infinite.
type Range = [Option<Expr>; 2];

/// The cells in which either of `members` has mass. Both are written in the symbols of `site`.
pub(super) fn cells(site: &Site<'_>, members: [&Distribution; 2]) -> Result<Vec<Cell>> {
    let mut cutter = Cutter {
        site,
        members,
        cells: Vec::new(),
    };

    if let [Some(first), Some(second)] = members.map(|member| member.probabilities.as_ref()) {
        let variable = &members[0].variables[0].name;
        for (outcome, (p, q)) in (0..).zip(first.iter().zip(second)) {
            cutter.keep(Cell {
                variables: Vec::new(),
                fixed: vec![(variable.clone(), Expr::from(outcome))],
                densities: [Some(p.clone()), Some(q.clone())],
            })?;
        }
    } else {
        let whole = Cell {
            densities: members.map(|member| Some(member.density.clone())),
            ..Cell::default()
        };
        cutter.cut(0, whole)?;
    }
    Ok(cutter.cells)
}

/// The choices that may make a density zero in one cell, as they bear on one variable.
struct Choices {
    /// The tests that depend on this variable alone, and can be solved for it.
    tests: Vec<Expr>,
    /// Their real roots.
    roots: Vec<Expr>,
    has_other_tests: bool,
}

/// The first and last value of a discrete variable. `None` is infinite.
struct Counts {
    first: Option<i64>,
    last: Option<i64>,
}

/// Cuts the supports of two `members` of a family, and gathers the cells.
struct Cutter<'a> {
    site: &'a Site<'a>,
    members: [&'a Distribution; 2],
    cells: Vec<Cell>,
}

impl Cutter<'_> {
    /// Cuts `cell` in variable number `level` and all later ones.
    fn cut(&mut self, level: usize, cell: Cell) -> Result<()> {
        let Some(variable) = self.members[0].variables.get(level) else {
            return self.keep(cell);
        };
        let restricted = |end: &Option<Expr>| end.as_ref().map(|end| cell.restrict(end));
        let supports = self
            .members
            .map(|member| member.variables[level].bounds.each_ref().map(restricted));
        let choices = self.choices(&cell, &variable.name);

        // A discrete variable has one declared range at both points.
        let ranges = if !variable.is_discrete {
            self.intervals(&supports, &choices.roots)?
        } else if choices.has_other_tests && self.bounds_later_variable(level) {
            self.single_counts(&supports[0])?
        } else {
            self.runs(&supports[0], &choices.roots)
        };

        for bounds in ranges {
            budget::check()?;
            let piece = Variable {
                bounds,
                ..variable.clone()
            };
            let inner = self.within(&cell, piece, &supports, &choices.tests)?;
            if inner.has_mass() {
                self.cut(level + 1, inner)?;
            }
        }
        Ok(())
    }

    /// Adds a cell that is cut in every variable, unless it has no mass.
    fn keep(&mut self, mut cell: Cell) -> Result<()> {
        let is_single = cell.is_single_outcome();
        for density in &mut cell.densities {
            density.take_if(|own| own.is_zero() || (is_single && self.site.vanishes(own)));
        }

        if self.cells.len() >= MAX_CELLS && !is_single {
            return Err(too_many_cells());
        }
        if cell.has_mass() {
            self.cells.push(cell);
        }
        Ok(())
    }

    /// Sorts the tests that may make a density zero in `cell`, by whether they can be solved for `variable`.
    fn choices(&self, cell: &Cell, variable: &str) -> Choices {
        let mut choices = Choices {
            tests: Vec::new(),
            roots: Vec::new(),
            has_other_tests: false,
        };

        for test in cell.densities.iter().flatten().flat_map(zero_tests) {
            let has_no_other_variable = || self.site.settles(&test.replace(variable, &1.into()));
            if test.mentions(variable)
                && has_no_other_variable()
                && let Some(roots) = roots(&test, variable)
            {
                choices.roots.extend(roots);
                choices.tests.push(test);
            } else {
                choices.has_other_tests = true;
            }
        }

        choices.roots.retain(|root| self.site.sign(root).is_some());
        choices
    }

    /// The part of `cell` in which the next variable runs over `piece`, where none of `tests` has a root.
    fn within(
        &self,
        cell: &Cell,
        piece: Variable,
        supports: &[Range; 2],
        tests: &[Expr],
    ) -> Result<Cell> {
        let mut inner = cell.clone();
        for (density, support) in inner.densities.iter_mut().zip(supports) {
            let is_in_support = piece.is_discrete || self.contains(support, &piece.bounds)?;
            *density = match density.take() {
                Some(own) if is_in_support => Some(self.resolve(&own, tests, &piece)),
                _ => None,
            };
            density.take_if(|own| own.is_zero());
        }

        match &piece.bounds {
            [Some(low), Some(high)] if piece.is_discrete && low == high => {
                inner.fixed.push((piece.name.clone(), low.clone()));
                inner.densities = inner
                    .densities
                    .each_ref()
                    .map(|density| Some(inner.restrict(density.as_ref()?)));
            }
            _ => inner.variables.push(piece),
        }
        Ok(inner)
    }

    /// `density` with the branches that `tests` take throughout `piece`.
    fn resolve(&self, density: &Expr, tests: &[Expr], piece: &Variable) -> Expr {
        if tests.is_empty() {
            return density.clone();
        }

        let resolved =
            with_choices(density).rebuild(&mut Default::default(), &mut |original, rebuilt| {
                self.branch_taken(original, &rebuilt, tests, piece)
                    .unwrap_or(rebuilt)
            });

        // What is left of max(u, 0)^c.
        resolved.rewrite(&mut |part| match part.node() {
            Node::Power([base, exponent])
                if base.is_zero() && self.site.sign(exponent) == Some(Ordering::Greater) =>
            {
                0.into()
            }
            _ => part,
        })
    }

    /// The branch that `rebuilt` takes in `piece`, if it is what became of a choice, `original`, on one of `tests`.
    fn branch_taken(
        &self,
        original: &Expr,
        rebuilt: &Expr,
        tests: &[Expr],
        piece: &Variable,
    ) -> Option<Expr> {
        let Node::Call(Func::If(comparison), arguments) = original.node() else {
            return None;
        };
        let [left, right, if_true, if_false] = rebuilt.children() else {
            return None;
        };

        let test = &arguments[0] - &arguments[1];
        if !tests.contains(&test) || *left != arguments[0] || *right != arguments[1] {
            return None;
        }

        let sign = self
            .site
            .sign(&test.replace(&piece.name, &place_inside(piece)))?;
        let branch = if comparison.holds(sign) {
            if_true
        } else {
            if_false
        };
        Some(branch.clone())
    }

    /// The order of two ends at the site. It fails if the sign of their difference is not known.
    fn compare(&self, first: &Expr, second: &Expr) -> Result<Ordering> {
        if first == second {
            return Ok(Ordering::Equal);
        }
        self.site.sign(&(first - second)).ok_or_else(|| {
            Error::not_computed(format!(
                "the divergence could not be computed: the supports end at `{first}` and `{second}`, in no known order"
            ))
        })
    }

    /// Whether `piece` lies within `support`.
    fn contains(&self, support: &Range, piece: &Range) -> Result<bool> {
        for (side, outwards) in [Ordering::Less, Ordering::Greater].into_iter().enumerate() {
            match (&support[side], &piece[side]) {
                (Some(_), None) => return Ok(false),
                (Some(end), Some(own)) if self.compare(own, end)? == outwards => return Ok(false),
                _ => {}
            }
        }
        Ok(true)
    }

    /// The line, cut at `places` and at the ends of both supports.
    fn intervals(&self, supports: &[Range; 2], places: &[Expr]) -> Result<Vec<Range>> {
        if places.is_empty() && supports[0] == supports[1] {
            return Ok(vec![supports[0].clone()]);
        }

        // Sorting by insertion compares every pair, so that an order which is not known is refused.
        let mut cuts: Vec<Expr> = Vec::new();
        for place in supports.iter().flatten().flatten().chain(places) {
            let orders = cuts
                .iter()
                .map(|cut| self.compare(cut, place))
                .collect::<Result<Vec<_>>>()?;
            if !orders.contains(&Ordering::Equal) {
                let below = orders.iter().filter(|order| order.is_lt()).count();
                cuts.insert(below, place.clone());
            }
        }

        let finite = || cuts.iter().cloned().map(Some);
        let lows = [None].into_iter().chain(finite());
        let highs = finite().chain([None]);
        Ok(lows.zip(highs).map(|(low, high)| [low, high]).collect())
    }

    /// The value of `expr`, rounded, unless it depends on a variable or is too large.
    fn count(&self, expr: &Expr, round: fn(f64) -> f64) -> Option<i64> {
        let value = constant_value(&self.site.bind(expr)).ok()?;
        (self.site.settles(expr) && value.abs() < MAX_COUNT).then(|| round(value) as i64)
    }

    /// `None` if the range depends on an earlier variable.
    fn counts(&self, [low, high]: &Range) -> Option<Counts> {
        let first = match low {
            Some(low) => Some(self.count(low, f64::ceil)?),
            None => None,
        };
        let last = match high {
            Some(high) => Some(self.count(high, f64::floor)?),
            None => None,
        };
        Some(Counts { first, last })
    }

    /// The runs of counts between `places`, with the count nearest to each place on its own. So 0..=9 with a place at
    /// 3.2 gives 0..=2, 3..=3 and 4..=9.
    fn runs(&self, support: &Range, places: &[Expr]) -> Vec<Range> {
        let Some(Counts { first, last }) = self.counts(support) else {
            return vec![support.clone()];
        };

        let is_inside = |start: &i64| {
            first.is_none_or(|first| first < *start) && last.is_none_or(|last| *start <= last)
        };
        let later_starts: BTreeSet<i64> = places
            .iter()
            .filter_map(|place| self.count(place, f64::round))
            .flat_map(|nearest| [nearest, nearest + 1])
            .filter(is_inside)
            .collect();

        let starts = [first]
            .into_iter()
            .chain(later_starts.iter().copied().map(Some));
        let ends = later_starts
            .iter()
            .map(|start| Some(start - 1))
            .chain([last]);
        starts
            .zip(ends)
            .map(|(start, end)| [start.map(Expr::from), end.map(Expr::from)])
            .collect()
    }

    /// Whether variable number `level` is in the range of a later one.
    fn bounds_later_variable(&self, level: usize) -> bool {
        let variables = &self.members[0].variables;
        variables[level + 1..]
            .iter()
            .flat_map(|later| later.bounds.iter().flatten())
            .any(|end| end.mentions(&variables[level].name))
    }

    /// Each count as a range of its own.
    fn single_counts(&self, support: &Range) -> Result<Vec<Range>> {
        let Some(Counts {
            first: Some(first),
            last: Some(last),
        }) = self.counts(support)
        else {
            return Err(too_many_cells());
        };
        if last - first >= MAX_CELLS as i64 {
            return Err(too_many_cells());
        }
        Ok((first..=last)
            .map(|count| [Some(count.into()), Some(count.into())])
            .collect())
    }
}

/// `expr` with max(u, 0) and its like written as choices.
fn with_choices(expr: &Expr) -> Expr {
    expr.rewrite(&mut |part| match part.node() {
        Node::Call(function @ (Func::Min | Func::Max), arguments)
            if arguments.iter().any(Expr::is_zero) =>
        {
            function.definition(arguments).unwrap_or(part)
        }
        _ => part,
    })
}

/// Whether `expr` is a choice with zero for a branch, or for a branch of a choice within one.
fn has_zero_branch(expr: &Expr) -> bool {
    let Node::Call(Func::If(_), arguments) = expr.node() else {
        return false;
    };
    let branches = &arguments[2..];
    branches
        .iter()
        .any(|branch| branch.is_zero() || branch.contains(&has_zero_branch))
}

/// The tests of the choices that may make `expr` zero, each as its left side less its right.
fn zero_tests(expr: &Expr) -> Vec<Expr> {
    with_choices(expr)
        .subexpressions()
        .into_iter()
        .filter(|part| has_zero_branch(part))
        .map(|choice| &choice.children()[0] - &choice.children()[1])
        .collect()
}

/// Every place where `test` may change its sign, if they can all be named. It could also change at a pole.
fn roots(test: &Expr, variable: &str) -> Option<Vec<Expr>> {
    let is_pole = |part: &Expr| matches!(part.node(), Node::Power([base, exponent]) if exponent.looks_negative() && base.mentions(variable));
    if test.contains(&is_pole) {
        return None;
    }
    test.solve(variable, 0.into())
}

fn too_many_cells() -> Error {
    Error::limit(format!(
        "the two supports overlap in more than {MAX_CELLS} pieces, which is past the limit"
    ))
}
