//! Trees to text. [`Fraction`] and [`Precedence`] are shared with the other notations.

use std::fmt::{self, Write};

use dashu_base::Abs;

use super::functions::Func;
use super::tree::{Constant, Expr, Name, Node, rational};

/// A product as it is written: a sign, factors above the line, and factors below.
pub(crate) struct Fraction {
    pub is_negative: bool,
    pub above: Vec<Expr>,
    pub below: Vec<Expr>,
}

impl Fraction {
    /// `None` unless `expr` is written with a sign, a product or a quotient.
    pub(crate) fn of(expr: &Expr) -> Option<Self> {
        let mut fraction = Self {
            is_negative: expr.looks_negative(),
            above: Vec::new(),
            below: Vec::new(),
        };
        for factor in expr.factors() {
            match factor.node() {
                Node::Number(value) => {
                    let value = value.rational();
                    let (top, bottom) = value.clone().abs().into_parts();
                    fraction
                        .above
                        .extend((!top.is_one()).then(|| Expr::number(top.into())));
                    fraction
                        .below
                        .extend((!bottom.is_one()).then(|| Expr::number(bottom.into())));
                }
                Node::Power([base, exponent])
                    if exponent.as_number().is_some() && exponent.looks_negative() =>
                {
                    fraction.below.push(base.pow(-exponent));
                }
                _ => fraction.above.push(factor.clone()),
            }
        }
        (fraction.is_negative || fraction.above.len() > 1 || !fraction.below.is_empty())
            .then_some(fraction)
    }
}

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
            Node::Number(value) if !value.is_integer() || value.is_negative() => Self::Product,
            Node::Power([_, exponent])
                if exponent.as_number().is_some() && exponent.looks_negative() =>
            {
                Self::Product
            }
            Node::Power([_, exponent]) if !is_half(exponent) => Self::Power,
            _ => Self::Atom,
        }
    }
}

pub(crate) fn is_half(expr: &Expr) -> bool {
    expr.as_number() == Some(&rational(1, 2))
}

/// A term of a sum without its minus sign, and whether it had one.
pub(crate) fn unsigned(term: &Expr) -> (bool, Expr) {
    if term.looks_negative() {
        (true, -term)
    } else {
        (false, term.clone())
    }
}

/// The name and arguments with which a call is written.
pub(crate) fn written_call(function: Func, arguments: &[Expr]) -> (&'static str, &[Expr]) {
    match (function, arguments[0].as_integer()) {
        (Func::Polygamma, Some(0)) => ("digamma", &arguments[1..]),
        (Func::Polygamma, Some(1)) => ("trigamma", &arguments[1..]),
        _ => (function.name(), arguments),
    }
}

fn write_within(out: &mut dyn Write, expr: &Expr, least: Precedence) -> fmt::Result {
    if Precedence::of(expr) >= least {
        write_expr(out, expr)
    } else {
        write!(out, "({expr})")
    }
}

fn write_list(
    out: &mut dyn Write,
    items: &[Expr],
    separator: &str,
    least: Precedence,
) -> fmt::Result {
    items.iter().enumerate().try_for_each(|(index, item)| {
        out.write_str(if index == 0 { "" } else { separator })?;
        write_within(out, item, least)
    })
}

fn write_fraction(
    out: &mut dyn Write,
    Fraction {
        is_negative,
        above,
        below,
    }: Fraction,
) -> fmt::Result {
    out.write_str(if is_negative { "-" } else { "" })?;
    out.write_str(if above.is_empty() { "1" } else { "" })?;
    write_list(out, &above, "*", Precedence::Power)?;
    let (open, close) = [("", ""), ("/", ""), ("/(", ")")][below.len().min(2)];
    out.write_str(open)?;
    write_list(out, &below, "*", Precedence::Power)?;
    out.write_str(close)
}

fn write_expr(out: &mut dyn Write, expr: &Expr) -> fmt::Result {
    if Precedence::of(expr) == Precedence::Product
        && let Some(fraction) = Fraction::of(expr)
    {
        return write_fraction(out, fraction);
    }
    match expr.node() {
        Node::Number(value) => write!(out, "{}", value.numerator()),
        Node::Symbol(name) => out.write_str(name),
        Node::Constant(constant) => out.write_str(["pi", "euler_gamma", "inf"][*constant as usize]),
        Node::Sum(terms) => {
            write_expr(out, &terms[0])?;
            terms[1..]
                .iter()
                .map(unsigned)
                .try_for_each(|(is_negative, term)| {
                    out.write_str(if is_negative { " - " } else { " + " })?;
                    write_within(out, &term, Precedence::Product)
                })
        }
        Node::Product(factors) => write_list(out, factors, "*", Precedence::Power),
        Node::Power([base, exponent]) if is_half(exponent) => write!(out, "sqrt({base})"),
        Node::Power(parts) => write_list(out, parts, "^", Precedence::Atom),
        Node::Call(Func::If(comparison), parts) => {
            write!(
                out,
                "if({} {} {}, {}, {})",
                parts[0],
                comparison.text(),
                parts[1],
                parts[2],
                parts[3]
            )
        }
        Node::Call(function, arguments) => {
            let (name, arguments) = written_call(*function, arguments);
            write!(out, "{name}(")?;
            write_list(out, arguments, ", ", Precedence::Sum)?;
            out.write_str(")")
        }
    }
}

impl Expr {
    /// The number of names, numbers and operators in its text: the measure that simplification minimises.
    pub(crate) fn length(&self) -> usize {
        let joined =
            |parts: &[Self]| parts.iter().map(Self::length).sum::<usize>() + parts.len() - 1;
        match self.node() {
            Node::Number(value) => {
                let value = value.rational();
                1 + usize::from(self.looks_negative()) + 2 * usize::from(!value.is_int())
            }
            Node::Symbol(_) | Node::Constant(_) => 1,
            Node::Sum(terms) => {
                joined(terms)
                    - terms[1..]
                        .iter()
                        .filter(|term| term.looks_negative())
                        .count()
            }
            Node::Call(function, arguments) => {
                1 + written_call(*function, arguments)
                    .1
                    .iter()
                    .map(Self::length)
                    .sum::<usize>()
            }
            Node::Power(_) | Node::Product(_) => {
                // Each factor costs itself and the operator before it. The first above the line has none.
                let (mut length, mut is_empty_above) = (0, true);
                for factor in self.factors() {
                    let (cost, is_above) = factor.length_as_factor();
                    length += cost;
                    is_empty_above &= !is_above;
                }
                if is_empty_above {
                    length + 1
                } else {
                    length - 1
                }
            }
        }
    }

    fn length_as_factor(&self) -> (usize, bool) {
        match self.node() {
            Node::Number(value) => {
                let value = value.rational();
                let is_above = !value.numerator().clone().abs().is_one();
                (
                    usize::from(self.looks_negative())
                        + 2 * usize::from(is_above)
                        + 2 * usize::from(!value.is_int()),
                    is_above,
                )
            }
            Node::Power([base, exponent]) => match exponent.as_number() {
                Some(value) => {
                    let is_unit = value.numerator().clone().abs().is_one();
                    let power = match u8::try_from(value.denominator()) {
                        Ok(1) => 2 * usize::from(!is_unit),
                        Ok(2) if is_unit => 1,
                        _ => 4,
                    };
                    (1 + base.length() + power, !exponent.looks_negative())
                }
                None => (2 + base.length() + exponent.length(), true),
            },
            _ => (1 + self.length(), true),
        }
    }

    /// Rewrites the constants whose names `declared` hides, so that the text still means what it should.
    pub(crate) fn avoiding(&self, declared: &[Name]) -> Self {
        let is_declared = |name: &str| declared.iter().any(|other| &**other == name);
        if !is_declared("pi") && !is_declared("euler_gamma") {
            return self.clone();
        }
        self.rewrite(&mut |expr| match expr.node() {
            Node::Constant(Constant::Pi) if is_declared("pi") => Self::from(-1).apply(Func::Acos),
            Node::Constant(Constant::EulerGamma) if is_declared("euler_gamma") => {
                -Self::call(Func::Polygamma, [0.into(), 1.into()])
            }
            _ => expr,
        })
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_expr(f, self)
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_expr(f, self)
    }
}

/// The shortest text that reads back as `value`, with an exponent only where it is very large or small.
pub(crate) fn decimal(value: f64) -> String {
    if value == 0.0 || (1e-5..1e15).contains(&value.abs()) {
        format!("{value}")
    } else {
        format!("{value:e}")
    }
}

/// `value` to `digits` significant digits.
pub(crate) fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}
