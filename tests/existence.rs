//! Each quantity is answered wherever it exists, and a verdict that it does not rests on proof.

mod common;

use std::f64::consts::{E, LN_2, PI};

use common::{assert_all_close, assert_close, json, numbers, refusal};
use divgeo::{Data, ErrorKind, Evaluation, Method, Model, Quantity};

const INFINITY: f64 = f64::INFINITY;
const EULER: f64 = 0.577_215_664_901_532_9;
const LINE: &str = "x in (-inf, inf)";
const HALF_LINE: &str = "x in (0, inf)";

/// The options that spell out a density. Supports are separated by semicolons.
fn density(parameters: &str, supports: &str, density: &str) -> String {
    let supports: String = supports
        .split(';')
        .map(|support| format!(" --support \"{support}\""))
        .collect();
    format!("--parameters \"{parameters}\"{supports} --density \"{density}\"")
}

fn potential(parameters: &str, potential: &str) -> String {
    format!("--parameters \"{parameters}\" --potential \"{potential}\"")
}

#[track_caller]
fn assert_evaluates(model: &str, point: &str, quantity: &str, expected: &[f64]) {
    let found = json(&format!("eval {model} --at {point} --show {quantity}"));
    assert_all_close(&numbers(&found[quantity]), expected, 1e-9);
}

#[track_caller]
fn assert_refuses(line: &str, cause: &str) {
    let message = refusal(line);
    assert!(message.contains(cause), "{line}: {message}");
}

#[track_caller]
fn assert_divergence(model: &str, from: &str, to: &str, expected: f64) {
    let found = json(&format!("divergence {model} --from {from} --to {to}"));
    if expected == INFINITY {
        assert_eq!(found["value"], "inf", "{model} from {from} to {to}");
    } else {
        assert_close(numbers(&found["value"])[0], expected, 1e-9);
    }
}

#[test]
fn levi_civita_curvature_needs_no_cubic_tensor() {
    let support = "x in (m - s*sqrt(11/3), m + s*sqrt(11/3))";
    let model = density("m,s > 0", support, "(1 - 3/11*(x - m)^2/s^2)^(4/3)") + " --normalize";
    assert_evaluates(&model, "m=0,s=1", "scalar_curvature", &[-2.0 / 11.0]);
    assert_refuses(
        &format!("eval {model} --at m=0,s=1 --show cubic"),
        "diverges",
    );
    assert_evaluates(
        "laplace --method numeric",
        "mu=0.3,s=2",
        "scalar_curvature",
        &[-2.0],
    );
}

#[test]
fn entropy_needs_no_metric() {
    let uniform = density("t > 0", "x in (0, t)", "1/t");
    assert_evaluates(&uniform, "t=2", "entropy", &[LN_2]);
    assert_evaluates(&uniform, "t=1", "entropy", &[0.0]);
    assert_evaluates(
        &format!("{uniform} --method numeric"),
        "t=2",
        "entropy",
        &[LN_2],
    );
    assert_refuses(
        &format!("eval {uniform} --at t=2 --show entropy,metric"),
        "support",
    );

    assert_evaluates(
        &density("t > 0", HALF_LINE, "if(x < t, 1/t, 0)"),
        "t=2",
        "entropy",
        &[LN_2],
    );
    let pareto = density("a > 0,c > 0", "x in (c, inf)", "x^(-a - 1)") + " --normalize";
    assert_evaluates(&pareto, "a=2,c=3", "entropy", &[1.5f64.ln() + 1.5]);
    assert_evaluates(
        "generalised_extreme_value",
        "mu=0,s=1,xi=-10",
        "entropy",
        &[1.0 - 9.0 * EULER],
    );

    let coin = "--parameters \"0 <= p <= 1\" --probabilities p --probabilities 1-p";
    assert_evaluates(coin, "p=0", "entropy", &[0.0]);
}

#[test]
fn a_rank_is_given_only_where_it_is_known() {
    let uniform = json(&format!(
        "eval {} --at t=2 --show entropy",
        density("t > 0", "x in (0, t)", "1/t")
    ));
    assert!(uniform["rank"].is_null());
    assert_eq!(
        serde_json::from_value::<Evaluation>(uniform)
            .unwrap()
            .known_rank,
        None
    );

    let gamma = json("eval gamma --at a=2,b=3 --show entropy --method numeric");
    assert_eq!(serde_json::from_value::<Evaluation>(gamma).unwrap().rank, 2);
}

#[test]
fn a_divergence_accepts_an_end_at_which_the_distribution_exists() {
    let lopsided = 0.3 * 3f64.ln() + 0.7 * 7f64.ln();
    let cases = [
        (
            "categorical",
            "p1=0,p2=0.1",
            "p1=0.1,p2=0.1",
            0.9 * (9f64 / 8.0).ln(),
        ),
        ("categorical", "p1=0.1,p2=0.1", "p1=0,p2=0.1", INFINITY),
        ("categorical", "p1=0.3,p2=0.7", "p1=0.1,p2=0.1", lopsided),
        ("categorical", "p1=0,p2=1", "p1=0,p2=1", 0.0),
        ("binomial", "n=5,p=1", "n=5,p=0.5", 5.0 * LN_2),
        ("binomial", "n=5,p=0", "n=5,p=1", INFINITY),
        ("poisson", "lambda=0", "lambda=3000", 3000.0),
        ("poisson", "lambda=3", "lambda=0", INFINITY),
        ("geometric", "p=1", "p=0.25", 2.0 * LN_2),
        (
            "zero_truncated_poisson",
            "lambda=0",
            "lambda=2",
            (2f64.exp_m1() / 2.0).ln(),
        ),
        (
            "zero_inflated_poisson",
            "w=0.3,lambda=0",
            "w=0,lambda=1",
            1.0,
        ),
        ("negative_binomial", "r=0,p=0.5", "r=2,p=0.5", 2.0 * LN_2),
        ("beta_binomial", "a=0,b=1,n=4", "a=1,b=1,n=4", 5f64.ln()),
        (
            "multinomial",
            "p1=0.3,p2=0.7,N=7",
            "p1=0.1,p2=0.1,N=7",
            7.0 * lopsided,
        ),
        ("rice", "nu=0,sigma=1", "nu=0,sigma=2", 2.0 * LN_2 - 0.75),
    ];
    for (model, from, to, expected) in cases {
        assert_divergence(model, from, to, expected);
    }

    let by_logarithm =
        "--parameters l>0 --support \"k in 0..inf\" --log-density k*log(l)-l-lgamma(k+1)";
    assert_divergence(by_logarithm, "l=0", "l=2", 2.0);
}

#[test]
fn an_end_without_a_distribution_is_outside() {
    let cases: [(&str, &[f64], &[f64]); 5] = [
        ("normal", &[0.0, 0.0], &[0.0, 1.0]),
        ("exponential", &[0.0], &[1.0]),
        ("geometric", &[0.0], &[0.5]),
        ("categorical", &[-0.1, 0.5], &[0.2, 0.5]),
        ("itakura_saito", &[0.0, 1.0], &[1.0, 1.0]),
    ];
    for (name, end, inside) in cases {
        let model = Model::from_catalogue(name).unwrap();
        let own = ..model.parameters().len();
        assert_eq!(
            model
                .divergence(&end[own], &inside[own])
                .unwrap_err()
                .kind(),
            ErrorKind::Outside,
            "{name}"
        );
    }

    let odds = "--parameters a>0,b>0 --probabilities a/(a+b) --probabilities b/(a+b)";
    assert_divergence(odds, "a=0,b=1", "a=2,b=2", LN_2);
    assert_refuses(
        &format!("divergence {odds} --from a=0,b=0 --to a=2,b=2"),
        "outside",
    );
    assert_refuses("distance bernoulli --from p=0 --to p=0.5", "outside");
}

#[test]
fn a_divergence_is_infinite_only_where_its_limit_is() {
    let cases = [
        ("hellinger", 1.0 - 0.5f64.sqrt()),
        ("reverse_kl", LN_2),
        ("chi2", INFINITY),
        ("renyi(2)", INFINITY),
        ("renyi(0.9999999)", 9_999_999.0 * LN_2),
        ("1-1/integral(P^2/Q)", 1.0),
    ];
    for (name, expected) in cases {
        assert_divergence(
            &format!("bernoulli --divergence {name}"),
            "p=0.5",
            "p=1",
            expected,
        );
    }
    assert_divergence("bernoulli --divergence renyi(1/2)", "p=0", "p=1", INFINITY);
    assert_divergence("bernoulli --divergence jensen_shannon", "p=0", "p=1", LN_2);
    assert_divergence(
        "poisson --divergence hellinger",
        "lambda=3",
        "lambda=0",
        1.0 - (-1.5f64).exp(),
    );
}

#[test]
fn a_divergence_needs_no_metric() {
    let declared = density("t > 0", "x in (0, t)", "1/t");
    let hidden = density("t > 0", HALF_LINE, "if(x < t, 1/t, 0)");
    for uniform in [declared, hidden] {
        assert_divergence(&uniform, "t=1", "t=2", LN_2);
        assert_divergence(&uniform, "t=2", "t=1", INFINITY);
    }

    let rectangle =
        density("a > 0,b > 0", "x in (0, a);y in (0, b)", "1/(a*b)") + " --divergence hellinger";
    assert_divergence(&rectangle, "a=1,b=2", "a=2,b=1", 0.5);
    assert_divergence(
        &density("m", LINE, "max(1 - abs(x - m), 0)"),
        "m=0",
        "m=0.1",
        INFINITY,
    );
    assert_divergence(
        "generalised_pareto",
        "s=1,xi=-1",
        "s=0.5,xi=-0.5",
        1.0 - LN_2,
    );
    assert_divergence(
        "generalised_extreme_value",
        "mu=0,s=1,xi=0",
        "mu=0,s=1,xi=0.001",
        INFINITY,
    );

    let doubled = density("t > 0", "x in (0, t)", "2/t");
    assert_refuses(
        &format!("divergence {doubled} --from t=1 --to t=2"),
        "its total is 2, not 1",
    );
}

#[test]
fn extreme_values_take_a_shape_of_either_sign() {
    let pareto = Model::from_catalogue("generalised_pareto").unwrap();
    assert!(pareto.kernel(&[Quantity::Metric]).unwrap().is_compiled());
    for method in [Method::Symbolic, Method::Numeric] {
        for xi in [-0.3, 0.0, 0.4] {
            let mixed = 1.0 / ((1.0 + xi) * (1.0 + 2.0 * xi));
            let metric = pareto
                .at(&[1.0, xi])
                .unwrap()
                .method(method)
                .metric()
                .unwrap();
            assert_all_close(
                metric.as_slice(),
                &[1.0 / (1.0 + 2.0 * xi), mixed, mixed, 2.0 * mixed],
                1e-9,
            );
        }
    }
    assert_eq!(
        pareto
            .at(&[1.0, -0.6])
            .unwrap()
            .metric()
            .unwrap_err()
            .kind(),
        ErrorKind::DoesNotExist
    );
}

#[test]
fn shape_zero_is_the_gumbel_distribution() {
    let [location, scale] = [EULER - 1.0, (1.0 - EULER).powi(2) + PI * PI / 6.0];
    let [first, second, shape] = [
        0.411_840_330_426_439_7,
        0.332_484_907_160_274_07,
        2.423_606_055_177_028_7,
    ];
    let metric = [
        1.0, location, first, location, scale, second, first, second, shape,
    ];
    for xi in ["0", "-1e-12", "1e-300"] {
        assert_evaluates(
            "generalised_extreme_value",
            &format!("mu=0,s=1,xi={xi}"),
            "metric",
            &metric,
        );
    }

    assert_evaluates(
        "generalised_extreme_value --fix xi=0",
        "mu=0,s=1",
        "metric",
        &[1.0, location, location, scale],
    );
    assert_evaluates(
        &density("m", LINE, "generalised_extreme_value_pdf(x, m, 2, 0)"),
        "m=1",
        "metric",
        &[0.25],
    );
    assert_evaluates(
        "generalised_extreme_value",
        "mu=0,s=1,xi=0",
        "entropy",
        &[1.0 + EULER],
    );
    assert_divergence(
        "generalised_extreme_value",
        "mu=0,s=1,xi=0",
        "mu=1,s=1,xi=0",
        E - 2.0,
    );
}

#[test]
fn a_removable_point_takes_its_limit() {
    let box_cox = density(
        "m,s > 0,l",
        HALF_LINE,
        "x^(l - 1)*exp(-((x^l - 1)/l - m)^2/(2*s^2))",
    ) + " --normalize";
    assert_evaluates(
        &box_cox,
        "m=0,s=1,l=0",
        "metric",
        &[1.0, 0.0, -0.5, 0.0, 2.0, 0.0, -0.5, 0.0, 1.75],
    );

    let spelt_out = "if(xi == 0, exp(-x/s)/s, if(1 + xi*x/s > 0, (1 + xi*x/s)^(-1/xi - 1)/s, 0))";
    assert_evaluates(
        &density("s > 0,xi", HALF_LINE, spelt_out),
        "s=1,xi=0",
        "metric",
        &[1.0, 1.0, 1.0, 2.0],
    );
    let apart = density(
        "s > 0,xi >= 0",
        HALF_LINE,
        "s^(1/xi)*(s + xi*x)^(-1/xi - 1)",
    );
    assert_evaluates(&apart, "s=1,xi=0", "metric", &[1.0, 1.0, 1.0, 2.0]);

    assert_evaluates(
        &density("a", "x in (0, 1)", "a*exp(a*x)/(exp(a) - 1)"),
        "a=0",
        "metric",
        &[1.0 / 12.0],
    );
    let two_phases = density(
        "a > 0,b > 0",
        HALF_LINE,
        "a*b/(b - a)*(exp(-a*x) - exp(-b*x))",
    );
    assert_evaluates(&two_phases, "a=1,b=1", "metric", &[0.5; 4]);
    assert_divergence(&two_phases, "a=1,b=1", "a=2,b=2", 2.0 - 2.0 * LN_2);

    assert_evaluates(
        &potential("a", "log(sinh(a)/a)"),
        "a=0",
        "metric",
        &[1.0 / 3.0],
    );
    assert_evaluates(
        &potential("a", "1 - sin(a)/a"),
        "a=1e-300",
        "metric",
        &[1.0 / 3.0],
    );
    assert_divergence(
        "normal --divergence renyi(r)",
        "mu=0,sigma=1,r=1",
        "mu=1,sigma=1,r=1",
        0.5,
    );
}

#[test]
fn several_removable_loci_may_meet() {
    let terms =
        "exp(-a*x)/((b - a)*(c - a)) + exp(-b*x)/((a - b)*(c - b)) + exp(-c*x)/((a - c)*(b - c))";
    let three_phases = density("a > 0,b > 0,c > 0", HALF_LINE, &format!("a*b*c*({terms})"));
    assert_evaluates(&three_phases, "a=1,b=1,c=1", "metric", &[1.0 / 3.0; 9]);
}

#[test]
fn an_end_of_the_support_may_recede() {
    let frechet = "(1 + xi*(x - m))^(-1/xi - 1)*exp(-(1 + xi*(x - m))^(-1/xi))";
    let model = density("m", "x in (m - 1/xi, inf)", frechet) + " --constants xi>=0";
    assert_evaluates(&model, "m=0,xi=0", "metric", &[1.0]);
}

#[test]
fn a_point_very_near_a_removable_one_keeps_its_digits() {
    let box_cox = density(
        "m,s > 0,l",
        HALF_LINE,
        "x^(l - 1)*exp(-((x^l - 1)/l - m)^2/(2*s^2))",
    ) + " --normalize";
    assert_evaluates(
        &box_cox,
        "m=0,s=1,l=-1e-20",
        "metric",
        &[1.0, 0.0, -0.5, 0.0, 2.0, 0.0, -0.5, 0.0, 1.75],
    );

    let two_phases = density(
        "a > 0,b > 0",
        HALF_LINE,
        "a*b/(b - a)*(exp(-a*x) - exp(-b*x))",
    );
    assert_evaluates(&two_phases, "a=1,b=1+1e-12", "metric", &[0.5; 4]);
    assert_divergence(&two_phases, "a=1,b=1-1e-12", "a=2,b=2", 2.0 - 2.0 * LN_2);
}

#[test]
fn a_narrow_feature_is_not_taken_for_the_limit() {
    assert_evaluates(
        "--parameters a --metric sin(a)/a*(1+a^2/(a^2+1e-100))",
        "a=0",
        "metric",
        &[1.0],
    );
    let radial = "sinh(sqrt(a^2))/sqrt(a^2)*(1+a^2/(a^2+1e-100))";
    assert_evaluates(
        &format!("--parameters a --metric {radial}"),
        "a=0",
        "metric",
        &[1.0],
    );
}

#[test]
fn a_pole_or_a_jump_is_not_removable() {
    assert_refuses(
        &format!("eval {} --at a=0", potential("a", "cos(a)/a")),
        "undefined",
    );
    assert_refuses(
        &format!("eval {} --at a=0", potential("a", "a^2 + abs(a)/a")),
        "not smooth",
    );

    let shifted = density("m", LINE, "normal_pdf(x, m + 1/c, 1)") + " --constants c";
    assert_refuses(&format!("eval {shifted} --at m=0,c=0"), "undefined");
    assert_refuses(
        &format!("divergence {shifted} --from m=0,c=0 --to m=1,c=0"),
        "undefined",
    );
}

#[test]
fn a_metric_is_singular_only_on_proof() {
    let softmax = potential("a,b", "log(exp(a) + exp(b) + 1)");
    assert_evaluates(&softmax, "a=1600,b=1600", "scalar_curvature", &[0.5]);
    assert_refuses(
        &format!("eval {softmax} --at a=1e6,b=1e6 --show scalar_curvature"),
        "could not be computed",
    );
    assert!(json(&format!("eval {softmax} --at a=1e6,b=1e6 --show metric"))["rank"].is_null());

    let singular = [
        format!(
            "{} --at a=0.3,b=-1.2",
            potential("a,b", "log(exp(a) + exp(b))")
        ),
        format!(
            "{} --normalize --at a=0.3,b=2",
            density("a,b", LINE, "exp(-(x - a*b)^4)")
        ),
        format!(
            "{} --at m=0.3,k=0",
            density(
                "m,k >= 0",
                "x in (-pi, pi)",
                "exp(k*cos(x - m))/(2*pi*besseli(0, k))"
            )
        ),
        "beta_binomial --at a=1.3,b=2,n=1".into(),
        "normal_mixture --at w=0.3,a=0.7,b=0.7".into(),
        "skew_normal --divergence hellinger --at mu=0.2,s=1.3,a=0".into(),
    ];
    for model in singular {
        assert_refuses(
            &format!("eval {model} --show inverse_metric"),
            "the metric is singular",
        );
    }
}

#[test]
fn fewer_rows_than_parameters_make_a_singular_metric() {
    let network = Model::from_density("normal_pdf(y, a*tanh(b*x) + c*tanh(d*x), 1)");
    let model = network
        .parameters(["a", "b", "c", "d"])
        .covariates(["x"])
        .support("y in (-inf, inf)")
        .build()
        .unwrap();
    let data = Data::new([("x", vec![0.5, 1.0, 2.0])]).unwrap();
    let at = model
        .at(&[0.7, 0.3, 0.2, 0.9])
        .unwrap()
        .data(&data)
        .unwrap();
    assert_eq!(
        at.evaluate(&[Quantity::Metric]).unwrap().known_rank,
        Some(3)
    );
}

#[test]
fn a_value_too_small_to_resolve_is_not_zero() {
    let logistic = potential("a", "log(1 + exp(a))");
    // The metric is e^(-10^6), and 10^6 / ln 10 = 434294.48.
    assert_refuses(
        &format!("eval {logistic} --at a=1e6 --show metric"),
        "it is about 1e-434294",
    );
    assert_refuses(
        &format!("divergence {logistic} --from a=1e6 --to a=1e6+1"),
        "too small to resolve",
    );

    assert_evaluates("exponential", "lambda=e", "entropy", &[0.0]);
    assert_divergence("normal_mixture", "w=0.3,a=0,b=1", "w=0.7,a=1,b=0", 0.0);
}

#[test]
fn a_range_is_decided_exactly() {
    assert_evaluates("bernoulli", "p=1-1e-100", "metric", &[1e100]);
    assert_refuses(
        &format!("eval {} --at a=1-1e-100", potential("a >= 1", "a^2")),
        "outside",
    );
    assert_refuses(
        "divergence pareto --from a=1,c=1 --to a=2,c=1+1e-30",
        "the same at both points",
    );

    let thirds = "--parameters a --probabilities 0.333333333333 --probabilities 2/3";
    assert_refuses(
        &format!("eval {thirds} --at a=0"),
        "they sum to 1 - 3.3e-13, not 1",
    );
}

#[test]
fn a_value_beyond_a_double_is_named_as_the_cause() {
    assert_refuses(
        "eval softmax --at t1=-2.69,t2=903954.5 --show metric,christoffel",
        "underflows",
    );
    assert_refuses("eval zeta --at s=5624 --method numeric", "underflows");
}
