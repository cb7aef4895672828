//! The special functions of each language, and those that it lacks, written once for all languages.

use super::Language::{self, C, Jax, Python, R, Rust, Stan};

/// Each function's spelling in Python, JAX, R, C, Rust and Stan. `#` stands for its name, `%` for that
/// without its first letter, and `{0}` for an argument.
/// An empty spelling means that a helper of the same name is brought along.
const SPELLINGS: &[(&[&str], [&str; 6])] = &[
    (
        &["exp", "sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh"],
        [
            "np.#({0})",
            "np.#({0})",
            "#({0})",
            "#({0})",
            "f64::#({0})",
            "#({0})",
        ],
    ),
    (
        &["asin", "acos", "atan", "asinh", "acosh", "atanh"],
        [
            "np.arc%({0})",
            "np.arc%({0})",
            "#({0})",
            "#({0})",
            "f64::#({0})",
            "#({0})",
        ],
    ),
    (
        &["log"],
        [
            "np.#({0})",
            "np.#({0})",
            "#({0})",
            "#({0})",
            "f64::ln({0})",
            "#({0})",
        ],
    ),
    (
        &["log1p"],
        [
            "np.#({0})",
            "np.#({0})",
            "#({0})",
            "#({0})",
            "f64::ln_1p({0})",
            "#({0})",
        ],
    ),
    (
        &["expm1"],
        [
            "np.#({0})",
            "np.#({0})",
            "#({0})",
            "#({0})",
            "f64::exp_m1({0})",
            "#({0})",
        ],
    ),
    (
        &["abs"],
        [
            "np.#({0})",
            "np.#({0})",
            "#({0})",
            "fabs({0})",
            "f64::#({0})",
            "#({0})",
        ],
    ),
    (&["sign"], ["np.#({0})", "np.#({0})", "#({0})", "", "", ""]),
    (
        &["gamma"],
        [
            "special.#({0})",
            "special.#({0})",
            "base::#({0})",
            "tgamma({0})",
            "",
            "tgamma({0})",
        ],
    ),
    (
        &["lgamma"],
        [
            "special.gammaln({0})",
            "special.gammaln({0})",
            "#({0})",
            "#({0})",
            "",
            "#({0})",
        ],
    ),
    (
        &["digamma"],
        [
            "special.#({0})",
            "special.#({0})",
            "#({0})",
            "",
            "",
            "#({0})",
        ],
    ),
    (
        &["polygamma"],
        [
            "special.#({0}, {1})",
            "special.#({0}, {1})",
            "psigamma({1}, {0})",
            "",
            "",
            "",
        ],
    ),
    (
        &["erf"],
        [
            "special.#({0})",
            "special.#({0})",
            "",
            "#({0})",
            "",
            "#({0})",
        ],
    ),
    (
        &["erfc"],
        [
            "special.#({0})",
            "special.#({0})",
            "(2 * pnorm(-sqrt(2) * ({0})))",
            "#({0})",
            "",
            "#({0})",
        ],
    ),
    (
        &["zeta"],
        ["special.#({0})", "special.#({0}, 1.0)", "", "", "", ""],
    ),
    (
        &["scaled_besseli"],
        ["special.ive({0}, {1})", "", "", "", "", ""],
    ),
    (
        &["besselk"],
        ["special.kv({0}, {1})", "", "besselK({1}, {0})", "", "", ""],
    ),
    (
        &["gamma_p"],
        [
            "special.gammainc({0}, {1})",
            "special.gammainc({0}, {1})",
            "pgamma({1}, {0})",
            "",
            "",
            "#({0}, {1})",
        ],
    ),
    (
        &["beta_inc"],
        [
            "special.betainc({0}, {1}, {2})",
            "special.betainc({0}, {1}, {2})",
            "pbeta({2}, {0}, {1})",
            "",
            "",
            "inc_beta({0}, {1}, {2})",
        ],
    ),
];

/// A call in the language's own library, if it has the function.
pub(super) fn native(language: Language, name: &str, arguments: &[String]) -> Option<String> {
    if let (Jax, "scaled_besseli", [order, x]) = (language, name, arguments)
        && ["0", "1"].contains(&order.as_str())
    {
        return Some(format!("special.i{order}e({x})"));
    }
    let column = [Python, Jax, R, C, Rust, Stan]
        .iter()
        .position(|other| *other == language)?;
    let spelling = SPELLINGS
        .iter()
        .find(|entry| entry.0.contains(&name))
        .map(|entry| entry.1[column])
        .filter(|spelling| !spelling.is_empty())?;
    let pieces = spelling
        .split(['{', '}'])
        .enumerate()
        .map(|(index, piece)| match piece.parse::<usize>() {
            Ok(argument) if index % 2 == 1 => arguments[argument].clone(),
            _ => piece.replace('#', name).replace('%', &name[1..]),
        });
    Some(pieces.collect())
}

/// A function in the expression language, in which a further name is a call of another helper.
pub(super) struct Helper {
    pub name: &'static str,
    pub arguments: &'static [&'static str],
    /// The first `term`, the next in terms of `term` and `k`, and the last `k`. `total` is their sum.
    pub series: Option<[&'static str; 3]>,
    pub result: &'static str,
}

const fn plain(
    name: &'static str,
    arguments: &'static [&'static str],
    result: &'static str,
) -> Helper {
    Helper {
        name,
        arguments,
        series: None,
        result,
    }
}

const fn series(
    name: &'static str,
    arguments: &'static [&'static str],
    series: [&'static str; 3],
    result: &'static str,
) -> Helper {
    Helper {
        name,
        arguments,
        series: Some(series),
        result,
    }
}

pub(super) const HELPERS: &[Helper] = &[
    plain("sign", &["x"], "if(x > 0, 1, if(x < 0, -1, 0))"),
    plain("stirling", &["z"], "(z - 1/2)*log(z) - z + log(2*pi)/2 + (1/12 - (1/360 - (1/1260 - (1/1680 - (1/1188 - 691/(360360*z^2))/z^2)/z^2)/z^2)/z^2)/z"),
    series("lgamma", &["x"], ["0", "log(abs(x + k - 1))", "10"], "stirling(x + 10) - total"),
    plain("gamma", &["x"], "if(x > 0, exp(lgamma(x)), pi/(sin(pi*x)*exp(lgamma(1 - x))))"),
    plain("digamma_tail", &["z"], "log(z) - 1/(2*z) - (1/12 - (1/120 - (1/252 - (1/240 - 1/(132*z^2))/z^2)/z^2)/z^2)/z^2"),
    series("digamma", &["x"], ["0", "1/(x + k - 1)", "20"], "digamma_tail(x + 20) - total"),
    plain(
        "hurwitz_tail",
        &["s", "z"],
        "z^(-s)*(z/(s - 1) + 1/2 + s/(12*z)*(1 - (s + 1)*(s + 2)/(60*z^2)*(1 - (s + 3)*(s + 4)/(42*z^2)*(1 - (s + 5)*(s + 6)/(40*z^2)
            *(1 - 5*(s + 7)*(s + 8)/(198*z^2)*(1 - 691*(s + 9)*(s + 10)/(27300*z^2)))))))",
    ),
    series("hurwitz", &["s", "x"], ["0", "(x + k - 1)^(-s)", "20"], "total + hurwitz_tail(s, x + 20)"),
    series("polygamma", &["n", "x"], ["-1", "-k*term", "n"], "term*hurwitz(n + 1, x)"),
    plain("zeta", &["s"], "hurwitz(s, 1)"),
    series("erf_near", &["x"], ["1", "term*x^2/(k + 1/2)", "40"], "2*x*exp(-x^2)*total/sqrt(pi)"),
    series("erfc_far", &["x"], ["1/(2*x^2)", "exp(-k^2/16)/(k^2/16 + x^2)", "26"], "x*exp(-x^2)*total/(2*pi)"),
    plain("erf", &["x"], "if(abs(x) < 2, erf_near(x), sign(x) - erfc_far(x))"),
    plain("erfc", &["x"], "if(abs(x) < 2, 1 - erf_near(x), 1 - sign(x) + erfc_far(x))"),
    series("besseli_near", &["n", "x"], ["1", "term*x^2/(4*k*(k + n))", "120"], "total*(x/2)^n*exp(-abs(x))/gamma(n + 1)"),
    series("besseli_far", &["n", "x"], ["1", "term*((k - 1/2)^2 - n^2)/(2*k*abs(x))", "25"], "total*sign(x)^n/sqrt(2*pi*abs(x))"),
    plain("scaled_besseli", &["n", "x"], "if(abs(x) < 25 + n^2, besseli_near(n, x), besseli_far(n, x))"),
    series("besselk_sum", &["n", "x", "h"], ["1/2", "exp(-2*x*sinh(k*h/2)^2)*cosh(n*k*h)", "200"], "h*total*exp(-x)"),
    plain("besselk", &["n", "x"], "besselk_sum(n, x, 1/(7 + 2*sqrt(x)))"),
    series("gamma_p_near", &["a", "x"], ["1", "term*x/(a + k)", "3000"], "total*exp(a*log(x) - x - lgamma(a + 1))"),
    plain("gamma_p", &["a", "x"], "if(x > a + 40 + 12*sqrt(a), 1, gamma_p_near(a, x))"),
    series("beta_inc_near", &["a", "b", "x"], ["1", "term*x*(a + b + k - 1)/(a + k)", "5000"], "total*exp(a*log(x) + b*log1p(-x) + lgamma(a + b) - lgamma(a + 1) - lgamma(b))"),
    plain("beta_inc", &["a", "b", "x"], "if(x*(a + b + 2) < a + 1, beta_inc_near(a, b, x), 1 - beta_inc_near(b, a, 1 - x))"),
];
