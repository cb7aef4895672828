//! The one distribution that a family has at a point, which may be removable or at an end of the ranges.

use std::cmp::Ordering;

use super::leading::{Approach, Limit};
use super::removable::{Filling, divisors};
use crate::definition::domain::Inequality;
use crate::definition::site::Site;
use crate::definition::{Distribution, Variable};
use crate::error::Result;
use crate::expr::{Comparison, Expr, Name};

impl Site<'_> {
    /// The member of `family` at this point, in the same symbols, with no limit left to take. `ends` are the
    /// inequalities that the point meets with equality. `None` if no limit was found at those.
    pub(crate) fn member(
        &self,
        family: &Distribution,
        ends: &[Inequality],
    ) -> Result<Option<Distribution>> {
        let mut member = family.clone();
        if !ends.is_empty() {
            member.density = self.with_end_counts_apart(family);
        }

        let exprs = match &mut member.probabilities {
            Some(list) => list.as_mut_slice(),
            None => std::slice::from_mut(&mut member.density),
        };
        for expr in exprs {
            match self.fill(expr, 0) {
                Filling::Regular(regular) => *expr = regular,
                Filling::Pole(divisor) if ends.is_empty() => {
                    return Err(Filling::undefined(&divisor));
                }
                _ => {}
            }
        }
        if !ends.is_empty() {
            return Ok(Retreat::new(self, ends).distribution(member));
        }
        Ok(Some(Distribution {
            density: self.without_cancellation(&member),
            ..member
        }))
    }

    /// Leaves out each end of the support that has receded to infinity here, as m − s/ξ has where ξ falls to 0.
    pub(super) fn drop_receded_bounds(&self, distribution: &mut Distribution, ends: &[Inequality]) {
        let retreat = Retreat::new(self, ends);
        for variable in &mut distribution.variables {
            for side in 0..2 {
                if retreat.bound(variable, side) == Some(None) {
                    variable.bounds[side] = None;
                }
            }
        }
    }

    /// A factor such as Γ(k + r) has a pole at the first count alone, so that count needs a limit of its own.
    fn with_end_counts_apart(&self, family: &Distribution) -> Expr {
        let [
            Variable {
                name,
                bounds,
                is_discrete: true,
            },
        ] = family.variables.as_slice()
        else {
            return family.density.clone();
        };
        bounds.iter().flatten().map(|bound| self.bind(bound)).fold(
            family.density.clone(),
            |others, end| {
                Expr::branch(
                    &Expr::symbol(name),
                    Comparison::Equal,
                    &end,
                    family.density.replace(name, &end),
                    others,
                )
            },
        )
    }
}

/// The point, moved inside each of its ends by an ε of its own.
struct Retreat<'a> {
    site: &'a Site<'a>,
    approaches: Vec<Approach<'a>>,
    /// The moved value of each symbol that the ends mention.
    values: indexmap::IndexMap<Name, Expr>,
}

impl<'a> Retreat<'a> {
    fn new(site: &'a Site<'a>, ends: &[Inequality]) -> Self {
        let mut retreat = Self {
            site,
            approaches: Vec::new(),
            values: Default::default(),
        };
        let mut moved = Vec::new();
        for excess in ends.iter().map(Inequality::excess) {
            let symbols = excess.symbols();
            for name in &symbols {
                retreat
                    .values
                    .entry(name.clone())
                    .or_insert_with(|| site.bind(&Expr::symbol(name)));
            }

            let inwards = |name: &Name| Some((name.clone(), site.sign(&excess.derivative(name))?));
            let mut directions = symbols
                .iter()
                .filter(|name| !moved.contains(*name))
                .filter_map(inwards);
            if let Some((name, direction)) = directions.find(|(_, direction)| direction.is_ne()) {
                let epsilon = Name::from(format!("#epsilon{}", moved.len()));
                retreat.values[&name] =
                    &retreat.values[&name] + Expr::symbol(&epsilon) * direction as i32;
                retreat.approaches.push(Approach { site, epsilon });
                moved.push(name);
            }
        }
        retreat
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

    fn limit(&self, expr: &Expr) -> Option<Expr> {
        if self.is_directional(expr) {
            return None;
        }
        self.approaches
            .iter()
            .try_fold(self.moved(expr), |expr, approach| {
                approach.finite_limit(&expr)
            })
    }

    fn distribution(&self, mut distribution: Distribution) -> Option<Distribution> {
        match &mut distribution.probabilities {
            Some(list) => *list = list.iter().map(|p| self.limit(p)).collect::<Option<_>>()?,
            None => distribution.density = self.limit(&distribution.density)?,
        }
        for variable in &mut distribution.variables {
            variable.bounds = [self.bound(variable, 0)?, self.bound(variable, 1)?];
        }
        Some(distribution)
    }

    /// An end of the support, which is `Some(None)` where it has receded to infinity.
    fn bound(&self, variable: &Variable, side: usize) -> Option<Option<Expr>> {
        let Some(bound) = &variable.bounds[side] else {
            return Some(None);
        };
        if let Some(limit) = self.limit(bound) {
            return Some(Some(limit));
        }

        let [approach] = self.approaches.as_slice() else {
            return None;
        };
        let Limit::Infinite(direction) = approach.limit(&self.moved(bound))? else {
            return None;
        };
        (self.site.sign(&direction)? == [Ordering::Less, Ordering::Greater][side]).then_some(None)
    }
}
