//! Powers whose base is exactly zero at a covariate or at an end of a sum, as x^h is at a dose of zero.
//!
//! There the power is zero for all nearby parameters, but the chain rule gives 0 × log 0.

use indexmap::IndexSet;

use super::distribution::Distribution;
use super::domain::Domain;
use super::ties::with_decided_ties;
use crate::expr::{Expr, Func, Node};

impl Distribution {
    /// The density with those zeros as cases of their own, for numbers.
    pub(crate) fn with_exact_zeros(&self, domain: &Domain) -> Expr {
        let density = self.density.fold(|original, operands| {
            let zeros = self.zeros(original, domain);
            if zeros.is_empty() {
                original.with_children(operands)
            } else {
                guarded(original, operands, &zeros)
            }
        });
        with_decided_ties(&density, &domain.covariates)
    }

    /// Expressions free of the parameters, at whose zeros the base of `power` vanishes.
    fn zeros(&self, power: &Expr, domain: &Domain) -> IndexSet<Expr> {
        let mut zeros = IndexSet::new();
        let Node::Power([base, exponent]) = power.node() else {
            return zeros;
        };

        // The chain rule is safe for these, and a single value of a continuous variable has no mass.
        let parameters = domain.parameters();
        let is_unmoved = exponent.as_number().is_some() && !base.mentions_any(&parameters);
        let is_continuous = self
            .variables
            .iter()
            .any(|variable| !variable.is_discrete && power.mentions(&variable.name));
        if exponent.as_integer().is_some() || is_unmoved || is_continuous {
            return zeros;
        }

        for factor in base.factors() {
            if factor.mentions_any(&domain.covariates) && !factor.mentions_any(&parameters) {
                zeros.insert(factor.clone());
            }
        }

        let mut try_place = |name: &str, place: &Expr| {
            if base.replace(name, place).is_zero() {
                zeros.insert(Expr::symbol(name) - place);
            }
        };
        for variable in self.variables.iter().filter(|own| own.is_discrete) {
            for end in variable.ends() {
                try_place(&variable.name, end);
            }
        }
        for covariate in &domain.covariates {
            try_place(covariate, &0.into());
        }
        zeros
    }
}

/// `power` of these `operands`, with the plain value 0 where one of `zeros` vanishes.
fn guarded(power: &Expr, operands: Vec<Expr>, zeros: &IndexSet<Expr>) -> Expr {
    // An estimate is not differentiated, so its sign is defined at zero too.
    let sign = |value: &Expr| value.apply(Func::Estimate).apply(Func::Sign);

    // `flaw` is 1 − sign(exponent) where the base has a value, so it is 0 only for a true 0^(positive), never for 0/0.
    let base = &operands[0];
    let exponent = &operands[1];
    let flaw = sign(&(base.pow(2) + 1)) - sign(exponent);

    let at_zero = Expr::product(zeros.iter().map(sign)).equal_to(0);
    let is_plainly_zero = at_zero.if_else(flaw, 1).equal_to(0);
    is_plainly_zero.if_else(0, power.with_children(operands))
}
