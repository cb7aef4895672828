//! The special functions that some languages lack, written once for all of them, in the expression language.
//!
//! Each series has a fixed number of terms, enough for double precision wherever it is used, so that the code has no
//! loop that depends on its data and runs on whole arrays. DLMF is the NIST Digital Library of Mathematical Functions.

/// A function whose formulas may call the helpers before it.
pub(super) struct Helper {
    pub name: &'static str,
    pub arguments: &'static [&'static str],
    pub series: Option<Series>,
    /// The value, in terms of the arguments, and of the series' `total` and last `term`.
    pub result: &'static str,
}

/// A sum over k from 0 to `last`.
pub(super) struct Series {
    pub first: &'static str,
    /// The term number `k`, where `term` is the one before.
    pub next: &'static str,
    /// A whole number or an argument, which is put into the code as it is.
    pub last: &'static str,
}

impl Helper {
    pub(super) fn named(name: &str) -> Option<&'static Self> {
        HELPERS.iter().find(|helper| helper.name == name)
    }

    const fn formula(
        name: &'static str,
        arguments: &'static [&'static str],
        result: &'static str,
    ) -> Self {
        Self {
            name,
            arguments,
            series: None,
            result,
        }
    }
}

pub(super) const HELPERS: &[Helper] = &[
    Helper::formula("sign", &["x"], "if(x > 0, 1, if(x < 0, -1, 0))"),
    // Stirling's series for log Γ, DLMF 5.11.1.
    Helper::formula(
        "stirling",
        &["z"],
        "(z - 1/2)*log(z) - z + log(2*pi)/2 + (1/12 - (1/360 - (1/1260 - (1/1680 - (1/1188 \
            - 691/(360360*z^2))/z^2)/z^2)/z^2)/z^2)/z",
    ),
    // Γ(x + 1) = x Γ(x) moves the argument to where that series is accurate.
    Helper {
        name: "lgamma",
        arguments: &["x"],
        series: Some(Series {
            first: "0",
            next: "log(abs(x + k - 1))",
            last: "10",
        }),
        result: "stirling(x + 10) - total",
    },
    // The reflection formula, DLMF 5.5.3, serves left of zero.
    Helper::formula(
        "gamma",
        &["x"],
        "if(x > 0, exp(lgamma(x)), pi/(sin(pi*x)*exp(lgamma(1 - x))))",
    ),
    // The asymptotic series for ψ, DLMF 5.11.2, and then the recurrence ψ(x + 1) = ψ(x) + 1/x.
    Helper::formula(
        "digamma_tail",
        &["z"],
        "log(z) - 1/(2*z) - (1/12 - (1/120 - (1/252 - (1/240 \
            - 1/(132*z^2))/z^2)/z^2)/z^2)/z^2",
    ),
    Helper {
        name: "digamma",
        arguments: &["x"],
        series: Some(Series {
            first: "0",
            next: "1/(x + k - 1)",
            last: "20",
        }),
        result: "digamma_tail(x + 20) - total",
    },
    // Hurwitz's ζ(s, x) = Σ (x + k)⁻ˢ, with the tail by the Euler–Maclaurin formula.
    Helper::formula(
        "hurwitz_tail",
        &["s", "z"],
        "z^(-s)*(z/(s - 1) + 1/2 + s/(12*z)\
            *(1 - (s + 1)*(s + 2)/(60*z^2)\
            *(1 - (s + 3)*(s + 4)/(42*z^2)\
            *(1 - (s + 5)*(s + 6)/(40*z^2)\
            *(1 - 5*(s + 7)*(s + 8)/(198*z^2)\
            *(1 - 691*(s + 9)*(s + 10)/(27300*z^2)))))))",
    ),
    Helper {
        name: "hurwitz",
        arguments: &["s", "x"],
        series: Some(Series {
            first: "0",
            next: "(x + k - 1)^(-s)",
            last: "20",
        }),
        result: "total + hurwitz_tail(s, x + 20)",
    },
    // ψ⁽ⁿ⁾(x) = (−1)^(n+1) n! ζ(n + 1, x). The loop only makes the factor, as its last term.
    Helper {
        name: "polygamma",
        arguments: &["n", "x"],
        series: Some(Series {
            first: "-1",
            next: "-k*term",
            last: "n",
        }),
        result: "term*hurwitz(n + 1, x)",
    },
    Helper::formula("zeta", &["s"], "hurwitz(s, 1)"),
    // The series of positive terms, DLMF 7.6.2.
    Helper {
        name: "erf_near",
        arguments: &["x"],
        series: Some(Series {
            first: "1",
            next: "term*x^2/(k + 1/2)",
            last: "40",
        }),
        result: "2*x*exp(-x^2)*total/sqrt(pi)",
    },
    // The trapezoidal rule with step 1/4 on erfc x = (2x/π) exp(−x²) ∫₀^∞ exp(−t²)/(t² + x²) dt, for x > 0.
    // It is odd in x.
    Helper {
        name: "erfc_far",
        arguments: &["x"],
        series: Some(Series {
            first: "1/(2*x^2)",
            next: "exp(-k^2/16)/(k^2/16 + x^2)",
            last: "26",
        }),
        result: "x*exp(-x^2)*total/(2*pi)",
    },
    Helper::formula(
        "erf",
        &["x"],
        "if(abs(x) < 2, erf_near(x), sign(x) - erfc_far(x))",
    ),
    Helper::formula(
        "erfc",
        &["x"],
        "if(abs(x) < 2, 1 - erf_near(x), 1 - sign(x) + erfc_far(x))",
    ),
    // I_n(x) exp(−|x|), by the power series, DLMF 10.25.2, and by Hankel's expansion, DLMF 10.40.1.
    Helper {
        name: "besseli_near",
        arguments: &["n", "x"],
        series: Some(Series {
            first: "1",
            next: "term*x^2/(4*k*(k + n))",
            last: "120",
        }),
        result: "total*(x/2)^n*exp(-abs(x))/gamma(n + 1)",
    },
    Helper {
        name: "besseli_far",
        arguments: &["n", "x"],
        series: Some(Series {
            first: "1",
            next: "term*((k - 1/2)^2 - n^2)/(2*k*abs(x))",
            last: "25",
        }),
        result: "total*sign(x)^n/sqrt(2*pi*abs(x))",
    },
    Helper::formula(
        "scaled_besseli",
        &["n", "x"],
        "if(abs(x) < 25 + n^2, besseli_near(n, x), besseli_far(n, x))",
    ),
    // The trapezoidal rule with step h on ∫₀^∞ exp(−x cosh t) cosh nt dt, DLMF 10.32.9. The peak narrows as 1/√x.
    Helper {
        name: "besselk_sum",
        arguments: &["n", "x", "h"],
        series: Some(Series {
            first: "1/2",
            next: "exp(-2*x*sinh(k*h/2)^2)*cosh(n*k*h)",
            last: "200",
        }),
        result: "h*total*exp(-x)",
    },
    Helper::formula(
        "besselk",
        &["n", "x"],
        "besselk_sum(n, x, 1/(7 + 2*sqrt(x)))",
    ),
    // The series of positive terms, DLMF 8.7.1. Far beyond the bulk the value is 1 to double precision.
    Helper {
        name: "gamma_p_near",
        arguments: &["a", "x"],
        series: Some(Series {
            first: "1",
            next: "term*x/(a + k)",
            last: "3000",
        }),
        result: "total*exp(a*log(x) - x - lgamma(a + 1))",
    },
    Helper::formula(
        "gamma_p",
        &["a", "x"],
        "if(x > a + 40 + 12*sqrt(a), 1, gamma_p_near(a, x))",
    ),
    // The hypergeometric series, DLMF 8.17.8, for the tail on whichever side of the bulk x lies.
    Helper {
        name: "beta_inc_near",
        arguments: &["a", "b", "x"],
        series: Some(Series {
            first: "1",
            next: "term*x*(a + b + k - 1)/(a + k)",
            last: "5000",
        }),
        result: "total*exp(a*log(x) + b*log1p(-x) + lgamma(a + b) - lgamma(a + 1) - lgamma(b))",
    },
    Helper::formula(
        "beta_inc",
        &["a", "b", "x"],
        "if(x*(a + b + 2) < a + 1, beta_inc_near(a, b, x), 1 - beta_inc_near(b, a, 1 - x))",
    ),
    Helper::formula("trigamma", &["x"], "polygamma(1, x)"),
    Helper::formula("scaled_besseli_0_or_1", &["n", "x"], "scaled_besseli(n, x)"),
    Helper::formula("scaled_besselk", &["n", "x"], "besselk(n, x)*exp(x)"),
];
