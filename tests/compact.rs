//! Compact tables of whole models: complete, narrow, and equal to the numbers.

use divgeo::{Expr, Method, Model, Quantity, Table};

const CURVATURE: Quantity = Quantity::ScalarCurvature;

fn model(toml: &str) -> Model {
    Model::from_toml(toml).unwrap()
}

fn curvature(table: &Table) -> &Expr {
    table.compact.quantities[&CURVATURE][[]].as_ref().unwrap()
}

/// Each entry has the value that the numeric route gives, and nothing is wider than three lines.
fn assert_right_and_narrow(model: &Model, table: &Table, point: &[(&str, f64)]) {
    let mut values = point.to_vec();
    for part in &table.compact.definitions {
        assert!(part.value.to_string().len() <= 250, "{}", part.value);
        values.push((&part.name, part.value.eval(&values).unwrap()));
    }

    let text: Vec<String> = point
        .iter()
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    let at = model
        .at_named(&text.join(","))
        .unwrap()
        .method(Method::Numeric);
    for (quantity, tensor) in &table.compact.quantities {
        let numbers = at.get(*quantity).unwrap();
        for (entry, expected) in tensor.entries().iter().zip(numbers.entries()) {
            let entry = entry.as_ref().unwrap();
            let found = entry.eval(&values).unwrap();
            assert!(entry.to_string().len() <= 250, "{entry}");
            assert!(
                (found - expected).abs() <= 1e-7 * expected.abs().max(1.0),
                "{quantity}: {entry}"
            );
        }
    }
}

#[test]
fn a_curvature_beyond_the_algebra_exists_in_named_parts_alone() {
    let model = model(
        r#"
        parameters = ["a", "b", "c"]
        metric = [
            ["3 + sin(a*b) + exp(c)", "cos(a + c)/(2 + b^2)", "atan(b)/3"],
            ["cos(a + c)/(2 + b^2)", "2 + log(2 + a^2 + c^2)", "tanh(a*c)/2"],
            ["atan(b)/3", "tanh(a*c)/2", "2 + sqrt(1 + a^2 + b^4)"],
        ]"#,
    );
    let table = model.formulas().table(&[CURVATURE]).unwrap();

    assert!(table.verified && table.missing.is_empty());
    assert_eq!(table.quantities[&CURVATURE][[]], None);
    assert_right_and_narrow(&model, &table, &[("a", 0.3), ("b", -0.6), ("c", 0.8)]);
}

#[test]
fn every_array_that_needs_the_inverse_is_right_in_named_parts() {
    use Quantity::{Bias, Christoffel, InverseMetric, Ricci, Riemann, Volume};

    let model = Model::from_catalogue("burr").unwrap();
    let all = [
        InverseMetric,
        Christoffel,
        Riemann,
        Ricci,
        CURVATURE,
        Volume,
        Bias,
    ];
    let table = model.formulas().table(&all).unwrap();

    assert!(
        table.quantities[&CURVATURE][[]].is_some(),
        "the closed form is still given"
    );
    assert_right_and_narrow(&model, &table, &[("c", 2.0), ("k", 3.0)]);
}

#[test]
fn five_dimensions_are_inverted_by_elimination() {
    let model = model(
        r#"
        parameters = ["a", "b", "c", "d", "f"]
        potential = "exp(a) + exp(a + b) + exp(b + c) + exp(c + d) + exp(d + f) + cosh(f) + b^2 + d^2"
        "#,
    );
    let table = model.formulas().table(&[CURVATURE]).unwrap();
    let point = [("a", 0.3), ("b", -0.6), ("c", 0.8), ("d", 0.1), ("f", -0.4)];
    assert_right_and_narrow(&model, &table, &point);
}

#[test]
fn a_root_cancels_and_keeps_the_users_name() {
    let model = model(
        r#"
        parameters = ["K", "h"]
        potential = "log(cosh(h) + eta)"
        define = { eta = "sqrt(sinh(h)^2 + exp(-4*K))" }
        "#,
    );
    let table = model
        .formulas()
        .table(&[Quantity::Metric, CURVATURE])
        .unwrap();

    assert_eq!(curvature(&table).to_string(), "(cosh(h) + eta)/eta");
    // The conjugate of cosh h + η vanishes at K = 0, and must not be left in a denominator.
    assert!(table.conditions().is_empty());
    assert_right_and_narrow(&model, &table, &[("K", 0.0), ("h", 0.3)]);
}

#[test]
fn closed_forms_keep_their_hyperbolic_functions_and_squares() {
    let spin = model("parameters = [\"h\"]\npotential = \"log(1 + exp(2*h))\"");
    assert_eq!(
        spin.formulas().metric().unwrap()[[0, 0]].to_string(),
        "1/cosh(h)^2"
    );

    for name in ["cauchy", "inverse_gaussian"] {
        let model = Model::from_catalogue(name).unwrap();
        let divergence = model.formulas().divergence_formula().unwrap();
        assert!(
            divergence.formula.to_string().contains("(mu - mu')^2"),
            "{name}"
        );
    }
}
