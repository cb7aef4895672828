//! A smooth stand-in for a divergence that has a square root on the diagonal, as acosh(1 + |θ − θ′|²)² has.
//!
//! A squared distance is even in the root inside it, and the root's square is of second order in θ − θ′. So to third
//! order the divergence equals the first two even terms of its series in that root. Curvature takes fourth
//! derivatives, but those of the next term are symmetric in all four indices, and cancel in it.

use crate::algebra::{Algebra, Exact};
use crate::definition::on_diagonal;
use crate::expr::{Expr, Func, Node};
use crate::real::Field;

/// The symbol that stands for the root.
const ROOT: &str = "#root";
/// A larger tree is not worth differentiating twice.
const MAX_SIZE: usize = 2000;

/// `divergence` as a function of one root that vanishes on the diagonal.
pub(super) struct InRoot {
    function: Expr,
    /// The square of the root. `None` if there is no such root.
    radicand: Option<Expr>,
}

impl InRoot {
    /// `None` if it is too large to expand.
    pub(super) fn new(algebra: &Algebra, divergence: &Expr) -> Option<Self> {
        let mut finder = RootFinder {
            algebra,
            radicand: None,
        };
        let function = divergence.rewrite(&mut |expr| finder.in_root(expr));
        if function.size() >= MAX_SIZE {
            return None;
        }
        Some(Self {
            function,
            radicand: finder.radicand,
        })
    }

    /// f(0) + f″(0) r²/2, for the divergence f(r) in the root r. That the odd terms vanish is not checked here.
    pub(super) fn even_series(self) -> Option<Expr> {
        let at_zero = |expr: &Expr| expr.replace(ROOT, &0.into());
        let radicand = self.radicand?;
        let second_derivative = self
            .function
            .derivative_or_undefined(ROOT)
            .derivative_or_undefined(ROOT);
        Some(at_zero(&self.function) + at_zero(&second_derivative) * radicand / 2)
    }
}

struct RootFinder<'a> {
    algebra: &'a Algebra,
    /// What is under the first root that was met. Later ones are written as multiples of that one.
    radicand: Option<Expr>,
}

impl<'a> RootFinder<'a> {
    fn on_diagonal(&self, expr: &Expr) -> Exact<'a> {
        self.algebra.import(&on_diagonal(expr))
    }

    /// `expr` as a smooth function of [`ROOT`], if it hides a root that vanishes on the diagonal.
    fn in_root(&mut self, expr: Expr) -> Expr {
        match expr.node() {
            // acosh x = 2 asinh √((x − 1)/2)
            Node::Call(Func::Acosh, x) if self.on_diagonal(&x[0]).is_one() => {
                self.root_of(&((&x[0] - 1) / 2)).apply(Func::Asinh) * 2
            }
            // acos x = 2 asin √((1 − x)/2)
            Node::Call(Func::Acos, x) if self.on_diagonal(&x[0]).is_one() => {
                self.root_of(&((-&x[0] + 1) / 2)).apply(Func::Asin) * 2
            }
            Node::Call(Func::Abs, x) if self.on_diagonal(&x[0]).is_zero() => {
                self.root_of(&x[0].pow(2))
            }
            Node::Power([base, exponent])
                if is_half_integer(exponent) && self.on_diagonal(base).is_zero() =>
            {
                self.root_of(base).pow(exponent * 2)
            }
            _ => expr,
        }
    }

    /// √`square`, as a multiple of [`ROOT`] if the algebra can write the ratio.
    fn root_of(&mut self, square: &Expr) -> Expr {
        let radicand = self.radicand.get_or_insert_with(|| square.clone());
        let ratio = self.algebra.import(square) / self.algebra.import(radicand);
        match ratio.to_plain_expr() {
            Some(ratio) => Expr::symbol(ROOT) * ratio.sqrt(),
            None => square.sqrt(),
        }
    }
}

fn is_half_integer(number: &Expr) -> bool {
    number.as_integer().is_none() && (number * 2).as_integer().is_some()
}
