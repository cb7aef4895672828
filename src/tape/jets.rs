//! One Taylor polynomial for all the derivatives of a function that a tape needs at the same arguments.
//!
//! Finding the highest derivative in an order or a shape finds the lower ones and the value too, and costs as much as
//! hundreds of other operations.

use rustc_hash::FxHashMap;

use super::op::{Kind, Op, Slots};
use crate::expr::Func;
use crate::expr::functions::JetShape;
use crate::real::Real;
use crate::special::taylor::Taylor;

/// The calls of one function and its derivatives, on the same operands.
#[derive(Clone, Copy, Debug)]
struct Group {
    /// Its place in [`Jets`].
    place: usize,
    shape: JetShape,
    /// The call that comes first on the tape, and finds the polynomial for the rest.
    first: Func,
}

/// The groups of a tape that hold a derivative, by function and operands.
#[derive(Clone, Debug, Default)]
pub(super) struct JetPlan {
    groups: FxHashMap<(Func, Slots), Group>,
}

/// The latest polynomial of each group.
pub(super) type Jets<R> = Vec<Taylor<R>>;

impl JetPlan {
    pub(super) fn of(ops: &[Op]) -> Self {
        let calls = ops.iter().filter_map(|op| match op.kind {
            Kind::Call(call, _) => Some((call, op.slots)),
            _ => None,
        });

        let mut groups = FxHashMap::default();
        for (call, slots) in calls.clone() {
            if let Func::Derivative(_) = call {
                let (function, index) = call.split();
                let new = Group {
                    place: groups.len(),
                    shape: JetShape::default(),
                    first: call,
                };
                let group = groups.entry((function, slots)).or_insert(new);
                group.shape = group.shape.including(index);
            }
        }

        if !groups.is_empty() {
            for (call, slots) in calls.rev() {
                if let Some(group) = groups.get_mut(&(call.split().0, slots)) {
                    group.first = call;
                }
            }
        }
        Self { groups }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// Room for the polynomials of one evaluation after another.
    pub(super) fn jets<R: Real>(&self) -> Jets<R> {
        self.groups.iter().map(|_| Taylor::invalid()).collect()
    }

    /// The value of `call` on the operands in `slots`, which are `arguments`. Calls must come in the tape's order.
    pub(super) fn value<R: Real>(
        &self,
        call: Func,
        slots: Slots,
        arguments: &[&R],
        jets: &mut Jets<R>,
    ) -> R {
        let (function, index) = call.split();
        let Some(group) = self.groups.get(&(function, slots)) else {
            return call.value(arguments);
        };
        if call == group.first {
            jets[group.place] = group.shape.expand(function, arguments);
        }

        // A function may have a value where it has no derivative in its order, as I₁(x) has for a negative x.
        let value = group.shape.derivative(&jets[group.place], index);
        if call == function && !value.is_valid() {
            return call.value(arguments);
        }
        value
    }
}
