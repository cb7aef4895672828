//! When a moment converges at an end of the support that moves with the parameters.
//!
//! If the density falls as εᵝ at a distance ε from the end, each score that moves the end grows as 1/ε. So a product
//! of k such scores has an expectation just where β − k > −1.

use super::chart::Density;
use super::pieces::Piece;
use crate::algebra::Exact;
use crate::definition::Approach;
use crate::expr::Expr;
use crate::integrate::exact::Conditions;
use crate::real::Field;

const EPSILON: &str = "#distance";

/// An end at which the density falls as the `power` of the distance.
pub(super) struct MovingEnd<'a> {
    place: Exact<'a>,
    power: Exact<'a>,
}

/// The moving ends of `pieces` at which the density vanishes as a power, or has a pole.
pub(super) fn moving_ends<'a>(density: &Density<'a>, pieces: &[Piece<'a>]) -> Vec<MovingEnd<'a>> {
    let algebra = density.algebra;
    algebra.assume(algebra.symbol(EPSILON));
    let approach = Approach {
        site: algebra,
        epsilon: EPSILON.into(),
    };

    let at_end = |place: Exact<'a>, inwards: Exact<'a>| {
        let beside = place.to_expr()? + inwards.to_expr()? * Expr::symbol(EPSILON);
        let power = approach.order(&density.formula.replace(&density.variable, &beside))?;
        let power = algebra.import(&power).known()?;
        (!power.is_zero()).then_some(MovingEnd { place, power })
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
            && self.power.strict_sign().is_some()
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
        match moving.count() as i32 {
            0 => Some(()),
            count => conditions.require(self.power * power - count + 1),
        }
    }
}
