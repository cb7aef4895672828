//! The table of functions: each one's name, its definition or its value, and its derivative.

use std::cmp::Ordering;

use super::tree::Expr;
use crate::real::Real;
use crate::special::{bessel, elementary, gamma, incomplete, zeta};

/// How one side of a condition compares with the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Comparison {
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
}

impl Comparison {
    pub(crate) fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
            Self::Equal => order.is_eq(),
        }
    }

    pub(crate) fn text(self) -> &'static str {
        ["<", "<=", ">", ">=", "=="][self as usize]
    }
}

/// A function is differentiable in its last argument. Any before it are orders or shapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Func {
    Log,
    Exp,
    Log1p,
    Expm1,
    Abs,
    Sign,
    Sin,
    Cos,
    Tan,
    Sinh,
    Cosh,
    Tanh,
    Asin,
    Acos,
    Atan,
    Asinh,
    Acosh,
    Atanh,
    Gamma,
    Lgamma,
    Polygamma,
    Beta,
    Lbeta,
    Factorial,
    Binomial,
    Erf,
    Erfc,
    NormalCdf,
    BesselI,
    BesselK,
    Zeta,
    GammaP,
    BetaInc,
    Min,
    Max,
    /// Left side, right side, and the two branches.
    If(Comparison),
    /// Over the support, in a divergence between densities.
    Integral,
    // The rest cannot be typed, and are never shown.
    Sqrt,
    /// The exponent, then the base.
    Power,
    LogAbs,
    LogErfc,
    LogBesselI,
    LogBesselK,
    /// I times exp(−|x|), for exported code.
    ScaledBesselI,
    /// The order of the derivative, then the argument.
    ZetaDerivative,
    /// A polygamma of positive order, less the leading term for a large argument.
    PolygammaRest,
    /// log Γ(x + d) − log Γ(x), of x and then d.
    LogRising,
    /// Its argument's value, with no derivatives.
    Frozen,
    /// Its argument, as one term.
    Grouped,
    /// Its argument's midpoint, for choices that do not change a result.
    Estimate,
    /// Its argument's derivatives, where the value is known to be exactly zero.
    Vanishing,
}

const NAMED: [(&str, Func, usize); 36] = [
    ("log", Func::Log, 1),
    ("exp", Func::Exp, 1),
    ("log1p", Func::Log1p, 1),
    ("expm1", Func::Expm1, 1),
    ("abs", Func::Abs, 1),
    ("sign", Func::Sign, 1),
    ("sin", Func::Sin, 1),
    ("cos", Func::Cos, 1),
    ("tan", Func::Tan, 1),
    ("sinh", Func::Sinh, 1),
    ("cosh", Func::Cosh, 1),
    ("tanh", Func::Tanh, 1),
    ("asin", Func::Asin, 1),
    ("acos", Func::Acos, 1),
    ("atan", Func::Atan, 1),
    ("asinh", Func::Asinh, 1),
    ("acosh", Func::Acosh, 1),
    ("atanh", Func::Atanh, 1),
    ("gamma", Func::Gamma, 1),
    ("lgamma", Func::Lgamma, 1),
    ("polygamma", Func::Polygamma, 2),
    ("beta", Func::Beta, 2),
    ("lbeta", Func::Lbeta, 2),
    ("factorial", Func::Factorial, 1),
    ("binomial", Func::Binomial, 2),
    ("erf", Func::Erf, 1),
    ("erfc", Func::Erfc, 1),
    ("normal_cdf", Func::NormalCdf, 1),
    ("besseli", Func::BesselI, 2),
    ("besselk", Func::BesselK, 2),
    ("zeta", Func::Zeta, 1),
    ("gamma_p", Func::GammaP, 2),
    ("beta_inc", Func::BetaInc, 3),
    ("min", Func::Min, 2),
    ("max", Func::Max, 2),
    ("integral", Func::Integral, 1),
];
const ALIASES: [&str; 4] = ["ln", "sqrt", "digamma", "trigamma"];

/// The highest order of `polygamma` that is evaluated.
pub(crate) const MAX_ORDER: i64 = 100;

impl Func {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::If(_) => "if",
            Self::Sqrt => "sqrt",
            Self::Power => "power",
            Self::LogAbs => "log_abs",
            Self::ScaledBesselI => "scaled_besseli",
            Self::Grouped => "grouped",
            Self::Estimate => "estimate",
            Self::LogErfc => "log_erfc",
            Self::LogBesselI => "log_besseli",
            Self::LogBesselK => "log_besselk",
            Self::ZetaDerivative => "zeta_derivative",
            Self::PolygammaRest => "polygamma_rest",
            Self::LogRising => "log_rising",
            Self::Frozen => "frozen",
            Self::Vanishing => "vanishing",
            _ => NAMED
                .iter()
                .find(|entry| entry.1 == self)
                .map_or("", |entry| entry.0),
        }
    }

    pub(crate) fn is_internal(self) -> bool {
        self > Self::Integral
    }

    pub(crate) fn names() -> impl Iterator<Item = &'static str> {
        NAMED
            .iter()
            .map(|entry| entry.0)
            .chain(ALIASES)
            .chain(["if", "sum", "prod"])
    }

    pub(crate) fn arity_of(name: &str) -> Option<usize> {
        NAMED
            .iter()
            .find(|entry| entry.0 == name)
            .map(|entry| entry.2)
            .or(ALIASES.contains(&name).then_some(1))
    }

    /// The call of a function that [`Func::arity_of`] knows, with that many arguments.
    pub(crate) fn call_by_name(name: &str, arguments: Vec<Expr>) -> Expr {
        match NAMED.iter().find(|entry| entry.0 == name) {
            Some(entry) => Expr::call(entry.1, arguments),
            None if name == "ln" => arguments[0].log(),
            None if name == "sqrt" => arguments[0].sqrt(),
            None => polygamma((name == "trigamma").into(), &arguments[0]),
        }
    }

    /// The function in terms of others, if it is not primitive.
    pub(crate) fn definition(self, arguments: &[Expr]) -> Option<Expr> {
        let (a, b) = (&arguments[0], &arguments[arguments.len() - 1]);
        let lgamma = |x: &Expr| x.apply(Self::Lgamma);
        let gamma = |x: &Expr| x.apply(Self::Gamma);
        Some(match self {
            Self::Grouped => a.clone(),
            Self::Tan => a.apply(Self::Sin) / a.apply(Self::Cos),
            Self::Beta => gamma(a) * gamma(b) / gamma(&(a + b)),
            Self::Lbeta => lgamma(a) + lgamma(b) - lgamma(&(a + b)),
            Self::Factorial => gamma(&(a + 1)),
            Self::Binomial => gamma(&(a + 1)) / (gamma(&(b + 1)) * gamma(&(a - b + 1))),
            Self::NormalCdf => (-a / Expr::from(2).sqrt()).apply(Self::Erfc) / 2,
            Self::Zeta => Expr::call(Self::ZetaDerivative, [0.into(), a.clone()]),
            Self::Min => Expr::branch(a, Comparison::Less, b, a.clone(), b.clone()),
            Self::Max => Expr::branch(a, Comparison::Greater, b, a.clone(), b.clone()),
            _ => return None,
        })
    }

    /// The derivative of a primitive function in its last argument.
    pub(crate) fn derivative(self, arguments: &[Expr]) -> Expr {
        let (shape, x) = (&arguments[0], &arguments[arguments.len() - 1]);
        let itself = || Expr::call(self, arguments);
        let next = || Expr::call(self, [shape + 1, x.clone()]);
        let unit_gap = || (Expr::from(1) - x) * (x + 1);
        let gaussian = |log_divisor: Expr| (-x.pow(2) - log_divisor).exp() * 2 / Expr::pi().sqrt();
        let minus_half = Expr::fraction(-1, 2);
        match self {
            Self::Log | Self::LogAbs => x.pow(-1),
            Self::Exp | Self::Expm1 => x.exp(),
            Self::Log1p => (x + 1).pow(-1),
            // The sign, but undefined at the kink.
            Self::Abs => x.apply(Self::Sign).pow(-1),
            Self::Sin => x.apply(Self::Cos),
            Self::Cos => -x.apply(Self::Sin),
            Self::Sinh => x.apply(Self::Cosh),
            Self::Cosh => x.apply(Self::Sinh),
            Self::Tanh => Expr::from(1) - itself().pow(2),
            Self::Asin => unit_gap().pow(minus_half),
            Self::Acos => -unit_gap().pow(minus_half),
            Self::Atan => (x.pow(2) + 1).pow(-1),
            Self::Asinh => (x.pow(2) + 1).pow(minus_half),
            Self::Acosh => (-unit_gap()).pow(minus_half),
            Self::Atanh => unit_gap().pow(-1),
            Self::Gamma => itself() * polygamma(0, x),
            Self::Lgamma => polygamma(0, x),
            Self::LogRising => polygamma(0, &(shape + x)),
            Self::Polygamma | Self::PolygammaRest | Self::ZetaDerivative => next(),
            Self::Erf => gaussian(0.into()),
            Self::Erfc => -gaussian(0.into()),
            Self::LogErfc => -gaussian(itself()),
            Self::BesselI => (Expr::call(self, [shape - 1, x.clone()]) + next()) / 2,
            Self::BesselK => -(Expr::call(self, [shape - 1, x.clone()]) + next()) / 2,
            Self::LogBesselI => shape / x + (next() - itself()).exp(),
            Self::LogBesselK => shape / x - (next() - itself()).exp(),
            Self::GammaP => x.pow(shape - 1) * (-x).exp() / shape.apply(Self::Gamma),
            Self::BetaInc => {
                let b = &arguments[1];
                x.pow(shape - 1) * (Expr::from(1) - x).pow(b - 1)
                    / Expr::call(Self::Beta, [shape.clone(), b.clone()])
            }
            Self::Sqrt => x.pow(minus_half) / 2,
            Self::Power => shape * x.pow(shape - 1),
            Self::Vanishing => 1.into(),
            _ => 0.into(),
        }
    }

    /// The value of a primitive function.
    pub(crate) fn value<R: Real>(self, arguments: &[&R]) -> R {
        let (shape, x) = (arguments[0], arguments[arguments.len() - 1]);
        let of_order = |function: &dyn Fn(usize) -> R| match shape.integer() {
            Some(order @ 0..=MAX_ORDER) => function(order as usize),
            _ => R::invalid(),
        };
        match self {
            Self::Log => x.ln(),
            Self::LogAbs => x.abs().ln(),
            Self::Estimate => x.centre(),
            Self::Exp => x.exp(),
            Self::Log1p => x.ln_1p(),
            Self::Expm1 => x.exp_m1(),
            Self::Sqrt => x.sqrt(),
            Self::Power => x.power(shape),
            Self::Abs => x.abs(),
            Self::Sign => match x.sign() {
                Some(sign) => R::exact((sign as i8).into()),
                None if x.is_valid() => R::exact(0.0).widened(0.0),
                None => R::invalid(),
            },
            Self::Sin => x.sin(),
            Self::Cos => x.cos(),
            Self::Sinh => elementary::sinh(x),
            Self::Cosh => elementary::cosh(x),
            Self::Tanh => elementary::tanh(x),
            Self::Asin => elementary::asin(x),
            Self::Acos => elementary::acos(x),
            Self::Atan => x.atan(),
            Self::Asinh => elementary::asinh(x),
            Self::Acosh => elementary::acosh(x),
            Self::Atanh => elementary::atanh(x),
            Self::Gamma => gamma::gamma(x),
            Self::Lgamma => x.lgamma(),
            Self::LogRising => gamma::log_rising(shape, x),
            Self::Polygamma => of_order(&|order| x.polygamma(order)),
            Self::PolygammaRest => of_order(&|order| gamma::polygamma_rest(order, x)),
            Self::ZetaDerivative => of_order(&|order| zeta::zeta(order, x)),
            Self::Erf => x.erf(),
            Self::Erfc => x.ln_erfc().exp(),
            Self::LogErfc => x.ln_erfc(),
            Self::BesselI => bessel::bessel_i(shape, x).value(),
            Self::BesselK => bessel::bessel_k(shape, x).value(),
            Self::LogBesselI => bessel::bessel_i(shape, x).ln(),
            Self::ScaledBesselI => bessel::bessel_i(shape, x).over_exp(&x.abs()),
            Self::LogBesselK => bessel::bessel_k(shape, x).ln(),
            Self::GammaP => incomplete::gamma_p(shape, x),
            Self::BetaInc => incomplete::beta_inc(shape, arguments[1], x),
            Self::Frozen => x.clone(),
            Self::Vanishing => R::exact(0.0),
            _ => R::invalid(),
        }
    }
}

fn polygamma(order: i64, x: &Expr) -> Expr {
    Expr::call(Func::Polygamma, [order.into(), x.clone()])
}
