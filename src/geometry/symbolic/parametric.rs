//! The moments of a density that has no closed form itself, as integrals of products of its scores.
//!
//! One that is known through its quantile function x = Q(z) is integrated over z. A derivative with x held fixed is
//! ∂_i − (Q_i/Q_z) ∂_z there, so no formula needs the inverse of Q. One that is itself an integral or a sum has no
//! standard form to look for, and is integrated over z = x.

use indexmap::IndexMap;

use crate::algebra::{Algebra, Exact};
use crate::definition::{Distribution, Domain, Variable};
use crate::expr::{Binder, BinderKind, Constant, Expr, Name};
use crate::geometry::recipe::Moment;
use crate::integrate::Weight;
use crate::real::Field;
use crate::simplify::logspace::Scaled;

/// `None` unless the density of `distribution` is of those kinds, and `moment` is a plain expectation.
pub(super) fn moment<'a>(
    algebra: &'a Algebra,
    domain: &Domain,
    distribution: &Distribution,
    moment: &Moment,
) -> Option<Exact<'a>> {
    let Moment { weight, scores } = moment;
    let [variable] = &distribution.variables[..] else {
        return None;
    };
    let is_plain = weight.power.is_one() && weight.second_power.is_zero();
    if distribution.normalize || !is_plain {
        return None;
    }

    let inversion = distribution
        .density
        .inversion_at(&variable.name)
        .filter(|_| !variable.is_discrete);
    let function = match &inversion {
        Some(inversion) => inversion.function.clone(),
        None => identity(distribution, variable)?,
    };
    let kind = if variable.is_discrete {
        BinderKind::Sum
    } else {
        BinderKind::Integral
    };
    let bound = algebra.bound_symbol(kind, [function.low, function.high], 0);
    let z = bound.symbol;
    let in_z = bound.tree()?;

    let quantile = algebra.import(&function.body.replace(&function.variable, &in_z));
    let slope = quantile.derivative(z);
    let density = match &inversion {
        Some(inversion) => distribution
            .density
            .with_part_replaced(&inversion.root, &in_z),
        None => distribution.density.clone(),
    };
    let density = algebra.import_with(&density, std::slice::from_ref(&variable.name), &[quantile]);
    let log_density = density.log();

    let at_fixed_x = |value: Exact<'a>, index: &usize| {
        let parameter = algebra.symbol(&domain.symbols[*index].name);
        match quantile.derivative(parameter) {
            speed if speed.is_zero() => value.derivative(parameter),
            speed => value.derivative(parameter) - value.derivative(z) * speed / slope,
        }
    };
    let score = |indices: &Vec<usize>| indices.iter().fold(log_density, at_fixed_x);

    let [log_p, log_q] = Weight::LOGS.map(Name::from);
    let names = [log_p, log_q, variable.name.clone()];
    let rest = algebra.import_with(&weight.rest, &names, &[log_density, log_density, quantile]);
    let factors: Vec<Exact<'a>> = scores
        .iter()
        .map(score)
        .chain([rest * (density * slope)])
        .collect();
    if factors.iter().any(Field::is_zero) {
        return Some(algebra.number(0));
    }

    // Location and scale leave each factor, and the product of what is left is not multiplied out.
    let coefficients: Vec<Exact<'a>> = factors.iter().map(|own| bound.coefficient(*own)).collect();
    let standard: Vec<Exact<'a>> = factors
        .iter()
        .zip(&coefficients)
        .map(|(own, by)| *own / *by)
        .collect();
    let mut powers: IndexMap<Expr, i64> = IndexMap::new();
    for factor in &standard {
        *powers.entry(factor.to_expr()?).or_default() += 1;
    }

    let written = Expr::product(powers.iter().map(|(factor, power)| factor.pow(*power)));
    let integral = bound.close(algebra.product(standard), Some(written));
    (integral * algebra.product(coefficients)).known()
}

/// x = z over the support, if the density has a binder in `variable` outside any exponential, and no kink.
fn identity(distribution: &Distribution, variable: &Variable) -> Option<Binder> {
    let outside = Distribution {
        density: Scaled::of(&distribution.density).mantissa,
        ..distribution.clone()
    };
    let infinity = Expr::from(Constant::Infinity);
    let [low, high] = variable.bounds.clone();

    let is_smooth = !distribution
        .density
        .switches()
        .iter()
        .any(|own| own.mentions(&variable.name));
    (is_smooth && outside.is_nested()).then(|| Binder {
        kind: BinderKind::Integral,
        variable: variable.name.clone(),
        low: low.unwrap_or_else(|| -&infinity),
        high: high.unwrap_or(infinity),
        body: Expr::symbol(&variable.name),
    })
}
