//! Powers whose base is exactly zero at a covariate or at an end of a sum, as x^h is at a dose of zero.
//!
//! There the power is zero for all nearby parameters, but the chain rule gives 0 × log 0.

use indexmap::IndexSet;

use super::domain::Domain;
use super::ties::with_decided_ties;
use super::{Distribution, Variable};
use crate::expr::{Comparison, Expr, Func, Node};

impl Distribution {
    /// The density with those zeros as cases of their own, for numbers.
    pub(crate) fn with_exact_zeros(&self, domain: &Domain) -> Expr {
        let zeros = |expr: &Expr| self.zeros(expr, domain);
        let is_needed = self
            .density
            .subexpressions()
            .into_iter()
            .any(|part| !zeros(part).is_empty());
        let density = if is_needed {
            guarded(&self.density, &zeros)
        } else {
            self.density.clone()
        };
        with_decided_ties(&density, &domain.covariates)
    }

    /// Expressions free of the parameters, at whose zeros the base of `power` vanishes.
    fn zeros(&self, power: &Expr, domain: &Domain) -> IndexSet<Expr> {
        let Node::Power([base, exponent]) = power.node() else {
            return IndexSet::new();
        };
        let (discrete, continuous): (Vec<&Variable>, Vec<&Variable>) = self
            .variables
            .iter()
            .partition(|variable| variable.is_discrete);
        let parameters = domain.parameters();
        let is_continuous = continuous
            .iter()
            .any(|variable| power.mentions(&variable.name));
        let is_plain = exponent.as_number().is_some() && !base.mentions_any(&parameters);
        if exponent.as_integer().is_some() || is_continuous || is_plain {
            return IndexSet::new();
        }
        let of_covariates = base.factors().iter().filter(|factor| {
            factor.mentions_any(&domain.covariates) && !factor.mentions_any(&parameters)
        });
        let ends = discrete
            .into_iter()
            .flat_map(|x| x.bounds.iter().flatten().map(|end| (&x.name, end.clone())));
        let places = ends.chain(domain.covariates.iter().map(|name| (name, 0.into())));
        let at_places = places
            .filter(|(name, place)| base.replace(name, place).is_zero())
            .map(|(name, place)| Expr::symbol(name) - place);
        of_covariates.cloned().chain(at_places).collect()
    }
}

fn guarded(expr: &Expr, zeros: &dyn Fn(&Expr) -> IndexSet<Expr>) -> Expr {
    let parts: Vec<Expr> = expr
        .children()
        .iter()
        .map(|child| guarded(child, zeros))
        .collect();
    let (own, inner) = (zeros(expr), expr.with_children(parts.clone()));
    if own.is_empty() {
        return inner;
    }
    // An estimate is not differentiated, so its sign is defined at zero too.
    let sign = |value: &Expr| value.apply(Func::Estimate).apply(Func::Sign);
    let if_zero = |test: Expr, yes: Expr, no: Expr| {
        Expr::branch(&test, Comparison::Equal, &0.into(), yes, no)
    };
    // This vanishes only if the exponent is positive and the base is defined, which 0/0 is not.
    let flaw = sign(&(parts[0].pow(2) + 1)) - sign(&parts[1]);
    if_zero(
        if_zero(Expr::product(own.iter().map(sign)), flaw, 1.into()),
        0.into(),
        inner,
    )
}
