//! A log density in its saddle-point form (Loader, 2000), whose terms are small near the mode however large the counts.
//!
//! With Stirling's formula for each log Γ(z), the terms of order z log z gather into z log(1 + u), where u is small near
//! the mode. That is z (log(1 + u) − u) + z u, and the normal form cancels the last term against the others of order z.

use super::Context;
use super::leading::stirling;
use super::sums::Linear;
use crate::expr::{Expr, Func, Node};
use crate::real::Rational;

/// A larger sum is not taken apart. Its shared parts would be visited each time that they occur.
const MAX_SIZE: usize = 400;
/// No factor of a gathered logarithm is raised beyond this power, which could overflow.
const MAX_POWER: i64 = 4;

/// log(1 + u) − u. Its two uses of u are one value, so an error in u changes it only by the slope −u/(1 + u).
fn log1p_rest(u: &Expr) -> Expr {
    let u = u.apply(Func::Grouped);
    (u.apply(Func::Log1p) - &u).apply(Func::Grouped)
}

/// u, if `tree` is log(1 + u) − u in the spelling that forms use. Whoever bounds its error should take it whole.
pub(crate) fn as_log1p_rest(tree: &Expr) -> Option<&Expr> {
    let Node::Call(Func::Grouped, inner) = tree.node() else {
        return None;
    };
    let [log, subtracted] = inner[0].terms() else {
        return None;
    };
    let Node::Call(Func::Log1p, u) = log.node() else {
        return None;
    };
    (subtracted.factors() == [(-1).into(), u[0].clone()]).then(|| &u[0])
}

/// `coefficient` × log(`argument`).
struct Logarithm {
    coefficient: Linear,
    argument: Expr,
}

/// A sum, sorted by the kinds of its terms.
struct Terms<'t> {
    context: &'t Context<'t>,
    logarithms: Vec<Logarithm>,
    /// c·z for each term −c·log Γ(z), as k + 1 is for the factor 1/k! of a density.
    counts: Vec<Linear>,
    /// The terms that may be as large as the counts, and so are left to the normal form to cancel.
    large: Vec<Expr>,
    /// The terms that have no part in that: the rests of Stirling's formula, and any log Γ that was not split.
    small: Vec<Expr>,
}

/// The sum `tree` with its logarithms gathered by their large coefficients.
pub(super) fn saddle_point_form(context: &Context<'_>, tree: &Expr) -> Vec<Expr> {
    if tree.terms().len() < 2 || tree.size() > MAX_SIZE {
        return Vec::new();
    }

    let mut terms = Terms {
        context,
        logarithms: Vec::new(),
        counts: Vec::new(),
        large: Vec::new(),
        small: Vec::new(),
    };
    terms.add(&1.into(), tree);
    terms.into_form().into_iter().collect()
}

/// Whether sums and multiples lead from `tree` to a logarithm.
fn has_outer_logarithm(tree: &Expr) -> bool {
    match tree.node() {
        Node::Sum(parts) | Node::Product(parts) => parts.iter().any(has_outer_logarithm),
        Node::Call(function, _) => matches!(
            function,
            Func::Log | Func::Log1p | Func::Lgamma | Func::Lbeta
        ),
        _ => false,
    }
}

impl Terms<'_> {
    fn linear(&self, tree: &Expr) -> Linear {
        Linear::of(tree, self.context.shapes)
    }

    fn add_logarithm(&mut self, coefficient: &Expr, argument: Expr) {
        self.logarithms.push(Logarithm {
            coefficient: self.linear(coefficient),
            argument,
        });
    }

    fn add(&mut self, coefficient: &Expr, tree: &Expr) {
        match tree.node() {
            Node::Sum(terms) => terms.iter().for_each(|term| self.add(coefficient, term)),
            Node::Product(factors)
                if let Some(place) = factors.iter().rposition(has_outer_logarithm) =>
            {
                let mut others = factors.clone();
                let inner = others.remove(place);
                self.add(&(coefficient * Expr::product(others)), &inner);
            }
            Node::Call(Func::Log, x) => self.add_logarithm(coefficient, x[0].clone()),
            Node::Call(Func::Log1p, x) => self.add_logarithm(coefficient, &x[0] + 1),
            Node::Call(Func::Lbeta, x) if let Some(sum) = Func::Lbeta.definition(x) => {
                self.add(coefficient, &sum);
            }
            Node::Call(Func::Lgamma, z) if self.context.is_positive(&z[0]) => {
                if coefficient.as_number().is_some() && coefficient.looks_negative() {
                    self.counts.push(self.linear(&(-coefficient * &z[0])));
                }
                self.add(coefficient, &stirling(&z[0]));
            }
            Node::Call(Func::Lgamma | Func::LgammaRest, _) => self.small.push(coefficient * tree),
            _ => self.large.push(coefficient * tree),
        }
    }

    /// The term z (log(1 + u) − u) of each count z. Its other part, z u, joins the large terms.
    fn gather_counts(&mut self) -> Option<Vec<Expr>> {
        let mut counts = std::mem::take(&mut self.counts);
        counts.sort_by_key(|count| std::cmp::Reverse(count.variables().count()));

        let mut gathered = Vec::new();
        for (place, count) in counts.iter().enumerate() {
            // The pivot is a variable of this count alone, as n is of n − k beside k. Its share of a logarithm's
            // coefficient then says how much of that logarithm belongs to this count.
            let is_own = |variable: &&Expr| {
                let mut later = counts[place + 1..].iter();
                later.all(|later| later.share_of(variable).is_zero())
            };
            if let Some(pivot) = count.variables().find(is_own) {
                self.read_as_logarithms(pivot);
                let u = self.gather(count, pivot)?;
                self.large.push(count.to_expr() * &u);
                gathered.push(count.to_expr() * log1p_rest(&u));
            }
        }
        Some(gathered)
    }

    /// The saddle-point form. `None` if there is nothing to gather, or the algebra gives up on a part.
    fn into_form(mut self) -> Option<Expr> {
        let mut gathered = self.gather_counts()?;

        // Other logarithms may share a coefficient too, as in a log c − a log x.
        while let Some(pivot) = self.shared_pivot() {
            let u = self.gather(&self.linear(&pivot), &pivot)?;
            gathered.push(pivot * u.apply(Func::Log1p));
        }
        if gathered.is_empty() {
            return None;
        }

        let Context {
            cancellation,
            gauge,
            ..
        } = self.context;
        let large = cancellation.factored(&Expr::sum(self.large), &gauge.work)?;
        let logarithms = self
            .logarithms
            .iter()
            .map(|own| own.coefficient.to_expr() * own.argument.log());
        let sum = Expr::sum(gathered) + large + Expr::sum(logarithms) + Expr::sum(self.small);
        Some(Linear::of(&sum, self.context.shapes).to_expr())
    }

    /// Reads k·s as k·log(eˢ), where k has the `pivot`. That is how k·log λ looks in the coordinate s = log λ.
    fn read_as_logarithms(&mut self, pivot: &Expr) {
        for term in std::mem::take(&mut self.large) {
            let is_logarithm = |factor: &Expr| {
                factor.as_symbol().is_some() && factor != pivot && !self.context.is_positive(factor)
            };
            let mut factors = term.factors().to_vec();
            let name = factors
                .iter()
                .rposition(is_logarithm)
                .map(|place| factors.remove(place));
            let coefficient = Expr::product(factors);

            match name {
                Some(name) if !self.linear(&coefficient).share_of(pivot).is_zero() => {
                    self.add_logarithm(&coefficient, name.exp());
                }
                _ => self.large.push(term),
            }
        }
    }

    /// A term that the coefficients of two logarithms have.
    fn shared_pivot(&self) -> Option<Expr> {
        let coefficients = || self.logarithms.iter().map(|own| &own.coefficient);
        let is_shared = |unit: &&Expr| {
            coefficients()
                .filter(|own| !own.share_of(unit).is_zero())
                .count()
                > 1
        };
        coefficients()
            .flat_map(Linear::variables)
            .find(is_shared)
            .cloned()
    }

    /// Takes the multiples of `count` out of the logarithms, so that none has `pivot`, and gives the u for which they
    /// add up to `count` × log(1 + u).
    fn gather(&mut self, count: &Linear, pivot: &Expr) -> Option<Expr> {
        let shapes = self.context.shapes;
        let mut factors = Vec::new();
        for Logarithm {
            coefficient,
            argument,
        } in &mut self.logarithms
        {
            let power: Rational = coefficient.share_of(pivot) / count.share_of(pivot);
            let power = Expr::number(power)
                .as_integer()
                .filter(|own| own.abs() <= MAX_POWER)?;
            *coefficient = Linear::of(&(coefficient.to_expr() - count.to_expr() * power), shapes);
            factors.push(argument.pow(power));
        }

        let Context {
            cancellation,
            gauge,
            ..
        } = self.context;
        cancellation.factored(&(Expr::product(factors) - 1), &gauge.work)
    }
}
