//! Derivatives in an order or a shape, as central differences of wide numbers.
//!
//! Those have so many digits that a step can be tiny, and still leave twenty digits of a fourth derivative.

use crate::expr::{Expr, Func};

/// About the bits of a special function's value in wide numbers.
const BITS: usize = 200;
/// Higher derivatives would keep too few digits to be of use.
const MAX_ORDER: usize = 5;

/// `call` at `arguments`, and its error.
///
/// The error of a central difference goes with the square of the step. So doubling the step changes it by three times
/// its error, and by its fourth power where that vanishes, which is less than the rounding.
pub(super) fn with_error(call: Func, arguments: &[Expr]) -> Option<[Expr; 2]> {
    let order = call.split().1.order();
    if order > MAX_ORDER {
        return None;
    }

    // It balances the rounding, which is 2^−BITS/step^order, against step².
    let step = Expr::fraction(1, 2).pow((BITS / (order + 2)) as i64);
    let fine = difference(call, arguments, &step);
    let coarse = difference(call, arguments, &(step * 2));
    Some([fine.clone(), coarse - fine])
}

fn difference(call: Func, arguments: &[Expr], step: &Expr) -> Expr {
    let (function, index) = call.split();

    // Each differentiation takes every point half a step either way.
    let mut weights = indexmap::IndexMap::from([(vec![0i64; arguments.len()], 1i64)]);
    for position in index.positions() {
        for (halves, weight) in std::mem::take(&mut weights) {
            for side in [1, -1] {
                let mut moved = halves.clone();
                moved[position] += side;
                *weights.entry(moved).or_default() += side * weight;
            }
        }
    }

    let term = |(halves, weight): (Vec<i64>, i64)| {
        let moved = arguments.iter().zip(halves);
        let moved: Vec<Expr> = moved.map(|(own, count)| own + step * count / 2).collect();
        Expr::call(function, moved) * weight
    };
    Expr::sum(weights.into_iter().map(term)) / step.pow(index.order() as i64)
}
