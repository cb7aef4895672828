//! Derivatives in an order or a shape, from their spelling to the geometry of the families that need them.
//!
//! The metrics are from mpmath in 30 digits, by differences of the log density under a double-exponential rule.

use divgeo::{Expr, Method, Model};

const LINE: &str = "x in (-inf, inf)";

fn parse(text: &str) -> Expr {
    text.parse().unwrap()
}

#[test]
fn a_derivative_with_no_name_prints_as_it_is_typed() {
    for (text, latex) in [
        ("besselk[1](p, x)", r"\partial_{p} K_{p}(x)"),
        ("besseli[1,1](p + 1, x)", r"\partial_{1}^{2} I_{p + 1}(x)"),
        ("besselk[1](x, x)", r"\partial_{1} K_{x}(x)"),
        ("zeta''(s)", r"\zeta''(s)"),
    ] {
        assert_eq!(parse(text).to_string(), text);
        assert_eq!(parse(text).to_latex(), latex);
    }

    let mixed = parse("beta_inc[2,1,2](a, b, x)");
    assert_eq!(mixed.to_string(), "beta_inc[1,2,2](a, b, x)");
    let lower = parse("beta_inc[2,2](a, b, x)");
    assert_eq!(lower.derivative("a"), Ok(mixed));
}

#[test]
fn a_derivative_that_has_a_name_becomes_it() {
    for (typed, named) in [
        ("sin'(2*x)", "cos(2*x)"),
        ("lgamma''(x)", "trigamma(x)"),
        ("digamma[1](x)", "trigamma(x)"),
        ("polygamma[2](2, x)", "polygamma(3, x)"),
        ("zeta[1,1](s)", "zeta''(s)"),
        (
            "besselk[2,1](p, x)",
            "-(besselk[1](p - 1, x) + besselk[1](p + 1, x))/2",
        ),
    ] {
        assert_eq!(parse(typed).to_string(), parse(named).to_string());
    }
}

#[test]
fn a_derivative_that_makes_no_sense_is_refused() {
    for (text, cause) in [
        ("besselk'(p, x)", "which argument"),
        ("besselk[3](p, x)", "has no argument 3"),
        ("besselk[0](p, x)", "has no argument 0"),
        ("besselk[1](x)", "takes 2 arguments"),
        ("polygamma[1](2, x)", "whole number"),
        ("gamma_p[1,1,1,1,1,1,1,1,1](a, x)", "limit"),
        ("a[1](x + 1)", "an operator is missing"),
    ] {
        let error = text.parse::<Expr>().unwrap_err();
        assert!(error.message().contains(cause), "{text}: {error}");
    }
}

/// Compares the upper triangle of a metric in two `parameters`.
#[track_caller]
fn assert_metric(density: &str, support: &str, parameters: [(&str, f64); 2], expected: [f64; 3]) {
    let model = Model::from_density(density)
        .parameters(parameters.map(|own| own.0))
        .support(support)
        .build()
        .unwrap();
    let at = model.at(&parameters.map(|own| own.1)[..]).unwrap();
    let metric = at.method(Method::Numeric).metric().unwrap();

    for ((i, j), expected) in [(0, 0), (0, 1), (1, 1)].into_iter().zip(expected) {
        let scale = (metric[(i, i)] * metric[(j, j)]).sqrt();
        let gap = (metric[(i, j)] - expected).abs();
        assert!(gap < 1e-10 * scale, "{density}: {metric}");
    }
}

#[test]
fn the_order_of_a_bessel_function_of_the_variable_may_be_a_parameter() {
    assert_metric(
        "exp(-(x + l)/2)*(x/l)^(k/4 - 1/2)*besseli(k/2 - 1, sqrt(l*x))/2",
        "x in (0, inf)",
        [("k > 0", 5.3), ("l > 0", 2.1)],
        [0.0670564931454, 0.05592103803259, 0.05354340804935],
    );
    assert_metric(
        "let(a = sqrt(1 + b^2), q = sqrt(1 + x^2), \
         exp(b*x)*besselk(p - 1/2, a*q)*(q/a)^(p - 1/2)/(sqrt(2*pi)*besselk(p, 1)))",
        LINE,
        [("p", 0.8), ("b", 0.4)],
        [0.1852126652981, 0.3862510199, 1.985214909628],
    );
}

#[test]
fn a_long_sum_may_run_over_the_order() {
    // The Poisson–inverse Gaussian, whose terms fall by less than 1% each.
    assert_metric(
        "let(a = sqrt(1/s^2 + 2*m/s), \
         sqrt(2*a/pi)*m^x*exp(1/s)*besselk(x - 1/2, a)/((a*s)^x*factorial(x)))",
        "x in 0..inf",
        [("m > 0", 20.0), ("s > 0", 3.0)],
        [0.001541905834951, -0.004895139548004, 0.03317816804758],
    );
}

#[test]
fn an_order_may_cancel_to_zero() {
    assert_metric(
        "exp(-(x + l)/2)*(x/l)^(k/4 - 1/2)*besseli(k/2 - 1, sqrt(l*x))/2",
        "x in (0, inf)",
        [("k > 0", 2.0), ("l > 0", 0.01)],
        [0.4087474699601, 0.248141467993, 0.24753075962],
    );
}

#[test]
fn a_power_and_a_bessel_function_may_be_singular_where_their_product_is_not() {
    for product in [
        "abs(x - m)^(l - 1/2)*besselk(l - 1/2, abs(x - m))/2^(l - 1/2)",
        "besselk(1/2 - l, sqrt((x - m)^2))/(sqrt((x - m)^2)/2)^(1/2 - l)",
    ] {
        let density = format!("{product}/(sqrt(pi)*gamma(l))");
        assert_metric(
            &density,
            LINE,
            [("l > 2", 3.7), ("m", 0.2)],
            [0.03080443296723, 0.0, 0.1437347015824],
        );
    }
}

#[test]
fn a_distribution_function_that_is_spelt_with_a_switch_is_smooth_at_it() {
    for twice_the_cdf in [
        "1 + sign(w)*beta_inc(1/2, n/2, w^2/(n + w^2))",
        "if(w < 0, tail, 2 - tail)",
    ] {
        let density = format!(
            "let(n = nu + 1, w = a*x*sqrt(n/(nu + x^2)), tail = beta_inc(n/2, 1/2, n/(n + w^2)), \
             gamma(n/2)/(sqrt(pi*nu)*gamma(nu/2))*(1 + x^2/nu)^(-n/2)*({twice_the_cdf}))"
        );
        for (a, expected) in [
            (0.0, [0.5825090538012, 0.0, 0.00403350783822]),
            (
                -2.5,
                [0.03502085440128, -0.002425478715044, 0.0044345321034],
            ),
        ] {
            assert_metric(&density, LINE, [("a", a), ("nu > 0", 4.6)], expected);
        }
    }
}
