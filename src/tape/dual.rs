//! Hyper-dual arithmetic, by num-dual, on coefficients that are [`Formula`]s.
//!
//! A number has one nilpotent ε for each derivative, and the bits of a coefficient's index say which of them it
//! multiplies. Multiplying such numbers once, with named coefficients, gives the [`Rule`] for the coefficient of all
//! the ε together. Only num-dual's ring operations are used, since functions are lifted by their Taylor polynomials;
//! the rest of its interface needs a number to look at, and is left unreachable.

use std::cmp::Ordering;
use std::convert::identity;
use std::sync::OnceLock;
use std::{fmt, iter, ops};

use num_dual::{Dual, DualNum, DualStruct, HyperDual, HyperHyperDual, Mappable};
use num_traits::{FromPrimitive, Inv, Num, One, Signed, Zero};
use smallvec::SmallVec;

use crate::real::arithmetic;

/// A product of coefficients, by their indices.
pub(super) type Term = SmallVec<[u8; 4]>;

/// A sum of terms.
#[derive(Clone, Debug)]
struct Formula(Vec<Term>);

/// The highest coefficient of a product and of a function.
pub(super) struct Rule {
    /// In each term, a coefficient of the first operand and one of the second.
    pub product: Vec<Term>,
    /// In each term, k coefficients of the argument, to be multiplied by the function's k-th derivative.
    pub function: Vec<Term>,
}

fn derive<H: Clone + ops::Mul<Output = H>>(
    order: usize,
    number: impl Fn(&dyn Fn(u8) -> Formula) -> H,
    highest: impl Fn(H) -> Formula,
) -> Rule {
    let named = |index: u8| Formula(vec![[index][..].into()]);
    let offset = number(&|index| {
        if index == 0 {
            Formula::zero()
        } else {
            named(index)
        }
    });
    let powers = iter::successors(Some(offset.clone()), |power| {
        Some(power.clone() * offset.clone())
    })
    .take(order);
    // The k-th power has each term k! times, which cancels the k! of Taylor's series.
    let mut function: Vec<Term> = powers.flat_map(|power| highest(power).0).collect();
    function.iter_mut().for_each(|term| term.sort_unstable());
    function.sort_unstable();
    function.dedup();
    // The second operand's names are set apart, to tell the two factors of each term from one another.
    let in_order = |term: Term| [term[0].min(term[1]), term[0].max(term[1]) - 16][..].into();
    Rule {
        product: highest(number(&named) * number(&|index| named(index + 16)))
            .0
            .into_iter()
            .map(in_order)
            .collect(),
        function,
    }
}

/// The rule for derivatives of this order, from one to four.
pub(super) fn rule(order: usize) -> &'static Rule {
    static RULES: [OnceLock<Rule>; 4] = [const { OnceLock::new() }; 4];
    let pair = |c: &dyn Fn(u8) -> Formula, first: u8| {
        HyperDual::new(c(first), c(first + 1), c(first + 2), c(first + 3))
    };
    RULES[order - 1].get_or_init(|| match order {
        1 => derive(order, |c| Dual::new(c(0), c(1)), |number| number.eps),
        2 => derive(order, |c| pair(c, 0), |number| number.eps1eps2),
        3 => derive(
            order,
            |c| HyperHyperDual::new(c(0), c(1), c(2), c(4), c(3), c(5), c(6), c(7)),
            |number| number.eps1eps2eps3,
        ),
        _ => derive(
            order,
            |c| HyperDual::new(pair(c, 0), pair(c, 4), pair(c, 8), pair(c, 12)),
            |number| number.eps1eps2.eps1eps2,
        ),
    })
}

impl Formula {
    fn plus(mut self, other: &Self) -> Self {
        self.0.extend_from_slice(&other.0);
        self
    }

    fn times(self, other: &Self) -> Self {
        Self(
            self.0
                .iter()
                .flat_map(|a| {
                    other
                        .0
                        .iter()
                        .map(move |b| a.iter().chain(b).copied().collect())
                })
                .collect(),
        )
    }

    fn minus(self, _: &Self) -> Self {
        unused()
    }

    fn over(self, _: &Self) -> Self {
        unused()
    }
}

arithmetic!(Formula, Formula, identity);
arithmetic!(Formula, &Formula, identity::<&Formula>);

fn unused() -> ! {
    unreachable!("only sums and products of hyper-dual numbers are taken")
}

/// Trait implementations whose methods are never called.
macro_rules! never_called {
    ($(impl $trait:path { $(type $name:ident = $type:ty;)* $(fn $method:ident $(<$generic:ident: $bound:path>)? ($($arguments:tt)*) $(-> $output:ty)?;)* })*) => {
        $(impl $trait for Formula {
            $(type $name = $type;)*
            $(fn $method $(<$generic: $bound>)? ($($arguments)*) $(-> $output)? { unused() })*
        })*
    };
}

never_called! {
    impl ops::Neg { type Output = Self; fn neg(self) -> Self; }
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

impl DualNum for Formula {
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

impl Mappable<Self> for Formula {
    type Output<O> = O;

    fn map_dual<M: Fn(Self) -> O, O>(self, map: M) -> O {
        map(self)
    }
}

impl Zero for Formula {
    fn zero() -> Self {
        Self(Vec::new())
    }

    fn is_zero(&self) -> bool {
        self.0.is_empty()
    }
}

impl One for Formula {
    fn one() -> Self {
        Self(vec![Term::new()])
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
