//! Text to tokens. Pasted mathematical characters become what they show.

use std::ops::Range;

use super::number::{MAX_DIGITS, scaled_by_ten};
use super::source::SourceText;
use crate::error::{Error, Result};
use crate::real::Rational;

/// In the order of their values.
const SUPERSCRIPTS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹";

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Number(Rational),
    Name(String),
    /// An exponent such as `²` or `⁻¹`.
    Superscript(i64),
    /// An operator, a bracket or the word `in`, in its plain spelling.
    Mark(&'static str),
    End,
}

/// A token, and its bytes in the text.
pub(super) struct Lexeme {
    pub token: Token,
    pub span: Range<usize>,
}

/// Each spelling, longest first, and the mark that it stands for.
const MARKS: [(&str, &str); 32] = [
    ("**", "^"),
    ("<=", "<="),
    (">=", ">="),
    ("==", "=="),
    ("..", ".."),
    ("+", "+"),
    ("-", "-"),
    ("−", "-"),
    ("–", "-"),
    ("*", "*"),
    ("·", "*"),
    ("⋅", "*"),
    ("×", "*"),
    ("/", "/"),
    ("÷", "/"),
    ("^", "^"),
    ("!", "!"),
    ("(", "("),
    (")", ")"),
    ("[", "["),
    ("]", "]"),
    (",", ","),
    ("<", "<"),
    (">", ">"),
    ("≤", "<="),
    ("≥", ">="),
    ("=", "="),
    ("'", "'"),
    ("’", "'"),
    ("′", "'"),
    ("∈", "in"),
    ("∞", "∞"),
];

fn starts_name(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

fn continues_name(c: char) -> bool {
    (c.is_alphanumeric() || c == '_') && !SUPERSCRIPTS.contains(c)
}

/// Whether `text` is one plain name, with no index or prime.
pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(starts_name) && text.chars().all(continues_name) && text != "in"
}

/// Splits `text` after its leading characters that pass `test`.
fn split_while(text: &str, test: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !test(c)).unwrap_or(text.len()))
}

fn split_digits(text: &str) -> (&str, &str) {
    split_while(text, |c| c.is_ascii_digit())
}

/// The exponent at the start of `text`, such as `e-3`, and the text after it.
fn exponent(text: &str) -> Option<(i64, &str)> {
    let signed = text.strip_prefix(['e', 'E'])?;
    let unsigned = signed.strip_prefix(['+', '-', '−']).unwrap_or(signed);
    let (digits, rest) = split_digits(unsigned);
    if digits.is_empty() {
        return None;
    }

    let size = digits.parse().unwrap_or(i64::MAX);
    let is_negative = signed.starts_with(['-', '−']);
    Some((if is_negative { -size } else { size }, rest))
}

/// The exact value of the decimal at the start of `text`, and the text after it.
fn decimal(text: &str) -> Result<(Token, &str)> {
    let (whole, rest) = split_digits(text);
    let (fraction, rest) = match rest.strip_prefix('.') {
        // The points of `1..n` are a mark.
        Some(after_point) if !after_point.starts_with('.') => split_digits(after_point),
        _ => ("", rest),
    };
    let (exponent, rest) = exponent(rest).unwrap_or((0, rest));

    let length = text.len() - rest.len();
    if exponent.unsigned_abs() > MAX_DIGITS as u64 || length > MAX_DIGITS {
        return Err(Error::limit(format!(
            "this number is too large or too long: the limit is {MAX_DIGITS} digits"
        )));
    }
    let value = scaled_by_ten(whole, fraction, exponent);
    Ok((Token::Number(value), rest))
}

/// The raised whole number at the start of `text`, and the text after it.
fn superscript(text: &str) -> Option<(Token, &str)> {
    let unsigned = text.strip_prefix('⁻').unwrap_or(text);
    let (raised, rest) = split_while(unsigned, |c| SUPERSCRIPTS.contains(c));
    if raised.is_empty() {
        return None;
    }

    let mut size = 0i64;
    for c in raised.chars() {
        let digit = SUPERSCRIPTS.chars().position(|digit| digit == c)?;
        size = size.saturating_mul(10).saturating_add(digit as i64);
    }
    let power = if text.starts_with('⁻') { -size } else { size };
    Some((Token::Superscript(power), rest))
}

fn unexpected_character(c: char) -> Error {
    let error = Error::input(format!("unexpected character `{}`", c.escape_debug()));
    match c {
        '|' => error.with_hint("write an absolute value as abs(x)"),
        '√' => error.with_hint("write a square root as sqrt(x)"),
        '{' | '}' | '\\' => {
            error.with_hint("expressions use round brackets and plain names, not LaTeX")
        }
        _ => error,
    }
}

/// The token at the start of `text`, whose `first` character is not white space, and the text after it.
fn next_token(text: &str, first: char) -> Result<(Token, &str)> {
    let after_point = text.strip_prefix('.').unwrap_or(text);
    if after_point.starts_with(|c: char| c.is_ascii_digit()) {
        return decimal(text);
    }
    if starts_name(first) {
        return Ok(match split_while(text, continues_name) {
            ("in", rest) => (Token::Mark("in"), rest),
            (name, rest) => (Token::Name(name.into()), rest),
        });
    }
    if let Some(found) = superscript(text) {
        return Ok(found);
    }

    for (spelling, mark) in MARKS {
        if let Some(rest) = text.strip_prefix(spelling) {
            return Ok((Token::Mark(mark), rest));
        }
    }
    Err(unexpected_character(first))
}

/// All the tokens of `source`. The last is [`Token::End`].
pub(super) fn lexemes(source: SourceText<'_>) -> Result<Vec<Lexeme>> {
    let end = source.text.len();
    let mut found = Vec::new();

    let mut text = source.text.trim_start();
    while let Some(first) = text.chars().next() {
        let start = end - text.len();
        let (token, rest) = next_token(text, first)
            .map_err(|error| source.blame(error, start..start + first.len_utf8()))?;

        let span = start..end - rest.len();
        found.push(Lexeme { token, span });
        text = rest.trim_start();
    }

    found.push(Lexeme {
        token: Token::End,
        span: end..end,
    });
    Ok(found)
}
