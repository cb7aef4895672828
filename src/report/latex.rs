//! Formulas and text as LaTeX.

use crate::expr::printer::{Fraction, Precedence, is_half, unsigned, written_call};
use crate::expr::{Comparison, Constant, Expr, Func, Node, greek};

/// A longer formula is set on the line, without stacked fractions or sized brackets, so that it can break.
const UNBROKEN_LENGTH: usize = 42;

pub(super) fn escape(text: &str) -> String {
    let each = |c: char| match c {
        '\\' => r"\textbackslash{}".into(),
        '~' => r"\textasciitilde{}".into(),
        '^' => r"\textasciicircum{}".into(),
        '<' | '>' | '|' => format!("${c}$"),
        '{' | '}' | '$' | '&' | '#' | '%' | '_' => format!("\\{c}"),
        _ => greek::name_of(c).map_or(c.into(), |name| format!("$\\{name}$")),
    };
    super::document::one_line(text).chars().map(each).collect()
}

pub(super) fn document(body: &str) -> String {
    // pdfLaTeX stops at a character that it has no glyph for. Other engines do not need these lines.
    let is_exotic = |c: &char| {
        !c.is_ascii()
            && !('\u{e0}'..='\u{ef}').contains(c)
            && !"ÀÁÂÄÅÇÈÉÑÓÖØÜßñòóôöøùúûü–—‘’“”".contains(*c)
    };
    let exotic: std::collections::BTreeSet<u32> =
        body.chars().filter(is_exotic).map(u32::from).collect();
    let declare = |code: &u32| {
        format!(
            "\\ifdefined\\DeclareUnicodeCharacter\\DeclareUnicodeCharacter{{{code:04X}}}{{[U+{code:04X}]}}\\fi\n"
        )
    };
    let preamble = r"\documentclass{article}
\usepackage{amsmath}
\usepackage[margin=2.2cm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{4pt}
\newcommand{\entry}[1]{{\leftskip=4em\lineskip=4pt\lineskiplimit=4pt\noindent\hspace*{-3em}#1\par}\smallskip}
";
    format!(
        "{preamble}{}\\begin{{document}}\n\\raggedright\n{body}\\end{{document}}\n",
        exotic.iter().map(declare).collect::<String>()
    )
}

pub(super) fn name(name: &str) -> String {
    let word = |text: &str| match text
        .parse::<char>()
        .ok()
        .or_else(|| greek::lettered(text)?.parse().ok())
    {
        Some(letter) if let Some(name) = greek::name_of(letter) => format!("\\{name}"),
        _ if text.len() == 1 || text.bytes().all(|byte| byte.is_ascii_digit()) => text.into(),
        _ => format!(r"\textit{{{}}}", escape(text)),
    };
    let (bare, prime) = name
        .strip_suffix('\'')
        .map_or((name, ""), |bare| (bare, "'"));
    match greek::split(bare) {
        (stem, rest) if stem.is_empty() || rest.is_empty() || rest == "_" => word(bare) + prime,
        (stem, rest) => format!(
            "{}{prime}_{{{}}}",
            word(stem),
            word(rest.strip_prefix('_').unwrap_or(rest))
        ),
    }
}

pub(super) fn formula(expr: &Expr, may_break: bool) -> String {
    Writer {
        may_break,
        is_script: false,
    }
    .expr(expr)
}

#[derive(Clone, Copy)]
struct Writer {
    may_break: bool,
    is_script: bool,
}

impl Writer {
    fn is_long(self, expr: &Expr) -> bool {
        self.may_break && (expr.size() > 2 * UNBROKEN_LENGTH || expr.length() > UNBROKEN_LENGTH)
    }

    fn script(self, expr: &Expr) -> String {
        Self {
            may_break: false,
            is_script: true,
        }
        .expr(expr)
    }

    fn fenced(self, [open, close]: [&str; 2], parts: &[Expr]) -> String {
        let inner = parts
            .iter()
            .map(|part| self.expr(part))
            .collect::<Vec<_>>()
            .join(", ");
        let is_tall = inner.contains(r"\frac") && !parts.iter().any(|part| self.is_long(part));
        if is_tall {
            format!(r"\left{open} {inner} \right{close}")
        } else {
            format!(
                "{open}{}{inner}{close}",
                if open.len() > 1 { " " } else { "" }
            )
        }
    }

    fn within(self, expr: &Expr, least: Precedence) -> String {
        if Precedence::of(expr) >= least {
            self.expr(expr)
        } else {
            self.fenced(["(", ")"], std::slice::from_ref(expr))
        }
    }

    fn product(self, factors: &[Expr], is_breakable: bool) -> String {
        let mut out = String::new();
        for factor in factors {
            let text = self.within(factor, Precedence::Power);
            out += match () {
                () if out.is_empty() => "",
                () if text.starts_with(|c: char| c.is_ascii_digit()) => r" \cdot ",
                () if is_breakable => r" \, \allowbreak ",
                () if self.is_script => " ",
                () => r" \, ",
            };
            out += &text;
        }
        if out.is_empty() { "1".into() } else { out }
    }

    fn fraction(
        self,
        Fraction {
            is_negative,
            above,
            below,
        }: Fraction,
        is_long: bool,
    ) -> String {
        let sign = if is_negative { "-" } else { "" };
        let stacked = |factors: &[Expr]| {
            if let [only] = factors {
                self.expr(only)
            } else {
                self.product(factors, false)
            }
        };
        let [top, bottom] = [&above, &below].map(|factors| Expr::product(factors.clone()));
        match below.len() {
            0 => format!("{sign}{}", self.product(&above, is_long)),
            _ if !self.is_script && !self.is_long(&top) && !self.is_long(&bottom) => {
                format!(r"{sign}\frac{{{}}}{{{}}}", stacked(&above), stacked(&below))
            }
            _ if !self.is_script && !self.is_long(&bottom) => {
                format!(
                    r"{sign}\frac{{1}}{{{}}} \, {}",
                    stacked(&below),
                    self.product(&above, true)
                )
            }
            1 => format!(
                "{sign}{} / {}",
                self.product(&above, is_long),
                self.product(&below, is_long)
            ),
            _ => format!(
                "{sign}{} / ({})",
                self.product(&above, is_long),
                self.product(&below, is_long)
            ),
        }
    }

    fn call(self, function: Func, arguments: &[Expr]) -> String {
        let (last, order) = (&arguments[arguments.len() - 1..], || {
            self.script(&arguments[0])
        });
        let head = match function {
            Func::Exp if arguments[0].is_one() => return "e".into(),
            Func::Exp if arguments[0].length() < 12 => return format!("e^{{{}}}", order()),
            Func::Abs => return self.fenced([r"\lvert", r"\rvert"], arguments),
            Func::Factorial => return self.within(&arguments[0], Precedence::Atom) + "!",
            Func::Binomial => {
                return format!(r"\binom{{{}}}{{{}}}", order(), self.script(&arguments[1]));
            }
            Func::Integral => {
                return format!(r"\int {}", self.within(&arguments[0], Precedence::Product));
            }
            Func::If(comparison) => {
                let [left, right, yes, no] = [0, 1, 2, 3].map(|index| self.expr(&arguments[index]));
                return format!(
                    r"\mathrm{{if}}({left} {} {right},\ {yes},\ {no})",
                    relation(comparison)
                );
            }
            Func::Polygamma => {
                return format!(
                    r"\psi{}",
                    ["", "'", "''"]
                        .get(arguments[0].as_integer().unwrap_or(3) as usize)
                        .map_or(format!("^{{({})}}", order()), |primes| primes.to_string())
                ) + &self.fenced(["(", ")"], last);
            }
            Func::BesselI | Func::BesselK => {
                return format!(
                    "{}_{{{}}}",
                    if function == Func::BesselI { "I" } else { "K" },
                    order()
                ) + &self.fenced(["(", ")"], last);
            }
            Func::Gamma => r"\Gamma".into(),
            Func::Lgamma => r"\log\Gamma".into(),
            Func::Beta => r"\mathrm{B}".into(),
            Func::Lbeta => r"\log\mathrm{B}".into(),
            Func::Zeta => r"\zeta".into(),
            Func::NormalCdf => r"\Phi".into(),
            Func::Log
            | Func::Exp
            | Func::Sin
            | Func::Cos
            | Func::Tan
            | Func::Sinh
            | Func::Cosh
            | Func::Tanh => {
                format!("\\{}", function.name())
            }
            _ => format!(
                r"\mathrm{{{}}}",
                escape(written_call(function, arguments).0)
            ),
        };
        head + &self.fenced(["(", ")"], arguments)
    }

    fn expr(self, expr: &Expr) -> String {
        if Precedence::of(expr) == Precedence::Product
            && let Some(fraction) = Fraction::of(expr)
        {
            return self.fraction(fraction, self.is_long(expr));
        }
        match expr.node() {
            Node::Number(value) => value.numerator().to_string(),
            Node::Symbol(symbol) => name(symbol),
            Node::Constant(constant) => match constant {
                Constant::Pi => r"\pi",
                Constant::EulerGamma => r"\gamma_{\mathrm{E}}",
                Constant::Infinity => r"\infty",
            }
            .into(),
            Node::Sum(terms) => terms[1..].iter().map(unsigned).fold(
                self.expr(&terms[0]),
                |sum, (is_negative, term)| {
                    sum + if is_negative { " - " } else { " + " }
                        + &self.within(&term, Precedence::Product)
                },
            ),
            Node::Product(factors) => self.product(factors, self.is_long(expr)),
            Node::Power([base, exponent]) if is_half(exponent) && !self.is_long(base) => {
                format!(r"\sqrt{{{}}}", self.expr(base))
            }
            Node::Power([base, exponent]) => {
                let is_scripted = matches!(base.node(), Node::Call(Func::Exp, _) | Node::Power(_))
                    || base.as_symbol().is_some_and(|name| name.ends_with('\''));
                let base = if is_scripted {
                    self.fenced(["(", ")"], std::slice::from_ref(base))
                } else {
                    self.within(base, Precedence::Atom)
                };
                format!("{base}^{{{}}}", self.script(exponent))
            }
            Node::Call(function, arguments) => self.call(*function, arguments),
        }
    }
}

pub(super) fn relation(comparison: Comparison) -> &'static str {
    ["<", r"\le", ">", r"\ge", "="][comparison as usize]
}
