//! Arguments that may be text or trees.

use std::str::FromStr;

use crate::error::{Error, Result};
use crate::expr::{Condition, Expr};

/// A `T`, or text that parses to one. `T` is [`Expr`] or [`Condition`].
///
/// ```
/// use divgeo::{Expr, Simplifier};
///
/// let from_text = Simplifier::new().assume("s > 0")?;
/// let from_tree = Simplifier::new().assume(Expr::symbol("s").greater_than(0))?;
///
/// let root: Expr = "sqrt(s^2)".parse()?;
/// assert_eq!(from_text.simplify(&root), from_tree.simplify(&root));
/// # Ok::<(), divgeo::Error>(())
/// ```
pub trait TextOr<T> {
    /// The tree itself, or the text as a tree.
    ///
    /// # Errors
    ///
    /// Those of parsing, if it is text.
    fn into_tree(self) -> Result<T>;
}

impl<T: FromStr<Err = Error>> TextOr<T> for &str {
    fn into_tree(self) -> Result<T> {
        self.parse()
    }
}

impl<T: FromStr<Err = Error>> TextOr<T> for String {
    fn into_tree(self) -> Result<T> {
        self.parse()
    }
}

impl TextOr<Self> for Expr {
    fn into_tree(self) -> Result<Self> {
        Ok(self)
    }
}

impl TextOr<Expr> for i32 {
    fn into_tree(self) -> Result<Expr> {
        Ok(self.into())
    }
}

impl TextOr<Self> for Condition {
    fn into_tree(self) -> Result<Self> {
        Ok(self)
    }
}

impl<T, Owned: TextOr<T> + Clone> TextOr<T> for &Owned {
    fn into_tree(self) -> Result<T> {
        self.clone().into_tree()
    }
}
