//! Sufficient statistics. Where an expression is linear in functions of the data alone, its mean over any number of
//! rows needs only their means, so one pass over the data serves every step of a fit.

use indexmap::IndexSet;

use super::mean::{RowMean, gradient_tape, guards_hold};
use super::rows::Rows;
use crate::definition::Domain;
use crate::expr::{Expr, Func, Name, Node};
use crate::real::{Ball, Real};
use crate::tape::Tape;

/// The error of a statistic's mean, relative to the mean of its magnitude.
const MEAN_ROUNDING: f64 = 1e-14;
/// With more error than this in the value, the statistics have cancelled, and the rows themselves are needed.
const MAX_VALUE_ERROR: f64 = 1e-10;

/// What stands in for a [`RowMean`] on one set of rows.
pub(crate) struct SufficientStatistics {
    /// Gives the value, the gradient and the guards, from a point and the `means`.
    tape: Tape,
    means: Vec<Ball>,
    dimension: usize,
}

/// Finds the functions of the data alone in which an expression is linear.
struct Separation<'a> {
    /// The parameters and constants.
    symbols: &'a [Name],
    columns: &'a [Name],
    statistics: IndexSet<Expr>,
}

/// The symbol for the mean of a statistic. No user's name starts with `#`.
fn mean_name(index: usize) -> Name {
    format!("#statistic{index}").into()
}

impl Separation<'_> {
    /// The mean of `expr` in terms of the means of the statistics, if it is linear in them.
    fn mean(&mut self, expr: &Expr) -> Option<Expr> {
        if !expr.mentions_any(self.columns) {
            return Some(expr.clone());
        }
        if !expr.mentions_any(self.symbols) {
            let (index, _) = self.statistics.insert_full(expr.clone());
            return Some(Expr::symbol(&mean_name(index)));
        }

        match expr.node() {
            Node::Sum(terms) => {
                let means: Option<Vec<Expr>> = terms.iter().map(|term| self.mean(term)).collect();
                means.map(Expr::sum)
            }
            Node::Product(factors) => {
                let (varying, fixed): (Vec<Expr>, Vec<Expr>) = factors
                    .iter()
                    .cloned()
                    .partition(|factor| factor.mentions_any(self.columns));
                if fixed.is_empty() {
                    return None;
                }
                Some(self.mean(&Expr::product(varying))? * Expr::product(fixed))
            }
            _ => None,
        }
    }
}

/// The mean of each statistic with its error, unless a statistic or a guard fails at some row.
fn means_of(
    statistics: &IndexSet<Expr>,
    guards: &[Expr],
    columns: &[Name],
    rows: &Rows<'_>,
) -> Option<Vec<Ball>> {
    let mut averaged: Vec<Expr> = statistics.iter().cloned().collect();
    averaged.extend(statistics.iter().map(|own| own.apply(Func::Abs)));
    let all = RowMean::of_statistics(&averaged, guards, columns)
        .means(&[], rows)
        .ok()?;

    let (means, magnitudes) = all.split_at(statistics.len());
    let ball = |(mean, magnitude): (&f64, &f64)| Ball::new(*mean, MEAN_ROUNDING * magnitude);
    Some(means.iter().zip(magnitudes).map(ball).collect())
}

impl SufficientStatistics {
    /// Those of `expr` on `rows`, if it has any. The other arguments are as for [`RowMean::new`].
    pub(crate) fn new(
        domain: &Domain,
        expr: &Expr,
        guards: &[Expr],
        columns: &[Name],
        rows: &Rows<'_>,
    ) -> Option<Self> {
        let symbols = &domain.names()[..domain.symbols.len()];
        let mut separation = Separation {
            symbols,
            columns,
            statistics: IndexSet::new(),
        };
        let mean = separation.mean(expr)?;
        let statistics = separation.statistics;

        // A guard on the data is checked once, and one on the point at each step. One on both would need the rows.
        let (on_data, on_point): (Vec<Expr>, Vec<Expr>) = guards
            .iter()
            .flat_map(Expr::factors)
            .cloned()
            .partition(|guard| guard.mentions_any(columns));
        if statistics.is_empty() || on_data.iter().any(|guard| guard.mentions_any(symbols)) {
            return None;
        }

        let means = means_of(&statistics, &on_data, columns, rows)?;
        let names: Vec<Name> = (0..means.len()).map(mean_name).collect();
        Some(Self {
            tape: gradient_tape(domain, &mean, &on_point, &names).ok()?,
            means,
            dimension: domain.dimension,
        })
    }

    /// The mean and then its gradient, unless the statistics cancel too far to give them.
    pub(crate) fn eval(&self, point: &[f64]) -> Option<Vec<Ball>> {
        let exact = point.iter().copied().map(Ball::exact);
        let inputs: Vec<Ball> = exact.chain(self.means.iter().copied()).collect();
        let mut values = self.tape.eval(&inputs);
        let guards = values.split_off(1 + self.dimension);

        let is_sound = values.iter().all(Real::is_valid) && guards_hold(&guards);
        (is_sound && values[0].radius() < MAX_VALUE_ERROR).then_some(values)
    }
}
