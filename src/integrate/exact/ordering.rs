//! Two kinks that may lie in either order, as those of two Laplace densities do.
//!
//! Each order is a case of its own, in which the distance between the kinks is a new positive symbol.

use super::axis::Axis;
use super::conditions::Conditions;
use super::standard::Table;
use super::substitution::{Reduction, Undecided, kinks};
use crate::algebra::{Atom, Exact};
use crate::expr::{Comparison, Func};

/// The symbol for how far apart the kinks are.
const GAP: &str = "#gap";

/// The integral of `density` times `factors`, if all that is undecided among their kinks is one order.
pub(super) fn by_cases<'a>(
    density: Exact<'a>,
    factors: &[Exact<'a>],
    axis: Axis<'a>,
    conditions: &Conditions<'a>,
) -> Option<Exact<'a>> {
    let algebra = axis.x.algebra;
    if !density.parts_in(axis.x).into_iter().any(is_branch) {
        return None;
    }

    let integrand = density * algebra.product(factors.iter().copied());
    let Undecided(distance) = kinks(integrand, axis).err()?;
    let crossing = Crossing::of(distance)?;
    let gap = algebra.symbol(GAP);
    algebra.assume(gap);

    let in_case = |side: i32| {
        let restricted =
            |value: Exact<'a>| value.at(crossing.symbol, crossing.symbol_at(gap, side));
        let axis = Axis {
            lower: axis.lower.map(restricted),
            upper: axis.upper.map(restricted),
            ..axis
        };

        let needed = Conditions::default();
        let value = Reduction::find(restricted(integrand), &[], axis)?.integral(
            &[],
            Table::Special,
            &needed,
        )?;
        for condition in needed.all() {
            conditions.require(condition.at(gap, crossing.gap_on(side)))?;
        }
        Some(value)
    };
    let above = in_case(1)?;
    let below = in_case(-1)?;

    // The logarithms of the normalisers, at least, are the same on both sides.
    let parts = above.separate(&[gap])?;
    let common = algebra.sum(
        parts
            .into_iter()
            .filter(|(part, _)| part.is_one())
            .map(|(_, own)| own),
    );
    let [above, below] = [(above, 1), (below, -1)]
        .map(|(value, side)| (value - common).at(gap, crossing.gap_on(side)));

    let arguments = [
        crossing.symbol - crossing.value,
        algebra.number(0),
        above.known()?,
        below.known()?,
    ];
    (common + algebra.call(Func::If(Comparison::AtLeast), &arguments)).known()
}

fn is_branch(part: Exact<'_>) -> bool {
    matches!(
        part.as_atom(),
        Some(Atom::Call(Func::Sign | Func::If(_), _))
    )
}

/// The two kinks meet where `symbol` has this `value`. A side is 1 above that, and −1 below.
#[derive(Clone, Copy)]
struct Crossing<'a> {
    symbol: Exact<'a>,
    value: Exact<'a>,
}

impl<'a> Crossing<'a> {
    /// By the last symbol in which `distance` is linear, with a slope of known sign.
    fn of(distance: Exact<'a>) -> Option<Self> {
        let names = distance.to_plain_expr()?.symbols();
        names.iter().rev().find_map(|name| {
            let symbol = distance.algebra.symbol(name);
            let [constant, slope] = distance.coefficients(symbol)?[..] else {
                return None;
            };
            slope.sign()?;
            Some(Self {
                symbol,
                value: -constant / slope,
            })
        })
    }

    /// Whether the gap is taken as a ratio, so that a positive symbol is still seen to be positive.
    fn is_scale(self) -> bool {
        self.symbol.is_positive() && self.value.is_positive()
    }

    fn symbol_at(self, gap: Exact<'a>, side: i32) -> Exact<'a> {
        if self.is_scale() {
            self.value * (gap + 1).powi(side)
        } else {
            self.value + gap * side
        }
    }

    /// The inverse of [`Self::symbol_at`]. A difference is written alike on both sides, so that the cases can merge.
    fn gap_on(self, side: i32) -> Exact<'a> {
        if self.is_scale() {
            (self.symbol / self.value).powi(side) - 1
        } else {
            (self.symbol - self.value).unsplit_abs()
        }
    }
}
