//! A named integral as a tree.

use std::cell::RefCell;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::chart::{Chart, Density, Product};
use super::factors::Factors;
use super::ledger::Named;
use crate::algebra::{Algebra, Exact};
use crate::definition::{Definition, Vocabulary};
use crate::expr::{Constant, Expr, Func, Name, Node, Scope};
use crate::real::Field;

/// The names of a standard variable. It takes the first that the model has no other meaning for, or else the model's variable's.
const LETTERS: [&str; 5] = ["z", "u", "t", "y", "v"];
/// A density of more nodes than this is not restated part by part.
const MAX_RESTATED: usize = 400;
/// The algebra's work on writing one part.
const PART_WORK: i64 = 100_000;

pub(super) struct Writer<'a> {
    declared: Vec<Name>,
    vocabulary: Vocabulary,
    /// Whether the density was typed with that function.
    has_normal_cdf: bool,
    /// By their logarithms.
    densities: RefCell<FxHashMap<Exact<'a>, Option<Expr>>>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(definition: &Definition, typed: &Expr) -> Self {
        Self {
            has_normal_cdf: typed.calls(|function| function == Func::NormalCdf),
            declared: definition.domain.names(),
            vocabulary: definition.vocabulary.clone(),
            densities: RefCell::default(),
        }
    }

    pub(super) fn integral(
        &self,
        density: &Density<'a>,
        sheet: &Chart<'a>,
        named: &Named<'a>,
        factors: &Factors<'a>,
    ) -> Option<Expr> {
        let tidy = |tree: &Expr| gathered(density.algebra, &self.as_typed(density.algebra, tree));

        let mut terms = Vec::new();
        for product in &named.integrand {
            let trees = product.factors.iter().map(|factor| factors.tree(*factor));
            terms.push(tidy(&Expr::product(trees.collect::<Option<Vec<Expr>>>()?)));
        }
        let function = Expr::sum(terms);
        let standard = self.density_factor(density, sheet)?;

        // The density is left a factor of its own, unless much of it cancels.
        let longest_merged = standard.length() + function.length() * 3 / 4;
        let apart = function * standard;
        let merged = merged(sheet, named).into_iter().chain([apart.clone()]);
        let shortest = merged.map(|own| tidy(&own)).min_by_key(Expr::length);
        let body = shortest.filter(|own| own.length() < longest_merged);
        self.bound(density, sheet, &body.unwrap_or(apart))
    }

    /// The standard density, as it stands in an integrand.
    pub(super) fn density_factor(&self, density: &Density<'a>, sheet: &Chart<'a>) -> Option<Expr> {
        Some(self.as_typed(density.algebra, &self.standard_density(density, sheet)?))
    }

    fn as_typed(&self, algebra: &Algebra, tree: &Expr) -> Expr {
        let tree = with_tails_added(algebra, tree);
        if self.has_normal_cdf {
            with_normal_cdf(algebra, &tree)
        } else {
            tree
        }
    }

    /// The integral of `body` over the range of `sheet`.
    fn bound(&self, density: &Density<'a>, sheet: &Chart<'a>, body: &Expr) -> Option<Expr> {
        let variable = sheet.range.variable()?;
        let name = self.variable_name(density, sheet);
        let body = body
            .replace(&sheet.range.z.symbol_name()?, &Expr::symbol(&name))
            .avoiding(&self.declared);

        let infinity = Expr::from(Constant::Infinity);
        let [low, high] = variable.bounds;
        let low = low.unwrap_or(-&infinity);
        let high = high.unwrap_or(infinity);
        Some(if variable.is_discrete {
            Expr::series(&name, low, high, body)
        } else {
            Expr::integral(&name, low, high, body)
        })
    }

    /// What the z of `chart` is called.
    pub(super) fn variable_name(&self, density: &Density<'a>, chart: &Chart<'a>) -> Name {
        let is_free = |letter: &&str| match self.vocabulary.lookup(letter, false) {
            _ if *letter == &*density.variable => false,
            Ok(Some(meaning)) => density.at(&meaning, chart.x).equals(chart.range.z),
            _ => true,
        };
        match LETTERS.into_iter().find(is_free) {
            Some(letter) if chart.x != chart.range.z => letter.into(),
            _ => density.variable.clone(),
        }
    }

    /// The density of z: as the user wrote it, or in the normal form if that is shorter.
    pub(super) fn standard_density(
        &self,
        density: &Density<'a>,
        sheet: &Chart<'a>,
    ) -> Option<Expr> {
        let write = || {
            let algebra = density.algebra;
            let normal = algebra.afresh(PART_WORK, || sheet.log_standard.exp().to_expr());
            let restated = Restater::new(density, sheet).standard_density();
            restated.into_iter().chain(normal).min_by_key(Expr::length)
        };
        let mut densities = self.densities.borrow_mut();
        densities
            .entry(sheet.log_standard)
            .or_insert_with(write)
            .clone()
    }
}

/// `tree` with 2 for erfc(u) + erfc(−u), which the normal form does not know of a standard variable.
fn with_tails_added(algebra: &Algebra, tree: &Expr) -> Expr {
    tree.transform(|part| {
        let [first, second] = part.terms() else {
            return None;
        };
        let sum = algebra.import(&(tail_argument(first)? + tail_argument(second)?));
        sum.is_zero().then(|| 2.into())
    })
}

/// `tree` with `normal_cdf` for each `erfc`, which the normal form has in its place.
fn with_normal_cdf(algebra: &Algebra, tree: &Expr) -> Expr {
    tree.transform(|part| {
        let standardised = -algebra.import(tail_argument(part)?) * algebra.number(2).sqrt();
        Some(2 * standardised.to_expr()?.apply(Func::NormalCdf))
    })
}

/// The u of erfc(u).
fn tail_argument(expr: &Expr) -> Option<&Expr> {
    match expr.node() {
        Node::Call(Func::Erfc, arguments) => arguments.first(),
        _ => None,
    }
}

/// `product` with the powers of each base made one, and its exponentials too.
fn gathered(algebra: &Algebra, product: &Expr) -> Expr {
    let mut exponents: IndexMap<Expr, Vec<Expr>> = IndexMap::new();
    let mut spellings: FxHashMap<Exact<'_>, Expr> = FxHashMap::default();
    let mut pending: Vec<(Expr, Expr)> = vec![(product.clone(), 1.into())];
    while let Some((part, exponent)) = pending.pop() {
        let is_whole = exponent.as_integer().is_some();
        match part.node() {
            Node::Product(factors) if is_whole => {
                let factors = factors.iter().rev();
                pending.extend(factors.map(|factor| (factor.clone(), exponent.clone())));
            }
            Node::Power([base, inner]) if is_whole => {
                pending.push((base.clone(), inner * exponent))
            }
            Node::Call(Func::Exp, arguments) if is_whole => {
                let of_e = exponents.entry(Expr::from(1).exp()).or_default();
                of_e.push(&arguments[0] * exponent);
            }
            // One sum, or one argument, may have been written in two ways.
            Node::Sum(_) | Node::Call(..) => {
                let base = match algebra.afresh(PART_WORK, || algebra.import(&part).known()) {
                    Some(value) => spellings.entry(value).or_insert(part).clone(),
                    None => part,
                };
                exponents.entry(base).or_default().push(exponent);
            }
            _ => exponents.entry(part).or_default().push(exponent),
        }
    }

    let power = |(base, exponents): (Expr, Vec<Expr>)| {
        let exponent = like_terms_added(&exponents);
        match base.node() {
            _ if exponent.is_zero() => 1.into(),
            Node::Call(Func::Exp, arguments) if arguments[0].is_one() => exponent.exp(),
            _ => base.pow(exponent),
        }
    };
    Expr::product(exponents.into_iter().map(power))
}

/// The sum of `terms`, in which those that differ only by a number are added up.
fn like_terms_added(terms: &[Expr]) -> Expr {
    let mut multiples: IndexMap<Expr, Expr> = IndexMap::new();
    for term in terms.iter().flat_map(Expr::terms) {
        let factors = term.factors().iter().cloned();
        let (numbers, rest): (Vec<Expr>, Vec<Expr>) =
            factors.partition(|factor| factor.as_number().is_some());
        let multiple = multiples.entry(Expr::product(rest)).or_insert(0.into());
        *multiple = &*multiple + Expr::product(numbers);
    }
    Expr::sum(
        multiples
            .into_iter()
            .map(|(rest, multiple)| multiple * rest),
    )
}

/// The integrand times the density in the normal form, if it is a single term.
fn merged<'a>(sheet: &Chart<'a>, named: &Named<'a>) -> Option<Expr> {
    let [Product { factors, .. }] = &named.integrand[..] else {
        return None;
    };
    let [one, function] = factors[..] else {
        return None;
    };
    let algebra = one.algebra;
    algebra.afresh(PART_WORK, || {
        (sheet.log_standard.exp() * function).to_expr()
    })
}

/// Writes parts of the typed density in z. Each keeps its outermost operation, unless its normal form is shorter or
/// that would leave a parameter in it which the standard density does not have.
struct Restater<'r, 'a> {
    density: &'r Density<'a>,
    chart: &'r Chart<'a>,
    /// The parameters that the change of variable has taken out.
    gone: Vec<Name>,
}

impl<'r, 'a> Restater<'r, 'a> {
    fn new(density: &'r Density<'a>, chart: &'r Chart<'a>) -> Self {
        let parameters = density.parameters.iter();
        let gone = parameters.filter(|own| !chart.log_standard.depends_on(&[**own]));
        let gone = gone.filter_map(|own| own.symbol_name());
        Self {
            density,
            chart,
            gone: gone.collect(),
        }
    }

    fn standard_density(&self) -> Option<Expr> {
        let formula = &self.density.formula;
        if formula.size() > MAX_RESTATED {
            return None;
        }

        let algebra = self.density.algebra;
        let mut kept = Vec::new();
        for factor in formula.factors() {
            match self
                .restated(factor)
                .filter(|own| !own.mentions_any(&self.gone))
            {
                Some(restated) => kept.push(restated),
                // The rest is found by logarithms, which would lose its sign.
                None if self.density.at(factor, self.chart.x).is_positive() => {}
                None => return None,
            }
        }

        let kept = Expr::product(kept);
        let rest = algebra.afresh(PART_WORK, || {
            (self.chart.log_standard - algebra.import(&kept.log()))
                .exp()
                .to_expr()
        });
        Some(rest? * kept)
    }

    fn restated(&self, part: &Expr) -> Option<Expr> {
        if !part.mentions(&self.density.variable) {
            return Some(part.clone());
        }

        let algebra = self.density.algebra;
        let normal = algebra.afresh(PART_WORK, || self.density.at(part, self.chart.x).to_expr());
        if part.children().is_empty() {
            return normal;
        }

        let children = part.children().iter().map(|child| self.restated(child));
        let rebuilt = children
            .collect::<Option<Vec<Expr>>>()
            .map(|children| part.with_children(children));
        let cost = |tree: &Expr| (tree.mentions_any(&self.gone), tree.length());
        rebuilt.into_iter().chain(normal).min_by_key(cost)
    }
}
