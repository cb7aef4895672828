//! Python's logical lines, and the tokens in them.

use super::Parsed;

/// The operators of two characters. Any other character is a token by itself.
const PAIRS: [&str; 10] = ["**", "<=", ">=", "==", "!=", "->", "+=", "-=", "*=", "/="];
const QUOTES: &str = "\"\"\"";

/// A statement, or the head of a block, which may span several lines of the text inside brackets.
#[derive(Debug, Default)]
pub(super) struct Line<'t> {
    /// Where it starts in the text, from 1.
    pub number: usize,
    pub indent: usize,
    pub follows_blank: bool,
    /// The comments on the lines before it.
    pub comments: Vec<&'t str>,
    /// A docstring is one token, with its quotes.
    pub tokens: Vec<&'t str>,
}

impl Line<'_> {
    /// Its text, if it is a docstring.
    pub(super) fn docstring(&self) -> Option<String> {
        let text = self
            .tokens
            .first()?
            .strip_prefix(QUOTES)?
            .strip_suffix(QUOTES)?;
        Some(text.split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

pub(super) fn lines(text: &str) -> Parsed<Vec<Line<'_>>> {
    let mut lines = Vec::new();
    let mut line = Line::default();
    let mut number = 1;
    let mut depth = 0usize;
    let mut line_start = 0;
    let mut place = 0;

    while let Some(first) = text[place..].chars().next() {
        let token = &text[place..place + token_length(&text[place..], first, number)?];
        match first {
            '\n' if depth == 0 && !line.tokens.is_empty() => lines.push(std::mem::take(&mut line)),
            '\n' if depth == 0 => line.follows_blank |= text[line_start..place].trim().is_empty(),
            '#' if line.tokens.is_empty() => line.comments.push(token[1..].trim()),
            '\n' | '\r' | ' ' | '#' => {}
            _ => {
                if line.tokens.is_empty() {
                    line.number = number;
                    line.indent = place - line_start;
                }
                depth =
                    (depth + usize::from(first == '(')).saturating_sub(usize::from(first == ')'));
                line.tokens.push(token);
            }
        }

        number += token.matches('\n').count();
        place += token.len();
        if first == '\n' {
            line_start = place;
        }
    }

    lines.extend((!line.tokens.is_empty()).then_some(line));
    Ok(lines)
}

/// The length of the token that begins `rest`, with the character `first`.
fn token_length(rest: &str, first: char, line: usize) -> Parsed<usize> {
    let until = |is_end: fn(char) -> bool| rest.find(is_end).unwrap_or(rest.len());

    if let Some(inside) = rest.strip_prefix(QUOTES) {
        let end = inside
            .find(QUOTES)
            .ok_or(format!("line {line}: the docstring has no end"))?;
        return Ok(end + 2 * QUOTES.len());
    }
    Ok(match first {
        '#' => until(|c| c == '\n'),
        ' ' => until(|c| c != ' '),
        '0'..='9' => {
            let bytes = rest.as_bytes();
            let is_inside = |place: &usize| match bytes[*place] {
                b'0'..=b'9' | b'.' | b'e' | b'E' | b'_' => true,
                b'+' | b'-' => matches!(bytes[place - 1], b'e' | b'E'),
                _ => false,
            };
            (0..rest.len()).take_while(is_inside).count()
        }
        'a'..='z' | 'A'..='Z' | '_' => until(|c| !c.is_ascii_alphanumeric() && c != '_'),
        _ if PAIRS.iter().any(|pair| rest.starts_with(pair)) => 2,
        _ => first.len_utf8(),
    })
}

/// The tokens of one line that are still to be read.
pub(super) struct Tokens<'a> {
    rest: &'a [&'a str],
    line: &'a Line<'a>,
}

impl<'a> Tokens<'a> {
    pub(super) fn of(line: &'a Line<'a>) -> Self {
        Self {
            rest: &line.tokens,
            line,
        }
    }

    pub(super) fn error<T>(&self, what: &str) -> Parsed<T> {
        let text = self.line.tokens.join(" ");
        Err(format!("line {}: {what}, in `{text}`", self.line.number))
    }

    /// The next token, which is empty at the end.
    pub(super) fn peek(&self) -> &'a str {
        self.rest.first().copied().unwrap_or_default()
    }

    pub(super) fn take(&mut self) -> &'a str {
        self.rest.split_off_first().copied().unwrap_or_default()
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        if is_next {
            self.take();
        }
        is_next
    }

    pub(super) fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) {
            return Ok(());
        }
        self.error(&format!("`{}` is not expected", self.peek()))
    }

    pub(super) fn finish(&mut self) -> Parsed<()> {
        self.expect("")
    }

    /// The items that `item` reads, with commas between, up to a closing parenthesis.
    pub(super) fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(")") {
            items.push(item(self)?);
            if self.peek() != ")" {
                self.expect(",")?;
            }
        }
        Ok(items)
    }
}
