//! Maximum likelihood.

use divgeo::{Data, ErrorKind, Fitter, Model, Quantity};

use crate::common::{assert_all_close, assert_close};
use crate::{column, model, sample};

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
    let places = sample(40, |share| 3.0 * share);
    let counts = sample(40, |share| (17.0 * share % 3.0).floor());
    let data = Data::new([("t", places), ("k", counts)]).unwrap();
    let fit = model.fit(&data).run().unwrap();

    let at_estimate = model.at(&fit.estimate).unwrap().data(&data).unwrap();
    let of_one = at_estimate.get(Quantity::Bias).unwrap();
    let expected: Vec<f64> = of_one.entries().iter().map(|bias| bias / 40.0).collect();
    assert_all_close(&fit.bias.unwrap(), &expected, 1e-7);
}

#[test]
fn a_likelihood_that_only_levels_off_has_no_maximum() {
    for fitter in [
        model("laplace").fit(&column("x", vec![1.7])),
        model("cauchy").fit(&column("x", vec![1.0, 3.0])),
        model("poisson").fit(&column("k", vec![0.0; 5])).firth(),
    ] {
        let error = fitter.run().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NotComputed, "{fitter:?}");
    }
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
    let x = [0.0, 0.0, 0.5, 1.0, 2.0, 4.0, 8.0];
    let y = [0.1, -0.05, 0.3, 0.9, 1.7, 1.85, 2.05];

    let [all, dosed] = [0, 2].map(|first| {
        hill.fit(&Data::new([("x", x[first..].to_vec()), ("y", y[first..].to_vec())]).unwrap())
            .run()
            .unwrap()
    });
    assert_all_close(&all.estimate, &dosed.estimate, 1e-7);
    assert_all_close(&all.bias.unwrap(), &dosed.bias.unwrap(), 1e-6);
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

#[cfg(feature = "csv")]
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

#[test]
fn a_fitter_outlives_what_it_was_made_from() {
    fn prepared() -> Fitter {
        let data = Data::new([("k", vec![1.0, 4.0]), ("count", vec![2.0, 1.0])]).unwrap();
        let weights = String::from("count");
        let start = format!("lambda={}", 7);
        model("poisson")
            .fit(&data)
            .weights(&weights)
            .start_named(&start)
    }

    let fitter = prepared();
    let fit = std::thread::spawn(move || fitter.run()).join().unwrap();
    assert_close(fit.unwrap().estimate[0], 2.0, 1e-9);
}
