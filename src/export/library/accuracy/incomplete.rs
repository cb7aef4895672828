//! The claims about the error function, and the incomplete gamma and beta functions.

use super::{Accuracy, Call, Slope, UNDERFLOW};
use crate::expr::{Expr, Func};

/// Below this shape, SciPy's P(a, x) loses digits, and a shape times x may underflow in Iₓ(a, b).
const LEAST_SHAPE: f64 = 1e-7;
/// Beyond this shape, SciPy's series for P(a, x) stops too soon.
const LARGEST_GAMMA_SHAPE: f64 = 2e5;
/// Beyond this sum of its shapes, Iₓ(a, b) has not been measured.
const LARGEST_BETA_SHAPES: f64 = 1e7;

impl Call<'_> {
    pub(super) fn erf_or_log_erfc(&self, function: Func) -> Accuracy {
        let is_erf = function == Func::Erf;
        Accuracy {
            valid: Vec::new(),
            roundings: if is_erf { 6.0 } else { 12.0 },
            magnitude: None,
            slopes: vec![Slope::Relative(if is_erf { 1.0 } else { 2.0 })],
            is_positive: is_erf && (self.is_positive)(self.x),
        }
    }

    /// 1 + max(x, 0)²/8, which scales the error of a value with the factor exp(±x²) for positive x.
    fn gaussian_growth(&self, x: &Expr) -> Expr {
        self.positive_part(x).pow(2) / 8 + 1
    }

    pub(super) fn erfc(&self) -> Accuracy {
        let slope = (-self.x.pow(2)).exp() * Expr::fraction(8, 7);
        Accuracy {
            valid: Vec::new(),
            roundings: 16.0,
            magnitude: Some(self.value * self.gaussian_growth(self.x)),
            slopes: vec![Slope::Absolute(slope)],
            is_positive: true,
        }
    }

    pub(super) fn scaled_erfc(&self) -> Accuracy {
        let mut claim = Accuracy {
            valid: Vec::new(),
            roundings: 16.0,
            magnitude: None,
            slopes: vec![Slope::Relative(1.0)],
            is_positive: true,
        };
        if !(self.is_positive)(self.x) {
            let rate = self.positive_part(&-self.x) + (self.abs(self.x) + 1).pow(-1);
            claim.magnitude = Some(self.value * self.gaussian_growth(&-self.x));
            claim.slopes = vec![Slope::Absolute(self.value * rate * 2)];
        }
        claim
    }

    /// The magnitude of a distribution function that is an exponential in its tail, and whose rounding errors are
    /// amplified by `steepness`.
    fn distribution_magnitude(&self, steepness: &Expr) -> Expr {
        self.value * (steepness / 8 + 1 - (self.value + Expr::from(UNDERFLOW)).log())
    }

    pub(super) fn gamma_p(&self) -> Accuracy {
        let a = self.first;
        let x = self.x;
        let steepness = a.sqrt();

        let in_shape = self.positive_part(&((a + 1) / x).log()) + (&steepness + 1) / a;
        let in_x = (self.positive_part(&(a - x)) + &steepness) / x;
        Accuracy {
            valid: [self.less(LEAST_SHAPE, a), self.less(a, LARGEST_GAMMA_SHAPE)].concat(),
            roundings: 200.0,
            magnitude: Some(self.distribution_magnitude(&steepness)),
            slopes: self.times_value([in_shape, in_x]),
            is_positive: true,
        }
    }

    pub(super) fn gamma_q(&self) -> Accuracy {
        let a = self.first;
        let x = self.x;
        let steepness = a.sqrt();

        let in_shape = self.positive_part(&((x + 1) / a).log()) + (&steepness + 2) / a;
        let in_x = (self.positive_part(&(x - a)) + &steepness + 1) / x;
        // Near zero, a small shape's xᵃ is formed from its logarithm.
        let of_power = self.by_sign(&(1 - x), -(x + Expr::from(UNDERFLOW)).log() / 8, 0);
        Accuracy {
            valid: [self.less(LEAST_SHAPE, a), self.less(a, LARGEST_GAMMA_SHAPE)].concat(),
            roundings: 400.0,
            magnitude: Some(self.distribution_magnitude(&(steepness + of_power))),
            slopes: self.times_value([in_shape, in_x]),
            is_positive: true,
        }
    }

    pub(super) fn beta_inc(&self, b: &Expr) -> Accuracy {
        let a = self.first;
        let x = self.x;
        let total = a + b;
        let steepness = (a * b / &total).sqrt();

        // Each is a score's mean over the lower tail: its value at x if that is in the tail, and some deviations.
        let in_tail = |ratio: Expr| self.positive_part(&ratio.log());
        let in_a = in_tail((a + 1) / (&total * x)) + (&steepness + 1) / a;
        let y = Expr::from(1) - x;
        let in_b = in_tail(&total * &y / b) + (&steepness + 1) * 2 / b;
        let below_mean = self.positive_part(&(a - &total * x));
        let in_x = (&below_mean + &steepness + 1) / (x * y);
        Accuracy {
            valid: [
                self.less(LEAST_SHAPE, a),
                self.less(LEAST_SHAPE, b),
                self.less(total, LARGEST_BETA_SHAPES),
            ]
            .concat(),
            roundings: 128.0,
            magnitude: Some(self.distribution_magnitude(&(steepness + below_mean / 4))),
            slopes: self.times_value([in_a, in_b, in_x]),
            is_positive: true,
        }
    }

    /// The slopes of a positive function, from those of its logarithm.
    pub(super) fn times_value<const N: usize>(&self, rates: [Expr; N]) -> Vec<Slope> {
        rates.map(|rate| Slope::Absolute(self.value * rate)).into()
    }
}
