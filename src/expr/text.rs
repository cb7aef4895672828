//! Trees read from text outside any model, and serialised as text.

use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::name::is_symbol;
use super::resolve::Resolver;
use super::scope::{Internal, Printed, Scope, Unscoped};
use super::source::SourceText;
use super::tree::Expr;
use crate::error::Error;

fn parse_in(text: &str, scope: &dyn Scope) -> Result<Expr, Error> {
    let label = "the expression";
    Resolver::read(SourceText { label, text }, scope)
}

impl Expr {
    /// Reads what the printer wrote, if it is a formula.
    pub(crate) fn parse_printed(text: &str) -> Option<Self> {
        parse_in(text, &Printed).ok()
    }

    /// Reads the library's own text, which may call its internal functions.
    pub(crate) fn parse_internal(text: &str) -> Result<Self, Error> {
        parse_in(text, &Internal)
    }
}

/// Every name but `pi`, `e`, `euler_gamma` and `inf` is a symbol.
///
/// # Errors
///
/// [`Input`](crate::ErrorKind::Input), with the place, for text that is not an expression, and
/// [`Limit`](crate::ErrorKind::Limit) for one that is too long or too deep.
impl FromStr for Expr {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        parse_in(text, &Unscoped)
    }
}

impl Serialize for Expr {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // A symbol such as `x+y` would be read back as something else.
        if let Some(name) = self.symbols().iter().find(|name| !is_symbol(name)) {
            return Err(serde::ser::Error::custom(format!(
                "the symbol `{name}` is not a name"
            )));
        }
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Expr {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        parse_in(&text, &Printed).map_err(serde::de::Error::custom)
    }
}
