//! The integrals that have been named, and the decision whether another needs a name.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::chart::{Cover, Integrand, Product};
use super::closed::ClosedTerms;
use super::echelon::{Column, Echelon, Poles, Row};
use super::factors::Factors;
use super::readability::is_readable;
use super::terms::{Splitter, accumulate};
use crate::algebra::{Algebra, Exact};
use crate::real::Field;

/// The algebra's work on reducing one integrand, and on all those of a table. Past it, they are named as they stand.
const ROW_WORK: i64 = 150_000;
const TOTAL_WORK: u64 = 2_500_000;
/// A product is not multiplied out if its factors' numbers of terms multiply to more than this.
pub(super) const MAX_EXPANSION: usize = 1_500;

/// An integral on one sheet, and the symbol that stands for it.
#[derive(Clone)]
pub(super) struct Named<'a> {
    pub symbol: Exact<'a>,
    pub sheet: usize,
    pub integrand: Integrand<'a>,
}

/// Whether integrands are reduced by closed forms and identities before they are named.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reduction {
    Full,
    None,
}

pub(super) struct Ledger<'a> {
    pub reduction: Reduction,
    algebra: &'a Algebra,
    pub named: Vec<Named<'a>>,
    /// What each integrand that was asked for came to.
    values: FxHashMap<Integrand<'a>, Exact<'a>>,
    echelon: Echelon<'a>,
    splitter: Splitter<'a>,
    closed: ClosedTerms<'a>,
    pub factors: Factors<'a>,
    spent: u64,
}

impl<'a> Ledger<'a> {
    pub(super) fn new(algebra: &'a Algebra) -> Self {
        Self {
            algebra,
            reduction: Reduction::Full,
            named: Vec::new(),
            values: FxHashMap::default(),
            echelon: Echelon::default(),
            splitter: Splitter::default(),
            closed: ClosedTerms::default(),
            factors: Factors::default(),
            spent: 0,
        }
    }

    /// Takes in that the integral of `integrand` is `value`.
    pub(super) fn relate(
        &mut self,
        cover: &Cover<'a>,
        integrand: &Integrand<'a>,
        value: Exact<'a>,
    ) {
        let Some(integrand) = self.collected(cover, integrand) else {
            return;
        };
        if let Some(row) = self.reduced(cover, &integrand, Poles::Allowed) {
            self.record(row, value);
        }
    }

    /// The integral of `integrand`, in closed forms and names. It is unknown only if one of its factors is.
    pub(super) fn integral(&mut self, cover: &Cover<'a>, integrand: &Integrand<'a>) -> Exact<'a> {
        let Some(integrand) = self.collected(cover, integrand) else {
            return self.algebra.unknown();
        };
        if let Some(known) = self.values.get(&integrand) {
            return *known;
        }

        let row = self.reduced(cover, &integrand, Poles::Allowed);
        let is_fit = |row: &Row<'a>| is_readable(cover, row, &integrand);
        let fit = match &row {
            Some(row) if is_fit(row) => Some(row.clone()),
            Some(_) => self
                .reduced(cover, &integrand, Poles::Avoided)
                .filter(is_fit),
            None => None,
        };

        let value = match fit {
            Some(row) => row.known + self.name_terms(cover, &row),
            None => {
                let folded = self.folded(cover, &integrand);
                self.name_products(cover, folded.as_ref().unwrap_or(&integrand))
            }
        };
        if let Some(row) = row {
            self.record(row, value);
        }
        self.values.insert(integrand, value);
        value
    }

    /// Takes in that a reduced `row` equals `value`.
    fn record(&mut self, mut row: Row<'a>, value: Exact<'a>) {
        row.known = row.known - value;
        if row.known.is_known() {
            self.echelon
                .insert(row, |term| self.splitter.heaviness(term));
        }
    }

    /// `integrand` with like products added up. The first factor of each is all of it that is free of z.
    fn collected(&mut self, cover: &Cover<'a>, integrand: &Integrand<'a>) -> Option<Integrand<'a>> {
        let mut coefficients: IndexMap<Product<'a>, Exact<'a>> = IndexMap::new();
        for Product { sheet, factors } in integrand {
            let z = cover.sheets[*sheet].range.z;
            let mut coefficient = self.algebra.number(1);
            let mut varying = Vec::new();
            for factor in factors {
                let (content, rest) = self.factors.split(factor.known()?, z);
                coefficient = coefficient * content;
                if !rest.is_one() {
                    varying.push(rest);
                }
            }

            varying.sort_by_key(|factor| self.factors.serial(*factor));
            let product = Product {
                sheet: *sheet,
                factors: varying,
            };
            let total = coefficients
                .entry(product)
                .or_insert(self.algebra.number(0));
            *total = (*total + coefficient).known()?;
        }

        coefficients.retain(|_, coefficient| !coefficient.is_zero());
        let with_coefficient = |(mut product, coefficient): (Product<'a>, Exact<'a>)| {
            product.factors.insert(0, coefficient);
            product
        };
        Some(coefficients.into_iter().map(with_coefficient).collect())
    }

    /// A collected `integrand` in which each product also stands for a later one that is its mirror image.
    fn folded(&mut self, cover: &Cover<'a>, integrand: &Integrand<'a>) -> Option<Integrand<'a>> {
        let mut products: Integrand<'a> = Vec::new();
        for product in integrand {
            let mut kept = product.clone();
            if let Some(mirrored) = cover.symmetry(product.sheet) {
                let z = cover.sheets[product.sheet].range.z;
                let factors = product.factors.iter().map(|own| own.at(z, mirrored));
                let image = vec![Product {
                    sheet: product.sheet,
                    factors: factors.collect(),
                }];

                let image = self.collected(cover, &image)?.pop()?;
                let is_alike = |own: &Product<'a>| {
                    own.sheet == image.sheet && own.factors[1..] == image.factors[1..]
                };
                if products.iter().any(is_alike) {
                    kept = image;
                }
            }
            products.push(kept);
        }
        self.collected(cover, &products)
    }

    /// `integrand` as a row from which every known relation is eliminated, unless that is too much work.
    fn reduced(
        &mut self,
        cover: &Cover<'a>,
        integrand: &Integrand<'a>,
        poles: Poles,
    ) -> Option<Row<'a>> {
        if self.reduction == Reduction::None {
            return None;
        }
        let expansion = |product: &Product<'a>| {
            let weights = product.factors[1..].iter().map(|factor| factor.weight());
            weights.fold(1, usize::saturating_mul)
        };
        if self.spent > TOTAL_WORK || integrand.iter().any(|own| expansion(own) > MAX_EXPANSION) {
            return None;
        }

        let before = self.algebra.work_done();
        let row = self.algebra.afresh(ROW_WORK, || {
            self.echelon.reduce(self.row(cover, integrand)?, poles)
        });
        self.spent += self.algebra.work_done() - before;
        row
    }

    /// `integrand` term by term, with the closed forms taken out.
    fn row(&self, cover: &Cover<'a>, integrand: &Integrand<'a>) -> Option<Row<'a>> {
        let mut all = IndexMap::new();
        for Product { sheet, factors } in integrand {
            let function = self.algebra.product(factors[1..].iter().copied());
            let z = cover.sheets[*sheet].range.z;
            for (term, coefficient) in self.splitter.terms(function, z)? {
                let column = Column {
                    sheet: *sheet,
                    term,
                };
                accumulate(&mut all, column, coefficient * factors[0])?;
            }
        }

        let mut known = Vec::new();
        let mut open = IndexMap::new();
        for (column, coefficient) in all {
            match self
                .closed
                .integral(&cover.sheets[column.sheet], column.term)
            {
                Some(value) => known.push(coefficient * value),
                None => drop(open.insert(column, coefficient)),
            }
        }
        Some(Row {
            known: self.algebra.sum(known).known()?,
            open,
        })
    }

    /// The open terms of `row`, with one name for those of each sheet.
    fn name_terms(&mut self, cover: &Cover<'a>, row: &Row<'a>) -> Exact<'a> {
        let mut products = Vec::new();
        for (sheet, chart) in cover.sheets.iter().enumerate() {
            let own = row.open.iter().filter(|(column, _)| column.sheet == sheet);
            let function = self
                .algebra
                .sum(own.map(|(column, coefficient)| column.term * *coefficient));
            if !function.is_zero() {
                let (content, rest) = self.factors.split(function, chart.range.z);
                products.push(Product {
                    sheet,
                    factors: vec![content, rest],
                });
            }
        }
        self.name_products(cover, &products)
    }

    /// A collected `integrand`, with one name for the products of each sheet.
    fn name_products(&mut self, cover: &Cover<'a>, integrand: &Integrand<'a>) -> Exact<'a> {
        let mut by_sheet: IndexMap<usize, Integrand<'a>> = IndexMap::new();
        for product in integrand {
            by_sheet
                .entry(product.sheet)
                .or_default()
                .push(product.clone());
        }

        let one = self.algebra.number(1);
        let mut terms = Vec::new();
        for (sheet, mut products) in by_sheet {
            let chart = &cover.sheets[sheet];
            if chart.range.ends.is_one_value() {
                let values = products
                    .into_iter()
                    .map(|own| self.algebra.product(own.factors));
                terms.push(self.algebra.sum(values) * chart.log_standard.exp());
                continue;
            }

            // One piece may have a closed form though the whole has none.
            if cover.sheets.len() > 1
                && let Some(row) = self.reduced(cover, &products, Poles::Avoided)
                && row.open.is_empty()
                && is_readable(cover, &row, &products)
            {
                terms.push(row.known);
                continue;
            }

            let coefficient = match &mut products[..] {
                [only] => std::mem::replace(&mut only.factors[0], one),
                _ => one,
            };
            terms.push(coefficient * self.symbol_for(sheet, products));
        }
        self.algebra.sum(terms)
    }

    fn symbol_for(&mut self, sheet: usize, integrand: Integrand<'a>) -> Exact<'a> {
        if let Some(named) = self.named.iter().find(|own| own.integrand == integrand) {
            return named.symbol;
        }

        let symbol = self.algebra.symbol(&name_at(self.named.len()));
        self.named.push(Named {
            symbol,
            sheet,
            integrand,
        });
        symbol
    }
}

/// The name of the symbol for the integral at this place in the ledger.
pub(super) fn name_at(place: usize) -> String {
    format!("#integral{place}")
}
