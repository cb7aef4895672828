//! The keys that define the geometry: a density, probabilities, a divergence, a potential or a metric.

use std::cell::Cell;

use super::between;
use super::chain::is_infinite;
use super::law::Law;
use super::reader::Reader;
use crate::definition::distribution::{Distribution, Variable};
use crate::definition::domain::Domain;
use crate::definition::functional::Functional;
use crate::definition::site::Site;
use crate::definition::source::Source;
use crate::definition::symbol::primed;
use crate::definition::trees::Entry;
use crate::definition::vocabulary::Vocabulary;
use crate::error::{Error, Result};
use crate::expr::{Expr, Func, Name, Resolver};

/// The most nodes of an integrand, written out, that may depend on the variables. The search for its peaks and kinks
/// visits a shared part once for each use.
const MAX_INTEGRAND_SIZE: usize = 200_000;

/// A model's expressions with their names resolved, and the meanings of those names.
pub(super) struct Resolved {
    pub source: Source,
    pub vocabulary: Vocabulary,
}

/// The message for an `expr` that holds `integral` or `inf`, which no formula may.
fn misplaced_part(expr: &Expr) -> Option<&'static str> {
    if expr.calls(|function| function == Func::Integral) {
        Some("`integral` belongs in a divergence beside a density")
    } else if is_infinite(expr) {
        Some("`inf` can only be the end of a range or support")
    } else {
        None
    }
}

fn refuse_if(problem: Option<&str>, entry: Entry<'_>) -> Result<()> {
    match problem {
        Some(problem) => Err(entry.source.blame_all(Error::input(problem))),
        None => Ok(()),
    }
}

impl<'a> Reader<'a> {
    /// The formulas with the values of `fix` put in. If that fails, as Box–Cox's 0/0 does at λ = 0, their limits at
    /// those values. If there are none, the first error stands.
    pub(super) fn formulas_or_limits(&mut self) -> Result<Resolved> {
        self.formulas()
            .or_else(|error| self.formulas_in_limit().ok_or(error))
    }

    fn formulas(&mut self) -> Result<Resolved> {
        Ok(Resolved {
            source: self.source()?,
            vocabulary: self.names.vocabulary()?,
        })
    }

    /// The formulas as the fixed symbols tend to their values.
    fn formulas_in_limit(&mut self) -> Option<Resolved> {
        for (name, _) in &self.fixed {
            self.names.bind(name, Expr::symbol(name));
        }
        let general = self.formulas().ok()?;

        let domain = Domain::new(
            self.symbols(),
            self.parameters.len(),
            Vec::new(),
            Vec::new(),
        );
        let site = Site::of_values(&domain, self.fixed.clone());
        let limit = |expr: &Expr| site.bind_in_limit(expr);
        let has_no_limit = Cell::new(false);
        let mut source = general.source.map(|expr| {
            limit(expr).unwrap_or_else(|| {
                has_no_limit.set(true);
                expr.clone()
            })
        });
        if has_no_limit.get() {
            return None;
        }

        if let Source::Distribution(distribution, functional) = &mut source {
            // The mass function is rebuilt from the limits of the probabilities.
            if let Some(list) = &distribution.probabilities {
                let outcome = Expr::symbol(&distribution.variables[0].name);
                distribution.density = outcome.select_from(0, list);
            }

            // The divergence may have a limit too: Rényi's of order 1 is KL. No fixed symbol may be left in it.
            if let Some(limit) = functional.limit_at(&site) {
                *functional = limit;
            }

            let left_over = functional.written().symbols();
            if left_over.iter().any(|name| site.value(name).is_some()) {
                return None;
            }
        }

        let vocabulary = general.vocabulary.filter_map(limit);
        Some(Resolved { source, vocabulary })
    }

    /// The keys have been checked, so exactly one of these cases applies.
    fn source(&mut self) -> Result<Source> {
        let file = self.file;
        if let Some(text) = &file.density {
            self.distribution(self.formula("density", text)?, None)
        } else if let Some(text) = &file.log_density {
            self.distribution(self.formula("log_density", text)?.exp(), None)
        } else if let Some((law, text)) = Law::of(file) {
            self.distribution(self.density_from(law, text)?, None)
        } else if let Some(text) = &file.potential {
            self.formula("potential", text).map(Source::Potential)
        } else if !file.probabilities.is_empty() {
            self.finite_distribution()
        } else if let Some(text) = &file.divergence {
            self.divergence(text).map(Source::Divergence)
        } else {
            self.metric().map(Source::Metric)
        }
    }

    /// The density that follows from the function in `text`.
    fn density_from(&self, law: Law, text: &'a str) -> Result<Expr> {
        let function = self.formula(law.key(), text)?;
        let (covariates, constraints) = (self.covariates.clone(), self.constraints.clone());
        let domain = Domain::new(
            self.symbols(),
            self.parameters.len(),
            covariates,
            constraints,
        );

        let density = law.density(
            &function,
            &self.names.variables,
            &domain,
            self.file.normalize,
        );
        density.map_err(|error| self.entry(law.key(), text).source.blame_all(error))
    }

    fn resolve(&self, entry: Entry<'_>) -> Result<Expr> {
        Resolver::new(entry.source, &self.names).resolve(&entry.syntax()?)
    }

    /// Reads a formula in the parameters of one point.
    fn formula(&self, key: &'a str, text: &'a str) -> Result<Expr> {
        let entry = self.entry(key, text);
        let expr = self.resolve(entry)?;
        self.check_formula(&expr, entry)?;
        Ok(expr)
    }

    fn check_formula(&self, expr: &Expr, entry: Entry<'_>) -> Result<()> {
        let parameters = self.names.parameters.iter();
        let at_second_point: Vec<Name> = parameters.map(|name| primed(name)).collect();

        let problem = if expr.mentions_any(&at_second_point) {
            Some("a prime marks the second point of a divergence, and means nothing here")
        } else {
            misplaced_part(expr)
        };
        refuse_if(problem, entry)
    }

    fn divergence(&self, text: &'a str) -> Result<Expr> {
        let entry = self.entry("divergence", text);
        let expr = self.resolve(entry)?;
        refuse_if(misplaced_part(&expr), entry)?;
        Ok(expr)
    }

    fn metric(&self) -> Result<Vec<Vec<Expr>>> {
        let rows = &self.file.metric;
        let n = self.parameters.len();
        if rows.len() != n || rows.iter().any(|row| row.len() != n) {
            return Err(Error::input(format!(
                "the metric must have {n} rows of {n} entries, one for each parameter"
            )));
        }

        let read_row = |row: &'a Vec<String>| -> Result<Vec<Expr>> {
            row.iter()
                .map(|text| self.formula("metric", text))
                .collect()
        };
        rows.iter().map(read_row).collect()
    }

    /// The entries of `probabilities`. One with a range of indices, such as `p[1..n]`, stands for several.
    fn probabilities(&self) -> Result<Vec<Expr>> {
        let mut list = Vec::new();
        for text in &self.file.probabilities {
            let entry = self.entry("probabilities", text);
            let syntax = entry.syntax()?;
            let exprs = Resolver::new(entry.source, &self.names)
                .repeat(&[&syntax], |resolver| resolver.resolve(&syntax))?;

            for expr in exprs {
                self.check_formula(&expr, entry)?;
                list.push(expr);
            }
        }
        Ok(list)
    }

    /// A list of probabilities, as the mass function of a variable that counts from 0.
    fn finite_distribution(&mut self) -> Result<Source> {
        let list = self.probabilities()?;
        if list.len() < 2 {
            return Err(Error::input("`probabilities` needs at least two outcomes"));
        }

        let usual = ["x", "k", "outcome"].map(String::from);
        let mut names = usual
            .into_iter()
            .chain((2..).map(|number: u32| format!("outcome{number}")));
        let name = &names
            .find(|name| !self.names.is_declared(name))
            .expect("only finitely many names are declared");
        self.names.variables = vec![Variable {
            name: self.names.declare(name)?,
            bounds: [Some(0.into()), Some((list.len() - 1).into())],
            is_discrete: true,
        }];

        self.distribution(Expr::symbol(name).select_from(0, &list), Some(list))
    }

    fn distribution(&self, density: Expr, probabilities: Option<Vec<Expr>>) -> Result<Source> {
        let functional = match &self.file.divergence {
            Some(text) => between::functional(self.entry("divergence", text), &self.names)?,
            None => Functional::kl(),
        };
        let distribution = Distribution {
            variables: self.names.variables.clone(),
            density,
            normalize: self.file.normalize,
            probabilities,
        };

        check_integrand(&distribution.density, &distribution.names())?;
        for end in distribution.ends() {
            check_integrand(end, &distribution.names())?;
        }
        let mut pointwise = distribution.names();
        pointwise.extend([Functional::P, Functional::Q].map(Name::from));
        for integrand in &functional.integrands {
            check_integrand(integrand, &pointwise)?;
        }
        Ok(Source::Distribution(distribution, functional))
    }
}

/// Refuses an expression that would be too large to integrate over `variables`.
fn check_integrand(integrand: &Expr, variables: &[Name]) -> Result<()> {
    if integrand.size() <= MAX_INTEGRAND_SIZE {
        return Ok(());
    }

    // Each node that depends on a variable counts once for each use.
    let varying_nodes = integrand.fold(|part, below: Vec<usize>| {
        let below = below.into_iter().fold(0, usize::saturating_add);
        let is_variable = part
            .as_symbol()
            .is_some_and(|name| variables.contains(name));
        below.saturating_add(usize::from(is_variable || below > 0))
    });
    if varying_nodes > MAX_INTEGRAND_SIZE {
        return Err(Error::limit(format!(
            "written out, the parts that depend on the variables are larger than the limit of {MAX_INTEGRAND_SIZE} nodes"
        )));
    }
    Ok(())
}
