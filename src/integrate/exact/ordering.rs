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
    if density.has_only(axis.x, &|atom| {
        !matches!(atom, Atom::Call(Func::Sign | Func::If(_), _))
    }) {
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

    crossing.join(gap, above, below).known()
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

    /// The inverse of [`Self::symbol_at`].
    fn gap_on(self, side: i32) -> Exact<'a> {
        if self.is_scale() {
            (self.symbol / self.value).powi(side) - 1
        } else {
            (self.symbol - self.value) * side
        }
    }

    /// One formula from those on the two sides, which are functions of `gap`.
    fn join(self, gap: Exact<'a>, above: Exact<'a>, below: Exact<'a>) -> Exact<'a> {
        let algebra = gap.algebra;
        let zero = algebra.number(0);
        let offset = self.symbol - self.value;
        let at_crossing = above.at(gap, zero);

        if self.is_scale() || !at_crossing.equals(below.at(gap, zero)) {
            let on = |value: Exact<'a>, side: i32| value.at(gap, self.gap_on(side));
            let arguments = [offset, zero, on(above, 1), on(below, -1)];
            return algebra.call(Func::If(Comparison::AtLeast), &arguments);
        }

        // These are kept as atoms, since the result is only to be written. As signs they would fail at the crossing.
        if above.equals(below) {
            return above.at(gap, algebra.call_atom(Func::Abs, &[offset]));
        }
        let positive_part = |value: Exact<'a>| algebra.call_atom(Func::Max, &[value, zero]);
        above.at(gap, positive_part(offset)) + below.at(gap, positive_part(-offset)) - at_crossing
    }
}
