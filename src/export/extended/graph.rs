//! Formulas as a graph of the library's calls, in which each distinct call is made once.

use std::cmp::Ordering;

use dashu_base::{Abs, BitTest};
use dashu_int::UBig;
use rustc_hash::FxHashMap;

use super::functions::{Spelling, spelling};
use crate::export::routine::TOLERANCE;
use crate::expr::{Comparison, Constant, Expr, Name, Node, rational};
use crate::real::Rational;

/// The bits of one digit of a wide number. A whole factor or divisor of that many has a quicker operation.
const DIGIT_BITS: usize = 25;
/// A long whole number is put together from pieces of two digits, which doubles hold.
const PIECE_BITS: usize = 2 * DIGIT_BITS;
/// This many pieces fill a wide number, however short the first is.
const MAX_PIECES: usize = 6;

/// The place of an operation in its graph, which is after those of its operands.
pub(super) type Id = usize;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Operation {
    Input(Name),
    /// The bits of a double.
    Float(u64),
    Call(&'static str, Vec<Id>),
    SumOverRows(Id),
}

impl Operation {
    pub(super) fn operands(&self) -> &[Id] {
        match self {
            Self::Input(_) | Self::Float(_) => &[],
            Self::Call(_, operands) => operands,
            Self::SumOverRows(term) => std::slice::from_ref(term),
        }
    }
}

#[derive(Default)]
pub(super) struct Graph {
    operations: Vec<Operation>,
    places: FxHashMap<Operation, Id>,
    /// The wide number that each formula so far comes to.
    values: FxHashMap<Expr, Id>,
}

impl Graph {
    pub(super) fn operations(&self) -> &[Operation] {
        &self.operations
    }

    /// `entry` as a double, which is NaN unless it is accurate.
    pub(super) fn result(&mut self, entry: &Expr, scale: &Expr) -> Id {
        if entry.is_zero() {
            return self.float(0.0);
        }

        let operands = [self.value(entry), self.value(scale), self.float(TOLERANCE)];
        self.call("wide_result", &operands)
    }

    /// The wide number that `formula` comes to. It is found without recursion, since a formula may be deep.
    fn value(&mut self, formula: &Expr) -> Id {
        let mut pending = vec![formula.clone()];
        while let Some(expr) = pending.pop() {
            if self.values.contains_key(&expr) {
                continue;
            }

            let spelling = spelling(&expr);
            let parts = match &spelling {
                Some(Spelling::Formula(equal)) => std::slice::from_ref(equal),
                Some(Spelling::Call(_, arguments)) => arguments,
                _ => expr.children(),
            };
            let missing: Vec<Expr> = parts
                .iter()
                .rev()
                .filter(|part| !self.values.contains_key(part))
                .cloned()
                .collect();

            if missing.is_empty() {
                let value = match spelling {
                    Some(spelling) => self.spelt(spelling, expr.children()),
                    None => self.combine(&expr),
                };
                self.values.insert(expr, value);
            } else {
                pending.push(expr);
                pending.extend(missing);
            }
        }
        self.values[formula]
    }

    /// The value of `expr`, whose parts have theirs.
    fn combine(&mut self, expr: &Expr) -> Id {
        match expr.node() {
            Node::Number(number) => self.number(number.rational()),
            Node::Symbol(name) => {
                let input = self.intern(Operation::Input(name.clone()));
                self.call("wide", &[input])
            }
            Node::Constant(Constant::Pi) => self.call("wide_pi", &[]),
            Node::Constant(Constant::EulerGamma) => self.call("wide_euler_gamma", &[]),
            Node::Constant(Constant::Infinity) => {
                let side = self.float(1.0);
                self.call("wide_infinity", &[side])
            }
            Node::Sum(terms) => self.sum(terms),
            Node::Product(_) | Node::Power(_) => self.product(expr.factors()),
            Node::Call(..) | Node::Binder(..) => {
                let unknown = self.float(f64::NAN);
                self.call("wide", &[unknown])
            }
        }
    }

    fn sum(&mut self, terms: &[Expr]) -> Id {
        let mut total = self.values[&terms[0]];
        for term in &terms[1..] {
            let value = self.values[term];
            total = match self.operations[value].clone() {
                Operation::Call("wide_neg", size) => self.call("wide_sub", &[total, size[0]]),
                _ => self.call("wide_add", &[total, value]),
            };
        }
        total
    }

    /// A product with at most one division. The coefficient comes last, so that terms share their first factors.
    fn product(&mut self, factors: &[Expr]) -> Id {
        let mut coefficient = Rational::ONE;
        let mut above = None;
        let mut below = None;

        for factor in factors {
            let (side, value) = match factor.node() {
                Node::Number(number) => {
                    coefficient *= number.rational();
                    continue;
                }
                Node::Power([base, exponent]) => match exponent.as_number() {
                    Some(power) if exponent.looks_negative() => {
                        (&mut below, self.power(self.values[base], &-power))
                    }
                    Some(power) => (&mut above, self.power(self.values[base], power)),
                    None => {
                        let operands = [self.values[base], self.values[exponent]];
                        (&mut above, self.call("wide_pow", &operands))
                    }
                },
                _ => (&mut above, self.values[factor]),
            };
            *side = Some(match *side {
                Some(earlier) => self.call("wide_mul", &[earlier, value]),
                None => value,
            });
        }

        let is_negative = coefficient < Rational::ZERO;
        let (numerator, denominator) = coefficient.abs().into_parts();
        let numerator = numerator.into_parts().1;

        let mut size = match above {
            Some(above) => self.scaled(above, &numerator, "wide_times", "wide_mul"),
            None => self.whole_number(&numerator),
        };
        if let Some(below) = below {
            size = self.call("wide_div", &[size, below]);
        }
        size = self.scaled(size, &denominator, "wide_over", "wide_div");

        if is_negative {
            self.call("wide_neg", &[size])
        } else {
            size
        }
    }

    /// `value` and `whole` under an operation that has one function for a single digit, and one for any number.
    fn scaled(&mut self, value: Id, whole: &UBig, short: &'static str, long: &'static str) -> Id {
        if whole.is_one() {
            value
        } else if whole.bit_len() <= DIGIT_BITS {
            let digit = self.float(whole.to_f64().value());
            self.call(short, &[value, digit])
        } else {
            let whole = self.whole_number(whole);
            self.call(long, &[value, whole])
        }
    }

    /// `base` to a positive power.
    fn power(&mut self, base: Id, exponent: &Rational) -> Id {
        let twice = exponent * rational(2, 1);
        if !twice.is_int() || twice.numerator().bit_len() > PIECE_BITS {
            let exponent = self.number(exponent);
            return self.call("wide_pow", &[base, exponent]);
        }

        let root = if exponent.is_int() {
            base
        } else {
            self.call("wide_sqrt", &[base])
        };
        match exponent.numerator().to_f64().value() {
            1.0 => root,
            2.0 => self.call("wide_mul", &[root, root]),
            whole => {
                let whole = self.float(whole);
                self.call("wide_whole_power", &[root, whole])
            }
        }
    }

    /// The value of a formula with this `spelling` and these `children`.
    fn spelt(&mut self, spelling: Spelling, children: &[Expr]) -> Id {
        match spelling {
            Spelling::Call(name, arguments) => {
                let operands: Vec<Id> = arguments.iter().map(|own| self.values[own]).collect();
                self.call(name, &operands)
            }
            Spelling::OfOrder(name, order, x) => {
                let order = self.float(order as f64);
                self.call(name, &[order, self.values[&x]])
            }
            Spelling::Formula(equal) => self.values[&equal],
            Spelling::Choice(comparison) => self.choice(comparison, children),
            Spelling::SumOverRows => self.intern(Operation::SumOverRows(self.values[&children[0]])),
        }
    }

    fn choice(&mut self, comparison: Comparison, parts: &[Expr]) -> Id {
        let [left, right, yes, no] = std::array::from_fn(|index| self.values[&parts[index]]);
        let gap = if parts[1].is_zero() {
            left
        } else {
            self.call("wide_sub", &[left, right])
        };

        let [negative, zero, positive] = [Ordering::Less, Ordering::Equal, Ordering::Greater]
            .map(|sign| if comparison.holds(sign) { yes } else { no });
        self.call("wide_choose", &[gap, negative, zero, positive])
    }

    fn number(&mut self, value: &Rational) -> Id {
        let nearest = value.to_f64().value();
        if Rational::try_from(nearest).is_ok_and(|double| double == *value) {
            let double = self.float(nearest);
            return self.call("wide", &[double]);
        }
        self.product(&[Expr::number(value.clone())])
    }

    fn whole_number(&mut self, whole: &UBig) -> Id {
        let pieces = whole.bit_len().div_ceil(PIECE_BITS);
        if pieces <= 1 {
            let double = self.float(whole.to_f64().value());
            return self.call("wide", &[double]);
        }

        let last = pieces.saturating_sub(MAX_PIECES);
        let piece = |index: usize| (whole >> (index * PIECE_BITS)) % (1u64 << PIECE_BITS);

        let mut total = self.piece(piece(pieces - 1), pieces - 1);
        for index in (last..pieces - 1).rev() {
            let next = self.piece(piece(index), index);
            total = self.call("wide_add", &[total, next]);
        }
        if last > 0 {
            let left_out = self.piece(1, last);
            total = self.call("wide_widen", &[total, left_out]);
        }
        total
    }

    /// `value` in the place of piece number `index`, counted from the units.
    fn piece(&mut self, value: u64, index: usize) -> Id {
        let exponent = index * PIECE_BITS / DIGIT_BITS;
        let operands = [self.float(value as f64), self.float(exponent as f64)];
        self.call("wide_with_exponent", &operands)
    }

    fn float(&mut self, value: f64) -> Id {
        self.intern(Operation::Float(value.to_bits()))
    }

    fn call(&mut self, name: &'static str, operands: &[Id]) -> Id {
        self.intern(Operation::Call(name, operands.to_vec()))
    }

    fn intern(&mut self, operation: Operation) -> Id {
        *self.places.entry(operation).or_insert_with_key(|new| {
            self.operations.push(new.clone());
            self.operations.len() - 1
        })
    }
}
