//! The expressions of the subset, and their types.

use super::tokens::Tokens;
use super::{Library, Parsed};
use crate::export::code::tree::{
    Callee, Mode, Operator, Statement, Term, Type, Variable, primitive,
};
use crate::expr::Comparison;

/// What the names in an expression can mean.
pub(super) struct Names<'a> {
    pub library: &'a Library,
    pub mode: Mode,
    pub variables: &'a [Variable],
}

impl Names<'_> {
    pub(super) fn type_of(&self, term: &Term) -> Type {
        match term {
            Term::Truth(_)
            | Term::Not(_)
            | Term::Binary(Operator::Compare(_) | Operator::And | Operator::Or, _) => Type::Truth,
            Term::Variable(name) => self
                .variable(name)
                .map_or(Type::Number, |own| own.kind.clone()),
            Term::Choice(parts) => self.type_of(&parts[1]),
            Term::Call(Callee::Private(name), _) => self
                .library
                .result_of(name)
                .cloned()
                .unwrap_or(Type::Number),
            Term::Construct(record, _) => Type::Record(record.clone()),
            _ => Type::Number,
        }
    }

    fn variable(&self, name: &str) -> Option<&Variable> {
        let local = self.variables.iter().find(|own| own.name == name);
        local.or_else(|| match self.library.constant(name)? {
            Statement::Assign { target, .. } => Some(target),
            _ => None,
        })
    }

    pub(super) fn term(&self, tokens: &mut Tokens) -> Parsed<Term> {
        let yes = self.disjunction(tokens)?;
        if !tokens.eat("if") {
            return Ok(yes);
        }
        let test = self.disjunction(tokens)?;
        tokens.expect("else")?;
        Ok(Term::choice(test, yes, self.term(tokens)?))
    }

    /// Operands that `operand` reads, joined from the left by any of `operators`.
    fn chain(
        &self,
        tokens: &mut Tokens,
        operators: &[(&str, Operator)],
        operand: fn(&Self, &mut Tokens) -> Parsed<Term>,
    ) -> Parsed<Term> {
        let mut term = operand(self, tokens)?;
        while let Some((_, operator)) = operators.iter().find(|(text, _)| tokens.eat(text)) {
            term = Term::binary(*operator, term, operand(self, tokens)?);
        }
        Ok(term)
    }

    fn disjunction(&self, tokens: &mut Tokens) -> Parsed<Term> {
        self.chain(tokens, &[("or", Operator::Or)], Self::conjunction)
    }

    fn conjunction(&self, tokens: &mut Tokens) -> Parsed<Term> {
        self.chain(tokens, &[("and", Operator::And)], Self::comparison)
    }

    fn comparison(&self, tokens: &mut Tokens) -> Parsed<Term> {
        if tokens.eat("not") {
            return Ok(self.comparison(tokens)?.not());
        }

        let mut left = self.sum(tokens)?;
        let mut tests = Vec::new();
        loop {
            let comparison = match tokens.peek() {
                "<" => Comparison::Less,
                "<=" => Comparison::AtMost,
                ">" => Comparison::Greater,
                ">=" => Comparison::AtLeast,
                "==" | "!=" => Comparison::Equal,
                _ if tests.is_empty() => return Ok(left),
                _ => return Ok(Term::all(tests)),
            };
            let is_negated = tokens.take() == "!=";
            let right = self.sum(tokens)?;
            let test = Term::binary(Operator::Compare(comparison), left, right.clone());
            tests.push(if is_negated { test.not() } else { test });
            left = right;
        }
    }

    fn sum(&self, tokens: &mut Tokens) -> Parsed<Term> {
        self.chain(
            tokens,
            &[("+", Operator::Add), ("-", Operator::Subtract)],
            Self::product,
        )
    }

    fn product(&self, tokens: &mut Tokens) -> Parsed<Term> {
        self.chain(
            tokens,
            &[("*", Operator::Multiply), ("/", Operator::Divide)],
            Self::signed,
        )
    }

    fn signed(&self, tokens: &mut Tokens) -> Parsed<Term> {
        if tokens.eat("-") {
            return Ok(match self.signed(tokens)? {
                Term::Number(value) => Term::Number(-value),
                operand => Term::Negation(Box::new(operand)),
            });
        }

        let mut base = self.atom(tokens)?;
        while tokens.eat(".") {
            base = self.field(base, tokens)?;
        }
        if tokens.eat("**") {
            return Ok(Term::binary(Operator::Power, base, self.signed(tokens)?));
        }
        Ok(base)
    }

    fn field(&self, of: Term, tokens: &mut Tokens) -> Parsed<Term> {
        let name = tokens.take();
        if let Type::Record(record) = self.type_of(&of)
            && let Some(index) = record.fields.iter().position(|own| own == name)
        {
            return Ok(Term::Field {
                of: Box::new(of),
                name: name.into(),
                index,
            });
        }
        tokens.error(&format!("there is no field `{name}`"))
    }

    fn atom(&self, tokens: &mut Tokens) -> Parsed<Term> {
        let token = tokens.take();
        match token {
            "(" => {
                let inner = self.term(tokens)?;
                tokens.expect(")")?;
                Ok(inner)
            }
            "True" | "False" => Ok(Term::Truth(token == "True")),
            "inf" => Ok(Term::Number(f64::INFINITY)),
            "nan" => Ok(Term::Number(f64::NAN)),
            "pi" => Ok(Term::Number(std::f64::consts::PI)),
            _ if token.starts_with(|c: char| c.is_ascii_digit()) => {
                let value = token.replace('_', "").parse();
                value
                    .map(Term::Number)
                    .or_else(|_| tokens.error("a number is malformed"))
            }
            _ if tokens.eat("(") => self.call(token, tokens),
            _ if self.variable(token).is_some() => Ok(Term::variable(token)),
            _ if self
                .library
                .function(token)
                .is_some_and(|own| own.parameters.is_empty()) =>
            {
                Ok(Term::private(token, Vec::new()))
            }
            _ => tokens.error(&format!("`{token}` is not defined here")),
        }
    }

    fn call(&self, name: &str, tokens: &mut Tokens) -> Parsed<Term> {
        let arguments = tokens.list(|tokens| self.term(tokens))?;
        let kinds: Vec<Type> = arguments.iter().map(|own| self.type_of(own)).collect();

        let (expected, call) = if let Some(function) = self.library.function(name) {
            if function.mode != self.mode {
                return tokens.error("scalar and elementwise code cannot call each other");
            }
            let expected = function.parameters.iter().map(|own| own.kind.clone());
            (expected.collect(), Term::private(name, arguments))
        } else if let Some(record) = self.library.record(name) {
            (
                vec![Type::Number; record.fields.len()],
                Term::Construct(record.clone(), arguments),
            )
        } else if let Some(name) = primitive(name) {
            let count = if matches!(name, "min" | "max") { 2 } else { 1 };
            (
                vec![Type::Number; count],
                Term::Call(Callee::Primitive(name), arguments),
            )
        } else {
            return tokens.error(&format!("`{name}` is not defined above"));
        };

        if kinds != expected {
            return tokens.error(&format!("`{name}` takes other arguments"));
        }
        Ok(call)
    }
}
