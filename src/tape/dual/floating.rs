//! Any dual number of num-dual's, in plain floating point, as a [`Jet`].
//!
//! Only its sums and products are used. Its own `powi`, `powf`, `tanh` and `abs` fail at zero or far out.

use std::cmp::Ordering;
use std::fmt::{self, Write};

use num_dual::DualNum;
use num_traits::{Float, ToPrimitive};
use smallvec::{SmallVec, smallvec};

use super::multivariate::Polynomial;
use super::steps::{Fault, Flaw, Jet, Literal, Outcome, Steps};
use super::taylor::coefficients;
use super::underflow::{Format, Sizes, log2_size};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::Func;
use crate::expr::functions::MAX_ARITY;
use crate::real::{Ball, Big, Real};
use crate::tape::precision::{Ladder, Task, escalate};

/// The relative error allowed in each Taylor coefficient of a function.
const COEFFICIENT_TOLERANCE: f64 = 1e-13;
/// The binary logarithm of a size that rounds to zero in double precision.
const LOG2_VANISHING: f64 = -1100.0;
/// The last precision shows a coefficient that cancels exactly to be below that size.
const LADDER: Ladder = Ladder(&[128, 320, 1280]);
/// The precision that is enough to find the size of a number that no double holds.
const SIZING_BITS: usize = 64;

/// The value of each tree of `steps` on a caller's dual numbers, whose values are finite.
pub(super) fn eval<D: DualNum>(steps: &Steps, inputs: &[D]) -> std::result::Result<Vec<D>, Fault> {
    let inputs: SmallVec<[Floating<D>; 4]> = inputs.iter().map(Floating::input).collect();
    let outputs = steps.eval(&inputs)?;

    let fault = |flaw: Flaw, output: usize| Fault {
        flaw,
        place: steps.tree(output).clone(),
    };
    let mut numbers = Vec::with_capacity(outputs.len());
    for (index, output) in outputs.into_iter().enumerate() {
        if output.varies && !is_finite(&output.number) {
            return Err(fault(Flaw::Overflow, index));
        }
        if output.sizes.is_spoilt(Floating::<D>::format()) {
            return Err(fault(Flaw::Underflow, index));
        }
        numbers.push(output.number);
    }
    Ok(numbers)
}

pub(super) fn real_part<D: DualNum>(number: &D) -> f64 {
    number.re().to_f64().unwrap_or(f64::NAN)
}

fn primitive<D: DualNum>(value: f64) -> D::Primitive {
    <D::Primitive as num_traits::NumCast>::from(value).unwrap_or_else(Float::nan)
}

pub(super) fn constant<D: DualNum>(value: f64) -> D {
    primitive::<D>(value).into()
}

/// Whether any piece of the debugging text of `number` passes `test`. `DualNum` has no other way to reach the parts.
fn shows<D: DualNum>(number: &D, test: fn(&str) -> bool) -> bool {
    /// Stops the writing, with an error, at the first piece that passes.
    struct Search {
        test: fn(&str) -> bool,
    }

    impl Write for Search {
        fn write_str(&mut self, piece: &str) -> fmt::Result {
            if (self.test)(piece) {
                return Err(fmt::Error);
            }
            Ok(())
        }
    }

    write!(Search { test }, "{number:?}").is_err()
}

fn is_non_finite_text(piece: &str) -> bool {
    piece.ends_with("NaN") || piece.ends_with("inf")
}

/// Whether every part is finite.
pub(super) fn is_finite<D: DualNum>(number: &D) -> bool {
    // The product's parts are zero or NaN, which take no time to write.
    !shows(&(number.clone() * primitive::<D>(0.0)), is_non_finite_text)
}

/// Whether any part but the value is not zero.
fn has_derivatives<D: DualNum>(number: &D) -> bool {
    fn is_non_zero_text(piece: &str) -> bool {
        let is_field_name = piece.starts_with(char::is_alphabetic);
        let has_digit = piece.contains(|symbol| matches!(symbol, '1'..='9'));
        (has_digit && !is_field_name) || is_non_finite_text(piece)
    }

    D::NDERIV > 0 && shows(&(number.clone() - number.re()), is_non_zero_text)
}

/// A dual number, with what the evaluation knows about it.
#[derive(Clone)]
struct Floating<D> {
    number: D,
    /// This follows the inputs and not the parts: x² has no first derivative at 0, but √(x²) has a kink there.
    varies: bool,
    /// The rough size of its parts of each order, and what underflow has cost them.
    sizes: Sizes,
}

impl<D: DualNum> Floating<D> {
    fn format() -> Format {
        Format::of::<D::Primitive>()
    }

    fn input(number: &D) -> Self {
        let varies = has_derivatives(number);
        Self {
            number: number.clone(),
            varies,
            sizes: Sizes::input(real_part(number), if varies { D::NDERIV } else { 0 }),
        }
    }

    fn constant(rounded: Rounded) -> Self {
        Self {
            number: constant(rounded.value),
            varies: false,
            sizes: Sizes::constant(rounded.log2_size, Self::format()),
        }
    }

    /// Itself less its value.
    fn offset(&self) -> Self {
        Self {
            number: self.number.clone() - self.number.re(),
            varies: self.varies,
            sizes: self.sizes.offset(),
        }
    }

    /// The polynomial with these coefficients, in the offset from this number's value, by Horner's rule.
    fn compose(&self, coefficients: &[Rounded]) -> D {
        let offset = self.number.clone() - self.number.re();
        let mut from_highest = coefficients.iter().rev().map(|rounded| rounded.value);

        let mut result: D = constant(from_highest.next().unwrap_or(0.0));
        for coefficient in from_highest {
            result = result * &offset + primitive::<D>(coefficient);
        }
        result
    }
}

impl<D: DualNum> Jet for Floating<D> {
    fn literal(literal: &Literal) -> Self {
        Self::constant(Rounded::of_literal(literal))
    }

    fn varies(&self) -> bool {
        self.varies
    }

    fn sign(&self) -> Option<Ordering> {
        if self.sizes.is_sign_lost() {
            return None;
        }
        real_part(&self.number).partial_cmp(&0.0)
    }

    fn plus(&self, other: &Self) -> Self {
        let number = self.number.clone() + &other.number;
        Self {
            varies: self.varies || other.varies,
            sizes: self.sizes.plus(&other.sizes, real_part(&number)),
            number,
        }
    }

    fn times(&self, other: &Self) -> Self {
        Self {
            number: self.number.clone() * &other.number,
            varies: self.varies || other.varies,
            sizes: self.sizes.times(&other.sizes, Self::format()),
        }
    }

    fn apply(&self, function: Func, shapes: &[&Self]) -> Outcome<Self> {
        let format = Self::format();
        let order = if self.varies { D::NDERIV } else { 0 };
        // One more coefficient carries an error in the argument into the highest derivative.
        let is_spoilt = self.sizes.is_value_spoilt(format);
        let expansion = Expansion {
            terms: Terms::InLastArgument {
                function,
                order: order + usize::from(is_spoilt),
            },
            point: shapes
                .iter()
                .chain([&self])
                .map(|own| real_part(&own.number))
                .collect(),
        };

        let coefficients = match expansion.rounded() {
            Err(_) if is_spoilt => return Err(Flaw::Underflow),
            found => found?,
        };
        let sizes = coefficients.iter().map(|rounded| rounded.log2_size);
        Ok(Self {
            number: self.compose(&coefficients[..=order]),
            varies: self.varies,
            sizes: self.sizes.compose(sizes, format),
        })
    }

    fn apply_to_all(function: Func, arguments: &[&Self]) -> Outcome<Self> {
        if arguments
            .iter()
            .any(|own| own.sizes.is_value_spoilt(Self::format()))
        {
            return Err(Flaw::Underflow);
        }

        let polynomial = Polynomial::of(function, arguments, D::NDERIV);
        let expansion = Expansion {
            terms: Terms::Of(&polynomial),
            point: arguments.iter().map(|own| real_part(&own.number)).collect(),
        };
        let coefficients: Vec<Self> = expansion
            .rounded()?
            .into_iter()
            .map(Self::constant)
            .collect();
        let offsets: Vec<Self> = arguments.iter().map(|own| own.offset()).collect();
        Ok(polynomial.at(&coefficients, &offsets))
    }

    fn has_overflowed(&self) -> bool {
        !self.number.re().is_finite()
    }
}

/// A number as a double, with the size that it had before it could overflow or underflow.
#[derive(Clone, Copy)]
struct Rounded {
    value: f64,
    log2_size: f64,
}

impl Rounded {
    fn of_literal(literal: &Literal) -> Self {
        let ball: Ball = literal.value();
        Self::if_accurate(&ball).unwrap_or_else(|| Self {
            value: ball.mid(),
            log2_size: Big::with_bits(SIZING_BITS, || literal.value::<Big>().log2_size()),
        })
    }

    /// `None` if too few of its digits are known.
    fn if_accurate<R: Real>(number: &R) -> Option<Self> {
        let value = number.mid();
        let is_plain = value.is_normal() && number.radius() <= COEFFICIENT_TOLERANCE * value.abs();

        let log2_size = if is_plain || number.is_zero() {
            log2_size(value)
        } else if number.log2_radius() <= number.log2_size() + COEFFICIENT_TOLERANCE.log2() {
            number.log2_size()
        } else if number.log2_bound() < LOG2_VANISHING {
            number.log2_bound()
        } else {
            return None;
        };
        Some(Self { value, log2_size })
    }
}

/// The Taylor coefficients of a function at a point, in whatever precision makes each of them accurate.
struct Expansion<'a> {
    terms: Terms<'a>,
    point: SmallVec<[f64; MAX_ARITY]>,
}

/// Which coefficients are wanted.
enum Terms<'a> {
    InLastArgument { function: Func, order: usize },
    Of(&'a Polynomial),
}

impl Expansion<'_> {
    fn rounded(&self) -> Outcome<SmallVec<[Rounded; 5]>> {
        escalate(self, LADDER).unwrap_or(Err(Flaw::Inaccurate))
    }
}

impl Task for Expansion<'_> {
    type Output = Outcome<SmallVec<[Rounded; 5]>>;

    fn run<R: Real>(&self, _: bool) -> Result<Self::Output> {
        let point: SmallVec<[R; MAX_ARITY]> = self.point.iter().copied().map(R::exact).collect();
        let series = match self.terms {
            Terms::InLastArgument { function, order } => {
                let last = point.len() - 1;
                let shapes: SmallVec<[&R; MAX_ARITY]> = point[..last].iter().collect();
                coefficients(function, &shapes, &point[last], order)
            }
            Terms::Of(polynomial) => polynomial.coefficients(&point).into(),
        };
        let needs_more_bits = || Error::new(ErrorKind::NotComputed, String::new());

        let mut rounded = smallvec![];
        for (k, coefficient) in series.iter().enumerate() {
            if coefficient.is_valid() {
                rounded.push(Rounded::if_accurate(coefficient).ok_or_else(needs_more_bits)?);
                continue;
            }

            // In double precision, an overflow along the way looks the same as a point outside the domain.
            if R::bits() <= Ball::bits() {
                return Err(needs_more_bits());
            }
            return Ok(Err(match k {
                _ if coefficient.has_overflowed() => Flaw::Overflow,
                0 => Flaw::Undefined,
                _ => Flaw::NotSmooth,
            }));
        }
        Ok(Ok(rounded))
    }
}
