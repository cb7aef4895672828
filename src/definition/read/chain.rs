//! Ranges and constraints, which are chains of comparisons such as `0 < p < 1`.

use super::names::Names;
use crate::definition::symbol::Symbol;
use crate::definition::trees::Entry;
use crate::error::{Error, Result};
use crate::expr::{
    Built, Comparison, Condition, Constant, Expr, Name, Parser, Resolver, SourceText, Syntax,
};

/// Expressions with comparisons between them.
pub(super) struct Chain<'a> {
    source: SourceText<'a>,
    sides: Vec<Syntax>,
    /// One between each side and the next.
    comparisons: Vec<Comparison>,
}

/// A chain that has declared its names. Their ranges are read later, since a bound may use a later name.
pub(super) struct Declaration<'a> {
    chain: Chain<'a>,
    /// Which side is the declared name.
    subject: usize,
    /// That name, or one for each value of its index.
    declared: Vec<Name>,
}

/// What kind of name a side is, from the likeliest to be the one declared.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Novelty {
    New,
    Constant,
    Declared,
}

/// Whether `inf` is in it, other than as an end of an integral or a sum.
pub(super) fn is_infinite(expr: &Expr) -> bool {
    expr.holds_infinity()
}

/// `None` if `side` is not a name.
fn novelty(side: &Syntax, names: &Names<'_>) -> Option<Novelty> {
    Some(match side.unprimed_name()? {
        "pi" | "π" | "e" | "inf" => Novelty::Constant,
        name if side.parts.is_empty() && names.is_declared(name) => Novelty::Declared,
        _ => Novelty::New,
    })
}

impl<'a> Chain<'a> {
    pub(super) fn read(entry: Entry<'a>) -> Result<Self> {
        let source = entry.source;
        let chain = match entry.built {
            Some(Built::Condition(condition)) => Self {
                source,
                sides: vec![
                    Syntax::of_tree(&condition.left, source)?,
                    Syntax::of_tree(&condition.right, source)?,
                ],
                comparisons: vec![condition.comparison],
            },
            Some(Built::Tree(tree)) => Self {
                source,
                sides: vec![Syntax::of_tree(tree, source)?],
                comparisons: Vec::new(),
            },
            None => Self::parse(source)?,
        };

        if chain.comparisons.contains(&Comparison::Equal) {
            return Err(chain.error(
                "an equation cannot be a range or a constraint",
                "solve it for one parameter, and put that in [define]",
            ));
        }
        Ok(chain)
    }

    fn parse(source: SourceText<'a>) -> Result<Self> {
        let mut parser = Parser::new(source)?;
        let mut sides = vec![parser.expression()?];
        let mut comparisons = Vec::new();
        while let Some(comparison) = parser.comparison() {
            comparisons.push(comparison);
            sides.push(parser.expression()?);
        }
        parser.finish()?;

        Ok(Self {
            source,
            sides,
            comparisons,
        })
    }

    fn error(&self, message: &str, hint: &'static str) -> Error {
        self.source.blame_all(Error::input(message).with_hint(hint))
    }

    /// Which side is the name that it declares.
    fn subject(&self, names: &Names<'_>) -> Result<usize> {
        let candidates: &[usize] = match self.sides.len() {
            1 => &[0],
            2 => &[0, 1],
            3 => &[1],
            _ => &[],
        };
        let ranked = candidates
            .iter()
            .filter_map(|&side| Some((novelty(&self.sides[side], names)?, side)));

        match ranked.min() {
            Some((_, side)) => Ok(side),
            None => Err(self.error(
                "expected a name with its range",
                "write `mu`, `s > 0` or `0 < p < 1`",
            )),
        }
    }

    /// Takes it as a name with its range, and declares the name.
    pub(super) fn declare(self, names: &mut Names<'_>) -> Result<Declaration<'a>> {
        let subject = self.subject(names)?;
        let declared = names.declare_all(self.source, &self.sides[subject])?;
        Ok(Declaration {
            chain: self,
            subject,
            declared,
        })
    }

    /// The meanings of the sides, once for each value of a running index.
    fn instances(&self, names: &Names<'_>) -> Result<Vec<Vec<Expr>>> {
        let sides: Vec<&Syntax> = self.sides.iter().collect();
        Resolver::new(self.source, names).repeat(&sides, |resolver| {
            sides.iter().map(|side| resolver.resolve(side)).collect()
        })
    }

    /// Takes it as constraints. A comparison with `inf` constrains nothing.
    pub(super) fn inequalities(&self, names: &Names<'_>) -> Result<Vec<Condition>> {
        if self.comparisons.is_empty() {
            return Err(self.error(
                "a constraint must be an inequality",
                "write it as `p + q < 1`",
            ));
        }

        let mut links = Vec::new();
        for sides in self.instances(names)? {
            for (pair, comparison) in sides.windows(2).zip(&self.comparisons) {
                let link = Condition::new(pair[0].clone(), *comparison, pair[1].clone());
                if !is_infinite(&link.excess()) {
                    links.push(link);
                }
            }
        }
        Ok(links)
    }
}

impl Declaration<'_> {
    /// The declared symbols, with their ranges.
    pub(super) fn symbols(&self, names: &Names<'_>) -> Result<Vec<Symbol>> {
        std::iter::zip(&self.declared, self.chain.instances(names)?)
            .map(|(name, sides)| self.symbol(name, &sides))
            .collect()
    }

    /// The symbol `name`, with the sides next to it in the chain as its bounds. An infinite bound counts as none.
    fn symbol(&self, name: &Name, sides: &[Expr]) -> Result<Symbol> {
        let mut symbol = Symbol::free(name.clone());
        let [lower, upper] = &mut symbol.bounds;

        for (index, comparison) in self.chain.comparisons.iter().enumerate() {
            let is_after_name = index >= self.subject;
            let bound = &sides[index + usize::from(is_after_name)];
            let is_rising = matches!(comparison, Comparison::Less | Comparison::AtMost);
            let is_upper = is_rising == is_after_name;
            let slot = if is_upper { &mut *upper } else { &mut *lower };

            let infinity = Expr::from(Constant::Infinity);
            let leaves_nothing = *bound == if is_upper { -infinity } else { infinity };
            if slot.is_some() || bound.mentions(name) || leaves_nothing {
                let message = format!("this is not a range for `{name}`");
                return Err(self.chain.error(&message, "write it as `0 < p < 1`"));
            }
            if !is_infinite(bound) {
                let is_strict = matches!(comparison, Comparison::Less | Comparison::Greater);
                *slot = Some((bound.clone(), is_strict));
            }
        }
        Ok(symbol)
    }
}
