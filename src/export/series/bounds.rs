//! Where a series converges, and how large its remainder is there.
//!
//! Each step that composes a function with a series needs that series to be small. So each of its terms is bounded,
//! as in |z·t| ≤ ½, and these bounds make up the [`Region`]. No term is offset against another, here or in the
//! remainder, so a coefficient that happens to vanish at a point hides nothing.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use super::atoms::VARIABLE;
use super::laurent::Series;
use super::polynomial::{Monomial, Power};
use crate::real::Real;

/// A bound is left out if the others imply it up to this factor for each order of t, as a logarithm.
const LOG2_SLACK: f64 = 0.6;
/// A bound is sought as a power of one other, times up to this many more.
const SEARCH_STEPS: i64 = 2;
/// How many coefficients show the growth of a series.
pub(super) const TELLING_ORDERS: usize = 3;
/// A series with more bounds, or more terms in its remainder, is no use in code.
const MAX_BOUNDS: usize = 20;
const MAX_MAJORANT_TERMS: usize = 48;
/// A term of a remainder stays apart if it would make another more than 2^this times as large.
const MAX_LOG2_SHARE: f64 = 5.0;

/// log₂ of the share of a series that its unknown terms may have. It is 10⁻¹².
const LOG2_UNKNOWN_SHARE: f64 = -40.0;

/// A monomial that has a power of t, with the base-2 logarithm of a number.
#[derive(Clone, Debug)]
pub(super) struct Sized {
    pub monomial: Monomial,
    pub log2: f64,
}

/// The terms of `series` that show how it grows, each with its power of t and the size of its number.
///
/// Those are the terms of its first few coefficients. A later term counts if it has the same atoms to the same powers
/// as one of those, or an atom to a power beyond any before it. The rest are taken for products of earlier ones.
pub(super) fn telling_terms(series: &Series) -> Vec<Sized> {
    let mut monomials = FxHashSet::default();
    let mut seen: FxHashMap<_, RangeInclusive<i64>> = FxHashMap::default();
    let mut found = Vec::new();

    for (index, (order, coefficient)) in series.orders().enumerate() {
        let is_beyond = |power: &Power| {
            !seen
                .get(&power.atom)
                .is_some_and(|range| range.contains(&power.exponent))
        };
        for term in coefficient.terms() {
            let is_new = term.monomial.powers().iter().any(is_beyond);
            if index < TELLING_ORDERS || is_new || monomials.contains(&term.monomial) {
                monomials.insert(&term.monomial);
                found.push(Sized {
                    monomial: term.monomial.times(&Monomial::of(VARIABLE, order)),
                    log2: term.number.log2_size().max(term.number.log2_radius()),
                });
            }
        }

        for power in coefficient
            .terms()
            .iter()
            .flat_map(|term| term.monomial.powers())
        {
            let range = seen.entry(power.atom).or_insert(0..=0);
            *range = power.exponent.min(*range.start())..=power.exponent.max(*range.end());
        }
    }
    found
}

/// Bounds on the magnitudes of monomials.
#[derive(Clone, Debug, Default)]
pub(super) struct Region {
    /// log₂ of the bound on |t|.
    pub log2_radius: f64,
    /// Their order is that of the power of t, which is the first atom.
    others: BTreeMap<Monomial, f64>,
    /// The bounds on high powers of t alone, by the power. They count in the radius too.
    sparse: BTreeMap<i64, f64>,
}

impl Region {
    pub(super) fn bound(&mut self, monomial: Monomial, log2: f64) {
        if monomial.without(VARIABLE).is_one() {
            let order = monomial.exponent(VARIABLE);
            if order >= TELLING_ORDERS as i64 {
                let known = self.sparse.entry(order).or_insert(log2);
                *known = known.min(log2);
            }
            self.log2_radius = self
                .log2_radius
                .min(log2 / monomial.exponent(VARIABLE) as f64);
        } else {
            let known = self.others.entry(monomial).or_insert(log2);
            *known = known.min(log2);
        }
    }

    /// Keeps each term of `offset`, which starts at a positive order, below `limit`.
    pub(super) fn keep_below(&mut self, offset: &Series, limit: f64) {
        for term in telling_terms(offset) {
            self.bound(term.monomial, limit.log2() - term.log2);
        }
    }

    /// Further bounds, under which the terms beyond those that were found are negligible.
    ///
    /// The known terms need not show them: exp(−(c·t)⁸) is 1 to the seventh order. But each step kept `length` orders,
    /// so what it left out is of the size of a bounded monomial, over its bound, to the power that reaches that order.
    /// Poles that cancel then magnify that by the `lost` orders of t. `essential` are the region's own bounds.
    pub(super) fn beyond_known_terms(
        &self,
        essential: &[Sized],
        length: i64,
        lost: i64,
    ) -> Vec<Sized> {
        // A power of t is of concern if it sets the radius, and is no mere later term of a series that is dense.
        let sparse = self
            .sparse
            .iter()
            .filter(|(order, log2)| **log2 / **order as f64 <= self.log2_radius);
        let sparse = sparse.map(|(order, log2)| Sized {
            monomial: Monomial::of(VARIABLE, *order),
            log2: *log2,
        });

        let first_unknown = |bound: Sized| {
            let order = bound.monomial.exponent(VARIABLE).max(1);
            let power = (length + order - 1) / order;
            Sized {
                monomial: bound
                    .monomial
                    .pow(power)
                    .times(&Monomial::of(VARIABLE, -lost)),
                log2: bound.log2 * power as f64 + LOG2_UNKNOWN_SHARE,
            }
        };
        essential[1..]
            .iter()
            .cloned()
            .chain(sparse)
            .map(first_unknown)
            .collect()
    }

    /// The bounds that do not follow from the rest. The first is the radius. `None` if there are too many.
    pub(super) fn essential(&self) -> Option<Vec<Sized>> {
        let mut kept = vec![Sized {
            monomial: Monomial::of(VARIABLE, 1),
            log2: self.log2_radius,
        }];
        let mut products = Products::of(&kept);
        for (monomial, &log2) in &self.others {
            let slack = LOG2_SLACK * monomial.exponent(VARIABLE) as f64;
            if products.bound(monomial, SEARCH_STEPS) > log2 + slack {
                let monomial = monomial.clone();
                kept.push(Sized { monomial, log2 });
                products = Products::of(&kept);
            }
            if kept.len() > MAX_BOUNDS {
                return None;
            }
        }

        for index in (1..kept.len()).rev() {
            let is_implied = |mean: Mean| {
                let implied = mean.weight * kept[mean.first].log2
                    + (1.0 - mean.weight) * kept[mean.second].log2;
                implied <= kept[index].log2 + LOG2_SLACK
            };
            if means(&kept, index).any(is_implied) {
                kept.remove(index);
            }
        }
        Some(kept)
    }
}

/// Few terms whose magnitudes add up to at least those of `terms`, within the `bounds`. `None` if it takes too many.
pub(super) fn majorant(terms: Vec<Sized>, bounds: &[Sized]) -> Option<Vec<Sized>> {
    let mut products = Products::of(bounds);
    let mut kept: Vec<Sized> = Vec::new();

    for term in terms {
        // A term joins the earlier one of which it is the least multiple.
        let share = |earlier: &Sized| {
            let quotient = term.monomial.over(&earlier.monomial);
            term.log2 + products.bound(&quotient, 1) - earlier.log2
        };
        let shares = kept.iter().map(share).enumerate();
        match shares.min_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((index, share)) if share < MAX_LOG2_SHARE => {
                kept[index].log2 += (1.0 + share.exp2()).log2()
            }
            _ if kept.len() == MAX_MAJORANT_TERMS => return None,
            _ => kept.push(term),
        }
    }

    // A weighted geometric mean is at most the arithmetic one.
    for index in (0..kept.len()).rev() {
        let Some(mean) = means(&kept, index).next() else {
            continue;
        };
        let log2 = kept[index].log2;
        for (end, weight) in [(mean.first, mean.weight), (mean.second, 1.0 - mean.weight)] {
            kept[end].log2 += (1.0 + weight * (log2 - kept[end].log2).exp2()).log2();
        }
        kept.remove(index);
    }
    Some(kept)
}

/// The least bound on a monomial as a product of bounded ones.
struct Products {
    factors: Vec<Sized>,
    known: FxHashMap<Monomial, f64>,
}

impl Products {
    fn of(factors: &[Sized]) -> Self {
        Self {
            factors: factors.to_vec(),
            known: FxHashMap::from_iter([(Monomial::default(), 0.0)]),
        }
    }

    /// Its logarithm, which is ∞ if none was found. The search is `steps` factors deep, and then tries single powers.
    fn bound(&mut self, monomial: &Monomial, steps: i64) -> f64 {
        if let Some(bound) = self.known.get(monomial) {
            return *bound;
        }
        let order = monomial.exponent(VARIABLE);
        if order <= 0 {
            return f64::INFINITY;
        }

        let mut least = f64::INFINITY;
        for index in 0..self.factors.len() {
            let factor = &self.factors[index];
            let count = order / factor.monomial.exponent(VARIABLE);
            let log2 = factor.log2;

            if factor.monomial.pow(count) == *monomial {
                least = least.min(log2 * count as f64);
            } else if steps > 0 && count > 0 {
                let rest = monomial.over(&factor.monomial);
                least = least.min(log2 + self.bound(&rest, steps - 1));
            }
        }
        self.known.insert(monomial.clone(), least);
        least
    }
}

/// first^`weight` · second^(1 − `weight`), where the two are places in a list.
struct Mean {
    first: usize,
    second: usize,
    weight: f64,
}

/// The ways in which the monomial at `index` is a weighted geometric mean of two others.
fn means(list: &[Sized], index: usize) -> impl Iterator<Item = Mean> {
    let count = list.len();
    let pairs =
        (0..count).flat_map(move |first| (first + 1..count).map(move |second| (first, second)));
    pairs.filter_map(move |(first, second)| {
        let is_within = |power: &Power| {
            let ends = [first, second].map(|end| list[end].monomial.exponent(power.atom));
            (ends[0].min(ends[1])..=ends[0].max(ends[1])).contains(&power.exponent)
        };
        if !list[index].monomial.powers().iter().all(is_within) {
            return None;
        }

        let whole = list[first].monomial.over(&list[second].monomial);
        let part = list[index].monomial.over(&list[second].monomial);
        let leading = whole.powers().first()?;
        let own = part.exponent(leading.atom);

        let weight = own as f64 / leading.exponent as f64;
        let is_between =
            weight > 0.0 && weight < 1.0 && part.pow(leading.exponent) == whole.pow(own);
        is_between.then_some(Mean {
            first,
            second,
            weight,
        })
    })
}
