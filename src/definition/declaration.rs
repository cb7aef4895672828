//! Parsers for the entries that are not plain expressions: ranges, constraints and supports.

use super::Variable;
use super::domain::{Inequality, Symbol};
use super::scope::Names;
use crate::error::{Error, Result};
use crate::expr::{
    Comparison, Constant, Expr, Name, Node, Parser, Resolver, Shape, Source, Syntax,
};

/// Expressions with comparisons between them, as in `0 < p < 1`.
pub(super) struct Chain<'a> {
    source: Source<'a>,
    sides: Vec<Syntax>,
    comparisons: Vec<Comparison>,
}

fn is_infinite(expr: &Expr) -> bool {
    expr.contains(&|part| matches!(part.node(), Node::Constant(Constant::Infinity)))
}

impl<'a> Chain<'a> {
    pub(super) fn parse(label: &'a str, text: &'a str) -> Result<Self> {
        let source = Source { label, text };
        let mut parser = Parser::new(source)?;
        let (mut sides, mut comparisons) = (vec![parser.expression()?], Vec::new());
        while let Some(comparison) = parser.comparison() {
            comparisons.push(comparison);
            sides.push(parser.expression()?);
        }
        parser.finish()?;
        if comparisons.contains(&Comparison::Equal) {
            return Err(source.blame_all(
                Error::input("an equation cannot be a range or a constraint")
                    .with_hint("solve it for one parameter, and put that in [define]"),
            ));
        }
        Ok(Self {
            source,
            sides,
            comparisons,
        })
    }

    /// Which side is the name that a declaration declares.
    fn subject(&self, names: &Names<'_>) -> Result<usize> {
        let rank = |index: &usize| match &self.sides[*index].shape {
            Shape::Name {
                name,
                primed: false,
            } if ["pi", "π", "e", "inf"].contains(&name.as_str()) => Some(1),
            Shape::Name {
                name,
                primed: false,
            } => Some(
                if self.sides[*index].parts.is_empty() && names.is_declared(name) {
                    2
                } else {
                    0
                },
            ),
            _ => None,
        };
        let candidates = if self.sides.len() == 3 {
            1..2
        } else {
            0..self.sides.len()
        };
        let best = candidates
            .filter(|index| self.sides.len() <= 3 && rank(index).is_some())
            .min_by_key(rank);
        best.ok_or_else(|| {
            self.source.blame_all(
                Error::input("expected a name with its range")
                    .with_hint("write `mu`, `s > 0` or `0 < p < 1`"),
            )
        })
    }

    /// Declares the names, and returns which side they are.
    pub(super) fn declare(&self, names: &mut Names<'_>) -> Result<(usize, Vec<Name>)> {
        let subject = self.subject(names)?;
        let syntax = &self.sides[subject];
        let spelt = Resolver::new(self.source, names)
            .repeat(&[syntax], |resolver| resolver.spelt_name(syntax))?;
        let declared = spelt.iter().map(|name| {
            names
                .declare(name)
                .map_err(|error| self.source.blame(error, syntax.span.clone()))
        });
        Ok((subject, declared.collect::<Result<_>>()?))
    }

    fn values(&self, names: &Names<'_>) -> Result<Vec<Vec<Expr>>> {
        let sides: Vec<&Syntax> = self.sides.iter().collect();
        Resolver::new(self.source, names).repeat(&sides, |resolver| {
            sides.iter().map(|side| resolver.resolve(side)).collect()
        })
    }

    /// The symbols that [`Chain::declare`] declared, with their ranges.
    pub(super) fn symbols(
        &self,
        subject: usize,
        declared: &[Name],
        names: &Names<'_>,
    ) -> Result<Vec<Symbol>> {
        let symbol = |(name, sides): (&Name, Vec<Expr>)| {
            let mut symbol = Symbol::free(name.clone());
            for (index, comparison) in self.comparisons.iter().enumerate() {
                let (bound, is_after) = if index < subject {
                    (&sides[index], false)
                } else {
                    (&sides[index + 1], true)
                };
                let side = usize::from(
                    matches!(comparison, Comparison::Less | Comparison::AtMost) == is_after,
                );
                if symbol.bounds[side].is_some() || bound.mentions(name) {
                    return Err(self.source.blame_all(
                        Error::input(format!("this is not a range for `{name}`"))
                            .with_hint("write it as `0 < p < 1`"),
                    ));
                }
                let is_strict = matches!(comparison, Comparison::Less | Comparison::Greater);
                symbol.bounds[side] = (!is_infinite(bound)).then(|| (bound.clone(), is_strict));
            }
            Ok(symbol)
        };
        declared
            .iter()
            .zip(self.values(names)?)
            .map(symbol)
            .collect()
    }

    pub(super) fn inequalities(&self, names: &Names<'_>) -> Result<Vec<Inequality>> {
        if self.comparisons.is_empty() {
            return Err(self.source.blame_all(
                Error::input("a constraint must be an inequality")
                    .with_hint("write it as `p + q < 1`"),
            ));
        }
        let links = |sides: Vec<Expr>| {
            (0..self.comparisons.len()).map(move |k| {
                Inequality::new(sides[k].clone(), self.comparisons[k], sides[k + 1].clone())
            })
        };
        Ok(self
            .values(names)?
            .into_iter()
            .flat_map(links)
            .filter(|link| !is_infinite(&link.excess()))
            .collect())
    }
}

/// `x in (a, b)` or `k in a..b`.
pub(super) struct Support<'a> {
    source: Source<'a>,
    parts: [Syntax; 3],
    is_discrete: bool,
}

impl<'a> Support<'a> {
    pub(super) fn parse(text: &'a str) -> Result<Self> {
        let source = Source {
            label: "support",
            text,
        };
        let read = |is_discrete: bool| {
            let mut parser = Parser::new(source)?;
            let name = parser.expression()?;
            parser.expect("in")?;
            if !is_discrete && !parser.eat("(") && !parser.eat("[") {
                return Err(parser.unexpected("an interval"));
            }
            let low = parser.expression()?;
            parser.expect(if is_discrete { ".." } else { "," })?;
            let high = parser.expression()?;
            if !is_discrete && !parser.eat("]") {
                parser.expect(")")?;
            }
            parser.finish().map(|()| Self {
                source,
                parts: [name, low, high],
                is_discrete,
            })
        };
        read(true).or_else(|_| read(false)).map_err(|error| {
            error.with_hint("write `x in (0, inf)`, or `k in 0..n` for whole numbers")
        })
    }

    pub(super) fn declare(&self, names: &mut Names<'_>) -> Result<Vec<Name>> {
        let spelt = Resolver::new(self.source, names).repeat(&[&self.parts[0]], |resolver| {
            resolver.spelt_name(&self.parts[0])
        })?;
        spelt
            .iter()
            .map(|name| {
                names
                    .declare(name)
                    .map_err(|error| self.source.blame(error, self.parts[0].span.clone()))
            })
            .collect()
    }

    pub(super) fn variables(&self, declared: &[Name], names: &Names<'_>) -> Result<Vec<Variable>> {
        let bound = |resolver: &mut Resolver<'_>, side: usize| {
            let (syntax, value) = (
                &self.parts[side + 1],
                resolver.resolve(&self.parts[side + 1])?,
            );
            let problem = match value.as_number() {
                _ if is_infinite(&value) && value.looks_negative() == (side == 0) => {
                    return Ok(None);
                }
                _ if is_infinite(&value) => "the support is empty: its lower end must come first",
                Some(number) if self.is_discrete && !number.is_int() => {
                    "the ends of a discrete support must be whole numbers"
                }
                _ => return Ok(Some(value)),
            };
            Err(self
                .source
                .blame(Error::input(problem), syntax.span.clone()))
        };
        let all = Resolver::new(self.source, names).repeat(&[&self.parts[0]], |resolver| {
            Ok([bound(resolver, 0)?, bound(resolver, 1)?])
        })?;
        let variable = |(name, bounds): (&Name, [Option<Expr>; 2])| match &bounds {
            [Some(low), Some(high)]
                if crate::tape::constant_sign(&(high - low + i32::from(self.is_discrete)))
                    .is_some_and(|sign| sign.is_le()) =>
            {
                Err(self.source.blame_all(Error::input(
                    "the support is empty: its lower end must come first",
                )))
            }
            _ => Ok(Variable {
                name: name.clone(),
                bounds,
                is_discrete: self.is_discrete,
            }),
        };
        declared.iter().zip(all).map(variable).collect()
    }
}
