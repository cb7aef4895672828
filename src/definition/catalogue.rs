//! The built-in models. Each is a plain model file in `catalogue/`, except `mvnormal`, whose file is generated.

use super::file::ModelFile;
use super::multivariate_normal;
use crate::error::{Error, Result, unknown};

/// A built-in model.
struct File {
    name: &'static str,
    text: &'static str,
}

macro_rules! files {
    ($($name:ident)*) => {
        &[$(File {
            name: stringify!($name),
            text: include_str!(concat!("../../catalogue/", stringify!($name), ".toml")),
        }),*]
    };
}

const FILES: &[File] = files![
    alpha_distribution alpha_divergence argus asymmetric_laplace bernoulli beta beta_binomial beta_divergence
    beta_mean beta_negative_binomial beta_prime binomial birnbaum_saunders bivariate_normal bradford burr categorical
    cauchy chi chi_squared conway_maxwell_poisson crystal_ball dagum dirichlet discrete_laplace double_gamma
    double_pareto_lognormal double_weibull exponential exponential_mixture exponentially_modified_normal
    exponentiated_exponential exponentiated_weibull fisher_f fisher_noncentral_hypergeometric folded_cauchy
    folded_normal frechet gamma gamma_mean gauss_hypergeometric generalised_exponential generalised_extreme_value
    generalised_gamma generalised_half_logistic generalised_hyperbolic generalised_inverse_gaussian generalised_kl
    generalised_logistic generalised_normal generalised_pareto generalised_poisson geometric gompertz gumbel
    half_cauchy half_logistic half_normal half_plane hardy_weinberg hosking_kappa hurdle_poisson hyperbolic_secant
    inverse_gamma inverse_gaussian irwin_hall itakura_saito johnson_su jones_faddy_skew_t kolmogorov kumaraswamy
    laplace levy lindley log_gamma log_laplace log_logistic logarithmic logistic logit_normal lognormal lomax maxwell
    mielke_kappa moyal multinomial nakagami negative_binomial negative_entropy noncentral_chi_squared noncentral_f
    noncentral_t normal normal_inverse_gaussian normal_mixture normal_variance pareto pascal pearson_iii poisson
    poisson_binomial poisson_inverse_gaussian poisson_lognormal power_function power_lognormal power_normal rayleigh
    reciprocal_inverse_gaussian reflected_levy reflected_weibull relativistic_breit_wigner rice sichel skellam
    skew_cauchy skew_normal skew_t smith_bain softmax sphere student_t studentised_range symmetric_beta trapezoidal
    triangular truncated_exponential truncated_geometric truncated_normal truncated_pareto truncated_weibull
    tukey_lambda von_mises wald wallenius_noncentral_hypergeometric weibull wrapped_cauchy wrapped_normal yule_simon
    zero_inflated_poisson zero_truncated_poisson zeta zipfian
];

const GENERATED: &str = "mvnormal";
/// Its dimension where none is given.
const DEFAULT_DIMENSION: i64 = 2;

/// In alphabetical order.
pub(crate) fn names() -> Vec<&'static str> {
    let mut names: Vec<&str> = FILES.iter().map(|file| file.name).collect();
    names.push(GENERATED);
    names.sort_unstable();
    names
}

/// What was asked for, as `name` or `name(size)`.
struct Request {
    /// In the catalogue's spelling.
    name: String,
    size: Option<i64>,
}

impl Request {
    fn parse(text: &str) -> Result<Self> {
        let unclosed = text.trim().strip_suffix(')');
        let Some((name, size)) = unclosed.and_then(|rest| rest.split_once('(')) else {
            return Ok(Self::new(text, None));
        };

        match size.trim().parse() {
            Ok(size) => Ok(Self::new(name, Some(size))),
            Err(_) => Err(Error::input(format!(
                "the size in `{text}` must be a whole number"
            ))),
        }
    }

    fn new(name: &str, size: Option<i64>) -> Self {
        let lower_case = name.trim().to_lowercase();
        let name = lower_case.replace('-', "_").replace("ized", "ised");
        Self { name, size }
    }
}

/// The file of `name`, or of `name(size)`.
pub(crate) fn text(request: &str) -> Result<String> {
    let Request { name, size } = Request::parse(request)?;
    if name == GENERATED {
        let file = multivariate_normal::file(size.unwrap_or(DEFAULT_DIMENSION))?;
        return Ok(file.to_toml());
    }

    let Some(file) = FILES.iter().find(|file| file.name == name) else {
        return Err(unknown("model", &name, &names()));
    };
    match size {
        Some(size) => file.resized(size),
        None => Ok(file.text.into()),
    }
}

impl File {
    /// Its text with `size` for the first of its `sizes`.
    fn resized(&self, size: i64) -> Result<String> {
        let name = self.name;
        let mut keys = ModelFile::from_toml(self.text)?;

        let Some(own_size) = keys.sizes.values_mut().next() else {
            return Err(Error::input(format!("`{name}` takes no size")));
        };
        if size < 1 {
            return Err(Error::input(format!(
                "{size} is too small a size for `{name}`"
            )));
        }

        *own_size = size;
        Ok(keys.to_toml())
    }
}
