//! What the routes and their verification both ask of a distribution's support.

use crate::definition::{Distribution, Variable};
use crate::expr::{Expr, Name};
use crate::numeric::Random;
use crate::real::{Ball, Real};
use crate::tape::Tape;

/// A range with no upper end is drawn from over this length. With no lower end either, that is centred on zero.
const LENGTH_UPWARDS: f64 = 6.0;
/// A range that has only an upper end is drawn from over this length.
const LENGTH_DOWNWARDS: f64 = 4.0;

/// In fewer variables adaptive quadrature is fast enough, and in more a product rule is not.
const PRODUCT_RULE_VARIABLES: usize = 3;

/// A random place in the range of `variable`, given the `values` of `names`, among which are the earlier variables.
pub(crate) fn draw(
    variable: &Variable,
    names: &[Name],
    values: &[Ball],
    random: &mut Random,
) -> Ball {
    let value = |end: &Expr| Tape::compile(std::slice::from_ref(end), names).eval(values)[0].mid();
    let [low, high] = variable
        .bounds
        .each_ref()
        .map(|end| end.as_ref().map(value));

    let low = match (low, high) {
        (Some(low), _) => low,
        (None, Some(high)) => high - LENGTH_DOWNWARDS,
        (None, None) => -LENGTH_UPWARDS / 2.0,
    };
    let high = high.unwrap_or(low + LENGTH_UPWARDS);

    let x = random.between(low, high);
    Ball::exact(if variable.is_discrete { x.round() } else { x })
}

/// Whether a plain product of one-dimensional rules should check this distribution's g and T, in place of adaptive
/// quadrature. The density must be smooth and normalised.
pub(crate) fn suits_product_rule(distribution: &Distribution) -> bool {
    let variables = &distribution.variables;
    variables.len() == PRODUCT_RULE_VARIABLES
        && variables.iter().all(|variable| !variable.is_discrete)
        && !distribution.normalize
        && distribution.density.switches().is_empty()
}
