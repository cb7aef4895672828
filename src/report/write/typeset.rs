//! A page as LaTeX: a whole document, or a fragment to paste into one.

use std::ops::Range;

use super::glyphs::{declarations, with_symbols_set};
use super::plain;
use crate::expr::latex::{self, Layout};
use crate::report::document::{Block, Grid, Row, Span};

/// The most columns of numbers that fit across the page, beside the labels.
const COLUMNS_ACROSS: usize = 5;
/// A column with a cell of more characters than this is set as a paragraph, so that its lines break.
const LONG_CELL: usize = 45;

/// The most rows in one `tabular`, which cannot break across pages.
const ROWS_DOWN: usize = 30;

const PREAMBLE: &str = r"\documentclass{article}
\usepackage{amsmath}
\usepackage[margin=2.2cm]{geometry}
";

pub(super) fn document(blocks: &[Block]) -> String {
    let body = fragment(blocks);
    let declarations = declarations(&body);
    format!("{PREAMBLE}{declarations}\\begin{{document}}\n{body}\\end{{document}}\n")
}

/// It defines nothing, and its settings end with it.
pub(super) fn fragment(blocks: &[Block]) -> String {
    let body = with_symbols_set(&blocks.iter().map(block).collect::<String>());
    format!(
        "\\begingroup\n\\allowdisplaybreaks\n\\setlength{{\\parskip}}{{4pt}}\n\\raggedright\n{body}\\par\\endgroup\n"
    )
}

fn block(block: &Block) -> String {
    match block {
        Block::Title(title) => format!("\\section*{{{}}}\n", latex::escape(title)),
        Block::Heading(spans) | Block::Subheading(spans) => {
            format!("\n\\subsection*{{{}}}\n", phrase(spans))
        }
        Block::Sentence(spans) | Block::Line(spans) | Block::Legend(spans) => {
            format!("{}\\par\n", phrase(spans))
        }
        Block::Equations(all) => all
            .iter()
            .map(|equation| format!("{}\\par\n", phrase(&equation.phrase())))
            .collect(),
        Block::Grid(cells) => grid(cells),
        Block::Gap => String::new(),
    }
}

fn number(text: &str) -> String {
    match text.split_once('e') {
        Some((mantissa, exponent)) => format!(r"{mantissa} \times 10^{{{exponent}}}"),
        None => text.replace("inf", r"\infty"),
    }
}

fn is_math(span: &Span) -> bool {
    !matches!(span, Span::Text(_))
}

fn span(span: &Span) -> String {
    match span {
        Span::Text(text) => latex::escape(text),
        Span::Math { tex, .. } => tex.clone(),
        Span::Formula(expr) => latex::formula(expr, Layout::Breakable),
        Span::Number(text) => number(text),
    }
}

/// Neighbouring pieces of mathematics share one pair of delimiters.
fn phrase(spans: &[Span]) -> String {
    let mut text = String::new();
    for run in spans.chunk_by(|a, b| is_math(a) == is_math(b)) {
        let joined: String = run.iter().map(span).collect();
        if is_math(&run[0]) {
            text += &format!(r"$\displaystyle {joined}$");
        } else {
            text += &joined;
        }
    }
    text
}

/// A grid that is too wide becomes several tables, each with the labels.
fn grid(grid: &Grid) -> String {
    let columns = grid.columns();
    (1..columns)
        .step_by(COLUMNS_ACROSS)
        .map(|first| table(grid, first..columns.min(first + COLUMNS_ACROSS)))
        .collect()
}

fn table(grid: &Grid, shown: Range<usize>) -> String {
    let columns: Vec<usize> = std::iter::once(0).chain(shown).collect();
    let alignment = |column: &usize| {
        let mut cells = grid.rows.iter().filter_map(|row| row.get(*column));
        let is_long = cells.any(|cell| plain::phrase(cell).chars().count() > LONG_CELL);
        if is_long { r"p{0.6\linewidth}" } else { "l" }
    };
    let line = |row: &Row| {
        let cell = |column: &usize| row.get(*column).map_or(String::new(), |cell| phrase(cell));
        // The braces keep a cell that opens with `[` or `*` from being read as an option of the line break before it.
        format!(
            "{{}}{} \\\\[3pt]\n",
            columns.iter().map(cell).collect::<Vec<_>>().join(" & ")
        )
    };

    let alignments: String = columns.iter().map(alignment).collect();
    let mut text = String::new();
    for rows in grid.rows.chunks(ROWS_DOWN) {
        text += &format!("\\begin{{tabular}}{{@{{}}{alignments}@{{}}}}\n");
        if let Some(header) = &grid.header {
            text += &line(header);
            text += "\\hline\\noalign{\\smallskip}\n";
        }
        text.extend(rows.iter().map(line));
        text += "\\end{tabular}\\par\n";
    }
    text
}
