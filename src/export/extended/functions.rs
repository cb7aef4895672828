//! How each function of the expression language is computed in wide numbers.

use crate::expr::functions::MAX_ORDER;
use crate::expr::{Comparison, Expr, Func};

/// The highest derivative of ζ that the library has.
const MAX_ZETA_ORDER: i64 = 4;

pub(super) enum Spelling {
    /// A function of the library that takes the same arguments.
    Call(&'static str),
    /// One that takes its first argument, an order, as a double.
    OfOrder(&'static str, i64),
    /// An equal formula. Wide numbers have the digits and the range to spare for the plainest one.
    Formula(Expr),
    Choice(Comparison),
    SumOverRows,
}

/// `None` if the library cannot compute this call.
pub(super) fn spelling(function: Func, arguments: &[Expr]) -> Option<Spelling> {
    if let Some(name) = library_name(function) {
        return Some(Spelling::Call(name));
    }

    let order_up_to = |highest: i64| {
        let order = arguments[0].as_integer()?;
        (0..=highest).contains(&order).then_some(order)
    };
    Some(match function {
        Func::If(comparison) => Spelling::Choice(comparison),
        Func::Integral => Spelling::SumOverRows,
        Func::Polygamma => Spelling::OfOrder("wide_polygamma", order_up_to(MAX_ORDER)?),
        Func::ZetaDerivative => Spelling::OfOrder("wide_zeta", order_up_to(MAX_ZETA_ORDER)?),
        Func::PolygammaRest => {
            Spelling::Formula(polygamma_rest(order_up_to(MAX_ORDER)?, &arguments[1])?)
        }
        Func::Zeta if let Some(s @ 2..) = order_up_to(MAX_ORDER) => {
            Spelling::Formula(whole_zeta(s))
        }
        _ => Spelling::Formula(formula(function, arguments)?),
    })
}

fn library_name(function: Func) -> Option<&'static str> {
    Some(match function {
        Func::Log => "wide_log",
        Func::Exp => "wide_exp",
        Func::Log1p => "wide_log1p",
        Func::Expm1 => "wide_expm1",
        Func::Sqrt => "wide_sqrt",
        Func::Abs => "wide_abs",
        Func::Sign => "wide_sign",
        Func::Sin => "wide_sin",
        Func::Cos => "wide_cos",
        Func::Sinh => "wide_sinh",
        Func::Cosh => "wide_cosh",
        Func::Tanh => "wide_tanh",
        Func::Asin => "wide_asin",
        Func::Acos => "wide_acos",
        Func::Atan => "wide_atan",
        Func::Asinh => "wide_asinh",
        Func::Acosh => "wide_acosh",
        Func::Atanh => "wide_atanh",
        Func::Gamma => "wide_gamma",
        Func::Lgamma => "wide_lgamma",
        Func::Erf => "wide_erf",
        Func::Erfc => "wide_erfc",
        Func::ScaledErfc => "wide_scaled_erfc",
        Func::LogErfc => "wide_log_erfc",
        Func::GammaP => "wide_gamma_p",
        Func::BetaInc => "wide_beta_inc",
        Func::ScaledBesselI => "wide_scaled_besseli",
        Func::ScaledBesselK => "wide_scaled_besselk",
        _ => return None,
    })
}

/// The call in terms of functions that the library has.
fn formula(function: Func, arguments: &[Expr]) -> Option<Expr> {
    let first = arguments.first()?;
    let x = arguments.last()?;
    let scaled_i = || Expr::call(Func::ScaledBesselI, arguments);
    let scaled_k = || Expr::call(Func::ScaledBesselK, arguments);

    Some(match function {
        Func::Power => x.pow(first),
        Func::LogAbs => x.apply(Func::Abs).log(),
        Func::LogRising => (first + x).apply(Func::Lgamma) - first.apply(Func::Lgamma),
        Func::LgammaRest => {
            let stirling = (x - Expr::fraction(1, 2)) * x.log() - x + (Expr::pi() * 2).log() / 2;
            x.apply(Func::Lgamma) - stirling
        }
        Func::BesselI => scaled_i() * x.apply(Func::Abs).exp(),
        Func::LogBesselI => scaled_i().log() + x.apply(Func::Abs),
        Func::BesselK => scaled_k() * (-x).exp(),
        Func::LogBesselK => scaled_k().log() - x,
        _ => function.definition(arguments)?,
    })
}

fn factorial(n: i64) -> Expr {
    Expr::product((1..=n).map(Expr::from))
}

/// ψ⁽ⁿ⁾(x) less its leading term.
fn polygamma_rest(order: i64, x: &Expr) -> Option<Expr> {
    let polygamma = Expr::call(Func::Polygamma, [order.into(), x.clone()]);
    (order > 0).then(|| polygamma + factorial(order - 1) * (-x).pow(-order))
}

/// ζ(s) at a whole s > 1, by a polygamma function. That is quicker, and often in the file already.
fn whole_zeta(s: i64) -> Expr {
    let polygamma = Expr::call(Func::Polygamma, [(s - 1).into(), 1.into()]);
    Expr::from(-1).pow(s) * polygamma / factorial(s - 1)
}
