//! A number with an error bound, as the scalar under num-dual's types.

use std::cell::Cell;
use std::cmp::Ordering;
use std::{fmt, iter, ops};

use num_dual::{DualNum, DualStruct, Mappable};
use num_traits::{FromPrimitive, Inv, Num, One, Signed, Zero};

use crate::budget;
use crate::expr::Func;
use crate::real::Real;

/// A double whose mantissa ends in this many zero bits, such as 3 or 0.25, is taken to be exact.
const EXACT_TRAILING_ZEROS: u32 = 20;
/// Any other, such as `1.0/3.0`, may be off by a few roundings: by 2 to this power of itself.
const LOG2_CONSTANT_ERROR: f64 = -51.0;

/// A [`Real`] that implements [`DualNum`], so that hyper-dual numbers built on it bound the error of each part.
#[derive(Clone)]
pub(crate) struct Bounded<R>(pub R);

/// How comparisons come out when their two sides cannot be told apart. Code whose result depends on that has a kink.
#[derive(Clone, Copy, Debug)]
pub(crate) enum TieBreak {
    /// Each tie comes out so.
    Always(Ordering),
    /// Ties are numbered as they occur, and one comes out `Greater` or `Less` by this bit of its number.
    ByBit(u32),
}

thread_local! {
    static TIE_BREAK: Cell<TieBreak> = const { Cell::new(TieBreak::Always(Ordering::Equal)) };
    static TIES: Cell<u64> = const { Cell::new(0) };
}

/// The result of `work` with ties broken by `rule`, and how many there were.
pub(crate) fn with_ties<T>(rule: TieBreak, work: impl FnOnce() -> T) -> (T, u64) {
    let outer_rule = TIE_BREAK.replace(rule);
    let outer_ties = TIES.replace(0);
    let result = work();

    TIE_BREAK.set(outer_rule);
    (result, TIES.replace(outer_ties))
}

fn break_tie() -> Ordering {
    let number = TIES.replace(TIES.get() + 1);
    match TIE_BREAK.get() {
        TieBreak::Always(order) => order,
        TieBreak::ByBit(bit) if number >> bit & 1 == 1 => Ordering::Greater,
        TieBreak::ByBit(_) => Ordering::Less,
    }
}

impl<R: Real> Bounded<R> {
    /// How it compares with zero. An undefined number does not.
    fn side(&self) -> Option<Ordering> {
        match self.0.sign() {
            _ if !self.0.is_valid() => None,
            None | Some(Ordering::Equal) => Some(break_tie()),
            sign => sign,
        }
    }

    fn call(&self, function: Func) -> Self {
        Self(function.value(&[&self.0]))
    }

    #[inline]
    fn plus(self, other: &Self) -> Self {
        Self(self.0 + &other.0)
    }

    #[inline]
    fn minus(self, other: &Self) -> Self {
        Self(self.0 - &other.0)
    }

    #[inline]
    fn times(self, other: &Self) -> Self {
        budget::spend(1);
        Self(self.0 * &other.0)
    }

    fn over(self, other: &Self) -> Self {
        Self(self.0 / &other.0)
    }

    fn remainder(self, other: &Self) -> Self {
        let quotient = (self.0.mid() / other.0.mid()).trunc();
        Self(self.0 - other.0.clone() * quotient)
    }

    /// The spherical Bessel function, by j_(n+1) = (2n + 1) j_n/x − j_(n−1), from j_(−1) = cos x/x and j_0 = sin x/x.
    fn spherical_bessel(&self, order: u8) -> Self {
        let x = &self.0;
        if x.is_zero() {
            return Self(R::exact(f64::from(order == 0)));
        }

        let mut lower = x.cos() / x;
        let mut current = x.sin() / x;
        for n in 0..order {
            let next = current.clone() * f64::from(2 * n + 1) / x - lower;
            lower = std::mem::replace(&mut current, next);
        }
        Self(current)
    }
}

impl<R: Real> From<f64> for Bounded<R> {
    #[inline]
    fn from(value: f64) -> Self {
        let exact = R::exact(value);
        if value.to_bits().trailing_zeros() >= EXACT_TRAILING_ZEROS {
            return Self(exact);
        }
        Self(exact.widened(value.abs().log2() + LOG2_CONSTANT_ERROR))
    }
}

/// One operator, by value, by reference and with a double, and its assigning forms.
macro_rules! operator {
    ($trait:ident::$method:ident, $assigning:ident::$assign:ident, $body:ident) => {
        impl<R: Real> ops::$trait<&Self> for Bounded<R> {
            type Output = Self;

            #[inline]
            fn $method(self, other: &Self) -> Self {
                self.$body(other)
            }
        }

        operator!($trait::$method, $assigning::$assign, $body, Self);
        operator!($trait::$method, $assigning::$assign, $body, f64);
    };
    ($trait:ident::$method:ident, $assigning:ident::$assign:ident, $body:ident, $right:ty) => {
        impl<R: Real> ops::$trait<$right> for Bounded<R> {
            type Output = Self;

            #[inline]
            fn $method(self, other: $right) -> Self {
                self.$body(&other.into())
            }
        }

        impl<R: Real> ops::$assigning<$right> for Bounded<R> {
            #[inline]
            fn $assign(&mut self, other: $right) {
                *self = self.clone().$body(&other.into());
            }
        }
    };
}

operator!(Add::add, AddAssign::add_assign, plus);
operator!(Sub::sub, SubAssign::sub_assign, minus);
operator!(Mul::mul, MulAssign::mul_assign, times);
operator!(Div::div, DivAssign::div_assign, over);
operator!(Rem::rem, RemAssign::rem_assign, remainder);

impl<R: Real> ops::Neg for Bounded<R> {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl<R: Real> Inv for Bounded<R> {
    type Output = Self;

    fn inv(self) -> Self {
        self.recip()
    }
}

impl<R: Real> iter::Sum for Bounded<R> {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::zero(), |sum, term| sum + term)
    }
}

impl<R: Real> iter::Product for Bounded<R> {
    fn product<I: Iterator<Item = Self>>(factors: I) -> Self {
        factors.fold(Self::one(), |product, factor| product * factor)
    }
}

impl<R: Real> PartialOrd for Bounded<R> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (self.clone() - other).side()
    }
}

impl<R: Real> PartialOrd<f64> for Bounded<R> {
    fn partial_cmp(&self, other: &f64) -> Option<Ordering> {
        if other.is_infinite() {
            return self.re().signum().partial_cmp(other);
        }
        (self.clone() - *other).side()
    }
}

impl<R: Real> PartialEq for Bounded<R> {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl<R: Real> PartialEq<f64> for Bounded<R> {
    fn eq(&self, other: &f64) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl<R: Real> Zero for Bounded<R> {
    fn zero() -> Self {
        Self(R::exact(0.0))
    }

    fn is_zero(&self) -> bool {
        self.side() == Some(Ordering::Equal)
    }
}

impl<R: Real> One for Bounded<R> {
    fn one() -> Self {
        Self(R::exact(1.0))
    }
}

impl<R: Real> Signed for Bounded<R> {
    fn abs(&self) -> Self {
        Self(self.0.abs())
    }

    fn abs_sub(&self, other: &Self) -> Self {
        let difference = self.clone() - other;
        (difference.abs() + difference) * 0.5
    }

    fn signum(&self) -> Self {
        self.call(Func::Sign)
    }

    fn is_positive(&self) -> bool {
        self.side() == Some(Ordering::Greater)
    }

    fn is_negative(&self) -> bool {
        self.side() == Some(Ordering::Less)
    }
}

impl<R: Real> Num for Bounded<R> {
    type FromStrRadixErr = <f64 as Num>::FromStrRadixErr;

    fn from_str_radix(text: &str, radix: u32) -> Result<Self, Self::FromStrRadixErr> {
        f64::from_str_radix(text, radix).map(Self::from)
    }
}

impl<R: Real> FromPrimitive for Bounded<R> {
    fn from_i64(whole: i64) -> Option<Self> {
        Some(Self(R::rational(&whole.into())))
    }

    fn from_u64(whole: u64) -> Option<Self> {
        Some(Self(R::rational(&whole.into())))
    }

    fn from_f64(value: f64) -> Option<Self> {
        Some(value.into())
    }
}

impl<R: Real> DualStruct for Bounded<R> {
    type Real = f64;
    type Inner = Self;

    fn re(&self) -> f64 {
        if self.0.is_valid() {
            self.0.mid()
        } else {
            f64::NAN
        }
    }

    fn from_inner(inner: &Self) -> Self {
        inner.clone()
    }
}

impl<R> Mappable<Self> for Bounded<R> {
    type Output<O> = O;

    fn map_dual<M: Fn(Self) -> O, O>(self, map: M) -> O {
        map(self)
    }
}

impl<R: Real> fmt::Display for Bounded<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.re(), f)
    }
}

/// As a double is written, which [`floating`](super::floating) relies on.
impl<R: Real> fmt::Debug for Bounded<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.re(), f)
    }
}

/// The methods that are functions of the language.
macro_rules! functions {
    ($($method:ident: $function:ident),*) => {
        $(fn $method(&self) -> Self {
            self.call(Func::$function)
        })*
    };
}

impl<R: Real> DualNum for Bounded<R> {
    type Primitive = f64;
    type InnerDual = Self;
    const NDERIV: usize = 0;

    functions! {
        exp: Exp, exp_m1: Expm1, ln: Log, ln_1p: Log1p, sqrt: Sqrt,
        sin: Sin, cos: Cos, asin: Asin, acos: Acos, atan: Atan,
        sinh: Sinh, cosh: Cosh, tanh: Tanh, asinh: Asinh, acosh: Acosh, atanh: Atanh
    }

    fn from_re(re: Self) -> Self {
        re
    }

    fn scale(self, factor: &Self) -> Self {
        self * factor
    }

    fn recip(&self) -> Self {
        Self(self.0.recip())
    }

    fn powi(&self, exponent: i32) -> Self {
        let mut power = Self::one();
        let mut square = self.clone();
        let mut bits = exponent.unsigned_abs();
        while bits > 0 {
            if bits & 1 == 1 {
                power = power * &square;
            }
            square = square.clone() * &square;
            bits >>= 1;
        }

        if exponent < 0 { power.recip() } else { power }
    }

    fn powf(&self, exponent: f64) -> Self {
        Self(self.0.power(&Self::from(exponent).0))
    }

    fn cbrt(&self) -> Self {
        let root = self.0.abs().power(&self.0.ratio(1, 3));
        Self(if self.0.mid_sign().is_lt() {
            -root
        } else {
            root
        })
    }

    fn exp2(&self) -> Self {
        (Self::from(2.0).ln() * self).exp()
    }

    fn log(&self, base: f64) -> Self {
        self.ln() / Self::from(base).ln()
    }

    fn log2(&self) -> Self {
        self.log(2.0)
    }

    fn log10(&self) -> Self {
        self.log(10.0)
    }

    fn tan(&self) -> Self {
        self.sin() / self.cos()
    }

    fn sin_cos(&self) -> (Self, Self) {
        (self.sin(), self.cos())
    }

    /// By the tangent of half the angle, in whichever of its two forms does not cancel.
    fn atan2(&self, x: Self) -> Self {
        let radius = (self.powi(2) + x.powi(2)).sqrt();
        if x.0.mid_sign().is_ge() {
            return (self.clone() / (radius + x)).atan() * 2.0;
        }

        let half_turn = if self.is_negative() {
            -R::pi()
        } else {
            R::pi()
        };
        Self(half_turn) - (self.clone() / (radius - x)).atan() * 2.0
    }

    fn sph_j0(&self) -> Self {
        self.spherical_bessel(0)
    }

    fn sph_j1(&self) -> Self {
        self.spherical_bessel(1)
    }

    fn sph_j2(&self) -> Self {
        self.spherical_bessel(2)
    }
}
