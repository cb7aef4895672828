//! The time that a formula takes, in multiplications.

use rustc_hash::FxHashSet;

use crate::expr::{Expr, Func, Node};

const DIVISION: u64 = 2;
const CHOICE: u64 = 3;
const ROOT: u64 = 4;
const ELEMENTARY: u64 = 15;
/// It is a logarithm and an exponential.
const REAL_POWER: u64 = 30;
const SPECIAL: u64 = 60;
/// The library makes these from a special function and a few elementary ones.
const INTERNAL: u64 = 100;

/// The price of the outermost operation.
pub(super) fn price_of_root(tree: &Expr) -> u64 {
    match tree.node() {
        Node::Number(_) | Node::Symbol(_) | Node::Constant(_) => 0,
        Node::Product(parts) if parts[0].as_integer() == Some(-1) => parts.len() as u64 - 2,
        Node::Sum(parts) | Node::Product(parts) => parts.len() as u64 - 1,
        Node::Power([_, exponent]) if exponent.as_integer() == Some(2) => 1,
        Node::Power([_, exponent]) if exponent.as_integer().is_some() => DIVISION,
        Node::Power([_, exponent]) if (exponent * 2).as_integer().is_some() => ROOT,
        Node::Power(_) => REAL_POWER,
        Node::Call(function, _) => price_of_call(*function),
        Node::Binder(..) => INTERNAL,
    }
}

fn price_of_call(function: Func) -> u64 {
    use Func::*;

    match function {
        Grouped | Estimate | Integral => 0,
        Abs | Sign => 1,
        Min | Max | If(_) => CHOICE,
        Log | LogAbs | Exp | Log1p | Expm1 | Sin | Cos | Tan | Asin | Acos | Atan => ELEMENTARY,
        Sinh | Cosh | Tanh | Asinh | Acosh | Atanh => ELEMENTARY,
        Cot | Sec | Csc | Coth | Sech | Csch => ELEMENTARY,
        Beta | Lbeta | Binomial => 3 * SPECIAL,
        ScaledBesselI | ScaledBesselK | ScaledErfc | ScaledExpint => SPECIAL,
        BesselI | BesselK | Expint => SPECIAL + ELEMENTARY,
        LogRising => 2 * INTERNAL,
        _ if function.is_internal() => INTERNAL,
        _ => SPECIAL,
    }
}

/// The price of `trees` together, with each distinct part computed once.
pub(super) fn price_of_all(trees: &[&Expr]) -> u64 {
    let mut seen = FxHashSet::default();
    let mut pending = trees.to_vec();
    let mut price = 0;
    while let Some(part) = pending.pop() {
        if seen.insert(part) {
            price += price_of_root(part);
            pending.extend(part.children());
        }
    }
    price
}
