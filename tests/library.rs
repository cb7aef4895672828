//! The library's face: trees, serde, and kernels.

mod common;

use common::{assert_all_close, assert_close};
use divgeo::{
    ErrorKind, Evaluation, Expr, Format, Kernel, Method, Model, Quantity, Table, Verdict,
};

fn model(name: &str) -> Model {
    Model::from_catalogue(name).unwrap()
}

#[test]
fn a_tree_built_in_rust_is_a_model() {
    let (x, rate) = (Expr::symbol("x"), Expr::symbol("rate"));
    let model = Model::from_density(&rate * (-(&rate * x)).exp())
        .parameters(["rate > 0"])
        .support("x in (0, inf)")
        .build()
        .unwrap();
    assert_eq!(
        model.formulas().metric().unwrap()[[0, 0]].to_string(),
        "1/rate^2"
    );
}

#[test]
fn models_and_results_cross_threads_and_survive_serde() {
    fn round_trip<T: Send + Sync + serde::Serialize + serde::de::DeserializeOwned>(value: &T) -> T {
        serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
    }
    let eccentric = Model::from_potential("-log(1 - e^2) + a^4 + a^2")
        .parameters(["-1 < e < 1", "a"])
        .build()
        .unwrap();
    for (model, point) in [
        (model("negative_binomial"), [2.0, 0.5]),
        (eccentric, [0.5, 1.0]),
    ] {
        let table: Table = model
            .formulas()
            .table(&[Quantity::Metric, Quantity::Volume])
            .unwrap();
        assert_eq!(
            round_trip(&table).render(Format::Text),
            table.render(Format::Text)
        );
        let evaluation: Evaluation = round_trip(&model)
            .at(&point)
            .unwrap()
            .evaluate(&[Quantity::Riemann, Quantity::ScalarCurvature])
            .unwrap();
        assert_eq!(round_trip(&evaluation), evaluation);
        assert_eq!(serde_json::to_value(&model).unwrap()["format"], 1);
        let later =
            serde_json::to_string(&table)
                .unwrap()
                .replacen("\"format\":1", "\"format\":2", 1);
        assert!(
            serde_json::from_str::<Table>(&later)
                .unwrap_err()
                .to_string()
                .contains("format 2")
        );
    }
    let coin = model("bernoulli");
    let (fair, loaded) = (coin.at(&[0.5]).unwrap(), coin.at(&[0.9]).unwrap());
    let (certain, exponents) = (
        fair.project(&["k = 1"]).unwrap(),
        fair.exponents(&loaded, 9.0, None).unwrap(),
    );
    assert_eq!(
        [certain.multipliers[0], exponents.false_alarm],
        [f64::INFINITY; 2]
    );
    assert_eq!(
        (round_trip(&certain), round_trip(&exponents)),
        (certain, exponents)
    );
    let (structure, prior) = (coin.structure().unwrap(), coin.jeffreys().unwrap());
    assert_eq!(
        (round_trip(&structure), round_trip(&prior)),
        (structure, prior)
    );
}

#[test]
fn fixing_and_unconstraining_change_the_coordinates() {
    let metric = |model: divgeo::ModelBuilder| {
        model
            .build()
            .unwrap()
            .formulas()
            .metric()
            .unwrap()
            .entries()
            .iter()
            .map(Expr::to_string)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        metric(model("student_t").to_builder().fix("nu=3").fix("s")),
        ["2/(3*s^2)"]
    );
    assert_eq!(
        metric(model("normal").to_builder().unconstrained()),
        ["exp(-2*log_sigma)", "0", "0", "2"]
    );
    assert_eq!(
        metric(model("bernoulli").to_builder().unconstrained()),
        ["exp(logit_p)/(exp(logit_p) + 1)^2"]
    );
    assert!(
        model("categorical(4)")
            .to_builder()
            .unconstrained()
            .build()
            .unwrap()
            .at(&[9.0, 9.0, 9.0])
            .is_ok()
    );
    assert_eq!(
        model("normal")
            .to_builder()
            .fix("sigma=-1")
            .build()
            .unwrap_err()
            .kind(),
        ErrorKind::Outside
    );
}

/// The kernel's columns at one of `count` points.
fn row(out: &[f64], count: usize, index: usize) -> Vec<f64> {
    out.iter().skip(index).step_by(count).copied().collect()
}

#[test]
fn kernels_agree_with_single_points_where_formulas_lose_digits() {
    let cases: [(&str, &[[f64; 2]]); 5] = [
        ("gamma", &[[2.3, 1.7], [1e9, 3.0], [1e-7, 1e5]]),
        ("kumaraswamy", &[[2.3, 1.0], [2.3, 3.0 + 1e-9], [0.4, 5.0]]),
        ("von_mises", &[[0.3, 2.0], [0.0, 5000.0], [1.0, 1e-7]]),
        ("weibull", &[[1.7, 2.3], [1e40, 1e-40]]),
        ("rice", &[[2.1, 0.9]]),
    ];
    for (name, points) in cases {
        let (model, quantities) = (model(name), [Quantity::Metric, Quantity::ScalarCurvature]);
        let kernel: Kernel = model.kernel(&quantities).unwrap();
        assert_eq!(kernel.is_compiled(), name != "rice");
        let (columns, mut out): (Vec<f64>, _) = (
            (0..2)
                .flat_map(|axis| points.iter().map(move |point| point[axis]))
                .collect(),
            vec![0.0; 4 * points.len()],
        );
        kernel.eval(&columns, &mut out).unwrap();
        for (index, point) in points.iter().enumerate() {
            let found = model
                .at(point)
                .unwrap()
                .evaluate(&quantities)
                .unwrap()
                .quantities;
            assert_all_close(
                &row(&out, points.len(), index),
                &[
                    found[0][[0, 0]],
                    found[0][[0, 1]],
                    found[0][[1, 1]],
                    found[1][[]],
                ],
                1e-9,
            );
        }
    }
}

#[test]
fn a_refused_point_carries_its_index_on_any_number_of_threads() {
    let (kernel, count) = (model("beta").kernel(&Quantity::DEFAULT).unwrap(), 20_000);
    let mut points: Vec<f64> = (0..2 * count)
        .map(|index| 0.5 + (index as f64 * 0.618).fract())
        .collect();
    let [mut serial, mut parallel] = [(); 2].map(|()| vec![0.0; 19 * count]);
    kernel
        .eval(&points, &mut serial)
        .and(kernel.eval_parallel(&points, &mut parallel))
        .unwrap();
    assert!(serial == parallel);
    for bad in [-1.0, 0.0, f64::NAN, f64::INFINITY] {
        (points[count + 17_001], points[19_000]) = (bad, -2.0);
        for result in [
            kernel.eval(&points, &mut serial),
            kernel.eval_parallel(&points, &mut parallel),
        ] {
            assert_eq!(
                result.map_err(|error| (error.kind(), error.index())),
                Err((ErrorKind::Outside, Some(17_001)))
            );
        }
    }
    assert_eq!(
        kernel.eval(&points, &mut serial[1..]).unwrap_err().kind(),
        ErrorKind::Input
    );
    assert!(kernel.eval(&[], &mut []).is_ok());
}

#[test]
fn an_output_larger_than_the_cache_is_written_whole() {
    let kernel = model("bivariate_normal")
        .kernel(&Quantity::DEFAULT)
        .unwrap();
    // An odd count starts the columns at every alignment.
    let count = 40_001;
    let points: Vec<f64> = (0..5 * count)
        .map(|index| 0.1 + 0.8 * (index as f64 * 2f64.sqrt()).fract())
        .collect();
    let (mut out, mut one) = (
        vec![f64::NAN; kernel.outputs() * count],
        vec![0.0; kernel.outputs()],
    );
    kernel.eval(&points, &mut out).unwrap();
    assert!(out.iter().all(|value| value.is_finite()));
    for index in (0..count).step_by(97).chain([count - 1]) {
        kernel.eval(&row(&points, count, index), &mut one).unwrap();
        assert_eq!(row(&out, count, index), one);
    }
}

#[test]
fn a_kernel_refuses_where_a_model_has_no_geometry() {
    let refused = |potential: &str, at: f64| {
        Model::from_potential(potential)
            .parameters(["a"])
            .build()
            .unwrap()
            .kernel(&[Quantity::Metric])
            .unwrap()
            .eval(&[1.0, at], &mut [0.0; 2])
            .unwrap_err()
    };
    assert!(refused("a^4 - a^2/9", 0.0).message().contains("definite"));
    assert!(refused("a^2 + abs(a)", 0.0).message().contains("smooth"));
    assert_eq!(
        model("binomial")
            .kernel(&[Quantity::Metric])
            .unwrap()
            .eval(&[0.5, 2.5], &mut [0.0])
            .unwrap_err()
            .kind(),
        ErrorKind::Outside
    );
}

#[test]
fn sectional_curvature_of_the_normal_family() {
    let normal = model("normal");
    let at = normal.at(&[0.3, 2.0]).unwrap().method(Method::Numeric);
    assert_close(
        at.sectional_curvature(&[1.0, 2.0], &[-1.0, 0.5]).unwrap(),
        -0.5,
        1e-9,
    );
    assert!(at.sectional_curvature(&[1.0, 2.0], &[2.0, 4.0]).is_err());
}

#[test]
fn claims_are_proved_tested_or_refuted() {
    let verdict = |name: &str, claim: &str| model(name).formulas().claim(claim).unwrap().verdict;
    assert_eq!(verdict("normal", "metric[1][1] = 2/σ^2"), Verdict::Proved);
    assert_eq!(
        verdict(
            "gamma_mean",
            "metric[a,a] = (trigamma(a/2) + trigamma((a + 1)/2))/4 - 1/a"
        ),
        Verdict::Tested
    );
    assert_eq!(
        verdict("gumbel", "metric[0][1] = (0.5772 - 1)/s^2"),
        Verdict::Failed
    );
    assert_eq!(verdict("rice", "metric[0][0] = 1/sigma^2"), Verdict::Failed);
}

#[test]
fn at_least_fifty_distributions_are_wholly_in_closed_form() {
    let distributions = Model::catalogue()
        .into_iter()
        .map(model)
        .filter(|model| !model.variables().is_empty());
    let closed = distributions.filter(|model| {
        Quantity::DEFAULT
            .iter()
            .all(|quantity| model.formulas().get(*quantity).is_ok())
    });
    assert_eq!(closed.take(60).count(), 60);
}

#[test]
fn an_output_too_large_for_the_cache_is_the_same_as_a_small_one() {
    let (kernel, count) = (model("gamma").kernel(&Quantity::DEFAULT).unwrap(), 400_001);
    let points: Vec<f64> = (0..2 * count)
        .map(|index| 0.5 + (index % 1013) as f64 / 100.0)
        .collect();
    let (mut out, mut single) = (vec![f64::NAN; 19 * count], [0.0; 19]);
    kernel.eval(&points, &mut out).unwrap();
    assert!(out.iter().all(|value| value.is_finite()));
    for index in [0, 1, 2047, 2048, 77_777, count - 2, count - 1] {
        kernel
            .eval(&row(&points, count, index), &mut single)
            .unwrap();
        assert_eq!(row(&out, count, index), single);
    }
}

#[test]
fn kernels_keep_their_digits_at_large_shapes() {
    for name in [
        "gamma",
        "gamma_mean",
        "beta",
        "beta_mean",
        "fisher_f",
        "nakagami",
    ] {
        let (model, quantities) = (model(name), [Quantity::Volume, Quantity::ScalarCurvature]);
        let kernel = model.kernel(&quantities).unwrap();
        for mut point in [[3e5, 2e6], [1e9, 40.0], [0.7, 1e12], [2e7, 1e-3]] {
            point[0] = if name == "beta_mean" { 0.3 } else { point[0] };
            let (mut out, exact) = (
                [0.0; 2],
                model
                    .at(&point)
                    .unwrap()
                    .evaluate(&quantities)
                    .unwrap()
                    .quantities,
            );
            kernel.eval(&point, &mut out).unwrap();
            assert_all_close(&out, &[exact[0][[]], exact[1][[]]], 1e-9);
        }
    }
}

#[test]
fn a_constant_that_must_be_whole_is_judged_as_typed() {
    let binomial = model("binomial");
    for n in ["3 + 1/10^20", "3 + exp(-80)", "10^20 + 1/2"] {
        let refusal = binomial.at_named(&format!("p=1/2,n={n}")).unwrap_err();
        assert!(refusal.message().contains("whole number"), "{n}: {refusal}");
    }
    for n in ["6/2", "sqrt(9)", "exp(log(3))", "10^30"] {
        assert!(binomial.at_named(&format!("p=1/2,n={n}")).is_ok(), "{n}");
    }
}

#[test]
fn the_outcome_of_a_list_of_probabilities_takes_a_free_name() {
    let model = Model::from_probabilities(["x", "k", "outcome", "1 - x - k - outcome"])
        .parameters(["x > 0", "k > 0", "outcome > 0"])
        .build()
        .unwrap();
    assert_eq!(model.variables(), ["outcome2"]);
    assert_close(
        model.at(&[0.25; 3]).unwrap().metric().unwrap()[(2, 2)],
        8.0,
        1e-12,
    );
}

#[test]
fn a_second_point_must_have_the_same_coordinates() {
    let from = model("gamma").at(&[1.0, 2.0]).unwrap();
    let to = model("normal").at(&[2.0, 1.0]).unwrap();
    let refusals = [
        from.distance(&to).err(),
        from.divergence(&to).err(),
        from.exponents(&to, 0.0, None).err(),
    ];
    for refusal in refusals {
        assert!(refusal.unwrap().message().contains("another model"));
    }
}

#[test]
fn unconstraining_keeps_a_range_that_cuts_the_simplex() {
    let model = Model::from_probabilities(["p", "q", "1 - p - q"])
        .parameters(["0 < p < 0.3", "q > 0"])
        .constraints(["p + q < 1"])
        .unconstrained()
        .build()
        .unwrap();
    let near_the_end = model.divergence(&[40.0, -1.0], &[50.0, -1.0]).unwrap();
    let entropy = model
        .at(&[40.0, -1.0])
        .unwrap()
        .get(Quantity::Entropy)
        .unwrap()[[]];

    let shares = [0.3, (-1f64).exp(), 0.7 - (-1f64).exp()];
    assert_close(entropy, divgeo::alphabet::entropy(&shares).unwrap(), 1e-9);
    assert!(near_the_end < 1e-30);
}

#[test]
fn a_range_beyond_infinity_is_refused() {
    for range in ["a > inf", "a < -inf"] {
        let refusal = Model::from_potential("a^2")
            .parameters([range])
            .build()
            .unwrap_err();
        assert!(refusal.message().contains("not a range"), "{refusal}");
    }
    assert!(
        Model::from_potential("a^2")
            .parameters(["-inf < a < inf"])
            .build()
            .is_ok()
    );
}

#[test]
fn a_normalised_density_does_not_prove_its_functional_a_divergence() {
    let overlap = model("dirichlet")
        .to_builder()
        .divergence("integral(P*Q)")
        .build()
        .unwrap();
    let verdict = overlap.formulas().identities().unwrap()[0].verdict;
    assert!(
        matches!(verdict, Verdict::Failed | Verdict::Skipped),
        "{verdict:?}"
    );
}

#[test]
fn a_slow_limit_of_an_f_divergence_is_not_called_infinite() {
    let between = |f: fn(f64) -> f64| divgeo::alphabet::f_divergence(&[0.5, 0.5], &[1.0, 0.0], f);
    assert_close(
        between(|r| 1.0 - r.powf(0.9)).unwrap(),
        1.0 - 0.5f64.powf(0.9),
        1e-12,
    );
    assert_eq!(between(|r| r * r.ln()), Ok(f64::INFINITY));
    assert!(between(|r| r - r.powf(0.99)).is_err());
}

#[test]
fn a_signed_number_with_a_comma_is_as_ambiguous_as_any_other() {
    let read = |cell: &str| {
        divgeo::Data::read(format!("x,y\n\"{cell}\",1\n2,2\n").as_bytes(), &["x", "y"])
    };
    assert!(read("123,456").is_err() && read("-123,456").is_err());
    assert_eq!(read("-0,456").unwrap().column("x").unwrap(), [-0.456, 2.0]);
}

#[test]
fn unconstraining_keeps_the_geometry_of_a_metric_and_of_a_potential() {
    let value = |model: divgeo::ModelBuilder, point: &[f64], quantity: Quantity| {
        let model = model.unconstrained().build().unwrap();
        model
            .at(point)
            .unwrap()
            .get(quantity)
            .unwrap()
            .entries()
            .to_vec()
    };

    let half_plane =
        || Model::from_metric([["1/y^2", "0"], ["0", "1/y^2"]]).parameters(["x", "y > 0"]);
    let curvature = value(half_plane(), &[0.3, 0.7], Quantity::ScalarCurvature);
    common::assert_all_close(&curvature, &[-2.0], 1e-12);

    // On the simplex, this is Fisher's metric, which in logits is diag(p) − p pᵀ.
    let rows = [
        ["1/p + 1/(1 - p - q)", "1/(1 - p - q)"],
        ["1/(1 - p - q)", "1/q + 1/(1 - p - q)"],
    ];
    let entropy = "p*log(p) + q*log(q) + (1 - p - q)*log(1 - p - q)";
    for model in [Model::from_metric(rows), Model::from_potential(entropy)] {
        let simplex = model
            .parameters(["p > 0", "q > 0"])
            .constraints(["p + q < 1"]);
        let metric = value(simplex, &[0.0, 0.0], Quantity::Metric);
        common::assert_all_close(
            &metric,
            &[2.0, -1.0, -1.0, 2.0].map(|ninths| ninths / 9.0),
            1e-12,
        );
    }
}
