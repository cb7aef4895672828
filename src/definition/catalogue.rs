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
    alpha_divergence asymmetric_laplace bernoulli beta beta_binomial beta_divergence beta_mean beta_prime binomial
    bivariate_normal burr categorical cauchy chi chi_squared conway_maxwell_poisson dagum dirichlet exponential
    exponential_mixture exponentiated_exponential fisher_f frechet gamma gamma_mean generalised_extreme_value
    generalised_gamma generalised_kl generalised_logistic generalised_normal generalised_pareto geometric gompertz
    gumbel half_cauchy half_normal half_plane hardy_weinberg hurdle_poisson hyperbolic_secant inverse_gamma
    inverse_gaussian itakura_saito kumaraswamy laplace levy lindley log_gamma log_logistic logarithmic logistic
    logit_normal lognormal lomax maxwell multinomial nakagami negative_binomial negative_entropy normal
    normal_mixture normal_variance pareto pascal poisson power_function rayleigh rice skew_normal softmax sphere
    student_t truncated_exponential von_mises weibull zero_inflated_poisson zero_truncated_poisson zeta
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
