//! How accurate each special function is in exported code, and how it passes on the errors of its arguments.
//!
//! A claim holds in every language, whether that calls its own library or a function that the file brings. A result
//! that underflows may be off by a further 10⁻³⁰⁵, and one that overflows is infinite or NaN. The expressions here are
//! computed at every point, so they are elementary and short.

use crate::expr::{Condition, Expr, Func};

/// Up to this order, a Bessel function's bounds are plain numbers.
const SMALL_ORDER: f64 = 10.0;
/// Beyond this order, the sums for the Bessel functions cancel too much.
const LARGEST_ORDER: f64 = 1e12;
/// Beyond this shape, SciPy's series for P(a, x) stops too soon.
const LARGEST_GAMMA_SHAPE: f64 = 2e5;
/// Beyond this sum of its shapes, Iₓ(a, b) has not been measured.
const LARGEST_BETA_SHAPES: f64 = 1e7;
/// Left of this, Γ(1 − x) overflows in the reflection formula.
const LEAST_GAMMA_ARGUMENT: i64 = -170;
/// Up to this, exp(−x) does not underflow.
const LARGEST_EXPONENT: i64 = 700;
/// As a magnitude, this covers the error of a factor that has underflowed.
const UNDERFLOW: f64 = 1e-291;

/// A claim about one call.
pub(in crate::export) struct Accuracy {
    /// Where the claim holds.
    pub valid: Vec<Condition>,
    /// At exact arguments, the error is at most this × 2⁻⁵³ × the magnitude.
    pub roundings: f64,
    /// It is at least the absolute value, which `None` stands for.
    pub magnitude: Option<Expr>,
    /// One for each argument.
    pub slopes: Vec<Slope>,
    /// Whether the value is never negative where the claim holds.
    pub is_positive: bool,
}

/// A bound on the derivative f′ in one argument x.
pub(in crate::export) enum Slope {
    /// |x f′/f| is at most this.
    Relative(f64),
    /// |f′| is at most this.
    Absolute(Expr),
    /// There is none, so the argument must carry no error.
    ExactOnly,
}

/// The claim about the call of `function` that has this `value`, unless the function is elementary or composite.
pub(in crate::export) fn accuracy(
    function: Func,
    arguments: &[Expr],
    value: &Expr,
    is_positive: &dyn Fn(&Expr) -> bool,
) -> Option<Accuracy> {
    let is_positive = &|of: &Expr| match of.as_number() {
        Some(_) => !of.is_zero() && !of.looks_negative(),
        None => is_positive(of),
    };
    let call = Call {
        first: arguments.first()?,
        x: arguments.last()?,
        value,
        is_positive,
    };
    Some(match function {
        Func::Gamma => call.gamma(),
        Func::Lgamma => call.lgamma(),
        Func::LgammaRest => call.lgamma_rest(),
        Func::Polygamma if call.first.is_zero() => call.digamma(),
        Func::Polygamma => call.polygamma(call.whole_order()?),
        Func::PolygammaRest => call.polygamma_rest(call.whole_order()?),
        Func::LogRising => call.log_rising(),
        Func::ZetaDerivative => call.zeta(call.whole_order()?),
        Func::Erf | Func::LogErfc => call.erf_or_log_erfc(function),
        Func::Erfc => call.erfc(),
        Func::ScaledErfc => call.scaled_erfc(),
        Func::GammaP => call.gamma_p(),
        Func::BetaInc => call.beta_inc(&arguments[1]),
        Func::BesselI | Func::ScaledBesselI | Func::BesselK | Func::ScaledBesselK => {
            call.bessel(function)
        }
        Func::LogBesselI | Func::LogBesselK => call.log_bessel(function),
        _ => return None,
    })
}

struct Call<'a> {
    /// The order or the first shape, if there is one.
    first: &'a Expr,
    /// The last argument.
    x: &'a Expr,
    value: &'a Expr,
    is_positive: &'a dyn Fn(&Expr) -> bool,
}

impl Call<'_> {
    fn whole_order(&self) -> Option<i32> {
        i32::try_from(self.first.as_integer()?).ok()
    }

    fn abs(&self, of: &Expr) -> Expr {
        if of.is_zero() || (self.is_positive)(of) {
            of.clone()
        } else if (self.is_positive)(&-of) {
            -of
        } else {
            of.apply(Func::Abs)
        }
    }

    fn size(&self) -> Expr {
        self.value.apply(Func::Abs)
    }

    /// The conditions that each of `all` is positive, apart from those that are known to be.
    fn positive(&self, all: &[&Expr]) -> Vec<Condition> {
        let unknown = all.iter().filter(|own| !(self.is_positive)(own));
        unknown.map(|own| own.greater_than(0)).collect()
    }

    /// The condition that `small` is less than `large`, unless that is known.
    fn less(&self, small: impl Into<Expr>, large: impl Into<Expr>) -> Vec<Condition> {
        let condition = small.into().less_than(large);
        if (self.is_positive)(&condition.excess()) {
            Vec::new()
        } else {
            vec![condition]
        }
    }

    /// `yes` where `test` is positive, and `no` elsewhere.
    fn by_sign(&self, test: &Expr, yes: impl Into<Expr>, no: impl Into<Expr>) -> Expr {
        if (self.is_positive)(test) {
            yes.into()
        } else if (self.is_positive)(&-test) {
            no.into()
        } else {
            test.greater_than(0).if_else(yes, no)
        }
    }

    fn positive_part(&self, of: &Expr) -> Expr {
        self.by_sign(of, of.clone(), 0)
    }

    /// At most the distance from x to the nearest pole of Γ.
    fn pole_distance(&self) -> Expr {
        let sine = (self.x * Expr::pi()).apply(Func::Sin);
        self.by_sign(self.x, self.x.clone(), sine.apply(Func::Abs) / 4)
    }

    fn gamma(&self) -> Accuracy {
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

    fn lgamma(&self) -> Accuracy {
        let size = self.size() + 1;
        Accuracy {
            valid: Vec::new(),
            roundings: 6.0,
            magnitude: Some(&size + self.reflection_error(1)),
            slopes: vec![Slope::Absolute(size * 2 / self.pole_distance())],
            is_positive: false,
        }
    }

    fn lgamma_rest(&self) -> Accuracy {
        Accuracy {
            valid: self.positive(&[self.x]),
            roundings: 48.0,
            magnitude: None,
            slopes: vec![Slope::Relative(1.0)],
            is_positive: true,
        }
    }

    fn digamma(&self) -> Accuracy {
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
    fn polygamma(&self, order: i32) -> Accuracy {
        let is_odd = order % 2 == 1;
        let mut claim = self.sum_of_powers(order);
        if (self.is_positive)(self.x) {
            return claim;
        }

        let mut magnitude = claim.magnitude.unwrap_or_else(|| self.size());
        if !is_odd {
            // The terms on the two sides of 0 cancel, and the lesser side starts at least 1/2 away.
            let cancelled = factorial(order) * Expr::from(2).pow(order + 3);
            magnitude = magnitude + self.by_sign(self.x, 0, cancelled);
        }
        claim.slopes[1] =
            Slope::Absolute(&magnitude * Expr::from(order + 1) / self.pole_distance());
        claim.magnitude = Some(magnitude);
        claim
    }

    fn polygamma_rest(&self, order: i32) -> Accuracy {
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

    fn log_rising(&self) -> Accuracy {
        let start = self.first;
        let shift = self.x;
        let end = start + shift;

        let least = self.by_sign(shift, start, &end);
        let in_start = self.abs(shift) * (least.pow(-1) + (start * &end).pow(-1));
        let in_shift = end.log().apply(Func::Abs) + end.pow(-1);
        Accuracy {
            valid: self.positive(&[start, &end]),
            roundings: 10.0,
            magnitude: Some(self.size() + self.abs(shift)),
            slopes: vec![Slope::Absolute(in_start), Slope::Absolute(in_shift)],
            is_positive: false,
        }
    }

    /// Right of the pole, ζ and its derivatives are sums of terms of one sign. Left of it they cancel.
    fn zeta(&self, order: i32) -> Accuracy {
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

    fn erf_or_log_erfc(&self, function: Func) -> Accuracy {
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

    fn erfc(&self) -> Accuracy {
        let slope = (-self.x.pow(2)).exp() * Expr::fraction(8, 7);
        Accuracy {
            valid: Vec::new(),
            roundings: 16.0,
            magnitude: Some(self.value * self.gaussian_growth(self.x)),
            slopes: vec![Slope::Absolute(slope)],
            is_positive: true,
        }
    }

    fn scaled_erfc(&self) -> Accuracy {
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

    /// The magnitude of a distribution function that is an exponential in its tail, and has the condition number
    /// `steepness` in its bulk.
    fn distribution_magnitude(&self, steepness: &Expr) -> Expr {
        self.value * (steepness / 8 + 1 - (self.value + Expr::from(UNDERFLOW)).log())
    }

    fn gamma_p(&self) -> Accuracy {
        let a = self.first;
        let x = self.x;
        let steepness = a.sqrt();

        let in_shape = self.positive_part(&((a + 1) / x).log()) + (&steepness + 1) / a;
        let in_x = (self.positive_part(&(a - x)) + &steepness) / x;
        Accuracy {
            valid: [self.positive(&[a]), self.less(a, LARGEST_GAMMA_SHAPE)].concat(),
            roundings: 160.0,
            magnitude: Some(self.distribution_magnitude(&steepness)),
            slopes: self.times_value([in_shape, in_x]),
            is_positive: true,
        }
    }

    fn beta_inc(&self, b: &Expr) -> Accuracy {
        let a = self.first;
        let x = self.x;
        let total = a + b;
        let steepness = (a * b / &total).sqrt();

        // Each is a score's mean over the lower tail: its value at x if that is in the tail, and some deviations.
        let in_tail = |ratio: Expr| self.positive_part(&ratio.log());
        let in_a = in_tail((a + 1) / (&total * x)) + (&steepness + 1) / a;
        let y = Expr::from(1) - x;
        let in_b = in_tail(&total * &y / b) + (&steepness + 1) * 2 / b;
        let in_x = (self.positive_part(&(a - &total * x)) + &steepness) / (x * y);
        Accuracy {
            valid: [
                self.positive(&[a, b]),
                self.less(total, LARGEST_BETA_SHAPES),
            ]
            .concat(),
            roundings: 64.0,
            magnitude: Some(self.distribution_magnitude(&steepness)),
            slopes: self.times_value([in_a, in_b, in_x]),
            is_positive: true,
        }
    }

    /// The slopes of a positive function, from those of its logarithm.
    fn times_value<const N: usize>(&self, rates: [Expr; N]) -> Vec<Slope> {
        rates.map(|rate| Slope::Absolute(self.value * rate)).into()
    }

    /// A bound on the derivative of log I or log K in the order. Left of 0, I has a part with the factor sin πν.
    fn rate_in_order(&self, kind: Kind) -> Expr {
        let rate = ((self.abs(self.first) + 1) * 2 / self.abs(self.x)).apply(Func::Log1p);
        if kind == Kind::Second {
            return rate;
        }
        let sine = (self.first * Expr::pi()).apply(Func::Sin).apply(Func::Abs);
        rate + self.by_sign(
            &(self.first + Expr::fraction(1, 2)),
            1,
            Expr::from(4) / sine,
        )
    }

    fn bessel(&self, function: Func) -> Accuracy {
        const ROUNDINGS: f64 = 24.0;

        let kind = Kind::of(function);
        let is_scaled = matches!(function, Func::ScaledBesselI | Func::ScaledBesselK);
        let order = self.abs(self.first);
        let x = self.abs(self.x);
        let is_whole = self.first.as_integer().is_some();
        let is_reflected =
            kind == Kind::First && !is_whole && !(self.is_positive)(&(self.first + 1));

        let mut valid = self.less(&order, LARGEST_ORDER);
        if kind == Kind::Second {
            valid.extend(self.positive(&[self.x]));
        }
        let is_positive = kind == Kind::Second
            || (!is_reflected && (!is_whole || self.first.is_zero() || (self.is_positive)(self.x)));

        // The condition number of a scaled function in x is at most 1 more than the order.
        let small_order = order.as_number().map(|own| own.to_f64().value());
        if let Some(small) = small_order.filter(|own| *own <= SMALL_ORDER && !is_reflected) {
            let in_x = if is_scaled {
                Slope::Relative(small + 1.0)
            } else if self.first.is_zero() && kind == Kind::First {
                Slope::Absolute(self.size())
            } else {
                Slope::Absolute(self.size() * ((&order + 1) / x + 1))
            };
            return Accuracy {
                valid,
                roundings: ROUNDINGS + 4.0 * small,
                magnitude: None,
                slopes: vec![
                    Slope::Absolute(self.size() * self.rate_in_order(kind)),
                    in_x,
                ],
                is_positive,
            };
        }

        let mut size = self.size();
        if is_reflected {
            // Below the order −1, I is the sum of two parts that may cancel. This bounds the first.
            let scale = if is_scaled { 1.into() } else { x.exp() };
            size = size + self.by_sign(&(self.first + 1), 0, scale / (&x + 1).sqrt());
        }
        // A factor may underflow though the product does not.
        match function {
            Func::BesselI => size = size + x.exp() * Expr::from(UNDERFLOW),
            Func::BesselK => valid.extend(self.less(&x, LARGEST_EXPONENT)),
            _ => {}
        }

        let condition = &order * (&order / (&order + &x)) * 2;
        let rate_in_x = (&condition + 2) / x + Expr::from(i64::from(!is_scaled));
        Accuracy {
            valid,
            roundings: ROUNDINGS,
            magnitude: Some(&size * (condition / 6 + 1)),
            slopes: [self.rate_in_order(kind), rate_in_x]
                .map(|rate| Slope::Absolute(&size * rate))
                .into(),
            is_positive,
        }
    }

    fn log_bessel(&self, function: Func) -> Accuracy {
        let kind = Kind::of(function);
        let order = self.abs(self.first);
        let mut valid = self.less(&order, LARGEST_ORDER);

        // Only I₀ is even in x, and has a logarithm at 0.
        let in_x = if kind == Kind::First && order.is_zero() {
            1.into()
        } else {
            valid.extend(self.positive(&[self.x]));
            (&order + 1) / self.x + 1
        };
        Accuracy {
            valid,
            roundings: 12.0,
            magnitude: Some(self.size() + order + 1),
            slopes: [self.rate_in_order(kind), in_x].map(Slope::Absolute).into(),
            is_positive: false,
        }
    }
}

/// Which modified Bessel function: I or K.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    First,
    Second,
}

impl Kind {
    fn of(function: Func) -> Self {
        match function {
            Func::BesselK | Func::ScaledBesselK | Func::LogBesselK => Self::Second,
            _ => Self::First,
        }
    }
}

fn factorial(n: i32) -> Expr {
    Expr::product((1..=n).map(Expr::from))
}
