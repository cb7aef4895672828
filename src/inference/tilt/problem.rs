//! A distribution and its constraints, made ready for any values of their symbols.

use std::cmp::Ordering;

use nalgebra::DVector;

use super::cumulants::{CumulantFunction, Cumulants, SymbolValues};
use super::feasibility::Feasibility;
use crate::definition::Distribution;
use crate::error::{Error, Result};
use crate::expr::{Comparison, Condition, Expr, Func, Name, Node};
use crate::inference::point::along_axis;
use crate::inference::precision::Precision;

/// Each pair of constraints needs an integral for its covariance.
const MAX_CONSTRAINTS: usize = 16;

/// The tilts of one distribution, by statistics whose means are to be zero or of one sign.
pub(crate) struct Tilt {
    pub(super) cumulants: CumulantFunction,
    pub(super) feasibility: Feasibility,
    /// How the mean of each statistic is to compare with zero.
    comparisons: Vec<Comparison>,
}

/// The left side less the right, without the log(exp(…)) that a likelihood ratio has for a log density.
fn statistic(constraint: &Condition) -> Expr {
    let difference = &constraint.left - &constraint.right;
    difference.rewrite(&mut |part| match part.node() {
        Node::Call(Func::Log, outer) if let Node::Call(Func::Exp, inner) = outer[0].node() => {
            inner[0].clone()
        }
        _ => part,
    })
}

impl Tilt {
    /// The density and the constraints may use `names`.
    pub(crate) fn new(
        distribution: &Distribution,
        constraints: &[Condition],
        names: &[Name],
    ) -> Result<Self> {
        if !(1..=MAX_CONSTRAINTS).contains(&constraints.len()) {
            return Err(Error::limit(format!(
                "a projection takes from 1 to {MAX_CONSTRAINTS} constraints"
            )));
        }

        let statistics: Vec<Expr> = constraints.iter().map(statistic).collect();
        let multipliers: Vec<Name> = (0..constraints.len())
            .map(|index| format!("#t{index}").into())
            .collect();
        Ok(Self {
            cumulants: CumulantFunction::new(distribution, &statistics, &multipliers, names)?,
            feasibility: Feasibility::new(distribution, &statistics, &multipliers, names),
            comparisons: constraints.iter().map(|own| own.comparison).collect(),
        })
    }

    /// The number of constraints.
    pub(super) fn count(&self) -> usize {
        self.comparisons.len()
    }

    /// The cumulants before any tilt, and the precision that they needed.
    pub(super) fn untilted(&self, symbols: &impl SymbolValues) -> Result<(Cumulants, Precision)> {
        let zero = DVector::zeros(self.count());
        let attempt = |precision| Ok((self.cumulants.at(&zero, symbols, precision)?, precision));

        attempt(Precision::Double).or_else(|error: Error| match error.cause() {
            // Nothing is known of why it failed, so more digits may help.
            None => attempt(Precision::Raised),
            Some(_) => Err(error),
        })
    }

    /// The means and covariances of the statistics under the distribution itself.
    pub(crate) fn untilted_cumulants(&self, symbols: &impl SymbolValues) -> Result<Cumulants> {
        let (cumulants, _) = self.untilted(symbols)?;
        Ok(cumulants)
    }

    /// Whether a multiplier with the sign of `t` is ruled out, since it would push an inequality's mean the wrong way.
    pub(super) fn forbids(&self, index: usize, t: f64) -> bool {
        let comparison = self.comparisons[index];
        let push = if t > 0.0 {
            Ordering::Greater
        } else {
            Ordering::Less
        };
        comparison != Comparison::Equal && t != 0.0 && !comparison.holds(push)
    }

    /// Each allowed tilt by one statistic alone, with a multiplier of ±1.
    pub(super) fn unit_tilts(&self) -> Vec<DVector<f64>> {
        let mut tilts = Vec::new();
        for axis in 0..self.count() {
            for sign in [-1.0, 1.0] {
                if !self.forbids(axis, sign) {
                    tilts.push(along_axis(self.count(), axis, sign));
                }
            }
        }
        tilts
    }

    /// Whether there is one constraint, which allows a tilt of this sign, and no such tilt can be normalised.
    pub(super) fn is_heavy_towards(&self, sign: f64, symbols: &impl SymbolValues) -> bool {
        let t = DVector::from_element(1, sign);
        self.count() == 1 && !self.forbids(0, sign) && self.feasibility.has_heavy_tail(&t, symbols)
    }
}
