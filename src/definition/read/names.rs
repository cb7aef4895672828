//! What names mean while one model is read.

use std::cell::{Cell, RefCell};

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::family;
use crate::definition::distribution::Variable;
use crate::definition::symbol::with_primes;
use crate::definition::trees::Trees;
use crate::definition::vocabulary::Vocabulary;
use crate::error::{Error, Result};
use crate::expr::{
    Expr, Name, Resolver, Scope, SourceText, Syntax, greek, is_name, loose, loose_name,
};

/// The most definitions that can wait on one another.
const MAX_CHAIN: usize = 40;
/// The levels of syntax in a chain of definitions, all of which are on the stack at once.
const MAX_CHAIN_DEPTH: usize = 800;

/// A definition that waits for those that it uses.
struct Waiting {
    name: String,
    /// The depth of its syntax.
    depth: usize,
}

/// The names declared so far. A definition is resolved when it is first used, so their order does not matter.
pub(super) struct Names<'a> {
    /// Symbols, sizes and fixed values.
    pub values: IndexMap<String, Expr>,
    /// The text of each definition.
    pub defines: IndexMap<&'a str, &'a str>,
    /// The symbols that a prime moves to the second point.
    pub parameters: Vec<Name>,
    pub variables: Vec<Variable>,
    trees: &'a Trees,
    resolved: RefCell<IndexMap<String, Expr>>,
    waiting: RefCell<Vec<Waiting>>,
    /// The names that integrals and sums have bound so far, which definitions may use.
    bound: RefCell<FxHashSet<String>>,
    has_loose_names: Cell<bool>,
}

impl<'a> Names<'a> {
    pub(super) fn new(trees: &'a Trees) -> Self {
        Self {
            values: IndexMap::new(),
            defines: IndexMap::new(),
            parameters: Vec::new(),
            variables: Vec::new(),
            trees,
            resolved: RefCell::default(),
            waiting: RefCell::default(),
            bound: RefCell::default(),
            has_loose_names: Cell::new(false),
        }
    }

    pub(super) fn is_declared(&self, name: &str) -> bool {
        self.values.contains_key(name) || self.defines.contains_key(name)
    }

    /// Refuses what cannot be declared as a new name.
    pub(super) fn admit(&self, name: &str) -> Result<()> {
        if !is_name(name) {
            return Err(Error::input(format!("`{name}` is not a name"))
                .with_hint("use letters, digits and `_`, starting with a letter"));
        }
        if self.is_declared(name) {
            return Err(Error::input(format!("`{name}` is declared twice")));
        }
        Ok(())
    }

    /// Declares a new symbol.
    pub(super) fn declare(&mut self, name: &str) -> Result<Name> {
        self.admit(name)?;
        self.values.insert(name.into(), Expr::symbol(name));
        Ok(name.into())
    }

    /// Declares the symbol that `syntax` spells, or each one if it has a range of indices.
    pub(super) fn declare_all(
        &mut self,
        source: SourceText<'_>,
        syntax: &Syntax,
    ) -> Result<Vec<Name>> {
        let spelt = Resolver::new(source, self)
            .repeat(&[syntax], |resolver| resolver.spelt_name(syntax))?;

        let declared: Result<_> = spelt.iter().map(|name| self.declare(name)).collect();
        declared.map_err(|error| source.blame(error, syntax.span.clone()))
    }

    /// Gives `name` a new meaning, in definitions too.
    pub(super) fn bind(&mut self, name: &str, value: Expr) {
        self.values.insert(name.into(), value);
        self.resolved.get_mut().clear();
    }

    /// Resolves every definition, used or not. One that has a meaning only inside an integral or a sum is left out.
    pub(super) fn vocabulary(&self) -> Result<Vocabulary> {
        // A definition may use a name that only a later one binds, so an error counts only the second time.
        for (name, text) in &self.defines {
            let _ = self.definition(name, text);
        }

        let mut meanings = self.values.clone();
        for (name, text) in &self.defines {
            let meaning = self.definition(name, text)?;
            let is_loose = |symbol: &Name| loose_name(symbol).is_some();
            if !(self.has_loose_names() && meaning.symbols().iter().any(is_loose)) {
                meanings.insert(name.to_string(), meaning);
            }
        }
        Ok(Vocabulary { meanings })
    }

    /// The meaning of the definition `name = text`.
    fn definition(&self, name: &str, text: &str) -> Result<Expr> {
        if let Some(known) = self.resolved.borrow().get(name) {
            return Ok(known.clone());
        }
        self.check_chain(name)?;

        let label = format!("the definition of {name}");
        let entry = self.trees.entry(&label, text);
        let syntax = entry.syntax()?;
        let depth = syntax.depth();
        self.check_chain_depth(depth)?;

        self.waiting.borrow_mut().push(Waiting {
            name: name.into(),
            depth,
        });
        let result = Resolver::new(entry.source, self).resolve(&syntax);
        self.waiting.borrow_mut().pop();

        let meaning = result?;
        self.resolved
            .borrow_mut()
            .insert(name.into(), meaning.clone());
        Ok(meaning)
    }

    /// Refuses a definition that closes a circle, or makes too long a chain.
    fn check_chain(&self, name: &str) -> Result<()> {
        let waiting = self.waiting.borrow();
        if waiting.iter().any(|other| other.name == name) {
            return Err(Error::input(format!(
                "`{name}` is defined in terms of itself"
            )));
        }
        if waiting.len() >= MAX_CHAIN {
            return Err(Error::limit(format!(
                "definitions are nested too deeply: the limit is {MAX_CHAIN} levels"
            )));
        }
        Ok(())
    }

    fn check_chain_depth(&self, depth: usize) -> Result<()> {
        let above: usize = self.waiting.borrow().iter().map(|other| other.depth).sum();
        if above + depth > MAX_CHAIN_DEPTH {
            return Err(Error::limit(format!(
                "with the definitions that it uses, the expression is nested deeper than the limit of {MAX_CHAIN_DEPTH} levels"
            )));
        }
        Ok(())
    }
}

impl Scope for Names<'_> {
    fn lookup(&self, name: &str, primed: bool) -> Result<Option<Expr>> {
        let meaning = if let Some(value) = self.values.get(name) {
            value.clone()
        } else if let Some(text) = self.defines.get(name) {
            self.definition(name, text)?
        } else if let Some(spelt) = greek::spelt_out(name) {
            return self.lookup(&spelt, primed);
        } else {
            return Ok(None);
        };

        if !primed {
            return Ok(Some(meaning));
        }
        if self.variables.iter().any(|x| &*x.name == name) {
            return Err(Error::input(format!(
                "`{name}` is a variable, so it takes no prime"
            )));
        }
        Ok(Some(with_primes(&meaning, &self.parameters)))
    }

    fn names(&self) -> Vec<&str> {
        let values = self.values.keys().map(String::as_str);
        values.chain(self.defines.keys().copied()).collect()
    }

    fn call(&self, name: &str, arguments: &[Expr]) -> Result<Option<Expr>> {
        family::call(name, arguments, &self.variables)
    }

    fn undeclared(&self, name: &str, primed: bool) -> Option<Expr> {
        let is_in_definition = !self.waiting.borrow().is_empty();
        let is_loose = is_in_definition && !primed && self.bound.borrow().contains(name);
        self.has_loose_names.set(self.has_loose_names() || is_loose);
        is_loose.then(|| loose(name))
    }

    fn note_bound(&self, name: &str) {
        self.bound.borrow_mut().insert(name.into());
    }

    fn is_definition(&self, name: &str) -> bool {
        self.defines.contains_key(name) && !self.values.contains_key(name)
    }

    fn has_loose_names(&self) -> bool {
        self.has_loose_names.get()
    }
}

/// Once a model has been read, its names keep their meanings but take no primes.
impl Scope for Vocabulary {
    fn lookup(&self, name: &str, primed: bool) -> Result<Option<Expr>> {
        Ok(if primed {
            None
        } else {
            self.meaning(name).cloned()
        })
    }

    fn names(&self) -> Vec<&str> {
        self.meanings.keys().map(String::as_str).collect()
    }

    fn call(&self, name: &str, arguments: &[Expr]) -> Result<Option<Expr>> {
        family::call(name, arguments, &[])
    }
}
