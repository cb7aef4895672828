//! The log density and its derivatives as they are found by hand, one factor of the density at a time.
//!
//! The algebra's normal form puts everything over one denominator, which is often far longer. The shorter is shown.

use indexmap::IndexMap;

use super::Narrator;
use crate::expr::{Expr, Func, Node};
use crate::integrate::exact::Family;

/// A density of more nodes than this is not taken factor by factor.
const LARGEST_DENSITY: usize = 200;

/// The shortest of those `forms` that there are, or the first of several.
pub(super) fn shortest(forms: impl IntoIterator<Item = Option<Expr>>) -> Option<Expr> {
    forms.into_iter().flatten().min_by_key(Expr::length)
}

/// `density` where it is not zero.
fn on_its_support(density: &Expr) -> &Expr {
    match density.node() {
        Node::Call(Func::If(_), parts) if parts[3].is_zero() => on_its_support(&parts[2]),
        Node::Call(Func::If(_), parts) if parts[2].is_zero() => on_its_support(&parts[3]),
        _ => density,
    }
}

/// The `if` that is `choice`, with `change` made to each of its branches.
fn by_cases(choice: &Expr, mut change: impl FnMut(&Expr) -> Option<Expr>) -> Option<Expr> {
    let mut parts = choice.children().to_vec();
    for branch in &mut parts[2..] {
        *branch = change(branch)?;
    }
    Some(choice.with_children(parts))
}

/// Whether it holds the like of (x/√2)², which the derivative of Φ brings and nobody would leave.
fn has_root_under_power(formula: &Expr) -> bool {
    let is_root = |factor: &Expr| matches!(factor.node(), Node::Power([base, _]) if base.as_number().is_some());
    formula.contains(
        &|part| matches!(part.node(), Node::Power([base, _]) if base.factors().iter().any(is_root)),
    )
}

/// Whether the normal form may write `part` in another way than the user did, as it writes Φ by erfc.
fn is_respelt(part: &Expr) -> bool {
    match part.node() {
        Node::Call(..) => true,
        Node::Power([base, exponent]) => {
            exponent.as_integer().is_none() && base.symbols().len() > 1
        }
        _ => false,
    }
}

impl<'a> Narrator<'_, 'a> {
    /// Whether a power can be whole at most for some values of the parameters, so that it needs a positive base.
    fn is_fractional(&self, exponent: &Expr) -> bool {
        let is_fraction = exponent.as_number().is_some_and(|number| !number.is_int());
        is_fraction || exponent.mentions_any(&self.symbolic.domain.parameters())
    }

    fn is_positive(&self, tree: &Expr) -> bool {
        matches!(tree.node(), Node::Power([_, exponent]) if self.is_fractional(exponent))
            || self.symbolic.algebra.import(tree).is_positive()
    }

    fn logarithm_of_positive(&self, factor: &Expr) -> Expr {
        match factor.node() {
            Node::Call(Func::Exp, inner) => inner[0].clone(),
            Node::Call(Func::If(_), _) => {
                by_cases(factor, |case| Some(self.logarithm_by_parts(case)))
                    .expect("each case has a logarithm")
            }
            Node::Call(Func::Gamma, inner) => inner[0].apply(Func::Lgamma),
            Node::Call(Func::Beta, inner) => Expr::call(Func::Lbeta, inner.clone()),
            Node::Power([base, exponent])
                if self.is_fractional(exponent)
                    || exponent.as_integer() == Some(-1)
                    || self.is_positive(base) =>
            {
                exponent * self.logarithm_of_positive(base)
            }
            Node::Number(number) => {
                Expr::from(number.numerator()).log() - Expr::from(number.denominator()).log()
            }
            _ => factor.log(),
        }
    }

    fn logarithm_by_parts(&self, density: &Expr) -> Expr {
        // Factors of unknown sign have a positive product, since the density is positive.
        let factors = density.factors().iter().cloned();
        let (mut positive, others): (Vec<Expr>, Vec<Expr>) =
            factors.partition(|factor| self.is_positive(factor));
        positive.push(Expr::product(others));
        Expr::sum(
            positive
                .iter()
                .map(|factor| self.logarithm_of_positive(factor)),
        )
    }

    /// The log density, as the sum of the logarithms of the factors that were typed.
    fn logarithm_by_factors(&self, family: &Family<'a>) -> Option<Expr> {
        let distribution = self.definition.distribution()?;
        let density = on_its_support(&distribution.density);
        if density.size() > LARGEST_DENSITY || density.has_binder() {
            return None;
        }

        let logarithm = self.logarithm_by_parts(density);
        if distribution.normalize {
            return Some(logarithm - self.symbolic.write(family.mass.log())?);
        }
        Some(logarithm)
    }

    pub(super) fn written_log_density(&self, family: &Family<'a>) -> Option<Expr> {
        // The normal form takes the logarithm of an absolute value where it cannot tell a sign.
        let normal = self.symbolic.write(family.log_density);
        match self.logarithm_by_factors(family) {
            Some(own)
                if normal
                    .as_ref()
                    .is_some_and(|normal| normal.calls(|function| function == Func::Abs)) =>
            {
                Some(own)
            }
            own => shortest([own, normal]),
        }
    }

    pub(super) fn normal_form(&self, formula: &Expr) -> Option<Expr> {
        self.symbolic.write(self.symbolic.algebra.import(formula))
    }

    /// `formula` with its rational parts in their normal form, and its functions as they were.
    fn with_functions_kept(&self, formula: &Expr) -> Option<Expr> {
        let mut kept = IndexMap::<String, Expr>::new();
        let restored = |tree: &Expr, kept: &IndexMap<String, Expr>| {
            tree.substitute(|name| kept.get(name).cloned())
        };

        let hidden = formula.rewrite(&mut |part| {
            if !is_respelt(&part) {
                return part;
            }
            let tidy = |operand: &Expr| {
                let is_short = |normal: &Expr| {
                    normal.length() < operand.length() || has_root_under_power(operand)
                };
                self.normal_form(operand)
                    .filter(is_short)
                    .unwrap_or_else(|| operand.clone())
            };
            let function = part.map_children(tidy);
            let function = restored(&function, &kept);

            let name = format!("#{function}");
            kept.insert(name.clone(), function);
            Expr::symbol(&name)
        });
        Some(restored(&self.normal_form(&hidden)?, &kept))
    }

    fn tidied(&self, formula: &Expr) -> Option<Expr> {
        let normal = self
            .normal_form(formula)
            .filter(|_| !formula.calls(|function| function == Func::NormalCdf));
        shortest([self.with_functions_kept(formula), normal])
    }

    /// `formula` with `value` for `name`, and each term tidied by itself.
    pub(super) fn substituted(&self, formula: &Expr, name: &str, value: &Expr) -> Option<Expr> {
        let terms = formula
            .terms()
            .iter()
            .map(|term| self.tidied(&term.replace(name, value)));
        Some(Expr::sum(terms.collect::<Option<Vec<Expr>>>()?))
    }

    fn slope_by_terms(&self, formula: &Expr, name: &str) -> Option<Expr> {
        let slope = |term: &Expr| match term.node() {
            Node::Call(Func::If(_), _) => by_cases(term, |case| self.slope_by_terms(case, name)),
            _ => self.tidied(&term.derivative(name).ok()?),
        };
        let slopes: Option<Vec<Expr>> = formula.terms().iter().map(slope).collect();
        slopes.map(Expr::sum)
    }

    /// The derivative of the log density in the parameter at `index`.
    pub(super) fn written_score(&self, family: &Family<'a>, index: usize) -> Option<Expr> {
        let by_terms = self
            .logarithm_by_factors(family)
            .and_then(|own| self.slope_by_terms(&own, self.name(index)));
        shortest([self.symbolic.write(family.score(&[index])), by_terms])
    }
}
