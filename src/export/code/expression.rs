//! Formulas as expressions of another language.

use std::cell::RefCell;

use super::Language::{self, C, Jax, Python, R, Rust, Stan};
use super::special::{HELPERS, native};
use crate::error::Result;
use crate::expr::printer::{Fraction, Precedence, is_half, unsigned, written_call};
use crate::expr::{Constant, Expr, Func, Node, Scope};
use crate::real::{Ball, Real};

pub(super) struct Writer {
    pub language: Language,
    /// The helpers that have been called.
    pub used: RefCell<indexmap::IndexSet<String>>,
}

impl Writer {
    pub(super) fn helper_name(&self, name: &str) -> String {
        if matches!(self.language, Python | Jax) {
            format!("_{name}")
        } else {
            format!("divgeo_{name}")
        }
    }

    fn call(&self, name: &str, arguments: &[Expr]) -> String {
        let arguments: Vec<String> = arguments
            .iter()
            .map(|argument| self.expr(argument))
            .collect();
        native(self.language, name, &arguments).unwrap_or_else(|| {
            self.used.borrow_mut().insert(name.into());
            format!("{}({})", self.helper_name(name), arguments.join(", "))
        })
    }

    fn within(&self, expr: &Expr, least: Precedence) -> String {
        let is_call =
            matches!(self.language, C | Rust) && Precedence::of(expr) == Precedence::Power;
        if is_call || Precedence::of(expr) >= least {
            self.expr(expr)
        } else {
            format!("({})", self.expr(expr))
        }
    }

    fn product(&self, factors: &[Expr]) -> String {
        if factors.is_empty() {
            self.expr(&1.into())
        } else {
            factors
                .iter()
                .map(|factor| self.within(factor, Precedence::Power))
                .collect::<Vec<_>>()
                .join(" * ")
        }
    }

    fn power(&self, base: &Expr, exponent: &Expr) -> String {
        let infix = |mark: &str| {
            format!(
                "{}{mark}{}",
                self.within(base, Precedence::Atom),
                self.within(exponent, Precedence::Atom)
            )
        };
        match (
            self.language,
            exponent.as_integer().filter(|whole| whole.abs() < 1 << 20),
        ) {
            _ if is_half(exponent) => self.call("sqrt", std::slice::from_ref(base)),
            (Python | Jax, _) => infix("**"),
            (Stan, Some(whole)) => format!("{}^{whole}", self.within(base, Precedence::Atom)),
            (R | Stan, _) => infix("^"),
            (C, Some(whole)) => format!("pow({}, {whole})", self.expr(base)),
            (C, _) => format!("pow({}, {})", self.expr(base), self.expr(exponent)),
            (Rust, Some(whole)) => format!("f64::powi({}, {whole})", self.expr(base)),
            (Rust, _) => format!("f64::powf({}, {})", self.expr(base), self.expr(exponent)),
        }
    }

    pub(super) fn expr(&self, expr: &Expr) -> String {
        if Precedence::of(expr) == Precedence::Product
            && let Some(Fraction {
                is_negative,
                above,
                below,
            }) = Fraction::of(expr)
        {
            let divisor = [
                String::new(),
                format!(" / {}", self.product(&below)),
                format!(" / ({})", self.product(&below)),
            ];
            return format!(
                "{}{}{}",
                if is_negative { "-" } else { "" },
                self.product(&above),
                divisor[below.len().min(2)]
            );
        }
        match expr.node() {
            // Only three of the languages need telling that a number is not an integer.
            Node::Number(value) => match value.numerator().to_string() {
                digits if digits.len() < 10 && matches!(self.language, Python | Jax | R) => digits,
                digits => digits + ".0",
            },
            Node::Symbol(name) => name.to_string(),
            Node::Constant(Constant::Pi) => [
                "np.pi",
                "np.pi",
                "pi",
                "3.141592653589793",
                "std::f64::consts::PI",
                "pi()",
            ][self.language as usize]
                .into(),
            Node::Constant(constant) => constant.value::<Ball>().mid().to_string(),
            Node::Sum(terms) => terms[1..].iter().map(unsigned).fold(
                self.expr(&terms[0]),
                |sum, (is_negative, term)| {
                    sum + if is_negative { " - " } else { " + " }
                        + &self.within(&term, Precedence::Product)
                },
            ),
            Node::Product(factors) => self.product(factors),
            Node::Power([base, exponent]) => self.power(base, exponent),
            Node::Call(Func::If(comparison), parts) => {
                let (test, yes, no) = (
                    format!(
                        "{} {} {}",
                        self.expr(&parts[0]),
                        comparison.text(),
                        self.expr(&parts[1])
                    ),
                    self.expr(&parts[2]),
                    self.expr(&parts[3]),
                );
                match self.language {
                    Python | Jax => format!("np.where({test}, {yes}, {no})"),
                    R => format!("ifelse({test}, {yes}, {no})"),
                    C | Stan => format!("({test} ? {yes} : {no})"),
                    Rust => format!("(if {test} {{ {yes} }} else {{ {no} }})"),
                }
            }
            Node::Call(Func::Zeta, x)
                if x[0].as_integer().is_some_and(|whole| whole > 1)
                    && let Ok(value) = expr.eval(&[]) =>
            {
                format!("{value:?}")
            }
            Node::Call(Func::BesselI, x) => {
                format!(
                    "({})",
                    self.expr(
                        &(Expr::call(Func::ScaledBesselI, x.clone()) * x[1].apply(Func::Abs).exp())
                    )
                )
            }
            Node::Call(function, arguments) => {
                match (
                    function.definition(arguments),
                    written_call(*function, arguments),
                ) {
                    (Some(definition), _) if !matches!(function, Func::Tan | Func::Zeta) => {
                        self.within(&definition, Precedence::Atom)
                    }
                    (_, ("trigamma", _)) if !matches!(self.language, R | Stan) => {
                        self.call("polygamma", arguments)
                    }
                    (_, ("trigamma", x)) => format!("trigamma({})", self.expr(&x[0])),
                    (_, (name, arguments)) => self.call(name, arguments),
                }
            }
        }
    }
}

/// In a helper's text, a call of a helper that is no function of the language becomes its finished code.
impl Scope for Writer {
    fn lookup(&self, name: &str, _: bool) -> Result<Option<Expr>> {
        Ok((name != "pi").then(|| Expr::symbol(name)))
    }

    fn call(&self, name: &str, arguments: &[Expr]) -> Result<Option<Expr>> {
        let is_helper =
            Func::arity_of(name).is_none() && HELPERS.iter().any(|helper| helper.name == name);
        Ok(is_helper.then(|| Expr::symbol(&self.call(name, arguments))))
    }
}
