//! That work which is stopped gives no verdict, and leaves none behind.

use std::fmt::Debug;

use crate::{Budget, Error, Model, Result};

/// Stops `analysis` after more and more steps, until it has enough.
fn check_stops_cleanly<T: Debug + PartialEq>(name: &str, analysis: impl Fn(&Model) -> Result<T>) {
    let fresh = || Model::from_catalogue(name).unwrap();
    let expected = analysis(&fresh()).unwrap();

    let mut steps = 100;
    loop {
        let model = fresh();
        let outcome = Budget::new().steps(steps).run(|| {
            // `run` discards this result once the steps are used up. It must be right or refused even so.
            if let Ok(found) = analysis(&model) {
                assert_eq!(found, expected, "within {steps} steps");
            }
            Ok::<(), Error>(())
        });
        assert_eq!(analysis(&model).unwrap(), expected, "after {steps} steps");

        if outcome.is_ok() {
            break;
        }
        steps *= 3;
    }
    assert!(steps > 100, "it was never stopped");
}

#[test]
fn a_stopped_structure_is_refused() {
    check_stops_cleanly("normal", Model::structure);
}

#[test]
fn a_stopped_prior_is_refused() {
    check_stops_cleanly("bernoulli", Model::jeffreys);
    check_stops_cleanly("gamma", Model::jeffreys);
}

#[test]
fn stopped_identities_are_refused() {
    check_stops_cleanly("exponential", |model| model.formulas().identities());
}

#[test]
fn a_stopped_claim_is_refused() {
    for claim in ["metric[0][0] = 1/lambda", "metric[0][0] = 1/lambda^2"] {
        check_stops_cleanly("poisson", |model| model.formulas().claim(claim));
    }
}
