//! The time and the length of a form.

use rustc_hash::FxHashSet;

use crate::export::bounds::Checked;
use crate::expr::{Expr, Func, Node};

/// Times, in multiplications. They are rough, and lie between those of compiled code and of array libraries.
const DIVISION: usize = 3;
const ROOT: usize = 5;
const ELEMENTARY: usize = 15;
const SPECIAL: usize = 40;

pub(super) struct Cost {
    pub time: usize,
    /// The number of operands that its code has.
    pub length: usize,
}

impl Cost {
    pub(super) fn of(form: &Checked) -> Self {
        let sides = form.checks.iter().flat_map(|own| [&own.left, &own.right]);
        let mut pending: Vec<&Expr> = form.values.iter().chain(sides).collect();

        let mut cost = Self {
            time: form.values.len() + form.checks.len(),
            length: form.checks.len(),
        };
        let mut seen = FxHashSet::default();
        while let Some(part) = pending.pop() {
            if seen.insert(part) {
                cost.time += time_of_root(part);
                cost.length += part.children().len();
                pending.extend(part.children());
            }
        }
        cost
    }
}

/// The time of the outermost operation of `expr`.
fn time_of_root(expr: &Expr) -> usize {
    use Func::{Abs, Cos, Cosh, Exp, Expm1, Grouped, If, Log, Log1p, Max, Min, Sign, Sin, Sinh};

    match expr.node() {
        Node::Number(_) | Node::Symbol(_) | Node::Constant(_) | Node::Call(Grouped, _) => 0,
        Node::Sum(parts) | Node::Product(parts) => parts.len() - 1,
        Node::Power([_, exponent]) => match exponent.as_integer() {
            Some(..0) => DIVISION,
            Some(_) => 1,
            None if (exponent * 2).as_integer().is_some() => ROOT,
            None => 2 * ELEMENTARY,
        },
        Node::Call(Abs | Sign | Min | Max | If(_), _) => 1,
        Node::Call(Log | Exp | Log1p | Expm1 | Sin | Cos | Sinh | Cosh, _) => ELEMENTARY,
        Node::Call(..) | Node::Binder(..) => SPECIAL,
    }
}
