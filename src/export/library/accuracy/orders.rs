//! The claims about derivatives in an order or a shape.
//!
//! Such a derivative is its function times a mean of terms of either sign. For the order m, those are at most Tᵐ, where
//! T is the *reach*. So its claim is its function's, with every size multiplied by Tᵐ.

use super::{Accuracy, Call, Slope, accuracy};
use crate::expr::functions::Code;
use crate::expr::{Condition, Expr, Func};

/// What the mean adds to the function's own error.
const ROUNDINGS: f64 = 32.0;
/// Below this x, the rule for K has too few nodes.
const LEAST_ARGUMENT_OF_K: f64 = 1e-12;
/// Beyond this argument or shape, a series needs more terms than the library sums.
const LARGEST_FOR_SERIES: i64 = 20_000;
/// The series of the incomplete beta function falls like powers of a/(a + b), and has too few terms where one shape
/// is this many times 1 more than the other.
const LARGEST_SHAPE_RATIO: i64 = 50;

impl Call<'_> {
    /// `None` unless the library has this derivative.
    pub(super) fn derivative(&self, call: Func, arguments: &[Expr]) -> Option<Accuracy> {
        if matches!(call.record().code, Code::Unavailable) {
            return None;
        }
        let (function, index) = call.split();
        if function == Func::GammaQ {
            return self.derivative(Func::GammaP.with_index(index), arguments);
        }

        if let Some(claim) = self.derivative_of_series(call, arguments) {
            return Some(claim);
        }

        let count = index.order() as i32;
        let value = Expr::call(function, arguments);
        let mut claim = accuracy(function, arguments, &value, self.is_positive)?;

        let x = self.x;
        let mut size = claim.magnitude.unwrap_or_else(|| value.abs());
        let mut distance = x.clone();
        if let [a, b, _] = arguments {
            // Right of the bulk it is the other tail that is summed, which may be the greater.
            size += (x * (a + b + 2)).less_than(a + 1).if_else(0, 1);
            distance = x * (1 - x);
        }
        claim.valid.extend(self.positive(&[&distance]));
        claim
            .valid
            .extend(self.range_of_derivative(function, arguments));

        let reach = self.reach(function, count, arguments);
        let growth = reach.pow(count);
        let in_x = match claim.slopes.pop()? {
            Slope::Relative(condition) => &size * Expr::from(condition) / x,
            Slope::Absolute(slope) => slope,
            Slope::ExactOnly => return None,
        };
        let in_x = (in_x + &size / distance) * &growth * (count + 1);

        let magnitude = size * growth;
        let in_shapes = claim
            .slopes
            .iter()
            .map(|_| &magnitude * &reach * (count + 1));
        Some(Accuracy {
            valid: claim.valid,
            roundings: claim.roundings + ROUNDINGS,
            slopes: in_shapes.chain([in_x]).map(Slope::Absolute).collect(),
            magnitude: Some(magnitude),
            is_positive: false,
        })
    }

    fn range_of_derivative(&self, function: Func, arguments: &[Expr]) -> Vec<Condition> {
        let x = self.x;
        match (function, arguments) {
            (Func::BesselK | Func::ScaledBesselK, _) => self.less(LEAST_ARGUMENT_OF_K, x),
            (Func::BetaInc, [a, b, _]) => [
                self.less(a, (b + 1) * LARGEST_SHAPE_RATIO),
                self.less(b, (a + 1) * LARGEST_SHAPE_RATIO),
                self.less(a + b, LARGEST_FOR_SERIES),
            ]
            .concat(),
            _ => [
                self.positive(&[&(self.first + 1)]),
                self.less(x, LARGEST_FOR_SERIES),
            ]
            .concat(),
        }
    }

    /// A bound on what one of `count` differentiations brings down from a typical term.
    fn reach(&self, function: Func, count: i32, arguments: &[Expr]) -> Expr {
        let x = self.x;
        let of_power = x.log().abs() + count;
        match (function, arguments) {
            (Func::BesselK | Func::ScaledBesselK, _) => {
                ((self.abs(self.first) * 2 + 4) / x + 3 / x.sqrt()).log1p()
            }
            (Func::BetaInc, [a, b, _]) => {
                of_power - (-x).log1p() + (a + b).log1p() + count / a + count / b
            }
            _ => of_power + (self.first + x + 2).log() + count / (self.first + 1),
        }
    }
}
