//! Formulas that hold integrals and sums, in every language, against the numeric route.

use divgeo::{ErrorKind, Function, Language, Model, Quantity};

use crate::case::Case;
use crate::guest::{assert_right, installed};
use crate::subjects::{Design, Subject};

const METRIC: Function = Function::Quantity(Quantity::Metric);

/// The model file `text`, with semicolons for its line breaks.
fn typed(name: &str, text: &str) -> Subject {
    Subject {
        name: name.into(),
        arguments: format!("({name})"),
        model: Model::from_toml(&text.replace(';', "\n")).unwrap(),
        design: None,
    }
}

#[test]
fn integrals_finite_sums_and_rows_run_on_points_and_on_arrays() {
    let beta_binomial = typed(
        "beta_binomial",
        "parameters = ['a > 0', 'b > 0']; constants = ['n >= 1']; support = 'x in 0..n'; \
         density = 'binomial(n, x)*beta(x + a, n - x + b)/beta(a, b)'",
    );
    let regression = Subject {
        design: Some(Design {
            covariate: "t",
            rows: vec![-1.25, 0.5, 2.0],
        }),
        ..typed(
            "skew_regression",
            "parameters = ['a', 'b']; covariates = ['t']; support = 'y in (-inf, inf)'; \
             density = '2*normal_pdf(y, 0, 1)*normal_cdf((a + b*t)*y)'",
        )
    };

    let cases = vec![
        Case::by_numbers(
            Subject::named("skew_normal"),
            &[METRIC, Function::MetricDerivatives],
            &[&[0.3, 1.7, 2.3], &[1e3, 1e-3, -300.0], &[0.0, 1.0, 0.0]],
        ),
        // At the last, only the unreduced formulas keep their digits.
        Case::by_numbers(
            beta_binomial,
            &[METRIC],
            &[&[2.3, 1.6, 7.0], &[0.5, 0.25, 300.0], &[18.5, 416.0, 6.0]],
        ),
        Case::by_numbers(
            regression,
            &[Function::LogJeffreys],
            &[&[0.5, 1.0], &[-2.0, 0.25]],
        ),
    ];

    // JAX takes seconds to compile each quadrature.
    let mut targets = installed();
    targets.retain(|target| target.name != "jax");
    assert_right(cases, &targets);
}

#[test]
fn a_series_whose_mass_lies_far_out_runs_in_every_language() {
    // The last has the mean 10⁴.
    let case = Case::by_numbers(
        Subject::named("negative_binomial"),
        &[METRIC],
        &[&[3.4, 0.4], &[0.001, 0.999], &[100.0, 0.01]],
    );

    let mut targets = installed();
    for target in &mut targets {
        target.calls = &target.calls[..1];
    }
    assert_right(vec![case], &targets);
}

#[test]
fn connections_and_curvature_come_with_their_integrals() {
    let functions = [
        Quantity::InverseMetric,
        Quantity::Cubic,
        Quantity::Christoffel,
        Quantity::ScalarCurvature,
        Quantity::Bias,
    ];
    let case = Case::by_numbers(
        Subject::named("negative_binomial"),
        &functions.map(Function::from),
        &[&[3.4, 0.4], &[0.1, 0.05]],
    );

    let mut targets = installed();
    targets.retain(|target| target.name == "c");
    assert_right(vec![case], &targets);
}

#[test]
fn one_integral_inside_another_is_refused() {
    let nested = typed(
        "nested",
        "parameters = ['a > 0']; \
         metric = [['integral(z in (0, 1), log(2 + integral(t in (0, z), exp(a*t^3))))']]",
    );
    let formulas = nested.model.formulas();
    let error = formulas.export(Language::C, &[METRIC]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotComputed);
    assert!(error.to_string().contains("inside another"), "{error}");
}
