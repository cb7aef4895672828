//! How an exported file behaves in its user's program.

use divgeo::{Data, Function, Language, Model, Quantity};

use crate::case::Case;
use crate::common::{assert_close, shell};
use crate::files::outcomes;
use crate::programs::{CC, Call};
use crate::subjects::{FUNCTIONS, Subject};
use crate::tally::Tally;
use crate::targets::Target;
use crate::verdict::PROMISE;

const METRIC: Function = Function::Quantity(Quantity::Metric);
const LONGEST_LINE: usize = 120;

/// Words that a language, its compiler or its headers keep, and names that exported code may use itself.
const AWKWARD_NAMES: [&str; 4] = [
    "lambda None def np special jax jnp torch math function TRUE NULL NA Inf T c sum ifelse end begin \
     local global module Base Float64 isa nothing im abstract where",
    "asm typeof linux unix restrict inline double errno NAN HUGE_VAL M_PI FP_NAN DBL_MAX y0 j1 signgam \
     isnan point out main _Bool fn self crate gen f64 Some match NULL_ x__",
    "real vector matrix target lower upper offset multiplier data model cov_matrix unit_vector simplex \
     cholesky_factor_corr positive_ordered sum_to_zero_vector column_stochastic_matrix fatal_error \
     jacobian lp__ a_lpdf repeat struct",
    "exp log sqrt abs fabs pow gamma lgamma trigamma floor metric t1 t2 k n ok values result entries \
     arguments divgeo_metric_direct _metric_direct μ mu ñ",
];

pub fn installed() -> Vec<Target> {
    Target::all()
        .into_iter()
        .filter(Target::is_installed)
        .collect()
}

/// Each case must have the right values at all its points, in each of `targets`.
pub fn assert_right(cases: Vec<Case>, targets: &[Target]) {
    let cases: Vec<_> = cases
        .into_iter()
        .map(|case| (case, targets.to_vec()))
        .collect();
    let folder = tempfile::tempdir().unwrap();
    let outcomes = outcomes(&cases, folder.path());

    let tally = Tally { outcomes };
    let faults = tally.faults(usize::MAX);
    assert!(faults.is_empty(), "{faults}");
    assert_eq!(tally.total().unjudged + tally.total().others_nan, 0);
}

/// Every function of the gamma family, which between them have every shape and bring much of the library.
fn whole_file(language: Language) -> String {
    let formulas = Model::from_catalogue("gamma").unwrap().formulas();
    formulas.export(language, &FUNCTIONS).unwrap()
}

/// If `target` is installed, `script` must succeed beside its [`whole_file`], which is called `model`, and a `user` file.
fn assert_hosts(target: &str, user: &str, script: &str) {
    let target = Target::named(target);
    if !target.is_installed() {
        return;
    }

    let folder = tempfile::tempdir().unwrap();
    for (stem, text) in [
        ("model", whole_file(target.language())),
        ("user", user.into()),
    ] {
        let name = format!("{stem}.{}", target.extension);
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    if let Err(said) = shell(folder.path(), script) {
        panic!("{said}");
    }
}

#[test]
fn no_name_or_title_breaks_a_file() {
    let case = |words: &str| {
        let names: Vec<&str> = words.split_whitespace().collect();
        let terms = (1..)
            .zip(&names)
            .map(|(weight, name)| format!("{weight}*{name}"));
        let sum = terms.collect::<Vec<_>>().join(" + ");
        let entry = format!("(trigamma(pi) + exp(pi) + log(pi) + sqrt(pi) + abs(pi - 1))*({sum})");

        let builder = Model::from_metric([[entry]]).name("*/ \\\n\"\"\" coding: x =# ??/");
        let constants = names.iter().map(|name| format!("{name} > 0"));
        let model = builder
            .parameters(["pi > 0"])
            .constants(constants)
            .build()
            .unwrap();

        let point: Vec<f64> = (0..=names.len()).map(|place| 2.5 + place as f64).collect();
        let subject = Subject {
            name: names[0].into(),
            arguments: format!("(with {}, …)", names[0]),
            model,
            design: None,
        };
        Case::at(subject, &[METRIC], &[&point, &point])
    };

    let mut targets = installed();
    for target in &mut targets {
        target.calls = &target.calls[..1];
    }
    assert_right(AWKWARD_NAMES.map(case).into(), &targets);
}

#[test]
fn gradients_are_right_at_removable_points_and_in_series() {
    let mut targets = installed();
    targets.retain(|target| target.calls.contains(&Call::Gradient));
    for target in &mut targets {
        target.calls = &[Call::Gradient];
    }

    let case = |name: &str, functions: [Function; 2], points: &[&[f64]]| {
        Case::at(Subject::named(name), &functions, points)
    };
    let of_metric = [METRIC, Function::MetricDerivatives];
    let of_density = [Function::LogDensity, Function::Score];
    let of_prior = [Function::LogJeffreys, Function::LogJeffreysGradient];
    let cases = vec![
        case(
            "kumaraswamy",
            of_metric,
            &[&[1.5, 1.0], &[0.7, 2.0], &[1.0, 2.000001], &[2.0, 3.5]],
        ),
        case(
            "student_t",
            of_prior,
            &[&[0.0, 1.0, 0.01], &[0.0, 2.0, 20.0], &[1.0, 1.0, 1e5]],
        ),
        case(
            "von_mises",
            of_metric,
            &[&[0.0, 1e-5], &[1.0, 2.0], &[0.0, 30.0], &[0.0, 1e5]],
        ),
        case(
            "generalised_pareto",
            of_density,
            &[&[2.0, 1.5, 0.0], &[2.0, 1.5, 1e-9], &[2.0, 1.5, -0.5]],
        ),
        case(
            "logistic_regression",
            of_prior,
            &[&[0.0, 0.0], &[-1.0, 2.0], &[30.0, 1.0]],
        ),
        case(
            "probit",
            of_density,
            &[&[1.0, -40.0], &[1.0, 0.0], &[0.0, 40.0], &[0.0, -3.0]],
        ),
    ];
    assert_right(cases, &targets);
}

#[test]
fn lines_are_short() {
    let formulas = Subject::named("generalised_extreme_value").model.formulas();
    for target in Target::all() {
        let long = formulas.export(target.language(), &[METRIC]).unwrap();
        for line in long.lines().chain(whole_file(target.language()).lines()) {
            assert!(
                line.chars().count() <= LONGEST_LINE,
                "{}: {line}",
                target.name
            );
        }
    }
}

#[test]
fn c_compiles_before_and_after_its_headers_and_shows_only_its_functions() {
    let user = "#include <math.h>\n#include <float.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include \"model.c\"\n";
    let names: Vec<String> = FUNCTIONS.iter().map(Function::to_string).collect();
    let script = format!(
        "set -e
        for standard in c99 gnu17; do
            {CC} -std=$standard -pedantic -fsyntax-only user.c
            printf '#include \"model.c\"\\n#include <math.h>\\n' | {CC} -std=$standard -fsyntax-only -xc -
        done
        {CC} -c model.c
        ! nm -g --defined-only model.o | grep -v -E ' _?({})$'",
        names.join("|")
    );
    assert_hosts("c", user, &script);
}

#[test]
fn r_hides_none_of_its_own_functions() {
    let user = "options(warn = 2)
        theirs <- unlist(lapply(search()[-1], ls))
        source('model.R')
        stopifnot(length(intersect(ls(all.names = TRUE), theirs)) == 0, gamma(5) == 24)
        stopifnot(identical(dim(metric(1:3, 2)), c(3L, 2L, 2L)), identical(dim(metric(1, 2)), c(2L, 2L)))
        stopifnot(is.nan(log_density(1, -1, 2)), is.na(log_density(NA, 1, 2)))";
    assert_hosts("r", user, "Rscript user.R");
}

#[test]
fn julia_hides_none_of_its_own_functions_and_takes_integers() {
    let user = "own = Module()
        Base.include(own, abspath(\"model.jl\"))
        @assert isempty(setdiff(intersect(names(own; all = true), names(Base)), [:eval, :include]))
        @assert own.metric(1, 2) == own.metric(1.0, 2.0)
        @assert own.log_density.([-1, 0], 2, 1) == [-Inf, -Inf]";
    assert_hosts("julia", user, "julia --startup-file=no -O0 user.jl");
}

#[test]
fn numpy_broadcasts_and_leaves_its_error_settings_alone() {
    let user = "import numpy as np
np.seterr(all='raise')
import model
assert model.metric(np.ones((3, 1)), [1, 2, 3, 4]).shape == (3, 4, 2, 2)
assert model.metric([], 1).shape == (0, 2, 2)
assert model.metric(np.float32(1), 2).dtype == np.float64
assert np.isnan(model.metric([-1, 1e-300, 1e300], 1)[0]).all()
assert model.log_density(-1, 1, 1) == -np.inf
assert set(np.geterr().values()) == {'raise'}";
    assert_hosts("python", user, "python3 -W error user.py");
}

#[test]
fn jax_stays_in_single_precision_outside_the_file() {
    let user = "import jax, math, model
entry = model.metric(1.0, 3.0)[0, 0]
assert abs(float(entry) - math.pi**2 / 6) < 1e-6
assert abs(model.log_density(2.0, 1.0, 3.0).item() - (math.log(3) - 6)) < 1e-12
assert not jax.config.jax_enable_x64 and jax.numpy.ones(1).dtype == 'float32'
assert abs(jax.jit(jax.grad(model.log_density, 2))(2.0, 1.0, 3.0).item() - (1 / 3 - 2)) < 1e-6";
    assert_hosts("jax", user, "python3 user.py");
}

#[test]
fn torch_broadcasts_and_leaves_its_default_type_alone() {
    let user = "import math, torch, model
values = model.metric(torch.ones(3, 1), torch.tensor([1, 2]))
assert values.shape == (3, 2, 2, 2) and values.dtype == torch.float64
assert abs(model.log_density(2.1, 1, 3).item() - (math.log(3) - 6.3)) < 1e-12
assert torch.get_default_dtype() == torch.float32 and torch.is_grad_enabled()";
    let python = Target::named("torch").python();
    assert_hosts("torch", user, &format!("{python} user.py"));
}

/// The conformance test finds these from the same density and metric as the exporter does. Here they are worked by hand.
#[test]
fn the_further_functions_are_right() {
    // The gamma density with a = 1 and b = 2, at x = 3, where ψ₁(1) = π²/6 and det g = (π²/6 − 1)/4.
    let user = "mod model;
        fn main() {
            let excess = std::f64::consts::PI.powi(2) / 6.0 - 1.0;
            for (found, expected) in [
                (model::log_density(3.0, 1.0, 2.0), 2f64.ln() - 6.0),
                (model::score(3.0, 1.0, 2.0)[1], -2.5),
                (model::metric_derivatives(1.0, 2.0)[1][1][0], 0.25),
                (model::log_jeffreys(1.0, 2.0), (excess / 4.0).ln() / 2.0),
                (model::log_jeffreys_gradient(1.0, 2.0)[1], -0.5),
            ] {
                assert!((found - expected).abs() < 1e-12, \"{found} is not {expected}\");
            }
        }";
    assert_hosts(
        "rust",
        user,
        "rustc -D warnings --edition 2024 user.rs && ./user",
    );
}

/// Each program prints `log_jeffreys` of a logistic regression at a = −1 and b = 2, given the rows 0.5, 1 and 2.
#[test]
fn a_design_can_be_passed_as_a_vector() {
    let model = Subject::named("logistic_regression").model;
    let data = Data::new([("t", vec![0.5, 1.0, 2.0])]).unwrap();
    let at = model.at(&[-1.0, 2.0]).unwrap().data(&data).unwrap();
    let expected = at.get(Quantity::Volume).unwrap()[[]].ln();

    for target in installed() {
        let in_python = "print(float(log_jeffreys(-1, 2, [0.5, 1, 2])))";
        let (user, script) = match target.name {
            "c" => (
                "#include <stdio.h>
                int main(void) {
                    double out;
                    log_jeffreys((double[]){-1, 2}, (double[]){0.5, 1, 2}, 3, &out);
                    printf(\"%.17g\", out);
                }",
                format!("{CC} main.c -lm && ./a.out"),
            ),
            "rust" => (
                "fn main() { println!(\"{}\", log_jeffreys(-1.0, 2.0, &[0.5, 1.0, 2.0])); }",
                "rustc -D warnings --edition 2024 main.rs && ./main".into(),
            ),
            "r" => (
                "cat(sprintf('%.17g', log_jeffreys(-1, 2, c(0.5, 1, 2))))",
                "Rscript main.R".into(),
            ),
            "julia" => (
                "print(log_jeffreys(-1, 2, [0.5, 1, 2]))",
                "julia --startup-file=no -O0 main.jl".into(),
            ),
            "stan" => (
                "data { vector[3] t; } parameters { real a, b; } model { target += log_jeffreys(a, b, t); }",
                "stanc main.stan".into(),
            ),
            _ => (in_python, format!("{} main.py", target.python())),
        };

        let code = model
            .formulas()
            .export(target.language(), &[Function::LogJeffreys])
            .unwrap();
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(format!("main.{}", target.extension));
        std::fs::write(path, format!("{code}\n{user}\n")).unwrap();

        let printed = shell(folder.path(), &script).unwrap_or_else(|said| panic!("{said}"));
        if target.name != "stan" {
            assert_close(printed.trim().parse().unwrap(), expected, PROMISE);
        }
    }
}
