//! A page as GitHub's Markdown, with formulas between ``$` `` and `` `$``, or in blocks of `math`.

use super::display;
use crate::report::document::{Block, Grid, Row, Span, one_line};

/// The characters that could make the user's text into markup.
const MARKUP: &str = r"\`*_[]<>#|$&~";
/// The ems across a page on GitHub.
const WIDTH: f64 = 44.0;

pub(super) fn page(blocks: &[Block]) -> String {
    let text: String = blocks.iter().map(block).collect();
    text.trim_start_matches('\n').into()
}

fn block(block: &Block) -> String {
    match block {
        Block::Title(title) => format!("# {}\n", escape(title)),
        Block::Heading(spans) | Block::Subheading(spans) => format!("\n## {}\n", phrase(spans)),
        Block::Sentence(spans) | Block::Line(spans) | Block::Legend(spans) => {
            format!("\n{}\n", phrase(spans))
        }
        Block::Equation(equation) => {
            displayed(&display::aligned(std::slice::from_ref(equation), WIDTH))
        }
        Block::Equations(all) => displayed(&display::aligned(all, WIDTH)),
        Block::Definitions(all) => format!("\nwhere\n{}", displayed(&display::aligned(all, WIDTH))),
        Block::Form(form) => displayed(&display::form(form, WIDTH)),
        Block::Grid(cells) => format!("\n{}", grid(cells)),
        Block::Gap => String::new(),
    }
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in one_line(text).chars() {
        if MARKUP.contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

fn is_math(span: &Span) -> bool {
    matches!(span, Span::Math { .. } | Span::Formula(_))
}

fn span(span: &Span) -> String {
    match span {
        Span::Text(text) | Span::Number(text) => escape(text),
        Span::Math { .. } | Span::Formula(_) => display::math(span),
    }
}

/// Neighbouring pieces of mathematics share one pair of delimiters.
fn phrase(spans: &[Span]) -> String {
    let mut text = String::new();
    for run in spans.chunk_by(|a, b| is_math(a) == is_math(b)) {
        let joined: String = run.iter().map(span).collect();
        if is_math(&run[0]) {
            text += &format!("$`{}`$", joined.trim());
        } else {
            text += &joined;
        }
    }
    text
}

fn displayed(rows: &str) -> String {
    format!("\n```math\n\\begin{{aligned}}\n{rows}\n\\end{{aligned}}\n```\n")
}

/// A Markdown table must have a header, so a grid without one gets empty cells.
fn grid(grid: &Grid) -> String {
    let line = |row: &Row| {
        let mut cells: Vec<String> = row.iter().map(|cell| phrase(cell)).collect();
        cells.resize(grid.columns(), String::new());
        format!("| {} |\n", cells.join(" | "))
    };

    let header = line(grid.header.as_ref().unwrap_or(&Row::new()));
    let rule = format!("|{}\n", "---|".repeat(grid.columns()));
    header + &rule + &grid.rows.iter().map(line).collect::<String>()
}
