//! The conditions that formulas need beyond those of their integrals: to be evaluated, and to be printed.

use crate::algebra::Algebra;
use crate::definition::{Definition, Printout, on_diagonal};
use crate::expr::{Condition, Expr, Func};
use crate::geometry::{Derived, Part};
use crate::real::Field;
use crate::tape::constant_sign;

/// The algebra's work on showing that switches vanish identically on the diagonal.
const SWITCH_WORK: i64 = 20_000;

/// Where formulas may be evaluated: their conditions hold, and no *switch* of the model is zero. A switch is an
/// expression whose sign picks a branch, as that of u does in `abs(u)`.
pub(crate) fn guards(definition: &Definition, derived: &Derived) -> Vec<Condition> {
    [derived.conditions.clone(), off_switches(definition)].concat()
}

/// |s| > 0 for each switch s of the model that depends on the point alone, and is not always zero.
fn off_switches(definition: &Definition) -> Vec<Condition> {
    let names = definition.domain.names();
    let algebra = Algebra::new(SWITCH_WORK);
    let depends_on_point_alone = |switch: &Expr| {
        switch.symbols().iter().all(|name| names.contains(name))
            && constant_sign(switch).is_none()
            && !algebra.import(switch).is_zero()
    };

    definition
        .source
        .expressions()
        .into_iter()
        .flat_map(Expr::switches)
        .map(|switch| on_diagonal(&switch))
        .filter(depends_on_point_alone)
        .map(|switch| switch.apply(Func::Abs).greater_than(0))
        .collect()
}

/// What must hold besides the domain and `stated` for the formulas of `parts` to be defined, and for no switch of the
/// model to be on its edge.
pub(crate) fn exclusions(
    definition: &Definition,
    derived: &Derived,
    parts: &[Part],
    stated: &[Condition],
) -> Vec<Condition> {
    let mut printout = Printout::default();
    for (part, tensor) in derived
        .parts
        .iter()
        .filter(|(part, _)| parts.contains(part))
    {
        let list = if part.inverts_metric() {
            &mut printout.with_determinant
        } else {
            &mut printout.plain
        };
        list.extend(tensor.entries().iter().flatten());
    }

    // Where the metric has a zero on its diagonal it is singular, though that factor may have cancelled.
    let reciprocals = if printout.with_determinant.is_empty() {
        Vec::new()
    } else {
        diagonal_reciprocals(derived)
    };
    printout.with_determinant.extend(&reciprocals);

    let mut switches = off_switches(definition);
    switches.retain(|switch| !derived.conditions.contains(switch));

    let domain = definition.domain.narrowed(stated.iter().cloned());
    domain.exclusions(&switches, &printout)
}

/// 1/g_ii, for each that has a formula and is not always zero.
fn diagonal_reciprocals(derived: &Derived) -> Vec<Expr> {
    let Some(metric) = derived.part(Part::METRIC) else {
        return Vec::new();
    };
    (0..metric.dimension())
        .filter_map(|i| metric[[i, i]].as_ref())
        .filter(|entry| !entry.is_zero())
        .map(|entry| entry.pow(-1))
        .collect()
}
