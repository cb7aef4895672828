//! Tables whose entries have no closed form, and are written in named integrals and sums.

mod common;

use common::assert_close;
use divgeo::{Expr, Method, Model, ModelBuilder, Obstacle, Quantity, Table};

const LINE: &str = "x in (-inf, inf)";
const HALF_LINE: &str = "x in (0, inf)";

fn density(parameters: &str, support: &str, density: &str) -> ModelBuilder {
    let builder = Model::from_density(density).parameters(parameters.split(','));
    support.split(';').fold(builder, ModelBuilder::support)
}

fn integrals(table: &Table) -> Vec<&Expr> {
    let values = table.compact.definitions.iter().map(|part| &part.value);
    let is_integral = |value: &&Expr| {
        let text = value.to_string();
        text.starts_with("integral(") || text.starts_with("sum(")
    };
    values.filter(is_integral).collect()
}

/// The table of `quantity`, once it is shown to be complete, and to agree with the numeric route at `point`.
fn checked(model: ModelBuilder, quantity: Quantity, point: &[f64]) -> Table {
    let model = model.build().unwrap();
    let table = model.formulas().table(&[quantity]).unwrap();
    assert!(
        table.verified && table.missing.is_empty(),
        "{:?}",
        table.missing
    );

    let names = table.parameters.iter().map(String::as_str);
    let mut values: Vec<(&str, f64)> = names.zip(point.iter().copied()).collect();
    for part in &table.compact.definitions {
        values.push((&part.name, part.value.eval(&values).unwrap()));
    }

    let at = model.at(point).unwrap().method(Method::Numeric);
    let expected = at.get(quantity).unwrap();
    let size = expected
        .entries()
        .iter()
        .fold(0.0, |most: f64, own| most.max(own.abs()));
    for (formula, expected) in table.compact.quantities[&quantity]
        .entries()
        .iter()
        .zip(expected.entries())
    {
        let found = formula.as_ref().unwrap().eval(&values).unwrap();
        assert!(
            (found - expected).abs() < 1e-8 * size,
            "{found} is not {expected}"
        );
    }
    table
}

/// The parameters that the integrals hold, directly or through other names.
fn parameters_inside(table: &Table) -> Vec<&str> {
    let mut names: Vec<_> = integrals(table)
        .into_iter()
        .flat_map(Expr::symbols)
        .collect();
    for part in table.compact.definitions.iter().rev() {
        if names.iter().any(|name| **name == *part.name) {
            names.extend(part.value.symbols());
        }
    }
    let parameters = table.parameters.iter().map(String::as_str);
    parameters
        .filter(|own| names.iter().any(|name| &**name == *own))
        .collect()
}

#[test]
fn the_skew_normal_needs_three_functions_of_its_shape_however_it_is_typed() {
    let spellings = [
        (
            LINE,
            "2/s*exp(-((x - m)/s)^2/2)/sqrt(2*pi)*normal_cdf(a*(x - m)/s)",
        ),
        (
            LINE,
            "exp(-(x - m)^2/(2*s))/sqrt(2*pi*s)*(1 + erf(a*(x - m)/sqrt(2*s)))",
        ),
        (
            HALF_LINE,
            "2/(x*s*sqrt(2*pi))*exp(-(log(x) - m)^2/(2*s^2))*(1 - normal_cdf(a*(m - log(x))/s))",
        ),
    ];
    for (support, formula) in spellings {
        let table = checked(
            density("m,s > 0,a", support, formula),
            Quantity::Metric,
            &[0.3, 1.7, -2.3],
        );
        assert_eq!(integrals(&table).len(), 3, "{formula}");
        assert_eq!(parameters_inside(&table), ["a"], "{formula}");

        // The released key is for closed forms.
        assert!(table.quantities[&Quantity::Metric][[2, 2]].is_none());
    }
}

#[test]
fn bartlett_leaves_the_negative_binomial_one_series() {
    let model = density(
        "r > 0,0 < p < 1",
        "k in 0..inf",
        "gamma(k + r)/(gamma(r)*factorial(k))*p^r*(1 - p)^k",
    );
    let table = checked(model, Quantity::Metric, &[3.4, 0.4]);
    let [series] = integrals(&table)[..] else {
        panic!("{:?}", table.compact.definitions);
    };

    // E[ψ′(r + k)] = ψ′(r) − g_rr, each from mpmath.
    let value = series.eval(&[("r", 3.4), ("p", 0.4)]).unwrap();
    assert_close(
        value,
        0.341_541_397_785_833 - 0.190_802_805_616_148_26,
        1e-9,
    );
}

#[test]
fn symmetry_and_a_true_scale_leave_one_integral() {
    let hyperbolic = "exp(-k*sqrt(1 + ((x - m)/d)^2))/(2*d*besselk(1, k))";
    let table = checked(
        density("m,d > 0,k > 0", LINE, hyperbolic),
        Quantity::Metric,
        &[0.3, 1.7, 0.8],
    );
    assert_eq!(
        (integrals(&table).len(), parameters_inside(&table)),
        (1, vec!["k"])
    );
    assert!(
        table.compact.quantities[&Quantity::Metric][[0, 1]]
            .as_ref()
            .unwrap()
            .is_zero()
    );

    let rice = "x/s^2*exp(-(x^2 + nu^2)/(2*s^2))*besseli(0, x*nu/s^2)";
    let table = checked(
        density("nu > 0,s > 0", HALF_LINE, rice),
        Quantity::Metric,
        &[1.6, 0.7],
    );
    assert_eq!(integrals(&table).len(), 1);
}

#[test]
fn a_power_is_taken_out_with_the_scale() {
    let formula = "a*c/s*(x/s)^(c - 1)*exp(-(x/s)^c)*(1 - exp(-(x/s)^c))^(a - 1)";
    let table = checked(
        density("a > 0,c > 0,s > 0", HALF_LINE, formula),
        Quantity::Metric,
        &[2.3, 1.6, 1.7],
    );
    assert_eq!(parameters_inside(&table), ["a"]);
}

#[test]
fn connections_curvature_and_bias_are_in_the_same_names() {
    let folded = "sqrt(2/pi)*cosh(c*x/s)*exp(-((x/s)^2 + c^2)/2)/s";
    for quantity in [
        Quantity::Gamma,
        Quantity::ScalarCurvature,
        Quantity::Bias,
        Quantity::Entropy,
    ] {
        let table = checked(
            density("c > 0,s > 0", HALF_LINE, folded),
            quantity,
            &[1.3, 1.7],
        );
        assert_eq!(parameters_inside(&table), ["c"], "{quantity}");
    }
}

/// Some of its terms have closed forms, over a denominator that the normal form writes with a minus sign.
#[test]
fn a_contaminated_normal_keeps_the_signs_of_its_terms() {
    let formula = "(w*exp(-(x - m)^2/(2*s^2)) + (1 - w)*exp(-(x - m)^2/(18*s^2))/3)/(s*sqrt(2*pi))";
    let table = checked(
        density("m,s > 0,0 < w < 1", LINE, formula),
        Quantity::Metric,
        &[0.0, 1.0, 0.365],
    );
    assert_eq!(parameters_inside(&table), ["w"]);
}

#[test]
fn a_normaliser_without_a_closed_form_is_named() {
    let quartic = density("a,b > 0", LINE, "exp(a*x^2 - b*x^4)").normalize();
    assert!(integrals(&checked(quartic, Quantity::Cubic, &[0.7, 1.9])).len() <= 3);
}

#[test]
fn a_count_with_a_formula_of_its_own_is_set_apart() {
    // At k = 0 a score holds 0·log 0.
    let weibull = density("0 < q < 1,b > 0", "k in 0..inf", "q^(k^b) - q^((k + 1)^b)");
    let table = checked(weibull, Quantity::Metric, &[0.6, 1.4]);
    assert!(
        integrals(&table)
            .iter()
            .all(|sum| sum.to_string().starts_with("sum(k in 1..inf"))
    );
}

#[test]
fn a_random_input_is_the_one_variable_left() {
    let probit = "exp(-x^2/2)/sqrt(2*pi)*normal_cdf((2*y - 1)*(a + b*x))";
    let table = checked(
        density("a,b", "x in (-inf, inf);y in 0..1", probit),
        Quantity::Metric,
        &[0.4, -1.2],
    );
    assert_eq!(integrals(&table).len(), 3);
}

#[test]
fn a_moving_end_brings_its_condition_or_diverges() {
    let half_logistic = "2*(1 - c*x/s)^(1/c - 1)/(s*(1 + (1 - c*x/s)^(1/c))^2)";
    let table = checked(
        density("c > 0,s > 0", "x in (0, s/c)", half_logistic),
        Quantity::Metric,
        &[0.2, 1.7],
    );
    let holds_at = |c: f64| {
        table
            .conditions()
            .iter()
            .all(|own| common::holds(own, &[("c", c), ("s", 1.0)]))
    };
    assert!(
        holds_at(0.49) && !holds_at(0.51),
        "{:?}",
        table.conditions()
    );

    let cosine = density(
        "m,s > 0",
        "x in (m - pi*s, m + pi*s)",
        "(1 + cos((x - m)/s))/(2*pi*s)",
    );
    let table = cosine
        .build()
        .unwrap()
        .formulas()
        .table(&[Quantity::Metric, Quantity::Cubic])
        .unwrap();
    assert_eq!(table.missing.len(), 4);
    assert!(
        table
            .missing
            .iter()
            .all(|entry| (entry.quantity, entry.reason) == (Quantity::Cubic, Obstacle::Diverges))
    );
}

/// T[m,m,m] is odd, and so is dropped whether or not it converges.
#[test]
fn a_moving_cusp_brings_its_condition() {
    let cusp = density("m,n > 0", LINE, "exp(-abs(x - m)^n - (x - m)^2)").normalize();
    let table = cusp
        .build()
        .unwrap()
        .formulas()
        .table(&[Quantity::Cubic])
        .unwrap();
    let holds_at = |n: f64| {
        table
            .conditions()
            .iter()
            .all(|own| common::holds(own, &[("m", 0.0), ("n", n)]))
    };
    assert!(
        holds_at(0.67) && !holds_at(0.66),
        "{:?}",
        table.conditions()
    );
}

/// The order of a series at a kink is not known, and is not that of its argument.
#[test]
fn a_series_beside_a_kink_is_not_said_to_diverge() {
    let table = Model::from_catalogue("kolmogorov")
        .unwrap()
        .formulas()
        .table(&[Quantity::Metric])
        .unwrap();
    assert!(
        table
            .missing
            .iter()
            .all(|entry| entry.reason != Obstacle::Diverges)
    );
}
