//! Forms of a formula that keep their digits in plain double precision, in functions that every language has.

use rustc_hash::FxHashMap;

use crate::algebra::Algebra;
use crate::expr::{Expr, Func, Name, Node};

/// The algebra's work on the sign of one factor. A sign that takes more is left unknown.
const SIGN_WORK: i64 = 20_000;
/// The algebra's work on cancelling the exponentials of one formula. If it takes more, they stay.
const CANCELLING_WORK: i64 = 200_000;

/// The logarithm of a positive expression, taken apart as far as signs allow.
///
/// `Distribution::log_density` is safer still, but it is for tapes: it has markers and choices that no one would write.
pub(super) fn logarithm(algebra: &Algebra, expr: &Expr) -> Expr {
    match expr.node() {
        Node::Product(factors) => {
            let factors = factors.iter().cloned();
            let (separate, others): (Vec<Expr>, Vec<Expr>) =
                factors.partition(|factor| has_own_logarithm(algebra, factor));
            let logs = separate.iter().map(|factor| logarithm(algebra, factor));
            Expr::sum(logs) + Expr::product(others).log()
        }
        Node::Power([base, exponent]) if has_own_logarithm(algebra, expr) => {
            exponent * logarithm(algebra, base)
        }
        Node::Call(Func::Exp, x) => x[0].clone(),
        Node::Call(Func::Gamma, x) => x[0].apply(Func::Lgamma),
        Node::Call(Func::If(comparison), parts) => {
            let yes = logarithm(algebra, &parts[2]);
            let no = logarithm(algebra, &parts[3]);
            Expr::branch(&parts[0], *comparison, &parts[1], yes, no)
        }
        Node::Call(function @ (Func::Beta | Func::Factorial | Func::Binomial), arguments)
            if let Some(in_gammas) = function.definition(arguments) =>
        {
            logarithm(algebra, &in_gammas)
        }
        _ => expr.log(),
    }
}

/// Whether `factor` is positive, or a power of what is. A power that is not whole has no negative base.
fn has_own_logarithm(algebra: &Algebra, factor: &Expr) -> bool {
    let base = match factor.node() {
        Node::Power([_, exponent]) if exponent.as_integer().is_none() => return true,
        Node::Power([base, _]) => base,
        _ => factor,
    };
    matches!(base.node(), Node::Call(Func::Exp, _))
        || algebra.afresh(SIGN_WORK, || algebra.import(base).is_positive())
}

/// `expr` with `log1p`, `expm1`, and Bessel functions whose exponential growth is taken out to cancel.
pub(super) fn stable(algebra: &Algebra, expr: &Expr) -> Expr {
    let expr = expr.rewrite(&mut |part| log_of_scaled_bessel(&part).unwrap_or(part));
    let expr = with_bessel_growth_cancelled(algebra, &expr).unwrap_or(expr);
    expr.rewrite(&mut |part| as_log1p(&part).or_else(|| as_expm1(&part)).unwrap_or(part))
}

/// log I_ν(x), as |x| plus the logarithm of the scaled function.
fn log_of_scaled_bessel(expr: &Expr) -> Option<Expr> {
    if let Node::Call(Func::Log, inner) = expr.node()
        && let Node::Call(Func::BesselI, arguments) = inner[0].node()
    {
        let scaled = Expr::call(Func::ScaledBesselI, arguments.clone());
        return Some(scaled.log() + arguments[1].apply(Func::Abs));
    }
    None
}

/// `expr` with each I_ν(x) as exp(|x|) times the scaled function, and simplified. `None` if it has no such function,
/// or the algebra gives up.
fn with_bessel_growth_cancelled(algebra: &Algebra, expr: &Expr) -> Option<Expr> {
    // The algebra does not know the scaled function, so a symbol stands for it there.
    let mut stand_ins: FxHashMap<Name, Expr> = FxHashMap::default();
    let marked = expr.rewrite(&mut |part| {
        let Node::Call(Func::BesselI, arguments) = part.node() else {
            return part;
        };
        let name = format!("#{part}");
        let symbol = Expr::symbol(&name);
        if algebra.import(&part).is_positive() {
            algebra.assume(algebra.import(&symbol));
        }
        stand_ins.insert(
            name.into(),
            Expr::call(Func::ScaledBesselI, arguments.clone()),
        );
        symbol * arguments[1].apply(Func::Abs).exp()
    });
    if stand_ins.is_empty() {
        return None;
    }

    let cancelled = algebra.afresh(CANCELLING_WORK, || algebra.import(&marked));
    Some(
        cancelled
            .to_expr()?
            .substitute(|name| stand_ins.get(name).cloned()),
    )
}

/// log(1 + u).
fn as_log1p(expr: &Expr) -> Option<Expr> {
    let Node::Call(Func::Log, inner) = expr.node() else {
        return None;
    };
    let terms = inner[0].terms();
    let has_one = terms.len() > 1 && terms.iter().any(Expr::is_one);
    has_one.then(|| (&inner[0] - 1).apply(Func::Log1p))
}

/// ±(exp(u) − 1).
fn as_expm1(expr: &Expr) -> Option<Expr> {
    let (number, other) = match expr.terms() {
        [a, b] if a.as_number().is_some() => (a, b),
        [a, b] => (b, a),
        _ => return None,
    };
    if !matches!(number.as_integer(), Some(1 | -1)) {
        return None;
    }

    let sign = -number;
    match (&sign * other).node() {
        Node::Call(Func::Exp, u) => Some(sign * u[0].apply(Func::Expm1)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn respelt(text: &str) -> String {
        stable(&Algebra::new(100_000), &text.parse().unwrap()).to_string()
    }

    #[test]
    fn what_cancels_near_zero_is_respelt() {
        assert_eq!(respelt("log(1 + x^2)"), "log1p(x^2)");
        assert_eq!(respelt("a/(1 - exp(-x))"), "-a/expm1(-x)");
        assert_eq!(
            respelt("log(2 + x) + exp(x) + 1"),
            "log(2 + x) + exp(x) + 1"
        );
    }

    #[test]
    fn the_growth_of_bessel_functions_cancels_in_a_ratio() {
        assert_eq!(
            respelt("besseli(1, x)/besseli(0, x)"),
            "scaled_besseli(1, x)/scaled_besseli(0, x)"
        );
    }
}
