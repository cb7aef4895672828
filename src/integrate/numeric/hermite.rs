//! Polynomials against the exponential of a quadratic, which a product of Gauss–Hermite rules integrates exactly.

use std::f64::consts::LN_2;

use super::failure::{Failure, Outcome};
use super::integrand::{Integrand, Purpose};
use super::problem::{Integrals, Problem, Scaling, is_real_line};
use crate::budget;
use crate::expr::Expr;
use crate::numeric::gauss;
use crate::real::Real;
use crate::simplify::logspace::Scaled;
use crate::tape::enclosure::{Disc, Enclosure};
use crate::tape::{Runner, Tape};

/// The most variables of a product rule. Each multiplies the nodes by five.
const MAX_VARIABLES: usize = 6;
/// After so many nodes, the integral asks whether it has been stopped.
const NODES_PER_CHECK: usize = 64;

/// The gradient at zero of the first log density, and then its Hessian, if all the log densities are quadratic.
pub(super) fn quadratic(problem: &Problem) -> Option<Tape> {
    let variables = problem.variable_names();
    let is_whole_space = problem.variables.iter().all(is_real_line);
    if !problem.is_polynomial || !is_whole_space || variables.len() > MAX_VARIABLES {
        return None;
    }

    let densities: Vec<Scaled> = problem.densities.iter().map(Scaled::of).collect();
    let is_quadratic = |density: &Scaled| {
        !density.mantissa.mentions_any(&variables)
            && density.log_scale.degree(&variables) == Some(2)
    };
    if !densities.iter().all(is_quadratic) {
        return None;
    }

    let gradient_of = |expr: &Expr| -> Vec<Expr> {
        variables
            .iter()
            .map(|name| expr.derivative_or_undefined(name))
            .collect()
    };
    let gradient = gradient_of(&densities[0].log_scale);
    let hessian: Vec<Expr> = gradient.iter().flat_map(gradient_of).collect();

    let is_variable = |name: &str| variables.iter().any(|variable| &**variable == name);
    let at_zero = |expr: &Expr| expr.substitute(|name| is_variable(name).then(|| 0.into()));
    let outputs: Vec<Expr> = gradient.iter().chain(&hessian).map(at_zero).collect();
    Some(Tape::compile(&outputs, &problem.names))
}

/// A normal density as a chain: variable k, given those before it, has the precision `precision[k][k]`, and the mean
/// (`linear[k]` − Σ_(j<k) `precision[k][j]` x_j) over that.
struct Chain<R> {
    linear: Vec<R>,
    precision: Vec<Vec<R>>,
}

impl<R: Real> Chain<R> {
    /// By Gaussian elimination from the last variable, given the outputs of [`quadratic`] for `d` variables.
    fn new(mut coefficients: Vec<R>, d: usize) -> Outcome<Self> {
        let hessian = coefficients.split_off(d);
        let negated = |row: &[R]| row.iter().map(|entry| -entry.clone()).collect();
        let mut precision: Vec<Vec<R>> = hessian.chunks(d).map(negated).collect();
        let mut linear = coefficients;

        for k in (0..d).rev() {
            let pivot = precision[k].clone();
            if !pivot[k].sign().ok_or(Failure::Undefined)?.is_gt() {
                return Err(Failure::Diverges);
            }
            for i in 0..k {
                let factor = pivot[i].clone() / &pivot[k];
                linear[i] = linear[i].clone() - factor.clone() * &linear[k];
                for (entry, in_pivot) in precision[i].iter_mut().zip(&pivot) {
                    *entry = entry.clone() - factor.clone() * in_pivot;
                }
            }
        }
        Ok(Self { linear, precision })
    }

    /// The mean of the variable that follows the `earlier` ones.
    fn mean(&self, earlier: &[R]) -> R {
        let k = earlier.len();
        let pairs = self.precision[k].iter().zip(earlier);
        let pull = self.linear[k].total(pairs.map(|(entry, x)| entry.clone() * x));
        (self.linear[k].clone() - pull) / &self.precision[k][k]
    }
}

/// A node of the rule in one standard normal variable.
struct Node<R> {
    place: R,
    /// The logarithm of its weight over the standard normal density there, which the integrand has already.
    log_weight: R,
}

/// The product rule for one normal density.
struct ProductRule<R> {
    chain: Chain<R>,
    /// Each variable's standard deviation, given those before it.
    deviations: Vec<R>,
    /// The logarithm of their product.
    log_volume: R,
    /// The middle one comes first.
    nodes: Vec<Node<R>>,
}

impl<R: Real> ProductRule<R> {
    fn new(chain: Chain<R>) -> Self {
        let diagonal = chain.precision.iter().enumerate().map(|(k, row)| &row[k]);
        let deviations: Vec<R> = diagonal.map(|precision| precision.sqrt().recip()).collect();

        let mut nodes = Vec::new();
        for (place, weight) in gauss::hermite::<R>() {
            let log_weight = (weight * (R::pi() * 2.0).sqrt()).ln() + place.square() * 0.5;
            nodes.push(Node { place, log_weight });
        }
        let middle = nodes.len() / 2;
        nodes.rotate_left(middle);

        Self {
            log_volume: deviations[0].total(deviations.iter().map(Real::ln)),
            chain,
            deviations,
            nodes,
        }
    }

    fn len(&self) -> usize {
        self.nodes.len().pow(self.deviations.len() as u32)
    }

    /// A tape's inputs at one node: the fixed symbols, the variables, and the logarithm of the node's weight over
    /// exp(`log_scale`). Node 0 is the mode.
    fn inputs(&self, fixed: &[R], index: usize, log_scale: f64) -> Vec<R> {
        let mut inputs = fixed.to_vec();
        let mut log_weight = self.log_volume.clone() - log_scale;

        // Each digit of the index chooses one variable's node.
        let mut digits = index;
        for deviation in &self.deviations {
            let node = &self.nodes[digits % self.nodes.len()];
            digits /= self.nodes.len();

            let mean = self.chain.mean(&inputs[fixed.len()..]);
            inputs.push(mean + deviation.clone() * &node.place);
            log_weight = log_weight + &node.log_weight;
        }

        inputs.push(log_weight);
        inputs
    }
}

/// The integrals of the components. `quadratic` is the tape that [`quadratic`] gave.
pub(super) fn integrate<R: Real>(
    integrand: &Integrand,
    quadratic: &Tape,
    fixed: &[R],
    scaling: Scaling,
) -> Outcome<Integrals<R>> {
    let d = integrand.variables();
    let rule = ProductRule::new(Chain::new(quadratic.eval(fixed), d)?);
    let mut runner = Runner::new(integrand.tape(Purpose::Whole, &vec![None; d])?, fixed);
    let first_weight = integrand.densities();
    let first_component = first_weight + integrand.weights;

    // The term at the mode is taken by a disc, whose exponent does not overflow.
    let mut log_scale = 0.0;
    if scaling == Scaling::ByMass {
        let inputs = rule.inputs(fixed, 0, 0.0);
        let mode: Vec<Disc> = inputs[fixed.len()..]
            .iter()
            .map(|input| Disc::number(input.mid()))
            .collect();
        let log_term = runner.enclose(&mode)[first_weight].log2_bound() * LN_2;
        if log_term.is_finite() {
            log_scale = log_term;
        }
    }

    let mut values = vec![R::exact(0.0); integrand.components];
    for index in 0..rule.len() {
        if (index + 1) % NODES_PER_CHECK == 0 && budget::is_stopped() {
            return Err(Failure::Exhausted);
        }

        runner.run(&rule.inputs(fixed, index, log_scale));
        let density_sign = runner.output(0).sign().ok_or(Failure::Undefined)?;
        if density_sign.is_lt() {
            return Err(Failure::Negative);
        }
        for (sum, term) in values.iter_mut().zip(runner.outputs_from(first_component)) {
            *sum = sum.clone() + term;
        }
    }

    if !values.iter().all(Real::is_valid) {
        return Err(Failure::Undefined);
    }
    Ok(Integrals { values, log_scale })
}
