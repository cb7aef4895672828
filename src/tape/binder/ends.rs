//! Integrals in a form that can be differentiated under the sign: their ends stand still, and so do their switches.

use crate::expr::{Binder, BinderKind, Choice, Comparison, Expr, Func, Name, Node};

/// The most switches at which one integral is split. Each doubles the pieces.
const MAX_SPLITS: usize = 4;

/// An expression that equals `binder`, in binders whose ends and switches do not move with the `varying` symbols. It
/// has no value where there is no such form. `within` is applied to each body.
pub(in crate::tape) fn with_fixed_ends(
    binder: &Binder,
    varying: &[Name],
    within: &dyn Fn(&Expr) -> Expr,
) -> Expr {
    /// A symbol that no model can have.
    const START: &str = "#start";

    match binder.kind {
        BinderKind::Integral => in_pieces(binder, varying, within, MAX_SPLITS),
        BinderKind::Sum if has_moving_end(binder, varying) => Expr::undefined(),
        BinderKind::Sum => binder.of(within(&binder.body)),
        BinderKind::Root => {
            // The start of a root around this one may be among its symbols.
            let root = binder.closed();
            let mut names = (0u32..).map(|number| format!("{START} {number}"));
            let start = names
                .find(|name| !root.mentions(name))
                .expect("a tree has finitely many symbols");
            let moving = within(&binder.root_from(&Expr::symbol(&start)));
            moving.replace(&start, &root.apply(Func::Frozen))
        }
    }
}

fn has_moving_end(binder: &Binder, varying: &[Name]) -> bool {
    binder.low.mentions_any(varying) || binder.high.mentions_any(varying)
}

/// The integral, split at each switch that moves with respect to its ends.
fn in_pieces(
    integral: &Binder,
    varying: &[Name],
    within: &dyn Fn(&Expr) -> Expr,
    splits_left: usize,
) -> Expr {
    let z = &*integral.variable;
    let moves = has_moving_end(integral, varying);
    let is_moving =
        |switch: &Switch| switch.test.mentions(z) && (moves || switch.test.mentions_any(varying));
    let parts = integral.body.subexpressions();
    let Some(switch) = parts.into_iter().filter_map(Switch::of).find(is_moving) else {
        let fixed = if moves {
            &on_fixed_range(integral)
        } else {
            integral
        };
        return fixed.of(within(&fixed.body));
    };
    if splits_left == 0 || !switch.test.is_linear_in(z) {
        return Expr::undefined();
    }

    let slope = switch.test.derivative_or_undefined(z);
    let root = -switch.test.replace(z, &0.into()) / &slope;
    let piece = |low: &Expr, high: &Expr, side: i32| {
        let comparison = Comparison::Greater;
        let [positive, negative] = switch.branches.clone();
        let taken = Expr::branch(&(&slope * side), comparison, &0.into(), positive, negative);
        let is_switch = |part: &Expr| (*part == switch.call).then(|| taken.clone());
        let piece = Binder {
            low: low.clone(),
            high: high.clone(),
            body: integral.body.transform(is_switch),
            ..integral.clone()
        };
        in_pieces(&piece, varying, within, splits_left - 1)
    };

    let Binder { low, high, .. } = integral;
    let mut split = piece(low, &root, -1) + piece(&root, high, 1);
    if !low.is_infinite_end() {
        split = Expr::branch(&root, Comparison::AtMost, low, piece(low, high, 1), split);
    }
    if !high.is_infinite_end() {
        split = Expr::branch(
            &root,
            Comparison::AtLeast,
            high,
            piece(low, high, -1),
            split,
        );
    }

    // The pieces are laid out for a range that rises.
    match (low.is_infinite_end(), high.is_infinite_end()) {
        (false, false) => Expr::branch(low, Comparison::AtMost, high, split, Expr::undefined()),
        (true, _) if !low.looks_negative() => Expr::undefined(),
        (_, true) if high.looks_negative() => Expr::undefined(),
        _ => split,
    }
}

/// A `call` that is one of two `branches`, as its `test` is positive or negative.
struct Switch {
    call: Expr,
    test: Expr,
    branches: [Expr; 2],
}

impl Switch {
    fn of(call: &Expr) -> Option<Self> {
        use std::cmp::Ordering::{Greater, Less};

        let (test, branches) = match call.node() {
            Node::Call(Func::Abs, x) => (x[0].clone(), [x[0].clone(), -&x[0]]),
            Node::Call(Func::Sign, x) => (x[0].clone(), [1.into(), (-1).into()]),
            Node::Call(Func::Max, x) => (&x[0] - &x[1], [x[0].clone(), x[1].clone()]),
            Node::Call(Func::Min, x) => (&x[1] - &x[0], [x[0].clone(), x[1].clone()]),
            _ => {
                let choice = Choice::of(call)?;
                let branches = [Greater, Less].map(|sign| choice.taken(sign).clone());
                (choice.gap(), branches)
            }
        };
        Some(Self {
            call: call.clone(),
            test,
            branches,
        })
    }
}

/// The same integral over (0, 1), or over a half-line from 0.
fn on_fixed_range(integral: &Binder) -> Binder {
    let Binder { low, high, .. } = integral;
    let z = Expr::symbol(&integral.variable);
    let over = |[low, high]: [Expr; 2], body: Expr| Binder {
        low,
        high,
        body,
        ..integral.clone()
    };

    // The distance from an end is put in as a whole, so that it is not formed by subtraction.
    let substituted = |place: Expr, distances: &[(Expr, Expr)]| {
        integral
            .body
            .rebuild(&mut Default::default(), &mut |original, rebuilt| {
                let is_same = |(old, _): &&(Expr, Expr)| has_same_terms(original, old);
                match distances.iter().find(is_same) {
                    Some((_, new)) => new.clone(),
                    None if *original == z => place.clone(),
                    None => rebuilt,
                }
            })
    };

    if high.is_infinite_end() {
        let body = substituted(low + &z, &[(&z - low, z.clone())]);
        over([0.into(), high.clone()], body)
    } else if low.is_infinite_end() {
        let body = substituted(high + &z, &[(high - &z, -&z)]);
        over([low.clone(), 0.into()], body)
    } else {
        let length = high - low;
        let distances = [(&z - low, &length * &z), (high - &z, &length * (1 - &z))];
        let body = substituted(low + &length * &z, &distances);
        over([0.into(), 1.into()], length * body)
    }
}

/// Whether the two are the same sum, in any order.
fn has_same_terms(one: &Expr, other: &Expr) -> bool {
    let count = |sum: &Expr, term: &Expr| sum.terms().iter().filter(|own| *own == term).count();
    one.terms().len() == other.terms().len()
        && other
            .terms()
            .iter()
            .all(|term| count(one, term) == count(other, term))
}
