//! The log density and its derivatives as they are found by hand, one factor of the density at a time.
//!
//! The algebra's normal form puts everything over one denominator, which is often far longer. The shorter is shown.

use indexmap::IndexMap;

use super::Narrator;
use crate::expr::{Expr, Func, Name, Node};
use crate::integrate::exact::Family;

/// A density of more nodes than this is not taken factor by factor.
const LARGEST_DENSITY: usize = 200;

/// The shortest of those `forms` that there are, or the first of several.
pub(super) fn shortest(forms: impl IntoIterator<Item = Option<Expr>>) -> Option<Expr> {
    forms.into_iter().flatten().min_by_key(Expr::length)
}

impl<'a> Narrator<'_, 'a> {
    /// The logarithm of `factor` with any exponent brought down, where that is known to be right.
    fn logarithm(&self, factor: &Expr) -> Option<Expr> {
        let is_positive = |tree: &Expr| self.symbolic.algebra.import(tree).is_positive();
        match factor.node() {
            Node::Call(Func::Exp, inner) => Some(inner[0].clone()),
            Node::Power([base, exponent]) if is_positive(base) => {
                Some(exponent * self.logarithm(base)?)
            }
            Node::Call(Func::Gamma, inner) => Some(inner[0].apply(Func::Lgamma)),
            Node::Call(Func::Beta, inner) => Some(Expr::call(Func::Lbeta, inner.clone())),
            Node::Number(number) if !number.is_negative() => {
                let [above, below] =
                    [number.numerator(), number.denominator()].map(|own| Expr::from(own).log());
                Some(above - below)
            }
            _ => is_positive(factor).then(|| factor.log()),
        }
    }

    /// The log density, as the sum of the logarithms of the factors that were typed.
    fn logarithm_by_factors(&self, family: &Family<'a>) -> Option<Expr> {
        let distribution = self.definition.distribution()?;
        let density = Some(&distribution.density).filter(|own| own.size() <= LARGEST_DENSITY)?;
        let mut terms = Vec::new();
        let mut unsigned = Vec::new();
        for factor in density.factors() {
            match self.logarithm(factor) {
                Some(logarithm) => terms.push(logarithm),
                None => unsigned.push(factor.clone()),
            }
        }

        // Factors of unknown sign have a positive product, since the density is positive.
        terms.push(Expr::product(unsigned).log());
        if distribution.normalize {
            terms.push(-self.symbolic.write(family.mass.log())?);
        }
        Some(Expr::sum(terms))
    }

    pub(super) fn written_log_density(&self, family: &Family<'a>) -> Option<Expr> {
        shortest([
            self.logarithm_by_factors(family),
            self.symbolic.write(family.log_density),
        ])
    }

    /// `formula` in its normal form, but with each Φ kept, which that would write as erfc.
    fn tidied(&self, formula: &Expr) -> Option<Expr> {
        let normal = |tree: &Expr| self.symbolic.write(self.symbolic.algebra.import(tree));

        let mut kept = IndexMap::new();
        let hidden = formula.rewrite(&mut |part| match part.node() {
            Node::Call(Func::NormalCdf, inner)
                if !inner[0].mentions_any(&Vec::from_iter(kept.keys().cloned())) =>
            {
                let argument = shortest([Some(inner[0].clone()), normal(&inner[0])]);
                let name = Name::from(format!("#{}", inner[0]));
                kept.extend(argument.map(|own| (name.clone(), own.apply(Func::NormalCdf))));
                Expr::symbol(&name)
            }
            _ => part,
        });
        Some(normal(&hidden)?.substitute(|name| kept.get(name).cloned()))
    }

    /// `formula` with `value` for `name`, and each term tidied by itself.
    pub(super) fn substituted(&self, formula: &Expr, name: &str, value: &Expr) -> Option<Expr> {
        let terms = formula
            .terms()
            .iter()
            .map(|term| self.tidied(&term.replace(name, value)));
        Some(Expr::sum(terms.collect::<Option<Vec<Expr>>>()?))
    }

    /// The derivative of the log density in the parameter at `index`.
    pub(super) fn written_score(&self, family: &Family<'a>, index: usize) -> Option<Expr> {
        let slope = |term: &Expr| self.tidied(&term.derivative(self.name(index)).ok()?);
        let by_terms = self.logarithm_by_factors(family).and_then(|logarithm| {
            let slopes: Option<Vec<Expr>> = logarithm.terms().iter().map(slope).collect();
            slopes.map(Expr::sum)
        });
        shortest([self.symbolic.write(family.score(&[index])), by_terms])
    }
}
