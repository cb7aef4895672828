//! Every command's result, as Markdown and as LaTeX.

mod common;

use common::{run, stdout};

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
