//! Fits, optimisers, projections and finite alphabets.

mod common;

use std::f64::consts::LN_2;

use common::{assert_all_close, assert_close};
use divgeo::nalgebra::dmatrix;
use divgeo::{Data, Direction, ErrorKind, Model, Quantity, StepSize, alphabet};

fn model(name: &str) -> Model {
    Model::from_catalogue(name).unwrap()
}

/// A sample at evenly spaced quantiles.
fn sample(count: usize, quantile: impl Fn(f64) -> f64) -> Vec<f64> {
    (0..count)
        .map(|index| quantile((index as f64 + 0.5) / count as f64))
        .collect()
}

fn column(name: &str, values: Vec<f64>) -> Data {
    Data::new([(name, values)]).unwrap()
}

/// A failed search shows nothing about whether a maximum exists.
fn assert_no_maximum(error: &divgeo::Error) {
    assert_eq!(error.kind(), ErrorKind::NotComputed, "{error}");
    assert!(
        error.message().starts_with("no maximum was found"),
        "{error}"
    );
}

fn regression(mean: &str, parameters: &[&str]) -> Model {
    let model = Model::from_density(format!("normal_pdf(y, {mean}, s)"))
        .parameters([parameters, &["s > 0"]].concat());
    model
        .covariates(["t"])
        .support("y in (-inf, inf)")
        .build()
        .unwrap()
}

/// A curve at unevenly spaced places in (0, `span`), each seen once above it and once below. So the curve itself is the
/// least-squares fit, with the deviation 0.1.
fn about_curve(span: f64, curve: impl Fn(f64) -> f64) -> Data {
    let places = sample(40, |share| span * share.powf(1.3));
    let responses =
        [0.1, -0.1].map(|noise| places.iter().map(|t| curve(*t) + noise).collect::<Vec<_>>());
    Data::new([("t", places.repeat(2)), ("y", responses.concat())]).unwrap()
}

#[test]
fn fits_find_their_own_start_at_any_scale() {
    for (shift, scale, count) in [
        (0.0, 1.0, 30),
        (1e9, 1e3, 30),
        (-3e-9, 1e-9, 30),
        (5.0, 2.0, 20_000),
    ] {
        let values = sample(count, |share| {
            shift + scale * (share / (1.0 - share)).ln().exp().ln_1p()
        });
        let mean = values.iter().sum::<f64>() / count as f64;
        let deviation =
            (values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / count as f64).sqrt();
        let fit = model("normal").fit(&column("x", values)).run().unwrap();
        assert_all_close(&fit.estimate, &[mean, deviation], 1e-8);
        assert_close(fit.bias.unwrap()[1], -0.75 * deviation / count as f64, 1e-8);
    }
}

#[test]
fn a_maximum_at_a_kink_is_the_median() {
    let fit = model("laplace")
        .fit(&column("x", vec![-3.0, 0.5, 1.25, 2.0, 9.0]))
        .run()
        .unwrap();
    assert_all_close(&fit.estimate, &[1.25, 2.7], 1e-8);
}

#[test]
fn maxima_on_a_boundary_are_refused() {
    for (name, variable, values) in [
        ("poisson", "k", vec![0.0; 4]),
        ("bernoulli", "k", vec![1.0; 4]),
        ("gamma", "x", vec![2.5; 4]),
        ("student_t", "x", sample(40, |share| share)),
    ] {
        assert_no_maximum(
            &model(name)
                .fit(&column(variable, values))
                .run()
                .unwrap_err(),
        );
    }
}

#[test]
fn weights_are_counts() {
    let data = Data::new([("x", vec![0.0, 1.0, 2.0]), ("count", vec![2.0, 3.0, 5.0])]).unwrap();
    let fit = model("categorical")
        .fit(&data)
        .weights("count")
        .run()
        .unwrap();
    assert_all_close(
        &[fit.estimate, fit.standard_error].concat(),
        &[0.2, 0.3, 0.016f64.sqrt(), 0.021f64.sqrt()],
        1e-9,
    );
}

#[test]
fn the_contracted_bias_of_a_large_model_is_the_tensor_one() {
    let model = Model::from_density("poisson_pdf(k, exp(sum(i in 1..9, b[i]*cos(i*t))))")
        .parameters(["b[1..9]"])
        .covariates(["t"])
        .support("k in 0..inf")
        .build()
        .unwrap();
    let data = Data::new([
        ("t", sample(40, |share| 3.0 * share)),
        ("k", sample(40, |share| (17.0 * share % 3.0).floor())),
    ])
    .unwrap();
    let fit = model.fit(&data).run().unwrap();
    let expected = model
        .at(&fit.estimate)
        .unwrap()
        .data(&data)
        .unwrap()
        .get(Quantity::Bias)
        .unwrap();
    assert_all_close(
        &fit.bias.unwrap(),
        &expected
            .entries()
            .iter()
            .map(|bias| bias / 40.0)
            .collect::<Vec<_>>(),
        1e-7,
    );
}

#[test]
fn every_optimiser_reaches_the_maximum_likelihood() {
    let (gamma, data) = (
        model("gamma"),
        column("x", sample(200, |share| -(1.0 - share).ln() + share)),
    );
    let expected = gamma.fit(&data).run().unwrap().estimate;
    for direction in [
        Direction::NaturalGradient,
        Direction::ConjugateGradient,
        Direction::Newton { alpha: 0.0 },
        Direction::Newton { alpha: 1.0 },
    ] {
        let descent = gamma
            .optimiser()
            .data(&data)
            .direction(direction)
            .minimise_log_loss(&[5.0, 0.3])
            .unwrap();
        assert!(
            descent.converged && descent.path.len() < 60,
            "{direction:?}"
        );
        assert_all_close(descent.point(), &expected, 1e-7);
    }
    let noisy = gamma
        .optimiser()
        .data(&data)
        .batch(50)
        .step(StepSize::Rate(0.05))
        .iterations(400)
        .minimise_log_loss(&[5.0, 0.3])
        .unwrap();
    assert_all_close(noisy.point(), &expected, 0.15);
}

#[test]
fn a_step_of_set_divergence_has_that_divergence() {
    let beta = model("beta");
    let descent = beta
        .optimiser()
        .step(StepSize::Divergence(1e-6))
        .iterations(1)
        .minimise_with(|point| (point[0] - point[1], vec![1.0, -1.0]), &[2.0, 3.0])
        .unwrap();
    assert_close(
        beta.at(&descent.path[0])
            .unwrap()
            .divergence(&beta.at(descent.point()).unwrap())
            .unwrap(),
        1e-6,
        1e-2,
    );
}

#[test]
fn the_natural_path_does_not_depend_on_the_coordinates() {
    let (plain, logarithmic) = (
        model("normal"),
        model("normal")
            .to_builder()
            .unconstrained()
            .build()
            .unwrap(),
    );
    let gap = |direction: Direction, steps: usize| {
        let end = |model: &Model, start: f64| {
            model
                .optimiser()
                .direction(direction)
                .step(StepSize::Rate(0.5 / steps as f64))
                .iterations(steps)
                .minimise("(mu - 2)^2 + (sigma - 0.5)^2", &[0.0, start])
                .unwrap()
                .point()[1]
        };
        (end(&plain, 2.0) - end(&logarithmic, 2f64.ln()).exp()).abs()
    };
    let (coarse, fine) = (
        gap(Direction::NaturalGradient, 50),
        gap(Direction::NaturalGradient, 500),
    );
    assert!(
        fine < coarse / 8.0 && fine < 1e-3 && gap(Direction::Gradient, 500) > 0.1,
        "{coarse} {fine}"
    );
}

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
    let (p, nearest) = (
        distribution(0.3),
        distribution(0.3 + projection.multipliers[0]),
    );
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
    let (coin, lognormal) = (model("bernoulli"), model("lognormal"));
    let edge = coin.at(&[0.2]).unwrap().project(&["k >= 1"]).unwrap();
    assert_all_close(
        &[edge.multipliers[0], edge.divergence],
        &[f64::INFINITY, 5f64.ln()],
        1e-9,
    );
    assert!(
        lognormal
            .at(&[0.0, 1.0])
            .unwrap()
            .project(&["x >= 5"])
            .unwrap_err()
            .message()
            .contains("heavy")
    );
    let beyond = coin
        .at(&[0.2])
        .unwrap()
        .exponents(&coin.at(&[0.7]).unwrap(), 5.0, None)
        .unwrap();
    assert_eq!((beyond.false_alarm, beyond.miss), (f64::INFINITY, 0.0));
}

#[test]
fn finite_alphabets_match_known_results() {
    let h = |p: f64| alphabet::entropy(&[p, 1.0 - p]).unwrap();
    assert_close(
        alphabet::capacity(&dmatrix![0.9, 0.1; 0.1, 0.9]).unwrap().0,
        LN_2 - h(0.1),
        1e-9,
    );
    assert_close(
        alphabet::capacity(&dmatrix![1.0, 0.0; 0.5, 0.5]).unwrap().0 / LN_2,
        1.25f64.log2(),
        1e-9,
    );
    assert_close(
        alphabet::capacity(&dmatrix![0.7, 0.3, 0.0; 0.0, 0.3, 0.7; 0.35, 0.3, 0.35])
            .unwrap()
            .0,
        0.7 * LN_2,
        1e-9,
    );
    for level in [0.0, 0.01, 0.1, 0.29, 0.3, 0.6] {
        let expected = if level < 0.3 { h(0.3) - h(level) } else { 0.0 };
        assert!(
            (alphabet::rate_distortion(&[0.3, 0.7], &dmatrix![0.0, 1.0; 1.0, 0.0], level).unwrap()
                - expected)
                .abs()
                < 1e-9,
            "{level}"
        );
    }
    assert_close(
        alphabet::mutual_information(&dmatrix![0.5, 0.0; 0.0, 0.5]).unwrap(),
        LN_2,
        1e-12,
    );
    assert_eq!(
        alphabet::empirical(&[0, 2, 2, 2], 3).unwrap(),
        [0.25, 0.0, 0.75]
    );
    let (p, q) = ([0.5, 0.5, 0.0], [0.0, 0.5, 0.5]);
    assert_eq!(
        (
            alphabet::kl(&p, &q),
            alphabet::f_divergence(&p, &q, |t| t * t.ln())
        ),
        (Ok(f64::INFINITY), Ok(f64::INFINITY))
    );
    assert_close(
        alphabet::f_divergence(&p, &q, |t| (t - 1.0).abs() / 2.0).unwrap(),
        0.5,
        1e-12,
    );
    assert!(alphabet::entropy(&[0.5, 0.6]).is_err() && alphabet::kl(&[1.0], &p).is_err());
}

#[test]
fn a_likelihood_that_only_levels_off_has_no_maximum() {
    let refused = |name: &str, variable: &str, values: &[f64], is_firth: bool| {
        let (model, data) = (model(name), column(variable, values.into()));
        let fitter = if is_firth {
            model.fit(&data).firth()
        } else {
            model.fit(&data)
        };
        assert_eq!(
            fitter.run().unwrap_err().kind(),
            ErrorKind::NotComputed,
            "{name}"
        );
    };
    refused("laplace", "x", &[1.7], false);
    refused("cauchy", "x", &[1.0, 3.0], false);
    refused("poisson", "k", &[0.0; 5], true);
}

#[test]
fn a_fit_survives_terms_that_cancel() {
    // With so little spread the gamma family is nearly normal, and its shape is near (mean/deviation)².
    let fit = model("gamma")
        .fit(&column("x", vec![0.9995, 1.0005, 0.9995, 1.0005]))
        .run()
        .unwrap();
    assert_close(
        fit.estimate[0],
        -0.5 / (0.5 * (-0.25e-6f64).ln_1p()) + 1.0 / 6.0,
        1e-7,
    );
    let logistic = |density: &str| {
        let model = Model::from_density(density)
            .parameters(["a", "b"])
            .covariates(["t"])
            .support("y in 0..1");
        let columns = [
            ("t", vec![-9.0, -0.04, -0.01, 0.02, 0.05, 9.0]),
            ("y", vec![0.0, 0.0, 1.0, 0.0, 1.0, 1.0]),
        ];
        let model = model.define("p", "1/(1 + exp(-a - b*t))").build().unwrap();
        model
            .fit(&Data::new(columns).unwrap())
            .run()
            .unwrap()
            .estimate
    };
    assert_all_close(
        &logistic("p^y*(1 - p)^(1 - y)"),
        &logistic("exp(y*(a + b*t))/(1 + exp(a + b*t))"),
        1e-7,
    );
}

#[test]
fn a_dose_of_zero_says_nothing_about_a_power_of_it() {
    let hill = Model::from_density("normal_pdf(y, top*x^h/(k^h + x^h), 0.1)")
        .parameters(["top", "k > 0", "h > 0"]);
    let hill = hill
        .covariates(["x"])
        .support("y in (-inf, inf)")
        .build()
        .unwrap();
    let (x, y) = (
        [0.0, 0.0, 0.5, 1.0, 2.0, 4.0, 8.0],
        [0.1, -0.05, 0.3, 0.9, 1.7, 1.85, 2.05],
    );
    let [all, dosed] = [0, 2].map(|first| {
        hill.fit(&Data::new([("x", x[first..].to_vec()), ("y", y[first..].to_vec())]).unwrap())
            .run()
            .unwrap()
    });
    assert_all_close(&all.estimate, &dosed.estimate, 1e-7);
    assert_all_close(&all.bias.unwrap(), &dosed.bias.unwrap(), 1e-6);
}

#[test]
fn a_heavy_tail_tilts_only_downwards() {
    for (name, point, mean) in [
        ("lognormal", &[0.0, 0.1][..], "x = 1.05"),
        ("geometric", &[0.5], "k^2 = 4"),
    ] {
        assert_eq!(
            model(name)
                .at(point)
                .unwrap()
                .project(&[mean])
                .unwrap_err()
                .kind(),
            ErrorKind::DoesNotExist
        );
    }
    // With s = −t, the mass is exp(s) erfc(√s), and the constraint makes that 1/(2√(πs)).
    let found = model("cauchy")
        .at(&[0.0, 1.0])
        .unwrap()
        .project(&["x^2 <= 1"])
        .unwrap();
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
        model(name)
            .at(point)
            .unwrap()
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

#[test]
fn a_gamma_fit_is_right_whether_or_not_its_statistics_cancel() {
    // With two values, m(1 ± d), the shape solves log a − ψ(a) = −log(1 − d²)/2.
    for spread in [0.5_f64, 1e-2, 1e-4] {
        let values = (0..5000)
            .map(|index| 8.0 * (1.0 + if index % 2 == 0 { spread } else { -spread }))
            .collect();
        let estimate = model("gamma")
            .fit(&column("x", values))
            .run()
            .unwrap()
            .estimate;
        let gap = "log(a) - digamma(a)"
            .parse::<divgeo::Expr>()
            .unwrap()
            .eval(&[("a", estimate[0])])
            .unwrap();
        assert_all_close(
            &[gap, estimate[0] / estimate[1]],
            &[-(-spread * spread).ln_1p() / 2.0, 8.0],
            2e-8,
        );
    }
}

#[test]
fn a_fit_finds_the_highest_of_many_maxima() {
    let wave = about_curve(10.0, |t| 2.0 * (7.3 * t).cos());
    let fit = regression("a*cos(w*t)", &["a", "0 < w < 20"])
        .fit(&wave)
        .run()
        .unwrap();
    assert_all_close(&fit.estimate, &[2.0, 7.3, 0.1], 1e-8);

    // Of the aliases on an even grid, the slowest is the one meant.
    let places: Vec<f64> = (0..40).map(f64::from).collect();
    let responses = [0.1, -0.1].map(|noise| {
        places
            .iter()
            .map(|t| (0.8 * t).cos() + noise)
            .collect::<Vec<_>>()
    });
    let grid = Data::new([("t", places.repeat(2)), ("y", responses.concat())]).unwrap();
    assert_all_close(
        &regression("cos(w*t)", &["w > 0"])
            .fit(&grid)
            .run()
            .unwrap()
            .estimate,
        &[0.8, 0.1],
        1e-8,
    );
}

#[test]
fn a_fit_from_any_start_is_a_maximum_or_refused() {
    let model = regression("a/w*exp(-(t - m)^2/(2*w^2))", &["a", "w", "m"]);
    let data = about_curve(40.0, |t| 1.5 * (-(t - 12.0).powi(2) / 8.0).exp());

    let mut found = 0;
    for start in [
        [1.0, 10.0, 70.0, 1.0],
        [1.0, 3.0, 10.0, 1.0],
        [1.0, 1.0, 90.0, 1.0],
        [5.0, 50.0, -100.0, 1.0],
    ] {
        match model.fit(&data).start(&start).run() {
            Ok(fit) => {
                assert_all_close(&[fit.estimate[2], fit.estimate[3]], &[12.0, 0.1], 1e-8);
                found += 1;
            }
            Err(error) => assert_no_maximum(&error),
        }
    }
    assert!(found > 0);
}

#[test]
fn a_ridge_or_a_saddle_is_no_estimate() {
    let line = about_curve(1.0, |t| 4.0 * t);
    assert_no_maximum(
        &regression("a*b*t", &["a", "b"])
            .fit(&line)
            .run()
            .unwrap_err(),
    );

    // At a = 0 the gradient vanishes, between two maxima.
    let circle = Model::from_density("normal_pdf(y, if(t < 1, sin(a), cos(a)), 1)")
        .parameters(["-4 < a < 4"]);
    let circle = circle
        .covariates(["t"])
        .support("y in (-inf, inf)")
        .build()
        .unwrap();
    let data = Data::new([("t", vec![0.0, 2.0]), ("y", vec![0.0, -1.0])]).unwrap();
    let fit = circle.fit(&data).start(&[0.0]).run().unwrap();
    assert_close(fit.estimate[0].abs(), std::f64::consts::PI, 1e-8);
}

#[test]
fn a_descent_tells_a_minimum_from_a_saddle() {
    let normal = model("normal");
    let descend = |loss: &str| normal.optimiser().minimise(loss, &[0.0, 2.0]).unwrap();
    let saddle = descend("log(sigma)^2 - mu^2");
    assert!(saddle.converged && !saddle.is_minimum);
    assert!(descend("log(sigma)^2 + mu^2").is_minimum);
}

#[test]
fn a_fit_says_that_a_density_is_not_normalised() {
    let model =
        Model::from_density("exp(-(x - m)^2/(2*s^2))/sqrt(2*pi)").parameters(["m", "s > 0"]);
    let model = model.support("x in (-inf, inf)").build().unwrap();
    let data = column("x", vec![1.0, 2.0, 7.0]);

    // At s = 1 the missing factor does not show.
    for fitter in [model.fit(&data), model.fit(&data).start(&[0.0, 1.0])] {
        assert!(
            fitter
                .run()
                .unwrap_err()
                .message()
                .contains("not normalised")
        );
    }
}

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
    let data = Data::read("x\n1700000000.001\n1700000000.008\n".as_bytes(), &["x"]).unwrap();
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
    let found = model("lognormal")
        .at(&[0.0, 8.0])
        .unwrap()
        .project(&["x <= 1"])
        .unwrap();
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
fn covariates_are_taken_as_written() {
    let fit = |mean: &str, parameters: &[&str], text: &str| {
        let model = Model::from_density(format!("normal_pdf(y, {mean}, 1)"))
            .parameters(parameters.to_vec());
        let model = model
            .covariates(["t"])
            .support("y in (-inf, inf)")
            .build()
            .unwrap();
        model
            .fit(&Data::read(text.as_bytes(), &["t", "y"]).unwrap())
            .run()
            .unwrap()
    };

    let slope = fit(
        "b*(t - 1700000000)",
        &["b"],
        "t,y\n1700000000.001,1\n1700000000.002,2.5\n1700000000.003,2.9\n",
    );
    assert_all_close(
        &[slope.estimate[0], slope.standard_error[0]],
        &[1050.0, 14e-6f64.sqrt().recip()],
        1e-9,
    );

    // As doubles, 0.1 is above its decimal and 0.3 is below.
    let steps = [
        ("t < 0.3", 1.5, 2.0),
        ("t <= 0.3", 3.0, 3.0),
        ("t <= 0.1", 1.5, 2.0),
        ("t > 0.1", 8.5, 2.0),
        ("t == 0.1", 2.0, 1.0),
    ];
    for (test, mean, count) in steps {
        let step = fit(
            &format!("if({test}, a, b)"),
            &["a", "b"],
            "t,y\n0.05,1\n0.1,2\n0.3,6\n0.7,11\n",
        );
        assert_all_close(
            &[step.estimate[0], step.covariance[0][0]],
            &[mean, 1.0 / count],
            1e-9,
        );
    }
}
