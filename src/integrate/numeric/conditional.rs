//! A last variable that is normal given the others, as a regression's response is. A few nodes integrate it exactly.

use super::failure::{Failure, Outcome};
use super::marks::Mark;
use super::walk::Walk;
use super::{Offset, Problem};
use crate::algebra::Algebra;
use crate::expr::Expr;
use crate::numeric::gauss::{Measure, Rule};
use crate::real::{Field, Real};
use crate::simplify::logspace::Scaled;

/// The rule is exact for polynomials of degree eleven, and no product of scores has more than eight.
const NODES: usize = 6;
const BUDGET: i64 = 20_000;

pub(super) struct Normal {
    pub mean: Expr,
    /// The reciprocal of the variance.
    pub precision: Expr,
}

/// The distribution of the last of several variables given the others, if it is normal. `marks` are that variable's.
pub(super) fn normal(problem: &Problem, marks: &[Mark]) -> Option<Normal> {
    let ([_, .., last], [density]) = (&problem.variables[..], &problem.densities[..]) else {
        return None;
    };
    let is_line = !last.is_discrete && last.bounds.iter().all(Option::is_none);
    let Scaled {
        mantissa,
        log_scale,
    } = (problem.is_polynomial && is_line).then(|| Scaled::of(density))?;
    if mantissa.mentions(&last.name)
        || log_scale.degree(std::slice::from_ref(&last.name)) != Some(2)
    {
        return None;
    }

    // A centre that the density names is the better spelling, since the distance from it then cancels exactly.
    let slope = log_scale.derivative(&last.name);
    let precision = -slope.derivative(&last.name).replace(&last.name, &0.into());
    let is_mean = |place: &&Expr| {
        Algebra::new(BUDGET)
            .import(&slope.replace(&last.name, place))
            .is_zero()
    };
    let named = marks.iter().map(|mark| &mark.place).find(is_mean);
    let mean = named
        .cloned()
        .unwrap_or_else(|| slope.replace(&last.name, &0.into()) / &precision);
    Some(Normal { mean, precision })
}

/// The weights and the components, integrated over the last variable, whose only mark is its mean.
pub(super) fn integrate<R: Real>(
    walk: &mut Walk<'_, R>,
    log_deviation: &R,
    log_jacobian: &R,
) -> Outcome<Vec<R>> {
    if !log_deviation.is_valid() {
        return Err(Failure::Undefined);
    }

    let rule = Rule::<R>::get(Measure::Normal, NODES);
    let log_scale = (R::pi() * 2.0).ln() * 0.5 + log_deviation + log_jacobian;
    let mut sums = vec![R::exact(0.0); walk.integrator.weights + walk.integrator.components];
    for (node, log_weight) in rule.nodes.iter().zip(&rule.log_weights) {
        let side = Some(Offset {
            mark: 0,
            direction: node.mid_sign() as i8,
        });
        let log_jacobian = node.square() * 0.5 + log_weight + &log_scale;
        walk.within(side, node.abs().ln() + log_deviation, |walk| {
            walk.add_integrand(log_jacobian, &mut sums)
        })?;
    }
    Ok(sums)
}
