//! The tapes whose bounds show that a path steps over nothing: the tensors in closed form, and the parts of the model's
//! own formula.

use std::cell::OnceCell;

use indexmap::IndexSet;

use crate::data::Design;
use crate::definition::{Definition, Distribution, Point, Variable, on_diagonal};
use crate::expr::{Expr, Func, Name, Node};
use crate::geometry::Indices;
use crate::real::{Ball, Interval};
use crate::tape::Tape;

/// The most places in the support at which a density is watched for each variable, beside a fixed one.
const MAX_CENTRES: usize = 6;

/// One distinct entry of a tensor, in closed form.
pub(super) struct Entry {
    pub indices: Indices,
    pub formula: Expr,
}

impl Entry {
    fn is_metric_diagonal(&self) -> bool {
        self.indices.len() == 2 && self.indices[0] == self.indices[1]
    }
}

/// The entries of the metric, and of the cubic tensor if the connection needs it, in closed form.
pub(super) struct Tensors {
    /// Its first outputs are the metric's diagonal.
    pub tape: Tape,
    /// The indices of each output.
    pub indices: Vec<Indices>,
}

/// The parts of some formulas that can give them a narrow feature: each call and each power.
pub(super) struct Parts {
    pub tape: Tape,
    /// How many of the first outputs have no switch in them, and so cannot jump.
    pub continuous: usize,
}

/// What is bounded along the paths of one model. The parts are compiled only when they are first needed.
pub(super) struct Bounds<'a> {
    definition: &'a Definition,
    /// The closed forms, if there are any.
    formulas: Vec<Expr>,
    pub tensors: Option<Tensors>,
    parts: OnceCell<Parts>,
    /// The inputs after the parameters: the constants, with each row of covariates.
    pub rows: Vec<Vec<Interval>>,
}

impl Tensors {
    fn new(definition: &Definition, mut entries: Vec<Entry>) -> Self {
        entries.retain(|entry| entry.is_metric_diagonal() || !entry.formula.is_zero());
        entries.sort_by_key(|entry| !entry.is_metric_diagonal());
        entries.extend(barriers(definition).map(|formula| Entry {
            indices: Indices::new(),
            formula,
        }));

        let formulas: Vec<Expr> = entries.iter().map(|entry| entry.formula.clone()).collect();
        Self {
            tape: Tape::compile(&formulas, &definition.domain.names()),
            indices: entries.into_iter().map(|entry| entry.indices).collect(),
        }
    }
}

impl Parts {
    /// Those of a curve's formulas in `time`.
    pub(super) fn of_curve(formulas: &[Expr], time: &Name) -> Self {
        let names = std::slice::from_ref(time);
        Self::compile(moving_parts(formulas, names, names), names)
    }

    fn compile(parts: Vec<Expr>, names: &[Name]) -> Self {
        let distinct: IndexSet<Expr> = parts.into_iter().collect();
        let (switched, continuous): (Vec<Expr>, Vec<Expr>) =
            distinct.into_iter().partition(may_jump);
        Self {
            continuous: continuous.len(),
            tape: Tape::compile(&[continuous, switched].concat(), names),
        }
    }
}

impl<'a> Bounds<'a> {
    /// `entries` has the tensors that make the connection, if all have closed forms. `point` gives the constants.
    pub(super) fn new(
        definition: &'a Definition,
        entries: Option<Vec<Entry>>,
        point: &Point,
        design: Option<&Design>,
    ) -> Self {
        let values = point.get::<Ball>();
        let constants = &values[definition.domain.dimension..];
        let with_covariates = |covariates: &[f64]| {
            let covariates = covariates.iter().copied().map(Interval::point);
            constants
                .iter()
                .map(Interval::of)
                .chain(covariates)
                .collect()
        };
        let rows = match design {
            Some(design) => design
                .rows
                .iter()
                .map(|row| with_covariates(&row.covariates))
                .collect(),
            None => vec![with_covariates(&[])],
        };

        let formulas = entries.iter().flatten().map(|entry| entry.formula.clone());
        Self {
            definition,
            formulas: formulas.collect(),
            tensors: entries.map(|entries| Tensors::new(definition, entries)),
            parts: OnceCell::new(),
            rows,
        }
    }

    /// The parts of the model as it was typed. Whatever is narrow in its geometry is narrow in one of them, unless it
    /// arises only in an integral.
    pub(super) fn parts(&self) -> &Parts {
        self.parts.get_or_init(|| self.collect_parts())
    }

    fn collect_parts(&self) -> Parts {
        let names = self.definition.domain.names();
        let parameters = self.definition.domain.parameters();

        let typed = self.definition.source.expressions();
        let mut formulas: Vec<Expr> = typed.into_iter().map(on_diagonal).collect();
        formulas.extend(barriers(self.definition));

        let mut densities = Vec::new();
        if let Some(distribution) = self.definition.distribution()
            && distribution.probabilities.is_none()
        {
            formulas.extend(distribution.ends().cloned());
            formulas.extend_from_slice(&self.formulas);
            densities = density_at_centres(distribution);
        }

        let mut parts: Vec<Expr> = parameters.iter().map(|name| Expr::symbol(name)).collect();
        parts.extend(moving_parts(&formulas, &parameters, &names));

        // The density at one place jumps when an end of the support passes it, which is no feature of the geometry.
        let of_densities = moving_parts(&densities, &parameters, &names);
        parts.extend(of_densities.into_iter().filter(|part| !may_jump(part)));
        Parts::compile(parts, &names)
    }
}

fn may_jump(expr: &Expr) -> bool {
    expr.calls(|function| matches!(function, Func::If(_) | Func::Sign))
}

/// The calls and powers in `formulas` that change with one of `moving`, and use only `names`.
fn moving_parts(formulas: &[Expr], moving: &[Name], names: &[Name]) -> Vec<Expr> {
    let mut parts = Vec::new();
    for part in formulas.iter().flat_map(Expr::subexpressions) {
        if !matches!(part.node(), Node::Call(..) | Node::Power(_)) {
            continue;
        }
        let symbols = part.symbols();
        let moves = symbols.iter().any(|name| moving.contains(name));
        if moves && symbols.iter().all(|name| names.contains(name)) {
            parts.push(part.clone());
        }
    }
    parts
}

/// A place in a variable's range that is unlikely to be special.
fn ordinary_place(variable: &Variable) -> Expr {
    let step = if variable.is_discrete {
        1.into()
    } else {
        Expr::fraction(5, 8)
    };
    match &variable.bounds {
        [Some(low), Some(high)] if !variable.is_discrete => low + (high - low) * step,
        [Some(low), _] => low + step,
        [None, Some(high)] => high - step,
        [None, None] => step,
    }
}

/// The values of a variable at which some sum in `density` vanishes, as x − μ does.
fn centres(density: &Expr, variable: &str) -> IndexSet<Expr> {
    let mut centres = IndexSet::new();
    for part in density.subexpressions() {
        if part.terms().len() > 1 && part.mentions(variable) {
            centres.extend(part.solve(variable, 0.into()).into_iter().flatten());
        }
    }
    centres
}

/// The density at an ordinary place and at its centres. One bump of a density changes its geometry where it passes
/// another, and the density at the bump's centre shows when that is.
fn density_at_centres(distribution: &Distribution) -> Vec<Expr> {
    let density = &distribution.density;
    let mut values = vec![density.clone()];
    for variable in &distribution.variables {
        if !variable.is_discrete {
            let centres = centres(density, &variable.name)
                .into_iter()
                .take(MAX_CENTRES);
            values.extend(centres.map(|centre| density.replace(&variable.name, &centre)));
        }
    }

    // A variable's range may depend on those before it, so the last is put in first.
    for variable in distribution.variables.iter().rev() {
        let place = ordinary_place(variable);
        for value in &mut values {
            *value = value.replace(&variable.name, &place);
        }
    }
    values
}

/// The logarithm of each constraint's excess, the amount by which it holds. That has no bound across a gap in the
/// domain, so a path cannot step over one unseen.
fn barriers(definition: &Definition) -> impl Iterator<Item = Expr> {
    let domain = &definition.domain;
    let (ranges, constraints) = domain.inequalities.split_at(domain.range_count);

    // A range with a constant end needs none, since the chart never reaches that end.
    let moving_ranges = ranges
        .iter()
        .filter(|range| !range.right.symbols().is_empty());
    moving_ranges
        .chain(constraints)
        .map(|condition| condition.excess().log())
}
