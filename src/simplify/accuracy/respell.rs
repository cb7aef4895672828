//! Respellings that always help.

use rustc_hash::FxHashMap;

use crate::algebra::Algebra;
use crate::expr::{Expr, Func, Name, Node};

/// The algebra's work on cancelling the exponentials of one formula. If it takes more, they stay.
const CANCELLING_WORK: i64 = 200_000;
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
