//! The moments of a density that is known through its quantile function x = Q(z), as integrals over z.
//!
//! A derivative with x held fixed is ∂_i − (Q_i/Q_z) ∂_z there, so no formula needs the inverse of Q.

use crate::algebra::{Algebra, Exact};
use crate::definition::{Distribution, Domain};
use crate::expr::{BinderKind, Expr, Name};
use crate::geometry::recipe::Moment;
use crate::integrate::Weight;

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
    let in_z = Expr::symbol(&z.symbol_name()?);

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
    let integrand = algebra.product(scores.iter().map(score)) * rest * (density * slope);
    bound.close(integrand).known()
}
