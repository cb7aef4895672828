//! Awkward points of typed models, whose values are known in closed form or from mpmath. They run as exported Rust.

use std::fmt::Write;

use divgeo::{Language, Model};

use crate::common::shell;
use crate::verdict::PROMISE;

const NAN: f64 = f64::NAN;
const OUTSIDE: f64 = f64::NEG_INFINITY;

/// A model file, with semicolons for its line breaks, and one function's entries at some points.
struct Known {
    model: &'static str,
    function: &'static str,
    values: &'static [(&'static [f64], &'static [f64])],
}

fn assert_known(cases: &[Known]) {
    let mut program = String::new();
    let mut calls = String::new();
    for (index, case) in cases.iter().enumerate() {
        let model = Model::from_toml(&case.model.replace(';', "\n")).unwrap();
        let functions = [case.function.parse().unwrap()];
        let code = model.formulas().export(Language::Rust, &functions).unwrap();
        writeln!(program, "mod m{index} {{\n{code}}}").unwrap();

        for (point, _) in case.values {
            let arguments: Vec<String> = point.iter().map(|value| format!("{value:?}")).collect();
            let call = format!("m{index}::{}({})", case.function, arguments.join(", "));
            writeln!(calls, "println!(\"{{:?}}\", {call});").unwrap();
        }
    }

    let folder = tempfile::tempdir().unwrap();
    let text = format!("{program}fn main() {{\n{calls}}}");
    std::fs::write(folder.path().join("main.rs"), text).unwrap();
    let printed = shell(folder.path(), "rustc --edition 2024 main.rs && ./main").unwrap();

    let mut lines = printed.lines();
    for case in cases {
        for (point, expected) in case.values {
            let words = lines.next().unwrap().split(['[', ']', ',', ' ']);
            let found: Vec<f64> = words.filter_map(|word| word.parse().ok()).collect();
            let is_right = |(found, expected): (&f64, &f64)| {
                let is_close = (found - expected).abs() <= PROMISE * expected.abs().max(1.0);
                (expected.is_finite() && is_close)
                    || found == expected
                    || (found.is_nan() && expected.is_nan())
            };
            assert!(
                found.len() == expected.len() && found.iter().zip(*expected).all(is_right),
                "{} of {} at {point:?} is {found:?}, not {expected:?}",
                case.function,
                case.model
            );
        }
    }
}

#[test]
fn a_sign_that_the_algebra_took_apart_has_its_limit() {
    assert_known(&[
        Known {
            model: "parameters = ['k']; metric = [['(sin(k)/k)^2']]",
            function: "volume",
            values: &[(&[0.0], &[1.0]), (&[-1e-200], &[1.0])],
        },
        Known {
            model: "parameters = ['a']; support = 'x in (0, 1)'; density = 'a*exp(a*x)/(exp(a) - 1)'",
            function: "volume",
            values: &[(&[0.0], &[0.288_675_134_594_812_9])],
        },
        Known {
            model: "parameters = ['u']; metric = [['2 + abs(expm1(u)/u)']]",
            function: "inverse_metric",
            values: &[(&[0.0], &[1.0 / 3.0])],
        },
    ]);
}

#[test]
fn where_there_is_no_limit_there_is_no_value() {
    assert_known(&[
        Known {
            model: "parameters = ['u']; metric = [['1 + acosh(cosh(u))']]",
            function: "christoffel",
            values: &[(&[0.0], &[NAN]), (&[1e-12], &[0.5]), (&[-1e-12], &[-0.5])],
        },
        Known {
            model: "parameters = ['u', 'v']; metric = [['1', '0'], ['0', '1 + expm1(asinh(sqrt(1 + (u/v)^2)))^2']]",
            function: "log_jeffreys",
            values: &[(&[0.0, 0.0], &[NAN])],
        },
        Known {
            model: "parameters = ['0 <= p <= 1']; support = 'k in 0..1'; density = 'p^k*(1 - p)^(1 - k)'",
            function: "metric",
            values: &[(&[0.0], &[NAN]), (&[1.0], &[NAN])],
        },
    ]);
}

#[test]
fn a_series_is_not_trusted_beyond_its_known_terms() {
    assert_known(&[
        Known {
            model: "parameters = ['u']; constants = ['c > 0']; metric = [['(exp(u) - 1 - u)/u^2 + exp(-(c*u)^12)']]",
            function: "metric",
            values: &[
                (&[1e-6, 1e6], &[0.867_879_607_838_151]),
                (&[0.0, 3.0], &[1.5]),
            ],
        },
        Known {
            model: "parameters = ['a > 0']; constants = ['b > 0']; metric = [['((a/b - 1)/log(a/b))^3']]",
            function: "metric",
            values: &[(&[8e-81, 1e-80], &[0.720_007_408_8]), (&[1.0, 1.0], &[1.0])],
        },
    ]);
}

#[test]
fn the_support_ends_where_it_truly_does() {
    const TRIWEIGHT: &str = "parameters = ['m', 's > 0']; support = 'x in (-inf, inf)'; density = 'max(0, 1 - ((x - m)/s)^2)^3*35/32/s'";

    assert_known(&[
        Known {
            model: "parameters = ['a']; support = 'x in (0, (exp(a) - 1)/a)'; density = 'a/(exp(a) - 1)'",
            function: "log_density",
            values: &[(&[0.5, 1e-17], &[0.0]), (&[1.1, 1e-3], &[OUTSIDE])],
        },
        Known {
            model: TRIWEIGHT,
            function: "log_density",
            values: &[(&[2.0, 0.0, 1.0], &[OUTSIDE])],
        },
        Known {
            model: TRIWEIGHT,
            function: "score",
            values: &[
                (&[2.0, 0.0, 1.0], &[NAN, NAN]),
                (&[0.5, 0.0, 1.0], &[4.0, 1.0]),
            ],
        },
    ]);
}

#[test]
fn closed_ends_and_centres_have_their_values() {
    assert_known(&[
        Known {
            model: "parameters = ['m >= 0']; support = 'x in 0..inf'; density = 'm^x*exp(-m)/x!'",
            function: "log_density",
            values: &[(&[0.0, 0.0], &[0.0]), (&[1.0, 0.0], &[OUTSIDE])],
        },
        Known {
            model: "parameters = ['a > 0', 'b >= 0']; support = 'x in (0, inf)'; density = 'a*exp(b*x - a/b*(exp(b*x) - 1))'",
            function: "log_density",
            values: &[(&[1.0, 1.0, 0.0], &[-1.0])],
        },
        Known {
            model: "parameters = ['m', 's > 0']; support = 'x in (-inf, inf)'; density = 'exp(-abs(x - m)/s)/(2*s)'",
            function: "score",
            values: &[(&[1.0, 1.0, 2.0], &[0.0, -0.5])],
        },
        Known {
            model: "parameters = ['m', 's > 0', 'b > 0']; support = 'x in (-inf, inf)'; \
                    density = 'b/(2*s*gamma(1/b))*exp(-(abs(x - m)/s)^b)'",
            function: "score",
            // The last is ψ(3/2)/4.
            values: &[(
                &[1.0, 1.0, 2.0, 2.0],
                &[0.0, -0.5, 0.009_122_493_494_644_13],
            )],
        },
    ]);
}

#[test]
fn tails_that_underflow_have_their_values() {
    assert_known(&[
        Known {
            model: "parameters = ['0 < w < 1', 'm > 0']; support = 'k in 0..inf'; \
                    density = 'if(k == 0, w, 0) + (1 - w)*poisson_pdf(k, m)'",
            function: "gamma_dual",
            values: &[(
                &[0.5, 1000.0],
                &[0.0, 0.0, 0.0, -0.001, 0.0, -0.001, 0.0, 0.0],
            )],
        },
        Known {
            model: "parameters = ['mu', 's > 0']; support = 'x in (0, 1)'; \
                    density = 'normal_pdf(x, mu, s)/(normal_cdf((1 - mu)/s) - normal_cdf(-mu/s))'",
            function: "log_density",
            values: &[
                (&[0.5, -5.0, 0.25], &[-37.615_488_801]),
                (&[0.5, 6.0, 0.25], &[-37.615_488_801]),
            ],
        },
        Known {
            model: "parameters = ['0 < w < 1', 'm', 's > 0']; support = 'x in (-inf, inf)'; \
                    density = 'w*normal_pdf(x, 0, 1) + (1 - w)*normal_pdf(x, m, s)'",
            function: "score",
            values: &[(&[0.0, 0.5, 4.0, 0.0625], &[2.0, 0.0, 0.0])],
        },
        Known {
            model: "parameters = ['a', 'b']; support = 'x in 0..1'; \
                    density = '(1 - exp(-exp(a + b)))^x*exp(-exp(a + b))^(1 - x)'",
            function: "log_density",
            values: &[
                (&[1.0, -2073.0, 0.0], &[-2073.0]),
                (&[0.0, -2073.0, 0.0], &[0.0]),
            ],
        },
    ]);
}

#[test]
fn a_density_may_hold_an_integral_or_a_sum_or_be_normalised_by_one() {
    const QUARTIC: &str = "parameters = ['a']; support = 'x in (-inf, inf)'; \
                           density = 'exp(-x^4 + a*x^2 + x)'; normalize = true";

    assert_known(&[
        Known {
            model: QUARTIC,
            function: "log_density",
            values: &[
                (&[0.5, 1.0], &[-0.577_139_314_727_059]),
                (&[-2.0, -3.0], &[-30.027_831_983_791_92]),
            ],
        },
        Known {
            model: QUARTIC,
            function: "score",
            values: &[
                (&[0.5, 1.0], &[-0.377_153_091_676_397]),
                (&[-2.0, -3.0], &[3.850_630_218_829_968]),
            ],
        },
        Known {
            model: "parameters = ['0.005 < s < 5']; support = 'x in (-pi, pi)'; \
                    density = 'sum(j in -inf..inf, normal_pdf(x + 2*pi*j, 0, s))'",
            function: "log_density",
            values: &[
                (&[1.0, 0.5], &[-2.225_791_352_644_727]),
                (&[-3.0, 4.0], &[-1.838_541_498_064_18]),
                (&[1.0, 0.01], &[-4_996.313_768_347_217]),
                (&[4.0, 1.0], &[OUTSIDE]),
            ],
        },
        Known {
            model: "parameters = ['m']; support = 'k in 0..inf'; \
                    density = 'integral(z in (-inf, inf), poisson_pdf(k, exp(z))*normal_pdf(z, m, 1))'",
            function: "log_density",
            values: &[
                (&[3.0, 1.0], &[-2.178_104_477_258_132]),
                (&[200.0, -2.0], &[-32.699_938_578_231_14]),
            ],
        },
    ]);
}
