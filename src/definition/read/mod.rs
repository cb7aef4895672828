//! From the keys of a model's file to a [`Definition`].
//!
//! A [`Reader`] first declares every name, so that the keys may use each other in any order. Then it reads the ranges
//! and constraints ([`chain`]), changes the [`coordinates`] as `fix` and `unconstrained` ask, and reads the
//! [`support`] and the [`formulas`], with any [`law`] that stands for a density. Last, the domain is narrowed to what the formulas imply ([`implied`]), and a metric
//! or a potential is carried over to any new coordinates ([`pullback`]).

mod between;
mod cdfs;
mod chain;
mod coordinates;
mod family;
mod formulas;
pub(super) mod implied;
mod law;
mod names;
mod pullback;
mod reader;
mod support;

use super::file::ModelFile;
use super::source::{Definition, Source};
use super::stored::check_format;
use crate::budget;
use crate::error::{Error, Result};
use law::Law;
use reader::Reader;

impl Definition {
    /// What `file` means. Refuses a model that makes no sense.
    pub(crate) fn read(file: &ModelFile) -> Result<Self> {
        let definition = read(file);
        // Algebra that was stopped early may have led to another domain, or to a refusal that is not the model's.
        budget::check()?;
        definition
    }
}

fn read(file: &ModelFile) -> Result<Definition> {
    check_keys(file)?;

    let mut reader = Reader::declare(file)?;
    reader.read_constraints()?;
    reader.change_coordinates()?;
    reader.settle_parameters()?;
    reader.read_support()?;

    let formulas = reader.formulas_or_limits()?;
    let replaced = reader.replaced_parameters();
    let mut domain = reader.into_domain()?;
    let implied = implied::conditions(&domain, &formulas.source)?;
    if !implied.is_empty() {
        domain = domain.narrowed(implied);
    }

    let mut source = formulas.source;
    if let Some(values) = replaced
        && matches!(source, Source::Metric(_) | Source::Potential(_))
    {
        let original = read(&ModelFile {
            unconstrained: false,
            ..file.clone()
        })?;
        source = pullback::pulled_back(&original, &domain, &values);
    }

    Ok(Definition {
        domain,
        source,
        vocabulary: formulas.vocabulary,
    })
}

/// Refuses keys that do not belong together.
fn check_keys(file: &ModelFile) -> Result<()> {
    if let Some(format) = file.format {
        check_format(format)?;
    }

    let has_density =
        file.density.is_some() || file.log_density.is_some() || Law::of(file).is_some();
    let has_distribution = has_density || !file.probabilities.is_empty();
    check_one_source(&[
        ("density", file.density.is_some()),
        ("log_density", file.log_density.is_some()),
        ("cdf", file.cdf.is_some()),
        ("hazard", file.hazard.is_some()),
        ("quantile", file.quantile.is_some()),
        ("probabilities", !file.probabilities.is_empty()),
        ("divergence", file.divergence.is_some() && !has_distribution),
        ("potential", file.potential.is_some()),
        ("metric", !file.metric.is_empty()),
    ])?;

    if has_density && file.support.is_empty() {
        let given = Law::of(file).map_or("density".into(), |(law, _)| format!("`{}`", law.key()));
        return Err(Error::input(format!("a {given} needs a `support`"))
            .with_hint("add support = \"x in (-inf, inf)\""));
    }
    if !has_density && !file.support.is_empty() {
        return Err(Error::input(
            "`support` belongs beside a `density` or a `log_density`",
        ));
    }
    if !has_distribution && (file.normalize || !file.covariates.is_empty()) {
        return Err(Error::input(
            "`normalize` and `covariates` belong beside a distribution",
        ));
    }
    Ok(())
}

/// Of the keys that define a geometry, each with whether it is given, exactly one must be.
fn check_one_source(keys: &[(&str, bool)]) -> Result<()> {
    let mut given = keys.iter().filter(|(_, is_given)| *is_given);

    let Some((first, _)) = given.next() else {
        let all: Vec<&str> = keys.iter().map(|(key, _)| *key).collect();
        return Err(Error::input("the model defines nothing")
            .with_hint(format!("give one of {}", all.join(", "))));
    };
    match given.next() {
        Some((second, _)) => Err(Error::input(format!(
            "a model cannot have both `{first}` and `{second}`"
        ))),
        None => Ok(()),
    }
}
