//! A page of headings, sentences and equations, and its three notations.

use std::fmt::Write;

use super::{Format, latex};
use crate::expr::Expr;

#[derive(Clone)]
pub(super) enum Span {
    /// Words, which may be the user's and so are escaped.
    Text(String),
    /// Notation, as plain text and as LaTeX.
    Math(String, String),
    Formula(Expr),
}

impl Span {
    pub(super) fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub(super) fn math(text: &str, tex: &str) -> Self {
        Self::Math(text.into(), tex.into())
    }
}

pub(super) enum Block {
    Title(String),
    Heading(Vec<Span>),
    Sentence(Vec<Span>),
    /// A sentence about symbols that plain text does not use.
    Legend(Vec<Span>),
    /// Left and right sides.
    Equations(Vec<(Span, Vec<Span>)>),
}

/// Text on one line, with nothing that a terminal would obey.
pub(super) fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn plain(spans: &[Span]) -> String {
    let each = |span: &Span| match span {
        Span::Text(text) | Span::Math(text, _) => one_line(text),
        Span::Formula(expr) => expr.to_string(),
    };
    spans.iter().map(each).collect()
}

fn escape_markdown(text: &str) -> String {
    one_line(text)
        .chars()
        .flat_map(|c| {
            r"\`*_[]<>#|$&~"
                .contains(c)
                .then_some('\\')
                .into_iter()
                .chain([c])
        })
        .collect()
}

/// Neighbouring pieces of mathematics share one pair of delimiters.
fn marked_up(spans: &[Span], format: Format) -> String {
    let run = |run: &[Span]| {
        let each = |span: &Span| match span {
            Span::Text(text) if format == Format::Latex => latex::escape(text),
            Span::Text(text) => escape_markdown(text),
            Span::Math(_, tex) => tex.clone(),
            Span::Formula(expr) => latex::formula(expr, format == Format::Latex),
        };
        let joined: String = run.iter().map(each).collect();
        match (&run[0], format) {
            (Span::Text(_), _) => joined,
            (_, Format::Latex) => format!(r"$\displaystyle {joined}$"),
            _ => format!("$`{}`$", joined.trim()),
        }
    };
    spans
        .chunk_by(|a, b| matches!(a, Span::Text(_)) == matches!(b, Span::Text(_)))
        .map(run)
        .collect()
}

fn write_block(out: &mut String, block: &Block, format: Format) -> std::fmt::Result {
    let equation = |(left, right): &(Span, Vec<Span>)| {
        marked_up(
            &[&[left.clone(), Span::math(" = ", " = ")], &right[..]].concat(),
            format,
        )
    };
    match (block, format) {
        (Block::Title(title), Format::Latex) => {
            writeln!(out, "\\section*{{{}}}", latex::escape(title))
        }
        (Block::Heading(spans), Format::Latex) => {
            writeln!(out, "\n\\subsection*{{{}}}", marked_up(spans, format))
        }
        (Block::Sentence(spans) | Block::Legend(spans), Format::Latex) => {
            writeln!(out, "{}\\par", marked_up(spans, format))
        }
        (Block::Equations(all), Format::Latex) => all
            .iter()
            .try_for_each(|each| writeln!(out, "\\entry{{{}}}", equation(each))),
        (Block::Title(title), Format::Markdown) => writeln!(out, "# {}", escape_markdown(title)),
        (Block::Heading(spans), Format::Markdown) => {
            writeln!(out, "\n## {}", marked_up(spans, format))
        }
        (Block::Sentence(spans) | Block::Legend(spans), Format::Markdown) => {
            writeln!(out, "\n{}", marked_up(spans, format))
        }
        (Block::Equations(all), Format::Markdown) => writeln!(out).and_then(|()| {
            all.iter().try_for_each(|each| {
                writeln!(
                    out,
                    "- {}",
                    equation(each).replacen("$`", r"$`\displaystyle ", 1)
                )
            })
        }),
        (Block::Legend(_), _) => Ok(()),
        (Block::Title(title), _) => writeln!(out, "{}", one_line(title)),
        (Block::Heading(spans), _) => writeln!(out, "\n{}", plain(spans)),
        (Block::Sentence(spans), _) => writeln!(out, "  {}", plain(spans)),
        (Block::Equations(all), _) => {
            let sides: Vec<(String, String)> = all
                .iter()
                .map(|(left, right)| (plain(std::slice::from_ref(left)), plain(right)))
                .collect();
            let width = |text: &str| text.chars().filter(|c| *c != '\u{303}').count();
            let widest = sides.iter().map(|side| width(&side.0)).max().unwrap_or(0);
            sides.iter().try_for_each(|(left, right)| {
                writeln!(
                    out,
                    "  {left}{} = {right}",
                    " ".repeat(widest - width(left))
                )
            })
        }
    }
}

pub(super) fn write(blocks: &[Block], format: Format) -> String {
    let mut out = String::new();
    let filled = blocks
        .iter()
        .filter(|block| !matches!(block, Block::Equations(all) if all.is_empty()));
    filled
        .into_iter()
        .try_for_each(|block| write_block(&mut out, block, format))
        .expect("memory takes any text");
    if format == Format::Latex {
        latex::document(&out)
    } else {
        out
    }
}
