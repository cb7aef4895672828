//! Sufficient statistics. Where an expression is linear in functions of the data alone, its mean over any number of
//! rows needs only their means, so one pass over the data serves every step of a fit.

use indexmap::IndexSet;

use super::rows::{RowMean, Rows};
use crate::definition::Domain;
use crate::expr::{Expr, Func, Name, Node};
use crate::real::{Ball, Real};
use crate::tape::Tape;

/// The error of a statistic's mean, relative to the mean of its magnitude.
const ROUNDING: f64 = 1e-14;

pub(crate) struct Summary {
    /// As in a [`RowMean`], with the statistics for columns.
    tape: Tape,
    means: Vec<Ball>,
    n: usize,
}

struct Collector<'a> {
    symbols: &'a [Name],
    columns: &'a [Name],
    statistics: IndexSet<Expr>,
}

fn statistic_name(index: usize) -> Name {
    format!("#statistic{index}").into()
}

impl Collector<'_> {
    /// The mean of `expr`, in symbols for the means of the statistics.
    fn mean(&mut self, expr: &Expr) -> Option<Expr> {
        match expr.node() {
            _ if !expr.mentions_any(self.columns) => Some(expr.clone()),
            _ if !expr.mentions_any(self.symbols) => Some(Expr::symbol(&statistic_name(
                self.statistics.insert_full(expr.clone()).0,
            ))),
            Node::Sum(terms) => terms
                .iter()
                .map(|term| self.mean(term))
                .collect::<Option<Vec<_>>>()
                .map(Expr::sum),
            Node::Product(factors) => {
                let (varying, fixed): (Vec<Expr>, Vec<Expr>) = factors
                    .iter()
                    .cloned()
                    .partition(|factor| factor.mentions_any(self.columns));
                (!fixed.is_empty())
                    .then(|| Some(self.mean(&Expr::product(varying))? * Expr::product(fixed)))?
            }
            _ => None,
        }
    }
}

impl Summary {
    /// `exprs` and `columns` are as for [`RowMean::new`].
    pub(crate) fn new(
        domain: &Domain,
        exprs: &[Expr],
        columns: &[Name],
        rows: &Rows<'_>,
    ) -> Option<Self> {
        let symbols = &domain.names()[..domain.symbols.len()];
        let mut collector = Collector {
            symbols,
            columns,
            statistics: IndexSet::new(),
        };
        let mean = collector.mean(&exprs[0])?;
        let (of_data, of_point): (Vec<Expr>, Vec<Expr>) = exprs[1..]
            .iter()
            .flat_map(Expr::factors)
            .cloned()
            .partition(|guard| guard.mentions_any(columns));
        let (statistics, count) = (&collector.statistics, collector.statistics.len());
        if count == 0 || of_data.iter().any(|guard| guard.mentions_any(symbols)) {
            return None;
        }
        let magnitudes = statistics
            .iter()
            .map(|statistic| statistic.apply(Func::Abs));
        let outputs: Vec<Expr> = statistics
            .iter()
            .cloned()
            .chain(magnitudes)
            .chain(of_data)
            .collect();
        let sums = RowMean::plain(Tape::compile(&outputs, columns), 2 * count)
            .means(&[], rows)
            .ok()?;
        let names: Vec<Name> = (0..count).map(statistic_name).collect();
        Some(Self {
            tape: RowMean::tape(domain, &[vec![mean], of_point].concat(), &names).ok()?,
            means: (0..count)
                .map(|index| Ball::new(sums[index], ROUNDING * sums[count + index]))
                .collect(),
            n: domain.dimension,
        })
    }

    /// The mean and its gradient, unless the statistics cancel too far to give them.
    pub(crate) fn eval(&self, point: &[f64]) -> Option<Vec<Ball>> {
        let inputs: Vec<Ball> = point
            .iter()
            .map(|value| Ball::exact(*value))
            .chain(self.means.clone())
            .collect();
        let mut values = self.tape.eval(&inputs);
        let guards = values.split_off(self.n + 1);
        let is_sound =
            values.iter().all(Real::is_valid) && guards.iter().all(|guard| guard.mid() > 0.0);
        (is_sound && values[0].radius() < 1e-10).then_some(values)
    }
}
