//! A formula in the tails of its error functions, for one that is too long for the e-graph.
//!
//! The normal form multiplies (1 + erf u)¹⁵ out. Far below zero its terms then cancel to e^(−15u²), which is beyond any
//! precision.

use rustc_hash::FxHashMap;

use crate::algebra::Algebra;
use crate::expr::{Expr, Func, Name, Node};

/// The algebra's work on multiplying one formula out again.
const WORK: i64 = 300_000;

/// Which tail is small.
#[derive(Clone, Copy)]
pub(crate) enum Tail {
    Lower,
    Upper,
}

/// `formula` as a function of erfc(∓u) in place of erf(u). `None` if it has no erf, or the algebra gives up.
pub(crate) fn in_tail(algebra: &Algebra, formula: &Expr, tail: Tail) -> Option<Expr> {
    let sign = match tail {
        Tail::Lower => -1,
        Tail::Upper => 1,
    };

    // The algebra would write erfc with erf again, so a name stands for it there.
    let mut tails: FxHashMap<Name, Expr> = FxHashMap::default();
    let masked = formula.transform(|part| match part.node() {
        Node::Call(Func::Erf, u) => {
            let name = format!("#tail of {}", u[0]);
            tails.insert(name.as_str().into(), (&u[0] * sign).apply(Func::Erfc));
            Some((1 - Expr::symbol(&name)) * sign)
        }
        _ => None,
    });
    let is_nested = |own: &Expr| own.symbols().iter().any(|name| tails.contains_key(name));
    if tails.is_empty() || tails.values().any(is_nested) {
        return None;
    }

    let collected = algebra.afresh(WORK, || algebra.import(&masked).to_plain_expr())?;
    Some(collected.substitute(|name| tails.get(name).cloned()))
}
