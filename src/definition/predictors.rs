//! A model with covariates, as a smaller one in its predictors.
//!
//! A *predictor* is a part of the density, such as a + b·t, through which alone some parameters act. With each taken
//! for one parameter, a logistic regression in twenty coefficients is a Bernoulli model in one. The geometry of a row
//! is the pull-back of the smaller model's.

use std::cmp::Reverse;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::distribution::Distribution;
use super::domain::Domain;
use super::read::implied;
use super::source::{Definition, Source};
use super::symbol::Symbol;
use crate::budget;
use crate::error::Result;
use crate::expr::{Condition, Expr, Name, Node};

/// The candidates that are tried, in all. Each costs a pass over the density.
const MAX_TRIES: usize = 200;
/// Predictors are not sought in a density with more distinct parts, since each part is searched for names.
const MAX_PARTS: usize = 2000;
/// The algebra's work on the sign of one predictor.
const SIGN_WORK: i64 = 20_000;

/// A model in its predictors.
pub(crate) struct Reduced {
    /// Its parameters are the predictors, and then those that are in none. The covariates that are left are constants.
    pub definition: Definition,
    /// What each of its parameters stands for. No two have a parameter of the whole model in common.
    pub coordinates: Vec<Expr>,
}

impl Definition {
    /// The same family, with no covariates. `None` if it has none already, or a range depends on a predictor's
    /// parameters.
    pub(crate) fn in_predictors(&self) -> Result<Option<Reduced>> {
        let Source::Distribution(distribution, functional) = &self.source else {
            return Ok(None);
        };
        if self.domain.covariates.is_empty() {
            return Ok(None);
        }

        let mut search = Search {
            definition: self,
            distribution: distribution.clone(),
            found: Vec::new(),
            tries: 0,
        };
        // Any other divergence may have parameters of its own.
        while functional.is_kl() && search.advance() {
            budget::check()?;
        }
        let Some(domain) = search.domain() else {
            return Ok(None);
        };

        let names = domain.parameters();
        let predictors = search.found.iter().map(|(_, value)| value.clone());
        let others = names[search.found.len()..].iter();
        let coordinates = predictors.chain(others.map(|name| Expr::symbol(name)));

        let source = Source::Distribution(search.distribution.clone(), functional.clone());
        let implied = implied::conditions(&domain, &source)?;
        Ok(Some(Reduced {
            coordinates: coordinates.collect(),
            definition: Self {
                domain: domain.narrowed(implied),
                source,
                vocabulary: self.vocabulary.with(&names),
            },
        }))
    }
}

/// The predictors so far, and the distribution with their names in their place.
struct Search<'a> {
    definition: &'a Definition,
    distribution: Distribution,
    found: Vec<(Name, Expr)>,
    tries: usize,
}

impl Search<'_> {
    /// Takes out one more predictor, and says whether there was one. Of those with the most parameters it takes the
    /// smallest, so that the algebra sees the link function.
    fn advance(&mut self) -> bool {
        let mut candidates: Vec<Expr> = self.candidates().into_iter().collect();
        candidates.sort_by_cached_key(|own| (Reverse(self.parameters_of(own).len()), own.size()));

        let name = self.fresh_name();
        for candidate in candidates {
            self.tries += 1;
            if self.tries > MAX_TRIES {
                return false;
            }

            let distribution = self.distribution.clone();
            let shorter = distribution.map(|expr| abbreviated(expr, &candidate, &name));
            let parameters = self.parameters_of(&candidate);
            if !formulas(&shorter).any(|formula| formula.mentions_any(&parameters)) {
                self.distribution = shorter;
                self.found.push((name, candidate));
                return true;
            }
        }
        false
    }

    /// The parts, and the parts of sums, that have parameters and covariates but no variable and no predictor.
    fn candidates(&self) -> IndexSet<Expr> {
        let covariates = &self.definition.domain.covariates;
        let mut barred = self.distribution.names();
        barred.extend(self.found.iter().map(|(name, _)| name.clone()));

        let parts: IndexSet<&Expr> = formulas(&self.distribution)
            .flat_map(Expr::subexpressions)
            .collect();
        let mut candidates = IndexSet::new();
        if parts.len() > MAX_PARTS {
            return candidates;
        }

        for part in parts {
            let mut terms = part.terms().to_vec();
            terms.retain(|term| term.as_number().is_none() && !term.mentions_any(&barred));
            candidates.insert(Expr::sum(terms.clone()));

            // Several thresholds may stand beside one predictor that has no intercept.
            terms.retain(|term| term.mentions_any(covariates));
            candidates.insert(Expr::sum(terms));
        }
        candidates
            .retain(|own| own.mentions_any(covariates) && !self.parameters_of(own).is_empty());
        candidates
    }

    fn parameters_of(&self, expr: &Expr) -> Vec<Name> {
        let symbols = expr.symbols();
        let mut parameters = self.definition.domain.parameters();
        parameters.retain(|name| symbols.contains(name));
        parameters
    }

    fn fresh_name(&self) -> Name {
        let mut name = format!("predictor{}", self.found.len() + 1);
        while self.definition.vocabulary.has(&name) {
            name.push('_');
        }
        name.into()
    }

    /// The domain of the smaller model. The constraints on a predictor's parameters are left out, which only widens it.
    fn domain(&self) -> Option<Domain> {
        let whole = &self.definition.domain;
        let absorbed: Vec<Name> = self
            .found
            .iter()
            .flat_map(|(_, value)| self.parameters_of(value))
            .collect();

        let mut kept = whole.symbols.clone();
        kept.retain(|symbol| !absorbed.contains(&symbol.name));
        let is_tied = |condition: &Condition| condition.excess().mentions_any(&absorbed);
        if kept
            .iter()
            .flat_map(Symbol::inequalities)
            .any(|range| is_tied(&range))
        {
            return None;
        }

        let mut constraints = whole.constraints().to_vec();
        constraints.retain(|constraint| !is_tied(constraint));
        constraints.extend(self.ordered_ends());

        let mut symbols = self.predictor_symbols();
        symbols.extend(kept);
        symbols.extend(self.remaining_covariates());
        let dimension = whole.dimension - absorbed.len() + self.found.len();
        Some(Domain::new(symbols, dimension, Vec::new(), constraints))
    }

    /// Each is free, unless it is proved positive.
    fn predictor_symbols(&self) -> Vec<Symbol> {
        let algebra = self.definition.domain.algebra_of_point(SIGN_WORK);
        let symbol = |(name, value): &(Name, Expr)| {
            let is_positive = algebra.afresh(SIGN_WORK, || algebra.import(value).is_positive());
            Symbol {
                bounds: [is_positive.then(|| (0.into(), true)), None],
                ..Symbol::free(name.clone())
            }
        };
        self.found.iter().map(symbol).collect()
    }

    /// The covariates that appear outside the predictors. One at an end of a discrete support is a count.
    fn remaining_covariates(&self) -> Vec<Symbol> {
        let is_count = |name: &Name| {
            let variables = self.distribution.variables.iter();
            let discrete = variables.filter(|variable| variable.is_discrete);
            discrete
                .flat_map(|variable| variable.ends())
                .any(|end| end.mentions(name))
        };

        let covariates = self.definition.domain.covariates.iter();
        covariates
            .filter(|name| formulas(&self.distribution).any(|formula| formula.mentions(name)))
            .map(|name| Symbol {
                is_integer: is_count(name),
                ..Symbol::free(name.clone())
            })
            .collect()
    }

    /// That no range which a covariate sets is empty.
    fn ordered_ends(&self) -> Vec<Condition> {
        let variables = self.distribution.names();
        let mut conditions = Vec::new();

        for variable in &self.distribution.variables {
            if let [Some(low), Some(high)] = &variable.bounds
                && let length = high - low
                && length.mentions_any(&self.definition.domain.covariates)
                && !length.mentions_any(&variables)
            {
                conditions.push(if variable.is_discrete {
                    high.at_least(low)
                } else {
                    high.greater_than(low)
                });
            }
        }
        conditions
    }
}

/// What was typed, with the ends of the support.
fn formulas(distribution: &Distribution) -> impl Iterator<Item = &Expr> {
    distribution.formulas().iter().chain(distribution.ends())
}

/// `expr` with `name` for `value`, wherever a sum has all the terms of that or of its negative.
fn abbreviated(expr: &Expr, value: &Expr, name: &str) -> Expr {
    let symbol = Expr::symbol(name);
    let negated: Vec<Expr> = value.terms().iter().map(|term| -term).collect();

    expr.rebuild(&mut FxHashMap::default(), &mut |_, part| {
        if !matches!(part.node(), Node::Sum(_)) && negated.len() > 1 {
            return part;
        }
        replaced(&part, value.terms(), symbol.clone())
            .or_else(|| replaced(&part, &negated, -&symbol))
            .unwrap_or(part)
    })
}

/// `sum` with `total` in place of `terms`, if it has them all.
fn replaced(sum: &Expr, terms: &[Expr], total: Expr) -> Option<Expr> {
    let mut rest = sum.terms().to_vec();
    for term in terms {
        rest.remove(rest.iter().position(|own| own == term)?);
    }
    rest.push(total);
    Some(Expr::sum(rest))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::definition::ModelFile;

    /// The coordinates of a density of y, in the parameters a, b, c and s and the covariates t and u.
    fn coordinates(density: &str) -> Vec<String> {
        let text = format!(
            "parameters = ['a', 'b', 'c', 's > 0']\ncovariates = ['t', 'u']\n\
             support = 'y in (-inf, inf)'\ndensity = '{density}'"
        );
        let definition = Definition::read(&ModelFile::from_toml(&text).unwrap()).unwrap();
        let reduced = definition.in_predictors().unwrap().unwrap();
        reduced.coordinates.iter().map(Expr::to_string).collect()
    }

    #[test]
    fn a_predictor_is_found_under_either_sign() {
        let density = "exp(a + b*t + c*u - y)/(s + exp(y - a - b*t - c*u))";
        assert_eq!(coordinates(density), ["a + b*t + c*u", "s"]);
    }

    #[test]
    fn several_predictors_and_curved_ones_are_found() {
        let found = coordinates("normal_pdf(y, a*sin(b*t), exp(c*u + log(s)))");
        assert_eq!(found, ["c*u + log(s)", "-a*sin(b*t)"]);
    }

    #[test]
    fn a_parameter_that_acts_elsewhere_is_in_no_predictor() {
        let found = coordinates("normal_pdf(y, a + b*t + c*u, s*exp(a))");
        assert_eq!(found, ["b*t + c*u", "a", "s"]);
    }
}
