//! Formulas as expressions of another language. How each function is spelt comes from its record.

use std::cell::RefCell;

use rustc_hash::FxHashSet;

use super::helpers::Helper;
use super::language::Language::{self, C, Jax, Python, R, Rust, Stan};
use super::language::{Binding, Role};
use crate::error::Result;
use crate::expr::functions::{Code, Spelling, Spellings};
use crate::expr::printer::{Fraction, Precedence, is_half, unsigned};
use crate::expr::{Comparison, Constant, Expr, Func, Node, Resolver, Scope, SourceText};
use crate::real::{Ball, Real};

/// A whole exponent below this is written as an integer, which every language's integer type then holds.
const INTEGER_EXPONENT_LIMIT: u64 = 1 << 20;
/// A number of fewer digits than this fits 32 bits, and so can be an integer in an array library.
const INTEGER_DIGIT_LIMIT: usize = 10;

/// Writes expressions in one language, and notes the helpers that they call.
pub(super) struct Writer {
    language: Language,
    called: RefCell<FxHashSet<&'static str>>,
}

impl Writer {
    pub(super) fn new(language: Language) -> Self {
        Self {
            language,
            called: RefCell::default(),
        }
    }

    pub(super) fn language(&self) -> Language {
        self.language
    }

    pub(super) fn has_called(&self, helper: &Helper) -> bool {
        self.called.borrow().contains(helper.name)
    }

    /// The code of `expr`, whose symbols are identifiers, and none of whose functions has [`Code::Unavailable`].
    pub(super) fn expr(&self, expr: &Expr) -> String {
        if Precedence::of(expr) == Precedence::Product
            && let Some(fraction) = Fraction::of(expr)
        {
            return self.fraction(&fraction);
        }

        match expr.node() {
            Node::Number(value) => self.whole_number(value.numerator().to_string()),
            Node::Symbol(name) => name.to_string(),
            Node::Constant(Constant::Pi) => self.pi().into(),
            Node::Constant(constant) => constant.value::<Ball>().mid().to_string(),
            Node::Sum(terms) => self.sum(terms),
            Node::Product(factors) => self.product(factors),
            Node::Power([base, exponent]) => self.power(base, exponent),
            Node::Call(Func::If(comparison), parts) => self.choice(*comparison, parts),
            // ζ(3) and its like are constants, for which no helper need be brought along.
            Node::Call(Func::Zeta, s)
                if s[0].as_integer().is_some_and(|whole| whole > 1)
                    && let Ok(value) = expr.eval(&[]) =>
            {
                format!("{value:?}")
            }
            Node::Call(function, arguments) => self.call(*function, arguments),
        }
    }

    /// C, Rust and Stan would divide integers as integers.
    fn whole_number(&self, digits: String) -> String {
        if matches!(self.language, Python | Jax | R) && digits.len() < INTEGER_DIGIT_LIMIT {
            digits
        } else {
            digits + ".0"
        }
    }

    fn pi(&self) -> &'static str {
        match self.language {
            Python | Jax => "np.pi",
            R => "pi",
            // C99 has no name for it.
            C => "3.141592653589793",
            Rust => "std::f64::consts::PI",
            Stan => "pi()",
        }
    }

    /// `expr`, in parentheses if it binds less tightly than `least`.
    fn operand(&self, expr: &Expr, least: Precedence) -> String {
        let precedence = match (self.language, Precedence::of(expr)) {
            // These write a power as a call.
            (C | Rust, Precedence::Power) => Precedence::Atom,
            (_, own) => own,
        };
        if precedence >= least {
            self.expr(expr)
        } else {
            format!("({})", self.expr(expr))
        }
    }

    fn sum(&self, terms: &[Expr]) -> String {
        let mut text = self.expr(&terms[0]);
        for term in &terms[1..] {
            let (is_negative, magnitude) = unsigned(term);
            text += if is_negative { " - " } else { " + " };
            text += &self.operand(&magnitude, Precedence::Product);
        }
        text
    }

    fn product(&self, factors: &[Expr]) -> String {
        if factors.is_empty() {
            return self.expr(&1.into());
        }
        let operand = |factor: &Expr| self.operand(factor, Precedence::Power);
        factors.iter().map(operand).collect::<Vec<_>>().join(" * ")
    }

    fn fraction(&self, fraction: &Fraction) -> String {
        let sign = if fraction.is_negative { "-" } else { "" };
        let above = self.product(&fraction.above);
        let below = self.product(&fraction.below);
        match fraction.below.len() {
            0 => format!("{sign}{above}"),
            1 => format!("{sign}{above} / {below}"),
            _ => format!("{sign}{above} / ({below})"),
        }
    }

    fn power(&self, base: &Expr, exponent: &Expr) -> String {
        if is_half(exponent) {
            return self.call(Func::Sqrt, std::slice::from_ref(base));
        }

        let whole = exponent.as_integer();
        let whole = whole.filter(|whole| whole.unsigned_abs() < INTEGER_EXPONENT_LIMIT);
        let atom = |part: &Expr| self.operand(part, Precedence::Atom);
        match (self.language, whole) {
            (Python | Jax, _) => format!("{}**{}", atom(base), atom(exponent)),
            (Stan, Some(whole)) => format!("{}^{whole}", atom(base)),
            (R | Stan, _) => format!("{}^{}", atom(base), atom(exponent)),
            (C, Some(whole)) => format!("pow({}, {whole})", self.expr(base)),
            (C, None) => format!("pow({}, {})", self.expr(base), self.expr(exponent)),
            (Rust, Some(whole)) => format!("f64::powi({}, {whole})", self.expr(base)),
            (Rust, None) => format!("f64::powf({}, {})", self.expr(base), self.expr(exponent)),
        }
    }

    fn choice(&self, comparison: Comparison, parts: &[Expr]) -> String {
        let [left, right, yes, no] = std::array::from_fn(|index| self.expr(&parts[index]));
        let test = format!("{left} {} {right}", comparison.text());
        match self.language {
            Python | Jax => format!("np.where({test}, {yes}, {no})"),
            R => format!("ifelse({test}, {yes}, {no})"),
            C | Stan => format!("({test} ? {yes} : {no})"),
            Rust => format!("(if {test} {{ {yes} }} else {{ {no} }})"),
        }
    }

    fn call(&self, function: Func, arguments: &[Expr]) -> String {
        match function.record().code {
            Code::Standard { numpy, c, rust } => {
                let name = match self.language {
                    Python | Jax => format!("np.{numpy}"),
                    R | Stan => function.name().into(),
                    C => c.into(),
                    Rust => format!("f64::{rust}"),
                };
                self.call_by_name(&name, arguments)
            }
            Code::Special(spellings) => self.special(spellings, arguments),
            Code::ByOrder { zero, one, other } => match arguments[0].as_integer() {
                Some(0) => self.special(zero, arguments),
                Some(1) => self.special(one, arguments),
                _ => self.special(other, arguments),
            },
            Code::Definition => {
                let definition = function.definition(arguments);
                let definition = definition.expect("the record says that it has a definition");
                self.operand(&definition, Precedence::Atom)
            }
            Code::Rewritten(formula) => format!("({})", self.expr(&formula(arguments))),
            Code::Choice | Code::Unavailable => {
                unreachable!("a choice is no call, and a formula without code is refused")
            }
        }
    }

    fn special(&self, spellings: &Spellings, arguments: &[Expr]) -> String {
        match self.language.spelling(spellings) {
            Spelling::Call(name) => self.call_by_name(name, arguments),
            Spelling::Pattern(pattern) => self.filled(pattern, arguments),
            Spelling::Helper(name) => {
                let helper = Helper::named(name).expect("a record names only helpers that exist");
                self.call_helper(
                    helper,
                    &arguments[arguments.len() - helper.arguments.len()..],
                )
            }
        }
    }

    fn call_by_name(&self, name: &str, arguments: &[Expr]) -> String {
        let arguments: Vec<String> = arguments.iter().map(|own| self.expr(own)).collect();
        format!("{name}({})", arguments.join(", "))
    }

    /// `pattern`, with an argument for each `{index}`.
    fn filled(&self, pattern: &str, arguments: &[Expr]) -> String {
        let mut text = String::new();
        let mut rest = pattern;
        while let Some((before, after)) = rest.split_once('{')
            && let Some((index, after)) = after.split_once('}')
            && let Ok(index) = index.parse::<usize>()
        {
            text += before;
            text += &self.expr(&arguments[index]);
            rest = after;
        }
        text + rest
    }

    fn call_helper(&self, helper: &Helper, arguments: &[Expr]) -> String {
        self.called.borrow_mut().insert(helper.name);
        self.call_by_name(&self.language.helper_name(helper.name), arguments)
    }

    pub(super) fn helper_definition(&self, helper: &Helper) -> String {
        let language = self.language;
        let code = |text: &str| {
            let label = helper.name;
            let formula = Resolver::read(SourceText { label, text }, &InHelper(self));
            self.expr(&formula.expect("the helpers parse"))
        };

        let mut body = Vec::new();
        if let Some(series) = &helper.series {
            body.push(language.assignment(Binding::Variable, "term", &code(series.first)));
            body.push(language.assignment(Binding::Variable, "total", "term"));
            body.push(language.summation(&code(series.next), series.last));
        }
        body.push(language.result(&code(helper.result)));

        let name = language.helper_name(helper.name);
        language.function(Role::Helper, &name, helper.arguments, &body)
    }
}

/// The names in a helper's text. Any but `pi` is a local variable.
struct InHelper<'a>(&'a Writer);

impl Scope for InHelper<'_> {
    fn lookup(&self, name: &str, _: bool) -> Result<Option<Expr>> {
        Ok((name != "pi").then(|| Expr::symbol(name)))
    }

    /// A function of the expression language is left to its record, since the target may have it. A tree cannot hold
    /// a call of any other helper, so that becomes a symbol whose name is its finished code.
    fn call(&self, name: &str, arguments: &[Expr]) -> Result<Option<Expr>> {
        let Self(writer) = self;
        if Func::arity_of(name).is_some() {
            return Ok(None);
        }
        Ok(Helper::named(name).map(|helper| Expr::symbol(&writer.call_helper(helper, arguments))))
    }
}
