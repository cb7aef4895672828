//! A verdict claims no more than was shown.

mod common;

use std::f64::consts::PI;

use common::{assert_close, json, refusal, run, stdout};
use divgeo::{Evidence, Expr, Model, Obstacle, Quantity, Verdict};
use serde_json::json;

fn catalogue(name: &str) -> Model {
    Model::from_catalogue(name).unwrap()
}

fn density(parameters: &[&str], support: &str, density: &str) -> Model {
    Model::from_toml(&format!(
        "parameters = {parameters:?}\nsupport = {support:?}\ndensity = {density:?}"
    ))
    .unwrap()
}

fn line(range: &str, metric: &str) -> Model {
    Model::from_toml(&format!(
        "parameters = [{range:?}]\nmetric = [[{metric:?}]]"
    ))
    .unwrap()
}

fn value(formula: &serde_json::Value, at: &[(&str, f64)]) -> f64 {
    formula
        .as_str()
        .unwrap()
        .parse::<Expr>()
        .unwrap()
        .eval(at)
        .unwrap()
}

#[test]
fn consistency_with_the_algebra_is_not_verification() {
    let compared = json("table dirichlet(4) --show metric,gamma_dual");
    assert_eq!(
        compared["evidence"],
        json!({ "metric": "compared", "gamma_dual": "compared" })
    );
    assert_eq!(compared["verified"], true);

    let consistent = json("derive dirichlet(5) --show metric");
    assert_eq!(
        consistent["results"]["evidence"],
        json!({ "metric": "consistent" })
    );
    assert_eq!(consistent["results"]["verified"], false);
    assert_eq!(consistent["verified_points"], 0);

    assert!(
        stdout("derive dirichlet(5) --show metric")
            .contains("none was compared with the input as typed")
    );
    assert!(!stdout("export dirichlet(5) --to c --show metric").contains("verified"));
    assert_eq!(
        json("table softmax --show gamma")["evidence"]["gamma"],
        "proved"
    );
}

#[test]
fn claims_are_judged_in_every_branch_and_far_out() {
    let verdict = |model: &str, claim: &str| {
        let output = run(&format!("check {model} --claim \"{claim}\" --format json"));
        let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        let last = report["findings"].as_array().unwrap().last().unwrap();
        serde_json::from_value::<Verdict>(last["verdict"].clone()).unwrap()
    };

    let wrong = [
        "metric[a,a] = trigamma(max(a, 0.3))",
        "metric[a,a] = trigamma(min(a, 1e9))",
        "metric[a,a] = trigamma(a) + exp(-1000*(a - 500)^2)",
        "metric[a,b] = if(a > 100, if(b < 0.001, 0, -1/b), -1/b)",
        "metric[a,b] = -1/b + 1e-30*a^5",
        "metric[b,b] = 50*sin(asin(a/50))/b^2",
    ];
    for claim in wrong {
        assert_eq!(verdict("gamma", claim), Verdict::Failed, "{claim}");
    }
    assert_eq!(
        verdict("normal", "metric[mu,mu] = sign(mu + 1000)/sigma^2"),
        Verdict::Failed
    );
    assert_eq!(
        verdict("gamma", "metric[a,b] = -1/sqrt(b^2)"),
        Verdict::Proved
    );
}

#[test]
fn a_density_that_fails_on_part_of_its_range_gets_a_condition_or_is_refused() {
    let table = |constant: &str| {
        format!(
            "table --parameters a>0 --support \"x in (0, inf)\" --density \"{constant}*exp(-a*x)\" --show metric"
        )
    };
    let conditions = [
        ("min(a, 10)", "a < 10"),
        ("max(a, 1e-7)", "a > 1/10000000"),
        ("if(abs(a - 50) < 0.001, 2*a, a)", "abs(a - 50) > 1/1000"),
    ];
    for (constant, condition) in conditions {
        assert!(
            json(&table(constant))["conditions"]
                .as_array()
                .unwrap()
                .contains(&json!(condition)),
            "{constant}"
        );
    }
    assert!(refusal(&table("a*(1 + exp(-(a - 300)^2))")).contains("not normalised"));
}

#[test]
fn a_condition_that_always_holds_is_left_out() {
    let model = "--parameters 0<a<2 --support \"x in (0, inf)\" --density \"exp(-(exp(a) - 2*a)*x)\" --normalize";
    let table = json(&format!("table {model} --show metric"));
    assert_eq!(table["conditions"], json!(["a > 0", "a < 2"]));
    assert_close(value(&table["metric"][0][0], &[("a", 1.0)]), 1.0, 1e-12);
}

#[test]
fn varying_curvature_is_witnessed_without_a_formula() {
    for name in ["rice", "normal_mixture"] {
        assert_eq!(
            catalogue(name)
                .structure()
                .unwrap()
                .constant_curvature
                .holds,
            Some(false),
            "{name}"
        );
    }
}

#[test]
fn a_missing_entry_has_its_own_reason() {
    let reasons = |model: &Model, quantity: Quantity| {
        let table = model.formulas().table(&[quantity]).unwrap();
        table
            .missing
            .iter()
            .map(|entry| entry.reason)
            .collect::<Vec<_>>()
    };
    // Whether the kink lies inside the support depends on m.
    let cut = Model::from_density("exp(-abs(x - m))*(1 + x^2)^(-1/3)")
        .parameters(["m"])
        .support("x in (0, inf)")
        .normalize();
    assert_eq!(
        reasons(&cut.build().unwrap(), Quantity::Metric),
        [Obstacle::NotFound]
    );

    let bump = density(&["m"], "x in (m - 1, m + 1)", "15/16*(1 - (x - m)^2)^2");
    assert_eq!(bump.formulas().metric().unwrap()[[0, 0]].to_string(), "10");
    assert_eq!(reasons(&bump, Quantity::Cubic), [Obstacle::Diverges]);

    assert_eq!(
        reasons(&catalogue("noncentral_f"), Quantity::ScalarCurvature),
        [Obstacle::Limit]
    );
}

#[test]
fn what_is_too_long_to_expand_is_given_in_named_parts() {
    let long = "log(exp(a*b) + exp(b*c) + exp(c*a) + (a + b + c + 1)^60/(a*b*c + a + 2)^40)";
    let long = Model::from_toml(&format!(
        "parameters = [\"a > 0\", \"b > 0\", \"c > 0\"]\npotential = \"{long}\""
    ));
    let table = long.unwrap().formulas().table(&[Quantity::Cubic]).unwrap();
    assert!(table.verified && table.missing.is_empty());
    assert!(table.quantities[&Quantity::Cubic][[0, 0, 0]].is_none());
    assert!(table.compact.quantities[&Quantity::Cubic][[0, 0, 0]].is_some());
}

#[test]
fn levi_civita_curvature_needs_no_cubic_tensor() {
    let model = density(
        &["m", "s > 0"],
        "x in (m - s, m + s)",
        "15/(16*s)*(1 - ((x - m)/s)^2)^2",
    );
    let table = model
        .formulas()
        .table(&[Quantity::ScalarCurvature])
        .unwrap();

    // The metric is (10 dm² + 5 ds²)/s², a hyperbolic plane.
    assert_eq!(
        table.quantities[0][[]].as_ref().unwrap().to_string(),
        "-2/5"
    );
    assert!(table.verified);
}

#[test]
fn entropy_and_divergence_need_no_metric() {
    let pareto = "--parameters a>0,m>0 --support \"x in (m, inf)\" --density a*m^a/x^(a+1)";
    let entropy = json(&format!("table {pareto} --show entropy"));
    assert_close(
        value(&entropy["entropy"], &[("a", 2.0), ("m", 6.0)]),
        3f64.ln() + 1.5,
        1e-12,
    );
    assert_eq!(entropy["verified"], true);
    assert!(
        refusal(&format!("table {pareto} --show metric")).contains("moves with the parameters")
    );

    let uniform = json("divergence --parameters t>0 --support \"x in (0, t)\" --density 1/t");
    assert_close(
        value(&uniform["formula"], &[("t", 2.0), ("t'", 6.0)]),
        3f64.ln(),
        1e-12,
    );
    assert_eq!(uniform["conditions"], json!(["t <= t'"]));

    let doubled = "table --parameters t>0 --support \"x in (0, t)\" --density 2/t --show entropy";
    assert!(refusal(doubled).contains("not normalised"));
}

#[test]
fn a_prior_is_improper_only_on_proof() {
    let proper = |range: &str, metric: &str| line(range, metric).jeffreys().unwrap().proper;
    assert_eq!(proper("t", "exp(-t^2)/(t^2 - 60)^2"), Some(false));
    assert_eq!(proper("t > 0", "exp(-t) + 1e-60/(1 + t)^2"), Some(false));
    assert_eq!(proper("t > 3", "1/(t*log(t))^2"), Some(false));
    assert_eq!(proper("t > 3", "1/(t*log(t)^2)^2"), Some(true));
    assert_eq!(proper("t > 1", "t^(-2.000000000001)"), Some(true));

    for name in [
        "zero_truncated_poisson",
        "zero_inflated_poisson",
        "dirichlet(3)",
    ] {
        assert_eq!(
            catalogue(name).jeffreys().unwrap().proper,
            Some(false),
            "{name}"
        );
    }

    // Where the metric is negative there is no prior.
    assert_ne!(proper("t", "exp(-t^2)*(9 - t^2)"), Some(true));

    // It is proper for k > 2 only.
    let both = "parameters = [\"t > 1\"]\nconstants = [\"k > 0\"]\nmetric = [[\"t^(-k)\"]]";
    assert_eq!(
        Model::from_toml(both).unwrap().jeffreys().unwrap().proper,
        None
    );
}

#[test]
fn a_normaliser_is_compared_in_any_dimension() {
    let prior = catalogue("categorical(6)").jeffreys().unwrap();
    assert_close(prior.normalizer.unwrap(), PI.powi(3) / 2.0, 1e-12);
    assert_eq!(prior.evidence.normalizer, Some(Evidence::Compared));
}
