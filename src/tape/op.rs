//! The scalar operations that graphs and tapes are made of.

use std::hash::{Hash, Hasher};

use super::binder::Bound;
use crate::expr::functions::MAX_ARITY;
use crate::expr::{Comparison, Constant, Func};

/// The place of an operation in its graph or tape. Operands come before what uses them.
pub(super) type Id = u32;

/// The operands of an operation, padded with [`ZERO`].
pub(super) type Slots = [Id; MAX_ARITY];

/// Every graph begins with these three numbers.
pub(super) const ZERO: Id = 0;
pub(super) const ONE: Id = 1;
pub(super) const MINUS_ONE: Id = 2;

/// What an operation does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    /// An index into the inputs.
    Input(u32),
    /// An index into the table of exact numbers.
    Number(u32),
    Constant(Constant),
    Add,
    Sub,
    Mul,
    Neg,
    Recip,
    /// A primitive function, with its number of arguments.
    Call(Func, u8),
    /// Compares the first operand with zero, and gives the second if the comparison holds, and otherwise the third.
    Select(Comparison),
    /// A bound name, which runs between its two operands. What depends on it has no value outside a binder.
    Variable(Bound),
    /// The integral, the sum or the root of the second operand, over the range of the first, which is a variable.
    Binder,
}

impl Kind {
    /// The steps that it takes in double precision, on top of the one that a tape charges for any operation.
    pub(crate) fn extra_steps(self) -> usize {
        const ELEMENTARY_CALL_STEPS: usize = 8;
        const SPECIAL_CALL_STEPS: usize = 25;

        match self {
            Self::Call(Func::Sign | Func::Estimate | Func::Abs, _) => 0,
            Self::Call(Func::Lgamma | Func::Polygamma | Func::LogRising | Func::LogErfc, _) => {
                SPECIAL_CALL_STEPS
            }
            Self::Call(..) => ELEMENTARY_CALL_STEPS,
            _ => 0,
        }
    }

    fn arity(self) -> usize {
        match self {
            Self::Input(_) | Self::Number(_) | Self::Constant(_) => 0,
            Self::Neg | Self::Recip => 1,
            Self::Add | Self::Sub | Self::Mul | Self::Variable(_) | Self::Binder => 2,
            Self::Call(_, arity) => arity.into(),
            Self::Select(_) => 3,
        }
    }
}

/// An operation and its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Op {
    pub kind: Kind,
    pub(super) slots: Slots,
}

impl Op {
    pub(crate) fn operands(&self) -> &[Id] {
        &self.slots[..self.kind.arity()]
    }
}

/// Building a graph is mostly hashing, so the operands go in as one word.
impl Hash for Op {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [first, second, third, fourth] = self.slots;
        self.kind.hash(state);
        state.write_u64(
            u64::from(first ^ fourth.rotate_left(16)) << 32
                | u64::from(second ^ third.rotate_left(16)),
        );
    }
}
