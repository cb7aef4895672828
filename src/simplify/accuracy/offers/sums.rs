//! Terms of a sum that cancel, joined into one.

use dashu_base::Abs;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::Context;
use crate::expr::{Expr, Func, Name, Node};
use crate::real::Rational;
use crate::simplify::accuracy::conditioning::without_cancellation;
use crate::simplify::shape::{Multiple, Shape, Shapes};

/// The pairs of terms are tried only in a sum of at most this many.
const MAX_PAIRED_TERMS: usize = 16;
/// An inner sum with more nodes stays whole. Its shared parts would be visited each time that they occur.
const MAX_OPENED_SIZE: usize = 1000;
/// Logarithms are merged only if no factor is raised beyond this power, which could overflow.
const MAX_MERGED_POWER: i64 = 4;

/// A sum with its numbers multiplied out, log B as three log Γs, and its like terms collected.
pub(super) struct Linear(Vec<Term>);

#[derive(Clone)]
struct Term {
    coefficient: Rational,
    unit: Expr,
}

impl Term {
    fn to_expr(&self) -> Expr {
        Expr::number(self.coefficient.clone()) * &self.unit
    }

    fn argument_of(&self, function: Func) -> Option<&Expr> {
        match self.unit.node() {
            Node::Call(own, arguments) if *own == function => arguments.first(),
            _ => None,
        }
    }
}

impl Linear {
    pub(super) fn of(tree: &Expr, shapes: &Shapes) -> Self {
        let mut terms: IndexMap<Shape, Term, FxBuildHasher> = IndexMap::default();
        let mut pending = vec![(Rational::ONE, tree.clone())];

        while let Some((outer, part)) = pending.pop() {
            let Multiple { coefficient, unit } = Multiple::of(&part);
            let coefficient = outer * coefficient.as_number().unwrap_or(&Rational::ONE);
            if let Node::Call(Func::Lbeta, arguments) = unit.node() {
                pending.extend(
                    Func::Lbeta
                        .definition(arguments)
                        .map(|sum| (coefficient, sum)),
                );
                continue;
            }
            if let Node::Sum(inner) = unit.node()
                && (part == *tree || unit.size() <= MAX_OPENED_SIZE)
            {
                pending.extend(
                    inner
                        .iter()
                        .rev()
                        .map(|own| (coefficient.clone(), own.clone())),
                );
                continue;
            }

            let none = Term {
                coefficient: Rational::ZERO,
                unit: unit.clone(),
            };
            terms.entry(shapes.of(&unit)).or_insert(none).coefficient += coefficient;
        }
        Self(
            terms
                .into_values()
                .filter(|term| !term.coefficient.is_zero())
                .collect(),
        )
    }

    pub(super) fn to_expr(&self) -> Expr {
        Expr::sum(self.0.iter().map(Term::to_expr))
    }

    /// Its terms that are not numbers, without their coefficients.
    pub(super) fn variables(&self) -> impl Iterator<Item = &Expr> {
        self.0
            .iter()
            .map(|term| &term.unit)
            .filter(|unit| !unit.is_one())
    }

    /// The coefficient of `unit`.
    pub(super) fn share_of(&self, unit: &Expr) -> Rational {
        let term = self.0.iter().find(|term| term.unit == *unit);
        term.map_or(Rational::ZERO, |term| term.coefficient.clone())
    }

    /// The sum with `joined` for the terms at `places`.
    fn with(&self, places: &[usize], joined: Expr) -> Expr {
        let others = (0..self.0.len()).filter(|place| !places.contains(place));
        Expr::sum(others.map(|place| self.0[place].to_expr())) + joined
    }

    /// Each two places, in order.
    fn pairs(&self) -> impl Iterator<Item = [usize; 2]> + use<> {
        let count = self.0.len();
        (0..count).flat_map(move |second| (0..second).map(move |first| [first, second]))
    }
}

/// The terms of `tree`, if it is a sum that is not too long.
fn short_sum(context: &Context<'_>, tree: &Expr) -> Option<Linear> {
    let is_short = tree.terms().len() <= MAX_PAIRED_TERMS;
    let sum = is_short.then(|| Linear::of(tree, context.shapes))?;
    let is_sum = tree.terms().len() > 1 || sum.0.len() > 1;
    (is_sum && sum.0.len() <= MAX_PAIRED_TERMS).then_some(sum)
}

/// The sum with its like terms collected, and with a complement such as 1 − Φ(x), or a conjugate, as one term.
pub(super) fn complements(context: &Context<'_>, tree: &Expr) -> Vec<Expr> {
    let Some(sum) = short_sum(context, tree) else {
        return Vec::new();
    };

    let mut offers = vec![sum.to_expr()];
    offers.extend(without_cancellation(tree.terms()));
    for pair in sum.pairs() {
        let (common, terms) = with_common_factor(pair.map(|place| &sum.0[place]));
        let joined = without_cancellation(&terms);
        offers.extend(joined.map(|joined| sum.with(&pair, common * joined)));
    }
    offers
}

/// The factors that two terms share, and the terms without them.
fn with_common_factor(terms: [&Term; 2]) -> (Expr, [Expr; 2]) {
    let [mut first, mut second] = terms.map(|term| term.to_expr().factors().to_vec());
    let mut common = Vec::new();
    first.retain(|factor| {
        let place = second.iter().position(|own| own == factor);
        common.extend(place.map(|place| second.remove(place)));
        place.is_none()
    });
    (Expr::product(common), [first, second].map(Expr::product))
}

/// Two terms that are a multiple of log Γ(x + shift) − log Γ(x).
struct Rising {
    /// Those of log Γ(x), and of the other.
    places: [usize; 2],
    x: Expr,
    shift: Expr,
}

impl Rising {
    /// `None` unless the terms at `places` are such, with a shift that is simpler than the difference of the two.
    fn find(sum: &Linear, mut places: [usize; 2], shapes: &Shapes) -> Option<Self> {
        places.sort_by_key(|place| sum.0[*place].unit.size());
        let [start, end] = places.map(|place| &sum.0[place]);
        let x = start.argument_of(Func::Lgamma)?;
        let shifted = end.argument_of(Func::Lgamma)?;
        if start.coefficient != -&end.coefficient {
            return None;
        }

        let shift = Linear::of(&(shifted - x), shapes).to_expr();
        (shift.size() < shifted.size() + x.size()).then(|| Self {
            places,
            x: x.clone(),
            shift,
        })
    }
}

/// The sum with each log Γ(x + shift) − log Γ(x) as one function. That keeps its digits where x is far above the shift,
/// so there is an offer for each name that may be the large one.
pub(super) fn rising_factorials(context: &Context<'_>, tree: &Expr) -> Vec<Expr> {
    let Some(sum) = short_sum(context, tree) else {
        return Vec::new();
    };
    let pairs = sum
        .pairs()
        .filter_map(|pair| Rising::find(&sum, pair, context.shapes));
    let mut pairs: Vec<Rising> = pairs.collect();
    pairs.sort_by_key(|pair| pair.shift.size());
    let names: IndexSet<Name> = pairs.iter().flat_map(|pair| pair.x.symbols()).collect();

    let mut offers = Vec::new();
    for large in names {
        let mut places = Vec::new();
        let mut joined = Vec::new();
        for pair in pairs.iter().filter(|pair| !pair.shift.mentions(&large)) {
            if !pair.places.iter().any(|place| places.contains(place)) {
                let rising = Expr::call(Func::LogRising, [pair.x.clone(), pair.shift.clone()]);
                joined.push(rising * Expr::number(sum.0[pair.places[1]].coefficient.clone()));
                places.extend(pair.places);
            }
        }
        offers.push(sum.with(&places, Expr::sum(joined)));
    }
    offers
}

/// The sum with its small multiples of logarithms as the logarithm of one product, which may be near 1.
pub(super) fn merged_logarithms(context: &Context<'_>, tree: &Expr) -> Vec<Expr> {
    let merged = || {
        let sum = short_sum(context, tree)?;
        let argument = |term: &Term| {
            let of_log1p = || term.argument_of(Func::Log1p).map(|small| small + 1);
            term.argument_of(Func::Log).cloned().or_else(of_log1p)
        };
        let places: Vec<usize> = (0..sum.0.len())
            .filter(|at| argument(&sum.0[*at]).is_some())
            .collect();
        let logs = || places.iter().map(|place| &sum.0[*place]);
        let least = logs().map(|term| term.coefficient.clone().abs()).min()?;
        if places.len() < 2 {
            return None;
        }

        let factor = |term: &Term| {
            let power = Expr::number(&term.coefficient / &least).as_integer()?;
            (power.abs() <= MAX_MERGED_POWER).then_some(argument(term)?.pow(power))
        };
        let product = Expr::product(logs().map(factor).collect::<Option<Vec<Expr>>>()?);
        let excess = context
            .cancellation
            .factored(&(&product - 1), &context.gauge.work)?;

        let logs = [product.log(), excess.apply(Func::Log1p)];
        Some(logs.map(|log| sum.with(&places, log * Expr::number(least.clone()))))
    };
    merged().into_iter().flatten().collect()
}
