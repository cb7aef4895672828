//! The rarer methods, against values from mpmath's quadrature and summation.

use super::{algebra, between, counts, half_line, line, measure, parse, unit};
use crate::definition::Variable;
use crate::integrate::exact::Conditions;

/// Where the formulas are evaluated.
const POINT: [(&str, f64); 7] = [
    ("a", 1.3),
    ("b", 2.6),
    ("r", 0.7),
    ("s", 1.9),
    ("p", 0.35),
    ("m", -0.4),
    ("n", 6.0),
];

/// Checks the integral of `density` times `factor` at [`POINT`], and that its conditions hold there.
#[track_caller]
fn check(density: &str, factor: &str, over: Variable, expected: f64) {
    let algebra = algebra();
    let conditions = Conditions::default();
    let factor = algebra.import(&parse(factor));
    let factors = if factor.is_one() {
        vec![]
    } else {
        vec![factor]
    };
    let found = measure(&algebra, density, &[over]).integral(&factors, &conditions);

    let formula = found.to_plain_expr().expect("no closed form was found");
    let value = formula.eval(&POINT).unwrap();
    assert!(
        (value / expected - 1.0).abs() < 1e-11,
        "{formula} is {value}"
    );
    for condition in conditions.all() {
        assert!(condition.to_plain_expr().unwrap().eval(&POINT).unwrap() > 0.0);
    }
}

#[test]
fn exponential_integrals() {
    check("exp(-r*x)/(s + x)^3", "x", half_line(), 0.043246714565544);
    check("exp(-r*x)", "log(s + x)^2*x", half_line(), 4.785042335633);
    check("exp(-r*x)*(s + 2*x)^m", "x^2", half_line(), 2.4210340455475);
    check(
        "x^(a - 1)*exp(-r*x)",
        "log(x)/(s + x)^2",
        half_line(),
        -0.070605768792952,
    );
    check(
        "exp(-r*x)",
        "x/((a + x)*(a + b + x)^2)",
        half_line(),
        0.019809382790364,
    );
    check(
        "x^(a - 1)*exp(-r*x)",
        "log(x)^2",
        between("x", "1", "3"),
        0.25313597208506,
    );
    check(
        "exp(-(x + s)^2)",
        "log(x + s)/(x + s)",
        half_line(),
        0.002246085128675,
    );
    check(
        "x^(a - 1)*exp(-x^a)",
        "log(x)",
        between("x", "2", "inf"),
        0.060943867177182,
    );
}

#[test]
fn derivatives_in_an_order() {
    check(
        "x^(a - 1)*exp(-r*x - s/x)",
        "log(x)^2",
        half_line(),
        0.51887719959529,
    );
    check("x^(a + 1)*exp(-r*x)", "log(x)", unit(), -0.061419844333734);
}

#[test]
fn poles_beside_a_gaussian() {
    check("exp(-r*x^2)", "x^2/(s + x^2)^2", line(), 0.13981872751674);
    check(
        "exp(-r*(x + s^2/x))/x^(3/2)",
        "1/(s + x)^3",
        half_line(),
        0.0020828599406677,
    );
}

#[test]
fn polylogarithms_and_alternating_sums() {
    check("1/(1 - p*x)^3", "x*log(x)^2", unit(), 0.36062836679076);
    check("1/(s + x)^2", "log(1 - x)*x", unit(), -0.10320726602872);
    check("1/(s + x)^2", "log(x)/(1 - x)", unit(), -0.32818103718836);
    check("x^(a - 1)/(1 + x)^3", "log(x)^2", unit(), 0.61017904790495);
    check("(s + x)^m", "x*log(s + x)^2", unit(), 0.30344926866454);
}

#[test]
fn hypergeometric_integrals() {
    check(
        "x^(a - 1)*(1 - x)^(b - 1)*exp(m*x)",
        "1",
        unit(),
        0.21265073304994,
    );
    check(
        "x^(a - 1)*(1 - x)^(b - 1)*(s + x)^m",
        "1",
        unit(),
        0.17600097041003,
    );
    check(
        "x^(a - 1)*(1 - x)^(b - 1)/(s + x)^2",
        "1",
        unit(),
        0.049820910669478,
    );
    check("x^(a - 1)*(1 - p*x)^(b - 1)", "1", unit(), 0.54428312831107);
    check("x^(a - 1)", "log(s + x)", unit(), 0.68921169959191);
}

#[test]
fn rational_functions() {
    check(
        "1/(s^2 + (x - m)^2)^2",
        "x^3",
        between("x", "-1", "2"),
        0.056140623942475,
    );
    check(
        "1/((1 + x^2)^2*(s^2 + (x - m)^2))",
        "x^3",
        line(),
        -0.051059631730666,
    );
    check("1/((x + s)*(1 + x^2))", "1", half_line(), 0.50816900970454);
    check(
        "1/((x^2 - a^2)^2 + b^2)^2",
        "x^4",
        half_line(),
        0.16567687180679,
    );
    check("1/(x^4 + a*x^2 + b)", "1 + x", line(), 0.91592214004819);
}

#[test]
fn kinks_in_either_order() {
    check("exp(-abs(x - m))", "abs(x - r)", line(), 2.8657421673962);
    check(
        "exp(-abs(x - m)/a - abs(x + r)/b)",
        "x",
        line(),
        -0.85572702163216,
    );
    check(
        "exp(-x)*abs(x - s)",
        "abs(x - r)",
        half_line(),
        0.89270267695861,
    );
    check("exp(-abs(abs(x) - s))", "x^2", line(), 21.841725523109);
}

#[test]
fn dirichlet_series() {
    check(
        "(k + r)^(-a - 2)",
        "k*log(k + r)",
        counts("0", "inf"),
        0.46026280057426,
    );
    check(
        "k^(-a - 1)",
        "log(k)^2",
        counts("3", "inf"),
        0.80206971120447,
    );
    check("p^k*k^m", "log(k)", counts("2", "inf"), 0.11358977008861);
    check("1/(k + r)^3", "1", counts("0", "inf"), 3.2174964370955);
    check("k^(-a - 1)", "1", counts("1", "n"), 1.3651202717642);
}

#[test]
fn lagrange_series() {
    check(
        "(s + p*k)^(k - 1)*exp(-p*k)/gamma(k + 1)",
        "k^3",
        counts("0", "inf"),
        399.33747470592,
    );
    check(
        "(s + p*k)^(k - 1)*exp(-p*k)/gamma(k + 1)",
        "1/(s + p*k)^3",
        counts("0", "inf"),
        0.216365214798,
    );
}

#[test]
fn hypergeometric_series() {
    check("r^k/gamma(k + a)", "1", counts("0", "inf"), 1.9427950316903);
    check("p^k/(k + a)", "1", counts("0", "inf"), 0.97252667651769);
    check(
        "p^k/(gamma(k + 1)*gamma(n - k + 1)*gamma(k + a)*gamma(b + n - k))",
        "1",
        counts("0", "n"),
        6.8056574045591e-06,
    );
}
