//! A density of several variables, all but one of which can be integrated in closed form.
//!
//! That is the rule in a regression on a random input: the response is summed or integrated, and the input is left.

use super::chart::{Chart, Density};
use crate::algebra::{Algebra, Exact};
use crate::definition::{Distribution, Variable};
use crate::expr::Expr;
use crate::integrate::exact::{Conditions, Measure};

pub(super) struct Joint {
    density: Expr,
    /// The variable that is left.
    pub outer: Variable,
    inner: Vec<Variable>,
    /// The density of that variable.
    pub marginal: Expr,
}

impl Joint {
    /// Each way to leave one variable whose marginal density has a closed form, in the order of the variables.
    pub(super) fn candidates(algebra: &Algebra, distribution: &Distribution) -> Vec<Self> {
        let names = distribution.names();
        let leaving = |place: usize| {
            let mut inner = distribution.variables.clone();
            let outer = inner.remove(place);
            if outer
                .bounds
                .iter()
                .flatten()
                .any(|end| end.mentions_any(&names))
            {
                return None;
            }

            let measure = Measure::new(algebra, &distribution.density, &inner);
            Some(Self {
                density: distribution.density.clone(),
                marginal: unconditionally(&measure, &[])?.to_expr()?,
                outer,
                inner,
            })
        };
        (0..names.len()).filter_map(leaving).collect()
    }

    /// The mean over the inner variables of the product of the scores in `parameters`, as a function of z.
    pub(super) fn conditional_moment<'a>(
        &self,
        density: &Density<'a>,
        chart: &Chart<'a>,
        parameters: &[Exact<'a>],
    ) -> Option<Exact<'a>> {
        let algebra = density.algebra;
        let x = chart.x.to_plain_expr()?;
        let in_z = |expr: &Expr| expr.replace(&self.outer.name, &x);

        let mut inner = self.inner.clone();
        for end in inner
            .iter_mut()
            .flat_map(|own| own.bounds.iter_mut().flatten())
        {
            *end = in_z(end);
        }
        let formula = in_z(&self.density);
        let joint = Chart {
            log_density: algebra.import(&formula.log()),
            ..*chart
        };

        // The chart's density has been divided by the total, and the one that was typed has not.
        let log_marginal = density.at(&density.formula.log(), chart.x);
        let log_mass = log_marginal - chart.log_density;
        let score = |own: &Exact<'a>| joint.score(*own) - log_mass.derivative(*own);
        let scores: Vec<Exact<'a>> = parameters.iter().map(score).collect();

        let integral = unconditionally(&Measure::new(algebra, &formula, &inner), &scores)?;
        (integral / log_marginal.exp()).known()
    }
}

/// The integral, if it has a closed form that holds throughout the ranges.
fn unconditionally<'a>(measure: &Measure<'a>, factors: &[Exact<'a>]) -> Option<Exact<'a>> {
    let conditions = Conditions::default();
    let integral = measure.integral(factors, &conditions).known()?;
    conditions.is_empty().then_some(integral)
}
