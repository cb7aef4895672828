//! How the supports of two distributions lie against each other.
//!
//! A support may be declared, or lie in a choice such as `if(x < t, 1/t, 0)`. Their union is cut into cells, in each
//! of which either density is present throughout or absent throughout.

use std::cmp::Ordering;

use crate::definition::{Distribution, Site, Variable};
use crate::error::{Error, Result};
use crate::expr::{Expr, Func, Name, Node};
use crate::simplify::logspace::Scaled;
use crate::tape::constant_value;

const MAX_CELLS: usize = 5000;
/// Whole numbers up to this size are exact as doubles.
const MAX_COUNT: f64 = 9e15;

/// The lower and upper end of a range. `None` is infinite.
type Range = [Option<Expr>; 2];

/// A part of the two supports' union.
#[derive(Clone, Default)]
pub(super) struct Cell {
    /// Those that still run over a range. A single outcome has none.
    pub variables: Vec<Variable>,
    /// The values of the others.
    fixed: Vec<(Name, Expr)>,
    /// Each is `None` where it is zero.
    pub densities: [Option<Expr>; 2],
}

impl Cell {
    /// `expr` with the values of the variables that are fixed here.
    pub(super) fn restrict(&self, expr: &Expr) -> Expr {
        self.fixed.iter().fold(expr.clone(), |expr, (name, value)| {
            expr.replace(name, value)
        })
    }

    /// The sign of `expr` at one place inside, however small its value is.
    pub(super) fn sign_inside(&self, site: &Site<'_>, expr: &Expr) -> Option<Ordering> {
        let at_middle =
            |expr: Expr, variable: &Variable| expr.replace(&variable.name, &middle(variable));
        site.sign(
            &self
                .variables
                .iter()
                .rev()
                .fold(Scaled::of(expr).mantissa, at_middle),
        )
    }
}

/// A place inside the range.
fn middle(variable: &Variable) -> Expr {
    match &variable.bounds {
        [Some(low), _] if variable.is_discrete => low.clone(),
        [Some(low), Some(high)] => (low + high) / 2,
        [Some(low), None] => low + 1,
        [None, Some(high)] => high - 1,
        [None, None] => 0.into(),
    }
}

pub(super) fn cells(site: &Site<'_>, members: [&Distribution; 2]) -> Result<Vec<Cell>> {
    let mut cutter = Cutter {
        site,
        members,
        cells: Vec::new(),
    };
    if let [Some(first), Some(second)] = members.map(|member| member.probabilities.as_ref()) {
        for (outcome, (p, q)) in (0..).zip(first.iter().zip(second)) {
            let fixed = vec![(members[0].variables[0].name.clone(), Expr::from(outcome))];
            cutter.keep(Cell {
                variables: Vec::new(),
                fixed,
                densities: [Some(p.clone()), Some(q.clone())],
            })?;
        }
    } else {
        let densities = members.map(|member| Some(member.density.clone()));
        cutter.cut(
            0,
            Cell {
                densities,
                ..Cell::default()
            },
        )?;
    }
    Ok(cutter.cells)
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

/// The tests of the choices that may make `expr` zero.
fn zero_tests(expr: &Expr) -> Vec<Expr> {
    fn has_zero_branch(expr: &Expr) -> bool {
        let is_choice = matches!(expr.node(), Node::Call(Func::If(_), _));
        is_choice
            && expr.children()[2..]
                .iter()
                .any(|branch| branch.is_zero() || branch.contains(&has_zero_branch))
    }

    let choices = with_choices(expr);
    let own = choices
        .subexpressions()
        .into_iter()
        .filter(|part| has_zero_branch(part));
    own.map(|choice| &choice.children()[0] - &choice.children()[1])
        .collect()
}

/// Every place where `test` may change its sign, if they can all be named.
fn roots(test: &Expr, variable: &str) -> Option<Vec<Expr>> {
    let has_pole = test.contains(&|part| {
        matches!(part.node(), Node::Power([base, exponent]) if exponent.looks_negative() && base.mentions(variable))
    });
    if has_pole {
        None
    } else {
        test.solve(variable, 0.into())
    }
}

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
        let restricted = |bound: &Option<Expr>| bound.as_ref().map(|bound| cell.restrict(bound));
        let supports = self
            .members
            .map(|member| member.variables[level].bounds.each_ref().map(restricted));

        let all_tests: Vec<Expr> = cell
            .densities
            .iter()
            .flatten()
            .flat_map(zero_tests)
            .collect();
        let is_own = |test: &Expr| {
            test.mentions(&variable.name)
                && self.site.settles(&test.replace(&variable.name, &1.into()))
        };
        let (tests, others): (Vec<Expr>, Vec<Expr>) = all_tests
            .into_iter()
            .partition(|test| is_own(test) && roots(test, &variable.name).is_some());
        let all_roots = tests
            .iter()
            .filter_map(|test| roots(test, &variable.name))
            .flatten();
        let places: Vec<Expr> = all_roots
            .filter(|root| self.site.sign(root).is_some())
            .collect();

        let ranges = if !variable.is_discrete {
            self.intervals(&supports, places)?
        } else if !others.is_empty() && self.bounds_later_variable(level) {
            self.single_counts(&supports[0])?
        } else {
            self.runs(&supports[0], &places)
        };

        for bounds in ranges {
            let part = Variable {
                bounds,
                ..variable.clone()
            };
            let mut inner = cell.clone();
            for (density, support) in inner.densities.iter_mut().zip(&supports) {
                let is_present = variable.is_discrete || self.contains(support, &part.bounds)?;
                let resolved = density
                    .take()
                    .filter(|_| is_present)
                    .map(|own| self.resolve(&own, &tests, &part));
                *density = resolved.filter(|own| !own.is_zero());
            }

            match &part.bounds {
                [Some(low), Some(high)] if part.is_discrete && low == high => {
                    inner.fixed.push((part.name.clone(), low.clone()));
                    inner.densities = inner
                        .densities
                        .clone()
                        .map(|density| Some(inner.restrict(&density?)));
                }
                _ => inner.variables.push(part),
            }
            if inner.densities.iter().any(Option::is_some) {
                self.cut(level + 1, inner)?;
            }
        }
        Ok(())
    }

    fn keep(&mut self, mut cell: Cell) -> Result<()> {
        for density in &mut cell.densities {
            density.take_if(|own| {
                own.is_zero() || (cell.variables.is_empty() && self.site.vanishes(own))
            });
        }
        if self.cells.len() == MAX_CELLS && !cell.variables.is_empty() {
            return Err(too_many_cells());
        }
        if cell.densities.iter().any(Option::is_some) {
            self.cells.push(cell);
        }
        Ok(())
    }

    /// `density` with the branches that `tests` take throughout `part`, in which they have no root.
    fn resolve(&self, density: &Expr, tests: &[Expr], part: &Variable) -> Expr {
        if tests.is_empty() {
            return density.clone();
        }

        let resolved =
            with_choices(density).rebuild(&mut Default::default(), &mut |original, rebuilt| {
                let (Node::Call(Func::If(comparison), parts), [_, _, yes, no]) =
                    (original.node(), rebuilt.children())
                else {
                    return rebuilt;
                };
                let test = &parts[0] - &parts[1];
                let is_cut = tests.contains(&test) && rebuilt.children()[..2] == parts[..2];
                match if is_cut {
                    self.site.sign(&test.replace(&part.name, &middle(part)))
                } else {
                    None
                } {
                    Some(sign) => if comparison.holds(sign) { yes } else { no }.clone(),
                    None => rebuilt,
                }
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

    fn compare(&self, first: &Expr, second: &Expr) -> Result<Ordering> {
        let order = if first == second {
            Some(Ordering::Equal)
        } else {
            self.site.sign(&(first - second))
        };
        order.ok_or_else(|| {
            Error::not_computed(format!(
                "the divergence could not be computed: the supports end at `{first}` and `{second}`, in no known order"
            ))
        })
    }

    fn contains(&self, support: &Range, part: &Range) -> Result<bool> {
        for (side, outwards) in [Ordering::Less, Ordering::Greater].into_iter().enumerate() {
            match (&support[side], &part[side]) {
                (Some(_), None) => return Ok(false),
                (Some(end), Some(own)) if self.compare(own, end)? == outwards => return Ok(false),
                _ => {}
            }
        }
        Ok(true)
    }

    /// The line, cut at `places` and at the ends of both supports.
    fn intervals(&self, supports: &[Range; 2], places: Vec<Expr>) -> Result<Vec<Range>> {
        if places.is_empty() && supports[0] == supports[1] {
            return Ok(vec![supports[0].clone()]);
        }

        let mut cuts: Vec<Expr> = Vec::new();
        for place in supports.iter().flatten().flatten().cloned().chain(places) {
            let orders = cuts
                .iter()
                .map(|cut| self.compare(cut, &place))
                .collect::<Result<Vec<_>>>()?;
            if !orders.contains(&Ordering::Equal) {
                cuts.insert(orders.iter().filter(|order| order.is_lt()).count(), place);
            }
        }

        let ends: Vec<Option<Expr>> = [None]
            .into_iter()
            .chain(cuts.into_iter().map(Some))
            .chain([None])
            .collect();
        Ok(ends
            .windows(2)
            .map(|pair| [pair[0].clone(), pair[1].clone()])
            .collect())
    }

    fn count(&self, expr: &Expr, round: fn(f64) -> f64) -> Option<i64> {
        let value = constant_value(&self.site.bind(expr))
            .ok()
            .filter(|_| self.site.settles(expr))?;
        (value.abs() < MAX_COUNT).then(|| round(value) as i64)
    }

    /// The first and last count of a range. `None` if it depends on an earlier variable.
    fn counts(&self, [low, high]: &Range) -> Option<[Option<i64>; 2]> {
        let end = |end: &Option<Expr>, round| {
            end.as_ref()
                .map_or(Some(None), |end| self.count(end, round).map(Some))
        };
        Some([end(low, f64::ceil)?, end(high, f64::floor)?])
    }

    /// The runs of counts between `places`, with the count nearest to each place on its own.
    fn runs(&self, support: &Range, places: &[Expr]) -> Vec<Range> {
        let Some([low, high]) = self.counts(support) else {
            return vec![support.clone()];
        };
        let nearest = places
            .iter()
            .filter_map(|place| self.count(place, f64::round));
        let is_inside = |start: &i64| {
            low.is_none_or(|low| low < *start) && high.is_none_or(|high| *start <= high)
        };
        let starts: std::collections::BTreeSet<i64> = nearest
            .flat_map(|count| [count, count + 1])
            .filter(is_inside)
            .collect();

        let firsts = [low]
            .into_iter()
            .chain(starts.iter().map(|start| Some(*start)));
        let lasts = starts.iter().map(|start| Some(start - 1)).chain([high]);
        firsts
            .zip(lasts)
            .map(|(first, last)| [first.map(Expr::from), last.map(Expr::from)])
            .collect()
    }

    fn bounds_later_variable(&self, level: usize) -> bool {
        let variables = &self.members[0].variables;
        let mut bounds = variables[level + 1..]
            .iter()
            .flat_map(|later| later.bounds.iter().flatten());
        bounds.any(|bound| bound.mentions(&variables[level].name))
    }

    fn single_counts(&self, support: &Range) -> Result<Vec<Range>> {
        match self.counts(support) {
            Some([Some(low), Some(high)]) if high - low < MAX_CELLS as i64 => Ok((low..=high)
                .map(|count| [Some(count.into()), Some(count.into())])
                .collect()),
            _ => Err(too_many_cells()),
        }
    }
}

fn too_many_cells() -> Error {
    Error::limit(format!(
        "the two supports overlap in more than {MAX_CELLS} pieces, which is past the limit"
    ))
}
