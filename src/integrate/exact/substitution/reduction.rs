//! A density in standard form, and integrals against it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::account::StandardForm;
use super::change::Substitution;
use super::kinks::smooth_pieces;
use super::search::Search;
use crate::algebra::Exact;
use crate::integrate::exact::axis::Axis;
use crate::integrate::exact::conditions::Conditions;
use crate::integrate::exact::standard::{Integrand, Sample, Table};

/// A stretch is searched again at most this often, for integrands that its substitutions so far do not suit.
const MAX_SEARCHES: usize = 4;
/// Fewer of those searches may fail, since one integrand with no closed form seldom comes alone.
const MAX_FAILED_SEARCHES: usize = 2;

/// One piece of the support.
struct Piece<'a> {
    substitution: Substitution<'a>,
    /// Functions of x, in terms of u. The same few scores are the factors of every integral.
    substituted: RefCell<FxHashMap<Exact<'a>, Exact<'a>>>,
    sample: Sample<'a>,
}

impl<'a> Piece<'a> {
    fn new(substitution: Substitution<'a>) -> Self {
        Self {
            substitution,
            substituted: RefCell::default(),
            sample: Sample::default(),
        }
    }

    /// The density times `product`, in terms of u, if that is a sum of terms in the table.
    fn integrand(&self, product: Product<'_, 'a>) -> Option<Integrand<'a>> {
        let in_u = |factor: &Exact<'a>| {
            *self
                .substituted
                .borrow_mut()
                .entry(*factor)
                .or_insert_with(|| factor.at(product.x, self.substitution.x))
        };
        let function = product.x.algebra.product(product.factors.iter().map(in_u));
        self.substitution.integrand(function, product.table)
    }
}

/// What the density is multiplied by in one integral, and the table that is to give it.
#[derive(Clone, Copy)]
struct Product<'f, 'a> {
    x: Exact<'a>,
    factors: &'f [Exact<'a>],
    table: Table,
}

/// Pieces that together make up a stretch.
type Cover<'a> = Rc<[Piece<'a>]>;

/// A part of the support between two kinks or ends.
struct Stretch<'a> {
    search: Search<'a>,
    covers: RefCell<Vec<Cover<'a>>>,
    failed_searches: Cell<usize>,
}

impl<'a> Stretch<'a> {
    /// The integral of the density times `product`, over the first cover that suits it.
    fn integral(&self, product: Product<'_, 'a>, conditions: &Conditions<'a>) -> Option<Exact<'a>> {
        let read = |cover: &Cover<'a>| {
            let integrands = cover.iter().map(|piece| piece.integrand(product));
            Some((cover.clone(), integrands.collect::<Option<Vec<_>>>()?))
        };
        let known = self.covers.borrow().iter().find_map(read);
        let (cover, integrands) = known.or_else(|| read(&self.new_cover(product)?))?;

        let mut integrals = Vec::with_capacity(cover.len());
        for (piece, integrand) in cover.iter().zip(&integrands) {
            integrals.push(integrand.integral(conditions)?);
            piece.sample.record(integrand);
        }
        Some(product.x.algebra.sum(integrals))
    }

    /// Searches for a cover that suits `product`, and keeps it.
    fn new_cover(&self, product: Product<'_, 'a>) -> Option<Cover<'a>> {
        let failed = self.failed_searches.get();
        let is_exhausted =
            failed == MAX_FAILED_SEARCHES || self.covers.borrow().len() > MAX_SEARCHES;
        if product.table == Table::Basic || is_exhausted {
            return None;
        }

        let suits = |own: &Substitution<'a>| Piece::new(*own).integrand(product).is_some();
        let found = self.search.for_integrand(product.table, &suits);
        self.failed_searches
            .set(failed + usize::from(found.is_none()));
        Some(self.keep(found?))
    }

    fn keep(&self, substitutions: Vec<Substitution<'a>>) -> Cover<'a> {
        let cover: Cover<'a> = substitutions.into_iter().map(Piece::new).collect();
        self.covers.borrow_mut().push(cover.clone());
        cover
    }
}

/// A support in stretches, with the substitutions so far that make the density on each a sum of standard terms.
pub(crate) struct Reduction<'a> {
    x: Exact<'a>,
    stretches: Vec<Stretch<'a>>,
}

impl<'a> Reduction<'a> {
    /// Searches for substitutions into the basic table. It prefers those that also suit the density times each
    /// expected factor. `None` if the support cannot be cut at its kinks.
    pub(crate) fn find(
        density: Exact<'a>,
        expected_factors: &[Exact<'a>],
        axis: Axis<'a>,
    ) -> Option<Self> {
        let x = axis.x;
        let suits_factors = |substitution: &Substitution<'a>| {
            let in_u = |factor: &Exact<'a>| factor.at(x, substitution.x);
            expected_factors
                .iter()
                .all(|factor| substitution.integrand(in_u(factor), Table::Basic).is_some())
        };

        let stretch = |start| Stretch {
            search: Search::from(start),
            covers: RefCell::default(),
            failed_searches: Cell::new(0),
        };
        let stretches: Vec<Stretch<'a>> = smooth_pieces(density, axis)?
            .into_iter()
            .map(stretch)
            .collect();
        for stretch in &stretches {
            match stretch.search.for_density(&suits_factors) {
                Some(substitutions) => stretch.keep(substitutions),
                None => break,
            };
        }
        Some(Self { x, stretches })
    }

    /// Whether the density has been made standard on the whole support.
    pub(crate) fn is_complete(&self) -> bool {
        let is_covered = |stretch: &Stretch<'a>| !stretch.covers.borrow().is_empty();
        self.stretches.iter().all(is_covered)
    }

    /// The integral of the density times the product of `factors`, by the rows of `table`.
    pub(crate) fn integral(
        &self,
        factors: &[Exact<'a>],
        table: Table,
        conditions: &Conditions<'a>,
    ) -> Option<Exact<'a>> {
        let x = self.x;
        let product = Product { x, factors, table };

        conditions.if_found(|needed| {
            let integrals = self
                .stretches
                .iter()
                .map(|stretch| stretch.integral(product, needed));
            Some(x.algebra.sum(integrals.collect::<Option<Vec<_>>>()?))
        })
    }

    /// The last cover of each stretch, which the hardest integrand needed.
    fn last_covers(&self) -> Vec<Cover<'a>> {
        let last = |stretch: &Stretch<'a>| stretch.covers.borrow().last().cloned();
        self.stretches.iter().filter_map(last).collect()
    }

    /// Each piece, as a derivation shows it.
    pub(crate) fn standard_forms(&self) -> Vec<StandardForm> {
        let form = |piece: &Piece<'a>| StandardForm::of(self.x, &piece.substitution, &piece.sample);
        let covers = self.last_covers();
        covers
            .iter()
            .flat_map(|cover| cover.iter())
            .filter_map(form)
            .collect()
    }
}
