//! What one cell holds.

use crate::error::Error;

/// What programs write for a missing value, in lower case.
const MISSING: &[&str] = &[
    "", "na", "n/a", "#n/a", "nan", "null", "none", "inf", "-inf", ".", "-", "?",
];
/// A message shows this many characters of a cell.
const SHOWN_CHARACTERS: usize = 40;

/// What a comma inside a number means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Comma {
    Decimal,
    /// It may mark thousands, so such a number is refused.
    Ambiguous,
}

/// The finite number in a cell.
#[inline]
pub(super) fn parse(cell: &[u8], comma: Comma) -> Option<f64> {
    match fast_float2::parse::<f64, _>(cell) {
        Ok(value) if value.is_finite() => Some(value),
        _ => parse_loosely(std::str::from_utf8(cell).ok()?, comma),
    }
}

/// Also accepts surrounding spaces, a typographic minus, `TRUE`, `FALSE`, and a comma if that is decimal.
fn parse_loosely(text: &str, comma: Comma) -> Option<f64> {
    let mut text = text.trim().to_lowercase().replace('−', "-");
    if comma == Comma::Decimal {
        text = text.replace(',', ".");
    }

    match text.as_str() {
        "true" => Some(1.0),
        "false" => Some(0.0),
        text => text.parse().ok().filter(|value: &f64| value.is_finite()),
    }
}

/// Whether `text` is a number, if any comma is decimal.
pub(super) fn is_number(text: &str) -> bool {
    parse_loosely(text, Comma::Decimal).is_some()
}

/// Whether `text` is a number or the mark of a missing one, and so is no heading or note.
pub(super) fn is_value(text: &str) -> bool {
    is_number(text) || MISSING.contains(&text.to_lowercase().as_str())
}

/// Why `cell`, in the column `name`, could not be parsed.
pub(super) fn refusal(cell: &[u8], line: u64, name: &str) -> Error {
    let text = String::from_utf8_lossy(cell);
    let text = text.trim();
    let shown: String = text.chars().take(SHOWN_CHARACTERS).collect();

    if text.is_empty() {
        Error::input(format!("line {line} has no value for `{name}`"))
    } else if text.contains('"') {
        Error::input(format!(
            "line {line} has a stray quote in `{shown}`, for `{name}`"
        ))
    } else if is_number(text) {
        Error::input(format!(
            "on line {line}, the comma in `{shown}` could mark decimals or thousands"
        ))
        .with_hint("write it with a point, or without the comma")
    } else {
        Error::input(format!(
            "line {line} has `{shown}` for `{name}`, which is not a finite number"
        ))
    }
}
