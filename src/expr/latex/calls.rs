//! Calls of functions, each set as its record says.

use super::names::escape;
use super::{BARS, PARENTHESES, Style, relation};
use crate::expr::functions::{Func, Latex};
use crate::expr::greek;
use crate::expr::printer::Precedence;
use crate::expr::tree::{Expr, Node};

/// An exponential whose argument is this long or longer is written exp(…), since a superscript is small.
const EXPONENT_LENGTH: usize = 12;

/// Whether the exponential of `exponent` is written as a power of e.
pub(super) fn is_raised(exponent: &Expr) -> bool {
    exponent.length() < EXPONENT_LENGTH
}

/// A call as a symbol and a list in parentheses.
pub(super) struct Applied {
    pub head: String,
    pub arguments: Vec<Expr>,
    /// How many of the last arguments come after a semicolon, as in F(a, b; c; x).
    semicolons: usize,
}

impl Applied {
    /// What stands before the argument at `place`.
    pub(super) fn separator(&self, place: usize) -> &'static str {
        match place {
            0 => "",
            _ if place + self.semicolons >= self.arguments.len() => "; ",
            _ => ", ",
        }
    }
}

/// Any call in that form, though it may have a better one.
pub(super) fn applied(function: Func, arguments: &[Expr]) -> Applied {
    let first = || Style::Script.set(&arguments[0]);
    let (head, listed) = match (function.record().latex, function) {
        (Latex::Symbol(symbol), _) => (symbol.into(), arguments),
        (Latex::Subscripted(symbol), _) => (format!("{symbol}_{{{}}}", first()), &arguments[1..]),
        (Latex::Primed(symbol), _) => (primed(symbol, &arguments[0]), &arguments[1..]),
        (Latex::Hypergeometric, _) => {
            return Applied {
                head: format!("{{}}_{}F_1", arguments.len() - 2),
                arguments: arguments.to_vec(),
                semicolons: 2,
            };
        }
        (Latex::Exponential, _) => (r"\exp".into(), arguments),
        (Latex::Integral, _) => (r"\int".into(), arguments),
        (Latex::Derivative, _) => {
            let mut call = applied(function.split().0, arguments);
            call.head.insert_str(0, &partials(function, arguments));
            return call;
        }
        (_, Func::If(comparison)) => {
            let sides = [&arguments[0], &arguments[1]].map(|side| Style::Script.set(side));
            let condition = sides.join(&format!(" {} ", relation(comparison)));
            (format!(r"\mathrm{{if}}_{{{condition}}}"), &arguments[2..])
        }
        _ => (
            format!(r"\mathrm{{{}}}", escape(function.name())),
            arguments,
        ),
    };
    Applied {
        head,
        arguments: listed.to_vec(),
        semicolons: 0,
    }
}

/// The derivative of this order of the function `symbol`.
fn primed(symbol: &str, order: &Expr) -> String {
    match order.as_integer() {
        Some(0) => symbol.into(),
        Some(1) => format!("{symbol}'"),
        Some(2) => format!("{symbol}''"),
        _ => format!("{symbol}^{{({})}}", Style::Script.set(order)),
    }
}

/// The ∂_ν of ∂_ν K_ν(x), where each argument that is differentiated in is a symbol that the others do not hold.
/// Otherwise ∂ has the argument's position, as in ∂₁K_(ν+1)(x).
fn partials(derivative: Func, arguments: &[Expr]) -> String {
    let (_, index) = derivative.split();
    let stands_alone = |position: usize| {
        let uses = |name| arguments.iter().filter(|own| own.mentions(name)).count();
        (arguments[position].as_symbol()).is_some_and(|name| uses(name) == 1)
    };
    let is_by_name = index.positions().all(stands_alone);

    let mut operators = String::new();
    for (position, count) in index.0.into_iter().enumerate().filter(|own| own.1 > 0) {
        let variable = if is_by_name {
            Style::Script.set(&arguments[position])
        } else {
            (position + 1).to_string()
        };
        operators += &format!(r"\partial_{{{variable}}}");
        if count > 1 {
            operators += &format!("^{{{count}}}");
        }
    }
    operators + " "
}

/// Whether a function is written as one letter, like Γ or K. A power of its value is then Γ(x)², whereas log Γ(x)² or
/// sin(x)² could be read as a function of a square.
pub(super) fn is_lettered(function: Func) -> bool {
    let symbol = match function.record().latex {
        Latex::Symbol(symbol) | Latex::Subscripted(symbol) | Latex::Primed(symbol) => symbol,
        Latex::Hypergeometric => "F",
        _ => return false,
    };
    let is_letter =
        |word: &str| word.len() <= 1 || word == "mathrm" || greek::lettered(word).is_some();
    symbol
        .split(|c: char| !c.is_ascii_alphabetic())
        .all(is_letter)
}

/// Whether a whole power of its value is written on its name, as in sin²(x).
pub(super) fn takes_power_on_name(function: Func) -> bool {
    const CIRCULAR: [&str; 6] = ["sin", "cos", "tan", "cot", "sec", "csc"];

    let name = function.name();
    let is_call = !matches!(function, Func::Derivative(_));
    is_call && CIRCULAR.contains(&name.strip_suffix('h').unwrap_or(name))
}

impl Style {
    pub(super) fn call(self, function: Func, arguments: &[Expr]) -> String {
        let first = &arguments[0];
        let script = |expr| Self::Script.set(expr);

        match function.record().latex {
            Latex::Exponential if first.is_one() => "e".into(),
            Latex::Exponential if is_raised(first) => {
                format!("e^{{{}}}", script(first))
            }
            Latex::Bars => self.fenced(BARS, &self.set(first)),
            Latex::Factorial => self.base(first) + "!",
            Latex::Binomial => format!(r"\binom{{{}}}{{{}}}", script(first), script(&arguments[1])),
            Latex::Integral => format!(r"\int {}", self.operand(first, Precedence::Product)),
            Latex::Choice if self == Self::Display => cases(function, arguments),
            _ => {
                let call = applied(function, arguments);
                let listed = call.arguments.iter().enumerate();
                let list = listed
                    .map(|(place, own)| format!("{}{}", call.separator(place), self.set(own)));
                format!(
                    "{}{}",
                    call.head,
                    self.fenced(PARENTHESES, &list.collect::<String>())
                )
            }
        }
    }
}

/// A row for each branch of an `if`, and of any that its last branch is.
fn cases(mut function: Func, mut arguments: &[Expr]) -> String {
    let set = |expr| Style::Display.set(expr);

    let mut rows = String::new();
    loop {
        let (Func::If(comparison), [left, right, yes, no]) = (function, arguments) else {
            unreachable!("only `if` is set as a choice, and it has four parts");
        };
        let condition = [set(left), relation(comparison).into(), set(right)].join(" ");
        rows += &format!(r"{} & \text{{if }} {condition} \\ ", set(yes));

        match no.node() {
            Node::Call(next @ Func::If(_), parts) => (function, arguments) = (*next, parts),
            _ => {
                return format!(
                    r"\begin{{cases}} {rows}{} & \text{{otherwise}} \end{{cases}}",
                    set(no)
                );
            }
        }
    }
}
