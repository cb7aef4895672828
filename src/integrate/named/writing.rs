//! A named integral as a tree.

use std::cell::RefCell;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::chart::{Chart, Density, Product};
use super::ledger::Named;
use crate::algebra::Exact;
use crate::expr::{Constant, Expr, Name};

/// The names of a standard variable. It takes the first that the model does not use, or else the model's variable's.
const LETTERS: [&str; 5] = ["z", "u", "t", "y", "v"];
/// A density of more nodes than this is not restated part by part.
const MAX_RESTATED: usize = 400;
/// The algebra's work on writing one part.
const PART_WORK: i64 = 100_000;

pub(super) struct Writer<'a> {
    declared: Vec<Name>,
    /// By their logarithms.
    densities: RefCell<FxHashMap<Exact<'a>, Option<Expr>>>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(declared: Vec<Name>) -> Self {
        Self {
            declared,
            densities: RefCell::default(),
        }
    }

    pub(super) fn integral(
        &self,
        density: &Density<'a>,
        sheet: &Chart<'a>,
        named: &Named<'a>,
    ) -> Option<Expr> {
        let products = named.integrand.iter().map(written_product);
        let function = Expr::sum(products.collect::<Option<Vec<Expr>>>()?);
        let standard = self.standard_density(density, sheet)?;

        // The density is left a factor of its own, unless much of it cancels.
        let longest_merged = standard.length() + function.length() / 2;
        let merged = merged(sheet, named).filter(|own| own.length() < longest_merged);
        self.bound(density, sheet, &merged.unwrap_or(function * standard))
    }

    /// The integral of `body` over the range of `sheet`.
    fn bound(&self, density: &Density<'a>, sheet: &Chart<'a>, body: &Expr) -> Option<Expr> {
        let variable = sheet.range.variable()?;
        let name = self.variable_name(density, sheet);
        let body = body
            .replace(&variable.name, &Expr::symbol(&name))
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
        let is_free = |letter: &&str| {
            *letter != &*density.variable && !self.declared.iter().any(|name| &**name == *letter)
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

/// Equal factors become a power.
fn written_product(product: &Product<'_>) -> Option<Expr> {
    let mut counts: IndexMap<Exact<'_>, i32> = IndexMap::new();
    for factor in &product.factors {
        *counts.entry(*factor).or_default() += 1;
    }

    let powers = counts
        .into_iter()
        .map(|(factor, count)| Some(factor.to_expr()?.pow(count)));
    Some(Expr::product(powers.collect::<Option<Vec<Expr>>>()?))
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
        let gone = gone.filter_map(|own| own.to_plain_expr()?.as_symbol().cloned());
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

        let factors = formula
            .factors()
            .iter()
            .filter_map(|own| self.restated(own));
        let kept = Expr::product(factors.filter(|own| !own.mentions_any(&self.gone)));

        let algebra = self.density.algebra;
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
