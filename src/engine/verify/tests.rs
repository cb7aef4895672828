//! Verification is given right formulas, and a right differentiator, that were spoilt on purpose.

use super::evidence::Verified;
use super::tensors::verify;
use crate::Model;
use crate::error::{ErrorKind, Result};
use crate::expr::Expr;
use crate::geometry::symbolic::Symbolic;
use crate::geometry::{Part, Quantity};
use crate::tape::tests::with_spoilt_derivatives;

/// Verifies `quantity` with its first entry replaced by `spoilt`, in which `right` stands for the true formula.
fn verify_spoilt(model: &str, quantity: Quantity, spoilt: &str) -> Result<Verified> {
    let model = Model::from_catalogue(model)?;
    let engine = model.engine();
    let part = Part::Quantity(quantity);
    let alpha = Expr::from(0);
    let spoilt: Expr = spoilt.parse()?;

    let mut derived = Symbolic::with(&engine.definition, |symbolic| {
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

/// The refusal of a model's default arrays, while derivatives of this order come out a thousandth too large.
fn refusal_with_spoilt_derivatives(model: &Model, order: usize) -> String {
    let parts = Quantity::DEFAULT.map(Part::Quantity);
    let formulas = || model.engine().formulas(&parts, &Expr::from(0));

    let error = with_spoilt_derivatives(order, formulas).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Disagreement, "{error}");
    error.to_string()
}

/// Both routes take these derivatives from the differentiator. The message shows which comparison caught the fault.
#[test]
fn a_fault_in_the_differentiator_is_caught_for_every_kind_of_source() {
    let divergence = |text: &str| {
        Model::from_divergence(text)
            .parameters(["x", "y > 0"])
            .build()
    };
    let hellinger = Model::from_density("r*exp(-r*x)")
        .parameters(["r > 0"])
        .support("x in (0, inf)")
        .divergence("hellinger");
    let models = [
        (divergence("log(((y + y')^2 + (x - x')^2)/(4*y*y'))"), 3),
        (
            divergence("acosh(1 + ((x - x')^2 + (y - y')^2)/(2*y*y'))^2/2"),
            2,
        ),
        (Model::from_catalogue("softmax"), 3),
        (Model::from_catalogue("half_plane"), 1),
        (Model::from_catalogue("hardy_weinberg"), 3),
        (Model::from_catalogue("normal"), 3),
        (Model::from_catalogue("poisson"), 3),
        (hellinger.build(), 3),
    ];

    for (model, order) in models {
        let refusal = refusal_with_spoilt_derivatives(&model.unwrap(), order);
        assert!(refusal.contains("hyper-dual numbers give"), "{refusal}");
    }
}
