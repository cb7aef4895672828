//! The moments of a density that is known through its quantile function x = Q(z), as integrals over z.
//!
//! A derivative with x held fixed is ∂_i − (Q_i/Q_z) ∂_z there, so no formula needs the inverse of Q.

use indexmap::IndexMap;

use crate::algebra::{Algebra, Exact};
use crate::definition::{Distribution, Domain};
use crate::expr::{BinderKind, Expr, Name};
use crate::geometry::recipe::Moment;
use crate::integrate::Weight;
use crate::real::Field;

/// `None` unless the density of `distribution` inverts a function, and `moment` is a plain expectation.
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
    if variable.is_discrete || distribution.normalize || !is_plain {
        return None;
    }

    let inversion = distribution.density.inversion_at(&variable.name)?;
    let function = &inversion.function;
    let ends = [function.low.clone(), function.high.clone()];
    let bound = algebra.bound_symbol(BinderKind::Integral, ends, 0);
    let z = bound.symbol;
    let in_z = bound.tree()?;

    let quantile = algebra.import(&function.body.replace(&function.variable, &in_z));
    let slope = quantile.derivative(z);
    let density = distribution
        .density
        .with_part_replaced(&inversion.root, &in_z);
    let density = algebra.import_with(&density, std::slice::from_ref(&variable.name), &[quantile]);
    let log_density = density.log();

    let at_fixed_x = |value: Exact<'a>, index: &usize| {
        let parameter = algebra.symbol(&domain.symbols[*index].name);
        value.derivative(parameter) - value.derivative(z) * quantile.derivative(parameter) / slope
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
    let coefficients: Vec<Exact<'a>> = factors.iter().map(|own| own.factor_free_of(z)).collect();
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
