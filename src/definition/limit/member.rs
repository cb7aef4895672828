//! The one distribution that a family has at a point, which may be removable or at an end of the ranges.

use std::cmp::Ordering;

use indexmap::IndexMap;

use super::divisors::divisors;
use super::leading::{Approach, Limit};
use super::removable::{Filling, undefined};
use crate::definition::distribution::Distribution;
use crate::definition::site::Site;
use crate::error::Result;
use crate::expr::{Condition, Expr, Name};

/// The sign of the infinity to which the lower and the upper end of a support can recede.
const OUTWARDS: [Ordering; 2] = [Ordering::Less, Ordering::Greater];

impl Site<'_> {
    /// The member of `family` at this point, in the same symbols, with no limit left to take. `ends` are the
    /// inequalities that the point meets with equality. `None` if no limit was found at those.
    pub(crate) fn member(
        &self,
        family: &Distribution,
        ends: &[Condition],
    ) -> Result<Option<Distribution>> {
        let is_interior = ends.is_empty();
        let mut member = family.clone();
        if !is_interior {
            member.density = self.with_end_counts_apart(family);
        }

        for formula in member.formulas_mut() {
            match self.fill(formula, 0) {
                Filling::Regular(regular) => *formula = regular,
                Filling::Pole(divisor) if is_interior => return Err(undefined(&divisor)),
                // At an end, the limit from inside may still exist.
                Filling::Pole(_) | Filling::Unknown => {}
            }
        }

        if !is_interior {
            return Ok(FromInside::new(self, ends).distribution(member));
        }
        member.density = self.without_cancellation(&member);
        Ok(Some(member))
    }

    /// Leaves out each end of the support that has receded to infinity here, as m − s/ξ has where ξ falls to 0.
    pub(super) fn drop_receded_bounds(&self, distribution: &mut Distribution, ends: &[Condition]) {
        let from_inside = FromInside::new(self, ends);
        for variable in &mut distribution.variables {
            for (bound, outwards) in variable.bounds.iter_mut().zip(OUTWARDS) {
                bound.take_if(|bound| {
                    matches!(from_inside.end(bound, outwards), Some(End::Receded))
                });
            }
        }
    }

    /// The mass function of one count k, with each finite end of its support as a case of its own. As r → 0, Γ(k + r)
    /// has a pole at k = 0 alone, so that count needs its own limit.
    fn with_end_counts_apart(&self, family: &Distribution) -> Expr {
        let mut density = family.density.clone();
        if let [count] = family.variables.as_slice()
            && count.is_discrete
        {
            for end in count.ends().map(|end| self.bind(end)) {
                let at_end = family.density.replace(&count.name, &end);
                density = Expr::symbol(&count.name)
                    .equal_to(end)
                    .if_else(at_end, density);
            }
        }
        density
    }
}

/// The limit of an end of the support.
enum End {
    At(Expr),
    /// It has gone to infinity.
    Receded,
}

/// Limits as a point on the boundary is approached from inside: it is moved off each end by an ε of its own.
struct FromInside<'a> {
    site: &'a Site<'a>,
    /// One for each ε, in the order in which they fall to zero.
    approaches: Vec<Approach<'a>>,
    /// The moved value of each symbol that the ends mention.
    values: IndexMap<Name, Expr>,
}

impl<'a> FromInside<'a> {
    fn new(site: &'a Site<'a>, ends: &[Condition]) -> Self {
        let mut approaches = Vec::new();
        let mut values: IndexMap<Name, Expr> = IndexMap::new();
        let mut moved = Vec::new();

        for excess in ends.iter().map(Condition::excess) {
            let symbols = excess.symbols();
            for name in &symbols {
                let value = || site.bind(&Expr::symbol(name));
                values.entry(name.clone()).or_insert_with(value);
            }

            // The first symbol that has not moved yet, and that raises the excess by moving one way or the other.
            for name in symbols {
                if !moved.contains(&name)
                    && let Some(inwards) = site.strict_sign(&excess.derivative_or_undefined(&name))
                {
                    let epsilon = Name::from(format!("#epsilon{}", moved.len()));
                    values[&name] += Expr::symbol(&epsilon) * inwards as i32;
                    approaches.push(Approach { site, epsilon });
                    moved.push(name);
                    break;
                }
            }
        }

        Self {
            site,
            approaches,
            values,
        }
    }

    fn moved(&self, expr: &Expr) -> Expr {
        expr.substitute(|name| self.values.get(name).cloned())
    }

    /// Whether the limit may depend on the direction of approach, as that of p/(p + q) does.
    fn is_directional(&self, expr: &Expr) -> bool {
        divisors(expr).iter().any(|divisor| {
            let moved = self.moved(divisor);
            let directions = self
                .approaches
                .iter()
                .filter(|approach| moved.mentions(&approach.epsilon));
            directions.count() > 1 && self.site.vanishes(divisor)
        })
    }

    /// The limit as one ε after another falls to zero, if it is finite.
    fn limit(&self, expr: &Expr) -> Option<Expr> {
        if self.is_directional(expr) {
            return None;
        }

        let mut limit = self.moved(expr);
        for approach in &self.approaches {
            limit = approach.finite_limit(&limit)?;
        }
        Some(limit)
    }

    fn distribution(&self, mut distribution: Distribution) -> Option<Distribution> {
        for formula in distribution.formulas_mut() {
            *formula = self.limit(formula)?;
        }

        for variable in &mut distribution.variables {
            for (bound, outwards) in variable.bounds.iter_mut().zip(OUTWARDS) {
                if let Some(finite) = bound.take()
                    && let End::At(limit) = self.end(&finite, outwards)?
                {
                    *bound = Some(limit);
                }
            }
        }
        Some(distribution)
    }

    /// The limit of an end of the support, which may recede only to the infinity whose sign is `outwards`.
    fn end(&self, bound: &Expr, outwards: Ordering) -> Option<End> {
        if let Some(limit) = self.limit(bound) {
            return Some(End::At(limit));
        }

        let [approach] = self.approaches.as_slice() else {
            return None;
        };
        let Limit::Infinite(direction) = approach.limit(&self.moved(bound))? else {
            return None;
        };
        (self.site.sign(&direction)? == outwards).then_some(End::Receded)
    }
}
