//! Projections of both kinds, and error exponents.

use divgeo::{ErrorKind, Expr, Model, alphabet};

use crate::common::{assert_all_close, assert_close};
use crate::{at, model};

#[test]
fn the_projection_obeys_pythagoras() {
    let die = Model::from_density("exp(t*k + u*k^2)")
        .parameters(["t", "u"])
        .support("k in 1..6")
        .normalize()
        .build()
        .unwrap();
    let weights = |t: f64| {
        (1..=6)
            .map(|k| (t * f64::from(k) - 0.1 * f64::from(k * k)).exp())
            .collect::<Vec<_>>()
    };
    let distribution = |t: f64| {
        weights(t)
            .iter()
            .map(|weight| weight / weights(t).iter().sum::<f64>())
            .collect::<Vec<_>>()
    };

    let projection = die.at(&[0.3, -0.1]).unwrap().project(&["k = 4.5"]).unwrap();
    let p = distribution(0.3);
    let nearest = distribution(0.3 + projection.multipliers[0]);

    for q in [
        [0.0, 0.0, 0.0, 0.5, 0.5, 0.0],
        [0.1, 0.1, 0.1, 0.1, 0.1, 0.5],
    ] {
        assert_close(
            alphabet::kl(&q, &p).unwrap(),
            alphabet::kl(&q, &nearest).unwrap() + projection.divergence,
            1e-9,
        );
    }
}

#[test]
fn projections_at_the_edge_and_on_heavy_tails() {
    let coin = at("bernoulli", &[0.2]);
    let edge = coin.project(&["k >= 1"]).unwrap();
    assert_all_close(
        &[edge.multipliers[0], edge.divergence],
        &[f64::INFINITY, 5f64.ln()],
        1e-9,
    );

    let refusal = at("lognormal", &[0.0, 1.0])
        .project(&["x >= 5"])
        .unwrap_err();
    assert!(refusal.message().contains("heavy"));

    let beyond = coin.exponents(&at("bernoulli", &[0.7]), 5.0, None).unwrap();
    assert_eq!((beyond.false_alarm, beyond.miss), (f64::INFINITY, 0.0));
}

#[test]
fn a_heavy_tail_tilts_only_downwards() {
    for (name, point, mean) in [
        ("lognormal", &[0.0, 0.1][..], "x = 1.05"),
        ("geometric", &[0.5], "k^2 = 4"),
    ] {
        assert_eq!(
            at(name, point).project(&[mean]).unwrap_err().kind(),
            ErrorKind::DoesNotExist
        );
    }

    // With s = −t, the mass is exp(s) erfc(√s), and the constraint makes that 1/(2√(πs)).
    let found = at("cauchy", &[0.0, 1.0]).project(&["x^2 <= 1"]).unwrap();
    let s = -found.multipliers[0];
    assert_close(
        found.divergence,
        (2.0 * (std::f64::consts::PI * s).sqrt()).ln() - s,
        1e-8,
    );
}

#[test]
fn exponents_at_an_extreme_and_with_impossible_outcomes() {
    let laplace = model("laplace");
    let found = laplace
        .at(&[0.0, 1.0])
        .unwrap()
        .exponents(&laplace.at(&[1.0, 1.0]).unwrap(), 1.0, None)
        .unwrap();
    assert_close(found.false_alarm, 1.0 + 2f64.ln(), 1e-9);

    let listed = Model::from_probabilities(["a", "b", "1 - a - b"])
        .parameters(["0 <= a <= 1", "0 <= b <= 1"]);
    let listed = listed.build().unwrap();
    let found = listed
        .at(&[0.5, 0.5])
        .unwrap()
        .exponents(&listed.at(&[0.0, 0.25]).unwrap(), 0.0, None)
        .unwrap();
    assert_all_close(
        &[found.chernoff, found.stein, found.miss],
        &[4f64.ln(), f64::INFINITY, 4f64.ln()],
        1e-9,
    );
}

#[test]
fn projections_onto_a_location_family_match_moments_or_medians() {
    let onto = |name: &str, point: &[f64], target: &str| {
        at(name, point)
            .project_onto(&model(target))
            .unwrap()
            .estimate
    };
    assert_all_close(&onto("beta", &[2.0, 3.0], "normal"), &[0.4, 0.2], 1e-8);
    assert_all_close(
        &onto("normal", &[5.0, 2.0], "laplace"),
        &[5.0, (8.0 / std::f64::consts::PI).sqrt()],
        1e-8,
    );
}

#[cfg(feature = "csv")]
#[test]
fn typed_decimals_are_not_rounded() {
    let normal = model("normal");
    let first = normal.at_named("mu=1700000000.001,sigma=0.001").unwrap();
    let second = normal.at_named("mu=1700000000.002,sigma=0.001").unwrap();

    let found = first
        .exponents_at(&second, &"1700000000.00125".parse().unwrap(), Some("x"))
        .unwrap();
    assert_all_close(
        &[found.chernoff, found.stein, found.false_alarm, found.miss],
        &[0.125, 0.5, 0.03125, 0.28125],
        1e-9,
    );

    let tilt = first.project(&["x >= 1700000000.002"]).unwrap();
    assert_all_close(
        &[tilt.multipliers[0], tilt.divergence],
        &[1000.0, 0.5],
        1e-9,
    );

    let nearest = first.project_onto(&model("laplace")).unwrap();
    assert_close(
        nearest.divergence,
        (2.0 / std::f64::consts::PI).ln() + 0.5,
        1e-9,
    );

    let centred = Model::from_density("normal_pdf(x, c, s)")
        .parameters(["s > 0"])
        .constants(["c"]);
    let centred = centred.support("x in (-inf, inf)").build().unwrap();
    let data =
        divgeo::Data::read("x\n1700000000.001\n1700000000.008\n".as_bytes(), &["x"]).unwrap();
    let fit = centred
        .fit(&data)
        .start_named("s=1,c=1700000000.002")
        .run()
        .unwrap();
    assert_close(fit.estimate[0] / 18.5e-6f64.sqrt(), 1.0, 1e-8);
}

#[test]
fn a_tiny_exponent_keeps_its_digits() {
    let gamma = model("gamma");
    let first = gamma.at_named("a=2,b=1").unwrap();
    let second = gamma.at_named("a=2,b=1.00000000001").unwrap();
    assert_close(
        first.exponents(&second, 0.0, None).unwrap().chernoff / 2.5e-23,
        1.0,
        1e-9,
    );
}

#[test]
fn constraints_are_infeasible_only_on_proof() {
    let project = |name: &str, point: &str, means: &[&str]| {
        model(name).at_named(point).unwrap().project(means)
    };
    let infeasible: [(&str, &str, &[&str]); 6] = [
        ("bernoulli", "p=0.2", &["k >= 1.00000000000000001"]),
        ("exponential", "lambda=1", &["x <= 0"]),
        ("normal", "mu=0,sigma=1", &["x^2 <= 0"]),
        ("normal", "mu=0,sigma=1", &["x = 2", "x^2 = 3"]),
        ("poisson", "lambda=2", &["k >= 3", "k <= 2"]),
        ("gamma", "a=2,b=1", &["log(x) - x >= -0.9"]),
    ];
    for (name, point, means) in infeasible {
        assert!(
            project(name, point, means)
                .unwrap_err()
                .message()
                .contains("not feasible"),
            "{means:?}"
        );
    }

    let narrow = project("normal", "mu=0,sigma=1", &["x^2 <= 1e-20"]).unwrap();
    assert_close(narrow.divergence, 1e10f64.ln() - 0.5, 1e-9);
    let far = project("normal", "mu=0,sigma=1", &["x >= 1e6"]).unwrap();
    assert_close(far.divergence, 5e11, 1e-9);
    let nearly_certain = project("bernoulli", "p=0.2", &["k >= 0.99999999999999999"]).unwrap();
    assert_close(nearly_certain.multipliers[0], 4e17f64.ln(), 1e-9);
}

#[test]
fn a_huge_variance_does_not_end_a_projection_early() {
    // From 30-digit quadrature.
    let found = at("lognormal", &[0.0, 8.0]).project(&["x <= 1"]).unwrap();
    assert_all_close(
        &[found.multipliers[0], found.divergence],
        &[-0.0803653119219, 0.4386710328188],
        1e-9,
    );
}

#[test]
fn a_distribution_whose_support_moves_can_be_projected() {
    let uniform = Model::from_density("1/t")
        .parameters(["t > 0"])
        .support("x in (0, t)")
        .build()
        .unwrap();
    let uniform = uniform.at_named("t=0.1").unwrap();

    let nearest = uniform.project_onto(&model("normal")).unwrap();
    assert_close(
        nearest.divergence,
        (std::f64::consts::PI * 1f64.exp() / 6.0).ln() / 2.0,
        1e-9,
    );
    assert!(
        uniform
            .project(&["x >= t"])
            .unwrap_err()
            .message()
            .contains("not feasible")
    );
}

#[test]
fn exponents_of_doubly_exponential_tails_and_of_lists() {
    // A shift by d has the Chernoff exponent max log(1 − t + t e^d) − t d.
    let gumbel = model("gumbel");
    let found = gumbel
        .at(&[0.0, 1.0])
        .unwrap()
        .exponents(&gumbel.at(&[1.0, 1.0]).unwrap(), 0.0, None)
        .unwrap();
    let rise = 1f64.exp_m1();
    assert_close(found.chernoff, rise.ln() - 1.0 + rise.recip(), 1e-9);

    let decay = Model::from_density("exp(-m*x)")
        .parameters(["m > 0"])
        .support("x in (0, inf)")
        .normalize();
    let decay = decay.build().unwrap();
    let found = decay
        .at(&[1.0])
        .unwrap()
        .exponents(&decay.at(&[1f64.exp()]).unwrap(), 0.0, None)
        .unwrap();
    assert_close(found.chernoff, rise.ln() - 1.0 + rise.recip(), 1e-9);

    let list = model("categorical");
    let found = list
        .at(&[0.1, 0.5])
        .unwrap()
        .exponents(&list.at(&[0.4, 0.5]).unwrap(), 3.0, None)
        .unwrap();
    assert_all_close(
        &[found.chernoff, found.false_alarm],
        &[-(0.9f64.ln()), f64::INFINITY],
        1e-9,
    );
}

#[test]
fn constraints_and_statistics_may_be_trees() {
    let null = at("normal", &[0.0, 1.0]);
    let square = Expr::symbol("x").pow(2);

    let projection = null.project(&[square.equal_to(2)]).unwrap();
    assert_close(projection.multipliers[0], 0.25, 1e-9);
    assert_close(projection.divergence, (1.0 - 2f64.ln()) / 2.0, 1e-9);

    let alternative = at("normal", &[0.0, 2.0]);
    let exponents = null.exponents_of(&alternative, &2.into(), &square).unwrap();
    assert_eq!(
        exponents,
        null.exponents(&alternative, 2.0, Some("x^2")).unwrap()
    );

    let unknown = null.project(&[Expr::symbol("y").at_least(1)]).unwrap_err();
    assert_eq!(unknown.kind(), ErrorKind::Input);
}
