//! Which forms some models get. `tests/export/` runs their code.

use super::routine;
use crate::definition::{Definition, ModelFile};
use crate::engine::Engine;
use crate::export::derive::formulas;
use crate::export::functions::Function;
use crate::export::routine::{Arithmetic, Routine};
use crate::geometry::symbolic::Completion;

fn planned(model: &ModelFile, function: &str) -> Routine {
    let function: Function = function.parse().unwrap();
    let engine = &Engine::new(Definition::read(model).unwrap());
    let alpha = 0.into();

    let formulas = formulas(engine, function, &alpha, None, Completion::Integrals).unwrap();
    routine(&engine.definition, function, &alpha, &formulas).unwrap()
}

fn of_catalogue(name: &str, function: &str) -> Routine {
    planned(
        &crate::Model::from_catalogue(name).unwrap().file().clone(),
        function,
    )
}

fn labels(routine: &Routine) -> Vec<&'static str> {
    routine.forms.iter().map(|form| form.label).collect()
}

#[test]
fn what_cannot_cancel_has_one_form() {
    for function in ["metric", "log_density", "christoffel"] {
        assert_eq!(labels(&of_catalogue("normal", function)), ["direct"]);
    }
}

#[test]
fn a_series_that_meets_the_formula_leaves_no_need_for_more_precision() {
    let routine = of_catalogue("student_t", "metric");
    assert_eq!(labels(&routine), ["direct", "series"]);
    assert_eq!(routine.forms[1].purpose, "Series for large nu.");
}

#[test]
fn each_removable_point_gets_a_series() {
    let routine = of_catalogue("kumaraswamy", "metric");
    for place in ["near b = 1", "near b = 2"] {
        assert!(
            routine
                .forms
                .iter()
                .any(|form| form.purpose.contains(place))
        );
    }
}

#[test]
fn what_no_form_mends_is_left_to_extended_precision() {
    // Two shapes may each be large or small, and the determinant cancels in a different way in each corner.
    assert_eq!(
        labels(&of_catalogue("beta", "scalar_curvature")).last(),
        Some(&"extended")
    );
}

#[test]
fn a_log_density_has_a_form_for_an_end_only_if_its_formula_fails_there() {
    assert!(labels(&of_catalogue("gamma", "log_density")).contains(&"at_end"));
    assert!(!labels(&of_catalogue("exponential", "log_density")).contains(&"at_end"));
}

#[test]
fn the_normal_log_density_checks_only_its_arguments() {
    let routine = of_catalogue("normal", "log_density");
    let Arithmetic::Double { checks } = &routine.forms[0].arithmetic else {
        panic!("the first form is in doubles");
    };
    assert!(
        checks.iter().all(|check| check.right.as_number().is_some()),
        "{checks:?}"
    );
}
