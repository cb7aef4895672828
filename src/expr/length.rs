//! The length of a tree's text, found without writing it.

use dashu_base::Abs;
use rustc_hash::FxHashMap;

use super::printer::written_call;
use super::tree::{Expr, Node};
use crate::real::Rational;

/// Lengths saturate here, so that one fits in any `usize` and a sum of them in a `u64`.
const MAX_LENGTH: u64 = u32::MAX as u64;
/// The deepest tree that is measured by recursion alone.
const MAX_RECURSION: usize = 128;

impl Expr {
    /// The number of names, numbers and operators in its text, were it written out in full: the measure that
    /// simplification minimises. Brackets and commas are free. It saturates at 2³² − 1.
    ///
    /// ```
    /// assert_eq!("log(x)/(1 - x)".parse::<divgeo::Expr>()?.length(), 6);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    pub fn length(&self) -> usize {
        let mut lengths = Lengths::default();
        if self.depth() > MAX_RECURSION {
            // With its parts measured from the leaves up, none has far to recurse.
            for part in self.subexpressions() {
                lengths.of(part);
            }
        }
        lengths.of(self) as usize
    }
}

/// The lengths of the large parts that have been measured.
#[derive(Default)]
pub(crate) struct Lengths(FxHashMap<Expr, u64>);

/// A factor as it is written in a product.
struct WrittenFactor {
    /// Its length, with the `*` or `/` before it.
    length: u64,
    is_above_line: bool,
}

fn has_unit_numerator(value: &Rational) -> bool {
    value.numerator().clone().abs().is_one()
}

impl Lengths {
    /// The length of `expr`. It recurses down to the parts that it has measured before.
    pub(crate) fn of(&mut self, expr: &Expr) -> u64 {
        if expr.is_small() {
            return self.measure(expr);
        }
        if let Some(known) = self.0.get(expr) {
            return *known;
        }

        let length = self.measure(expr).min(MAX_LENGTH);
        self.0.insert(expr.clone(), length);
        length
    }

    fn total(&mut self, parts: &[Expr]) -> u64 {
        parts.iter().map(|part| self.of(part)).sum()
    }

    fn measure(&mut self, expr: &Expr) -> u64 {
        match expr.node() {
            Node::Number(number) => {
                1 + u64::from(number.is_negative()) + 2 * u64::from(!number.is_integer())
            }
            Node::Symbol(_) | Node::Constant(_) => 1,
            Node::Sum(terms) => {
                // A negative term brings its own operator.
                let pluses = terms[1..].iter().filter(|term| !term.looks_negative());
                self.total(terms) + pluses.count() as u64
            }
            Node::Call(function, arguments) => {
                let (_, written) = written_call(*function, arguments);
                1 + self.total(written)
            }
            // The word, the bound name, the ends and the body.
            Node::Binder(closure, parts) => 2 + self.total(&parts[..2]) + self.of(closure.body()),
            Node::Power(_) | Node::Product(_) => self.product(expr.factors()),
        }
    }

    fn product(&mut self, factors: &[Expr]) -> u64 {
        let mut length = 0;
        let mut has_numerator = false;
        for factor in factors {
            let written = self.factor(factor);
            length += written.length;
            has_numerator |= written.is_above_line;
        }

        // The first factor above the line has no operator before it. Where there is none, a 1 is written.
        if has_numerator {
            length - 1
        } else {
            length + 1
        }
    }

    fn factor(&mut self, factor: &Expr) -> WrittenFactor {
        match factor.node() {
            Node::Number(number) => {
                let is_above_line = !has_unit_numerator(number.rational());
                let sides = u64::from(is_above_line) + u64::from(!number.is_integer());
                WrittenFactor {
                    length: u64::from(number.is_negative()) + 2 * sides,
                    is_above_line,
                }
            }
            Node::Power([base, exponent]) => match exponent.as_number() {
                Some(value) => WrittenFactor {
                    length: 1 + self.of(base) + numeric_exponent_length(value),
                    is_above_line: !exponent.looks_negative(),
                },
                None => WrittenFactor {
                    length: 2 + self.of(base) + self.of(exponent),
                    is_above_line: true,
                },
            },
            _ => WrittenFactor {
                length: 1 + self.of(factor),
                is_above_line: true,
            },
        }
    }
}

/// What the exponent adds to its base. Its sign only chooses the side of the line.
fn numeric_exponent_length(exponent: &Rational) -> u64 {
    let is_unit = has_unit_numerator(exponent);
    match u8::try_from(exponent.denominator()) {
        Ok(1) if is_unit => 0,
        // `sqrt`
        Ok(2) if is_unit => 1,
        // `^` and a whole number
        Ok(1) => 2,
        // `^` and a fraction
        _ => 4,
    }
}
