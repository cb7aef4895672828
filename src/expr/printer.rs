//! Trees to text. [`Fraction`] and [`Precedence`] are shared with the other notations.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::ops::Range;

use dashu_base::Abs;

use super::binder::{Binder, BinderKind};
use super::bindings::Bindings;
use super::functions::{Func, MAX_ORDER};
use super::tree::{Constant, Expr, Name, Node, rational};

/// The sizes of double that are written without an exponent.
const POSITIONAL_SIZES: Range<f64> = 1e-5..1e15;

/// A product as it is written: a sign, factors above the line, and factors below.
pub(crate) struct Fraction {
    pub is_negative: bool,
    pub above: Vec<Expr>,
    pub below: Vec<Expr>,
}

impl Fraction {
    /// `None` unless `expr` is written with a sign, a product or a quotient.
    pub(crate) fn of(expr: &Expr) -> Option<Self> {
        let is_negative = expr.looks_negative();
        let mut above = Vec::new();
        let mut below = Vec::new();

        for factor in expr.factors() {
            match factor.node() {
                Node::Number(number) => {
                    let (numerator, denominator) = number.rational().clone().abs().into_parts();
                    if !numerator.is_one() {
                        above.push(Expr::number(numerator.into()));
                    }
                    if !denominator.is_one() {
                        below.push(Expr::number(denominator.into()));
                    }
                }
                Node::Power([base, exponent]) if is_negative_number(exponent) => {
                    below.push(base.pow(-exponent));
                }
                _ => above.push(factor.clone()),
            }
        }

        let is_compound = is_negative || above.len() > 1 || !below.is_empty();
        is_compound.then_some(Self {
            is_negative,
            above,
            below,
        })
    }
}

/// How tightly a tree's text holds together, from the loosest. An operand needs brackets where more is asked of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precedence {
    Sum,
    Product,
    Power,
    Atom,
}

impl Precedence {
    pub(crate) fn of(expr: &Expr) -> Self {
        match expr.node() {
            Node::Sum(_) => Self::Sum,
            Node::Product(_) => Self::Product,
            Node::Number(number) if !number.is_integer() || number.is_negative() => Self::Product,
            Node::Power([_, exponent]) if is_negative_number(exponent) => Self::Product,
            Node::Power([_, exponent]) if !is_half(exponent) => Self::Power,
            _ => Self::Atom,
        }
    }
}

fn is_negative_number(expr: &Expr) -> bool {
    matches!(expr.node(), Node::Number(number) if number.is_negative())
}

/// Whether it is the exponent of a square root.
pub(crate) fn is_half(expr: &Expr) -> bool {
    expr.as_number() == Some(&rational(1, 2))
}

/// Whether a term of a sum has a minus sign, and the term without it.
pub(crate) fn unsigned(term: &Expr) -> (bool, Expr) {
    if term.looks_negative() {
        (true, -term)
    } else {
        (false, term.clone())
    }
}

/// The name and arguments with which a call is written.
pub(crate) fn written_call(function: Func, arguments: &[Expr]) -> (Cow<'static, str>, &[Expr]) {
    match (function, arguments[0].as_integer()) {
        (Func::Polygamma, Some(0)) => ("digamma".into(), &arguments[1..]),
        (Func::Polygamma, Some(1)) => ("trigamma".into(), &arguments[1..]),
        (Func::Derivative(_), _) => {
            let positions = function.split().1.positions();
            let positions: Vec<String> = positions.map(|own| (own + 1).to_string()).collect();
            let marks = match arguments {
                [_] => "'".repeat(positions.len()),
                _ => format!("[{}]", positions.join(",")),
            };
            (format!("{}{marks}", function.name()).into(), arguments)
        }
        (_, Some(order @ 0..=MAX_ORDER)) if let Some(name) = function.primed_name() => {
            let primes = "'".repeat(order as usize);
            (format!("{name}{primes}").into(), &arguments[1..])
        }
        _ => (function.name().into(), arguments),
    }
}

/// Writes `expr`, in brackets if it holds together less tightly than `least`.
fn write_operand(out: &mut dyn Write, expr: &Expr, least: Precedence) -> fmt::Result {
    if Precedence::of(expr) >= least {
        return write_expr(out, expr);
    }

    out.write_str("(")?;
    write_expr(out, expr)?;
    out.write_str(")")
}

fn write_joined(
    out: &mut dyn Write,
    operands: &[Expr],
    separator: &str,
    least: Precedence,
) -> fmt::Result {
    for (index, operand) in operands.iter().enumerate() {
        if index > 0 {
            out.write_str(separator)?;
        }
        write_operand(out, operand, least)?;
    }
    Ok(())
}

fn write_factors(out: &mut dyn Write, factors: &[Expr]) -> fmt::Result {
    write_joined(out, factors, "*", Precedence::Power)
}

fn write_fraction(out: &mut dyn Write, fraction: &Fraction) -> fmt::Result {
    if fraction.is_negative {
        out.write_str("-")?;
    }
    if fraction.above.is_empty() {
        out.write_str("1")?;
    }
    write_factors(out, &fraction.above)?;

    match fraction.below.as_slice() {
        [] => Ok(()),
        [divisor] => {
            out.write_str("/")?;
            write_operand(out, divisor, Precedence::Power)
        }
        divisors => {
            out.write_str("/(")?;
            write_factors(out, divisors)?;
            out.write_str(")")
        }
    }
}

fn write_sum(out: &mut dyn Write, terms: &[Expr]) -> fmt::Result {
    write_expr(out, &terms[0])?;
    for term in &terms[1..] {
        let (is_negative, magnitude) = unsigned(term);
        out.write_str(if is_negative { " - " } else { " + " })?;
        write_operand(out, &magnitude, Precedence::Product)?;
    }
    Ok(())
}

fn write_call(out: &mut dyn Write, name: &str, arguments: &[Expr]) -> fmt::Result {
    write!(out, "{name}(")?;
    write_joined(out, arguments, ", ", Precedence::Sum)?;
    out.write_str(")")
}

fn write_binder(out: &mut dyn Write, binder: &Binder) -> fmt::Result {
    let (word, open, between, close) = match binder.kind {
        BinderKind::Integral => ("integral", "(", ", ", ")"),
        BinderKind::Root => ("root", "(", ", ", ")"),
        BinderKind::Sum => ("sum", "", "..", ""),
    };

    write!(out, "{word}({} in {open}", binder.variable)?;
    write_expr(out, &binder.low)?;
    out.write_str(between)?;
    write_expr(out, &binder.high)?;
    // No name from outside can stand for a part of the body, so it has a `let` of its own if it needs one.
    write!(out, "{close}, {})", binder.body)
}

/// Writes `expr` in full, with no `let` outside the body of a binder.
pub(super) fn write_expr(out: &mut dyn Write, expr: &Expr) -> fmt::Result {
    if Precedence::of(expr) == Precedence::Product
        && let Some(fraction) = Fraction::of(expr)
    {
        return write_fraction(out, &fraction);
    }

    match expr.node() {
        Node::Number(number) => write!(out, "{}", number.rational().numerator()),
        Node::Symbol(name) => out.write_str(name),
        Node::Constant(constant) => out.write_str(constant.name()),
        Node::Sum(terms) => write_sum(out, terms),
        Node::Product(factors) => write_factors(out, factors),
        Node::Power(parts) if is_half(&parts[1]) => write_call(out, "sqrt", &parts[..1]),
        Node::Power(parts) => write_joined(out, parts, "^", Precedence::Atom),
        Node::Call(Func::If(comparison), parts) => {
            out.write_str("if(")?;
            write_expr(out, &parts[0])?;
            write!(out, " {} ", comparison.text())?;
            write_joined(out, &parts[1..], ", ", Precedence::Sum)?;
            out.write_str(")")
        }
        Node::Call(function, arguments) => {
            let (name, arguments) = written_call(*function, arguments);
            write_call(out, &name, arguments)
        }
        Node::Binder(closure, parts) => write_binder(out, &closure.opened(parts)),
    }
}

impl fmt::Display for Bindings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("let(")?;
        for (name, value) in &self.named {
            write!(f, "{name} = ")?;
            write_expr(f, value)?;
            f.write_str(", ")?;
        }
        write_expr(f, &self.body)?;
        f.write_str(")")
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.bindings() {
            Some(bindings) => bindings.fmt(f),
            None => write_expr(f, self),
        }
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Expr {
    /// With π as acos(−1) and γ as −ψ(1) if `declared` has the name `pi` or `euler_gamma`, so that the text reads
    /// back.
    pub(crate) fn avoiding(&self, declared: &[Name]) -> Self {
        let is_hidden = |constant: Constant| declared.iter().any(|name| &**name == constant.name());
        if !is_hidden(Constant::Pi) && !is_hidden(Constant::EulerGamma) {
            return self.clone();
        }

        self.transform(|part| match *part.node() {
            Node::Constant(constant) if is_hidden(constant) => match constant {
                Constant::Pi => Some(Self::from(-1).apply(Func::Acos)),
                Constant::EulerGamma => Some(-Self::call(Func::Polygamma, [0.into(), 1.into()])),
                Constant::Infinity => None,
            },
            _ => None,
        })
    }
}

/// The shortest text that reads back as `value`, with an exponent only where it is very large or small.
pub(crate) fn decimal(value: f64) -> String {
    if value == 0.0 || POSITIONAL_SIZES.contains(&value.abs()) {
        format!("{value}")
    } else {
        format!("{value:e}")
    }
}

/// `value` to `digits` significant digits.
pub(crate) fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}
