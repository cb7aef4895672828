use super::*;
use crate::data::Data;
use crate::definition::{Definition, ModelFile};
use crate::error::ErrorKind;
use crate::expr::{Func, Node};

const LOGISTIC: &str = "parameters = ['a', 'b']
    covariates = ['t']
    support = 'y in 0..1'
    density = 'exp(y*(a + b*t))/(1 + exp(a + b*t))'";

fn engine(model: &str) -> Engine {
    Engine::new(Definition::read(&ModelFile::from_toml(model).unwrap()).unwrap())
}

fn derived(model: &str, function: &str) -> Result<Formulas> {
    formulas(
        &engine(model),
        function.parse().unwrap(),
        &0.into(),
        None,
        Completion::Integrals,
    )
}

/// The formulas of a model whose one covariate, t, has these values.
fn stored(model: &str, function: &str, column: &[f64]) -> Result<Formulas> {
    let data = Data::new([("t", column.to_vec())]).unwrap();
    let design = data.design(&["t".into()]).unwrap();
    formulas(
        &engine(model),
        function.parse().unwrap(),
        &0.into(),
        Some(&design),
        Completion::Integrals,
    )
}

fn conditions(model: &str, function: &str) -> Vec<String> {
    let found = derived(model, function).unwrap();
    found.conditions.iter().map(Condition::to_string).collect()
}

fn texts(tensor: &Tensor<Expr>) -> Vec<String> {
    tensor.entries().iter().map(Expr::to_string).collect()
}

/// The value of `formula` on its stored `rows`.
fn value(formula: &Expr, rows: Option<&Rows>, point: &[(&str, f64)]) -> f64 {
    let summed = formula.transform(|part| {
        let (Node::Call(Func::Integral, term), Some(Rows::Stored { names, columns })) =
            (part.node(), rows)
        else {
            return None;
        };
        let at_row = |row: usize| {
            let values = names.iter().zip(columns);
            term[0].replace_all(values.map(|(name, column)| (&**name, column[row])))
        };
        Some(Expr::sum((0..columns[0].len()).map(at_row)))
    });
    summed.eval(point).unwrap()
}

#[test]
fn a_scale_has_a_unit_for_each_index() {
    let normal = "parameters = ['m', 's > 0']\nsupport = 'x in (-inf, inf)'\ndensity = 'normal_pdf(x, m, s)'";
    let scales = |function| texts(&derived(normal, function).unwrap().scales);

    assert_eq!(scales("score"), ["1/s", "sqrt(2)/s"]);
    assert_eq!(scales("metric"), ["1/s^2", "0", "0", "2/s^2"]);
    assert_eq!(scales("inverse_metric"), ["s^2", "0", "0", "s^2/2"]);
    assert_eq!(scales("log_jeffreys"), ["1"]);
    assert_eq!(scales("volume"), ["0"]);
}

#[test]
fn a_log_density_needs_no_metric() {
    let uniform =
        "parameters = ['t > 0']\nsupport = 'x in (0, t)'\ndensity = '1'\nnormalize = true";

    assert_eq!(
        texts(&derived(uniform, "log_density").unwrap().entries),
        ["-log(t)"]
    );
    assert_eq!(texts(&derived(uniform, "score").unwrap().entries), ["-1/t"]);
    assert!(derived(uniform, "metric").is_err());
}

#[test]
fn a_log_density_holds_only_where_the_total_is_one() {
    let model = |density: &str| {
        format!("parameters = ['a > 0']\nsupport = 'x in (0, inf)'\ndensity = '{density}'")
    };
    assert_eq!(
        conditions(&model("min(a, 10)*exp(-a*x)"), "log_density"),
        ["a < 10"]
    );

    let refusal = derived(&model("exp(-a*x)"), "log_density").err().unwrap();
    assert!(refusal.message().contains("not normalised"), "{refusal}");
}

#[test]
fn a_score_holds_only_where_the_density_is_positive() {
    let pareto = "parameters = ['xi']
        support = 'x in (0, inf)'
        density = 'if(xi == 0, exp(-x), if(1 + xi*x > 0, (1 + xi*x)^(-1/xi - 1), 0))'";

    assert_eq!(conditions(pareto, "score"), ["1 + xi*x > 0"]);
    // The special case has the derivative 0, which is not the score's limit.
    let score = derived(pareto, "score").unwrap().entries;
    assert!(!score[[0]].calls(|function| matches!(function, Func::If(_))));
}

#[test]
fn a_score_keeps_a_power_whole() {
    let weibull = "parameters = ['k > 0', 's > 0']
        support = 'x in (0, inf)'
        density = 'k/s*(x/s)^(k - 1)*exp(-(x/s)^k)'";
    let score = derived(weibull, "score").unwrap().entries;
    assert_eq!(score[[1]].to_string(), "k*((x/s)^k - 1)/s");
}

#[test]
fn an_indefinite_metric_is_excluded() {
    let potential = |text: &str| format!("parameters = ['a', 'b']\npotential = '{text}'");
    assert_eq!(
        conditions(&potential("a^4 - a*b + b^2"), "metric"),
        ["a^2 >= 1/24"]
    );
    assert!(conditions(&potential("log(1 + exp(a) + exp(b))"), "metric").is_empty());
}

#[test]
fn a_singular_metric_is_excluded_where_it_has_cancelled() {
    let normal = "parameters = ['a', 's > 0']\nsupport = 'x in (-inf, inf)'\ndensity = 'normal_pdf(x, a^3, s)'";
    assert_eq!(conditions(normal, "scalar_curvature"), ["abs(a) > 0"]);
    assert!(conditions(normal, "metric").is_empty());
}

#[test]
fn a_kink_is_excluded_only_if_the_formula_fails_there() {
    let potential = |text: &str| format!("parameters = ['t']\npotential = '{text}'");
    assert_eq!(
        conditions(&potential("if(t > 0, t^2, 2*t^2)"), "metric"),
        ["abs(t) > 0"]
    );
    assert!(conditions(&potential("abs(t)^3 + t^2"), "metric").is_empty());
}

#[test]
fn covariates_are_vectors_only_where_one_row_is_singular() {
    assert_eq!(derived(LOGISTIC, "metric").unwrap().rows, None);
    assert_eq!(derived(LOGISTIC, "score").unwrap().rows, None);

    let rows = Some(Rows::Arguments(vec!["t".into()]));
    assert_eq!(derived(LOGISTIC, "log_jeffreys").unwrap().rows, rows);
    assert_eq!(derived(LOGISTIC, "volume").unwrap().rows, rows);

    let slope_alone = LOGISTIC.replace("'a', ", "").replace("a + ", "");
    assert_eq!(derived(&slope_alone, "log_jeffreys").unwrap().rows, None);
}

#[test]
fn equal_rows_are_stored_once_with_their_weight() {
    let found = stored(LOGISTIC, "log_jeffreys", &[0.0, 1.0, 1.0, 4.0]).unwrap();
    let Some(Rows::Stored { columns, .. }) = &found.rows else {
        panic!("the design was not stored");
    };
    assert_eq!(*columns, [[0.0, 1.0, 4.0], [1.0, 2.0, 1.0]]);

    // At the origin each row weighs 1/4, so det g is the variance of t over 16.
    let at_origin = value(
        &found.entries[[]],
        found.rows.as_ref(),
        &[("a", 0.0), ("b", 0.0)],
    );
    assert!((at_origin - (2.25_f64 / 16.0).ln() / 2.0).abs() < 1e-12);
}

#[test]
fn every_function_of_a_curved_predictor_agrees_with_the_numbers() {
    let model = "parameters = ['a', 'b', 's > 0']
        covariates = ['t']
        support = 'y in (-inf, inf)'
        density = 'normal_pdf(y, a*exp(b*t), s)'";
    let engine = engine(model);

    for function in [
        "christoffel",
        "riemann",
        "ricci",
        "bias",
        "log_jeffreys_gradient",
    ] {
        for alpha in [Expr::from(0), Expr::symbol("alpha")] {
            let found = formulas(
                &engine,
                function.parse().unwrap(),
                &alpha,
                None,
                Completion::Integrals,
            )
            .unwrap();
            assert_eq!(found.evidence, Evidence::Compared, "{function}");
        }
    }
}

#[test]
fn a_condition_on_a_predictor_is_one_on_every_row() {
    let poisson = "parameters = ['a', 'b']
        covariates = ['t']
        support = 'y in 0..inf'
        density = 'poisson_pdf(y, a + b*t)'";

    assert_eq!(conditions(poisson, "metric"), ["a + b*t >= 0"]);
    assert_eq!(
        conditions(poisson, "volume"),
        ["integral(if(a + b*t >= 0, 0, 1)) <= 0"]
    );
}

#[test]
fn a_dose_of_zero_has_a_metric() {
    let model = "parameters = ['a', 'h > 0']
        covariates = ['t']
        support = 'y in (-inf, inf)'
        density = 'normal_pdf(y, a*t^h, 1)'";
    let found = stored(model, "metric", &[0.0, 2.0]).unwrap();

    let entry = value(
        &found.entries[[1, 1]],
        found.rows.as_ref(),
        &[("a", 1.0), ("h", 1.0)],
    );
    assert!((entry - 2.0 * 2_f64.ln().powi(2)).abs() < 1e-12);
}

#[test]
fn a_singular_design_is_refused() {
    let quadratic = LOGISTIC
        .replace("'b'", "'b', 'c'")
        .replace("b*t", "b*t + c*t^2");
    let doubled = LOGISTIC
        .replace("'b'", "'b', 'c'")
        .replace("b*t", "b*t + 2*c*t");

    for (model, column) in [
        (quadratic, &[1.0, 2.0, 2.0][..]),
        (doubled, &[0.1, 0.2, 0.7, 3.0]),
    ] {
        let refusal = stored(&model, "log_jeffreys", column).err().unwrap();
        assert_eq!(refusal.kind(), ErrorKind::DoesNotExist, "{refusal}");
        assert!(stored(&model, "metric", column).is_ok());
    }
}

#[test]
fn a_condition_has_a_limit_at_a_removable_point() {
    let model = "parameters = ['t']\nmetric = [['(t - sin(t))/t^3']]";
    assert_eq!(conditions(model, "metric"), ["(t - sin(t))/t^3 >= 0"]);
}

#[test]
fn a_typed_metric_is_not_multiplied_out() {
    let model = "parameters = ['t']\nmetric = [['1 + 1/(1 + (100*(t - 2))^20)']]";
    let found = derived(model, "metric").unwrap();

    assert_eq!(
        found.entries[[0, 0]].to_string(),
        "1 + 1/(1 + (100*(t - 2))^20)"
    );
    assert!(found.conditions.is_empty());
}

#[test]
fn a_number_of_trials_is_a_count() {
    let model = "parameters = ['a', 'b']
        covariates = ['t', 'n']
        support = 'y in 0..n'
        density = 'binomial_pdf(y, 1/(1 + exp(-a - b*t)), n)'";

    assert_eq!(derived(model, "score").unwrap().counts, ["n".into()]);
    assert_eq!(derived(model, "bias").unwrap().evidence, Evidence::Compared);
}

#[test]
fn a_score_is_not_given_at_a_kink_in_the_parameters() {
    let normal =
        "parameters = ['a']\nsupport = 'x in (-inf, inf)'\ndensity = 'normal_pdf(x, abs(a), 1)'";
    assert_eq!(conditions(normal, "score"), ["abs(a) > 0"]);
    assert!(conditions(normal, "log_density").is_empty());
}

#[test]
fn elimination_gives_what_the_algebra_does() {
    let engine =
        engine("parameters = ['a', 'b']\nmetric = [['1 + a^2', 'a*b'], ['a*b', '1 + b^2']]");
    let point = [("a", 0.5), ("b", -2.0)];

    for function in ["scalar_curvature", "log_jeffreys_gradient"] {
        let function = function.parse().unwrap();
        let closed = formulas(&engine, function, &0.into(), None, Completion::Integrals).unwrap();
        let long = rows::unsimplified(&engine, function, &0.into(), Completion::Integrals).unwrap();

        for (closed, long) in closed.entries.entries().iter().zip(long.entries.entries()) {
            assert!((closed.eval(&point).unwrap() - long.eval(&point).unwrap()).abs() < 1e-12);
        }
    }
}
