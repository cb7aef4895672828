//! Rust's numbers as trees, and Rust's operators on trees.

use std::iter::{Product, Sum};
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::number::{Number, shortest_decimal};
use super::tree::{Constant, Expr, Node};

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Expr {
            fn from(value: $integer) -> Self {
                Self::number(value.into())
            }
        }
    )*};
}

from_integers!(i32, i64, u32, u64, usize);

/// A finite double stands for its shortest decimal, so `0.1` is exactly 1/10. An infinite one is `inf` or `-inf`,
/// which can end a range. NaN is `1/0`, which is refused where it is used.
impl From<f64> for Expr {
    fn from(value: f64) -> Self {
        match shortest_decimal(value) {
            Some(decimal) => Self::number(decimal),
            None if value.is_nan() => Self::undefined(),
            None if value > 0.0 => Constant::Infinity.into(),
            None => -Self::from(Constant::Infinity),
        }
    }
}

impl From<Number> for Expr {
    fn from(number: Number) -> Self {
        Self::new(Node::Number(number))
    }
}

impl From<Constant> for Expr {
    fn from(constant: Constant) -> Self {
        Self::constant(constant)
    }
}

impl From<&Expr> for Expr {
    fn from(expr: &Expr) -> Self {
        expr.clone()
    }
}

fn add(left: Expr, right: Expr) -> Expr {
    Expr::sum([left, right])
}

fn sub(left: Expr, right: Expr) -> Expr {
    Expr::sum([left, -right])
}

fn mul(left: Expr, right: Expr) -> Expr {
    Expr::product([left, right])
}

fn div(left: Expr, right: Expr) -> Expr {
    Expr::product([left, right.pow(-1)])
}

/// Implements an operator, and its assigning form, by the function above that has its method's name.
///
/// Only one type of integer can stand on the left: with two, Rust could not infer the type of `(1 - x).log()`.
macro_rules! operator {
    ($operator:ident :: $method:ident, $assigning:ident :: $assign:ident) => {
        operator!(@tree_on_left $operator::$method for Expr, &Expr);
        operator!(@number_on_left $operator::$method for i32, f64);

        impl<T: Into<Expr>> $assigning<T> for Expr {
            fn $assign(&mut self, right: T) {
                *self = $method(self.clone(), right.into());
            }
        }
    };
    (@tree_on_left $operator:ident :: $method:ident for $($left:ty),*) => {$(
        impl<T: Into<Expr>> $operator<T> for $left {
            type Output = Expr;

            fn $method(self, right: T) -> Expr {
                $method(self.into(), right.into())
            }
        }
    )*};
    (@number_on_left $operator:ident :: $method:ident for $($left:ty),*) => {$(
        impl $operator<Expr> for $left {
            type Output = Expr;

            fn $method(self, right: Expr) -> Expr {
                $method(self.into(), right)
            }
        }

        impl $operator<&Expr> for $left {
            type Output = Expr;

            fn $method(self, right: &Expr) -> Expr {
                $method(self.into(), right.clone())
            }
        }
    )*};
}

operator!(Add::add, AddAssign::add_assign);
operator!(Sub::sub, SubAssign::sub_assign);
operator!(Mul::mul, MulAssign::mul_assign);
operator!(Div::div, DivAssign::div_assign);

impl Neg for &Expr {
    type Output = Expr;

    fn neg(self) -> Expr {
        self * -1
    }
}

impl Neg for Expr {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1
    }
}

impl<T: Into<Expr>> Sum<T> for Expr {
    fn sum<I: Iterator<Item = T>>(terms: I) -> Self {
        Self::sum(terms.map(Into::into))
    }
}

impl<T: Into<Expr>> Product<T> for Expr {
    fn product<I: Iterator<Item = T>>(factors: I) -> Self {
        Self::product(factors.map(Into::into))
    }
}
