//! A page as plain text.

use crate::report::document::{Block, Equation, Form, Grid, Span, one_line};

/// The combining tilde of Γ̃, which takes no room on the line.
const TILDE: char = '\u{303}';

/// A line element that is wider than this is harder to read than the entries that it repeats.
const WIDEST_LINE_ELEMENT: usize = 110;
/// A wider left side does not push the equals signs of the others along.
const WIDEST_ALIGNED_LEFT: usize = 28;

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
        Block::Equation(equation) => format!("{}\n", phrase(&equation.phrase())),
        Block::Equations(all) => equations(all, "  "),
        Block::Definitions(all) => format!("  where\n{}", equations(all, "    ")),
        Block::Form(own) => form(own),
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

pub(in crate::report) fn phrase(spans: &[Span]) -> String {
    spans.iter().map(span).collect()
}

fn width(text: &str) -> usize {
    text.chars().filter(|c| *c != TILDE).count()
}

fn padded(text: &str, to: usize) -> String {
    text.to_string() + &" ".repeat(to.saturating_sub(width(text)))
}

/// One to a line, with their equals signs aligned.
fn equations(all: &[Equation], indent: &str) -> String {
    let lefts: Vec<String> = all.iter().map(|equation| span(&equation.left)).collect();
    let widths = lefts.iter().map(|left| width(left));
    let widest = widths
        .filter(|own| *own <= WIDEST_ALIGNED_LEFT)
        .max()
        .unwrap_or(0);

    let mut text = String::new();
    for (left, equation) in lefts.iter().zip(all) {
        text += &format!(
            "{indent}{} = {}\n",
            padded(left, widest),
            phrase(&equation.right)
        );
    }
    text
}

/// Its entries, each of which can be copied as a formula, and then its line element.
fn form(form: &Form) -> String {
    let line_element = form
        .line_element
        .iter()
        .map(|own| format!("  {}\n", phrase(&own.phrase())));
    let short: String = line_element
        .filter(|line| width(line) <= WIDEST_LINE_ELEMENT)
        .collect();
    equations(&form.entries, "  ") + &short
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
