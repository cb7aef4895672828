//! What people see: each example model's table and derivation, the other formats, and error messages.

mod common;

use common::{refusal, run, stdout};

fn snapshot(name: &str, text: &str) {
    insta::with_settings!({ snapshot_path => "../snapshots", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

/// Each command above what it prints.
fn transcript(lines: &[&str], printed: fn(&str) -> String) -> String {
    lines
        .iter()
        .map(|line| format!("$ divgeo {line}\n{}\n", printed(line)))
        .collect()
}

#[test]
fn tables_and_derivations_of_the_example_models() {
    for file in std::fs::read_dir(common::root().join("examples/models")).unwrap() {
        let name = file
            .unwrap()
            .path()
            .file_stem()
            .unwrap()
            .to_string_lossy()
            .to_string();
        snapshot(
            &format!("{name}_table"),
            &stdout(&format!("table examples/models/{name}.toml")),
        );
        snapshot(
            &format!("{name}_derivation"),
            &stdout(&format!(
                "derive examples/models/{name}.toml --show metric,cubic"
            )),
        );
    }
}

/// The example models have the routes of a divergence, its series, a potential, a finite support, an exponential family
/// and a substitution.
#[test]
fn derivations_by_the_other_routes() {
    let routes = [
        ("metric", "half_plane --show metric,scalar_curvature"),
        (
            "gaussian",
            r#"--parameters "a > 0" --support "x in (-inf, inf)" --density "normal_pdf(x, a, a)" --show metric"#,
        ),
        (
            "other_divergence",
            "exponential --divergence hellinger --show metric",
        ),
        ("pieces", "laplace --show metric"),
        ("cases", "generalised_pareto --show metric"),
        ("poles", "wrapped_cauchy --show metric"),
        ("series", "hurdle_poisson --show metric"),
        ("named_integrals", "skew_normal --show metric"),
        ("named_sums", "negative_binomial --show metric"),
        (
            "simplified",
            r#"--parameters a --potential "log(exp(a^2))*(sin(a)^2 + cos(a)^2)" --show metric"#,
        ),
    ];
    for (route, model) in routes {
        snapshot(
            &format!("route_{route}"),
            &stdout(&format!("derive {model}")),
        );
    }
}

#[test]
fn formats() {
    let lines = ["markdown", "latex", "latex-fragment", "csv", "json"].map(|format| {
        format!("table normal --show metric,christoffel --alpha alpha --format {format}")
    });
    snapshot(
        "formats",
        &transcript(&lines.each_ref().map(String::as_str), stdout),
    );
}

#[test]
fn reports() {
    let lines = [
        "table negative_binomial --show metric",
        "table categorical(8) --show scalar_curvature,volume",
        "eval normal_mixture --at w=0.3,a=1,b=1 --show metric",
        "divergence gamma",
        "divergence normal --divergence chi2",
        "structure normal",
        "structure weibull",
        "jeffreys bernoulli",
        "geodesic gamma --from a=2,b=1 --to a=7,b=0.5 --steps 2",
        "fit weibull --data tests/reference/data/bearings.csv",
        "check gamma --claim \"metric[b,b] = a/b^2\" --claim \"cubic[1][1][1] = 2*a/b^3\"",
        "export gamma --to c --show metric,christoffel",
    ];
    snapshot(
        "reports",
        &transcript(&lines, |line| String::from_utf8(run(line).stdout).unwrap()),
    );
}

#[test]
fn errors() {
    let files = [
        "misspelt_name",
        "misspelt_key",
        "unclosed_bracket",
        "missing_times",
        "division_by_zero",
        "tower_of_powers",
        "forgotten_constant",
        "uniform",
        "probabilities_short_of_one",
        "nonzero_on_diagonal",
        "first_order_term",
        "indefinite",
        "unsquared_distance",
        "divergent_normaliser",
    ];
    let tables = files.map(|name| format!("table tests/reference/models/{name}.toml"));
    let others = [
        "table webull",
        "table normal --alpha mu",
        "table binomial --parameters \"0 < p < 1, n > 0\" --constants m",
        "eval normal --at mu=0",
        "eval normal --at mu=0,sigma=-1",
        "eval normal --at mu=0,sigma=1e-200",
        "eval tests/reference/models/redundant_softmax.toml --at u=0,v=1,w=2 --show christoffel",
        "geodesic exponential --from lambda=1 --velocity -2 --alpha 1",
        "fit weibull --data tests/reference/data/missing.csv",
        "fit examples/models/logistic_regression.toml --data tests/reference/data/separated.csv",
        "project cauchy --at mu=0,s=1 --mean x=1",
    ];
    snapshot(
        "errors",
        &transcript(
            &tables
                .iter()
                .map(String::as_str)
                .chain(others)
                .collect::<Vec<_>>(),
            refusal,
        ),
    );
}
