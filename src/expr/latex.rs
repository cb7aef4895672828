//! Formulas, names and text as LaTeX. How each function is set comes from its record.

use super::binder::{Binder, BinderKind};
use super::functions::{Comparison, Func, Latex};
use super::greek;
use super::printer::{Fraction, Precedence, is_half, unsigned};
use super::tree::{Constant, Expr, Name, Node};

/// A longer formula is set on the line, without stacked fractions or sized brackets, so that it can break.
const UNBROKEN_LENGTH: usize = 42;
/// An exponential whose argument is this long or longer is written exp(…), since a superscript is small.
const EXPONENT_LENGTH: usize = 12;

impl Expr {
    /// The formula in LaTeX, to be put in math mode. It needs no package but `amsmath`.
    ///
    /// A formula that is too deep or too heavily shared to write out is followed by the definitions of its parts.
    ///
    /// ```
    /// use divgeo::Expr;
    ///
    /// let formula: Expr = "trigamma(alpha)/sqrt(sigma_1)".parse()?;
    /// assert_eq!(formula.to_latex(), r"\frac{\psi'(\alpha)}{\sqrt{\sigma_{1}}}");
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    pub fn to_latex(&self) -> String {
        let Some(bindings) = self.bindings() else {
            return formula(self, Layout::OneLine);
        };

        let definition = |(symbol, value): &(Name, Expr)| {
            format!("{} = {}", name(symbol), formula(value, Layout::OneLine))
        };
        let definitions: Vec<String> = bindings.named.iter().map(definition).collect();
        let body = formula(&bindings.body, Layout::OneLine);
        format!(
            r"{body}, \quad \text{{where }} {}",
            definitions.join(r",\ ")
        )
    }
}

/// Where a formula is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// On one line, however long.
    OneLine,
    /// In a paragraph, where its long parts must be able to break.
    Breakable,
    /// In a subscript or superscript, where fractions are not stacked.
    Script,
}

/// `expr`, without delimiters for math mode.
pub(crate) fn formula(expr: &Expr, layout: Layout) -> String {
    if Precedence::of(expr) == Precedence::Product
        && let Some(fraction) = Fraction::of(expr)
    {
        return layout.fraction(&fraction, layout.spacing(expr));
    }

    match expr.node() {
        Node::Number(value) => value.numerator().to_string(),
        Node::Symbol(symbol) => name(symbol),
        Node::Constant(Constant::Pi) => r"\pi".into(),
        Node::Constant(Constant::EulerGamma) => r"\gamma_{\mathrm{E}}".into(),
        Node::Constant(Constant::Infinity) => r"\infty".into(),
        Node::Sum(terms) => layout.sum(terms),
        Node::Product(factors) => layout.product(factors, layout.spacing(expr)),
        Node::Power([base, exponent]) => layout.power(base, exponent),
        Node::Call(function, arguments) => layout.call(*function, arguments),
        Node::Binder(closure, parts) => layout.binder(&closure.opened(parts)),
    }
}

/// Any text, on one line, for use outside math mode.
pub(crate) fn escape(text: &str) -> String {
    let escaped = |c: char| match c {
        '\\' => r"\textbackslash{}".into(),
        '~' => r"\textasciitilde{}".into(),
        '^' => r"\textasciicircum{}".into(),
        '<' | '>' | '|' => format!("${c}$"),
        '{' | '}' | '$' | '&' | '#' | '%' | '_' => format!("\\{c}"),
        _ if c.is_control() => " ".into(),
        _ if let Some(name) = greek::name_of(c) => format!("$\\{name}$"),
        _ => String::from(c),
    };
    text.chars().map(escaped).collect()
}

/// A symbol's name. What follows its first letters becomes a subscript, so `sigma1'` is `\sigma'_{1}`.
pub(crate) fn name(name: &str) -> String {
    let (bare, prime) = match name.strip_suffix('\'') {
        Some(bare) => (bare, "'"),
        None => (name, ""),
    };

    let (stem, rest) = greek::split(bare);
    let subscript = rest.strip_prefix('_').unwrap_or(rest);
    if stem.is_empty() || subscript.is_empty() {
        return word(bare) + prime;
    }
    format!("{}{prime}_{{{}}}", word(stem), word(subscript))
}

/// One part of a name: a Greek letter, typed or spelt out, a Latin letter, a number, or else a word in italics.
fn word(text: &str) -> String {
    let lettered = greek::lettered(text);
    let letter = lettered.as_deref().unwrap_or(text).parse::<char>();
    if let Some(name) = letter.ok().and_then(greek::name_of) {
        return format!("\\{name}");
    }

    let is_letter = text.len() == 1 && text.bytes().all(|byte| byte.is_ascii_alphabetic());
    let is_number = text.bytes().all(|byte| byte.is_ascii_digit());
    if is_letter || is_number {
        text.into()
    } else {
        format!(r"\textit{{{}}}", escape(text))
    }
}

/// The sign of a comparison.
pub(crate) fn relation(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Less => "<",
        Comparison::AtMost => r"\le",
        Comparison::Greater => ">",
        Comparison::AtLeast => r"\ge",
        Comparison::Equal => "=",
    }
}

fn script(expr: &Expr) -> String {
    formula(expr, Layout::Script)
}

/// What stands between two factors.
#[derive(Clone, Copy)]
enum Spacing {
    Unbroken,
    /// A line may end there.
    Breakable,
}

/// A pair of delimiters.
#[derive(Clone, Copy)]
struct Fence {
    open: &'static str,
    close: &'static str,
}

const PARENTHESES: Fence = Fence {
    open: "(",
    close: ")",
};
const BARS: Fence = Fence {
    open: r"\lvert",
    close: r"\rvert",
};

impl Layout {
    /// Whether a line must be able to break inside `expr`.
    fn must_break(self, expr: &Expr) -> bool {
        // The size is stored and the length is not, so the size settles the large cases first.
        self == Self::Breakable
            && (expr.size() > 2 * UNBROKEN_LENGTH || expr.length() > UNBROKEN_LENGTH)
    }

    fn spacing(self, product: &Expr) -> Spacing {
        if self.must_break(product) {
            Spacing::Breakable
        } else {
            Spacing::Unbroken
        }
    }

    /// A list between delimiters. They grow with a stacked fraction, unless a line must break between them.
    fn fenced(self, Fence { open, close }: Fence, parts: &[Expr]) -> String {
        let texts: Vec<String> = parts.iter().map(|part| formula(part, self)).collect();
        let inner = texts.join(", ");

        if inner.contains(r"\frac") && !parts.iter().any(|part| self.must_break(part)) {
            format!(r"\left{open} {inner} \right{close}")
        } else if open.starts_with('\\') {
            format!("{open} {inner}{close}")
        } else {
            format!("{open}{inner}{close}")
        }
    }

    fn parenthesised(self, expr: &Expr) -> String {
        self.fenced(PARENTHESES, std::slice::from_ref(expr))
    }

    /// `expr`, in parentheses if it binds less tightly than `least`.
    fn operand(self, expr: &Expr, least: Precedence) -> String {
        // Nothing marks the end of a binder's body, so as a factor or a base it needs parentheses.
        let is_open_ended = matches!(expr.node(), Node::Binder(..)) && least > Precedence::Product;
        if Precedence::of(expr) >= least && !is_open_ended {
            formula(expr, self)
        } else {
            self.parenthesised(expr)
        }
    }

    fn sum(self, terms: &[Expr]) -> String {
        let mut text = formula(&terms[0], self);
        for term in &terms[1..] {
            let (is_negative, magnitude) = unsigned(term);
            text += if is_negative { " - " } else { " + " };
            text += &self.operand(&magnitude, Precedence::Product);
        }
        text
    }

    fn product(self, factors: &[Expr], spacing: Spacing) -> String {
        let Some((first, rest)) = factors.split_first() else {
            return "1".into();
        };
        let space = match spacing {
            Spacing::Breakable => r" \, \allowbreak ",
            Spacing::Unbroken if self == Self::Script => " ",
            Spacing::Unbroken => r" \, ",
        };

        let mut text = self.operand(first, Precedence::Power);
        for factor in rest {
            let next = self.operand(factor, Precedence::Power);
            let is_number = next.starts_with(|c: char| c.is_ascii_digit());
            text += if is_number { r" \cdot " } else { space };
            text += &next;
        }
        text
    }

    /// The top or the bottom of a stacked fraction, where a lone sum needs no parentheses.
    fn stacked(self, factors: &[Expr]) -> String {
        match factors {
            [only] => formula(only, self),
            _ => self.product(factors, Spacing::Unbroken),
        }
    }

    /// A quotient, stacked as far as its sides are short enough, and otherwise with a slash.
    fn fraction(self, fraction: &Fraction, spacing: Spacing) -> String {
        let Fraction { above, below, .. } = fraction;
        let sign = if fraction.is_negative { "-" } else { "" };
        if below.is_empty() {
            return format!("{sign}{}", self.product(above, spacing));
        }

        let can_stack = |factors: &[Expr]| {
            self != Self::Script && !self.must_break(&Expr::product(factors.to_vec()))
        };
        if can_stack(below) {
            let bottom = self.stacked(below);
            return if can_stack(above) {
                format!(r"{sign}\frac{{{}}}{{{bottom}}}", self.stacked(above))
            } else {
                let top = self.product(above, Spacing::Breakable);
                format!(r"{sign}\frac{{1}}{{{bottom}}} \, {top}")
            };
        }

        let top = self.product(above, spacing);
        let bottom = self.product(below, spacing);
        if below.len() == 1 {
            format!("{sign}{top} / {bottom}")
        } else {
            format!("{sign}{top} / ({bottom})")
        }
    }

    fn power(self, base: &Expr, exponent: &Expr) -> String {
        if is_half(exponent) && !self.must_break(base) {
            return format!(r"\sqrt{{{}}}", formula(base, self));
        }

        // TeX refuses a second superscript, and a prime is one. A derivative's power must not pass for a power's derivative.
        let has_superscript = matches!(
            base.node(),
            Node::Call(Func::Exp | Func::Derivative(_), _) | Node::Power(_)
        ) || base.as_symbol().is_some_and(|name| name.ends_with('\''));
        let base = if has_superscript {
            self.parenthesised(base)
        } else {
            self.operand(base, Precedence::Atom)
        };
        format!("{base}^{{{}}}", script(exponent))
    }

    fn call(self, function: Func, arguments: &[Expr]) -> String {
        let first = &arguments[0];
        let applied =
            |head: &str, parts: &[Expr]| head.to_owned() + &self.fenced(PARENTHESES, parts);

        match function.record().latex {
            Latex::Symbol(symbol) => applied(symbol, arguments),
            Latex::Upright => {
                let head = format!(r"\mathrm{{{}}}", escape(function.name()));
                applied(&head, arguments)
            }
            Latex::Subscripted(symbol) => {
                applied(&format!("{symbol}_{{{}}}", script(first)), &arguments[1..])
            }
            Latex::Primed(symbol) => applied(&primed(symbol, first), &arguments[1..]),
            Latex::Hypergeometric => {
                let upper = arguments.len() - 2;
                let list = |parts: &[Expr]| {
                    let parts: Vec<String> = parts.iter().map(|own| formula(own, self)).collect();
                    parts.join(", ")
                };
                let groups = [
                    &arguments[..upper],
                    &arguments[upper..=upper],
                    &arguments[upper + 1..],
                ];
                format!(
                    r"{{}}_{upper}F_1\left({}\right)",
                    groups.map(list).join("; ")
                )
            }
            Latex::Exponential if first.is_one() => "e".into(),
            Latex::Exponential if first.length() < EXPONENT_LENGTH => {
                format!("e^{{{}}}", script(first))
            }
            Latex::Exponential => applied(r"\exp", arguments),
            Latex::Bars => self.fenced(BARS, arguments),
            Latex::Factorial => self.operand(first, Precedence::Atom) + "!",
            Latex::Binomial => {
                format!(r"\binom{{{}}}{{{}}}", script(first), script(&arguments[1]))
            }
            Latex::Integral => format!(r"\int {}", self.operand(first, Precedence::Product)),
            Latex::Choice => self.choice(function, arguments),
            Latex::Derivative => self.derivative(function, arguments),
        }
    }

    fn binder(self, binder: &Binder) -> String {
        let variable = name(&binder.variable);
        let low = script(&binder.low);
        let high = script(&binder.high);
        let body = if binder.body.bindings().is_some() {
            format!("[{}]", binder.body.to_latex())
        } else if binder.body.looks_negative() {
            self.parenthesised(&binder.body)
        } else {
            self.operand(&binder.body, Precedence::Product)
        };

        match binder.kind {
            BinderKind::Integral => format!(r"\int_{{{low}}}^{{{high}}} {body} \, d{variable}"),
            BinderKind::Sum => format!(r"\sum_{{{variable} = {low}}}^{{{high}}} {body}"),
        }
    }

    /// ∂_ν K_ν(x), where each argument that is differentiated in is a symbol that the others do not hold. Otherwise
    /// ∂ has the argument's position, as in ∂₁K_(ν+1)(x).
    fn derivative(self, derivative: Func, arguments: &[Expr]) -> String {
        let (function, index) = derivative.split();
        let stands_alone = |position: usize| {
            let uses = |name| arguments.iter().filter(|own| own.mentions(name)).count();
            (arguments[position].as_symbol()).is_some_and(|name| uses(name) == 1)
        };
        let is_by_name = index.positions().all(stands_alone);

        let mut operators = String::new();
        for (position, count) in index.0.into_iter().enumerate().filter(|own| own.1 > 0) {
            let variable = if is_by_name {
                script(&arguments[position])
            } else {
                (position + 1).to_string()
            };
            operators += &format!(r"\partial_{{{variable}}}");
            if count > 1 {
                operators += &format!("^{{{count}}}");
            }
        }
        format!("{operators} {}", self.call(function, arguments))
    }

    fn choice(self, function: Func, arguments: &[Expr]) -> String {
        let (Func::If(comparison), [left, right, yes, no]) = (function, arguments) else {
            unreachable!("only `if` is set as a choice, and it has four parts");
        };
        format!(
            r"\mathrm{{if}}({} {} {},\ {},\ {})",
            formula(left, self),
            relation(comparison),
            formula(right, self),
            formula(yes, self),
            formula(no, self),
        )
    }
}

/// The derivative of this order of the function `symbol`.
fn primed(symbol: &str, order: &Expr) -> String {
    match order.as_integer() {
        Some(0) => symbol.into(),
        Some(1) => format!("{symbol}'"),
        Some(2) => format!("{symbol}''"),
        _ => format!("{symbol}^{{({})}}", script(order)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_set_as_a_mathematician_would() {
        for (text, latex) in [
            ("-a/(2*b)", r"-\frac{a}{2 \, b}"),
            ("exp(-x/2)", "e^{-x / 2}"),
            ("exp(x)^a", "(e^{x})^{a}"),
            ("abs(a/b)", r"\left\lvert \frac{a}{b} \right\rvert"),
            ("besseli(nu, x)", r"I_{\nu}(x)"),
            ("polygamma(3, x)", r"\psi^{(3)}(x)"),
            ("factorial(n + 1)", "(n + 1)!"),
            (
                "gamma_p(a, rate_2)",
                r"\mathrm{gamma\_p}(a, \textit{rate}_{2})",
            ),
            ("if(x <= 1, a, b)", r"\mathrm{if}(x \le 1,\ a,\ b)"),
        ] {
            assert_eq!(text.parse::<Expr>().unwrap().to_latex(), latex);
        }
    }

    #[test]
    fn a_shared_or_deep_graph_is_written_in_parts() {
        let shared = (0..60).fold(Expr::symbol("x"), |inner, _| inner.exp() + inner.log());
        assert!(shared.to_latex().len() < 10_000);

        let deep = (0..10_000).fold(Expr::symbol("x"), |inner, _| inner.log());
        assert_eq!(deep.to_latex().matches(r"\log").count(), 10_000);
    }

    #[test]
    fn a_name_cannot_carry_markup() {
        assert_eq!(name("%"), r"\textit{\%}");
        assert_eq!(name("a_}\n"), r"a_{\textit{\} }}");
    }
}
