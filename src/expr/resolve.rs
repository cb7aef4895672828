//! Syntax to [`Expr`]: names get their meanings, and indexed sums are written out.

use std::str::FromStr;

use dashu_base::BitTest;

use super::functions::{Func, MAX_ORDER};
use super::parser::{Parser, Shape, Source, Syntax};
use super::tree::{Constant, Expr, Node};
use crate::error::{Error, Result, closest, unknown};

const MAX_NODES: usize = 200_000;
const MAX_DEPTH: usize = 500;
const MAX_REPEATS: i64 = 10_000;
/// The bits of the long numbers that one sum or product folds together, which takes quadratic time.
const MAX_FOLDED_BITS: usize = 1 << 19;
/// What counts as one node of work: so many bits of a number, and so much of reading a family's file.
const BITS_PER_NODE: usize = 256;
const NODES_PER_FAMILY: usize = 50;

/// What names mean.
pub(crate) trait Scope {
    /// The meaning of a declared name.
    fn lookup(&self, name: &str, primed: bool) -> Result<Option<Expr>>;

    /// The declared names, for suggestions.
    fn names(&self) -> Vec<&str> {
        Vec::new()
    }

    /// The meaning of a name that is neither declared nor a constant.
    fn undeclared(&self, _name: &str, _primed: bool) -> Option<Expr> {
        None
    }

    /// A call of a function that the language itself does not have.
    fn call(&self, _name: &str, _arguments: &[Expr]) -> Result<Option<Expr>> {
        Ok(None)
    }
}

/// Every name but the constants is a symbol.
pub(super) struct Unscoped;

impl Scope for Unscoped {
    fn lookup(&self, _: &str, _: bool) -> Result<Option<Expr>> {
        Ok(None)
    }

    fn undeclared(&self, name: &str, primed: bool) -> Option<Expr> {
        Some(Expr::symbol(&format!(
            "{name}{}",
            if primed { "'" } else { "" }
        )))
    }
}

/// The constant e is printed as `exp(1)`, so a printed `e` is a symbol.
pub(crate) struct Printed;

impl Scope for Printed {
    fn lookup(&self, name: &str, primed: bool) -> Result<Option<Expr>> {
        Ok(self.undeclared(name, primed).filter(|_| name == "e"))
    }

    fn undeclared(&self, name: &str, primed: bool) -> Option<Expr> {
        Unscoped.undeclared(name, primed)
    }
}

pub(crate) struct Resolver<'a> {
    source: Source<'a>,
    scope: &'a dyn Scope,
    /// Running indices, innermost last. The unnamed one is the list entry's.
    indices: Vec<(String, i64)>,
    visited: usize,
}

impl<'a> Resolver<'a> {
    pub(crate) fn new(source: Source<'a>, scope: &'a dyn Scope) -> Self {
        Self {
            source,
            scope,
            indices: Vec::new(),
            visited: 0,
        }
    }

    pub(crate) fn read(source: Source<'a>, scope: &'a dyn Scope) -> Result<Expr> {
        Self::new(source, scope).resolve(&Parser::whole(source)?)
    }

    /// Runs `each` once for every value of the index range in `parts`, or just once if they have none.
    pub(crate) fn repeat<T>(
        &mut self,
        parts: &[&Syntax],
        mut each: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let Some(spread) = parts.iter().find_map(|part| part.spread()) else {
            return Ok(vec![each(self)?]);
        };
        let name = if let Shape::Spread(Some(name)) = &spread.shape {
            name.as_str()
        } else {
            ""
        };
        self.over_range(spread, &["", name], &mut each)
    }

    fn over_range<T>(
        &mut self,
        range: &Syntax,
        names: &[&str],
        each: &mut dyn FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (first, last) = (
            self.whole_number(&range.parts[0])?,
            self.whole_number(&range.parts[1])?,
        );
        if last.saturating_sub(first) >= MAX_REPEATS {
            return Err(self.source.blame(
                Error::limit(format!(
                    "this range is past the limit of {MAX_REPEATS} terms"
                )),
                range.span.clone(),
            ));
        }
        let outer = self.indices.len();
        let run = |value: i64| {
            self.indices
                .extend(names.iter().map(|name| (name.to_string(), value)));
            let result = each(self);
            self.indices.truncate(outer);
            result
        };
        (first..=last).map(run).collect()
    }

    fn index(&self, name: &str) -> Option<i64> {
        self.indices
            .iter()
            .rev()
            .find(|(other, _)| other == name)
            .map(|(_, value)| *value)
    }

    fn whole_number(&mut self, syntax: &Syntax) -> Result<i64> {
        let error = || {
            Error::input("an index must be a whole number")
                .with_hint("give its value in `sizes`, as { n = 3 }")
        };
        self.resolve(syntax)?
            .as_integer()
            .ok_or_else(|| self.source.blame(error(), syntax.span.clone()))
    }

    /// The name that `syntax` spells, with its index written out: `a[2]` is `a2`.
    pub(crate) fn spelt_name(&mut self, syntax: &Syntax) -> Result<String> {
        let Shape::Name { name, .. } = &syntax.shape else {
            return Err(self
                .source
                .blame(Error::input("expected a name"), syntax.span.clone()));
        };
        syntax.parts.first().map_or(Ok(name.clone()), |index| {
            Ok(format!("{name}{}", self.whole_number(index)?))
        })
    }

    pub(crate) fn resolve(&mut self, syntax: &Syntax) -> Result<Expr> {
        self.visited += 1;
        let result = self.build(syntax).and_then(|expr| {
            if expr.size().max(self.visited / 4) > MAX_NODES {
                return Err(Error::limit(format!(
                    "written out, the expression is larger than the limit of {MAX_NODES} nodes"
                )));
            }
            if expr.depth() > MAX_DEPTH {
                return Err(Error::limit(format!(
                    "written out, the expression is nested deeper than the limit of {MAX_DEPTH} levels"
                )));
            }
            Ok(expr)
        });
        result.map_err(|error| self.source.blame(error, syntax.span.clone()))
    }

    fn build(&mut self, syntax: &Syntax) -> Result<Expr> {
        match &syntax.shape {
            Shape::Name { primed, .. } => {
                let name = self.spelt_name(syntax)?;
                // `a[1]` is spelt `a1`, but is never a running index of that name.
                let running = if syntax.parts.is_empty() {
                    self.index(&name)
                } else {
                    None
                };
                return running.map_or_else(|| self.name(&name, *primed), |value| Ok(value.into()));
            }
            Shape::Spread(_) => {
                let error = || {
                    Error::input("a range of indices belongs in a list")
                        .with_hint("use sum(i in 1..n, …) or prod(…)")
                };
                return self.index("").map(Expr::from).ok_or_else(error);
            }
            Shape::Series { is_sum, index } => {
                let items =
                    self.over_range(syntax, &[index], &mut |this| this.resolve(&syntax.parts[2]))?;
                self.count_numbers(&items)?;
                return Ok(if *is_sum {
                    Expr::sum(items)
                } else {
                    Expr::product(items)
                });
            }
            _ => {}
        }
        let parts = syntax
            .parts
            .iter()
            .map(|part| self.resolve(part))
            .collect::<Result<Vec<_>>>()?;
        self.count_numbers(&parts)?;
        match &syntax.shape {
            Shape::Number(value) => Ok(Expr::number(value.clone())),
            Shape::Sum => Ok(Expr::sum(parts)),
            Shape::Product => Ok(Expr::product(parts)),
            Shape::Negation => Ok(-&parts[0]),
            Shape::Reciprocal => checked_power(&parts[0], &(-1).into()),
            Shape::Power => checked_power(&parts[0], &parts[1]),
            Shape::If(comparison) => Ok(Expr::call(Func::If(*comparison), parts)),
            Shape::Call(name) => self.call(name, parts),
            _ => Ok(Expr::constant(Constant::Infinity)),
        }
    }

    /// Counts the work of folding the numbers of `parts` together, before it is done.
    fn count_numbers(&mut self, parts: &[Expr]) -> Result<()> {
        let numbers = parts
            .iter()
            .flat_map(|part| std::iter::once(part).chain(part.children()))
            .filter_map(Expr::as_number);
        let lengths =
            numbers.map(|number| number.numerator().bit_len() + number.denominator().bit_len());
        let bits: usize = lengths.filter(|bits| *bits > BITS_PER_NODE).sum();
        self.visited += bits / BITS_PER_NODE;
        if bits > MAX_FOLDED_BITS {
            return Err(Error::limit(
                "these numbers are too long: the limit is about 150,000 digits in all",
            ));
        }
        Ok(())
    }

    fn name(&self, name: &str, primed: bool) -> Result<Expr> {
        let constant = || match name {
            _ if primed => None,
            "pi" | "π" => Some(Expr::pi()),
            "e" => Some(Expr::from(1).exp()),
            "euler_gamma" => Some(Expr::constant(Constant::EulerGamma)),
            "inf" => Some(Expr::constant(Constant::Infinity)),
            _ => None,
        };
        let found = self
            .scope
            .lookup(name, primed)?
            .or_else(constant)
            .or_else(|| self.scope.undeclared(name, primed));
        found.ok_or_else(|| {
            let (error, declared) = (
                Error::input(format!("unknown name `{name}`")),
                self.scope.names(),
            );
            error.with_hint(
                match closest(
                    name,
                    declared.iter().copied().chain(["pi", "euler_gamma", "inf"]),
                ) {
                    Some(other)
                        if other != name
                            && (name.chars().count() > 2 || other.eq_ignore_ascii_case(name)) =>
                    {
                        format!("did you mean `{other}`?")
                    }
                    _ if Func::arity_of(name).is_some() => {
                        format!("a function needs brackets, as `{name}(x)`")
                    }
                    _ if declared.is_empty() => {
                        "only numbers and constants can be used here".into()
                    }
                    _ => format!("declare it, or use one of {}", declared.join(", ")),
                },
            )
        })
    }

    fn call(&mut self, name: &str, arguments: Vec<Expr>) -> Result<Expr> {
        if let Some(expr) = self.scope.call(name, &arguments)? {
            self.visited += NODES_PER_FAMILY;
            return Ok(expr);
        }
        match Func::arity_of(name) {
            Some(_) => Expr::function(name, arguments),
            None if self.scope.names().contains(&name) => {
                Err(Error::input(format!("`{name}` is not a function"))
                    .with_hint(format!("write the multiplication, as `{name}*(…)`")))
            }
            None => Err(unknown(
                "function",
                name,
                &Func::names().collect::<Vec<_>>(),
            )),
        }
    }
}

fn checked_power(base: &Expr, exponent: &Expr) -> Result<Expr> {
    let power = base.pow(exponent);
    match (power.node(), base.as_number(), exponent.as_number()) {
        (Node::Power(_), Some(_), Some(_)) if base.is_zero() && exponent.looks_negative() => {
            Err(Error::input("division by zero"))
        }
        (Node::Power(_), Some(_), Some(exponent)) if exponent.is_int() => Err(Error::limit(
            "this number is too large: the limit is about 5,000 digits",
        )),
        _ => Ok(power),
    }
}

impl Expr {
    /// A call of any function of the language, such as `Expr::function("besseli", [0.into(), kappa])`.
    pub fn function(name: &str, arguments: impl Into<Vec<Self>>) -> Result<Self> {
        let arguments = arguments.into();
        let arity = Func::arity_of(name)
            .ok_or_else(|| unknown("function", name, &Func::names().collect::<Vec<_>>()))?;
        if arguments.len() != arity {
            let plural = if arity == 1 { "" } else { "s" };
            return Err(Error::input(format!(
                "`{name}` takes {arity} argument{plural}, not {}",
                arguments.len()
            )));
        }
        if name == "polygamma"
            && !arguments[0]
                .as_integer()
                .is_some_and(|order| (0..=MAX_ORDER / 2).contains(&order))
        {
            return Err(Error::input(format!(
                "the order of `polygamma` must be a whole number from 0 to {}",
                MAX_ORDER / 2
            )));
        }
        Ok(Func::call_by_name(name, arguments))
    }
}

impl FromStr for Expr {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Resolver::read(
            Source {
                label: "the expression",
                text,
            },
            &Unscoped,
        )
    }
}

impl serde::Serialize for Expr {
    fn serialize<S: serde::Serializer>(
        &self,
        serializer: S,
    ) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Expr {
    fn deserialize<D: serde::Deserializer<'de>>(
        deserializer: D,
    ) -> std::result::Result<Self, D::Error> {
        Resolver::read(
            Source {
                label: "the expression",
                text: &String::deserialize(deserializer)?,
            },
            &Printed,
        )
        .map_err(serde::de::Error::custom)
    }
}
