//! Structure and priors.

use std::f64::consts::PI;

use crate::common::assert_close;
use crate::model;
use divgeo::Model;

#[test]
fn structure_needs_proof_or_witness() {
    let verdicts = |model: Model| {
        let found = model.structure().unwrap();
        [
            found.dually_flat,
            found.e_affine,
            found.m_affine,
            found.exponential_family,
            found.mixture_family,
            found.constant_curvature,
        ]
        .map(|property| {
            property
                .holds
                .map_or('?', |holds| if holds { 'y' } else { 'n' })
        })
        .iter()
        .collect::<String>()
    };
    for (name, expected) in [
        ("categorical(4)", "ynyyyy"),
        ("hardy_weinberg", "ynyyny"),
        ("conway_maxwell_poisson", "ynnynn"),
        ("logistic", "nnnnny"),
        ("itakura_saito", "ynynny"),
        ("bivariate_normal", "ynnynn"),
    ] {
        assert_eq!(verdicts(model(name)), expected, "{name}");
    }
    assert_eq!(
        verdicts(
            Model::from_density("normal_pdf(x, t, t)")
                .parameters(["t > 0"])
                .support("x in (-inf, inf)")
                .build()
                .unwrap()
        ),
        "ynnnny"
    );
}

#[test]
fn jeffreys_priors() {
    let total = |model: Model| {
        model
            .jeffreys()
            .map(|prior| (prior.proper, prior.normalizer))
            .unwrap()
    };
    for name in [
        "gamma",
        "beta",
        "weibull",
        "mvnormal(2)",
        "von_mises",
        "pareto",
    ] {
        assert_eq!(total(model(name)), (Some(false), None), "{name}");
    }
    assert_close(
        total(model("categorical(6)")).1.unwrap(),
        PI.powi(3) / 2.0,
        1e-9,
    );
    assert_close(total(model("sphere")).1.unwrap(), 4.0 * PI, 1e-9);
    assert_close(
        total(
            model("bernoulli")
                .to_builder()
                .divergence("hellinger")
                .build()
                .unwrap(),
        )
        .1
        .unwrap(),
        PI,
        1e-9,
    );
    assert_eq!(
        model("binomial")
            .jeffreys()
            .unwrap()
            .normalizer_formula
            .unwrap()
            .to_string(),
        "pi*sqrt(n)"
    );
    // The expected value is from SciPy's nested quadrature.
    assert_close(
        total(
            model("normal_mixture")
                .to_builder()
                .fix("a=0")
                .fix("b=2")
                .build()
                .unwrap(),
        )
        .1
        .unwrap(),
        1.89831769469,
        1e-8,
    );
}
