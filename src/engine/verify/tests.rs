//! Verification is given right formulas that were spoilt on purpose.

use super::tensors::verify;
use crate::Model;
use crate::error::{ErrorKind, Result};
use crate::expr::Expr;
use crate::geometry::symbolic::{Derived, with_symbolic};
use crate::geometry::{Part, Quantity};

/// Verifies `quantity` with its first entry replaced by `spoilt`, in which `right` stands for the true formula.
fn verify_spoilt(model: &str, quantity: Quantity, spoilt: &str) -> Result<Derived> {
    let model = Model::from_catalogue(model)?;
    let engine = model.engine();
    let part = Part::Is(quantity);
    let alpha = Expr::from(0);
    let spoilt: Expr = spoilt.parse()?;

    let mut derived = with_symbolic(&engine.definition, false, |symbolic| {
        symbolic.derive(&[part], &alpha)
    })?;
    let (_, tensor) = derived
        .parts
        .iter_mut()
        .find(|(own, _)| *own == part)
        .unwrap();
    let first = tensor.entries()[0].clone();
    *tensor = tensor.map(|entry| match entry {
        Some(right) if *entry == first => Some(spoilt.replace("right", right)),
        _ => entry.clone(),
    });
    verify(engine, derived, &alpha)
}

#[track_caller]
fn assert_caught(model: &str, quantity: Quantity, spoilt: &str) {
    assert!(
        verify_spoilt(model, quantity, "right")
            .unwrap()
            .verification
            .flaw
            .is_none()
    );

    let refusal = verify_spoilt(model, quantity, spoilt)
        .map_or_else(Some, |derived| derived.verification.flaw);
    assert_eq!(
        refusal.map(|error| error.kind()),
        Some(ErrorKind::Disagreement),
        "{model}: {spoilt}"
    );
}

#[test]
fn a_small_error_is_caught_on_every_route() {
    let routes = [
        ("gamma", Quantity::Metric),
        ("weibull", Quantity::Cubic),
        ("poisson", Quantity::Metric),
        ("categorical(3)", Quantity::Gamma),
        ("half_plane", Quantity::ScalarCurvature),
        ("softmax", Quantity::Cubic),
        ("laplace", Quantity::ScalarCurvature),
        ("normal", Quantity::Entropy),
        ("dirichlet(4)", Quantity::Metric),
        ("dirichlet(5)", Quantity::Metric),
    ];
    for (model, quantity) in routes {
        assert_caught(model, quantity, "right*1.0001");
    }
}

#[test]
fn an_error_in_one_branch_is_caught() {
    let spoilt = [
        "trigamma(max(a, 0.03))",
        "trigamma(min(a, 400))",
        "if(abs(a - 50) < 0.001, 0, right)",
        "if(a > 30, if(b < 0.02, 0, right), right)",
        "right*sign(90 - a - b)",
        "right*sqrt((a - 70)^2)/(70 - a)",
    ];
    for spoilt in spoilt {
        assert_caught("gamma", Quantity::Metric, spoilt);
    }
}

#[test]
fn an_error_that_shows_only_far_out_is_caught() {
    assert_caught(
        "half_plane",
        Quantity::Metric,
        "right*(1 + (y/100)^8 + (1/(100*y))^8)",
    );
    assert_caught(
        "gamma",
        Quantity::Metric,
        "right*(1 + (a/20)^12 + (1/(20*a))^12)",
    );
}

#[test]
fn a_formula_that_is_undefined_in_part_gets_a_condition() {
    let derived = verify_spoilt("gamma", Quantity::Metric, "right*(sin(asin(a/40))*40/a)").unwrap();
    assert_eq!(
        derived
            .conditions
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>(),
        ["a < 40"]
    );
}
