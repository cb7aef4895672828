//! Every command's result, as Markdown and as LaTeX.

mod common;

use common::{json, run, stdout};
use divgeo::{Expr, Format, Model, Quantity};

const COMMANDS: [&str; 13] = [
    "structure poisson",
    "jeffreys bernoulli",
    "check poisson --claim metric[0][0]=lambda",
    "divergence exponential",
    "divergence bernoulli --from p=0.5 --to p=1",
    "distance normal --from mu=0,sigma=1 --to mu=0,sigma=2",
    "geodesic normal --from mu=0,sigma=1 --to mu=0,sigma=4 --steps 2",
    "transport normal --from mu=0,sigma=1 --to mu=0,sigma=2 --vector 1e-7,0",
    "fit poisson --data tests/reference/data/horse_kicks.csv --weights years",
    "project normal --at mu=0,sigma=1 --mean x>=1",
    "project exponential --at lambda=2 --onto normal",
    "exponents normal --from mu=0,sigma=1 --to mu=2,sigma=1",
    "derive poisson --show metric",
];

fn all_in(format: &str) -> String {
    let mut text = String::new();
    for command in COMMANDS {
        let output = run(&format!("{command} --format {format}"));
        assert!(output.stderr.is_empty(), "{command}");

        let page = String::from_utf8(output.stdout).unwrap();
        let body = page.split("\\raggedright\n").last().unwrap();
        text += &format!("$ divgeo {command}\n{body}\n");
    }
    text
}

#[test]
fn results_in_markdown_and_latex() {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path("../snapshots");
    settings.set_prepend_module_to_snapshot(false);
    settings.bind(|| {
        insta::assert_snapshot!("results_markdown", all_in("markdown"));
        insta::assert_snapshot!("results_latex", all_in("latex"));
    });
}

#[test]
fn the_users_text_stays_text() {
    let line = r#"project --parameters a_b --support "x_y in (-inf, inf)" --density "normal_pdf(x_y, a_b, 1)" --at a_b=0 --mean "2*x_y*1 >= 1""#;
    assert!(stdout(&format!("{line} --format markdown")).contains(r"2\*x\_y\*1 \>= 1"));
    assert!(stdout(&format!("{line} --format latex")).contains(r"2*x\_y*1 $>$= 1"));
}

#[test]
fn a_fragment_needs_nothing_but_amsmath() {
    for command in COMMANDS {
        let fragment =
            String::from_utf8(run(&format!("{command} --format latex-fragment")).stdout).unwrap();
        assert!(
            fragment.starts_with(r"\begingroup") && fragment.ends_with("\\endgroup\n"),
            "{command}"
        );
        for foreign in [
            r"\documentclass",
            r"\usepackage",
            r"\newcommand",
            "longtable",
        ] {
            assert!(!fragment.contains(foreign), "{command}");
        }
    }
}

#[test]
fn markdown_has_no_command_inside_text() {
    let line = r#"derive --parameters "sigma_x > 0, log_rate_y" --potential "exp(log_rate_y) - log(sigma_x)""#;
    let page = stdout(&format!("{line} --format markdown"));
    assert!(
        page.contains(r"\partial_{\sigma_{x}}") && page.contains(r"\mathit{log}_{\mathit{rate},y}")
    );
    assert!(
        !page.contains(r"\textit") && !page.contains(r"\_"),
        "{page}"
    );
}

/// The definitions under each `where` of a table in plain text, in the expression language.
fn definitions(page: &str) -> Vec<(String, String)> {
    let lines = page
        .lines()
        .filter_map(|line| line.strip_prefix("    ")?.split_once(" = "));
    let spelt = |text: &str| {
        text.replace('π', "pi")
            .replace('ν', "nu")
            .replace('σ', "sigma")
    };
    lines
        .map(|(name, value)| (name.trim().into(), spelt(value)))
        .collect()
}

#[test]
fn the_skew_normal_has_the_integrals_of_azzalini() {
    let mut text = String::new();
    let all = definitions(&stdout("table skew_normal --show metric"));
    for (_, value) in all
        .iter()
        .filter(|(_, value)| value.starts_with("integral"))
    {
        text += &format!("{value}\n");
    }
    let expected = ["", "z*", "z^2*"]
        .map(|power| format!("integral(z in (-inf, inf), {power}w(z)^2*p0(z))\n"));
    assert_eq!(text, expected.concat());
}

#[test]
fn integrands_in_named_functions_keep_their_values() {
    let point = [("a", 0.7), ("c", 2.5), ("nu", 1.5), ("sigma", 0.8)];
    for model in ["skew_normal", "rice", "power_normal"] {
        let table = Model::from_catalogue(model)
            .unwrap()
            .formulas()
            .table(&[Quantity::Metric])
            .unwrap();
        let printed = definitions(&table.render(Format::Text));

        let mut values = point.to_vec();
        let mut compared = 0;
        for part in &table.compact.definitions {
            let value = part.value.eval(&values).unwrap();
            let (_, text) = printed.iter().find(|(name, _)| *name == part.name).unwrap();
            if text.contains("(z)") {
                let functions = printed
                    .iter()
                    .rev()
                    .filter(|(name, _)| name.ends_with("(z)"));
                let whole = functions.fold(text.clone(), |text, (name, meaning)| {
                    text.replace(name, &format!("({meaning})"))
                });
                let found = whole.parse::<Expr>().unwrap().eval(&values).unwrap();
                assert!(
                    (found - value).abs() < 1e-9 * value.abs(),
                    "{model}: {whole}"
                );
                compared += 1;
            }
            values.push((&part.name, value));
        }
        assert!(compared > 0, "{model}");
    }
}

#[test]
fn csv_has_the_entries_that_are_named_integrals() {
    let rows = stdout("table negative_binomial --show metric --format csv");
    let compact = &json("table negative_binomial --show metric")["compact"];
    let [name, sum, entry] = [
        &compact["where"][0][0],
        &compact["where"][0][1],
        &compact["metric"][0][0],
    ]
    .map(|text| text.as_str().unwrap());

    assert!(
        rows.contains(&format!("metric,\"r,r\",{entry}\n")),
        "{rows}"
    );
    assert!(
        rows.ends_with(&format!("where,{name},\"{sum}\"\n")),
        "{rows}"
    );
}

#[test]
fn a_derivation_states_integrals_that_hold() {
    let point = [
        ("k", 1.7),
        ("lambda", 0.6),
        ("mu", 0.3),
        ("s", 1.2),
        ("nu", 3.5),
    ];
    for model in ["weibull", "laplace", "student_t"] {
        let model = Model::from_catalogue(model).unwrap();
        let derivation = model.formulas().derivation(&[Quantity::Metric]).unwrap();
        let step = derivation
            .steps
            .iter()
            .find(|step| step.title == "Standard integrals");

        for (left, right) in &step.unwrap().equations {
            let found = left.parse::<Expr>().unwrap().eval(&point).unwrap();
            let value = right.eval(&point).unwrap();
            assert!(
                (found - value).abs() < 1e-8 * value.abs(),
                "{left} = {right}"
            );
        }
    }
}
