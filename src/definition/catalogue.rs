//! The built-in models. Each is a plain model file in `catalogue/`, except `mvnormal`, whose file is written here.

use super::file::ModelFile;
use super::site::Site;
use super::{Definition, Variable};
use crate::error::{Error, Result, unknown};
use crate::expr::{Comparison, Expr};
use crate::tape::constant_sign;

macro_rules! files {
    ($($name:ident)*) => { &[$((stringify!($name), include_str!(concat!("../../catalogue/", stringify!($name), ".toml")))),*] };
}

const FILES: &[(&str, &str)] = files![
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

const MAX_NORMAL_DIMENSION: i64 = 6;

pub(crate) fn names() -> Vec<&'static str> {
    let mut names: Vec<&str> = FILES
        .iter()
        .map(|file| file.0)
        .chain(["mvnormal"])
        .collect();
    names.sort_unstable();
    names
}

/// The file of `name`, or of `name(size)`.
pub(crate) fn text(request: &str) -> Result<String> {
    let (name, size) = match request
        .trim()
        .strip_suffix(')')
        .and_then(|rest| rest.split_once('('))
    {
        Some((name, size)) => (
            name,
            Some(size.trim().parse::<i64>().map_err(|_| {
                Error::input(format!("the size in `{request}` must be a whole number"))
            })?),
        ),
        None => (request.trim(), None),
    };
    let name = name
        .trim()
        .to_lowercase()
        .replace('-', "_")
        .replace("ized", "ised");
    if name == "mvnormal" {
        return normal_file(size.unwrap_or(2)).map(|file| file.to_toml());
    }
    let (_, text) = FILES
        .iter()
        .find(|file| file.0 == name)
        .ok_or_else(|| unknown("model", &name, &names()))?;
    let Some(size) = size else {
        return Ok(text.to_string());
    };
    let mut file = ModelFile::from_toml(text)?;
    match file.sizes.values_mut().next() {
        Some(default) if size >= 1 => *default = size,
        Some(_) => {
            return Err(Error::input(format!(
                "{size} is too small a size for `{name}`"
            )));
        }
        None => return Err(Error::input(format!("`{name}` takes no size"))),
    }
    Ok(file.to_toml())
}

/// The determinant of the covariance's given rows and columns, by expansion along the first row.
fn minor(rows: &[i64], columns: &[i64]) -> Expr {
    let Some((row, rest)) = rows.split_first() else {
        return 1.into();
    };
    Expr::sum(columns.iter().enumerate().map(|(place, column)| {
        let others: Vec<i64> = columns
            .iter()
            .copied()
            .filter(|other| other != column)
            .collect();
        Expr::symbol(&format!("s{}{}", row.min(column), row.max(column)))
            * minor(rest, &others)
            * if place % 2 == 0 { 1 } else { -1 }
    }))
}

fn normal_file(d: i64) -> Result<ModelFile> {
    if !(1..=MAX_NORMAL_DIMENSION).contains(&d) {
        return Err(Error::limit(format!(
            "the dimension of `mvnormal` must be from 1 to the limit of {MAX_NORMAL_DIMENSION}"
        )));
    }
    let all: Vec<i64> = (1..=d).collect();
    let pairs: Vec<(i64, i64)> = (1..=d).flat_map(|i| (i..=d).map(move |j| (i, j))).collect();
    let without = |index: i64| {
        all.iter()
            .copied()
            .filter(|other| *other != index)
            .collect::<Vec<_>>()
    };
    let cofactor = |&(i, j): &(i64, i64)| {
        (
            format!("c{i}{j}"),
            (minor(&without(i), &without(j)) * if (i + j) % 2 == 0 { 1 } else { -1 }).to_string(),
        )
    };
    let term = |&(i, j): &(i64, i64)| {
        if i == j {
            format!("c{i}{i}*(x{i} - m{i})^2")
        } else {
            format!("2*c{i}{j}*(x{i} - m{i})*(x{j} - m{j})")
        }
    };
    let determinant = (1..=d)
        .map(|j| format!("s1{j}*c1{j}"))
        .collect::<Vec<_>>()
        .join(" + ");
    Ok(ModelFile {
        name: Some(format!("Normal distribution in {d} dimensions")),
        description: Some("The means m, then the upper triangle of the covariance s.".into()),
        parameters: (1..=d)
            .map(|i| format!("m{i}"))
            .chain(
                pairs
                    .iter()
                    .map(|(i, j)| format!("s{i}{j}{}", if i == j { " > 0" } else { "" })),
            )
            .collect(),
        constraints: (2..=d as usize)
            .map(|k| format!("{} > 0", minor(&all[..k], &all[..k])))
            .collect(),
        support: (1..=d).map(|i| format!("x{i} in (-inf, inf)")).collect(),
        density: Some(format!(
            "exp(-({})/(2*det))/sqrt((2*pi)^{d}*det)",
            pairs.iter().map(term).collect::<Vec<_>>().join(" + ")
        )),
        define: pairs
            .iter()
            .map(cofactor)
            .chain([("det".into(), determinant)])
            .collect(),
        ..ModelFile::default()
    })
}

/// A family's density at `arguments`: its variables, then its parameters and constants. It is zero off its support.
pub(super) fn density_call(family: &str, arguments: &[Expr], outer: &[Variable]) -> Result<Expr> {
    let definition = Definition::read(&ModelFile::from_toml(&text(family)?)?)?;
    let distribution = definition
        .distribution()
        .filter(|distribution| !distribution.normalize);
    let distribution = distribution
        .ok_or_else(|| Error::input(format!("`{family}` has no density in closed form")))?;
    let names = [distribution.names(), definition.domain.names()].concat();
    if names.len() != arguments.len() {
        return Err(Error::input(format!(
            "`{family}_pdf` takes {} arguments ({}), not {}",
            names.len(),
            names.join(", "),
            arguments.len()
        )));
    }
    let fill = |expr: &Expr| {
        expr.substitute(|name| {
            names
                .iter()
                .position(|other| &**other == name)
                .map(|index| arguments[index].clone())
        })
    };
    let symbols = names
        .iter()
        .cloned()
        .zip(arguments.iter().cloned())
        .skip(distribution.variables.len());
    let numbers = Site::of_values(
        &definition.domain,
        symbols.filter(|(_, value)| value.symbols().is_empty()),
    );
    let regular = numbers.regular_value(&distribution.density);
    let mut density = fill(&regular.ok_or_else(|| {
        Error::input(format!("`{family}_pdf` divides by zero at these arguments"))
    })?);
    for (variable, x) in distribution.variables.iter().zip(arguments) {
        for (side, beyond) in [Comparison::Less, Comparison::Greater]
            .into_iter()
            .enumerate()
        {
            let Some(end) = variable.bounds[side].as_ref().map(fill) else {
                continue;
            };
            let outer_end = outer
                .iter()
                .find(|outer| x.as_symbol() == Some(&outer.name))
                .and_then(|outer| outer.bounds[side].as_ref());
            if !outer_end.is_some_and(|outer| {
                *outer == end
                    || constant_sign(&(outer - &end)).is_some_and(|sign| !beyond.holds(sign))
            }) {
                density = Expr::branch(x, beyond, &end, 0.into(), density);
            }
        }
    }
    Ok(density)
}
