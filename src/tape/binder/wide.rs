//! A tape's operations on numbers with a wide exponent.

use smallvec::SmallVec;

use crate::expr::Func;
use crate::expr::functions::{Logarithm, MAX_ARITY};
use crate::real::{Real, WideReal};
use crate::tape::jets::Jets;
use crate::tape::op::{Kind, Op};
use crate::tape::program::Tape;

/// Beyond 2 to this power, either way, a function is its leading term to far more digits than a double has.
const EXTREME: f64 = 200.0;
/// From here on, the exponentials in sinh x and eˣ − 1 do not cancel.
const LARGE: f64 = 30.0;

/// The value of `op`, given the `values` of its operands.
pub(super) fn wide_value<R: Real>(
    tape: &Tape,
    op: &Op,
    values: &[WideReal<R>],
    inputs: &[WideReal<R>],
    jets: &mut Jets<R>,
) -> WideReal<R> {
    let operand = |index: usize| &values[op.slots[index] as usize];
    match op.kind {
        Kind::Add => operand(0).clone() + operand(1),
        Kind::Sub => operand(0).clone() + &-operand(1).clone(),
        Kind::Mul => operand(0).clone() * operand(1),
        Kind::Neg => -operand(0).clone(),
        Kind::Recip => operand(0).recip(),
        Kind::Input(index) => {
            let input = inputs.get(index as usize);
            input.cloned().unwrap_or_else(WideReal::invalid)
        }
        Kind::Number(_) | Kind::Constant(_) => tape.value::<R>(op, &[], &[], jets).into(),
        Kind::Variable(_) | Kind::Binder => WideReal::invalid(),
        Kind::Call(function, arity) => {
            let padded: [_; MAX_ARITY] = std::array::from_fn(operand);
            let narrowly = |arguments: &[&R]| tape.call(function, op, arguments, jets);
            call(function, &padded[..arity.into()], narrowly)
        }
        Kind::Select(comparison) => match operand(0).mantissa.sign() {
            Some(sign) if comparison.holds(sign) => operand(1).clone(),
            Some(_) => operand(2).clone(),
            // Too close to the switch to tell: either branch may be the one.
            None if operand(0).is_valid() => {
                let gap = operand(1).clone() + &-operand(2).clone();
                WideReal::within(gap.log2_bound() + 1.0) + operand(1)
            }
            None => WideReal::invalid(),
        },
    }
}

/// A function, whose value on plain numbers is given by `narrowly`.
fn call<R: Real>(
    function: Func,
    arguments: &[&WideReal<R>],
    narrowly: impl FnOnce(&[&R]) -> R,
) -> WideReal<R> {
    if R::IS_DOUBLE
        && let Some(value) = at_any_size(function, arguments)
    {
        return value;
    }

    let narrowed: SmallVec<[R; MAX_ARITY]> = arguments.iter().map(|x| x.narrowed()).collect();
    let narrowed: SmallVec<[&R; MAX_ARITY]> = narrowed.iter().collect();
    let value = WideReal::from(narrowly(&narrowed));
    if !R::IS_DOUBLE || value.log2_bound().abs() < R::LOG_RANGE || value.mantissa.is_zero() {
        return value;
    }

    // The value has overflowed or underflowed, or is close to it.
    let logarithm = match function.record().logarithm {
        Logarithm::Function(logarithm) => logarithm,
        Logarithm::Signed { magnitude, .. } if is_positive(arguments[0]) => magnitude,
        _ => return value,
    };
    let by_logarithm = WideReal::from(logarithm.value(&narrowed)).exp();
    if by_logarithm.is_valid() {
        by_logarithm
    } else {
        value
    }
}

fn is_positive<R: Real>(x: &WideReal<R>) -> bool {
    x.mantissa.sign().is_some_and(|sign| sign.is_gt())
}

/// An elementary function, where its argument or its value may be out of the range of a double.
fn at_any_size<R: Real>(function: Func, arguments: &[&WideReal<R>]) -> Option<WideReal<R>> {
    use Func::*;

    let x = arguments[arguments.len() - 1];
    let log2_size = x.log2_bound();
    let is_tiny = log2_size < -EXTREME;
    let is_large = log2_size > LARGE.log2() && x.mantissa.sign().is_some();
    let is_huge = is_large && log2_size > EXTREME;
    let about = |value: WideReal<R>| value.map(|own| own.clone() * R::around(1.0, f64::EPSILON));
    let half = WideReal::exact(0.5);

    Some(match function {
        Exp => x.exp(),
        Log => x.ln(),
        LogAbs => x.map(Real::abs).ln(),
        Sqrt => x.sqrt(),
        Abs | Frozen | Estimate => x.map(|own| function.value(&[own])),
        Sign => function.value(&[&x.mantissa]).into(),
        Power if is_positive(x) => (x.ln() * arguments[0]).exp(),

        Expm1 | Log1p | Sin | Sinh | Tanh | Asin | Atan | Asinh | Atanh if is_tiny => {
            about(x.clone())
        }
        Expm1 if is_large => x.exp() + &WideReal::exact(-1.0),
        Cosh if is_large => (x.exp() + &(-x.clone()).exp()) * &half,
        Sinh if is_large => (x.exp() + &-(-x.clone()).exp()) * &half,
        Log1p if is_huge => about(x.ln()),
        Tanh | Erf if is_huge => about(Sign.value(&[&x.mantissa]).into()),
        _ => return None,
    })
}
