//! Tokens to a syntax tree that remembers where each part was typed.
//!
//! ```text
//! sum     = product { ("+" | "-") product }
//! product = signed { ("*" | "/") signed }
//! signed  = ("-" | "+") signed | postfix [ "^" signed ]
//! postfix = atom { "!" | superscript }
//! atom    = number | "(" sum ")" | name [ "[" index "]" ] [ "'" ] | name "(" sum { "," sum } ")"
//!         | "if" "(" sum comparison sum "," sum "," sum ")" | ("sum" | "prod") "(" name "in" range "," sum ")"
//! index   = sum | [ name "in" ] range
//! range   = sum ".." sum
//! ```

use std::ops::Range;

use super::functions::Comparison;
use super::lexer::{Token, tokens};
use crate::error::{Error, Result};
use crate::real::Rational;

const MAX_NESTING: usize = 200;
const MAX_LENGTH: usize = 1 << 20;

/// A piece of the user's text, and what to call it in an error.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Source<'a> {
    pub label: &'a str,
    pub text: &'a str,
}

impl Source<'_> {
    pub(crate) fn blame(&self, error: Error, span: Range<usize>) -> Error {
        error.located(self.label, self.text, span)
    }

    pub(crate) fn blame_all(&self, error: Error) -> Error {
        self.blame(error, 0..self.text.len())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Syntax {
    pub shape: Shape,
    pub parts: Vec<Syntax>,
    pub span: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    Number(Rational),
    Infinity,
    /// A part, if there is one, is the index.
    Name {
        name: String,
        primed: bool,
    },
    /// An index that runs between its two parts, repeating the list entry that holds it.
    Spread(Option<String>),
    Sum,
    Product,
    Negation,
    Reciprocal,
    Power,
    Call(String),
    If(Comparison),
    /// The parts are the first index, the last, and the body.
    Series {
        is_sum: bool,
        index: String,
    },
}

impl Syntax {
    pub(crate) fn depth(&self) -> usize {
        1 + self.parts.iter().map(Self::depth).max().unwrap_or(0)
    }

    pub(crate) fn spread(&self) -> Option<&Self> {
        if matches!(self.shape, Shape::Spread(_)) {
            Some(self)
        } else {
            self.parts.iter().find_map(Self::spread)
        }
    }
}

pub(crate) struct Parser<'a> {
    source: Source<'a>,
    tokens: Vec<(Token, Range<usize>)>,
    position: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub(crate) fn new(source: Source<'a>) -> Result<Self> {
        if source.text.len() > MAX_LENGTH {
            return Err(Error::limit(format!(
                "{} is longer than the limit of {MAX_LENGTH} bytes",
                source.label
            )));
        }
        Ok(Self {
            source,
            tokens: tokens(source)?,
            position: 0,
            depth: 0,
        })
    }

    /// The whole of `source` as one expression.
    pub(crate) fn whole(source: Source<'a>) -> Result<Syntax> {
        let mut parser = Self::new(source)?;
        let syntax = parser.expression()?;
        parser.finish().map(|()| syntax)
    }

    fn peek(&self) -> &Token {
        &self.tokens[self.position].0
    }

    fn span(&self) -> Range<usize> {
        self.tokens[self.position].1.clone()
    }

    fn node(&self, shape: Shape, parts: Vec<Syntax>, start: usize) -> Syntax {
        Syntax {
            shape,
            parts,
            span: start..self.tokens[self.position - 1].1.end,
        }
    }

    /// Steps over `mark` if it is next.
    pub(crate) fn eat(&mut self, mark: &'static str) -> bool {
        let is_next = *self.peek() == Token::Mark(mark);
        self.position += usize::from(is_next);
        is_next
    }

    pub(crate) fn expect(&mut self, mark: &'static str) -> Result<()> {
        if self.eat(mark) {
            Ok(())
        } else {
            Err(self.unexpected(&format!("`{mark}`")))
        }
    }

    pub(crate) fn unexpected(&self, wanted: &str) -> Error {
        let found = match self.peek() {
            Token::End => "the end of the text".into(),
            _ => format!("`{}`", &self.source.text[self.span()]),
        };
        self.source.blame(
            Error::input(format!("expected {wanted}, but found {found}")),
            self.span(),
        )
    }

    pub(crate) fn finish(&self) -> Result<()> {
        match self.peek() {
            Token::End => Ok(()),
            Token::Mark(")") => Err(self
                .source
                .blame(Error::input("this `)` closes no bracket"), self.span())),
            _ => Err(self.unexpected("an operator or the end of the text")),
        }
    }

    pub(crate) fn comparison(&mut self) -> Option<Comparison> {
        use Comparison::{AtLeast, AtMost, Equal, Greater, Less};
        [Less, AtMost, Greater, AtLeast, Equal]
            .into_iter()
            .find(|comparison| self.eat(comparison.text()))
    }

    /// Operands joined by either of `marks`. The second mark inverts the operand after it.
    fn chain(
        &mut self,
        marks: [&'static str; 2],
        shapes: [Shape; 2],
        operand: fn(&mut Self) -> Result<Syntax>,
    ) -> Result<Syntax> {
        let ([keep, invert], [shape, inverse]) = (marks, shapes);
        let start = self.span().start;
        let mut parts = vec![operand(self)?];
        loop {
            if self.eat(keep) {
                parts.push(operand(self)?);
            } else if self.eat(invert) {
                let part = operand(self)?;
                parts.push(Syntax {
                    shape: inverse.clone(),
                    span: part.span.clone(),
                    parts: vec![part],
                });
            } else {
                return Ok(if parts.len() == 1 {
                    parts.swap_remove(0)
                } else {
                    self.node(shape, parts, start)
                });
            }
        }
    }

    pub(crate) fn expression(&mut self) -> Result<Syntax> {
        self.chain(["+", "-"], [Shape::Sum, Shape::Negation], Self::product)
    }

    fn product(&mut self) -> Result<Syntax> {
        self.chain(
            ["*", "/"],
            [Shape::Product, Shape::Reciprocal],
            Self::signed,
        )
    }

    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            let error = Error::limit(format!(
                "the expression is nested too deeply: the limit is {MAX_NESTING} levels"
            ));
            return Err(self.source.blame(error, self.span()));
        }
        Ok(())
    }

    fn signed(&mut self) -> Result<Syntax> {
        let (start, depth) = (self.span().start, self.depth);
        self.descend()?;
        let syntax = if self.eat("-") {
            let operand = self.signed()?;
            self.node(Shape::Negation, vec![operand], start)
        } else if self.eat("+") {
            self.signed()?
        } else {
            let base = self.postfix()?;
            if self.eat("^") {
                let exponent = self.signed()?;
                self.node(Shape::Power, vec![base, exponent], start)
            } else {
                base
            }
        };
        self.depth = depth;
        Ok(syntax)
    }

    fn postfix(&mut self) -> Result<Syntax> {
        let start = self.span().start;
        let mut syntax = self.atom()?;
        loop {
            match *self.peek() {
                Token::Mark("!") if self.tokens[self.position + 1].0 == Token::Mark("!") => {
                    return Err(self
                        .source
                        .blame(Error::input("there is no double factorial"), self.span()));
                }
                Token::Mark("!") => {
                    self.position += 1;
                    syntax = self.node(Shape::Call("factorial".into()), vec![syntax], start);
                }
                Token::Superscript(power) => {
                    let exponent = Syntax {
                        shape: Shape::Number(power.into()),
                        parts: Vec::new(),
                        span: self.span(),
                    };
                    self.position += 1;
                    syntax = self.node(Shape::Power, vec![syntax, exponent], start);
                }
                Token::Number(_) | Token::Name(_) | Token::Mark("(") => {
                    return Err(self.missing_times());
                }
                _ => return Ok(syntax),
            }
            self.descend()?;
        }
    }

    fn missing_times(&self) -> Error {
        let (before, after) = (self.tokens[self.position - 1].1.clone(), self.span());
        let text = self.source.text;
        let hint = format!(
            "write the multiplication, as `{}*{}`",
            &text[before.clone()],
            &text[after.clone()]
        );
        self.source.blame(
            Error::input("an operator is missing").with_hint(hint),
            before.start..after.end,
        )
    }

    fn close(&mut self, opening: Range<usize>) -> Result<()> {
        if *self.peek() == Token::End {
            return Err(self.source.blame(
                Error::input("this bracket is never closed").with_hint("add a `)`"),
                opening,
            ));
        }
        self.expect(")")
    }

    fn atom(&mut self) -> Result<Syntax> {
        let (token, span) = self.tokens[self.position].clone();
        if !matches!(
            token,
            Token::Number(_) | Token::Name(_) | Token::Mark("(" | "∞")
        ) {
            return Err(self.unexpected("a number, a name or `(`"));
        }
        self.position += 1;
        match token {
            Token::Number(value) => Ok(self.node(Shape::Number(value), Vec::new(), span.start)),
            Token::Name(name) if *self.peek() == Token::Mark("(") => self.call(name, span.start),
            Token::Name(name) => self.name(name, span.start),
            Token::Mark("∞") => Ok(self.node(Shape::Infinity, Vec::new(), span.start)),
            _ => {
                let inner = self.expression()?;
                self.close(span).map(|()| inner)
            }
        }
    }

    /// The `i` of `i in`, if that is next.
    fn binder(&mut self) -> Option<String> {
        let (Token::Name(name), Some((Token::Mark("in"), _))) =
            (self.peek().clone(), self.tokens.get(self.position + 1))
        else {
            return None;
        };
        self.position += 2;
        Some(name)
    }

    fn name(&mut self, name: String, start: usize) -> Result<Syntax> {
        let mut primed = self.eat("'");
        let mut parts = Vec::new();
        if self.eat("[") {
            let (index_start, binder) = (self.span().start, self.binder());
            let mut index = self.expression()?;
            if binder.is_some() || *self.peek() == Token::Mark("..") {
                self.expect("..")?;
                let last = self.expression()?;
                index = self.node(Shape::Spread(binder), vec![index, last], index_start);
            }
            self.expect("]")?;
            parts.push(index);
            primed = primed || self.eat("'");
        }
        Ok(self.node(Shape::Name { name, primed }, parts, start))
    }

    fn call(&mut self, name: String, start: usize) -> Result<Syntax> {
        let opening = self.span();
        self.position += 1;
        let is_series = name == "sum" || name == "prod";
        let index = if is_series {
            Some(
                self.binder()
                    .ok_or_else(|| self.unexpected("an index, as `i in 1..n`"))?,
            )
        } else {
            None
        };
        let mut parts = vec![self.expression()?];
        let shape = if let Some(index) = index {
            for mark in ["..", ","] {
                self.expect(mark)?;
                parts.push(self.expression()?);
            }
            Shape::Series {
                is_sum: name == "sum",
                index,
            }
        } else if name == "if" {
            let comparison = self
                .comparison()
                .ok_or_else(|| self.unexpected("one of `<`, `<=`, `>`, `>=` and `==`"))?;
            parts.push(self.expression()?);
            for _ in 0..2 {
                self.expect(",")?;
                parts.push(self.expression()?);
            }
            Shape::If(comparison)
        } else {
            while self.eat(",") {
                parts.push(self.expression()?);
            }
            Shape::Call(name)
        };
        self.close(opening)?;
        Ok(self.node(shape, parts, start))
    }
}
