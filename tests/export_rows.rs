//! Exported code for models with covariates, run against the numbers of `eval --data`.

mod common;

use std::fs;
use std::path::PathBuf;

use common::{has_module, is_installed, shell};
use divgeo::{Budget, Data, Function, Language, Model, Quantity};

/// The promise, relative to the largest entry of an array or to 1.
const TOLERANCE: f64 = 1e-9;

/// The support and the density of each regression, in its predictor `eta`.
const LOGISTIC: [&str; 2] = ["y in 0..1", "exp(y*eta)/(1 + exp(eta))"];
const PROBIT: [&str; 2] = [
    "y in 0..1",
    "normal_cdf(eta)^y*(1 - normal_cdf(eta))^(1 - y)",
];
const POISSON: [&str; 2] = ["y in 0..inf", "poisson_pdf(y, exp(eta))"];

const FUNCTIONS: [Function; 4] = [
    Function::LogJeffreys,
    Function::LogJeffreysGradient,
    Function::Quantity(Quantity::InverseMetric),
    Function::Quantity(Quantity::Bias),
];
const POINTS: [[f64; 3]; 3] = [[0.0, 0.0, 0.0], [0.3, -1.0, 0.5], [-2.0, 6.0, 4.0]];

/// Where the code finds the design.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Design {
    Passed,
    Stored,
}

/// The model with an intercept b0, and the coefficients b1, b2, … of x1, x2, ….
fn regression([support, density]: [&str; 2], covariates: usize) -> Model {
    let numbered =
        |letter: char, first: usize| (first..=covariates).map(move |i| format!("{letter}{i}"));
    let terms: String = (1..=covariates).map(|i| format!(" + b{i}*x{i}")).collect();

    Model::from_density(density.replace("eta", &format!("(b0{terms})")).as_str())
        .parameters(numbered('b', 0))
        .covariates(numbered('x', 1))
        .support(support)
        .build()
        .unwrap()
}

/// Two columns, of which the second is within `spread` of the first. One row comes twice.
fn columns(spread: f64) -> [Vec<f64>; 2] {
    let first = vec![-1.5, -0.25, 0.0, 0.5, 0.5, 1.0, 2.0];
    let gaps = [1.0, -1.0, 0.0, 0.75, 0.75, -0.5, 0.25];
    let second = first
        .iter()
        .zip(gaps)
        .map(|(x, gap)| x + spread * gap)
        .collect();
    [first, second]
}

fn data([first, second]: &[Vec<f64>; 2]) -> Data {
    Data::new([("x1", first.clone()), ("x2", second.clone())]).unwrap()
}

/// The entries of `function`, from the numbers.
fn truth(model: &Model, data: &Data, function: Function, point: &[f64]) -> Vec<f64> {
    let at = model.at(point).unwrap().data(data).unwrap();
    match function {
        Function::Quantity(quantity) => at.get(quantity).unwrap().entries().to_vec(),
        Function::LogJeffreys => vec![at.get(Quantity::Volume).unwrap()[[]].ln()],
        _ => {
            let symbols = at.get(Quantity::Christoffel).unwrap();
            let trace = |k: usize| (0..point.len()).map(|j| symbols[[k, j, j]]).sum();
            (0..point.len()).map(trace).collect()
        }
    }
}

fn size(function: Function) -> usize {
    match function {
        Function::LogJeffreys => 1,
        Function::Quantity(Quantity::InverseMetric) => 9,
        _ => 3,
    }
}

fn listed(values: &[f64]) -> String {
    let texts: Vec<String> = values.iter().map(|value| format!("{value:e}")).collect();
    texts.join(", ")
}

/// One call of an exported function.
struct Call<'a> {
    function: Function,
    point: &'a [f64],
    columns: &'a [Vec<f64>; 2],
}

impl Call<'_> {
    /// A statement that prints its entries, one to a line.
    fn in_c(&self, design: Design) -> String {
        let array = |values: &[f64]| format!("(const double[]){{{}}}, ", listed(values));
        let mut arguments = array(self.point);
        if design == Design::Passed {
            arguments.extend(self.columns.iter().map(|column| array(column)));
            arguments += &format!("{}, ", self.columns[0].len());
        }
        format!(
            "{}({arguments}out);\nfor (int i = 0; i < {}; i++) printf(\"%.17g\\n\", out[i]);\n",
            self.function,
            size(self.function)
        )
    }

    fn in_python(&self, design: Design) -> String {
        let mut arguments = listed(self.point);
        if design == Design::Passed {
            arguments.extend(
                self.columns
                    .iter()
                    .map(|column| format!(", [{}]", listed(column))),
            );
        }
        format!(
            "print(*np.ravel({}({arguments})), sep='\\n')\n",
            self.function
        )
    }
}

/// Runs `calls` on the code of `model`, in a folder of this `name`, and compares each with the numbers.
fn check(name: &str, model: &Model, language: Language, design: Design, calls: &[Call<'_>]) {
    let formulas = model.formulas();
    let source = match design {
        Design::Passed => formulas.export(language, &FUNCTIONS),
        Design::Stored => formulas.export_with_data(&data(calls[0].columns), language, &FUNCTIONS),
    };
    let source = source.unwrap();

    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR"))
        .join(format!("rows-{name}-{language:?}-{design:?}"));
    fs::create_dir_all(&folder).unwrap();
    let printed = if language == Language::C {
        let statements: String = calls.iter().map(|call| call.in_c(design)).collect();
        let main =
            format!("#include <stdio.h>\nint main(void) {{\ndouble out[9];\n{statements}}}\n");
        fs::write(folder.join("main.c"), source + &main).unwrap();
        shell(&folder, "cc -std=c99 main.c -o main -lm && ./main")
    } else {
        let statements: String = calls.iter().map(|call| call.in_python(design)).collect();
        fs::write(folder.join("main.py"), source + &statements).unwrap();
        shell(&folder, "python3 main.py")
    };

    let printed = printed.unwrap();
    let mut found = printed.lines().map(|line| line.parse::<f64>().unwrap());
    for Call {
        function,
        point,
        columns,
    } in calls
    {
        let expected = truth(model, &data(columns), *function, point);
        let largest = expected.iter().fold(1.0, |most, own| own.abs().max(most));
        for expected in expected {
            let found = found.next().unwrap();
            assert!(
                (found - expected).abs() <= TOLERANCE * largest,
                "{name}, {design:?}: {function} at {point:?} on {columns:?} has {found} for {expected}"
            );
        }
    }
}

/// Each function at each of `points`.
fn calls<'a>(points: &'a [[f64; 3]], columns: &'a [Vec<f64>; 2]) -> impl Iterator<Item = Call<'a>> {
    let at = move |point: &'a [f64; 3]| {
        FUNCTIONS.map(|function| Call {
            function,
            point,
            columns,
        })
    };
    points.iter().flat_map(at)
}

fn check_regressions(language: Language) {
    let columns = columns(1.0);
    let calls: Vec<Call<'_>> = calls(&POINTS, &columns).collect();

    for (name, family) in [
        ("logistic", LOGISTIC),
        ("probit", PROBIT),
        ("poisson", POISSON),
    ] {
        for design in [Design::Passed, Design::Stored] {
            check(name, &regression(family, 2), language, design, &calls);
        }
    }
}

#[test]
fn regressions_run_in_c() {
    if is_installed("cc", "cc --version") {
        check_regressions(Language::C);
    }
}

#[test]
fn regressions_run_in_python() {
    if is_installed("python3", &has_module("python3", "scipy")) {
        check_regressions(Language::Python);
    }
}

/// Doubles serve the first of these designs and not the last, so the bound that parts them is tried from both sides.
#[test]
fn nearly_dependent_columns_keep_the_promise() {
    if !is_installed("cc", "cc --version") {
        return;
    }

    let designs: Vec<[Vec<f64>; 2]> = (1..=14).map(|step| columns(0.3_f64.powi(step))).collect();
    let calls: Vec<Call<'_>> = designs
        .iter()
        .flat_map(|own| calls(&POINTS[1..2], own))
        .collect();
    check(
        "dependent",
        &regression(LOGISTIC, 2),
        Language::C,
        Design::Passed,
        &calls,
    );
}

#[test]
fn twenty_coefficients_take_little_work() {
    let column = |i: u32| {
        let values = (0..2000).map(|row| f64::from(row * i).sin());
        (format!("x{i}"), values.collect())
    };
    let data = Data::new((1..20).map(column)).unwrap();
    let formulas = regression(PROBIT, 19).formulas();

    let export = || formulas.export_with_data(&data, Language::Stan, &[Function::LogJeffreys]);
    let code = Budget::new().steps(20_000_000).run(export).unwrap();
    assert!(code.contains("log_jeffreys_direct"));

    let curvature = formulas.export(Language::Stan, &[Quantity::ScalarCurvature.into()]);
    assert!(
        curvature
            .unwrap_err()
            .message()
            .contains("limited to 8 parameters")
    );
}

/// Far along each of these, one probability has no digit left in any precision.
#[test]
fn a_saturating_link_takes_little_work() {
    for link in [
        "normal_cdf(eta)",
        "normal_cdf(exp(eta))",
        "(1 + erf(eta))/2",
        "1 - exp(-exp(eta))",
    ] {
        let model = Model::from_density(format!("({link})^y*(1 - ({link}))^(1 - y)").as_str());
        let model = model
            .parameters(["eta"])
            .support("y in 0..1")
            .build()
            .unwrap();

        let functions = [Function::LogDensity, Function::Score];
        let export = || model.formulas().export(Language::Python, &functions);
        let code = Budget::new().steps(50_000_000).run(export);
        assert!(code.is_ok(), "{link}: {code:?}");
    }
}
