//! A page as plain text.

use crate::report::document::{Block, Equation, Grid, Span, one_line};

/// The combining tilde of Γ̃, which takes no room on the line.
const TILDE: char = '\u{303}';

pub(super) fn page(blocks: &[Block]) -> String {
    blocks.iter().map(block).collect()
}

fn block(block: &Block) -> String {
    match block {
        Block::Title(title) => format!("{}\n", one_line(title)),
        Block::Heading(spans) => format!("\n{}\n", phrase(spans)),
        Block::Subheading(spans) | Block::Line(spans) => format!("{}\n", phrase(spans)),
        Block::Sentence(spans) => format!("  {}\n", phrase(spans)),
        Block::Legend(_) => String::new(),
        Block::Equations(all) => equations(all),
        Block::Grid(cells) => grid(cells),
        Block::Gap => "\n".into(),
    }
}

fn span(span: &Span) -> String {
    match span {
        Span::Text(text) | Span::Math { plain: text, .. } | Span::Number(text) => one_line(text),
        Span::Formula(expr) => expr.to_string(),
    }
}

pub(super) fn phrase(spans: &[Span]) -> String {
    spans.iter().map(span).collect()
}

fn width(text: &str) -> usize {
    text.chars().filter(|c| *c != TILDE).count()
}

fn padded(text: &str, to: usize) -> String {
    text.to_string() + &" ".repeat(to - width(text))
}

/// One to a line, with their equals signs aligned.
fn equations(all: &[Equation]) -> String {
    let lefts: Vec<String> = all.iter().map(|equation| span(&equation.left)).collect();
    let widest = lefts.iter().map(|left| width(left)).max().unwrap_or(0);

    let mut text = String::new();
    for (left, equation) in lefts.iter().zip(all) {
        text += &format!("  {} = {}\n", padded(left, widest), phrase(&equation.right));
    }
    text
}

fn grid(grid: &Grid) -> String {
    let rows: Vec<Vec<String>> = grid
        .all_rows()
        .map(|row| row.iter().map(|cell| phrase(cell)).collect())
        .collect();

    let mut widths = vec![0; grid.columns()];
    for row in &rows {
        for (widest, cell) in widths.iter_mut().zip(row) {
            *widest = width(cell).max(*widest);
        }
    }

    let mut text = String::new();
    for row in &rows {
        let cells: Vec<String> = row
            .iter()
            .zip(&widths)
            .map(|(cell, to)| padded(cell, *to))
            .collect();
        text += cells.join("  ").trim_end();
        text.push('\n');
    }
    text
}
