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

#[cfg(test)]
mod tests {
    use super::super::family;
    use super::*;
    use crate::definition::{Definition, ModelFile, catalogue};
    use crate::expr::Constant;
    use crate::numeric::Random;

    #[test]
    fn each_cdf_is_the_total_of_its_density() {
        let unlisted = [
            "weibull",
            "lomax",
            "pareto",
            "rayleigh",
            "log_logistic",
            "skew_normal",
            "logarithmic",
        ];
        for name in CDFS.iter().map(|(name, _)| *name).chain(unlisted) {
            let file = ModelFile::from_toml(&catalogue::text(name).unwrap()).unwrap();
            let definition = Definition::read(&file).unwrap();
            let distribution = definition.distribution().unwrap();
            let variable = &distribution.variables[0];

            let point = definition.domain.sample(&mut Random::new(1), 0.4).unwrap();
            let values: Vec<Expr> = point.values.iter().map(|own| Expr::from(*own)).collect();
            let names = definition.domain.names();
            let at_point =
                |expr: &Expr| expr.replace_all(names.iter().map(|own| &**own).zip(&values));

            let low = variable.bounds[0].as_ref().map(at_point);
            let step = if variable.is_discrete {
                Expr::from(1)
            } else {
                Expr::from(0.7)
            };
            let x = low.clone().unwrap_or(0.into()) + step;
            let low = low.unwrap_or(-Expr::from(Constant::Infinity));
            let total = if variable.is_discrete {
                Expr::series
            } else {
                Expr::integral
            };
            let total = total(
                &variable.name,
                low,
                x.clone(),
                at_point(&distribution.density),
            );

            let arguments = [vec![x], values.clone()].concat();
            let cdf = family::call(&format!("{name}_cdf"), &arguments, &[])
                .unwrap()
                .unwrap();
            let gap = (cdf + 1) / (total + 1);
            assert!((gap.eval(&[]).unwrap() - 1.0).abs() < 1e-12, "{name}");
        }
    }
}
