//! The refusal of a design that leaves the metric singular at every point.

use crate::budget;
use crate::data::Design;
use crate::error::{Cause, Error, Result};
use crate::export::derive::pullback::Pullback;
use crate::expr::Expr;
use crate::geometry::Part;
use crate::geometry::rank::eliminate;
use crate::real::{Ball, Big, Real};
use crate::tape::{Tape, datum};

/// Columns that this many bits cannot tell from dependent are taken to be so.
const RANK_BITS: usize = 256;

/// Refuses a `design` whose metric is singular at every point: it has too few rows, or the columns of a linear
/// predictor depend on each other.
pub(super) fn require_independent_columns(pullback: &Pullback<'_>, design: &Design) -> Result<()> {
    let domain = pullback.whole;
    let parameters = domain.parameters();
    let singular = |reason: &str| {
        let message = format!("the metric is singular at every point, since {reason}");
        Err(Error::nonexistent(message).caused_by(Cause::Singular))
    };

    if design.rows.len().saturating_mul(pullback.rank()) < domain.dimension {
        return singular("the design has too few distinct rows");
    }

    let is_linear = |slope: &Expr| {
        slope
            .symbols()
            .iter()
            .all(|name| domain.covariates.contains(name))
    };
    let columns: Vec<usize> = (0..parameters.len())
        .filter(|i| is_linear(&pullback.slopes[*i]))
        .collect();
    let gram = Gram {
        pullback,
        design,
        columns,
    };
    if gram.may_be_singular::<Ball>()?
        && Big::with_bits(RANK_BITS, || gram.may_be_singular::<Big>())?
    {
        return singular("some columns of the design depend on the others");
    }
    Ok(())
}

/// The inner products, over a design, of the slopes of some parameters. Those in different predictors have none.
struct Gram<'a> {
    pullback: &'a Pullback<'a>,
    design: &'a Design,
    /// The parameters, whose slopes have only covariates in them.
    columns: Vec<usize>,
}

impl Gram<'_> {
    fn may_be_singular<R: Real>(&self) -> Result<bool> {
        let n = self.columns.len();
        let slopes: Vec<Expr> = self
            .columns
            .iter()
            .map(|i| self.pullback.slopes[*i].clone())
            .collect();
        let tape = Tape::compile(&slopes, &self.pullback.whole.covariates);
        let owners = self.pullback.owners(&self.columns);

        let mut values: Vec<Vec<R>> = Vec::new();
        for row in &self.design.rows {
            budget::check()?;
            let read = |value: &f64| datum(*value, self.design.is_typed);
            values.push(tape.eval(&row.covariates.iter().map(read).collect::<Vec<R>>()));
        }

        let zero = R::exact(0.0);
        let gram = Part::METRIC.shape().fill_field(n, &zero, |at| {
            if owners[at[0]] != owners[at[1]] || budget::is_stopped() {
                return zero.clone();
            }
            zero.total(values.iter().map(|row| row[at[0]].clone() * &row[at[1]]))
        });
        budget::check()?;
        Ok(n > 0 && eliminate(&gram).is_ok_and(|found| found.signature.rank < n))
    }
}
