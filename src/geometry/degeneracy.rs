//! Proofs that a metric is singular at a point, or that a value is zero there, in exact arithmetic.
//!
//! No precision tells zero from e^(−10⁶). Numbers only suggest which coordinates a null direction moves, and the
//! algebra then shows that their columns of the metric, or their scores, are linearly dependent. Each claim is put in
//! that form: that the columns of some matrix are dependent.

use indexmap::IndexSet;

use super::quantity::Part;
use super::query::Query;
use crate::algebra::{Algebra, Exact};
use crate::definition::{Definition, Distribution, Domain, Point, Variable};
use crate::expr::{Expr, Func, Node};
use crate::real::Field;
use crate::tape::Tape;

/// The algebra's work on each attempt, in counted operations.
const WORK: i64 = 300_000;
/// This much more is allowed for each row of covariates.
const WORK_PER_ROW: i64 = 2000;
/// A support with no more outcomes than this may have too few for the scores to be independent.
const FEW_OUTCOMES: i32 = 32;

/// A list of rows.
type Matrix<'e> = Vec<Vec<Exact<'e>>>;

/// Proves claims about the point of one query. `false` only ever means that no proof was found.
pub(super) struct Prover<'a> {
    pub definition: &'a Definition,
    pub query: &'a Query<'a>,
}

impl Prover<'_> {
    /// Whether output number `output` of `tape` is zero.
    pub(super) fn output_vanishes(&self, tape: &Tape, output: usize) -> bool {
        self.any_attempt(|attempt| {
            attempt.shows_dependent(1, |inputs, _| vec![vec![attempt.run(tape, inputs)[output]]])
        })
    }

    /// Whether these columns of the metric, whose distinct entries are the first outputs of `tape`, are dependent.
    pub(super) fn columns_are_dependent(&self, tape: &Tape, columns: &[usize]) -> bool {
        let n = self.definition.domain.dimension;
        let tape = tape.first_outputs(n * (n + 1) / 2);

        self.any_attempt(|attempt| {
            attempt.shows_dependent(columns.len(), |inputs, _| {
                attempt.metric_columns(&tape, inputs, columns)
            })
        })
    }

    /// Whether some combination of these parameters' scores is the same throughout the support. The distribution
    /// then does not change to first order, whatever the divergence.
    pub(super) fn scores_are_dependent(
        &self,
        distribution: &Distribution,
        parameters: &[usize],
    ) -> bool {
        let names = self.definition.domain.names();
        let scores: Vec<Expr> = parameters
            .iter()
            .map(|parameter| score(&distribution.density, &names[*parameter]))
            .collect();

        self.any_attempt(|attempt| {
            distribution.assume(&attempt.algebra);
            attempt.shows_dependent(scores.len(), |inputs, row| {
                attempt.sampled_scores(distribution, &scores, inputs, row)
            })
        })
    }

    /// Whether `prove` succeeds, as it is told more and more of the point.
    fn any_attempt(&self, prove: impl Fn(&Attempt<'_>) -> bool) -> bool {
        let domain = &self.definition.domain;
        let rows = self.query.design.map_or(0, |design| design.rows.len());
        let work = WORK + WORK_PER_ROW * rows as i64;
        // What the ranges imply may fail on their boundary.
        let is_interior = domain.is_interior(self.query.point);

        Detail::ALL.into_iter().any(|detail| {
            prove(&Attempt {
                domain,
                query: self.query,
                algebra: if is_interior {
                    domain.algebra_of_point(work)
                } else {
                    Algebra::new(work)
                },
                values: detail.values(domain, self.query.point),
            })
        })
    }
}

/// How much is said of the point. The algebra knows more identities of symbols than of their values.
#[derive(Clone, Copy)]
enum Detail {
    /// Every value stays a symbol.
    Nothing,
    /// Which values are whole numbers, and which are equal.
    Coincidences,
    /// Every value is put in, exactly.
    Values,
}

impl Detail {
    const ALL: [Self; 3] = [Self::Nothing, Self::Coincidences, Self::Values];

    /// What stands for each of the domain's symbols.
    fn values(self, domain: &Domain, point: &Point) -> Vec<Expr> {
        let exact = point.exprs();
        let symbol = |index: usize| Expr::symbol(&domain.symbols[index].name);

        let mut values = Vec::new();
        for (index, value) in exact.iter().enumerate() {
            values.push(match self {
                Self::Nothing => symbol(index),
                Self::Coincidences if value.as_integer().is_none() => {
                    let first_equal = exact.iter().position(|other| other == value);
                    symbol(first_equal.unwrap_or(index))
                }
                Self::Coincidences | Self::Values => value.clone(),
            });
        }
        values
    }
}

/// One try at a proof, at one level of [`Detail`].
struct Attempt<'a> {
    domain: &'a Domain,
    query: &'a Query<'a>,
    algebra: Algebra,
    /// What stands for each of the domain's symbols.
    values: Vec<Expr>,
}

impl Attempt<'_> {
    /// Whether the `columns` columns of a matrix are dependent, in the same way at every row of covariates.
    /// `matrix_at` gives it from the inputs at a row, and the number of that row.
    fn shows_dependent<'e>(
        &'e self,
        columns: usize,
        matrix_at: impl Fn(&[Exact<'e>], usize) -> Matrix<'e>,
    ) -> bool {
        let at_rows = |rows: &[Vec<Expr>]| self.is_stack_dependent(rows, columns, &matrix_at);
        let covariates = &self.domain.covariates;
        if covariates.is_empty() {
            return at_rows(&[Vec::new()]);
        }

        // A dependence that holds for any covariates needs no look at the data.
        let general_rows: Vec<Vec<Expr>> = (0..columns)
            .map(|copy| covariates.iter().map(|name| copied(name, copy)).collect())
            .collect();
        self.algebra.within(WORK / 2, || at_rows(&general_rows)) || at_rows(&self.observed_rows())
    }

    /// Whether the matrices at these `rows` of covariates, one above another, have dependent columns.
    fn is_stack_dependent<'e>(
        &'e self,
        rows: &[Vec<Expr>],
        columns: usize,
        matrix_at: &impl Fn(&[Exact<'e>], usize) -> Matrix<'e>,
    ) -> bool {
        let mut stack = Matrix::new();
        for (number, covariates) in rows.iter().enumerate() {
            let values = self.values.iter().chain(covariates);
            let inputs: Vec<Exact<'e>> = values.map(|value| self.algebra.import(value)).collect();
            stack.extend(row_echelon(matrix_at(&inputs, number), columns));
        }

        stack.len() < columns || (rows.len() > 1 && row_echelon(stack, columns).len() < columns)
    }

    /// The distinct rows of covariates that have observations.
    fn observed_rows(&self) -> Vec<Vec<Expr>> {
        let Some(design) = self.query.design else {
            return Vec::new();
        };
        // A number that was typed stands for its shortest decimal.
        let exact = |value: &f64| match format!("{value:e}").parse() {
            Ok(decimal) if design.is_typed && value.fract() != 0.0 => decimal,
            _ => Expr::of_double(*value),
        };

        let distinct: IndexSet<Vec<Expr>> = design
            .rows
            .iter()
            .filter(|row| row.weight != 0.0)
            .map(|row| row.covariates.iter().map(exact).collect())
            .collect();
        distinct.into_iter().collect()
    }

    fn run<'e>(&'e self, tape: &Tape, inputs: &[Exact<'e>]) -> Vec<Exact<'e>> {
        let mut input = |index: usize| inputs.get(index).copied().unwrap_or(self.algebra.unknown());
        self.algebra.run(tape, &mut input)
    }

    /// Some `columns` of the metric whose distinct entries `tape` gives.
    fn metric_columns<'e>(
        &'e self,
        tape: &Tape,
        inputs: &[Exact<'e>],
        columns: &[usize],
    ) -> Matrix<'e> {
        let n = self.domain.dimension;
        let mut entries = self.run(tape, inputs).into_iter();
        let next = |_: &[usize]| entries.next().unwrap_or(self.algebra.unknown());
        let metric = Part::METRIC
            .shape()
            .fill_field(n, &self.algebra.number(0), next);

        (0..n)
            .map(|i| columns.iter().map(|&j| metric[[i, j]]).collect())
            .collect()
    }

    /// The `scores` at several places in the support, one to a row of the matrix. Functions are dependent if their
    /// values at as many unrelated places are. Each `row` of covariates has places of its own.
    fn sampled_scores<'e>(
        &'e self,
        distribution: &Distribution,
        scores: &[Expr],
        inputs: &[Exact<'e>],
        row: usize,
    ) -> Matrix<'e> {
        let names = self.domain.names();
        let variable_names = distribution.names();
        let import = |expr: &Expr| self.algebra.import_with(expr, &names, inputs);
        let variables: Vec<Exact<'e>> = variable_names
            .iter()
            .map(|name| self.algebra.symbol(name))
            .collect();
        let scores: Vec<Exact<'e>> = scores.iter().map(import).collect();

        let count = scores.len() + usize::from(distribution.normalize);
        let unrelated_place = |copy| {
            variable_names
                .iter()
                .map(|name| import(&copied(name, copy)))
                .collect()
        };
        let places = few_outcomes(distribution, import).unwrap_or_else(|| {
            (row * count..(row + 1) * count)
                .map(unrelated_place)
                .collect()
        });

        let mut matrix: Matrix<'e> = places
            .iter()
            .map(|place| {
                scores
                    .iter()
                    .map(|score| score.substitute(&variables, place))
                    .collect()
            })
            .collect();

        // The scores of an unnormalised density are known only up to a constant, which differences leave out.
        if distribution.normalize
            && let Some(last) = matrix.pop()
        {
            for at_place in &mut matrix {
                for (score, at_last) in at_place.iter_mut().zip(&last) {
                    *score = *score - *at_last;
                }
            }
        }
        matrix
    }
}

/// Rows that span at least what `rows` do, and are as few as Gaussian elimination shows to be enough.
fn row_echelon(mut rows: Matrix<'_>, columns: usize) -> Matrix<'_> {
    let mut pivots = Vec::new();
    for column in 0..columns {
        // The shortest pivot keeps the formulas small.
        let candidates = (0..rows.len()).filter(|&row| !rows[row][column].is_zero());
        let Some(place) = candidates.min_by_key(|&row| rows[row][column].weight()) else {
            continue;
        };
        // With no pivot to use, each remaining row must count as independent.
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

/// The derivative of the logarithm of `density`, factor by factor, so that no exponential need be formed.
fn score(density: &Expr, parameter: &str) -> Expr {
    match density.node() {
        _ if !density.mentions(parameter) => 0.into(),
        Node::Product(factors) => Expr::sum(factors.iter().map(|factor| score(factor, parameter))),
        Node::Call(Func::Exp, arguments) => arguments[0].derivative_or_undefined(parameter),
        Node::Power([base, exponent]) => {
            exponent.derivative_or_undefined(parameter) * base.log()
                + exponent * score(base, parameter)
        }
        Node::Call(Func::If(comparison), arguments) => {
            let if_true = score(&arguments[2], parameter);
            let if_false = score(&arguments[3], parameter);
            Expr::branch(&arguments[0], *comparison, &arguments[1], if_true, if_false)
        }
        _ => density.derivative_or_undefined(parameter) / density,
    }
}

/// Every outcome as a place, if there is one variable, which counts through few values.
fn few_outcomes<'e>(
    distribution: &Distribution,
    import: impl Fn(&Expr) -> Exact<'e>,
) -> Option<Matrix<'e>> {
    let [variable] = distribution.variables.as_slice() else {
        return None;
    };
    let Variable {
        bounds: [Some(low), Some(high)],
        is_discrete: true,
        ..
    } = variable
    else {
        return None;
    };

    let low = import(low).as_integer()?;
    let high = import(high).as_integer()?;
    if high.checked_sub(low)? >= FEW_OUTCOMES {
        return None;
    }
    Some(
        (low..=high)
            .map(|count| vec![import(&count.into())])
            .collect(),
    )
}

/// A symbol that stands for `name` at an unrelated place.
fn copied(name: &str, copy: usize) -> Expr {
    Expr::symbol(&format!("#{name}#{copy}"))
}
