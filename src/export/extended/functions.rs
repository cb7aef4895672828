//! How each function of the expression language is computed in wide numbers.

use super::differences;
use crate::export::series::respelt;
use crate::expr::functions::MAX_ORDER;
use crate::expr::{Comparison, Expr, Func, Node};

/// The highest derivative of ζ that the library has.
const MAX_ZETA_ORDER: i64 = 4;

pub(super) enum Spelling {
    /// A function of the library, and its arguments.
    Call(&'static str, Vec<Expr>),
    /// One that takes an order as a double, and then one argument.
    OfOrder(&'static str, i64, Expr),
    /// An equal formula. Wide numbers have the digits and the range to spare for the plainest one.
    Formula(Expr),
    Choice(Comparison),
    SumOverRows,
}

/// How to compute `expr`, if it is a call that the library has, or a difference from 1 that has a function of its own.
pub(super) fn spelling(expr: &Expr) -> Option<Spelling> {
    match expr.node() {
        Node::Call(Func::Log1p, x) if complement(&(1 + &x[0])).is_some() => {
            Some(Spelling::Formula((1 + &x[0]).log()))
        }
        Node::Call(function, arguments) => call(*function, arguments),
        Node::Sum(_) => complement(expr),
        _ => None,
    }
}

/// `sum` as an upper tail, if it is 1 less a distribution function. Far out, no number of digits is enough for that.
fn complement(sum: &Expr) -> Option<Spelling> {
    let taken = match sum.terms() {
        [one, other] | [other, one] if one.is_one() => -other,
        _ => return None,
    };
    let Node::Call(function, arguments) = taken.node() else {
        return None;
    };

    let tail = match (function, arguments.as_slice()) {
        (Func::GammaP, _) => Expr::call(Func::GammaQ, arguments.clone()),
        (Func::GammaQ, _) => Expr::call(Func::GammaP, arguments.clone()),
        (Func::BetaInc, [a, b, x]) => Expr::call(Func::BetaInc, [b.clone(), a.clone(), 1 - x]),
        (Func::NormalCdf, [x]) => (-x).apply(Func::NormalCdf),
        (Func::Erf, [x]) => x.apply(Func::Erfc),
        _ => return None,
    };
    Some(Spelling::Formula(tail))
}

fn call(function: Func, arguments: &[Expr]) -> Option<Spelling> {
    if function == Func::HurwitzZeta
        && let Some(polynomial) = function.definition(arguments)
    {
        return Some(Spelling::Formula(polynomial));
    }
    if let Some(name) = library_name(function) {
        return Some(Spelling::Call(name, arguments.to_vec()));
    }

    let order_up_to = |highest: i64| {
        let order = arguments[0].as_integer()?;
        (0..=highest).contains(&order).then_some(order)
    };
    Some(match function {
        Func::If(comparison) => Spelling::Choice(comparison),
        Func::Integral => Spelling::SumOverRows,
        Func::Derivative(derivative) => {
            call(derivative.function(), arguments)?;
            Spelling::Call(
                "wide_widen",
                differences::with_error(function, arguments)?.into(),
            )
        }
        Func::Polygamma => Spelling::OfOrder(
            "wide_polygamma",
            order_up_to(MAX_ORDER)?,
            arguments[1].clone(),
        ),
        Func::ZetaDerivative => Spelling::OfOrder(
            "wide_zeta",
            order_up_to(MAX_ZETA_ORDER)?,
            arguments[1].clone(),
        ),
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
        Func::GammaQ => "wide_gamma_q",
        Func::ScaledExpint => "wide_scaled_expint",
        Func::HurwitzZeta => "wide_hurwitz_zeta",
        Func::Polylog => "wide_polylog",
        Func::Hyp1f1 => "wide_hyp1f1",
        Func::Hyp2f1 => "wide_hyp2f1",
        Func::LambertW => "wide_lambertw",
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
        Func::Expint => Expr::call(Func::ScaledExpint, arguments) * (-x).exp(),
        Func::LogBesselK => scaled_k().log() - x,
        Func::LogReducedBesselK => respelt(function, arguments)?,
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
