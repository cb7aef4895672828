//! The entries of `support`: `x in (a, b)` or `k in a..b`.

use super::chain::is_infinite;
use super::names::Names;
use crate::definition::distribution::Variable;
use crate::definition::trees::{BuiltSupport, Trees};
use crate::error::{Error, Result};
use crate::expr::{Expr, Name, Parser, Resolver, SourceText, Syntax};
use crate::tape::constant_sign;

const EMPTY: &str = "the support is empty: its lower end must come first";

/// The syntax of one entry.
struct Written {
    name: Syntax,
    low: Syntax,
    high: Syntax,
    is_discrete: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    Lower,
    Upper,
}

impl Written {
    fn parse(source: SourceText<'_>) -> Result<Self> {
        // Both forms can open with a bracket, as `k in (n - 1)..n` does, so each is tried in turn.
        Self::parse_whole_numbers(source)
            .or_else(|_| Self::parse_interval(source))
            .map_err(|error| {
                error.with_hint("write `x in (0, inf)`, or `k in 0..n` for whole numbers")
            })
    }

    fn parse_whole_numbers(source: SourceText<'_>) -> Result<Self> {
        let mut parser = Parser::new(source)?;
        let name = parser.expression()?;
        parser.expect("in")?;

        let low = parser.expression()?;
        parser.expect("..")?;
        let high = parser.expression()?;
        parser.finish()?;

        Ok(Self {
            name,
            low,
            high,
            is_discrete: true,
        })
    }

    /// Either end may have a square bracket. It makes no difference to a density.
    fn parse_interval(source: SourceText<'_>) -> Result<Self> {
        let mut parser = Parser::new(source)?;
        let name = parser.expression()?;
        parser.expect("in")?;

        if !parser.eat("(") && !parser.eat("[") {
            return Err(parser.unexpected("an interval"));
        }
        let low = parser.expression()?;
        parser.expect(",")?;
        let high = parser.expression()?;
        if !parser.eat("]") {
            parser.expect(")")?;
        }
        parser.finish()?;

        Ok(Self {
            name,
            low,
            high,
            is_discrete: false,
        })
    }

    fn of_trees(built: &BuiltSupport, source: SourceText<'_>) -> Result<Self> {
        Ok(Self {
            name: Syntax::of_tree(&Expr::symbol(&built.name), source)?,
            low: Syntax::of_tree(&built.low, source)?,
            high: Syntax::of_tree(&built.high, source)?,
            is_discrete: built.is_discrete,
        })
    }
}

/// An entry that has declared its variables. Their ends are read later, once the parameters are settled.
pub(super) struct Support<'a> {
    source: SourceText<'a>,
    written: Written,
    /// Its name, or one for each value of its index.
    declared: Vec<Name>,
}

impl<'a> Support<'a> {
    pub(super) fn declare(text: &'a str, trees: &Trees, names: &mut Names<'_>) -> Result<Self> {
        let label = "support";
        let source = SourceText { label, text };
        let written = match trees.support(text) {
            Some(built) => Written::of_trees(built, source)?,
            None => Written::parse(source)?,
        };

        let declared = names.declare_all(source, &written.name)?;
        Ok(Self {
            source,
            written,
            declared,
        })
    }

    /// The declared variables, with their ends.
    pub(super) fn variables(&self, names: &Names<'_>) -> Result<Vec<Variable>> {
        let is_discrete = self.written.is_discrete;
        let all_bounds =
            Resolver::new(self.source, names).repeat(&[&self.written.name], |resolver| {
                let low = self.end(resolver, End::Lower)?;
                Ok([low, self.end(resolver, End::Upper)?])
            })?;

        let mut variables = Vec::new();
        for (name, bounds) in self.declared.iter().zip(all_bounds) {
            if let [Some(low), Some(high)] = &bounds {
                let measure = high - low + i32::from(is_discrete);
                if constant_sign(&measure).is_some_and(|sign| sign.is_le()) {
                    return Err(self.source.blame_all(Error::input(EMPTY)));
                }
            }
            variables.push(Variable {
                name: name.clone(),
                bounds,
                is_discrete,
            });
        }
        Ok(variables)
    }

    /// One end, which is `None` if it is infinite.
    fn end(&self, resolver: &mut Resolver<'_>, end: End) -> Result<Option<Expr>> {
        let syntax = match end {
            End::Lower => &self.written.low,
            End::Upper => &self.written.high,
        };
        let refuse = |problem| {
            Err(self
                .source
                .blame(Error::input(problem), syntax.span.clone()))
        };
        let value = resolver.resolve(syntax)?;

        if is_infinite(&value) {
            let points_outwards = value.looks_negative() == (end == End::Lower);
            return if points_outwards {
                Ok(None)
            } else {
                refuse(EMPTY)
            };
        }
        if self.written.is_discrete && value.as_number().is_some_and(|number| !number.is_int()) {
            return refuse("the ends of a discrete support must be whole numbers");
        }
        Ok(Some(value))
    }
}
