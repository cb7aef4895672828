//! Which forms an exported function tries, and in what order.
//!
//! A form is right wherever it accepts, whatever is chosen here. What is chosen decides where the function gives NaN,
//! how fast it is, and how long. So the choice is made by experiment, as in Herbie (Panchekha and others, 2015).
//! [`cascade`] takes these steps, and [`rows`] fewer for a sum over a design:
//!
//! 1. [`points`] are drawn from the function's [`space`], over twelve decades and at each place where it may cancel.
//! 2. The [`first`] form is the e-graph's best all round. A [`trial`] shows which points it refuses.
//! 3. For each of those, the [`search`] puts together a form from the [`recipes`] that serve each entry there.
//! 4. The forms that earn their length are kept, by [`selection`]. If points or [`gaps`] are left which more
//!    precision would serve, the extended form comes [`last`].
//!
//! Formulas that hold [`integrals`] are not searched, and always have the same forms.

mod cascade;
mod cost;
mod ends;
mod first;
mod gaps;
mod integrals;
mod last;
mod plain;
mod points;
mod recipes;
mod rows;
mod search;
mod selection;
mod shifts;
mod space;
mod task;
#[cfg(test)]
mod tests;
mod trial;

use super::bounds::Bounds;
use super::derive::Formulas;
use super::functions::Function;
use super::routine::Routine;
use crate::definition::Definition;
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::geometry::Part;
use integrals::Integrals;
pub(super) use integrals::add_unreduced;
use space::Space;
use task::Task;

const DIRECT_PURPOSE: &str = "The formulas, where their rounding errors are small.";

/// The routine that computes the `formulas` of `function`. `alpha` is a number or a name.
pub(super) fn routine(
    definition: &Definition,
    function: Function,
    alpha: &Expr,
    formulas: &Formulas,
) -> Result<Routine> {
    let space = Space::new(definition, function, alpha, formulas);
    let task = Task::new(function, formulas, &space);
    let mut conditions = space.condition_tests();

    // A standard density keeps its moments in range. A density's own value, and a normaliser, have no such bounds.
    let may_be_extreme =
        function.takes_variables() || definition.distribution().is_some_and(|own| own.normalize);

    let forms = if let Some(integrals) = Integrals::of(&task, may_be_extreme)? {
        conditions.extend(integrals.tests(&space));
        let bounds = match Part::Quantity(function.basis()).inverts_metric() {
            true => Bounds::Tight,
            false => Bounds::Coarse,
        };
        integrals.forms(&task, &space, bounds)?
    } else if formulas.rows.is_some() || formulas.factors.is_some() {
        rows::forms(&task, formulas.factors.as_ref(), &space)?
    } else {
        cascade::forms(&task, &space)?
    };
    if forms.is_empty() {
        return Err(Error::not_computed(
            "its formula has a function for which there is no code, or is too long to bound its rounding errors",
        ));
    }

    Ok(Routine {
        name: function.to_string(),
        summary: function.summary(formulas.rows.as_ref()),
        arguments: space.scalar_arguments(),
        rows: formulas.rows.clone(),
        conditions,
        support: space.support_tests(),
        forms,
    })
}
