//! The tapes whose bounds show that a path steps over nothing.

use std::cell::OnceCell;

use indexmap::IndexSet;

use crate::data::Design;
use crate::definition::{Definition, Distribution, Inequality, Point, Variable, on_diagonal};
use crate::expr::{Expr, Func, Name, Node};
use crate::geometry::Indices;
use crate::real::{Ball, Interval};
use crate::tape::Tape;

/// The most places in the support at which a density is watched for each variable, beside a fixed one.
const MAX_CENTRES: usize = 6;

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

pub(crate) struct Bounds<'a> {
    definition: &'a Definition,
    formulas: Vec<Expr>,
    pub(super) tensors: Option<Tensors>,
    parts: OnceCell<Parts>,
    /// The inputs after the parameters: the constants, with each row of covariates.
    pub(super) rows: Vec<Vec<Interval>>,
}

fn may_jump(expr: &Expr) -> bool {
    expr.subexpressions()
        .iter()
        .any(|part| matches!(part.node(), Node::Call(Func::If(_) | Func::Sign, _)))
}

/// The calls and powers in `formulas` that change with one of `moving`, and use only `names`.
fn moving_parts<'e>(
    formulas: &'e [Expr],
    moving: &'e [Name],
    names: &'e [Name],
) -> impl Iterator<Item = Expr> {
    let is_wanted = |part: &&Expr| {
        let symbols = part.symbols();
        symbols.iter().any(|name| moving.contains(name))
            && symbols.iter().all(|name| names.contains(name))
    };
    let all = formulas.iter().flat_map(Expr::subexpressions);
    all.filter(|part| matches!(part.node(), Node::Call(..) | Node::Power(_)))
        .filter(is_wanted)
        .cloned()
}

impl Parts {
    pub(super) fn new(formulas: &[Expr], moving: &[Name], names: &[Name]) -> Self {
        Self::of(moving_parts(formulas, moving, names), names)
    }

    fn of(parts: impl Iterator<Item = Expr>, names: &[Name]) -> Self {
        let distinct: IndexSet<Expr> = parts.collect();
        let (switched, continuous): (Vec<Expr>, Vec<Expr>) =
            distinct.into_iter().partition(may_jump);
        Self {
            continuous: continuous.len(),
            tape: Tape::compile(&[continuous, switched].concat(), names),
        }
    }
}

/// An ordinary place in a variable's range.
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

/// The density at a few places. One bump of a density changes its geometry where it passes another, and the density
/// at the bump's centre shows when that is.
fn sections(distribution: &Distribution) -> Vec<Expr> {
    let density = &distribution.density;
    let mut sections = vec![density.clone()];
    for variable in distribution
        .variables
        .iter()
        .filter(|variable| !variable.is_discrete)
    {
        let is_offset = |part: &&Expr| part.terms().len() > 1 && part.mentions(&variable.name);
        let offsets = density.subexpressions().into_iter().filter(is_offset);
        let centres: IndexSet<Expr> = offsets
            .flat_map(|offset| offset.solve(&variable.name, 0.into()))
            .flatten()
            .collect();
        sections.extend(
            centres
                .iter()
                .take(MAX_CENTRES)
                .map(|centre| density.replace(&variable.name, centre)),
        );
    }

    let settled = |section: Expr| {
        let variables = distribution.variables.iter().rev();
        variables.fold(section, |section, variable| {
            section.replace(&variable.name, &ordinary_place(variable))
        })
    };
    sections.into_iter().map(settled).collect()
}

/// The logarithm of each constraint's excess, which has no bound across a gap in the domain.
fn barriers(definition: &Definition) -> impl Iterator<Item = Expr> {
    let domain = &definition.domain;
    let is_relative = |inequality: &&Inequality| !inequality.right.symbols().is_empty();
    let ranges = domain.inequalities[..domain.ranges]
        .iter()
        .filter(is_relative);
    ranges
        .chain(&domain.inequalities[domain.ranges..])
        .map(|inequality| inequality.excess().log())
}

impl<'a> Bounds<'a> {
    /// `entries` has the tensors that make the connection, if all have closed forms.
    pub(crate) fn new(
        definition: &'a Definition,
        entries: Option<Vec<(Indices, Expr)>>,
        point: &Point,
        design: Option<&Design>,
    ) -> Self {
        let domain = &definition.domain;
        let constants: Vec<Interval> = point.get::<Ball>()[domain.dimension..]
            .iter()
            .map(Interval::of)
            .collect();
        let with_row = |row: &[f64]| {
            constants
                .iter()
                .copied()
                .chain(row.iter().map(|value| Interval::point(*value)))
                .collect()
        };
        let rows = match design {
            Some(design) => design.rows.iter().map(|row| with_row(&row.0)).collect(),
            None => vec![with_row(&[])],
        };

        let formulas = entries
            .iter()
            .flatten()
            .map(|entry| entry.1.clone())
            .collect();
        let tensors = entries.map(|mut entries| {
            let is_diagonal = |indices: &Indices| indices.len() == 2 && indices[0] == indices[1];
            entries.retain(|(indices, formula)| is_diagonal(indices) || !formula.is_zero());
            entries.sort_by_key(|(indices, _)| !is_diagonal(indices));
            entries.extend(barriers(definition).map(|barrier| (Indices::new(), barrier)));

            let (indices, formulas): (Vec<Indices>, Vec<Expr>) = entries.into_iter().unzip();
            Tensors {
                tape: Tape::compile(&formulas, &domain.names()),
                indices,
            }
        });
        Self {
            definition,
            formulas,
            tensors,
            parts: OnceCell::new(),
            rows,
        }
    }

    /// The parts of the model as it was typed. Whatever is narrow in its geometry is narrow in one of them, unless it
    /// arises only in an integral.
    pub(super) fn parts(&self) -> &Parts {
        self.parts.get_or_init(|| {
            let names = self.definition.domain.names();
            let parameters = self.definition.domain.parameters();
            let mut formulas: Vec<Expr> = self
                .definition
                .source
                .expressions()
                .into_iter()
                .map(on_diagonal)
                .collect();
            formulas.extend(barriers(self.definition));

            let mut watched = Vec::new();
            if let Some(density) = self
                .definition
                .distribution()
                .filter(|own| own.probabilities.is_none())
            {
                formulas.extend(
                    density
                        .variables
                        .iter()
                        .flat_map(|variable| variable.bounds.iter().flatten().cloned()),
                );
                formulas.extend(self.formulas.iter().cloned());
                watched = sections(density);
            }

            // A section jumps wherever an end of the support passes it, which is no feature of the geometry.
            let of_sections =
                moving_parts(&watched, &parameters, &names).filter(|part| !may_jump(part));
            let own = parameters.iter().map(|name| Expr::symbol(name));
            Parts::of(
                own.chain(moving_parts(&formulas, &parameters, &names))
                    .chain(of_sections),
                &names,
            )
        })
    }
}
