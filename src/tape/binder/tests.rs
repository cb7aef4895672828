//! Binders against values from mpmath or in closed form.

use crate::expr::{Expr, Name};
use crate::real::{Ball, Big, Real};
use crate::tape::{Differentiator, Graph, Tape};

fn parse(text: &str) -> Expr {
    text.parse().unwrap()
}

fn value<R: Real>(text: &str) -> R {
    Tape::compile(&[parse(text)], &[]).eval(&[]).swap_remove(0)
}

/// Each pair is equal, to within the radius of the first, which is small.
fn assert_equal(pairs: &[(&str, &str)]) {
    let mut failures = Vec::new();
    for (text, truth) in pairs {
        let found = value::<Ball>(text);
        let truth = parse(truth).eval(&[]).unwrap();
        let error = (found.mid() - truth).abs();

        let is_honest = error <= found.radius() + 2e-14 * truth.abs();
        if !(is_honest && found.radius() < 1e-10 * truth.abs()) {
            failures.push(format!("{text} is {found:?}, not {truth}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn integrals_with_singular_ends_and_vanishing_tails() {
    assert_equal(&[
        ("integral(z in (0, 1), sin(z))", "1 - cos(1)"),
        ("integral(z in (inf, 2), exp(-z))", "-exp(-2)"),
        ("integral(z in (-inf, inf), exp(-z^2/2))", "sqrt(2*pi)"),
        ("integral(z in (-inf, 1), 1/(1 + z^2))", "3*pi/4"),
        ("integral(z in (0, inf), z^(-0.99)*exp(-z))", "gamma(0.01)"),
        (
            "integral(z in (0, 1), z^(-0.7)*(1 - z)^(-0.8))",
            "beta(0.3, 0.2)",
        ),
        (
            "integral(z in (0, 1), (1 - z^1.5)^(-0.9))",
            "beta(2/3, 0.1)/1.5",
        ),
        ("integral(z in (-1, 1), 1/sqrt(1 - z^2))", "pi"),
        ("integral(z in (0, 1), log(z)*log(1 - z))", "2 - pi^2/6"),
        (
            "integral(z in (0, inf), (exp(-z) - 1 + z)/z^2.5)",
            "gamma(-1.5)",
        ),
        (
            "integral(z in (0, inf), z^2*exp(z)/(exp(z) - 1)^2)",
            "pi^2/3",
        ),
        (
            "integral(z in (-inf, inf), z^2*exp(z - exp(z)))",
            "euler_gamma^2 + pi^2/6",
        ),
        (
            "log(integral(z in (0, inf), z^999*exp(-z)))",
            "lgamma(1000)",
        ),
        ("integral(z in (0, inf), besselk(0, z))", "pi/2"),
        (
            "integral(z in (0, inf), (1 - exp(-z))^(-2.7)*log(z)^2*z^2*exp(-z))",
            "77.0807945928494591",
        ),
        (
            "integral(z in (-inf, inf), exp(-z^2/2 - 9*z^2)/normal_cdf(3*z))",
            "1.77457048792262054",
        ),
        (
            "integral(z in (-inf, inf), exp(-z^2/2 - 9*z^2)/(1 - normal_cdf(3*z)))",
            "1.77457048792262054",
        ),
        (
            "integral(z in (0, inf), z^3*exp(-z^2/2)*besseli(1, 2*z)^2/besseli(0, 2*z))",
            "35.8563704585408621",
        ),
    ]);
}

#[test]
fn integrands_that_cancel() {
    assert_equal(&[
        (
            "integral(z in (0, inf), (z/(exp(z^2/2) - 1) - 2/z)^2*(1 - exp(-z^2/2))/z^2)",
            "0.25857394414234534",
        ),
        (
            "integral(z in (0, inf), (z^4 - 4*(exp(z^2/2) - 1)^2)*(1 - exp(-z^2/2))/(z^4*(exp(z^2/2) - 1)^2))",
            "-1.4125115722783207",
        ),
    ]);
}

#[test]
fn roots_are_found_near_and_far() {
    assert_equal(&[
        ("root(z in (0, 1), cos(z) - 3/4)", "acos(3/4)"),
        ("root(z in (0, inf), log(z) + 100)", "exp(-100)"),
        ("root(z in (-inf, 2), z^3 + 1e30)", "-1e10"),
        ("normal_quantile(normal_cdf(-20))", "-20"),
    ]);
}

#[test]
fn no_peak_or_kink_is_missed() {
    assert_equal(&[
        (
            "integral(z in (-inf, inf), exp(-z^2) + exp(-(z - 1000)^2))",
            "2*sqrt(pi)",
        ),
        (
            "integral(z in (0, 1), 1 + exp(-(1000*(z - 0.3))^2))",
            "1 + sqrt(pi)/1000",
        ),
        (
            "integral(z in (0, 1), 1 + exp(-(1e7*(z - 0.3))^2))",
            "1 + sqrt(pi)/1e7",
        ),
        ("integral(z in (-inf, inf), exp(-(z + 300)^2))", "sqrt(pi)"),
        ("integral(z in (0, 1), abs(z - 0.3))", "0.29"),
        (
            "integral(z in (0, inf), if(z > 70, exp(-z), 0))",
            "exp(-70)",
        ),
        ("integral(z in (0, 1), cos(200*z))", "sin(200)/200"),
        (
            "integral(z in (0, 1), sin(z - 0.3)/(z - 0.3))",
            "0.979726282923654472",
        ),
        (
            "sum(j in -inf..inf, exp(-(j - 5000)^2/8) + exp(-j^2/8))",
            "2*sqrt(8*pi)",
        ),
    ]);
}

#[test]
fn sums_of_every_kind() {
    assert_equal(&[
        ("sum(j in 0..inf, 3^j/factorial(j))", "exp(3)"),
        ("sum(j in 0..inf, (-1)^j/factorial(j))", "exp(-1)"),
        ("log(sum(j in 0..inf, 2000^j/factorial(j)))", "2000"),
        ("sum(j in 1..inf, j^(-1.1))", "zeta(1.1)"),
        ("sum(j in -inf..inf, 1/(1 + j^2))", "pi/tanh(pi)"),
        ("sum(j in -inf..-1, 2^j)", "1"),
        ("sum(j in 1..1e9*sign(pi), j)", "1e9*(1e9 + 1)/2"),
        ("sum(k in 0..inf, beta(k + 0.7, 1.3))", "beta(0.7, 0.3)"),
        (
            "sum(k in 0..inf, beta(k + 0.7, 1.3)*(digamma(k + 2) - digamma(1.3)))",
            "beta(0.7, 0.3)*(digamma(1) - digamma(0.3))",
        ),
    ]);
}

#[test]
fn binders_nest() {
    assert_equal(&[
        (
            "integral(x in (0, inf), exp(-x)*integral(z in (0, x), z/sqrt(x - z)))",
            "sqrt(pi)",
        ),
        (
            "sum(k in 0..inf, sum(j in 0..k, 1/(factorial(j)*factorial(k - j))))",
            "exp(2)",
        ),
    ]);
}

#[test]
fn what_has_no_value_is_invalid() {
    for text in [
        "integral(z in (0, 1), 1/z)",
        "integral(z in (2, inf), 1/(z*log(z)))",
        "integral(z in (0, 1), 1/(z - 0.3))",
        "integral(z in (0, 1), sqrt(0.7 - z))",
        "integral(z in (0, inf), exp(-z^2 + z^4/1e6))",
        "sum(j in 1..inf, 1/j)",
        "sum(j in 0..pi, j)",
        "root(z in (0, 1), z + 1)",
        "root(z in (0, 1), 1/(z - 0.3))",
    ] {
        let found = value::<Ball>(text);
        assert!(!found.is_valid(), "{text} is {found:?}");
    }
}

#[test]
fn raised_precision_gives_more_digits() {
    Big::with_bits(128, || {
        for text in [
            "integral(z in (0, inf), log(z)*exp(-z)) + euler_gamma",
            "sum(j in 1..inf, 1/j^2) - pi^2/6",
        ] {
            let zero = value::<Big>(text);
            assert!(
                zero.sign().is_none() && zero.log2_radius() < -66.0,
                "{zero:?}"
            );
        }
    });
}

#[test]
fn derivatives_pass_under_the_sign_and_follow_ends_and_kinks() {
    for (text, closed) in [
        (
            "log(integral(z in (0, inf), z^(a - 1)*exp(-z)))",
            "lgamma(a)",
        ),
        ("integral(z in (0, a), z/sqrt(a - z))", "4/3*a^1.5"),
        ("integral(z in (a, inf), exp(-a*z))", "exp(-a^2)/a"),
        ("integral(z in (0, 1), abs(z - a))", "a^2 - a + 1/2"),
        ("root(z in (-inf, inf), sinh(z) - a)", "asinh(a)"),
        ("sum(j in 0..inf, a^j)", "1/(1 - a)"),
    ] {
        let graph = Graph::new();
        let exprs = [parse(text), parse(closed)];
        let names = [Name::from("a")];
        let mut of = Differentiator::new(&graph, &exprs, &names, &graph.inputs(1), 1).unwrap();

        for order in 0..=3 {
            let wires = [0, 1].map(|output| of.derivative(output, &vec![0; order]));
            let values = graph.tape(&wires).eval(&[Ball::exact(0.375)]);
            let gap = values[0] - values[1];
            let bound = gap.mid().abs() + gap.radius();
            assert!(bound < 1e-9, "{text}, order {order}: {values:?}");
        }
    }
}
