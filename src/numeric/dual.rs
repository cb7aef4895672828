//! What num-dual asks of the coefficients of its numbers, so that those can be [`Wire`]s.
//!
//! Only its ring operations are used: functions are lifted by their Taylor polynomials. The rest of its interface
//! needs a number to look at, which a wire does not have, and is left unreachable.

use std::cmp::Ordering;
use std::{fmt, iter, ops};

use num_dual::{DualNum, DualStruct, Mappable};
use num_traits::{FromPrimitive, Inv, Num, One, Signed, Zero};

use super::graph::{ONE, Wire, ZERO};

fn unused() -> ! {
    unreachable!("only sums and products of hyper-dual numbers are taken")
}

/// Trait implementations whose methods are never called.
macro_rules! never_called {
    ($(impl $trait:path { $(type $name:ident = $type:ty;)* $(fn $method:ident $(<$generic:ident: $bound:path>)? ($($arguments:tt)*) $(-> $output:ty)?;)* })*) => {
        $(impl $trait for Wire {
            $(type $name = $type;)*
            $(fn $method $(<$generic: $bound>)? ($($arguments)*) $(-> $output)? { unused() })*
        })*
    };
}

never_called! {
    impl ops::Add<f64> { type Output = Self; fn add(self, _: f64) -> Self; }
    impl ops::Sub<f64> { type Output = Self; fn sub(self, _: f64) -> Self; }
    impl ops::Mul<f64> { type Output = Self; fn mul(self, _: f64) -> Self; }
    impl ops::Div<f64> { type Output = Self; fn div(self, _: f64) -> Self; }
    impl ops::Rem<f64> { type Output = Self; fn rem(self, _: f64) -> Self; }
    impl ops::Rem { type Output = Self; fn rem(self, _: Self) -> Self; }
    impl ops::Rem<&Self> { type Output = Self; fn rem(self, _: &Self) -> Self; }
    impl ops::AddAssign { fn add_assign(&mut self, _: Self); }
    impl ops::SubAssign { fn sub_assign(&mut self, _: Self); }
    impl ops::MulAssign { fn mul_assign(&mut self, _: Self); }
    impl ops::DivAssign { fn div_assign(&mut self, _: Self); }
    impl ops::RemAssign { fn rem_assign(&mut self, _: Self); }
    impl ops::AddAssign<f64> { fn add_assign(&mut self, _: f64); }
    impl ops::SubAssign<f64> { fn sub_assign(&mut self, _: f64); }
    impl ops::MulAssign<f64> { fn mul_assign(&mut self, _: f64); }
    impl ops::DivAssign<f64> { fn div_assign(&mut self, _: f64); }
    impl ops::RemAssign<f64> { fn rem_assign(&mut self, _: f64); }
    impl From<f64> { fn from(_: f64) -> Self; }
    impl FromPrimitive { fn from_i64(_: i64) -> Option<Self>; fn from_u64(_: u64) -> Option<Self>; }
    impl Inv { type Output = Self; fn inv(self) -> Self; }
    impl iter::Sum { fn sum<I: Iterator>(_: I) -> Self; }
    impl iter::Product { fn product<I: Iterator>(_: I) -> Self; }
    impl Num { type FromStrRadixErr = (); fn from_str_radix(_: &str, _: u32) -> Result<Self, ()>; }
    impl PartialEq { fn eq(&self, _: &Self) -> bool; }
    impl PartialEq<f64> { fn eq(&self, _: &f64) -> bool; }
    impl PartialOrd { fn partial_cmp(&self, _: &Self) -> Option<Ordering>; }
    impl PartialOrd<f64> { fn partial_cmp(&self, _: &f64) -> Option<Ordering>; }
    impl DualStruct { type Real = f64; type Inner = f64; fn re(&self) -> f64; fn from_inner(_: &f64) -> Self; }
    impl Signed {
        fn abs(&self) -> Self;
        fn abs_sub(&self, _: &Self) -> Self;
        fn signum(&self) -> Self;
        fn is_positive(&self) -> bool;
        fn is_negative(&self) -> bool;
    }
}

macro_rules! never_called_functions {
    ($($name:ident($($argument:ty)?) -> $output:ty),*; $($unary:ident)*) => {
        $(fn $name(&self $(, _: $argument)?) -> $output { unused() })*
        $(fn $unary(&self) -> Self { unused() })*
    };
}

impl DualNum for Wire {
    type Primitive = f64;
    type InnerDual = Self;
    const NDERIV: usize = 0;

    fn from_re(re: Self) -> Self {
        re
    }

    fn scale(self, factor: &Self) -> Self {
        self * factor
    }

    never_called_functions! {
        powi(i32) -> Self, powf(f64) -> Self, log(f64) -> Self, atan2(Self) -> Self, sin_cos() -> (Self, Self);
        recip sqrt cbrt exp exp2 exp_m1 ln log2 log10 ln_1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh
        sph_j0 sph_j1 sph_j2
    }
}

impl Mappable<Self> for Wire {
    type Output<O> = O;

    fn map_dual<M: Fn(Self) -> O, O>(self, map: M) -> O {
        map(self)
    }
}

impl Zero for Wire {
    fn zero() -> Self {
        Self { graph: None, id: ZERO }
    }

    fn is_zero(&self) -> bool {
        self.id == ZERO
    }
}

impl One for Wire {
    fn one() -> Self {
        Self { graph: None, id: ONE }
    }
}

impl fmt::Debug for Wire {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "node {}", self.id)
    }
}

impl fmt::Display for Wire {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
