//! How accurate each special function is in exported code, and how it passes on the errors of its arguments.
//!
//! A claim holds in every language, whether that calls its own library or a function that the file brings. A result
//! that underflows may be off by a further 10⁻³⁰⁵, and one that overflows is infinite or NaN. The expressions here are
//! computed at every point, so they are elementary and short.
//!
//! The claims are by family, in [`gamma`], [`incomplete`], [`bessel`] and [`series`].
//! Each count of roundings has a margin over the
//! largest that was measured against mpmath in any language, and the tests check it in exported Rust.

mod bessel;
mod gamma;
mod incomplete;
mod orders;
mod series;
#[cfg(test)]
mod tests;

use crate::expr::{Condition, Expr, Func};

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
        Func::GammaQ => call.gamma_q(),
        Func::Expint | Func::ScaledExpint => call.expint(function),
        Func::HurwitzZeta => call.hurwitz_zeta(),
        Func::Polylog => call.polylog(),
        Func::Hyp1f1 => call.hyp1f1(&arguments[1]),
        Func::Hyp2f1 => call.hyp2f1(&arguments[1], &arguments[2]),
        Func::LambertW => call.lambert_w(),
        Func::BetaInc => call.beta_inc(&arguments[1]),
        Func::BesselI | Func::ScaledBesselI | Func::BesselK | Func::ScaledBesselK => {
            call.bessel(function)
        }
        Func::LogBesselI | Func::LogBesselK => call.log_bessel(function),
        Func::Derivative(_) => call.derivative(function, arguments)?,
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
}
