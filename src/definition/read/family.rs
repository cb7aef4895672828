//! Calls such as `normal_pdf(x, m, 1)`, which stand for the density of a family in the catalogue.

use crate::definition::catalogue;
use crate::definition::distribution::Variable;
use crate::definition::file::ModelFile;
use crate::definition::site::Site;
use crate::definition::source::Definition;
use crate::error::{Error, Result};
use crate::expr::{Comparison, Expr};
use crate::tape::constant_sign;

/// What follows a family's name in the name of its density.
pub(super) const SUFFIX: &str = "_pdf";

/// The call of `function`, if it names a family's density, in a model that has these `variables`.
pub(super) fn call(
    function: &str,
    arguments: &[Expr],
    variables: &[Variable],
) -> Result<Option<Expr>> {
    let family = function.strip_suffix(SUFFIX);
    family
        .map(|family| density(family, arguments, variables))
        .transpose()
}

/// A family's density at `arguments`: its variables, then its parameters and constants. It is zero off its support.
fn density(family: &str, arguments: &[Expr], outer: &[Variable]) -> Result<Expr> {
    let definition = Definition::read(&ModelFile::from_toml(&catalogue::text(family)?)?)?;
    let Some(distribution) = definition.distribution().filter(|own| !own.normalize) else {
        let message = format!("`{family}` has no density in closed form");
        return Err(Error::input(message));
    };

    let names = [distribution.names(), definition.domain.names()].concat();
    if names.len() != arguments.len() {
        return Err(Error::input(format!(
            "`{family}_pdf` takes {} arguments ({}), not {}",
            names.len(),
            names.join(", "),
            arguments.len()
        )));
    }
    let at_arguments = |expr: &Expr| expr.replace_all(names.iter().map(|n| &**n).zip(arguments));

    // A number among the arguments may lie at a removable point, as a shape of 0 does.
    let numbers = std::iter::zip(names.clone(), arguments.to_vec())
        .skip(distribution.variables.len())
        .filter(|(_, value)| value.symbols().is_empty());
    let site = Site::of_values(&definition.domain, numbers);
    let Some(regular) = site.regular_value(&distribution.density) else {
        let message = format!("`{family}_pdf` divides by zero at these arguments");
        return Err(Error::input(message));
    };

    let mut density = at_arguments(&regular);
    for (variable, x) in distribution.variables.iter().zip(arguments) {
        let ends = variable
            .bounds
            .each_ref()
            .map(|end| end.as_ref().map(at_arguments));
        density = zero_beyond(ends, x, outer, density);
    }
    Ok(density)
}

/// `density`, made zero where `x` passes one of `ends`, unless the `outer` model's support keeps it from doing so.
fn zero_beyond(ends: [Option<Expr>; 2], x: &Expr, outer: &[Variable], mut density: Expr) -> Expr {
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
        if !outer_end.is_some_and(is_within) {
            density = Expr::branch(x, *beyond, end, 0.into(), density);
        }
    }
    density
}
