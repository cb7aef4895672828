//! When a moment converges at an end of the support that moves with the parameters.
//!
//! If the density falls as εᵝ at a distance ε from the end, each score that moves the end grows as 1/ε. So a product
//! of k such scores has an expectation just where β − k > −1. At a kink where β is 0, a score may still grow as εᵞ,
//! and the product then needs kγ > −1.

use super::chart::Density;
use super::pieces::Piece;
use crate::algebra::Exact;
use crate::definition::Approach;
use crate::expr::Expr;
use crate::integrate::exact::Conditions;
use crate::real::Field;

const EPSILON: &str = "#distance";

/// An end at which the density goes as the `power` of the distance.
pub(super) struct MovingEnd<'a> {
    place: Exact<'a>,
    power: Exact<'a>,
    /// Each γ of a score that depends on the parameters, if that power is 0.
    cusps: Vec<Exact<'a>>,
}

/// The moving ends of `pieces` at which the density goes as a power.
pub(super) fn moving_ends<'a>(density: &Density<'a>, pieces: &[Piece<'a>]) -> Vec<MovingEnd<'a>> {
    let algebra = density.algebra;
    algebra.assume(algebra.symbol(EPSILON));
    let approach = Approach {
        site: algebra,
        epsilon: EPSILON.into(),
    };

    let at_end = |place: Exact<'a>, inwards: Exact<'a>| {
        let beside = place.to_expr()? + inwards.to_expr()? * Expr::symbol(EPSILON);
        let formula = density.formula.replace(&density.variable, &beside);
        let order = |expr: &Expr| algebra.import(&approach.order(expr)?).known();
        let power = order(&formula)?;

        let mut cusps = Vec::new();
        if power.is_zero() {
            let slope = algebra
                .import(&formula.log())
                .derivative(algebra.symbol(EPSILON));
            let terms = slope.terms().into_iter().flatten();
            cusps.extend(terms.filter_map(|term| order(&term.to_plain_expr()?)));
            cusps.retain(|cusp| !cusp.is_constant());
        }
        Some(MovingEnd {
            place,
            power,
            cusps,
        })
    };

    let mut ends = Vec::new();
    for piece in pieces {
        let sides = [
            (piece.ends.lower, piece.unit),
            (piece.ends.upper, -piece.unit),
        ];
        for (place, inwards) in sides {
            if let Some(place) = place.filter(|own| own.depends_on(&density.parameters)) {
                ends.extend(at_end(place, inwards));
            }
        }
    }
    ends
}

impl<'a> MovingEnd<'a> {
    /// Whether the expectation of the scores in `parameters` diverges here throughout the ranges. It is not said to if
    /// one of them leaves the end in place, since that score may vanish there.
    pub(super) fn is_proved_divergent(&self, parameters: &[Exact<'a>]) -> bool {
        let excess = self.power - parameters.len() as i32 + 1;
        parameters.iter().all(|own| self.place.depends_on(&[*own]))
            && self.power.strict_sign().is_some_and(|sign| sign.is_ne())
            && excess.sign().is_some_and(|sign| sign.is_le())
    }

    /// Requires what the integral of this `power` of the density needs here, with the scores in `parameters` as factors.
    /// `None` if it diverges throughout the ranges.
    pub(super) fn require(
        &self,
        power: Exact<'a>,
        parameters: &[Exact<'a>],
        conditions: &Conditions<'a>,
    ) -> Option<()> {
        let moving = parameters
            .iter()
            .filter(|own| self.place.depends_on(&[**own]));
        let count = moving.count() as i32;
        if count == 0 {
            return Some(());
        }

        if !self.power.is_zero() {
            conditions.require(self.power * power - count + 1)?;
        }
        self.cusps
            .iter()
            .try_for_each(|cusp| conditions.require(*cusp * count + 1))
    }
}
