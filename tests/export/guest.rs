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

/// Neither connection drops out at this α.
const ALPHA: f64 = 0.5;

/// A model, and the points at which its code is run.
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
    let special = "9 + lgamma(μ) + digamma(μ) + gamma(μ)/1e30 + erf(μ - 3) + erfc(μ - 3) \
        + besselk(1/3, μ) + besseli(3/2, μ)*exp(-μ) \
        + gamma_p(5/2, μ) + beta_inc(3/2, 2, 1/(1 + μ)) + abs(μ - 1)";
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
        .alpha(ALPHA)
        .export(language, &QUANTITIES.map(Function::from))
        .unwrap()
}

/// The code of some functions of a catalogue model, whose `names` are separated by commas.
fn exported(model: &str, language: Language, names: &str) -> String {
    let functions: Vec<Function> = names.split(',').map(|name| name.parse().unwrap()).collect();
    let model = Model::from_catalogue(model).unwrap();
    model.formulas().export(language, &functions).unwrap()
}

fn list(values: &[f64]) -> String {
    values
        .iter()
        .map(|value| format!("{value:?}"))
        .collect::<Vec<_>>()
        .join(", ")
}

/// Whether `command` runs. It must, if the environment requires its program.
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

/// How to make a program of exported code, and run it.
struct Program {
    language: Language,
    file: &'static str,
    /// The shell command that builds and runs it.
    script: &'static str,
    /// What comes before and after the statements that print.
    opening: &'static str,
    closing: &'static str,
    print: fn(&Request<'_>) -> String,
}

/// A quantity to print at each of some points, in row-major order.
struct Request<'a> {
    quantity: Quantity,
    /// The number of its entries.
    size: usize,
    points: &'a [Vec<f64>],
}

impl Request<'_> {
    /// One vector for each argument, to test broadcasting.
    fn columns(&self, open: &str, close: &str) -> String {
        let column = |axis: usize| {
            let values: Vec<f64> = self.points.iter().map(|point| point[axis]).collect();
            format!("{open}{}{close}", list(&values))
        };
        let columns: Vec<String> = (0..self.points[0].len()).map(column).collect();
        columns.join(", ")
    }
}

fn evaluated(model: &Model, quantity: Quantity, point: &[f64]) -> Vec<f64> {
    let at = model.at(point).unwrap().alpha(ALPHA).unwrap();
    at.get(quantity).unwrap().entries().to_vec()
}

/// The numbers that `script` prints, when it is run beside a `file` that holds `text`.
fn run(file: &str, text: &str, script: &str) -> Vec<f64> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(file), text).unwrap();

    let printed = shell(folder.path(), script);
    let words = printed.split(|c: char| "()[], \n".contains(c));
    let words = words.filter(|word| !word.is_empty());
    words.map(|word| word.parse().unwrap()).collect()
}

fn assert_conforms(program: &Program) {
    for case in cases() {
        let mut statements = String::new();
        let mut expected = Vec::new();
        for quantity in QUANTITIES {
            let values = case
                .points
                .iter()
                .map(|point| evaluated(&case.model, quantity, point));
            let values: Vec<Vec<f64>> = values.collect();
            statements += &(program.print)(&Request {
                quantity,
                size: values[0].len(),
                points: &case.points,
            });
            expected.extend(values.concat());
        }

        let Program {
            opening, closing, ..
        } = program;
        let code = source(&case, program.language);
        let text = format!("{code}\n{opening}\n{statements}{closing}\n");
        common::assert_all_close(&run(program.file, &text, program.script), &expected, 1e-9);
    }
}

#[test]
fn rust() {
    fn print(request: &Request<'_>) -> String {
        let quantity = request.quantity;
        let at = |point: &Vec<f64>| format!("println!(\"{{:?}}\", {quantity}({}));\n", list(point));
        request.points.iter().map(at).collect()
    }

    assert_conforms(&Program {
        language: Language::Rust,
        file: "main.rs",
        script: "rustc -D warnings --edition 2024 main.rs && ./main",
        opening: "fn main() {",
        closing: "}",
        print,
    });
}

#[test]
fn c() {
    fn print(request: &Request<'_>) -> String {
        let Request { quantity, size, .. } = request;
        let show = format!("for (int i = 0; i < {size}; i++) printf(\"%.17g \", out[i]);");
        let at =
            |point: &Vec<f64>| format!("{quantity}((double[]){{{}}}, out); {show}\n", list(point));
        request.points.iter().map(at).collect()
    }

    if !is_installed(&["cc", "--version"]) {
        return;
    }
    assert_conforms(&Program {
        language: Language::C,
        file: "main.c",
        script: "cc -Wall -Wextra -Werror main.c -lm && ./a.out",
        opening: "#include <stdio.h>\nint main(void) { double out[64];",
        closing: "}",
        print,
    });

    // A function may be called `gamma`, as one of the C library's is.
    let code = exported(
        "gamma",
        Language::C,
        "gamma,log_density,log_jeffreys_gradient",
    );
    run(
        "all.c",
        &code,
        "cc -Wall -Werror -c all.c && cc -std=c99 -pedantic -Werror -c all.c",
    );
}

#[test]
fn python_and_jax() {
    fn print(request: &Request<'_>) -> String {
        let columns = request.columns("[", "]");
        format!("print({}({columns}).tolist())\n", request.quantity)
    }

    for (language, import) in [
        (Language::Python, "import scipy"),
        (Language::Jax, "import jax"),
    ] {
        if is_installed(&["python3", "-c", import]) {
            assert_conforms(&Program {
                language,
                file: "main.py",
                script: "python3 main.py",
                opening: "",
                closing: "",
                print,
            });
        }
    }
}

#[test]
fn r() {
    fn print(request: &Request<'_>) -> String {
        let call = format!("{}({})", request.quantity, request.columns("c(", ")"));
        format!("cat(sprintf('%.17g', aperm(as.array({call}))), '')\n")
    }

    if is_installed(&["Rscript", "--version"]) {
        assert_conforms(&Program {
            language: Language::R,
            file: "main.R",
            script: "Rscript main.R",
            opening: "",
            closing: "",
            print,
        });
    }
}

#[test]
fn stan_compiles() {
    if !is_installed(&["stanc", "--version"]) {
        return;
    }
    let every_shape = "gamma,riemann,bias,log_density,score,metric_derivatives,log_jeffreys";
    let mut files = vec![exported("gamma", Language::Stan, every_shape)];
    files.extend(cases().iter().map(|case| source(case, Language::Stan)));

    let folder = tempfile::tempdir().unwrap();
    for text in files {
        std::fs::write(folder.path().join("model.stan"), text).unwrap();
        shell(folder.path(), "stanc model.stan");
    }
}

#[test]
fn the_further_functions_are_right() {
    let names = "log_density,score,metric_derivatives,log_jeffreys,log_jeffreys_gradient";
    let code = exported("normal", Language::Rust, names);

    // The normal density with μ = 1 and σ = 2, at x = 3.
    let log_density = -0.5 - (8.0 * std::f64::consts::PI).ln() / 2.0;
    let checks: [(&str, &[f64]); 5] = [
        ("log_density(3., 1., 2.)", &[log_density]),
        ("score(3., 1., 2.)", &[0.5, 0.0]),
        ("metric_derivatives(1., 2.)[0][0]", &[0.0, -0.25]),
        ("log_jeffreys(1., 2.)", &[-1.5 * 2f64.ln()]),
        ("log_jeffreys_gradient(1., 2.)", &[0.0, -1.0]),
    ];
    let calls = checks.map(|(call, _)| call).join(", ");
    let expected = checks.map(|(_, values)| values).concat();

    let text = format!("{code}fn main() {{ println!(\"{{:?}}\", ({calls})); }}");
    let found = run("main.rs", &text, "rustc main.rs && ./main");
    common::assert_all_close(&found, &expected, 1e-14);
}
