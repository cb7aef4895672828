//! Integrands whose integrals are zero in every regular family.

use super::chart::{Cover, Function, Integrand};
use super::ledger::MAX_EXPANSION;
use crate::algebra::Exact;

/// The highest order of the moments that a set of identities is for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Order {
    First,
    Second,
    Third,
}

impl Order {
    pub(super) const ALL: [Self; 3] = [Self::First, Self::Second, Self::Third];

    fn count(self) -> usize {
        self as usize + 1
    }
}

/// What the identities of one family are made from.
pub(super) struct Identities<'a> {
    /// The parameters of the standard density, if its total is 1 whatever they are.
    pub shapes: Vec<Exact<'a>>,
    /// Functions v such that v times the density vanishes at each end, as z does for a scale and 1 for a location.
    pub velocities: Vec<Function<'a>>,
    /// The functions that the scores are made of.
    pub generators: Vec<Function<'a>>,
}

impl<'a> Identities<'a> {
    /// Those of just this `order`.
    pub(super) fn of_order(&self, cover: &Cover<'a>, order: Order) -> Vec<Integrand<'a>> {
        // The ledger would not multiply out the products of longer scores, so they are not worth differentiating.
        let is_short =
            |score: Exact<'a>| score.weight().saturating_pow(order.count() as u32) <= MAX_EXPANSION;
        let mut shapes = self.shapes.clone();
        shapes.retain(|shape| {
            cover
                .sheets
                .iter()
                .all(|own| is_short(own.log_standard.derivative(*shape)))
        });
        let mut generators = self.generators.clone();
        generators.retain(|generator| generator.iter().copied().all(is_short));

        let mut integrands = Vec::new();
        for shapes in multisets(&shapes, order.count()) {
            integrands.push(bartlett(cover, &shapes));
        }
        for generators in multisets(&generators, order.count() - 1) {
            for velocity in &self.velocities {
                integrands.push(stein(cover, velocity, &generators));
            }
        }
        integrands
    }
}

/// Bartlett's identity: the derivative of the total of the standard density q in these `shapes`, ∫ ∂…∂q = 0.
fn bartlett<'a>(cover: &Cover<'a>, shapes: &[&Exact<'a>]) -> Integrand<'a> {
    let mut integrand = cover.integrand(&[]);
    for shape in shapes {
        integrand = derivative(cover, &integrand, |_| **shape);
    }
    integrand
}

/// Stein's identity: integration by parts, ∫ (v f q)′ = 0, where f is the product of `generators`.
fn stein<'a>(
    cover: &Cover<'a>,
    velocity: &Function<'a>,
    generators: &[&Function<'a>],
) -> Integrand<'a> {
    let product = cover.integrand(&[&[velocity], generators].concat());
    derivative(cover, &product, |sheet| cover.sheets[sheet].range.z)
}

/// The derivative of `integrand` times the standard density, over that density. `symbol` is given each sheet.
pub(super) fn derivative<'a>(
    cover: &Cover<'a>,
    integrand: &Integrand<'a>,
    symbol: impl Fn(usize) -> Exact<'a>,
) -> Integrand<'a> {
    let mut products = Vec::new();
    for product in integrand {
        let symbol = symbol(product.sheet);
        for (place, factor) in product.factors.iter().enumerate() {
            if factor.depends_on(&[symbol]) {
                let mut changed = product.clone();
                changed.factors[place] = factor.derivative(symbol);
                products.push(changed);
            }
        }

        let log_density = cover.sheets[product.sheet].log_standard;
        if log_density.depends_on(&[symbol]) {
            let mut longer = product.clone();
            longer.factors.push(log_density.derivative(symbol));
            products.push(longer);
        }
    }
    products
}

/// The ways to choose `count` of `items`, with repeats and in no order.
fn multisets<T>(items: &[T], count: usize) -> Vec<Vec<&T>> {
    if count == 0 {
        return vec![Vec::new()];
    }

    let mut all = Vec::new();
    for (place, first) in items.iter().enumerate() {
        for mut others in multisets(&items[place..], count - 1) {
            others.insert(0, first);
            all.push(others);
        }
    }
    all
}
