//! The forms of a function whose formulas hold integrals or sums.
//!
//! There is one for each [`Effort`] of the rule. Beside a quadrature all else costs little, so each form computes a
//! bound on the error of every part, and the integrals enter with their own.

use super::shifts::Shifts;
use super::space::Space;
use super::task::{Scales, Task};
use crate::budget;
use crate::error::{Error, Result};
use crate::export::bounds::{Argument, ArgumentKind, Bounds, Demand, Entry, Running};
use crate::export::routine::{Approximate, Form, Quadrature, Routine, Test};
use crate::expr::{Expr, Name};
use crate::integrate::trapezoid::{Effort, Group, LOG_WEIGHT, Nodes, POSITION, REST};
use crate::simplify::accuracy::conditioning::well_conditioned;
use crate::tape::constant_value;

/// The entries of a function, and the binders in them that are found at each point.
pub(super) struct Integrals {
    entries: Vec<Entry>,
    groups: Vec<Group>,
    /// Whether the binders in the entries stand for their values without their [shifts](super::shifts).
    is_shifted: bool,
}

impl Integrals {
    /// `None` if the items of `task` and their scales hold no binder.
    pub(super) fn of(task: &Task, is_shifted: bool) -> Result<Option<Self>> {
        let mut entries = task.entries(&task.derived(), Scales::Computed);
        let mut formulas = Vec::new();
        for Entry { recipe, demand } in &entries {
            formulas.push(recipe.formula.clone());
            if let Demand::Within(scale) = demand {
                formulas.push(scale.clone());
            }
        }
        if !formulas.iter().any(Expr::has_binder) {
            return Ok(None);
        }

        // One that depends on nothing is written as a number.
        let is_number = |own: &Expr| own.symbols().is_empty() && constant_value(own).is_ok();
        let groups = Group::of(&formulas, |binder| !is_number(binder))?;
        for entry in &mut entries {
            entry.recipe.formula = well_conditioned(&entry.recipe.formula);
        }
        if is_shifted {
            restore_shifts(&mut entries, &groups);
        }
        Ok(Some(Self {
            entries,
            groups,
            is_shifted,
        }))
    }

    /// That the ends of the sums are whole. Those that differ from row to row are counts, and are tested as such.
    pub(super) fn tests(&self, space: &Space) -> Vec<Test> {
        let scalars = space.scalar_arguments();
        let is_scalar = |end: &Expr| end.symbols().iter().all(|own| scalars.contains(own));
        let ends = self.groups.iter().flat_map(Group::whole_ends);
        ends.filter(is_scalar).map(Test::IsWhole).collect()
    }

    pub(super) fn forms(&self, task: &Task, space: &Space, bounds: Bounds) -> Result<Vec<Form>> {
        let efforts = match self.groups[..] {
            [] => &Effort::ALL[..1],
            _ => &Effort::ALL,
        };
        let form = |effort: &Effort| self.form(task, space, *effort, bounds);
        efforts.iter().map(form).collect()
    }

    fn form(&self, task: &Task, space: &Space, effort: Effort, bounds: Bounds) -> Result<Form> {
        let mut running = Running::new(&space.arguments);
        let mut quadratures = Vec::new();
        for (place, group) in self.groups.iter().enumerate() {
            budget::check()?;
            let quadrature = quadrature(group, effort, self.is_shifted, space)?;
            for (index, binder) in group.binders.iter().enumerate() {
                let [value, error] =
                    Quadrature::results(place, index).map(|own| Expr::symbol(&own));
                running.assume(binder, Approximate { value, error });
            }
            let shift = Expr::symbol(&Quadrature::shift(place));
            let exact = Approximate {
                value: shift.clone(),
                error: 0.into(),
            };
            running.assume(&shift, exact);
            quadratures.push(quadrature);
        }

        let checked = running.checked(&self.entries, bounds);
        let checked = checked.ok_or_else(|| no_code(&running))?;
        let (label, purpose) = match effort {
            Effort::Quick => ("direct", super::DIRECT_PURPOSE),
            Effort::Thorough => (
                "thorough",
                "The first formulas with many more nodes, for narrow peaks and heavy tails.",
            ),
        };
        Ok(Form {
            quadratures,
            ..task.double_form(label, purpose.into(), &checked)
        })
    }
}

/// Gives `routine` the first form of the `other`, which is the same function in unreduced integrals, unless that
/// needs further conditions. It comes second, since digits cancel more often than the quick rule fails.
pub(in crate::export) fn add_unreduced(routine: &mut Routine, other: Routine) {
    let is_tested = |test: &Test| routine.conditions.contains(test);
    if other.rows != routine.rows || !other.conditions.iter().all(is_tested) {
        return;
    }

    let form = other.forms.into_iter().next().map(|first| Form {
        label: "unreduced",
        purpose: "An integral for each product of scores, for where the shorter formulas cancel."
            .into(),
        ..first
    });
    routine.forms.splice(1..1, form);
}

fn restore_shifts(entries: &mut [Entry], groups: &[Group]) {
    let symbols = (0..).map(|place| Expr::symbol(&Quadrature::shift(place)));
    let binders = groups.iter().map(|own| &own.binders[..]);
    let mut shifts = Shifts::new(symbols.zip(binders).collect());

    for Entry { recipe, demand } in entries {
        recipe.formula = shifts.restored(&recipe.formula);
        if let Demand::Within(scale) = demand {
            *scale = shifts.restored(scale);
        }
    }
}

fn quadrature(
    group: &Group,
    effort: Effort,
    is_shifted: bool,
    space: &Space,
) -> Result<Quadrature> {
    let nodes = group.nodes();
    let least_position = match nodes {
        Nodes::Integral => f64::NEG_INFINITY,
        _ => 0.0,
    };
    let of_node = [
        (POSITION, least_position),
        (REST, 0.0),
        (LOG_WEIGHT, f64::NEG_INFINITY),
    ];
    let mut arguments = space.arguments.clone();
    arguments.extend(of_node.map(|(name, least)| Argument {
        name: Name::from(name),
        kind: ArgumentKind::Datum,
        interval: [least, f64::INFINITY],
    }));

    let mut running = Running::new(&arguments);
    let mut each = |formulas: &[Expr]| {
        let found = formulas.iter().map(|own| running.approximate(own));
        let found: Option<Vec<Approximate>> = found.collect();
        found.ok_or_else(|| no_code(&running))
    };
    let integrands = group.integrands(effort);
    let terms = each(&integrands.terms)?;
    let levels = each(&integrands.levels)?;

    Ok(Quadrature {
        binders: group.binders.clone(),
        arguments: group.arguments.clone(),
        nodes,
        effort,
        is_shifted,
        terms,
        levels: levels
            .into_iter()
            .map(|own| own.value - own.error)
            .collect(),
    })
}

fn no_code(running: &Running) -> Error {
    Error::not_computed(match running.obstacle() {
        Some(function) => format!(
            "its formula needs `{}`, for which there is no code",
            function.name()
        ),
        None => "the rounding errors of its formula cannot be bounded".into(),
    })
}
