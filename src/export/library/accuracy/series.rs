//! The claims about the exponential integral, the Lerch sums, the hypergeometric functions and Lambert's W.
//!
//! In doubles each is served where its terms are of one sign. A slope is then the mean of what differentiating brings
//! down from a term. Wide numbers serve the rest of its domain.

use super::{Accuracy, Call, Slope, accuracy};
use crate::expr::{Condition, Expr, Func};

/// Below this, a power of the argument may overflow on the way.
const LEAST_ARGUMENT: f64 = 1e-290;
/// Below this order, Eₙ(x) may be a double where exp(−x) is not.
const LEAST_EXPINT_ORDER: i64 = -500;
/// Above this order, the corrections to the integral in ζ(s, a) have not been measured.
const GREATEST_ZETA_ORDER: i64 = 300;
/// Below this order, the rule for the end of the polylogarithm's sum loses digits.
const LEAST_POLYLOG_ORDER: f64 = -3.5;
/// Left of this, W is too steep for a slope at one place to stand for those nearby.
const LEAST_LAMBERT_ARGUMENT: f64 = -0.36;
/// The mean number of a term of ₁F₁ or ₂F₁, up to which the code's loops are long enough and nothing overflows.
const LONGEST_SERIES: i64 = 700;
/// ₂F₁ is served while its series falls by at least this share from term to term, in the end.
const LEAST_FALL: f64 = 0.005;
/// The rule for the derivatives of Eₙ(x) has too long a step below this order, and too few nodes below this x/(1 + n).
const LEAST_ORDER_OF_RULE: i64 = -6;
const LEAST_ARGUMENT_OF_RULE: f64 = 1e-20;
/// What the weights of a derivative add to its function's error.
const DERIVATIVE_ROUNDINGS: f64 = 16.0;

impl Call<'_> {
    pub(super) fn expint(&self, function: Func) -> Accuracy {
        let order = self.first;
        let x = self.x;
        let decay = if function == Func::Expint {
            x.clone()
        } else {
            0.into()
        };

        // It is the Laplace transform of (1 + t)⁻ⁿ, and this is at least the mean of xt.
        let mean = self.positive_part(&-order) + 1;
        Accuracy {
            valid: [
                self.less(LEAST_ARGUMENT, x),
                self.less(LEAST_EXPINT_ORDER, order),
            ]
            .concat(),
            roundings: 400.0,
            magnitude: Some(self.value * (self.value.log1p() + &mean / 64 + &decay / 64 + 1)),
            slopes: self.times_value([(&mean / x).log1p(), (mean + decay) / x]),
            is_positive: true,
        }
    }

    pub(super) fn hurwitz_zeta(&self) -> Accuracy {
        let s = self.first;
        let a = self.x;
        let in_order = a.log().abs() + (s - 1).pow(-1) + 1;
        Accuracy {
            valid: [
                self.less(1, s),
                self.less(s, GREATEST_ZETA_ORDER),
                self.positive(&[a]),
            ]
            .concat(),
            roundings: 32.0,
            magnitude: Some(self.value * (s / 16 + 1)),
            slopes: self.times_value([in_order, s / a]),
            is_positive: true,
        }
    }

    pub(super) fn polylog(&self) -> Accuracy {
        let s = self.first;
        let x = self.x;
        let least_order = self.by_sign(x, Expr::from(LEAST_POLYLOG_ORDER), 0);

        let mean = (self.positive_part(&-s) + 2) / (1 - self.positive_part(x));
        let in_order = mean.log() + 1;
        Accuracy {
            valid: [self.less(-1, x), self.less(x, 1), self.less(least_order, s)].concat(),
            roundings: 400.0,
            magnitude: Some(self.size() * &in_order),
            slopes: [in_order, mean / self.abs(x)]
                .map(|rate| Slope::Absolute(self.size() * rate))
                .into(),
            is_positive: (self.is_positive)(x),
        }
    }

    pub(super) fn hyp1f1(&self, b: &Expr) -> Accuracy {
        let a = self.first;
        let x = self.x;
        let size = self.abs(x);
        let upper = self.by_sign(&-x, b - a, a.clone());

        let mean = &size + (&size * &upper).sqrt() + 1;
        let in_upper = rising_slope(&upper, &mean);
        let in_lower = rising_slope(b, &mean) + self.by_sign(&-x, in_upper.clone(), 0);
        let in_x = &upper / b + 1;
        self.positive_series(&[b, &upper], &mean, [in_upper, in_lower, in_x])
    }

    pub(super) fn hyp2f1(&self, b: &Expr, c: &Expr) -> Accuracy {
        let a = self.first;
        let x = self.x;
        let gap = 1 - x;
        let fall = self.by_sign(&-x, gap.pow(-1), gap);
        let lesser = Expr::call(Func::Min, [a.clone(), b.clone()]);
        let second = self.by_sign(&-x, c - &lesser, lesser.clone());

        // Pfaff's transformation moves the lesser upper parameter, and brings a power of 1 − x.
        let mean = (a + b + self.by_sign(&-x, c.clone(), 0) + 1) / &fall;
        let of_pfaff = self.by_sign(&-x, rising_slope(&second, &mean) - fall.log(), 0);
        let [in_a, in_b, in_c] = [a, b, c].map(|own| rising_slope(own, &mean) + &of_pfaff);
        let in_x = &mean * 2 / self.abs(x);

        let mut claim = self.positive_series(&[a, b, c, &second], &mean, [in_a, in_b, in_c, in_x]);
        claim.valid.extend(self.less(LEAST_FALL, fall));
        claim
    }

    /// A series whose terms are positive if its `parameters` are, and whose `mean` term has about that number. Each
    /// term has a few more roundings than the one before.
    fn positive_series<const N: usize>(
        &self,
        parameters: &[&Expr],
        mean: &Expr,
        rates: [Expr; N],
    ) -> Accuracy {
        let valid: [Vec<Condition>; 2] =
            [self.positive(parameters), self.less(mean, LONGEST_SERIES)];
        Accuracy {
            valid: valid.concat(),
            roundings: 16.0,
            magnitude: Some(self.value * (mean + 2)),
            slopes: self.times_value(rates),
            is_positive: true,
        }
    }

    /// A derivative in the orders or parameters, if it is of one of these functions.
    ///
    /// Each differentiation brings down from a term what the function's own slope bounds the mean of. The mean of a
    /// product of m of those is at most mᵐ times the product of the bounds.
    pub(super) fn derivative_of_series(&self, call: Func, arguments: &[Expr]) -> Option<Accuracy> {
        let (function, index) = call.split();
        let range = match function {
            Func::Expint | Func::ScaledExpint => {
                let least =
                    (self.positive_part(self.first) + 1) * Expr::from(LEAST_ARGUMENT_OF_RULE);
                [
                    self.less(LEAST_ORDER_OF_RULE, self.first),
                    self.less(least, self.x),
                ]
                .concat()
            }
            Func::Polylog => self.positive(&[self.x]),
            Func::HurwitzZeta | Func::Hyp1f1 | Func::Hyp2f1 => Vec::new(),
            _ => return None,
        };

        // Where the value is 1, the slopes are those of the logarithm.
        let slopes = accuracy(function, arguments, &1.into(), self.is_positive)?.slopes;
        let rates = slopes.into_iter().map(|slope| match slope {
            Slope::Absolute(rate) => Some(rate),
            Slope::Relative(_) | Slope::ExactOnly => None,
        });
        let rates: Vec<Expr> = rates.collect::<Option<_>>()?;
        let count = index.order() as i64;
        let growth = Expr::product(index.positions().map(|position| &rates[position] * count));

        let value = Expr::call(function, arguments);
        let claim = accuracy(function, arguments, &value, self.is_positive)?;
        let slope = |rate: &Expr| Slope::Absolute(&value * &growth * rate * (2 * count + 2));
        Some(Accuracy {
            valid: [claim.valid, range].concat(),
            roundings: claim.roundings + DERIVATIVE_ROUNDINGS,
            slopes: rates.iter().map(slope).collect(),
            magnitude: Some(claim.magnitude? * &growth),
            is_positive: false,
        })
    }

    pub(super) fn lambert_w(&self) -> Accuracy {
        let is_positive = (self.is_positive)(self.x);
        // The condition number is 1/(1 + W), which is below 6 where the claim holds.
        let condition = if is_positive { 1.0 } else { 6.0 };
        Accuracy {
            valid: self.less(LEAST_LAMBERT_ARGUMENT, self.x),
            roundings: 8.0 * condition,
            magnitude: None,
            slopes: vec![Slope::Relative(condition)],
            is_positive,
        }
    }
}

/// A bound on the mean of ψ(z + k) − ψ(z), the logarithmic derivative of (z)ₖ, where k has at most this `mean`.
fn rising_slope(z: &Expr, mean: &Expr) -> Expr {
    z.pow(-1) + (mean / z).log1p()
}
