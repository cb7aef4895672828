//! What the compiler writes and the interpreter runs.

use smallvec::SmallVec;

pub(super) use crate::expr::functions::MAX_ARITY;
use crate::expr::{Comparison, Func};
use crate::real::{Ball, Field, Real};

/// The unit roundoff u: the largest relative error of one operation. Error bounds are in multiples of it.
pub(super) const ROUNDOFF: f64 = f64::EPSILON / 2.0;

/// A ball's radius over its midpoint, in multiples of the unit roundoff.
#[inline]
pub(super) fn relative_error(ball: Ball) -> f64 {
    if ball.is_zero() {
        0.0
    } else {
        ball.radius() / (ball.mid().abs() * ROUNDOFF)
    }
}

/// The number of a block of lanes.
pub(super) type Register = u32;

#[derive(Clone, Debug, Default)]
pub(super) struct Program {
    pub instructions: Vec<Instruction>,
    pub constants: Vec<ConstantRegister>,
    pub uniform_outputs: Vec<UniformOutput>,
    pub register_count: Register,
}

/// A register that is filled once, before any block is run.
#[derive(Clone, Copy, Debug)]
pub(super) struct ConstantRegister {
    pub register: Register,
    pub value: f64,
}

/// An output that is the same at every point.
#[derive(Clone, Copy, Debug)]
pub(super) struct UniformOutput {
    pub column: usize,
    pub value: f64,
}

#[derive(Clone, Debug)]
pub(super) struct Instruction {
    pub action: Action,
    pub reads: SmallVec<[Register; 2 * MAX_ARITY]>,
    pub writes: SmallVec<[Register; 3]>,
}

/// What an instruction does in each lane.
///
/// A value's error bound has a fixed part and a part in a register. An action that needs the bound holds the first,
/// and reads the second.
#[derive(Clone, Copy, Debug)]
pub(super) enum Action {
    /// Copies an input column in.
    Load {
        column: usize,
    },
    /// Copies an output column out.
    Store {
        column: usize,
    },

    Add,
    Sub,
    Mul,
    /// A product with a constant, which then takes no room in the cache.
    Scale(f64),
    Recip,
    Sqrt,
    Abs,
    Sign,
    Exp,
    Log,
    /// Compares the first operand with zero, and gives the second or the third.
    Select(Comparison),
    /// ψ′, ψ″ and ψ‴, into three registers.
    Polygammas,
    /// Any function, in ball arithmetic. It reads the arguments and then their errors, and writes a value and its error.
    Call {
        function: Func,
        fixed_errors: [f64; MAX_ARITY],
    },

    /// The error that exp x inherits, whose condition number is |x|. It reads the error of x, and x.
    ErrorOfExp {
        fixed_error: f64,
    },
    /// The error that log x inherits, whose condition number is 1/|log x|. It reads the error of x, and log x.
    ErrorOfLog {
        fixed_error: f64,
    },
    /// The error that a ± b inherits. It reads the sum, a, b, and the errors of a and b.
    ErrorOfSum {
        fixed_error_of_a: f64,
        fixed_error_of_b: f64,
    },

    /// Flags a lane unless its magnitude lies within the bounds.
    CheckMagnitude(Bounds),
    /// The same, within a range of exponents in which no product can overflow or underflow.
    CheckExponent(Bounds),
    /// Flags a lane unless it is positive.
    CheckPositive,
}

impl Action {
    /// How many registers it writes.
    pub(super) fn results(self) -> Register {
        match self {
            Self::Store { .. }
            | Self::CheckMagnitude(_)
            | Self::CheckExponent(_)
            | Self::CheckPositive => 0,
            Self::Call { .. } => 2,
            Self::Polygammas => 3,
            _ => 1,
        }
    }
}

/// The magnitudes that a check lets pass.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    pub least: f64,
    pub most: f64,
    pub allows_zero: bool,
}

impl Bounds {
    /// It has no branches, so that a loop over it vectorises. NaN does not pass.
    #[inline(always)]
    pub(super) fn admits(self, x: f64) -> bool {
        let is_large_enough = (x.abs() >= self.least) | (self.allows_zero & (x == 0.0));
        is_large_enough & (x.abs() <= self.most)
    }
}
