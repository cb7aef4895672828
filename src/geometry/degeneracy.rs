//! Proofs that a metric is singular at a point, or that a value is zero there, in exact arithmetic.
//!
//! No precision tells zero from e^(−10⁶). Numbers only suggest which coordinates a null direction moves, and the
//! algebra then shows that their columns of the metric, or their scores, are linearly dependent.

use indexmap::IndexSet;

use super::evaluate::Query;
use super::quantity::Part;
use crate::algebra::{Algebra, Exact};
use crate::definition::{Definition, Distribution, Point, Variable};
use crate::expr::{Expr, Func, Node};
use crate::real::Field;
use crate::tape::Tape;

/// The work allowed for each attempt.
const BUDGET: i64 = 300_000;
/// And as much more for each row of covariates.
const BUDGET_PER_ROW: i64 = 2000;
/// A support with no more outcomes than this may have too few for the scores to be independent.
const FEW_OUTCOMES: i32 = 32;

/// How much is said of the point. The algebra knows more identities of symbols than of their values.
#[derive(Clone, Copy)]
enum Detail {
    Nothing,
    /// Which values are whole numbers, and which are equal.
    Coincidences,
    Values,
}

impl Detail {
    const ALL: [Self; 3] = [Self::Nothing, Self::Coincidences, Self::Values];

    fn values(self, definition: &Definition, point: &Point) -> Vec<Expr> {
        let exact = point.exprs();
        let symbol = |index: usize| Expr::symbol(&definition.domain.symbols[index].name);
        let value = |(index, own): (usize, &Expr)| match self {
            Self::Nothing => symbol(index),
            Self::Coincidences if own.as_integer().is_none() => {
                symbol(exact.iter().position(|other| other == own).unwrap_or(index))
            }
            _ => own.clone(),
        };
        exact.iter().enumerate().map(value).collect()
    }
}

type Matrix<'e> = Vec<Vec<Exact<'e>>>;

/// Rows that span at least what `rows` do, and are as few as elimination shows to be enough.
fn reduced(mut rows: Matrix<'_>, columns: usize) -> Matrix<'_> {
    let mut pivots = Vec::new();
    for column in 0..columns {
        let candidates = (0..rows.len()).filter(|row| !rows[*row][column].is_zero());
        let Some(place) = candidates.min_by_key(|row| rows[*row][column].weight()) else {
            continue;
        };
        if !rows[place][column].is_known() {
            pivots.append(&mut rows);
            break;
        }

        let pivot = rows.swap_remove(place);
        for row in rows.iter_mut().filter(|row| !row[column].is_zero()) {
            let factor = row[column] / pivot[column];
            row[column] = factor.ratio(0, 1);
            for later in column + 1..columns {
                row[later] = row[later] - factor * pivot[later];
            }
        }
        pivots.push(pivot);
    }
    pivots
}

pub(crate) struct Prover<'a> {
    pub definition: &'a Definition,
    pub query: &'a Query<'a>,
}

impl Prover<'_> {
    /// Whether `claim` holds of the point, given an algebra and the values of the symbols.
    fn holds(&self, claim: impl Fn(&Algebra, &[Expr]) -> bool) -> bool {
        let rows = self.query.design.map_or(0, |design| design.rows.len()) as i64;
        let is_interior = self
            .definition
            .domain
            .check(self.query.point)
            .unwrap_or(false);
        Detail::ALL.into_iter().any(|detail| {
            // What the ranges imply may fail on their boundary.
            let algebra = match is_interior {
                true => self
                    .definition
                    .domain
                    .algebra(BUDGET + BUDGET_PER_ROW * rows, false),
                false => Algebra::new(BUDGET + BUDGET_PER_ROW * rows),
            };
            claim(&algebra, &detail.values(self.definition, self.query.point))
        })
    }

    /// Whether `columns` are dependent in the matrices that `matrix_at` gives for the rows of covariates, stacked.
    fn are_dependent_in_all_rows<'e>(
        &self,
        algebra: &'e Algebra,
        values: &[Expr],
        columns: usize,
        matrix_at: impl Fn(&[Exact<'e>], usize) -> Matrix<'e>,
    ) -> bool {
        let stacked = |rows: Vec<Vec<Expr>>| {
            let matrix = |(copy, row): (usize, &Vec<Expr>)| {
                matrix_at(
                    &values
                        .iter()
                        .chain(row)
                        .map(|value| algebra.import(value))
                        .collect::<Vec<_>>(),
                    copy,
                )
            };
            let stack: Matrix<'e> = rows
                .iter()
                .enumerate()
                .flat_map(|row| reduced(matrix(row), columns))
                .collect();
            stack.len() < columns || (rows.len() > 1 && reduced(stack, columns).len() < columns)
        };

        // A dependence that holds for any covariates needs no look at the data.
        let covariates = &self.definition.domain.covariates;
        let general = |copy: usize| covariates.iter().map(|name| copied(name, copy)).collect();
        if covariates.is_empty() {
            return stacked(vec![Vec::new()]);
        }
        algebra.within(BUDGET / 2, || stacked((0..columns).map(general).collect()))
            || stacked(self.rows())
    }

    /// The distinct rows of covariates that count.
    fn rows(&self) -> Vec<Vec<Expr>> {
        let counted = self
            .query
            .design
            .iter()
            .flat_map(|design| &design.rows)
            .filter(|(_, count)| *count != 0.0);
        let is_typed = self.query.design.is_some_and(|design| design.is_typed);
        let exact = |value: &f64| match format!("{value:e}").parse() {
            Ok(decimal) if is_typed && value.fract() != 0.0 => decimal,
            _ => Expr::of_double(*value),
        };
        let rows: IndexSet<Vec<Expr>> = counted
            .map(|(row, _)| row.iter().map(exact).collect())
            .collect();
        rows.into_iter().collect()
    }

    /// Whether output number `output` of `tape` is zero.
    pub(crate) fn output_vanishes(&self, tape: &Tape, output: usize) -> bool {
        self.holds(|algebra, values| {
            self.are_dependent_in_all_rows(algebra, values, 1, |inputs, _| {
                vec![vec![run(algebra, tape, inputs)[output]]]
            })
        })
    }

    /// Whether these columns of the metric, whose distinct entries are the first outputs of `tape`, are dependent.
    pub(crate) fn columns_are_dependent(&self, tape: &Tape, columns: &[usize]) -> bool {
        let n = self.definition.domain.dimension;
        let tape = tape.first_outputs(n * (n + 1) / 2);
        self.holds(|algebra, values| {
            self.are_dependent_in_all_rows(algebra, values, columns.len(), |inputs, _| {
                let mut entries = run(algebra, &tape, inputs).into_iter();
                let entry = |_: &[usize]| entries.next().unwrap_or(algebra.unknown());
                let metric = Part::METRIC
                    .shape()
                    .fill_field(n, &algebra.number(0), entry);
                (0..n)
                    .map(|i| columns.iter().map(|j| metric[[i, *j]]).collect())
                    .collect()
            })
        })
    }

    /// Whether some combination of these parameters' scores is the same throughout the support. The distribution
    /// then does not change to first order, whatever the divergence.
    ///
    /// Functions are dependent if their values at as many unrelated places are.
    pub(crate) fn scores_are_dependent(
        &self,
        distribution: &Distribution,
        columns: &[usize],
    ) -> bool {
        let names = self.definition.domain.names();
        let scores: Vec<Expr> = columns
            .iter()
            .map(|column| score(&distribution.density, &names[*column]))
            .collect();

        self.holds(|algebra, values| {
            distribution.assume(algebra);
            let variables: Vec<Exact<'_>> = distribution
                .names()
                .iter()
                .map(|name| algebra.symbol(name))
                .collect();
            self.are_dependent_in_all_rows(algebra, values, columns.len(), |inputs, row| {
                let import = |expr: &Expr| algebra.import_with(expr, &names, inputs);
                let scores: Vec<Exact<'_>> = scores.iter().map(import).collect();

                let count = columns.len() + usize::from(distribution.normalize);
                let unrelated = |copy| {
                    distribution
                        .names()
                        .iter()
                        .map(|name| import(&copied(name, row * count + copy)))
                        .collect()
                };
                let places = few_outcomes(distribution, import)
                    .unwrap_or_else(|| (0..count).map(unrelated).collect());
                let at = |place: &Vec<_>| {
                    scores
                        .iter()
                        .map(|score| score.substitute(&variables, place))
                        .collect()
                };
                let mut matrix: Matrix<'_> = places.iter().map(at).collect();

                if distribution.normalize
                    && let Some(origin) = matrix.pop()
                {
                    for row in &mut matrix {
                        row.iter_mut()
                            .zip(&origin)
                            .for_each(|(score, origin)| *score = *score - *origin);
                    }
                }
                matrix
            })
        })
    }
}

fn run<'e>(algebra: &'e Algebra, tape: &Tape, inputs: &[Exact<'e>]) -> Vec<Exact<'e>> {
    algebra.run(tape, &mut |index| {
        inputs.get(index).copied().unwrap_or(algebra.unknown())
    })
}

/// The derivative of the logarithm of `density`, factor by factor, so that no exponential need be formed.
fn score(density: &Expr, parameter: &str) -> Expr {
    match density.node() {
        _ if !density.mentions(parameter) => 0.into(),
        Node::Product(factors) => Expr::sum(factors.iter().map(|factor| score(factor, parameter))),
        Node::Call(Func::Exp, arguments) => arguments[0].derivative(parameter),
        Node::Power([base, exponent]) => {
            exponent.derivative(parameter) * base.log() + exponent * score(base, parameter)
        }
        Node::Call(Func::If(comparison), parts) => Expr::branch(
            &parts[0],
            *comparison,
            &parts[1],
            score(&parts[2], parameter),
            score(&parts[3], parameter),
        ),
        _ => density.derivative(parameter) / density,
    }
}

/// Every outcome, if there is one count with few values.
fn few_outcomes<'e>(
    distribution: &Distribution,
    import: impl Fn(&Expr) -> Exact<'e>,
) -> Option<Matrix<'e>> {
    let [
        Variable {
            bounds: [Some(low), Some(high)],
            is_discrete: true,
            ..
        },
    ] = distribution.variables.as_slice()
    else {
        return None;
    };
    let [low, high] = [import(low).as_integer()?, import(high).as_integer()?];
    (high.checked_sub(low)? < FEW_OUTCOMES).then(|| {
        (low..=high)
            .map(|count| vec![import(&count.into())])
            .collect()
    })
}

/// A symbol that stands for `name` at an unrelated place.
fn copied(name: &str, copy: usize) -> Expr {
    Expr::symbol(&format!("#{name}#{copy}"))
}
