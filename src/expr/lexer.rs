//! Text to tokens. Pasted mathematical characters become what they show.

use std::ops::Range;

use dashu_int::{IBig, UBig};

use super::parser::Source;
use crate::error::{Error, Result};
use crate::real::Rational;

const MAX_DECIMAL_EXPONENT: u64 = 4000;
const SUPERSCRIPTS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹";

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Number(Rational),
    Name(String),
    Superscript(i64),
    Mark(&'static str),
    End,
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

pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(starts_name) && text.chars().all(continues_name) && text != "in"
}

fn prefix(text: &str, test: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|c| !test(c)).unwrap_or(text.len())]
}

/// The exact value and the length of the decimal at the start of `text`.
fn decimal(text: &str) -> Result<(Rational, usize)> {
    let digits = |from: usize| prefix(&text[from..], |c| c.is_ascii_digit());
    let whole = digits(0);
    let has_point = text[whole.len()..].starts_with('.') && !text[whole.len()..].starts_with("..");
    let fraction = if has_point {
        digits(whole.len() + 1)
    } else {
        ""
    };
    let mut end = whole.len() + usize::from(has_point) + fraction.len();
    let mut exponent = 0;
    if let Some(rest) = text[end..].strip_prefix(['e', 'E']) {
        let unsigned = rest.strip_prefix(['+', '-', '−']).unwrap_or(rest);
        let power = digits(text.len() - unsigned.len());
        if !power.is_empty() {
            exponent = power.parse().unwrap_or(i64::MAX)
                * if rest.starts_with(['-', '−']) {
                    -1
                } else {
                    1
                };
            end = text.len() - unsigned.len() + power.len();
        }
    }
    if exponent.unsigned_abs().max(end as u64) > MAX_DECIMAL_EXPONENT {
        return Err(Error::limit(format!(
            "this number is too large or too long: the limit is {MAX_DECIMAL_EXPONENT} digits"
        )));
    }
    let significand: IBig = format!("{whole}{fraction}").parse().unwrap_or_default();
    exponent -= fraction.len() as i64;
    let scale = UBig::from(10u8).pow(exponent.unsigned_abs() as usize);
    Ok((
        if exponent < 0 {
            Rational::from_parts(significand, scale)
        } else {
            (significand * scale).into()
        },
        end,
    ))
}

fn next_token(text: &str, first: char) -> Result<(Token, usize)> {
    let after = &text[first.len_utf8()..];
    if first.is_ascii_digit() || (first == '.' && after.starts_with(|c: char| c.is_ascii_digit())) {
        return decimal(text).map(|(value, length)| (Token::Number(value), length));
    }
    if starts_name(first) {
        let name = prefix(text, continues_name);
        return Ok((
            if name == "in" {
                Token::Mark("in")
            } else {
                Token::Name(name.into())
            },
            name.len(),
        ));
    }
    let unsigned = text.strip_prefix('⁻').unwrap_or(text);
    let raised = prefix(unsigned, |c| SUPERSCRIPTS.contains(c));
    if !raised.is_empty() {
        let digits = raised
            .chars()
            .filter_map(|c| SUPERSCRIPTS.chars().position(|digit| digit == c));
        let power = digits.fold(0i64, |power, digit| {
            power.saturating_mul(10).saturating_add(digit as i64)
        });
        return Ok((
            Token::Superscript(if first == '⁻' { -power } else { power }),
            text.len() - unsigned.len() + raised.len(),
        ));
    }
    if let Some((spelling, mark)) = MARKS
        .iter()
        .find(|(spelling, _)| text.starts_with(spelling))
    {
        return Ok((Token::Mark(mark), spelling.len()));
    }
    let error = Error::input(format!("unexpected character `{}`", first.escape_debug()));
    Err(match first {
        '|' => error.with_hint("write an absolute value as abs(x)"),
        '√' => error.with_hint("write a square root as sqrt(x)"),
        '{' | '}' | '\\' => {
            error.with_hint("expressions use round brackets and plain names, not LaTeX")
        }
        _ => error,
    })
}

pub(super) fn tokens(source: Source<'_>) -> Result<Vec<(Token, Range<usize>)>> {
    let (mut found, mut start) = (Vec::new(), 0);
    while let Some(first) = source.text[start..].chars().next() {
        let mut length = first.len_utf8();
        if !first.is_whitespace() {
            let token;
            (token, length) = next_token(&source.text[start..], first)
                .map_err(|error| source.blame(error, start..start + length))?;
            found.push((token, start..start + length));
        }
        start += length;
    }
    found.push((Token::End, start..start));
    Ok(found)
}
