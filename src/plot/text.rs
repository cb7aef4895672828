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

/// Zero, or one digit times a power of ten. A long one is written with its exponent raised.
pub(super) fn round_number(value: f64) -> String {
    const RAISED_DIGITS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    const LONGEST_EXPONENT_IN_FULL: f64 = 3.0;

    let exponent = rounded(value.abs().log10(), DIGITS).floor();
    if value == 0.0 || exponent.abs() <= LONGEST_EXPONENT_IN_FULL {
        return number(value, 1);
    }

    let raise = |c: char| {
        c.to_digit(10)
            .map_or('⁻', |digit| RAISED_DIGITS[digit as usize])
    };
    let raised: String = exponent.to_string().chars().map(raise).collect();
    let sign = if value < 0.0 { "−" } else { "" };
    match (value.abs() / 10f64.powf(exponent)).round() {
        1.0 => format!("{sign}10{raised}"),
        digit => format!("{sign}{digit}×10{raised}"),
    }
}

/// `text` with a space for each character that XML cannot hold or that would break the line.
pub(super) fn printable(text: &str) -> String {
    let is_unprintable = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.replace(is_unprintable, " ")
}
