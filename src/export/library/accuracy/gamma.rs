//! The claims about Γ, its logarithmic derivatives, and ζ.

use super::{Accuracy, Call, Slope, UNDERFLOW};
use crate::expr::{Expr, Func};

/// Left of this, Γ(1 − x) overflows in the reflection formula.
const LEAST_GAMMA_ARGUMENT: i64 = -170;

impl Call<'_> {
    pub(super) fn gamma(&self) -> Accuracy {
        // |ψ| is below 1/distance + log(1 + |x|), and Γ overflows before that logarithm is 6.
        let slope = self.size() * (self.pole_distance().pow(-1) + 6);
        let is_positive = (self.is_positive)(self.x);
        Accuracy {
            valid: if is_positive {
                Vec::new()
            } else {
                self.less(LEAST_GAMMA_ARGUMENT, self.x)
            },
            roundings: 12.0,
            magnitude: None,
            slopes: vec![Slope::Absolute(slope)],
            is_positive,
        }
    }

    /// The error of a function with a pole of this `order` in a library that rounds πx to reflect a negative x.
    fn reflection_error(&self, order: i64) -> Expr {
        let sine = (self.x * Expr::pi()).apply(Func::Sin).apply(Func::Abs);
        self.by_sign(self.x, 0, -self.x * (sine / 4).pow(-order))
    }

    pub(super) fn lgamma(&self) -> Accuracy {
        let size = self.size() + 1;
        Accuracy {
            valid: Vec::new(),
            roundings: 6.0,
            magnitude: Some(&size + self.reflection_error(1)),
            slopes: vec![Slope::Absolute(size * 2 / self.pole_distance())],
            is_positive: false,
        }
    }

    pub(super) fn lgamma_rest(&self) -> Accuracy {
        Accuracy {
            valid: self.positive(&[self.x]),
            roundings: 48.0,
            magnitude: None,
            slopes: vec![Slope::Relative(1.0)],
            is_positive: true,
        }
    }

    pub(super) fn digamma(&self) -> Accuracy {
        let nearness = self.pole_distance().pow(-1);
        Accuracy {
            valid: Vec::new(),
            roundings: 6.0,
            magnitude: Some(self.size() + 1 + self.reflection_error(2)),
            slopes: vec![
                Slope::ExactOnly,
                Slope::Absolute((&nearness + 1) * nearness),
            ],
            is_positive: false,
        }
    }

    /// ψ⁽ⁿ⁾(x) is ±n! times a sum of powers, each of which has the condition number n + 1.
    pub(super) fn polygamma(&self, order: i32) -> Accuracy {
        let is_odd = order % 2 == 1;
        let mut claim = self.sum_of_powers(order);
        if (self.is_positive)(self.x) {
            return claim;
        }

        let mut magnitude = claim.magnitude.unwrap_or_else(|| self.size());
        if !is_odd {
            // The terms on the two sides of 0 cancel, and the lesser side starts at least 1/2 away.
            let cancelled = factorial(order) * Expr::from(2).pow(order + 3);
            magnitude += self.by_sign(self.x, 0, cancelled);
        }
        claim.slopes[1] =
            Slope::Absolute(&magnitude * Expr::from(order + 1) / self.pole_distance());
        claim.magnitude = Some(magnitude);
        claim
    }

    pub(super) fn polygamma_rest(&self, order: i32) -> Accuracy {
        Accuracy {
            valid: self.positive(&[self.x]),
            slopes: vec![Slope::ExactOnly, Slope::Relative(f64::from(order) + 1.25)],
            ..self.sum_of_powers(order)
        }
    }

    /// The claim about a polygamma function at positive x.
    fn sum_of_powers(&self, order: i32) -> Accuracy {
        /// Up to this order, n! times a sum that has underflowed is within what any result may be off.
        const LOW_ORDER: i32 = 5;

        let underflow = || factorial(order) * Expr::from(UNDERFLOW);
        Accuracy {
            valid: Vec::new(),
            roundings: f64::from(2 * order + 7),
            magnitude: (order > LOW_ORDER).then(|| self.size() + underflow()),
            slopes: vec![Slope::ExactOnly, Slope::Relative(f64::from(order + 1))],
            is_positive: order % 2 == 1,
        }
    }

    pub(super) fn log_rising(&self) -> Accuracy {
        let start = self.first;
        let shift = self.x;
        let end = start + shift;

        let least = self.by_sign(shift, start, &end);
        let in_start = self.abs(shift) * (least.pow(-1) + (start * &end).pow(-1));
        let in_shift = end.log().apply(Func::Abs) + end.pow(-1);
        Accuracy {
            valid: self.positive(&[start, &end]),
            roundings: 16.0,
            magnitude: Some(self.size() + self.abs(shift)),
            slopes: vec![Slope::Absolute(in_start), Slope::Absolute(in_shift)],
            is_positive: false,
        }
    }

    /// Right of the pole, ζ and its derivatives are sums of terms of one sign. Left of it they cancel.
    pub(super) fn zeta(&self, order: i32) -> Accuracy {
        /// Beyond this order, the derivatives are served only right of the pole.
        const LOW_ORDER: i32 = 4;

        let s = self.x;
        let from_pole = s - 1;
        let (least, cancelled) = match order {
            0 => (-20, self.size() * 3 + s.pow(2) + 4),
            1..=LOW_ORDER => (-4, (-&from_pole * 3).exp() * Expr::from(3).pow(order)),
            _ => (1, 0.into()),
        };
        let is_right = (self.is_positive)(&from_pole);
        let magnitude = self.size() + self.by_sign(&from_pole, 0, cancelled);

        let rate = Expr::from(order + 1) / self.abs(&from_pole) + self.by_sign(&from_pole, 1, 2);
        Accuracy {
            valid: if is_right {
                Vec::new()
            } else {
                self.less(least, s)
            },
            roundings: f64::from(2 * order + 10),
            slopes: vec![Slope::ExactOnly, Slope::Absolute(&magnitude * rate)],
            magnitude: (!is_right).then_some(magnitude),
            is_positive: is_right && order % 2 == 0,
        }
    }
}

fn factorial(n: i32) -> Expr {
    Expr::product((1..=n).map(Expr::from))
}
