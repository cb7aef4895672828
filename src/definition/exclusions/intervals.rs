//! Signs proved by interval arithmetic and bisection.

use std::cmp::Ordering;

use crate::definition::domain::Domain;
use crate::definition::symbol::Symbol;
use crate::expr::Expr;
use crate::real::Interval;
use crate::tape::Tape;
use crate::tape::enclosure::{SignOver, representative, sign_over};

/// The boxes that bisection needs grow exponentially with the number of symbols.
const MAX_BISECTED_SYMBOLS: usize = 2;
/// The boxes tried for one sign. Most attempts fail, so they must be cheap.
const MAX_BOXES: usize = 40;

impl Domain {
    /// The sign that intervals prove `value` to have over the ranges alone, if it is never zero.
    pub(crate) fn sign_over_ranges(&self, value: &Expr) -> Option<Ordering> {
        let names = value.symbols();
        if names.len() > MAX_BISECTED_SYMBOLS {
            return None;
        }

        let tape = Tape::compile(std::slice::from_ref(value), &names);
        let ranges: Vec<Interval> = names.iter().map(|name| self.enclosure_of(name)).collect();
        let inside: Vec<Interval> = ranges
            .iter()
            .map(|range| Interval::point(representative(*range)))
            .collect();

        let sign = tape.enclose(&inside)[0].sign()?;
        let is_proved =
            sign.is_ne() && sign_over(&tape, 0, sign, &ranges, MAX_BOXES) == SignOver::Proved;
        is_proved.then_some(sign)
    }

    /// An interval that holds the range of `name`, though its ends were rounded. A covariate may have any value.
    fn enclosure_of(&self, name: &str) -> Interval {
        let whole_line = [f64::NEG_INFINITY, f64::INFINITY];
        let [low, high] = self.symbol(name).map_or(whole_line, Symbol::interval);
        Interval::new(low.next_down(), high.next_up())
    }
}
