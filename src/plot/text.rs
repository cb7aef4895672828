//! Names and numbers as a picture shows them.

use crate::expr::greek;
use crate::expr::printer::{decimal, rounded};

/// The significant digits of a number in a title or on an axis.
pub(super) const DIGITS: usize = 4;

/// A name, with a Greek letter where it spells one.
pub(super) fn symbol(name: &str) -> String {
    greek::lettered(name).unwrap_or_else(|| name.into())
}

/// `text` with true minus signs.
pub(super) fn typeset(text: &str) -> String {
    text.replace('-', "−")
}

pub(super) fn number(value: f64, digits: usize) -> String {
    typeset(&decimal(rounded(value, digits)))
}

/// `text` with a space for each character that XML cannot hold or that would break the line.
pub(super) fn printable(text: &str) -> String {
    let is_unprintable = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.replace(is_unprintable, " ")
}
