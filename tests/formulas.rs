//! A printed formula has a value, and the right one, wherever its printed conditions hold.

mod common;

use common::{assert_close, holds};
use divgeo::{ErrorKind, Expr, Method, Model, Quantity, Table};

/// Where singularities like to be.
const PLAIN_VALUES: [f64; 10] = [-3.0, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 7.0];

/// A model file, with `; ` between its lines.
fn model(text: &str) -> Model {
    Model::from_toml(&text.replace("; ", "\n")).unwrap()
}

fn table(text: &str, quantities: &[Quantity]) -> Table {
    model(text).formulas().table(quantities).unwrap()
}

fn metric(text: &str) -> Expr {
    model(text).formulas().metric().unwrap()[[0, 0]].clone()
}

#[test]
fn formulas_are_right_wherever_their_conditions_hold() {
    let models = [
        "support = 'x in (0, 1)'; density = 'exp(a*x)'; normalize = true",
        "support = 'x in (0, 1)'; density = 'x^a*(1 - x)^(2 - a)'; normalize = true",
        "support = 'x in (0, 1)'; density = '(1 + a^2*x)/(1 + a^2/2)'",
        "support = 'x in (0, inf)'; density = 'exp(-max(a, 1)*x)*max(a, 1)'",
        "support = 'x in (0, inf)'; density = 'x^(sin(a) + 1)*exp(-x)'; normalize = true",
        "support = 'x in (-pi, pi)'; density = 'exp(a*cos(x))'; normalize = true",
        "support = 'x in 0..3'; density = 'exp(-abs(x - a))'; normalize = true",
        "support = 'x in 0..inf'; density = '(1 + sign(x^2))*exp(a*x)/x!'; normalize = true",
        "support = 'x in 0..inf'; density = 'if(x^2 > 0, 1, 3)*exp(a*x)/x!'; normalize = true",
        "potential = 'abs(a)^3 + a^2'",
        "potential = 'besseli(2, a) + a^2'",
        "potential = 'lgamma(a) + a^2'",
        "potential = 'a^2/2 + cos(a)'",
        "potential = 'if(a == 0, 1, sinh(a)/a)'",
        "potential = 'if(a < 0, a^2 - log(1 - a), a^2 - log(1 + a))'",
    ];
    let quantities = [Quantity::Metric, Quantity::Cubic, Quantity::Christoffel];

    for text in models {
        let model = model(&format!("parameters = ['a']; {text}"));
        let table = model.formulas().table(&quantities).unwrap();
        let conditions = table.conditions();
        let is_inside = |a: &f64| {
            conditions
                .iter()
                .all(|condition| holds(condition, &[("a", *a)]))
        };
        let inside: Vec<f64> = PLAIN_VALUES.into_iter().filter(is_inside).collect();
        assert!(inside.len() >= 2, "{text}: {conditions:?}");

        for a in inside {
            let numbers = model
                .at(&[a])
                .unwrap()
                .method(Method::Numeric)
                .evaluate(&quantities)
                .unwrap();
            for quantity in quantities {
                let formula = table.quantities[&quantity].entries()[0].as_ref().unwrap();
                let value = formula
                    .eval(&[("a", a)])
                    .unwrap_or_else(|error| panic!("{formula} at {a}: {error}"));
                let number = numbers.quantities[&quantity].entries()[0];
                assert!(
                    (value - number).abs() < 1e-8 * number.abs().max(1.0),
                    "{text} at {a}: {formula}"
                );
            }
        }
    }
}

#[test]
fn shifting_an_argument_brings_no_pole() {
    let total =
        "parameters = ['0 < p < 6']; support = 'x in (0, 1)'; density = 'beta_pdf(x, p, 6 - p)'";
    assert_eq!(metric(total).to_string(), "trigamma(p) + trigamma(6 - p)");
    let entropy = table(total, &[Quantity::Entropy]);
    assert_eq!(entropy.conditions(), ["p > 0", "p < 6"]);
    let at_middle = entropy.quantities[0].entries()[0]
        .as_ref()
        .unwrap()
        .eval(&[("p", 3.0)])
        .unwrap();
    assert_close(at_middle, -0.26786404832882205, 1e-12);

    let closed = "parameters = ['0 <= p <= 1']; support = 'x in (0, 1)'; density = 'beta_pdf(x, 1 + p, 2 - p)'";
    assert_eq!(
        table(closed, &[Quantity::Metric]).conditions(),
        ["p >= 0", "p <= 1"]
    );
    assert_close(
        metric(closed).eval(&[("p", 0.0)]).unwrap(),
        std::f64::consts::PI.powi(2) / 3.0 - 1.0,
        1e-12,
    );

    let pert = "parameters = ['b']; constants = ['a', 'c']; constraints = ['a < b', 'b < c']; support = 'x in (a, c)'; \
        density = '(x - a)^(p - 1)*(c - x)^(q - 1)/(beta(p, q)*(c - a)^5)'; \
        define = { p = '1 + 4*(b - a)/(c - a)', q = '1 + 4*(c - b)/(c - a)' }";
    assert_eq!(
        table(pert, &[Quantity::Metric]).conditions(),
        ["a < b", "b < c"]
    );
    assert_close(
        metric(pert)
            .eval(&[("a", 0.0), ("b", 0.5), ("c", 1.0)])
            .unwrap(),
        12.637890139143247,
        1e-12,
    );
}

#[test]
fn a_removable_singularity_is_stated() {
    let kumaraswamy = Model::from_catalogue("kumaraswamy")
        .unwrap()
        .formulas()
        .table(&[Quantity::Metric])
        .unwrap();
    assert_eq!(
        kumaraswamy.conditions(),
        ["a > 0", "b > 0", "abs(b - 2) > 0", "abs(b - 1) > 0"]
    );

    let circle = "parameters = ['a', 'b']; support = 'x in (-pi, pi)'; density = 'exp(a*cos(x) + b*sin(x))'; normalize = true";
    assert_eq!(
        table(circle, &[Quantity::Metric]).conditions(),
        ["a^2 + b^2 > 0"]
    );

    let tilted = model(
        "parameters = ['a']; support = 'x in (0, 1)'; density = 'exp(a*x)'; normalize = true",
    );
    assert_eq!(
        tilted.formulas().divergence().unwrap().1,
        ["abs(a') > 0", "abs(a) > 0"]
    );
}

#[test]
fn what_is_proved_is_not_stated() {
    let models = [
        "potential = 'sqrt(sinh(a)^2*exp(b) + 1) + 9*a^2 + 9*b^2'",
        "potential = 'exp(a) + exp(b) - log(3 + sin(a) + cos(a*b))/999'",
        "support = 'x in (-1, 2)'; density = 'exp(-(x - a)^2*exp(b))'; normalize = true",
    ];
    for text in models {
        let conditions = table(
            &format!("parameters = ['a', 'b']; {text}"),
            &[Quantity::Metric],
        )
        .conditions();
        assert!(conditions.is_empty(), "{text}: {conditions:?}");
    }
}

fn nested(template: &str, levels: usize, innermost: &str) -> String {
    (0..levels).fold(innermost.into(), |inner, _| template.replace('@', &inner))
}

#[test]
fn formulas_that_double_at_each_level_are_given_up() {
    for template in ["tanh(@)", "min(a^2, @)"] {
        let potential = format!("9*a^2 + {}", nested(template, 25, "a"));
        let model = Model::from_potential(potential)
            .parameters(["a > 0"])
            .build()
            .unwrap();
        assert!(
            model
                .formulas()
                .metric()
                .is_err_and(|error| error.message().contains("limit")),
            "{template}"
        );
    }
}

#[test]
fn huge_numbers_and_deep_definitions_meet_a_limit() {
    for potential in [
        "a^2*prod(i in 1..9999, 10^4000)",
        "a^2*sum(i in 1..9999, 1/(i + 10^3000))",
    ] {
        assert_eq!(
            Model::from_potential(potential)
                .parameters(["a"])
                .build()
                .unwrap_err()
                .kind(),
            ErrorKind::Limit
        );
    }

    let chain = (0..39).fold(
        Model::from_potential("d0^2").define("d39", "a"),
        |builder, level| {
            builder.define(
                &format!("d{level}"),
                nested("(1*@ + 0)", 190, &format!("d{}", level + 1)),
            )
        },
    );
    assert_eq!(
        chain.parameters(["a"]).build().unwrap_err().kind(),
        ErrorKind::Limit
    );
}
