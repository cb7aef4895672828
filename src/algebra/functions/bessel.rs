//! The modified Bessel functions and their derivatives in the order, reduced to two neighbouring orders by their
//! recurrence.

use crate::algebra::exact::Exact;
use crate::expr::functions::MultiIndex;
use crate::expr::{Func, rational};
use crate::real::{Field, Rational};

/// An order is moved by at most this many steps.
const MAX_STEPS: i32 = 20;

/// The function and its derivatives in the order, at two orders that differ by one.
struct Neighbours<'a> {
    lower: Vec<Exact<'a>>,
    upper: Vec<Exact<'a>>,
}

impl<'a> Exact<'a> {
    /// I, K or one of their derivatives at this argument, in terms of two orders ν and ν + 1.
    pub(super) fn bessel(self, call: Func, order: Self) -> Self {
        let (function, index) = call.split();
        let count = index.order();
        let is_first_kind = function == Func::BesselI;

        let is_even_in_order = !is_first_kind || (count == 0 && order.as_integer().is_some());
        if is_even_in_order && order.form().number < Rational::ZERO {
            return self.bessel(call, -order) * if count % 2 == 0 { 1 } else { -1 };
        }
        if self.is_zero() {
            return if is_first_kind && (count == 0 || order.is_positive()) {
                self.pow(order)
            } else {
                self.algebra.undefined()
            };
        }

        let steps = self.steps_from_base(function, order);
        let base = order - steps;
        let mut pair = self.bessel_at_base(function, base, count);
        for k in 0..steps {
            let gap = self.bessel_gap(function, base + (k + 1), &pair.upper);
            let next = pair.lower.iter().zip(gap).map(|(lower, gap)| *lower + gap);
            pair = Neighbours {
                upper: next.collect(),
                lower: pair.upper,
            };
        }
        for k in 0..-steps {
            let gap = self.bessel_gap(function, base - k, &pair.lower);
            let next = pair.upper.iter().zip(gap).map(|(upper, gap)| *upper - gap);
            pair = Neighbours {
                lower: next.collect(),
                upper: pair.lower,
            };
        }
        pair.lower[count]
    }

    /// f(ν + 1) − f(ν − 1), which is −2ν f(ν)/x for I and 2ν f(ν)/x for K (DLMF 10.29.1), and its derivatives in ν.
    /// `at_order` has those of f(ν).
    fn bessel_gap(self, function: Func, order: Self, at_order: &[Self]) -> Vec<Self> {
        let weight = self
            .algebra
            .number(if function == Func::BesselI { -2 } else { 2 })
            / self;
        let by_leibniz = |count: usize| match count {
            0 => order * at_order[0],
            _ => order * at_order[count] + at_order[count - 1] * count as i32,
        };
        (0..at_order.len())
            .map(|count| weight * by_leibniz(count))
            .collect()
    }

    /// How far `order` lies above the ν of the two orders that stand for all those a whole number from it.
    ///
    /// A number's ν lies in [0, 1). Otherwise the first order that is met is one of the two, since a density that is
    /// a sum of atoms has scores with that sum below the line.
    fn steps_from_base(self, function: Func, order: Self) -> i32 {
        let Some(whole) = order.whole_part(MAX_STEPS) else {
            return 0;
        };
        if order.as_number().is_some() {
            return whole;
        }

        let key = (function, (order - whole).canonical().id);
        let mut tables = self.algebra.tables.borrow_mut();
        let first_base = if whole == 1 { 0 } else { whole };
        whole - *tables.bessel_bases.entry(key).or_insert(first_base)
    }

    /// The function and `count` derivatives at `order` and at `order + 1`, from which the recurrence starts.
    fn bessel_at_base(self, function: Func, order: Self, count: usize) -> Neighbours<'a> {
        let algebra = self.algebra;
        let is_second_kind = function == Func::BesselK;
        let mut pair = Neighbours {
            lower: Vec::new(),
            upper: Vec::new(),
        };

        let mut index = MultiIndex::default();
        for k in 0..=count {
            let atom = |order: Self| algebra.call_atom(function.with_index(index), &[order, self]);
            let is_odd = k % 2 == 1;

            // K is even in its order, which ties the orders 1 and −1, and 1/2 and −1/2.
            if is_second_kind && order.is_zero() && is_odd {
                pair.lower.push(order);
                pair.upper
                    .push(self.bessel_gap(function, order, &pair.lower)[k] / 2);
            } else if is_second_kind && order.as_number() == Some(rational(1, 2)) {
                let value = match k {
                    0 => (algebra.pi() / (self * 2)).sqrt() * (-self).exp(),
                    _ => atom(order),
                };
                pair.lower.push(value);
                let mirrored = if is_odd { -value } else { value };
                pair.upper
                    .push(mirrored + self.bessel_gap(function, order, &pair.lower)[k]);
            } else {
                pair.lower.push(atom(order));
                pair.upper.push(atom(order + 1));
            }
            index = index.raised(0);
        }
        pair
    }
}
