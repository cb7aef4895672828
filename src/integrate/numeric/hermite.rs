//! Polynomials against the exponential of a quadratic, which a Gauss–Hermite rule integrates exactly.

use std::f64::consts::LN_2;

use super::failure::{Failure, Outcome};
use super::{Integrals, Integrator, Problem, Purpose};
use crate::expr::{Expr, Name};
use crate::numeric::gauss::hermite;
use crate::real::Real;
use crate::simplify::logspace::Scaled;
use crate::tape::enclosure::{Disc, Enclosure};
use crate::tape::{Runner, Tape};

const MAX_VARIABLES: usize = 6;

/// The gradient at zero of the first log density, and then its Hessian, if all the log densities are quadratic.
pub(super) fn quadratic(problem: &Problem) -> Option<Tape> {
    let variables: Vec<Name> = problem
        .variables
        .iter()
        .map(|variable| variable.name.clone())
        .collect();
    let is_space = problem
        .variables
        .iter()
        .all(|variable| !variable.is_discrete && variable.bounds.iter().all(Option::is_none));
    let is_quadratic = |density: &Scaled| {
        !density.mantissa.mentions_any(&variables)
            && density.log_scale.degree(&variables) == Some(2)
    };
    let scaled: Vec<Scaled> =
        (problem.is_polynomial && is_space && variables.len() <= MAX_VARIABLES)
            .then(|| problem.densities.iter().map(Scaled::of).collect())?;
    let gradient: Vec<Expr> = scaled.iter().all(is_quadratic).then(|| {
        variables
            .iter()
            .map(|name| scaled[0].log_scale.derivative(name))
            .collect()
    })?;
    let hessian = gradient
        .iter()
        .flat_map(|slope| variables.iter().map(|name| slope.derivative(name)));
    let at_zero = |expr: Expr| {
        expr.substitute(|name| {
            variables
                .iter()
                .any(|variable| &**variable == name)
                .then(|| 0.into())
        })
    };
    Some(Tape::compile(
        &gradient
            .iter()
            .cloned()
            .chain(hessian)
            .map(at_zero)
            .collect::<Vec<_>>(),
        &problem.names,
    ))
}

pub(super) fn integrate<R: Real>(
    integrator: &Integrator,
    quadratic: &Tape,
    fixed: &[R],
    rescales: bool,
) -> Outcome<Integrals<R>> {
    let d = integrator.problem.variables.len();
    let rule = hermite::<R>();
    let densities = integrator.problem.densities.len();
    let mut coefficients = quadratic.eval(fixed);
    let mut precision: Vec<Vec<R>> = coefficients
        .split_off(d)
        .chunks(d)
        .map(|row| row.iter().map(|entry| -entry.clone()).collect())
        .collect();
    // Eliminating from the last variable leaves each one normal, given those before it.
    for k in (0..d).rev() {
        if !precision[k][k].sign().ok_or(Failure::Undefined)?.is_gt() {
            return Err(Failure::Diverges);
        }
        let pivot = precision[k].clone();
        for i in 0..k {
            let factor = pivot[i].clone() / &pivot[k];
            coefficients[i] = coefficients[i].clone() - factor.clone() * &coefficients[k];
            precision[i]
                .iter_mut()
                .zip(&pivot)
                .for_each(|(entry, own)| *entry = entry.clone() - factor.clone() * own);
        }
    }
    let deviations: Vec<R> = (0..d).map(|k| precision[k][k].sqrt().recip()).collect();
    let log_weights = rule
        .each_ref()
        .map(|(node, weight)| (weight.clone() * (R::pi() * 2.0).sqrt()).ln() + node.square() * 0.5);
    let log_volume = fixed[0].total(deviations.iter().map(Real::ln));

    // The fixed symbols, the variables at a node, and the logarithm of its weight. The first node is the mode.
    let node = |index: usize, log_scale: f64| {
        let mut inputs = fixed.to_vec();
        let mut log_jacobian = log_volume.clone() - log_scale;
        for k in 0..d {
            let choice = (index / rule.len().pow(k as u32) + 2) % rule.len();
            let pull = log_volume
                .total((0..k).map(|j| precision[k][j].clone() * &inputs[fixed.len() + j]));
            inputs.push(
                (coefficients[k].clone() - pull) / &precision[k][k]
                    + deviations[k].clone() * &rule[choice].0,
            );
            log_jacobian = log_jacobian + &log_weights[choice];
        }
        inputs.push(log_jacobian);
        inputs
    };

    let mut runner = Runner::new(integrator.tape(Purpose::Whole, &vec![None; d])?, fixed);
    let log_scale = if rescales {
        let mode: Vec<Disc> = node(0, 0.0)[fixed.len()..]
            .iter()
            .map(|input| Disc::number(input.mid()))
            .collect();
        Some(runner.enclose(&mode)[densities].log2_bound() * LN_2)
            .filter(|log| log.is_finite())
            .unwrap_or(0.0)
    } else {
        0.0
    };

    let mut values = vec![R::exact(0.0); integrator.components];
    for index in 0..rule.len().pow(d as u32) {
        runner.run(&node(index, log_scale));
        let outputs: Vec<R> = runner.outputs().cloned().collect();
        if outputs[0].sign().ok_or(Failure::Undefined)?.is_lt() {
            return Err(Failure::Negative);
        }
        values
            .iter_mut()
            .zip(&outputs[densities + integrator.weights..])
            .for_each(|(sum, term)| *sum = sum.clone() + term);
    }
    if values.iter().all(Real::is_valid) {
        Ok(Integrals { values, log_scale })
    } else {
        Err(Failure::Undefined)
    }
}
