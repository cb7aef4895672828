use std::cell::Cell;

use super::Wire;
use crate::real::Field;

thread_local! {
    static SPOILT_ORDER: Cell<Option<usize>> = const { Cell::new(None) };
}

/// What the differentiator gives for a derivative of this order: a thousandth too much, if a test has asked for that.
pub(super) fn spoilt(derivative: Wire, order: usize) -> Wire {
    if SPOILT_ORDER.get() == Some(order) {
        derivative.ratio(1001, 1000) * derivative
    } else {
        derivative
    }
}
