//! What names mean inside one model.

use std::cell::RefCell;

use indexmap::IndexMap;

use super::{Variable, catalogue, primed};
use crate::error::{Error, Result};
use crate::expr::{Expr, Name, Parser, Resolver, Scope, Source, greek, is_name};

const MAX_CHAIN: usize = 40;
/// The levels of syntax in a chain of definitions, all of which are on the stack at once.
const MAX_CHAIN_DEPTH: usize = 800;

/// A definition that waits for those that it uses.
struct Open {
    name: String,
    depth: usize,
}

#[derive(Default)]
pub(super) struct Names<'a> {
    /// Symbols, sizes and fixed values.
    pub values: IndexMap<String, Expr>,
    pub defines: IndexMap<&'a str, &'a str>,
    pub parameters: Vec<Name>,
    pub variables: Vec<Variable>,
    resolved: RefCell<IndexMap<String, Expr>>,
    in_progress: RefCell<Vec<Open>>,
}

impl Names<'_> {
    pub(super) fn is_declared(&self, name: &str) -> bool {
        self.values.contains_key(name) || self.defines.contains_key(name)
    }

    /// Refuses what cannot be declared as a new name.
    pub(super) fn admit(&self, name: &str) -> Result<()> {
        match name {
            _ if !is_name(name) => Err(Error::input(format!("`{name}` is not a name"))
                .with_hint("use letters, digits and `_`, starting with a letter")),
            _ if self.is_declared(name) => Err(Error::input(format!("`{name}` is declared twice"))),
            _ => Ok(()),
        }
    }

    pub(super) fn declare(&mut self, name: &str) -> Result<Name> {
        self.admit(name)?;
        self.values.insert(name.into(), Expr::symbol(name));
        Ok(name.into())
    }

    /// Gives `name` a new meaning, in definitions too.
    pub(super) fn bind(&mut self, name: &str, value: Expr) {
        self.values.insert(name.into(), value);
        self.resolved.get_mut().clear();
    }

    pub(super) fn at_second_point(&self, expr: &Expr) -> Expr {
        expr.substitute(|name| {
            self.parameters
                .iter()
                .any(|parameter| &**parameter == name)
                .then(|| Expr::symbol(&primed(name)))
        })
    }

    /// Resolves every definition, used or not.
    pub(super) fn vocabulary(&self) -> Result<Vocabulary> {
        let defined = self
            .defines
            .iter()
            .map(|(name, text)| Ok((name.to_string(), self.definition(name, text)?)));
        self.values
            .clone()
            .into_iter()
            .map(Ok)
            .chain(defined)
            .collect::<Result<_>>()
            .map(Vocabulary)
    }

    fn definition(&self, name: &str, text: &str) -> Result<Expr> {
        if let Some(known) = self.resolved.borrow().get(name) {
            return Ok(known.clone());
        }
        if self
            .in_progress
            .borrow()
            .iter()
            .any(|open| open.name == name)
        {
            return Err(Error::input(format!(
                "`{name}` is defined in terms of itself"
            )));
        }
        if self.in_progress.borrow().len() >= MAX_CHAIN {
            return Err(Error::limit(format!(
                "definitions are nested too deeply: the limit is {MAX_CHAIN} levels"
            )));
        }

        let label = format!("the definition of {name}");
        let source = Source {
            label: &label,
            text,
        };
        let syntax = Parser::whole(source)?;
        let depth = syntax.depth();
        if self
            .in_progress
            .borrow()
            .iter()
            .map(|open| open.depth)
            .sum::<usize>()
            + depth
            > MAX_CHAIN_DEPTH
        {
            return Err(Error::limit(format!(
                "with the definitions that it uses, the expression is nested deeper than the limit of {MAX_CHAIN_DEPTH} levels"
            )));
        }

        self.in_progress.borrow_mut().push(Open {
            name: name.into(),
            depth,
        });
        let result = Resolver::new(source, self).resolve(&syntax);
        self.in_progress.borrow_mut().pop();
        result.inspect(|expr| drop(self.resolved.borrow_mut().insert(name.into(), expr.clone())))
    }
}

impl Scope for Names<'_> {
    fn lookup(&self, name: &str, is_primed: bool) -> Result<Option<Expr>> {
        let value = match (self.values.get(name), self.defines.get(name)) {
            (Some(value), _) => value.clone(),
            (_, Some(text)) => self.definition(name, text)?,
            _ => {
                return greek::spelt_out(name)
                    .map_or(Ok(None), |spelt| self.lookup(&spelt, is_primed));
            }
        };
        if is_primed
            && value
                .as_symbol()
                .is_some_and(|name| !self.parameters.contains(name))
            && self.variables.iter().any(|x| &*x.name == name)
        {
            return Err(Error::input(format!(
                "`{name}` is a variable, so it takes no prime"
            )));
        }
        Ok(Some(if is_primed {
            self.at_second_point(&value)
        } else {
            value
        }))
    }

    fn names(&self) -> Vec<&str> {
        self.values
            .keys()
            .map(String::as_str)
            .chain(self.defines.keys().copied())
            .collect()
    }

    fn call(&self, name: &str, arguments: &[Expr]) -> Result<Option<Expr>> {
        name.strip_suffix("_pdf")
            .map(|family| catalogue::density_call(family, arguments, &self.variables))
            .transpose()
    }
}

/// Every name of a model that has been read, with its meaning.
#[derive(Clone, Debug)]
pub(crate) struct Vocabulary(IndexMap<String, Expr>);

impl Vocabulary {
    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// With each meaning changed, or forgotten.
    pub(super) fn filter_map(self, change: impl Fn(&Expr) -> Option<Expr>) -> Self {
        Self(
            self.0
                .into_iter()
                .filter_map(|(name, meaning)| Some((name, change(&meaning)?)))
                .collect(),
        )
    }

    pub(crate) fn with(&self, names: &[Name]) -> Self {
        Self(
            self.0
                .clone()
                .into_iter()
                .chain(
                    names
                        .iter()
                        .map(|name| (name.to_string(), Expr::symbol(name))),
                )
                .collect(),
        )
    }
}

impl Scope for Vocabulary {
    fn lookup(&self, name: &str, is_primed: bool) -> Result<Option<Expr>> {
        Ok(self
            .0
            .get(name)
            .or_else(|| self.0.get(&greek::spelt_out(name)?))
            .filter(|_| !is_primed)
            .cloned())
    }

    fn names(&self) -> Vec<&str> {
        self.0.keys().map(String::as_str).collect()
    }

    fn call(&self, name: &str, arguments: &[Expr]) -> Result<Option<Expr>> {
        Names::default().call(name, arguments)
    }
}
