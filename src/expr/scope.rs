//! What the names in an expression mean.

use super::functions::Func;
use super::tree::Expr;
use crate::error::Result;

/// The meanings of names. A declared name hides a constant, and a constant hides an undeclared name.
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

    /// Refuses to differentiate `expr` if it has a symbol that stands for a function of others.
    fn check_differentiable(&self, _expr: &Expr) -> Result<()> {
        Ok(())
    }

    /// Hears that an integral or a sum binds `name`, so that a definition may leave it [`loose`].
    fn note_bound(&self, _name: &str) {}

    /// Whether `name` abbreviates a formula, which may use names that are bound where it is used.
    fn is_definition(&self, _name: &str) -> bool {
        false
    }

    /// Whether any definition has a [`loose`] name.
    fn has_loose_names(&self) -> bool {
        false
    }
}

/// What marks the symbol of a loose name. No typed name has it.
const LOOSE_MARK: char = '?';

/// The symbol for a name that a definition leaves to be bound where it is used.
pub(crate) fn loose(name: &str) -> Expr {
    Expr::symbol(&format!("{LOOSE_MARK}{name}"))
}

/// The name that `symbol` stands for, if it is [`loose`].
pub(crate) fn loose_name(symbol: &str) -> Option<&str> {
    symbol.strip_prefix(LOOSE_MARK)
}

fn symbol(name: &str, primed: bool) -> Expr {
    if primed {
        Expr::symbol(&format!("{name}'"))
    } else {
        Expr::symbol(name)
    }
}

/// Outside a model, every name but the constants is a symbol.
pub(super) struct Unscoped;

impl Scope for Unscoped {
    fn lookup(&self, _: &str, _: bool) -> Result<Option<Expr>> {
        Ok(None)
    }

    fn undeclared(&self, name: &str, primed: bool) -> Option<Expr> {
        Some(symbol(name, primed))
    }
}

/// As [`Unscoped`], with the functions that users cannot type.
pub(super) struct Internal;

impl Scope for Internal {
    fn lookup(&self, _: &str, _: bool) -> Result<Option<Expr>> {
        Ok(None)
    }

    fn undeclared(&self, name: &str, primed: bool) -> Option<Expr> {
        Some(symbol(name, primed))
    }

    fn call(&self, name: &str, arguments: &[Expr]) -> Result<Option<Expr>> {
        // A name of the language keeps its meaning, as `sqrt` is a power.
        if Func::arity_of(name).is_some() {
            return Ok(None);
        }

        let is_called = |own: &Func| own.name() == name && own.arity() == arguments.len();
        let mut internal = Func::all().into_iter().filter(|own| !own.is_typed());
        Ok(internal
            .find(is_called)
            .map(|own| Expr::call(own, arguments)))
    }
}

/// For text that the printer wrote. It prints the constant e as `exp(1)`, so a printed `e` is a symbol.
pub(super) struct Printed;

impl Scope for Printed {
    fn lookup(&self, name: &str, primed: bool) -> Result<Option<Expr>> {
        Ok((name == "e").then(|| symbol(name, primed)))
    }

    fn undeclared(&self, name: &str, primed: bool) -> Option<Expr> {
        Some(symbol(name, primed))
    }
}
