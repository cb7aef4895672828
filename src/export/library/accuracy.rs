//! How accurate each special function is in exported code, and how it passes on the errors of its arguments.
//!
//! A claim holds in every language, whether that calls its own library or a function that the file brings. A result
//! that underflows may be off by a further 10⁻³⁰⁵, and one that overflows is infinite or NaN. The expressions here are
//! computed at every point, so they are elementary and short.

use crate::expr::{Condition, Expr, Func};

/// Below this, a Bessel function's order is too small for the function to be the exponential of a large number.
const SMALL_ORDER: i64 = 4;
/// No order or shape beyond this is served.
const LARGEST_SHAPE: f64 = 1e12;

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
        Func::LogBesselI | Func::LogBesselK => call.log_bessel(),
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
        if (self.is_positive)(of) {
            of.clone()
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

    /// 1 + |log |value||, which scales the error of a value that is computed as an exponential.
    fn exponent(&self) -> Expr {
        (self.size() + Expr::from(1e-300)).log().apply(Func::Abs) + 1
    }

    fn gamma(&self) -> Accuracy {
        // |ψ| is below 1/distance + log(1 + |x|), and Γ overflows before that logarithm is 6.
        let slope = self.size() * (self.pole_distance().pow(-1) + 6);
        Accuracy {
            valid: Vec::new(),
            roundings: 16.0,
            magnitude: None,
            slopes: vec![Slope::Absolute(slope)],
            is_positive: (self.is_positive)(self.x),
        }
    }

    fn lgamma(&self) -> Accuracy {
        let magnitude = self.size() + 1 + self.positive_part(&-self.x) * 4;
        let slope = &magnitude * 2 / self.pole_distance();
        Accuracy {
            valid: Vec::new(),
            roundings: 6.0,
            magnitude: Some(magnitude),
            slopes: vec![Slope::Absolute(slope)],
            is_positive: false,
        }
    }

    fn lgamma_rest(&self) -> Accuracy {
        Accuracy {
            valid: self.positive(&[self.x]),
            roundings: 32.0,
            magnitude: None,
            slopes: vec![Slope::Relative(1.0)],
            is_positive: true,
        }
    }

    fn digamma(&self) -> Accuracy {
        let magnitude = self.size() + 1 + self.positive_part(&-self.x);
        let slope = &magnitude * 2 / self.pole_distance();
        Accuracy {
            valid: Vec::new(),
            roundings: 6.0,
            magnitude: Some(magnitude),
            slopes: vec![Slope::ExactOnly, Slope::Absolute(slope)],
            is_positive: false,
        }
    }

    fn polygamma(&self, order: i32) -> Accuracy {
        let power = f64::from(order + 1);
        let mut claim = Accuracy {
            valid: Vec::new(),
            roundings: 4.0 * power,
            magnitude: None,
            slopes: vec![Slope::ExactOnly, Slope::Relative(power)],
            is_positive: order % 2 == 1,
        };
        if !(self.is_positive)(self.x) {
            let factorial: f64 = (1..=order).map(f64::from).product();
            let cancelled = Expr::from(factorial * 2f64.powi(order + 3));
            let magnitude = self.size() + self.by_sign(self.x, 0, cancelled);
            claim.slopes[1] =
                Slope::Absolute(&magnitude * Expr::from(power) / self.pole_distance());
            claim.magnitude = Some(magnitude);
        }
        claim
    }

    fn polygamma_rest(&self, order: i32) -> Accuracy {
        Accuracy {
            valid: self.positive(&[self.x]),
            roundings: f64::from(4 * order + 8),
            magnitude: None,
            slopes: vec![Slope::ExactOnly, Slope::Relative(f64::from(order) + 1.3)],
            is_positive: order % 2 == 1,
        }
    }

    fn log_rising(&self) -> Accuracy {
        let (start, shift) = (self.first, self.x);
        let end = start + shift;
        let least = self.by_sign(shift, start.clone(), end.clone());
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

    fn zeta(&self, order: i32) -> Accuracy {
        let from_pole = self.x - 1;
        let slope = self.size() * (Expr::from(order + 1) / &from_pole + 1);
        Accuracy {
            valid: self.positive(&[&from_pole]),
            roundings: f64::from(4 * order + 12),
            magnitude: None,
            slopes: vec![Slope::ExactOnly, Slope::Absolute(slope)],
            is_positive: order % 2 == 0,
        }
    }

    fn erf_or_log_erfc(&self, function: Func) -> Accuracy {
        let is_erf = function == Func::Erf;
        Accuracy {
            valid: Vec::new(),
            roundings: 12.0,
            magnitude: None,
            slopes: vec![Slope::Relative(if is_erf { 1.0 } else { 2.0 })],
            is_positive: is_erf && (self.is_positive)(self.x),
        }
    }

    fn erfc(&self) -> Accuracy {
        let growth = self.positive_part(self.x).pow(2) / 8 + 1;
        Accuracy {
            valid: Vec::new(),
            roundings: 16.0,
            magnitude: Some(self.value * growth),
            slopes: vec![Slope::Absolute((-self.x.pow(2)).exp() * Expr::from(1.2))],
            is_positive: true,
        }
    }

    fn scaled_erfc(&self) -> Accuracy {
        let left = self.positive_part(&-self.x);
        let slope = self.value * (&left + (self.abs(self.x) + 1).pow(-1)) * 2;
        Accuracy {
            valid: Vec::new(),
            roundings: 12.0,
            magnitude: Some(self.value * (left.pow(2) / 8 + 1)),
            slopes: vec![Slope::Absolute(slope)],
            is_positive: true,
        }
    }

    fn gamma_p(&self) -> Accuracy {
        let (a, x) = (self.first, self.x);
        let spread = a.sqrt() + 1;
        let in_shape = self.value * (self.positive_part(&(a / x).log()) + &spread / a);
        let in_x = self.value * (self.positive_part(&(a - x)) + spread) / x;
        Accuracy {
            valid: self.positive(&[a]),
            roundings: 64.0,
            magnitude: Some(self.value * self.exponent()),
            slopes: vec![Slope::Absolute(in_shape), Slope::Absolute(in_x)],
            is_positive: true,
        }
    }

    fn beta_inc(&self, b: &Expr) -> Accuracy {
        let (a, x) = (self.first, self.x);
        let complement = Expr::from(1) - x;
        let in_a = self.value * (a.pow(-1) - x.log() + (b / a).apply(Func::Log1p));
        let in_b = self.value * (b.pow(-1) + (a / b).apply(Func::Log1p));
        Accuracy {
            valid: self.positive(&[a, b]),
            roundings: 64.0,
            magnitude: Some(self.value * self.exponent()),
            slopes: [in_a, in_b, self.value * a / (x * complement)]
                .map(Slope::Absolute)
                .into(),
            is_positive: true,
        }
    }

    fn bessel(&self, function: Func) -> Accuracy {
        let order = self.abs(self.first);
        let x = self.abs(self.x);
        let is_small = self
            .first
            .as_integer()
            .is_some_and(|n| n.abs() < SMALL_ORDER);
        let mut rate = (&order + 1) / &x;
        let in_order = self.size() * (&rate * 2).apply(Func::Log1p);
        if matches!(function, Func::BesselI | Func::BesselK) {
            rate = rate + 1;
        }
        Accuracy {
            valid: vec![order.less_than(LARGEST_SHAPE)],
            roundings: 24.0,
            magnitude: (!is_small).then(|| self.size() * self.exponent()),
            slopes: vec![
                Slope::Absolute(in_order),
                Slope::Absolute(self.size() * rate),
            ],
            is_positive: matches!(function, Func::BesselK | Func::ScaledBesselK),
        }
    }

    fn log_bessel(&self) -> Accuracy {
        let order = self.abs(self.first);
        let rate = (&order + 1) / self.x;
        let in_order = (&rate * 2).apply(Func::Log1p);
        Accuracy {
            valid: self.positive(&[self.x]),
            roundings: 24.0,
            magnitude: Some(self.size() + order + 1),
            slopes: vec![Slope::Absolute(in_order), Slope::Absolute(rate + 1)],
            is_positive: false,
        }
    }
}
