//! The distribution functions of catalogue families that need a special function, a tail that must not cancel, or both.

use crate::expr::Expr;

/// In each family's own names. They need hold only inside its support.
const CDFS: [(&str, &str); 27] = [
    ("beta", "beta_inc(a, b, x)"),
    ("beta_mean", "beta_inc(mu*phi, (1 - mu)*phi, x)"),
    ("beta_prime", "beta_inc(a, b, x/(1 + x))"),
    ("binomial", "beta_inc(n - k, k + 1, 1 - p)"),
    ("cauchy", "1/2 + atan((x - mu)/s)/pi"),
    ("chi", "gamma_p(nu/2, x^2/2)"),
    ("chi_squared", "gamma_p(nu/2, x/2)"),
    ("fisher_f", "beta_inc(m/2, n/2, m*x/(m*x + n))"),
    ("gamma", "gamma_p(a, b*x)"),
    ("gamma_mean", "gamma_p(a, a*x/mu)"),
    ("geometric", "1 - (1 - p)^(k + 1)"),
    ("gumbel", "exp(-exp(-(x - mu)/s))"),
    ("half_normal", "erf(x/(sigma*sqrt(2)))"),
    ("inverse_gamma", "gamma_q(a, b/x)"),
    (
        "inverse_gaussian",
        "normal_cdf(sqrt(lambda/x)*(x/mu - 1)) + exp(2*lambda/mu)*normal_cdf(-sqrt(lambda/x)*(x/mu + 1))",
    ),
    (
        "laplace",
        "if(x < mu, exp((x - mu)/s)/2, 1 - exp((mu - x)/s)/2)",
    ),
    ("levy", "erfc(sqrt(c/(2*x)))"),
    ("logistic", "1/(1 + exp(-(x - mu)/s))"),
    ("logit_normal", "normal_cdf((log(x/(1 - x)) - mu)/sigma)"),
    ("lognormal", "normal_cdf((log(x) - mu)/sigma)"),
    ("maxwell", "gamma_p(3/2, x^2/(2*a^2))"),
    ("nakagami", "gamma_p(m, m*x^2/omega)"),
    ("negative_binomial", "beta_inc(r, k + 1, p)"),
    ("normal", "normal_cdf((x - mu)/sigma)"),
    ("normal_variance", "normal_cdf((x - mu)/sqrt(v))"),
    ("poisson", "gamma_q(k + 1, lambda)"),
    (
        "student_t",
        "beta_inc(nu/2, nu/2, (1 + (x - mu)/sqrt(nu*s^2 + (x - mu)^2))/2)",
    ),
];

/// The cdf of `family`, if it is listed.
pub(super) fn listed(family: &str) -> Option<Expr> {
    let (_, text) = CDFS.iter().find(|(name, _)| *name == family)?;
    text.parse().ok()
}
