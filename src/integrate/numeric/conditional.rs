//! A last variable that is normal given the others, as a regression's response is. A Gauss–Hermite rule of a few nodes
//! integrates it exactly.

use super::breakpoints::{Breakpoint, Layout, Offset};
use super::evaluator::Evaluator;
use super::failure::{Failure, Outcome};
use super::problem::{Problem, is_real_line};
use crate::algebra::Algebra;
use crate::expr::Expr;
use crate::numeric::gauss::{Measure, Rule};
use crate::real::{Field, Real};
use crate::simplify::logspace::Scaled;

/// The rule is exact for polynomials of degree eleven, and no product of scores has more than eight. The number is
/// even, so that no node is at the mean, whose distance from it has no logarithm.
const NODES: usize = 6;
/// The operations on terms that may be spent on showing that a place is the mean.
const MEAN_BUDGET: i64 = 20_000;

/// If the last of several variables is normal given the others, makes its mean its only breakpoint, and returns the
/// reciprocal of its variance.
pub(super) fn centre_on_mean(problem: &Problem, layout: &mut Layout) -> Option<Expr> {
    let [_, .., last] = &problem.variables[..] else {
        return None;
    };
    let [density] = &problem.densities[..] else {
        return None;
    };
    if !problem.is_polynomial || !is_real_line(last) {
        return None;
    }

    let name = &last.name;
    let density = Scaled::of(density);
    let degree = density.log_scale.degree(std::slice::from_ref(name));
    if density.mantissa.mentions(name) || degree != Some(2) {
        return None;
    }
    let slope = density.log_scale.derivative_or_undefined(name);
    let precision = -slope.derivative_or_undefined(name).replace(name, &0.into());

    // A centre that the density names is the better spelling, since the distance from it then cancels exactly.
    let is_mean = |breakpoint: &&Breakpoint| {
        let slope_there = slope.replace(name, &breakpoint.place);
        Algebra::new(MEAN_BUDGET).import(&slope_there).is_zero()
    };
    let breakpoints = layout.breakpoints.last_mut()?;
    let mean = match breakpoints.iter().find(is_mean) {
        Some(named) => named.place.clone(),
        None => slope.replace(name, &0.into()) / &precision,
    };

    *breakpoints = vec![Breakpoint::centre(mean)];
    Some(precision)
}

/// The weights and the components, integrated over the last variable, whose only breakpoint is its mean.
pub(super) fn integrate<R: Real>(
    evaluator: &mut Evaluator<'_, R>,
    log_deviation: &R,
    log_jacobian: &R,
) -> Outcome<Vec<R>> {
    if !log_deviation.is_valid() {
        return Err(Failure::Undefined);
    }

    let rule = Rule::<R>::get(Measure::Normal, NODES);
    let log_scale = (R::pi() * 2.0).ln() * 0.5 + log_deviation + log_jacobian;
    let mut sums = vec![R::exact(0.0); evaluator.integrand.outputs()];
    for (node, log_weight) in rule.nodes.iter().zip(&rule.log_weights) {
        let offset = Offset {
            breakpoint: 0,
            direction: node.mid_sign() as i8,
        };
        let log_distance = node.abs().ln() + log_deviation;

        // The rule has the standard normal density in its weights, and so does the integrand.
        let log_jacobian = node.square() * 0.5 + log_weight + &log_scale;
        evaluator.with_variable(Some(offset), log_distance, |evaluator| {
            evaluator.add_values(log_jacobian, &mut sums)
        })?;
    }
    Ok(sums)
}
