//! Binders as nodes of a graph.

use crate::expr::{BinderKind, Closure, Expr};
use crate::tape::graph::{Graph, Wire};
use crate::tape::op::{Id, Kind, ZERO};

/// A tree's binders take the levels below this, and those that are put around a tree take the rest.
const FIRST_OUTER_LEVEL: usize = 24;
/// The levels of a set of variables are the bits of one word.
pub(super) type Levels = u64;

/// What a [`Kind::Variable`] runs over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Bound {
    pub kind: BinderKind,
    /// It is above the level of any variable that is bound inside its body.
    pub level: u8,
    /// Whether the low and the high end are finite. The operand for one that is not is zero.
    pub is_finite: [bool; 2],
}

impl Graph {
    /// A variable between two ends, of which `None` is infinite, for [`Wire::over_range_of`] to bind. Its `level` must
    /// be above that of any other such variable that is bound first.
    pub(crate) fn variable(&self, kind: BinderKind, level: usize, ends: [Option<Wire>; 2]) -> Wire {
        let ends = ends.map(|end| end.map(|wire| wire.id));
        self.wire(self.add_variable(kind, FIRST_OUTER_LEVEL + level, ends))
    }

    fn add_variable(&self, kind: BinderKind, level: usize, ends: [Option<Id>; 2]) -> Id {
        let bound = Bound {
            kind,
            level: level as u8,
            is_finite: ends.map(|end| end.is_some()),
        };
        self.make(Kind::Variable(bound), &ends.map(|end| end.unwrap_or(ZERO)))
    }

    /// The binder with these `children`, whose nodes are `parts`. `None` if it is nested too deeply, or has no range.
    pub(in crate::tape) fn add_binder(
        &self,
        closure: &Closure,
        children: &[Expr],
        parts: &[Id],
    ) -> Option<Id> {
        let level = closure.nesting();
        if level >= FIRST_OUTER_LEVEL {
            return None;
        }

        let [low, high] = [&children[0], &children[1]];
        let is_reversed = (low.is_infinite_end() && !low.looks_negative())
            || (high.is_infinite_end() && high.looks_negative());
        if is_reversed && closure.kind() == BinderKind::Sum {
            return Some(ZERO);
        }

        if is_reversed && closure.kind() == BinderKind::Root {
            return None;
        }

        let order = if is_reversed { [1, 0] } else { [0, 1] };
        let ends = order.map(|end| (!children[end].is_infinite_end()).then_some(parts[end]));
        let variable = self.add_variable(closure.kind(), level, ends);

        let ids = std::iter::once(&variable).chain(&parts[2..]);
        let wires: Vec<Wire> = ids.map(|id| self.wire(*id)).collect();
        let body = std::slice::from_ref(closure.body());
        let body = self.compile(body, &closure.placeholders(), &wires);

        let binder = body[0].over_range_of(&wires[0]);
        Some(if is_reversed { -binder } else { binder }.id)
    }
}

impl Wire {
    /// Its integral or sum over the range of `variable`.
    pub(crate) fn over_range_of(&self, variable: &Self) -> Self {
        variable.binary(Kind::Binder, self)
    }
}
