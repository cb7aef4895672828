//! Tokens to [`Syntax`], by recursive descent.
//!
//! ```text
//! sum     = product { ("+" | "-") product }
//! product = signed { ("*" | "/") signed }
//! signed  = ("-" | "+") signed | postfix [ "^" signed ]
//! postfix = atom { "!" | superscript }
//! atom    = number | "(" sum ")" | name [ "[" index "]" ] [ "'" ] | name "(" sum { "," sum } ")"
//!         | "if" "(" sum comparison sum "," sum "," sum ")" | ("sum" | "prod") "(" name "in" range "," sum ")"
//!         | ("integral" | "root") "(" name "in" "(" sum "," sum ")" "," sum ")"
//!         | "let" "(" { name "=" sum "," } sum ")"
//!         | name ( "'" { "'" } | "[" number { "," number } "]" ) "(" sum { "," sum } ")"
//! index   = sum | [ name "in" ] range
//! range   = sum ".." sum
//! ```

use std::ops::Range;

use super::binder::BinderKind;
use super::functions::{Comparison, Func};
use super::lexer::{Lexeme, Token, lexemes};
use super::source::SourceText;
use super::syntax::{DerivativeMarks, Syntax, SyntaxKind};
use crate::error::{Error, Result};

/// The most levels of brackets, signs and powers. Each level is several calls deep on the stack.
const MAX_NESTING: usize = 200;

/// A pair of operators of equal precedence, of which the second inverts the operand after it.
struct Operators {
    join: &'static str,
    invert: &'static str,
    joined: SyntaxKind,
    inverted: SyntaxKind,
}

const ADDITIVE: Operators = Operators {
    join: "+",
    invert: "-",
    joined: SyntaxKind::Sum,
    inverted: SyntaxKind::Negation,
};

const MULTIPLICATIVE: Operators = Operators {
    join: "*",
    invert: "/",
    joined: SyntaxKind::Product,
    inverted: SyntaxKind::Reciprocal,
};

/// A place in the tokens of one text. Lists and ranges are read by calling it for each of their expressions.
pub(crate) struct Parser<'a> {
    source: SourceText<'a>,
    lexemes: Vec<Lexeme>,
    /// The index of the next lexeme.
    position: usize,
    nesting: usize,
}

impl<'a> Parser<'a> {
    pub(crate) fn new(source: SourceText<'a>) -> Result<Self> {
        source.check_length()?;
        Ok(Self {
            source,
            lexemes: lexemes(source)?,
            position: 0,
            nesting: 0,
        })
    }

    /// The whole of `source` as one expression.
    pub(crate) fn whole(source: SourceText<'a>) -> Result<Syntax> {
        let mut parser = Self::new(source)?;
        let syntax = parser.expression()?;
        parser.finish()?;
        Ok(syntax)
    }

    fn peek(&self) -> &Token {
        &self.lexemes[self.position].token
    }

    fn is_next(&self, mark: &'static str) -> bool {
        *self.peek() == Token::Mark(mark)
    }

    fn is_after_next(&self, mark: &'static str) -> bool {
        let after_next = self.lexemes.get(self.position + 1);
        after_next.is_some_and(|lexeme| lexeme.token == Token::Mark(mark))
    }

    /// The bytes of the next token.
    fn span(&self) -> Range<usize> {
        self.lexemes[self.position].span.clone()
    }

    fn previous_span(&self) -> Range<usize> {
        self.lexemes[self.position - 1].span.clone()
    }

    /// A node that reaches from the byte `start` to the end of the last token read.
    fn node(&self, shape: SyntaxKind, parts: Vec<Syntax>, start: usize) -> Syntax {
        let span = start..self.previous_span().end;
        Syntax { shape, parts, span }
    }

    /// Steps over `mark` if it is next.
    pub(crate) fn eat(&mut self, mark: &'static str) -> bool {
        let is_next = self.is_next(mark);
        self.position += usize::from(is_next);
        is_next
    }

    /// Steps over `mark`, which must be next.
    pub(crate) fn expect(&mut self, mark: &'static str) -> Result<()> {
        if self.eat(mark) {
            Ok(())
        } else {
            Err(self.unexpected(&format!("`{mark}`")))
        }
    }

    fn blame_next(&self, error: Error) -> Error {
        self.source.blame(error, self.span())
    }

    /// The error for a next token that is not what was `wanted`.
    pub(crate) fn unexpected(&self, wanted: &str) -> Error {
        let found = match self.peek() {
            Token::End => "the end of the text".into(),
            _ => format!("`{}`", &self.source.text[self.span()]),
        };
        self.blame_next(Error::input(format!(
            "expected {wanted}, but found {found}"
        )))
    }

    /// Refuses any text that is left.
    pub(crate) fn finish(&self) -> Result<()> {
        match self.peek() {
            Token::End => Ok(()),
            Token::Mark(")") => Err(self.blame_next(Error::input("this `)` closes no bracket"))),
            _ => Err(self.unexpected("an operator or the end of the text")),
        }
    }

    /// Steps over a comparison if one is next.
    pub(crate) fn comparison(&mut self) -> Option<Comparison> {
        use Comparison::{AtLeast, AtMost, Equal, Greater, Less};

        [Less, AtMost, Greater, AtLeast, Equal]
            .into_iter()
            .find(|comparison| self.eat(comparison.text()))
    }

    pub(crate) fn expression(&mut self) -> Result<Syntax> {
        self.chain(ADDITIVE, Self::product)
    }

    fn expression_after(&mut self, mark: &'static str) -> Result<Syntax> {
        self.expect(mark)?;
        self.expression()
    }

    fn product(&mut self) -> Result<Syntax> {
        self.chain(MULTIPLICATIVE, Self::signed)
    }

    /// One or more operands with `operators` between them.
    fn chain(
        &mut self,
        operators: Operators,
        operand: fn(&mut Self) -> Result<Syntax>,
    ) -> Result<Syntax> {
        let start = self.span().start;
        let mut parts = vec![operand(self)?];

        loop {
            if self.eat(operators.join) {
                parts.push(operand(self)?);
            } else if self.eat(operators.invert) {
                let part = operand(self)?;
                parts.push(Syntax {
                    shape: operators.inverted.clone(),
                    span: part.span.clone(),
                    parts: vec![part],
                });
            } else if parts.len() == 1 {
                return Ok(parts.swap_remove(0));
            } else {
                return Ok(self.node(operators.joined, parts, start));
            }
        }
    }

    /// Counts one more level of nesting. [`Parser::signed`] restores the count as it returns.
    fn descend(&mut self) -> Result<()> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(self.blame_next(Error::limit(format!(
                "the expression is nested too deeply: the limit is {MAX_NESTING} levels"
            ))));
        }
        Ok(())
    }

    fn signed(&mut self) -> Result<Syntax> {
        let start = self.span().start;
        let outer_nesting = self.nesting;
        self.descend()?;

        let syntax = if self.eat("-") {
            let operand = self.signed()?;
            self.node(SyntaxKind::Negation, vec![operand], start)
        } else if self.eat("+") {
            self.signed()?
        } else {
            let base = self.postfix()?;
            if self.eat("^") {
                let exponent = self.signed()?;
                self.node(SyntaxKind::Power, vec![base, exponent], start)
            } else {
                base
            }
        };

        self.nesting = outer_nesting;
        Ok(syntax)
    }

    fn postfix(&mut self) -> Result<Syntax> {
        let start = self.span().start;
        let mut syntax = self.atom()?;

        loop {
            match *self.peek() {
                Token::Mark("!") if self.is_after_next("!") => {
                    return Err(self.blame_next(Error::input("there is no double factorial")));
                }
                Token::Mark("!") => {
                    self.position += 1;
                    syntax = self.node(SyntaxKind::Call("factorial".into()), vec![syntax], start);
                }
                Token::Superscript(power) => {
                    let exponent = self.leaf(SyntaxKind::Number(power.into()));
                    syntax = self.node(SyntaxKind::Power, vec![syntax, exponent], start);
                }
                Token::Number(_) | Token::Name(_) | Token::Mark("(") => {
                    return Err(self.missing_times());
                }
                _ => return Ok(syntax),
            }
            self.descend()?;
        }
    }

    /// The error for two operands side by side, as in `2sigma`.
    fn missing_times(&self) -> Error {
        let before = self.previous_span();
        let after = self.span();
        let both = before.start..after.end;

        let text = self.source.text;
        let error = Error::input("an operator is missing").with_hint(format!(
            "write the multiplication, as `{}*{}`",
            &text[before], &text[after]
        ));
        self.source.blame(error, both)
    }

    /// Steps over the next token, which has this shape.
    fn leaf(&mut self, shape: SyntaxKind) -> Syntax {
        let start = self.span().start;
        self.position += 1;
        self.node(shape, Vec::new(), start)
    }

    /// Reads what is inside the round brackets that open at the next token.
    fn bracketed<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let opening = self.span();
        self.position += 1;
        let contents = inside(self)?;

        if *self.peek() == Token::End {
            let error = Error::input("this bracket is never closed").with_hint("add a `)`");
            return Err(self.source.blame(error, opening));
        }
        self.expect(")")?;
        Ok(contents)
    }

    fn atom(&mut self) -> Result<Syntax> {
        let start = self.span().start;
        match self.peek().clone() {
            Token::Number(value) => Ok(self.leaf(SyntaxKind::Number(value))),
            Token::Mark("∞") => Ok(self.leaf(SyntaxKind::Infinity)),
            Token::Mark("(") => self.bracketed(Self::expression),
            Token::Name(name) => {
                self.position += 1;
                if self.is_next("(") {
                    self.call(name, start)
                } else if let Some(marks) = self.derivative_marks(&name) {
                    let mut parts = Vec::new();
                    self.bracketed(|parser| parser.arguments(&name, &mut parts))?;
                    Ok(self.node(SyntaxKind::Derivative { name, marks }, parts, start))
                } else {
                    self.name(name, start)
                }
            }
            _ => Err(self.unexpected("a number, a name or `(`")),
        }
    }

    /// Steps over the primes or positions of a derivative, if they come between the function `name` and a bracket.
    fn derivative_marks(&mut self, name: &str) -> Option<DerivativeMarks> {
        let start = self.position;
        let marks = self.primes_or_positions();
        if marks.is_some() && self.is_next("(") && Func::names().any(|own| own == name) {
            return marks;
        }
        self.position = start;
        None
    }

    fn primes_or_positions(&mut self) -> Option<DerivativeMarks> {
        if !self.eat("[") {
            let count = std::iter::from_fn(|| self.eat("'").then_some(())).count();
            return (count > 0).then_some(DerivativeMarks::Primes(count));
        }

        let mut positions = Vec::new();
        while let Token::Number(position) = self.peek() {
            positions.push(position.clone());
            self.position += 1;
            if !self.eat(",") {
                return self
                    .eat("]")
                    .then_some(DerivativeMarks::Positions(positions));
            }
        }
        None
    }

    /// Steps over a name with `mark` after it, as `i in` or `t =`, if they are next.
    fn binder(&mut self, mark: &'static str) -> Option<String> {
        match self.peek() {
            Token::Name(name) if self.is_after_next(mark) => {
                let name = name.clone();
                self.position += 2;
                Some(name)
            }
            _ => None,
        }
    }

    /// What follows a name: an index, and a prime before or after that.
    fn name(&mut self, name: String, start: usize) -> Result<Syntax> {
        let mut primed = self.eat("'");
        let mut parts = Vec::new();
        if self.eat("[") {
            parts.push(self.index()?);
            self.expect("]")?;
            primed = primed || self.eat("'");
        }
        Ok(self.node(SyntaxKind::Name { name, primed }, parts, start))
    }

    fn index(&mut self) -> Result<Syntax> {
        let start = self.span().start;
        let binder = self.binder("in");
        let first = self.expression()?;
        if binder.is_none() && !self.is_next("..") {
            return Ok(first);
        }

        let last = self.expression_after("..")?;
        Ok(self.node(SyntaxKind::Spread(binder), vec![first, last], start))
    }

    /// What follows the name of a function, or of a form that is written like one.
    fn call(&mut self, name: String, start: usize) -> Result<Syntax> {
        let mut parts = Vec::new();
        let shape = self.bracketed(|parser| match name.as_str() {
            "sum" | "prod" => parser.series(&name, &mut parts),
            "integral" if let Some(variable) = parser.binder("in") => {
                parser.range_and_body(&mut parts)?;
                Ok(SyntaxKind::Binder(BinderKind::Integral, variable))
            }
            "root" if let Some(variable) = parser.binder("in") => {
                parser.range_and_body(&mut parts)?;
                Ok(SyntaxKind::Binder(BinderKind::Root, variable))
            }
            "if" => parser.choice(&mut parts),
            "let" => parser.bindings(&mut parts),
            _ => parser.arguments(&name, &mut parts),
        })?;
        Ok(self.node(shape, parts, start))
    }

    fn series(&mut self, name: &str, parts: &mut Vec<Syntax>) -> Result<SyntaxKind> {
        let Some(index) = self.binder("in") else {
            return Err(self.unexpected("an index, as `i in 1..n`"));
        };
        parts.push(self.expression()?);
        parts.push(self.expression_after("..")?);
        parts.push(self.expression_after(",")?);

        let is_sum = name == "sum";
        Ok(SyntaxKind::Series { is_sum, index })
    }

    /// What follows `z in`. It makes no difference to an integral whether its range holds its ends.
    fn range_and_body(&mut self, parts: &mut Vec<Syntax>) -> Result<()> {
        if !self.eat("(") && !self.eat("[") {
            return Err(self.unexpected("a range, as `(0, inf)`"));
        }
        parts.push(self.expression()?);
        parts.push(self.expression_after(",")?);
        if !self.eat("]") {
            self.expect(")")?;
        }

        parts.push(self.expression_after(",")?);
        Ok(())
    }

    fn choice(&mut self, parts: &mut Vec<Syntax>) -> Result<SyntaxKind> {
        parts.push(self.expression()?);
        let Some(comparison) = self.comparison() else {
            return Err(self.unexpected("one of `<`, `<=`, `>`, `>=` and `==`"));
        };
        parts.push(self.expression()?);

        parts.push(self.expression_after(",")?);
        parts.push(self.expression_after(",")?);
        Ok(SyntaxKind::If(comparison))
    }

    fn bindings(&mut self, parts: &mut Vec<Syntax>) -> Result<SyntaxKind> {
        let mut names = Vec::new();
        while let Some(name) = self.binder("=") {
            names.push(name);
            parts.push(self.expression()?);
            self.expect(",")?;
        }

        parts.push(self.expression()?);
        Ok(SyntaxKind::Let(names))
    }

    fn arguments(&mut self, name: &str, parts: &mut Vec<Syntax>) -> Result<SyntaxKind> {
        parts.push(self.expression()?);
        while self.eat(",") {
            parts.push(self.expression()?);
        }
        Ok(SyntaxKind::Call(name.into()))
    }
}
