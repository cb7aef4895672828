//! Powers whose base is exactly zero at a covariate or at an end of a sum, as x^h is at a dose of zero.
//!
//! There the power is zero for all nearby parameters, but the chain rule gives 0 × log 0.

use indexmap::IndexSet;

use super::{Distribution, Domain, Variable};
use crate::expr::{Comparison, Expr, Func, Node};

impl Distribution {
    /// The density with those zeros as cases of their own, for numbers.
    pub(crate) fn with_exact_zeros(&self, domain: &Domain) -> Expr {
        let zeros = |expr: &Expr| self.zeros(expr, domain);
        let is_needed = self.density.subexpressions().into_iter().any(|part| !zeros(part).is_empty());
        if is_needed { guarded(&self.density, &zeros) } else { self.density.clone() }
    }

    /// Expressions free of the parameters, at whose zeros the base of `power` vanishes.
    fn zeros(&self, power: &Expr, domain: &Domain) -> IndexSet<Expr> {
        let Node::Power([base, exponent]) = power.node() else { return IndexSet::new() };
        let (discrete, continuous): (Vec<&Variable>, Vec<&Variable>) =
            self.variables.iter().partition(|variable| variable.is_discrete);
        let (parameters, is_continuous) =
            (domain.parameters(), |expr: &Expr| continuous.iter().any(|variable| expr.mentions(&variable.name)));
        if exponent.as_integer().is_some() || is_continuous(exponent) || !power.mentions_any(&parameters) {
            return IndexSet::new();
        }
        let of_covariates = base.factors().iter().filter(|factor| {
            factor.mentions_any(&domain.covariates) && !factor.mentions_any(&parameters) && !is_continuous(factor)
        });
        let ends = discrete.into_iter().flat_map(|x| x.bounds.iter().flatten().map(|end| (&x.name, end.clone())));
        let places = ends.chain(domain.covariates.iter().map(|name| (name, 0.into())));
        let at_places = places
            .filter(|(name, place)| base.replace(name, place).is_zero())
            .map(|(name, place)| Expr::symbol(name) - place);
        of_covariates.cloned().chain(at_places).collect()
    }
}

fn guarded(expr: &Expr, zeros: &dyn Fn(&Expr) -> IndexSet<Expr>) -> Expr {
    let inner = expr.with_children(expr.children().iter().map(|child| guarded(child, zeros)).collect());
    zeros(expr).iter().fold(inner, |power, zero| {
        // This vanishes only where the exponent is positive too. As an estimate, it is not differentiated.
        let gap = zero.apply(Func::Abs) + (Expr::from(1) - expr.children()[1].apply(Func::Sign)).apply(Func::Grouped);
        Expr::branch(&gap.apply(Func::Estimate), Comparison::Equal, &0.into(), 0.into(), power)
    })
}
