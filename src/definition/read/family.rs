//! Calls such as `normal_pdf(x, m, 1)` and `gamma_cdf(x, a, 1)`, which stand for a function of a family in the catalogue.

use super::cdfs;
use super::law::accumulated;
use crate::definition::catalogue;
use crate::definition::distribution::Variable;
use crate::definition::file::ModelFile;
use crate::definition::site::Site;
use crate::definition::source::Definition;
use crate::error::{Error, Result};
use crate::expr::{Comparison, Expr, Func};
use crate::tape::constant_sign;

/// A function that every family has.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Function {
    Density,
    Cdf,
}

/// The family and its function, if `name` is such a call.
fn split(name: &str) -> Option<(&str, Function)> {
    let of_density = name
        .strip_suffix("_pdf")
        .map(|family| (family, Function::Density));
    of_density.or_else(|| Some((name.strip_suffix("_cdf")?, Function::Cdf)))
}

pub(super) fn is_call(name: &str) -> bool {
    split(name).is_some()
}

/// The call of `name`, if that is a family's function, in a model that has the variables `outer`. Its arguments are the
/// family's variables, and then its parameters and constants. Off the support, a density is 0, and a cdf 0 or 1.
pub(super) fn call(name: &str, arguments: &[Expr], outer: &[Variable]) -> Result<Option<Expr>> {
    match split(name) {
        // The language has the standard `normal_cdf` itself.
        Some(_) if Func::arity_of(name).is_some_and(|own| own.contains(&arguments.len())) => {
            Ok(None)
        }
        Some((family, function)) => meaning(name, family, function, arguments, outer).map(Some),
        None => Ok(None),
    }
}

fn meaning(
    name: &str,
    family: &str,
    function: Function,
    arguments: &[Expr],
    outer: &[Variable],
) -> Result<Expr> {
    let definition = Definition::read(&ModelFile::from_toml(&catalogue::text(family)?)?)?;
    let Some(distribution) = definition.distribution().filter(|own| !own.normalize) else {
        let message = format!("`{family}` has no density in closed form");
        return Err(Error::input(message));
    };

    let names = [distribution.names(), definition.domain.names()].concat();
    if names.len() != arguments.len() {
        return Err(Error::input(format!(
            "`{name}` takes {} arguments ({}), not {}",
            names.len(),
            names.join(", "),
            arguments.len()
        )));
    }
    let at_arguments = |expr: &Expr| expr.replace_all(names.iter().map(|n| &**n).zip(arguments));

    let formula = match (function, &distribution.variables[..]) {
        (Function::Density, _) => distribution.density.clone(),
        (Function::Cdf, [variable]) => cdfs::listed(family)
            .unwrap_or_else(|| accumulated(&distribution.density, variable, &definition.domain)),
        (Function::Cdf, _) => {
            return Err(Error::input(format!(
                "`{family}` has several variables, and so has no `{name}`"
            )));
        }
    };

    // A number among the arguments may lie at a removable point, as a shape of 0 does.
    let numbers = std::iter::zip(names.clone(), arguments.to_vec())
        .skip(distribution.variables.len())
        .filter(|(_, value)| value.symbols().is_empty());
    let site = Site::of_values(&definition.domain, numbers);
    let Some(regular) = site.regular_value(&formula) else {
        let message = format!("`{name}` divides by zero at these arguments");
        return Err(Error::input(message));
    };

    let mut value = at_arguments(&regular);
    for (variable, x) in distribution.variables.iter().zip(arguments) {
        let ends = variable
            .bounds
            .each_ref()
            .map(|end| end.as_ref().map(at_arguments));
        value = function.extended(ends, variable.is_discrete, x, outer, value);
    }
    Ok(value)
}

impl Function {
    /// `value`, made constant where `x` passes one of `ends`, unless the `outer` model's support keeps it from doing so.
    fn extended(
        self,
        ends: [Option<Expr>; 2],
        is_discrete: bool,
        x: &Expr,
        outer: &[Variable],
        mut value: Expr,
    ) -> Expr {
        let outer_variable = outer.iter().find(|own| x.as_symbol() == Some(&own.name));

        for (side, beyond) in [Comparison::Less, Comparison::Greater].iter().enumerate() {
            let Some(end) = &ends[side] else {
                continue;
            };
            let is_within = |outer_end: &Expr| {
                outer_end == end
                    || constant_sign(&(outer_end - end)).is_some_and(|sign| !beyond.holds(sign))
            };

            let outer_end = outer_variable.and_then(|variable| variable.bounds[side].as_ref());
            let is_top_of_cdf = self == Self::Cdf && side == 1;
            if is_top_of_cdf && is_discrete {
                value = Expr::branch(x, Comparison::AtLeast, end, 1.into(), value);
            } else if !outer_end.is_some_and(is_within) {
                value = Expr::branch(x, *beyond, end, i32::from(is_top_of_cdf).into(), value);
            }
        }
        value
    }
}
