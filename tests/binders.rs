//! Models that hold an integral, a sum or a root, or are given by a cdf, a hazard or a quantile function.

use divgeo::{ErrorKind, Expr, Model, ModelBuilder, Quantity};

const LINE: &str = "x in (-inf, inf)";
const HALF_LINE: &str = "x in (0, inf)";
const CIRCLE: &str = "x in (-pi, pi)";

fn build(start: ModelBuilder, parameters: &[&str], support: &str) -> Model {
    start
        .parameters(parameters.to_vec())
        .support(support)
        .build()
        .unwrap()
}

fn assert_close(found: &[f64], expected: &[f64], what: &str) {
    let scale = expected
        .iter()
        .fold(0.0, |most: f64, own| most.max(own.abs()));
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!(
            (found - expected).abs() <= 1e-9 * scale,
            "{what}: {found} is not {expected}"
        );
    }
}

/// The two have the same metric and dual connection at `point`.
fn assert_same_geometry(model: &Model, closed: &Model, point: &[f64], what: &str) {
    let [found, expected] = [model, closed].map(|own| own.at(point).unwrap());
    let metrics = [&found, &expected].map(|at| at.metric().unwrap());
    assert_close(metrics[0].as_slice(), metrics[1].as_slice(), what);

    let connections = [&found, &expected].map(|at| at.get(Quantity::GammaDual).unwrap());
    assert_close(connections[0].entries(), connections[1].entries(), what);
}

#[test]
fn densities_in_binders_agree_with_their_closed_forms() {
    for (support, in_binders, closed) in [
        (
            CIRCLE,
            "sum(j in -inf..inf, exp(-b*abs(j))*cos(j*(x - a)))/(2*pi)",
            "sinh(b)/(2*pi*(cosh(b) - cos(x - a)))",
        ),
        (
            "k in 0..inf",
            "sum(j in 0..k, negative_binomial_pdf(j, a, b/3)*geometric_pdf(k - j, b/3))",
            "negative_binomial_pdf(k, a + 1, b/3)",
        ),
        (
            "k in 0..inf",
            "integral(t in (0, inf), poisson_pdf(k, t)*gamma_pdf(t, a, b))",
            "negative_binomial_pdf(k, a, b/(1 + b))",
        ),
        (
            HALF_LINE,
            "integral(z in (0, x), gamma_pdf(z, a, b)*gamma_pdf(x - z, 1/2, b))",
            "gamma_pdf(x, a + 1/2, b)",
        ),
        (
            HALF_LINE,
            "x^(a - 1)*exp(-b*x)/integral(x in (0, inf), x^(a - 1)*exp(-b*x))",
            "gamma_pdf(x, a, b)",
        ),
    ] {
        let [model, closed] = [in_binders, closed]
            .map(|text| build(Model::from_density(text), &["a > 0", "b > 0"], support));
        assert_same_geometry(&model, &closed, &[1.5, 2.0], in_binders);
    }
}

#[test]
fn a_narrow_peak_of_a_series_is_found() {
    let density = "sum(j in -inf..inf, normal_pdf(x + 2*pi*j, m, s))";
    let wrapped = build(Model::from_density(density), &["m", "s > 0"], CIRCLE);
    let metric = wrapped.at(&[3.0, 0.001]).unwrap().metric().unwrap();
    assert_close(metric.as_slice(), &[1e6, 0.0, 0.0, 2e6], density);
}

#[test]
fn a_potential_in_an_integral_has_formulas() {
    let model = Model::from_potential("log(integral(z in (0, inf), f))")
        .define("f", "z^(a - 1)*exp(-z)")
        .parameters(["a > 0"])
        .build()
        .unwrap();

    let table = serde_json::to_value(model.formulas().table(&[Quantity::Metric]).unwrap()).unwrap();
    let mut formula: Expr = table["compact"]["metric"][0][0]
        .as_str()
        .unwrap()
        .parse()
        .unwrap();
    for definition in table["compact"]["where"].as_array().unwrap().iter().rev() {
        let value: Expr = definition[1].as_str().unwrap().parse().unwrap();
        formula = formula.replace_all([(definition[0].as_str().unwrap(), value)]);
    }
    let trigamma_at_one = std::f64::consts::PI.powi(2) / 6.0;
    assert_close(
        &[formula.eval(&[("a", 1.0)]).unwrap()],
        &[trigamma_at_one],
        "the metric",
    );
}

#[test]
fn every_way_to_give_a_distribution_has_one_geometry() {
    let weibull = Model::from_density("a/b*(x/b)^(a - 1)*exp(-(x/b)^a)");
    let weibull = build(weibull, &["a > 0", "b > 0"], HALF_LINE);

    for (what, start) in [
        ("cdf", Model::from_cdf("1 - exp(-(x/b)^a)")),
        ("hazard", Model::from_hazard("a/b*(x/b)^(a - 1)")),
        ("quantile", Model::from_quantile("b*(-log(1 - u))^(1/a)")),
        ("diff", Model::from_density("diff(1 - exp(-(x/b)^a), x)")),
        // No rule sees through these.
        (
            "integral",
            Model::from_hazard("a/b*(x/b)^(a - 1)*integral(z in (0, 1), 2*z)"),
        ),
        (
            "root",
            Model::from_quantile("b*((-log(1 - u))^(1/a) + (-log1p(-u))^(1/a))/2"),
        ),
    ] {
        let model = build(start, &["a > 0", "b > 0"], HALF_LINE);
        assert_same_geometry(&model, &weibull, &[1.3, 0.6], what);
    }
}

#[test]
fn discrete_distributions_have_a_cdf_and_a_hazard_too() {
    let [geometric, by_cdf, by_hazard] = [
        Model::from_density("p*(1 - p)^k"),
        Model::from_cdf("1 - (1 - p)^(k + 1)"),
        Model::from_hazard("p"),
    ]
    .map(|start| build(start, &["0 < p < 1"], "k in 0..inf"));

    assert_same_geometry(&by_cdf, &geometric, &[0.3], "cdf");
    assert_same_geometry(&by_hazard, &geometric, &[0.3], "hazard");
}

#[test]
fn tukeys_lambda_has_the_information_that_mpmath_gives() {
    let tukey = build(
        Model::from_quantile("(u^l - (1 - u)^l)/l"),
        &["l < 0"],
        LINE,
    );
    let metric = tukey.at(&[-0.2]).unwrap().metric().unwrap();
    assert_close(metric.as_slice(), &[2.39049532080938], "the metric");
}

#[test]
fn a_function_that_is_not_what_its_key_says_is_refused() {
    for (start, cause) in [
        (Model::from_cdf("exp(-a*x)"), "falls from"),
        (
            Model::from_cdf("1 - exp(-a*x)/2"),
            "tends to 0.5, and not 0",
        ),
        (Model::from_hazard("a - x"), "it is -"),
        (Model::from_quantile("a*u"), "and not inf"),
        (Model::from_quantile("a*x"), "a formula in `u`"),
        (
            Model::from_density("w")
                .define("w", "z*a")
                .define("v", "integral(z in (0, 1), w)"),
            "unknown name `z`",
        ),
    ] {
        let error = start
            .parameters(["a > 0"])
            .support(HALF_LINE)
            .build()
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Input);
        assert!(error.message().contains(cause), "{error}");
    }
}
