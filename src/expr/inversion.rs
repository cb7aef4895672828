//! Roots: how one changes with the symbols of its equation, and those that invert a function.

use super::binder::{Binder, BinderKind};
use super::functions::Func;
use super::tree::{Expr, Node};

/// Each step of the chord method makes one more order of derivatives right, and tapes have up to four.
const CHORD_STEPS: usize = 4;

/// A `root` z of Q(z) − x, so that x = Q(z) is a change of variable which does away with it.
pub(crate) struct Inversion {
    pub root: Expr,
    /// The root's bound name and range, with Q for the body.
    pub function: Binder,
}

impl Binder {
    /// For a root whose value is `start`, a formula with that value and the root's derivatives. `start` must have none
    /// of its own.
    pub(crate) fn root_from(&self, start: &Expr) -> Expr {
        let slope = self.body.derivative_or_undefined(&self.variable);
        let slope = slope.replace(&self.variable, start).apply(Func::Frozen);

        let step = |root: Expr, _| {
            let residual = self.body.replace(&self.variable, &root);
            &root - residual.apply(Func::Vanishing) / &slope
        };
        (0..CHORD_STEPS).fold(start.clone(), step)
    }
}

impl Expr {
    /// A root in it that inverts a function, at the symbol `x`.
    pub(crate) fn inversion_at(&self, x: &str) -> Option<Inversion> {
        let is_root = |part: &&Self| matches!(part.node(), Node::Binder(closure, _) if closure.kind() == BinderKind::Root);
        self.subexpressions()
            .into_iter()
            .filter(is_root)
            .find_map(|root| {
                let equation = root.as_binder()?;
                let slope = equation.body.derivative_or_undefined(x).as_integer()?;
                let has_fixed_range = !equation.low.mentions(x) && !equation.high.mentions(x);

                (slope.unsigned_abs() == 1 && has_fixed_range).then(|| Inversion {
                    root: root.clone(),
                    function: Binder {
                        body: equation.body.replace(x, &0.into()) * -slope,
                        ..equation
                    },
                })
            })
    }

    /// With `new` in place of the part `old`, wherever that is outside the bodies of binders.
    pub(crate) fn with_part_replaced(&self, old: &Self, new: &Self) -> Self {
        self.rebuild(&mut Default::default(), &mut |original, rebuilt| {
            if original == old {
                new.clone()
            } else {
                rebuilt
            }
        })
    }
}
