//! One suite for every exported language: the code is run and compared with `eval`.
//!
//! Rust always runs. The others run where they are installed, or must if `DIVGEO_REQUIRE_TOOLS` lists their command.

mod common;

use std::path::Path;
use std::process::Command;

use divgeo::{Function, Language, Model, Quantity};

const QUANTITIES: [Quantity; 4] = [
    Quantity::Metric,
    Quantity::Christoffel,
    Quantity::ScalarCurvature,
    Quantity::Volume,
];

struct Case {
    model: Model,
    points: Vec<Vec<f64>>,
}

/// Between them they use every helper, with names that need mending and a hostile title.
fn cases() -> Vec<Case> {
    let case = |model: divgeo::ModelBuilder, points: &[&[f64]]| Case {
        model: model.name("*/ \\\n\"\"\" coding: x \\").build().unwrap(),
        points: points.iter().map(|point| point.to_vec()).collect(),
    };
    let named = |name: &str| Model::from_catalogue(name).unwrap().to_builder();
    let special = "9 + lgamma(μ) + digamma(μ) + gamma(μ)/1e30 + erf(μ - 3) + erfc(μ - 3) + besselk(1/3, μ) + besseli(3/2, μ)*exp(-μ) + gamma_p(5/2, μ) + beta_inc(3/2, 2, 1/(1 + μ)) + abs(μ - 1)";
    vec![
        case(
            named("gamma"),
            &[&[2.3, 1.7], &[0.01, 100.0], &[100.0, 0.01]],
        ),
        case(named("weibull"), &[&[1.7, 2.3], &[1e-3, 1e3]]),
        case(named("von_mises"), &[&[0.3, 2.0], &[-1.0, 10.0]]),
        case(named("binomial"), &[&[0.3, 7.0], &[0.999, 1.0]]),
        case(
            Model::from_metric([[special]]).parameters(["μ > 0"]),
            &[&[0.4], &[2.5], &[30.0]],
        ),
        case(
            Model::from_metric([["1 + pi^2", "0"], ["0", "t1^2*exp(pi)"]])
                .parameters(["pi", "t1 > 0"]),
            &[&[0.4, 2.0], &[-1.0, 0.3]],
        ),
    ]
}

fn source(case: &Case, language: Language) -> String {
    case.model
        .formulas()
        .alpha(0.5)
        .export(language, &QUANTITIES.map(Function::from))
        .unwrap()
}

fn list(values: &[f64]) -> String {
    values
        .iter()
        .map(|value| format!("{value:?}"))
        .collect::<Vec<_>>()
        .join(", ")
}

fn is_installed(command: &[&str]) -> bool {
    let is_there = Command::new(command[0])
        .args(&command[1..])
        .output()
        .is_ok_and(|done| done.status.success());
    let required = std::env::var("DIVGEO_REQUIRE_TOOLS").unwrap_or_default();
    assert!(
        is_there || required.split(',').all(|name| name != command[0]),
        "{command:?} is not installed"
    );
    is_there
}

fn shell(folder: &Path, script: &str) -> String {
    let done = Command::new("sh")
        .args(["-c", script])
        .current_dir(folder)
        .output()
        .unwrap();
    assert!(
        done.status.success(),
        "{script}: {}",
        String::from_utf8_lossy(&done.stderr)
    );
    String::from_utf8(done.stdout).unwrap()
}

/// `driver` gives the code that prints a quantity at each point, row-major.
fn conforms(
    language: Language,
    file: &str,
    script: &str,
    [open, close]: [&str; 2],
    driver: impl Fn(Quantity, usize, &[Vec<f64>]) -> String,
) {
    for case in cases() {
        let at = |quantity: Quantity, point: &Vec<f64>| {
            case.model
                .at(point)
                .unwrap()
                .alpha(0.5)
                .unwrap()
                .get(quantity)
                .unwrap()
                .entries()
                .to_vec()
        };
        let calls: String = QUANTITIES
            .iter()
            .map(|quantity| {
                driver(
                    *quantity,
                    at(*quantity, &case.points[0]).len(),
                    &case.points,
                )
            })
            .collect();
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(
            folder.path().join(file),
            format!("{}\n{open}\n{calls}{close}\n", source(&case, language)),
        )
        .unwrap();
        let found: Vec<f64> = shell(folder.path(), script)
            .split(['[', ']', ',', ' ', '\n'])
            .filter(|word| !word.is_empty())
            .map(|word| word.parse().unwrap())
            .collect();
        let expected: Vec<f64> = QUANTITIES
            .iter()
            .flat_map(|quantity| case.points.iter().flat_map(|point| at(*quantity, point)))
            .collect();
        common::assert_all_close(&found, &expected, 1e-9);
    }
}

/// One vector for each argument, to test broadcasting.
fn columns(points: &[Vec<f64>], open: &str, close: &str) -> String {
    (0..points[0].len())
        .map(|axis| {
            format!(
                "{open}{}{close}",
                list(&points.iter().map(|point| point[axis]).collect::<Vec<_>>())
            )
        })
        .collect::<Vec<_>>()
        .join(", ")
}

#[test]
fn rust() {
    conforms(
        Language::Rust,
        "main.rs",
        "rustc -D warnings --edition 2024 main.rs && ./main",
        ["fn main() {", "}"],
        |quantity, _, points| {
            points
                .iter()
                .map(|point| format!("println!(\"{{:?}}\", {quantity}({}));\n", list(point)))
                .collect()
        },
    );
}

#[test]
fn c() {
    let call = |quantity: Quantity, size: usize, point: &Vec<f64>| {
        format!(
            "{quantity}((double[]){{{}}}, out); for (int i = 0; i < {size}; i++) printf(\"%.17g \", out[i]);\n",
            list(point)
        )
    };
    if is_installed(&["cc", "--version"]) {
        let frame = ["#include <stdio.h>\nint main(void) { double out[64];", "}"];
        conforms(
            Language::C,
            "main.c",
            "cc -Wall -Wextra -Werror main.c -lm && ./a.out",
            frame,
            |quantity, size, points| {
                points
                    .iter()
                    .map(|point| call(quantity, size, point))
                    .collect()
            },
        );
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(
            folder.path().join("all.c"),
            common::stdout("export gamma --to c --show gamma,log_density,log_jeffreys_gradient"),
        )
        .unwrap();
        shell(
            folder.path(),
            "cc -Wall -Werror -c all.c && cc -std=c99 -pedantic -Werror -c all.c",
        );
    }
}

#[test]
fn python_and_jax() {
    for (language, imports) in [
        (Language::Python, "import scipy"),
        (Language::Jax, "import jax"),
    ] {
        if is_installed(&["python3", "-c", imports]) {
            conforms(
                language,
                "main.py",
                "python3 main.py",
                ["", ""],
                |quantity, _, points| {
                    format!(
                        "print({quantity}({}).tolist())\n",
                        columns(points, "[", "]")
                    )
                },
            );
        }
    }
}

#[test]
fn r() {
    if is_installed(&["Rscript", "--version"]) {
        conforms(
            Language::R,
            "main.R",
            "Rscript main.R",
            ["", ""],
            |quantity, _, points| {
                format!(
                    "cat(sprintf('%.17g', aperm(as.array({quantity}({})))), '')\n",
                    columns(points, "c(", ")")
                )
            },
        );
    }
}

#[test]
fn stan_compiles() {
    if is_installed(&["stanc", "--version"]) {
        let folder = tempfile::tempdir().unwrap();
        let everything = common::stdout(
            "export gamma --to stan --show gamma,riemann,bias,log_density,score,metric_derivatives,log_jeffreys",
        );
        for text in cases()
            .iter()
            .map(|case| source(case, Language::Stan))
            .chain([everything])
        {
            std::fs::write(folder.path().join("model.stan"), text).unwrap();
            shell(folder.path(), "stanc model.stan");
        }
    }
}

#[test]
fn the_further_functions_are_right() {
    let text = common::stdout(
        "export normal --to rust --show log_density,score,metric_derivatives,log_jeffreys,log_jeffreys_gradient",
    );
    let main = "fn main() { println!(\"{:?}\", (log_density(3., 1., 2.), score(3., 1., 2.), metric_derivatives(1., 2.)[0][0], log_jeffreys(1., 2.), log_jeffreys_gradient(1., 2.))); }";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("main.rs"), text + main).unwrap();
    let found: Vec<f64> = shell(folder.path(), "rustc main.rs && ./main")
        .split(|c: char| "()[], \n".contains(c))
        .filter_map(|word| word.parse().ok())
        .collect();
    common::assert_all_close(
        &found,
        &[
            -0.5 - (8.0 * std::f64::consts::PI).ln() / 2.0,
            0.5,
            0.0,
            0.0,
            -0.25,
            -1.5 * 2f64.ln(),
            0.0,
            -1.0,
        ],
        1e-14,
    );
}
