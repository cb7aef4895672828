//! Hyper-dual numbers (Fike and Alonso, 2011) with four nilpotent units, whose parts bound their own error.
//!
//! A function of x + u ε₁ + v ε₂ + w ε₃ + z ε₄, where each ε squares to zero, has as its coefficient of ε₁ε₃ the
//! second derivative along u and w, and so on up to the fourth.

use std::cmp::Ordering;

use num_dual::{DualNum, HyperDual};
use smallvec::SmallVec;

use super::bounded::Bounded;
use super::multivariate::Polynomial;
use super::steps::{Jet, Literal, Outcome, Steps};
use super::taylor::coefficients;
use crate::expr::Func;
use crate::real::Real;

/// The inner numbers hold ε₁ and ε₂, and the outer one ε₃ and ε₄.
pub(crate) type Hyper<R> = HyperDual<HyperDual<Bounded<R>>>;

/// A product of distinct units, by their numbers from 1 to 4. The empty one picks the value.
pub(crate) type Epsilons<'a> = &'a [u8];

/// The number of units, and so the highest order of a derivative.
const ORDER: usize = 4;

/// `value` + Σ `seeds[k]` ε_(k+1), exactly.
pub(crate) fn seeded<R: Real>(value: R, seeds: [f64; ORDER]) -> Hyper<R> {
    let [first, second, third, fourth] = seeds.map(|seed| Bounded(R::exact(seed)));
    let zero = || Bounded(R::exact(0.0));

    HyperDual::new(
        HyperDual::new(Bounded(value), first, second, zero()),
        HyperDual::from_re(third),
        HyperDual::from_re(fourth),
        HyperDual::from_re(zero()),
    )
}

/// The coefficient of `epsilons`.
pub(crate) fn part<'n, R>(number: &'n Hyper<R>, epsilons: Epsilons<'_>) -> &'n R {
    fn select<T>(number: &HyperDual<T>, has_units: [bool; 2]) -> &T {
        match has_units {
            [false, false] => &number.re,
            [true, false] => &number.eps1,
            [false, true] => &number.eps2,
            [true, true] => &number.eps1eps2,
        }
    }

    let has = |unit: u8| epsilons.contains(&unit);
    &select(select(number, [3, 4].map(has)), [1, 2].map(has)).0
}

fn map_parts<T, U>(number: &HyperDual<T>, change: impl Fn(&T) -> U) -> HyperDual<U> {
    HyperDual::new(
        change(&number.re),
        change(&number.eps1),
        change(&number.eps2),
        change(&number.eps1eps2),
    )
}

/// A product of hyper-dual numbers is 3⁴ = 81 products of parts. That is large when inlined, so there is one copy.
#[inline(never)]
fn product<R: Real>(left: &Hyper<R>, right: &Hyper<R>) -> Hyper<R> {
    left * right
}

fn is_minus_one<R: Real>(value: &R) -> bool {
    (value.clone() + 1.0).is_zero()
}

fn scaled<R: Real>(number: &Hyper<R>, factor: &R) -> Hyper<R> {
    map_parts(number, |inner| {
        map_parts(inner, |part| Bounded(part.0.clone() * factor))
    })
}

/// The polynomial with these `coefficients`, one for each order, in the offset of `number` from its value.
fn compose<R: Real>(number: &Hyper<R>, coefficients: &[R]) -> Hyper<R> {
    let mut offset = number.clone();
    offset.re.re = Bounded(R::exact(0.0));

    // Horner's rule. A multiple of the offset has no value, so a coefficient is added by putting it there.
    let mut result = scaled(&offset, &coefficients[ORDER]);
    for coefficient in coefficients[1..ORDER].iter().rev() {
        result.re.re = Bounded(coefficient.clone());
        result = product(&result, &offset);
    }
    result.re.re = Bounded(coefficients[0].clone());
    result
}

/// A hyper-dual number, or a constant, which costs far less.
#[derive(Clone)]
pub(crate) enum HyperJet<R> {
    Constant(R),
    Varying(Hyper<R>),
}

impl<R: Real> HyperJet<R> {
    pub(crate) fn value(&self) -> &R {
        match self {
            Self::Constant(value) => value,
            Self::Varying(number) => part(number, &[]),
        }
    }

    /// The coefficient of `epsilons`.
    pub(crate) fn part(&self, epsilons: Epsilons<'_>) -> R {
        match self {
            Self::Varying(number) => part(number, epsilons).clone(),
            Self::Constant(value) if epsilons.is_empty() => value.clone(),
            Self::Constant(_) => R::exact(0.0),
        }
    }

    pub(crate) fn recip(&self) -> Self {
        match self {
            Self::Constant(value) => Self::Constant(value.recip()),
            Self::Varying(number) => Self::Varying(number.recip()),
        }
    }

    /// With ε₁ and ε₂ exchanged for ε₃ and ε₄. It turns a function of a divergence's first point into one of its second.
    pub(crate) fn mirrored(&self) -> Self {
        let Self::Varying(number) = self else {
            return self.clone();
        };
        Self::Varying(HyperDual::new(
            map_parts(number, |inner| inner.re.clone()),
            map_parts(number, |inner| inner.eps1.clone()),
            map_parts(number, |inner| inner.eps2.clone()),
            map_parts(number, |inner| inner.eps1eps2.clone()),
        ))
    }

    fn from_number(number: &Hyper<R>) -> Self {
        let inner = [&number.re, &number.eps1, &number.eps2, &number.eps1eps2];
        let parts = inner.map(|own| [&own.re, &own.eps1, &own.eps2, &own.eps1eps2]);
        let derivatives = &parts.as_flattened()[1..];

        if derivatives.iter().all(|part| part.0.is_zero()) {
            Self::Constant(part(number, &[]).clone())
        } else {
            Self::Varying(number.clone())
        }
    }

    /// Itself less its value, exactly.
    pub(crate) fn offset(&self) -> Self {
        match self {
            Self::Constant(_) => Self::Constant(R::exact(0.0)),
            Self::Varying(number) => {
                let mut offset = number.clone();
                offset.re.re = Bounded(R::exact(0.0));
                Self::Varying(offset)
            }
        }
    }

    fn into_number(self) -> Hyper<R> {
        match self {
            Self::Constant(value) => seeded(value, [0.0; ORDER]),
            Self::Varying(number) => number,
        }
    }
}

impl<R: Real> Jet for HyperJet<R> {
    fn literal(literal: &Literal) -> Self {
        Self::Constant(literal.value())
    }

    fn varies(&self) -> bool {
        matches!(self, Self::Varying(_))
    }

    fn sign(&self) -> Option<Ordering> {
        self.value().sign()
    }

    fn plus(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Constant(left), Self::Constant(right)) => Self::Constant(left.clone() + right),
            (Self::Varying(left), Self::Varying(right)) => Self::Varying(left + right),
            (Self::Varying(number), Self::Constant(shift))
            | (Self::Constant(shift), Self::Varying(number)) => {
                let mut sum = number.clone();
                sum.re.re += Bounded(shift.clone());
                Self::Varying(sum)
            }
        }
    }

    fn times(&self, other: &Self) -> Self {
        match (self, other) {
            // A tree subtracts by this product. It must be exact, or `k - 3` could not be seen to be zero.
            (Self::Constant(left), Self::Constant(right)) if is_minus_one(left) => {
                Self::Constant(-right.clone())
            }
            (Self::Constant(left), Self::Varying(right)) if is_minus_one(left) => {
                Self::Varying(-right)
            }
            (Self::Constant(left), Self::Constant(right)) => Self::Constant(left.clone() * right),
            (Self::Varying(left), Self::Varying(right)) => Self::Varying(product(left, right)),
            (Self::Varying(number), Self::Constant(factor))
            | (Self::Constant(factor), Self::Varying(number)) => {
                Self::Varying(scaled(number, factor))
            }
        }
    }

    fn apply_to_all(function: Func, arguments: &[&Self]) -> Outcome<Self> {
        let polynomial = Polynomial::of(function, arguments, ORDER);
        let point: Vec<R> = arguments.iter().map(|own| own.value().clone()).collect();
        let coefficients = polynomial.coefficients(&point).into_iter();
        let coefficients: Vec<Self> = coefficients.map(Self::Constant).collect();

        let offsets: Vec<Self> = arguments.iter().map(|own| own.offset()).collect();
        Ok(polynomial.at(&coefficients, &offsets))
    }

    fn apply(&self, function: Func, shapes: &[&Self]) -> Outcome<Self> {
        let shapes: SmallVec<[&R; 2]> = shapes.iter().map(|shape| shape.value()).collect();
        let expanded = |order: usize| coefficients(function, &shapes, self.value(), order);
        let Self::Varying(number) = self else {
            return Ok(Self::Constant(expanded(0).swap_remove(0)));
        };

        // num-dual's own chain rule takes a third of the products of Horner's, where its functions can be trusted.
        Ok(Self::Varying(match function {
            Func::Exp => number.exp(),
            Func::Log => number.ln(),
            Func::Power if is_minus_one(shapes[0]) => number.recip(),
            _ => compose(number, &expanded(ORDER)),
        }))
    }
}

/// The value of each of the `count` trees of `steps`. If one has none, all are invalid.
pub(super) fn eval<R: Real>(steps: &Steps, inputs: &[Hyper<R>], count: usize) -> Vec<Hyper<R>> {
    let inputs: Vec<HyperJet<R>> = inputs.iter().map(HyperJet::from_number).collect();
    match steps.eval(&inputs) {
        Ok(outputs) => outputs.into_iter().map(HyperJet::into_number).collect(),
        Err(_) => vec![scaled(&seeded(R::invalid(), [0.0; ORDER]), &R::invalid()); count],
    }
}
